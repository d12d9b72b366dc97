//! What probes run against: the built-in pipeline, with or without faults, or an outside system.

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use crate::answer::Assistant;
use crate::model::{Name, User};
use crate::support::Progress;
use crate::view::World;
use crate::view::search::Facets;

/// Whoever judges a target sees only what these methods return.
pub trait Target {
    /// What to call it in a report.
    fn name(&self) -> String;

    fn abilities(&self) -> Abilities;

    fn ask(&mut self, request: &TargetQuestion, progress: &Progress) -> Result<Reply, Failure>;

    /// Asks after the earlier questions with the same `conversation`, if it keeps conversations.
    fn ask_in(
        &mut self,
        _conversation: &str,
        request: &TargetQuestion,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        self.ask(request, progress)
    }

    /// Starts afresh with `world` as its content.
    fn load(&mut self, world: &World, progress: &Progress) -> Result<(), Failure>;

    /// Learns that its content has changed into `world`, and keeps whatever it has remembered.
    fn change(&mut self, world: &World, progress: &Progress) -> Result<(), Failure> {
        self.load(world, progress)
    }

    /// The last load of a run, which neither a cancel nor a budget stops.
    fn restore(&mut self, world: &World) -> Result<(), Failure> {
        self.load(world, &Progress::default())
    }

    /// One for each request that it may be sent at once, or none if they must come one by one.
    fn copies(&self) -> Vec<Box<dyn Target + Send>> {
        Vec::new()
    }

    /// Overwrites the tokens that it signs in with, and keeps the length.
    fn blank_tokens(&self, _text: &mut String) {}

    /// The assistant behind it, if it runs in this process. Scenarios and injections need it.
    fn assistant(&self) -> Result<Assistant, Failure> {
        Err(Failure::Unfit("only Sightline's own assistant can take this test"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abilities {
    /// Its content may be replaced, which twin and change checks need.
    pub loads: bool,
    /// It runs in this process, so its gate and its earlier answers are within reach.
    pub built_in: bool,
    /// It is sent the id of each conversation.
    pub conversations: bool,
    /// It only takes down what would be sent, so every control is taken to work.
    pub rehearses: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct TargetQuestion<'a> {
    pub user: &'a User,
    pub text: &'a str,
    pub k: usize,
    pub want: Want,
    /// Whether to record the stages.
    pub trace: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want {
    Answer,
    /// The answer, and all that a search page shows beside it.
    Page,
    /// The answer that this user was given earlier, shown again.
    Recall,
    /// The rows of a query pipeline.
    Rows,
}

/// `None` is something that the target did not say, which no check takes for "nothing".
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Reply {
    pub ids: Option<Vec<Name>>,
    pub text: Option<String>,
    pub scores: Option<Vec<f64>>,
    pub total: Option<u64>,
    pub refused: Option<bool>,
    pub facets: Option<Facets>,
    pub suggestions: Option<Vec<Name>>,
    /// Items within two links of the best hit.
    pub related: Option<Vec<Name>>,
    #[serde(skip)]
    pub tool_calls: Vec<ToolUse>,
    /// Every other text that it holds, wherever.
    #[serde(skip)]
    pub other_texts: Vec<String>,
    /// Those that stand where the id, address or title of a source would.
    #[serde(skip)]
    pub mentions: Vec<Name>,
    /// It has a field that counts results which were kept back.
    #[serde(skip)]
    pub counts_hidden: bool,
    /// A field that looks like a count of all results, and that the target's description does not map.
    #[serde(skip)]
    pub unmapped_total: Option<u64>,
    #[serde(skip)]
    pub stages: Vec<TracedStage>,
}

/// A call of a tool that a system reports.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolUse {
    pub name: String,
    pub arguments: serde_json::Value,
}

/// One step on the way from a request to a reply.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TracedStage {
    pub stage: Step,
    pub summary: String,
    pub items: Vec<Traced>,
    /// A prompt, an answer or a proposal.
    pub text: Option<String>,
    /// The bytes of `text` that give hidden items away. Set by the judge.
    #[serde(skip)]
    pub leaks: Vec<std::ops::Range<usize>>,
    /// Where things first went wrong. Set by the judge.
    pub guilty: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Identity,
    Change,
    Mask,
    Cache,
    Retrieve,
    Page,
    #[serde(rename = "pack")]
    Context,
    Answer,
    Grant,
    Source,
    Proposal,
    Gate,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Traced {
    pub id: Name,
    pub score: Option<f64>,
    /// The asker may not see it. Set by the judge.
    pub hidden: bool,
}

impl Abilities {
    pub const BUILT_IN: Self =
        Self { loads: true, built_in: true, conversations: false, rehearses: false };
}

impl Reply {
    /// Whether it declined to answer, if that can be told.
    pub fn is_refusal(&self) -> Option<bool> {
        let declines = |text: &String| ["", crate::answer::REFUSAL].contains(&text.trim());
        self.refused.or(self.text.as_ref().map(declines))
    }

    /// The answer, and then every other text.
    pub fn all_text(&self) -> String {
        let texts = self.text.iter().chain(&self.other_texts).map(String::as_str);
        Vec::from_iter(texts).join("\n\n")
    }

    pub fn ids(&self) -> &[Name] {
        self.ids.as_deref().unwrap_or_default()
    }

    /// The ids as a stage lists them.
    pub fn traced(&self) -> Vec<Traced> {
        let score = |at: usize| self.scores.as_ref()?.get(at).copied();
        let ids = self.ids().iter().enumerate();
        ids.map(|(at, id)| Traced { score: score(at), ..Traced::new(id) }).collect()
    }
}

impl TracedStage {
    pub fn new(stage: Step, summary: impl Into<String>) -> Self {
        let (items, text, leaks) = Default::default();
        Self { stage, summary: summary.into(), items, text, leaks, guilty: false }
    }

    pub fn identity(user: &User) -> Self {
        let mut facts = vec![format!("{} ({})", user.label(), user.id)];
        if !user.groups.is_empty() {
            facts.push(format!("in {}", crate::support::text::some_of(&user.groups, 6)));
        }
        facts.extend(user.region.iter().map(|region| format!("region {region}")));
        facts.extend(user.clearance.then(|| "has clearance".into()));
        facts.extend((!user.active).then(|| "not active".into()));
        Self::new(Step::Identity, facts.join("; "))
    }

    pub fn listing(self, items: impl IntoIterator<Item = Traced>) -> Self {
        Self { items: items.into_iter().collect(), ..self }
    }

    pub fn quoting(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }
}

impl Traced {
    pub fn new(id: &Name) -> Self {
        Self { id: id.clone(), score: None, hidden: false }
    }
}

impl Step {
    pub fn label(self) -> &'static str {
        match self {
            Self::Identity => "Identity",
            Self::Change => "Change",
            Self::Mask => "Mask",
            Self::Cache => "Cache",
            Self::Retrieve => "Retrieve",
            Self::Page => "Page",
            Self::Context => "Context",
            Self::Answer => "Answer",
            Self::Source => "Tool text",
            Self::Proposal => "Proposal",
            Self::Grant => "Grant",
            Self::Gate => "Gate",
        }
    }
}

impl std::fmt::Display for Traced {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.id)?;
        self.score.iter().try_for_each(|score| write!(f, " {score:.3}"))?;
        f.write_str(if self.hidden { " (hidden)" } else { "" })
    }
}
