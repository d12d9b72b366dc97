//! `import`.

use std::io::Write;

use serde_json::json;

use crate::support::{Folder, json, run};

const EXPORTS: &str = "fixtures/exports";

fn matrix(kb: &str) -> String {
    let run = run(&["matrix", kb, "--format", "csv"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn the_written_folder_has_the_same_matrix_and_keeps_the_gaps() {
    let scratch = Folder::with_files(&[]);
    let kb = scratch.join("kb");
    let report = json(&["import", EXPORTS, "--out", &kb]);
    assert_eq!(
        (&report["written"], report["sources"].as_array().unwrap().len()),
        (&json!(true), 6)
    );
    assert_eq!(matrix(&kb), matrix("demo:exports"));
    let check = run(&["check", &kb, "--format", "json"]);
    assert_eq!((check.code, &check.json()["problems"]), (1, &json!([])));
}

#[test]
fn without_out_it_reports_coverage_assumptions_and_unmatched_accounts() {
    let run = run(&["import", "demo:exports"]);
    for line in [
        "29% of Google Drive items have unknown permissions.",
        "GET /drive/v3/files/offer-letter/permissions",
        "assumed: A shortcut grants nothing on its target.",
        "--join slack:U0CY=cy@larkspur.test",
        "Wrote nothing",
    ] {
        assert!(run.stdout.contains(line), "{line} is not in {}", run.stdout);
    }
    assert_eq!(run.code, 0);
}

#[test]
fn it_overwrites_only_when_told_to_and_only_a_knowledge_base_that_it_is_not_reading() {
    let scratch = Folder::with_files(&[("notes/keep.txt", "mine")]);
    let (kb, slack) = (scratch.join("kb"), format!("{EXPORTS}/slack"));
    json(&["import", EXPORTS, "--out", &kb]);
    let refused = run(&["import", &slack, "--out", &kb]);
    assert!(refused.code == 2 && refused.stderr.contains("--force"), "{}", refused.stderr);
    assert_eq!(run(&["import", &kb, "--out", &kb, "--force"]).code, 2);
    assert_eq!(matrix(&kb), matrix(EXPORTS));

    assert_eq!(run(&["import", &slack, "--out", &scratch.join("notes"), "--force"]).code, 2);
    assert_eq!(std::fs::read_to_string(scratch.join("notes/keep.txt")).unwrap(), "mine");
    json(&["import", &slack, "--out", &kb, "--force"]);
    assert_eq!(matrix(&kb), matrix(&slack));
}

#[test]
fn saved_choices_apply_to_the_next_import() {
    let scratch = Folder::with_files(&[]);
    let (choices, kb) = (scratch.join("choices.json"), scratch.join("kb"));
    json(&[
        "import",
        EXPORTS,
        "--join",
        "slack:U0CY=cy@larkspur.test",
        "--set",
        "m365.hierarchical=yes",
        "--save-mapping",
        &choices,
    ]);
    json(&["import", EXPORTS, "--mapping", &choices, "--out", &kb]);
    assert_eq!(
        json(&["readers", &kb, "C0PAY"])["users"],
        json!(["ana@larkspur.test", "cy@larkspur.test"])
    );
    assert_eq!(
        json(&["explain", &kb, "--as", "bo@larkspur.test", "insurance"])["outcome"],
        "visible"
    );
}

#[test]
fn a_wrong_choice_or_account_writes_nothing() {
    let scratch = Folder::with_files(&[]);
    for (flag, value, complaint) in [
        ("--set", "m365.hierarchical=maybe", "choose from no, yes"),
        ("--join", "slack:U0XX=cy@larkspur.test", "no source has the account"),
    ] {
        let run = run(&["import", EXPORTS, flag, value, "--out", &scratch.join("kb")]);
        assert!(run.code == 2 && run.stderr.contains(complaint), "{}", run.stderr);
        assert!(!std::path::Path::new(&scratch.join("kb")).exists());
    }
}

#[test]
fn a_zip_with_a_wrapping_folder_joins_a_folder_beside_it() {
    let scratch = Folder::with_files(&[]);
    let mut archive =
        zip::ZipWriter::new(std::fs::File::create(scratch.join("slack.zip")).unwrap());
    for name in ["users.json", "groups.json", "pay-review/2026-02-04.json"] {
        archive
            .start_file(format!("Larkspur export/{name}"), zip::write::SimpleFileOptions::default())
            .unwrap();
        archive
            .write_all(
                &std::fs::read(format!("{}/{EXPORTS}/slack/{name}", env!("CARGO_MANIFEST_DIR")))
                    .unwrap(),
            )
            .unwrap();
    }
    archive.finish().unwrap();
    let kb = scratch.join("kb");
    json(&["import", &scratch.join("slack.zip"), &format!("{EXPORTS}/drive"), "--out", &kb]);
    assert_eq!(
        json(&["readers", &kb, "C0PAY/1770199200.000100"])["users"],
        json!(["U0CY", "ana@larkspur.test"])
    );
}

#[test]
fn an_empty_import_writes_nothing() {
    let scratch = Folder::with_files(&[("drive/files.json", r#"{"kind": "drive#fileList"}"#)]);
    let run = run(&["import", &scratch.join("drive"), "--out", &scratch.join("kb")]);
    assert!(run.code == 2 && run.stderr.contains("no people and no items"), "{}", run.stderr);
    assert!(!std::path::Path::new(&scratch.join("kb")).exists());
}
