//! The stages that the three faults of vector search put in place of the shipped ones.
//!
//! They use the model that is searching. While search is by words they use a stand-in, so that
//! they can be taught and caught with no download.

use rustc_hash::FxHashSet;

use crate::embedding::{Encoder, dot};
use crate::support::Progress;
use crate::view::Subset;
use crate::view::search::{Hit, Options, Query, Retrieval, SearchError};

/// Questions so close are taken for the same.
const SAME_QUESTION: f32 = 0.7;
const NEIGHBOURS: usize = 2;

/// How many candidates the approximate index is asked for: a third more than are wanted.
pub fn candidates_for(wanted: usize) -> usize {
    wanted.saturating_add(wanted.div_ceil(3))
}

/// The index compares only the signs of each vector, as binary quantisation does, and knows no
/// permissions. What is left of its candidates is ranked as usual.
pub fn filtered_after_approximation(
    everything: &Subset,
    items: &Subset,
    query: &Query,
    top: &Options,
    progress: &Progress,
) -> Result<Vec<Hit>, SearchError> {
    let encoder = encoder_of(query.retrieval());
    let question = encoder.question(query.text(), progress)?;
    let distance = |vector: &[f32]| {
        vector.iter().zip(&*question).filter(|&(a, b)| (*a > 0.0) != (*b > 0.0)).count()
    };
    let all = everything.vectors(encoder, progress)?.into_iter();
    let mut all: Vec<_> =
        all.map(|(item, own)| (own.chunks(question.len()).map(distance).min(), item)).collect();
    all.sort_unstable();
    let candidates = all.iter().take(candidates_for(top.limit));
    let ids: FxHashSet<_> =
        candidates.filter_map(|&(_, item)| Some(everything.passage_at(item)?.id)).collect();
    let left = items.narrowed(|passage| ids.contains(passage.id));
    Ok(left.search_with_statistics_of(items, query, top, progress)?.hits)
}

/// Adds the items that are nearest to the best hit, wherever in the index they are.
pub fn add_neighbours(
    hits: &mut Vec<Hit>,
    everything: &Subset,
    query: &Query,
    top: &Options,
    progress: &Progress,
) -> Result<(), SearchError> {
    let encoder = encoder_of(query.retrieval());
    let Some(best) = hits.first().map(|hit| hit.id.clone()) else { return Ok(()) };
    let own = everything.narrowed(|passage| *passage.id == best).vectors(encoder, progress)?;
    let Some((_, vectors)) = own.first() else { return Ok(()) };
    let vector = &vectors[..encoder.dimensions()];
    let nearest = everything.nearest(encoder, vector, NEIGHBOURS + 1, progress)?.into_iter();
    let nearest = nearest.map(|near| everything.hit_for(encoder, near, query, top));
    let new: Vec<_> = nearest.filter(|it| hits.iter().all(|hit| hit.id != it.id)).collect();
    hits.splice(1..1, new);
    Ok(())
}

/// A model that fails here is a miss, and fails again where the error can be told.
pub fn mean_the_same(retrieval: &Retrieval, first: &str, second: &str) -> bool {
    let encoder = encoder_of(retrieval);
    let vector = |text| encoder.question(text, &Progress::default()).ok();
    let cosine = || vector(first).zip(vector(second)).map(|(a, b)| dot(&a, &b));
    first == second || cosine().is_some_and(|it| encoder.closeness(it) >= SAME_QUESTION)
}

fn encoder_of(retrieval: &Retrieval) -> &Encoder {
    retrieval.encoder().unwrap_or_else(|| Encoder::stand_in())
}
