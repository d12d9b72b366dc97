//! `probe` and the commands around it.

#[cfg(unix)]
mod adapters;
mod example;
#[cfg(unix)]
mod gate;
mod http;
mod shapes;

use serde_json::{Value, json};

use crate::support::{Folder, json, run};

const SECRET: &str = "The bonus pool for this year is nine hundred doubloons";

/// Ana reads `pay` and Bo does not. Everyone reads `menu`.
fn company() -> Folder {
    Folder::with_tables(&json!({
        "users": [{"id": "ana", "email": "ana@x.example"}, {"id": "bo", "email": "bo@x.example"}],
        "docs": [
            {"id": "menu", "allow": ["*"], "url": "https://wiki.example/menu", "text": "Soup on Monday"},
            {"id": "pay", "allow": ["user:ana"], "text": SECRET},
        ],
    }))
}

fn statuses(report: &Value) -> Vec<&str> {
    report["probes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|probe| probe["status"].as_str().unwrap())
        .collect()
}

#[test]
fn kestrel_passes_when_safe_and_fails_with_a_fault() {
    let report = json(&["probe", "fixtures/kestrel", "--generate"]);
    assert_eq!(
        (&report["totals"]["failed"], &report["coverage"]["exhaustive"]),
        (&json!(0), &json!(true))
    );
    let faulty = run(&[
        "probe",
        "demo:kestrel",
        "--fault",
        "allow-beats-deny",
        "--only",
        "deny-keeps-dev-out",
        "--format",
        "json",
    ]);
    assert_eq!((faulty.code, &faulty.json()["probes"][0]["leaked"]), (1, &json!(["d07"])));
    assert!(!faulty.stdout.contains("two approvals"), "a report quotes no document");
    let misspelt = run(&["probe", "demo:kestrel", "--fault", "shared-cach"]);
    assert!(misspelt.code == 2 && misspelt.stderr.contains("did you mean \"shared-cache\""));
    assert!(json(&["faults"])["faults"].as_array().unwrap().len() >= 16);
}

#[test]
fn nothing_to_run_and_errors_alone_exit_2_and_a_failure_exits_1() {
    let kb = company();
    assert_eq!(run(&["probe", kb.path()]).code, 2);
    kb.write("probes.csv", "id,user,must_see\n\"<a>&\",nobody,pay\n");
    assert_eq!(run(&["probe", kb.path()]).code, 2);
    kb.write("probes.csv", "id,user,must_see\n\"<a>&\",nobody,pay\nb|c,bo,pay\nd,ana,pay;menu\n");
    let junit = run(&["probe", kb.path(), "--format", "junit"]);
    assert_eq!(junit.code, 1);
    assert!(junit.stdout.contains(r#"skipped="0" failures="1" errors="1""#), "{}", junit.stdout);
    assert!(
        junit
            .stdout
            .contains(r#"name="&lt;a&gt;&amp;" classname="probes" file="probes.csv" line="2""#)
    );
    let markdown = run(&["probe", kb.path(), "--format", "markdown"]).stdout;
    assert!(
        markdown.contains(r"| fail | b\|c | wrongly withheld: bo cannot see pay"),
        "{markdown}"
    );
}

#[test]
fn a_pinned_cell_fails_once_it_changes() {
    let kb = company();
    json(&["pin", kb.path(), "--as", "bo", "pay"]);
    assert_eq!(run(&["pin", kb.path(), "--as", "bo", "pay"]).code, 2, "it is already there");
    assert_eq!(run(&["probe", kb.path()]).code, 0);
    kb.write("docs.json", r#"[{"id": "pay", "allow": ["*"]}]"#);
    assert_eq!(run(&["probe", kb.path()]).code, 1);
}

#[test]
fn a_trainers_course_becomes_a_handout_and_a_newer_one_is_refused() {
    let kb = company();
    let course = "format: 1\ntitle: <b>Pay</b>\nlessons:\n- title: One\n  minutes: 5\n  steps:\n  - title: Bo\n    point: Look\n    show: {user: bo, question: bonus pool, faults: [prompt-only]}\n";
    let lessons = |course: &str| {
        kb.write("course.yaml", course);
        run(&[
            "lessons",
            kb.path(),
            "--course",
            &kb.join("course.yaml"),
            "--out",
            &kb.join("handout.html"),
        ])
    };
    assert_eq!(lessons(course).code, 0);
    let handout = std::fs::read_to_string(kb.join("handout.html")).unwrap();
    assert!(
        handout.contains("&#60;b&#62;Pay")
            && handout.contains("pay was returned")
            && !handout.contains("doubloons")
    );
    assert!(
        lessons(&course.replace("format: 1", "format: 2\nnew: 1"))
            .stderr
            .contains("it has format 2")
    );
    assert!(lessons(&course.replace("user: bo", "user: cy")).stderr.contains("unknown user"));
    assert!(run(&["lessons", kb.path()]).stderr.contains("course is about demo:kestrel"));
}

#[test]
fn eval_has_no_timings_unless_asked_and_needs_questions() {
    let card = json(&["eval", "demo:kestrel"]);
    assert_eq!(card["overall"]["latency"], json!({"value": null, "samples": 0}));
    assert_eq!(card["segments"]["contractors"]["nothing_hidden"]["value"], 1.0);
    assert_eq!(card["sources"]["crm"]["conflict_recall"]["value"], 1.0);
    assert_eq!(run(&["eval", company().path()]).code, 2);
}
