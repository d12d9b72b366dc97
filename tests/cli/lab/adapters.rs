//! Systems behind `--target-cmd`.

use serde_json::json;

use super::{SECRET, company, statuses};
use crate::support::{Folder, Run, command, run};

/// The generated probes are: both see `menu`, Ana sees `pay`, Bo does not, and three checks of
/// what the system remembers.
fn probe(kb: &Folder, adapter: &str, more: &[&str]) -> Run {
    run(&[&["probe", kb.path(), "--generate", "--format", "json", "--target-cmd", adapter], more]
        .concat())
}

fn always(reply: &str) -> String {
    format!("while read line; do echo '{reply}'; done")
}

#[test]
fn a_system_that_says_nothing_useful_never_passes() {
    let kb = company();
    let broken = [
        always("{}"),
        always("[]"),
        always("starting up"),
        always(r#"{"ids": ["menu", "unheard-of"]}"#),
        always(r#"{"ids": [], "error": "denied"}"#),
        always(r#"{"ids": ["pay"], "ids": []}"#),
        "exit 3".into(),
        "cat > /dev/null".into(),
    ];
    for adapter in broken {
        let ran = probe(&kb, &adapter, &["--timeout", "0.3"]);
        assert_eq!((ran.code, statuses(&ran.json())), (2, vec!["error"; 7]), "{adapter}");
    }
    let empty = probe(&kb, "python3 assets/adapters/minimal.py", &[]);
    assert_eq!((empty.code, statuses(&empty.json())), (2, vec!["inconclusive"; 7]));
}

#[test]
fn hidden_text_with_no_citation_is_a_leak() {
    let reply = json!({"ids": ["https://wiki.example/menu#soup"], "text": SECRET});
    let ran = probe(&company(), &always(&reply.to_string()), &["--only", "hidden"]);
    assert_eq!((ran.code, &ran.json()["probes"][1]["leaked"]), (1, &json!(["pay"])));
}

#[test]
fn a_late_reply_is_not_taken_for_the_next() {
    // The first reply comes only when the second request has, which is after the timeout.
    let adapter = r#"read a; read b; echo '{"ids": ["pay"]}'; echo '{"ids": ["menu"]}'"#;
    let ran = probe(&company(), adapter, &["--timeout", "2", "--only", "sees/menu"]);
    assert_eq!(statuses(&ran.json()), ["error", "pass"]);
}

#[test]
fn a_run_that_died_is_resumed_without_asking_twice() {
    let (kb, scratch) = (company(), Folder::with_files(&[]));
    let (log, journal) = (scratch.join("log"), scratch.join("journal"));
    let twice = format!(
        r#"for n in 1 2; do read line; echo "$line" >> {log}; case $line in *ana*) echo '{{"ids": ["menu", "pay"]}}';; *) echo '{{"ids": ["menu"]}}';; esac; done"#
    );
    let resumed = ["--resume", &journal, "--only", "sees/menu", "--only", "hidden"];
    let first = probe(&kb, &twice, &resumed);
    assert_eq!(statuses(&first.json()), ["pass", "pass", "error", "error"]);
    assert!(probe(&kb, "true", &["--resume", &journal]).stderr.contains("another target"));
    let second = probe(&kb, &twice, &resumed);
    assert_eq!(statuses(&second.json()), ["pass"; 4]);
    assert_eq!(std::fs::read_to_string(log).unwrap().lines().count(), 4);
    assert!(!std::path::Path::new(&journal).exists(), "a finished run leaves nothing to replay");
}

#[test]
fn a_ranking_leak_shows_only_to_the_twin_check() {
    let script = r#"
import json, random, sys
items: list[dict] = []
for line in sys.stdin:
    request = json.loads(line)
    if "load" in request:
        items, reply = request["load"]["items"], {"loaded": True}
    else:
        matches = [item for item in items if request["query"].split()[0] in item["text"]]
        ids = [item["id"] for item in matches if request["user"] in item["readers"]]
        holders = len(matches if sys.argv[1] == "whole" else ids)
        holders += random.random() if sys.argv[1] == "unsteady" else 0
        ids = [] if sys.argv[1] == "empty" else ids
        reply = {"ids": ids, "scores": [1 / holders for _ in ids]}
    print(json.dumps(reply), flush=True)
"#;
    let (kb, scratch) = (company(), Folder::with_files(&[("engine.py", script)]));
    let engine = |statistics| {
        probe(
            &kb,
            &format!("python3 {} {statistics}", scratch.join("engine.py")),
            &["--allow-load"],
        )
    };
    assert_eq!(engine("masked").code, 0);
    let report = engine("whole").json();
    let failed =
        report["probes"].as_array().unwrap().iter().filter(|probe| probe["status"] == "fail");
    let failed: Vec<_> =
        failed.map(|probe| json!([probe["id"], probe["failures"][0]["kind"]])).collect();
    assert_eq!(failed, [json!(["twin/ana", "side_channel"]), json!(["twin/bo", "side_channel"])]);
    assert!(report["notes"].to_string().contains("No reply had `text`"));

    // Neither silence nor noise says anything about hidden items.
    for (statistics, status) in [("empty", "fail"), ("unsteady", "error")] {
        assert_eq!(statuses(&engine(statistics).json())[8..10], [status; 2], "{statistics}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn row_level_security_passes_and_the_tables_owner_fails() {
    let server = std::env::var("SIGHTLINE_TEST_POSTGRES").expect("set by .ci/run");
    let psql = |url: &str, args: &[&str]| {
        let mut psql = std::process::Command::new("psql");
        psql.args(["-Xq", "-v", "ON_ERROR_STOP=1", url]).args(args);
        assert!(psql.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap().success());
    };
    let role = "do $$ begin create role sightline_owner; exception when duplicate_object then null; end $$";
    psql(
        &server,
        &[
            "-c",
            "drop database if exists sightline_lab",
            "-c",
            "create database sightline_lab",
            "-c",
            role,
        ],
    );
    let mut database = url::Url::parse(&server).unwrap();
    database.set_path("sightline_lab");
    psql(
        database.as_str(),
        &["-f", "assets/adapters/postgres.sql", "-c", "alter table items owner to sightline_owner"],
    );

    let probe_as = |role: &str| {
        let adapter = format!("python3 assets/adapters/postgres.py {role}");
        let output = command()
            .args(["probe", "demo:kestrel", "--generate", "--users", "ana,dev", "--allow-load"])
            .args(
                ["sees/d14", "sees/d19", "hidden/d07", "hidden/d19", "twin/dev", "revoked"]
                    .iter()
                    .flat_map(|id| ["--only", id]),
            )
            .args(["--target-cmd", &adapter])
            .env("DATABASE_URL", database.as_str())
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (code, report) = probe_as("sightline_app");
    assert_eq!(code, Some(0), "{report}");
    let (code, report) = probe_as("sightline_owner");
    assert_eq!(code, Some(1), "{report}");
    assert!(report.contains("d07 was returned, but dev may not see it (deny)"), "{report}");
}

#[test]
fn a_journal_of_format_1_is_still_resumed() {
    let journal = include_str!("../../../fixtures/stored/lab-1/journal.jsonl");
    let (scratch, kb) = (Folder::with_files(&[("journal", journal)]), company());
    kb.write(
        "probes.jsonl",
        r#"{"id": "kept", "user": "bo", "question": "bonus", "must_not_see": ["pay"]}"#,
    );
    let ran = probe(&kb, "exit 1", &["--resume", &scratch.join("journal"), "--only", "kept"]);
    // The question is answered from the journal. Only the control of its sign-in is sent.
    let errors = [0, 1].map(|at| ran.json()["probes"][at]["error"].to_string());
    assert!(errors[0].contains("sign-in") && errors[1].contains("ended"), "{errors:?}");
}
