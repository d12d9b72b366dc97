//! A snapshot on disk, for those who ask for it. The compiled rules and the people are read back
//! at once, and a document only when it is wanted.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use super::facts::digest::Digest;
use super::subset::IndexedCorpus;
use crate::access::Policy;
use crate::model::{ItemTable, KnowledgeBase, PAGE};
use crate::support::Progress;
use crate::support::hash::Fingerprint;
use crate::support::packed::{self, PackedFile, Packer, Span, StoreError};

const FILE_NAME: &str = "sightline.snapshot";
/// Of [`Parts`] alone. What the parts hold is read only by the program that wrote it.
const FORMAT: u32 = 1;
const PAGES_AT_ONCE: usize = 256;

#[derive(Serialize, Deserialize)]
struct Parts {
    program: Program,
    sources: Fingerprint,
    text: Fingerprint,
    kb: Span,
    policy: Span,
    /// What the first graph and the first answer would read every document for.
    summaries: Span,
    docs: StoredTable,
    chunks: StoredTable,
}

/// Another build may read the same files differently.
#[derive(PartialEq, Serialize, Deserialize)]
struct Program {
    version: String,
    size: u64,
    modified: SystemTime,
}

#[derive(Serialize, Deserialize)]
struct StoredTable {
    len: usize,
    /// Each with its checksum.
    pages: Vec<(Span, u32)>,
}

impl Snapshot {
    /// The snapshot that is stored in `folder`, as if it had been read from `path`, and the
    /// fingerprint of the files that it was made from. `None` if it is missing or damaged.
    pub fn restore(folder: &Path, path: &Path) -> Result<Option<(Self, Fingerprint)>, StoreError> {
        let stored = packed::open::<Parts>(&folder.join(FILE_NAME), FORMAT)?;
        let is_ours = |parts: &Parts| Program::this().is_ok_and(|it| it == parts.program);
        let stored = stored.filter(|(file, parts)| is_ours(parts) && file.is_intact());
        Ok(stored.and_then(|(file, parts)| Self::read(&file, parts, path).ok()))
    }

    /// Whether a store would hold all of it.
    pub fn can_be_stored(&self) -> bool {
        let kb = self.kb();
        let has_more = kb.fact_log.is_some() || kb.how_to_grant.is_some() || kb.import.is_some();
        !has_more && kb.policy.is_none() && kb.read_from.len() == 1
    }

    /// `sources` is the fingerprint of the files that it was just made from.
    pub fn store(
        &self,
        folder: &Path,
        sources: Fingerprint,
        progress: &Progress,
    ) -> Result<(), StoreError> {
        let (kb, corpus) = (self.kb(), &self.corpus);
        let (digest, text) =
            (corpus.digest.get_or_init(|| Digest::of(corpus)), corpus.fingerprint());
        packed::write(&folder.join(FILE_NAME), FORMAT, |out| {
            progress
                .begin("Saving the snapshot", kb.docs.len() + kb.chunks.len())
                .map_err(io::Error::other)?;
            Ok(Parts {
                program: Program::this()?,
                sources,
                text,
                kb: out.add_value(kb)?,
                policy: out.add_value(self.policy())?,
                summaries: out.add_value(&(digest, corpus.annotated()))?,
                docs: StoredTable::write(&kb.docs, out, progress)?,
                chunks: StoredTable::write(&kb.chunks, out, progress)?,
            })
        })
    }

    /// Removes the snapshot that is stored in `folder`, if there is one.
    pub fn forget_stored(folder: &Path) {
        // One that stays is out of date, and is never used.
        let _ = std::fs::remove_file(folder.join(FILE_NAME));
    }

    fn read(file: &PackedFile, parts: Parts, path: &Path) -> io::Result<(Self, Fingerprint)> {
        let (policy, (kb, summaries)) = rayon::join(
            || file.value::<Policy>(parts.policy),
            || (file.value::<KnowledgeBase>(parts.kb), file.value(parts.summaries)),
        );
        let (mut kb, (digest, annotated)) =
            (kb?.with_items(parts.docs.paged(file), parts.chunks.paged(file)), summaries?);
        kb.set_read_from(path);
        let kb = Arc::new(kb);
        let corpus = IndexedCorpus::new(kb.clone());
        corpus.digest.get_or_init(|| digest);
        corpus.recall(parts.text, annotated);
        Ok((Self::of(policy?.with_kb(kb), corpus), parts.sources))
    }
}

impl Program {
    fn this() -> io::Result<Self> {
        let file = std::env::current_exe()?.metadata()?;
        let version = env!("CARGO_PKG_VERSION").into();
        Ok(Self { version, size: file.len(), modified: file.modified()? })
    }
}

impl StoredTable {
    fn write<T: Serialize + Send + Sync>(
        table: &ItemTable<T>,
        out: &mut Packer,
        progress: &Progress,
    ) -> io::Result<Self> {
        let page = |&start: &usize| {
            packed::pack(&Vec::from_iter(
                (start..table.len().min(start + PAGE)).map(|at| &table[at]),
            ))
        };
        let mut pages = Vec::new();
        for starts in Vec::from_iter((0..table.len()).step_by(PAGE)).chunks(PAGES_AT_ONCE) {
            for bytes in starts.par_iter().map(page).collect::<io::Result<Vec<_>>>()? {
                pages.push((out.add(&bytes)?, packed::checksum(&bytes)));
            }
            progress.advance(starts.len() * PAGE).map_err(io::Error::other)?;
        }
        Ok(Self { len: table.len(), pages })
    }

    fn paged<T: DeserializeOwned>(self, file: &PackedFile) -> ItemTable<T> {
        let file = file.clone();
        ItemTable::paged(self.len, move |page| {
            let (span, checksum) = self.pages[page].clone();
            let bytes = file.bytes(span).ok().filter(|bytes| packed::checksum(bytes) == checksum);
            // All of it was sound on opening, and Sightline replaces a store and never changes one.
            let records = bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok());
            records.unwrap_or_else(|| file.give_up())
        })
    }
}
