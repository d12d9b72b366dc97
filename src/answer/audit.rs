//! The audit log, and the traces that are kept of each answer.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Asker, CacheUse, Release, Route, TracedAnswer};
use crate::model::{Name, time};

const FORMAT: u32 = 1;
/// The most entries held in memory. A file keeps them all.
const MOST_ENTRIES: usize = 10_000;
pub const TRACE_DAYS: i64 = 30;

/// In memory, unless the user names a file.
#[derive(Default)]
pub struct Audit {
    entries: VecDeque<LoggedEvent>,
    file: Option<File>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LoggedEvent {
    pub at: Timestamp,
    pub user: Name,
    pub tenant: Option<Name>,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Question {
        question: String,
    },
    Denied {
        proposal: String,
        reason: String,
    },
    /// The inspector opened an item that the user cannot see.
    Reveal {
        item: Name,
    },
    /// The user confirmed that a draft may leave them.
    Released {
        how: Release,
        sources: Vec<Name>,
    },
}

/// A trace without its words: no question, prompt, excerpt or answer.
#[derive(Debug, Clone, PartialEq)]
pub struct KeptTrace {
    pub at: Timestamp,
    pub user: Name,
    pub route: Route,
    pub cache: CacheUse,
    pub sources: Vec<Name>,
    /// One of its sources was under legal hold.
    pub held: bool,
    tenant: Option<Name>,
}

#[derive(Default)]
pub struct Traces(Vec<KeptTrace>);

impl Audit {
    pub fn entries(&self) -> impl Iterator<Item = &LoggedEvent> {
        self.entries.iter()
    }

    /// Appends what it holds, and everything from now on, to `path` as JSON lines.
    pub fn write_to(&mut self, path: &Path) -> io::Result<()> {
        let opened = open_log(path).and_then(|mut file| {
            self.entries.iter().try_for_each(|entry| append(&mut file, entry))?;
            Ok(file)
        });
        let named =
            |error| io::Error::other(format!("cannot audit to {}: {error}", path.display()));
        self.file = Some(opened.map_err(named)?);
        Ok(())
    }

    pub fn record(&mut self, entry: LoggedEvent) -> io::Result<()> {
        let written = self.file.as_mut().map_or(Ok(()), |file| append(file, &entry));
        if self.entries.len() == MOST_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
        written
    }
}

/// Refuses to add to a file that is not an audit log of this version.
fn open_log(path: &Path) -> io::Result<File> {
    #[derive(Deserialize)]
    struct Line {
        audit_format: u32,
    }

    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.read(true).append(true).create(true).open(path)?;
    if file.metadata()?.len() == 0 {
        return Ok(file);
    }
    let mut first = Vec::new();
    BufReader::new(&file).read_until(b'\n', &mut first)?;
    match serde_json::from_slice(&first) {
        Ok(Line { audit_format: ..=FORMAT }) => {}
        Ok(Line { audit_format }) => {
            return Err(io::Error::other(format!(
                "it is in format {audit_format}; upgrade Sightline"
            )));
        }
        Err(_) => return Err(io::Error::other("it is not an audit log; name a new file")),
    }
    // A line cut short by a crash must not swallow the next.
    let mut last = [0];
    file.seek(io::SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

/// One write a line, so that lines from two processes do not mingle.
fn append(file: &mut File, entry: &LoggedEvent) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        audit_format: u32,
        #[serde(flatten)]
        entry: &'a LoggedEvent,
    }

    let mut line = serde_json::to_vec(&Line { audit_format: FORMAT, entry })?;
    line.push(b'\n');
    file.write_all(&line)
}

impl LoggedEvent {
    pub fn of(asker: &Asker, event: Event) -> Self {
        Self { at: asker.now, user: asker.user.clone(), tenant: asker.tenant.clone(), event }
    }
}

impl Traces {
    pub fn keep(&mut self, asker: &Asker, reply: &TracedAnswer) {
        if self.0.last().is_some_and(|latest| time::date_of(latest.at) != asker.today()) {
            self.expire(asker.now);
        }
        let sources = reply.answer.sources.clone();
        let held = sources
            .iter()
            .filter_map(|id| asker.view.passage(id)?.provenance)
            .any(|own| own.legal_hold);
        self.0.push(KeptTrace {
            at: asker.now,
            user: asker.user.clone(),
            tenant: asker.tenant.clone(),
            route: reply.answer.route,
            cache: reply.trace.cache,
            sources,
            held,
        });
    }

    /// There is no way to list the traces of every tenant.
    pub fn of_tenant(&mut self, tenant: Option<&Name>, now: Timestamp) -> Vec<KeptTrace> {
        self.expire(now);
        self.0.iter().filter(|trace| trace.tenant.as_ref() == tenant).cloned().collect()
    }

    fn expire(&mut self, now: Timestamp) {
        let life = SignedDuration::from_hours(24 * TRACE_DAYS);
        self.0.retain(|trace| trace.held || now.duration_since(trace.at) < life);
    }
}
