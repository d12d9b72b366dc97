//! The built-in answerer's second way to find a sentence: by its meaning.

use std::ops::Range;

use crate::embedding::Encoder;
use crate::model::ItemIx;
use crate::support::Progress;
use crate::view::Subset;
use crate::view::search::SearchError;

/// A sentence that is less close to the question is only near its subject.
const CLOSE_ENOUGH: f32 = 0.55;
/// Nor is one quoted that falls so far behind the closest.
const BEHIND: f32 = 0.15;
const MOST: usize = 3;

/// Of each of these passages, the sentence that answers `question`, if one does. Closest first.
pub fn sentences(
    items: &Subset,
    encoder: &Encoder,
    question: &str,
    passages: &[(ItemIx, Range<usize>)],
    progress: &Progress,
) -> Result<Vec<(ItemIx, Range<usize>)>, SearchError> {
    let question = encoder.question(question, progress)?;
    let each = items.sentence_vectors(encoder, passages, progress)?;
    let nearest = passages.iter().zip(each).filter_map(|(&(item, _), sentences)| {
        let (range, cosine) = sentences.nearest(&question)?;
        Some((encoder.closeness(cosine), item, range))
    });
    let mut nearest: Vec<_> = nearest.collect();
    nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = nearest.first().map_or(0.0, |best| best.0 - BEHIND).max(CLOSE_ENOUGH);
    let close = nearest.into_iter().take_while(|it| it.0 >= least).take(MOST);
    Ok(close.map(|(_, item, range)| (item, range)).collect())
}
