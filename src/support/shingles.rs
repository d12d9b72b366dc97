//! Hashes of runs of words, to tell whether one text repeats another.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
const TWIST: u32 = 29;

/// By byte: the lowercase form of an ASCII letter or digit, and else zero.
static LETTERS: [u8; 256] = {
    let (mut letters, mut byte) = ([0; 256], 0_u8);
    while byte < 128 {
        if byte.is_ascii_alphanumeric() {
            letters[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    letters
};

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
        let room = text.len() / 5 + 1;
        let mut words =
            Self { text, prefixes: Vec::with_capacity(room + 1), places: Vec::with_capacity(room) };
        words.prefixes.push(0);
        let mut done = 0;
        while done < text.len() {
            let stretch = stretch_beyond_ascii(text, done);
            words.read_ascii(done..stretch.start);
            for (at, word) in text[stretch.clone()].unicode_word_indices() {
                let at = stretch.start + at;
                words.push(at..at + word.len(), hash(word));
            }
            done = stretch.end;
        }
        words
    }

    /// Unicode's rules for words as they apply to ASCII, in one pass that also hashes.
    fn read_ascii(&mut self, stretch: Range<usize>) {
        let (bytes, mut at) = (&self.text.as_bytes()[..stretch.end], stretch.start);
        while at < bytes.len() {
            let (start, mut hash, mut has_letter) = (at, 0, false);
            while let Some(&byte) = bytes.get(at) {
                if let letter @ 1.. = LETTERS[usize::from(byte)] {
                    (hash, has_letter) = (add_letter(hash, letter.into()), true);
                } else if byte == b' ' || !(byte == b'_' || at > start && joins(bytes, at)) {
                    break;
                }
                at += 1;
            }
            if has_letter {
                self.push(start..at, hash.rotate_left(TWIST));
            }
            at += 1;
        }
    }

    #[inline]
    fn push(&mut self, place: Range<usize>, hash: u64) {
        let before = self.prefixes[self.places.len()];
        self.prefixes.push(before.wrapping_mul(BASE).wrapping_add(hash));
        self.places.push(place);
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
            let is_unspaced = !self.text.as_bytes()[place.start].is_ascii()
                && self.text[place.start..].starts_with(is_chinese_or_japanese);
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

/// Tells quickly of most texts that they share no passage with those that were added.
///
/// It keeps a bit for every run of half a passage. Any shared passage holds such a run that starts
/// at a multiple of the other half, so only those runs of a text are looked up.
pub struct PassageFilter {
    length: usize,
    bits: Vec<AtomicU64>,
}

impl PassageFilter {
    /// For passages of `length` words or more, from about so many `bytes` of text.
    pub fn new(length: usize, bytes: usize) -> Self {
        Self { length, bits: (0..=bytes / 8).map(|_| AtomicU64::default()).collect() }
    }

    pub fn add(&self, words: &Words) {
        for (word, bit) in words.runs(self.length.div_ceil(2)).map(|run| self.place(run)) {
            word.fetch_or(bit, Relaxed);
        }
    }

    pub fn may_share_one_with(&self, words: &Words) -> bool {
        let starts = (0..).step_by(self.length / 2 + 1);
        let runs = starts.map_while(words.run_of(self.length.div_ceil(2)));
        runs.map(|run| self.place(run)).any(|(word, bit)| word.load(Relaxed) & bit != 0)
    }

    fn place(&self, run: u64) -> (&AtomicU64, u64) {
        let at = (u128::from(run.wrapping_mul(BASE)) * self.bits.len() as u128) >> u64::BITS;
        (&self.bits[at as usize], 1 << (run % 64))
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

/// The next stretch from `from` on that is not all ASCII, cut where a word always ends: between
/// something else and a space. It is empty and at the end if there is none.
fn stretch_beyond_ascii(text: &str, from: usize) -> Range<usize> {
    let (bytes, rest) = (text.as_bytes(), &text.as_bytes()[from..]);
    let first = if rest.is_ascii() { None } else { rest.iter().position(|it| !it.is_ascii()) };
    let Some(first) = first.map(|at| from + at) else { return text.len()..text.len() };
    let is_cut = |&at: &usize| bytes[at] == b' ' && bytes[at - 1].is_ascii_graphic();
    (from + 1..first).rfind(is_cut).unwrap_or(from)
        ..(first + 1..text.len()).find(is_cut).unwrap_or(text.len())
}

/// Whether the mark at `at` lies within a word, as in `3.14` and `don't`.
fn joins(bytes: &[u8], at: usize) -> bool {
    let is_between =
        |test: fn(&u8) -> bool| test(&bytes[at - 1]) && bytes.get(at + 1).is_some_and(test);
    matches!(bytes[at], b'.' | b'\'' | b':') && is_between(u8::is_ascii_alphabetic)
        || matches!(bytes[at], b'.' | b'\'' | b',' | b';') && is_between(u8::is_ascii_digit)
}

fn hash(word: &str) -> u64 {
    let letters = word.nfkd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
    letters.fold(0, |hash, letter| add_letter(hash, letter.into())).rotate_left(TWIST)
}

fn add_letter(hash: u64, letter: u64) -> u64 {
    (hash ^ letter).wrapping_mul(BASE)
}

fn is_chinese_or_japanese(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_filter_passes_a_shared_passage_wherever_it_stands_and_stops_other_text() {
        let run = |first: usize, count: usize| {
            String::from_iter((first..).take(count).map(|it| format!("w{it} ")))
        };
        let source = run(0, 40);
        for length in [1, 5, 12] {
            let filter = PassageFilter::new(length, 1 << 16);
            filter.add(&Words::of(&source));
            for before in 0..30 {
                let copy = [run(100, before), run(9, length), run(200, before % 3)].concat();
                assert!(filter.may_share_one_with(&Words::of(&copy)), "{length} after {before}");
            }
            assert!(!filter.may_share_one_with(&Words::of(&run(100, 60))));
        }
    }

    #[test]
    fn the_words_are_those_of_unicodes_rules() {
        let signs: Vec<_> =
            "aaZ19__   ..,;:'\"-\n\r\té’\u{301}\u{93e}\u{2003}\u{200d}工カ".chars().collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let signs = if round % 2 == 0 { &signs[..21] } else { &signs };
            let text: String =
                (0..rng.usize(..24)).map(|_| signs[rng.usize(..signs.len())]).collect();
            let words = Words::of(&text);
            let expected =
                text.unicode_word_indices().map(|(at, it)| (at..at + it.len(), hash(it)));
            assert!(words.places.iter().cloned().zip(words.runs(1)).eq(expected), "{text:?}");
        }
    }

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
