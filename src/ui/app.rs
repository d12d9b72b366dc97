//! The window's state, and the one place where commands change it.

use std::path::PathBuf;

use egui::{Context, Theme, Ui, ViewportCommand};

use super::action::Action;
use super::command::Command;
use super::context::Viewpoint;
use super::job::Asking;
use super::launch::Launch;
use super::meaning::ModeSwitch;
use super::pane_states::Panes;
use super::panes::{Pane, Screen};
use super::screens::Screens;
use super::session::{Display, PATIENCE, Session};
use super::settings::{Settings, SettingsFile, Splits};
use super::shell::{Dialog, Leaving, Shell};
use super::theme;
use super::widgets::describe_viewpoint;
use crate::lab::Fault;
use crate::model::UserIx;
use crate::model::rulebook::Focus;
use crate::support::text::plain_line;
use crate::support::versioned::FileError;
use crate::view::Snapshot;
use crate::workspace::kept::{OpenKept, Stores};
use crate::workspace::{Location, Open, Opened};

/// Presenter mode scales the window up as far as leaves this much room, in points.
const PRESENTER_ROOM: egui::Vec2 = egui::vec2(1100.0, 620.0);

pub struct App {
    pub session: Option<Session>,
    pub panes: Panes,
    pub screens: Screens,
    pub shell: Shell,
    pub meaning: ModeSwitch,
    pub settings: Settings,
    pub opening: Asking<OpenKept>,
    /// Where stored copies go. `None` offers none.
    pub stores: Option<Stores>,
    /// Why the last attempt to open something failed.
    pub failure: Option<String>,
    pub commands: Vec<Command>,
    stored: Option<SettingsFile>,
    /// What the command line asked for, applied once the knowledge base is open.
    launch: Option<Launch>,
    title: String,
}

