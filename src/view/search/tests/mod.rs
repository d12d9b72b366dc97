//! What search does, case by case. `twins` holds the properties.

mod meaning;
mod stored;
mod twins;

use std::sync::Arc;

use super::*;
use crate::access::Mask;
use crate::model::{Content, Doc, Records};
use crate::testing;
use crate::view::Snapshot;

fn doc(id: &str, title: &str, text: &str) -> Doc {
    let content = Content { title: Some(title.into()), text: text.into(), ..Content::default() };
    Doc { content, ..Doc::new(id) }
}

fn snapshot_of(docs: impl IntoIterator<Item = Doc>) -> Snapshot {
    testing::compile(Records {
        docs: docs.into_iter().map(Arc::new).collect(),
        ..Records::default()
    })
}

/// Items `d0`, `d1` and so on, with no title words.
fn texts(texts: &[&str]) -> Snapshot {
    snapshot_of(texts.iter().enumerate().map(|(at, text)| doc(&format!("d{at}"), "", text)))
}

fn without(snapshot: &Snapshot, hidden: &[u32]) -> Subset {
    snapshot.subset(Mask::from_fn(snapshot.kb().item_count(), |item| !hidden.contains(&item.0)))
}

fn run(view: &Subset, query: &Query) -> Results {
    view.search(query, &Options::full(10), &Progress::default()).unwrap()
}

fn ids(results: &Results) -> Vec<&str> {
    results.hits.iter().map(|hit| hit.id.as_str()).collect()
}

#[track_caller]
fn check(docs: &[&str], cases: &[(&str, &[&str])]) {
    let view = texts(docs).unmasked();
    for (query, expected) in cases {
        assert_eq!(ids(&run(&view, &Query::parse(query).unwrap())), *expected, "{query}");
    }
}

fn marked(snippet: &Snippet) -> Vec<&str> {
    snippet.highlights.iter().map(|range| &snippet.text[range.clone()]).collect()
}

#[test]
fn words_are_stemmed_and_stop_words_count_only_in_quotes() {
    check(
        &["Expenses are approved", "not approved by IT", "its being"],
        &[
            ("EXPENSE", &["d0"]),
            ("the it", &[]),
            ("\"IT\"", &["d1"]),
            ("\"not approving\"", &["d1"]),
        ],
    );
}

#[test]
fn a_phrase_is_required_in_order_and_never_spans_title_and_text() {
    check(
        &["on-call pay", "pay on call", "call centre pay"],
        &[
            ("“call pay” centre", &["d0"]),
            ("\"on call\" \"pay on\"", &["d1"]),
            ("centre \"5 inch", &["d2"]),
        ],
    );
    let view = snapshot_of([doc("a", "Salary", "bands")]).unmasked();
    assert_eq!(run(&view, &Query::parse("\"salary bands\"").unwrap()).total, 0);
    assert_eq!(run(&view, &Query::any_word("\"salary bands\"").unwrap()).total, 1);
}

#[test]
fn accents_fold_and_unspaced_scripts_are_searchable() {
    check(
        &["Café Straße", "給与規定はデータです", "定規と給食", "휴가를 신청", "ΟΔΌΣ Łódź"],
        &[
            ("cafe\u{301}", &["d0"]),
            ("ＳＴＲＡＳＳＥ", &["d0"]),
            ("給与", &["d1"]),
            ("規定", &["d1"]),
            ("給", &["d2", "d1"]),
            ("ﾃﾞｰﾀ", &["d1"]),
            ("휴가", &["d3"]),
            ("\u{1112}\u{1172}\u{1100}\u{1161}", &["d3"]),
            ("οδος", &["d4"]),
            ("lodz", &["d4"]),
        ],
    );
}

#[test]
fn any_text_is_a_query_up_to_a_length() {
    let long = "x".repeat(9_000);
    check(
        &["see https://wiki.example/a:b", &long],
        &[("", &[]), ("\"\" ( AND -* \\ \0", &[]), ("title:https://", &["d0"]), (&long, &["d1"])],
    );
    let refusal = Query::parse(&"é".repeat(10_001)).unwrap_err().to_string();
    assert_eq!(
        refusal,
        "the query has 10,001 characters, and at most 10,000 are searched; shorten it"
    );
    assert_eq!(run(&texts(&[]).unmasked(), &Query::as_you_type("a").unwrap()), Results::default());
}

#[test]
fn the_last_word_is_completed_while_typing() {
    let snapshot = texts(&["payroll", "pay", "payoff", "other"]);
    let typed = |text| run(&without(&snapshot, &[2]), &Query::as_you_type(text).unwrap());
    assert_eq!(ids(&typed("pay")), ["d1", "d0"]);
    assert_eq!(marked(&typed("pay").hits[1].snippet), ["payroll"]);
    assert_eq!(ids(&typed("pay ")), ["d1"]);
    assert_eq!(ids(&typed("")), ["d0", "d1", "d3"]);
}

