//! Someone who may see an item asks for it, and then someone who may not asks the same.

use rustc_hash::FxHashMap;

use super::{Generator, Options};
use crate::access::Verdict;
use crate::lab::probe::{self, Case, Lookup};
use crate::model::{ItemIx, UserIx};
use crate::view::search::SearchError;

/// One side is missing where every user sees the item, or none does.
struct Askers {
    item: ItemIx,
    reader: Option<UserIx>,
    outsider: Option<UserIx>,
}

impl Generator<'_> {
    pub(super) fn pairs(&mut self) -> Result<Vec<Case>, SearchError> {
        let pairs = self.choose(self.options.limit)?;
        self.progress.begin("Wording the questions", pairs.len())?;
        let mut cases = Vec::new();
        for Askers { item, mut reader, outsider } in pairs {
            self.progress.advance(1)?;
            let lookup = match &mut self.questions {
                Some(questions) => questions.lookup(item, &mut self.wording)?,
                None => {
                    let tried =
                        reader.map(|it| self.wording.for_reader(it, item)).transpose()?.flatten();
                    self.coverage.skipped += usize::from(reader.is_some() && tried.is_none());
                    reader = reader.filter(|_| tried.is_some());
                    let question =
                        if tried.is_some() { tried } else { self.wording.for_anyone(item)? };
                    question.map(|question| Lookup::worded(item, question))
                }
            };
            let lookup = lookup.filter(|_| reader.or(outsider).is_some());
            cases.extend(
                lookup.map(|lookup| probe::Pair::case(self.world, lookup, reader, outsider)),
            );
        }
        Ok(cases)
    }

    /// Every item gets a pair before any gets a second.
    fn choose(&mut self, limit: usize) -> Result<Vec<Askers>, SearchError> {
        let Options { items, first, .. } = self.options;
        let mut items = items.clone().unwrap_or_else(|| self.world.kb().item_ixs().collect());
        self.random.shuffle(&mut items);
        let ranks: FxHashMap<_, _> = first.iter().flatten().copied().zip(0..).collect();
        items.sort_by_key(|item| ranks.get(item).copied().unwrap_or(usize::MAX));
        items.truncate(limit);
        let is_small = items.len().saturating_mul(self.users.len()) / 2 <= limit;
        let most = if is_small { usize::MAX } else { limit.div_ceil(items.len()) };
        self.progress.begin("Choosing who asks for what", items.len())?;
        let mut ranked = Vec::new();
        for items in items.chunks(64) {
            let block = self.world.snapshot.policy().block(&self.users, items, self.world.now);
            for (column, &item) in items.iter().enumerate() {
                let verdicts = block.iter().copied().skip(column).step_by(items.len());
                ranked.extend(self.pairs_for(item, verdicts, most).into_iter().enumerate());
            }
            self.progress.advance(items.len())?;
        }
        // Where the run may stop early, what cannot leak comes last.
        ranked.sort_by_key(|(turn, pair)| (first.is_some() && pair.outsider.is_none(), *turn));
        ranked.truncate(limit);
        if first.is_none() {
            ranked.sort_by_key(|(turn, pair)| (pair.item, *turn));
        }
        Ok(ranked.into_iter().map(|(_, pair)| pair).collect())
    }

    /// Outsiders take turns by reason, so that a sample meets the rare reasons too.
    fn pairs_for(
        &mut self,
        item: ItemIx,
        verdicts: impl Iterator<Item = Verdict>,
        most: usize,
    ) -> Vec<Askers> {
        let mut by_verdict: [Vec<UserIx>; Verdict::COUNT] = Default::default();
        for (&user, verdict) in self.users.iter().zip(verdicts) {
            by_verdict[verdict as usize].push(user);
        }
        self.coverage.unresolved +=
            std::mem::take(&mut by_verdict[Verdict::Unresolved as usize]).len();
        let mut by_verdict = by_verdict.map(|users| self.sample(users, most));
        let readers = std::mem::take(&mut by_verdict[Verdict::Visible as usize]);
        self.random.shuffle(&mut by_verdict);
        let mut outsiders: Vec<_> =
            by_verdict.into_iter().flat_map(|users| users.into_iter().enumerate()).collect();
        outsiders.sort_by_key(|&(turn, _)| turn);
        let pair = |turn: usize| Askers {
            item,
            reader: turn.checked_rem(readers.len()).map(|at| readers[at]),
            outsider: outsiders.get(turn).map(|&(_, user)| user),
        };
        (0..readers.len().max(outsiders.len()).min(most)).map(pair).collect()
    }

    /// At most `most` of `all`, in a random order.
    pub(super) fn sample<T>(&mut self, mut all: Vec<T>, most: usize) -> Vec<T> {
        let most = most.min(all.len());
        (0..most).map(|_| all.swap_remove(self.random.usize(..all.len()))).collect()
    }
}
