//! Adds up a factored sweep by row and by column, without visiting each rule set.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;

use super::factored::ByVerdict;
use super::{BroadIx, FactoredSweep, Lanes, Policy, RuleSetIx, Verdict, in_batches};
use crate::model::UserIx;
use crate::support::{Cancelled, Grouped, Progress};

/// Items in numbered bins, such as the columns of a picture, for adding up along rows.
pub struct Bins {
    /// How many items each bin has of each broad rule set.
    slots: IndexMap<(u32, BroadIx), u64, FxBuildHasher>,
    /// By rule set: the slots that it is in, and with how many items.
    shares: Grouped<(u32, u64)>,
}

/// For each rule set, how many users have each verdict. Any number of threads may add to it.
pub struct ColumnCounts {
    by_broad_set: Vec<[AtomicU32; Verdict::COUNT]>,
    /// What a rule set's exceptions add to that, or by wrapping take from it.
    corrections: Vec<[AtomicU32; Verdict::COUNT]>,
}

impl Policy {
    /// The exact number of visible cells in the whole matrix.
    pub fn visible_pairs(&self, now: Timestamp, progress: &Progress) -> Result<u64, Cancelled> {
        let sizes = Vec::from_iter(self.rule_set_ixs().zip(self.rule_set_sizes()));
        self.count_cells(
            Verdict::Visible,
            &Vec::from_iter(self.kb.user_ixs()),
            &sizes,
            now,
            progress,
        )
    }

    /// How many cells have `verdict`, for `users` and so many items of each rule set.
    pub(super) fn count_cells(
        &self,
        verdict: Verdict,
        users: &[UserIx],
        sizes: &[(RuleSetIx, u64)],
        now: Timestamp,
        progress: &Progress,
    ) -> Result<u64, Cancelled> {
        let sweep = self.factored_sweep(sizes.iter().map(|it| it.0), [], users.len(), now);
        let bins = Bins::new(&sweep, sizes.iter().map(|&(rule_set, items)| (0, rule_set, items)));
        let count = |cells: &mut u64, sweep: &FactoredSweep| {
            bins.each(sweep, |_, verdicts, items| {
                *cells += u64::from(verdicts[verdict as usize].count_ones()) * items;
            });
        };
        Ok(sweep.fold_users(users, progress, || 0, count)?.into_iter().sum())
    }
}

impl FactoredSweep<'_> {
    /// For each of `rule_sets`, the wrapping sums of `measure` over the passes through `users`. It
    /// is given the place among them of the pass's first user, and the verdicts.
    pub fn sum_columns<const N: usize>(
        &self,
        rule_sets: &[RuleSetIx],
        users: &[UserIx],
        progress: &Progress,
        measure: impl Fn(u64, &ByVerdict) -> [u64; N] + Sync,
    ) -> Result<Vec<[u64; N]>, Cancelled> {
        let join = |sums: &mut [u64; N], more: [u64; N], join: fn(u64, u64) -> u64| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum = join(*sum, more));
        };
        let broad_sets = self.broad_sets().last().map_or(0, |last| last.index() + 1);
        let start =
            || (self.clone(), vec![[0; N]; broad_sets], vec![[0; N]; self.rule_set_count()]);
        let placed = Vec::from_iter(users.iter().copied().zip(0..));
        let shares = in_batches(&placed, progress, start, |(sweep, usual, corrections), batch| {
            sweep.load(&Vec::from_iter(batch.iter().map(|it| it.0)));
            let of_broad_set = |broad| measure(batch[0].1, &sweep.usual(broad));
            for &broad in sweep.broad_sets() {
                join(&mut usual[broad.index()], of_broad_set(broad), u64::wrapping_add);
            }
            for (rule_set, verdicts) in sweep.exceptions() {
                let sums = &mut corrections[rule_set.index()];
                join(sums, measure(batch[0].1, verdicts), u64::wrapping_add);
                join(sums, of_broad_set(sweep.broad_of(*rule_set)), u64::wrapping_sub);
            }
        })?;
        let total = |&rule_set: &RuleSetIx| {
            let mut sums = [0; N];
            for (_, usual, corrections) in &shares {
                join(&mut sums, usual[self.broad_of(rule_set).index()], u64::wrapping_add);
                join(&mut sums, corrections[rule_set.index()], u64::wrapping_add);
            }
            sums
        };
        Ok(rule_sets.iter().map(total).collect())
    }
}

