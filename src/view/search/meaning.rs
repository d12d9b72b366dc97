//! Search by meaning, alone or fused with the ranking by words. Both ranks are taken over the mask.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::nearest::{Near, best};
use super::ranking;
use super::{Facets, Hit, Options, Query, Results, Retrieval, SearchError, Snippet};
use crate::embedding::Encoder;
use crate::model::ItemIx;
use crate::support::Progress;
use crate::view::Subset;

/// Added to a rank before its reciprocal is taken. A smaller number favours each list's first places.
const FUSION: f32 = 10.0;
/// In bytes. A longer stretch, which only a record of a dump can be, is not shown whole.
const LONGEST_SNIPPET: usize = 2000;

struct Ranked {
    near: Near,
    score: f32,
    /// Its words add more to its score than its meaning does.
    is_by_words: bool,
}

impl Subset {
    /// Every visible item is a hit, unless a filter or, in a hybrid search, a quoted phrase keeps
    /// it out. Words are weighed by the statistics of `counted`.
    pub(super) fn search_by_meaning(
        &self,
        encoder: &Encoder,
        counted: &Subset,
        query: &Query,
        options: &Options,
        progress: &Progress,
    ) -> Result<Results, SearchError> {
        let near = self.nearness(encoder, &encoder.question(&query.text, progress)?, progress)?;
        let mut ranked = if let Retrieval::Hybrid(_) = query.retrieval {
            let matches = self.matches(query, progress)?;
            let weights = counted.weights(query, &counted.matches(query, progress)?);
            let found = matches.found(query, &self.mask);
            let by_words = ranking::best(&matches, &found, &weights, usize::MAX);
            let by_words = ranking::fits(&matches, &weights, &by_words);
            fused(near, &by_words, query.clauses.keys().any(|clause| clause.required))
        } else {
            let alone = |near: Near| Ranked { near, score: near.cosine, is_by_words: false };
            near.into_iter().map(alone).collect()
        };
        let passage = |it: &Ranked| self.corpus.passage(it.near.item);
        if !options.filters.is_empty() {
            ranked.retain(|it| options.filters.iter().all(|filter| filter.admits(&passage(it))));
        }
        let facets = options.facets.then(|| Facets::of_each(ranked.iter().map(passage)));
        let total = ranked.len();
        let order = |a: &Ranked, b: &Ranked| {
            b.score.total_cmp(&a.score).then(a.near.item.cmp(&b.near.item))
        };
        let hits = best(ranked, options.limit, order);
        let hits = hits.iter().map(|ranked| self.hit(encoder, ranked, query, options)).collect();
        Ok(Results { total, hits, facets: facets.unwrap_or_default() })
    }

    /// The hit for something that [`Self::nearest`] found.
    pub fn hit_for(&self, encoder: &Encoder, near: Near, query: &Query, options: &Options) -> Hit {
        self.hit(encoder, &Ranked { near, score: near.cosine, is_by_words: false }, query, options)
    }

    fn hit(&self, encoder: &Encoder, ranked: &Ranked, query: &Query, options: &Options) -> Hit {
        let (item, score) = (ranked.near.item, ranked.score);
        let whole = self.corpus.passage(item);
        let mut passage = self.extent(encoder, &ranked.near);
        let matches = |range: &Range<usize>| query.highlights(&whole.text[range.clone()]).len();
        if ranked.is_by_words && matches(&passage) == 0 {
            let richest = self.extents(item).into_iter().min_by_key(|it| Reverse(matches(it)));
            passage = richest.filter(|it| matches(it) > 0).unwrap_or(passage);
        }
        let snippet = match &whole.text[passage.clone()] {
            _ if !options.snippets => Snippet::default(),
            text if text.len() > LONGEST_SNIPPET => query.snippet(text),
            text => query.snippet_of_all(text),
        };
        let (id, title) = (whole.id.clone(), whole.title.into());
        Hit { item, id, title, score, snippet, passage: Some([passage.start, passage.end]) }
    }
}

/// Reciprocal rank fusion. A rank by words counts only as much as the item fits the query: the
/// best match for a question in other words may share no more with it than "anyone".
/// With `needs_words`, only what the words found is kept.
fn fused(mut near: Vec<Near>, by_words: &[(ItemIx, f32)], needs_words: bool) -> Vec<Ranked> {
    let worth = |rank: usize| 1.0 / (FUSION + (rank + 1) as f32);
    let of_words =
        by_words.iter().enumerate().map(|(rank, &(item, fit))| (item, fit * worth(rank)));
    let of_words: FxHashMap<_, _> = of_words.collect();
    near.retain(|it| !needs_words || of_words.contains_key(&it.item));
    near.sort_unstable_by(Near::order);
    let fuse = |(rank, near): (usize, Near)| {
        let words = of_words.get(&near.item).copied().unwrap_or(0.0);
        Ranked { near, score: worth(rank) + words, is_by_words: words >= worth(rank) }
    };
    near.into_iter().enumerate().map(fuse).collect()
}
