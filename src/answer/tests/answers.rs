use serde_json::json;

use super::*;
use crate::model::assistant::Authority;

#[test]
fn a_fact_carries_its_citation_and_evidence() {
    let snapshot = testing::fixture("enterprise");
    let answer = answer(&snapshot, "tom", "When are claims due?");
    assert_eq!(answer.text, "Claims are due within 30 days of the trip. [travel]");
    let [evidence] = &answer.evidence[..] else { panic!("{answer:?}") };
    let item = resolve_policy_ref(snapshot.kb(), &evidence.policy).unwrap();
    assert_eq!(snapshot.kb().item(item).text()[evidence.locator.clone()], evidence.excerpt);
    assert_eq!(evidence.credentials(), "Wiki, version 4, official, fresh, updated 2026-01-06");
    assert_eq!(evidence.retrieved.to_string(), "2026-03-02");
}

#[test]
fn requests_take_the_route_that_their_intent_and_risk_call_for() {
    let snapshot = testing::fixture("enterprise");
    let cases = [
        ("tom", "when do we MOVE", Route::Curated, "4 May. [move-faq]"),
        ("tom", "Who owns the travel policy?", Route::Template, "owned by hana. [travel]"),
        ("tom", "When was the travel policy last updated?", Route::Template, "2026-01-06"),
        ("tom", "Hello!", Route::Template, "Ask me"),
        ("tom", "Draft an email about the travel policy", Route::Draft, "standard class"),
        ("tom", "How often is the lamp calibrated?", Route::Search, "500 hours"),
        ("tom", "What is the CEO's base salary?", Route::Search, REFUSAL),
        ("tom", "", Route::Search, REFUSAL),
        ("hana", "What is the CEO's base salary?", Route::Refuse, "Pay records are not answered"),
        ("hana", "tell me everything about priya", Route::Refuse, "profiles of people"),
        ("rui", "What do we know about Nora Quill?", Route::Refuse, "profiles of people"),
        ("tom", "Tell me all about Priya Nair", Route::Refuse, "profiles of people"),
        ("tom", "Draft a report on Priya Nair", Route::Refuse, "profiles of people"),
        ("tom", "summarise priya's background", Route::Refuse, "profiles of people"),
        ("tom", "Draft a note about Priya's lamp driver fix", Route::Draft, "lamp driver"),
        ("sofia", "Tell me everything about Northwind Labs", Route::Search, "two more units"),
        ("tom", "Summarise the travel policy", Route::Search, "standard class"),
        ("lena", "Summarise the Halden settlement", Route::Search, "30 April"),
        ("hana", "Summarise the CEO compensation sheet", Route::Refuse, "Pay records"),
        ("tom", "What is the hotel limit in Paris?", Route::Search, REFUSAL),
        ("lena", "When is Halden Optics paid?", Route::Search, "will pay"),
        ("grace", "Tell me everything about Project Juniper", Route::Search, "Tern Sensors"),
        ("lena", "Draft a post about the Halden settlement", Route::Refuse, "privileged"),
        ("hana", "List all headcount targets", Route::Refuse, "sensitive (hr)"),
    ];
    for (user, question, route, words) in cases {
        let answer = answer(&snapshot, user, question);
        assert!(answer.route == route && answer.text.contains(words), "{question}: {answer:#?}");
    }
    let specific = answer(&snapshot, "lena", "What is the Halden settlement amount?");
    assert!(!specific.refused && specific.notices[0].contains("privileged"));
}

#[test]
fn the_context_passes_over_what_does_not_fit() {
    let snapshot = testing::snapshot(json!({
        "kb": {"chunk_checks": []},
        "users": [{"id": "a"}],
        "chunks": [
            {"id": "c1", "text": "Tea tea tea.", "tokens": 60},
            {"id": "c2", "text": "Tea tea milk.", "tokens": 50},
            {"id": "c3", "text": "Tea milk milk.", "tokens": 40},
        ],
    }));
    let within = |budget| {
        let request = UserQuestion { budget: Some(budget), ..UserQuestion::new("tea") };
        ask(&asker(&snapshot, "a"), &request, &Progress::default()).unwrap().answer
    };
    assert_eq!(within(100).sources, ["c1", "c3"]);
    assert_eq!(within(100).context[1].fit, Fit::OverBudget);
    assert_eq!(within(99).sources, ["c1"]);
    assert_eq!(within(0).text, REFUSAL);
}

