//! What an answer rests on.

use super::Answer;
use super::evidence::fingerprint;
use crate::model::Name;
use crate::view::Subset;

/// Every item that an answer names or was made from, cited or not, as it was then.
#[derive(Debug, Clone, PartialEq)]
pub struct Dependencies(Vec<(Name, Option<u64>)>);

impl Dependencies {
    pub fn of(view: &Subset, answer: &Answer) -> Self {
        let used = || answer.sources.iter().filter_map(|id| view.passage(id)?.provenance);
        let approved_against = used().flat_map(|provenance| provenance.based_on.keys());
        let ids = answer.items().into_iter().chain(approved_against);
        Self(ids.map(|id| (id.clone(), print_of(view, id))).collect())
    }

    pub fn are_unchanged(&self, view: &Subset) -> bool {
        self.0.iter().all(|(id, then)| print_of(view, id) == *then)
    }

    pub fn are_visible(&self, view: &Subset) -> bool {
        self.0.iter().all(|(id, _)| view.passage(id).is_some())
    }

    pub fn was_edited(&self, view: &Subset, item: &Name) -> bool {
        self.0.iter().any(|(id, then)| id == item && print_of(view, id) != *then)
    }
}

fn print_of(view: &Subset, id: &str) -> Option<u64> {
    view.passage(id).as_ref().map(fingerprint)
}
