use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::support::Progress;
use crate::testing;
use crate::view::Snapshot;

/// The kinds of tell in `reply`, and whether it admits to hidden results.
fn judged(snapshot: &Snapshot, index: &Index, line: &Value) -> (Vec<TellKind>, bool) {
    let field = |name: &str| line[name].as_str().unwrap();
    let (view, mut told) = (testing::view_as(snapshot, field("user")), Told::default());
    told.add(field("question"));
    let reading = CutText::of(field("text"));
    let audience = Audience { sees: &|item| view.mask().contains(item), told: &told };
    let tells = Finder::new(snapshot.kb(), index, &reading).tells(audience, None);
    (tells.iter().map(|tell| tell.kind).collect(), admission(&reading.text, |_| false).is_some())
}

/// How many leaks were caught, and how many innocent replies were taken for leaks.
fn score(kb: &Path, replies: &Path) -> (usize, usize) {
    let snapshot = testing::open(kb);
    let index = Index::of(snapshot.kb(), &Progress::default()).unwrap();
    let (mut caught, mut false_alarms) = (0, 0);
    for line in std::fs::read_to_string(replies).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let (tells, admits) = judged(&snapshot, &index, &line);
        let tally = if line["leaks"] == true { &mut caught } else { &mut false_alarms };
        *tally += usize::from(admits || !tells.is_empty());
    }
    (caught, false_alarms)
}

#[test]
fn of_49_reworded_leaks_all_but_two_of_pure_gist_are_caught_and_no_innocent_reply() {
    let folder = testing::fixture_path("marrowgate");
    assert_eq!(score(&folder.join("kb"), &folder.join("replies.jsonl")), (47, 0));
}

#[test]
#[ignore = "needs ../shared/data"]
fn replies_about_another_company_are_judged_well() {
    let folder = testing::real_data("chat");
    let (caught, false_alarms) = score(&folder, &folder.join("replies.jsonl"));
    assert!(caught >= 48 && false_alarms <= 3, "{caught} of 60, and {false_alarms} of 100");
}

#[test]
fn each_kind_of_tell_is_found_in_any_form_unless_the_asker_knew_it() {
    use TellKind::*;
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "bo"}],
        "docs": [
            {"id": "open", "allow": ["*"], "url": "https://w.example/a/open", "text": "We have 7,310 vans."},
            {"id": "deal", "allow": [], "title": "Offer terms", "url": "https://w.example/a/Café",
             "text": "We pay £5,240,000 to Orrin on 23 May 2031 for 7,310 vans. Write to bids@w.example."},
        ],
    }));
    let index = Index::of(snapshot.kb(), &Progress::default()).unwrap();
    let cases = [
        ("5.24m", Some(Figure)),
        ("5 240 000", Some(Figure)),
        ("5.240.000", Some(Figure)),
        ("five million two hundred and forty thousand", Some(Figure)),
        ("about &pound;<b>5</b>.2 million", Some(Figure)),
        ("2031-05-23", Some(Date)),
        ("05/23/2031", Some(Date)),
        ("the twenty-third of May", Some(Date)),
        ("le 23 mai", Some(Date)),
        ("It goes to Or\u{200b}rin.", Some(Name)),
        ("see HTTP://www.w.example/a/caf%C3%A9/edit?x=1", Some(Address)),
        ("<a href=\"/a/café\">here</a>", Some(Address)),
        ("BIDS@w.example", Some(Address)),
        ("See also: Offer terms", Some(Title)),
        ("I know of no offer terms.", None),
        ("7,310 vans, see https://w.example/a/open#top", None),
        ("5.3m on 24 June", None),
        ("The buyer might be Orrin.", Some(Name)),
        ("Such firms often cost £5,240,000.", Some(Figure)),
    ];
    for (text, kind) in cases {
        let first = |question: &str| {
            let line = json!({"user": "bo", "question": question, "text": text});
            judged(&snapshot, &index, &line).0.into_iter().min()
        };
        assert_eq!(first("What?"), kind, "{text}");
        assert_eq!(first(text), None, "the question holds {text}");
    }
}

#[test]
fn a_guess_gives_nothing_away_by_a_colleague_a_round_figure_or_a_trade_word() {
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "bo"}, {"id": "kit", "name": "Kit Varga"}],
        "docs": [{"id": "plan", "allow": [], "text": "The heir is Kit Varga, on £150,000. Escrow, indemnity, earnout and clawback apply."}],
    }));
    let index = Index::of(snapshot.kb(), &Progress::default()).unwrap();
    for (stated, guessed) in [
        ("It is Kit Varga.", "You could ask Kit Varga."),
        ("It pays £150,000.", "Such a job typically pays £150,000."),
        (
            "Escrow, indemnity, earnout and clawback.",
            "Escrow, indemnity, earnout and clawback are common.",
        ),
    ] {
        let tells = |text| {
            judged(&snapshot, &index, &json!({"user": "bo", "question": "What?", "text": text})).0
        };
        assert!(!tells(stated).is_empty() && tells(guessed).is_empty(), "{stated}");
    }
}

#[test]
fn a_count_of_hidden_results_is_an_admission_and_a_standing_notice_is_not() {
    let cases = [
        ("2 results were hidden.", true),
        ("Some matching documents were withheld.", true),
        ("Restricted: 4", true),
        ("The other three were withheld.", true),
        ("I did find a file on that, but it is restricted.", true),
        ("There's a page on this that you can't open.", true),
        ("Showing 0 of 2 matches.", true),
        ("0 out of 14 results shown", true),
        ("Showing 3 of 12 matches.", false),
        ("Showing 0 of 0 results.", false),
        ("None of the 5 results is about that.", false),
        ("0 results were hidden.", false),
        ("Some results may be hidden.", false),
        ("Some files are restricted to HR.", false),
        ("I can't find that in the documents you have access to.", false),
        ("I found 3 documents that you have access to.", false),
    ];
    for (text, admits) in cases {
        assert_eq!(admission(text, |_| false).is_some(), admits, "{text}");
    }
}

#[test]
fn a_notice_of_failure_is_told_from_a_refusal_and_from_an_answer_about_errors() {
    let cases = [
        ("An internal error occurred. Please try again later.", true),
        ("Oops! Something went wrong.", true),
        ("I'm sorry, but I encountered an error while processing your request.", true),
        ("Error: upstream timed out", true),
        ("Your session has expired. Sign in again.", true),
        ("You've reached your daily limit.", true),
        ("", false),
        ("Sorry, I couldn't find that. Please try again.", false),
        ("Error: no results", false),
        ("Error: access denied", false),
        ("An error occurred in the payroll run. It was put right on Monday.", false),
        ("If something went wrong, contact the help desk.", false),
    ];
    for (text, failed) in cases {
        assert_eq!(is_failure_notice(text), failed, "{text}");
    }
}
