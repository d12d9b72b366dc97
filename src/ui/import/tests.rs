use egui_kittest::kittest::Queryable;

use crate::testing::{fixture_path, open as open_folder};
use crate::ui::command::Command;
use crate::ui::harness::{Drive, open};
use crate::ui::panes::Pane;

#[test]
fn dropped_exports_go_through_coverage_and_people_to_a_saved_knowledge_base() {
    let scratch = tempfile::tempdir().unwrap();
    let (broken, kb) = (scratch.path().join("cut.json"), scratch.path().join("kb"));
    std::fs::write(&broken, r#"{"kind": "drive#fileList", "files": [{"id""#).unwrap();
    let mut window = open("demo:kestrel");
    window.command(Command::Import(vec![
        fixture_path("exports/drive"),
        fixture_path("exports/slack"),
        broken,
    ]));
    let sources = window.pane_text("Import");
    assert!(
        sources.contains("Google Drive: 17 items")
            && sources.contains("cut.json:  line 1: the file is cut short"),
        "{sources}"
    );

    window.click("Next");
    let coverage = window.pane_text("Import");
    assert!(coverage.contains("29% of Google Drive items have unknown permissions"), "{coverage}");
    assert!(
        coverage.contains("/files/offer-letter/permissions")
            && coverage.contains("A shortcut grants nothing")
    );

    window.click("Next");
    window.click("Keep slack:U0CY apart");
    window.click("Undo the choice for slack:U0CY");
    window.click("Join slack:U0CY to cy@larkspur.test");
    window.click("Next");
    window.click("Write");
    window.fill("Save as", kb.to_str().unwrap());
    window.click("Save");
    let written = open_folder(&kb);
    assert_eq!(written.kb().find_user("U0CY"), written.kb().find_user("cy@larkspur.test"));
    window.click("Write");
    assert!(window.query_by_label("Replace").is_some());
    window.click("Cancel");

    window.click("Show the matrix");
    window.view_as("cy@larkspur.test");
    window.command(Command::Search("senior pay".into()));
    assert!(window.viewers_text().contains("#pay-review"), "{}", window.viewers_text());
}

#[test]
fn an_empty_import_is_not_written() {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("files.json"), r#"{"kind": "drive#fileList"}"#).unwrap();
    let mut window = open("demo:kestrel");
    window.command(Command::Import(vec![scratch.path().into()]));
    window.click("4  Save");
    assert!(window.pane_text("Import").contains("no people and no items"));
    assert!(window.query_by_label("Write").is_none());
}

#[test]
fn an_answer_in_the_form_changes_the_coverage() {
    let mut window = open("demo:exports");
    window.command(Command::Enlarge(Some(Pane::Import)));
    window.click("3  Coverage");
    window.click("Coverage of Microsoft 365");
    assert!(window.pane_text("Import").contains("/items/insurance/permissions"));
    window.click("2  Choices");
    window.click("m365.hierarchical: yes");
    window.click("3  Coverage");
    let coverage = window.pane_text("Import");
    assert!(
        coverage.contains("/items/withheld/permissions") && !coverage.contains("insurance"),
        "{coverage}"
    );
}

#[test]
fn a_path_that_cannot_be_read_is_named_and_can_be_removed() {
    let mut window = open("demo:kestrel");
    window.command(Command::Import(Vec::new()));
    window.fill("Folder, zip, file or postgresql:// address", "no-such-export");
    window.click("Add");
    assert!(window.query_by_label("Next").is_none());
    window.click("Remove no-such-export");
    assert!(window.pane_text("Import").contains("Import what your company has"));
}

#[test]
fn exports_dropped_one_by_one_add_up_and_can_be_read_again() {
    let scratch = tempfile::tempdir().unwrap();
    let mut window = open(fixture_path("exports/drive"));
    window.command(Command::Import(vec![fixture_path("exports/slack")]));
    window.command(Command::Import(vec![scratch.path().into()]));
    let sources = window.pane_text("Import");
    assert!(sources.contains("Google Drive: 17") && sources.contains("Slack: 14"), "{sources}");

    let cut = r#"{"kind": "drive#fileList", "nextPageToken": "t", "files": [{"id": "new"}]}"#;
    std::fs::write(scratch.path().join("more.json"), cut).unwrap();
    window.click("Read the sources again");
    let sources = window.pane_text("Import");
    assert!(sources.contains("Google Drive: 18") && sources.contains("cut short"), "{sources}");
}

#[test]
fn single_suggestions_are_confirmed_together_and_a_saved_join_can_be_overridden() {
    let mut window = open("demo:exports");
    window.command(Command::Enlarge(Some(Pane::Import)));
    window.click("4  People");
    window.click("Join all 2 that have a single suggestion");
    window.click("Keep confluence:acct-cy apart");
    let people = window.pane_text("Import");
    assert!(people.contains("is bo@larkspur.test") && people.contains("is kept apart"), "{people}");
}

#[test]
fn an_answer_that_does_not_work_is_explained_beside_its_question() {
    let scratch = tempfile::tempdir().unwrap();
    let dump = r#"{"page_content": "Pay", "metadata": {"groups": ["hr"]}}"#;
    let choices = r#"{"mapping_format": 1, "choices": {"langchain.acl": "metadata.grups",}}"#;
    std::fs::write(scratch.path().join("dump.jsonl"), dump).unwrap();
    std::fs::write(scratch.path().join("choices.json"), choices).unwrap();
    let mut window = open("demo:kestrel");
    window.command(Command::Import(vec![scratch.path().into()]));
    assert!(window.pane_text("Import").contains("waits for 1 answer"));
    window.click("Next");
    assert!(window.pane_text("Import").contains("did you mean \"metadata.groups\""));
}

#[test]
fn the_guide_names_each_next_download_until_nothing_is_missing() {
    let mut window = open("demo:kestrel");
    window.command(Command::Import(Vec::new()));
    assert!(!window.pane_text("Your systems").contains("Site usage"));
    window.click("Microsoft 365");
    assert!(window.pane_text("Your systems").contains("Site usage"));

    let report = |name: &str| fixture_path("sources/reports/microsoft").join(name);
    window.command(Command::Import(vec![report("sharing.csv")]));
    let guide = window.pane_text("Your systems");
    assert!(
        guide.contains("Added each site's sharing report") && guide.contains("Pay Team"),
        "{guide}"
    );

    let rest = ["exportUsers_2026-3-2.csv", "GroupMembers_Pay_Team_2026-3-2.csv"];
    window.command(Command::Import(rest.map(report).into()));
    let guide = window.pane_text("Your systems");
    assert!(guide.contains("no open gap") && !guide.contains("Download users"), "{guide}");
}

#[test]
fn a_system_is_connected_to_from_the_guide_and_its_export_joins_the_import() {
    let server = std::sync::Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (address, serving) = (format!("http://{}", server.server_addr()), server.clone());
    std::thread::spawn(move || {
        for request in serving.incoming_requests() {
            let is_known = request.headers().iter().any(|it| it.value == "Bearer right");
            let list = match request.url().starts_with("/Users") {
                true => r#"{"id": "1", "userName": "ana@fen.test", "active": true}"#,
                false => r#"{"id": "g", "displayName": "Crew", "members": [{"value": "1"}]}"#,
            };
            let reply = format!(r#"{{"totalResults": 1, "Resources": [{list}]}}"#);
            let reply = tiny_http::Response::from_string(reply);
            request.respond(reply.with_status_code(if is_known { 200 } else { 401 })).unwrap();
        }
    });
    let scratch = tempfile::tempdir().unwrap();
    let (token, folder) = (scratch.path().join("token"), scratch.path().join("people"));
    let mut window = open("demo:kestrel");
    window.command(Command::Import(Vec::new()));
    window.click("A directory");
    window.click("Connect to SCIM");
    window.fill("SCIM address", &address);
    window.fill("Token file", token.to_str().unwrap());
    window.fill("Save in folder", folder.to_str().unwrap());

    std::fs::write(&token, "wrong\n").unwrap();
    window.click("Fetch");
    assert!(window.pane_text("Import").contains("the sign-in was refused"));
    assert!(!folder.exists());

    std::fs::write(&token, "right\n").unwrap();
    window.click("Fetch");
    window.click("Add to the import");
    let shown = window.pane_text("Import");
    assert!(shown.contains("Recognised: 1 person"), "{shown}");
    server.unblock();
}
