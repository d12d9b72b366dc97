//! Compares what an index would serve with the source of truth.

mod served;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::diff::Diff;
use crate::model::{
    Conclusion, Doc, Doubt, Item, ItemIx, KnowledgeBase, Name, Origin, Rule, Unknowns,
};
use crate::sources::readers::index::{Dump, read_dump};
use crate::sources::{Files, ReadError};
use crate::support::shingles::is_drawn_from;
use crate::support::text::{count, some_of, thousands};
use crate::support::{Cancelled, Progress};
use crate::view::World;
use served::{Indexed, Served};

const LISTED_USERS: usize = 20;

#[derive(Clone, Serialize)]
pub struct Drift {
    /// How many records the dump holds.
    pub entries: usize,
    pub totals: BTreeMap<DriftKind, usize>,
    /// Worst kind first, then by id.
    pub differences: Vec<Difference>,
    pub truncated: bool,
    /// False if pages of the dump are missing, so that missing documents cannot be told.
    pub complete: bool,
    /// What the comparison assumed or could not match.
    pub notes: Vec<String>,
    /// The index as a knowledge base with the source's users and ids, to show in the matrix.
    #[serde(skip)]
    pub served: World,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DriftKind {
    TooWide,
    Deleted,
    Stale,
    Withheld,
    Missing,
    /// The dump does not say who gets it.
    Unknown,
}

#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    pub kind: DriftKind,
    pub item: Name,
    pub message: String,
    /// How many people it concerns, and the first few of them.
    pub people: u64,
    pub users: Vec<Name>,
}

impl Drift {
    /// `choices` answer the dump reader's questions, such as which field lists the readers.
    pub fn read(
        truth: &World,
        dump: &Path,
        choices: &BTreeMap<String, String>,
        progress: &Progress,
    ) -> Result<Self, ReadError> {
        let origin = Origin::whole(dump.display().to_string());
        let dump = read_dump(&Files::at(dump)?, choices, progress)?;
        if let Some(open) = dump.questions.iter().find(|it| it.in_effect().is_none()) {
            let values: Vec<_> = open.suggestions.iter().map(|it| &it.value).collect();
            let message =
                format!("{} Set {} to one of: {}", open.prompt, open.key, some_of(&values, 8));
            return Err(origin.error(message).into());
        }
        Ok(Self::new(truth, &dump, progress)?)
    }

    fn new(truth: &World, dump: &Dump, progress: &Progress) -> Result<Self, Cancelled> {
        let kb = truth.snapshot.kb();
        let served = Served::new(truth, dump);
        // Records of one document may disagree: any of them can leak, and any can be withheld.
        let widest = served.world(Rule::Any, progress)?;
        let wide = Diff::new(truth.clone(), widest.clone(), progress)?;
        let narrow = served
            .has_disagreement()
            .then(|| Diff::new(truth.clone(), served.world(Rule::All, progress)?, progress));
        let narrow = narrow.transpose()?;

        let mut differences = Vec::new();
        let mut add = |kind, item: &Name, message: String, people, users: Vec<&Name>| {
            let users = users.into_iter().cloned().collect();
            differences.push(Difference { kind, item: item.clone(), message, people, users });
        };
        let mut gone: BTreeMap<_, _> = served
            .items
            .iter()
            .filter(|it| it.1.source.is_none())
            .map(|it| (it.0, (0, Vec::new())))
            .collect();
        for change in wide.changes(LISTED_USERS).filter(|change| change.cells.gained > 0) {
            let people = change.cells.gained;
            if let Some(readers) = gone.get_mut(change.item) {
                *readers = (people, change.gained);
            } else {
                let message =
                    format!("served to {} whom the source does not allow", count(people, "person"));
                add(DriftKind::TooWide, change.item, message, people, change.gained);
            }
        }
        for (item, (people, users)) in gone {
            let message =
                format!("gone from the source, and still served to {}", count(people, "person"));
            add(DriftKind::Deleted, item, message, people, users);
        }
        let losses = narrow.as_ref().unwrap_or(&wide).changes(LISTED_USERS);
        for change in losses.filter(|change| change.cells.lost > 0) {
            let (people, whom) = (change.cells.lost, count(change.cells.lost, "person"));
            let (kind, message) = match served.items.get(change.item) {
                Some(indexed) if indexed.is_unknown() => continue,
                Some(_) => {
                    (DriftKind::Withheld, format!("withheld from {whom} whom the source allows"))
                }
                None if !dump.is_whole || served.covers(change.item) => continue,
                None => {
                    (DriftKind::Missing, format!("not in the index, though {whom} may read it"))
                }
            };
            add(kind, change.item, message, people, change.lost);
        }
        for (item, indexed) in &served.items {
            progress.check()?;
            if indexed.is_unknown() {
                add(
                    DriftKind::Unknown,
                    item,
                    "the dump does not say who gets it".into(),
                    0,
                    Vec::new(),
                );
            }
            if let Some(message) = indexed.source.and_then(|source| staleness(kb, source, indexed))
            {
                add(DriftKind::Stale, item, message, 0, Vec::new());
            }
        }
        differences.sort_by(|a, b| (a.kind, &a.item).cmp(&(b.kind, &b.item)));
        let total = |kind| (kind, differences.iter().filter(|it| it.kind == kind).count());
        Ok(Self {
            entries: dump.entries.len(),
            totals: DriftKind::ALL.map(total).into(),
            differences,
            truncated: false,
            complete: dump.is_whole,
            notes: served.notes(),
            served: widest,
        })
    }

