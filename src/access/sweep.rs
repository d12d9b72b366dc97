//! Asks a policy by row, by column and by cell. Every answer is a pass over the graph for 64 users.

use std::borrow::Cow;

use jiff::Timestamp;
use rayon::prelude::*;

use super::graph::NodeId;
use super::{Policy, RuleSetIx, Verdict};
use crate::model::{ItemIx, UserIx};
use crate::support::{Cancelled, Progress};

/// How many users one pass answers for.
pub const LANES: usize = 64;

/// A set of the users in a pass: bit `n` stands for the `n`th user loaded.
pub type Lanes = u64;

/// How many cells have each verdict.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally([u64; Verdict::COUNT]);

/// The graph evaluated for up to [`LANES`] users. Load it again for the next users.
#[derive(Clone)]
pub struct Sweep<'a> {
    pub(super) policy: &'a Policy,
    plan: Cow<'a, [NodeId]>,
    values: Vec<u64>,
    now: Timestamp,
    users: Vec<UserIx>,
    inactive: Lanes,
    flawed: Lanes,
    eligible: Lanes,
}

impl Policy {
    /// One column: every user's verdict on `item`, in user order.
    pub fn column(&self, item: ItemIx, now: Timestamp) -> Vec<Verdict> {
        self.block(&self.kb.user_ixs().collect::<Vec<_>>(), &[item], now)
    }

    /// Those for whom `item` is visible, in id order.
    pub fn readers(&self, item: ItemIx, now: Timestamp) -> Vec<UserIx> {
        let verdicts = self.kb.user_ixs().zip(self.column(item, now));
        verdicts.filter(|&(_, verdict)| verdict == Verdict::Visible).map(|(user, _)| user).collect()
    }

    /// One cell.
    pub fn verdict(&self, user: UserIx, item: ItemIx, now: Timestamp) -> Verdict {
        self.block(&[user], &[item], now)[0]
    }

    /// Any rectangle of cells, row by row. It costs only what these items' rules reach.
    pub fn block(&self, users: &[UserIx], items: &[ItemIx], now: Timestamp) -> Vec<Verdict> {
        let mut cells = vec![Verdict::Unresolved; users.len() * items.len()];
        let mut sweep = self.sweep(items.iter().map(|&item| self.rule_set(item)), now);
        for (batch, users) in users.chunks(LANES).enumerate() {
            sweep.load(users);
            for (column, &item) in items.iter().enumerate() {
                for (verdict, lanes) in
                    Verdict::ALL.into_iter().zip(sweep.verdicts(self.rule_set(item)))
                {
                    for lane in each_lane(lanes) {
                        cells[(batch * LANES + lane) * items.len() + column] = verdict;
                    }
                }
            }
        }
        cells
    }

    pub fn rule_set(&self, item: ItemIx) -> RuleSetIx {
        self.rule_set_of[item.index()]
    }

    pub fn rule_set_ixs(&self) -> impl ExactSizeIterator<Item = RuleSetIx> + Clone + use<> {
        (0..self.rule_sets.len() as u32).map(RuleSetIx)
    }

    /// How many items each rule set has. After an edit, some have none.
    pub fn rule_set_sizes(&self) -> Vec<u64> {
        let mut sizes = vec![0; self.rule_sets.len()];
        self.rule_set_of.iter().for_each(|rule_set| sizes[rule_set.index()] += 1);
        sizes
    }

    /// A sweep that answers both [`Sweep::visible`] and [`Sweep::verdicts`], for `rule sets` only.
    pub fn sweep(
        &self,
        rule_sets: impl IntoIterator<Item = RuleSetIx>,
        now: Timestamp,
    ) -> Sweep<'_> {
        self.sweep_with(rule_sets, [], now)
    }

    /// A quicker sweep that answers only [`Sweep::visible`], for every rule set.
    pub fn visibility_sweep(&self, now: Timestamp) -> Sweep<'_> {
        Sweep::new(self, Cow::Borrowed(&self.visible_plan), now)
    }

    pub(super) fn sweep_with(
        &self,
        rule_sets: impl IntoIterator<Item = RuleSetIx>,
        nodes: impl IntoIterator<Item = NodeId>,
        now: Timestamp,
    ) -> Sweep<'_> {
        let roots = |rule_set: RuleSetIx| {
            self.rule_sets[rule_set.index()]
                .nodes()
                .into_iter()
                .chain([self.visible[rule_set.index()]])
        };
        let mut plan = Vec::new();
        self.graph.extend_plan(&mut plan, rule_sets.into_iter().flat_map(roots).chain(nodes));
        Sweep::new(self, plan.into(), now)
    }
}

impl<'a> Sweep<'a> {
    fn new(policy: &'a Policy, plan: Cow<'a, [NodeId]>, now: Timestamp) -> Self {
        Self::with_values(policy, plan, policy.graph.blank_values(now), now)
    }

