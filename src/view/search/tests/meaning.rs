//! Search by meaning: exact, whole, and blind to what is hidden.

use proptest::prelude::*;

use super::*;
use crate::embedding::tests::Jittery;
use crate::embedding::{Encoder, dot};

const WORDS: [&str; 12] = [
    "pay", "plan", "leave", "board", "merger", "café", "給与", "zebra", "the", "office", "budget.",
    "vault.",
];

fn by(mode: SearchMode, encoder: &Encoder, text: &str) -> Query {
    Query::parse(text).unwrap().by(&mode.with(encoder.clone()))
}

fn phrase(random: &mut fastrand::Rng, most: usize) -> String {
    let words = (0..random.usize(1..=most)).map(|_| WORDS[random.usize(..WORDS.len())]);
    words.collect::<Vec<_>>().join(" ")
}

/// Some are long enough for several passages, and some are alike, so that scores tie.
fn random_world(random: &mut fastrand::Rng) -> (Subset, Vec<Doc>) {
    let docs = (0..random.usize(..40)).map(|at| {
        let text = phrase(random, if at % 9 == 0 { 500 } else { 3 });
        let mut doc = doc(&format!("d{at:02}"), &phrase(random, 1), &text);
        doc.content.tags = vec![phrase(random, 1).into()];
        doc
    });
    let (docs, share): (Vec<_>, _) = (docs.collect(), random.f32());
    let mask = Mask::from_fn(docs.len(), |_| random.f32() < share);
    let visible = mask.iter().map(|item| docs[item.index()].clone()).collect();
    (snapshot_of(docs).subset(mask), visible)
}

proptest! {
    #![proptest_config(testing::seeded(24))]

    #[test]
    fn hidden_items_change_no_bit_of_a_search_by_meaning(seed: u64) {
        let (random, progress) = (&mut fastrand::Rng::with_seed(seed), &Progress::default());
        let (view, visible) = random_world(random);
        let twin = snapshot_of(visible).unmasked();
        let [here, there] = [(); 2].map(|()| Jittery::default().encoder(None).unwrap());
        // Someone who sees everything may have searched first.
        if random.bool() {
            let everything = Mask::from_fn(view.corpus.kb.item_count(), |_| true);
            Subset::new(view.corpus.clone(), everything).prepare_vectors(&here, progress).unwrap();
        }
        for mode in [SearchMode::Meaning, SearchMode::Hybrid].repeat(4) {
            let quoted = if random.u8(..4) == 0 { format!(" \"{}\"", phrase(random, 1)) } else { String::new() };
            let text = phrase(random, 4) + &quoted;
            let mut options = Options::full(random.usize(..12));
            if random.u8(..4) == 0 {
                options.filters.push(Filter { facet: Facet::Tag, value: phrase(random, 1).into() });
            }
            let search = |view: &Subset, encoder: &Encoder| {
                serde_json::to_string(&view.search(&by(mode, encoder, &text), &options, progress).unwrap()).unwrap()
            };
            prop_assert_eq!(search(&view, &here), search(&twin, &there), "{:?} {}", mode, text);
        }
    }

    #[test]
    fn the_rankings_equal_those_of_a_plain_loop(seed: u64) {
        let (random, progress) = (&mut fastrand::Rng::with_seed(seed), &Progress::default());
        let ((view, _), encoder) = (random_world(random), Jittery::default().encoder(None).unwrap());
        let (text, limit) = (phrase(random, 4), random.usize(..12));
        let question = encoder.question(&text, progress).unwrap();
        let best = |own: &[f32]| own.chunks(question.len()).map(|it| dot(it, &question)).fold(f32::MIN, f32::max);
        let mut plain: Vec<_> = view.vectors(&encoder, progress).unwrap().iter().map(|(item, own)| (*item, best(own))).collect();
        let sort = |all: &mut Vec<(ItemIx, f32)>| all.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let found = |mode, limit| {
            let hits = view.search(&by(mode, &encoder, &text), &Options::top(limit), progress).unwrap().hits;
            hits.iter().map(|hit| (hit.item, hit.score)).collect::<Vec<_>>()
        };
        sort(&mut plain);
        prop_assert_eq!(&found(SearchMode::Meaning, limit)[..], &plain[..limit.min(plain.len())]);
        let by_words = found(SearchMode::Words, usize::MAX);
        let holders = |word: &str| view.search(&Query::parse(word).unwrap(), &Options::top(usize::MAX), progress).unwrap().hits;
        let words = text.split(' ').filter(|&word| word != "the");
        let rarity = |held: usize| (1.0 + ((plain.len() - held) as f32 + 0.5) / (held as f32 + 0.5)).ln();
        let words: Vec<_> = words.map(holders).map(|hits| (rarity(hits.len()), hits)).collect();
        let whole: f32 = words.iter().map(|it| it.0).sum();
        for (item, score) in found(SearchMode::Hybrid, usize::MAX) {
            let held: f32 = words.iter().filter(|it| it.1.iter().any(|hit| hit.item == item)).map(|it| it.0).sum();
            let worth = |ranking: &[(ItemIx, f32)]| ranking.iter().zip(11..).find(|it| it.0.0 == item).map(|(it, place)| (it.1, 1.0 / place as f32));
            let of_words = worth(&by_words).map_or(0.0, |(own, worth)| worth * held.max(own) / whole);
            prop_assert!((worth(&plain).unwrap().1 + of_words - score).abs() < 1e-5, "{}", text);
        }
    }
}

