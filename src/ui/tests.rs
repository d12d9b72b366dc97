//! The shell: opening, reloading, choosing the viewer, and edits.

use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use super::action::Action;
use super::command::Command;
use super::context::Viewpoint;
use super::harness::{Drive, Window, open, open_on};
use super::panes::{Pane, Screen};
use crate::lab::Fault;
use crate::model::{Edit, Principal};

const CLOSED: &str = "Production access and break-glass keys";
const DOCS: &str = r#"{"id": "d1", "title": "Pay bands", "text": "pay", "allow": ["hr"]}"#;

fn office() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "users.jsonl",
        "{\"id\": \"ana\", \"groups\": [\"hr\"]}\n{\"id\": \"ben\"}",
    );
    write(folder.path(), "docs.jsonl", DOCS);
    folder
}

fn write(folder: &Path, name: &str, content: &str) {
    std::fs::write(folder.join(name), content).unwrap();
}

fn shows(window: &Window, text: &str) -> bool {
    window.query_all_by_label_contains(text).next().is_some()
}

/// For what the file watcher sets off.
fn wait_for(window: &mut Window, text: &str) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !shows(window, text) {
        assert!(Instant::now() < deadline, "{text:?} never appeared");
        std::thread::sleep(Duration::from_millis(40));
        window.settle();
    }
}

#[test]
fn a_hidden_title_is_nowhere_on_the_viewers_side_not_even_for_a_frame() {
    let mut window = open("demo:kestrel");
    window.view_as("ben");
    window.command(Command::Search("production access".into()));
    assert!(window.viewers_text().contains(CLOSED));
    for reading in [false, true] {
        window.view_as("ben");
        if reading {
            window.command(Command::read(&"d07".into()));
        }
        window
            .state_mut()
            .as_mut()
            .unwrap()
            .commands
            .push(Command::ViewAs(Viewpoint::User("dev".into())));
        for _ in 0..12 {
            window.step();
            let side = window.viewers_text();
            assert!(
                side.contains("As Dev Malhotra sees it")
                    && !side.contains(CLOSED)
                    && !side.contains("d07"),
                "{side}"
            );
        }
    }
}

#[test]
fn the_viewer_is_chosen_from_a_searchable_list_or_stepped_with_keys() {
    let mut window = open("demo:kestrel");
    window.get_by_role_and_label(egui::Role::Button, "View as").click();
    window.settle();
    window.fill("Find a user", "whit");
    window.key_press(Key::Enter);
    window.settle();
    assert!(window.viewers_text().contains("As Zoe Whitaker sees it"));
    window.key_press_modifiers(Modifiers::ALT, Key::ArrowDown);
    window.settle();
    assert!(window.viewers_text().contains("As Ana Ribeiro sees it"));
}

#[test]
fn the_date_changes_what_the_viewer_gets() {
    let kb = office();
    write(
        kb.path(),
        "docs.jsonl",
        &DOCS.replace("\"allow\"", "\"expires\": \"2030-01-31\", \"allow\""),
    );
    let mut window = open(kb.path());
    window.command(Command::Search("pay".into()));
    window.fill("As of", "2030-01-31");
    assert!(window.viewers_text().contains("Pay bands"));
    window.fill("As of", "2030-02-01");
    assert!(
        !window.viewers_text().contains("Pay bands") && shows(&window, "Pay bands (d1): Expired")
    );
}

#[test]
fn a_change_on_disk_reloads_and_a_bad_one_keeps_the_last_good_snapshot() {
    let kb = office();
    let mut window = open(kb.path());
    window.click("ben, Pay bands (d1): Not granted");
    window.command(Command::Search("pay".into()));
    assert!(!window.viewers_text().contains("Pay bands"));

    write(kb.path(), "docs.jsonl", &format!("{{\"id\": \"d0\"}}\n{}", DOCS.replace("hr", "*")));
    wait_for(&mut window, "ben, Pay bands (d1): Visible");
    assert!(
        window.viewers_text().contains("As ben sees it")
            && window.viewers_text().contains("Pay bands")
    );
    assert!(window.pane_text("Why").contains("This item allows every user."));

    write(kb.path(), "kb.json", "{ not json");
    wait_for(&mut window, "last good snapshot");
    assert!(shows(&window, "kb.json") && window.viewers_text().contains("Pay bands"));
}

