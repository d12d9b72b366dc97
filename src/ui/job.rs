//! Work off the drawing thread. Newer input cancels older, and a result is only ever handed out
//! for the key that it was made for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use crate::support::packed::DamagedInUse;
use crate::support::{Cancelled, Progress};
use crate::workspace::{self, Request};

/// Quick work shows in the frame that asked for it, without a flicker of "working".
const GRACE: Duration = Duration::from_millis(4);

pub struct Job<K, T> {
    running: Option<Running<K, T>>,
    finished: Option<(K, Result<T, Stopped>)>,
}

/// The job of one kind of request, which is its own key.
pub type Asking<R> = Job<R, <R as Request>::Output>;

pub enum Status<'a, T> {
    Idle,
    Working(&'a Progress),
    Ready(&'a T),
    Stopped(&'a Stopped),
}

#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error("Cancelled.")]
    Cancelled,
    #[error(transparent)]
    Failed(workspace::Error),
    #[error("Something went wrong inside Sightline: {0}")]
    Panicked(String),
    #[error(transparent)]
    Damaged(Box<DamagedInUse>),
}

/// A key that is equal only to the very same shared value.
pub struct ByAddress<T>(pub Arc<T>);

struct Running<K, T> {
    key: K,
    ticket: Ticket,
    result: Receiver<Result<T, Stopped>>,
}

/// How many jobs of one window have started and ended.
#[derive(Default)]
struct Counts {
    started: AtomicUsize,
    ended: AtomicUsize,
}

/// True while any job of this window runs.
pub fn is_busy(ctx: &egui::Context) -> bool {
    let ended = Counts::of(ctx).ended.load(Ordering::SeqCst);
    jobs_started(ctx) > ended
}

/// It also tells of work that began and ended between two looks at [`is_busy`].
pub fn jobs_started(ctx: &egui::Context) -> usize {
    Counts::of(ctx).started.load(Ordering::SeqCst)
}

impl<K, T> Default for Job<K, T> {
    fn default() -> Self {
        Self { running: None, finished: None }
    }
}

impl<K: PartialEq, T: Send + 'static> Job<K, T> {
    /// Call every frame. Starts `work` unless its result for `key` is here or on its way.
    pub fn run(
        &mut self,
        ctx: &egui::Context,
        key: K,
        work: impl FnOnce(&Progress) -> Result<T, Cancelled> + Send + 'static,
    ) -> Status<'_, T> {
        if self.needs(&key) {
            self.start(ctx, key, work);
        }
        self.status()
    }

    /// Starts `work` now, as for a click, and cancels what was running.
    pub fn start(
        &mut self,
        ctx: &egui::Context,
        key: K,
        work: impl FnOnce(&Progress) -> Result<T, Cancelled> + Send + 'static,
    ) {
        self.spawn(ctx, key, move |progress| Ok(work(progress)?));
    }

    /// Whether work must start for `key`. Work for another key is dropped if its result is here.
    fn needs(&mut self, key: &K) -> bool {
        if self.finished.as_ref().is_some_and(|(finished, _)| finished == key) {
            self.running = None;
            return false;
        }
        self.pending() != Some(key)
    }

    fn spawn(
        &mut self,
        ctx: &egui::Context,
        key: K,
        work: impl FnOnce(&Progress) -> Result<T, workspace::Error> + Send + 'static,
    ) {
        let (send, result) = channel();
        let (progress, ctx, counts) = (Progress::default(), ctx.clone(), Counts::of(ctx));
        self.running = Some(Running { key, ticket: Ticket(progress.clone()), result });
        counts.started.fetch_add(1, Ordering::SeqCst);
        std::thread::spawn(move || {
            let outcome =
                match catch_unwind(AssertUnwindSafe(|| on_own_threads(|| work(&progress)))) {
                    Ok(Ok(output)) => Ok(output),
                    Ok(Err(workspace::Error::Cancelled(_))) => Err(Stopped::Cancelled),
                    Ok(Err(error)) => Err(Stopped::Failed(error)),
                    Err(cause) => Err(cause.downcast().map_or_else(
                        |bug| Stopped::Panicked(panic_message(bug.as_ref())),
                        Stopped::Damaged,
                    )),
                };
            // Nobody listens if the job was replaced.
            let _ = send.send(outcome);
            ctx.request_repaint();
            counts.ended.fetch_add(1, Ordering::SeqCst);
        });
        self.wait(GRACE);
    }

    /// The state of the newest request.
    pub fn status(&mut self) -> Status<'_, T> {
        self.wait(Duration::ZERO);
        match (&self.running, &self.finished) {
            (Some(running), _) => Status::Working(&running.ticket.0),
            (None, Some((_, Ok(result)))) => Status::Ready(result),
            (None, Some((_, Err(stopped)))) => Status::Stopped(stopped),
            (None, None) => Status::Idle,
        }
    }

    /// The key of the work that is running.
    pub fn pending(&self) -> Option<&K> {
        self.running.as_ref().map(|running| &running.key)
    }

    /// What the running work has shared so far, with its key.
    pub fn partial<P: Send + Sync + 'static>(&self) -> Option<(&K, Arc<P>)> {
        let running = self.running.as_ref()?;
        Some((&running.key, running.ticket.0.partial()?))
    }

    /// The last result and its key, even while newer work runs. Check the key before showing it.
    pub fn last(&self) -> Option<(&K, &T)> {
        let (key, result) = self.finished.as_ref()?;
        Some((key, result.as_ref().ok()?))
    }

    /// Why the newest request gave no result.
    pub fn failure(&self) -> Option<&Stopped> {
        self.finished.as_ref().filter(|_| self.running.is_none())?.1.as_ref().err()
    }

    /// Hands over the newest request's result, once.
    pub fn take(&mut self) -> Option<(K, Result<T, Stopped>)> {
        self.wait(Duration::ZERO);
        if self.running.is_some() { None } else { self.finished.take() }
    }

    /// Stops waiting at once; the worker ends at its next check.
    pub fn cancel(&mut self) {
        if let Some(Running { key, .. }) = self.running.take() {
            self.finished = Some((key, Err(Stopped::Cancelled)));
        }
    }

    pub fn wait(&mut self, patience: Duration) {
        let Some(running) = &self.running else { return };
        let outcome = match running.result.recv_timeout(patience) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => return,
            Err(RecvTimeoutError::Disconnected) => Err(Stopped::Cancelled),
        };
        if let Some(Running { key, .. }) = self.running.take() {
            self.finished = Some((key, outcome));
        }
    }
}

