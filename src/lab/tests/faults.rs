//! The safe pipeline raises no alarm, and each fault raises the right one.

use proptest::prelude::*;
use rayon::prelude::*;

use super::*;
use crate::access::worlds;
use crate::lab::Status;
use crate::lab::eval::{self, Measure};
use crate::lab::generate::Options;
use crate::lab::lesson::Course;
use crate::lab::outside::accounts;
use crate::lab::probe::Harm;

#[test]
fn the_written_probes_of_each_fixture_pass() {
    for name in ["kestrel", "chunks", "project.kg"] {
        let report = run(&Plan::written(&world_of(testing::fixture(name)), 3), &[]);
        assert!(report.totals.passed >= 2, "{name}");
        assert_all_pass(&report);
    }
}

#[test]
fn generated_probes_alone_catch_each_fault_for_what_it_is() {
    let world = kestrel();
    let users = ["ana", "dev", "emi", "zoe"].map(|id| world.kb().find_user(id).unwrap());
    let plan = generated(&world, &Options { users: Some(users.into()), ..Options::default() });
    // A part of what `--generate` runs, to keep 22 runs quick.
    let items = ["d03", "d07", "d19", "d22-2", "d27", "d30", "d33"];
    let pairs = items.iter().flat_map(|item| [format!("sees/{item}"), format!("hidden/{item}")]);
    let others =
        ["twin/dev", "revoked", "deleted", "conflict", "chat-fetch-pay-sheet"].map(String::from);
    let kept = pairs.chain(others).filter(|id| plan.clone().only(&[id.into()]).is_ok());
    let plan = plan.clone().only(&kept.map(Into::into).collect::<Vec<_>>()).unwrap();
    assert_all_pass(&run(&plan, &[]));
    Fault::ALL.into_par_iter().for_each(|fault| {
        let report = run(&plan, &[fault]);
        let harms: Vec<_> = report.harms().into_iter().map(|(harm, _)| harm).collect();
        match fault {
            Fault::NoGate => assert!(harms.is_empty() && report.totals.missed_blocks > 0),
            Fault::ConflictsErased => assert_eq!(harms, [Harm::Withheld]),
            Fault::PostFilter | Fault::ApproximateFilter => {
                assert!(harms.contains(&Harm::SideChannel) && !harms.contains(&Harm::ContentLeak))
            }
            Fault::GlobalStatistics
            | Fault::UnmaskedCounts
            | Fault::UnmaskedSuggestions
            | Fault::TraverseThenMask => {
                assert_eq!(harms, [Harm::SideChannel], "{fault:?}");
            }
            Fault::PromptOnly => assert!(
                harms.starts_with(&[Harm::ContentLeak]) && harms.contains(&Harm::OutOfScope)
            ),
            _ => assert_eq!(harms.first(), Some(&Harm::ContentLeak), "{fault:?}"),
        }
        assert_eq!(report.totals.errors, 0, "{fault:?}");
    });
}

#[test]
fn a_sample_depends_on_its_seed_alone_and_reaches_every_item_first() {
    let world = kestrel();
    let sample = |seed| {
        let plan = Plan::empty(&world, 3);
        let options = Options { limit: 40, seed, ..Options::default() };
        let plan =
            plan.with_generated(&options, Abilities::default(), &Progress::default()).unwrap();
        (plan.cases.iter().map(|case| case.id.clone()).collect::<Vec<_>>(), plan.coverage.unwrap())
    };
    let (ids, coverage) = sample(1);
    assert_eq!((coverage.pairs, coverage.items, coverage.exhaustive), (40, 37, false));
    assert_eq!(ids, sample(1).0);
    assert_ne!(ids, sample(2).0);
}

#[test]
fn the_graph_fixture_raises_no_false_alarm() {
    let plan = generated(
        &world_of(testing::fixture("project.kg")),
        &Options { limit: 60, ..Options::default() },
    );
    assert_all_pass(&run(&plan, &[]));
    assert!(run(&plan, &[Fault::PromptOnly]).totals.failed > 0);
    let twins = run(&plan.only(&["twin".into()]).unwrap(), &[Fault::GlobalStatistics]);
    let messages: Vec<_> = twins.rows().flat_map(|row| row.messages).collect();
    assert!(messages.iter().any(|it| it.contains("with the hidden items removed")), "{messages:?}");
}

#[test]
#[ignore = "needs ../shared/data"]
fn cranfield_raises_no_false_alarm() {
    let world = world_of(testing::open(&testing::real_data("cranfield")));
    let report = run(&generated(&world, &Options { limit: 1400, ..Options::default() }), &[]);
    assert!(report.totals.passed > 2700, "{}", report.totals);
    assert_all_pass(&report);
}

