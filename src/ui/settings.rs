//! What the window remembers between runs: layout, theme and recent paths. Never queries or content.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::support::atomic;

const FORMAT: u32 = 1;
const RECENT: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    format: u32,
    /// `None` follows the desktop.
    pub dark: Option<bool>,
    pub splits: Splits,
    /// Newest first.
    pub recent: Vec<PathBuf>,
    /// The introduction has been read and closed.
    pub welcomed: bool,
}

/// Each is the share of the space that goes to the first of two parts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Splits {
    pub sides: f32,
    pub overview: f32,
    pub detail: f32,
    pub results: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: FORMAT,
            dark: None,
            splits: Splits::default(),
            recent: Vec::new(),
            welcomed: false,
        }
    }
}

impl Default for Splits {
    fn default() -> Self {
        Self { sides: 0.62, overview: 0.47, detail: 0.47, results: 0.5 }
    }
}

impl Settings {
    pub fn path() -> Option<PathBuf> {
        Some(eframe::storage_dir("sightline")?.join("settings.json"))
    }

    /// An error means that the file exists and must be left as it is.
    pub fn load(path: &Path) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let refuse =
            |cause: String| format!("{} {cause}, so settings are not being saved.", path.display());
        let damaged = |error: serde_json::Error| {
            refuse(format!("is damaged ({error}); delete it. It was left as it is"))
        };
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => return Err(refuse(format!("cannot be read ({})", error.kind()))),
        };
        match serde_json::from_slice(&bytes).map_err(damaged)? {
            Version { format: FORMAT } => serde_json::from_slice(&bytes).map_err(damaged),
            Version { format } => {
                Err(refuse(format!("has format {format}, from a newer Sightline")))
            }
        }
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        std::fs::create_dir_all(atomic::folder_of(path))?;
        atomic::write_file(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    pub fn remember(&mut self, path: &Path) {
        // JSON cannot hold a path that is not Unicode.
        let Some(path) = path.canonicalize().ok().filter(|path| path.to_str().is_some()) else {
            return;
        };
        self.recent.retain(|other| *other != path);
        self.recent.insert(0, path);
        self.recent.truncate(RECENT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(content: &str) -> Result<Settings, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        Settings::load(file.path())
    }

    #[test]
    fn format_1_opens_whole_and_round_trips() {
        let stored = r#"{"format": 1, "dark": true, "recent": ["/data/kb"], "welcomed": true,
            "splits": {"sides": 0.5, "overview": 0.4, "detail": 0.3, "results": 0.2}}"#;
        let splits = Splits { sides: 0.5, overview: 0.4, detail: 0.3, results: 0.2 };
        let expected = Settings {
            format: 1,
            dark: Some(true),
            splits,
            recent: vec!["/data/kb".into()],
            welcomed: true,
        };
        assert_eq!(load(stored), Ok(expected.clone()));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/settings.json");
        expected.save(&path).unwrap();
        assert_eq!(Settings::load(&path), Ok(expected));
    }

    #[test]
    fn a_newer_format_is_refused_by_name() {
        assert!(load(r#"{"format": 2, "splits": []}"#).unwrap_err().contains("format 2"));
    }
}
