//! Applies the rules, the reviewer's marks and last time's review to every item.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::rules::{Detector, Patterns, RuleIx, Sensitivity};
use crate::access::Policy;
use crate::model::{Doc, Item, ItemIx, KnowledgeBase, Name};
use crate::review::Level;
use crate::support::{Cancelled, Progress};

pub struct Classes {
    pub sensitivity: Arc<Sensitivity>,
    /// By item, most sensitive first.
    matches: Vec<Vec<Match>>,
    /// By item: whether a mark decides it.
    marked: Vec<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    pub rule: RuleIx,
    pub field: Field,
}

/// Where a rule matched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Mark,
    Label,
    Title,
    Folder,
    Tag,
    Confidential,
    Text,
    Url,
    Meaning,
    Baseline,
}

/// The reviewer's word on an item, or on a folder and all that lies in it. It beats every rule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    pub item: Name,
    /// `None` is not sensitive.
    pub level: Option<Level>,
    pub on: String,
}

/// An item that stays as sensitive as it was last time, whatever it is now called.
pub struct Remembered {
    pub item: ItemIx,
    pub level: Level,
    pub rule: Option<Name>,
}

/// By the id of an item, the rules whose topics it is about.
pub type Topical = FxHashMap<Name, Vec<RuleIx>>;

/// What a doc gets from above.
#[derive(Clone, Default)]
struct Inherited {
    matches: Vec<Match>,
    mark: Option<Option<Level>>,
}

impl Classes {
    /// A chunk is at least as sensitive as its document.
    pub fn new(
        sensitivity: Arc<Sensitivity>,
        policy: &Policy,
        marks: &[Mark],
        remembered: &[Remembered],
        topical: &Topical,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let kb = policy.kb();
        progress.begin("Looking for sensitive items", kb.item_count())?;
        let marks: FxHashMap<_, _> = marks.iter().map(|mark| (&mark.item, mark.level)).collect();
        let remembered: FxHashMap<_, _> = remembered.iter().map(|it| (it.item, it)).collect();
        let inherited = sensitivity.inherited(policy, &marks);
        let classify = |item: ItemIx| {
            progress.advance_at(item.index())?;
            let doc = kb.doc_of(item);
            let above = doc.map(|doc| inherited[doc.index()].clone()).unwrap_or_default();
            let mut matches = above.matches;
            if let Some(doc) = doc {
                sensitivity.add_own(kb.doc(doc), &mut matches);
            }
            if let Item::Chunk(chunk) = kb.item(item) {
                matches.extend(Field::Text.of(sensitivity.in_text(&chunk.text)));
            }
            let ids = doc.map(|doc| &kb.doc(doc).id).into_iter().chain([kb.item(item).id()]);
            let topics = ids.filter_map(|id| topical.get(id)).flatten();
            matches.extend(Field::Meaning.of(topics.copied()));
            let level_of = |it: &Match| sensitivity.rules[it.rule].level;
            let highest = matches.iter().map(level_of).max();
            if let Some(was) = remembered.get(&item).filter(|was| Some(was.level) > highest) {
                let rule = sensitivity.remembered(was.rule.as_ref(), was.level);
                matches.push(Match { rule, field: Field::Baseline });
            }
            matches.sort_by_key(|it| (Reverse(level_of(it)), *it));
            matches.dedup();
            let mark = marks.get(kb.item(item).id()).copied().or(above.mark);
            match mark {
                Some(None) => matches.clear(),
                Some(Some(level)) => {
                    matches.insert(0, Match { rule: sensitivity.marked(level), field: Field::Mark })
                }
                None => {}
            }
            Ok((matches, mark.is_some()))
        };
        let items = (0..kb.item_count() as u32).into_par_iter().map(ItemIx);
        let (matches, marked) = items.map(classify).collect::<Result<_, Cancelled>>()?;
        Ok(Self { sensitivity, matches, marked })
    }

    pub fn matches(&self, item: ItemIx) -> &[Match] {
        &self.matches[item.index()]
    }

    /// Every rule that the item matches. The first gives its level.
    pub fn rules(&self, item: ItemIx) -> impl Iterator<Item = &Detector> {
        self.matches(item).iter().map(|it| &self.sensitivity.rules[it.rule])
    }

    pub fn level(&self, item: ItemIx) -> Option<Level> {
        self.rules(item).next().map(|rule| rule.level)
    }

    pub fn is_marked(&self, item: ItemIx) -> bool {
        self.marked[item.index()]
    }

    /// Its title, or its id if the title itself holds a secret.
    pub fn title<'a>(&self, kb: &'a KnowledgeBase, item: ItemIx) -> &'a str {
        let item = kb.item(item);
        if self.sensitivity.in_text(item.label()).is_empty() { item.label() } else { item.id() }
    }
}

impl Sensitivity {
    /// By doc.
    fn inherited(
        &self,
        policy: &Policy,
        marks: &FxHashMap<&Name, Option<Level>>,
    ) -> Vec<Inherited> {
        let kb = policy.kb();
        let flagged = self.rules.iter().position(|rule| rule.confidential);
        let mut as_folder = FxHashMap::default();
        policy.fold_down(|at, above: Option<&Inherited>| {
            let (doc, Inherited { mut matches, mark }) =
                (kb.doc(at), above.cloned().unwrap_or_default());
            if let Some(parent) = policy.lineage(at).nth(1) {
                let named = || self.in_name(&self.folder, kb.doc(parent).label());
                matches.extend(
                    Field::Folder.of(as_folder.entry(parent).or_insert_with(named).clone()),
                );
            }
            for label in &doc.content.labels {
                matches.extend(Field::Label.of(self.in_name(&self.label, label)));
            }
            matches.extend(Field::Confidential.of(flagged.filter(|_| doc.access.confidential)));
            matches.sort_unstable();
            matches.dedup();
            Inherited { matches, mark: marks.get(&doc.id).copied().or(mark) }
        })
    }

    fn add_own(&self, doc: &Doc, matches: &mut Vec<Match>) {
        let mut titled = self.title.in_name(doc.label());
        if !titled.is_empty() {
            // The payroll calendar is harmless in the payroll folder too.
            let excepted = self.excepted(doc.label());
            for rule in titled.extract_if(.., |rule| excepted.contains(rule)) {
                matches.retain(|it| *it != Match { rule, field: Field::Folder });
            }
        }
        matches.extend(Field::Title.of(titled.into_iter().chain(self.in_identifiers(doc.label()))));
        matches.extend(Field::Tag.of(doc.content.tags.iter().flat_map(|it| self.tag.in_text(it))));
        matches.extend(Field::Text.of(self.in_text(&doc.content.text)));
        matches.extend(Field::Url.of(doc.content.url.iter().filter_map(|it| self.in_address(it))));
    }

    fn in_name(&self, patterns: &Patterns, name: &str) -> Vec<RuleIx> {
        let mut found = patterns.in_name(name);
        if !found.is_empty() {
            let excepted = self.excepted(name);
            found.retain(|rule| !excepted.contains(rule));
        }
        found
    }
}

impl Field {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mark => "mark",
            Self::Label => "label",
            Self::Title => "title",
            Self::Folder => "folder",
            Self::Tag => "tag",
            Self::Confidential => "confidential",
            Self::Text => "text",
            Self::Url => "url",
            Self::Meaning => "meaning",
            Self::Baseline => "baseline",
        }
    }

    fn of(self, rules: impl IntoIterator<Item = RuleIx>) -> impl Iterator<Item = Match> {
        rules.into_iter().map(move |rule| Match { rule, field: self })
    }
}
