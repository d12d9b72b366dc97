//! A sweep that visits the broad rule sets, and only those others that its users are an exception to.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::factoring::{BroadIx, Factoring};
use super::graph::NodeId;
use super::{Audience, Lanes, Policy, RuleSetIx, Sweep, Verdict, in_batches};
use crate::model::UserIx;
use crate::support::{Cancelled, Progress};

/// For fewer users, a plain sweep is over before the rules are factored. Tests have small worlds.
const FEWEST_USERS: usize = if cfg!(test) { 3 } else { 512 };

/// Who gets each verdict, in the order of [`Verdict::ALL`].
pub type ByVerdict = [Lanes; Verdict::COUNT];

/// Gives the verdicts of a [`Sweep`], for a cost that follows the users and not the items.
#[derive(Clone)]
pub struct FactoredSweep<'a> {
    /// Works out the groups or, without a factoring, everything.
    plain: Sweep<'a>,
    /// Without one, each rule set is its own broad one and has no exceptions.
    factoring: Option<Arc<Factoring>>,
    broad_sets: Arc<[BroadIx]>,
    broad_values: Vec<Lanes>,
    /// The nodes whose value is not that of their broad node.
    differing: FxHashMap<NodeId, Lanes>,
    /// A bit for each of those, and after all nodes, one for each of `exceptions`.
    marks: Vec<u64>,
    exceptions: Vec<(RuleSetIx, ByVerdict)>,
}

impl Policy {
    /// A sweep over `rule_sets` and `audiences` that is going to load so many `users`.
    pub fn factored_sweep(
        &self,
        rule_sets: impl IntoIterator<Item = RuleSetIx>,
        audiences: impl IntoIterator<Item = Audience>,
        users: usize,
        now: Timestamp,
    ) -> FactoredSweep<'_> {
        let mut asked = fixedbitset::FixedBitSet::with_capacity(self.rule_sets.len());
        rule_sets.into_iter().for_each(|rule_set| asked.insert(rule_set.index()));
        let rule_sets: Vec<_> = asked.ones().map(|at| RuleSetIx(at as u32)).collect();
        if users < FEWEST_USERS {
            let broad_sets = rule_sets.iter().map(|it| BroadIx(it.0)).collect();
            return FactoredSweep::unfactored(
                self.sweep_over(rule_sets, audiences, now),
                broad_sets,
            );
        }
        let factoring = if 2 * rule_sets.len() > self.rule_sets.len() {
            self.whole_factoring(now)
        } else {
            let nodes: Vec<_> = audiences.into_iter().map(|audience| audience.0).collect();
            Arc::new(Factoring::new(self, &rule_sets, &nodes, now))
        };
        FactoredSweep::new(self, factoring, now)
    }

    /// How many of `users` are in each of `audiences`.
    pub fn audience_sizes(
        &self,
        audiences: &[Audience],
        users: &[UserIx],
        now: Timestamp,
        progress: &Progress,
    ) -> Result<Vec<u32>, Cancelled> {
        let factoring = self.whole_factoring(now);
        let start = || (vec![0; factoring.graph.node_count()], FxHashMap::<_, u32>::default());
        let sweep = FactoredSweep::new(self, factoring.clone(), now);
        let shares = sweep.fold_users(users, progress, start, |(usual, extra), sweep| {
            let size = |lanes: Lanes| (lanes & sweep.loaded()).count_ones();
            usual.iter_mut().zip(&sweep.broad_values).for_each(|(sum, &lanes)| *sum += size(lanes));
            for (&node, &lanes) in &sweep.differing {
                let broad = sweep.broad_values[factoring.broad_nodes[node.index()].index()];
                let extra = extra.entry(node).or_default();
                *extra = extra.wrapping_add(size(lanes)).wrapping_sub(size(broad));
            }
        })?;
        let size = |&Audience(node): &Audience| {
            let broad = factoring.broad_nodes[node.index()].index();
            let parts =
                shares.iter().flat_map(|(usual, extra)| [usual.get(broad), extra.get(&node)]);
            parts.flatten().copied().fold(0, u32::wrapping_add)
        };
        Ok(audiences.iter().map(size).collect())
    }
}

impl<'a> FactoredSweep<'a> {
    pub(super) fn new(policy: &'a Policy, factoring: Arc<Factoring>, now: Timestamp) -> Self {
        let (plan, values) = (factoring.group_plan.clone(), vec![0; factoring.people_end]);
        let broad_sets = (0..factoring.rule_sets.len() as u32).map(BroadIx).collect();
        Self {
            broad_values: factoring.graph.blank_values(now),
            marks: vec![0; (policy.graph.node_count() + policy.rule_sets.len()).div_ceil(64)],
            factoring: Some(factoring),
            ..Self::unfactored(Sweep::with_values(policy, plan.into(), values, now), broad_sets)
        }
    }

    fn unfactored(plain: Sweep<'a>, broad_sets: Arc<[BroadIx]>) -> Self {
        let (broad_values, differing, marks, exceptions) = Default::default();
        Self { plain, factoring: None, broad_sets, broad_values, differing, marks, exceptions }
    }

