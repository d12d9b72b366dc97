//! Saves whole lists, and keeps account of those that fail.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, BufReader, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::FetchError;
use super::paging::{Cursor, WantedList, drop_field, elements};
use super::session::{Caller, HttpSession, json_of, locked};
use super::settings::FetchSettings;
use super::staging::{Staging, private, remove};
use crate::sources::import::manifest::{FetchManifest, Unfetched};
use crate::support::Progress;
use crate::support::net::Call;
use crate::support::text::{count, some_of};

/// After this many lists in a row have met an outage, the fetch stops.
const MOST_OUTAGES: usize = 5;
const MOST_RESTARTS: u32 = 2;
/// More gaps than this are counted, and not named.
const MOST_GAPS: usize = 200;

/// Knows one service.
pub trait Collector: Sync {
    /// Tells this tenant or server from others. It holds no secret.
    fn address(&self) -> String;
    /// Signs in, and names each permission that is missing.
    fn check(&self, session: &HttpSession) -> Result<(), FetchError>;
    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError>;
}

pub struct Fetcher<'a> {
    pub session: &'a HttpSession,
    pub staging: &'a Staging,
    pub settings: &'a FetchSettings,
    /// The files that are being fetched. Two lists may name the same item.
    busy: (Mutex<FxHashSet<String>>, Condvar),
    outages_in_a_row: AtomicUsize,
    has_met_failure: AtomicBool,
    gaps: Mutex<BTreeMap<String, Unfetched>>,
    unnamed_gaps: AtomicUsize,
    missed_texts: AtomicUsize,
    assumptions: Mutex<BTreeSet<String>>,
}

/// How much of a draft is whole pages, and what follows them.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    bytes: u64,
    next: Cursor,
}

impl<'a> Fetcher<'a> {
    pub fn new(
        session: &'a HttpSession,
        staging: &'a Staging,
        settings: &'a FetchSettings,
    ) -> Self {
        let (
            busy,
            outages_in_a_row,
            has_met_failure,
            gaps,
            unnamed_gaps,
            missed_texts,
            assumptions,
        ) = Default::default();
        Self {
            session,
            staging,
            settings,
            busy,
            outages_in_a_row,
            has_met_failure,
            gaps,
            unnamed_gaps,
            missed_texts,
            assumptions,
        }
    }

    pub fn progress(&self) -> &Progress {
        &self.session.progress
    }

    /// A stage that does `work` for each of `things`, several at a time.
    pub fn each<T: Sync, R: Send>(
        &self,
        stage: &str,
        things: &[T],
        work: impl Fn(&T) -> Result<R, FetchError> + Sync,
    ) -> Result<Vec<R>, FetchError> {
        self.progress().begin(stage, things.len())?;
        self.each_step(things, work)
    }

    /// As [`Self::each`], within the stage that is under way.
    pub fn each_step<T: Sync, R: Send>(
        &self,
        things: &[T],
        work: impl Fn(&T) -> Result<R, FetchError> + Sync,
    ) -> Result<Vec<R>, FetchError> {
        use rayon::prelude::*;
        let step = |thing: &T| {
            let result = work(thing)?;
            self.progress().advance(1)?;
            Ok(result)
        };
        things.par_iter().with_max_len(1).map(step).collect()
    }

    /// Saves a list, and says whether it is there. One that fails is a gap.
    pub fn list(&self, caller: &Caller, wanted: &WantedList) -> Result<bool, FetchError> {
        self.settle(wanted, self.save(caller, wanted))
    }

    /// As [`Self::list`], but a 404 says that there is no such thing, and is no gap.
    pub fn list_if_there(&self, caller: &Caller, wanted: &WantedList) -> Result<bool, FetchError> {
        match self.save(caller, wanted) {
            Err(error) if error.status() == Some(404) => Ok(false),
            saved => self.settle(wanted, saved),
        }
    }

    /// As [`Self::list`], for one without which there is no export.
    pub fn require(&self, caller: &Caller, wanted: &WantedList) -> Result<(), FetchError> {
        self.save(caller, wanted).map_err(FetchError::into_interruption)
    }

    /// Makes a gap of a failure, unless it must stop the fetch.
    pub fn settle(
        &self,
        wanted: &WantedList,
        saved: Result<(), FetchError>,
    ) -> Result<bool, FetchError> {
        let Some(error) = self.survive(saved)? else { return Ok(true) };
        let remedy = match error.status() {
            Some(404) => {
                "It may have been deleted. Fetch again, and if it stays so, accept this gap."
            }
            Some(400..=499) => wanted.remedy,
            _ => "Fetch again.",
        };
        self.gap(&wanted.what, &error.to_string(), remedy);
        Ok(false)
    }

