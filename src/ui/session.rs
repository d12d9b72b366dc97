//! One opened knowledge base, and the inspector's place in it: viewer, date, selection and edits.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::command::{Command, OpenItem};
use super::context::{Comparison, Faulty, Inspector, Revealed, ViewKey, Viewing, Viewpoint};
use super::job::{Asking, Job, Stopped};
use super::watch::Watch;
use crate::lab::{Fault, Faults, FaultyView};
use crate::model::rulebook::Focus;
use crate::model::{Edit, Name, StandIn, User, UserIx};
use crate::review::diff::Diff;
use crate::support::Cancelled;
use crate::view::search::Retrieval;
use crate::view::{Sight, Snapshot, World};
use crate::workspace::changes::FindDiff;
use crate::workspace::faulty::ViewWithFault;
use crate::workspace::perspective::FindViewer;
use crate::workspace::policy::AlignPolicy;
use crate::workspace::{ApplyEdits, Edited, Error, Location, Open, Request};

/// How long a policy that is slow to work out may take before the matrix so far is shown.
pub const PATIENCE: Duration = Duration::from_millis(500);

pub struct Session {
    /// `None` for an adopted snapshot.
    source: Option<Open>,
    /// Where a stored copy is, or is worth keeping.
    pub store_folder: Option<PathBuf>,
    watch: Option<Watch>,
    next_watch: Job<(), notify::Result<Watch>>,
    /// Why the files on disk are not the ones shown.
    pub reload_failure: Option<String>,
    /// `None` only while the knowledge base has no such user.
    pub viewpoint: Option<Viewpoint>,
    /// Anyone with a link, who has no account and so no row of the matrix.
    stranger: User,
    pub as_of: Option<Timestamp>,
    pub selected: Option<Name>,
    pub reading: Option<OpenItem>,
    pub comparison: Option<Comparison>,
    pub retrieval: Retrieval,
    pub faults: Faults,
    pub are_faults_secret: bool,
    state: Edited,
    /// The state being worked out. Until it is ready, and if it fails, `state` stands.
    next: Asking<ApplyEdits>,
    /// What `next` was asked for.
    change: Change,
    /// The edits that `next` will have applied, so that quick edits build on one another.
    wanted: Vec<Edit>,
    history: Vec<Vec<Edit>>,
    undone: Vec<Vec<Edit>>,
    saved: Vec<Edit>,
    /// Stands in for the clock, so that results do not change from frame to frame.
    opened_at: Timestamp,
    view: Job<ViewKey, Sight>,
    faulty: Asking<ViewWithFault>,
    /// What the viewer's side is about while a fault is on.
    faulty_key: Option<ViewKey>,
    pub revealed: Revealed,
    /// The focus that a policy is to have, which `state` may not have yet.
    focus: Option<Focus>,
    /// The files no longer have its action or type.
    is_focus_lost: bool,
    /// For a policy, `comparison` under the same focus.
    aligned: Option<Comparison>,
    aligning: Asking<AlignPolicy>,
    before_edits: Option<Comparison>,
    diff: Asking<FindDiff>,
}

/// How the window is being shown.
#[derive(Clone, Copy, Default)]
pub struct Display {
    pub presenting: bool,
    pub fills_window: bool,
}

#[derive(PartialEq, Clone, Copy)]
enum Change {
    Reload,
    Edit,
    Step,
}

impl Session {
    pub fn new(source: Option<Open>, snapshot: Snapshot) -> Self {
        Self {
            source,
            store_folder: None,
            focus: snapshot.kb().policy.as_ref().map(|policy| policy.focus.clone()),
            is_focus_lost: false,
            aligned: None,
            aligning: Job::default(),
            watch: None,
            next_watch: Job::default(),
            change: Change::Step,
            reload_failure: None,
            viewpoint: snapshot.kb().users.first().map(|user| Viewpoint::User(user.id.clone())),
            stranger: StandIn::Anyone.user(),
            as_of: None,
            selected: None,
            reading: None,
            comparison: None,
            retrieval: Retrieval::Words,
            faults: Faults::new(),
            are_faults_secret: false,
            state: Edited { original: snapshot.clone(), edits: Vec::new(), snapshot },
            next: Job::default(),
            wanted: Vec::new(),
            history: Vec::new(),
            undone: Vec::new(),
            saved: Vec::new(),
            opened_at: Timestamp::now(),
            view: Job::default(),
            faulty: Job::default(),
            faulty_key: None,
            revealed: Revealed::default(),
            before_edits: None,
            diff: Job::default(),
        }
    }