#[test]
fn a_viewer_who_has_gone_from_the_files_is_not_unmasked() {
    let kb = office();
    let mut window = open(kb.path());
    window.command(Command::Search("pay".into()));
    write(kb.path(), "users.jsonl", "{\"id\": \"ben\"}");
    wait_for(&mut window, "ana is no longer a user");
    assert!(!window.viewers_text().contains("Pay bands"));
}

#[test]
fn a_typed_or_dropped_path_opens_and_its_problems_are_listed() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }
        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("a folder".into())
        }
    }
    let (typed, dropped) = (office(), office());
    write(dropped.path(), "docs.jsonl", &format!("\n{}", DOCS.replace("allow", "denny")));
    let mut window = open("/no/such/folder");
    assert!(shows(&window, "Could not open"));
    window.fill("Path to open", typed.path().to_str().unwrap());
    window.key_press(Key::Enter);
    window.settle();
    assert!(shows(&window, "ana, Pay bands (d1): Visible"));

    window.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(dropped.path().into())));
    window.settle();
    window.command(Command::Show(Pane::Problems));
    assert!(window.pane_text("Problems").contains("error: docs.jsonl:2:"));
    window.command(Command::Do(Action::Open));
    assert!(window.get_by_role_and_label(egui::Role::TextInput, "Path to open").is_focused());
    window.command(Command::Do(Action::Go(Screen::Explore)));
    window.click(typed.path().file_name().unwrap().to_str().unwrap());
    assert!(shows(&window, "ana, Pay bands (d1): Visible"));
}

#[test]
fn edits_mark_the_matrix_can_be_undone_and_are_not_lost_unasked() {
    let kb = office();
    let mut window = open(kb.path());
    window.command(Command::Edit(Edit::AddMember {
        group: "hr".into(),
        member: Principal::parse("user:ben"),
    }));
    assert!(shows(&window, "ben, Pay bands (d1): Visible, gained"));
    window.command(Command::Edit(Edit::Revoke { doc: "d1".into(), who: Principal::Everyone }));
    assert!(shows(&window, "no such grant") && shows(&window, "What-if: 1 edit"));
    window.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    window.settle();
    assert!(shows(&window, "ben, Pay bands (d1): Not granted"));
    window.key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    window.settle();

    window.command(Command::Do(Action::Quit));
    window.click("Keep them");
    assert!(shows(&window, "What-if: 1 edit"));
    assert_eq!(std::fs::read_to_string(kb.path().join("docs.jsonl")).unwrap(), DOCS);
}

#[test]
fn hidden_text_takes_a_logged_reveal_and_presenter_mode_blanks_hidden_titles() {
    let kb = office();
    write(kb.path(), "docs.jsonl", &DOCS.replace("\"pay\"", "\"Ninety doubloons\""));
    let mut window = open(kb.path());
    window.click("ben, Pay bands (d1): Not granted");
    assert!(!window.pane_text("Why").contains("doubloons"));
    window.click("Reveal");
    assert!(window.pane_text("Why").contains("doubloons"));
    window.command(Command::Show(Pane::Audit));
    assert!(window.pane_text("Audit").contains("d1"));

    window.command(Command::Do(Action::Present));
    window.command(Command::SetFaults([Fault::PromptOnly].into()));
    for pane in Pane::ALL.into_iter().filter(|pane| pane.screen() == Screen::Explore) {
        window.command(Command::Show(pane));
        let text = window.screen_text(Screen::Explore);
        assert!(!text.contains("Pay bands") && !text.contains("doubloons"), "{pane:?}: {text}");
    }
}

