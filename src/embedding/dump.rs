//! The vectors of the user's own index, and which item each stands for.
//!
//! A flaw in a record troubles its own item alone. So the records of hidden items change nothing
//! for a viewer, not even an error.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::error::EmbedError;
use super::passages::Embeddable;
use super::similarity::{Vectors, is_zero, unit};
use crate::model::{ItemIx, KnowledgeBase, Name};
use crate::sources::readers::index::{VectorRecord, read_vectors};
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use crate::support::sentences::sentences;

const SAMPLES: usize = 3;
/// More than a title, and no more than an endpoint is otherwise sent.
const SAMPLE_BYTES: Range<usize> = 40..1400;
/// Low, because an index may embed more than a record's text. Another model's vector is near 0.
const SAME_MODEL: f32 = 0.25;

pub struct DumpedVectors {
    path: PathBuf,
    dimensions: usize,
    /// By the id of their item, in the order of the dump.
    records: FxHashMap<Name, Vec<(VectorRecord, Vectors)>>,
}

/// Counts of items.
#[derive(Default, Clone, Copy)]
pub struct DumpShortfall {
    /// These are embedded.
    pub without_vectors: usize,
    /// These have vectors, and a record without one as well.
    pub in_part: usize,
}

/// Finds the item that a record is of.
struct Owners<'a> {
    kb: &'a KnowledgeBase,
    by_url: FxHashMap<&'a str, Vec<ItemIx>>,
}

impl DumpedVectors {
    pub fn read(
        path: &Path,
        dimensions: usize,
        kb: &KnowledgeBase,
        progress: &Progress,
    ) -> Result<Self, EmbedError> {
        let files = Files::at(path).map_err(|problem| EmbedError::Dump(problem.into()))?;
        let read = read_vectors(&files, dimensions, progress).map_err(|error| match error {
            ReadError::Unreadable(problem) => EmbedError::Dump(problem.into()),
            ReadError::Cancelled(cancelled) => cancelled.into(),
        })?;
        let (owners, mut records) = (Owners::new(kb), FxHashMap::<_, Vec<_>>::default());
        for (record, vectors) in read {
            progress.check()?;
            // Zeros are what some indexes hold until a record is embedded.
            let sound = vectors.into_iter().filter_map(unit).filter(|it| !is_zero(it));
            let vectors: Vectors = sound.flatten().collect();
            for owner in owners.of(&record) {
                let own = records.entry(kb.item(owner).id().clone()).or_default();
                own.push((record.clone(), vectors.clone()));
            }
        }
        Ok(Self { path: path.into(), dimensions, records })
    }

    /// `None` if the dump has none for the item with this id.
    pub fn vectors(&self, id: &str) -> Result<Option<Vectors>, EmbedError> {
        let vectors: Vectors = match self.records_of(id)? {
            [] => return Ok(None),
            [(_, only)] => only.clone(),
            records => records.iter().flat_map(|(_, vectors)| vectors.iter().copied()).collect(),
        };
        Ok(Some(vectors).filter(|it| !it.is_empty()))
    }

    /// What it lacks for these items. It is an error if none has a vector.
    pub fn lacking(&self, ids: &[&str]) -> Result<DumpShortfall, EmbedError> {
        let (mut lacking, mut has_a_record) = (DumpShortfall::default(), false);
        for id in ids {
            let records = self.records_of(id)?;
            let bare = records.iter().filter(|(_, vectors)| vectors.is_empty()).count();
            if bare == records.len() {
                lacking.without_vectors += 1;
            } else if bare > 0 {
                lacking.in_part += 1;
            }
            has_a_record |= !records.is_empty();
        }
        if !ids.is_empty() && lacking.without_vectors == ids.len() {
            let error = if has_a_record { EmbedError::NoVectors } else { EmbedError::ForeignDump };
            return Err(error(self.path.clone()));
        }
        Ok(lacking)
    }

    /// Many models give vectors of one length, so a few records are embedded again. `closeness`
    /// is that of a text, as the model now reads it, to the nearest of some vectors.
    pub fn check_model(
        &self,
        ids: &[&str],
        closeness: impl Fn(&str, &[f32]) -> Result<f32, EmbedError>,
    ) -> Result<(), EmbedError> {
        let records = ids.iter().filter_map(|&id| self.records.get(id)).flatten();
        let samples: Vec<_> = records
            .map(|(record, vectors)| (record.text.trim(), vectors))
            .filter(|(text, vectors)| SAMPLE_BYTES.contains(&text.len()) && !vectors.is_empty())
            .take(SAMPLES)
            .collect();
        if samples.len() < SAMPLES {
            return Ok(());
        }
        for (text, theirs) in samples {
            if closeness(text, theirs)? >= SAME_MODEL {
                return Ok(());
            }
        }
        Err(EmbedError::DumpOfAnotherModel(self.path.clone()))
    }

