//! The folder of an export, and the hidden one in which the next is put together.
//!
//! What has been done is known from the files alone, so memory does not grow with their number.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::error::FetchError;
use super::paging::HIDDEN;
use crate::sources::files::is_clutter;
use crate::sources::import::manifest::{self, FetchManifest};
use crate::support::{hash, versioned};

const WORK: &str = ".fetch";
/// The manifest of the fetch that is under way.
const PLAN: &str = "plan.json";
/// The manifest of a fetch that is whole, and is being moved into place.
const READY: &str = "ready.json";

/// A fetch that was stopped for longer starts again, since its permissions may have changed.
const LONGEST_STOP: Duration = Duration::from_secs(3 * 24 * 3600);

pub struct Staging {
    pub was_resumed: bool,
    folder: PathBuf,
    work: PathBuf,
    /// Whether files of the last export may be used again.
    may_carry: bool,
    carried: AtomicUsize,
    _lock: File,
}

impl Staging {
    /// A fetch that goes on keeps its own manifest, which replaces `manifest`.
    pub fn open(folder: &Path, manifest: &mut FetchManifest) -> Result<Self, FetchError> {
        let (work, manifest_file) = (folder.join(WORK), folder.join(manifest::FILE_NAME));
        let is_foreign = |entry: fs::DirEntry| {
            !is_clutter(&entry.file_name().to_string_lossy(), entry.path().is_dir())
        };
        let has_files = folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_foreign));
        if folder.is_file() || (has_files && !manifest_file.exists() && !work.exists()) {
            return Err(FetchError::Occupied(folder.into()));
        }
        // The names of its files are people's addresses.
        let mut folders = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(&work)?;
        let lock = File::create(work.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => FetchError::Busy(folder.into()),
            fs::TryLockError::Error(error) => error.into(),
        })?;
        let mut staging = Self {
            was_resumed: false,
            folder: folder.into(),
            work,
            may_carry: !manifest.afresh,
            carried: AtomicUsize::new(0),
            _lock: lock,
        };
        if staging.work.join(READY).exists() {
            staging.move_into_place()?;
        }
        if !manifest_file.exists() {
            versioned::write(&manifest_file, manifest)?;
        }
        let last: FetchManifest = versioned::read(&manifest_file)?;
        if (&last.source, &last.address) != (&manifest.source, &manifest.address) {
            let from = format!("{} at {}", last.source, last.address);
            return Err(FetchError::OtherSource { folder: folder.into(), from });
        }
        let plan = versioned::read::<FetchManifest>(&staging.work.join(PLAN)).ok();
        let stopped = staging.log_file().metadata().and_then(|log| log.modified());
        let is_recent = stopped.is_ok_and(|it| it.elapsed().unwrap_or_default() < LONGEST_STOP);
        match plan.filter(|plan| is_recent && plan.will_do_for(manifest)) {
            Some(plan) => {
                (staging.was_resumed, staging.may_carry) = (true, !plan.afresh);
                *manifest = plan;
            }
            None => {
                staging.clear()?;
                versioned::write(&staging.work.join(PLAN), manifest)?;
            }
        }
        fs::create_dir_all(staging.work.join("drafts"))?;
        Ok(staging)
    }

    pub fn request_log(&self) -> io::Result<File> {
        let path = self.log_file();
        make_room_for(&path)?;
        private().append(true).open(path)
    }

    fn log_file(&self) -> PathBuf {
        self.path(&format!("{HIDDEN}/requests.jsonl"))
    }

    /// Where a file of the next export is.
    pub fn path(&self, file: &str) -> PathBuf {
        self.work.join("next").join(file)
    }

    pub fn has(&self, file: &str) -> bool {
        self.path(file).exists()
    }

    /// The last export's copy of a file.
    pub fn earlier(&self, file: &str) -> Option<PathBuf> {
        Some(self.folder.join(file)).filter(|path| self.may_carry && path.is_file())
    }

    pub fn is_unchanged(&self, file: &str) -> bool {
        let earlier = self.earlier(file).and_then(|path| fs::read(path).ok());
        earlier.is_some() && earlier == fs::read(self.path(file)).ok()
    }

    /// Takes a file over from the last export, and says whether the next one has it now.
    pub fn carry(&self, file: &str) -> io::Result<bool> {
        if let Some(earlier) = self.earlier(file).filter(|_| !self.has(file)) {
            self.link(&earlier, file)?;
            self.carried.fetch_add(1, Relaxed);
        }
        Ok(self.has(file))
    }

    pub fn carried(&self) -> usize {
        self.carried.load(Relaxed)
    }

    /// Gives a file a second name in the next export.
    pub fn link(&self, from: &Path, file: &str) -> io::Result<()> {
        make_room_for(&self.path(file))?;
        if fs::hard_link(from, self.path(file)).is_ok() || self.has(file) {
            return Ok(());
        }
        self.write(file, &fs::read(from)?)
    }

    pub fn write(&self, file: &str, bytes: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.work.join("drafts"))?;
        draft.write_all(bytes)?;
        make_room_for(&self.path(file))?;
        draft.persist(self.path(file)).map(drop).map_err(Into::into)
    }

    /// Where the pages of a list gather until the last is in.
    pub fn draft(&self, file: &str) -> PathBuf {
        self.work.join("drafts").join(hash::short(file, 32))
    }

    pub fn keep_draft(&self, file: &str) -> io::Result<()> {
        make_room_for(&self.path(file))?;
        fs::rename(self.draft(file), self.path(file))
    }

    /// Replaces the last export. Whatever else is in the folder stays.
    pub fn publish(&self, manifest: &mut FetchManifest) -> Result<(), FetchError> {
        let last: FetchManifest = versioned::read(&self.folder.join(manifest::FILE_NAME))?;
        manifest.holds = BTreeMap::new();
        for entry in self.path("").read_dir()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name == HIDDEN {
                continue;
            }
            if !last.holds.contains_key(&name) && self.folder.join(&name).exists() {
                return Err(FetchError::InTheWay(self.folder.join(name)));
            }
            let all = walkdir::WalkDir::new(entry.path()).into_iter().flatten();
            manifest.holds.insert(name, all.filter(|it| it.file_type().is_file()).count());
        }
        manifest.finished = Some(jiff::Timestamp::now());
        versioned::write(&self.work.join(READY), manifest)?;
        self.move_into_place()
    }

    /// It may be stopped at any step, and run again.
    fn move_into_place(&self) -> Result<(), FetchError> {
        let manifest_file = self.folder.join(manifest::FILE_NAME);
        let ready: FetchManifest = versioned::read(&self.work.join(READY))?;
        let last = FetchManifest { finished: None, ..versioned::read(&manifest_file)? };
        versioned::write(&manifest_file, &last)?;
        remove(&self.work.join(PLAN))?;
        for entry in self.folder.read_dir()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if last.holds.contains_key(&name) && !ready.holds.contains_key(&name) {
                remove(&entry.path())?;
            }
        }
        for entry in self.path("").read_dir()?.collect::<io::Result<Vec<_>>>()? {
            let place = self.folder.join(entry.file_name());
            remove(&place)?;
            fs::rename(entry.path(), place)?;
        }
        fs::rename(self.work.join(READY), manifest_file)?;
        Ok(self.clear()?)
    }

    fn clear(&self) -> io::Result<()> {
        [PLAN, "next", "drafts"].into_iter().try_for_each(|name| remove(&self.work.join(name)))
    }
}

/// Makes a file that only its owner reads, if there is none.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

pub fn remove(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn make_room_for(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
