//! Counts the items whose readers rest on something that the export lacks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Batch;
use super::batch::is_implied;
use crate::model::import::{Omission, SourceReport};
use crate::model::{Doc, Inherit, Name, Principal, Rule};

const UNKNOWN_MEMBERS: &str = "the members of a group are not all known";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Group(&'a Name),
    Rule(&'a Name),
    Doc(&'a Name),
}

/// What rests on what, and where doubt starts.
#[derive(Default)]
struct Dependence<'a> {
    dependants: FxHashMap<Node<'a>, Vec<Node<'a>>>,
    doubtful: FxHashSet<Node<'a>>,
}

/// Takes batches whose ids are already those of the merged records.
pub fn report(batches: &[Batch]) -> Vec<SourceReport> {
    let mut doubt = Dependence::default();
    batches.iter().for_each(|batch| doubt.add_groups(batch));
    doubt.spread();
    batches.iter().for_each(|batch| doubt.add_rules(batch));
    doubt.spread();
    batches.iter().map(|batch| doubt.report(batch)).collect()
}

impl<'a> Dependence<'a> {
    fn add_groups(&mut self, batch: &'a Batch) {
        for group in batch.groups.values() {
            let node = Node::Group(&group.id);
            if !group.complete || group.flaw.is_some() {
                self.doubtful.insert(node);
            }
            for member in &group.members {
                if let Principal::Group(inner) = &member.who {
                    self.dependants.entry(Node::Group(inner)).or_default().push(node);
                }
            }
        }
    }

    fn add_rules(&mut self, batch: &'a Batch) {
        for named in batch.rules.values() {
            self.add_rule(Node::Rule(&named.id), &named.rule);
        }
        for doc in &batch.docs {
            let (node, access) = (Node::Doc(&doc.id), &doc.access);
            if doc.flaw.is_some() {
                self.doubtful.insert(node);
            }
            let granted = access.allow.iter().flatten().map(|grant| &grant.who);
            for who in granted.chain(access.deny.iter().map(|entry| &entry.who)) {
                self.add_principal(node, who);
            }
            match (&access.rule, &doc.parent) {
                (Some(rule), _) => self.add_rule(node, rule),
                (None, Some(parent)) if access.inherit != Inherit::Replace => {
                    self.dependants.entry(Node::Doc(parent)).or_default().push(node);
                }
                _ => {}
            }
        }
    }

    fn add_rule(&mut self, node: Node<'a>, rule: &'a Rule) {
        for part in rule.walk() {
            match part {
                Rule::Grant(grant) => self.add_principal(node, &grant.who),
                Rule::Ref(id) => self.dependants.entry(Node::Rule(id)).or_default().push(node),
                Rule::Unknown(_) => drop(self.doubtful.insert(node)),
                _ => {}
            }
        }
    }

    /// Groups are settled by now, so only the doubtful ones need an edge.
    fn add_principal(&mut self, node: Node<'a>, who: &'a Principal) {
        if let Principal::Group(id) = who
            && self.doubtful.contains(&Node::Group(id))
        {
            self.dependants.entry(Node::Group(id)).or_default().push(node);
        }
    }

    fn spread(&mut self) {
        let mut pending: Vec<_> = self.doubtful.iter().copied().collect();
        while let Some(node) = pending.pop() {
            let dependants = self.dependants.get(&node).into_iter().flatten();
            pending.extend(dependants.filter(|&&dependant| self.doubtful.insert(dependant)));
        }
    }

    fn report(&self, batch: &Batch) -> SourceReport {
        let docs = || batch.docs.iter().filter(|doc| !doc.container).map(|doc: &Doc| Some(&doc.id));
        let items = docs().chain(batch.chunks.iter().map(|chunk| chunk.document.as_ref()));
        let is_unknown =
            |doc: &Option<&Name>| doc.is_none_or(|id| self.doubtful.contains(&Node::Doc(id)));
        let omission = |(missing, fetch): (&String, &indexmap::IndexSet<String>)| Omission {
            missing: missing.clone(),
            fetch: fetch.iter().cloned().collect(),
        };
        SourceReport {
            id: batch.id.clone(),
            title: batch.title.clone(),
            recognised: batch.recognised.clone(),
            accounts: batch.accounts.len(),
            groups: batch.groups.keys().filter(|id| !is_implied(id)).count(),
            items: docs().count() + batch.chunks.len(),
            unknown_items: items.filter(is_unknown).count(),
            omissions: batch
                .omissions
                .iter()
                .map(omission)
                .chain(self.unknown_members(batch))
                .collect(),
            assumptions: batch.assumptions.iter().cloned().collect(),
        }
    }

    /// Only groups that something rests on are worth fetching.
    fn unknown_members(&self, batch: &Batch) -> Option<Omission> {
        let needed = batch.groups.iter().filter(|(id, group)| {
            !group.complete
                && !is_implied(id)
                && self.dependants.contains_key(&Node::Group(&group.id))
        });
        let fetch: Vec<_> = needed.filter_map(|(id, _)| batch.request_for_members(id)).collect();
        (!fetch.is_empty()).then(|| Omission { missing: UNKNOWN_MEMBERS.into(), fetch })
    }
}
