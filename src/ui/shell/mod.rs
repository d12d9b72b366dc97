//! Everything around the screens: the top bar, the rail and the dialogs.

mod dialogs;
mod fault_picker;
mod gaps;
pub mod logo;
mod open;
mod palette;
mod rail;
mod state;
mod store;
mod top_bar;
mod welcome;

use egui::{Align2, CentralPanel, Frame, Key, Margin, Modifiers, Panel, Ui};

pub use state::{Dialog, Leaving, Shell};

use super::app::App;
use super::command::Command;
use super::screens::Parts;
use super::theme::{self, tokens};
use super::widgets::{self, Icon};

impl App {
    pub(super) fn draw(&mut self, ui: &mut Ui) {
        let backdrop = Frame::new().fill(tokens(ui).backdrop);
        let display = self.display();
        if !display.fills_window {
            let bar = backdrop.inner_margin(Margin { left: 0, right: 10, top: 9, bottom: 9 });
            Panel::top("top bar").frame(bar).show_separator_line(false).show(ui, |ui| {
                self.top_bar(ui);
            });
            let rail = Panel::left("rail").frame(backdrop).resizable(false).exact_size(theme::RAIL);
            rail.show_separator_line(false).show(ui, |ui| self.rail(ui));
        }
        let margin = Margin { left: 0, right: 8, top: 0, bottom: 8 };
        let margin = if display.fills_window { Margin::ZERO } else { margin };
        let had_dialog = self.shell.dialog.is_some() || self.screens.has_sheet();
        CentralPanel::no_frame().frame(backdrop.inner_margin(margin)).show(ui, |ui| {
            if let Some(session) = &self.session {
                let (panes, commands) = (&mut self.panes, &mut self.commands);
                let mut parts = Parts { session, display, panes, commands };
                self.screens.show(ui, &mut parts, &mut self.settings.splits);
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
        if self.session.is_some() {
            self.meaning.show_dialog(ui.ctx());
        }
        if display.fills_window
            && !had_dialog
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape))
        {
            self.commands.push(Command::FillWindow(false));
        }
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
