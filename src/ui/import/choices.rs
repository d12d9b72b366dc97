//! A form for whatever the readers ask.

use std::collections::BTreeMap;

use egui::{Label, ScrollArea, TextEdit, Ui};

use crate::model::Problem;
use crate::model::import::{Form, ImportReport, Mapping, Question};
use crate::support::text::plain_line;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, id_text, muted, strong};

/// Forms stay readable in an enlarged pane.
pub const WIDEST: f32 = 900.0;

/// More suggestions than this go in a menu.
const MOST_LISTED: usize = 4;

#[derive(Default)]
pub struct Choices {
    /// What is being typed, by question. It applies when the field is left.
    drafts: BTreeMap<String, String>,
}

impl Choices {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        report: &ImportReport,
        problems: &[Problem],
        mapping: &mut Mapping,
    ) {
        ScrollArea::vertical().id_salt("choices").auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(WIDEST));
            let (needed, optional): (Vec<_>, Vec<_>) =
                report.questions.iter().partition(|question| question.default.is_none());
            for question in needed.into_iter().chain(optional) {
                let current =
                    mapping.choices.get(&question.key).map(String::as_str).or(question.in_effect());
                let card = ui.push_id(&question.key, |ui| {
                    widgets::card(ui, |ui| {
                        let answer = self.question(ui, question, current);
                        refusal(ui, question, problems);
                        answer
                    })
                });
                if let Some(answer) = card.inner.inner {
                    self.drafts.remove(&question.key);
                    mapping.choices.insert(question.key.clone(), answer);
                }
            }
        });
    }

    fn question(
        &mut self,
        ui: &mut Ui,
        question: &Question,
        current: Option<&str>,
    ) -> Option<String> {
        ui.horizontal_wrapped(|ui| {
            ui.add(Label::new(strong(&question.prompt)).wrap());
            ui.label(id_text(&question.key));
            match (&question.answer, question.in_effect()) {
                (_, None) => drop(widgets::pill(
                    ui,
                    Some(Icon::TriangleAlert),
                    "Needs an answer",
                    tokens(ui).warning,
                )),
                (None, Some(_)) => drop(widgets::pill(ui, None, "Assumed", tokens(ui).muted)),
                (Some(_), Some(_)) => {}
            }
        });
        let typed =
            (question.form != Form::OneOf).then(|| self.field(ui, question, current)).flatten();
        let mut picked = None;
        if question.suggestions.len() <= MOST_LISTED {
            picked = suggestions(ui, question, current);
        } else {
            let shown = current.filter(|_| question.form == Form::OneOf).unwrap_or("Suggestions");
            widgets::menu(ui, &format!("Suggestions for {}", question.key), shown, |ui| {
                picked = ScrollArea::vertical()
                    .max_height(320.0)
                    .show(ui, |ui| suggestions(ui, question, current))
                    .inner;
            });
        }
        picked.or(typed)
    }

    fn field(&mut self, ui: &mut Ui, question: &Question, current: Option<&str>) -> Option<String> {
        let current = current.unwrap_or_default();
        let mut text = self.drafts.remove(&question.key).unwrap_or_else(|| current.into());
        let edit = match question.form {
            Form::Text => {
                TextEdit::multiline(&mut text).code_editor().lock_focus(false).desired_rows(2)
            }
            Form::Line | Form::OneOf => widgets::field(&mut text, ""),
        };
        let response = ui
            .add(edit.desired_width(ui.available_width().min(720.0)))
            .accessible_name(&question.key);
        if response.has_focus() {
            self.drafts.insert(question.key.clone(), text);
            return None;
        }
        (text.trim() != current.trim()).then(|| text.trim().into())
    }
}

/// Why the last answer did not work, if it did not.
fn refusal(ui: &mut Ui, question: &Question, problems: &[Problem]) {
    let about = |problem: &Problem| {
        Some(problem.message.strip_prefix(&question.key)?.strip_prefix(' ')?.to_owned())
    };
    if let Some(why) = problems.iter().find_map(about) {
        widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &format!("This answer {why}"));
    }
}

fn suggestions(ui: &mut Ui, question: &Question, current: Option<&str>) -> Option<String> {
    let mut picked = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = 22.0;
        for offer in &question.suggestions {
            ui.horizontal_wrapped(|ui| {
                let value =
                    if offer.value.is_empty() { "(none)".into() } else { plain_line(&offer.value) };
                let radio = ui.radio(current == Some(&offer.value), value);
                if radio.accessible_name(format!("{}: {}", question.key, offer.value)).clicked() {
                    picked = Some(offer.value.clone());
                }
                ui.label(muted(&offer.note));
            });
        }
    });
    picked
}
