//! The built-in answerer: it quotes the sentences that best cover the question, or none.

use std::cmp::Reverse;
use std::ops::Range;

use super::words::{Terms, terms};
use crate::model::ItemIx;
use crate::support::sentences::sentences;
use crate::view::Passage;

/// What a term of the question is worth, by where it is found.
const IN_SENTENCE: usize = 10;
const IN_TITLE: usize = 8;
const ELSEWHERE: usize = 4;
/// The average worth below which a sentence is only near the subject.
const ENOUGH: usize = 6;

/// A sentence of one of the passages that the answerer was given.
pub struct Quote {
    pub passage: usize,
    pub range: Range<usize>,
    worth: usize,
}

/// The best sentence, and up to two that come close to it.
pub fn answer(asked: &Terms, passages: &[Passage]) -> Vec<Quote> {
    let mut quotes = relevant(asked, passages);
    let best = quotes.first().map_or(0, |quote| quote.worth);
    quotes.retain(|quote| quote.worth * 10 >= best * 9);
    quotes.truncate(3);
    quotes
}

/// Adds the sentences that answer by their meaning, from passages that are not quoted yet.
pub fn add_meant(quotes: &mut Vec<Quote>, meant: &[(ItemIx, Range<usize>)], passages: &[Passage]) {
    for (item, range) in meant {
        if let Some(passage) = passages.iter().position(|it| it.item == *item)
            && quotes.iter().all(|quote| quote.passage != passage)
        {
            quotes.push(Quote { passage, range: range.clone(), worth: 0 });
        }
    }
}

/// Whether each of these names comes up. If one does not, the passages are about somewhere or
/// someone else, however well the other words fit.
pub fn speak_of(names: &Terms, passages: &[Passage]) -> bool {
    let mut missing = names.clone();
    for text in passages.iter().flat_map(|passage| [passage.id, passage.title, passage.text]) {
        if !missing.is_empty() {
            missing = &missing - &terms(text);
        }
    }
    missing.is_empty()
}

/// Up to six sentences on a topic, in reading order.
pub fn outline(topic: &Terms, passages: &[Passage]) -> Vec<Quote> {
    let mut quotes = relevant(topic, passages);
    quotes.truncate(6);
    quotes.sort_by_key(|quote| (quote.passage, quote.range.start));
    quotes
}

/// The first of the sentences of `text` that share most with `wanted`.
pub fn closest_sentence(wanted: &Terms, text: &str) -> Range<usize> {
    let shared = |range: &Range<usize>| terms(&text[range.clone()]).intersection(wanted).count();
    sentences(text).into_iter().min_by_key(|range| Reverse(shared(range))).unwrap_or_default()
}

/// Best first; among equals, in order of retrieval and then of reading.
fn relevant(asked: &Terms, passages: &[Passage]) -> Vec<Quote> {
    let mut quotes = Vec::new();
    for (at, passage) in passages.iter().enumerate() {
        let asked_in = |text: &str| &terms(text) & asked;
        let found = sentences(passage.text).into_iter();
        let found: Vec<_> =
            found.map(|range| (asked_in(&passage.text[range.clone()]), range)).collect();
        let title = asked_in(passage.title);
        let anywhere: Terms =
            found.iter().flat_map(|(own, _)| own).chain(&title).cloned().collect();
        for (own, range) in found {
            let in_title = title.difference(&own).count();
            let elsewhere = anywhere.len() - own.len() - in_title;
            let worth = own.len() * IN_SENTENCE + in_title * IN_TITLE + elsewhere * ELSEWHERE;
            if worth >= asked.len().max(1) * ENOUGH {
                quotes.push(Quote { passage: at, range, worth });
            }
        }
    }
    quotes.sort_by_key(|quote| Reverse(quote.worth));
    quotes
}
