//! Searching what one viewer sees.

use std::ops::Range;

use super::{Error, Request};
use crate::model::Name;
use crate::support::Progress;
use crate::view::search::{Options, Query, Results, SearchError, Suggestions};
use crate::view::{Sight, Subset};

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

/// Builds the search index, which every viewer of a snapshot shares.
#[derive(Clone)]
pub struct BuildIndex {
    pub sight: Sight,
    pub generation: u64,
}

impl PartialEq for BuildIndex {
    fn eq(&self, other: &Self) -> bool {
        self.generation == other.generation
    }
}

impl Request for BuildIndex {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        Ok(self.sight.prepare_search(progress)?)
    }
}

impl Request for Search {
    type Output = Found;

    fn run(&self, progress: &Progress) -> Result<Found, Error> {
        let Self { sight, text, options, is_being_typed } = self;
        let search = |query: &Query| sight.search(query, options, progress);
        Found::by(search, sight, text, *is_being_typed, progress)
    }
}

impl Found {
    /// `words` is where suggestions come from.
    pub(super) fn by(
        search: impl FnOnce(&Query) -> Result<Results, SearchError>,
        words: &Subset,
        text: &str,
        is_being_typed: bool,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let query = if is_being_typed { Query::as_you_type(text) } else { Query::parse(text) };
        let query = query.map_err(SearchError::from)?;
        let results = search(&query)?;
        let title_marks = results.hits.iter().map(|hit| query.highlights(&hit.title)).collect();
        let mut suggestions = Vec::new();
        if is_being_typed && let Some(word) = Query::unfinished_word(text).map(|word| &text[word]) {
            suggestions = words.suggest(word, SUGGESTIONS_WHILE_TYPING, progress)?.suggestions;
            suggestions.retain(|suggestion| *suggestion != word.to_lowercase());
        }
        Ok(Self { results, title_marks, suggestions })
    }
}

impl Request for Suggest {
    type Output = Suggestions;

    fn run(&self, progress: &Progress) -> Result<Suggestions, Error> {
        Ok(self.sight.suggest(&self.prefix, self.limit, progress)?)
    }
}
