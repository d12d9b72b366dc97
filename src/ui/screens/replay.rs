//! What is inside Explore's Replay drawer. Explore draws the drawer, its title and its arrow.

use egui::Ui;

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;

/// The rest of the drawer's one line, left to right. It is drawn whether folded or open.
pub fn line(ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
    panes.lab.checks.line(ui, cx);
}

/// The open drawer: the screen's width, and about 240 points high at 1280x720.
pub fn show(ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
    if panes.ask.is_replaying(cx) {
        panes.ask.replay(ui, cx);
    } else {
        panes.lab.checks.list(ui, cx);
    }
}
