//! Which faults a set of probes would catch, and which it would miss.

use serde::Serialize;

use super::probe::{Plan, Report, Trace};
use super::{Fault, Faults, Pipeline, Status};
use crate::model::Name;
use crate::support::text::count;
use crate::support::{Cancelled, Progress};

#[derive(Debug, Clone, Serialize)]
pub struct Grid {
    /// The checks that pass on the safe pipeline. Only they can catch a fault.
    pub probes: Vec<Name>,
    /// Those that do not pass even there.
    pub unusable: Vec<Name>,
    pub faults: Vec<GridRow>,
    pub missed: Vec<Fault>,
}

#[derive(Debug, Clone, Serialize)]
pub struct GridRow {
    pub fault: Fault,
    pub caught_by: Vec<Name>,
    /// One for each of the grid's probes.
    #[serde(skip)]
    pub cells: Vec<bool>,
}

impl Grid {
    pub fn summary(&self) -> String {
        let (probes, all) = (count(self.probes.len(), "check"), self.faults.len());
        format!("{probes} would catch {} of the {all} faults.", all - self.missed.len())
    }

    /// Runs `plan` once on the safe pipeline and once with each fault.
    pub fn of(plan: &Plan, progress: &Progress) -> Result<Self, Cancelled> {
        let run = |faults: Faults| {
            let mut pipeline = Pipeline::new(&plan.world, &faults).retrieving(&plan.retrieval);
            plan.run(&mut pipeline, Trace::Off, progress)
        };
        let safe = run(Faults::new())?;
        let usable: Vec<bool> = safe.rows().map(|row| row.status == Status::Pass).collect();
        let ids_where = |wanted: bool| -> Vec<Name> {
            let rows = safe.rows().zip(&usable).filter(|&(_, &is_usable)| is_usable == wanted);
            rows.map(|(row, _)| row.id.clone()).collect()
        };
        let probes = ids_where(true);
        let row = |fault, report: Report| {
            let rows = report.rows().zip(&usable).filter(|&(_, &is_usable)| is_usable);
            let cells: Vec<_> = rows.map(|(row, _)| row.status == Status::Fail).collect();
            let caught = probes.iter().zip(&cells).filter(|&(_, &caught)| caught);
            GridRow { fault, caught_by: caught.map(|(id, _)| id.clone()).collect(), cells }
        };
        let faults = Fault::ALL.into_iter().map(|fault| Ok(row(fault, run([fault].into())?)));
        let faults: Vec<_> = faults.collect::<Result<_, _>>()?;
        let missed = faults.iter().filter(|row| row.caught_by.is_empty()).map(|row| row.fault);
        Ok(Self { missed: missed.collect(), unusable: ids_where(false), faults, probes })
    }
}