impl App {
    pub fn new(
        ctx: &Context,
        launch: Launch,
        file: Option<Result<SettingsFile, FileError>>,
    ) -> Self {
        theme::install(ctx);
        let mut commands = vec![Command::Open(launch.location.clone())];
        let stored = file.transpose().unwrap_or_else(|error| {
            commands.push(Command::Notify(format!("Settings are not being saved. {error}")));
            None
        });
        let mut settings = stored.as_ref().map(|file| file.stored.clone()).unwrap_or_default();
        settings.welcomed |= stored.is_none();
        if let Some(dark) = launch.dark.or(settings.dark) {
            ctx.set_theme(Theme::from_dark_mode(dark));
        }
        Self {
            session: None,
            panes: Panes::default(),
            screens: Screens::default(),
            shell: Shell::default(),
            meaning: ModeSwitch::new(launch.mode, &launch.encoder),
            settings,
            opening: Asking::default(),
            stores: stored.as_ref().map(|file| Stores::in_folder(file.beside("stores"))),
            failure: None,
            commands,
            stored,
            launch: Some(launch),
            title: String::new(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let ctx = ui.ctx().clone();
        self.read_input(&ctx);
        self.finish_opening(&ctx);
        self.commands.extend(self.panes.lab.pinned());
        // All changes happen here, before anything is drawn, so a frame shows one state.
        while !self.commands.is_empty() {
            for command in std::mem::take(&mut self.commands) {
                self.apply(&ctx, command);
            }
        }
        if let Some(session) = &mut self.session {
            let view = session.current_view().map(|(_, view)| view);
            let (snapshot, index_dir) = (session.snapshot(), session.index_dir());
            session.retrieval =
                self.meaning.update(&ctx, snapshot, view, index_dir, &mut self.commands);
        }
        if let Some(notice) = self.session.as_mut().and_then(|session| session.update(&ctx)) {
            self.shell.notify_too(&ctx, notice);
        }
        self.draw(ui);
        if !self.commands.is_empty() {
            ctx.request_repaint();
        }
        self.store_settings(&ctx);
        self.retitle(&ctx);
    }

    /// Opens or quits without asking about unsaved edits.
    pub fn leave(&mut self, ctx: &Context, leaving: Leaving) {
        match leaving {
            Leaving::Quit => {
                self.session = None;
                ctx.send_viewport_cmd(ViewportCommand::Close);
            }
            Leaving::Adopt(snapshot) => {
                let import = std::mem::take(&mut self.panes.import);
                self.begin(Session::new(None, snapshot));
                self.panes.import = import;
            }
            Leaving::Open(location) => {
                self.failure = None;
                let index_dir = self.launch.as_ref().and_then(|launch| launch.index_dir.clone());
                let focus = self.launch.as_ref().map(|it| it.focus.clone()).unwrap_or_default();
                let open = Open {
                    location,
                    index_dir,
                    focus: Focus { patience: Some(PATIENCE), ..focus },
                };
                self.opening.submit(ctx, OpenKept { open, stores: self.stores.clone() });
            }
        }
    }

    fn read_input(&mut self, ctx: &Context) {
        self.commands.extend(Action::pressed(ctx).into_iter().map(Command::Do));
        let dropped: Vec<_> = ctx.input(|input| {
            input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect()
        });
        match <[PathBuf; 1]>::try_from(dropped) {
            // Reports are dropped one by one as they arrive, and each adds to the others.
            Ok([path]) if self.screens.current() == Screen::Data => {
                self.commands.push(Command::Import(vec![path]));
            }
            Ok([path]) => self.commands.push(Command::Open(Location::Path(path))),
            Err(several) if several.is_empty() => {}
            Err(several) => self.commands.push(Command::Import(several)),
        }
        if ctx.input(|input| input.viewport().close_requested()) && self.has_unsaved_edits() {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.shell.dialog = Some(Dialog::Unsaved(Leaving::Quit));
        }
    }

    fn finish_opening(&mut self, ctx: &Context) {
        let Some((OpenKept { open: Open { location, .. }, .. }, outcome)) = self.opening.take()
        else {
            return;
        };
        let launch = self.launch.take();
        match outcome {
            Ok((Opened { again, full_path, snapshot }, store_folder)) => {
                full_path.into_iter().for_each(|path| self.settings.remember(path));
                let mut session = Session::new(Some(again), snapshot);
                session.store_folder = store_folder;
                session.start_watching(ctx);
                let requested = launch.map(|launch| launch.commands(session.snapshot()));
                let is_demo = matches!(location, Location::Demo(_));
                self.begin(session);
                if is_demo && !self.settings.welcomed {
                    self.shell.dialog = Some(Dialog::Welcome);
                }
                match requested.transpose() {
                    Ok(commands) => self.commands.extend(commands.into_iter().flatten()),
                    Err(cause) => self.fail(cause.to_string()),
                }
            }
            Err(cause) => self.fail(format!("Could not open {location}. {cause}")),
        }
    }

    fn fail(&mut self, cause: String) {
        self.failure = Some(cause);
        self.shell.ask_for_a_path();
    }

    fn begin(&mut self, mut session: Session) {
        if let Some(Location::Demo(demo)) = session.location()
            && let Some((user, item)) = demo.first_look
        {
            session.viewpoint = Some(Viewpoint::User(user.into()));
            session.selected = Some(item.into());
        }
        self.meaning.start_afresh();
        let import = std::mem::take(&mut self.panes).import;
        self.panes.import = import.afresh();
        self.shell.dialog = None;
        // A trainer opens a demo in order to teach with it.
        let was_teaching = std::mem::take(&mut self.screens).current() == Screen::Teach;
        if was_teaching && matches!(session.location(), Some(Location::Demo(_))) {
            self.screens.go(Screen::Teach);
        }
        self.session = Some(session);
    }

    fn apply(&mut self, ctx: &Context, command: Command) {
        match command {
            Command::Do(action) => self.act(ctx, action),
            Command::Open(location) => self.ask_to_leave(ctx, Leaving::Open(location)),
            Command::Adopt(snapshot) => self.ask_to_leave(ctx, Leaving::Adopt(snapshot)),
            Command::Go(screen) => self.screens.go(screen),
            Command::Show(pane) => self.screens.open(pane),
            Command::Enlarge(pane) => self.screens.enlarge(pane),
            Command::FillWindow(fills) => self.screens.fills_window = fills,
            Command::SetMode(mode) => self.meaning.set(mode),
            Command::ChooseModel => self.meaning.is_dialog_open = true,
            Command::Notify(message) => self.shell.notify(ctx, message),
            Command::Import(paths) => {
                // The panes need a session around them, even an empty one.
                if self.session.is_none()
                    && let Ok(empty) = Snapshot::new(Default::default(), &Default::default())
                {
                    self.begin(Session::new(None, empty));
                }
                self.panes.import.begin(paths);
                self.shell.dialog = None;
                self.screens.open(Pane::Import);
            }
            command => self.apply_to_session(ctx, command),
        }
    }

    fn apply_to_session(&mut self, ctx: &Context, command: Command) {
        let display = self.display();
        let Self { session: Some(session), panes, screens, commands, .. } = self else { return };
        let snapshot = session.snapshot().clone();
        let kb = snapshot.kb();
        match command {
            Command::ViewAs(viewpoint) => session.view_as(ctx, viewpoint),
            Command::Refocus(focus) if kb.policy.is_some() => session.refocus(ctx, focus),
            Command::Refocus(focus) => {
                panes.matrix.is_about_writing = focus.action.as_deref() == Some("write");
            }
            Command::AsOf(time) => session.as_of = time,
            Command::SetFaults(faults) => {
                (session.faults, session.are_faults_secret) = (faults, false);
            }
            Command::SetSecretFaults(faults) => {
                (session.faults, session.are_faults_secret) = (faults, true);
            }
            Command::SelectCell(user, item) => {
                session.viewpoint = Some(Viewpoint::User(kb.user(user).id.clone()));
                session.selected = Some(kb.item(item).id().clone());
                screens.open_detail(Pane::Why);
            }
            Command::Why(item) => {
                session.selected = Some(kb.item(item).id().clone());
                screens.open_detail(Pane::Why);
            }
            Command::SelectItem(item) => {
                session.selected = Some(kb.item(item).id().clone());
                screens.open_detail(Pane::Readers);
            }
            Command::ShowCells(cells) => {
                panes.matrix.narrow(cells, &snapshot);
                screens.open(Pane::Matrix);
            }
            Command::Compare(comparison) => session.comparison = comparison,
            Command::Read(reading) => {
                if reading.is_some() {
                    screens.go(Screen::Explore);
                    screens.explore.visit_reader();
                } else {
                    screens.explore.leave_reader();
                }
                session.reading = reading;
            }
            Command::Search(query) => {
                panes.search.set_query(query);
                session.reading = None;
                screens.open(Pane::Search);
            }
            Command::Ask(question) => {
                panes.ask.set_question(question);
                screens.open(Pane::Ask);
            }
            Command::Query(pipeline) => {
                panes.graph.set_pipeline(pipeline);
                screens.open(Pane::Query);
            }
            Command::Reveal(item) => {
                let cx = session.inspector("", display, commands);
                panes.lab.audit.log_reveal(ctx, &cx, item, &panes.ask.assistant);
                panes.why.reveal(&cx, item);
                session.revealed.items.push(item);
            }
            Command::RevealWords => session.revealed.words = true,
            Command::Pin(user, item) => {
                panes.lab.pin(ctx, &session.inspector("", display, commands), user, item)
            }
            Command::Edit(edit) => session.set_edits(ctx, [session.edits(), &[edit]].concat()),
            Command::SetEdits(edits) => session.set_edits(ctx, edits),
            Command::EditsSaved => session.mark_saved(),
            Command::Do(Action::Reload) => session.reload(ctx),
            Command::Do(Action::Undo) => session.undo(ctx),
            Command::Do(Action::Redo) => session.redo(ctx),
            Command::Do(step @ (Action::NextViewer | Action::PreviousViewer)) => {
                let order = panes
                    .matrix
                    .user_order(&snapshot)
                    .map_or_else(|| kb.user_ixs().collect(), <[UserIx]>::to_vec);
                let at = order.iter().position(|&user| Some(user) == session.viewer());
                let distance =
                    if step == Action::NextViewer { 1 } else { order.len().saturating_sub(1) };
                if let Some(&next) = order.get(at.map_or(0, |at| (at + distance) % order.len())) {
                    session.viewpoint = Some(Viewpoint::User(kb.user(next).id.clone()));
                }
            }
            _ => {}
        }
    }

    fn act(&mut self, ctx: &Context, action: Action) {
        let screens = &mut self.screens;
        match action {
            Action::Open => self.shell.ask_for_a_path(),
            Action::WatchLeak => self.watch_a_leak(),
            Action::ChooseFault => self.shell.top_bar.faults.toggle(),
            Action::NoFault => self.commands.push(Command::SetFaults(Default::default())),
            Action::Import => self.commands.push(Command::Import(Vec::new())),
            Action::Today => self.commands.push(Command::AsOf(None)),
            Action::SensitiveOnly => {
                self.panes.matrix.is_sensitive_only ^= true;
                screens.open(Pane::Matrix);
            }
            Action::ColourByReason => {
                self.panes.matrix.is_coloured_by_reason ^= true;
                screens.open(Pane::Matrix);
            }
            Action::Palette => self.shell.dialog = Some(Dialog::Palette(Default::default())),
            Action::Help => self.shell.dialog = Some(Dialog::Help),
            Action::ChooseViewer => self.shell.top_bar.choose_viewer(),
            Action::Quit => self.ask_to_leave(ctx, Leaving::Quit),
            Action::Go(screen) => screens.go(screen),
            Action::Show(pane) => screens.open(pane),
            Action::Enlarge => screens.explore.toggle_enlarged(),
            Action::FocusMatrix => {
                screens.open(Pane::Matrix);
                self.panes.matrix.focus();
            }
            Action::FocusSearch => {
                self.panes.search.focus();
                self.commands.extend([Command::Read(None), Command::Show(Pane::Search)]);
            }
            Action::ResetLayout => {
                screens.explore = Default::default();
                self.settings.splits = Splits::default();
            }
            Action::ToggleTheme => {
                let dark = ctx.theme() == Theme::Light;
                self.settings.dark = Some(dark);
                ctx.set_theme(Theme::from_dark_mode(dark));
            }
            Action::Present => {
                self.shell.presenting ^= true;
                self.session.iter_mut().for_each(|session| session.revealed = Default::default());
                let room = ctx.content_rect().size() * ctx.zoom_factor() / PRESENTER_ROOM;
                let zoom = room.min_elem().clamp(1.0, 2.0);
                ctx.set_zoom_factor(if self.shell.presenting { zoom } else { 1.0 });
            }
            Action::Reload
            | Action::Undo
            | Action::Redo
            | Action::NextViewer
            | Action::PreviousViewer => {
                self.apply_to_session(ctx, Command::Do(action));
            }
        }
    }

    /// A demo may have a story to tell. Otherwise the plainest fault meets the current viewer.
    fn watch_a_leak(&mut self) {
        let Some(session) = &self.session else { return };
        let kb = session.snapshot().kb();
        self.commands.extend([Command::Enlarge(None), Command::Read(None)]);
        if let Some(Location::Demo(demo)) = session.location()
            && let (Some((user, item)), Some((fault, question))) =
                (demo.first_look, demo.first_leak)
            && let (Ok(user), Ok(item)) = (kb.find_user(user), kb.find_item(item))
        {
            let (faults, ask) = (Command::SetFaults([fault].into()), Command::Ask(question.into()));
            self.commands.extend([faults, ask, Command::SelectCell(user, item)]);
        } else {
            self.panes.ask.find_a_leak();
            let fault =
                session.faults.is_empty().then(|| Command::SetFaults([Fault::PromptOnly].into()));
            self.commands.extend(fault.into_iter().chain([Command::Show(Pane::Ask)]));
        }
    }

    pub fn display(&self) -> Display {
        Display { presenting: self.shell.presenting, fills_window: self.screens.fills_window }
    }

    fn has_unsaved_edits(&self) -> bool {
        self.session.as_ref().is_some_and(Session::has_unsaved_edits)
    }

    fn ask_to_leave(&mut self, ctx: &Context, leaving: Leaving) {
        if self.has_unsaved_edits() {
            self.shell.dialog = Some(Dialog::Unsaved(leaving));
        } else {
            self.leave(ctx, leaving);
        }
    }

    /// The desktop's task bar says who the viewer is too.
    fn retitle(&mut self, ctx: &Context) {
        let Some(session) = &self.session else { return };
        let kb = session.snapshot().kb();
        let viewer = session.viewpoint.as_ref().map_or_else(
            || "nobody".into(),
            |viewpoint| describe_viewpoint(&kb.users, viewpoint).0,
        );
        let title = format!("{} as {viewer} - Sightline", kb.name.as_deref().unwrap_or("Import"));
        if self.title != title {
            ctx.send_viewport_cmd(ViewportCommand::Title(plain_line(&title).into_owned()));
            self.title = title;
        }
    }

    fn store_settings(&mut self, ctx: &Context) {
        if let Some(file) = self.stored.as_mut().filter(|_| ctx.dragged_id().is_none())
            && let Err(error) = file.keep(ctx, &self.settings)
        {
            self.shell.notify(ctx, format!("Settings are not being saved. {error}"));
            self.stored = None;
        }
    }
}
