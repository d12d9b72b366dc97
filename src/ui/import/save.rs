//! The last step: keep the choices, or write a native knowledge base.

use egui::{Label, ScrollArea, Ui};

use super::choices::WIDEST;
use crate::sources::native::IfExists;
use crate::ui::context::Inspector;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, SaveDialog, muted, strong};
use crate::workspace::import::{Imported, SaveMapping, WriteImport};

const CHOICES: &str = "A mapping file holds the joins and answers. Kept among the exports, it applies whenever they are opened. Saving adds to the choices that it holds already.";
const FOLDER: &str = "A native folder with the same outcomes, which you can edit, probe and compare. It holds the documents' text.";

#[derive(Default)]
pub struct Save {
    choices: SaveDialog<SaveMapping>,
    folder: SaveDialog<WriteImport>,
}

impl Save {
    pub fn show(&mut self, ui: &mut Ui, imported: &Imported, cx: &mut Inspector) {
        ScrollArea::vertical().id_salt("save").auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(WIDEST));
            widgets::card(ui, |ui| {
                heading(ui, "Keep your choices", CHOICES);
                if widgets::button(ui, Icon::Save, "Save choices").clicked() {
                    self.choices.open(&imported.usual_mapping_file().to_string_lossy());
                }
            });
            widgets::card(ui, |ui| {
                heading(ui, "Write a knowledge base", FOLDER);
                if let Some(refusal) = &imported.refusal {
                    let why = format!("Not yet: {refusal}.");
                    widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, &why);
                } else if widgets::button(ui, Icon::Save, "Write").clicked() {
                    self.folder.open("kb");
                }
            });
        });
        let save = |file| SaveMapping { imported: imported.clone(), file };
        self.choices.show(ui, "Save the choices", cx.commands, save);
        // The dialog asks before it replaces anything.
        let write = |folder| WriteImport {
            imported: imported.clone(),
            folder,
            if_exists: IfExists::Replace,
        };
        self.folder.show(ui, "Write the knowledge base", cx.commands, write);
    }
}

fn heading(ui: &mut Ui, title: &str, explanation: &str) {
    ui.label(strong(title));
    ui.add(Label::new(muted(explanation)).wrap());
}
