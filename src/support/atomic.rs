//! Writes that leave either the old file or the new one, whole.

use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes beside `path` and renames into place. The file is private to the user.
pub fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write = || {
        let mut draft = tempfile::NamedTempFile::new_in(folder_of(path))?;
        let mut out = BufWriter::new(draft.as_file_mut());
        fill(&mut out)?;
        out.flush()?;
        drop(out);
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error: io::Error| {
        let message = format!("cannot write {}: {}", path.display(), error.kind());
        io::Error::new(error.kind(), message)
    })
}

/// Makes others wait who would change `path`, until the result is dropped. The file itself cannot
/// hold the lock, since each write replaces it.
pub fn lock_folder_of(path: &Path) -> io::Result<std::fs::File> {
    let lock = if cfg!(windows) {
        std::fs::File::create(folder_of(path).join(".sightline.lock"))
    } else {
        std::fs::File::open(folder_of(path))
    };
    lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write {}: {}", path.display(), error.kind()))
    })
}

/// The folder that holds `path`; a rename is atomic only within one file system.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        write_file(&path, |out| out.write_all(b"old")).unwrap();
        let error = write_file(&path, |out| {
            out.write_all(b"half of the new")?;
            Err(io::ErrorKind::StorageFull.into())
        })
        .unwrap_err();
        assert!(error.to_string().contains("report.html"));
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
