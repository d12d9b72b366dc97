//! The files of whatever was opened, by relative name, wherever their bytes are.

pub mod archive;
mod clutter;
mod file;
mod fingerprint;

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use archive::ArchiveError;
pub use clutter::is_clutter;
use file::Bytes;
pub use file::File;

use super::limits;
use crate::model::{Origin, Problem};
use crate::support::near_miss;

pub struct Files {
    name: String,
    /// Sorted by name.
    files: Vec<File>,
}

impl Files {
    /// A folder and everything below it, a zip archive, or one file.
    ///
    /// An archive in a folder is read as a folder of the same name.
    pub fn at(path: &Path) -> Result<Self, Problem> {
        let metadata = path.metadata().map_err(|error| match error.kind() {
            ErrorKind::NotFound => missing(path),
            _ => origin_of(path).error(format!("cannot be read: {error}")),
        })?;
        let name = name_of(path);
        let files = if metadata.is_dir() {
            in_folder(path)?
        } else if !metadata.is_file() {
            return Err(origin_of(path).error("is not a file or a folder; save it to a file first"));
        } else if is_archive(path) {
            in_archive(path).map_err(|why| origin_of(path).error(why.to_string()))?
        } else {
            vec![File::new(&name, Bytes::OnDisk(path.into()))]
        };
        Ok(Self::new(&name, files))
    }

    /// Several paths as one folder, in which each has its own name.
    pub fn at_all(paths: &[PathBuf]) -> Result<Self, Problem> {
        if let [path] = paths {
            return Self::at(path);
        }
        let (mut files, mut names) = (Vec::new(), Vec::new());
        let mut taken = FxHashSet::default();
        for path in paths {
            let part = Self::at(path)?;
            let mut prefix = String::new();
            if !taken.insert(part.name.clone()) {
                prefix = format!("{}/", names.len() + 1);
            }
            if path.is_dir() || is_archive(path) {
                prefix = format!("{prefix}{}/", part.name);
            }
            files.extend(part.files.into_iter().map(|file| file.under(&prefix)));
            names.push(part.name);
        }
        Ok(Self::new(&crate::support::text::some_of(&names, 3), files))
    }

    /// Files built into the program.
    pub fn embedded(name: &str, files: impl IntoIterator<Item = (String, &'static [u8])>) -> Self {
        Self::of_bytes(name, files.into_iter().map(|(name, bytes)| (name, bytes.into())))
    }

    pub fn of_bytes(name: &str, files: impl Iterator<Item = (String, Cow<'static, [u8]>)>) -> Self {
        let file = |(name, bytes): (String, _)| File::new(&name, Bytes::Embedded(bytes));
        Self::new(name, files.map(file).collect())
    }

    #[cfg(test)]
    pub fn in_memory(files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        Self::of_bytes(
            "test",
            files.iter().map(|(name, bytes)| ((*name).into(), bytes.as_ref().to_vec().into())),
        )
    }

    /// What was opened, for messages and as a default title.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn all(&self) -> &[File] {
        &self.files
    }

    pub fn get(&self, name: &str) -> Option<&File> {
        self.files.binary_search_by(|file| (*file.name).cmp(name)).ok().map(|at| &self.files[at])
    }

    pub fn new(name: &str, mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Self { name: name.into(), files }
    }
}

/// What cannot be listed stays as a file that cannot be read, so only its reader is held up.
fn in_folder(root: &Path) -> Result<Vec<File>, Problem> {
    let relative = |path: &Path| {
        let parts = path.strip_prefix(root).unwrap_or(path).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    };
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !is_clutter(&name, entry.file_type().is_dir())
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted)
    {
        match entry {
            Err(error) => {
                let why = error.io_error().map_or("it links to itself".into(), ToString::to_string);
                if error.depth() == 0 {
                    return Err(origin_of(root).error(format!("cannot be read: {why}")));
                }
                let name = relative(error.path().unwrap_or(root));
                files.push(File::new(&name, Bytes::Unreadable(why.into())));
            }
            Ok(entry) if !entry.file_type().is_file() => {}
            Ok(entry) if is_archive(entry.path()) => {
                let name = relative(entry.path());
                match in_archive(entry.path()) {
                    Ok(inner) => {
                        files.extend(inner.into_iter().map(|file| file.under(&format!("{name}/"))));
                    }
                    Err(why) => {
                        files.push(File::new(&name, Bytes::Unreadable(why.to_string().into())))
                    }
                }
            }
            Ok(entry) => {
                files.push(File::new(&relative(entry.path()), Bytes::OnDisk(entry.into_path())));
            }
        }
        limits::check_file_count(files.len())
            .map_err(|why| origin_of(root).error(why.to_string()))?;
    }
    Ok(files)
}

fn in_archive(path: &Path) -> Result<Vec<File>, ArchiveError> {
    let members = archive::members(path)?.into_iter();
    Ok(members.map(|(name, member)| File::new(&name, Bytes::Archived(member))).collect())
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

fn name_of(path: &Path) -> String {
    let full = path.file_name().is_none().then(|| path.canonicalize().ok()).flatten();
    let name = full.as_deref().unwrap_or(path).file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy().nfc().collect()
}

fn origin_of(path: &Path) -> Origin {
    Origin::whole(path.display().to_string())
}

fn missing(path: &Path) -> Problem {
    let beside = crate::support::atomic::folder_of(path).read_dir().into_iter().flatten().flatten();
    let names: Vec<_> = beside.map(|entry| name_of(&entry.path())).collect();
    let hint = near_miss::hint(&name_of(path), names.iter().map(String::as_str));
    origin_of(path).error(format!("no such file or folder{hint}"))
}

#[cfg(test)]
pub mod tests;
