//! Compares what an index would serve with the source of truth.

mod names;
mod rewording;
mod served;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::diff::Diff;
use crate::access::Asked;
use crate::model::{Conclusion, Doubt, Name, Origin, Rule, Unknowns};
use crate::sources::readers::index::{Dump, read_dump};
use crate::sources::{Files, ReadError};
use crate::support::text::{count, some_of, thousands};
use crate::support::{Cancelled, Progress};
use crate::view::World;
use served::Served;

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
    /// The gaps of the source and of the dump.
    #[serde(flatten)]
    pub unknowns: Unknowns,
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
    /// Either side does not say who gets it.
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
        progress.begin("Matching the records to the source", 0)?;
        let served = Served::new(truth, dump);
        // Records of one document may disagree: any of them can leak, and any can be withheld.
        let widest = served.world(Rule::Any, progress)?;
        let wide = Diff::new(truth.clone(), widest.clone(), progress)?;
        let narrow = served
            .has_disagreement()
            .then(|| Diff::new(truth.clone(), served.world(Rule::All, progress)?, progress));
        let narrow = narrow.transpose()?;

        let unknowns = truth.snapshot.policy().unknowns(Asked::Everything, truth.now);
        progress.begin("Listing who is served wrongly", 0)?;
        let mut differences = served_too_widely(&served, &wide, unknowns.unresolved_cells > 0);
        differences.extend(not_served(&served, dump, narrow.as_ref().unwrap_or(&wide)));
        differences.extend(in_records(truth, &served, dump, progress)?);
        for text::Carried { hidden, record, field, users } in
            text::carried(truth, &served, progress)?
        {
            let whom = count(users.len(), "person");
            let message = format!(
                "its words are in the field {field} of the record {record}, which is served to {whom} whom the source does not allow"
            );
            let difference = Difference::new(DriftKind::TooWide, hidden, message);
            let ids = users.iter().map(|&user| &truth.kb().user(user).id);
            differences.push(difference.concerning(users.len() as u64, ids));
        }
        differences.sort_by(|a, b| (a.kind, &a.item).cmp(&(b.kind, &b.item)));
        differences.dedup_by(|later, first| (later.kind, &later.item) == (first.kind, &first.item));
        let total = |kind| (kind, differences.iter().filter(|it| it.kind == kind).count());
        let totals: BTreeMap<_, _> = DriftKind::ALL.map(total).into();
        let is_partial = !dump.is_whole || totals[&DriftKind::Unknown] > 0;
        let of_dump = Unknowns { gaps: dump.gaps.clone(), ..Unknowns::default() };
        Ok(Self {
            entries: dump.entries.len(),
            totals,
            differences,
            truncated: false,
            complete: dump.is_whole,
            notes: served.notes(),
            unknowns: unknowns.and(of_dump).or(is_partial.then_some(Doubt::Incomplete)),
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
        Conclusion::of(found, self.entries, &self.unknowns)
    }

    pub fn summary(&self) -> String {
        let some = self.totals.iter().filter(|(_, total)| **total > 0);
        let some: Vec<_> =
            some.map(|(kind, &total)| format!("{} {}", thousands(total), kind.label())).collect();
        let found = match self.conclusion() {
            Conclusion::Clear(_) => "no drift".into(),
            Conclusion::Found => some.join(", "),
            Conclusion::CouldNotTell(_) if !some.is_empty() => {
                format!("could not tell, with {}", some.join(", "))
            }
            Conclusion::CouldNotTell(doubt) => format!("could not tell, because {doubt}"),
        };
        format!("{} in the index: {found}", count(self.entries, "record"))
    }
}

impl Difference {
    fn new(kind: DriftKind, item: &Name, message: impl Into<String>) -> Self {
        Self { kind, item: item.clone(), message: message.into(), people: 0, users: Vec::new() }
    }

    fn concerning<'a>(self, people: u64, users: impl IntoIterator<Item = &'a Name>) -> Self {
        Self { people, users: users.into_iter().take(LISTED_USERS).cloned().collect(), ..self }
    }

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