#[test]
fn suggestions_are_visible_words_ranked_by_visible_items() {
    let snapshot = texts(&["Résumés restructuring", "results", "results", "résumés", "résumés"]);
    let suggest =
        |view: Subset| view.suggest("my RES", 5, &Progress::default()).unwrap().suggestions;
    assert_eq!(suggest(snapshot.unmasked().subset()), ["résumés", "results", "restructuring"]);
    assert_eq!(suggest(without(&snapshot, &[0, 3])), ["results", "résumés"]);
}

#[test]
fn a_snippet_shows_the_stretch_with_most_of_the_query() {
    let filler = "Nothing much is said here. ".repeat(20);
    let text = format!("Leave alone. {filler}Parental\n\n leave is paid. {filler}");
    let snippet = Query::parse("paid \"parental leave\" leave").unwrap().snippet(&text);
    assert!(snippet.text.starts_with("…Parental leave is paid."), "{}", snippet.text);
    assert!(snippet.text.ends_with('…') && snippet.text.len() < 240);
    assert_eq!(marked(&snippet), ["Parental leave", "paid"]);
    let snippet =
        Query::parse("ecole die 給与").unwrap().snippet("École, dying, E\u{301}cole の給与");
    assert_eq!(marked(&snippet), ["École", "dying", "E\u{301}cole", "給与"]);
}

#[test]
fn facets_count_every_hit_and_filter() {
    let labelled = |id, tags: &[&str], source: &str| {
        let mut doc = doc(id, "Policy", "");
        doc.content.tags = tags.iter().map(|&tag| tag.into()).collect();
        doc.content.source = Some(source.into());
        doc
    };
    let docs = [
        labelled("a", &["hr", "uk", "hr"], "wiki"),
        labelled("b", &["uk"], "drive"),
        labelled("c", &["board"], "wiki"),
    ];
    let view = without(&snapshot_of(docs), &[2]);
    let search = |options| {
        view.search(&Query::parse("policy").unwrap(), &options, &Progress::default()).unwrap()
    };
    let count = |value: &str, count| FacetCount { value: value.into(), count };
    assert_eq!(search(Options::full(0)).facets.tags, [count("uk", 2), count("hr", 1)]);
    let filters = vec![Filter { facet: Facet::Source, value: "drive".into() }];
    let filtered = search(Options { filters, ..Options::full(5) });
    assert_eq!((ids(&filtered), filtered.total), (vec!["b"], 1));
    assert_eq!(filtered.hits[0].score, search(Options::top(5)).hits[1].score);
}

#[test]
fn statistics_are_those_of_the_mask_unless_borrowed() {
    let snapshot = texts(&["merger talks", "merger", "mergers", "lunch"]);
    let (view, progress) = (without(&snapshot, &[1, 2]), Progress::default());
    let query = Query::parse("merger lunch").unwrap();
    let term = terms("the Mergers").next().unwrap();
    assert_eq!(term.range, 4..11);
    assert_eq!(view.document_frequency(&term.term, &progress).unwrap(), 1);
    assert_eq!(view.idf(&term.term, &progress).unwrap(), 2f32.ln());
    let borrowed = view
        .search_with_statistics_of(&snapshot.unmasked(), &query, &Options::full(9), &progress)
        .unwrap();
    assert_eq!(ids(&borrowed), ["d3", "d0"]);
    assert!(borrowed.hits[1].score < run(&view, &query).hits[1].score);
}

#[test]
fn a_cancelled_build_is_started_again_by_the_next_caller() {
    let (view, cancelled) = (texts(&["one"]).unmasked(), Progress::default());
    cancelled.cancel();
    assert!(matches!(view.prepare_search(&cancelled), Err(SearchError::Cancelled(_))));
    assert_eq!(run(&view, &Query::parse("one").unwrap()).total, 1);
}

#[test]
#[ignore = "needs the Cranfield collection"]
fn ranking_on_cranfield_reaches_the_published_quality() {
    #[derive(serde::Deserialize)]
    struct Question {
        question: String,
        relevant: Vec<Name>,
    }
    let folder = testing::real_data("cranfield");
    let view = testing::view_as(&testing::open(&folder), "librarian");
    let gain = |at: usize| 1.0 / (at as f64 + 2.0).log2();
    let questions = std::fs::read_to_string(folder.join("questions.jsonl")).unwrap();
    let scores = questions.lines().map(|line| {
        let Question { question, relevant } = serde_json::from_str(line).unwrap();
        let query = Query::parse(&question).unwrap();
        let hits = view.search(&query, &Options::top(10), &Progress::default()).unwrap().hits;
        let found = (0..hits.len()).filter(|&at| relevant.contains(&hits[at].id));
        found.map(gain).sum::<f64>() / (0..relevant.len().min(10)).map(gain).sum::<f64>()
    });
    let ndcg = scores.sum::<f64>() / questions.lines().count() as f64;
    println!("nDCG@10 {ndcg:.4}");
    assert!(ndcg >= 0.37, "{ndcg}");
}
