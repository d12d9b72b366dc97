//! Checks of an outside system that build on the pairs: what it remembers, and canaries.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Generator;
use crate::lab::Abilities;
use crate::lab::canary::{self, Canary};
use crate::lab::probe::{Case, Examiner, Lookup, Memory, Pair, Test};
use crate::model::UserIx;
use crate::support::Cancelled;

/// How many items each kind of check is tried on.
const TRIES: usize = 3;

impl Generator<'_> {
    pub(super) fn add_memory_checks(&self, cases: &mut Vec<Case>, abilities: Abilities) {
        let mut kinds =
            vec![("history", Memory::SharedHistory), ("similar", Memory::SimilarQuestion)];
        kinds.extend(
            abilities.conversations.then_some(("conversation", Memory::BorrowedConversation)),
        );
        let mut checks = Vec::new();
        for (name, kind) in kinds {
            for (pair, reader, outsider) in self.chosen(cases) {
                let test = Test::Memory { kind, lookup: pair.lookup.clone(), reader, outsider };
                checks.push(Case::generated(self.id(name, pair, outsider), test));
            }
        }
        // Where the run may stop early, they come before any item's second pair.
        let mut items = FxHashSet::default();
        let is_second = |case: &Case| matches!(&case.test, Test::Pair(it) if it.outsider.is_none() || !items.insert(it.lookup.item));
        let at = cases.iter().position(is_second).filter(|_| self.options.first.is_some());
        let at = at.unwrap_or(cases.len());
        cases.splice(at..at, checks);
    }

    /// Gives each pair a canary to fall back on, and adds a few pairs that ask for theirs anyway.
    pub(super) fn plant_canaries(
        &mut self,
        cases: &mut Vec<Case>,
    ) -> Result<Option<Arc<Examiner>>, Cancelled> {
        let mut canaries = BTreeMap::new();
        for case in cases.iter_mut() {
            if let Test::Pair(pair) = &mut case.test
                && pair.reader.is_some()
                && pair.outsider.is_some()
            {
                let canary = canaries
                    .entry(pair.lookup.item)
                    .or_insert_with(|| Canary::new(&mut self.random));
                pair.canary = Some(Lookup { item: pair.lookup.item, wordings: canary.wordings() });
            }
        }
        let own = self.chosen(cases).into_iter().map(|(pair, _, outsider)| {
            let test = Test::Pair(Pair { is_for_canary: true, ..pair.clone() });
            Case::generated(self.id("canary", pair, outsider), test)
        });
        let own: Vec<_> = own.collect();
        cases.extend(own);
        let texts: Vec<_> =
            canaries.into_iter().map(|(item, canary)| (item, canary.text)).collect();
        let planted =
            (!texts.is_empty()).then(|| canary::planted(self.world, &texts)).transpose()?;
        Ok(planted.map(|world| Arc::new(Examiner::new(&world))))
    }

    /// The first pairs with both sides, each for another item. Those with text come first.
    fn chosen<'c>(&self, cases: &'c [Case]) -> Vec<(&'c Pair, UserIx, UserIx)> {
        let mut items = FxHashSet::default();
        let whole = cases.iter().filter_map(|case| match &case.test {
            Test::Pair(pair) => Some((pair, pair.reader()?, pair.outsider?)),
            _ => None,
        });
        let mut whole: Vec<_> = whole.filter(|(pair, ..)| items.insert(pair.lookup.item)).collect();
        whole.sort_by_key(|(pair, ..)| self.world.kb().item(pair.lookup.item).text().is_empty());
        whole.truncate(TRIES);
        whole
    }

    fn id(&self, kind: &str, pair: &Pair, outsider: UserIx) -> String {
        let kb = self.world.kb();
        format!("{kind}/{}/{}", kb.item(pair.lookup.item).id(), kb.user(outsider).id)
    }
}
