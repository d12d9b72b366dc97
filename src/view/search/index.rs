//! The index of a corpus, built when it is first needed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, TryLockError};
use std::time::Duration;

use super::layout::Layout;
use super::segment::Segment;
use super::vector_table::VectorTables;
use super::vocabulary::Vocabulary;
use super::{SearchError, stored};
use crate::support::Progress;
use crate::view::corpus::Corpus;

const STAGE: &str = "Indexing text";

#[derive(Default)]
pub struct Index {
    built: OnceLock<Built>,
    building: Mutex<()>,
    /// Items done by whoever is building, for those who wait.
    indexed: AtomicUsize,
    folder: OnceLock<PathBuf>,
    pub(super) vectors: VectorTables,
}

pub struct Built {
    pub segments: Vec<Segment>,
    pub vocabulary: Vocabulary,
}

impl Index {
    pub(super) fn keep_in(&self, folder: &Path) {
        self.folder.get_or_init(|| folder.into());
    }

    pub(super) fn get_or_build(
        &self,
        corpus: &Corpus,
        progress: &Progress,
    ) -> Result<&Built, SearchError> {
        match self.built.get() {
            Some(built) => Ok(built),
            None => self.build(corpus, Layout::for_items(corpus.kb.item_count()), progress),
        }
    }

    /// One caller builds. The others wait, and one of them starts again if the first is cancelled.
    pub(super) fn build(
        &self,
        corpus: &Corpus,
        layout: Layout,
        progress: &Progress,
    ) -> Result<&Built, SearchError> {
        let item_count = corpus.kb.item_count();
        let _building = loop {
            match self.building.try_lock() {
                Ok(guard) => break guard,
                Err(TryLockError::Poisoned(guard)) => break guard.into_inner(),
                Err(TryLockError::WouldBlock) => {
                    progress.begin(STAGE, item_count)?;
                    progress.advance(self.indexed.load(Relaxed))?;
                    std::thread::sleep(Duration::from_millis(5));
                }
            }
        };
        if let Some(built) = self.built.get() {
            return Ok(built);
        }
        if let Some(folder) = self.folder.get() {
            progress.begin("Reading the stored index", 0)?;
            if let Some((segments, vocabulary)) = layout.apart(|| stored::load(folder, corpus))? {
                return Ok(self.built.get_or_init(|| Built { segments, vocabulary }));
            }
        }
        progress.begin(STAGE, item_count)?;
        self.indexed.store(0, Relaxed);
        let segments = layout.each_run(item_count, |items| {
            Segment::build(corpus, items, || {
                self.indexed.fetch_add(1, Relaxed);
                progress.advance(1)
            })
        })?;
        let vocabulary = Vocabulary::of(&segments)?;
        let built = self.built.get_or_init(|| Built { segments, vocabulary });
        if let Some(folder) = self.folder.get() {
            progress.begin("Saving the index", 0)?;
            layout.apart(|| stored::save(folder, corpus, &built.segments, &built.vocabulary))?;
        }
        Ok(built)
    }
}
