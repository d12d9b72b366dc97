//! "Save this as a step": asks what to say about the experiment in sight, and adds it to a course.

use std::path::{Path, PathBuf};

use egui::{Id, Modal, Ui};

use crate::lab::lesson::Slide;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::widgets::{self, Icon, PathField, Pick, caption, muted, strong};
use crate::workspace::teach::SaveStep;

const WIDTH: f32 = 520.0;

#[derive(Default)]
pub struct SaveStepDialog {
    /// While the dialog is open.
    step: Option<Slide>,
    file: PathField,
    saving: Asking<SaveStep>,
}

impl SaveStepDialog {
    pub fn open(&mut self, step: Slide, course_file: Option<&Path>) {
        (self.step, self.saving, self.file.wants_focus) = (Some(step), Asking::default(), true);
        if let Some(file) = course_file {
            self.file.text = file.display().to_string();
        } else if self.file.text.is_empty() {
            self.file.text = "course.yaml".into();
        }
    }

    /// Returns the file that the step went into, once.
    pub fn show(&mut self, ui: &Ui, cx: &mut Inspector) -> Option<PathBuf> {
        let step = self.step.as_mut()?;
        let modal = Modal::new(Id::unique("save a step")).show(ui.ctx(), |ui| {
            ui.set_width(WIDTH);
            ui.label(strong("Add a step to a course"));
            for (name, text) in [
                ("Title of the step", &mut step.title),
                ("The point, for the room", &mut step.point),
                ("Notes, for you", &mut step.notes),
            ] {
                ui.label(caption(name));
                ui.add(widgets::field(text, "").id_salt(name).desired_width(WIDTH))
                    .accessible_name(name);
            }
            widgets::checkbox(ui, &mut step.mystery, "An exercise: the room names the fault");
            ui.label(caption("Add it to"));
            let is_entered = ui
                .horizontal(|ui| self.file.show(ui, "Course file", WIDTH, &[Pick::NewFile]))
                .inner;
            ui.label(muted("The step goes at the end of this course. A new file starts a course."));
            let buttons = ui.horizontal(|ui| {
                let adds = widgets::primary_button(ui, Icon::Save, "Add the step").clicked();
                (adds, widgets::button(ui, Icon::X, "Cancel").clicked())
            });
            let (adds, is_cancelled) = buttons.inner;
            let is_wanted = (adds || is_entered) && self.saving.pending().is_none();
            if let Some(file) = self.file.path().filter(|_| is_wanted) {
                let (world, is_fictional) = (cx.world(), cx.is_fictional());
                self.saving
                    .submit(ui.ctx(), SaveStep { world, step: step.clone(), file, is_fictional });
            }
            widgets::ready(ui, self.saving.status());
            is_cancelled
        });
        self.step.take_if(|_| modal.inner || modal.should_close());
        self.saving.status().ready()?;
        let (SaveStep { file, .. }, _) = self.saving.take()?;
        self.step = None;
        cx.commands.push(Command::Notify(format!("Added the step to {}", file.display())));
        Some(file)
    }
}
