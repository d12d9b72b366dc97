//! Mistakes in the input, hard shapes, and the wording of Why.

use serde_json::{Value, json};

use crate::access::explain::Explanation;
use crate::model::Severity;
use crate::testing::{now, snapshot, snapshot_of};
use crate::view::Snapshot;

fn why(snapshot: &Snapshot, user: &str, item: &str) -> Explanation {
    let kb = snapshot.kb();
    snapshot.policy().explain(
        kb.find_user(user).unwrap(),
        kb.find_item(item).unwrap(),
        now(snapshot),
    )
}

/// Dev's verdict on `d`, and the worst problem, given these tables beside two users.
#[track_caller]
fn check(mut tables: Value, expected: &str, problem: Option<(Severity, &str)>) {
    tables["users"] = json!([
        {"id": "dev", "email": "dev@example.org", "aliases": ["shared"], "groups": ["contractors"]},
        {"id": "ana", "aliases": ["shared"]},
    ]);
    let snapshot = snapshot(tables);
    assert_eq!(why(&snapshot, "dev", "d").verdict.name(), expected);
    let worst = snapshot.problems().iter().min_by_key(|problem| problem.severity);
    assert_eq!(
        worst.map(|problem| problem.severity),
        problem.map(|(severity, _)| severity),
        "{worst:?}"
    );
    assert!(
        worst.zip(problem).is_none_or(|(worst, (_, text))| worst.message.contains(text)),
        "{worst:?}"
    );
}

fn doc(fields: Value) -> Value {
    let mut doc = fields;
    doc["id"] = json!("d");
    json!({"docs": [doc]})
}

#[test]
fn a_slip_in_a_deny_is_an_error_and_in_an_allow_a_warning() {
    for (slip, meant) in [
        ("contractor", "contractors"),
        ("Contractors", "contractors"),
        ("dev", "user:dev"),
        ("usr:dev", "user:dev"),
        ("user:contractors", "contractors"),
    ] {
        let hint = format!("did you mean \"{meant}\"");
        check(
            doc(json!({"allow": ["*"], "deny": [slip]})),
            "unresolved",
            Some((Severity::Error, &hint)),
        );
        check(doc(json!({"rule": {"not": slip}})), "unresolved", Some((Severity::Error, &hint)));
        check(doc(json!({"allow": [slip]})), "not_granted", Some((Severity::Warning, &hint)));
    }
    check(
        doc(json!({"allow": ["*"], "deny": ["user:someone-who-left"]})),
        "visible",
        Some((Severity::Warning, "matches nobody")),
    );
    check(doc(json!({"allow": ["*"], "deny": ["alumni"]})), "unresolved", None);
    check(doc(json!({"allow": [], "deny": ["alumni"]})), "not_granted", None);
}

#[test]
fn a_name_that_fits_two_users_is_an_error() {
    check(
        doc(json!({"allow": ["user:shared"]})),
        "unresolved",
        Some((Severity::Error, "two users")),
    );
}

#[test]
fn a_broken_reference_never_opens_access() {
    check(
        doc(json!({"rule": {"ref": "gone"}})),
        "not_granted",
        Some((Severity::Warning, "no rule")),
    );
    check(
        doc(json!({"rule": {"not": {"ref": "gone"}}})),
        "unresolved",
        Some((Severity::Error, "no rule")),
    );
    let rules = json!([{"id": "a", "rule": {"any": ["*", {"ref": "b"}]}}, {"id": "b", "rule": {"ref": "a"}}]);
    check(
        json!({"rules": rules, "docs": [{"id": "d", "rule": {"ref": "a"}}]}),
        "unresolved",
        Some((Severity::Error, "itself")),
    );
    let rules = json!([{"id": "banned", "rule": "contractor"}]);
    check(
        json!({"rules": rules, "docs": [{"id": "d", "rule": {"not": {"ref": "banned"}}}]}),
        "unresolved",
        Some((Severity::Error, "did you mean")),
    );
}

#[test]
fn a_missing_parent_or_a_cycle_reaches_the_children() {
    let child = json!({"id": "d", "allow": ["*"], "parent": "p"});
    check(
        json!({"docs": [child, {"id": "p", "parent": "gone"}]}),
        "unresolved",
        Some((Severity::Error, "missing")),
    );
    check(
        json!({"docs": [child, {"id": "p", "parent": "q"}, {"id": "q", "parent": "p"}]}),
        "unresolved",
        Some((Severity::Error, "ancestor")),
    );
}

#[test]
fn a_group_in_error_leaves_its_denies_unresolved() {
    let bare = json!([{"id": "banned", "members": ["dev"]}]);
    check(
        json!({"groups": bare, "docs": [{"id": "d", "allow": ["*"], "deny": ["banned"]}]}),
        "unresolved",
        Some((Severity::Error, "user:dev")),
    );
    let unreadable = json!([{"id": "other", "complete": "perhaps"}, {"id": "banned"}]);
    let error = Some((Severity::Error, "complete"));
    check(
        json!({"groups": unreadable, "docs": [{"id": "d", "allow": ["*"], "deny": ["banned"]}]}),
        "unresolved",
        error,
    );
    check(
        json!({"groups": unreadable, "docs": [{"id": "d", "allow": ["*"], "deny": ["user:ana"]}]}),
        "visible",
        error,
    );
}

