//! Searching what one viewer sees.

use std::ops::Range;
use std::time::Duration;

use super::{Error, Request};
use crate::model::Name;
use crate::support::Progress;
use crate::view::search::{Options, Query, Results, Retrieval, SearchError, Suggestions};
use crate::view::{Sight, Subset};

const SUGGESTIONS_WHILE_TYPING: usize = 5;
/// A query goes to a server only once the typing has paused for this long.
const PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, PartialEq)]
pub struct Search {
    pub sight: Sight,
    pub text: String,
    pub options: Options,
    pub retrieval: Retrieval,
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

/// Builds the search index, which every viewer of a snapshot shares, and embeds what `sight` sees.
#[derive(Clone)]
pub struct BuildIndex {
    pub sight: Sight,
    pub generation: u64,
    pub retrieval: Retrieval,
}

impl PartialEq for BuildIndex {
    fn eq(&self, other: &Self) -> bool {
        (self.generation, &self.retrieval) == (other.generation, &other.retrieval)
            && (self.retrieval == Retrieval::Words || self.sight == other.sight)
    }
}

impl Request for BuildIndex {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        self.sight.prepare_search(progress)?;
        let embed = |encoder| self.sight.prepare_vectors(encoder, progress);
        Ok(self.retrieval.encoder().map_or(Ok(()), embed)?)
    }
}

impl Request for Search {
    type Output = Found;

    fn run(&self, progress: &Progress) -> Result<Found, Error> {
        let Self { sight, text, options, retrieval, is_being_typed } = self;
        let search = |query: &Query| sight.search(query, options, progress);
        Found::by(search, sight, text, retrieval, *is_being_typed, progress)
    }
}

impl Found {
    /// `words` is where suggestions come from.
    pub(super) fn by(
        search: impl FnOnce(&Query) -> Result<Results, SearchError>,
        words: &Subset,
        text: &str,
        retrieval: &Retrieval,
        is_being_typed: bool,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let query = if is_being_typed { Query::as_you_type(text) } else { Query::parse(text) };
        let query = query.map_err(SearchError::from)?.by(retrieval);
        if is_being_typed && query.encoder().is_some_and(|encoder| encoder.is_remote()) {
            std::thread::sleep(PAUSE);
            progress.check()?;
        }
        let mut results = search(&query)?;
        // A list under a search box has no room for whole passages.
        for hit in results.hits.iter_mut().filter(|hit| is_being_typed && hit.passage.is_some()) {
            hit.snippet = query.snippet(&hit.snippet.text);
        }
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
