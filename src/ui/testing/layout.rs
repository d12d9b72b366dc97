//! What the panes of Test share.

use std::path::PathBuf;

use egui::{Align, Layout, Ui, vec2};

use crate::ui::job::Asking;
use crate::ui::theme::CONTROL;
use crate::ui::widgets::{self, Icon, PathField, Pick};
use crate::workspace::Request;

/// Above this height a pane shows every stage at once.
pub const TALL: f32 = 380.0;

/// A row that asks for a file to open, shown only while it is wanted.
pub struct OpenRow<R: Request> {
    pub is_shown: bool,
    field: PathField,
    opening: Asking<R>,
}

impl<R: Request> Default for OpenRow<R> {
    fn default() -> Self {
        Self { is_shown: false, field: PathField::default(), opening: Asking::default() }
    }
}

impl<R: Request> OpenRow<R> {
    /// Returns what was opened, once.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        name: &str,
        request: fn(PathBuf) -> R,
    ) -> Option<R::Output> {
        if !self.is_shown {
            return None;
        }
        let row = ui.horizontal(|ui| {
            let width = (ui.available_width() - 110.0).min(520.0);
            self.field.show(ui, name, width, &[Pick::File])
                | widgets::button(ui, Icon::FolderOpen, "Load").clicked()
        });
        if let Some(path) = self.field.path().filter(|_| row.inner) {
            self.opening.submit(ui.ctx(), request(path));
        }
        widgets::ready(ui, self.opening.status())?;
        self.is_shown = false;
        self.opening.take()?.1.ok()
    }
}

/// A column of the full height, inside `horizontal_top`.
pub fn column<R>(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(width.max(CONTROL), ui.available_height());
    let filled = |ui: &mut Ui| {
        ui.set_min_size(size);
        ui.set_max_width(size.x);
        contents(ui)
    };
    ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), filled).inner
}

/// The rest of a toolbar, filled from its right end.
pub fn at_right(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.with_layout(Layout::right_to_left(Align::Center), contents);
}
