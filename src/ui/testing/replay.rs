//! The Replay pane: the probes and injection cases, run against the built-in pipeline.

use egui::Ui;

use super::faults::Switches;
use super::results::{Results, Table};
use crate::lab::probe::Trace;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon};
use crate::workspace::probe::{Checks, Probe, Resume, TargetChoice};

#[derive(Default)]
pub struct Replay {
    generates: bool,
    all: Asking<Probe>,
    one: Asking<Probe>,
    results: Results,
}

impl Replay {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, switches: &mut Switches) {
        let checks = &cx.snapshot.kb().checks;
        if checks.probes.is_empty() && checks.injections.is_empty() && !self.generates {
            let hint = "Derive them from the matrix, or pin a cell in Why.";
            widgets::empty_state(ui, Icon::ListChecks, "There are no probes yet", hint);
            ui.vertical_centered(|ui| {
                self.generates =
                    widgets::primary_button(ui, Icon::Sparkles, "Generate probes").clicked();
            });
            return;
        }
        // Scenarios have a pane of their own.
        let checks = Checks { scenarios: false, ..Checks::of(cx.world(), self.generates) };
        let target = TargetChoice::BuiltIn(switches.on.clone());
        let mut request = Probe { checks, target, trace: Trace::On, resume: Resume::No };
        if self.all.last().is_none_or(|(done, _)| *done != request) {
            self.one = Asking::default();
        }
        self.all.ask(ui.ctx(), request.clone());
        ui.horizontal(|ui| self.toolbar(ui, switches));
        let Some(report) = self.results.when_ready(ui, cx, self.all.status()) else { return };
        if let Some(id) = self.results.show(ui, cx, report, Some(self.one.status().ready())) {
            request.checks.only = vec![id];
            self.one.submit(ui.ctx(), request);
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, switches: &mut Switches) {
        if self.all.pending().is_none() {
            if widgets::button(ui, Icon::Play, "Run all").clicked() {
                self.all = Asking::default();
                ui.ctx().request_repaint();
            }
        } else if widgets::button(ui, Icon::Square, "Cancel").clicked() {
            self.all.cancel();
        }
        let tables = [(Table::Probes, "Probes"), (Table::Injections, "Injections")];
        widgets::segmented(ui, &mut self.results.table, &tables);
        switches.menu(ui);
        ui.checkbox(&mut self.generates, "Generated").on_hover_text(
            "Add probes derived from the matrix, twin checks and revocation checks.",
        );
        if let Status::Ready(report) = self.all.status() {
            if !switches.on.is_empty() && report.totals.failed == 0 {
                widgets::pill(ui, Some(Icon::TriangleAlert), "Fault missed", tokens(ui).warning)
                    .on_hover_text(
                        "A fault is on and none of these notices it. Try the generated ones.",
                    );
            }
            self.results.totals(ui, report);
        }
    }
}
