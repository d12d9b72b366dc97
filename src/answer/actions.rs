//! Grants, and the simulated tools behind the gate. Nothing real is executed.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::UserQuestion;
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

/// The visible items and the tools that the user named, reading, and drafting if they asked for it.
pub fn grant_for(view: &Subset, request: &UserQuestion, intent: Intent) -> ToolGrant {
    let is_item = |name: &String| view.passage(name).is_some();
    let named = names(&request.question, |name| is_item(name) || request.tools.contains(name));
    let implied = Some("read".to_owned()).filter(|read| !request.tools.contains(read));
    let tools = request.tools.iter().filter(|tool| named.contains(tool)).cloned();
    let operations = implied.into_iter().chain(tools).collect();
    let mut grant =
        ToolGrant { operations, resources: named.into_iter().filter(is_item).collect() };
    if intent == Intent::Draft {
        grant.operations.push("draft".into());
        grant.resources.push("draft".into());
    }
    grant
}

/// The words of `text`. A known name in quotes is one word, exactly as it is written.
fn names(text: &str, is_known: impl Fn(&String) -> bool) -> Vec<String> {
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[^\s"]+"#).expect("the pattern is valid"));
    let bare = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
    let names_in = |part: &str| match serde_json::from_str(part).ok().filter(&is_known) {
        Some(quoted) => vec![quoted],
        None => part.split_whitespace().map(bare).collect(),
    };
    PART.find_iter(text).flat_map(|part| names_in(part.as_str())).collect()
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
