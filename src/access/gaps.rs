//! Every gap of a knowledge base, and which of them touch a question.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::people::{GroupIx, Member};
use super::{LANES, Policy, RuleSetIx, Verdict};
use crate::model::{
    Doubt, Gap, GapKind, ItemIx, Name, Origin, Problem, Severity, Touches, Unknowns, UserIx,
};

/// The cells that a request is about.
#[derive(Debug, Clone, Copy)]
pub enum Asked<'a> {
    Everything,
    /// Whole rows.
    Users(&'a [UserIx]),
    /// Whole columns.
    Items(&'a [ItemIx]),
    /// Each of these users against each of these items.
    Block(&'a [UserIx], &'a [ItemIx]),
}

/// Where compiling met something that nobody can tell.
#[derive(Default)]
pub struct Uncertain {
    /// The reason of each unknown rule, and the first place that gives it.
    pub rules: IndexMap<Name, Origin>,
    /// Groups that a rule names, and whose members are not all known.
    pub groups: FxHashSet<GroupIx>,
    /// The errors that leave a rule unusable.
    pub errors: Vec<Arc<Problem>>,
}

impl Policy {
    /// Those that the readers recorded, and one for each error, unknown rule and incomplete group
    /// that a rule rests on. Open ones come first.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The gaps and unresolved cells that touch `asked`, for `Conclusion::of`. It takes no time
    /// where there are none, and else up to one sweep of the matrix.
    pub fn unknowns(&self, asked: Asked, now: Timestamp) -> Unknowns {
        let (users, items) = match asked {
            Asked::Everything => (None, None),
            Asked::Users(users) => (Some(users), None),
            Asked::Items(items) => (None, Some(items)),
            Asked::Block(users, items) => (Some(users), Some(items)),
        };
        let unresolved_cells = self.count_unresolved(users, items, now);
        let users: Option<FxHashSet<_>> =
            users.map(|users| users.iter().map(|&user| &self.kb.user(user).id).collect());
        let items = items.filter(|_| !self.gaps.is_empty()).map(|it| self.ids_at_and_above(it));
        let meets = |asked: &Option<FxHashSet<&Name>>, ids: &[Name]| {
            asked.as_ref().is_none_or(|asked| ids.iter().any(|id| asked.contains(id)))
        };
        let touches = |gap: &&Gap| match &gap.touches {
            Touches::Anything => true,
            Touches::Items(ids) => meets(&items, ids),
            Touches::Users(ids) => meets(&users, ids),
            Touches::UnresolvedCells => unresolved_cells > 0,
        };
        let gaps: Vec<_> = self.gaps.iter().filter(touches).cloned().collect();
        let is_untraced = unresolved_cells > 0 && gaps.is_empty();
        Unknowns { gaps, unresolved_cells, other: is_untraced.then_some(Doubt::Incomplete) }
    }

    /// Adds to `gaps` those that compiling has shown, and marks the accepted ones.
    pub(super) fn settle_gaps(&mut self, gaps: Vec<Gap>, problems: &[Problem], met: Uncertain) {
        let mut by_id = IndexMap::<Name, Gap>::new();
        for gap in gaps {
            match by_id.get_mut(&gap.id) {
                Some(first) => first.touches.absorb(gap.touches),
                None => drop(by_id.insert(gap.id.clone(), gap)),
            }
        }
        // Only in tables that the user wrote is "unknown" the user's own word.
        let kind = if self.kb.import.is_some() { GapKind::Missing } else { GapKind::Declared };
        let unknown = met.rules.iter().map(|(reason, origin)| unknown_rule(reason, origin));
        let unknown = unknown.chain(self.incomplete_groups(met.groups));
        let unknown = unknown.map(|gap| gap.touching(Touches::UnresolvedCells).of_kind(kind));
        for gap in self.gaps_of_errors(problems, &met.errors).into_iter().chain(unknown) {
            by_id.entry(gap.id.clone()).or_insert(gap);
        }
        let mut gaps: Vec<_> = by_id.into_values().collect();
        for gap in &mut gaps {
            gap.accepted = self.kb.accepted_gaps.get(&gap.id).cloned();
        }
        let rank = |gap: &Gap| (!gap.is_open(), !gap.fails_check());
        gaps.sort_by(|a, b| (rank(a), a.origin.place()).cmp(&(rank(b), b.origin.place())));
        self.gaps = gaps.into();
    }

    /// An error that marks a record or a rule leaves cells unresolved. Any other has lost something.
    fn gaps_of_errors(&self, problems: &[Problem], of_rules: &[Arc<Problem>]) -> Vec<Gap> {
        let errors = || problems.iter().filter(|problem| problem.severity == Severity::Error);
        if errors().next().is_none() {
            return Vec::new();
        }
        let kb = &self.kb;
        let mut marked = FxHashMap::<_, Touches>::default();
        let users = kb
            .users
            .iter()
            .filter_map(|user| Some((user.flaw.as_ref()?, Touches::Users(vec![user.id.clone()]))));
        let docs = kb.docs.iter().map(|doc| (&doc.flaw, &doc.id));
        let items = docs.chain(kb.chunks.iter().map(|chunk| (&chunk.flaw, &chunk.id)));
        let items =
            items.filter_map(|(flaw, id)| Some((flaw.as_ref()?, Touches::Items(vec![id.clone()]))));
        let others = kb.groups.iter().map(|it| &it.flaw).chain(kb.rules.iter().map(|it| &it.flaw));
        let others = others.flatten().chain(of_rules).map(|it| (it, Touches::UnresolvedCells));
        for (flaw, touches) in users.chain(items).chain(others) {
            let key = (flaw.origin.place(), &flaw.message);
            match marked.get_mut(&key) {
                Some(known) => known.absorb(touches),
                None => drop(marked.insert(key, touches)),
            }
        }
        let gap = |problem: &Problem| {
            let touches = marked.get(&(problem.origin.place(), &problem.message));
            Gap::of_error(problem).touching(touches.cloned().unwrap_or_default())
        };
        errors().map(gap).collect()
    }

    /// The incomplete groups among `named` and those nested in them.
    fn incomplete_groups(&self, mut named: FxHashSet<GroupIx>) -> Vec<Gap> {
        let record = |group: GroupIx| {
            let id = &self.people.groups[group];
            self.kb.groups.binary_search_by(|it| it.id.cmp(id)).ok().map(|at| &self.kb.groups[at])
        };
        let (mut pending, mut gaps) = (Vec::from_iter(named.iter().copied()), Vec::new());
        while let Some(at) = pending.pop() {
            let Some(group) = record(at) else { continue };
            for member in &group.members {
                if let Ok(Member::Group(inner)) = self.people.resolve(&member.who) {
                    pending.extend(named.insert(inner).then_some(inner));
                }
            }
            if !group.complete {
                let id = &group.id;
                let gap = Gap::new(
                    &Origin::default(),
                    &format!("group {id}"),
                    format!("the members of the group {id:?} are not all known"),
                    "Add the full list of its members. In a groups table, also set \"complete\" to yes.",
                );
                gaps.push(Gap { origin: group.origin.clone(), ..gap });
            }
        }
        gaps.sort_by(|a, b| a.message.cmp(&b.message));
        gaps
    }

    fn ids_at_and_above(&self, items: &[ItemIx]) -> FxHashSet<&Name> {
        let mut ids: FxHashSet<_> = items.iter().map(|&item| self.kb.item(item).id()).collect();
        let mut climbed = FixedBitSet::with_capacity(self.kb.docs.len());
        for doc in items.iter().filter_map(|&item| self.kb.doc_of(item)) {
            let new = self.lineage(doc).take_while(|doc| !climbed.put(doc.index()));
            ids.extend(new.map(|doc| &self.kb.doc(doc).id));
        }
        ids
    }

    fn count_unresolved(
        &self,
        users: Option<&[UserIx]>,
        items: Option<&[ItemIx]>,
        now: Timestamp,
    ) -> u64 {
        let mut users = users.map_or_else(|| self.kb.user_ixs().collect(), <[_]>::to_vec);
        users.retain(|&user| self.kb.user(user).active);
        let active = users.len();
        users.retain(|&user| self.kb.user(user).flaw.is_none());
        let mut cells =
            ((active - users.len()) * items.map_or(self.kb.item_count(), <[_]>::len)) as u64;
        let is_doubtful = |at: &RuleSetIx| self.rule_sets[at.index()].may_be_unresolved();
        let mut doubtful: Vec<_> = self.rule_set_ixs().filter(is_doubtful).collect();
        if doubtful.is_empty() {
            return cells;
        }
        let mut sizes = vec![0; self.rule_sets.len()];
        match items {
            Some(items) => items.iter().for_each(|&item| sizes[self.rule_set(item).index()] += 1),
            None => sizes = self.rule_set_sizes(),
        }
        doubtful.retain(|rule_set| sizes[rule_set.index()] > 0);
        let mut sweep = self.sweep(doubtful.iter().copied(), now);
        for batch in users.chunks(LANES) {
            sweep.load(batch);
            for &rule_set in &doubtful {
                let lanes = sweep.verdicts(rule_set)[Verdict::Unresolved as usize];
                cells += u64::from(lanes.count_ones()) * sizes[rule_set.index()];
            }
        }
        cells
    }
}

/// Its id leaves out the file, so that it is the same gap after an import.
fn unknown_rule(reason: &str, origin: &Origin) -> Gap {
    let gap = Gap::new(
        &Origin::default(),
        &format!("unknown {reason}"),
        format!("a rule is not known: {reason}"),
        "Add what is missing to the files, or write the rule in place of \"unknown\".",
    );
    Gap { origin: origin.clone(), ..gap }
}
