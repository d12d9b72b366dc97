//! Who plausibly needs a sensitive item, judged by the names of groups and departments.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::Level;
use super::sensitivity::{Classes, RuleIx, Sensitivity};
use crate::access::{Lanes, Policy};
use crate::model::{ItemIx, Name, UserIx};

/// In a company of this size, a group of half its people is everyone, whatever it is called.
const SMALLEST_COMPANY: usize = 12;

pub struct Need {
    /// By rule. Empty where the rule names nobody here.
    by_rule: Vec<Needers>,
    active: u32,
}

#[derive(Clone, Default)]
struct Needers {
    users: FixedBitSet,
    /// The likeliest first.
    groups: Vec<Name>,
}

impl Need {
    /// Only direct members count, so that nesting sales in HR does not make sales need salaries.
    pub fn new(policy: &Policy, now: Timestamp, sensitivity: &Sensitivity) -> Self {
        let kb = policy.kb();
        let active: Vec<_> = kb.user_ixs().filter(|&user| kb.user(user).is_active(now)).collect();
        let mut members: BTreeMap<&Name, Vec<UserIx>> =
            policy.groups().map(|id| (id, Vec::new())).collect();
        let mut departments: BTreeMap<&Name, Vec<UserIx>> = BTreeMap::new();
        for &user in &active {
            policy.direct_groups_of(user).for_each(|id| members.entry(id).or_default().push(user));
            for id in &kb.user(user).departments {
                departments.entry(id).or_default().push(user);
            }
        }
        let names: FxHashMap<_, _> =
            kb.groups.iter().filter_map(|group| Some((&group.id, group.name.as_ref()?))).collect();
        let mut by_rule = vec![Needers::default(); sensitivity.rules.len()];
        let mut ranked = Vec::new();
        let groups = members.into_iter().map(|(id, users)| (id, users, true));
        for (id, users, is_group) in
            groups.chain(departments.into_iter().map(|it| (it.0, it.1, false)))
        {
            if active.len() >= SMALLEST_COMPANY && 2 * users.len() >= active.len() {
                continue;
            }
            let name = names.get(id).copied().filter(|_| is_group).unwrap_or(id);
            // Every group of a company named Acme Finance has that in its address.
            let name = name.split('@').next().unwrap_or_default();
            for (rule, rank) in sensitivity.needs_of(name) {
                users.iter().for_each(|user| by_rule[rule].users.grow_and_insert(user.index()));
                ranked.extend(is_group.then_some((rule, rank, name.len(), id)));
            }
        }
        ranked.sort_unstable();
        ranked.dedup();
        ranked.into_iter().for_each(|(rule, _, _, id)| by_rule[rule].groups.push(id.clone()));
        Self { by_rule, active: active.len() as u32 }
    }

    /// The item's most sensitive rule that names someone here.
    pub fn rule_of(&self, classes: &Classes, item: ItemIx) -> Option<RuleIx> {
        let mut rules = classes.matches(item).iter().map(|it| it.rule);
        rules.find(|&rule| !self.by_rule[rule].users.is_empty())
    }

    pub fn groups(&self, rule: Option<RuleIx>) -> &[Name] {
        rule.map_or(&[], |rule| &self.by_rule[rule].groups)
    }

    /// By rule: those in the pass who need its items.
    pub fn lanes(&self, pass: &[UserIx]) -> Vec<Lanes> {
        let lanes = |needers: &Needers| -> Lanes {
            let users = pass.iter().enumerate();
            users.map(|(lane, it)| Lanes::from(needers.users.contains(it.index())) << lane).sum()
        };
        self.by_rule.iter().map(lanes).collect()
    }

    /// How many people beyond the expected may read something without remark: a team, which is
    /// larger in a larger company.
    pub fn team(&self) -> u32 {
        (f64::from(self.active).sqrt().ceil() as u32).max(5)
    }

    /// No more than this many need one item, even if their whole department has the right name.
    pub fn most_needers(&self) -> u32 {
        (self.active / 10).max(2 * self.team())
    }

    /// How many readers an item plausibly has, of whose readers `needers` need it, if that is known.
    pub fn plausible(&self, level: Level, needers: Option<u32>) -> u32 {
        self.team()
            + match (needers, level) {
                (Some(needers), Level::High) => needers.min(self.most_needers()),
                (None, Level::High) => self.active / 20,
                (_, Level::Medium) => self.active / 3,
                (_, Level::Low) => self.active / 2,
            }
    }
}
