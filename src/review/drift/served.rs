//! Restates a dump in the source's terms: its items, its users and its groups.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    Doc, Grant, Item, ItemIx, KnowledgeBase, Name, Principal, Records, Rule, User, caseless,
};
use crate::sources::readers::index::Dump;
use crate::support::text::{count, some_of};
use crate::support::{Cancelled, Progress};
use crate::view::Snapshot;
use crate::view::World;

pub struct Served<'a> {
    truth: &'a World,
    dump: &'a Dump,
    /// By the source's id for the item, or the dump's if the source has none.
    pub items: BTreeMap<Name, Indexed<'a>>,
    /// The docs that have a chunk in the index.
    chunked: FxHashSet<&'a Name>,
    unmatched: BTreeSet<String>,
}

/// The records that the index holds of one item.
#[derive(Default)]
pub struct Indexed<'a> {
    /// `None` if the source has deleted it.
    pub source: Option<ItemIx>,
    pub entries: Vec<&'a Doc>,
    /// The distinct rules of `entries`.
    rules: Vec<Rule>,
}

/// Finds what the source calls a name in the dump.
struct Names<'a> {
    truth: &'a World,
    /// By lowercase id and display name. Empty if the index has memberships of its own.
    groups: FxHashMap<Name, &'a Name>,
    own_groups: FxHashSet<&'a Name>,
    unmatched: BTreeSet<String>,
}

impl<'a> Served<'a> {
    pub fn new(truth: &'a World, dump: &'a Dump) -> Self {
        let kb = truth.snapshot.kb();
        let by_url: FxHashMap<_, _> =
            kb.docs.iter().filter_map(|doc| Some((doc.content.url.as_ref()?, &doc.id))).collect();
        let find = |id: &Name| kb.item_by_id(id).or_else(|| kb.item_by_id(by_url.get(id)?));
        let mut names = Names::new(truth, dump);
        let (mut items, mut chunked) = (BTreeMap::<Name, Indexed>::new(), FxHashSet::default());
        for entry in &dump.entries {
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
            indexed.entries.push(entry);
            let stated = entry.access.rule.as_deref().filter(|_| entry.flaw.is_none());
            let rule =
                stated.map_or_else(|| Rule::Unknown("unreadable".into()), |it| names.restate(it));
            if indexed.rules.last() != Some(&rule) {
                indexed.rules.push(rule);
            }
        }
        Self { truth, dump, items, chunked, unmatched: names.unmatched }
    }

    /// The index as a knowledge base, with the rules of each item's records joined by `join`.
    pub fn world(
        &self,
        join: fn(Vec<Rule>) -> Rule,
        progress: &Progress,
    ) -> Result<World, Cancelled> {
        let kb = self.truth.snapshot.kb();
        let doc = |(id, indexed): (&Name, &Indexed)| {
            let mut doc = Doc::new(id.clone());
            doc.access.rule = Some(join(indexed.rules.clone()).into());
            Arc::new(doc)
        };
        let (users, groups) = if self.dump.groups.is_empty() {
            (kb.users.clone(), kb.groups.clone())
        } else {
            let users = kb.users.iter().map(|user| User { groups: Vec::new(), ..user.clone() });
            (users.collect(), self.dump.groups.clone())
        };
        let records = Records {
            users,
            groups,
            docs: self.items.iter().map(doc).collect(),
            ..Records::default()
        };
        Ok(World::new(Snapshot::new(records, progress)?, self.truth.now))
    }

    pub fn has_disagreement(&self) -> bool {
        self.items.values().any(|indexed| indexed.rules.len() > 1)
    }

    /// Whether an item that has no record of its own is there as its document, or as its chunks.
    pub fn covers(&self, id: &Name) -> bool {
        let kb = self.truth.snapshot.kb();
        match kb.item_by_id(id).map(|item| kb.item(item)) {
            Some(Item::Chunk(chunk)) => {
                chunk.document.as_ref().is_some_and(|it| self.items.contains_key(it))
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
        if !self.unmatched.is_empty() {
            let names = some_of(&Vec::from_iter(&self.unmatched), 5);
            notes.push(format!(
                "The source knows nobody by {} in the dump: {names}.",
                count(self.unmatched.len(), "name")
            ));
        }
        notes.extend(self.dump.assumptions.iter().cloned());
        notes.extend(self.dump.problems.iter().take(20).map(ToString::to_string));
        notes
    }
}

impl Indexed<'_> {
    pub fn is_unknown(&self) -> bool {
        self.rules.iter().flat_map(Rule::walk).any(|rule| matches!(rule, Rule::Unknown(_)))
    }
}

impl<'a> Names<'a> {
    fn new(truth: &'a World, dump: &'a Dump) -> Self {
        let (kb, policy) = (truth.snapshot.kb(), truth.snapshot.policy());
        let named = kb.groups.iter().filter_map(|group| Some((group.name.as_ref()?, &group.id)));
        let groups =
            named.chain(policy.groups().map(|id| (id, id))).filter(|_| dump.groups.is_empty());
        Self {
            truth,
            groups: groups.map(|(name, id)| (caseless(name), id)).collect(),
            own_groups: dump.groups.iter().map(|group| &group.id).collect(),
            unmatched: BTreeSet::new(),
        }
    }

    /// Recurses only as deep as the dump's reader nests rules.
    fn restate(&mut self, rule: &Rule) -> Rule {
        match rule {
            Rule::Grant(grant) => {
                let who = self.find(&grant.who);
                if who.is_none() {
                    self.unmatched.insert(grant.who.to_string());
                }
                who.map_or(Rule::Any(Vec::new()), |who| Rule::Grant(Grant { who, ..grant.clone() }))
            }
            Rule::Any(parts) => Rule::Any(parts.iter().map(|part| self.restate(part)).collect()),
            Rule::All(parts) => Rule::All(parts.iter().map(|part| self.restate(part)).collect()),
            Rule::Not(inner) => Rule::Not(self.restate(inner).into()),
            Rule::Noted { rule, .. } => self.restate(rule),
            Rule::Ref(_) | Rule::Unknown(_) => rule.clone(),
        }
    }

    /// An index often writes a user or a group without a prefix, or with one of its own.
    fn find(&self, who: &Principal) -> Option<Principal> {
        let policy = self.truth.snapshot.policy();
        let user = |name: &str| {
            Some(Principal::User(name.into())).filter(|it| policy.user_named(it).is_some())
        };
        match who {
            Principal::Everyone | Principal::Domain(_) => Some(who.clone()),
            Principal::User(name) => user(name),
            Principal::Group(id) if self.own_groups.contains(id) => Some(who.clone()),
            Principal::Group(id) if self.own_groups.is_empty() && policy.members(id).is_some() => {
                Some(who.clone())
            }
            Principal::Group(id) => {
                let bare = id.split_once(':').map(|(_, rest)| rest);
                [Some(id.as_str()), bare].into_iter().flatten().find_map(|name| {
                    let group = self.groups.get(&caseless(name));
                    group.map(|&id| Principal::Group(id.clone())).or_else(|| user(name))
                })
            }
        }
    }
}

fn document_of(kb: &KnowledgeBase, item: ItemIx) -> Option<&Name> {
    match kb.item(item) {
        Item::Doc(doc) => Some(&doc.id),
        Item::Chunk(chunk) => chunk.document.as_ref(),
    }
}