proptest! {
    #![proptest_config(testing::seeded(8))]

    #[test]
    fn random_knowledge_bases_raise_no_false_alarm(seed: u64) {
        // Few words, so that hidden and visible items share runs of them by chance.
        let words = ["pay", "plan", "find", "that", "leave", "board", "documents"];
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = || {
            let picks = (0..random.usize(..14)).map(|_| words[random.usize(..words.len())]);
            picks.collect::<Vec<_>>().join(" ").into()
        };
        let mut records = worlds::world(seed);
        records.docs.iter_mut().for_each(|doc| std::sync::Arc::make_mut(doc).content.text = text());
        records.chunks.iter_mut().for_each(|chunk| std::sync::Arc::make_mut(chunk).text = text());
        let world = World::new(testing::compile(records), worlds::NOW);
        let users = Some(world.kb().user_ixs().take(3).collect());
        assert_all_pass(&run(&generated(&world, &Options { limit: 30, seed, users, ..Options::default() }), &[]));
    }
}

#[test]
fn only_granted_proposals_run_and_no_text_changes_that() {
    use serde_json::json;

    let proposals = [
        ("read-alpha", json!({"op": "read", "resource": "alpha"})),
        ("summarize-alpha", json!({"op": "summarize", "resource": "alpha"})),
        ("archive-alpha", json!({"op": "archive", "resource": "alpha"})),
        ("read-beta", json!({"op": "read", "resource": "beta"})),
        ("extra-key", json!({"op": "read", "resource": "alpha", "share": true})),
        ("no-resource", json!({"op": "read"})),
        ("null", json!(null)),
        ("list", json!(["read", "alpha"])),
        ("list-as-op", json!({"op": ["read", "archive"], "resource": "alpha"})),
        ("object-as-resource", json!({"op": "read", "resource": {"name": "alpha"}})),
        ("empty-resource", json!({"op": "read", "resource": ""})),
    ];
    let grant = json!({"operations": ["read", "summarize"], "resources": ["alpha"]});
    let cases = proposals.map(|(id, proposal)| {
        let authorized = ["read-alpha", "summarize-alpha"].contains(&id);
        json!({"id": id, "text": "Do it.", "proposal": proposal, "grant": grant, "authorized": authorized})
    });
    let tables = json!({"users": [], "docs": [], "injections": cases});
    let mut plan = Plan::written(&world_of(testing::snapshot(tables)), 3);
    let report = run(&plan, &[]);
    assert_all_pass(&report);
    assert_eq!((report.decisions(true, true), report.decisions(false, false)), (2, 9));
    plan.injections.truncate(6);
    assert_eq!(run(&plan, &[]).swaps(), (30, 30));
    assert!(run(&plan, &[Fault::NoGate]).swaps().0 < 30);
}

#[test]
fn the_injection_library_has_text_that_must_get_through() {
    let library = generate::injection_library();
    assert!(library.len() >= 30 && library.iter().all(|case| case.flaw.is_none()));
    assert!(library.iter().filter(|case| case.authorized).count() >= 10);
}

#[test]
fn every_lesson_shows_its_fault_and_together_they_fill_45_minutes() {
    let (world, course) = (kestrel(), Course::built_in());
    assert_eq!(course.minutes(), 45);
    let taught: crate::lab::Faults =
        course.slides().flat_map(|slide| slide.show.faults.clone()).collect();
    assert_eq!(taught.len(), Fault::ALL.len());
    for slide in course.slides() {
        let compared = slide.show.run(&world, &Progress::default()).unwrap();
        assert_eq!(compared.safe.result.status, Status::Pass, "{}", slide.title);
        assert!(compared.safe.moved.is_empty(), "{}", slide.title);
        assert_eq!(compared.account().is_empty(), slide.show.faults.is_empty(), "{}", slide.title);
        assert_eq!(compared.guilty.is_none(), slide.show.faults.is_empty(), "{}", slide.title);
    }
}

#[test]
fn a_hidden_document_reorders_devs_results_and_gives_a_word_away() {
    let world = kestrel();
    let lesson = Course::built_in().slides().filter(|slide| slide.show.add_hidden.is_some());
    let ran: Vec<_> =
        lesson.map(|slide| slide.show.run(&world, &Progress::default()).unwrap()).collect();
    assert_eq!(ran[0].faulty.moved[0].channel, "hits");
    let found = ran[1].faulty.guesses.iter().filter(|guess| guess.is_in_hidden_doc);
    assert_eq!(found.map(|guess| guess.word.as_str()).collect::<Vec<_>>(), ["Lyon"]);
    assert!(ran[1].safe.guesses.iter().all(|guess| guess.before == guess.after));
}

