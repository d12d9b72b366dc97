//! Search equals an index of the visible items alone, and a scorer that has no index at all.

use proptest::prelude::*;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::query::Bm25Weight;

use super::super::analysis::{fold, spelling, words};
use super::super::layout::Layout;
use super::super::query::Pattern;
use super::*;

const WORDS: [&str; 20] = [
    "pay", "the", "plan", "pays", "of", "paying", "payroll", "plans", "café", "Cafe", "給", "与",
    "給与", "merger", "planet", "theory", "board", "pact", "zebra", "plum",
];

/// Early words are common and late ones rare, so that weights differ and pruning has work to do.
fn sentence(random: &mut fastrand::Rng, most: usize) -> String {
    let length = random.usize(..=most);
    let mut word = || WORDS[random.usize(..WORDS.len()).min(random.usize(..WORDS.len()))];
    (0..length).map(|_| word()).collect::<Vec<_>>().join(" ")
}

fn random_docs(random: &mut fastrand::Rng) -> Vec<Doc> {
    // Some worlds are large enough for postings to fill a block of 128.
    let count = if random.u8(..4) == 0 { 400 } else { random.usize(..40) };
    let docs = (0..count).map(|at| {
        let longest = if at % 16 == 0 { 70 } else { 8 };
        let mut doc = doc(&format!("d{at:03}"), &sentence(random, 2), &sentence(random, longest));
        doc.content.tags = sentence(random, 2).split_whitespace().map(Name::from).collect();
        doc.content.source = random.choice(["wiki", "drive"]).map(Name::from);
        doc
    });
    docs.collect()
}

fn random_query(random: &mut fastrand::Rng) -> Query {
    let mut text = sentence(random, 5);
    if random.u8(..3) == 0 {
        text = format!("\"{}\" {text}", sentence(random, 3));
    }
    if random.bool() {
        text.pop();
        Query::as_you_type(&text).unwrap()
    } else {
        Query::parse(&text).unwrap()
    }
}

/// A view with some of `docs` hidden, on any layout of the index, and the docs that it sees.
fn random_view(random: &mut fastrand::Rng, docs: Vec<Doc>) -> (Subset, Vec<Doc>) {
    let share = random.f32();
    let mask = Mask::from_fn(docs.len(), |_| random.f32() < share);
    let visible = mask.iter().map(|item| docs[item.index()].clone()).collect();
    let layout =
        Layout { segment_items: docs.len() / random.usize(1..8) + 1, threads: random.usize(1..=4) };
    let view = snapshot_of(docs).subset(mask);
    view.corpus.index.build(&view.corpus, layout, &Progress::default()).unwrap();
    (view, visible)
}

/// Each word of a text: its exact pattern, and its folded form.
fn read(text: &str) -> Vec<(Pattern, Name)> {
    words(text)
        .map(|word| (Pattern::of(&text[word.clone()]), fold(&spelling(&text[word]))))
        .collect()
}

fn accepts(pattern: &Pattern, (exact, folded): &(Pattern, Name)) -> bool {
    match (pattern, exact) {
        (Pattern::Completion { prefix, except }, Pattern::Term(term)) => {
            folded.starts_with(prefix.as_str()) && except.as_ref() != Some(term)
        }
        _ => pattern == exact,
    }
}

type ReadDoc<'a> = (&'a str, [Vec<(Pattern, Name)>; 2]);

/// Scores every document by reading it, and sorts them all.
fn plain_ranking<'a>(docs: &[ReadDoc<'a>], query: &Query) -> Vec<(&'a str, f32)> {
    let length = |doc: &ReadDoc| {
        doc.1.iter().flatten().filter(|word| matches!(word.0, Pattern::Term(_))).count()
    };
    let average = docs.iter().map(length).sum::<usize>().max(1) as f32 / docs.len().max(1) as f32;
    let count = |doc: &ReadDoc, patterns: &[Pattern]| {
        let runs = doc.1.iter().flat_map(|field| field.windows(patterns.len()));
        runs.filter(|run| patterns.iter().zip(*run).all(|(pattern, word)| accepts(pattern, word)))
            .count()
    };
    let mut scores = vec![0.0; docs.len()];
    let (mut any, mut all) = (vec![query.lists_everything; docs.len()], vec![true; docs.len()]);
    for (clause, &boost) in &query.clauses {
        let counts: Vec<_> = docs.iter().map(|doc| count(doc, &clause.patterns)).collect();
        let holders = counts.iter().filter(|&&count| count > 0).count();
        let weight =
            Bm25Weight::for_one_term(holders as u64, docs.len() as u64, average).boost_by(boost);
        for (at, &count) in counts.iter().enumerate() {
            scores[at] += weight
                .score(FieldNormReader::fieldnorm_to_id(length(&docs[at]) as u32), count as u32);
            any[at] |= count > 0;
            all[at] &= count > 0 || !clause.required;
        }
    }
    let found = (0..docs.len()).filter(|&at| any[at] && all[at]);
    let mut ranking: Vec<_> = found.map(|at| (docs[at].0, scores[at])).collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    ranking
}

proptest! {
    #![proptest_config(testing::seeded(40))]

    #[test]
    fn hidden_items_change_no_bit_of_a_search_or_a_suggestion(seed: u64) {
        let (random, progress) = (&mut fastrand::Rng::with_seed(seed), &Progress::default());
        let docs = random_docs(random);
        let (view, visible) = random_view(random, docs);
        let twin = snapshot_of(visible).unmasked();
        for _ in 0..12 {
            let query = random_query(random);
            let mut options = Options::full(random.usize(..12));
            if random.u8(..4) == 0 {
                options.filters.push(Filter { facet: Facet::Tag, value: WORDS[random.usize(..4)].into() });
            }
            let search = |view: &Subset| serde_json::to_string(&view.search(&query, &options, progress).unwrap()).unwrap();
            prop_assert_eq!(search(&view), search(&twin), "{:?}", query);
            let prefix: String = sentence(random, 1).chars().take(random.usize(1..4)).collect();
            let suggest = |view: &Subset| view.suggest(&prefix, 2, progress).unwrap();
            prop_assert_eq!(suggest(&view), suggest(&twin), "{}", prefix);
        }
    }

    #[test]
    fn pruned_search_equals_scoring_every_document(seed: u64) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let docs = random_docs(random);
        let (view, visible) = random_view(random, docs);
        let read_docs: Vec<_> = visible.iter().map(|doc| (doc.id.as_str(), [doc.label(), &doc.content.text].map(read))).collect();
        for _ in 0..12 {
            let (query, limit) = (random_query(random), random.usize(..6));
            let expected = plain_ranking(&read_docs, &query);
            let results = view.search(&query, &Options::top(limit), &Progress::default()).unwrap();
            let hits: Vec<_> = results.hits.iter().map(|hit| (hit.id.as_str(), hit.score)).collect();
            prop_assert_eq!(results.total, expected.len(), "{:?}", query);
            prop_assert_eq!(&hits[..], &expected[..limit.min(expected.len())], "{:?}", query);
        }
    }

    #[test]
    fn highlights_lie_on_characters_of_any_text(text in "([a-c給é\u{301}.\"] ?|\\s|\\PC){0,300}", typed in "([a-c給\" ]|\\PC){0,8}") {
        let snippet = Query::as_you_type(&typed).unwrap().snippet(&text);
        prop_assert!(marked(&snippet).iter().all(|marked| !marked.is_empty()));
        prop_assert!(snippet.highlights.is_sorted_by(|a, b| a.end <= b.start));
    }
}
