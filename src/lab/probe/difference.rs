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
