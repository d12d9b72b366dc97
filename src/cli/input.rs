//! The arguments that commands share: which knowledge base, when, and as whom.

use std::path::PathBuf;

use jiff::Timestamp;

use super::output::{note, run};
use crate::answer::resolve_policy_ref;
use crate::model::{Gap, ItemIx, LookupError, UserIx};
use crate::sources::parse_time;
use crate::view::{Sight, World};
use crate::workspace::gaps::ApplyDecisions;
use crate::workspace::perspective::{ChooseAction, FindViewer};
use crate::workspace::{Location, Open};

#[derive(clap::Args)]
pub struct KbArgs {
    /// A knowledge base: a folder or file that Sightline reads, or demo:kestrel
    #[arg(value_name = "KB")]
    pub kb: PathBuf,
    #[command(flatten)]
    pub clock: Clock,
    #[command(flatten)]
    pub index: IndexFolder,
}

#[derive(clap::Args)]
pub struct IndexFolder {
    /// Keep a private copy, its search index and its vectors in this folder, to reopen faster. It holds the text of every item
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub index_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Clock {
    /// Judge dates as of this time [default: the knowledge base's today, else now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub at: Option<Timestamp>,
}

#[derive(clap::Args)]
pub struct Person {
    /// The user, by id, e-mail address or alias; or a made-up one: new:GROUPS, guest:GROUPS, anyone:
    #[arg(long = "as", value_name = "USER")]
    pub user: String,
}

#[derive(clap::Args)]
pub struct Action {
    /// What the matrix is about: read, or write where the source says who writes
    #[arg(long, value_name = "NAME", default_value = "read")]
    action: String,
}

/// A user, or explicitly nobody's mask.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Viewer {
    /// The viewer, by id, e-mail address or alias; or a made-up one: new:GROUPS, guest:GROUPS, anyone:
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// See everything, with no mask
    #[arg(long)]
    unmasked: bool,
}

#[derive(clap::Args)]
pub struct Limit {
    /// List at most this many; totals stay exact
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl KbArgs {
    pub fn location(&self) -> Location {
        self.kb.clone().into()
    }

    /// Says only that there are problems: their text could name an item that a viewer cannot see.
    pub fn open(&self) -> anyhow::Result<World> {
        let opened = self.open_quietly()?;
        let has_gaps = opened.snapshot.policy().gaps().iter().any(Gap::fails_check);
        if has_gaps || !opened.snapshot.problems().is_empty() {
            note("note: `sightline check` has something to report about this knowledge base");
        }
        Ok(opened)
    }

    pub fn open_quietly(&self) -> anyhow::Result<World> {
        let open = Open { location: self.location(), index_dir: self.index.index_dir.clone() };
        let world = World::at(run(&open)?.snapshot, self.clock.at);
        // An acceptance may have lapsed by another date.
        Ok(if self.clock.at.is_some() {
            run(&ApplyDecisions { world, file: None })?
        } else {
            world
        })
    }
}

impl Person {
    pub fn find(&self, world: &World) -> Result<UserIx, LookupError> {
        world.kb().find_user(&self.user)
    }

    /// A made-up person is one of the users of the world that is returned.
    pub fn enter(&self, world: World) -> anyhow::Result<(World, UserIx)> {
        Ok(run(&FindViewer { world, typed: self.user.clone() })?)
    }
}

impl Action {
    pub fn of(&self, world: World) -> anyhow::Result<World> {
        Ok(run(&ChooseAction { world, action: self.action.clone() })?)
    }
}

impl Viewer {
    pub fn sight(&self, world: &World) -> anyhow::Result<Sight> {
        let Some(typed) = self.user.clone() else { return Ok(world.sight(None)) };
        let (world, user) = run(&FindViewer { world: world.clone(), typed })?;
        Ok(world.sight(Some(user)))
    }
}

/// By id, or by the policy reference that an answer's evidence gave for it.
pub fn find_item(world: &World, typed: &str) -> Result<ItemIx, LookupError> {
    world.kb().find_item(typed).or_else(|error| resolve_policy_ref(world.kb(), typed).ok_or(error))
}

impl Limit {
    pub fn most(&self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }
}
