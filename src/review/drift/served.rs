//! Restates a dump in the source's terms: its items, its users and its groups.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Names;
use crate::model::{Doc, Group, Item, ItemIx, KnowledgeBase, Name, Problem, Records, Rule, User};
use crate::sources::readers::index::{Dump, Extras};
use crate::support::shingles::is_drawn_from;
use crate::support::text::{count, some_of};
use crate::support::{Cancelled, Progress};
use crate::view::{Snapshot, World};

pub struct Served<'a> {
    truth: &'a World,
    dump: &'a Dump,
    /// By the source's id for the item, or the dump's if the source has none.
    pub items: BTreeMap<Name, Indexed<'a>>,
    /// The docs that have a chunk in the index.
    chunked: FxHashSet<&'a Name>,
    own_groups: Vec<Group>,
}

/// One record of the dump.
pub struct IndexedRecord<'a> {
    pub doc: &'a Doc,
    pub extras: &'a Extras,
    /// Who is served it, in the source's terms.
    pub rule: Rule,
}

/// The records that the index holds of one item.
#[derive(Default)]
pub struct Indexed<'a> {
    /// `None` if the source has deleted it.
    pub source: Option<ItemIx>,
    pub records: Vec<IndexedRecord<'a>>,
    /// The names in their lists that the source does not know.
    pub unmatched: BTreeSet<String>,
    is_in_records: OnceCell<TextTest>,
}

type TextTest = Box<dyn Fn(&str) -> bool>;

impl<'a> Served<'a> {
    pub fn new(truth: &'a World, dump: &'a Dump) -> Self {
        let kb = truth.snapshot.kb();
        let by_url: FxHashMap<_, _> =
            kb.docs.iter().filter_map(|doc| Some((doc.content.url.as_ref()?, &doc.id))).collect();
        let find = |id: &Name| kb.item_by_id(id).or_else(|| kb.item_by_id(by_url.get(id)?));
        let names = Names::new(truth, dump);
        let (mut items, mut chunked) = (BTreeMap::<Name, Indexed>::new(), FxHashSet::default());
        for (entry, extras) in dump.entries.iter().zip(&dump.extras) {
            // A record numbered 7 of the document d3 is not the item 7.
            let own = find(&entry.id).filter(|&own| {
                entry.parent.is_none() || document_of(kb, own) == entry.parent.as_ref()
            });
            let source = own.or_else(|| find(entry.parent.as_ref()?));
            let id =
                source.map_or(entry.parent.as_ref().unwrap_or(&entry.id), |it| kb.item(it).id());
            chunked.extend(source.and_then(|source| document_of(kb, source)));
            let indexed = items.entry(id.clone()).or_default();
            indexed.source =
                source.filter(|&it| !matches!(kb.item(it), Item::Chunk(it) if it.deleted));
            let rule = names.rule_of(entry, &mut indexed.unmatched);
            indexed.records.push(IndexedRecord { doc: entry, extras, rule });
        }
        Self { truth, dump, items, chunked, own_groups: names.own_groups }
    }

    /// The index as a knowledge base, with the rules of each item's records joined by `join`.
    pub fn world(
        &self,
        join: fn(Vec<Rule>) -> Rule,
        progress: &Progress,
    ) -> Result<World, Cancelled> {
        let rules = self.items.iter().map(|(id, indexed)| (id.clone(), join(indexed.rules())));
        self.world_of(rules, progress)
    }

    /// A knowledge base of the source's people, and one item for each of `rules`.
    pub fn world_of(
        &self,
        rules: impl Iterator<Item = (Name, Rule)>,
        progress: &Progress,
    ) -> Result<World, Cancelled> {
        let kb = self.truth.snapshot.kb();
        let doc = |(id, rule): (Name, Rule)| {
            let mut doc = Doc::new(id);
            doc.access.rule = Some(rule.into());
            Arc::new(doc)
        };
        let (users, groups) = if self.dump.groups.is_empty() {
            (kb.users.clone(), kb.groups.clone())
        } else {
            let users = kb.users.iter().map(|user| User { groups: Vec::new(), ..user.clone() });
            (users.collect(), self.own_groups.clone().into())
        };
        let records =
            Records { users, groups, docs: rules.map(doc).collect(), ..Records::default() };
        Ok(World::new(Snapshot::new(records, progress)?, self.truth.now))
    }

    pub fn has_disagreement(&self) -> bool {
        self.items
            .values()
            .any(|indexed| indexed.records.windows(2).any(|it| it[0].rule != it[1].rule))
    }

    /// Whether an item that has no record of its own is there as its document, or as its chunks.
    pub fn covers(&self, id: &Name) -> bool {
        let kb = self.truth.snapshot.kb();
        match kb.item_by_id(id).map(|item| kb.item(item)) {
            Some(Item::Chunk(chunk)) => {
                let records = chunk.document.as_ref().and_then(|it| self.items.get(it));
                records.is_some_and(|indexed| indexed.may_hold(&chunk.text))
            }
            _ => self.chunked.contains(id),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.dump.is_whole {
            notes.push("Pages of the dump are missing, so documents missing from the index are not reported.".into());
        }
        if !self.items.is_empty() && self.items.values().all(|indexed| indexed.source.is_none()) {
            notes.push(
                "No record names an item of the source. Check which field holds the document's id."
                    .into(),
            );
        }
        let unmatched = BTreeSet::from_iter(self.items.values().flat_map(|it| &it.unmatched));
        if !unmatched.is_empty() {
            notes.push(format!(
                "The source knows nobody by {} in the dump: {}. Case counts. If one stands for everyone, name it in the choice `everyone`.",
                count(unmatched.len(), "name"),
                some_of(&Vec::from_iter(unmatched), 5)
            ));
        }
        notes.extend(self.dump.assumptions.iter().cloned());
        let is_gap = |problem: &&Problem| {
            self.dump.gaps.iter().any(|gap| problem.message.starts_with(&gap.message))
        };
        notes.extend(
            self.dump.problems.iter().filter(|it| !is_gap(it)).take(20).map(ToString::to_string),
        );
        notes
    }
}

impl Indexed<'_> {
    pub fn is_unknown(&self) -> bool {
        let mut parts = self.records.iter().flat_map(|record| record.rule.walk());
        !self.unmatched.is_empty() || parts.any(|rule| matches!(rule, Rule::Unknown(_)))
    }

    /// False only if the records have text, and `part` is not in it.
    fn may_hold(&self, part: &str) -> bool {
        let texts = || Vec::from_iter(self.records.iter().map(|it| &*it.doc.content.text));
        self.is_in_records.get_or_init(|| Box::new(is_drawn_from(&texts().join("\n"))))(part)
    }

    fn rules(&self) -> Vec<Rule> {
        let mut rules: Vec<_> = self.records.iter().map(|record| &record.rule).collect();
        rules.dedup();
        rules.into_iter().cloned().collect()
    }
}

fn document_of(kb: &KnowledgeBase, item: ItemIx) -> Option<&Name> {
    match kb.item(item) {
        Item::Doc(doc) => Some(&doc.id),
        Item::Chunk(chunk) => chunk.document.as_ref(),
    }
}
