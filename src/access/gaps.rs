//! Every gap of a knowledge base: those that its readers recorded, and those that compiling shows.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::people::{GroupIx, Member, People};
use crate::model::{Gap, GapKind, KnowledgeBase, Name, Origin, Problem, Severity, Touches};

/// Where compiling met something that nobody can tell.
#[derive(Default)]
pub struct Uncertain {
    /// The reason of each unknown rule, and the first place that gives it.
    pub rules: IndexMap<Name, Origin>,
    /// Groups that a rule names, and whose members are not all known.
    pub groups: FxHashSet<GroupIx>,
    /// The errors that leave a rule unusable.
    pub errors: Vec<Arc<Problem>>,
    /// Doubts about whom a deny keeps out.
    pub denials: Vec<Gap>,
}

pub struct Gatherer<'a> {
    pub kb: &'a KnowledgeBase,
    pub people: &'a People,
}

/// Marks the accepted gaps, and puts the open ones first.
pub fn marked(mut gaps: Vec<Gap>, accepted: &BTreeMap<Name, Name>) -> Arc<[Gap]> {
    gaps.iter_mut().for_each(|gap| gap.accepted = accepted.get(&gap.id).cloned());
    let rank = |gap: &Gap| (!gap.is_open(), !gap.fails_check());
    gaps.sort_by(|a, b| (rank(a), a.origin.place()).cmp(&(rank(b), b.origin.place())));
    gaps.into()
}

impl Gatherer<'_> {
    /// Adds to `gaps` those that compiling has shown.
    pub fn gather(&self, gaps: Vec<Gap>, problems: &[Problem], met: Uncertain) -> Vec<Gap> {
        let mut by_id = IndexMap::<Name, Gap>::new();
        for gap in gaps {
            match by_id.get_mut(&gap.id) {
                Some(first) => first.touches.absorb(gap.touches),
                None => drop(by_id.insert(gap.id.clone(), gap)),
            }
        }
        // Only in tables that the user wrote is "unknown" the user's own word.
        let kind = if self.kb.import.is_some() { GapKind::Missing } else { GapKind::Declared };
        // A recorded gap stands for each error and unknown rule that repeats its words.
        let recorded: FxHashSet<_> = by_id.values().map(|gap| gap.message.clone()).collect();
        let unknown = met.rules.iter().filter(|(reason, _)| !recorded.contains(reason.as_str()));
        let unknown = unknown.map(|(reason, origin)| unknown_rule(reason, origin));
        let unknown = unknown.chain(self.incomplete_groups(met.groups));
        let unknown = unknown.map(|gap| gap.touching(Touches::UnresolvedCells).of_kind(kind));
        let shown = self.gaps_of_errors(problems, &met.errors).into_iter().chain(met.denials);
        for gap in shown.filter(|gap| !recorded.contains(&gap.message)).chain(unknown) {
            by_id.entry(gap.id.clone()).or_insert(gap);
        }
        by_id.into_values().collect()
    }

    /// An error that marks a record or a rule leaves cells unresolved. Any other has lost something.
    fn gaps_of_errors(&self, problems: &[Problem], of_rules: &[Arc<Problem>]) -> Vec<Gap> {
        let errors = || problems.iter().filter(|problem| problem.severity == Severity::Error);
        if errors().next().is_none() {
            return Vec::new();
        }
        let kb = self.kb;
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
