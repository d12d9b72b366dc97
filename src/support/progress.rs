//! How long work reports where it is, and learns that it is no longer wanted.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Shared between a worker and whoever waits for it. The default is watched by nobody.
#[derive(Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

#[derive(Default)]
struct State {
    stage: Mutex<String>,
    begun: Mutex<Option<Instant>>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    partial: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Progress {
    /// Starts a stage of `total` steps; zero means that the length is not known.
    pub fn begin(&self, stage: impl Into<String>, total: usize) -> Result<(), Cancelled> {
        *self.0.stage.lock().unwrap_or_else(PoisonError::into_inner) = stage.into();
        *self.0.begun.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        self.0.done.store(0, Relaxed);
        self.0.total.store(total as u64, Relaxed);
        self.check()
    }

    pub fn advance(&self, steps: usize) -> Result<(), Cancelled> {
        self.0.done.fetch_add(steps as u64, Relaxed);
        self.check()
    }

    /// For steps so short that counting each would slow them. They are numbered, in any order.
    pub fn advance_at(&self, step: usize) -> Result<(), Cancelled> {
        const AT_ONCE: usize = 256;
        if step.is_multiple_of(AT_ONCE) { self.advance(AT_ONCE) } else { Ok(()) }
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.0.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Hands out what is known so far, in place of what was handed out before.
    pub fn share<T: Any + Send + Sync>(&self, partial: T) {
        *self.0.partial.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(partial));
    }

    /// The last thing shared, if it is a `T`.
    pub fn partial<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.0.partial.lock().unwrap_or_else(PoisonError::into_inner).clone()?.downcast().ok()
    }

    pub fn stage(&self) -> String {
        self.0.stage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Such as ", about 3 minutes left". Empty until the stage has run long enough to tell.
    pub fn time_left(&self) -> String {
        let begun = *self.0.begun.lock().unwrap_or_else(PoisonError::into_inner);
        let spent = begun.map(|it| it.elapsed()).filter(|it| *it > Duration::from_secs(3));
        match spent.zip(self.fraction().filter(|done| (1e-6..1.0).contains(done))) {
            Some((spent, done)) => {
                let left = spent.mul_f32((1.0 - done) / done).max(Duration::from_secs(1));
                format!(", about {} left", indicatif::HumanDuration(left))
            }
            None => String::new(),
        }
    }

    /// How much of the stage is done, from 0 to 1, if its length is known.
    pub fn fraction(&self) -> Option<f32> {
        let total = self.0.total.load(Relaxed);
        (total > 0).then(|| (self.0.done.load(Relaxed) as f32 / total as f32).min(1.0))
    }
}
