//! Input past a limit, and writes that are cut short, under the system's own caps.

use std::process::{Command, Output};

use crate::support::{Folder, json, run};

/// Two gigabytes of address space and twenty seconds of processor time.
const CAPPED: &str = "export RAYON_NUM_THREADS=2; ulimit -v 2000000; ulimit -t 20";
/// The system kills the process at the first byte that it writes to a file.
const KILLED_IN_A_WRITE: &str = "ulimit -c 0; ulimit -f 0";
/// The same write fails, as it does on a full disk.
const NO_ROOM: &str = "trap '' XFSZ; ulimit -f 0";

fn after(setup: &str, args: &[&str]) -> Output {
    let script = format!("{setup}; exec \"$0\" \"$@\"");
    let program = env!("CARGO_BIN_EXE_sightline");
    Command::new("sh").args(["-c", &script, program]).args(args).output().unwrap()
}

fn assert_refused(output: &Output, words: &str) {
    let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {said}", output.status);
    assert!(said.contains(words), "{said}");
}

#[test]
fn input_past_a_limit_is_refused_within_a_cap_on_memory_and_time() {
    let check = |name: &str, content: &str, length: u64| {
        let kb = Folder::with_files(&[("users.jsonl", r#"{"id": "ana"}"#), (name, content)]);
        let file = std::fs::File::options().write(true).open(kb.join(name)).unwrap();
        file.set_len(length.max(content.len() as u64)).unwrap();
        after(CAPPED, &["check", kb.path()])
    };
    assert_refused(&check("docs.json", "", 3 << 30), "the limit for a file");
    assert_refused(&check("docs.jsonl", "", 3 << 30), "the limit for one record");
    let rule = r#"{"not":"#.repeat(20_000) + r#""*""# + &"}".repeat(20_000);
    let doc = format!(r#"{{"id": "d", "rule": {rule}}}"#);
    assert_refused(&check("docs.jsonl", &doc, 0), "nested more than 64 deep");

    let asking =
        |command, text: &str| after(CAPPED, &[command, "demo:kestrel", "--as", "dev", text]);
    assert_refused(&asking("search", &"a ".repeat(6_000)), "at most 10,000");
    assert_refused(
        &asking("query", &format!("nodes{}", " | limit 5".repeat(101))),
        "at most 100 stages",
    );
}

#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_whole() {
    let folder = Folder::with_files(&[]);
    let (kb, report) = (folder.join("kb"), folder.join("report.html"));
    let import = ["import", "demo:exports", "--out", &kb, "--force"];
    assert_eq!(run(&import).code, 0);
    let review = json(&["review", &kb, "--fail-on", "never"]);
    let accept = |at: usize| {
        let finding = review["findings"][at]["id"].as_str().unwrap();
        vec!["accept", &kb, finding, "--by", "Ana", "--why", "Known", "--until", "2999-01-01"]
    };
    assert_eq!(run(&accept(0)).code, 0);
    folder.write("report.html", "the last report");

    for (args, file) in [
        (import.to_vec(), "kb/docs.jsonl"),
        (vec!["report", &kb, "--out", &report], "report.html"),
        (accept(1), "kb.decisions.json"),
    ] {
        let old = std::fs::read(folder.join(file)).unwrap();
        assert_eq!(after(KILLED_IN_A_WRITE, &args).status.code(), None, "{args:?}");
        assert_refused(&after(NO_ROOM, &args), "cannot write");
        assert_eq!(std::fs::read(folder.join(file)).unwrap(), old, "{args:?}");
    }
}

#[test]
fn a_full_device_is_an_error_and_a_closed_pipe_is_quiet() {
    assert_refused(
        &after("exec >/dev/full", &["matrix", "demo:kestrel"]),
        "cannot write the result",
    );

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_sightline"));
    let output = command.args(["matrix", "demo:kestrel"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}