impl<R: Request> Asking<R> {
    /// Call every frame. Runs `request` unless its output is here or on its way.
    pub fn ask(&mut self, ctx: &egui::Context, request: R) -> Status<'_, R::Output> {
        if self.needs(&request) {
            self.submit(ctx, request);
        }
        self.status()
    }

    /// Runs `request` now, as for a click, and cancels what was running.
    pub fn submit(&mut self, ctx: &egui::Context, request: R) {
        self.spawn(ctx, request.clone(), move |progress| request.run(progress));
    }
}

impl<'a, T> Status<'a, T> {
    pub fn ready(self) -> Option<&'a T> {
        match self {
            Self::Ready(result) => Some(result),
            _ => None,
        }
    }
}

impl<T> Clone for ByAddress<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for ByAddress<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Counts {
    fn of(ctx: &egui::Context) -> Arc<Self> {
        ctx.data_mut(|data| data.get_temp_mut_or_default::<Arc<Self>>(egui::Id::NULL).clone())
    }
}

/// In one shared pool, a search would wait behind a count of the whole matrix.
fn on_own_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

pub fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    let damage = panic.downcast_ref::<DamagedInUse>().map(ToString::to_string);
    damage.unwrap_or_else(|| text.unwrap_or("unknown cause").to_owned())
}

/// Cancels the work when nobody waits for it any more.
struct Ticket(Progress);

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish<K: PartialEq, T: Send + 'static>(job: &mut Job<K, T>) {
        job.wait(Duration::from_secs(60));
    }

    #[test]
    fn an_older_result_is_never_handed_out_for_a_newer_key() {
        let (ctx, mut job) = (egui::Context::default(), Job::default());
        job.run(&ctx, "dana", |_| Ok("dana's results"));
        finish(&mut job);
        let (release, held) = channel::<()>();
        let status =
            job.run(&ctx, "lee", move |_| Ok(held.recv().map_or("", |()| "lee's results")));
        assert!(matches!(status, Status::Working(_)));
        release.send(()).unwrap();
        finish(&mut job);
        assert_eq!(job.status().ready(), Some(&"lee's results"));
    }

    #[test]
    fn newer_input_cancels_older_work() {
        let (ctx, mut job) = (egui::Context::default(), Job::default());
        let (report, reported) = channel();
        job.run(&ctx, 1, move |progress| {
            while progress.check().is_ok() {
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(report.send("cancelled").is_ok())
        });
        job.run(&ctx, 2, |_| Ok(true));
        assert_eq!(reported.recv_timeout(Duration::from_secs(60)), Ok("cancelled"));
    }

    #[test]
    fn quick_work_does_not_wait_behind_work_that_holds_every_core() {
        let (ctx, mut slow, mut quick) = (egui::Context::default(), Job::default(), Job::default());
        let (report, reported) = channel();
        slow.start(&ctx, (), move |progress| {
            rayon::broadcast(|thread| {
                report.send(thread.num_threads()).unwrap();
                while progress.check().is_ok() {
                    std::thread::sleep(Duration::from_millis(1));
                }
            });
            Ok(())
        });
        let threads = reported.recv().unwrap();
        assert_eq!(reported.iter().take(threads - 1).count(), threads - 1);
        quick.start(&ctx, (), |_| Ok(rayon::join(|| 1, || 2)));
        finish(&mut quick);
        assert_eq!(quick.status().ready(), Some(&(1, 2)));
    }

    #[test]
    fn a_panic_on_a_worker_becomes_an_error() {
        let mut job = Job::<(), ()>::default();
        job.start(&egui::Context::default(), (), |_| panic!("out of range"));
        finish(&mut job);
        assert!(
            matches!(job.status(), Status::Stopped(Stopped::Panicked(cause)) if cause == "out of range")
        );
    }
}
