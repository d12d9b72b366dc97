//! The files of whatever was opened, by relative name, wherever their bytes are.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{decode, limits};
use crate::model::{Origin, Problem};

pub struct Files {
    name: String,
    /// Sorted by name.
    files: Vec<File>,
}

#[derive(Clone)]
pub struct File {
    /// Relative to what was opened, with `/` between folders.
    pub name: Arc<str>,
    bytes: Bytes,
}

#[derive(Clone)]
enum Bytes {
    OnDisk(PathBuf),
    InMemory(Cow<'static, [u8]>),
}

impl Files {
    /// A folder and everything below it, or one file.
    pub fn at(path: &Path) -> Result<Self, Problem> {
        let root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true) {
            let entry = entry.map_err(|error| {
                Origin::whole(path.display().to_string()).error(error.to_string())
            })?;
            if entry.file_type().is_file() {
                let name = entry
                    .path()
                    .strip_prefix(root)
                    .unwrap_or(entry.path())
                    .to_string_lossy()
                    .replace('\\', "/");
                files.push(File { name: name.into(), bytes: Bytes::OnDisk(entry.into_path()) });
            }
        }
        Ok(Self::new(&path.file_name().unwrap_or_default().to_string_lossy(), files))
    }

    /// Files built into the program.
    pub fn embedded(name: &str, files: impl IntoIterator<Item = (String, &'static [u8])>) -> Self {
        let file = |(name, bytes): (String, &'static [u8])| File {
            name: name.into(),
            bytes: Bytes::InMemory(bytes.into()),
        };
        Self::new(name, files.into_iter().map(file).collect())
    }

    #[cfg(test)]
    pub fn in_memory(files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        let files = files.iter().map(|(name, bytes)| File {
            name: (*name).into(),
            bytes: Bytes::InMemory(bytes.as_ref().to_vec().into()),
        });
        Self::new("test", files.collect())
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

    fn new(name: &str, mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Self { name: name.into(), files }
    }
}

impl File {
    pub fn origin(&self) -> Origin {
        Origin::whole(self.name.clone())
    }

    /// In lowercase, and empty if there is none.
    pub fn extension(&self) -> String {
        Path::new(&*self.name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub fn size(&self) -> u64 {
        match &self.bytes {
            Bytes::InMemory(bytes) => bytes.len() as u64,
            Bytes::OnDisk(path) => path.metadata().map_or(0, |metadata| metadata.len()),
        }
    }

    /// A stream of the bytes, not buffered.
    pub fn reader(&self) -> Result<Box<dyn Read + '_>, Problem> {
        Ok(match &self.bytes {
            Bytes::InMemory(bytes) => Box::new(&**bytes),
            Bytes::OnDisk(path) => {
                Box::new(std::fs::File::open(path).map_err(|error| self.unreadable(&error))?)
            }
        })
    }

    /// The first bytes, up to `most`: enough to tell what a file is.
    pub fn head(&self, most: u64) -> Result<Vec<u8>, Problem> {
        let mut head = Vec::with_capacity(self.size().min(most) as usize);
        self.reader()?
            .take(most)
            .read_to_end(&mut head)
            .map_err(|error| self.unreadable(&error))?;
        Ok(head)
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Problem> {
        if let Bytes::InMemory(bytes) = &self.bytes {
            return Ok(Cow::Borrowed(bytes));
        }
        limits::WHOLE_FILE.check(self.size(), &self.origin())?;
        self.head(limits::WHOLE_FILE.bytes).map(Cow::Owned)
    }

    pub fn text(&self) -> Result<String, Problem> {
        let bytes = self.bytes()?;
        let text = decode::text(&bytes).map_err(|why| self.origin().error(why.to_string()))?;
        Ok(text.into_owned())
    }

    pub fn unreadable(&self, error: &io::Error) -> Problem {
        self.origin().error(format!("cannot be read: {error}"))
    }
}
