//! Where a knowledge base is: on disk, or built in.

use std::fmt;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};

use crate::model::Problem;
use crate::sources::{self, Files, ReadError};
use crate::support::Progress;
use crate::view::Snapshot;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Path(PathBuf),
    Demo(&'static Demo),
}

/// A fictional knowledge base that is built into the program.
#[derive(Debug, PartialEq, Eq)]
pub struct Demo {
    /// Opened as `demo:NAME`.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// The user and the item that the window starts on.
    pub first_look: Option<(&'static str, &'static str)>,
    folder: &'static str,
}

pub static DEMOS: [Demo; 5] = [
    Demo {
        name: "kestrel",
        title: "Kestrel Software",
        summary: "Nine people and their documents, with probes and lessons",
        first_look: Some(("dev", "d07")),
        folder: "kestrel",
    },
    Demo {
        name: "chunks",
        title: "Chunk checks",
        summary: "Tenants, revisions and departments in a chunk index",
        first_look: Some(("sam", "C4")),
        folder: "chunks",
    },
    Demo {
        name: "project",
        title: "Project graph",
        summary: "A log of facts, with access rules as facts",
        first_look: Some(("Greta Lindqvist", "c_price")),
        folder: "project.kg",
    },
    Demo {
        name: "enterprise",
        title: "Enterprise assistant",
        summary: "Conflicts, revocation and other scenarios",
        first_look: Some(("omar", "northwind-contract")),
        folder: "enterprise",
    },
    Demo {
        name: "exports",
        title: "Company exports",
        summary: "Drive, Slack, Confluence and more, joined into one matrix",
        first_look: Some(("ana@larkspur.test", "104")),
        folder: "exports",
    },
];

static FIXTURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures");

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

impl Demo {
    fn files(&self) -> Files {
        let mut files = Vec::new();
        let mut pending: Vec<_> = FIXTURES.get_entry(self.folder).into_iter().collect();
        while let Some(entry) = pending.pop() {
            pending.extend(entry.children());
            if let (DirEntry::File(file), Ok(name)) =
                (entry, entry.path().strip_prefix(self.folder))
            {
                files.push((name.to_string_lossy().replace('\\', "/"), file.contents()));
            }
        }
        Files::embedded(self.folder, files)
    }
}
