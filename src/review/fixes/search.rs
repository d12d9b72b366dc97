//! Chooses the best few candidates. Two grants that admit the same people are worth nothing alone
//! and much together, so this is a beam search and not a greedy one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{self, Candidate};
use super::scale::{Amount, Scale};
use crate::model::Edit;
use crate::support::Cancelled;
use crate::view::EditFailure;

/// A trial costs in step with the users and the exposed items. This many in all are affordable.
const RECORDS_TRIED: usize = 3_000_000;
const TRIALS: [usize; 2] = [60, 1500];
const MOST_CANDIDATES: usize = 40;
const WIDEST_BEAM: usize = 6;

/// Positions in [`Search::candidates`], in order.
type Set = Vec<usize>;

pub struct Search<'a> {
    scale: &'a Scale<'a>,
    pub candidates: Vec<Candidate>,
    /// By exposed item.
    pub before: Vec<Amount>,
    /// By candidate: those that can change an item that it can.
    overlaps: Vec<FixedBitSet>,
    /// What each set removes. `None` if its edits cannot all be made.
    known: FxHashMap<Set, Option<Amount>>,
    trials_left: usize,
    beam: usize,
}

impl<'a> Search<'a> {
    pub fn new(scale: &'a Scale<'a>, most: usize) -> Result<Self, Cancelled> {
        let before = scale.measure(&scale.small, &Vec::from_iter(0..scale.exposed.len()))?;
        let records = scale.small.kb().users.len() + scale.small.kb().docs.len();
        let trials = (RECORDS_TRIED / records.max(1)).clamp(TRIALS[0], TRIALS[1]);
        let shortlist = (trials / 3).min(MOST_CANDIDATES).max(2 * most);
        let candidates = candidates::find(scale, &before, shortlist)?;
        let touched: Vec<FixedBitSet> =
            candidates.iter().map(|it| it.touches.iter().copied().collect()).collect();
        let overlapping = |own: &FixedBitSet| {
            (0..touched.len()).filter(|&at| !own.is_disjoint(&touched[at])).collect()
        };
        Ok(Self {
            scale,
            before,
            overlaps: touched.iter().map(overlapping).collect(),
            known: FxHashMap::default(),
            trials_left: trials.max(2 * candidates.len()),
            beam: (trials / 200).clamp(1, WIDEST_BEAM),
            candidates,
        })
    }

    /// At most `most` candidates. Of equals: those that take least from others, then the fewest.
    pub fn best(&mut self, most: usize, banned: &[usize]) -> Result<Set, Cancelled> {
        let most = most.min(self.candidates.len());
        let mut moves = self.moves(most)?;
        moves.retain(|step| !step.iter().any(|it| banned.contains(it)));
        let rank = |(set, gain): &(Set, Amount)| (Reverse(gain.score), gain.wanted, set.len());
        // By size: the best sets so far.
        let mut levels = vec![Vec::<(Set, Amount)>::new(); most + 1];
        levels[0].push(Default::default());
        for size in 0..most {
            for (set, gain) in levels[size].clone() {
                for step in &moves {
                    let joined =
                        Vec::from_iter(BTreeSet::from_iter(set.iter().chain(step).copied()));
                    let Some(level) = levels.get_mut(joined.len()).filter(|_| joined.len() > size)
                    else {
                        continue;
                    };
                    let at_best = gain.score + self.reachable(&set, step);
                    let is_hopeless =
                        level.get(self.beam - 1).is_some_and(|worst| at_best < worst.1.score);
                    if is_hopeless || level.iter().any(|it| it.0 == joined) {
                        continue;
                    }
                    level.extend(self.gain(&joined)?.map(|gain| (joined, gain)));
                    level.sort_by_key(rank);
                    level.truncate(self.beam);
                }
            }
        }
        Ok(levels.into_iter().flatten().min_by_key(rank).unwrap_or_default().0)
    }

    /// The edits of each candidate, without those that an earlier one has made.
    pub fn edits(&self, set: &[usize]) -> Vec<Vec<Edit>> {
        let mut made = FxHashSet::default();
        let fresh = |&at: &usize| {
            Vec::from_iter(
                self.candidates[at].edits.iter().filter(|it| made.insert(it.to_string())).cloned(),
            )
        };
        set.iter().map(fresh).collect()
    }

