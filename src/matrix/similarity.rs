//! Folds equal rows and columns, and orders what is left so that blocks and outliers show.
//!
//! Equality is judged by 64-bit fingerprints. Counts never rest on it: a raster visits every member.

use std::cmp::Reverse;

use indexmap::IndexMap;
use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::Bands;
use crate::access::{Bins, FactoredSweep, Policy, RuleSetIx, Sweep, Verdict, each_lane};
use crate::matrix::LaneSums;
use crate::model::{ItemIx, Name, UserIx};
use crate::support::text::thousands;
use crate::support::{Cancelled, Progress};

/// Rows are compared on this many of the most widely seen columns.
const FEATURES: usize = 2048;
/// Rows are chained among this many neighbours, which keeps the work linear.
const WINDOW: usize = 512;

pub struct Folding<'a> {
    policy: &'a Policy,
    now: Timestamp,
    progress: &'a Progress,
    rows: Vec<Vec<UserIx>>,
    columns: Vec<Column>,
}

struct Column {
    rule_set: RuleSetIx,
    items: Vec<ItemIx>,
    readers: u64,
}

impl<'a> Folding<'a> {
    pub fn new(
        policy: &'a Policy,
        now: Timestamp,
        users: &[UserIx],
        items: &[ItemIx],
        progress: &'a Progress,
    ) -> Result<Self, Cancelled> {
        let mut by_rule_set = classes(items.iter().map(|&item| (policy.rule_set(item), item)));
        by_rule_set.sort_unstable_keys();
        let rule_sets: Vec<_> = by_rule_set.keys().copied().collect();
        let sweep = policy.factored_sweep(rule_sets.iter().copied(), [], users.len(), now);
        let row_prints = row_prints(&sweep, &rule_sets, users, progress)?;
        let rows =
            classes(row_prints.into_iter().zip(users.iter().copied())).into_values().collect();
        let column_prints = sweep.sum_columns(&rule_sets, users, progress, |first, verdicts| {
            let held = (0..).zip(verdicts).filter(|&(_, &lanes)| lanes != 0);
            let print =
                held.fold(first, |print, (at, lanes)| scramble(scramble(print ^ at) ^ lanes));
            [print, verdicts[Verdict::Visible as usize].count_ones().into()]
        })?;
        let mut columns: IndexMap<u64, Column, FxBuildHasher> = IndexMap::default();
        for ((rule_set, items), [print, readers]) in by_rule_set.into_iter().zip(column_prints) {
            let column = Column { rule_set, items: Vec::new(), readers };
            columns.entry(print).or_insert(column).items.extend(items);
        }
        let mut columns: Vec<_> = columns.into_values().collect();
        columns.iter_mut().for_each(|column| column.items.sort_unstable());
        columns.sort_by_key(|column| (Reverse(column.readers), column.items[0]));
        Ok(Self { policy, now, progress, rows, columns })
    }

    pub fn rows(&self) -> Result<Bands<UserIx>, Cancelled> {
        let rule_sets: Vec<_> =
            self.columns.iter().take(FEATURES).map(|column| column.rule_set).collect();
        let describe = |rows: &mut Vec<Vec<u64>>, sweep: &Sweep| {
            let first = rows.len();
            rows.resize(first + sweep.users().len(), vec![0; rule_sets.len().div_ceil(64)]);
            for (at, &rule_set) in rule_sets.iter().enumerate() {
                for lane in each_lane(sweep.visible(rule_set)) {
                    rows[first + lane][at / 64] |= 1 << (63 - at % 64);
                }
            }
        };
        let samples: Vec<_> = self.rows.iter().map(|users| users[0]).collect();
        let sweep = self.policy.sweep(rule_sets.iter().copied(), self.now);
        let features = sweep.fold_users(&samples, self.progress, Vec::new, describe)?;
        let mut rows: Vec<_> = features.into_iter().flatten().zip(&self.rows).collect();
        rows.sort_by(|a, b| b.0.cmp(&a.0));
        rows.par_chunks_mut(WINDOW).try_for_each(|window| {
            chain_nearest(window);
            self.progress.check()
        })?;
        let label =
            |users: &[UserIx]| and_more(self.policy.kb().user(users[0]).label(), users.len());
        Ok(rows.into_iter().map(|(_, users)| (label(users), users.iter().copied())).collect())
    }

