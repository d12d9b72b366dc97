//! One opened knowledge base, and the inspector's place in it: viewer, date, selection and edits.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::command::{Command, Reading};
use super::context::{Comparison, Inspector, ViewKey, Viewing, Viewpoint};
use super::job::Job;
use super::watch::Watch;
use crate::model::{Edit, Name, UserIx};
use crate::review::diff::Diff;
use crate::view::World;
use crate::view::{EditFailure, Sight, Snapshot};
use crate::workspace::Location;

pub struct Session {
    pub location: Option<Location>,
    pub watch: Option<Watch>,
    /// Where the search index is kept, if the user asked for that.
    pub index_dir: Option<PathBuf>,
    /// Why the files on disk are not the ones shown.
    pub reload_failure: Option<String>,
    /// `None` only while the knowledge base has no such user.
    pub viewpoint: Option<Viewpoint>,
    pub as_of: Option<Timestamp>,
    pub selected: Option<Name>,
    pub reading: Option<Reading>,
    pub comparison: Option<Comparison>,
    state: State,
    /// The state being worked out. Until it is ready, and if it fails, `state` stands.
    next: Job<Change, Result<State, String>>,
    /// The edits that `next` will have applied, so that quick edits build on one another.
    wanted: Vec<Edit>,
    history: Vec<Vec<Edit>>,
    undone: Vec<Vec<Edit>>,
    saved: Vec<Edit>,
    /// Stands in for the clock, so that results do not change from frame to frame.
    opened_at: Timestamp,
    view: Job<ViewKey, Sight>,
    before_edits: Option<Comparison>,
    diff: Job<[World; 2], Arc<Diff>>,
}

struct State {
    original: Snapshot,
    edits: Vec<Edit>,
    snapshot: Snapshot,
}

#[derive(PartialEq, Clone, Copy)]
enum Change {
    Reload,
    Edit,
    Step,
}

