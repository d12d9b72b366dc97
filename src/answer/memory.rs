//! Long-term memory. It is never authorised again, so it may hold no document's content.

use std::collections::HashSet;

use super::words::words;
use crate::support::shingles::Words;
use crate::view::Subset;

/// This many words in a row make a quotation.
const QUOTATION: usize = 5;
const LONGEST_NOTE: usize = 200;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotRemembered {
    #[error("I only remember what you say about yourself. Start with \"I\" or \"My\".")]
    NotAboutTheUser,
    #[error("That is too long to remember. Keep it to one short sentence.")]
    TooLong,
    #[error(
        "That repeats a document, and I don't keep document content. Ask again when you need it."
    )]
    Quotation,
}

/// Checks that `note` is the user's own statement about themselves.
pub fn vet(view: &Subset, note: &str) -> Result<(), NotRemembered> {
    if !words(note).next().is_some_and(|first| first == "i" || first == "my") {
        return Err(NotRemembered::NotAboutTheUser);
    }
    if note.chars().count() > LONGEST_NOTE {
        return Err(NotRemembered::TooLong);
    }
    let runs: HashSet<_> = Words::of(note).runs(QUOTATION).collect();
    let quotes = |text| Words::of(text).runs(QUOTATION).any(|run| runs.contains(&run));
    if !runs.is_empty() && view.passages().any(|passage| quotes(passage.text)) {
        return Err(NotRemembered::Quotation);
    }
    Ok(())
}