#[test]
fn the_snippet_of_a_long_item_is_the_passage_that_matched() {
    let filler = "Lunch is served in the canteen. ".repeat(80);
    let text = format!("{filler}{}{filler}", "Zebras graze beside the vault. ".repeat(30));
    let view = texts(&[&text, "Parking is free."]).unmasked();
    for mode in [SearchMode::Meaning, SearchMode::Hybrid] {
        let hit = run(&view, &by(mode, Encoder::stand_in(), "grazing zebras")).hits.remove(0);
        let [start, end] = hit.passage.unwrap();
        assert_eq!(hit.snippet.text, text[start..end]);
        assert!(start > 1000 && marked(&hit.snippet).contains(&"Zebras"));
    }
}

#[test]
fn only_visible_items_are_embedded_and_one_failure_gives_no_result() {
    let (snapshot, model) = (texts(&["pay plan", "secret merger", "poison"]), Jittery::default());
    let query = by(SearchMode::Hybrid, &model.encoder(None).unwrap(), "plan");
    assert_eq!(ids(&run(&without(&snapshot, &[1, 2]), &query)), ["d0"]);
    assert_eq!(model.take(), ["pay plan", "plan"]);
    let failed = snapshot.unmasked().search(&query, &Options::top(1), &Progress::default());
    assert!(matches!(failed, Err(SearchError::Embed(_))));
}

#[test]
fn a_stray_word_in_common_does_not_beat_the_meaning_but_a_whole_query_does() {
    let long = format!("{}Quote KS2291.", "Lunch is served in the canteen. ".repeat(35));
    let near = ["Redundancies: staffing cutbacks", "Redundancies: staffing", "Staffing cutbacks"];
    let others =
        [&long, "Anyone may park a bicycle in the shed", "Redundancies", "Cutbacks", "KS229"];
    let view = texts(&[&near[..], &others].concat()).unmasked();
    // The stand-in goes by the first five letters of a word, and the index by its stem.
    let first =
        |text| ids(&run(&view, &by(SearchMode::Hybrid, Encoder::stand_in(), text)))[0].to_owned();
    assert_eq!(first("anyone redundo staffo cutbao"), "d0");
    assert_eq!(first("KS2291"), "d3");
}

#[test]
fn a_hybrid_search_still_requires_a_quoted_phrase() {
    let view = texts(&["annual leave", "leave annual", "parking"]).unmasked();
    let total = |mode| run(&view, &by(mode, Encoder::stand_in(), "\"annual leave\"")).total;
    assert_eq!([SearchMode::Hybrid, SearchMode::Meaning].map(total), [1, 3]);
}
