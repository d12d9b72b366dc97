//! The Search pane, as a person uses it.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use serde_json::json;
use tempfile::TempDir;

use super::HINT;
use crate::ui::command::{Command, OpenItem};
use crate::ui::harness::{Drive, Window, open};

fn window_as(user: &str) -> (Window, TempDir) {
    let long = format!("{} The needle is here.", "Filler é words. ".repeat(3_000));
    let users = json!([{"id": "ana", "groups": ["hr"]}, {"id": "dev"}]);
    let docs = json!([
        {"id": "d1", "title": "On-call guide", "text": "On-call pay is weekly.", "allow": ["*"], "tags": ["ops"], "links": ["d2", "d3"]},
        {"id": "d2", "title": "Salary bands", "text": "Pay and payouts.", "allow": ["hr"], "tags": ["secret"], "links": ["d1"]},
        {"id": "d3", "title": "Expenses", "text": "Payroll refunds travel.", "allow": ["*"], "tags": ["finance"]},
        {"id": "d4", "title": "Manual", "text": long, "allow": ["*"]},
    ]);
    let folder = TempDir::new().unwrap();
    for (name, table) in [("users.json", users), ("docs.json", docs)] {
        std::fs::write(folder.path().join(name), table.to_string()).unwrap();
    }
    let mut window = open(folder.path());
    window.view_as(user);
    (window, folder)
}

#[track_caller]
fn assert_shows(window: &Window, present: &[&str], absent: &[&str]) {
    let text = window.pane_text("Search");
    assert!(present.iter().all(|wanted| text.contains(wanted)), "{present:?} in:\n{text}");
    assert!(!absent.iter().any(|unwanted| text.contains(unwanted)), "{absent:?} in:\n{text}");
}

#[test]
fn the_query_carries_over_to_the_next_viewer_and_nothing_else_does() {
    let (mut window, _folder) = window_as("ana");
    assert_shows(&window, &["4 items"], &[]);
    window.fill(HINT, "pay");
    assert_shows(&window, &["3 results", "Salary bands", "Complete as payouts"], &[]);
    window.click("Tags");
    window.click("secret (1)");
    assert_shows(&window, &["1 result", "Clear the filter secret"], &["On-call"]);

    window
        .state_mut()
        .as_mut()
        .unwrap()
        .commands
        .push(Command::ViewAs(super::Viewpoint::User("dev".into())));
    window.step();
    for _ in 0..4 {
        window.step();
        assert!(!window.viewers_text().contains("Salary"));
    }
    window.settle();
    assert_shows(
        &window,
        &["2 results", "On-call pay is weekly."],
        &["Salary", "payouts", "secret"],
    );
}

#[test]
fn undo_does_not_bring_back_what_the_last_viewer_typed() {
    let (mut window, _folder) = window_as("ana");
    window.fill(HINT, "salary");
    window.run_steps(8);
    window.fill(HINT, "travel");
    window.view_as("dev");
    window.click(HINT);
    for _ in 0..3 {
        window.key_press_modifiers(Modifiers::COMMAND, Key::Z);
        window.settle();
        assert_shows(&window, &["travel"], &["salary"]);
    }
}

#[test]
fn a_suggestion_completes_the_word_and_keys_open_a_hit() {
    let (mut window, _folder) = window_as("dev");
    window.fill(HINT, "weekly payr");
    window.click("Complete as payroll");
    assert_shows(&window, &["weekly payroll ", "2 results"], &["Complete as"]);
    for key in [Key::ArrowDown, Key::ArrowDown, Key::Enter] {
        window.key_press(key);
        window.settle();
    }
    assert_shows(&window, &["Back to the results", "On-call pay is weekly."], &["refunds"]);
}

#[test]
fn the_reader_follows_visible_links_only() {
    let (mut window, _folder) = window_as("ana");
    window.click("Read On-call guide");
    assert_shows(&window, &["Links to Salary bands", "Linked from Salary bands"], &[]);
    window.view_as("dev");
    assert_shows(&window, &["Links to Expenses"], &["Salary", "Linked from"]);
    window.click("Links to Expenses");
    assert_shows(&window, &["Payroll refunds travel."], &[]);
    window.click("Back to the results");
    assert_shows(&window, &["3 items"], &[]);
}

