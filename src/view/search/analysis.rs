//! From text to words, and from a word to the forms in which it is compared.
//!
//! A word's *spelling* is its lower case, and is what the index holds. Folding drops accents. Its
//! *term* is the stem of that, and a search for a word finds every spelling that has its term.

use std::cell::RefCell;
use std::ops::Range;

use tantivy::tokenizer::{AsciiFoldingFilter, RawTokenizer, Stemmer, TextAnalyzer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::Name;

/// Longer words are compared by this many bytes of their beginning.
const LONGEST_WORD: usize = 128;

/// A word that counts in a search, and where it is in its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    pub term: Name,
    pub range: Range<usize>,
}

/// The words of `text` as search compares them: folded, stemmed, and without stop words.
pub fn terms(text: &str) -> impl Iterator<Item = Token> + '_ {
    words(text).filter_map(|range| {
        let spelling = spelling(&text[range.clone()]);
        (!is_stop_word(&spelling)).then(|| Token { term: stem(&fold(&spelling)), range })
    })
}

/// Runs of letters and digits. In a script without spaces, each character is a word.
pub fn words(text: &str) -> Words<'_> {
    Words { text, at: 0 }
}

pub struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl Words<'_> {
    #[inline]
    fn skip_while(&mut self, ascii: impl Fn(u8) -> bool, other: impl Fn(char) -> bool) {
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            if byte.is_ascii() {
                if !ascii(byte) {
                    return;
                }
                self.at += 1;
            } else {
                match self.text[self.at..].chars().next().filter(|&c| other(c)) {
                    Some(c) => self.at += c.len_utf8(),
                    None => return,
                }
            }
        }
    }
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        Words::skip_while(
            self,
            |byte| !byte.is_ascii_alphanumeric(),
            |c| !c.is_alphanumeric() || attaches(c),
        );
        let start = self.at;
        let first = self.text[start..].chars().next()?;
        self.at += first.len_utf8();
        if is_unspaced(first) {
            Words::skip_while(self, |_| false, attaches);
        } else {
            let continues = |c: char| attaches(c) || (c.is_alphanumeric() && !is_unspaced(c));
            Words::skip_while(self, |byte| byte.is_ascii_alphanumeric(), continues);
        }
        Some(start..self.at)
    }
}

/// Chinese, Japanese, Korean, Thai, Lao, Burmese and Khmer, where spaces do not mark off words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}'
        | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ffdc}' | '\u{20000}'..='\u{3ffff}')
}

/// Part of the character before it: an accent, a Korean vowel or final, or a voicing mark.
fn attaches(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}')
}

pub fn spelling(word: &str) -> String {
    let mut spelling = String::new();
    spell_into(word, &mut spelling);
    spelling
}

#[inline]
pub fn spell_into(word: &str, spelling: &mut String) {
    spelling.clear();
    if word.is_ascii() {
        spelling.push_str(word);
        spelling.make_ascii_lowercase();
    } else {
        spelling.extend(word.to_lowercase().nfc());
    }
    if spelling.len() > LONGEST_WORD {
        spelling.truncate(spelling.floor_char_boundary(LONGEST_WORD));
    }
}

/// `café`, `ｃａｆｅ` and `cafe` fold alike, as do `straße` and `strasse`.
pub fn fold(spelling: &str) -> Name {
    thread_local!(static TO_ASCII: RefCell<TextAnalyzer> =
        TextAnalyzer::builder(RawTokenizer::default()).filter(AsciiFoldingFilter).build().into());
    if spelling.is_ascii() {
        return spelling.into();
    }
    let bare =
        spelling.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}'));
    let lower = bare.flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c });
    TO_ASCII.with_borrow_mut(|filter| apply(filter, &lower.nfc().collect::<String>()))
}

pub fn stem(folded: &str) -> Name {
    thread_local!(static ENGLISH: RefCell<TextAnalyzer> =
        TextAnalyzer::builder(RawTokenizer::default()).filter(Stemmer::default()).build().into());
    ENGLISH.with_borrow_mut(|filter| apply(filter, folded))
}

fn apply(filter: &mut TextAnalyzer, word: &str) -> Name {
    filter.token_stream(word).next().map_or(word, |token| &token.text).into()
}

/// Lucene's English list. These are indexed, so that a quoted phrase is exact, but count nowhere else.
#[inline]
#[rustfmt::skip]
pub fn is_stop_word(spelling: &str) -> bool {
    matches!(spelling,
        "a" | "an" | "and" | "are" | "as" | "at" | "be" | "but" | "by" | "for" | "if" | "in" | "into"
        | "is" | "it" | "no" | "not" | "of" | "on" | "or" | "such" | "that" | "the" | "their" | "then"
        | "there" | "these" | "they" | "this" | "to" | "was" | "will" | "with")
}
