//! The replies of an unfinished run, so that the next one need not ask for them again.

use std::collections::HashMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::wire::{RawReply, lock};
use crate::lab::TargetQuestion;
use crate::model::Name;
use crate::support::versioned::{self, Unreadable, Versioned};
use crate::support::{atomic, hash};

/// The default lives in memory. Clones share everything.
#[derive(Clone, Default)]
pub struct Journal {
    shared: Arc<Mutex<Shared>>,
    /// How often this run has asked each question. A cache may answer the second time differently.
    asked: Arc<Mutex<HashMap<Key, usize>>>,
}

#[derive(Default)]
struct Shared {
    replies: HashMap<Place, RawReply>,
    file: Option<File>,
}

/// User, question and k.
type Key = (Name, String, usize);
/// A question, and how often it has been asked before.
type Place = (Key, usize);

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// A digest of the target's description.
    target: String,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot resume from {}: {}", .0.display(), .1)]
pub struct JournalError(PathBuf, Unusable);

#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Newer(Unreadable),
    #[error("it is not a journal; name a new file")]
    Other,
    #[error("it is of another target; name a new file")]
    OtherTarget,
}

impl Versioned for Header {
    const FORMAT: u32 = 1;
}

impl PartialEq for Journal {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl Journal {
    /// With whatever an unfinished run against the same `target` left in `path`.
    pub fn open(path: &Path, target: &str) -> Result<Self, JournalError> {
        Self::try_open(path, target).map_err(|cause| JournalError(path.into(), cause))
    }

    pub fn len(&self) -> usize {
        self.lock().replies.len()
    }

    /// With the same replies, for a run that has asked nothing yet.
    pub fn rewound(&self) -> Self {
        Self { shared: self.shared.clone(), asked: Arc::default() }
    }

    /// Counts `request` as asked.
    pub(super) fn place(&self, request: &TargetQuestion) -> Place {
        let turn =
            *lock(&self.asked).entry(key(request)).and_modify(|turn| *turn += 1).or_default();
        (key(request), turn)
    }

    pub(super) fn replay(&self, place: &Place) -> Option<RawReply> {
        self.lock().replies.get(place).cloned()
    }

    /// Each reply is on disk before the next request goes out, so Ctrl+C loses nothing.
    pub(super) fn record(&self, place: Place, said: RawReply) -> io::Result<()> {
        let mut shared = self.lock();
        if let Some(file) = &mut shared.file {
            file.write_all(format!("\n{}", serde_json::to_string(&(&place, &said))?).as_bytes())?;
        }
        shared.replies.insert(place, said);
        Ok(())
    }

    fn try_open(path: &Path, target: &str) -> Result<Self, Unusable> {
        let target = hash::of(target);
        let expected = Header { format: Header::FORMAT, target };
        if !path.exists() {
            atomic::write_file(path, |out| Ok(serde_json::to_writer(out, &expected)?))?;
        }
        let bytes = fs::read(path)?;
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let header: Header =
            match versioned::parse(&String::from_utf8_lossy(lines.next().unwrap_or_default())) {
                Err(newer @ Unreadable::Newer { .. }) => return Err(Unusable::Newer(newer)),
                header => header.map_err(|_| Unusable::Other)?,
            };
        if header.target != expected.target {
            return Err(Unusable::OtherTarget);
        }
        // A line that was cut short is a reply to ask for again.
        let replies = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let file = Some(OpenOptions::new().append(true).open(path)?);
        Ok(Self { shared: Arc::new(Mutex::new(Shared { replies, file })), asked: Arc::default() })
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }
}

fn key(request: &TargetQuestion) -> Key {
    (request.user.id.clone(), request.text.into(), request.k)
}
