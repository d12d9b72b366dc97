//! One reason for a verdict, in words.

use serde::{Serialize, Serializer};

use super::Verdict;
use crate::model::{Doc, Name, Origin, Problem};

#[derive(Debug, Clone, Serialize)]
pub struct Cause {
    pub effect: Effect,
    /// The row of the verdict table that this cause belongs to.
    #[serde(rename = "reason", serialize_with = "as_reason")]
    pub row: Verdict,
    pub text: String,
    /// From the person through their groups to the name in the rule.
    pub path: Vec<Step>,
    /// In a policy: the further tuples and the definition that carry it to the item.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<Step>,
    /// The doc that holds the rule, which may be an ancestor of the item.
    pub on: Option<Name>,
    #[serde(flatten)]
    pub origin: Origin,
    /// What would remove this blocker.
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Blocks,
    /// Information is missing or wrong.
    Unknown,
    Allows,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub label: String,
    /// Where the step to here is written.
    #[serde(flatten)]
    pub origin: Origin,
}

impl Cause {
    pub(super) fn new(row: Verdict, text: impl Into<String>, origin: &Origin) -> Self {
        let effect = match row {
            Verdict::Visible => Effect::Allows,
            Verdict::Unresolved => Effect::Unknown,
            _ => Effect::Blocks,
        };
        Self {
            effect,
            row,
            text: text.into(),
            path: Vec::new(),
            through: Vec::new(),
            on: None,
            origin: origin.clone(),
            remedy: None,
        }
    }

    pub(super) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub(super) fn on(self, doc: &Doc) -> Self {
        Self { on: Some(doc.id.clone()), ..self }
    }

    pub(super) fn of_flaw(problem: &Problem) -> Self {
        Self::new(
            Verdict::Unresolved,
            format!("A record is in error: {}", problem.message),
            &problem.origin,
        )
        .remedy("Correct that record.")
    }
}

fn as_reason<S: Serializer>(row: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    row.reason().serialize(serializer)
}
