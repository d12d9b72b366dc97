//! Everything around the panes: the top bar, banners, the layout and the dialogs.

mod banners;
mod dialogs;
mod layout;
pub mod logo;
mod open;
mod sides;
mod top_bar;

use egui::{Align2, Area, CentralPanel, Frame, Id, Margin, Order, Panel, RichText, Ui, vec2};

pub use dialogs::{Dialog, Leaving};
#[cfg(test)]
pub use sides::VIEWERS_SIDE;

use super::app::App;
use super::theme::{self, tokens};
use super::widgets::{self, Icon, PathField};
use crate::support::text::plain_line;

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
}
