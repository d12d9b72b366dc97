//! A row that asks for a file to open or to save, shown only while it is wanted.

use std::path::PathBuf;

use egui::Ui;

use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::widgets::{self, Icon, PathField, Pick};

#[derive(Default)]
pub struct PathRow {
    is_shown: bool,
    field: PathField,
}

impl PathRow {
    pub fn toggle(&mut self) {
        self.is_shown = !self.is_shown;
    }

    pub fn open(&mut self, ui: &mut Ui, name: &str) -> Option<PathBuf> {
        self.show(ui, name, Pick::File)
    }

    /// Calls `write` once a path is confirmed, and says how that went.
    pub fn save(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        name: &str,
        write: impl FnOnce(&std::path::Path) -> Result<(), String>,
    ) {
        if let Some(path) = self.show(ui, name, Pick::NewFile) {
            let outcome = write(&path).map(|()| format!("Saved {}", path.display()));
            self.is_shown = outcome.is_err();
            cx.commands.push(Command::Notify(outcome.unwrap_or_else(|cause| cause)));
        }
    }

    fn show(&mut self, ui: &mut Ui, name: &str, pick: Pick) -> Option<PathBuf> {
        if !self.is_shown {
            return None;
        }
        let row = ui.horizontal(|ui| {
            let entered =
                self.field.show(ui, name, (ui.available_width() - 110.0).min(520.0), &[pick]);
            // Enter alone never replaces a file.
            let (glyph, verb, confirmed) = match pick {
                Pick::NewFile if self.field.path().is_some_and(|path| path.exists()) => {
                    (Icon::Save, "Replace", false)
                }
                Pick::NewFile => (Icon::Save, "Save", entered),
                Pick::File | Pick::Folder => (Icon::FolderOpen, "Load", entered),
            };
            widgets::button(ui, glyph, verb).clicked() || confirmed
        });
        let path = self.field.path().filter(|_| row.inner)?;
        self.is_shown = false;
        Some(path)
    }
}
