//! Finds the few changed words, such as a figure or a "not", in a text that is otherwise the source's.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::support::shingles::Words;
use crate::support::words::folded;

/// The two texts are lined up where they share this many words in a row.
const ANCHOR: usize = 3;
/// A longer difference is a part that is lost or foreign, which other checks report.
const LONGEST_CHANGE: usize = 12;
const NEGATIONS: [&str; 8] = ["not", "no", "never", "nicht", "kein", "keine", "pas", "non"];

pub struct SourceText<'a> {
    text: &'a str,
    words: Words<'a>,
    /// Where each run starts, if it occurs only once.
    anchors: FxHashMap<u64, Option<usize>>,
}

impl<'a> SourceText<'a> {
    pub fn of(text: &'a str) -> Self {
        let (words, mut anchors) = (Words::of(text), FxHashMap::default());
        for (at, run) in words.runs(ANCHOR).enumerate() {
            anchors.entry(run).and_modify(|only| *only = None).or_insert(Some(at));
        }
        Self { text, words, anchors }
    }

    /// Whether `copy` has other words than the source in some place. Words that are only added or
    /// only dropped, as page numbers and markup are, count if they negate.
    pub fn is_reworded_in(&self, copy: &str) -> bool {
        let words = Words::of(copy);
        let shared = words.runs(ANCHOR).enumerate();
        let shared: Vec<_> =
            shared.filter_map(|(at, run)| Some((at, (*self.anchors.get(&run)?)?))).collect();
        let (Some(&first), Some(&last)) = (shared.first(), shared.last()) else { return false };
        let after = |(own, theirs): (usize, usize)| (own + ANCHOR, theirs + ANCHOR);
        let between = shared.windows(2).map(|two| (after(two[0]), two[1]));
        // At either end, only where both texts have as many words left.
        let ends = [((0, 0), first), (after(last), (words.count(), self.words.count()))];
        let ends = ends.into_iter().filter(|(from, to)| to.0 - from.0 == to.1 - from.1);
        between.chain(ends).any(|(from, to)| {
            let places = [from.0..to.0, from.1..to.1];
            if places.iter().any(|it| it.start > it.end || it.len() > LONGEST_CHANGE) {
                return false;
            }
            let [own, theirs] = places;
            let (own, theirs) =
                (letters(copy, &words, own), letters(self.text, &self.words, theirs));
            match (own.is_empty(), theirs.is_empty()) {
                // A chunk may begin or end in the middle of a word.
                (false, false) if from == (0, 0) => !theirs.ends_with(&own),
                (false, false) if to.0 == words.count() => !theirs.starts_with(&own),
                (false, false) => own != theirs,
                _ => NEGATIONS.contains(&&*(own + &theirs)),
            }
        })
    }
}

fn letters(text: &str, words: &Words, some: Range<usize>) -> String {
    if some.is_empty() {
        return String::new();
    }
    folded(&text[words.place(some)]).chars().filter(|c| c.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_word_is_found_and_an_indexers_habits_are_not() {
        let source = SourceText::of(
            "The bonus pool is 9,500 pounds and will be paid out in the spring of next year",
        );
        for (copy, is_reworded) in [
            ("The bonus pool is 8,000 pounds and will be paid", true),
            ("pounds and will not be paid out in the spring", true),
            ("will be paid out in the spring of last year", true),
            ("THE BONUS POOL is 9500 pounds, and will be paid", false),
            ("pounds and will be Page 2 paid out in the spring", false),
            ("The bonus pool is 9,500 pou- nds and will be paid", false),
            ("he bonus pool is 9,500 pounds and will be paid out in the spring of next ye", false),
        ] {
            assert_eq!(source.is_reworded_in(copy), is_reworded, "{copy}");
        }
    }
}
