//! The files of whatever was opened, by relative name, wherever their bytes are.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Problem> {
        match &self.bytes {
            Bytes::InMemory(bytes) => Ok(Cow::Borrowed(bytes)),
            Bytes::OnDisk(path) => std::fs::read(path)
                .map(Cow::Owned)
                .map_err(|error| self.origin().error(format!("cannot be read: {error}"))),
        }
    }

    pub fn text(&self) -> Result<String, Problem> {
        Ok(encoding_rs::UTF_8.decode(&self.bytes()?).0.into_owned())
    }
}
