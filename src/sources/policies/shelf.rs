//! Opens a policy's files, and the files that they name, and remembers which were used.

use std::path::PathBuf;
use std::sync::Arc;

use super::datum::Spot;
use super::text::PolicyText;
use crate::model::rulebook::Rulebook;
use crate::model::{Assumption, Origin, Problem};
use crate::sources::{File, Files, ReadError};
use crate::support::Progress;
use crate::support::atomic::folder_of;

/// What the reader of a language gives.
pub struct PolicyRead {
    pub rulebook: Arc<dyn Rulebook>,
    pub problems: Vec<Problem>,
    pub assumptions: Vec<Assumption>,
}

pub struct Shelf<'a> {
    pub files: &'a Files,
    pub progress: &'a Progress,
    pub used: Vec<File>,
    /// Every file on disk that was read, including those outside what was opened.
    pub paths: Vec<PathBuf>,
}

impl<'a> Shelf<'a> {
    pub fn new(files: &'a Files, progress: &'a Progress) -> Self {
        Self { files, progress, used: Vec::new(), paths: Vec::new() }
    }

    pub fn open(&mut self, file: &File) -> Result<PolicyText, ReadError> {
        self.progress.begin(format!("Reading {}", file.name), 0)?;
        self.used.push(file.clone());
        self.paths.extend(file.path().map(PathBuf::from));
        Ok(PolicyText::new(file.name.clone(), file.path().map(Into::into), file.text()?))
    }

    /// The file whose path stands at `spot`.
    pub fn named_at(&mut self, spot: Spot) -> Result<PolicyText, ReadError> {
        self.named(spot.source, spot.text()?, &spot.origin())
    }

    /// `relative` counts from the folder of `from`, and is written at `origin`.
    pub fn named(
        &mut self,
        from: &PolicyText,
        relative: &str,
        origin: &Origin,
    ) -> Result<PolicyText, ReadError> {
        let mut parts: Vec<_> = from.file.split('/').collect();
        parts.pop();
        for part in relative.split(['/', '\\']).filter(|part| *part != ".") {
            match (part, parts.last()) {
                ("..", Some(last)) if *last != ".." => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        let name = parts.join("/");
        if let Some(file) = self.files.get(&name) {
            return self.open(file);
        }
        let missing = |why: &str| -> Problem { origin.error(format!("{relative}: {why}")) };
        let beside = from.path.as_deref().ok_or_else(|| missing("no such file"))?;
        let path = folder_of(beside).join(relative);
        if path.is_dir() {
            return Err(missing("is a folder; name a file").into());
        }
        let found = Files::at(&path).map_err(|problem| missing(&problem.message))?;
        let [file] = found.all() else { return Err(missing("is not one file").into()) };
        let text = PolicyText::new(name.into(), Some(path.clone()), file.text()?);
        self.paths.push(path);
        Ok(text)
    }
}
