//! Search in which every statistic and every rank is taken over the mask: BM25 here, and by meaning
//! in `meaning` and `nearest`.
//!
//! Tantivy holds the postings. They pass through the mask before anything is counted, and scores
//! are added in query order, so a result is bit for bit that of an index of the visible items alone.

mod analysis;
mod error;
mod facets;
mod index;
mod layout;
mod matching;
mod meaning;
mod nearest;
mod query;
mod ranking;
mod retrieval;
mod segment;
mod snippet;
mod stored;
mod vector_table;
mod vocabulary;

#[cfg(test)]
mod tests;

pub use analysis::{spelling, terms, words};
pub use error::SearchError;
pub use facets::{Facet, FacetCount, Facets, Filter};
pub use index::Index;
pub use query::Query;
pub use ranking::Statistics;
pub use retrieval::{Retrieval, SearchMode};
pub use snippet::Snippet;

use rayon::prelude::*;
use serde::Serialize;

use super::{Snapshot, Subset};
use crate::model::{ItemIx, Name};
use crate::support::Progress;
use index::Built;
use matching::Matches;

/// How much of a result is wanted.
#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    pub limit: usize,
    pub snippets: bool,
    pub facets: bool,
    /// A hit must pass them all. They leave scores as they are.
    pub filters: Vec<Filter>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Results {
    pub total: usize,
    /// Best first, ties by id.
    pub hits: Vec<Hit>,
    pub facets: Facets,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hit {
    #[serde(skip)]
    pub item: ItemIx,
    pub id: Name,
    pub title: String,
    pub score: f32,
    #[serde(flatten)]
    pub snippet: Snippet,
    /// In a search by meaning: where the passage that matched starts and ends, in bytes of the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passage: Option<[usize; 2]>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Suggestions {
    pub suggestions: Vec<Name>,
}

impl Options {
    /// The best `limit` hits, with no snippets and no facets.
    pub fn top(limit: usize) -> Self {
        Self { limit, snippets: false, facets: false, filters: Vec::new() }
    }

    /// The best `limit` hits, with snippets and facets.
    pub fn full(limit: usize) -> Self {
        Self { snippets: true, facets: true, ..Self::top(limit) }
    }
}

impl Snapshot {
    /// When the index is first needed, reads it from `folder`, or builds it and saves it there.
    pub fn keep_index_in(&self, folder: &std::path::Path) {
        self.corpus.index.keep_in(folder);
    }
}

impl Subset {
    /// Builds the index now, if it is not there. Every subset of a snapshot shares it.
    pub fn prepare_search(&self, progress: &Progress) -> Result<(), SearchError> {
        self.index(progress).map(drop)
    }

    pub fn search(
        &self,
        query: &Query,
        options: &Options,
        progress: &Progress,
    ) -> Result<Results, SearchError> {
        if let Some(encoder) = query.encoder() {
            return self.search_by_meaning(encoder, self, query, options, progress);
        }
        let matches = self.matches(query, progress)?;
        let weights = self.weights(query, &matches);
        Ok(self.results(query, &matches, &weights, options))
    }

    /// This subset's matches, scored by the statistics of `other`. Scores then tell of what `other`
    /// sees, which is the leak that a shared index has.
    pub fn search_with_statistics_of(
        &self,
        other: &Subset,
        query: &Query,
        options: &Options,
        progress: &Progress,
    ) -> Result<Results, SearchError> {
        if let Some(encoder) = query.encoder() {
            return self.search_by_meaning(encoder, other, query, options, progress);
        }
        let weights = other.weights(query, &other.matches(query, progress)?);
        Ok(self.results(query, &self.matches(query, progress)?, &weights, options))
    }

    /// How many visible items hold `term`, which is a [`Token::term`].
    pub fn document_frequency(
        &self,
        term: &str,
        progress: &Progress,
    ) -> Result<usize, SearchError> {
        Ok(self.matches(&Query::of_term(term), progress)?.frequency(0))
    }

    /// BM25's weight for how rare `term` is among the visible items.
    pub fn idf(&self, term: &str, progress: &Progress) -> Result<f32, SearchError> {
        let holders = self.document_frequency(term, progress)?;
        Ok((1.0 + ((self.mask.len() - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln())
    }

    /// Words of visible items that complete the last word of `typed`, those in most items first.
    pub fn suggest(
        &self,
        typed: &str,
        limit: usize,
        progress: &Progress,
    ) -> Result<Suggestions, SearchError> {
        query::check_length(typed)?;
        let Some(last) = analysis::words(typed).last() else { return Ok(Suggestions::default()) };
        let index = self.index(progress)?;
        let prefix = analysis::fold(&analysis::spelling(&typed[last]));
        let words: Vec<_> = index.vocabulary.starting_with(&prefix).collect();
        let counted = words.into_par_iter().map(|word| {
            progress.check()?;
            let counts =
                index.segments.iter().map(|segment| segment.count(&word.spelling, &self.mask));
            Ok((counts.sum::<Result<usize, _>>()?, &word.spelling))
        });
        let mut counted = counted.collect::<Result<Vec<_>, SearchError>>()?;
        counted.retain(|&(holders, _)| holders > 0);
        counted.sort_unstable_by_key(|&(holders, word)| (std::cmp::Reverse(holders), word));
        let best = counted.into_iter().take(limit);
        Ok(Suggestions { suggestions: best.map(|(_, word)| word.clone()).collect() })
    }

    fn index(&self, progress: &Progress) -> Result<&Built, SearchError> {
        self.corpus.index.get_or_build(&self.corpus, progress)
    }

    fn matches(&self, query: &Query, progress: &Progress) -> Result<Matches<'_>, SearchError> {
        Matches::of(query, self.index(progress)?, &self.mask, progress)
    }

    fn weights(&self, query: &Query, matches: &Matches) -> Vec<ranking::Weight> {
        self.statistics.weights(query, matches, &self.mask)
    }

    fn results(
        &self,
        query: &Query,
        matches: &Matches,
        weights: &[ranking::Weight],
        options: &Options,
    ) -> Results {
        let mut found = matches.found(query, &self.mask);
        let segments = &matches.index.segments;
        facets::narrow(&mut found, segments, &self.corpus, &options.filters);
        let hits =
            ranking::best(matches, &found, weights, options.limit).into_iter().map(|scored| {
                let passage = self.corpus.passage(scored.item);
                Hit {
                    item: scored.item,
                    id: passage.id.clone(),
                    title: passage.title.into(),
                    score: scored.score,
                    snippet: if options.snippets {
                        query.snippet(passage.text)
                    } else {
                        Snippet::default()
                    },
                    passage: None,
                }
            });
        Results {
            total: found.iter().map(|docs| docs.count_ones(..)).sum(),
            hits: hits.collect(),
            facets: if options.facets {
                Facets::of(&found, segments, &self.corpus)
            } else {
                Facets::default()
            },
        }
    }
}
