//! Turns one cell of the matrix into a probe, so that CI notices if it ever changes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use crate::access::Verdict;
use crate::model::{ItemIx, Name, UserIx};
use crate::support::atomic;
use crate::view::World;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Pin {
    pub id: String,
    user: Name,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    must_see: Vec<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    must_not_see: Vec<Name>,
}

#[derive(Debug, thiserror::Error)]
pub enum PinError {
    #[error("{item} is unresolved for {user}, so there is nothing to pin")]
    Unresolved { user: Name, item: Name },
    #[error("the probe {0:?} is already there")]
    Exists(String),
    #[error("{cause}; add this probe by hand: {line}")]
    Unsaved { cause: io::Error, line: String },
}

impl Pin {
    /// Asserts the cell as it is now.
    pub fn of(world: &World, user: UserIx, item: ItemIx) -> Result<Self, PinError> {
        let (kb, verdict) = (world.kb(), world.verdict(user, item));
        let (user, item) = (kb.user(user).id.clone(), kb.item(item).id().clone());
        let (id, must_see, must_not_see) = match verdict {
            Verdict::Unresolved => return Err(PinError::Unresolved { user, item }),
            Verdict::Visible => (format!("{user}-sees-{item}"), vec![item], Vec::new()),
            _ => (format!("{user}-never-sees-{item}"), Vec::new(), vec![item]),
        };
        if kb.checks.probes.iter().any(|probe| probe.id == id) {
            return Err(PinError::Exists(id));
        }
        Ok(Self { id, user, must_see, must_not_see })
    }

    fn line(&self) -> String {
        serde_json::to_string(self).expect("texts and lists are valid JSON")
    }

    /// Adds the line to the folder's `probes.jsonl`, and changes nothing else in it.
    pub fn save(&self, folder: Option<&Path>) -> Result<PathBuf, PinError> {
        self.try_save(folder).map_err(|cause| PinError::Unsaved { cause, line: self.line() })
    }

    fn try_save(&self, folder: Option<&Path>) -> io::Result<PathBuf> {
        let folder = folder.filter(|folder| folder.is_dir());
        let folder =
            folder.ok_or(io::Error::other("this knowledge base is not a folder on disk"))?;
        let path = folder.join("probes.jsonl");
        for entry in fs::read_dir(folder)? {
            let other = entry?.path();
            let name = other.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            if other != path
                && ["json", "jsonl", "csv", "tsv", "xlsx"]
                    .iter()
                    .any(|form| name == format!("probes.{form}"))
            {
                return Err(io::Error::other(format!("only probes.jsonl is added to, not {name}")));
            }
        }
        let exists = path.exists();
        let path = if exists { path.canonicalize()? } else { path };
        let old = if exists { fs::read_to_string(&path)? } else { String::new() };
        let permissions =
            exists.then(|| fs::metadata(&path)).transpose()?.map(|old| old.permissions());
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        atomic::write_file(&path, |out| writeln!(out, "{old}{gap}{}", self.line()))?;
        permissions.map(|permissions| fs::set_permissions(&path, permissions)).transpose()?;
        Ok(path)
    }
}
