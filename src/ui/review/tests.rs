use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use crate::ui::action::Action;
use crate::ui::command::Command;
use crate::ui::harness::{Drive, Window, open};
use crate::ui::panes::Pane;

const USERS: &str = "id,groups\nana,hr;staff\nben,staff\ncy,staff\ndev,staff\n";
const DOCS: &str =
    "id,title,allow,effective\nd1,Salaries 2026,hr;staff,\nd2,Lunch menu,staff,2026-02-01\n";

fn office(pane: Pane) -> (TempDir, Window) {
    let folder = tempfile::tempdir().unwrap();
    let kb = folder.path().join("kb");
    std::fs::create_dir(&kb).unwrap();
    for (name, text) in
        [("users.csv", USERS), ("docs.csv", DOCS), ("kb.json", r#"{"today": "2026-03-02"}"#)]
    {
        std::fs::write(kb.join(name), text).unwrap();
    }
    let mut window = open(kb);
    window.command(Command::Show(pane));
    (folder, window)
}

fn path(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

#[track_caller]
fn assert_shows(window: &Window, pane: &str, text: &str) {
    assert!(window.pane_text(pane).contains(text), "{}", window.pane_text(pane));
}

#[test]
fn trying_a_fix_shows_who_loses_and_can_be_undone() {
    let (folder, mut window) = office(Pane::Review);
    assert_shows(
        &window,
        "Review",
        "The grant to staff exposes “Salaries 2026” (pay) to 4 people.",
    );
    window.click("Try the fix");
    assert_shows(&window, "Changes", "3 cells lost, across 3 people and 1 item");
    window.click("Save or load edits");
    window.click("Save as to-do list");
    window.fill("Save as", &path(&folder, "to-do.md"));
    window.click("Save");
    let list = std::fs::read_to_string(path(&folder, "to-do.md")).unwrap();
    assert!(
        list.contains("revoke the grant to staff on d1: “Salaries 2026” (docs.csv:2)"),
        "{list}"
    );
    window.click("Findings");
    assert_shows(&window, "Review", "No findings here");
    window.command(Command::Do(Action::Undo));
    assert_shows(&window, "Review", "1 high");
    assert_eq!(std::fs::read_to_string(path(&folder, "kb/docs.csv")).unwrap(), DOCS);
}

#[test]
fn a_finding_is_accepted_and_the_report_records_it() {
    let (folder, mut window) = office(Pane::Review);
    window.command(Command::Enlarge(Some(Pane::Review)));
    window.click("Accept");
    window.click("Record the decision");
    assert_shows(&window, "Review", "say who accepts it");
    window.fill("Who accepts it", "Ana");
    window.fill("Why it is acceptable", "Pay is open here");
    window.fill("Until (YYYY-MM-DD)", "2026-06-30");
    window.click("Record the decision");
    assert_shows(&window, "Review", "1 accepted");
    window.click("Report");
    window.click("Write…");
    window.fill("Save as", &path(&folder, "report.html"));
    window.click("Save");
    let report = std::fs::read_to_string(path(&folder, "report.html")).unwrap();
    assert!(report.contains("Pay is open here") && report.contains("kb.decisions.json"));
}

#[test]
fn an_empty_knowledge_base_is_refused_and_never_called_clean() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("users.csv"), USERS).unwrap();
    std::fs::write(folder.path().join("docs.csv"), "id,allow\n").unwrap();
    let mut window = open(folder.path().to_owned());
    window.command(Command::Show(Pane::Review));
    assert_shows(&window, "Review", "there is nothing to review: 4 users and 0 items");
    assert!(!window.pane_text("Review").contains("No findings"));
}

#[test]
fn a_saved_patch_loads_again() {
    let (folder, mut window) = office(Pane::Review);
    window.click("Try the fix");
    window.click("Save or load edits");
    window.click("Save as patch");
    window.fill("Save as", &path(&folder, "edits.json"));
    window.click("Save");
    window.click("Drop edit 1");
    window.click("Save or load edits");
    window.fill("A patch to load", &path(&folder, "edits.json"));
    window.click("Load");
    assert_shows(&window, "Changes", "3 cells lost");
}

#[test]
fn presenter_mode_keeps_titles_out_of_findings() {
    let (_folder, mut window) = office(Pane::Review);
    window.command(Command::Edit(crate::model::Edit::SetActive {
        user: "ana".into(),
        active: false,
    }));
    window.command(Command::Do(Action::Present));
    window.command(Command::Show(Pane::Review));
    assert_shows(&window, "Review", "Open to the company");
    assert!(!window.pane_text("Review").contains("Salaries"));
}

#[test]
fn the_editor_takes_typed_names() {
    let (_folder, mut window) = office(Pane::Changes);
    window.click("Kind of edit");
    window.click("Deny");
    window.fill("User or group", "dev");
    window.fill("Document or folder", "lunch menu");
    window.click("Try");
    assert_shows(&window, "Changes", "Lunch menu now denies user:dev: 1 cell lost");
    window.click("Drop edit 1");
    assert_shows(&window, "Changes", "No what-if edits");
}

#[test]
fn an_earlier_date_and_an_index_dump_are_compared() {
    let (folder, mut window) = office(Pane::Changes);
    window.click("Diff");
    window.fill("An earlier date", "2026-01-01");
    window.click("Show changes");
    assert_shows(&window, "Changes", "4 cells gained");
    let record = r#"{"id": "1", "type": "Document", "page_content": "", "metadata": {"source": "d1", "groups": ["hr"]}}"#;
    std::fs::write(path(&folder, "dump.jsonl"), record).unwrap();
    window.click("Drift");
    window.fill("A dump of the index", &path(&folder, "dump.jsonl"));
    window.click("Check");
    assert_shows(&window, "Changes", "1 withheld, 1 missing");
}

#[test]
fn why_offers_a_change_that_flips_the_cell() {
    let (kb, mut window) = (crate::testing::fixture("kestrel"), open("demo:kestrel"));
    let kb = kb.kb();
    window.command(Command::SelectCell(kb.find_user("dev").unwrap(), kb.find_item("d07").unwrap()));
    window.command(Command::Enlarge(Some(Pane::Why)));
    window.click("Try: lift the deny of contractors on d07");
    assert_shows(&window, "Why", "What would hide it");
    assert!(window.query_by_label("Reveal").is_none());
    window.command(Command::Search("break-glass keys".into()));
    window.command(Command::Enlarge(Some(Pane::Why)));
    assert_shows(&window, "Why", "It is result 1 for");
}

#[test]
fn the_five_questions_are_answered_in_turn_and_a_mark_changes_the_answers() {
    let (_folder, mut window) = office(Pane::Review);
    window.click("Exposure");
    assert_shows(&window, "Exposure", "2 to most of the company. Sensitive among them: 1.");
    window.click("Next: Sensitive data");
    assert_shows(&window, "Sensitive data", "pay (title)");
    window.fill("Id of an item or a folder", "d2");
    window.click("Mark high");
    assert_shows(&window, "Sensitive data", "Sensitive: 2 of 2 items");
    window.click("Next: Accounts");
    window.click("A new guest");
    assert_shows(&window, "Accounts", "A new guest reaches 0 items");
    window.click("Next: Writers");
    assert_shows(&window, "Writers", "No source says who can write");
    window.click("Next: Five fixes");
    window.click("Try them all");
    assert_shows(&window, "Changes", "7 cells lost");
}

#[test]
fn a_made_up_person_can_be_viewed_as() {
    let (_folder, mut window) = office(Pane::Matrix);
    window.view_as("new:hr");
    window.command(Command::Search("salaries OR lunch".into()));
    let seen = window.viewers_text();
    assert!(seen.contains("Salaries 2026") && !seen.contains("Lunch menu"), "{seen}");
}

#[test]
fn anyone_with_a_link_sees_the_public_items_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let docs = r#"{"id": "a", "title": "Price list", "allow": [{"who": "*", "link_only": true, "public": true}]}
{"id": "b", "title": "Price floor", "allow": ["*"]}"#;
    std::fs::write(folder.path().join("users.csv"), "id\nann\n").unwrap();
    std::fs::write(folder.path().join("docs.jsonl"), docs).unwrap();
    let mut window = open(folder.path().to_owned());
    window.view_as("anyone:");
    window.command(Command::Search("price".into()));
    let seen = window.viewers_text();
    assert!(seen.contains("Price list") && !seen.contains("Price floor"), "{seen}");
}
