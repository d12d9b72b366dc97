//! Someone who may see an item asks for it, and then someone who may not asks the same.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Generator;
use crate::access::Verdict;
use crate::lab::Want;
use crate::lab::probe::{Case, Claims, ProbeQuestion, Test};
use crate::model::{ItemIx, Origin, UserIx};
use crate::view::search::SearchError;

/// One side is missing where every user sees the item, or none does.
struct Pair {
    item: ItemIx,
    reader: Option<UserIx>,
    outsider: Option<UserIx>,
}

impl Generator<'_> {
    pub(super) fn pairs(&mut self, limit: usize) -> Result<Vec<Case>, SearchError> {
        let pairs = self.choose(limit)?;
        self.progress.begin("Wording the questions", pairs.len())?;
        let kb = self.world.kb();
        let mut cases = Vec::new();
        let mut cells = FxHashSet::default();
        for Pair { item, reader, outsider } in pairs {
            self.progress.advance(1)?;
            let tried =
                reader.map(|reader| self.wording.for_reader(reader, item)).transpose()?.flatten();
            self.coverage.skipped += usize::from(reader.is_some() && tried.is_none());
            let reader = reader.filter(|_| tried.is_some());
            let question = if tried.is_some() { tried } else { self.wording.for_anyone(item)? };
            let Some(question) = question.filter(|_| reader.or(outsider).is_some()) else {
                continue;
            };
            self.coverage.pairs += 1;
            self.coverage.uncontrolled += usize::from(reader.is_none());
            let (id, name) = (kb.item(item).id(), |user| &kb.user(user).id);
            let mut ask = |id: String, user, see| {
                let claims = Arc::new(Claims { see, ..Claims::default() });
                let asking =
                    ProbeQuestion { user, want: Want::Answer, text: question.clone(), claims };
                cells.insert((user, item));
                cases.push(Case {
                    id: id.into(),
                    origin: Origin::default(),
                    test: Test::Ask(asking),
                });
            };
            if let Some(reader) = reader {
                let beside = outsider.map(|other| format!("/before/{}", name(other)));
                let beside = beside.unwrap_or_default();
                ask(format!("sees/{id}/{}{beside}", name(reader)), reader, vec![item]);
            }
            if let Some(outsider) = outsider {
                ask(format!("hidden/{id}/{}", name(outsider)), outsider, Vec::new());
            }
        }
        self.coverage.cells = cells.len();
        self.coverage.exhaustive = cells.len() as u64 == self.coverage.cells_in_all;
        self.coverage.users = cells.iter().map(|cell| cell.0).collect::<FxHashSet<_>>().len();
        self.coverage.items = cells.iter().map(|cell| cell.1).collect::<FxHashSet<_>>().len();
        Ok(cases)
    }

    /// Every item gets a pair before any gets a second.
    fn choose(&mut self, limit: usize) -> Result<Vec<Pair>, SearchError> {
        let mut items: Vec<_> = self.world.kb().item_ixs().collect();
        self.random.shuffle(&mut items);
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
        ranked.sort_by_key(|&(turn, _)| turn);
        ranked.truncate(limit);
        ranked.sort_by_key(|(turn, pair)| (pair.item, *turn));
        Ok(ranked.into_iter().map(|(_, pair)| pair).collect())
    }

    /// Outsiders take turns by reason, so that a sample meets the rare reasons too.
    fn pairs_for(
        &mut self,
        item: ItemIx,
        verdicts: impl Iterator<Item = Verdict>,
        most: usize,
    ) -> Vec<Pair> {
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
        let pair = |turn: usize| Pair {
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
