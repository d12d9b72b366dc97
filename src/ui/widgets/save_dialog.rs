//! The one way to save a file: ask where, write it off the drawing thread, and say how that went.

use std::path::PathBuf;

use egui::{Id, Modal, Ui};
use lucide_icons::Icon;

use super::controls::{button, primary_button};
use super::labels::{muted, strong};
use super::path_field::{PathField, Pick};
use super::states::ready;
use crate::ui::command::Command;
use crate::ui::job::{Asking, Job, Status};
use crate::workspace::Request;

const WIDTH: f32 = 520.0;

pub struct SaveDialog<R: Request> {
    is_open: bool,
    may_replace: bool,
    field: PathField,
    taken: Job<PathBuf, bool>,
    saving: Asking<R>,
    target: PathBuf,
}

impl<R: Request> Default for SaveDialog<R> {
    fn default() -> Self {
        Self {
            is_open: false,
            may_replace: true,
            field: PathField::default(),
            taken: Job::default(),
            saving: Job::default(),
            target: PathBuf::new(),
        }
    }
}

impl<R: Request> SaveDialog<R> {
    /// Offers `suggestion`, unless a path was typed earlier.
    pub fn open(&mut self, suggestion: &str) {
        (self.is_open, self.taken, self.saving) = (true, Job::default(), Job::default());
        self.field.wants_focus = true;
        if self.field.text.is_empty() {
            self.field.text = suggestion.into();
        }
    }

    /// Like [`Self::open`], for a request that refuses a path that exists.
    pub fn open_for_new_file(&mut self, suggestion: &str) {
        self.may_replace = false;
        self.open(suggestion);
    }

    /// Call every frame. `request` is made when a path is confirmed; its output is returned once.
    pub fn show(
        &mut self,
        ui: &Ui,
        title: &str,
        commands: &mut Vec<Command>,
        request: impl FnOnce(PathBuf) -> R,
    ) -> Option<R::Output> {
        if self.is_open {
            let modal = Modal::new(Id::unique(("save", title))).show(ui.ctx(), |ui| {
                ui.set_width(WIDTH);
                ui.label(strong(title));
                if let Some(path) = self.confirmed_path(ui) {
                    self.target.clone_from(&path);
                    self.saving.submit(ui.ctx(), request(path));
                }
                ready(ui, self.saving.status());
            });
            self.is_open &= !modal.should_close();
        }
        let notice = match self.saving.status() {
            Status::Ready(_) => format!("Saved {}", self.target.display()),
            Status::Stopped(cause) if !self.is_open => format!("Not saved: {cause}"),
            _ => return None,
        };
        self.is_open = false;
        commands.push(Command::Notify(notice));
        self.saving.take()?.1.ok()
    }

    fn confirmed_path(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let entered =
            ui.horizontal(|ui| self.field.show(ui, "Save as", WIDTH, &[Pick::NewFile])).inner;
        let path = self.field.path();
        let is_taken = path.clone().and_then(|path| {
            self.taken.run(ui.ctx(), path.clone(), move |_| Ok(path.exists())).ready().copied()
        });
        let clicked = ui.horizontal(|ui| {
            let is_refused = is_taken == Some(true) && !self.may_replace;
            let verb = if is_taken == Some(true) && self.may_replace { "Replace" } else { "Save" };
            let save = ui.add_enabled_ui(is_taken.is_some() && !is_refused, |ui| {
                primary_button(ui, Icon::Save, verb)
            });
            self.is_open &= !button(ui, Icon::X, "Cancel").clicked();
            if is_refused {
                ui.label(muted("That exists. Choose another name."));
            }
            save.inner.clicked()
        });
        // Enter alone never replaces a file.
        path.filter(|_| clicked.inner || entered && is_taken == Some(false))
    }
}
