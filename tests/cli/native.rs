//! The native format and the commands for getting started.

use serde_json::{Value, json};

use crate::support::{Folder, command, json, run};

#[test]
fn the_starter_is_clean_and_its_probes_pass() {
    let scratch = Folder::with_files(&[]);
    let kb = scratch.join("my café");
    assert_eq!(json(&["init", &kb])["files"][1], "users.csv");
    let checked = json(&["check", &kb]);
    let parts = ["users", "items", "problems", "gaps"].map(|part| &checked[part]);
    assert_eq!(json!(parts), json!([3, 4, [], []]));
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

/// Failures of the machine, which these tests bring about with a Unix shell.
#[cfg(target_os = "linux")]
mod nothing_lost {
    use std::process::{Command, Output, Stdio};

    use super::*;

    const BINARY: &str = env!("CARGO_BIN_EXE_sightline");

    /// A folder that holds the starter as `kb`, and a larger knowledge base as `new`.
    fn old_and_new() -> Folder {
        let docs: String =
            (0..20_000).map(|id| format!("{{\"id\": {id}, \"allow\": [\"*\"]}}\n")).collect();
        let folder = Folder::with_files(&[("new/users.csv", "id\nana"), ("new/docs.jsonl", &docs)]);
        json(&["init", &folder.join("kb")]);
        folder
    }

    fn shell(folder: &Folder, script: &str) -> (Option<i32>, String) {
        let mut shell = Command::new("sh");
        let Output { status, stderr, .. } =
            shell.args(["-c", script, BINARY]).current_dir(folder.path()).output().unwrap();
        (status.code(), String::from_utf8(stderr).unwrap())
    }

    fn items(folder: &Folder) -> u64 {
        json(&["matrix", &folder.join("kb"), "--summary"])["items"].as_u64().unwrap()
    }

    #[test]
    fn an_import_that_is_killed_while_writing_leaves_a_whole_knowledge_base() {
        let folder = old_and_new();
        let mut import = Command::new(BINARY);
        import.args(["import", "new", "--out", "kb", "--force"]).current_dir(folder.path());
        let mut import = import.stdout(Stdio::null()).spawn().unwrap();
        let is_writing = || {
            let mut beside = std::fs::read_dir(folder.path()).unwrap().flatten();
            beside.any(|entry| {
                !entry.path().ends_with("new") && entry.path().join("docs.jsonl").exists()
            })
        };
        while !is_writing() {
            assert!(import.try_wait().unwrap().is_none() || is_writing(), "nothing was written");
            std::thread::yield_now();
        }
        import.kill().unwrap();
        import.wait().unwrap();
        assert!([4, 20_000].contains(&items(&folder)));
    }

    #[test]
    fn a_write_that_runs_out_of_room_keeps_the_old_one_and_leaves_no_draft() {
        let folder = old_and_new();
        let (code, said) =
            shell(&folder, r#"trap "" XFSZ; ulimit -f 8; "$0" import new --out kb --force"#);
        assert!(code == Some(2) && said.contains("cannot write kb"), "{said}");
        assert_eq!((items(&folder), std::fs::read_dir(folder.path()).unwrap().count()), (4, 2));
    }

    #[test]
    fn a_place_that_cannot_be_written_is_named() {
        let folder = old_and_new();
        let (code, said) = shell(&folder, r#""$0" import kb --out new/users.csv/kb"#);
        assert!(code == Some(2) && said.contains("cannot write new/users.csv/kb"), "{said}");
        let (code, said) = shell(&folder, r#""$0" import kb --out copy > /dev/full"#);
        assert!(code == Some(2) && said.contains("No space left"), "{said}");
    }

    #[test]
    fn a_closed_pipe_does_not_spoil_an_import() {
        let folder = old_and_new();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut import = Command::new(BINARY);
        import.args(["import", "new", "--out", "kb", "--force"]).current_dir(folder.path());
        let output = import.stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr, items(&folder)),
            (Some(0), &[][..], 20_000)
        );
    }

    #[test]
    fn files_past_the_limits_are_refused_in_little_memory_and_time() {
        for table in ["docs.json", "docs.jsonl", "docs.csv", "docs.xlsx"] {
            let folder = Folder::with_files(&[("users.csv", "id\nana")]);
            std::fs::File::create(folder.join(table)).unwrap().set_len(3 << 30).unwrap();
            let script = r#"ulimit -d 500000; ulimit -t 30; RAYON_NUM_THREADS=2 "$0" check ."#;
            let (code, said) = shell(&folder, script);
            assert!(code == Some(2) && said.contains("too large"), "{table}: {said}");
        }
    }
}
