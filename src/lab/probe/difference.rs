//! What an observer could tell apart between two replies.

use std::fmt::Display;

use crate::lab::{Reply, Step};
use crate::view::search::Facets;

/// One part of a reply that differs.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Difference {
    pub channel: &'static str,
    pub stage: Step,
    pub first: String,
    pub second: String,
}

/// The wording of an answer is left out, because a model's varies by itself.
pub fn between(first: &Reply, second: &Reply) -> Vec<Difference> {
    let parts = channels(first).into_iter().zip(channels(second));
    let differing = parts.filter(|(first, second)| first != second);
    let mut differences: Vec<_> = differing
        .map(|((channel, stage, first), (.., second))| Difference { channel, stage, first, second })
        .collect();
    // Other hits have other scores and other neighbours, which needs no saying.
    if first.ids != second.ids {
        differences.retain(|difference| !["scores", "related items"].contains(&difference.channel));
    }
    differences
}

/// Like [`between`], but scores may differ by `tolerance` of their size, and hits whose scores are
/// the same to that degree may change places.
pub fn beyond(tolerance: f64, first: &Reply, second: &Reply) -> Vec<Difference> {
    let is_close = |a: f64, b: f64| (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1e-3);
    let mut second = second.clone();
    if let (Some(these), Some(those)) = (&first.scores, &second.scores)
        && these.len() == those.len()
        && these.iter().zip(those).all(|(&a, &b)| is_close(a, b))
    {
        let has_moved_among_equals = |(id, &score)| {
            second.ids().iter().zip(those).any(|(other, &its)| other == id && is_close(score, its))
        };
        if first.ids().iter().zip(these).all(has_moved_among_equals) {
            second.ids.clone_from(&first.ids);
        }
        second.scores.clone_from(&first.scores);
    }
    between(first, &second)
}

impl Difference {
    pub fn in_full(&self) -> String {
        format!("the {} went from {} to {}", self.channel, self.first, self.second)
    }

    /// Suggestions and facets are the words of items, which a result does not hold.
    pub fn without_words(&self) -> String {
        match self.channel {
            "suggestions" | "facets" => format!("the {} changed", self.channel),
            _ => self.in_full(),
        }
    }
}

fn channels(reply: &Reply) -> [(&'static str, Step, String); 6] {
    let facets = |facets: &Facets| {
        let counts = facets.tags.iter().chain(&facets.source);
        list(counts.map(|facet| format!("{} {}", facet.value, facet.count)))
    };
    // A score of the built-in search is an f32, and reads best as one.
    let score = |&score: &f64| match score as f32 {
        short if f64::from(short) == score => short.to_string(),
        _ => score.to_string(),
    };
    [
        ("hits", Step::Retrieve, list(reply.ids())),
        ("scores", Step::Retrieve, list(reply.scores.iter().flatten().map(score))),
        ("total", Step::Page, list(reply.total)),
        ("facets", Step::Page, list(reply.facets.iter().map(facets))),
        ("suggestions", Step::Page, list(reply.suggestions.iter().flatten())),
        ("related items", Step::Page, list(reply.related.iter().flatten())),
    ]
}

fn list<T: Display>(values: impl IntoIterator<Item = T>) -> String {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    Some(values.join(", ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "none".into())
}