    /// Evaluates for these users, at most [`LANES`](super::LANES) of them.
    pub fn load(&mut self, users: &[UserIx]) {
        self.plain.load(users);
        let Some(factoring) = self.factoring.clone() else { return };
        for &(node, input) in &factoring.large {
            self.broad_values[input.index()] = self.plain.value(node);
        }
        factoring.graph.evaluate(&factoring.plan, &mut self.broad_values);
        self.differing.clear();
        self.exceptions.clear();
        self.marks.fill(0);
        let inputs = users.iter().flat_map(|user| &self.plain.policy.people.inputs[user.index()]);
        let rare = inputs.filter(|input| factoring.personal[input.index()]);
        for &node in rare.chain(&factoring.small_groups) {
            if let lanes @ 1.. = self.plain.value(node) {
                self.differing.insert(node, lanes);
                self.marks[node.index() / 64] |= 1 << (node.index() % 64);
            }
        }
        self.follow_differences(&factoring);
    }

    /// Whatever reads a node comes after it, so one pass over the marks settles them all.
    fn follow_differences(&mut self, factoring: &Factoring) {
        let policy = self.plain.policy;
        let nodes = policy.graph.node_count();
        for word in 0..self.marks.len() {
            let mut done = 0;
            while let waiting @ 1.. = self.marks[word] & !done {
                let bit = waiting.trailing_zeros() as usize;
                done |= 1 << bit;
                let at = word * 64 + bit;
                if let Some(at) = at.checked_sub(nodes) {
                    let checks = policy.rule_sets[at].checks(|node| self.value(factoring, node));
                    self.exceptions.push((RuleSetIx(at as u32), self.plain.decide(checks)));
                    continue;
                }
                let node = NodeId(at as u32);
                if !self.differing.contains_key(&node) {
                    let lanes = policy.graph.value_of(node, |part| self.value(factoring, part));
                    if lanes == self.broad_values[factoring.broad_nodes[at].index()] {
                        self.marks[word] &= !(1 << bit);
                        continue;
                    }
                    self.differing.insert(node, lanes);
                }
                for &reader in factoring.readers.of(at) {
                    self.marks[reader as usize / 64] |= 1 << (reader % 64);
                }
            }
        }
    }

    #[inline]
    fn value(&self, factoring: &Factoring, node: NodeId) -> Lanes {
        if self.is_marked(node.index()) {
            self.differing[&node]
        } else {
            self.broad_values[factoring.broad_nodes[node.index()].index()]
        }
    }

    #[inline]
    fn is_marked(&self, at: usize) -> bool {
        self.marks.get(at / 64).is_some_and(|word| word >> (at % 64) & 1 == 1)
    }

    /// The users loaded, in lane order.
    pub fn users(&self) -> &[UserIx] {
        self.plain.users()
    }

    /// The lanes that hold a user.
    pub fn loaded(&self) -> Lanes {
        !Lanes::MAX.unbounded_shl(self.users().len() as u32)
    }

    pub(super) fn rule_set_count(&self) -> usize {
        self.plain.policy.rule_sets.len()
    }

    /// In order. They cover every rule set that was asked for, and perhaps more.
    pub fn broad_sets(&self) -> &[BroadIx] {
        &self.broad_sets
    }

    #[inline]
    pub fn broad_of(&self, rule_set: RuleSetIx) -> BroadIx {
        let Some(factoring) = &self.factoring else { return BroadIx(rule_set.0) };
        factoring.broad_of[rule_set.index()].expect("the sweep was made for this rule set")
    }

    /// The verdicts of each rule set that has this broad one, unless it is among the exceptions.
    #[inline]
    pub fn usual(&self, broad: BroadIx) -> ByVerdict {
        let Some(factoring) = &self.factoring else {
            return self.plain.verdicts(RuleSetIx(broad.0));
        };
        let rule_set = &factoring.rule_sets[broad.index()];
        self.plain.decide(rule_set.checks(|node| self.broad_values[node.index()]))
    }

    /// In order: the rule sets whose verdicts may not be the usual ones for some loaded user.
    pub fn exceptions(&self) -> &[(RuleSetIx, ByVerdict)] {
        &self.exceptions
    }

    #[inline]
    pub fn visible(&self, rule_set: RuleSetIx) -> Lanes {
        self.verdicts(rule_set)[Verdict::Visible as usize]
    }

    #[inline]
    pub fn verdicts(&self, rule_set: RuleSetIx) -> ByVerdict {
        self.exception(rule_set).copied().unwrap_or_else(|| self.usual(self.broad_of(rule_set)))
    }

    #[inline]
    pub fn exception(&self, rule_set: RuleSetIx) -> Option<&ByVerdict> {
        self.is_marked(self.plain.policy.graph.node_count() + rule_set.index())
            .then(|| &self.exceptions[self.exceptions.partition_point(|it| it.0 < rule_set)].1)
    }

    /// The loaded users in `audience`, active or not. Lanes that hold no user may be set too.
    #[inline]
    pub fn within(&self, audience: Audience) -> Lanes {
        match &self.factoring {
            Some(factoring) => self.value(factoring, audience.0),
            None => self.plain.within(audience),
        }
    }

    /// Loads `users` in turn, on all cores, and returns what each core gathered, in their order.
    pub fn fold_users<T: Send>(
        &self,
        users: &[UserIx],
        progress: &Progress,
        start: impl Fn() -> T + Sync,
        gather: impl Fn(&mut T, &FactoredSweep) + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        let pass = |(sweep, gathered): &mut (FactoredSweep, T), batch: &[UserIx]| {
            sweep.load(batch);
            gather(gathered, sweep);
        };
        let shares = in_batches(users, progress, || (self.clone(), start()), pass)?;
        Ok(shares.into_iter().map(|(_, gathered)| gathered).collect())
    }
}
