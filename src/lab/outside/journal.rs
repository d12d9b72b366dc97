//! The replies of an unfinished run, so that the next one need not ask for them again.

use std::collections::HashMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::wire::Said;
use crate::lab::{Request, document};
use crate::model::Name;
use crate::support::{atomic, hash};

/// The default lives in memory. Clones share their replies.
#[derive(Clone, Default)]
pub struct Journal {
    shared: Arc<Mutex<Shared>>,
    /// How often this run has asked each question. A cache may answer the second time differently.
    asked: HashMap<Key, usize>,
}

#[derive(Default)]
struct Shared {
    replies: HashMap<(Key, usize), Said>,
    file: Option<File>,
}

/// User, question and k.
type Key = (Name, String, usize);

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// A digest of the target's description.
    target: String,
}

impl Journal {
    pub(super) fn open(path: &Path, target: &str) -> Result<Self, String> {
        Self::try_open(path, target)
            .map_err(|cause| format!("cannot resume from {}: {cause}", path.display()))
    }

    pub fn len(&self) -> usize {
        self.lock().replies.len()
    }

    pub(super) fn replay(&mut self, request: &Request) -> Option<Said> {
        let turn = *self.asked.entry(key(request)).and_modify(|turn| *turn += 1).or_default();
        self.lock().replies.get(&(key(request), turn)).cloned()
    }

    /// Each reply is on disk before the next request goes out, so Ctrl+C loses nothing.
    pub(super) fn record(&self, request: &Request, said: &Said) -> io::Result<()> {
        let place = (key(request), self.asked.get(&key(request)).copied().unwrap_or_default());
        let mut shared = self.lock();
        if let Some(file) = &mut shared.file {
            file.write_all(format!("\n{}", serde_json::to_string(&(&place, said))?).as_bytes())?;
        }
        shared.replies.insert(place, said.clone());
        Ok(())
    }

    fn try_open(path: &Path, target: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let target = hash::of(target);
        let expected = Header { format: document::FORMAT, target };
        if !path.exists() {
            atomic::write_file(path, |out| Ok(serde_json::to_writer(out, &expected)?))?;
        }
        let bytes = fs::read(path)?;
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let header: Header = serde_json::from_slice(lines.next().unwrap_or_default())
            .map_err(|_| "it is not a journal; name a new file")?;
        document::check_format(header.format)?;
        if header.target != expected.target {
            return Err("it is of another target; name a new file".into());
        }
        // A line that was cut short is a reply to ask for again.
        let replies = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let file = Some(OpenOptions::new().append(true).open(path)?);
        Ok(Self { shared: Arc::new(Mutex::new(Shared { replies, file })), asked: HashMap::new() })
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(request: &Request) -> Key {
    (request.user.id.clone(), request.text.into(), request.k)
}