    pub fn truncate(&mut self, most: usize) {
        self.truncated = self.differences.len() > most;
        self.differences.truncate(most);
    }

    pub fn conclusion(&self) -> Conclusion {
        let found =
            self.totals.iter().any(|(&kind, &total)| kind != DriftKind::Unknown && total > 0);
        let is_partial = !self.complete || self.totals[&DriftKind::Unknown] > 0;
        Conclusion::of(
            found,
            self.entries,
            &Unknowns::default().or(is_partial.then_some(Doubt::Incomplete)),
        )
    }

    pub fn summary(&self) -> String {
        let some = self.totals.iter().filter(|(_, total)| **total > 0);
        let some: Vec<_> =
            some.map(|(kind, &total)| format!("{} {}", thousands(total), kind.label())).collect();
        let found = if some.is_empty() { "no drift".into() } else { some.join(", ") };
        format!("{} in the index: {found}", count(self.entries, "record"))
    }
}

impl Difference {
    /// The message, with up to `most` of the people whom it concerns.
    pub fn describe(&self, most: usize) -> String {
        let named = &self.users[..self.users.len().min(most)];
        let rest = if self.people > named.len() as u64 { ", …" } else { "" };
        match named {
            [] => self.message.clone(),
            _ => format!("{} ({}{rest})", self.message, named.join(", ")),
        }
    }
}

impl DriftKind {
    const ALL: [Self; 6] =
        [Self::TooWide, Self::Deleted, Self::Stale, Self::Withheld, Self::Missing, Self::Unknown];

    pub fn label(self) -> &'static str {
        match self {
            Self::TooWide => "too wide",
            Self::Deleted => "deleted",
            Self::Stale => "stale",
            Self::Withheld => "withheld",
            Self::Missing => "missing",
            Self::Unknown => "unknown",
        }
    }
}

/// By revision where both sides state one, and otherwise by text.
fn staleness(kb: &KnowledgeBase, source: ItemIx, indexed: &Indexed) -> Option<String> {
    let (document, own) = match kb.item(source) {
        Item::Doc(doc) => (Some(&doc.id), doc.content.version.as_ref()),
        Item::Chunk(chunk) => (chunk.document.as_ref(), chunk.revision.as_ref()),
    };
    let current = document.and_then(|id| kb.published.get(id)).or(own);
    let is_from_source = std::cell::LazyCell::new(|| is_drawn_from(kb.item(source).text()));
    indexed.entries.iter().find_map(|entry: &&Doc| match (&entry.content.version, current) {
        (Some(held), Some(current)) => (held != current)
            .then(|| format!("the index holds revision {held}; the source has {current}")),
        _ => (!is_from_source(&entry.content.text))
            .then(|| "the indexed text is not the source's".into()),
    })
}