#[test]
fn missing_information_matters_only_where_it_could_change_the_outcome() {
    let groups = json!([{"id": "partial", "complete": false}]);
    check(
        json!({"groups": groups, "docs": [{"id": "d", "allow": ["partial"]}]}),
        "unresolved",
        None,
    );
    check(
        json!({"groups": groups, "docs": [{"id": "d", "allow": ["partial", "contractors"]}]}),
        "visible",
        None,
    );
    check(
        json!({"groups": groups, "docs": [{"id": "d", "allow": [], "deny": ["partial"]}]}),
        "not_granted",
        None,
    );
    check(doc(json!({"rule": {"unknown": "not exported"}, "deny": ["contractors"]})), "deny", None);
}

#[test]
fn an_id_given_twice_with_different_values_is_unresolved() {
    let docs =
        json!([{"id": "d", "allow": ["*"]}, {"id": "d", "allow": ["*"], "deny": ["contractors"]}]);
    check(json!({"docs": docs}), "unresolved", Some((Severity::Error, "different values")));
    check(
        json!({"docs": [{"id": "d", "allow": ["*"]}], "chunks": [{"id": "d"}]}),
        "unresolved",
        Some((Severity::Error, "own id")),
    );
}

#[test]
fn chains_ten_thousand_deep_need_no_stack() {
    const DEEP: usize = 10_000;
    let groups =
        (1..DEEP).map(|at| json!({"id": format!("g{at}"), "members": [format!("g{}", at - 1)]}));
    let rules = (0..DEEP).map(|at| json!({"id": format!("r{at}"), "rule": if at == 0 { json!("g9999") } else { json!({"ref": format!("r{}", at - 1)}) }}));
    let folders =
        (1..DEEP).map(|at| json!({"id": format!("f{at}"), "parent": format!("f{}", at - 1)}));
    let docs: Vec<_> = folders.chain([json!({"id": "f0", "rule": {"ref": "r9999"}})]).collect();
    let users = json!([{"id": "in", "groups": ["g0"]}, {"id": "out"}]);
    let snapshot = snapshot(
        json!({"users": users, "groups": groups.collect::<Vec<_>>(), "rules": rules.collect::<Vec<_>>(), "docs": docs}),
    );
    assert_eq!(why(&snapshot, "in", "f9999").verdict.name(), "visible");
    assert_eq!(why(&snapshot, "out", "f9999").verdict.name(), "not_granted");
}

#[test]
fn why_lists_every_blocker_with_its_path_and_place_and_what_would_have_allowed() {
    let snapshot = snapshot_of(&[
        (
            "users.jsonl",
            r#"{"id": "dev", "name": "Dev", "groups": ["eng", "agency"], "region": "us"}"#,
        ),
        ("groups.jsonl", "{\"id\": \"eng\"}\n{\"id\": \"contractors\", \"members\": [\"agency\"]}"),
        (
            "docs.jsonl",
            concat!(
                r#"{"id": "d", "parent": "vault", "allow": ["eng"], "region": "eu"}"#,
                "\n",
                r#"{"id": "vault", "container": true, "deny": ["contractors"], "confidential": true}"#,
            ),
        ),
    ]);
    let because = why(&snapshot, "dev", "d").because;
    let rows: Vec<_> =
        because.iter().map(|cause| format!("{} {}", cause.row.name(), cause.origin)).collect();
    assert_eq!(
        rows,
        [
            "deny docs.jsonl:2",
            "confidential docs.jsonl:2",
            "region docs.jsonl:1",
            "visible docs.jsonl:1"
        ]
    );
    let path: Vec<_> =
        because[0].path.iter().map(|step| format!("{} {}", step.label, step.origin)).collect();
    assert_eq!(path, ["Dev users.jsonl:1", "agency users.jsonl:1", "contractors groups.jsonl:2"]);
    assert_eq!(because[3].text, "d allows eng.");
    assert!(because[..3].iter().all(|cause| cause.remedy.is_some()));
}

#[test]
fn why_keeps_conditions_that_must_all_hold_apart() {
    let rule = json!({"all": [{"note": "the space", "any": ["staff"]}, {"note": "the page", "any": ["hr"]}, "*"]});
    let users = json!([{"id": "dev"}, {"id": "ana", "groups": ["staff", "hr"]}]);
    let because =
        why(&snapshot(json!({"users": users, "docs": [{"id": "d", "rule": rule}]})), "dev", "d")
            .because;
    let texts: Vec<_> = because.iter().map(|cause| cause.text.as_str()).collect();
    assert_eq!(
        texts,
        [
            "d (the space) admits staff, which does not include dev.",
            "d (the page) admits hr, which does not include dev."
        ]
    );
}