impl Session {
    pub fn new(location: Option<Location>, snapshot: Snapshot) -> Self {
        Self {
            location,
            watch: None,
            index_dir: None,
            reload_failure: None,
            viewpoint: snapshot.kb().users.first().map(|user| Viewpoint::User(user.id.clone())),
            as_of: None,
            selected: None,
            reading: None,
            comparison: None,
            state: State { original: snapshot.clone(), edits: Vec::new(), snapshot },
            next: Job::default(),
            wanted: Vec::new(),
            history: Vec::new(),
            undone: Vec::new(),
            saved: Vec::new(),
            opened_at: Timestamp::now(),
            view: Job::default(),
            before_edits: None,
            diff: Job::default(),
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.state.snapshot
    }

    pub fn now(&self) -> Timestamp {
        self.as_of.or(self.snapshot().kb().today).unwrap_or(self.opened_at)
    }

    pub fn world(&self) -> World {
        World::new(self.snapshot().clone(), self.now())
    }

    pub fn viewer(&self) -> Option<UserIx> {
        match self.viewpoint.as_ref()? {
            Viewpoint::User(id) => self.snapshot().kb().user_by_id(id),
            Viewpoint::Unmasked => None,
        }
    }

    pub fn edits(&self) -> &[Edit] {
        &self.wanted
    }

    pub fn has_unsaved_edits(&self) -> bool {
        !self.wanted.is_empty() && self.wanted != self.saved
    }

    pub fn mark_saved(&mut self) {
        self.saved.clone_from(&self.state.edits);
    }

    pub fn can_undo(&self) -> bool {
        !self.history.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }

    pub fn set_edits(&mut self, ctx: &egui::Context, edits: Vec<Edit>) {
        self.history.push(std::mem::replace(&mut self.wanted, edits));
        self.undone.clear();
        self.change(ctx, Change::Edit);
    }

    pub fn undo(&mut self, ctx: &egui::Context) {
        if let Some(earlier) = self.history.pop() {
            self.undone.push(std::mem::replace(&mut self.wanted, earlier));
            self.change(ctx, Change::Step);
        }
    }

    pub fn redo(&mut self, ctx: &egui::Context) {
        if let Some(later) = self.undone.pop() {
            self.history.push(std::mem::replace(&mut self.wanted, later));
            self.change(ctx, Change::Step);
        }
    }

    pub fn reload(&mut self, ctx: &egui::Context) {
        self.change(ctx, Change::Reload);
    }

    /// Takes in finished work and starts what is due. Returns a message for the user, if any.
    pub fn update(&mut self, ctx: &egui::Context) -> Option<String> {
        if self.watch.as_ref().is_some_and(|watch| watch.has_settled(ctx)) {
            self.reload(ctx);
        }
        let notice = self.next.take().and_then(|(change, outcome)| {
            self.finish(ctx, change, outcome.unwrap_or_else(|stopped| Err(stopped.to_string())))
        });
        if let Some(folder) = &self.index_dir {
            self.state.original.keep_index_in(folder);
        }
        if let Some(key) = self.view_key() {
            let (world, viewer) = (self.world(), self.viewer());
            self.view.run(ctx, key, move |_| Ok(world.sight(viewer)));
        }
        if let (Some((_, view)), Some(reading)) = (self.current_view(), &self.reading)
            && view.passage(&reading.id).is_none()
        {
            self.reading = None;
        }
        let State { original, edits, .. } = &self.state;
        self.before_edits = (!edits.is_empty()).then(|| Comparison {
            label: "the files".into(),
            snapshot: original.clone(),
            now: self.now(),
        });
        if let Some(sides) = self.compared() {
            self.diff.run(ctx, sides.clone(), move |progress| {
                let [old, new] = sides;
                Diff::new(old, new, progress).map(Arc::new)
            });
        }
        notice
    }

    pub fn inspector<'a>(
        &'a self,
        query: &'a str,
        presenting: bool,
        commands: &'a mut Vec<Command>,
    ) -> Inspector<'a> {
        Inspector {
            snapshot: self.snapshot(),
            original: &self.state.original,
            edits: &self.state.edits,
            comparison: self.baseline(),
            diff: self.current_diff(),
            location: self.location.as_ref(),
            now: self.now(),
            viewer: self.viewer(),
            view: self.current_view().map(|(_, view)| view),
            selected: self.selected.as_ref().and_then(|id| self.snapshot().kb().item_by_id(id)),
            query,
            presenting,
            commands,
        }
    }

    /// `None` until this viewer's own mask is ready: another's is never shown in its place.
    pub fn viewing<'a>(&'a self, commands: &'a mut Vec<Command>) -> Option<Viewing<'a>> {
        let ((key, view), kb) = (self.current_view()?, self.snapshot().kb());
        let reading = self.reading.as_ref().filter(|reading| view.passage(&reading.id).is_some());
        Some(Viewing {
            view,
            key,
            user: self.viewer().map(|user| kb.user(user)),
            people: &kb.users,
            reading,
            commands,
        })
    }

    /// `None` if there is nobody to view as. A user who has gone from the files is never unmasked.
    pub fn view_key(&self) -> Option<ViewKey> {
        let viewpoint = self
            .viewpoint
            .clone()
            .filter(|viewpoint| *viewpoint == Viewpoint::Unmasked || self.viewer().is_some())?;
        Some(ViewKey { generation: self.snapshot().generation(), viewpoint, now: self.now() })
    }

    fn baseline(&self) -> Option<&Comparison> {
        self.comparison.as_ref().or(self.before_edits.as_ref())
    }

    fn compared(&self) -> Option<[World; 2]> {
        let old = self.baseline().map(|old| World::new(old.snapshot.clone(), old.now))?;
        Some([old, self.world()])
    }

    fn current_diff(&self) -> Option<&Arc<Diff>> {
        let (key, diff) = self.diff.last()?;
        (*key == self.compared()?).then_some(diff)
    }

    fn current_view(&self) -> Option<(&ViewKey, &Sight)> {
        self.view.last().filter(|&(key, _)| Some(key) == self.view_key().as_ref())
    }

    fn change(&mut self, ctx: &egui::Context, change: Change) {
        // An edit made during a reload must not cancel it.
        let change =
            if self.next.pending() == Some(&Change::Reload) { Change::Reload } else { change };
        let reopen = self.location.clone().filter(|_| change == Change::Reload);
        let (original, edits) = (self.state.original.clone(), self.wanted.clone());
        self.next.start(ctx, change, move |progress| {
            let original = match reopen.map(|location| location.open(progress)).transpose() {
                Ok(reopened) => reopened.unwrap_or(original),
                Err(error) => return Ok(Err(error.to_string())),
            };
            match if edits.is_empty() {
                Ok(original.clone())
            } else {
                original.edited(&edits, progress)
            } {
                Ok(snapshot) => Ok(Ok(State { original, edits, snapshot })),
                Err(EditFailure::Refused(refusal)) => Ok(Err(format!("What-if: {refusal}"))),
                Err(EditFailure::Cancelled(cancelled)) => Err(cancelled),
            }
        });
    }

    fn finish(
        &mut self,
        ctx: &egui::Context,
        change: Change,
        outcome: Result<State, String>,
    ) -> Option<String> {
        if change == Change::Reload {
            self.reload_failure = outcome.as_ref().err().cloned();
            // A folder that was replaced is a new one to the system.
            if let Some(Ok(watch)) =
                self.location.as_ref().and_then(Location::path).map(|path| Watch::new(path, ctx))
            {
                let has_changed_again =
                    self.watch.replace(watch).is_some_and(|old| old.has_changed());
                if has_changed_again {
                    self.reload(ctx);
                }
            }
        }
        match outcome {
            Ok(state) => {
                self.state = state;
                (change == Change::Reload).then(|| "Reloaded from disk.".into())
            }
            Err(_) if change == Change::Reload && self.wanted == self.state.edits => None,
            Err(cause) => {
                if change == Change::Edit {
                    self.history.pop();
                }
                self.wanted.clone_from(&self.state.edits);
                Some(cause)
            }
        }
    }
}
