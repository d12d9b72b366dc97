//! The one guard that keeps an output from replacing an input.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Error;
use crate::view::Snapshot;

/// The files and folders that a request reads.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inputs(Vec<PathBuf>);

impl Inputs {
    /// Whatever `snapshot` was read from.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self(snapshot.kb().read_from.clone())
    }

    pub fn and(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.0.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Refuses an `output` that exists and is an input or lies in one, however either is spelt.
    pub fn guard(&self, output: &Path) -> Result<(), Error> {
        let Ok(target) = output.canonicalize() else { return Ok(()) };
        // A link in a folder makes an input of whatever it leads to.
        let entries = self.0.iter().flat_map(|input| WalkDir::new(input).follow_links(true));
        let mut roots = entries.flatten().filter(|it| it.depth() == 0 || it.path_is_symlink());
        if roots.any(|root| root.path().canonicalize().is_ok_and(|root| target.starts_with(root))) {
            return Err(Error::OverInput(output.into()));
        }
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn an_input_is_guarded_under_every_name_and_other_files_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        ["kb/sub", "other"].iter().for_each(|name| fs::create_dir_all(at(name)).unwrap());
        for name in ["kb/sub/a.html", "linked.html", "course.yaml", "old-report.html"] {
            fs::write(at(name), "x").unwrap();
        }
        symlink(at("linked.html"), at("kb/b.html")).unwrap();
        symlink(at("kb"), at("alias")).unwrap();
        let inputs = Inputs::default().and([at("kb"), at("course.yaml")]);
        let read = ["other/../kb/sub/a.html", "alias/sub/a.html", "linked.html", "course.yaml"];
        for name in read.into_iter().chain(["kb/b.html"]) {
            assert!(inputs.guard(&at(name)).is_err(), "{name}");
        }
        for name in ["old-report.html", "kb/new.html"] {
            assert!(inputs.guard(&at(name)).is_ok(), "{name}");
        }
    }
}