    pub fn location(&self) -> Option<&Location> {
        self.source.as_ref().map(|open| &open.location)
    }

    pub fn is_stored(&self) -> bool {
        self.source.as_ref().is_some_and(|open| open.index_dir.is_some())
    }

    /// Reads the files again, and from then on keeps a copy in `folder`, or none.
    pub fn store_in(&mut self, ctx: &egui::Context, folder: Option<PathBuf>) {
        self.source.iter_mut().for_each(|open| open.index_dir.clone_from(&folder));
        self.reload(ctx);
    }

    pub fn index_dir(&self) -> Option<&std::path::PathBuf> {
        self.source.as_ref()?.index_dir.as_ref()
    }

    pub fn start_watching(&mut self, ctx: &egui::Context) {
        if let Some(path) = self.location().and_then(Location::path) {
            let (mut paths, window) = (vec![path.to_owned()], ctx.clone());
            paths.extend(self.snapshot().kb().read_from.iter().cloned());
            self.next_watch.start(ctx, (), move |_| Ok(Watch::new(&paths, &window)));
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

    /// The viewer, who may be someone with no account.
    pub fn person(&self) -> Option<&User> {
        let is_stranger =
            matches!(&self.viewpoint, Some(Viewpoint::User(id)) if *id == self.stranger.id);
        let user = self.viewer().map(|user| self.snapshot().kb().user(user));
        user.or(is_stranger.then_some(&self.stranger))
    }

    /// The fault that the viewer's side shows. It can show one at a time, and only for a person.
    pub fn shown_fault(&self) -> Option<Fault> {
        self.viewer().and(self.faults.first().copied())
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

    /// A made-up person is added as a what-if edit, so that every screen can show them.
    pub fn view_as(&mut self, ctx: &egui::Context, viewpoint: Viewpoint) {
        if let Viewpoint::User(id) = &viewpoint
            && self.snapshot().kb().user_by_id(id).is_none()
            && StandIn::parse(id).is_some_and(|person| person != StandIn::Anyone)
        {
            self.set_edits(ctx, [&self.wanted[..], &[Edit::AddPerson(id.clone())]].concat());
        }
        self.viewpoint = Some(viewpoint);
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

    pub fn refocus(&mut self, ctx: &egui::Context, focus: Focus) {
        self.focus = Some(focus);
        // The reload may have failed for want of the very action that is now given up.
        let is_stuck = self.is_focus_lost && self.reload_failure.is_some();
        self.change(ctx, if is_stuck { Change::Reload } else { Change::Step });
    }

    pub fn reload(&mut self, ctx: &egui::Context) {
        self.change(ctx, Change::Reload);
    }

    /// Takes in finished work and starts what is due. Returns a message for the user, if any.
    pub fn update(&mut self, ctx: &egui::Context) -> Option<String> {
        if self.watch.as_ref().is_some_and(|watch| watch.has_settled(ctx)) {
            self.reload(ctx);
        }
        let mut notice = self.next.take().and_then(|(_, outcome)| self.finish(ctx, outcome));
        self.follow_policy(ctx);
        match self.next_watch.take() {
            Some((_, Ok(Ok(watch)))) => {
                let missed_a_change =
                    self.watch.replace(watch).is_some_and(|old| old.has_changed());
                if missed_a_change {
                    self.reload(ctx);
                }
            }
            Some((_, Ok(Err(error)))) if self.watch.is_none() => {
                notice = Some(format!("Changes on disk will not reload by themselves: {error}"));
            }
            _ => {}
        }
        if let Some(key) = self.view_key() {
            let (world, person) = (self.world(), self.person().map(|user| user.id.to_string()));
            self.view.run(ctx, key, move |progress| match person {
                // They are known to exist, so only cancelling can stop this.
                Some(typed) => {
                    let (world, user) =
                        FindViewer { world, typed }.run(progress).or(Err(Cancelled))?;
                    Ok(world.sight(Some(user)))
                }
                None => Ok(world.sight(None)),
            });
        }
        let fault = self.shown_fault();
        let key = self.view_key().filter(|_| fault.is_some()).map(|key| ViewKey { fault, ..key });
        if key != self.faulty_key {
            (self.faulty_key, self.revealed) = (key, Revealed::default());
        }
        match self.faulty_request() {
            Some(request) => drop(self.faulty.ask(ctx, request)),
            None => self.faulty = Job::default(),
        }
        if let (Some(view), Some(reading)) = (self.readable(), &self.reading)
            && view.passage(&reading.id).is_none()
        {
            self.reading = None;
        }
        let Edited { original, edits, .. } = &self.state;
        self.before_edits = (!edits.is_empty()).then(|| Comparison {
            label: "the files".into(),
            snapshot: original.clone(),
            now: self.now(),
        });
        if let Some(request) = self.compared() {
            self.diff.ask(ctx, request);
        }
        notice
    }

    pub fn inspector<'a>(
        &'a self,
        query: &'a str,
        display: Display,
        commands: &'a mut Vec<Command>,
    ) -> Inspector<'a> {
        Inspector {
            snapshot: self.snapshot(),
            original: &self.state.original,
            edits: &self.state.edits,
            comparison: self.baseline(),
            diff: self.current_diff(),
            location: self.location(),
            reload_failure: self.reload_failure.as_deref(),
            now: self.now(),
            viewer: self.viewer(),
            view: self.current_view().map(|(_, view)| view),
            selected: self.selected.as_ref().and_then(|id| self.snapshot().kb().item_by_id(id)),
            query,
            retrieval: &self.retrieval,
            faults: &self.faults,
            are_faults_secret: self.are_faults_secret,
            presenting: display.presenting,
            fills_window: display.fills_window,
            commands,
        }
    }

    /// `None` until this viewer's own mask is ready: another's is never shown in its place.
    pub fn viewing<'a>(
        &'a self,
        presenting: bool,
        commands: &'a mut Vec<Command>,
    ) -> Option<Viewing<'a>> {
        let (kb, readable) = (self.snapshot().kb(), self.readable()?);
        let reading = self.reading.as_ref().filter(|it| readable.passage(&it.id).is_some());
        let is_real = !matches!(self.location(), Some(Location::Demo(_)));
        let faulty = self.current_faulty().map(|view| Faulty {
            view,
            revealed: is_real.then_some(&self.revealed),
            blanks_titles: presenting && is_real,
        });
        let (key, view) = match faulty {
            Some(faulty) => (self.faulty_key.as_ref()?, &faulty.view.graph),
            None => self.current_view()?,
        };
        Some(Viewing {
            view,
            faulty,
            key,
            retrieval: &self.retrieval,
            user: self.person(),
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
            .filter(|viewpoint| *viewpoint == Viewpoint::Unmasked || self.person().is_some())?;
        Some(ViewKey {
            generation: self.snapshot().generation(),
            viewpoint,
            now: self.now(),
            fault: None,
        })
    }

    /// Why the faulty system's view could not be made.
    pub fn fault_failure(&self) -> Option<&Stopped> {
        self.faulty.failure()
    }

    fn faulty_request(&self) -> Option<ViewWithFault> {
        Some(ViewWithFault {
            world: self.world(),
            user: self.viewer()?,
            fault: self.shown_fault()?,
            retrieval: self.retrieval.clone(),
        })
    }

    fn current_faulty(&self) -> Option<&FaultyView> {
        let (request, view) = self.faulty.last()?;
        (*request == self.faulty_request()?).then_some(view)
    }

    /// What the reader may open.
    fn readable(&self) -> Option<&Sight> {
        match self.shown_fault() {
            Some(_) => Some(&self.current_faulty()?.readable),
            None => Some(self.current_view()?.1),
        }
    }

    fn baseline(&self) -> Option<&Comparison> {
        match (&self.comparison, &self.focus) {
            (Some(_), Some(_)) => self.aligned.as_ref(),
            (comparison, _) => comparison.as_ref().or(self.before_edits.as_ref()),
        }
    }

    /// Goes on filling in a policy's matrix, and then keeps the comparison about the same action.
    fn follow_policy(&mut self, ctx: &egui::Context) {
        let Some(policy) = &self.state.original.kb().policy else { return };
        self.aligned = None;
        if policy.pending_columns > 0 {
            if self.next.pending().is_none() {
                self.change(ctx, Change::Step);
            }
        } else if let Some(comparison) = self.comparison.clone() {
            let request = AlignPolicy {
                snapshot: comparison.snapshot.clone(),
                with: self.snapshot().clone(),
            };
            let aligned = self.aligning.ask(ctx, request).ready().cloned();
            self.aligned = aligned.map(|snapshot| Comparison { snapshot, ..comparison });
        }
    }

    fn compared(&self) -> Option<FindDiff> {
        let old = self.baseline().map(|old| World::new(old.snapshot.clone(), old.now))?;
        Some(FindDiff { old, new: self.world(), edits: Vec::new() })
    }

    fn current_diff(&self) -> Option<&Arc<Diff>> {
        let (key, diff) = self.diff.last()?;
        (*key == self.compared()?).then_some(diff)
    }

    pub fn current_view(&self) -> Option<(&ViewKey, &Sight)> {
        self.view.last().filter(|&(key, _)| Some(key) == self.view_key().as_ref())
    }

    fn change(&mut self, ctx: &egui::Context, change: Change) {
        // An edit made during a reload must not cancel it.
        if self.next.pending().is_none() || self.change != Change::Reload {
            self.change = change;
        }
        let reload = self.source.clone().filter(|_| self.change == Change::Reload);
        let refocus = self.focus.clone();
        let reload =
            reload.map(|open| Open { focus: refocus.clone().unwrap_or(open.focus), ..open });
        let (original, edits) = (self.state.original.clone(), self.wanted.clone());
        self.next.submit(ctx, ApplyEdits { original, reload, refocus, edits });
    }

    fn finish(&mut self, ctx: &egui::Context, outcome: Result<Edited, Stopped>) -> Option<String> {
        let change = self.change;
        let describe = |stopped: &Stopped| match stopped {
            Stopped::Failed(Error::Edit(refusal)) => format!("What-if: {refusal}"),
            stopped => stopped.to_string(),
        };
        if change == Change::Reload {
            self.reload_failure = outcome.as_ref().err().map(describe);
            self.is_focus_lost = matches!(outcome, Err(Stopped::Failed(Error::Focus(_))));
        }
        let notice = match outcome {
            Ok(state) => {
                if change == Change::Reload && self.focus.is_some() {
                    let (snapshot, now) = (self.state.original.clone(), self.now());
                    self.comparison.get_or_insert(Comparison {
                        label: "before your edits".into(),
                        snapshot,
                        now,
                    });
                }
                self.focus = state.original.kb().policy.as_ref().map(|policy| policy.focus.clone());
                self.state = state;
                (change == Change::Reload).then(|| "Reloaded from disk.".into())
            }
            Err(_) if change == Change::Reload && self.wanted == self.state.edits => None,
            Err(cause) => {
                if change == Change::Edit {
                    self.history.pop();
                }
                self.wanted.clone_from(&self.state.edits);
                self.focus = self.state.original.kb().policy.as_ref().map(|it| it.focus.clone());
                Some(describe(&cause))
            }
        };
        // A folder that was replaced is a new one to the system, and a policy may name new files.
        if change == Change::Reload {
            self.start_watching(ctx);
        }
        notice
    }
}
