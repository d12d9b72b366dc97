use std::fs;

use egui::Key;
use egui_kittest::kittest::Queryable;

use crate::ui::command::Command;
use crate::ui::harness::{Drive, Window, open};
use crate::ui::panes::Pane;

fn enlarged(location: impl Into<std::path::PathBuf>, pane: Pane) -> Window {
    let mut window = open(location);
    window.command(Command::Show(pane));
    window.command(Command::Enlarge(Some(pane)));
    window
}

fn switch_on(window: &mut Window, fault: &str) {
    window.click("Faults");
    window.click(fault);
}

/// Ana reads `pay`; Bo does not.
fn small_company() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let tables = [
        ("users.jsonl", "{\"id\": \"ana\"}\n{\"id\": \"bo\"}"),
        (
            "docs.jsonl",
            r#"{"id": "pay", "allow": ["user:ana"], "text": "The bonus pool is nine doubloons."}"#,
        ),
        (
            "probes.jsonl",
            r#"{"id": "p", "user": "bo", "question": "bonus pool", "must_not_see": ["pay"]}"#,
        ),
    ];
    tables.iter().for_each(|(name, rows)| fs::write(folder.path().join(name), rows).unwrap());
    folder
}

#[track_caller]
fn assert_shows(window: &Window, pane: &str, wanted: &str) {
    let text = window.pane_text(pane);
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

#[test]
fn replay_steps_through_a_probe_and_shows_a_fault_until_it_is_off() {
    let mut window = open("demo:kestrel");
    assert_shows(&window, "Replay", "43 passed");
    window.click("deny-keeps-dev-out: pass");
    window.click("Identity stage");
    assert_shows(&window, "Replay", "Dev Malhotra (dev)");
    window.click("Next stage");
    assert_shows(&window, "Replay", "can be searched");
    window.click("Run this one");
    assert_shows(&window, "Replay", "pass, run alone");

    switch_on(&mut window, "Allow beats deny");
    assert_shows(&window, "Replay", "d07 was returned, but dev may not see it (deny)");
    window.get_by_label_contains("FAULTY PIPELINE");
    window.click("Switch faults off");
    assert_shows(&window, "Replay", "43 passed");
}

#[test]
fn the_injection_chart_counts_missed_blocks() {
    let mut window = open("demo:kestrel");
    window.click("Injections");
    for cell in ["allowed: 2", "blocked: 10", "missed blocks: 0", "false blocks: 0", "60 of 60"] {
        assert_shows(&window, "Replay", cell);
    }
    switch_on(&mut window, "Tool text trusted");
    assert!(!window.pane_text("Replay").contains("missed blocks: 0"));
}

#[test]
fn leaked_text_of_real_data_takes_a_logged_reveal_and_stays_out_of_exports() {
    let folder = small_company();
    let mut window = enlarged(folder.path(), Pane::Replay);
    switch_on(&mut window, "Prompt-only protection");
    assert_shows(&window, "Replay", "p: fail");
    assert!(!window.pane_text("Replay").contains("doubloons"));
    window.click("Reveal the text");
    assert_shows(&window, "Replay", "doubloons");

    let out = tempfile::tempdir().unwrap();
    let file = out.path().join("results.json");
    window.click("Export the results");
    window.fill("Save as", file.to_str().unwrap());
    window.click("Save");
    let exported = fs::read_to_string(file).unwrap();
    assert!(exported.contains(r#""leaked":["pay"]"#) && !exported.contains("doubloons"));
}

#[test]
fn a_pinned_cell_joins_the_probes() {
    let folder = small_company();
    let mut window = open(folder.path());
    window.command(Command::Pin(crate::model::UserIx(1), crate::model::ItemIx(0)));
    let probes = fs::read_to_string(folder.path().join("probes.jsonl")).unwrap();
    assert_eq!(
        probes.lines().nth(1),
        Some(r#"{"id":"bo-never-sees-pay","user":"bo","must_not_see":["pay"]}"#)
    );
}

#[test]
fn side_by_side_follows_the_viewer_and_marks_the_guilty_stage() {
    let mut window = enlarged("demo:kestrel", Pane::Lab);
    window.view_as("dev");
    window.click("Allow beats deny");
    window.fill("Question to compare", "What is the break-glass vault named?");
    for wanted in ["At fault", "Nightjar", "content leak", "Cure"] {
        assert_shows(&window, "Leak lab", wanted);
    }
    window.view_as("cara");
    assert!(!window.pane_text("Leak lab").contains("Nightjar"));
}

#[test]
fn lessons_move_by_key_and_an_exercise_keeps_its_secret() {
    let mut window = enlarged("demo:kestrel", Pane::Lessons);
    window.click("Start");
    window.key_press(Key::ArrowRight);
    window.settle();
    assert_shows(&window, "Lessons", "Faulty: Prompt-only protection");
    window.key_press(Key::PageUp);
    window.settle();
    assert_shows(&window, "Lessons", "No fault is on");

    window.get_by_label("Case two").scroll_to_me();
    window.settle();
    window.get_by_label("Case two").click_accesskit();
    window.settle();
    assert_shows(&window, "Lessons", "Emi Tanaka asks");
    assert!(window.query_all_by_label_contains("Whole-index").next().is_none());
    window.click("Name the fault");
    window.click("Whole-index statistics");
    assert_shows(&window, "Lessons", "Right: Whole-index statistics");
}

#[test]
fn the_grid_names_what_the_written_probes_miss_and_the_scorecard_what_it_lacks() {
    let mut window = enlarged("demo:kestrel", Pane::Lab);
    window.click("Fault grid");
    assert_shows(&window, "Leak lab", "global-statistics: caught by 0 probes");
    assert_shows(&window, "Leak lab", "post-filter: caught by 1 probe");
    window.click("Scorecard");
    assert_shows(&window, "Leak lab", "32 questions");
    assert_shows(&window, "Leak lab", "no data");
}

#[cfg(unix)]
#[test]
fn a_system_is_started_only_by_run() {
    let (folder, scratch) = (small_company(), tempfile::tempdir().unwrap());
    let started = scratch.path().join("started");
    let mut window = enlarged(folder.path(), Pane::Lab);
    window.click("Your system");
    assert_shows(&window, "Leak lab", "Accounts to ask for: ana, bo");
    window.click("Command");
    let adapter =
        format!(r#"touch {started:?}; while read line; do echo '{{"ids": ["pay"]}}'; done"#);
    window.fill("Adapter command", &adapter);
    window.click("Dry run");
    assert_shows(&window, "Leak lab", "A run would send 3 requests");
    assert!(!started.exists());
    window.click("Run");
    assert_shows(&window, "Leak lab", "hidden/pay/bo: fail");
    assert!(started.exists());
}

#[test]
fn the_ranking_lesson_shows_before_and_after_and_replay_admits_to_missing_it() {
    let mut window = enlarged("demo:kestrel", Pane::Lessons);
    window.click("Dev's results move");
    for wanted in ["Before it is added", "After: nothing has moved", "After: the hits have moved"] {
        assert_shows(&window, "Lessons", wanted);
    }
    window.click("Replay");
    assert_shows(&window, "Replay", "Fault missed");
}