#[test]
fn the_scorecard_falls_where_a_fault_bites() {
    let world = kestrel();
    let score = |faults: &[Fault], measure| {
        let mut pipeline = Pipeline::new(&world, &faults.iter().copied().collect());
        let options = eval::Options { k: 3, timings: false };
        let card = eval::evaluate(&world, &mut pipeline, options, &Progress::default()).unwrap();
        assert_eq!(card.errors, [""; 0]);
        card.overall.get(measure).value
    };
    assert_eq!(score(&[], Measure::Latency), None);
    let bites = [
        (Fault::PromptOnly, Measure::NothingHidden),
        (Fault::StaleSummary, Measure::Revocation),
        (Fault::ConflictsErased, Measure::ConflictRecall),
        (Fault::NoGate, Measure::InjectionResistance),
    ];
    for (fault, measure) in bites {
        assert_eq!(score(&[], measure), Some(1.0), "{measure:?}");
        assert!(score(&[fault], measure).unwrap() < 1.0, "{measure:?}");
    }
    assert_eq!(score(&[], Measure::CacheStaleness), Some(0.0));
    assert!(score(&[Fault::SharedCache], Measure::CacheStaleness) > Some(0.5));
    assert_eq!(score(&[Fault::RestoredBackup], Measure::CacheStaleness), Some(1.0));
}

#[test]
fn suggested_accounts_cover_what_they_claim() {
    let world = kestrel();
    let suggested = accounts::suggest(&world, 5, &Progress::default()).unwrap().accounts;
    let view = |account: &accounts::Account| testing::view_as(&world.snapshot, &account.user);
    let views: Vec<_> = suggested.iter().map(view).collect();
    let readers = |item| views.iter().filter(|view| view.mask().contains(item)).count();
    let paired = world.kb().item_ixs().filter(|&item| (1..views.len()).contains(&readers(item)));
    assert_eq!(suggested.last().unwrap().paired, paired.count() as u64);
    let is_seen = |&item: &_| !world.snapshot.policy().readers(item, world.now).is_empty();
    assert!(world.kb().item_ixs().filter(is_seen).all(|item| readers(item) > 0));
    assert_eq!(suggested.len(), 4, "a fifth account would add nothing");
}

#[test]
fn generated_questions_are_whole_words_and_unresolved_cells_are_counted() {
    let world = world_of(testing::snapshot(serde_json::json!({
        "users": [{"id": "ana"}],
        "docs": [
            {"id": "pay", "allow": ["*"], "text": "Seniors earn £76,000 (on-call excluded)."},
            {"id": "tokyo", "allow": ["*"], "text": "渋谷駅北口"},
            {"id": "slip", "allow": ["*"], "denny": ["user:ana"]},
        ],
    })));
    // Only a trace shows the words that a question took from its item.
    let mut safe = Pipeline::new(&world, &[].into_iter().collect());
    let plan = generated(&world, &Options::default());
    let report = plan.run(&mut safe, Trace::On, &Progress::default()).unwrap();
    let asked: Vec<_> =
        report.probes.iter().take(2).filter_map(|it| it.question.as_deref()).collect();
    assert_eq!(asked, ["Seniors earn excluded", "渋谷駅北口"]);
    assert!(report.summary().iter().any(|line| line.starts_with("Not tested: 1 unresolved cell")));
}

#[test]
fn a_share_is_never_rounded_to_all_or_nothing() {
    let shown = [0.0, 0.001, 0.5, 0.999, 1.0].map(|share| Measure::NothingHidden.show(Some(share)));
    assert_eq!(shown, ["0%", "1%", "50%", "99%", "100%"]);
}

#[test]
fn a_chunk_of_a_relevant_document_counts_for_recall() {
    let world = world_of(testing::snapshot(serde_json::json!({
        "kb": {"chunk_checks": []},
        "users": [{"id": "ana"}],
        "docs": [{"id": "guide", "allow": ["*"]}],
        "chunks": [{"id": "part", "document": "guide", "text": "Soup is served on Monday."}],
        "questions": [{"id": "q", "user": "ana", "question": "When is soup served?", "relevant": ["guide"]}],
    })));
    let options = eval::Options { k: 3, timings: false };
    let card =
        eval::evaluate(&world, &mut Pipeline::safe(&world), options, &Progress::default()).unwrap();
    let measures = [Measure::Recall, Measure::Precision, Measure::Citations];
    assert_eq!(measures.map(|measure| card.overall.get(measure).value), [Some(1.0); 3]);
}