fn served_too_widely(served: &Served, wide: &Diff, has_unresolved: bool) -> Vec<Difference> {
    let mut unresolved = BTreeMap::<_, BTreeSet<_>>::new();
    for cell in has_unresolved.then(|| wide.shown_from_unknown()).into_iter().flatten() {
        unresolved.entry(cell.item).or_default().insert(cell.user);
    }
    let gone = served.items.iter().filter(|(_, indexed)| indexed.source.is_none());
    let mut gone: BTreeMap<_, _> = gone.map(|(id, _)| (id, (0, Vec::new()))).collect();
    let mut differences = Vec::new();
    for mut change in wide.changes(LISTED_USERS).filter(|change| change.cells.gained > 0) {
        let unsure = unresolved.remove(change.item).unwrap_or_default();
        let people = change.cells.gained.saturating_sub(unsure.len() as u64);
        change.gained.retain(|user| !unsure.contains(user));
        if let Some(readers) = gone.get_mut(change.item) {
            *readers = (people, change.gained);
        } else if people > 0 {
            let message =
                format!("served to {} whom the source does not allow", count(people, "person"));
            let difference = Difference::new(DriftKind::TooWide, change.item, message);
            differences.push(difference.concerning(people, change.gained));
        } else {
            let message = format!(
                "served to {} for whom the source is unresolved",
                count(unsure.len(), "person")
            );
            let difference = Difference::new(DriftKind::Unknown, change.item, message);
            differences.push(difference.concerning(unsure.len() as u64, unsure));
        }
    }
    differences.extend(gone.into_iter().map(|(item, (people, users))| {
        let message =
            format!("gone from the source, and still served to {}", count(people, "person"));
        Difference::new(DriftKind::Deleted, item, message).concerning(people, users)
    }));
    differences
}

fn not_served(served: &Served, dump: &Dump, narrow: &Diff) -> Vec<Difference> {
    let has_all_identities = dump.groups.iter().all(|group| group.complete);
    let losses = narrow.changes(LISTED_USERS).filter(|change| change.cells.lost > 0);
    let differences = losses.filter_map(|change| {
        let (people, whom) = (change.cells.lost, count(change.cells.lost, "person"));
        let (kind, message) = match served.items.get(change.item) {
            Some(indexed) if indexed.is_unknown() || !has_all_identities => return None,
            Some(_) => {
                (DriftKind::Withheld, format!("withheld from {whom} whom the source allows"))
            }
            None if !dump.is_whole || served.covers(change.item) => return None,
            None => (DriftKind::Missing, format!("not in the index, though {whom} may read it")),
        };
        Some(Difference::new(kind, change.item, message).concerning(people, change.lost))
    });
    differences.collect()
}

/// What each item's own records show: unknown readers, stale text and lost chunks.
fn in_records(
    truth: &World,
    served: &Served,
    dump: &Dump,
    progress: &Progress,
) -> Result<Vec<Difference>, Cancelled> {
    let (kb, mut differences) = (truth.snapshot.kb(), Vec::new());
    progress.begin("Comparing the text", served.items.len())?;
    for (item, indexed) in &served.items {
        progress.advance(1)?;
        if indexed.is_unknown() {
            let message = match &Vec::from_iter(&indexed.unmatched)[..] {
                [] => "the dump does not say who gets it".into(),
                names => {
                    format!("its lists name {}, whom the source does not know", some_of(names, 5))
                }
            };
            differences.push(Difference::new(DriftKind::Unknown, item, message));
        }
        let Some(source) = indexed.source else { continue };
        if let Some(message) = text::staleness(kb, source, indexed) {
            differences.push(Difference::new(DriftKind::Stale, item, message));
        } else if dump.is_whole {
            let lost = text::lost_part(kb.item(source).text(), indexed);
            differences
                .extend(lost.map(|message| Difference::new(DriftKind::Missing, item, message)));
        }
    }
    Ok(differences)
}
