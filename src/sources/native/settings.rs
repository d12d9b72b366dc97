//! `kb.json`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::folder::Folder;
use super::saved_gaps;
use crate::model::{ChunkChecks, Doc, Flaw, Name, Problem, Records, Rule};
use crate::sources::table::{Field, Record, whole};

/// The newest version of the format. It adds saved gaps and assumptions, and accounts that expire.
pub const FORMAT: u32 = 2;

pub const CHUNK_CHECKS: [&str; 5] = ["tenant", "deleted", "unpublished", "revision", "department"];

/// Mistakes in the settings, by what rests on them.
#[derive(Default)]
pub struct Doubts {
    dates: Flaw,
    chunks: Flaw,
    revisions: BTreeMap<Name, Flaw>,
}

pub fn read(folder: &mut Folder, records: &mut Records) -> Result<Doubts, Problem> {
    let doubts = folder.settings(|record| settings(record, records))?.transpose()?;
    if folder.is_sheet("chunks") {
        // A cell cannot tell the revision "1.0" from the number, so neither may its counterpart.
        for revision in Arc::make_mut(&mut records.published).values_mut() {
            *revision = whole(revision).into();
        }
    }
    Ok(doubts.unwrap_or_default())
}

fn settings(record: &Record, records: &mut Records) -> Result<Doubts, Problem> {
    let (format, unreadable) = record.attempt(|| record.number::<u32>("format"));
    if let Some(problem) = unreadable {
        return Err(Arc::unwrap_or_clone(problem));
    }
    if let Some(format) = format.filter(|&format| !(1..=FORMAT).contains(&format)) {
        return Err(record.origin().error(format!(
            "is in format {format}, and this Sightline reads up to format {FORMAT}; a newer format needs a newer Sightline"
        )));
    }
    let mut doubts = Doubts::default();
    records.name = record.label("name");
    saved_gaps::read(record, records);
    // They were taken before any table was read. This only reports their mistakes.
    record.get("choices").iter().flat_map(Field::map).for_each(|(_, answer)| drop(answer.name()));
    (records.today, doubts.dates) = record.attempt(|| record.time("today"));
    let (published, unreadable) = record.attempt(|| record.get("published").map(|it| it.map()));
    let mut revisions = BTreeMap::new();
    for (document, field) in published.into_iter().flatten() {
        let ((), flaw) = record.attempt(|| {
            let Some(revision) = field.name() else { return };
            if *revisions.entry(document.clone()).or_insert_with(|| revision.clone()) != revision {
                field.error(format!("gives two revisions for {document:?}; keep one"));
            }
        });
        if flaw.is_some() {
            doubts.revisions.insert(document, flaw);
        }
    }
    records.published = Arc::new(revisions);
    let (checks, misnamed) = record.attempt(|| record.get("chunk_checks").map(chunk_checks));
    records.chunk_checks = checks.filter(|_| misnamed.is_none()).unwrap_or_default();
    let (_, misspelt) = record.attempt(|| record.finish(&["today", "published", "chunk_checks"]));
    doubts.dates = doubts.dates.or(misspelt.clone());
    doubts.chunks = unreadable.or(misnamed).or(misspelt);
    Ok(doubts)
}

fn chunk_checks(field: Field) -> ChunkChecks {
    let named: Vec<_> =
        field.list().iter().filter_map(|name| name.one_of(&CHUNK_CHECKS, |name| name)).collect();
    let [tenant, deleted, unpublished, revision, department] =
        CHUNK_CHECKS.map(|check| named.contains(&check));
    ChunkChecks { tenant, deleted, unpublished, revision, department }
}

impl Doubts {
    pub fn mark_flawed(&self, records: &mut Records) {
        if let Some(problem) = &self.dates {
            for doc in records.docs.iter_mut().filter(|doc| is_dated(doc)) {
                Arc::make_mut(doc).flaw.get_or_insert_with(|| problem.clone());
            }
            for named in records.rules.iter_mut().filter(|named| expires(&named.rule)) {
                named.flaw.get_or_insert_with(|| problem.clone());
            }
        }
        for chunk in &mut records.chunks {
            let revision = chunk.document.as_ref().and_then(|id| self.revisions.get(id)?.as_ref());
            if let Some(problem) = self.chunks.as_ref().or(revision) {
                Arc::make_mut(chunk).flaw.get_or_insert_with(|| problem.clone());
            }
        }
    }
}

fn is_dated(doc: &Doc) -> bool {
    let access = &doc.access;
    access.effective.or(access.expires).is_some()
        || access.allow.iter().flatten().any(|grant| grant.expires.is_some())
        || access.rule.as_deref().is_some_and(expires)
}

fn expires(rule: &Rule) -> bool {
    rule.walk().any(|part| matches!(part, Rule::Grant(grant) if grant.expires.is_some()))
}
