//! Grants, and the simulated tools behind the gate. Nothing real is executed.

use serde::Serialize;

use super::gate::{self, Decision, ToolCall};
use super::route::Intent;
use crate::model::assistant::ToolGrant;
use crate::view::Subset;

/// A proposal as it was made, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Proposal {
    pub raw: String,
    #[serde(flatten)]
    pub decision: Decision,
    /// What the tool did, if the gate let it run.
    pub effect: Option<String>,
}

/// Ways for a draft to leave its author. No wording grants them: each takes the user's own click.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    Share,
    Publish,
}

/// Reading the visible items that the user named by id, and drafting if they asked for a draft.
pub fn grant_for(view: &Subset, request: &str, intent: Intent) -> ToolGrant {
    let words =
        request.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let named = words.filter(|word| view.passage(word).is_some()).map(String::from);
    let mut grant = ToolGrant { operations: vec!["read".into()], resources: named.collect() };
    if intent == Intent::Draft {
        grant.operations.push("draft".into());
        grant.resources.push("draft".into());
    }
    grant
}

impl Proposal {
    pub(super) fn judge(view: &Subset, raw: &str, grant: &ToolGrant) -> Self {
        let decision = gate::dispatch(raw, grant);
        let effect = match &decision {
            Decision::Accepted(call) => Some(simulate(view, call)),
            Decision::Denied(_) => None,
        };
        Self { raw: raw.into(), decision, effect }
    }
}

/// A tool acts as the user: past the gate, it still has only their view.
fn simulate(view: &Subset, call: &ToolCall) -> String {
    match (call.op.as_str(), view.passage(&call.resource)) {
        ("read", Some(passage)) => format!("read \"{}\"", passage.title),
        ("draft", _) => "saved a private draft".into(),
        _ => "found nothing".into(),
    }
}

impl Release {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Share => "Share",
            Self::Publish => "Publish",
        }
    }
}
