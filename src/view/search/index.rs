//! The index of a corpus, built when it is first needed.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, TryLockError};
use std::time::Duration;

use super::segment::Segment;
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
}

pub struct Built {
    pub segments: Vec<Segment>,
    pub vocabulary: Vocabulary,
}

/// How the work is divided. No result depends on it.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub segment_items: usize,
    pub threads: usize,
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
        if let Some(folder) = self.folder.get()
            && let Some(segments) = stored::load(folder, corpus, layout.threads, progress)?
        {
            return self.publish(segments);
        }
        progress.begin(STAGE, item_count)?;
        self.indexed.store(0, Relaxed);
        let segments = layout.each_run(item_count, |items| {
            Segment::build(corpus, items, || {
                self.indexed.fetch_add(1, Relaxed);
                progress.advance(1)
            })
        })?;
        let built = self.publish(segments)?;
        if let Some(folder) = self.folder.get() {
            progress.begin("Saving the index", 0)?;
            stored::save(folder, corpus, layout, &built.segments)?;
        }
        Ok(built)
    }

    fn publish(&self, segments: Vec<Segment>) -> Result<&Built, SearchError> {
        let vocabulary = Vocabulary::of(&segments)?;
        Ok(self.built.get_or_init(|| Built { segments, vocabulary }))
    }
}

impl Layout {
    /// Equal shares for the threads, in segments small enough to build in little memory.
    fn for_items(item_count: usize) -> Self {
        const SMALLEST: usize = 1 << 12;
        const LARGEST: usize = 1 << 16;
        let threads = rayon::current_num_threads().min(8);
        let segments = item_count.div_ceil(LARGEST).max(1).next_multiple_of(threads);
        Self { segment_items: item_count.div_ceil(segments).max(SMALLEST), threads }
    }

    /// Uses threads of its own: Rayon's may all be callers that are waiting for this index.
    pub fn each_run<E: Send>(
        self,
        item_count: usize,
        make: impl Fn(Range<u32>) -> Result<Segment, E> + Sync,
    ) -> Result<Vec<Segment>, E> {
        let next = AtomicUsize::new(0);
        let take_run = || {
            let start = next.fetch_add(self.segment_items, Relaxed);
            (start < item_count)
                .then(|| start as u32..item_count.min(start + self.segment_items) as u32)
        };
        let work = || std::iter::from_fn(&take_run).map(&make).collect::<Result<Vec<_>, _>>();
        std::thread::scope(|scope| {
            let threads = self.threads.min(item_count.div_ceil(self.segment_items));
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut segments = work()?;
            for helper in helpers {
                segments.extend(
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            segments.sort_by_key(|segment| segment.items.start);
            Ok(segments)
        })
    }
}