impl Bins {
    /// Each of `contents` is a bin, a rule set and a number of items. Sums wrap, so a hash
    /// may stand in for the number.
    pub fn new(
        sweep: &FactoredSweep,
        contents: impl IntoIterator<Item = (usize, RuleSetIx, u64)>,
    ) -> Self {
        let (mut slots, mut shares) = (IndexMap::default(), Vec::new());
        for (bin, rule_set, items) in contents.into_iter().filter(|it| it.2 > 0) {
            let slot = slots.entry((bin as u32, sweep.broad_of(rule_set)));
            shares.push((rule_set.index(), (slot.index() as u32, items)));
            let sum: &mut u64 = slot.or_insert(0);
            *sum = sum.wrapping_add(items);
        }
        Self { slots, shares: Grouped::new(sweep.rule_set_count(), shares.iter().copied()) }
    }

    /// Visits every item once, in lots: their bin, the loaded users' verdicts, and their number.
    pub fn each(&self, sweep: &FactoredSweep, mut visit: impl FnMut(usize, &ByVerdict, u64)) {
        let mut rest: Vec<u64> = self.slots.values().copied().collect();
        for (rule_set, verdicts) in sweep.exceptions() {
            for &(slot, items) in self.shares.of(rule_set.index()) {
                rest[slot as usize] = rest[slot as usize].wrapping_sub(items);
                if let Some((&(bin, _), _)) = self.slots.get_index(slot as usize) {
                    visit(bin as usize, verdicts, items);
                }
            }
        }
        for (&(bin, broad), items) in self.slots.keys().zip(rest).filter(|it| it.1 > 0) {
            visit(bin as usize, &sweep.usual(broad), items);
        }
    }
}

impl ColumnCounts {
    pub fn new(sweep: &FactoredSweep) -> Self {
        let zeros = |count| std::iter::repeat_with(Default::default).take(count).collect();
        Self {
            by_broad_set: zeros(sweep.broad_sets().last().map_or(0, |last| last.index() + 1)),
            corrections: zeros(sweep.rule_set_count()),
        }
    }

    /// Counts those of the loaded users who are in `lanes`.
    pub fn add(&self, sweep: &FactoredSweep, lanes: Lanes) {
        if lanes == 0 {
            return;
        }
        let correct = |counts: &[AtomicU32; Verdict::COUNT], from: &ByVerdict, to: &ByVerdict| {
            for ((count, from), to) in counts.iter().zip(from).zip(to) {
                if (from ^ to) & lanes != 0 {
                    let change =
                        (to & lanes).count_ones().wrapping_sub((from & lanes).count_ones());
                    count.fetch_add(change, Relaxed);
                }
            }
        };
        for &broad in sweep.broad_sets() {
            correct(&self.by_broad_set[broad.index()], &ByVerdict::default(), &sweep.usual(broad));
        }
        for (rule_set, verdicts) in sweep.exceptions() {
            let usual = sweep.usual(sweep.broad_of(*rule_set));
            correct(&self.corrections[rule_set.index()], &usual, verdicts);
        }
    }

    /// In the order of [`Verdict::ALL`].
    pub fn of(&self, sweep: &FactoredSweep, rule_set: RuleSetIx) -> [u32; Verdict::COUNT] {
        let usual = &self.by_broad_set[sweep.broad_of(rule_set).index()];
        let correction = &self.corrections[rule_set.index()];
        std::array::from_fn(|at| usual[at].load(Relaxed).wrapping_add(correction[at].load(Relaxed)))
    }
}
