//! A folder of lists that people work through, written again without losing their work.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::support::versioned::{self, Versioned};
use crate::support::{atomic, hash};

const RECORD: &str = ".sightline-lists.json";

/// What was written last time, by which an edit is told.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    format: u32,
    /// Each file's name to its SHA-256.
    files: BTreeMap<String, String>,
}

pub struct ListFolder<'a> {
    path: &'a Path,
    before: Record,
    now: Record,
    pub written: Vec<PathBuf>,
    _lock: fs::File,
}

impl Versioned for Record {
    const FORMAT: u32 = 1;
}

impl<'a> ListFolder<'a> {
    pub fn open(path: &'a Path) -> io::Result<Self> {
        fs::create_dir_all(path).map_err(|error| {
            io::Error::other(format!("cannot make {}: {error}", path.display()))
        })?;
        let record = path.join(RECORD);
        let _lock = atomic::lock_folder_of(&record)?;
        let before = record
            .exists()
            .then(|| versioned::read(&record))
            .transpose()
            .map_err(io::Error::other)?;
        let now = Record { format: Record::FORMAT, ..Record::default() };
        Ok(Self { path, before: before.unwrap_or_default(), now, written: Vec::new(), _lock })
    }

    /// Writes `STEM.csv` or, if someone has changed that, `STEM.new.csv`. Returns the name.
    pub fn write(&mut self, stem: &str, content: &[u8]) -> io::Result<String> {
        let digest = hash::of(content);
        let mut name = format!("{stem}.csv");
        while self.path.join(&name).symlink_metadata().is_ok()
            && !self.is_untouched(&name)
            && self.digest(&name) != Some(digest.clone())
        {
            name = name.replace(".csv", ".new.csv");
        }
        let path = self.path.join(&name);
        atomic::write_file(&path, |out| out.write_all(content))?;
        self.written.push(path);
        self.now.files.insert(name.clone(), digest);
        Ok(name)
    }

    /// Removes the earlier lists that nobody has touched. Returns the names of the others.
    pub fn remove_stale(&self, is_list: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
        let mut kept = Vec::new();
        for entry in fs::read_dir(self.path)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if self.now.files.contains_key(&name) || !is_list(&name) {
                continue;
            } else if self.is_untouched(&name) {
                fs::remove_file(self.path.join(name))?;
            } else {
                kept.push(name);
            }
        }
        kept.sort();
        Ok(kept)
    }

    pub fn close(self) -> io::Result<Vec<PathBuf>> {
        versioned::write(&self.path.join(RECORD), &self.now)?;
        Ok(self.written)
    }

    fn is_untouched(&self, name: &str) -> bool {
        self.before.files.get(name).is_some_and(|was| self.digest(name).as_ref() == Some(was))
    }

    fn digest(&self, name: &str) -> Option<String> {
        hash::of_stream(fs::File::open(self.path.join(name)).ok()?).ok()
    }
}
