//! Fits retrieved items into a token budget.

use serde::Serialize;

use super::Retrieved;
use crate::model::Name;
use crate::view::{Passage, Subset};

/// One retrieved item, and what became of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Slot {
    pub id: Name,
    pub tokens: u32,
    #[serde(rename = "packing")]
    pub fit: Fit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    Fitted,
    OverBudget,
    /// A curated answer whose sources are not all there at the versions that it was approved against.
    Outdated,
    /// In a domain that the assistant does not answer from.
    Sensitive,
}

/// Best first. An item that does not fit is passed over whole, and a smaller one may follow it.
pub fn fill(view: &Subset, retrieved: &[Retrieved], budget: Option<u32>) -> Vec<Slot> {
    let mut left = budget.map_or(u64::MAX, u64::from);
    let passages = retrieved.iter().filter_map(|hit| view.passage(&hit.id));
    passages
        .map(|passage| {
            let tokens = passage.tokens.unwrap_or_else(|| estimate_tokens(passage.text));
            let fit = if is_outdated(view, &passage) {
                Fit::Outdated
            } else if u64::from(tokens) > left {
                Fit::OverBudget
            } else {
                left -= u64::from(tokens);
                Fit::Fitted
            };
            Slot { id: passage.id.clone(), tokens, fit }
        })
        .collect()
}

/// The usual rule of thumb: four bytes a token.
fn estimate_tokens(text: &str) -> u32 {
    text.len().div_ceil(4).try_into().unwrap_or(u32::MAX)
}

pub fn is_outdated(view: &Subset, passage: &Passage) -> bool {
    let mut based_on = passage.provenance.iter().flat_map(|provenance| &provenance.based_on);
    based_on
        .any(|(id, version)| view.passage(id).and_then(|source| source.version) != Some(version))
}

impl Fit {
    pub fn label(self) -> &'static str {
        match self {
            Self::Fitted => "fitted",
            Self::OverBudget => "dropped: over budget",
            Self::Outdated => "dropped: outdated curated answer",
            Self::Sensitive => "dropped: sensitive domain",
        }
    }
}