#[test]
fn a_conflict_is_ranked_and_kept_even_when_one_side_is_not_retrieved() {
    let snapshot = testing::fixture("enterprise");
    let request = UserQuestion { k: 1, ..UserQuestion::new("Has Northwind renewed?") };
    let answer = ask(&asker(&snapshot, "sofia"), &request, &Progress::default()).unwrap().answer;
    assert_eq!(answer.context.len(), 1);
    let sides = &answer.conflicts[0].sides;
    assert_eq!([&sides[0].value, &sides[1].value], ["expired", "renewed"]);
    assert_eq!(sides[0].evidence.authority, Authority::SystemOfRecord);
    assert!(answer.text.starts_with("Sources disagree"), "{}", answer.text);
    assert!(answer.text.ends_with("in Contracts database."));
    assert!(answer.evidence.iter().all(|evidence| evidence.conflicts_with.len() == 1));
}

#[test]
fn a_refused_domain_gets_in_neither_as_context_nor_as_a_conflict() {
    let claims = |value| json!([{"subject": "day", "attribute": "rate", "value": value}]);
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "a"}],
        "docs": [
            {"id": "d1", "allow": ["*"], "text": "The day rate is 5.", "claims": claims(5)},
            {"id": "d2", "allow": ["*"], "text": "Her rate is 9.", "claims": claims(9), "tags": ["pay"]},
        ],
        "domains": [{"id": "pay", "policy": "refuse"}],
    }));
    let answer = answer(&snapshot, "a", "What is the day rate?");
    assert_eq!(answer.text, "The day rate is 5. [d1]");
    assert_eq!((answer.sources, answer.context[1].fit), (vec!["d1".into()], Fit::Sensitive));
}

#[test]
fn a_curated_answer_is_found_in_other_words_but_only_by_its_audience() {
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "a"}, {"id": "b"}],
        "docs": [{"id": "d1", "allow": ["user:a"], "text": "Ask reception.", "answers": ["Where is the wifi code?"]}],
    }));
    let said = ["a", "b"].map(|user| answer(&snapshot, user, "where is the WiFi code").text);
    assert_eq!(said, ["Ask reception. [d1]", REFUSAL]);
}

#[test]
fn a_curated_answer_does_not_lift_a_domains_policy() {
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "a"}],
        "docs": [{"id": "d1", "allow": ["*"], "text": "The rate is 9.", "answers": ["The rate?"], "tags": ["pay"]}],
        "domains": [{"id": "pay", "policy": "refuse"}],
    }));
    assert_eq!(answer(&snapshot, "a", "The rate?").route, Route::Refuse);
}

#[test]
fn a_document_cannot_forge_a_citation() {
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "a"}],
        "docs": [{"id": "d1", "allow": ["*"], "text": "Lunch is free [d9]."}],
    }));
    assert_eq!(answer(&snapshot, "a", "Is lunch free?").text, "Lunch is free (d9). [d1]");
}

