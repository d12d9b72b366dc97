//! Drives the whole window in tests, by accessible label.

use std::time::{Duration, Instant};

use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};

use super::app::App;
use super::command::Command;
use super::context::Viewpoint;
use super::job::{is_busy, jobs_started};
use super::launch::Launch;
use super::panes::Screen;
use super::screens::VIEWERS_SIDE;
use crate::workspace::Location;

pub type Window = Harness<'static, Option<App>>;

/// The window on `location`: a path, or `demo:kestrel`.
pub fn open(location: impl Into<std::path::PathBuf>) -> Window {
    let launch = Launch::of(Location::from(location.into()));
    let frame = move |ui: &mut egui::Ui, app: &mut Option<App>| match app {
        Some(app) => app.show(ui),
        // Fonts take effect from the next frame.
        None => *app = Some(App::new(ui.ctx(), launch.clone(), None)),
    };
    let mut window = Harness::builder()
        .with_size([1480.0, 920.0])
        .allow_missing_glyphs()
        .build_ui_state(frame, None);
    window.settle();
    window
}

/// The window on `location`, showing `screen`.
pub fn open_on(location: impl Into<std::path::PathBuf>, screen: Screen) -> Window {
    let mut window = open(location);
    window.command(Command::Go(screen));
    window
}

pub trait Drive {
    /// Runs frames until all work has finished.
    fn settle(&mut self);
    /// Does what a pane could have asked for, and settles.
    fn command(&mut self, command: Command);
    fn view_as(&mut self, user: &str);
    /// Clicks the one thing with this label, and settles.
    fn click(&mut self, label: &str);
    /// Replaces the text of the field with this label, and settles.
    fn fill(&mut self, label: &str, text: &str);
    /// Every label and value on the viewer's side, one a line.
    fn viewers_text(&self) -> String;
    /// Every label and value on the screen in sight, without the rail and the top bar.
    fn screen_text(&self, screen: Screen) -> String;
    /// Every label and value in a `widgets::region`, such as a pane, by its title.
    fn pane_text(&self, title: &str) -> String;
}

impl Drive for Window {
    fn settle(&mut self) {
        let (deadline, mut quiet_frames) = (Instant::now() + Duration::from_secs(240), 0);
        while quiet_frames < 3 {
            assert!(Instant::now() < deadline, "the window's work never finished");
            let started = jobs_started(&self.ctx);
            self.step();
            quiet_frames = if jobs_started(&self.ctx) == started { quiet_frames + 1 } else { 0 };
            while is_busy(&self.ctx) && Instant::now() < deadline {
                quiet_frames = 0;
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    fn command(&mut self, command: Command) {
        self.state_mut().as_mut().unwrap().commands.push(command);
        self.settle();
    }

    fn view_as(&mut self, user: &str) {
        self.command(Command::ViewAs(Viewpoint::User(user.into())));
    }

    fn click(&mut self, label: &str) {
        self.get_by_label(label).click();
        self.settle();
    }

    fn fill(&mut self, label: &str, text: &str) {
        let lines = egui::Role::MultilineTextInput;
        let has_lines = self.query_by_role_and_label(lines, label).is_some();
        let role = if has_lines { lines } else { egui::Role::TextInput };
        self.get_by_role_and_label(role, label).focus();
        self.step();
        self.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
        self.get_by_role_and_label(role, label).type_text(text);
        self.settle();
    }

    fn viewers_text(&self) -> String {
        text_below(self.get_by_label(VIEWERS_SIDE))
    }

    fn screen_text(&self, screen: Screen) -> String {
        text_below(self.get_by_label(&format!("{} screen", screen.title())))
    }

    fn pane_text(&self, title: &str) -> String {
        text_below(self.get_by_label(&format!("{title} pane")))
    }
}

fn text_below(node: Node) -> String {
    let nodes = node.children_recursive().map(|node| node.accesskit_node());
    nodes
        .flat_map(|node| node.label().into_iter().chain(node.value()))
        .collect::<Vec<_>>()
        .join("\n")
}
