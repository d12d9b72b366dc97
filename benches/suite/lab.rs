//! What generating and judging add to the questions themselves.

use std::path::Path;

use super::{best_of, report};
use crate::answer::{self, Asker, UserQuestion};
use crate::lab::generate::Options;
use crate::lab::probe::{Plan, Test, Trace};
use crate::lab::{Abilities, Pipeline};
use crate::support::Progress;
use crate::support::text::thousands;
use crate::view::World;
use crate::workspace::Location;

pub fn run() {
    let progress = Progress::default();
    let cranfield = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/cranfield");
    let snapshot = Location::from(cranfield).open(&progress).expect("this needs Cranfield");
    snapshot.unmasked().prepare_search(&progress).unwrap();
    let now = snapshot.now(None);

    // A new world each time, so that no mask is left over from the run before.
    let generate = || {
        let plan = Plan::empty(&World::new(snapshot.clone(), now), UserQuestion::DEFAULT_K);
        let options = Options { limit: 5_000, ..Options::default() };
        plan.with_generated(&options, Abilities::BUILT_IN, &progress).unwrap()
    };
    let probed = best_of(3, || {
        let plan = generate();
        let ran = plan.run(&mut Pipeline::safe(&plan.world), Trace::Off, &progress).unwrap();
        assert_eq!((ran.totals.failed, ran.totals.errors), (0, 0));
    });

    let questions = generate().cases.into_iter().flat_map(|case| {
        let Test::Pair(pair) = &case.test else { return Vec::new() };
        let question = UserQuestion::new(&*pair.lookup.wordings[0]);
        case.test.askers().into_iter().map(|user| (user, question.clone())).collect()
    });
    let questions: Vec<_> = questions.collect();
    let asked = best_of(3, || {
        for (user, request) in &questions {
            answer::ask(&Asker::of(&World::new(snapshot.clone(), now), *user), request, &progress)
                .unwrap();
        }
    });
    let what =
        format!("{} probes generated, run and judged / bare asks", thousands(questions.len()));
    report(&what, probed, asked, 3.0);
}
