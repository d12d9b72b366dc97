//! Two users side by side: what only one of them sees, and why.

use indexmap::IndexMap;
use serde::Serialize;

use crate::access::{RuleSetIx, Verdict};
use crate::model::{ItemIx, Name, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// Explaining is the slow part, so only the largest sets of items with equal rules get a way in.
const MOST_EXPLAINED: usize = 100;

#[derive(Debug, Serialize)]
pub struct Contrast {
    /// How many items both see.
    pub shared: usize,
    pub users: [Side; 2],
}

#[derive(Debug, Serialize)]
pub struct Side {
    pub user: Name,
    /// How many items only this user sees.
    pub total: usize,
    /// Largest first.
    pub only: Vec<Lead>,
}

/// Items that one user has over the other, for one pair of reasons.
#[derive(Debug, Serialize)]
pub struct Lead {
    /// How this user gets in. `None` for the many small remainders of a large knowledge base.
    pub way_in: Option<String>,
    /// Why the other does not.
    pub reason: &'static str,
    #[serde(skip)]
    pub verdict: Verdict,
    pub items: Vec<Name>,
}

impl Contrast {
    pub fn new(world: &World, users: [UserIx; 2], progress: &Progress) -> Result<Self, Cancelled> {
        let (kb, policy) = (world.snapshot.kb(), world.snapshot.policy());
        let mut sweep = policy.sweep(policy.rule_set_ixs(), world.now);
        sweep.load(&users);
        let side = |lane: usize| {
            let mut by_rule_set: IndexMap<RuleSetIx, Vec<ItemIx>> = IndexMap::new();
            for item in
                kb.item_ixs().filter(|&item| sweep.visible(policy.rule_set(item)) == 1 << lane)
            {
                by_rule_set.entry(policy.rule_set(item)).or_default().push(item);
            }
            by_rule_set.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
            let mut leads: IndexMap<_, Vec<ItemIx>> = IndexMap::new();
            for (rank, (rule_set, items)) in by_rule_set.into_iter().enumerate() {
                progress.check()?;
                let explain = || policy.explain(users[lane], items[0], world.now).way_in();
                let mut verdicts = Verdict::ALL.into_iter().zip(sweep.verdicts(rule_set));
                let others = verdicts.find(|(_, lanes)| lanes >> (1 - lane) & 1 == 1);
                let verdict = others.map_or(Verdict::Unresolved, |(verdict, _)| verdict);
                leads
                    .entry(((rank < MOST_EXPLAINED).then(explain), verdict))
                    .or_default()
                    .extend(items);
            }
            leads.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
            let total = leads.values().map(Vec::len).sum();
            let only = leads.into_iter().map(|((way_in, verdict), mut items)| {
                items.sort_unstable();
                let items = items.into_iter().map(|item| kb.item(item).id().clone()).collect();
                Lead { way_in, reason: verdict.name(), verdict, items }
            });
            Ok(Side { user: kb.user(users[lane]).id.clone(), total, only: only.collect() })
        };
        let shared =
            kb.item_ixs().filter(|&item| sweep.visible(policy.rule_set(item)) == 0b11).count();
        Ok(Self { shared, users: [side(0)?, side(1)?] })
    }
}

impl Lead {
    /// `through eng; for the other: not granted`.
    pub fn why(&self) -> String {
        let way_in = self.way_in.as_deref().unwrap_or("various grants").trim_end_matches('.');
        format!("{way_in}; for the other: {}", self.verdict.label().to_lowercase())
    }
}
