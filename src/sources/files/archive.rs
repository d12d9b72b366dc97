//! Zip archives, read in place. Nothing is unpacked to disk.

use std::fs;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use zip::ZipArchive;
use zip::result::ZipError;

use super::clutter::is_clutter;
use crate::sources::limits;

#[derive(Clone)]
pub struct ZipMember {
    pub size: u64,
    archive: Arc<ZipArchive<Handle>>,
    index: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("is damaged, cut short or protected by a password ({0}); get a fresh copy")]
    Damaged(#[from] ZipError),
    #[error("holds two files of one name; unpack it and keep one")]
    RepeatedName,
    #[error(transparent)]
    Limit(#[from] limits::Exceeded),
}

/// The files in an archive. A folder that wraps them all is left out of their names.
pub fn members(path: &Path) -> Result<Vec<(String, ZipMember)>, ArchiveError> {
    let size = path.metadata()?.len();
    let archive = Arc::new(open(Handle { path: path.into(), file: None }, size)?);
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index)?;
        let name = entry.name()?.replace('\\', "/");
        let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let Some((last, folders)) = parts.split_last() else { continue };
        let is_wanted = !is_clutter(last, false) && !folders.iter().any(|it| is_clutter(it, true));
        if is_wanted && entry.is_file() && !name.ends_with('/') {
            let entry = ZipMember { size: entry.size(), archive: archive.clone(), index };
            entries.push((parts.join("/"), entry));
        }
    }
    let wrapper = entries.first().and_then(|(name, _)| Some(&name[..=name.find('/')?]));
    let wraps_all = |wrapper: &&str| entries.iter().all(|(name, _)| name.starts_with(wrapper));
    let skip = wrapper.filter(wraps_all).map_or(0, str::len);
    Ok(entries.into_iter().map(|(name, entry)| (name[skip..].into(), entry)).collect())
}

/// Checks a document that is an archive, such as XLSX or DOCX, before a library unpacks it.
pub fn checked(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, ArchiveError> {
    let mut archive = open(Cursor::new(bytes), bytes.len() as u64)?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let mut entry = AsDeclared { left: entry.size(), bytes: entry };
        io::copy(&mut entry, &mut io::sink()).map_err(ZipError::from)?;
    }
    Ok(archive)
}

impl ZipMember {
    pub fn stream<T>(&self, read: impl FnOnce(&mut dyn Read) -> T) -> io::Result<T> {
        let mut archive = ZipArchive::clone(&self.archive);
        let bytes = archive.by_index(self.index)?;
        Ok(read(&mut AsDeclared { left: self.size, bytes }))
    }
}

fn open<R: Read + Seek>(bytes: R, size: u64) -> Result<ZipArchive<R>, ArchiveError> {
    let archive = ZipArchive::new(bytes)?;
    limits::check_file_count(archive.len())?;
    if archive.has_duplicate_names() {
        return Err(ArchiveError::RepeatedName);
    }
    let sizes = (0..archive.len()).filter_map(|index| archive.by_index_data(index).ok());
    limits::check_expansion(size, sizes.map(|entry| entry.size()).fold(0, u64::saturating_add))?;
    Ok(archive)
}

/// The limits are checked against declared sizes, so an entry must keep to its own.
struct AsDeclared<R> {
    bytes: R,
    left: u64,
}

impl<R: Read> Read for AsDeclared<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let left = self.left.checked_sub(count as u64);
        self.left = left.ok_or_else(|| io::Error::other("it is larger than the archive says"))?;
        Ok(count)
    }
}

/// Each clone opens the file for itself, so threads can read entries side by side.
struct Handle {
    path: Arc<Path>,
    file: Option<BufReader<fs::File>>,
}

impl Handle {
    fn file(&mut self) -> io::Result<&mut BufReader<fs::File>> {
        let open = || fs::File::open(&self.path).map(BufReader::new);
        let file = self.file.take().map_or_else(open, Ok)?;
        Ok(self.file.insert(file))
    }
}

impl Clone for Handle {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), file: None }
    }
}

impl Read for Handle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file()?.read(buffer)
    }
}

impl Seek for Handle {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(to)
    }
}