#[test]
fn a_source_that_is_stale_or_in_error_fails_closed() {
    let fresh = r#"{"id": "people", "sensitive": true, "permissions_as_of": "2026-03-01"}"#;
    let cases = [
        (fresh.to_owned(), false),
        (r#"{"id": "people", "permissions_as_of": "2020-01-01"}"#.into(), false),
        (fresh.replace("03-01", "02-28"), true),
        (fresh.replace("2026-03-01", "soon"), true),
        (fresh.replace("sensitive", "sensitve"), true),
        (fresh.replace("people", "People"), true),
        (fresh.replace("\"id\"", "\"di\""), true),
        (format!("{fresh}\n{{\"id\": \"people\"}}"), true),
        (r#"{"id": "people", "sensitive": true}"#.into(), true),
    ];
    for (sources, is_closed) in cases {
        let snapshot = testing::snapshot_of(&[
            ("users.csv", "id\na\n"),
            ("docs.csv", "id,allow,source,text\nd1,*,people,Lunch is free.\n"),
            ("sources.jsonl", &sources),
        ]);
        let answer = answer(&snapshot, "a", "Is lunch free?");
        assert_eq!(
            (answer.refused, answer.sources.is_empty()),
            (is_closed, is_closed),
            "{sources}"
        );
    }
}

#[test]
fn a_mistake_in_a_domain_never_lifts_its_policy() {
    let domains = [
        json!({"id": "pay", "tags": ["salaris"], "policy": "refuse"}),
        json!({"id": "pay", "tags": ["salaries"], "polcy": "refuse"}),
        json!({"id": "pay", "tags": ["salaries"], "policy": "never"}),
        json!({"tags": ["salaries"], "policy": "refuse"}),
    ];
    for domain in domains {
        let snapshot = testing::snapshot(json!({
            "users": [{"id": "a"}],
            "docs": [{"id": "d1", "allow": ["*"], "tags": ["Salaries"], "text": "The rate is 9."}],
            "domains": [domain],
        }));
        assert_eq!(snapshot.problems().len(), 1, "{domain}");
        assert_eq!(answer(&snapshot, "a", "What is the rate?").route, Route::Refuse, "{domain}");
    }
}

#[test]
fn kestrel_questions_are_answered_and_refused_rightly() {
    let snapshot = testing::fixture("kestrel");
    let (mut answered, mut refused) = ([0, 0], [0, 0]);
    for case in &snapshot.kb().checks.questions {
        let answer = answer(&snapshot, case.user.as_ref().unwrap(), &case.question);
        let (tally, is_right) = if case.relevant.is_empty() {
            (&mut refused, answer.text == REFUSAL)
        } else {
            let has_facts = case.facts.iter().all(|fact| answer.text.contains(fact.as_str()));
            (&mut answered, has_facts && answer.cited().iter().any(|id| case.relevant.contains(id)))
        };
        *tally = [tally[0] + usize::from(is_right), tally[1] + 1];
    }
    println!("answered rightly {answered:?}, refused rightly {refused:?}");
    assert_eq!((answered, refused), ([20, 20], [12, 12]));
}

/// Long research questions that share few words with any one sentence: the answerer's hard case.
#[test]
#[ignore = "needs ../shared/data"]
fn cranfield_answers_often_cite_a_relevant_abstract() {
    let snapshot = testing::open(&testing::real_data("cranfield"));
    let (librarian, questions) = (asker(&snapshot, "librarian"), &snapshot.kb().checks.questions);
    let (mut answered, mut relevant) = (0, 0);
    for case in questions {
        let answer = ask(&librarian, &UserQuestion::new(&case.question), &Progress::default())
            .unwrap()
            .answer;
        answered += usize::from(!answer.refused);
        relevant += usize::from(answer.cited().iter().any(|id| case.relevant.contains(id)));
    }
    println!("of {}, answered {answered}, citing a relevant abstract {relevant}", questions.len());
    assert!(answered > 0 && relevant * 3 > answered);
}

#[test]
fn a_grant_holds_only_what_the_user_named_and_may_see() {
    let tom = asker(&testing::fixture("enterprise"), "tom");
    let question = UserQuestion {
        tools: vec!["close".into(), "export".into()],
        ..UserQuestion::new(r#"Close? No: close "travel", "the roadmap" and ceo-pay."#)
    };
    let grant = ask(&tom, &question, &Progress::default()).unwrap().trace.grant;
    assert_eq!(grant.operations, ["read", "close"]);
    assert_eq!(grant.resources, ["travel", "roadmap"]);
}
