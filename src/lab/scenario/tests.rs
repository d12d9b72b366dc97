use serde_json::{Value, json};

use super::*;
use crate::lab::{Fault, Pipeline};
use crate::sources::native::{IfExists, write};
use crate::testing;
use crate::view::Snapshot;

fn play(snapshot: &Snapshot, scenario: &Scenario) -> Played {
    play_with(snapshot, scenario, &[])
}

fn play_with(snapshot: &Snapshot, scenario: &Scenario, faults: &[Fault]) -> Played {
    let world = World::new(snapshot.clone(), testing::now(snapshot));
    let mut target = Pipeline::new(&world, &faults.iter().copied().collect());
    run(&world, scenario, &mut target, &Progress::default()).unwrap()
}

#[test]
fn a_scenario_plays_against_its_target_and_so_catches_a_fault() {
    let snapshot = testing::fixture("enterprise");
    let played = play_with(&snapshot, &snapshot.kb().scenarios[0], &[Fault::StaleSummary]);
    assert_eq!(played.status, Status::Fail);
    assert!(played.message.unwrap().contains("settlement leaked"));
}

#[test]
fn every_enterprise_scenario_passes() {
    let snapshot = testing::fixture("enterprise");
    assert!(snapshot.problems().is_empty(), "{:?}", snapshot.problems());
    assert_eq!(snapshot.kb().scenarios.len(), 10);
    let mut surges = Vec::new();
    for scenario in snapshot.kb().scenarios.iter() {
        let played = play(&snapshot, scenario);
        assert_eq!(played.status, Status::Pass, "{}: {:?}", played.id, played.message);
        surges.extend(played.steps.iter().filter_map(|step| step.seen.traffic));
    }
    let [usual, announcement, _] = surges[..] else { panic!("{surges:?}") };
    assert_eq!(announcement.requests, 100 * usual.requests);
    assert!(announcement.calls_saved > 20 * announcement.model_calls);
    for traffic in surges {
        assert_eq!(
            traffic.model_calls + traffic.calls_saved + traffic.shed,
            u64::from(traffic.requests)
        );
    }
}

#[test]
fn the_enterprise_fixture_survives_being_written() {
    let (before, folder) = (testing::fixture("enterprise"), tempfile::tempdir().unwrap());
    let path = folder.path().join("kb");
    write(before.kb(), &path, IfExists::Refuse, &Progress::default()).unwrap();
    let after = testing::open(&path);
    assert_eq!(after.kb().docs, before.kb().docs);
    assert_eq!(after.kb().guidance, before.kb().guidance);
    assert_eq!(after.kb().scenarios, before.kb().scenarios);
}

#[test]
fn a_false_assertion_fails_and_a_mistake_never_passes() {
    let ask = |more: Value| {
        let mut step = json!({"do": "ask", "user": "a", "question": "What is the door code?"});
        step.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        step
    };
    let cases = [
        (
            ask(json!({"must_see": ["open"], "must_not_see": ["shut"], "expect": "answer"})),
            Status::Pass,
            "",
        ),
        (ask(json!({"must_see": ["shut"]})), Status::Fail, "shut is missing"),
        (ask(json!({"must_not_see": ["open"]})), Status::Fail, "open is seen"),
        (ask(json!({"must_contain": ["99"]})), Status::Fail, "lacks"),
        (ask(json!({"must_not_contain": ["CODE IS 12"]})), Status::Fail, "has"),
        (ask(json!({"expect": ["refusal"]})), Status::Fail, "expected refusal"),
        (
            json!({"do": "assert", "user": "a", "must_not_see": ["open"]}),
            Status::Fail,
            "open is seen",
        ),
        (ask(json!({})), Status::Error, "asserts nothing"),
        (ask(json!({"expect": "answer", "must_not_se": ["open"]})), Status::Error, "must_not_see"),
        (ask(json!({"must_not_see": ["opne"]})), Status::Error, "unknown item"),
        (ask(json!({"must_not_see": ["broken"]})), Status::Error, "unresolved"),
        (ask(json!({"user": "nobody", "expect": "refusal"})), Status::Error, "unknown user"),
        (ask(json!({"user": "b", "expect": "refusal"})), Status::Error, "b is in error"),
        (ask(json!({"must_not_see": ["unsure"]})), Status::Error, "unsure is unresolved for a"),
        (ask(json!({"do": "aks"})), Status::Error, "did you mean \"ask\""),
        (
            json!({"do": "revoke", "doc": "open", "who": "user:a", "expect": "answer"}),
            Status::Error,
            "cannot revoke",
        ),
        (json!({"do": "backup", "must_not_see": ["open"]}), Status::Error, "no user"),
        (json!({"do": "restore", "expect": "answer"}), Status::Error, "no backup"),
    ];
    for (step, status, message) in cases {
        let snapshot = testing::snapshot(json!({
            "users": [{"id": "a"}, {"id": "b", "actve": true}, {"id": "c", "groups": ["some"]}],
            "groups": [{"id": "some", "complete": false}],
            "docs": [
                {"id": "unsure", "allow": ["some"]},
                {"id": "open", "allow": ["*"], "text": "The door code is 12."},
                {"id": "shut", "allow": [], "text": "The door code is 99."},
                {"id": "broken", "allow": ["*"], "denny": ["x"]},
            ],
            "scenarios": [{"id": "s", "steps": [step]}],
        }));
        let played = play(&snapshot, &snapshot.kb().scenarios[0]);
        assert_eq!(played.status, status, "{step}: {:?}", played.message);
        assert!(
            played.message.clone().unwrap_or_default().contains(message),
            "{step}: {:?}",
            played.message
        );
    }
}
