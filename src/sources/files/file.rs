//! One file, on disk, in an archive or built in.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::archive;
use crate::model::{Origin, Problem};
use crate::sources::limits;
use crate::support::decode;

#[derive(Clone)]
pub struct File {
    /// Relative to what was opened, in NFC, with `/` between folders.
    pub name: Arc<str>,
    /// The only tabs that count, if it stands for a part of a workbook.
    pub tabs: Option<Arc<[String]>>,
    bytes: Bytes,
}

#[derive(Clone)]
pub(super) enum Bytes {
    OnDisk(PathBuf),
    Archived(archive::ZipMember),
    Embedded(Cow<'static, [u8]>),
    /// For this reason.
    Unreadable(Arc<str>),
}

impl File {
    pub fn origin(&self) -> Origin {
        Origin::whole(self.name.clone())
    }

    /// In lowercase, and empty if there is none.
    pub fn extension(&self) -> String {
        Path::new(&*self.name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Where it is, unless it is in an archive or built in.
    pub fn path(&self) -> Option<&Path> {
        match &self.bytes {
            Bytes::OnDisk(path) => Some(path),
            _ => None,
        }
    }

    pub fn size(&self) -> u64 {
        match &self.bytes {
            Bytes::OnDisk(path) => path.metadata().map_or(0, |metadata| metadata.len()),
            Bytes::Archived(entry) => entry.size,
            Bytes::Embedded(bytes) => bytes.len() as u64,
            Bytes::Unreadable(_) => 0,
        }
    }

    /// Whether it holds nothing but a byte-order mark or space.
    pub fn is_blank(&self) -> bool {
        const MOST: u64 = 64;
        self.size() < MOST && self.head(MOST).is_ok_and(|it| decode::start(&it).trim().is_empty())
    }

    /// Lends `read` a stream of the bytes, not buffered.
    pub fn stream<T>(&self, read: impl FnOnce(&mut dyn Read) -> T) -> Result<T, Problem> {
        let outcome = match &self.bytes {
            Bytes::OnDisk(path) => std::fs::File::open(path).map(|mut file| read(&mut file)),
            Bytes::Archived(entry) => entry.stream(read),
            Bytes::Embedded(bytes) => Ok(read(&mut &**bytes)),
            Bytes::Unreadable(why) => Err(io::Error::other(&**why)),
        };
        outcome.map_err(|error| self.unreadable(&error))
    }

    /// The first bytes, up to `most`: enough to tell what a file is.
    pub fn head(&self, most: u64) -> Result<Vec<u8>, Problem> {
        let mut head = Vec::with_capacity(self.size().min(most) as usize);
        let read = self.stream(|bytes| bytes.take(most).read_to_end(&mut head))?;
        read.map(|_| head).map_err(|error| self.unreadable(&error))
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Problem> {
        if let Bytes::Embedded(bytes) = &self.bytes {
            return Ok(Cow::Borrowed(&**bytes));
        }
        limits::WHOLE_FILE.check(self.size(), &self.origin())?;
        self.head(limits::WHOLE_FILE.bytes + 1).map(Cow::Owned)
    }

    pub fn text(&self) -> Result<String, Problem> {
        let bytes = self.bytes()?;
        let text = decode::text(&bytes).map_err(|why| self.origin().error(why.to_string()))?;
        // Some spreadsheets still end lines with a carriage return alone.
        Ok(if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") })
    }

    /// A file of the same name that holds `text`.
    pub fn with_text(&self, text: String) -> Self {
        Self {
            name: self.name.clone(),
            tabs: None,
            bytes: Bytes::Embedded(text.into_bytes().into()),
        }
    }

    pub fn with_tabs(&self, name: &str, tabs: Vec<String>) -> Self {
        Self { tabs: Some(tabs.into()), ..Self::new(name, self.bytes.clone()) }
    }

    pub fn unreadable(&self, error: &io::Error) -> Problem {
        self.origin().error(format!("cannot be read: {error}"))
    }

    pub(super) fn new(name: &str, bytes: Bytes) -> Self {
        let name =
            if name.is_ascii() { name.into() } else { name.nfc().collect::<String>().into() };
        Self { name, tabs: None, bytes }
    }

    pub(super) fn under(self, prefix: &str) -> Self {
        Self::new(&format!("{prefix}{}", self.name), self.bytes)
    }
}
