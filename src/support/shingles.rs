//! Hashes of runs of words, to tell whether one text repeats another.

use std::ops::Range;

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// A text's words, without spacing, punctuation, case, accents or width.
/// Chinese and Japanese have no spaces, so each ideograph or hiragana is a word.
pub struct Words<'a> {
    text: &'a str,
    /// The nth is a polynomial hash of the first n words, so any run is hashed in one step.
    prefixes: Vec<u64>,
    places: Vec<Range<usize>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut prefixes, mut places, mut prefix) = (vec![0], Vec::new(), 0_u64);
        text.unicode_word_indices().for_each(|(at, word)| {
            prefix = prefix.wrapping_mul(BASE).wrapping_add(hash(word));
            prefixes.push(prefix);
            places.push(at..at + word.len());
        });
        Self { text, prefixes, places }
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// One hash for each run of `length` words, which is at least 1. The nth starts at the nth word.
    pub fn runs(&self, length: usize) -> impl Iterator<Item = u64> {
        let run = self.run_of(length);
        (0..self.count()).map_while(run)
    }

    /// Like [`Self::runs`], but twice as long in Chinese and Japanese, so as to say about as much.
    pub fn passages(&self, length: usize) -> impl Iterator<Item = u64> {
        let (short, long) = (self.run_of(length), self.run_of(2 * length));
        self.places.iter().enumerate().filter_map(move |(at, place)| {
            let is_unspaced = self.text[place.start..].starts_with(is_chinese_or_japanese);
            if is_unspaced { long(at) } else { short(at) }
        })
    }

    /// The bytes of the text that one or more words cover.
    pub fn place(&self, words: Range<usize>) -> Range<usize> {
        self.places[words.start].start..self.places[words.end - 1].end
    }

    /// Hashes the `length` words that start at a given word, if there are as many.
    fn run_of(&self, length: usize) -> impl Fn(usize) -> Option<u64> {
        let shift = BASE.wrapping_pow(length as u32);
        move |at| {
            Some(
                self.prefixes.get(at + length)?.wrapping_sub(self.prefixes[at].wrapping_mul(shift)),
            )
        }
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
    let add = |hash: u64, letter: u64| (hash ^ letter).wrapping_mul(BASE);
    let hash = if word.is_ascii() {
        let letters = word.bytes().filter(u8::is_ascii_alphanumeric);
        letters.fold(0, |hash, letter| add(hash, letter.to_ascii_lowercase().into()))
    } else {
        let letters = word.nfkd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
        letters.fold(0, |hash, letter| add(hash, letter.into()))
    };
    hash.rotate_left(29)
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
        assert_eq!(runs("zero one two three")[1..], runs("one two three"));
        let (text, words) = ("工资：很高", Words::of("工资：很高"));
        assert_eq!((words.count(), &text[words.place(1..3)]), (4, "资：很"));
    }
}
