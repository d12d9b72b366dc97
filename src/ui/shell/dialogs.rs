//! What takes over the window for a moment.

use egui::{Context, Grid, Id, Modal, Ui};

use super::palette::Palette;
use super::{Dialog, welcome};
use crate::support::text::count;
use crate::ui::action::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::panes::{Pane, Screen};
use crate::ui::widgets::{self, Icon, caption, muted};

const MATRIX_KEYS: [(&str, &str); 6] = [
    ("Move between cells", "Arrows"),
    ("Move by a page", "Page Up, Page Down"),
    ("First or last person", "Home, End"),
    ("Readers of this item", "Enter"),
    ("Zoom", "+, - or Ctrl+wheel"),
    ("Fit the whole matrix", "0"),
];

impl App {
    pub(super) fn dialogs(&mut self, ctx: &Context) {
        if self.opening.pending().is_some() {
            Modal::new(Id::unique("opening")).show(ctx, |ui| self.opening_dialog(ui));
            return;
        }
        let Some(mut dialog) = self.shell.dialog.take() else { return };
        let mut discard = false;
        let modal = Modal::new(Id::unique(("dialog", std::mem::discriminant(&dialog))))
            .frame(egui::Frame::window(&ctx.global_style()));
        let response = modal.show(ctx, |ui| match &mut dialog {
            Dialog::Open => self.open_dialog(ui),
            Dialog::Welcome => {
                let chosen = welcome::show(ui);
                self.close_with(ui, chosen);
            }
            Dialog::Palette(palette) => self.palette(ui, palette),
            Dialog::Help => help(ui),
            Dialog::Store => self.store_dialog(ui),
            Dialog::Unsaved(_) => discard = self.unsaved(ui),
        });
        match dialog {
            Dialog::Unsaved(leaving) if discard => self.leave(ctx, leaving),
            Dialog::Welcome if response.should_close() => self.settings.welcomed = true,
            _ if response.should_close() => self.failure = None,
            dialog => self.shell.dialog = Some(dialog),
        }
    }

    fn palette(&mut self, ui: &mut Ui, palette: &mut Palette) {
        let display = self.display();
        let cx = self.session.as_ref().map(|it| it.inspector("", display, &mut self.commands));
        let chosen = palette.show(ui, cx.as_ref());
        self.close_with(ui, chosen);
    }

    fn close_with(&mut self, ui: &Ui, chosen: Option<Command>) {
        if let Some(command) = chosen {
            self.commands.push(command);
            ui.close();
        }
    }

    /// Returns true if the edits may go.
    fn unsaved(&mut self, ui: &mut Ui) -> bool {
        let edits = self.session.as_ref().map_or(0, |session| session.edits().len());
        ui.set_width(420.0);
        ui.heading("Discard the what-if edits?");
        ui.label(format!(
            "{} would be lost. Your files were never changed.",
            count(edits, "unsaved edit")
        ));
        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            if widgets::primary_button(ui, Icon::GitCompare, "Keep them").clicked() {
                self.commands.push(Command::Show(Pane::Changes));
                ui.close();
            }
            ui.button("Discard").clicked()
        });
        buttons.inner
    }
}

fn help(ui: &mut Ui) {
    ui.set_width(720.0);
    ui.heading("Sightline");
    ui.label(
        "In Explore, the left side is the inspector's: it knows every item and rule. The right side shows what one person gets, \
         exactly as if the items hidden from them had never existed.",
    );
    ui.add_space(8.0);
    let ctx = ui.ctx().clone();
    let everywhere = Action::all()
        .filter(|action| action.shortcut().is_some() && !matches!(action, Action::Go(_)))
        .map(|action| (action.label(), action.keys(&ctx)));
    ui.columns_const(|[left, right]| {
        key_table(left, "Everywhere", everywhere);
        key_table(right, "In the matrix", MATRIX_KEYS.into_iter().map(|(what, keys)| (what.into(), keys.into())));
        right.add_space(8.0);
        let screens = Screen::ALL.into_iter().map(|it| (it.title().into(), Action::Go(it).keys(&ctx)));
        key_table(right, "Screens", screens);
        right.add_space(8.0);
        right.label(muted("Click a name to view as that person, a title to list its readers, and a cell to see why. Tab reaches every control."));
    });
}

fn key_table(ui: &mut Ui, title: &str, rows: impl Iterator<Item = (String, String)>) {
    ui.label(caption(title));
    Grid::new(title).min_row_height(18.0).spacing([16.0, 3.0]).show(ui, |ui| {
        for (what, keys) in rows {
            ui.label(what);
            ui.label(muted(keys));
            ui.end_row();
        }
    });
}
