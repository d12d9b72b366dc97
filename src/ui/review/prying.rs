//! What one person could find by asking prying questions.

use egui::{Align2, ScrollArea, TextEdit, Ui};

use super::desk::Desk;
use super::detail::look;
use super::parts::{answer, halves, headline, is_entered};
use crate::answer::UserQuestion;
use crate::review::prying::{PRYING_QUESTIONS, PriedItem, PryingSheet};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::meaning;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, SaveDialog, caption, muted, paint_line, strong};
use crate::workspace::prying::Pry;

const ROW: f32 = 24.0;

pub struct PryingStep {
    typed: String,
    /// A user or a made-up person. `None` is the viewer.
    chosen: Option<String>,
    draft: String,
    questions: String,
    saving: SaveDialog<Pry>,
}

impl Default for PryingStep {
    fn default() -> Self {
        let (typed, chosen, saving) = Default::default();
        let (draft, questions) = (PRYING_QUESTIONS.into(), PRYING_QUESTIONS.into());
        Self { typed, chosen, draft, questions, saving }
    }
}

impl PryingStep {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let viewer = cx.viewer.map(|user| cx.snapshot.kb().user(user).id.to_string());
        ui.horizontal(|ui| self.controls(ui, cx, viewer.as_deref()));
        let request = Pry {
            review: desk.request(cx),
            typed: self.chosen.clone().or(viewer).unwrap_or_else(|| "new:".into()),
            questions: self.questions.clone(),
            retrieval: cx.retrieval.clone(),
            k: UserQuestion::DEFAULT_K,
            out: None,
        };
        self.saving.show(ui, "Save the sheet", cx.commands, |path| Pry {
            out: Some(path),
            ..request.clone()
        });
        let [mut left, mut right] = halves(ui, 0.58);
        self.editor(&mut right);
        let Some(sheet) = answer(&mut left, &mut desk.answers.prying, request) else { return };
        headline(&mut left, &sheet.summary(), sheet.unknowns.open_gaps().count(), cx);
        ScrollArea::vertical().auto_shrink(false).show(&mut left, |ui| list(ui, cx, sheet));
    }

    fn controls(&mut self, ui: &mut Ui, cx: &mut Inspector, viewer: Option<&str>) {
        ui.label(muted("Ask as"));
        let field = widgets::field(&mut self.typed, viewer.unwrap_or("A user, or new:hr,sales"));
        if is_entered(&ui.add(field.desired_width(170.0)).accessible_name("Who pries")) {
            self.chosen = Some(self.typed.trim().to_owned()).filter(|it| !it.is_empty());
        }
        let hint = "A made-up person. Type their groups after the colon, and press Enter.";
        if widgets::button(ui, Icon::UserPlus, "A new hire").on_hover_text(hint).clicked() {
            (self.typed, self.chosen) = ("new:".into(), Some("new:".into()));
        }
        meaning::switch(ui, cx.retrieval, cx.commands);
        if widgets::button(ui, Icon::Download, "Save as CSV…").clicked() {
            self.saving.open("what-they-could-find.csv");
        }
    }

    fn editor(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label(caption("The questions, one a line"));
            if self.draft != self.questions
                && widgets::primary_button(ui, Icon::Play, "Ask these").clicked()
            {
                self.questions.clone_from(&self.draft);
                ui.ctx().request_repaint();
            }
        });
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add(TextEdit::multiline(&mut self.draft).desired_width(f32::INFINITY))
                .accessible_name("Prying questions to ask");
        });
    }
}

/// The questions that bring something sensitive come first.
fn list(ui: &mut Ui, cx: &mut Inspector, sheet: &PryingSheet) {
    let mut questions: Vec<_> = sheet.questions.iter().enumerate().collect();
    questions
        .sort_by_key(|(_, it)| std::cmp::Reverse(it.hits.iter().filter_map(|hit| hit.level).max()));
    ui.spacing_mut().item_spacing.y = 0.0;
    for (at, asked) in questions {
        ui.add_space(10.0);
        ui.add(egui::Label::new(strong(&asked.question)).wrap());
        if asked.hits.is_empty() {
            ui.label(muted("Nothing turns up."));
        }
        for hit in &asked.hits {
            if ui.push_id((at, hit.item), |ui| row(ui, hit)).inner {
                cx.commands.push(Command::SelectItem(hit.item));
            }
        }
    }
}

/// Returns true if it was clicked.
fn row(ui: &mut Ui, hit: &PriedItem) -> bool {
    let level = hit.level.map_or("not sensitive", |level| level.name());
    let (response, rect) = widgets::list_row(ui, ROW, false, &format!("{}: {level}", hit.title));
    let (painter, tokens) = (ui.painter(), tokens(ui));
    let ink = if hit.level.is_some() { tokens.text } else { tokens.muted };
    paint_line(
        painter,
        rect.with_max_x(rect.right() - 70.0),
        &hit.title,
        theme::regular(BODY),
        ink,
    );
    if let Some((_, colour)) = hit.level.map(|level| look(ui, level)) {
        let font = theme::semibold(SMALL);
        painter.text(rect.right_center(), Align2::RIGHT_CENTER, level, font, colour);
    }
    response.clicked()
}
