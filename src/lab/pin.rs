//! Turns one cell of the matrix into a probe, so that CI notices if it ever changes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use crate::access::Verdict;
use crate::model::{ItemIx, Name, Problem, UserIx};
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
    #[error(
        "an export has no probes; write it as a knowledge base with `import --out`, and pin there"
    )]
    Export,
    #[error("the probe {0:?} is already there")]
    Exists(String),
    #[error("{cause}; add this probe by hand: {line}")]
    Unsaved { cause: io::Error, line: String },
    #[error(transparent)]
    Assertion(#[from] Problem),
}

impl Pin {
    /// Asserts the cell as it is now.
    pub fn of(world: &World, user: UserIx, item: ItemIx) -> Result<Self, PinError> {
        let (kb, verdict) = (world.kb(), world.verdict(user, item));
        if kb.import.is_some() {
            return Err(PinError::Export);
        }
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

    /// In a policy, writes an assertion in the engine's own form. Else see [`Self::save`].
    pub fn keep(&mut self, world: &World, folder: Option<&Path>) -> Result<PathBuf, PinError> {
        let item = self.must_see.iter().chain(&self.must_not_see).next();
        let policy = world.kb().policy.as_ref();
        let cell = policy.and_then(|it| it.cell(&self.user, item?, world.now));
        let (Some(policy), Some(cell)) = (policy, cell) else { return self.save(folder) };
        let (id, path) = policy.rulebook.pin(&cell, !self.must_see.is_empty())?;
        self.id = id;
        Ok(path)
    }

    fn line(&self) -> String {
        serde_json::to_string(self).expect("texts and lists are valid JSON")
    }

    /// Adds the line to the folder's `probes.jsonl` or, if its probes are in another form, to
    /// `pins.jsonl` beside them. Nothing else changes.
    pub fn save(&self, folder: Option<&Path>) -> Result<PathBuf, PinError> {
        self.try_save(folder).map_err(|cause| PinError::Unsaved { cause, line: self.line() })
    }

    fn try_save(&self, folder: Option<&Path>) -> io::Result<PathBuf> {
        let folder = folder.filter(|folder| folder.is_dir());
        let folder = folder.ok_or(io::Error::other(
            "a probe is kept in a folder of tables, and a demo or a single file is none",
        ))?;
        let is_other_form = |entry: fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name != "probes.jsonl" && name.to_lowercase().starts_with("probes.")
        };
        let has_other_form = fs::read_dir(folder)?.flatten().any(is_other_form);
        let path = folder.join(if has_other_form { "pins.jsonl" } else { "probes.jsonl" });
        let mut file = fs::File::options().read(true).append(true).create(true).open(&path)?;
        // Held until the file is closed, so that two pins at once both land.
        file.lock()?;
        let (old, line) = (io::read_to_string(&file)?, self.line());
        if old.lines().all(|known| known != line) {
            let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
            let written =
                file.write_all(format!("{gap}{line}\n").as_bytes()).and_then(|()| file.sync_all());
            written.inspect_err(|_| drop(file.set_len(old.len() as u64)))?;
        }
        Ok(path)
    }
}
