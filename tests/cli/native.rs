//! The native format and the commands for getting started.

use serde_json::{Value, json};

use crate::support::{Folder, command, json, run};

#[test]
fn the_starter_is_clean_and_its_probes_pass() {
    let scratch = Folder::with_files(&[]);
    let kb = scratch.join("my café");
    assert_eq!(json(&["init", &kb])["files"][1], "users.csv");
    assert_eq!(json(&["check", &kb]), json!({"users": 3, "items": 4, "problems": []}));
    assert_eq!(json(&["visible", &kb, "--as", "cy"])["items"], json!(["welcome"]));
    assert_eq!(json(&["probe", &kb])["totals"]["passed"], 3);
    let again = run(&["init", &kb]);
    assert!(again.code == 2 && again.stderr.contains("exists already"), "{}", again.stderr);
}

#[cfg(unix)]
#[test]
fn init_keeps_the_working_folder_itself() {
    use std::os::unix::fs::MetadataExt;
    let scratch = Folder::with_files(&[]);
    let identity = || std::fs::metadata(scratch.path()).unwrap().ino();
    let before = identity();
    command().current_dir(scratch.path()).args(["init", "."]).assert().success();
    assert_eq!((identity(), &json(&["check", scratch.path()])["users"]), (before, &json!(3)));
}

#[test]
fn the_schemas_name_every_field_that_is_written() {
    for (table, record) in [
        ("users", "user"),
        ("groups", "group"),
        ("docs", "doc"),
        ("chunks", "chunk"),
        ("rules", "named_rule"),
    ] {
        let schema = json(&["schema", table]);
        assert!(schema.pointer(&schema["$ref"].as_str().unwrap()[1..]).is_some(), "{table}");
        let path = format!("{}/fixtures/stored/native-1/{table}.jsonl", env!("CARGO_MANIFEST_DIR"));
        for line in std::fs::read_to_string(path).unwrap().lines() {
            for field in serde_json::from_str::<Value>(line).unwrap().as_object().unwrap().keys() {
                assert!(
                    schema["$defs"][record]["properties"][field].is_object(),
                    "{table}: {field}"
                );
            }
        }
    }
}

#[test]
fn completions_and_the_manual_know_the_commands() {
    for args in [&["completions", "bash"][..], &["completions", "zsh"], &["man"]] {
        let printed = run(args);
        assert!(printed.code == 0 && printed.stdout.contains("explain"), "{args:?}");
    }
    let scratch = Folder::with_files(&[]);
    json(&["man", "--out", scratch.path()]);
    assert!(std::fs::read_to_string(scratch.join("sightline-explain.1")).unwrap().contains(".TH"));
}

#[test]
fn a_mistake_is_found_and_a_broken_file_ends_the_command() {
    let kb = Folder::with_files(&[
        ("users.csv", "id\nana"),
        (
            "docs.jsonl",
            "{\"id\": \"a\", \"allow\": [\"*\"]}\n{\"id\": \"b\", \"allow\": [\"*\"], \"denny\": []}",
        ),
    ]);
    let check = run(&["check", kb.path(), "--format", "json"]);
    assert_eq!((check.code, &check.json()["problems"][0]["line"]), (1, &json!(2)));
    assert_eq!(json(&["visible", kb.path(), "--as", "ana"])["items"], json!(["a"]));
    kb.write("groups.json", "[\n{");
    let broken = run(&["visible", kb.path(), "--as", "ana"]);
    assert!(broken.code == 2 && broken.stderr.contains("groups.json:2"), "{}", broken.stderr);
}
