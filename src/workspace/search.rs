//! Searching what one viewer sees.

use std::ops::Range;

use super::{Error, Request};
use crate::model::Name;
use crate::support::Progress;
use crate::view::Sight;
use crate::view::search::{Options, Query, Results, SearchError, Suggestions};

const SUGGESTIONS_WHILE_TYPING: usize = 5;

#[derive(Clone, PartialEq)]
pub struct Search {
    pub sight: Sight,
    pub text: String,
    pub options: Options,
    /// The last word may be unfinished, and gets suggestions.
    pub is_being_typed: bool,
}

pub struct Found {
    pub results: Results,
    /// By hit: where the query occurs in its title.
    pub title_marks: Vec<Vec<Range<usize>>>,
    pub suggestions: Vec<Name>,
}

#[derive(Clone, PartialEq)]
pub struct Suggest {
    pub sight: Sight,
    pub prefix: String,
    pub limit: usize,
}

impl Request for Search {
    type Output = Found;

    fn run(&self, progress: &Progress) -> Result<Found, Error> {
        let Self { sight, text, options, is_being_typed } = self;
        let query = if *is_being_typed { Query::as_you_type(text) } else { Query::parse(text) };
        let query = query.map_err(SearchError::from)?;
        let results = sight.search(&query, options, progress)?;
        let title_marks = results.hits.iter().map(|hit| query.highlights(&hit.title)).collect();
        let mut suggestions = Vec::new();
        if *is_being_typed && let Some(word) = Query::unfinished_word(text).map(|word| &text[word])
        {
            suggestions = sight.suggest(word, SUGGESTIONS_WHILE_TYPING, progress)?.suggestions;
            suggestions.retain(|suggestion| *suggestion != word.to_lowercase());
        }
        Ok(Found { results, title_marks, suggestions })
    }
}

impl Request for Suggest {
    type Output = Suggestions;

    fn run(&self, progress: &Progress) -> Result<Suggestions, Error> {
        Ok(self.sight.suggest(&self.prefix, self.limit, progress)?)
    }
}
