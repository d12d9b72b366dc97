//! The what-if editor: a form for one edit, the list so far, and the ways to take it away.

use egui::Ui;

use super::{Saving, halves, is_entered, one_line, outcome, show_failure, show_saving, toolbar};
use crate::review::what_if::{Export, Slot, Verb, describe, patch};
use crate::support::text::plain_line;
use crate::ui::action::Action;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::theme::CONTROL;
use crate::ui::widgets::{self, Icon, PathField, Pick};

#[derive(Default)]
pub struct Editor {
    verb: Verb,
    typed: [String; 2],
    failure: Option<String>,
    shows_files: bool,
    export: Export,
    path: PathField,
    saving: Saving,
}

impl Editor {
    /// From the right.
    pub fn buttons(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        ui.spacing_mut().item_spacing.x = 2.0;
        if widgets::icon_button(ui, Icon::Save, "Save or load edits").clicked() {
            self.shows_files = !self.shows_files;
        }
        for (icon, action) in [(Icon::Redo2, Action::Redo), (Icon::Undo2, Action::Undo)] {
            if widgets::icon_button(ui, icon, &action.label()).clicked() {
                cx.commands.push(Command::Do(action));
            }
        }
        ui.spacing_mut().item_spacing.x = 6.0;
    }

    pub fn form(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let before = self.verb;
        widgets::menu(ui, "Kind of edit", self.verb.label(), |ui| {
            for verb in Verb::ALL {
                ui.selectable_value(&mut self.verb, verb, verb.label());
            }
        });
        if self.verb.slots() != before.slots() {
            self.typed = Default::default();
        }
        let width = ((ui.available_width() - 84.0) / 2.0).clamp(60.0, 220.0);
        let (mut words, mut is_done) = (<[String; 2]>::default(), false);
        for ((typed, word), &slot) in self.typed.iter_mut().zip(&mut words).zip(self.verb.slots()) {
            let at_hand = at_hand(cx, slot);
            let field = widgets::field(typed, at_hand.as_deref().unwrap_or(slot.label()));
            let field = ui
                .add(field.id_salt(slot.label()).desired_width(width))
                .accessible_name(slot.label());
            is_done |= is_entered(&field.on_hover_text(slot.label()));
            *word = at_hand.filter(|_| typed.trim().is_empty()).unwrap_or_else(|| typed.clone());
        }
        if widgets::primary_button(ui, Icon::Plus, "Try").clicked() || is_done {
            let edit = self.verb.edit(words.each_ref().map(String::as_str), cx.snapshot.policy());
            self.failure = edit.map(|edit| cx.commands.push(Command::Edit(edit))).err();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.shows_files {
            self.files(ui, cx);
        }
        self.failure.iter().for_each(|failure| show_failure(ui, failure));
        if show_saving(ui, cx, &mut self.saving) {
            cx.commands.push(Command::EditsSaved);
            self.shows_files = false;
        }
        if cx.edits.is_empty() {
            let hint = "Try an edit above, or a fix from Review or Why. Your files never change.";
            return widgets::empty_state(ui, Icon::FlaskConical, "No what-if edits", hint);
        }
        let [mut left, mut right] = halves(ui, 0.4);
        widgets::rows(&mut left, "edits", CONTROL, cx.edits.len(), |ui, at| {
            let edit = &cx.edits[at];
            let words =
                if cx.presenting { edit.to_string() } else { describe(edit, cx.original.kb()) };
            let words = format!("{}. {words}", at + 1);
            let end = |ui: &mut Ui, cx: &mut Inspector| {
                if widgets::icon_button(ui, Icon::X, &format!("Drop edit {}", at + 1)).clicked() {
                    cx.commands
                        .push(Command::SetEdits([&cx.edits[..at], &cx.edits[at + 1..]].concat()));
                }
            };
            toolbar(ui, cx, end, |ui, _| one_line(ui, plain_line(&words)));
        });
        outcome::show(&mut right, cx);
    }

    fn files(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let end = |ui: &mut Ui, (editor, cx): &mut (&mut Self, &mut Inspector)| {
            if editor.export == Export::Patch && widgets::button(ui, Icon::Upload, "Load").clicked()
            {
                let loaded = patch::read(&editor.path.path().unwrap_or_default());
                let add = |edits: Vec<_>| {
                    cx.commands.push(Command::SetEdits([cx.edits, &edits].concat()))
                };
                editor.failure = loaded.map(add).err().map(|problem| problem.to_string());
            }
            let can_save = !cx.edits.is_empty() && editor.path.path().is_some();
            if ui
                .add_enabled_ui(can_save, |ui| widgets::button(ui, Icon::Save, "Save"))
                .inner
                .clicked()
            {
                editor.save(ui.ctx(), cx);
            }
        };
        toolbar(ui, &mut (self, cx), end, |ui, (editor, _)| {
            let forms = [
                (Export::ToDo, "To-do list"),
                (Export::Patch, "Patch"),
                (Export::KnowledgeBase, "New knowledge base"),
            ];
            widgets::segmented(ui, &mut editor.export, &forms);
            editor.path.show(ui, "A new file or folder", ui.available_width(), &[Pick::NewFile]);
        });
    }

    fn save(&mut self, ctx: &egui::Context, cx: &Inspector) {
        let (export, path, edits) =
            (self.export, self.path.path().unwrap_or_default(), cx.edits.to_vec());
        let (original, edited) = (cx.original.clone(), cx.snapshot.clone());
        self.failure = None;
        self.saving.start(ctx, (), move |progress| {
            let written = export.write(&path, &edits, [original.kb(), edited.kb()], progress);
            Ok(written
                .map(|()| format!("Wrote {}", path.display()))
                .map_err(|error| error.to_string()))
        });
    }
}

/// What an empty field stands for: the viewer, or the selected item's document.
fn at_hand(cx: &Inspector, slot: Slot) -> Option<String> {
    let kb = cx.snapshot.kb();
    match slot {
        Slot::Who => Some(format!("user:{}", kb.user(cx.viewer?).id)),
        Slot::User => Some(kb.user(cx.viewer?).id.to_string()),
        Slot::Doc => Some(kb.doc(kb.doc_of(cx.selected?)?).id.to_string()),
        Slot::Group | Slot::Date => None,
    }
}
