//! What was typed, as clauses. There is no syntax to get wrong: quotes make a phrase, and every
//! other sign parts words.

use std::ops::Range;

use indexmap::IndexMap;

use super::analysis::{fold, is_stop_word, is_unspaced, spelling, stem, words};
use super::retrieval::Retrieval;
use crate::embedding::Encoder;
use crate::model::Name;
use crate::support::text::thousands;

const MOST_CHARACTERS: usize = 10_000;
const QUOTES: [char; 4] = ['"', '“', '”', '„'];
/// A guess at the rest of a word counts for less than a word that was typed.
const COMPLETION_WEIGHT: f32 = 0.5;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    /// Each once, in the order typed, with its weight.
    pub(super) clauses: IndexMap<Clause, f32>,
    pub(super) lists_everything: bool,
    /// What a model reads.
    pub(super) text: String,
    pub(super) retrieval: Retrieval,
}

/// Words that follow one another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Clause {
    pub patterns: Vec<Pattern>,
    pub required: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Pattern {
    Term(Name),
    StopWord(Name),
    /// A word that begins so, unless it has the term that is already searched for.
    Completion {
        prefix: Name,
        except: Option<Name>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the query has {} characters, and at most {} are searched; shorten it", thousands(self.0), thousands(MOST_CHARACTERS))]
pub struct QueryTooLong(usize);

pub fn check_length(text: &str) -> Result<(), QueryTooLong> {
    let length = text.chars().count();
    if length > MOST_CHARACTERS { Err(QueryTooLong(length)) } else { Ok(()) }
}

impl Query {
    /// A hit holds every quoted phrase or, if there is none, at least one of the words.
    pub fn parse(text: &str) -> Result<Self, QueryTooLong> {
        check_length(text)?;
        let mut query = Self { text: text.into(), ..Self::default() };
        let mut parts = text.split(QUOTES).enumerate().peekable();
        while let Some((at, part)) = parts.next() {
            // A quote that is never closed is only punctuation.
            if at % 2 == 1 && parts.peek().is_some() {
                let patterns = words(part).map(|word| Pattern::of(&part[word])).collect();
                query.add(Clause { patterns, required: true }, 1.0);
            } else {
                query.add_words(part);
            }
        }
        Ok(query)
    }

    /// Like [`Self::parse`], but quotes mean nothing: for a question in someone's own words.
    pub fn any_word(text: &str) -> Result<Self, QueryTooLong> {
        Self::parse(&text.replace(QUOTES, " "))
    }

    /// Like [`Self::parse`], but the last word may be unfinished, and no text lists every item.
    pub fn as_you_type(text: &str) -> Result<Self, QueryTooLong> {
        let mut query = Self::parse(text)?;
        query.lists_everything = text.trim().is_empty();
        if let Some(word) = Self::unfinished_word(text).map(|word| &text[word]) {
            let except = match Pattern::of(word) {
                Pattern::Term(term) => Some(term),
                _ => None,
            };
            let completion = Pattern::Completion { prefix: fold(&spelling(word)), except };
            query.add(Clause::optional(vec![completion]), COMPLETION_WEIGHT);
        }
        Ok(query)
    }

    /// The words of `keywords`, and the meaning of the whole `question`.
    pub fn of_question(keywords: &str, question: &str) -> Result<Self, QueryTooLong> {
        check_length(question)?;
        Ok(Self { text: question.into(), ..Self::any_word(keywords)? })
    }

    /// Without this, it is searched by words.
    pub fn by(self, retrieval: &Retrieval) -> Self {
        Self { retrieval: retrieval.clone(), ..self }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn retrieval(&self) -> &Retrieval {
        &self.retrieval
    }

    /// The model that ranks for it. An empty query has no meaning, and so none.
    pub fn encoder(&self) -> Option<&Encoder> {
        self.retrieval.encoder().filter(|_| !self.text.trim().is_empty())
    }

    /// The word that `text` ends in, which a suggestion replaces.
    pub fn unfinished_word(text: &str) -> Option<Range<usize>> {
        let last = words(text).last()?;
        (last.end == text.len() && !text[last.clone()].starts_with(is_unspaced)).then_some(last)
    }

    pub(super) fn of_term(term: &str) -> Self {
        let mut query = Self::default();
        query.add(Clause::optional(vec![Pattern::Term(term.into())]), 1.0);
        query
    }

    /// Text without spaces is searched as its overlapping pairs of characters.
    fn add_words(&mut self, text: &str) {
        let words: Vec<_> = words(text).collect();
        let unspaced = |word: &Range<usize>| text[word.clone()].starts_with(is_unspaced);
        for run in words.chunk_by(|a, b| a.end == b.start && unspaced(a) && unspaced(b)) {
            for group in run.windows(run.len().min(2)) {
                let patterns: Vec<_> =
                    group.iter().map(|word| Pattern::of(&text[word.clone()])).collect();
                if !matches!(patterns[..], [Pattern::StopWord(_)]) {
                    self.add(Clause::optional(patterns), 1.0);
                }
            }
        }
    }

    fn add(&mut self, clause: Clause, weight: f32) {
        if !clause.patterns.is_empty() {
            *self.clauses.entry(clause).or_default() += weight;
        }
    }
}

impl Clause {
    fn optional(patterns: Vec<Pattern>) -> Self {
        Self { patterns, required: false }
    }
}

impl Pattern {
    /// The pattern for a word as it is written.
    pub fn of(word: &str) -> Self {
        let spelling = spelling(word);
        if is_stop_word(&spelling) {
            Self::StopWord(spelling.into())
        } else {
            Self::Term(stem(&fold(&spelling)))
        }
    }
}
