//! The vectors of the user's own index, and which item each stands for.
//!
//! An item finds its records by itself, and a flaw in a record troubles only its own item. So
//! the records of hidden items change nothing, not even an error.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::error::EmbedError;
use super::passages::Embeddable;
use super::similarity::{Vectors, is_zero, unit};
use crate::model::Name;
use crate::sources::readers::index::{VectorRecord, read_vectors};
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use crate::support::sentences::sentences;

pub struct DumpedVectors {
    path: PathBuf,
    dimensions: usize,
    records: Vec<(VectorRecord, Vectors)>,
    /// Positions in `records`, by a record's id and by that of its source document.
    by_name: FxHashMap<Name, Vec<usize>>,
}

impl DumpedVectors {
    pub fn read(path: &Path, dimensions: usize, progress: &Progress) -> Result<Self, EmbedError> {
        let files = Files::at(path).map_err(|problem| EmbedError::Dump(problem.into()))?;
        let read = read_vectors(&files, dimensions, progress).map_err(|error| match error {
            ReadError::Unreadable(problem) => EmbedError::Dump(problem.into()),
            ReadError::Cancelled(cancelled) => cancelled.into(),
        })?;
        let (mut records, mut by_name) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (record, vectors) in read {
            for name in [&record.id].into_iter().chain(&record.source) {
                by_name.entry(name.clone()).or_default().push(records.len());
            }
            // Zeros are what some indexes hold until a record is embedded.
            let sound = vectors.into_iter().filter_map(unit).filter(|it| !is_zero(it));
            records.push((record, sound.flatten().collect()));
        }
        Ok(Self { path: path.into(), dimensions, records, by_name })
    }

    /// `None` if the dump has none for this item.
    pub fn vectors(&self, item: &Embeddable) -> Result<Option<Vectors>, EmbedError> {
        let records = self.records_of(item);
        for (record, _) in records.iter().filter(|(_, vectors)| vectors.is_empty()) {
            if let Some(found) = record.other_length {
                let (dump, record, expected) =
                    (self.path.clone(), record.id.clone(), self.dimensions);
                return Err(EmbedError::OtherLength { dump, record, found, expected });
            }
        }
        let vectors = match records[..] {
            [(_, only)] => only.clone(),
            _ => records.iter().flat_map(|(_, vectors)| vectors.iter().copied()).collect(),
        };
        Ok(Some(vectors).filter(|it| !it.is_empty()))
    }

    /// How many of these items have no vector here. It is an error if none has one.
    pub fn lacking(&self, items: &[Embeddable]) -> Result<usize, EmbedError> {
        let mut lacking = 0;
        for item in items {
            lacking += usize::from(self.vectors(item)?.is_none());
        }
        if items.is_empty() || lacking < items.len() {
            Ok(lacking)
        } else if items.iter().any(|item| !self.records_of(item).is_empty()) {
            Err(EmbedError::NoVectors(self.path.clone()))
        } else {
            Err(EmbedError::ForeignDump(self.path.clone()))
        }
    }

    /// Where the record with the item's `vector`th vector lies in the item's own text, which is
    /// all that is ever shown. The whole of it, if the record's words are not there.
    pub fn extent(&self, item: &Embeddable, vector: usize) -> Option<Range<usize>> {
        let mut rows = self.records_of(item).into_iter().flat_map(|(record, vectors)| {
            std::iter::repeat_n(record, vectors.len() / self.dimensions)
        });
        Some(locate(rows.nth(vector)?.text.trim(), item).unwrap_or(0..item.text.len()))
    }

    /// In the order of the dump.
    fn records_of(&self, item: &Embeddable) -> Vec<&(VectorRecord, Vectors)> {
        let imported = item.id.split_once(':');
        let names = [item.id].into_iter().chain(item.url).chain(imported.map(|(_, id)| id));
        let mut found: Vec<_> = names.filter_map(|it| self.by_name.get(it)).flatten().collect();
        found.sort_unstable();
        found.dedup();
        let records = found.into_iter().map(|&at| &self.records[at]);
        records.filter(|(record, _)| belongs_to(record, item)).collect()
    }
}

fn belongs_to(record: &VectorRecord, item: &Embeddable) -> bool {
    let is =
        |name: &str, id: &str| name == id || id.split_once(':') == Some((record.product, name));
    let is_item = |name: &str| is(name, item.id) || item.url == Some(name);
    let Some(source) = &record.source else { return is_item(&record.id) };
    // A record numbered 7 of the document d3 is not the item 7.
    let is_its_own = || {
        item.within.is_some_and(|within| is(source, within))
            || !record.text.trim().is_empty() && item.text.contains(record.text.trim())
    };
    is_item(source) || is_item(&record.id) && is_its_own()
}

/// An index often puts a title before a chunk, so failing the whole, its sentences are looked for.
fn locate(chunk: &str, item: &Embeddable) -> Option<Range<usize>> {
    let find = |part: &str| {
        let start = item.text.find(part).filter(|_| !part.is_empty() && part != item.title)?;
        Some(start..start + part.len())
    };
    find(chunk).or_else(|| {
        let found = sentences(chunk).into_iter().filter_map(|range| find(&chunk[range]));
        found.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    })
}