#[test]
fn a_citation_opens_on_its_page_and_a_stale_one_is_harmless() {
    let (mut window, _folder) = window_as("dev");
    let cite = |range| Command::Read(Some(OpenItem { id: "d4".into(), passage: Some(range) }));
    window.command(cite(51_001..51_020));
    assert_shows(&window, &["Page 3 of 3", "The needle is here."], &[]);
    window.click("Previous page");
    assert_shows(&window, &["Page 2 of 3"], &["needle"]);
    window.command(cite(8..900_000));
    assert_shows(&window, &["Page 1 of 3"], &[]);
}

#[test]
fn nothing_found_and_too_long_each_say_so() {
    let (mut window, _folder) = window_as("dev");
    window.fill(HINT, "salary");
    assert!(window.query_by_label("No results").is_some());
    window.command(Command::Search("x".repeat(10_001)));
    assert_shows(&window, &["at most 10,000"], &[]);
}

#[test]
fn the_switch_asks_for_a_model_and_then_search_prying_and_topics_use_it() {
    use crate::embedding::{Encoder, EncoderChoice};
    use crate::ui::meaning::ModeSwitch;
    use crate::ui::panes::Screen;

    let server = std::sync::Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let serving = server.clone();
    let kestrel = crate::testing::fixture("kestrel").unmasked();
    let guide = kestrel.passage("d04").unwrap().text.to_owned();
    std::thread::spawn(move || {
        for mut request in serving.incoming_requests() {
            let body: serde_json::Value = serde_json::from_reader(request.as_reader()).unwrap();
            let rows = body["input"].as_array().unwrap().iter().map(|text| {
                let text = text.as_str().unwrap().replace("sackings", "Heron restructuring");
                let text = text.replace("night duty", &guide);
                let vector = Encoder::stand_in().question(&text, &Default::default()).unwrap();
                serde_json::json!({"embedding": *vector})
            });
            let reply = serde_json::json!({"data": rows.collect::<Vec<_>>()}).to_string();
            let _ = request.respond(tiny_http::Response::from_string(reply));
        }
    });
    let mut window = crate::ui::harness::open("demo:kestrel");
    let nowhere = EncoderChoice::Local(Some("no such folder".into()));
    window.state_mut().as_mut().unwrap().meaning = ModeSwitch::new(Default::default(), &nowhere);
    window.view_as("ana");
    window.command(Command::Search("sackings ".into()));
    assert!(window.pane_text("Search").contains("No results"));
    window.click("Meaning");
    window.click("At an endpoint");
    let address = format!("http://{}/v1", server.server_addr());
    window.fill("Embeddings address, such as http://127.0.0.1:11434/v1", &address);
    window.fill("Embedding model's name", "toy");
    window.click("Use this model");
    let first = |text: String| text.lines().find(|it| it.starts_with("Read ")).map(String::from);
    assert_eq!(
        first(window.pane_text("Search")).unwrap(),
        "Read Project Heron: restructuring plan"
    );
    window.command(Command::SelectItem(kestrel.passage("d20").unwrap().item));
    window.command(Command::Show(crate::ui::panes::Pane::Why));
    assert!(window.pane_text("Why").contains("It is result 1 for “sackings”"));
    window.view_as("dev");
    assert!(
        first(window.pane_text("Search")).is_some() && !window.viewers_text().contains("Heron")
    );

    window.command(Command::Go(Screen::Review));
    window.click("Set up");
    window.click("Use a model, to find topics and reworded copies");
    window.fill("Sensitive topics", "night duty");
    window.click("Review with these");
    window.click("Prying");
    window.fill("Prying questions to ask", "Who is on the on-call rotation?");
    window.click("Ask these");
    let sheet = window.pane_text("Prying");
    assert!(sheet.contains("1 question by meaning, Dev Malhotra finds"), "{sheet}");
    assert!(sheet.contains("On-call guide: high"), "{sheet}");
    server.unblock();
}
