mod faults;
mod faulty_view;
mod judging;
mod shipped;

use super::probe::{Plan, Report, Trace};
use super::{Abilities, Fault, Pipeline, generate};
use crate::support::Progress;
use crate::testing;
use crate::view::Snapshot;
use crate::view::World;

fn world_of(snapshot: Snapshot) -> World {
    World::new(snapshot.clone(), testing::now(&snapshot))
}

fn kestrel() -> World {
    world_of(testing::fixture("kestrel"))
}

fn generated(world: &World, options: &generate::Options) -> Plan {
    Plan::empty(world, 3)
        .with_generated(options, Abilities::BUILT_IN, &Progress::default())
        .unwrap()
}

fn run(plan: &Plan, faults: &[Fault]) -> Report {
    let mut pipeline = Pipeline::new(&plan.world, &faults.iter().copied().collect());
    plan.run(&mut pipeline, Trace::Off, &Progress::default()).unwrap()
}

#[track_caller]
fn assert_all_pass(report: &Report) {
    let others = report.rows().filter(|row| row.status != super::Status::Pass);
    let others: Vec<_> = others.map(|row| (row.id, row.messages)).collect();
    assert!(others.is_empty(), "{others:#?}");
}
