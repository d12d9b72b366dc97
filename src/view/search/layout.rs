//! Divides the items into segments, and those among threads.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::segment::Segment;

/// How the work is divided. No result depends on it.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub segment_items: usize,
    pub threads: usize,
}

impl Layout {
    /// Equal shares for the threads, in segments small enough to build in little memory.
    pub fn for_items(item_count: usize) -> Self {
        const SMALLEST: usize = 1 << 12;
        const LARGEST: usize = 1 << 16;
        let threads = rayon::current_num_threads().min(8);
        let segments = item_count.div_ceil(LARGEST).max(1).next_multiple_of(threads);
        Self { segment_items: item_count.div_ceil(segments).max(SMALLEST), threads }
    }

    /// Runs parallel `work` on threads of its own, for the same reason as [`Self::each_run`].
    pub fn apart<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        let pooled = || match rayon::ThreadPoolBuilder::new().num_threads(self.threads).build() {
            Ok(pool) => pool.install(work),
            Err(_) => work(),
        };
        let outcome = std::thread::scope(|scope| scope.spawn(pooled).join());
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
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
