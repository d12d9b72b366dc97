//! `check`, `matrix`, `visible`, `readers` and `explain`.

use serde_json::json;

use crate::support::{Folder, json, run};

fn office() -> Folder {
    Folder::with_tables(&json!({
        "users": [{"id": "ana", "groups": ["hr"]}, {"id": "ben", "email": "Ben@example.org"}],
        "docs": [
            {"id": "d1", "allow": ["*"], "expires": "2026-03-01"},
            {"id": "d2", "allow": ["hr", {"who": "*", "link_only": true}]},
        ],
        "kb": {"format": 1, "today": "2026-03-01"},
    }))
}

#[test]
fn the_matrix_reads_the_same_in_every_format() {
    let kb = office();
    assert_eq!(
        json(&["matrix", kb.path(), "--summary"]),
        json!({"users": 2, "items": 2, "visible_pairs": 3})
    );
    assert_eq!(
        run(&["matrix", kb.path(), "--format", "csv"]).stdout,
        "user,d1,d2\nana,visible,visible\nben,visible,link_only\n"
    );
    assert_eq!(json(&["matrix", kb.path()])["rows"][1], json!({"user": "ben", "items": ["d1"]}));
    assert!(run(&["matrix", kb.path()]).stdout.contains("ben  #   l"));
    let pairs = Folder::with_files(&[(
        "pairs.txt",
        &run(&["matrix", kb.path(), "--format", "pairs"]).stdout,
    )]);
    assert_eq!(json(&["readers", &pairs.join("pairs.txt"), "d1"])["users"], json!(["ana", "ben"]));
}

#[test]
fn an_expiry_date_is_the_last_day_in_force() {
    let kb = office();
    let reason = |at| {
        json(&["explain", kb.path(), "--as", "ben@EXAMPLE.org", "d1", "--at", at])["reason"].clone()
    };
    assert_eq!(reason("2026-03-01T23:59:59Z"), json!(null));
    assert_eq!(reason("2026-03-01T23:30:00-01:00"), json!("expired"));
}

#[test]
fn a_limit_keeps_the_total_exact() {
    let visible = json(&["visible", office().path(), "--as", "ana", "--limit", "1"]);
    assert_eq!(visible, json!({"viewer": "ana", "items": ["d1"], "total": 2, "truncated": true}));
}

#[test]
fn exit_codes_tell_found_from_could_not_tell() {
    let kb = office();
    assert_eq!(run(&["check", kb.path()]).code, 0);
    let unknown = run(&["visible", kb.path(), "--as", "anna"]);
    assert_eq!((unknown.code, unknown.stdout.as_str()), (2, ""));
    assert!(unknown.stderr.contains("did you mean \"ana\""));
    assert_eq!(run(&["readers", kb.path(), "nothing"]).code, 2);

    kb.write("docs.json", "[\n{\"id\": \"secret\", \"allow\": [\"*\"], \"deny\": [\"HR\"]}]");
    let check = run(&["check", kb.path(), "--format", "json"]);
    let problem = &check.json()["problems"][0];
    assert_eq!(
        (check.code, &problem["severity"], &problem["file"], &problem["line"]),
        (1, &json!("error"), &json!("docs.json"), &json!(2))
    );
    let visible = run(&["visible", kb.path(), "--as", "ben"]);
    assert_eq!((visible.code, visible.stdout.as_str()), (0, "ben sees 0 items\n"));
    assert!(visible.stderr.contains("check") && !visible.stderr.contains("secret"));
}

#[test]
fn users_text_stays_text() {
    let kb = Folder::with_tables(
        &json!({"users": [{"id": "=cmd"}], "docs": [{"id": "d", "title": "\u{1b}[2Jhi", "allow": ["*"]}]}),
    );
    assert!(!run(&["visible", kb.path(), "--as", "=cmd"]).stdout.contains('\u{1b}'));
    assert!(run(&["matrix", kb.path(), "--format", "csv"]).stdout.ends_with("\n'=cmd,visible\n"));
}

#[test]
fn the_chunk_checks_apply_in_order() {
    for (chunk, reason) in [
        ("C1", None),
        ("C2", Some("department")),
        ("C3", Some("tenant")),
        ("C4", Some("revision")),
        ("C5", Some("unpublished")),
        ("C6", Some("deleted")),
    ] {
        assert_eq!(
            json(&["explain", "fixtures/chunks", "--as", "sam", chunk])["reason"],
            json!(reason),
            "{chunk}"
        );
    }
}

#[test]
fn a_deny_keeps_dev_out_of_what_eng_may_read() {
    let why = run(&["explain", "demo:kestrel", "--as", "dev", "d07"]).stdout;
    assert!(
        why.starts_with("d07 for dev: denied (deny)")
            && why.contains("would allow")
            && why.contains("docs.jsonl:"),
        "{why}"
    );
}

#[test]
fn without_a_display_the_window_says_what_to_use() {
    let window = run(&[]);
    assert_eq!(window.code, 2);
    assert!(window.stderr.contains("--help"), "{}", window.stderr);
}

#[test]
fn the_shared_flags_may_stand_before_the_command() {
    let before =
        run(&["--format", "json", "--at=2027-01-01", "visible", "demo:kestrel", "--as", "ana"]);
    assert_eq!(
        before.json(),
        json(&["visible", "demo:kestrel", "--as", "ana", "--at", "2027-01-01"])
    );
}
