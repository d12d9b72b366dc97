//! Where a knowledge base is: on disk, or built in.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::demo::{DEMOS, Demo};
use crate::model::Problem;
use crate::sources::{self, Files, ReadError};
use crate::support::Progress;
use crate::view::Snapshot;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Path(PathBuf),
    Demo(&'static Demo),
}

impl Location {
    pub fn first_demo() -> Self {
        Self::Demo(&DEMOS[0])
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Demo(_) => None,
        }
    }

    pub fn files(&self) -> Result<Files, Problem> {
        match self {
            Self::Path(path) => Files::at(path),
            Self::Demo(demo) => Ok(demo.files()),
        }
    }

    pub fn open(&self, progress: &Progress) -> Result<Snapshot, ReadError> {
        let files = self.files()?;
        let mut records = sources::read(&files, progress)?;
        records.name.get_or_insert_with(|| match self {
            Self::Path(_) => files.name().into(),
            Self::Demo(demo) => format!("{} (fictional)", demo.title).into(),
        });
        Ok(Snapshot::new(records, progress)?)
    }
}

/// `demo:NAME` is a demo, unless a file has that name.
impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        let name =
            path.to_str().and_then(|text| text.strip_prefix("demo:")).filter(|_| !path.exists());
        match DEMOS.iter().find(|demo| Some(demo.name) == name) {
            Some(demo) => Self::Demo(demo),
            None => Self::Path(path),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Demo(demo) => write!(f, "demo:{}", demo.name),
        }
    }
}