    /// Each column goes where its readers are among `rows`, which draws blocks along a diagonal.
    pub fn columns(&self, rows: &Bands<UserIx>) -> Result<Bands<ItemIx>, Cancelled> {
        let samples: Vec<_> = (0..rows.len()).map(|band| rows.members(band)[0]).collect();
        let rule_sets: Vec<_> = self.columns.iter().map(|column| column.rule_set).collect();
        let sweep =
            self.policy.factored_sweep(rule_sets.iter().copied(), [], samples.len(), self.now);
        let sums = sweep.sum_columns(&rule_sets, &samples, self.progress, |first, verdicts| {
            let lanes = verdicts[Verdict::Visible as usize];
            let readers = u64::from(lanes.count_ones());
            [first * readers + sum_of_lanes(lanes), readers]
        })?;
        let centre = |at: usize| (sums[at][0] * 16).checked_div(sums[at][1]).unwrap_or(u64::MAX);
        let mut order: Vec<_> = (0..self.columns.len()).collect();
        order.sort_by_cached_key(|&at| centre(at));
        let band = |at: usize| {
            let items = &self.columns[at].items;
            (and_more(self.policy.kb().item(items[0]).label(), items.len()), items.iter().copied())
        };
        Ok(order.into_iter().map(band).collect())
    }
}

/// By user: the sum, over the rule sets, of one number for the rule set times one for its verdict.
fn row_prints(
    sweep: &FactoredSweep,
    rule_sets: &[RuleSetIx],
    users: &[UserIx],
    progress: &Progress,
) -> Result<Vec<u64>, Cancelled> {
    let bins = Bins::new(sweep, rule_sets.iter().map(|&it| (0, it, scramble(it.0.into()))));
    let factors = Verdict::ALL.map(|verdict| scramble(!(verdict as u64)));
    let shares = sweep.fold_users(users, progress, Vec::new, |prints, sweep| {
        let mut rows = LaneSums::new();
        bins.each(sweep, |_, verdicts, weight| {
            for (&lanes, factor) in verdicts.iter().zip(factors) {
                rows.add(lanes, weight.wrapping_mul(factor));
            }
        });
        prints.extend((0..sweep.users().len()).map(|lane| rows.of(lane)));
    })?;
    Ok(shares.concat())
}

/// Follows each row with the most alike of those that are left, by Jaccard's measure.
fn chain_nearest<T>(rows: &mut [(Vec<u64>, T)]) {
    for next in 1..rows.len() {
        let likeness = |other: &[u64]| {
            let (both, either) = rows[next - 1].0.iter().zip(other).fold((0, 1), |sums, (a, b)| {
                (sums.0 + (a & b).count_ones(), sums.1 + (a | b).count_ones())
            });
            (both << 16) / either
        };
        let nearest = (next..rows.len()).min_by_key(|&at| Reverse(likeness(&rows[at].0)));
        rows[next..=nearest.unwrap_or(next)].rotate_right(1);
    }
}

fn classes<K: Eq + std::hash::Hash, T>(
    keyed: impl Iterator<Item = (K, T)>,
) -> IndexMap<K, Vec<T>, FxBuildHasher> {
    let mut classes: IndexMap<K, Vec<T>, _> = IndexMap::default();
    keyed.for_each(|(key, member)| classes.entry(key).or_default().push(member));
    classes
}

fn and_more(first: &str, members: usize) -> Name {
    if members == 1 { first.into() } else { format!("{first} +{}", thousands(members - 1)).into() }
}

/// The sum of the positions of the set bits, one binary digit of the position at a time.
fn sum_of_lanes(lanes: u64) -> u64 {
    let with_digit = |digit: u32| !(u64::MAX / ((1 << (1 << digit)) + 1));
    (0..6).map(|digit| u64::from((lanes & with_digit(digit)).count_ones()) << digit).sum()
}

/// One step of SplitMix64: every bit of the input reaches every bit of the result.
fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
