//! What the window starts with.

use std::path::PathBuf;

use jiff::Timestamp;

use super::command::{Command, Viewpoint};
use super::panes::{Pane, Screen};
use crate::embedding::EncoderChoice;
use crate::lab::Fault;
use crate::model::StandIn;
use crate::model::rulebook::Focus;
use crate::view::Snapshot;
use crate::view::search::SearchMode;
use crate::workspace::{Error, Location};

/// What the command line asked the window to show.
#[derive(Clone)]
pub struct Launch {
    pub location: Location,
    pub focus: Focus,
    pub user: Option<String>,
    pub at: Option<Timestamp>,
    pub item: Option<String>,
    pub query: Option<String>,
    pub fault: Option<Fault>,
    pub screen: Option<Screen>,
    pub pane: Option<Pane>,
    pub dark: Option<bool>,
    pub size: Option<[f32; 2]>,
    pub index_dir: Option<PathBuf>,
    pub screenshot: Option<PathBuf>,
    pub mode: SearchMode,
    pub encoder: EncoderChoice,
}

impl Launch {
    pub fn of(location: Location) -> Self {
        Self {
            location,
            focus: Focus::default(),
            user: None,
            at: None,
            item: None,
            query: None,
            fault: None,
            screen: None,
            pane: None,
            dark: None,
            size: None,
            index_dir: None,
            screenshot: None,
            mode: SearchMode::Words,
            encoder: EncoderChoice::default(),
        }
    }

    pub(super) fn commands(self, snapshot: &Snapshot) -> Result<Vec<Command>, Error> {
        let kb = snapshot.kb();
        let unknown = self.user.as_deref().filter(|user| kb.find_user(user).is_err());
        let made_up = unknown.and_then(StandIn::parse);
        let user = self.user.filter(|_| made_up.is_none());
        let user = user.map(|user| kb.find_user(&user)).transpose()?;
        let item = self.item.map(|item| kb.find_item(&item)).transpose()?;
        let mut commands =
            vec![Command::AsOf(self.at), Command::SetFaults(self.fault.into_iter().collect())];
        commands.extend(made_up.map(|person| Command::ViewAs(Viewpoint::User(person.id()))));
        commands.extend(match (user, item) {
            (Some(user), Some(item)) => Some(Command::SelectCell(user, item)),
            (Some(user), None) => Some(Command::ViewAs(Viewpoint::User(kb.user(user).id.clone()))),
            (None, item) => item.map(Command::SelectItem),
        });
        commands.extend(self.query.map(match self.pane {
            Some(Pane::Ask) => Command::Ask,
            Some(Pane::Query) => Command::Query,
            _ => Command::Search,
        }));
        match self.focus.action.as_deref().filter(|_| kb.policy.is_none()) {
            None | Some("read") => {}
            Some("write") => commands.push(Command::Refocus(self.focus)),
            Some(other) => return Err(Error::UnknownAction(other.into())),
        }
        commands.extend(self.screen.map(Command::Go));
        commands.extend(self.pane.map(|pane| Command::Enlarge(Some(pane))));
        Ok(commands)
    }
}
