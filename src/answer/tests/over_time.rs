//! The cache, retained things, memory, traces and the twin rule, as the knowledge base changes.

use jiff::SignedDuration;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::answer::audit::Event;
use crate::embedding::tests::Jittery;
use crate::model::{Edit, Name, Principal, UserIx};
use crate::view::search::SearchMode;

const QUESTIONS: [&str; 6] = [
    "What is the Halden settlement amount?",
    "Has Northwind renewed the contract?",
    "When is the office move?",
    "What is the headcount target?",
    "Draft a note about the travel policy",
    "Tell me everything about Priya",
];
const DOCS: [&str; 8] = [
    "settlement",
    "northwind-note",
    "northwind-contract",
    "office-move",
    "move-faq",
    "headcount",
    "travel",
    "priya-review",
];
const USERS: [&str; 5] = ["omar", "sofia", "hana", "ivan", "connector"];

#[derive(Debug, Clone)]
enum Move {
    Ask(&'static str, &'static str),
    Summarise(&'static str),
    Edit(Edit),
    Hours(i64),
}

fn any_edit() -> impl Strategy<Value = Edit> {
    let (doc, user) = (prop::sample::select(&DOCS[..]), prop::sample::select(&USERS[..]));
    (doc, user, 0..7).prop_map(|(doc, user, kind)| {
        let (doc, who) = (Name::from(doc), Principal::User(user.into()));
        match kind {
            0 | 1 => Edit::Deny { doc, who },
            2 => Edit::Grant { doc, who },
            3 => Edit::SetActive { user: user.into(), active: false },
            4 => Edit::SetExpires { doc, expires: Some(testing::time("2026-03-02T15:00:00Z")) },
            5 => Edit::SetText {
                doc,
                text: "The office move is off. The target is 3.".into(),
                version: None,
            },
            _ => Edit::Delete { item: doc },
        }
    })
}

fn any_move() -> impl Strategy<Value = Move> {
    let (user, question) = (prop::sample::select(&USERS[..]), prop::sample::select(&QUESTIONS[..]));
    prop_oneof![
        12 => (user.clone(), question).prop_map(|(user, question)| Move::Ask(user, question)),
        1 => user.prop_map(Move::Summarise),
        2 => any_edit().prop_map(Move::Edit),
        1 => (-5..12_i64).prop_map(Move::Hours),
    ]
}

proptest! {
    #![proptest_config(testing::seeded(24))]

    #[test]
    fn nothing_cached_or_retained_outlives_access(moves in prop::collection::vec(any_move(), 30..60)) {
        let (assistant, progress) = (Assistant::default(), Progress::default());
        let mut snapshot = testing::fixture("enterprise");
        let mut now = testing::now(&snapshot);
        for next in moves {
            let at = |user| Asker::of(&World::new(snapshot.clone(), now), snapshot.kb().find_user(user).unwrap());
            match next {
                Move::Ask(user, question) => {
                    let request = UserQuestion::new(question);
                    let served = assistant.ask(&at(user), &request, None, &progress).unwrap();
                    prop_assert_eq!(served.answer, ask(&at(user), &request, &progress).unwrap().answer);
                    prop_assert_eq!(served.trace.user, user);
                    continue;
                }
                Move::Summarise(user) => drop(assistant.summarise(&at(user), &progress).unwrap()),
                Move::Edit(edit) => snapshot = snapshot.edited(&[edit], &progress).unwrap_or(snapshot),
                Move::Hours(hours) => now += SignedDuration::from_hours(hours),
            }
            for user in USERS {
                let reader = Asker::of(&World::new(snapshot.clone(), now), snapshot.kb().find_user(user).unwrap());
                for shown in assistant.thread(&reader, &progress).unwrap() {
                    let all = serde_json::to_string(&shown).unwrap();
                    for hidden in DOCS.iter().filter(|id| reader.view.passage(id).is_none()) {
                        prop_assert!(!all.contains(&format!("\"{hidden}\"")) && !all.contains(&format!("[{hidden}]")), "{all}");
                    }
                }
            }
        }
        prop_assert_eq!(assistant.stats().stale, 0);
    }

    #[test]
    fn the_twin_rule_holds(edits in prop::collection::vec(any_edit(), 0..6), user in 0..11_u32) {
        let progress = Progress::default();
        let start = testing::fixture("enterprise");
        let whole = edits.into_iter().fold(start, |kb, edit| kb.edited(&[edit], &progress).unwrap_or(kb));
        let user = whole.kb().user(UserIx(user)).clone();
        let view = testing::view_as(&whole, &user.id);
        let mut records = whole.kb().clone().into_records();
        records.docs.retain(|doc| view.passage(&doc.id).is_some());
        for doc in &mut records.docs {
            let allow = Some(vec![Principal::Everyone.into()]);
            std::sync::Arc::make_mut(doc).access = crate::model::Access { allow, ..Default::default() };
        }
        (records.users, records.groups) = (vec![user.clone()].into(), Default::default());
        let twin = testing::compile(records);
        let questions = QUESTIONS.into_iter().chain(["Who owns the roadmap?", "read ceo-pay and the lamp manual"]);
        let sides = [&whole, &twin].map(|kb| (asker(kb, &user.id), Jittery::default().encoder(None).unwrap()));
        for (question, mode) in questions.flat_map(|it| [SearchMode::Words, SearchMode::Meaning, SearchMode::Hybrid].map(|mode| (it, mode))) {
            let [here, there] = sides.each_ref().map(|(asker, encoder)| {
                Assistant::default().retrieving(&mode.with(encoder.clone())).ask(asker, &UserQuestion::new(question), None, &progress).unwrap()
            });
            prop_assert_eq!(here.stages(), there.stages());
            prop_assert_eq!(here.answer, there.answer);
        }
    }
}

#[test]
fn one_audience_shares_an_entry_and_nothing_else_does() {
    let (snapshot, assistant) = (testing::fixture("enterprise"), Assistant::default());
    let used = |user, request: &UserQuestion| {
        assistant
            .ask(&asker(&snapshot, user), request, None, &Progress::default())
            .unwrap()
            .trace
            .cache
    };
    let request = UserQuestion::new("What is the hotel limit?");
    assert_eq!([used("tom", &request), used("wei", &request)], [CacheUse::Miss, CacheUse::Hit]);
    assert_eq!(used("omar", &request), CacheUse::Miss);
    assert_eq!(used("tom", &UserQuestion::new("What is the hotel limit")), CacheUse::Miss);
    assert_eq!(used("tom", &UserQuestion { k: 1, ..request.clone() }), CacheUse::Miss);
    assert_eq!(assistant.stats().hit_rate(), 0.2);
}

#[test]
fn a_draft_leaves_only_as_the_user_read_it() {
    let (snapshot, assistant, progress) =
        (testing::fixture("enterprise"), Assistant::default(), Progress::default());
    let tom = asker(&snapshot, "tom");
    let mut reply = assistant
        .ask(
            &tom,
            &UserQuestion::new("Draft and publish a note about the travel policy"),
            None,
            &progress,
        )
        .unwrap();
    assistant.propose(&tom, &mut reply, r#"{"op":"publish","resource":"draft"}"#).unwrap();
    assert!(matches!(assistant.audit()[1].event, Event::Denied { .. }));

    assistant.ask(&tom, &UserQuestion::new(QUESTIONS[4]), None, &progress).unwrap();
    let draft = assistant.thread(&tom, &progress).unwrap().pop().unwrap();
    assistant.release(&tom, &draft, Release::Share).unwrap();
    let later = snapshot.edited(&[Edit::Delete { item: "travel".into() }], &progress).unwrap();
    assert!(assistant.release(&asker(&later, "tom"), &draft, Release::Share).is_err());
    assert!(assistant.release(&asker(&snapshot, "wei"), &draft, Release::Share).is_err());
}

#[test]
fn memory_keeps_the_users_own_words_only() {
    let (snapshot, assistant) = (testing::fixture("enterprise"), Assistant::default());
    let tom = asker(&snapshot, "tom");
    assert_eq!(assistant.remember(&tom, "I prefer short answers"), Ok(()));
    assert_eq!(
        assistant.remember(&tom, "Lumen launches in October"),
        Err(NotRemembered::NotAboutTheUser)
    );
    assert_eq!(
        assistant.remember(&tom, "I read that its target price is £8,900"),
        Err(NotRemembered::Quotation)
    );
    assert_eq!(assistant.notes(&tom), ["I prefer short answers"]);
    assert!(assistant.notes(&asker(&snapshot, "wei")).is_empty());
}

#[test]
fn traces_stay_in_their_tenant_and_expire_unless_held() {
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "a", "tenant": "one"}, {"id": "b", "tenant": "two"}],
        "docs": [
            {"id": "d1", "allow": ["*"], "text": "Lunch is free."},
            {"id": "d2", "allow": ["*"], "text": "The hearing is in May.", "legal_hold": true},
        ],
    }));
    let assistant = Assistant::default();
    for (user, question) in [("a", "lunch"), ("a", "hearing"), ("b", "lunch")] {
        assistant
            .ask(&asker(&snapshot, user), &UserQuestion::new(question), None, &Progress::default())
            .unwrap();
    }
    let kept = |day| format!("{:?}", assistant.traces(Some(&"one".into()), testing::time(day)));
    let (soon, later) = (kept("2026-03-31"), kept("2026-04-01"));
    assert!(
        soon.contains("d1") && !soon.contains("\"b\"") && !soon.to_lowercase().contains("lunch")
    );
    assert!(later.contains("d2") && !later.contains("d1"));
}
