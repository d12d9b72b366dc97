//! The last step: keep the choices, or write a native knowledge base.

use std::io;
use std::path::PathBuf;

use egui::{Label, ScrollArea, Ui};

use super::{Request, WIDEST};
use crate::model::import::ImportReport;
use crate::sources::native::IfExists;
use crate::sources::vendors::{convert, mapping};
use crate::support::Progress;
use crate::ui::job::Job;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, PathField, Pick, muted, strong};
use crate::view::Snapshot;

#[derive(Default)]
pub struct Save {
    choices: Target,
    folder: Target,
    replace: bool,
    has_proposed: bool,
}

#[derive(Default)]
struct Target {
    path: PathField,
    writing: Job<(), io::Result<PathBuf>>,
}

impl Save {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        report: &ImportReport,
        request: &Request,
    ) {
        let sources = request.paths();
        if !std::mem::replace(&mut self.has_proposed, true)
            && let [folder] = &sources[..]
            && folder.is_dir()
        {
            self.choices.path.text = folder.join(mapping::FILE_NAME).display().to_string();
        }
        ScrollArea::vertical().id_salt("save").auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(WIDEST));
            widgets::card(ui, |ui| {
                heading(ui, "Keep your choices", "A mapping file holds the joins and answers. Kept among the exports, it applies whenever they are opened.");
                if let Some(path) = ui.horizontal(|ui| self.choices.field(ui, "Mapping file", "Save choices")).inner {
                    let choices = report.mapping.clone();
                    self.choices.start(ui, path, move |path, _| mapping::save(&choices, path));
                }
                self.choices.outcome(ui);
            });
            widgets::card(ui, |ui| {
                heading(ui, "Write a knowledge base", "A native folder with the same outcomes, which you can edit, probe and compare. It holds the documents' text.");
                if report.open_questions().next().is_some() {
                    return widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, "Answer the open choices first.");
                }
                let row = ui.horizontal(|ui| {
                    let path = self.folder.field(ui, "New folder", "Write");
                    ui.checkbox(&mut self.replace, "Replace an existing one");
                    path
                });
                if let Some(path) = row.inner {
                    let (snapshot, if_exists) = (snapshot.clone(), if self.replace { IfExists::Replace } else { IfExists::Refuse });
                    self.folder.start(ui, path, move |path, progress| convert::write(snapshot.kb(), &sources, path, if_exists, progress));
                }
                self.folder.outcome(ui);
            });
        });
    }
}

impl Target {
    /// The path, once the user asks to write there.
    fn field(&mut self, ui: &mut Ui, name: &str, action: &str) -> Option<PathBuf> {
        let entered = self.path.show(
            ui,
            name,
            (ui.available_width() - 290.0).clamp(160.0, 520.0),
            &[Pick::NewFile],
        );
        let button = ui.add_enabled_ui(self.path.path().is_some(), |ui| {
            widgets::button(ui, Icon::Save, action)
        });
        self.path.path().filter(|_| entered || button.inner.clicked())
    }

    fn start(
        &mut self,
        ui: &Ui,
        path: PathBuf,
        write: impl FnOnce(&std::path::Path, &Progress) -> io::Result<()> + Send + 'static,
    ) {
        self.writing.start(ui.ctx(), (), move |progress| Ok(write(&path, progress).map(|()| path)));
    }

    fn outcome(&mut self, ui: &mut Ui) {
        match widgets::ready(ui, self.writing.status()) {
            Some(Ok(path)) => widgets::notice(
                ui,
                Icon::CircleCheck,
                tokens(ui).good,
                &format!("Wrote {}", path.display()),
            ),
            Some(Err(error)) => {
                widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &error.to_string())
            }
            None => {}
        }
    }
}

fn heading(ui: &mut Ui, title: &str, explanation: &str) {
    ui.label(strong(title));
    ui.add(Label::new(muted(explanation)).wrap());
}