    /// The failure, if there was one and the fetch can go on after it.
    pub fn survive(&self, done: Result<(), FetchError>) -> Result<Option<FetchError>, FetchError> {
        let Err(error) = done else { return Ok(None) };
        self.has_met_failure.store(true, Relaxed);
        if !error.is_about_one_list() {
            Err(error)
        } else if error.is_outage()
            && self.outages_in_a_row.fetch_add(1, Relaxed) + 1 >= MOST_OUTAGES
        {
            Err(error.into_interruption())
        } else {
            Ok(Some(error))
        }
    }

    /// A server that answers is not down.
    pub fn note_success(&self) {
        self.outages_in_a_row.store(0, Relaxed);
    }

    pub fn gap(&self, what: &str, why: &str, remedy: &str) {
        let mut gaps = locked(&self.gaps);
        if gaps.len() < MOST_GAPS {
            let gap = Unfetched { what: what.into(), why: why.into(), remedy: remedy.into() };
            gaps.insert(what.into(), gap);
        } else {
            self.unnamed_gaps.fetch_add(1, Relaxed);
        }
    }

    pub fn assume(&self, assumption: impl Into<String>) {
        locked(&self.assumptions).insert(assumption.into());
    }

    pub fn miss_text(&self) {
        self.missed_texts.fetch_add(1, Relaxed);
    }

    pub fn has_met_failure(&self) -> bool {
        self.has_met_failure.load(Relaxed)
    }

    pub fn finish(self, manifest: &mut FetchManifest) {
        let (unnamed, texts) = (self.unnamed_gaps.load(Relaxed), self.missed_texts.load(Relaxed));
        if texts > 0 {
            let texts = count(texts, "document");
            self.assume(format!("The text of {texts} could not be had, which changes no cell."));
        }
        if !manifest.only.is_empty() {
            self.assume(format!("The fetch was limited to {}.", some_of(&manifest.only, 12)));
        }
        manifest.gaps = std::mem::take(&mut *locked(&self.gaps)).into_values().collect();
        manifest.gaps.extend((unnamed > 0).then(|| Unfetched {
            what: count(unnamed, "more list"),
            why: "they failed too, as .lists/requests.jsonl shows".into(),
            remedy: "Close the other gaps, and fetch again.".into(),
        }));
        manifest.assumptions = locked(&self.assumptions).iter().cloned().collect();
    }

    /// The saved pages of a list, one in memory at a time. None if it is not there.
    pub fn pages(&self, file: &str) -> impl Iterator<Item = Result<Value, FetchError>> + use<> {
        let progress = self.progress().clone();
        pages_at(&self.staging.path(file)).map(move |page| {
            progress.check()?;
            Ok(page?)
        })
    }

    /// What `pick` takes from each entry of the list at `pointer` in a saved file.
    pub fn picked<T>(
        &self,
        file: &str,
        pointer: &str,
        mut pick: impl FnMut(&Value) -> Option<T>,
    ) -> Result<Vec<T>, FetchError> {
        let mut all = Vec::new();
        for page in self.pages(file) {
            let page = page?;
            all.extend(
                page.pointer(pointer)
                    .map(elements)
                    .unwrap_or_default()
                    .iter()
                    .filter_map(&mut pick),
            );
        }
        Ok(all)
    }

    /// A saved reply that is not paged. `Null` if it is not there.
    pub fn reply(&self, file: &str) -> Result<Value, FetchError> {
        self.pages(file).next().unwrap_or(Ok(Value::Null))
    }

    /// Saves every page of a list in one file, unless it is there already.
    pub fn save(&self, caller: &Caller, wanted: &WantedList) -> Result<(), FetchError> {
        let (busy, freed) = &self.busy;
        let waited = freed.wait_while(locked(busy), |busy| busy.contains(&wanted.file));
        waited.unwrap_or_else(PoisonError::into_inner).insert(wanted.file.clone());
        let saved = match self.staging.has(&wanted.file) {
            true => self.progress().check().map_err(Into::into),
            false => self.save_pages(caller, wanted),
        };
        locked(busy).remove(&wanted.file);
        freed.notify_all();
        saved
    }

