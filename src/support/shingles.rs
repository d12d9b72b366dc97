//! Hashes of runs of words, to tell whether one text repeats another.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// A text's words, without spacing, punctuation, case, accents or width.
/// Chinese and Japanese have no spaces, so each ideograph or hiragana is a word.
pub struct Words<'a> {
    text: &'a str,
    hashes: Vec<u64>,
    places: Vec<Range<usize>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let words = text.unicode_word_indices().map(|(at, word)| (hash(word), at..at + word.len()));
        let (hashes, places) = words.unzip();
        Self { text, hashes, places }
    }

    pub fn count(&self) -> usize {
        self.hashes.len()
    }

    /// One hash for each run of `length` words, which is at least 1. The nth starts at the nth word.
    pub fn runs(&self, length: usize) -> impl Iterator<Item = u64> {
        self.hashes.windows(length).map(|run| FxBuildHasher.hash_one(run))
    }

    /// Like [`Self::runs`], but twice as long in Chinese and Japanese, so as to say about as much.
    pub fn passages(&self, length: usize) -> impl Iterator<Item = u64> {
        self.places.iter().enumerate().filter_map(move |(at, place)| {
            let is_unspaced = self.text[place.start..].starts_with(is_chinese_or_japanese);
            let end = at + if is_unspaced { 2 * length } else { length };
            Some(FxBuildHasher.hash_one(self.hashes.get(at..end)?))
        })
    }

    /// The bytes of the text that one or more words cover.
    pub fn place(&self, words: Range<usize>) -> Range<usize> {
        self.places[words.start].start..self.places[words.end - 1].end
    }
}

/// Tests whether at least half of a part is in `whole`. Too little text to tell passes.
pub fn is_drawn_from(whole: &str) -> impl Fn(&str) -> bool + use<> {
    const RUN: usize = 4;
    let runs: FxHashSet<_> = Words::of(whole).runs(RUN).collect();
    move |part| {
        let vote = |run| if runs.contains(&run) { 1 } else { -1 };
        runs.is_empty() || Words::of(part).runs(RUN).map(vote).sum::<i64>() >= 0
    }
}

fn hash(word: &str) -> u64 {
    let mut hasher = FxHasher::default();
    let add = |letter: char| hasher.write_u32(letter.into());
    if word.is_ascii() {
        word.chars()
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_lowercase())
            .for_each(add);
    } else {
        word.nfkd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).for_each(add);
    }
    hasher.finish()
}

fn is_chinese_or_japanese(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_and_their_order_count() {
        let runs = |text| Vec::from_iter(Words::of(text).runs(3));
        assert_eq!(runs("Zoë’s pay — ＵＳＤ 90"), runs("ZOE'S\n*pay*: usd 90!"));
        assert_ne!(runs("one two three"), runs("two one three"));
        let (text, words) = ("工资：很高", Words::of("工资：很高"));
        assert_eq!((words.count(), &text[words.place(1..3)]), (4, "资：很"));
    }
}
