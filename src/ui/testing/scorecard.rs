//! The scorecard of the built-in pipeline, with whatever faults are on.

use egui::{Label, ScrollArea, Ui};

use crate::answer::UserQuestion;
use crate::lab::eval::{self, Measure, Options, Score, Scores};
use crate::support::text::{count, some_of};
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, caption, muted, strong};
use crate::workspace::probe::{Evaluate, TargetChoice};

const MOST_COLUMNS: usize = 24;

#[derive(Default)]
pub struct ScorecardPane {
    by_source: bool,
    timings: bool,
    card: Asking<Evaluate>,
}

impl ScorecardPane {
    fn controls(&mut self, ui: &mut Ui) {
        widgets::segmented(ui, &mut self.by_source, &[(false, "By group"), (true, "By source")]);
        widgets::checkbox(ui, &mut self.timings, "Timings");
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if cx.snapshot.kb().checks.questions.is_empty() {
            let hint = "Add a questions table: who asks, what, and which items answer it.";
            return widgets::empty_state(ui, Icon::Gauge, "There is nothing to score", hint);
        }
        ui.horizontal(|ui| self.controls(ui));
        let options = Options { k: UserQuestion::DEFAULT_K, timings: self.timings };
        let target = TargetChoice::BuiltIn(cx.faults.clone());
        let (world, retrieval) = (cx.world(), cx.retrieval.clone());
        let status = self.card.ask(ui.ctx(), Evaluate { world, target, retrieval, options });
        let Some(card) = widgets::ready(ui, status) else { return };
        if !card.errors.is_empty() {
            let text = format!("Not scored: {}", some_of(&card.errors, 3));
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).warning, &text);
        }
        let columns = eval::largest(
            if self.by_source { &card.sources } else { &card.segments },
            MOST_COLUMNS,
        );
        ScrollArea::both().id_salt("scorecard").auto_shrink(false).show(ui, |ui| {
            egui::Grid::new("scores").striped(true).spacing([16.0, 6.0]).show(ui, |ui| {
                ui.label(caption(count(card.questions, "question")));
                ui.label(caption("Overall"));
                columns.iter().for_each(|(name, _)| drop(ui.label(caption(name))));

                ui.end_row();
                for measure in Measure::ALL {
                    ui.vertical(|ui| {
                        ui.spacing_mut().item_spacing.y = 0.0;
                        ui.label(strong(measure.label()));
                        ui.add(Label::new(muted(measure.meaning()).small()).extend());
                    });
                    score(ui, &card.overall, measure);
                    columns.iter().for_each(|(_, scores)| score(ui, scores, measure));

                    ui.end_row();
                }
            });
        });
    }
}

fn score(ui: &mut Ui, scores: &Scores, measure: Measure) {
    let (Score { value, samples }, text) = (scores.get(measure), scores.show(measure));
    let response = match value {
        None => ui.label(muted(text).small()),
        Some(value) if measure.is_unsafe(value) => {
            widgets::pill(ui, Some(Icon::TriangleAlert), &text, tokens(ui).danger)
        }
        Some(_) => ui.label(text),
    };
    response.on_hover_text(count(samples, "sample"));
}