    fn save_pages(&self, caller: &Caller, wanted: &WantedList) -> Result<(), FetchError> {
        let path = self.staging.draft(&wanted.file);
        let checkpoint_file = path.with_extension("next");
        let mut draft = private().append(true).open(&path)?;
        let mut cursor = self.start(wanted, &mut draft, &checkpoint_file)?;
        let (mut restarts, mut counted, mut seen) = (0, 0, FxHashSet::default());
        loop {
            let page = self.page(caller, wanted, &cursor).and_then(|(bytes, next)| {
                let is_new = seen.insert(FxBuildHasher.hash_one(&bytes));
                let repeats = !is_new || next.as_ref() == Some(&cursor);
                if repeats { Err(FetchError::Repeats) } else { Ok((bytes, next)) }
            });
            // A server forgets where a list was after some hours, or at a restart.
            let has_lapsed = |error: &FetchError| {
                matches!(error, FetchError::Short { .. })
                    || (cursor != wanted.first && matches!(error.status(), Some(400 | 404 | 410)))
            };
            let (bytes, next) = match page {
                Err(error) if restarts < MOST_RESTARTS && has_lapsed(&error) => {
                    remove(&checkpoint_file)?;
                    draft.set_len(0)?;
                    (cursor, restarts) = (wanted.first.clone(), restarts + 1);
                    seen.clear();
                    continue;
                }
                page => page?,
            };
            draft.write_all(&bytes)?;
            let Some(next) = next else { break };
            if wanted.is_the_stage {
                self.progress().advance(next.seen.saturating_sub(counted) as usize)?;
                counted = counted.max(next.seen);
            }
            let checkpoint = Checkpoint { bytes: draft.metadata()?.len(), next };
            let unfinished = path.with_extension("part");
            fs::write(&unfinished, serde_json::to_vec(&checkpoint).map_err(io::Error::from)?)?;
            fs::rename(unfinished, &checkpoint_file)?;
            cursor = checkpoint.next;
        }
        drop(draft);
        self.staging.keep_draft(&wanted.file)?;
        Ok(remove(&checkpoint_file)?)
    }

    /// Leaves in the draft what can be kept, and gives the request that follows it.
    fn start(
        &self,
        wanted: &WantedList,
        draft: &mut File,
        checkpoint: &Path,
    ) -> io::Result<Cursor> {
        let length = draft.metadata()?.len();
        let saved = fs::read(checkpoint).ok();
        let saved = saved.and_then(|bytes| serde_json::from_slice::<Checkpoint>(&bytes).ok());
        if let Some(Checkpoint { bytes, next }) = saved.filter(|it| it.bytes <= length) {
            return draft.set_len(bytes).map(|()| next);
        }
        remove(checkpoint)?;
        draft.set_len(0)?;
        match wanted.changes.clone().zip(self.staging.earlier(&wanted.file)) {
            Some((changes, earlier)) => io::copy(&mut File::open(earlier)?, draft).map(|_| changes),
            None => Ok(wanted.first.clone()),
        }
    }

    /// A reply as it came, unless it holds something that is never saved.
    fn page(
        &self,
        caller: &Caller,
        wanted: &WantedList,
        cursor: &Cursor,
    ) -> Result<(Vec<u8>, Option<Cursor>), FetchError> {
        let body = cursor.body.as_ref().map(Value::to_string);
        let headers = wanted.prefer.iter().map(|&it| ("Prefer".into(), it.into())).collect();
        let response = self
            .session
            .send(caller, Call { url: cursor.url.clone(), body, headers, ..Call::default() })?;
        self.note_success();
        let mut page = json_of(&response)?;
        let next = (wanted.pager)(&page, cursor)?;
        if wanted.partial_if.is_some_and(|field| page[field] == true) {
            self.gap(&wanted.what, "the server says that it left some out", "Fetch again.");
        }
        let dropped = wanted.dropped.iter().filter(|path| drop_field(&mut page, path)).count();
        let mut bytes = if dropped > 0 { page.to_string().into_bytes() } else { response.body };
        bytes.push(b'\n');
        Ok((bytes, next))
    }
}

pub fn pages_at(path: &Path) -> impl Iterator<Item = io::Result<Value>> + use<> {
    let (file, failure) = match File::open(path) {
        Ok(file) => (Some(BufReader::with_capacity(1 << 16, file)), None),
        Err(error) => (None, Some(error).filter(|it| it.kind() != io::ErrorKind::NotFound)),
    };
    let name = path.display().to_string();
    let damaged = move |_| io::Error::other(format!("{name} is damaged; fetch into a new folder"));
    let pages =
        file.into_iter().flat_map(|it| serde_json::Deserializer::from_reader(it).into_iter());
    failure
        .map(Err)
        .into_iter()
        .chain(pages.map(move |page: serde_json::Result<Value>| page.map_err(&damaged)))
}
