//! The words that any English reply may hold, whatever it has read.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::model::Name;
use crate::view::search::terms;

const GRAMMAR: &str = include_str!("grammar.txt");

static COMMON: LazyLock<FxHashSet<Name>> = LazyLock::new(|| {
    terms(GRAMMAR).chain(terms(include_str!("common.txt"))).map(|token| token.term).collect()
});

/// `term` is a word as search compares it.
pub fn is_common(term: &str) -> bool {
    COMMON.contains(term)
}

/// Whether `word` only joins or qualifies others, and so names no subject.
pub fn is_grammar(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| GRAMMAR.split_whitespace().collect());
    WORDS.contains(word.to_lowercase().as_str())
}
