//! Where a knowledge base is, and opening, reloading and editing it.

use std::fmt;
use std::path::{Path, PathBuf};

use super::gaps::decided_beside;
use super::policy::refocused;
use super::store::stored_or_read;
use super::{Error, Request};
use crate::demo::{DEMOS, Demo};
use crate::model::rulebook::Focus;
use crate::model::{Edit, FocusError, Problem};
use crate::sources::{self, Files, policies};
use crate::support::Progress;
use crate::view::{Snapshot, World};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Path(PathBuf),
    Demo(&'static Demo),
}

#[derive(Clone, PartialEq)]
pub struct Open {
    /// A path may still turn out to name a demo.
    pub location: Location,
    /// Where to keep the snapshot and its search index.
    pub index_dir: Option<PathBuf>,
    /// Which of its matrices, if it is a policy.
    pub focus: Focus,
}

pub struct Opened {
    /// What opens the same thing again.
    pub again: Open,
    /// Its path from the root, with no links in it.
    pub full_path: Option<PathBuf>,
    pub snapshot: Snapshot,
}

/// Applies what-if edits, in order. The files never change.
#[derive(Clone, PartialEq)]
pub struct ApplyEdits {
    pub original: Snapshot,
    /// Reads the files again, in place of `original`.
    pub reload: Option<Open>,
    /// Puts `original`, which is a policy, under this focus first.
    pub refocus: Option<Focus>,
    pub edits: Vec<Edit>,
}

pub struct Edited {
    pub original: Snapshot,
    pub edits: Vec<Edit>,
    pub snapshot: Snapshot,
}

impl Request for Open {
    type Output = Opened;

    fn run(&self, progress: &Progress) -> Result<Opened, Error> {
        let location =
            self.location.path().map_or(self.location.clone(), |path| path.to_owned().into());
        let snapshot = match (&location, &self.index_dir) {
            (Location::Path(path), Some(folder)) => {
                let read = |files: &Files| location.compile(files, &self.focus, progress);
                location.decided(stored_or_read(path, folder, read, progress)?)
            }
            _ => location.open_on(&self.focus, progress)?,
        };
        let needs_policy = self.focus.object_type.is_some() || !self.focus.context.is_empty();
        if needs_policy && snapshot.kb().policy.is_none() {
            return Err(FocusError::NotAPolicy.into());
        }
        if let Some(folder) = &self.index_dir {
            snapshot.keep_index_in(folder);
        }
        let full_path = location.path().and_then(|path| path.canonicalize().ok());
        Ok(Opened { again: Self { location, ..self.clone() }, full_path, snapshot })
    }
}

impl Request for ApplyEdits {
    type Output = Edited;

    fn run(&self, progress: &Progress) -> Result<Edited, Error> {
        let original = match (&self.reload, &self.refocus) {
            (Some(open), _) => open.run(progress)?.snapshot,
            (None, Some(focus)) => refocused(&self.original, focus.clone(), progress)?,
            (None, None) => self.original.clone(),
        };
        let snapshot = match &self.edits[..] {
            [] => original.clone(),
            edits => original.edited(edits, progress)?,
        };
        Ok(Edited { original, edits: self.edits.clone(), snapshot })
    }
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

    #[cfg(any(test, feature = "bench"))]
    pub fn open(&self, progress: &Progress) -> Result<Snapshot, Error> {
        self.open_on(&Focus::default(), progress)
    }

    /// Only a policy heeds the focus: see [`super::perspective::ChooseAction`] for the rest.
    pub fn open_on(&self, focus: &Focus, progress: &Progress) -> Result<Snapshot, Error> {
        Ok(self.decided(self.compile(&self.files()?, focus, progress)?))
    }

    fn compile(
        &self,
        files: &Files,
        focus: &Focus,
        progress: &Progress,
    ) -> Result<Snapshot, Error> {
        let mut records = if policies::recognises(files) {
            policies::read(files, progress)?.on(focus.clone())?.into_records(progress)?
        } else {
            sources::read(files, progress)?
        };
        records.read_from.extend(self.path().map(PathBuf::from));
        if let Self::Demo(demo) = self
            && let Some(checks) = demo.checks()
        {
            records.checks = sources::read(&checks, progress)?.checks;
        }
        records.name.get_or_insert_with(|| match self {
            Self::Path(_) => files.name().into(),
            Self::Demo(demo) => format!("{} (fictional)", demo.title).into(),
        });
        Ok(Snapshot::new(records, progress)?)
    }

    /// Decisions lie beside the files and lapse by date, so no store holds them.
    fn decided(&self, snapshot: Snapshot) -> Snapshot {
        decided_beside(&World::at(snapshot, None), self.path()).snapshot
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