    /// It is an error if one has a vector of another length, and none of ours.
    fn records_of(&self, id: &str) -> Result<&[(VectorRecord, Vectors)], EmbedError> {
        let records = self.records.get(id).map_or(&[][..], Vec::as_slice);
        let mut bare = records.iter().filter(|(_, vectors)| vectors.is_empty());
        if let Some(found) = bare.find_map(|(record, _)| record.other_length) {
            let (dump, item, expected) = (self.path.clone(), id.into(), self.dimensions);
            return Err(EmbedError::OtherLength { dump, item, found, expected });
        }
        Ok(records)
    }

    /// Where the record with the item's `vector`th vector lies in the item's own text, which is
    /// all that is ever shown. The whole of it, if the record's words are not there.
    pub fn extent(&self, item: &Embeddable, vector: usize) -> Option<Range<usize>> {
        let mut rows = self.records.get(item.id)?.iter().flat_map(|(record, vectors)| {
            std::iter::repeat_n(record, vectors.len() / self.dimensions)
        });
        let located = locate(&rows.nth(vector)?.text, item.title, item.text);
        Some(located.unwrap_or(0..item.text.len()))
    }
}

impl<'a> Owners<'a> {
    fn new(kb: &'a KnowledgeBase) -> Self {
        let mut by_url = FxHashMap::<_, Vec<_>>::default();
        for doc in &kb.docs {
            if let Some(url) = &doc.content.url {
                by_url.entry(url.as_str()).or_default().extend(kb.item_by_id(&doc.id));
            }
        }
        Self { kb, by_url }
    }

    /// Of the items that it names, the one that holds its text, or else the one that it names
    /// first. Each is weighed by itself, so taking a loser away never changes the winner.
    fn of(&self, record: &VectorRecord) -> Vec<ItemIx> {
        // A sentence in common, such as a footer, is not enough.
        let holds_it = |item: ItemIx| {
            let (text, parts) = (self.kb.item(item).text(), sentences(&record.text).into_iter());
            let held = parts.filter(|part| text.contains(&record.text[part.clone()]));
            2 * held.map(|part| part.len()).sum::<usize>() > record.text.trim().len()
        };
        let mut named = Vec::new();
        for (rank, name) in [&record.id].into_iter().chain(&record.sources).enumerate() {
            let items = self.named(name, record.product).into_iter();
            let is_meant = |&item: &ItemIx| {
                rank > 0 || !self.may_be_a_position(record, item) || holds_it(item)
            };
            named.extend(items.filter(is_meant).map(|item| (item, rank)));
        }
        if named.len() > 1 {
            let weights: Vec<_> =
                named.iter().map(|&(item, rank)| (holds_it(item), Reverse(rank))).collect();
            let (best, mut weights) = (weights.iter().max(), weights.iter());
            named.retain(|_| weights.next() == best);
        }
        // Items at one address: to guess might give one the vector of the other's words.
        if named.len() > 1 {
            named.retain(|&(item, _)| self.has_every_sentence(item, &record.text));
        }
        named.into_iter().map(|(item, _)| item).collect()
    }

    fn has_every_sentence(&self, item: ItemIx, text: &str) -> bool {
        let (item, parts) = (self.kb.item(item), sentences(text));
        let has = |part: &str| item.text().contains(part) || item.label() == part;
        !parts.is_empty() && parts.into_iter().all(|part| has(&text[part]))
    }

    /// An import puts the product before an id that another source has too.
    fn named(&self, name: &str, product: &str) -> Vec<ItemIx> {
        let by_id = [&format!("{product}:{name}"), name].map(|id| self.kb.item_by_id(id));
        let by_id = by_id.into_iter().flatten().next();
        let by_url = self.by_url.get(name).into_iter().flatten().copied();
        by_url.filter(|&item| Some(item) != by_id).chain(by_id).collect()
    }

    /// A record numbered 7 of the document d3 is not the item 7, unless that lies in d3.
    fn may_be_a_position(&self, record: &VectorRecord, item: ItemIx) -> bool {
        let within = self.kb.item(item).container();
        let is_within = |source: &Name| {
            within.is_some_and(|id| id == source || *id == format!("{}:{source}", record.product))
        };
        record.id.bytes().all(|it| it.is_ascii_digit())
            && !record.sources.is_empty()
            && !record.sources.iter().any(is_within)
    }
}

/// An index often puts a title before a chunk, so failing the whole, its sentences are looked for.
fn locate(chunk: &str, title: &str, text: &str) -> Option<Range<usize>> {
    let find = |part: &str| {
        let start = text.find(part).filter(|_| !part.is_empty() && part != title)?;
        Some(start..start + part.len())
    };
    find(chunk.trim()).or_else(|| {
        let found = sentences(chunk).into_iter().filter_map(|range| find(&chunk[range]));
        found.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    })
}
