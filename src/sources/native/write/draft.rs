//! A folder that is written out of sight and then renamed into place.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use super::Object;
use crate::sources::table::TableFormat;
use crate::support::Progress;
use crate::support::atomic::folder_of;

/// These describe one state of affairs, so none may outlive the others.
const CORE_TABLES: [&str; 6] = ["kb", "users", "groups", "rules", "docs", "chunks"];

/// What to do when the destination holds something already.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfExists {
    /// Fails with [`ErrorKind::AlreadyExists`].
    Refuse,
    /// Replaces the tables of a native knowledge base. Its other files, such as probes, stay.
    Replace,
}

pub struct Draft<'a> {
    folder: &'a Path,
    progress: &'a Progress,
}

impl Draft<'_> {
    pub fn write(
        path: &Path,
        if_exists: IfExists,
        progress: &Progress,
        fill: impl FnOnce(&Draft) -> io::Result<()>,
    ) -> io::Result<()> {
        let is_vacant = match fs::read_dir(path) {
            Ok(mut entries) => entries.next().is_none(),
            Err(_) => !path.exists(),
        };
        let refusal = match if_exists {
            _ if is_vacant => None,
            IfExists::Refuse => Some("exists already"),
            IfExists::Replace if holds_tables(path) => None,
            IfExists::Replace => Some("is not a knowledge base, so it is not replaced"),
        };
        if let Some(why) = refusal {
            let message = format!("{} {why}; choose another folder", path.display());
            return Err(io::Error::new(ErrorKind::AlreadyExists, message));
        }
        let write = || {
            let path = &path.canonicalize().unwrap_or_else(|_| path.into());
            fs::create_dir_all(folder_of(path))?;
            let mut scratch = tempfile::Builder::new();
            #[cfg(unix)]
            scratch.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let new = scratch.prefix(".sightline-new-").tempdir_in(folder_of(path))?;
            fill(&Draft { folder: new.path(), progress })?;
            if is_vacant {
                return move_in(path, new.path());
            }
            replace(path, new.path())
        };
        write().map_err(|error| {
            // The system's own message would name the draft, which is gone by now.
            let cause = if error.kind() == ErrorKind::Other {
                error.to_string()
            } else {
                error.kind().to_string()
            };
            io::Error::new(error.kind(), format!("cannot write {}: {cause}", path.display()))
        })
    }

    pub fn text(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = fs::File::create(path)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()
    }

    /// Writes `NAME.jsonl`, unless there are no rows.
    pub fn table(&self, name: &str, rows: impl IntoIterator<Item = Object>) -> io::Result<()> {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() { Ok(()) } else { self.file(&format!("{name}.jsonl"), rows) }
    }

    pub fn file(&self, name: &str, rows: impl IntoIterator<Item = Object>) -> io::Result<()> {
        let rows = rows.into_iter();
        let stage = format!("Writing {name}");
        self.progress.begin(stage, rows.size_hint().0).map_err(io::Error::other)?;
        let mut out = BufWriter::new(fs::File::create(self.folder.join(name))?);
        for row in rows {
            writeln!(out, "{}", row.to_json())?;
            self.progress.advance(1).map_err(io::Error::other)?;
        }
        out.into_inner()?.sync_all()
    }
}

fn holds_tables(path: &Path) -> bool {
    let names = names_in(path).unwrap_or_default();
    let has = |table| names.iter().any(|name| table_of(name) == table);
    has("users") && (has("docs") || has("chunks"))
}

fn move_in(path: &Path, new: &Path) -> io::Result<()> {
    // Replacing the working folder would leave the user's shell in a folder that is gone.
    if std::env::current_dir().is_ok_and(|working| working == path) {
        let mut names = names_in(new)?;
        // Without its users table, a folder that is half moved does not open.
        names.sort_by_key(|name| name.to_string_lossy().starts_with("users."));
        return names.iter().try_for_each(|name| fs::rename(new.join(name), path.join(name)));
    }
    // Only an empty folder gives way, so nothing that appeared meanwhile is lost.
    let _ = fs::remove_dir(path);
    fs::rename(new, path)
}

/// The new folder gets the old one's other files first, so that both are whole at every moment.
fn replace(path: &Path, new: &Path) -> io::Result<()> {
    let mut replaced: Vec<_> = CORE_TABLES.map(String::from).into();
    replaced.extend(names_in(new)?.iter().map(|name| table_of(name)));
    let is_kept = |entry: &walkdir::DirEntry| {
        entry.depth() > 1 || !replaced.contains(&table_of(entry.file_name()))
    };
    for entry in walkdir::WalkDir::new(path).min_depth(1).into_iter().filter_entry(is_kept) {
        let entry = entry?;
        let copy = new.join(entry.path().strip_prefix(path).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if fs::hard_link(entry.path(), &copy).is_err() {
            fs::copy(entry.path(), copy)?;
        }
    }
    swap(path, new)
}

/// What is left at `new` afterwards is the old folder, or nothing.
fn swap(path: &Path, new: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        // Some file systems cannot do it in one step.
        if renameat_with(CWD, path, CWD, new, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    let aside = new.with_extension("old");
    fs::rename(path, &aside)?;
    fs::rename(new, path).inspect_err(|_| drop(fs::rename(&aside, path)))?;
    fs::remove_dir_all(aside)
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// The table that a file holds, or else the file's own name with a mark that no table has.
fn table_of(name: &OsStr) -> String {
    let name = name.to_string_lossy().to_lowercase();
    match name.rsplit_once('.') {
        Some((table, extension)) if TableFormat::named(extension).is_some() => table.into(),
        _ => format!("/{name}"),
    }
}
