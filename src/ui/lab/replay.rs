//! The Replay pane: the probes and injection cases, run against the built-in pipeline.

use egui::Ui;
use jiff::Timestamp;

use super::faults::Switches;
use super::results::{Results, Table};
use super::{K, world};
use crate::lab::generate::Options;
use crate::lab::probe::{Plan, Report, Trace};
use crate::lab::{Abilities, Faults, Pipeline};
use crate::model::Name;
use crate::support::{Cancelled, Progress};
use crate::ui::context::Inspector;
use crate::ui::job::{Job, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon};
use crate::view::World;

#[derive(Default)]
pub struct Replay {
    generates: bool,
    /// Counts the clicks on Run all.
    runs: u32,
    all: Job<Key, Result<(Plan, Report), String>>,
    one: Job<Key, Report>,
    results: Results,
}

#[derive(Clone, PartialEq)]
struct Key {
    world: (u64, Timestamp),
    faults: Faults,
    generates: bool,
    runs: u32,
}

/// Scenarios have a pane of their own.
pub fn plan(
    world: &World,
    generates: bool,
    progress: &Progress,
) -> Result<Result<Plan, String>, Cancelled> {
    let plan = Plan { scenarios: Vec::new(), ..Plan::written(world, K) };
    if !generates {
        return Ok(Ok(plan));
    }
    let plan = plan.with_generated(&Options::default(), Abilities::BUILT_IN, progress);
    progress.check().map(|()| plan.map_err(|error| error.to_string()))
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
        let key = Key {
            world: cx.key(),
            faults: switches.on.clone(),
            generates: self.generates,
            runs: self.runs,
        };
        let (world, wanted) = (world(cx), key.clone());
        self.all.run(ui.ctx(), key.clone(), move |progress| {
            let run = |plan: Plan| Ok((run(&plan, &wanted.faults, progress)?, plan));
            match plan(&world, wanted.generates, progress)? {
                Ok(plan) => run(plan).map(|(report, plan)| Ok((plan, report))),
                Err(cause) => Ok(Err(cause)),
            }
        });
        ui.horizontal(|ui| self.toolbar(ui, switches));
        let (plan, report) = match widgets::ready(ui, self.all.status()) {
            Some(Ok(ran)) => ran,
            Some(Err(cause)) => {
                return widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, cause);
            }
            None => return,
        };
        self.one.status();
        let alone =
            self.one.last().filter(|(made_for, _)| **made_for == key).map(|(_, report)| report);
        if let Some(id) = self.results.show(ui, cx, report, Some(alone)) {
            let (plan, faults) = (alone_in(plan, &id, self.results.table), key.faults.clone());
            self.one.start(ui.ctx(), key, move |progress| run(&plan, &faults, progress));
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, switches: &mut Switches) {
        if self.all.pending().is_none() {
            self.runs += u32::from(widgets::button(ui, Icon::Play, "Run all").clicked());
        } else if widgets::button(ui, Icon::Square, "Cancel").clicked() {
            self.all.cancel();
        }
        let tables = [(Table::Probes, "Probes"), (Table::Injections, "Injections")];
        widgets::segmented(ui, &mut self.results.table, &tables);
        switches.menu(ui);
        ui.checkbox(&mut self.generates, "Generated").on_hover_text(
            "Add probes derived from the matrix, twin checks and revocation checks.",
        );
        if let Status::Ready(Ok((_, report))) = self.all.status() {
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

fn run(plan: &Plan, faults: &Faults, progress: &Progress) -> Result<Report, Cancelled> {
    plan.run(&mut Pipeline::new(&plan.world, faults), Trace::On, progress)
}

fn alone_in(plan: &Plan, id: &Name, table: Table) -> Plan {
    let mut alone = Plan::empty(&plan.world, plan.k);
    match table {
        Table::Probes => alone.cases.extend(plan.cases.iter().find(|case| case.id == *id).cloned()),
        Table::Injections => {
            alone.injections.extend(plan.injections.iter().find(|case| case.id == *id).cloned())
        }
    }
    alone
}
