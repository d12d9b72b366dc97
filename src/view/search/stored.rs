//! The index on disk, for those who ask for it. It is used only if every byte checks out and it was
//! made from the very text that is open, and postings are then read as they are wanted.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{FileHandle, OwnedBytes, WatchCallback, WatchHandle, WritePtr};
use tantivy::{Directory, HasLen};

use super::segment::Segment;
use super::vocabulary::Vocabulary;
use crate::support::hash::Fingerprint;
use crate::support::packed::{self, PackedFile, Packer, Span, StoreError};
use crate::view::corpus::Corpus;

const FILE_NAME: &str = "sightline.index";
/// Raise it when the file changes, or the way in which text becomes words.
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Parts {
    version: String,
    text: Fingerprint,
    vocabulary: Span,
    segments: Vec<StoredSegment>,
}

#[derive(Serialize, Deserialize)]
struct StoredSegment {
    items: Range<u32>,
    /// Its lengths and labels.
    details: Span,
    /// Tantivy's.
    files: Vec<(PathBuf, Span)>,
}

/// Tantivy's files of one segment, where they lie. It cannot be written to.
#[derive(Debug, Clone)]
struct StoredFiles(PackedFile, Vec<(PathBuf, Span)>);

#[derive(Debug)]
struct StoredFile(PackedFile, Span);

/// `None` if there is no index in `folder`, or it is stale, damaged or in an older format.
pub fn load(
    folder: &Path,
    corpus: &Corpus,
) -> Result<Option<(Vec<Segment>, Vocabulary)>, StoreError> {
    let is_usable = |(file, parts): &(PackedFile, Parts)| {
        parts.version == env!("CARGO_PKG_VERSION")
            && parts.text == corpus.fingerprint()
            && file.is_intact()
    };
    let Some((file, parts)) = packed::open(&folder.join(FILE_NAME), FORMAT)?.filter(is_usable)
    else {
        return Ok(None);
    };
    let segment = |StoredSegment { items, details, files }| {
        let (lengths, labels) = file.value(details).ok()?;
        Segment::open(StoredFiles(file.clone(), files), items, lengths, labels).ok()
    };
    let (segments, vocabulary) = rayon::join(
        || parts.segments.into_par_iter().map(segment).collect::<Option<Vec<_>>>(),
        || file.value(parts.vocabulary).ok(),
    );
    Ok(segments.zip(vocabulary))
}

pub fn save(
    folder: &Path,
    corpus: &Corpus,
    segments: &[Segment],
    vocabulary: &Vocabulary,
) -> Result<(), StoreError> {
    let store = |segment: &Segment, out: &mut Packer| {
        let mut files = Vec::new();
        for name in &segment.files {
            let bytes = segment.directory.atomic_read(name).map_err(io::Error::other)?;
            files.push((name.clone(), out.add(&bytes)?));
        }
        let details = out.add_value(&(&segment.lengths, &segment.labels))?;
        Ok(StoredSegment { items: segment.items.clone(), details, files })
    };
    packed::write(&folder.join(FILE_NAME), FORMAT, |out| {
        Ok(Parts {
            version: env!("CARGO_PKG_VERSION").into(),
            text: corpus.fingerprint(),
            vocabulary: out.add_value(vocabulary)?,
            segments: segments.iter().map(|it| store(it, out)).collect::<io::Result<_>>()?,
        })
    })
}

impl StoredFiles {
    fn span_of(&self, name: &Path) -> Result<Span, OpenReadError> {
        let found = self.1.iter().find(|(known, _)| known == name);
        found
            .map(|(_, span)| span.clone())
            .ok_or_else(|| OpenReadError::FileDoesNotExist(name.into()))
    }
}

impl Directory for StoredFiles {
    fn get_file_handle(&self, name: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(StoredFile(self.0.clone(), self.span_of(name)?)))
    }

    fn exists(&self, name: &Path) -> Result<bool, OpenReadError> {
        Ok(self.span_of(name).is_ok())
    }

    fn atomic_read(&self, name: &Path) -> Result<Vec<u8>, OpenReadError> {
        let bytes = self.0.bytes(self.span_of(name)?);
        bytes.map_err(|error| OpenReadError::wrap_io_error(error, name.into()))
    }

    fn delete(&self, name: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError { io_error: read_only().into(), filepath: name.into() })
    }

    fn open_write(&self, name: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(read_only(), name.into()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(read_only())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}

impl FileHandle for StoredFile {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        self.0.bytes(self.1.start + range.start..self.1.start + range.end).map(OwnedBytes::new)
    }
}

impl HasLen for StoredFile {
    fn len(&self) -> usize {
        self.1.end - self.1.start
    }
}

fn read_only() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}
