//! Strips across the top for what must not be missed.

use egui::{Align, Button, Color32, Frame, Label, Layout, Margin, Ui, vec2};

use crate::access::Verdict;
use crate::demo::DEMOS;
use crate::support::text::some_of;
use crate::ui::action::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::theme::{self, RADIUS, tokens};
use crate::ui::widgets::{self, Icon};
use crate::workspace::Location;

const WELCOME: &str =
    "Left: who may see what, and why. Right: what one person gets. Click any cell.";
/// What the welcome's own words take; the demos get the rest.
const WELCOME_WIDTH: f32 = 560.0;
const DEMO_WIDTH: f32 = 150.0;

impl App {
    pub(super) fn banners(&mut self, ui: &mut Ui) {
        let tokens = tokens(ui);
        let faults = self.panes.lab.active_faults();
        if !faults.is_empty() {
            let text =
                format!("FAULTY PIPELINE in Replay and the leak lab: {}", some_of(&faults, 3));
            banner(ui, Icon::Bug, tokens.fill(Verdict::Deny), &text, |ui| {
                if ui.button("Switch faults off").clicked() {
                    self.panes.lab.clear_faults();
                }
            });
        }
        let Some(session) = &self.session else { return };
        if let Some(cause) = &session.reload_failure {
            let text = format!("Reload failed, so this is the last good snapshot. {cause}");
            banner(ui, Icon::TriangleAlert, tokens.highlight, &text, |ui| {
                if ui.button("Try again").clicked() {
                    self.commands.push(Command::Do(Action::Reload));
                }
            });
        }
        if !self.settings.welcomed && !self.shell.presenting {
            banner(ui, Icon::Lightbulb, tokens.selected, WELCOME, |ui| {
                self.settings.welcomed = ui.button("Got it").clicked();
                for demo in DEMOS
                    .iter()
                    .rev()
                    .filter(|&demo| session.location() != Some(&Location::Demo(demo)))
                {
                    if ui.available_width() < WELCOME_WIDTH + DEMO_WIDTH {
                        break;
                    }
                    let button = Button::new(egui::RichText::new(demo.title).color(tokens.accent))
                        .frame_when_inactive(false);
                    if ui
                        .add(button)
                        .on_hover_text(format!("A fictional demo. {}.", demo.summary))
                        .clicked()
                    {
                        self.commands.push(Command::Open(Location::Demo(demo)));
                    }
                }
            });
        }
    }
}

/// `controls` are laid out from the right.
fn banner(ui: &mut Ui, glyph: Icon, fill: Color32, text: &str, controls: impl FnOnce(&mut Ui)) {
    let ink = theme::ink_on(fill);
    let margin = Margin { left: 12, right: 4, top: 4, bottom: 4 };
    Frame::new().fill(fill).corner_radius(RADIUS).inner_margin(margin).show(ui, |ui| {
        let size = vec2(ui.available_width(), theme::CONTROL);
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
            controls(ui);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.label(widgets::icon(glyph).color(ink));
                ui.add(Label::new(widgets::strong(text).color(ink)).truncate());
            });
        });
    });
}
