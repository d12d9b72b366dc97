//! What the reports leave unsaid, gathered as gaps.

use indexmap::IndexMap;

use crate::model::{Gap, Name, Origin, Rule, Touches};
use crate::sources::table::Choices;

pub struct Notes {
    pub choices: Choices,
    gaps: IndexMap<Name, Gap>,
}

impl Notes {
    pub fn new(choices: Choices) -> Self {
        Self { choices, gaps: IndexMap::new() }
    }

    pub fn add(&mut self, gap: Gap) {
        self.gaps.entry(gap.id.clone()).or_insert(gap);
    }

    /// A gap that could touch anything.
    pub fn gap(
        &mut self,
        origin: &Origin,
        subject: &str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.add(Gap::new(origin, subject, message, remedy));
    }

    /// A gap that touches only the cells which rest on the rule that this returns.
    pub fn unknown(&mut self, origin: &Origin, message: &str, remedy: impl Into<String>) -> Rule {
        self.add(Gap::new(origin, message, message, remedy).touching(Touches::UnresolvedCells));
        Rule::Unknown(message.into())
    }

    pub fn into_gaps(self) -> impl Iterator<Item = Gap> {
        self.gaps.into_values()
    }
}
