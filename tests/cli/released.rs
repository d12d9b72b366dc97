//! What users saved with an earlier release still opens, whole.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Folder, command};

/// A scratch copy of the files, since some commands write to them.
struct Saved(Folder);

impl Saved {
    fn new() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-1");
        let folder = Folder::with_files(&[]);
        for file in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
            if file.file_type().is_file() {
                let name = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
                folder.write(name, std::fs::read(file.path()).unwrap());
            }
        }
        Self(folder)
    }

    #[track_caller]
    fn text(&self, code: i32, line: &str) -> String {
        let args = shlex::split(line).unwrap();
        let output = command().current_dir(self.0.path()).args(args).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.text(code, &format!("{line} --format json"))).unwrap()
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.join(name)).unwrap()
    }

    /// Gives the office one probe with a question.
    fn with_question(self) -> Self {
        let probe = json!({"id": "kept", "user": "ben", "question": "grievances", "must_not_see": ["notes"]});
        self.0.write("office/probes.jsonl", probe.to_string());
        self
    }
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}

#[test]
fn the_starter_keeps_its_matrix_and_probes() {
    let saved = Saved::new();
    assert_eq!(
        saved.text(0, "matrix starter --format csv"),
        "user,leave,pay-bands,runbook,welcome\n\
         ana,visible,visible,not_granted,visible\n\
         bo,visible,confidential,visible,visible\n\
         cy,not_granted,confidential,deny,visible\n"
    );
    assert_eq!(saved.json(0, "probe starter")["totals"]["passed"], 3);
}

#[test]
fn an_imported_folder_keeps_its_readers_text_and_unknowns() {
    let saved = Saved::new();
    assert_eq!(
        saved.text(0, "matrix imported --format csv"),
        "user,C1,C1/1772409600.000100,slack/pay/,slack/pay/1772409600.000200\n\
         U1,visible,visible,unresolved,unresolved\n\
         U2,visible,visible,unresolved,unresolved\n"
    );
    let found = saved.json(0, "search imported --as ben@office.test lunch");
    assert_eq!(found["hits"][0]["snippet"], "Lunch is at noon.");
}

#[test]
fn a_mapping_still_joins_its_account() {
    let saved = Saved::new();
    command()
        .current_dir(saved.0.path())
        .args(["import", "exports", "--mapping", "mapping.json", "--out", "again"])
        .output()
        .unwrap();
    assert_holds(&saved.read("again/users.jsonl"), &["ben@office.test", "slack:U2"]);
}

#[test]
fn rules_decisions_and_a_baseline_still_name_the_same_finding() {
    let saved = Saved::new();
    let review =
        |file| saved.json(0, &format!("review office --sensitivity sensitivity.json {file}"));
    let decided = &review("--decisions decisions.json")["findings"][0];
    let decisions: Value = serde_json::from_str(&saved.read("decisions.json")).unwrap();
    assert_eq!(decided["status"], "accepted");
    assert_eq!(decided["decision"], decisions["decisions"][0]);
    let compared = review("--baseline baseline.json");
    assert_eq!(compared["findings"][0]["id"], "company-wide-7b6da01abd1e");
    assert_eq!(
        (&compared["findings"][0]["status"], &compared["fixed"]),
        (&json!("open"), &json!([]))
    );
}

#[test]
fn a_patch_makes_every_edit() {
    assert_eq!(
        Saved::new().json(1, "diff office --patch patch.json")["changes"],
        json!([
            {"item": "notes", "gained": ["ben"], "lost": []},
            {"item": "pay", "gained": [], "lost": ["dev"]},
            {"item": "plan", "gained": [], "lost": ["ana", "ben", "cy", "dev"]},
        ])
    );
}

#[test]
fn pinned_probes_pass_until_their_cells_change() {
    let saved = Saved::new();
    assert_eq!(saved.json(0, "probe office")["totals"]["passed"], 2);
    saved.0.write("office/users.csv", "id,groups\nana,staff\nben,hr\n");
    assert_eq!(saved.json(1, "probe office")["totals"]["failed"], 2);
}

#[test]
fn probe_results_reach_the_report() {
    let saved = Saved::new();
    saved.text(0, "report office --probes results.json --out report.html");
    let parts = ["Against the target command", "content leak; got notes", "are untested"];
    assert_holds(&saved.read("report.html"), &parts);
}

#[test]
fn a_journal_gives_the_reply_of_a_target_that_is_gone() {
    let line = "probe office --target-cmd 'sh ad.sh' --resume journal.jsonl";
    assert_eq!(Saved::new().with_question().json(1, line)["probes"][0]["leaked"], json!(["notes"]));
}

#[test]
fn a_target_file_describes_the_same_request() {
    let request =
        Saved::new().with_question().text(0, "probe office --target target.yaml --dry-run");
    let parts =
        ["POST http://127.0.0.1:8123/ask", "Bearer $BEN_TOKEN", r#""question":"grievances""#];
    assert_holds(&request, &parts);
}

#[test]
fn a_course_shows_its_leak() {
    let saved = Saved::new();
    let outline = saved.text(0, "lessons office --course course.yaml");
    assert_holds(&outline, &["One cache for everyone (5 min)", "Ana asks first", "content leak"]);
}

#[test]
fn a_stored_index_gives_the_right_results() {
    let saved = Saved::new();
    for (user, total) in [("ana", 2), ("ben", 1)] {
        let line = format!("search office --as {user} 'band grievances'");
        let found = saved.json(0, &format!("{line} --index-dir index"));
        assert_eq!((&found["total"], &found), (&json!(total), &saved.json(0, &line)));
    }
}

#[test]
fn an_audit_file_is_added_to() {
    let saved = Saved::new();
    let before = saved.read("audit.jsonl");
    saved.text(0, "ask office --as ana grievances --audit audit.jsonl");
    let added: Value =
        serde_json::from_str(saved.read("audit.jsonl").strip_prefix(&before).unwrap()).unwrap();
    assert_eq!((&added["audit_format"], &added["question"]), (&json!(1), &json!("grievances")));
}
