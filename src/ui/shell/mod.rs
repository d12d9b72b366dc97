//! Everything around the panes: the top bar, banners, the layout and the dialogs.

mod banners;
mod dialogs;
mod layout;
pub mod logo;
mod open;
mod sides;
mod state;
mod top_bar;

use egui::{Align2, CentralPanel, Frame, Margin, Panel, Ui};

#[cfg(test)]
pub use sides::VIEWERS_SIDE;
pub use state::{Dialog, Leaving, Shell};

use super::app::App;
use super::theme::{self, tokens};
use super::widgets::{self, Icon};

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
