//! The arguments that commands share: which knowledge base, when, and as whom.

use std::path::PathBuf;

use jiff::Timestamp;

use super::output::{note, run};
use crate::answer::resolve_policy_ref;
use crate::model::rulebook::{Focus, RequestContext};
use crate::model::{Gap, ItemIx, LookupError, UserIx};
use crate::sources::parse_time;
use crate::view::{Sight, World};
use crate::workspace::gaps::ApplyDecisions;
use crate::workspace::perspective::{ChooseAction, FindViewer};
use crate::workspace::{Error, Location, Open};

#[derive(clap::Args)]
pub struct KbArgs {
    /// A knowledge base: a folder or file that Sightline reads, or demo:kestrel
    #[arg(value_name = "KB")]
    pub kb: PathBuf,
    #[command(flatten)]
    pub clock: Clock,
    #[command(flatten)]
    about: About,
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
pub struct About {
    /// What the matrix is about: read, write, or a policy's relation, permission or action [default: read]
    #[arg(long, value_name = "NAME")]
    action: Option<String>,
    /// In a policy, keep to the objects of this type
    #[arg(long = "type", value_name = "TYPE", hide_short_help = true)]
    object_type: Option<String>,
    /// In a policy, the context of the request, which conditions read
    #[arg(long, value_name = "JSON", value_parser = parse_context, hide_short_help = true)]
    context: Option<RequestContext>,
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

    pub fn open(&self) -> anyhow::Result<World> {
        Ok(noting_problems(self.open_quietly()?))
    }

    pub fn open_quietly(&self) -> anyhow::Result<World> {
        self.about.only_reading(self.open_on(self.about.focus())?)
    }

    /// For the commands that take any action of any knowledge base.
    pub fn open_for_action(&self) -> anyhow::Result<World> {
        self.about.chosen(noting_problems(self.open_on(self.about.focus())?))
    }

    /// The same for a question about `item`. If `is_narrow`, a policy works out no other column.
    pub fn open_for_item(&self, item: &str, is_narrow: bool) -> anyhow::Result<World> {
        let focus = Focus { object: Some(item.trim().into()), is_narrow, ..self.about.focus() };
        self.about.chosen(noting_problems(self.open_on(focus)?))
    }

    /// For a question about `item` that only a policy can put about another action than reading.
    pub fn open_to_read(&self, item: &str) -> anyhow::Result<World> {
        let world = self.open_on(Focus {
            object: Some(item.trim().into()),
            is_narrow: true,
            ..self.about.focus()
        })?;
        Ok(noting_problems(self.about.only_reading(world)?))
    }

    fn open_on(&self, focus: Focus) -> anyhow::Result<World> {
        let open =
            Open { location: self.location(), index_dir: self.index.index_dir.clone(), focus };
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

impl About {
    pub fn focus(&self) -> Focus {
        Focus {
            action: self.action.as_deref().map(Into::into),
            object_type: self.object_type.as_deref().map(Into::into),
            context: self.context.clone().unwrap_or_default(),
            ..Focus::default()
        }
    }

    /// A policy is opened on its action. Anything else turns to it here.
    pub fn chosen(&self, world: World) -> anyhow::Result<World> {
        match self.action.clone().filter(|_| world.kb().policy.is_none()) {
            Some(action) => Ok(run(&ChooseAction { world, action })?),
            None => Ok(world),
        }
    }

    fn only_reading(&self, world: World) -> anyhow::Result<World> {
        let is_reading = self.action.as_deref().is_none_or(|it| it == "read");
        anyhow::ensure!(is_reading || world.kb().policy.is_some(), Error::OnlyReading);
        Ok(world)
    }
}

/// Says only that there are problems: their text could name an item that a viewer cannot see.
fn noting_problems(world: World) -> World {
    let has_gaps = world.snapshot.policy().gaps().iter().any(Gap::fails_check);
    if has_gaps || !world.snapshot.problems().is_empty() {
        note("note: `sightline check` has something to report about this knowledge base");
    }
    world
}

fn parse_context(text: &str) -> anyhow::Result<RequestContext> {
    let example = r#"write it as a JSON object, such as '{"on_site": true}'"#;
    serde_json::from_str(text).map_err(|error| anyhow::anyhow!("{example}: {error}"))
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
