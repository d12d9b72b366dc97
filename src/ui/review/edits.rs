//! The what-if editor: a form for one edit, the list so far, and the ways to take it away.

use egui::Ui;

use super::outcome;
use super::parts::{finished, halves, is_entered, one_line, show_failure, toolbar};
use crate::review::what_if::patch::StepError;
use crate::review::what_if::{Export, Slot, Verb, describe};
use crate::support::text::plain_line;
use crate::ui::action::Action;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::CONTROL;
use crate::ui::widgets::{self, Icon, PathField, Pick, SaveDialog};
use crate::workspace::changes::{LoadPatch, SaveEdits};

#[derive(Default)]
pub struct Editor {
    /// A position in [`Verb::ALL`].
    verb: usize,
    typed: [String; 2],
    failure: Option<StepError>,
    shows_files: bool,
    export: Export,
    patch: PathField,
    loading: Asking<LoadPatch>,
    saving: SaveDialog<SaveEdits>,
}

impl Editor {
    /// From the right.
    pub fn buttons(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        ui.spacing_mut().item_spacing.x = 2.0;
        if widgets::button(ui, Icon::Save, "Save or load edits").clicked() {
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
        let before = Verb::ALL[self.verb];
        widgets::menu(ui, "Kind of edit", before.label, |ui| {
            for (at, verb) in Verb::ALL.iter().enumerate() {
                ui.selectable_value(&mut self.verb, at, verb.label);
            }
        });
        let verb = Verb::ALL[self.verb];
        if verb.slots != before.slots {
            self.typed = Default::default();
        }
        let width = ((ui.available_width() - 84.0) / 2.0).clamp(60.0, 220.0);
        let (mut words, mut is_done) = (<[String; 2]>::default(), false);
        for ((typed, word), &slot) in self.typed.iter_mut().zip(&mut words).zip(verb.slots) {
            let at_hand = at_hand(cx, slot);
            let field = widgets::field(typed, at_hand.as_deref().unwrap_or(slot.label()));
            let field = ui
                .add(field.id_salt(slot.label()).desired_width(width))
                .accessible_name(slot.label());
            is_done |= is_entered(&field.on_hover_text(slot.label()));
            *word = at_hand.filter(|_| typed.trim().is_empty()).unwrap_or_else(|| typed.clone());
        }
        if widgets::primary_button(ui, Icon::Plus, "Try").clicked() || is_done {
            let edit = verb.edit(words.each_ref().map(String::as_str), cx.snapshot.policy());
            self.failure = edit.map(|edit| cx.commands.push(Command::Edit(edit))).err();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.shows_files {
            self.files(ui, cx);
        }
        self.failure.iter().for_each(|failure| show_failure(ui, &failure.to_string()));
        if let Some((_, loaded)) = finished(ui, &mut self.loading) {
            cx.commands.push(Command::SetEdits([cx.edits, &loaded].concat()));
        }
        let (original, edits, export) = (cx.original, cx.edits, self.export);
        let save =
            |path| SaveEdits { original: original.clone(), edits: edits.to_vec(), export, path };
        if self.saving.show(ui, "Save the edits under a new name", cx.commands, save).is_some() {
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

    fn files(&mut self, ui: &mut Ui, cx: &Inspector) {
        let forms = [
            (Export::KnowledgeBase, "Save as knowledge base", "edited"),
            (Export::Patch, "Save as patch", "edits.json"),
            (Export::ToDo, "Save as to-do list", "access-changes.md"),
        ];
        let end = |ui: &mut Ui, editor: &mut Self| {
            for (export, label, name) in forms.into_iter().filter(|_| !cx.edits.is_empty()) {
                if ui.button(label).clicked() {
                    (editor.export, editor.saving) = (export, SaveDialog::default());
                    editor.saving.open_for_new_file(name);
                }
            }
        };
        toolbar(ui, self, end, |ui, editor| {
            let width = (ui.available_width() - 80.0).max(100.0);
            let is_entered = editor.patch.show(ui, "A patch to load", width, &[Pick::File]);
            if (widgets::button(ui, Icon::Upload, "Load").clicked() || is_entered)
                && let Some(path) = editor.patch.path()
            {
                editor.loading.submit(ui.ctx(), LoadPatch(path));
            }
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
