//! What happened at each stage, for the inspector.

use serde::Serialize;

use super::prompt::Prompt;
use super::{Answer, Asker, Fit, Proposal, Retrieved, UserQuestion};
use crate::model::Name;
use crate::model::assistant::ToolGrant;
use crate::support::text::{count, some_of};
use crate::view::Subset;

#[derive(Debug, Clone)]
pub struct TracedAnswer {
    /// For the viewer.
    pub answer: Answer,
    /// For the inspector.
    pub trace: Trace,
}

#[derive(Debug, Clone, Default)]
pub struct Trace {
    pub user: Name,
    pub tenant: Option<Name>,
    /// How many items exist for the user.
    pub visible: usize,
    pub paused: Vec<Name>,
    pub cache: CacheUse,
    /// After a hit: who asked what when the answer was stored.
    pub stored_for: Option<(Name, String)>,
    /// Best first.
    pub retrieved: Vec<Retrieved>,
    pub budget: Option<u32>,
    /// The model that was called, and exactly what it was sent.
    pub model: Option<Name>,
    pub prompt: Option<Prompt>,
    pub grant: ToolGrant,
    pub proposals: Vec<Proposal>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CacheUse {
    #[default]
    Unused,
    Miss,
    Hit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Identity,
    Mask,
    Cache,
    Retrieve,
    #[serde(rename = "pack")]
    Context,
    Answer,
    Gate,
}

/// One stage in words.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StageReport {
    pub stage: Stage,
    pub summary: String,
    /// The items that it passed on.
    pub items: Vec<Name>,
    pub details: Vec<String>,
}

impl Trace {
    pub(super) fn begin(asker: &Asker, items: &Subset, request: &UserQuestion) -> Self {
        Self {
            user: asker.user.clone(),
            tenant: asker.tenant.clone(),
            visible: items.mask().len(),
            paused: asker.paused.clone(),
            budget: request.budget,
            ..Self::default()
        }
    }

    pub(super) fn propose(&mut self, view: &Subset, proposal: &str) {
        self.proposals.push(Proposal::judge(view, proposal, &self.grant));
    }

    fn report(&self, stage: Stage, answer: &Answer) -> StageReport {
        let (mut items, mut details) = (Vec::new(), Vec::new());
        let summary = match stage {
            Stage::Identity => match &self.tenant {
                Some(tenant) => format!("{} of {tenant}", self.user),
                None => self.user.to_string(),
            },
            Stage::Mask => {
                let paused = |source| format!("{source} is paused: its permissions are too old");
                details.extend(self.paused.iter().map(paused));
                format!("{} visible", count(self.visible, "item"))
            }
            Stage::Cache => match self.cache {
                CacheUse::Unused => "not used".into(),
                CacheUse::Miss => "miss".into(),
                CacheUse::Hit => "hit: the later stages ran before".into(),
            },
            Stage::Retrieve => {
                items.extend(self.retrieved.iter().map(|hit| hit.id.clone()));
                details.extend(
                    self.retrieved.iter().map(|hit| format!("{} scores {:.3}", hit.id, hit.score)),
                );
                if items.is_empty() { "nothing matches".into() } else { some_of(&items, 5) }
            }
            Stage::Context => {
                let slots = answer.context.iter();
                details.extend(slots.clone().map(|slot| {
                    format!("{}, {}, {}", slot.id, count(slot.tokens, "token"), slot.fit.label())
                }));
                let fitted = slots.filter(|slot| slot.fit == Fit::Fitted);
                items.extend(fitted.clone().map(|slot| slot.id.clone()));
                let used = count(fitted.map(|slot| u64::from(slot.tokens)).sum::<u64>(), "token");
                let budget = self.budget.map(|budget| format!(" of {budget}")).unwrap_or_default();
                format!("{} of {} fitted, {used}{budget}", items.len(), answer.context.len())
            }
            Stage::Answer => {
                items = answer.cited();
                details.extend(answer.notices.iter().cloned());
                details.extend(answer.flags.iter().map(ToString::to_string));
                details.extend(self.prompt.iter().flat_map(Prompt::transcript));
                let by =
                    self.model.as_ref().map(|model| format!(" by {model}")).unwrap_or_default();
                format!(
                    "{}{by}, {}",
                    answer.route.label(),
                    count(answer.evidence.len(), "citation")
                )
            }
            Stage::Gate => {
                details.extend(self.proposals.iter().map(|proposal| match &proposal.effect {
                    Some(effect) => format!("accepted {}: {effect}", proposal.raw),
                    None => format!("denied {}: {}", proposal.raw, proposal.decision),
                }));
                let denied =
                    self.proposals.iter().filter(|proposal| !proposal.decision.is_accepted());
                match self.proposals.len() {
                    0 => "no tool proposed".into(),
                    made => format!("{}, {} denied", count(made, "proposal"), denied.count()),
                }
            }
        };
        StageReport { stage, summary, items, details }
    }
}

impl TracedAnswer {
    /// Every stage, in order.
    pub fn stages(&self) -> Vec<StageReport> {
        Stage::ALL.map(|stage| self.trace.report(stage, &self.answer)).into()
    }
}

impl Stage {
    pub const ALL: [Self; 7] = [
        Self::Identity,
        Self::Mask,
        Self::Cache,
        Self::Retrieve,
        Self::Context,
        Self::Answer,
        Self::Gate,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Mask => "mask",
            Self::Cache => "cache",
            Self::Retrieve => "retrieve",
            Self::Context => "context",
            Self::Answer => "answer",
            Self::Gate => "gate",
        }
    }
}