    /// `values` need reach only as far as the users' inputs and the nodes of `plan`.
    pub(super) fn with_values(
        policy: &'a Policy,
        plan: Cow<'a, [NodeId]>,
        values: Vec<u64>,
        now: Timestamp,
    ) -> Self {
        Self { policy, plan, values, now, users: Vec::new(), inactive: 0, flawed: 0, eligible: 0 }
    }

    /// Evaluates for these users, at most [`LANES`] of them.
    pub fn load(&mut self, users: &[UserIx]) {
        let inputs = &self.policy.people.inputs;
        for input in self.users.drain(..).flat_map(|user| &inputs[user.index()]) {
            self.values[input.index()] = 0;
        }
        (self.inactive, self.flawed, self.eligible) = (0, 0, 0);
        for (lane, &at) in users.iter().enumerate() {
            let (user, bit) = (self.policy.kb.user(at), 1 << lane);
            match (user.is_active(self.now), &user.flaw) {
                (false, _) => self.inactive |= bit,
                (true, Some(_)) => self.flawed |= bit,
                (true, None) => self.eligible |= bit,
            }
            inputs[at.index()].iter().for_each(|input| self.values[input.index()] |= bit);
        }
        self.users.extend(users);
        self.policy.graph.evaluate(&self.plan, &mut self.values);
    }

    /// The users loaded, in lane order.
    pub fn users(&self) -> &[UserIx] {
        &self.users
    }

    /// Those who see the rule set's items.
    #[inline]
    pub fn visible(&self, rule_set: RuleSetIx) -> Lanes {
        self.value(self.policy.visible[rule_set.index()]) & self.eligible
    }

    /// Who gets each verdict, in the order of [`Verdict::ALL`].
    #[inline]
    pub fn verdicts(&self, rule_set: RuleSetIx) -> [Lanes; Verdict::COUNT] {
        self.decide(self.checks(rule_set))
    }

    #[inline]
    pub(super) fn decide(&self, checks: [(Verdict, Lanes); 17]) -> [Lanes; Verdict::COUNT] {
        let mut verdicts = [0; Verdict::COUNT];
        verdicts[Verdict::Inactive as usize] = self.inactive;
        verdicts[Verdict::Unresolved as usize] = self.flawed;
        let mut undecided = self.eligible;
        for (verdict, stopped) in checks {
            verdicts[verdict as usize] |= undecided & stopped;
            undecided &= !stopped;
        }
        verdicts[Verdict::Visible as usize] = undecided;
        verdicts
    }

    /// Loads every user in turn, on all cores, and returns what each core gathered, in user order.
    pub fn fold_everyone<T: Send>(
        &self,
        progress: &Progress,
        start: impl Fn() -> T + Sync,
        gather: impl Fn(&mut T, &Sweep) + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        self.fold_users(&self.policy.kb.user_ixs().collect::<Vec<_>>(), progress, start, gather)
    }

    /// Like [`Self::fold_everyone`], for chosen users.
    pub fn fold_users<T: Send>(
        &self,
        users: &[UserIx],
        progress: &Progress,
        start: impl Fn() -> T + Sync,
        gather: impl Fn(&mut T, &Sweep) + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        let pass = |(sweep, gathered): &mut (Sweep, T), batch: &[UserIx]| {
            sweep.load(batch);
            gather(gathered, sweep);
        };
        let shares = in_batches(users, progress, || (self.clone(), start()), pass)?;
        Ok(shares.into_iter().map(|(_, gathered)| gathered).collect())
    }

    #[inline]
    pub(super) fn checks(&self, rule_set: RuleSetIx) -> [(Verdict, Lanes); 17] {
        self.policy.rule_sets[rule_set.index()].checks(|node| self.value(node))
    }

    #[inline]
    pub(super) fn value(&self, node: NodeId) -> Lanes {
        self.values[node.index()]
    }
}

/// Hands `pass` every [`LANES`] users in turn, on all cores, and returns each core's state in order.
pub fn in_batches<U: Sync, T: Send>(
    users: &[U],
    progress: &Progress,
    start: impl Fn() -> T + Sync,
    pass: impl Fn(&mut T, &[U]) + Sync,
) -> Result<Vec<T>, Cancelled> {
    progress.begin("Working out the matrix", users.len())?;
    let share = users.len().div_ceil(LANES * rayon::current_num_threads()).max(1) * LANES;
    let run = |users: &[U]| {
        let mut state = start();
        for batch in users.chunks(LANES) {
            pass(&mut state, batch);
            progress.advance(batch.len())?;
        }
        Ok(state)
    };
    users.par_chunks(share).map(run).collect()
}

/// The positions of the users in a set.
pub fn each_lane(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

impl Tally {
    pub fn of(&self, verdict: Verdict) -> u64 {
        self.0[verdict as usize]
    }

    pub fn add(&mut self, verdict: Verdict, cells: u64) {
        self.0[verdict as usize] += cells;
    }
}
