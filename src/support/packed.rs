//! A private file of checksummed parts, each of which can be read alone.
//!
//! It is a heading with the format's version, the parts, and then a table of contents that says
//! where each part is. Nothing is handed out unless every byte of the file checks out.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Crc;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::atomic;

const MARK: &[u8; 8] = b"sightlin";
const HEADING: usize = 16;
/// The length of the table of contents, and its checksum.
const FOOTER: usize = 12;
/// Checksums are taken over this much at a time, so that checking takes little memory.
const BLOCK: usize = 1 << 18;

/// Where a part lies in its file.
pub type Span = Range<usize>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "{} has format {found}, and this Sightline reads format {known}; upgrade, or delete the file",
        path.display()
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("{0}; give --index-dir a folder that you can write to")]
    Unwritable(#[from] io::Error),
}

/// What unwinds from a read that cannot return an error. Each face catches it, and shows it as one.
#[derive(Debug, thiserror::Error)]
#[error("{} was changed or damaged while it was open; open the knowledge base again, which rebuilds it", .0.display())]
pub struct DamagedInUse(Arc<Path>);

pub struct Packer<'a> {
    out: &'a mut dyn Write,
    written: usize,
    checksums: Vec<u32>,
    open_block: Crc,
}

/// Cheap to clone. It goes on reading the same file if another takes its name.
#[derive(Debug, Clone)]
pub struct PackedFile {
    file: Arc<File>,
    path: Arc<Path>,
    /// Of everything before the table of contents.
    length: usize,
    checksums: Arc<[u32]>,
}

#[derive(Serialize, Deserialize)]
struct Contents<T> {
    checksums: Vec<u32>,
    parts: T,
}

/// Replaces `path`, whole or not at all. `fill` adds the parts, and says where they are.
pub fn write<T: Serialize>(
    path: &Path,
    format: u32,
    fill: impl FnOnce(&mut Packer) -> io::Result<T>,
) -> Result<(), StoreError> {
    create_private(atomic::folder_of(path))?;
    Ok(atomic::write_file(path, |out| {
        let mut packer = Packer { out, written: 0, checksums: Vec::new(), open_block: Crc::new() };
        // The version is there twice, so that damage to it is not taken for a newer format.
        packer.add(&[&MARK[..], &format.to_le_bytes(), &(!format).to_le_bytes()].concat())?;
        let parts = fill(&mut packer)?;
        let Packer { out, mut checksums, open_block, .. } = packer;
        checksums.push(open_block.sum());
        let contents = pack(&Contents { checksums, parts })?;
        out.write_all(&contents)?;
        out.write_all(&(contents.len() as u64).to_le_bytes())?;
        out.write_all(&checksum(&contents).to_le_bytes())
    })?)
}

/// `None` if it is missing, older, damaged at either end, or open to other users.
/// Call [`PackedFile::is_intact`] before reading a part.
pub fn open<T: DeserializeOwned>(
    path: &Path,
    format: u32,
) -> Result<Option<(PackedFile, T)>, StoreError> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    let heading = read_at(&file, 0..HEADING).ok().filter(|heading| heading.starts_with(MARK));
    let found = heading.and_then(|heading| match heading[MARK.len()..].as_chunks().0 {
        &[found, again] if u32::from_le_bytes(found) == !u32::from_le_bytes(again) => {
            Some(u32::from_le_bytes(found))
        }
        _ => None,
    });
    match found {
        Some(found) if found > format => {
            Err(StoreError::Newer { path: path.into(), found, known: format })
        }
        Some(found) if found == format => Ok(with_contents(file, path)),
        _ => Ok(None),
    }
}

fn with_contents<T: DeserializeOwned>(file: File, path: &Path) -> Option<(PackedFile, T)> {
    let metadata = file.metadata().ok()?;
    // What someone else could have written is not believed.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0 {
        return None;
    }
    let end = usize::try_from(metadata.len()).ok()?.checked_sub(FOOTER)?;
    let footer = read_at(&file, end..end + FOOTER).ok()?;
    let size = usize::try_from(u64::from_le_bytes(*footer.first_chunk()?)).ok()?;
    let length = end.checked_sub(size)?;
    let contents = read_at(&file, length..end).ok()?;
    if checksum(&contents).to_le_bytes() != *footer.last_chunk()? {
        return None;
    }
    let Contents { checksums, parts } = postcard::from_bytes(&contents).ok()?;
    let (path, checksums) = (path.into(), checksums.into());
    let file = PackedFile { file: file.into(), path, length, checksums };
    (file.checksums.len() == length / BLOCK + 1).then_some((file, parts))
}

impl Packer<'_> {
    pub fn add(&mut self, mut bytes: &[u8]) -> io::Result<Span> {
        self.out.write_all(bytes)?;
        let start = self.written;
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(BLOCK - self.written % BLOCK));
            self.open_block.update(now);
            (self.written, bytes) = (self.written + now.len(), later);
            if self.written.is_multiple_of(BLOCK) {
                self.checksums.push(std::mem::take(&mut self.open_block).sum());
            }
        }
        Ok(start..self.written)
    }

    pub fn add_value(&mut self, value: &impl Serialize) -> io::Result<Span> {
        self.add(&pack(value)?)
    }
}

impl PackedFile {
    pub fn is_intact(&self) -> bool {
        let is_sound = |buffer: &mut Vec<u8>, (block, &sum): (usize, &u32)| {
            let bytes = &mut buffer[..BLOCK.min(self.length - block * BLOCK)];
            fill_from(&self.file, block * BLOCK, bytes).is_ok() && checksum(bytes) == sum
        };
        let blocks = self.checksums.par_iter().enumerate().with_min_len(64);
        blocks.map_init(|| vec![0; BLOCK], is_sound).all(|is_sound| is_sound)
    }

    /// For a part that was sound on opening and no longer is. It ends the request, and is no panic.
    pub fn give_up(&self) -> ! {
        std::panic::resume_unwind(Box::new(DamagedInUse(self.path.clone())))
    }

    pub fn bytes(&self, span: Span) -> io::Result<Vec<u8>> {
        read_at(&self.file, span)
    }

    pub fn value<T: DeserializeOwned>(&self, span: Span) -> io::Result<T> {
        postcard::from_bytes(&self.bytes(span)?).map_err(io::Error::other)
    }
}

pub fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}

pub fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// Makes the folder, if it is not there, for this user alone.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| {
        io::Error::other(format!("cannot create {}: {}", folder.display(), error.kind()))
    })
}

pub fn read_at(file: &File, span: Span) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; span.len()];
    fill_from(file, span.start, &mut bytes).map(|()| bytes)
}

/// Threads may call it at once on one file.
#[cfg(unix)]
pub fn fill_from(file: &File, start: usize, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start as u64)
}

#[cfg(windows)]
pub fn fill_from(file: &File, mut start: usize, mut bytes: &mut [u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, bytes, start as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => (start, bytes) = (start + read, &mut bytes[read..]),
        }
    }
    Ok(())
}

/// For `#[serde(with = ..)]` on a field whose type has `flatten`, which a part cannot hold.
pub mod as_json {
    use serde::de::{self, DeserializeOwned};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

    pub fn serialize<S: Serializer>(value: &impl Serialize, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&serde_json::to_string(value).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
        input: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(input)?).map_err(de::Error::custom)
    }
}
