//! What a pane is given. The viewer's side gets a `Sight` and never the snapshot.

use std::borrow::Cow;
use std::sync::Arc;

use jiff::Timestamp;

use super::command::{Command, OpenItem};
pub use super::command::{Comparison, Viewpoint};
use crate::lab::{Fault, Faults, FaultyView};
use crate::model::{Edit, ItemIx, User, UserIx};
use crate::review::diff::Diff;
use crate::support::text::plain_line;
use crate::view::search::Retrieval;
use crate::view::{Sight, Snapshot, World};
use crate::workspace::Location;

/// Stands for text that may not be shown.
pub const BLANK: &str = "••••••";

/// Everything that a view depends on. Key jobs and widget ids of the viewer's side by it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ViewKey {
    pub generation: u64,
    pub viewpoint: Viewpoint,
    pub now: Timestamp,
    pub fault: Option<Fault>,
}

/// For the inspector's side, which knows everything.
pub struct Inspector<'a> {
    /// With the what-if edits applied.
    pub snapshot: &'a Snapshot,
    /// As the files have it.
    pub original: &'a Snapshot,
    pub edits: &'a [Edit],
    /// The one that a pane set or else, while there are edits, the original.
    pub comparison: Option<&'a Comparison>,
    /// What differs from `comparison`, once that has been worked out.
    pub diff: Option<&'a Arc<Diff>>,
    /// `None` for an adopted snapshot.
    pub location: Option<&'a Location>,
    /// Why the files on disk are not the ones shown.
    pub reload_failure: Option<&'a str>,
    pub now: Timestamp,
    /// `None` when unmasked.
    pub viewer: Option<UserIx>,
    /// `None` for the moment that a mask takes.
    pub view: Option<&'a Sight>,
    pub selected: Option<ItemIx>,
    /// What is typed in the viewer's search box.
    pub query: &'a str,
    pub retrieval: &'a Retrieval,
    /// The faults that are on, for the whole window. `Command::SetFaults` changes them.
    pub faults: &'a Faults,
    /// An exercise is under way, so nothing may name the faults.
    pub are_faults_secret: bool,
    pub presenting: bool,
    /// The rail and the top bar are hidden: see `Command::FillWindow`.
    pub fills_window: bool,
    pub commands: &'a mut Vec<Command>,
}

/// For the viewer's side, which knows only what that person gets.
pub struct Viewing<'a> {
    /// With a fault on, what the faulty system takes them to see.
    pub view: &'a Sight,
    /// `None` with no fault, and then nothing here can reach a hidden item.
    pub faulty: Option<Faulty<'a>>,
    pub key: &'a ViewKey,
    pub retrieval: &'a Retrieval,
    /// `None` when unmasked.
    pub user: Option<&'a User>,
    /// Everyone who can be viewed as.
    pub people: &'a [User],
    /// Always an item that this view has.
    pub reading: Option<&'a OpenItem>,
    pub commands: &'a mut Vec<Command>,
}

/// What a faulty system shows the viewer, and how much of that may go on the screen.
#[derive(Clone, Copy)]
pub struct Faulty<'a> {
    pub view: &'a FaultyView,
    /// `None` in a demo, where nothing is veiled.
    pub revealed: Option<&'a Revealed>,
    pub blanks_titles: bool,
}

/// The leaks that were revealed for one viewer, date, snapshot and fault.
#[derive(Default)]
pub struct Revealed {
    pub items: Vec<ItemIx>,
    /// Suggestions, tags and the like, which are no one item's text.
    pub words: bool,
}

impl Faulty<'_> {
    pub fn is_leaked(&self, item: ItemIx) -> bool {
        !self.view.allowed.mask().contains(item)
    }

    /// Whether the item's text leaked, and still takes a Reveal.
    pub fn veils(&self, item: ItemIx) -> bool {
        self.is_leaked(item) && self.revealed.is_some_and(|it| !it.items.contains(&item))
    }

    pub fn shows_words(&self) -> bool {
        self.revealed.is_none_or(|revealed| revealed.words)
    }

    pub fn title<'t>(&self, item: ItemIx, title: &'t str) -> &'t str {
        if self.blanks_titles && self.veils(item) { BLANK } else { title }
    }
}

impl<'a> Inspector<'a> {
    /// A built-in demo is open. It holds no secret, and is there to be shown.
    pub fn is_fictional(&self) -> bool {
        matches!(self.location, Some(Location::Demo(_)))
    }

    /// In presenter mode, unless the data is a fictional demo.
    pub fn blanks_titles(&self) -> bool {
        self.presenting && !self.is_fictional()
    }

    /// An item's title, safe to draw: blank if titles are blanked and the viewer cannot see it.
    pub fn title(&self, item: ItemIx) -> Cow<'a, str> {
        if self.blanks_titles() && !self.viewer_sees(item) {
            return BLANK.into();
        }
        plain_line(self.snapshot.kb().item(item).label())
    }

    /// `text` with each `user:ID` in it replaced by that person's name.
    pub fn by_name(&self, text: &str) -> String {
        let kb = self.snapshot.kb();
        let named = |word: &str| {
            let id = word.strip_prefix("user:")?.trim_end_matches(',');
            Some(format!(
                "{}{}",
                kb.user(kb.user_by_id(id)?).label(),
                &word["user:".len() + id.len()..]
            ))
        };
        let words = text.split(' ').map(|word| named(word).unwrap_or_else(|| word.into()));
        plain_line(&words.collect::<Vec<_>>().join(" ")).into_owned()
    }

    /// Only then may the inspector's side show the item's text without a Reveal.
    pub fn viewer_sees(&self, item: ItemIx) -> bool {
        self.view.is_some_and(|view| view.mask().contains(item))
    }

    pub fn world(&self) -> World {
        World::new(self.snapshot.clone(), self.now)
    }

    /// Without the what-if edits, of which no outside system knows.
    pub fn world_of_files(&self) -> World {
        World::new(self.original.clone(), self.now)
    }

    /// Changes whenever any verdict may have: the key for jobs about the whole matrix.
    pub fn key(&self) -> (u64, Timestamp) {
        (self.snapshot.generation(), self.now)
    }
}
