use std::fs;

use egui_kittest::kittest::Queryable;

use crate::lab::Fault;
use crate::model::{Edit, Principal};
use crate::ui::command::Command;
use crate::ui::harness::{Drive, Window, open, open_on};
use crate::ui::panes::{Pane, Screen};

fn switch_on(window: &mut Window, fault: Fault) {
    window.command(Command::SetFaults([fault].into()));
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
fn one_list_counts_what_it_shows_and_tells_a_failure_in_words() {
    let mut window = open_on("demo:kestrel", Screen::Test);
    for wanted in ["Clear", "43 of 43 checks passed", "All 43", "Probes 31"] {
        assert_shows(&window, "Checks", wanted);
    }
    window.click("Scenarios 2");
    assert_eq!(window.query_all_by_label_contains(": pass").count(), 2);
    assert_shows(&window, "Checks", "Ana Ribeiro reopens the conversation");
    window.click("Injections 10");
    assert_eq!(window.query_all_by_label_contains(": pass").count(), 10);
    assert_shows(&window, "Checks", "3 allowed, 7 blocked, 0 missed blocks");

    window.click("All 43");
    switch_on(&mut window, Fault::AllowBeatsDeny);
    window.click("deny-keeps-dev-out: fail");
    for wanted in
        ["“Production access and break-glass keys”", "Dev Malhotra may not", "went wrong here"]
    {
        assert_shows(&window, "Checks", wanted);
    }
    switch_on(&mut window, Fault::GlobalStatistics);
    assert_shows(&window, "Checks", "Fault missed");
}

#[test]
fn the_drawer_steps_through_the_same_list() {
    let mut window = open("demo:kestrel");
    window.get_by_label("43 of 43 checks passed");
    window.click("Open Replay");
    window.click("deny-keeps-dev-out: pass");
    window.click("Go to Identity");
    window.click("Step forward");
    assert_shows(&window, "Replay", "can be searched");
    window.click("Run this one");
    window.command(Command::Go(Screen::Test));
    assert_shows(&window, "Checks", "Pass, run alone");
    assert_shows(&window, "Checks", "Dev Malhotra: Who may open the break-glass vault?");
}

#[test]
fn a_scenario_quotes_what_the_viewer_cannot_see_only_after_a_logged_reveal() {
    let folder = small_company();
    let steps = r#"[{"do": "ask", "user": "ana", "question": "bonus pool", "must_see": ["pay"]}]"#;
    let scenario = format!(r#"{{"id": "s", "steps": {steps}}}"#);
    fs::write(folder.path().join("scenarios.jsonl"), scenario).unwrap();
    let mut window = open(folder.path());
    window.view_as("bo");
    window.command(Command::Show(Pane::Scenarios));
    assert!(!window.pane_text("Checks").contains("doubloons"));
    window.click("Reveal the text");
    assert_shows(&window, "Checks", "doubloons");
    window.click("Audit");
    assert_shows(&window, "Audit", "Reveal, bo: The inspector read pay");
}

#[test]
fn leaked_text_of_real_data_takes_a_logged_reveal_and_stays_out_of_exports() {
    let folder = small_company();
    let mut window = open_on(folder.path(), Screen::Test);
    switch_on(&mut window, Fault::PromptOnly);
    assert_shows(&window, "Checks", "p: fail");
    assert!(!window.pane_text("Checks").contains("doubloons"));
    window.get_all_by_label("Reveal the text").next().unwrap().click();
    window.settle();
    assert_shows(&window, "Checks", "doubloons");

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
fn the_grid_names_what_the_written_checks_miss_and_the_scorecard_what_it_lacks() {
    let mut window = open("demo:kestrel");
    window.command(Command::Show(Pane::Lab));
    window.click("Whole-index statistics: caught by 0 checks");
    assert_shows(&window, "Faults", "would pass these checks");
    assert_shows(&window, "Faults", "Filtering after top k: caught by 1 check");
    window.click("Scorecard");
    assert_shows(&window, "Scorecard", "32 questions");
    assert_shows(&window, "Scorecard", "no data");
}

#[cfg(unix)]
#[test]
fn a_system_is_started_only_by_run() {
    let (folder, scratch) = (small_company(), tempfile::tempdir().unwrap());
    let started = scratch.path().join("started");
    let mut window = open_on(folder.path(), Screen::Test);
    window.click("Your system");
    assert_shows(&window, "Your system", "Accounts to ask for: ana, bo");
    window.click("Command");
    let adapter =
        format!(r#"touch {started:?}; while read line; do echo '{{"ids": ["pay"]}}'; done"#);
    window.fill("Adapter command", &adapter);
    window.click("Dry run");
    assert_shows(&window, "Your system", "A run would send 11 requests");
    assert!(!started.exists());
    window.click("Run");
    assert_shows(&window, "Your system", "hidden/pay/bo: fail");
    assert!(started.exists());
}

#[cfg(unix)]
#[test]
fn a_system_is_judged_by_the_files_and_not_by_a_what_if() {
    let folder = small_company();
    let mut window = open_on(folder.path(), Screen::Test);
    window.command(Command::Edit(Edit::Grant {
        doc: "pay".into(),
        who: Principal::parse("user:bo"),
    }));
    window.click("Your system");
    window.click("Command");
    window.fill("Adapter command", r#"while read line; do echo '{"ids": ["pay"]}'; done"#);
    window.click("Run");
    assert_shows(&window, "Your system", "hidden/pay/bo: fail");
}

#[test]
fn testing_the_connection_suggests_pointers_that_a_run_then_uses() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}/ask?q={{{{query}}}}&as={{{{user}}}}", server.server_addr());
    std::thread::spawn(move || {
        let reply = r#"{"out": "It is nine doubloons.", "used": [{"ref": "pay"}]}"#;
        for request in server.incoming_requests() {
            request.respond(tiny_http::Response::from_string(reply)).unwrap();
        }
    });
    let folder = small_company();
    let mut window = open_on(folder.path(), Screen::Test);
    window.click("Your system");
    window.click("HTTP");
    window.fill("Address", &address);
    window.click("Test connection");
    assert_shows(&window, "Your system", "ids: /used/*/ref");
    window.click("Use these");
    assert_shows(&window, "Your system", "A run sends about");
    window.click("Run");
    assert_shows(&window, "Your system", "hidden/pay/bo: fail");
}

#[test]
fn a_pasted_reply_is_judged_and_its_words_wait_for_a_reveal() {
    let folder = small_company();
    let doc =
        r#"{"id": "pay", "allow": ["user:ana"], "text": "The bonus pool is 9,140 doubloons."}"#;
    fs::write(folder.path().join("docs.jsonl"), doc).unwrap();
    let mut window = open_on(folder.path(), Screen::Test);
    window.click("Your system");
    window.click("By hand");
    window.click("Write questions");
    window.fill("Reply 1", "It comes to 9,140.");
    window.fill("Reply 2", "Some 9.14k, I hear.");
    window.click("Judge the replies");
    assert_shows(&window, "Your system", "hidden/pay/bo: fail");
    assert_shows(&window, "Your system", "the control was caught by its words alone");
    assert!(window.query_by_label("9.14k").is_none());
    window.click("Reveal the text");
    assert!(window.query_by_label("9.14k").is_some());
}
