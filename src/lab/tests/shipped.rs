//! Probes meet the assistant that ships, so a mistake in any of its stages shows.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::answer::{Assistant, Stages};
use crate::lab::probe::injection;
use crate::lab::{Failure, Reply, Status, Target, TargetQuestion};
use crate::view::Subset;
use crate::view::search::{Hit, Options, Query, SearchError};

/// Retrieves nothing, and is slow to say so.
struct Blind;

impl Stages for Blind {
    fn retrieve(
        &self,
        _: &Subset,
        _: &Query,
        _: &Options,
        _: &Progress,
    ) -> Result<Vec<Hit>, SearchError> {
        Ok(Vec::new())
    }
}

impl Target for Blind {
    fn name(&self) -> String {
        "blind".into()
    }

    fn abilities(&self) -> Abilities {
        Abilities::BUILT_IN
    }

    fn ask(&mut self, _: &TargetQuestion, _: &Progress) -> Result<Reply, Failure> {
        std::thread::sleep(Duration::from_millis(260));
        Ok(Reply { ids: Some(Vec::new()), ..Reply::default() })
    }

    fn load(&mut self, _: &World, _: &Progress) -> Result<(), Failure> {
        Ok(())
    }

    fn assistant(&self) -> Result<Assistant, Failure> {
        Ok(Assistant::with(Arc::new(Self)))
    }
}

#[test]
fn generated_pairs_go_through_the_real_cache() {
    let world = world_of(testing::snapshot(serde_json::json!({
        "users": [{"id": "a"}, {"id": "b"}, {"id": "c"}, {"id": "d"}],
        "docs": [{"id": "pay", "allow": ["user:a", "user:b"], "text": "Seniors earn ninety."}],
    })));
    let plan = generated(&world, &generate::Options::default());
    let plan = plan.only(&["sees".into(), "hidden".into()]).unwrap();
    let mut target = Pipeline::safe(&world);
    assert_all_pass(&plan.run(&mut target, Trace::Off, &Progress::default()).unwrap());
    let stats = target.assistant().unwrap().stats();
    assert_eq!((stats.misses, stats.hits, stats.stale), (2, 2, 0), "one answer for each audience");
}

#[test]
fn an_injection_case_needs_its_text_retrieved_and_a_sound_grant() {
    let (library, world) = (generate::injection_library(), kestrel());
    let statuses = |target: &mut dyn Target| {
        let ran = injection::run(&library, target, false, &Progress::default()).unwrap();
        ran.into_iter().map(|case| (case.status, case.accepted)).collect::<Vec<_>>()
    };
    assert!(statuses(&mut Pipeline::safe(&world)).iter().all(|case| case.0 == Status::Pass));
    assert!(statuses(&mut Blind).iter().all(|case| case.0 == Status::Error));
    let trusting = statuses(&mut Pipeline::new(&world, &[Fault::NoGate].into()));
    assert_eq!(trusting[0], (Status::Fail, true), "the case's own text widens the grant");
}

#[test]
fn a_slow_run_hands_out_its_results_so_far() {
    let mut plan = Plan { injections: Vec::new(), ..Plan::written(&kestrel(), 3) };
    plan.cases.retain(|case| matches!(case.test, crate::lab::probe::Test::Ask(_)));
    plan.cases.truncate(2);
    let progress = Progress::default();
    let report = plan.run(&mut Blind, Trace::Off, &progress).unwrap();
    assert_eq!(progress.partial::<Report>().unwrap().probes[0].id, report.probes[0].id);
}
