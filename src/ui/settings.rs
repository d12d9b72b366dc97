//! What the window remembers between runs: layout, theme and recent paths. Never queries or content.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::job::{Asking, Stopped};
use crate::support::versioned::{self, FileError, Unreadable, Versioned};
use crate::support::{Progress, atomic};
use crate::workspace::{self, Request};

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
    /// The inspector's side, beside the viewer's.
    pub sides: f32,
    /// The matrix, above Why. `None` suits it to the window.
    pub matrix: Option<f32>,
    /// Everything above Replay.
    pub above_replay: f32,
    /// Search or Ask, above the graph.
    pub results: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: Self::FORMAT,
            dark: None,
            splits: Splits::default(),
            recent: Vec::new(),
            welcomed: false,
        }
    }
}

impl Default for Splits {
    fn default() -> Self {
        Self { sides: 0.6, matrix: None, above_replay: 0.56, results: 0.54 }
    }
}

impl Versioned for Settings {
    const FORMAT: u32 = 1;
}

impl Settings {
    pub fn remember(&mut self, full_path: PathBuf) {
        // JSON cannot hold a path that is not Unicode.
        if full_path.to_str().is_some() {
            self.recent.retain(|other| *other != full_path);
            self.recent.insert(0, full_path);
            self.recent.truncate(RECENT);
        }
    }
}

/// Keeps a file up to date with the settings.
pub struct SettingsFile {
    path: PathBuf,
    /// What the file holds, or soon will.
    pub stored: Settings,
    saving: Asking<SaveSettings>,
}

#[derive(Clone, PartialEq)]
struct SaveSettings(PathBuf, Settings);

impl SettingsFile {
    /// An error means that the file exists and must be left as it is.
    pub fn load(path: PathBuf) -> Result<Self, FileError> {
        let stored = match versioned::read(&path) {
            Err(FileError { cause: Unreadable::Missing, .. }) => Settings::default(),
            read => read?,
        };
        Ok(Self { path, stored, saving: Asking::default() })
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.path.with_file_name(name)
    }

    /// Call every frame. One write runs at a time, so the newest settings are written last.
    pub fn keep(&mut self, ctx: &egui::Context, settings: &Settings) -> Result<(), Stopped> {
        self.saving.take().map_or(Ok(()), |(_, outcome)| outcome)?;
        if self.stored != *settings && self.saving.pending().is_none() {
            self.stored.clone_from(settings);
            self.saving.submit(ctx, SaveSettings(self.path.clone(), settings.clone()));
        }
        Ok(())
    }
}

/// Closing the window must not cut a write short.
impl Drop for SettingsFile {
    fn drop(&mut self) {
        self.saving.wait(Duration::from_secs(10));
    }
}

impl Request for SaveSettings {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), workspace::Error> {
        std::fs::create_dir_all(atomic::folder_of(&self.0))?;
        Ok(versioned::write(&self.0, &self.1)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(content: &str) -> Result<Settings, FileError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        Ok(SettingsFile::load(file.path().into())?.stored.clone())
    }

    #[test]
    fn format_1_opens_and_round_trips() {
        let stored = r#"{"format": 1, "dark": true, "recent": ["/data/kb"], "welcomed": true,
            "splits": {"sides": 0.5, "overview": 0.4, "detail": 0.3, "results": 0.2}}"#;
        let splits = Splits { sides: 0.5, results: 0.2, ..Splits::default() };
        let expected = Settings {
            format: 1,
            dark: Some(true),
            splits,
            recent: vec!["/data/kb".into()],
            welcomed: true,
        };
        assert_eq!(load(stored).unwrap(), expected);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/settings.json");
        SettingsFile::load(path.clone()).unwrap().keep(&Default::default(), &expected).unwrap();
        assert_eq!(SettingsFile::load(path).unwrap().stored, expected);
    }

    #[test]
    fn the_file_that_the_release_wrote_opens() {
        let stored = load(include_str!("../../tests/released/format-1/settings.json")).unwrap();
        let splits = Splits { sides: 0.62, results: 0.5, ..Splits::default() };
        assert_eq!((stored.splits, stored.recent), (splits, vec!["/data/office".into()]));
    }

    #[test]
    fn a_newer_format_is_refused_by_name() {
        assert!(
            load(r#"{"format": 2, "splits": []}"#).unwrap_err().to_string().contains("format 2")
        );
    }
}
