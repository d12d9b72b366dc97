//! What a pane can ask the app to do.

use std::ops::Range;
use std::path::PathBuf;

use jiff::Timestamp;

use super::action::Action;
use super::panes::{Pane, Screen};
use crate::lab::Faults;
use crate::model::rulebook::Focus;
use crate::model::{Edit, ItemIx, Name, UserIx};
use crate::view::Snapshot;
use crate::view::search::SearchMode;
use crate::workspace::Location;

pub enum Command {
    /// Anything that the menus and keys can do.
    Do(Action),
    Open(Location),
    /// Shows a snapshot that a pane made, such as an import. It is not reloaded.
    Adopt(Snapshot),
    /// Hands exports to the Import pane.
    Import(Vec<PathBuf>),
    ViewAs(Viewpoint),
    /// `None` is the knowledge base's own today.
    AsOf(Option<Timestamp>),
    /// Chooses what the matrix is about.
    Refocus(Focus),
    /// Switches on exactly these faults, for the whole window. None is the safe pipeline.
    SetFaults(Faults),
    /// The same for an exercise: nothing in the window names them.
    SetSecretFaults(Faults),
    /// Views as the user, and opens Why for the cell: in Explore's drawer, or as a sheet over any
    /// other screen.
    SelectCell(UserIx, ItemIx),
    /// Opens Why for the current viewer.
    Why(ItemIx),
    /// Lists the item's readers, in the same place as Why.
    SelectItem(ItemIx),
    /// Narrows the matrix to these cells.
    ShowCells(Cells),
    /// Marks the cells that differ from another state.
    Compare(Option<Comparison>),
    /// Opens an item in the viewer's reader; `None` closes it.
    Read(Option<OpenItem>),
    /// How to search, for the whole window. Without a model, it asks for one first.
    SetMode(SearchMode),
    ChooseModel,
    Search(String),
    Ask(String),
    Query(String),
    /// Shows an item's text in Why and wherever a fault leaks it, and logs that.
    Reveal(ItemIx),
    /// Shows the suggestions, tags and counts that a fault leaks.
    RevealWords,
    /// Makes a probe that asserts this cell as it is now.
    Pin(UserIx, ItemIx),
    Edit(Edit),
    /// Replaces the whole list of what-if edits.
    SetEdits(Vec<Edit>),
    /// The edits were exported, so closing need not ask.
    EditsSaved,
    /// Goes to a screen, as it was left.
    Go(Screen),
    /// Goes to the pane's screen, and calls that screen's `open` with it.
    Show(Pane),
    /// Like `Show`, and a pane of Explore gets all of that screen; `None` restores the rest.
    Enlarge(Option<Pane>),
    /// Hides the rail and the top bar, so that the screen in sight has the whole window. It ends
    /// with `false`, on going to another screen, or on an Esc that the screen did not consume.
    FillWindow(bool),
    /// A short message that goes away by itself.
    Notify(String),
}

#[derive(Clone, PartialEq)]
pub struct OpenItem {
    pub id: Name,
    /// Bytes of its text to mark and scroll to.
    pub passage: Option<Range<usize>>,
}

#[derive(Clone)]
pub struct Cells {
    /// Says what they are, beside a button that clears the choice.
    pub label: String,
    /// `None` is all of them.
    pub users: Option<Vec<UserIx>>,
    pub items: Option<Vec<ItemIx>>,
}

/// Whose view the viewer's side shows. Kept by id, so that it survives a reload.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Viewpoint {
    User(Name),
    Unmasked,
}

/// An earlier or other state, against which the matrix marks gains and losses.
#[derive(Clone)]
pub struct Comparison {
    pub label: String,
    pub snapshot: Snapshot,
    pub now: Timestamp,
}

impl Command {
    pub fn read(id: &Name) -> Self {
        Self::Read(Some(OpenItem { id: id.clone(), passage: None }))
    }
}