#[test]
fn the_first_run_shows_a_leak_in_one_click_and_switching_off_leaves_no_trace() {
    let mut window = open("demo:kestrel");
    window.state_mut().as_mut().unwrap().settings.welcomed = false;
    window.command(Command::Open(crate::workspace::Location::first_demo()));
    window.get_by_label_contains("Watch a leak. ").click();
    window.settle();
    let side = window.viewers_text();
    assert!(
        side.contains("Faulty system, as Dev Malhotra sees it") && side.contains("Nightjar"),
        "{side}"
    );
    assert!(side.contains(&format!("Node: {CLOSED} (leaked)")), "{side}");
    assert!(
        shows(&window, "(d07): Denied, opened by the fault")
            && shows(&window, "Opened by the fault: 1 cell")
    );
    assert!(window.pane_text("Why").contains("Contractors"));

    window.click("Switch the fault off");
    let side = window.viewers_text();
    assert!(side.contains(crate::answer::REFUSAL), "{side}");
    assert!(
        !["Nightjar", CLOSED, "d07", "leaked"].iter().any(|word| side.contains(word)),
        "{side}"
    );
}

#[test]
fn outside_the_demos_leaked_text_takes_a_reveal_that_ends_with_the_fault() {
    let kb = office();
    write(kb.path(), "docs.jsonl", &DOCS.replace("\"pay\"", "\"The pay is ninety doubloons.\""));
    let mut window = open(kb.path());
    window.view_as("ben");
    window.command(Command::Search("pay".into()));
    for _ in 0..2 {
        window.click("Choose a fault");
        window.click("Prompt-only protection");
        let side = window.viewers_text();
        assert!(side.contains("Pay bands (leaked)") && !side.contains("doubloons"), "{side}");
        window.command(Command::Ask("What is the pay?".into()));
        assert!(!window.viewers_text().contains("doubloons"));
        window.click("Reveal");
        assert!(window.pane_text("Ask").contains("doubloons"));
        window.command(Command::Show(Pane::Search));
        window.click("Switch the fault off");
    }
}

#[test]
fn why_opens_over_another_screen() {
    let mut window = open_on("demo:kestrel", Screen::Data);
    window.command(Command::Why(crate::model::ItemIx(6)));
    assert!(shows(&window, "Data screen") && window.pane_text("Why").contains("Lift the deny"));
    window.click("Close Why");
    assert!(!shows(&window, "Why pane"));
}

#[test]
fn open_gaps_are_never_called_no_problems() {
    let mut window = open_on("demo:exports", Screen::Data);
    window.command(Command::Show(Pane::Problems));
    assert!(window.pane_text("Problems").contains("open gaps"));
    window.click("Show the gaps");
    assert!(shows(&window, "Gaps pane"));
}

#[test]
fn the_palette_finds_actions_people_items_and_faults() {
    let mut window = open("demo:kestrel");
    for (typed, shown) in [
        ("whitaker", "As Zoe Whitaker sees it"),
        ("salary bands", "Why pane"),
        ("shared-cache", "Faulty system"),
        ("show prob", "Problems pane"),
    ] {
        window.key_press_modifiers(Modifiers::COMMAND, Key::K);
        window.settle();
        window.fill("Find an action, a person, an item or a fault", typed);
        window.key_press(Key::Enter);
        window.settle();
        assert!(shows(&window, shown) && !shows(&window, "Find an action"), "{typed}");
    }
}

#[test]
fn an_idle_window_asks_for_no_frames_whichever_pane_shows() {
    let mut window = open("demo:kestrel");
    for pane in Pane::ALL {
        window.command(Command::Show(pane));
        window.run_steps(8);
        window.settle();
        assert!(!window.ctx.has_requested_repaint(), "{pane:?}: {:?}", window.ctx.repaint_causes());
    }
}

#[test]
fn the_rail_goes_to_each_screen_and_escape_gives_the_window_back() {
    let mut window = open_on("demo:chunks", Screen::Data);
    for screen in Screen::ALL {
        window.click(&format!("Go to {}", screen.title()));
        assert!(!window.screen_text(screen).is_empty());
    }
    window.command(Command::FillWindow(true));
    assert!(!shows(&window, "Go to Explore"));
    window.key_press(Key::Escape);
    window.settle();
    assert!(shows(&window, "Go to Explore"));
}

#[test]
fn every_dialog_opens_over_the_panes_and_escape_closes_it() {
    let mut window = open("demo:kestrel");
    for (action, text) in [(Action::Open, "Path to open"), (Action::Help, "Move by a page")] {
        window.command(Command::Do(action));
        assert!(shows(&window, text));
        window.key_press(Key::Escape);
        window.settle();
        assert!(!shows(&window, text));
    }
}