    /// Each candidate alone, and those that remove more together than apart.
    fn moves(&mut self, most: usize) -> Result<Vec<Set>, Cancelled> {
        let all = 0..self.candidates.len();
        let mut alone = Vec::new();
        for at in all.clone() {
            alone.push(self.gain(&[at])?.unwrap_or_default().score);
        }
        // Only a candidate that falls short of its bound has anything to gain from company.
        let held_back: Vec<_> =
            all.clone().filter(|&at| alone[at] < self.candidates[at].bound).collect();
        let mut by_item = vec![Set::new(); self.before.len()];
        for &at in &held_back {
            self.candidates[at].touches.iter().for_each(|&item| by_item[item].push(at));
        }
        let bundles = by_item
            .into_iter()
            .flat_map(|set| (2..=set.len().min(most)).map(move |size| set[..size].to_vec()));
        let pairs = held_back
            .iter()
            .flat_map(|&a| held_back.iter().filter(move |&&b| a < b).map(move |&b| vec![a, b]));
        let pairs = pairs.filter(|pair| self.overlaps[pair[0]].contains(pair[1]));
        let mut together = Vec::from_iter(BTreeSet::from_iter(bundles.chain(pairs)));
        together.sort_by_key(|set| {
            Reverse(set.iter().map(|&at| self.candidates[at].bound - alone[at]).min())
        });
        together.truncate(self.trials_left / 3);
        let mut moves: Vec<_> = all.map(|at| (alone[at], vec![at])).collect();
        for set in together {
            let (score, apart) = (
                self.gain(&set)?.unwrap_or_default().score,
                set.iter().map(|&at| alone[at]).sum::<i64>(),
            );
            moves.extend((score > apart).then_some((score, set)));
        }
        moves.sort_by_key(|it| Reverse(it.0));
        Ok(moves.into_iter().map(|it| it.1).collect())
    }

    /// The most that `step` can add to `set`.
    fn reachable(&self, set: &[usize], step: &[usize]) -> i64 {
        step.iter().filter(|at| !set.contains(at)).map(|&at| self.candidates[at].bound).sum()
    }

    /// Candidates that share no item add up, so each cluster is tried once and by itself.
    fn gain(&mut self, set: &[usize]) -> Result<Option<Amount>, Cancelled> {
        let (mut rest, mut total) = (set.to_vec(), Amount::default());
        while let Some(first) = rest.pop() {
            let (mut cluster, mut next) = (vec![first], 0);
            while let Some(&member) = cluster.get(next) {
                cluster.extend(rest.extract_if(.., |other| self.overlaps[member].contains(*other)));
                next += 1;
            }
            cluster.sort_unstable();
            let Some(gain) = self.trial(cluster)? else { return Ok(None) };
            total = total.plus(gain);
        }
        Ok(Some(total))
    }

    fn trial(&mut self, cluster: Set) -> Result<Option<Amount>, Cancelled> {
        if let Some(&known) = self.known.get(&cluster) {
            return Ok(known);
        } else if self.trials_left == 0 {
            return Ok(None);
        }
        self.trials_left -= 1;
        let gain = self.removed_by(&cluster)?;
        self.known.insert(cluster, gain);
        Ok(gain)
    }

    /// Whether the `earlier` fixes already leave the candidate's items with plausible readers.
    pub fn is_needless(&self, candidate: usize, earlier: &[usize]) -> Result<bool, Cancelled> {
        let Ok(world) = self.scale.small.edited(&self.edits(earlier).concat(), &Default::default())
        else {
            return Ok(false);
        };
        let touches = &self.candidates[candidate].touches;
        let is_settled = |(&at, now): (&usize, Amount)| {
            let (exposed, readers) = (self.scale.exposed[at], now.cells + now.wanted);
            let objection = exposed.objection;
            !(objection.outsiders || objection.public || objection.links)
                && 2 * now.cells <= self.before[at].cells
                && readers <= i64::from(self.scale.survey.plausible_readers(exposed.item))
        };
        Ok(touches.iter().zip(self.scale.measure(&world, touches)?).all(is_settled))
    }

    /// Makes the edits and measures again.
    pub fn removed_by(&self, set: &[usize]) -> Result<Option<Amount>, Cancelled> {
        let world = match self.scale.small.edited(&self.edits(set).concat(), &Default::default()) {
            Ok(world) => world,
            Err(EditFailure::Refused(_)) => return Ok(None),
            Err(EditFailure::Cancelled(cancelled)) => return Err(cancelled),
        };
        let touched = set.iter().flat_map(|&at| self.candidates[at].touches.iter().copied());
        let touched = Vec::from_iter(BTreeSet::from_iter(touched));
        let before = Amount::total(touched.iter().map(|&at| self.before[at]));
        Ok(Some(before.minus(Amount::total(self.scale.measure(&world, &touched)?))))
    }
}
