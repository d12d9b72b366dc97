//! Folds equal rows and columns, and orders what is left so that blocks and outliers show.
//!
//! Equality is judged by 64-bit fingerprints. Counts never rest on it: a raster visits every member.

use std::cmp::Reverse;

use indexmap::IndexMap;
use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::Bands;
use crate::access::{Policy, RuleSetIx, Sweep, Verdict, each_lane};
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

/// What one core learns of its share of the users.
struct Prints {
    rows: Vec<u64>,
    /// By rule set: a fingerprint, and how many see it.
    columns: Vec<(u64, u64)>,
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
        let start = || Prints { rows: Vec::new(), columns: vec![(0, 0); rule_sets.len()] };
        let sweep = policy.sweep(rule_sets.iter().copied(), now);
        let shares = sweep
            .fold_users(users, progress, start, |prints, sweep| prints.take(sweep, &rule_sets))?;

        let row_prints = shares.iter().flat_map(|share| &share.rows);
        let rows = classes(row_prints.zip(users.iter().copied())).into_values().collect();
        let mut columns: IndexMap<u64, Column, FxBuildHasher> = IndexMap::default();
        for (at, (rule_set, items)) in by_rule_set.into_iter().enumerate() {
            let parts = || shares.iter().map(|share| share.columns[at]);
            let print = parts().fold(0, |print, (part, _)| scramble(print ^ part));
            let readers = parts().map(|(_, readers)| readers).sum();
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
        let start = || (0, vec![(0_u64, 0_u64); self.columns.len()]);
        let weigh = |(passed, sums): &mut (u64, Vec<(u64, u64)>), sweep: &Sweep| {
            for (column, (positions, readers)) in self.columns.iter().zip(sums) {
                let lanes = sweep.visible(column.rule_set);
                if lanes != 0 {
                    *positions += *passed * u64::from(lanes.count_ones()) + sum_of_lanes(lanes);
                    *readers += u64::from(lanes.count_ones());
                }
            }
            *passed += sweep.users().len() as u64;
        };
        let sweep = self.policy.visibility_sweep(self.now);
        let shares = sweep.fold_users(&samples, self.progress, start, weigh)?;
        let centre = |at: usize| {
            let (mut offset, mut positions, mut readers) = (0, 0, 0);
            for (passed, sums) in &shares {
                positions += sums[at].0 + offset * sums[at].1;
                readers += sums[at].1;
                offset += passed;
            }
            (positions * 16).checked_div(readers).unwrap_or(u64::MAX)
        };
        let mut order: Vec<_> = (0..self.columns.len()).collect();
        order.sort_by_cached_key(|&at| centre(at));
        let band = |at: usize| {
            let items = &self.columns[at].items;
            (and_more(self.policy.kb().item(items[0]).label(), items.len()), items.iter().copied())
        };
        Ok(order.into_iter().map(band).collect())
    }
}

impl Prints {
    fn take(&mut self, sweep: &Sweep, rule_sets: &[RuleSetIx]) {
        let mut rows = LaneSums::new();
        for (&rule_set, (print, readers)) in rule_sets.iter().zip(&mut self.columns) {
            let verdicts = sweep.verdicts(rule_set);
            let mut batch = 0;
            for (verdict, lanes) in (0..).zip(verdicts) {
                // The commonest verdict is implied by the others.
                if lanes != 0 && verdict != Verdict::NotGranted as u64 {
                    rows.add(lanes, scramble(u64::from(rule_set.0) << 8 | verdict));
                    batch = scramble(scramble(batch ^ verdict) ^ lanes);
                }
            }
            *print = scramble(*print ^ batch);
            *readers += u64::from(verdicts[Verdict::Visible as usize].count_ones());
        }
        self.rows.extend((0..sweep.users().len()).map(|lane| rows.of(lane)));
    }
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
