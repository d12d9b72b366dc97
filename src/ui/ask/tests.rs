use crate::answer::REFUSAL;
use crate::model::{Edit, Principal};
use crate::ui::command::Command;
use crate::ui::harness::{Drive, Window, open};
use crate::ui::panes::Pane;

fn asking(user: &str, question: &str) -> Window {
    let mut window = open("demo:enterprise");
    window.view_as(user);
    window.command(Command::Show(Pane::Ask));
    window.fill("Question", question);
    window.click("Send");
    window
}

#[test]
fn an_answer_goes_with_its_viewer_and_with_their_access() {
    let mut window = asking("omar", "What is the Halden settlement amount?");
    assert!(window.pane_text("Ask").contains("£410,000"));

    window.click("Replay the stages");
    assert!(window.pane_text("Replay").contains("settlement scores"));

    window.view_as("tom");
    assert!(!window.pane_text("Replay").contains("settlement scores"));
    let text = window.viewers_text();
    assert!(text.contains(REFUSAL) && !text.contains("£410,000"), "{text}");

    window.view_as("omar");
    window.click("Assistant options");
    window.click("Summarise the conversation");
    assert!(window.pane_text("Ask").contains("Summary of this conversation"));
    window.command(Command::Edit(Edit::Revoke {
        doc: "settlement".into(),
        who: Principal::parse("user:omar"),
    }));
    let text = window.viewers_text();
    assert!(text.contains("Written again") && !text.contains("£410,000"), "{text}");
}

#[test]
fn a_refused_question_is_asked_again_once_the_viewer_sees_more() {
    let mut window = asking("tom", "What is the Halden settlement amount?");
    let grant =
        |doc: &str, who| Command::Edit(Edit::Grant { doc: doc.into(), who: Principal::parse(who) });
    window.command(grant("settlement", "user:omar"));
    assert_eq!(window.viewers_text().matches(REFUSAL).count(), 1);
    window.command(grant("settlement", "user:tom"));
    assert!(window.pane_text("Ask").contains("£410,000"), "{}", window.pane_text("Ask"));
}

#[test]
fn a_citation_opens_its_passage_and_its_policy_opens_why() {
    let mut window = asking("tom", "What is the hotel limit?");
    window.click("Evidence: 1 citation");
    window.click("Why I can see it");
    assert!(window.pane_text("Why").contains("Travel policy"));
    assert!(!window.viewers_text().contains("standard class"));
    window.click("[travel]");
    assert!(window.viewers_text().contains("standard class"));
}

#[test]
fn a_draft_is_shared_only_once_confirmed_and_the_audit_says_so() {
    let mut window = asking("tom", "Draft a note about the travel policy");
    window.click("Share");
    window.command(Command::Show(Pane::Audit));
    assert!(!window.pane_text("Audit").contains("A draft from"));
    window.command(Command::Show(Pane::Ask));
    window.click("Confirm");
    window.command(Command::Show(Pane::Audit));
    window.command(Command::Reveal(crate::model::ItemIx(0)));
    let log = window.pane_text("Audit");
    for line in [
        "Question, Tom Becker: Draft a note",
        "Share, Tom Becker: A draft from travel",
        "Reveal, Tom Becker: The inspector read ceo-pay",
    ] {
        assert!(log.contains(line), "{log}");
    }
}

#[test]
fn an_example_in_the_empty_pane_is_answered() {
    let mut window = open("demo:kestrel");
    window.command(Command::Show(Pane::Ask));
    window.click("Summarise “Welcome to Kestrel”");
    assert!(window.pane_text("Ask").contains("a route planner"));
}
