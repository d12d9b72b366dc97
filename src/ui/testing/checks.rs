//! The knowledge base's probes, injection cases and scenarios, run against the built-in assistant.

use egui::{Label, Ui};

use super::case::Kind;
use super::layout::at_right;
use super::results::Results;
use super::summary;
use crate::lab::probe::Trace;
use crate::model::KnowledgeBase;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::theme::{self, HEADING, tokens};
use crate::ui::widgets::{self, Icon, muted};
use crate::workspace::probe::{Checks, Resume, RunProbes, TargetChoice};

#[derive(Default)]
pub struct ChecksPane {
    generates: bool,
    all: Asking<RunProbes>,
    one: Asking<RunProbes>,
    results: Results,
}

pub fn has_written_checks(kb: &KnowledgeBase) -> bool {
    kb.checks.probes.len() + kb.checks.injections.len() + kb.scenarios.len() > 0
        || kb.policy.as_ref().is_some_and(|it| it.rulebook.assertions().next().is_some())
}

impl ChecksPane {
    pub fn list_scenarios(&mut self) {
        self.results.kind = Some(Kind::Scenario);
    }

    /// How the run ended, and the means to run it again, in one row.
    pub fn line(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.run(ui, cx).is_none() {
            ui.label(muted("No probes yet"));
            return;
        }
        at_right(ui, |ui| {
            self.run_button(ui);
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                match self.all.status() {
                    Status::Ready(report) => summary::line(ui, report, !cx.faults.is_empty()),
                    Status::Working(progress) => widgets::working(ui, progress),
                    Status::Stopped(why) => {
                        let text = muted(why.to_string()).color(tokens(ui).warning);
                        ui.add(Label::new(text).truncate());
                    }
                    Status::Idle => {}
                }
            });
        });
    }

    /// The summary over the list.
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.run(ui, cx).is_some() {
            let row = egui::vec2(ui.available_width(), summary::HEIGHT);
            ui.allocate_ui_with_layout(
                row,
                egui::Layout::right_to_left(egui::Align::Center),
                |ui| {
                    ui.set_min_size(row);
                    self.run_button(ui);
                    if self.all.status().ready().is_some() {
                        self.results.export_button(ui);
                    }
                    widgets::checkbox(ui, &mut self.generates, "With generated probes").on_hover_text(
                        "Add probes derived from the matrix, twin checks and revocation checks.",
                    );
                    if let Some(report) = self.all.status().ready() {
                        summary::banner(ui, report, !cx.faults.is_empty());
                    } else if self.all.pending().is_some() {
                        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                            ui.label(
                                widgets::strong("Running the checks")
                                    .font(theme::semibold(HEADING)),
                            );
                        });
                    }
                },
            );
        }
        self.list(ui, cx);
    }

    pub fn list(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let Some(mut request) = self.run(ui, cx) else {
            let hint = "A probe asks a question as one person, and says what they must and must not get. Derive them from the matrix, or pin a cell in Why.";
            widgets::empty_state(ui, Icon::ListChecks, "There are no probes yet", hint);
            ui.vertical_centered(|ui| {
                self.generates =
                    widgets::primary_button(ui, Icon::Sparkles, "Generate probes").clicked();
            });
            return;
        };
        let Some(report) = self.results.when_ready(ui, cx, self.all.status()) else { return };
        if let Some(id) = self.results.show(ui, cx, report, Some(self.one.status().ready())) {
            request.checks.only = vec![id];
            self.one.submit(ui.ctx(), request);
        }
    }

    /// Keeps the run up to date. `None` if there is nothing to run.
    fn run(&mut self, ui: &Ui, cx: &Inspector) -> Option<RunProbes> {
        if !has_written_checks(cx.snapshot.kb()) && !self.generates {
            return None;
        }
        let checks = Checks::of(cx.world(), self.generates).retrieving(cx.retrieval);
        let target = TargetChoice::BuiltIn(cx.faults.clone());
        let request = RunProbes { checks, target, trace: Trace::On, resume: Resume::No };
        if self.all.last().is_none_or(|(done, _)| *done != request) {
            self.one = Asking::default();
        }
        self.all.ask(ui.ctx(), request.clone());
        Some(request)
    }

    fn run_button(&mut self, ui: &mut Ui) {
        if self.all.pending().is_some() {
            if widgets::button(ui, Icon::Square, "Cancel").clicked() {
                self.all.cancel();
            }
        } else if widgets::button(ui, Icon::Play, "Run all").clicked() {
            self.all = Asking::default();
            ui.ctx().request_repaint();
        }
    }
}
