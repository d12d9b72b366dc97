//! Everything around the panes: the top bar, banners, the layout and the dialogs.

mod dialogs;
mod layout;
pub mod logo;
mod open;
mod sides;
mod top_bar;

use egui::{
    Align, Align2, Area, Button, CentralPanel, Color32, Frame, Id, Label, Layout, Margin, Order,
    Panel, RichText, Ui, vec2,
};

pub use dialogs::{Dialog, Leaving};
#[cfg(test)]
pub use sides::VIEWERS_SIDE;

use super::action::Action;
use super::app::App;
use super::command::Command;
use super::theme::{self, RADIUS, tokens};
use super::widgets::{self, Icon, PathField};
use crate::support::text::{plain_line, some_of};

#[derive(Default)]
pub struct Shell {
    pub layout: layout::Arrangement,
    pub top_bar: top_bar::TopBar,
    pub dialog: Option<Dialog>,
    pub presenting: bool,
    path: PathField,
    /// A message, and when it goes.
    toast: Option<(String, f64)>,
}

impl Shell {
    pub fn notify(&mut self, ctx: &egui::Context, message: String) {
        let reading_time = 2.5 + message.len() as f64 / 18.0;
        self.toast = Some((message, ctx.time() + reading_time));
    }

    fn show_toast(&mut self, ctx: &egui::Context) {
        self.toast.take_if(|(_, until)| *until <= ctx.time());
        let Some((message, until)) = &self.toast else { return };
        ctx.request_repaint_after_secs((until - ctx.time()) as f32);
        let area = Area::new(Id::unique("toast")).order(Order::Tooltip).interactable(false);
        area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -24.0)).show(ctx, |ui| {
            let tokens = tokens(ui);
            Frame::new()
                .fill(tokens.text)
                .corner_radius(8)
                .inner_margin(Margin::symmetric(14, 9))
                .show(ui, |ui| {
                    ui.set_max_width(640.0);
                    ui.label(RichText::new(plain_line(message)).color(tokens.surface));
                });
        });
    }
}

impl App {
    pub(super) fn draw(&mut self, ui: &mut Ui) {
        let backdrop = Frame::new().fill(tokens(ui).backdrop);
        Panel::top("top bar")
            .frame(backdrop.inner_margin(Margin::symmetric(12, 8)))
            .show_separator_line(false)
            .show(ui, |ui| {
                self.top_bar(ui);
            });
        let margin = Margin { left: 8, right: 8, top: 0, bottom: 8 };
        CentralPanel::no_frame().frame(backdrop.inner_margin(margin)).show(ui, |ui| {
            self.banners(ui);
            if self.session.is_some() {
                self.sides(ui);
            } else if self.opening.pending().is_none() {
                widgets::empty_state(
                    ui,
                    Icon::FolderOpen,
                    "Nothing is open",
                    "Drop a folder here, or press Ctrl+O to choose one or a demo.",
                );
            }
        });
        self.dialogs(ui.ctx());
        self.shell.show_toast(ui.ctx());
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            let (painter, window) = (ui.ctx().debug_painter(), ui.ctx().content_rect());
            painter.rect_filled(window, 0, tokens(ui).backdrop.gamma_multiply(0.85));
            painter.text(
                window.center(),
                Align2::CENTER_CENTER,
                "Drop to open",
                theme::semibold(24.0),
                tokens(ui).text,
            );
        }
    }

    fn banners(&mut self, ui: &mut Ui) {
        let tokens = tokens(ui);
        let faults = self.panes.lab.active_faults();
        if !faults.is_empty() {
            let text =
                format!("FAULTY PIPELINE in Replay and the leak lab: {}", some_of(&faults, 3));
            if banner(
                ui,
                Icon::Bug,
                tokens.fill(crate::access::Verdict::Deny),
                &text,
                "Switch faults off",
            ) {
                self.panes.lab.clear_faults();
            }
        }
        if let Some(cause) =
            self.session.as_ref().and_then(|session| session.reload_failure.as_ref())
        {
            let text = format!("Reload failed, so this is the last good snapshot. {cause}");
            if banner(ui, Icon::TriangleAlert, tokens.highlight, &text, "Try again") {
                self.commands.push(Command::Do(Action::Reload));
            }
        }
        if self.session.is_some() && !self.settings.welcomed && !self.shell.presenting {
            let text = "Left: who may see what, and why. Right: what one person gets. Click any cell to start; Open has more demos, and F1 has help.";
            self.settings.welcomed = banner(ui, Icon::Lightbulb, tokens.selected, text, "Got it");
        }
    }
}

/// Returns true when its button is clicked.
fn banner(ui: &mut Ui, glyph: Icon, fill: Color32, text: &str, action: &str) -> bool {
    let ink = theme::ink_on(fill);
    let row = |ui: &mut Ui| {
        let clicked = ui.add(Button::new(action)).clicked();
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.label(widgets::icon(glyph).color(ink));
            ui.add(Label::new(widgets::strong(text).color(ink)).truncate());
        });
        clicked
    };
    let frame = Frame::new().fill(fill).corner_radius(RADIUS).inner_margin(Margin {
        left: 12,
        right: 4,
        top: 4,
        bottom: 4,
    });
    let size = |ui: &Ui| vec2(ui.available_width(), theme::CONTROL);
    frame
        .show(ui, |ui| {
            ui.allocate_ui_with_layout(size(ui), Layout::right_to_left(Align::Center), row).inner
        })
        .inner
}
