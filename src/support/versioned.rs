//! Sightline's own files. Each is JSON or YAML, and says which version of its format it has.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{atomic, decode};

pub trait Versioned: DeserializeOwned {
    /// The version that is written. Every earlier one must deserialize too.
    const FORMAT: u32;
    /// The field that holds the version.
    const FIELD: &str = "format";
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub cause: Unreadable,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("there is no such file")]
    Missing,
    #[error("it cannot be read: {}", .0.kind())]
    Io(io::Error),
    #[error(transparent)]
    Garbled(#[from] decode::Garbled),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Yaml(#[from] serde_norway::Error),
    #[error("it has format {found}, and this Sightline reads up to {known}; upgrade Sightline")]
    Newer { found: u64, known: u32 },
}

impl Unreadable {
    pub fn line(&self) -> Option<u32> {
        match self {
            Self::Json(error) => Some(error.line() as u32),
            Self::Yaml(error) => error.location().map(|place| place.line() as u32),
            _ => None,
        }
    }
}

pub fn read<T: Versioned>(path: &Path) -> Result<T, FileError> {
    let content = || match std::fs::read(path) {
        Ok(bytes) => parse(&decode::text(&bytes)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Unreadable::Missing),
        Err(error) => Err(Unreadable::Io(error)),
    };
    content().map_err(|cause| FileError { path: path.into(), cause })
}

pub fn parse<T: Versioned>(text: &str) -> Result<T, Unreadable> {
    // The version comes first: a newer file's fields would be reported as mistakes.
    match deserialize::<Value>(text).ok().and_then(|file| file[T::FIELD].as_u64()) {
        Some(found) if found > T::FORMAT.into() => {
            Err(Unreadable::Newer { found, known: T::FORMAT })
        }
        _ => deserialize(text),
    }
}

/// `content` carries its own version field.
pub fn write(path: &Path, content: &impl Serialize) -> io::Result<()> {
    atomic::write_file(path, |out| {
        serde_json::to_writer_pretty(&mut *out, content)?;
        writeln!(out)
    })
}

fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, Unreadable> {
    if text.trim_start().starts_with('{') {
        Ok(serde_json::from_str(text)?)
    } else {
        Ok(serde_norway::from_str(text)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Note {
        format: u32,
        text: String,
    }

    impl Versioned for Note {
        const FORMAT: u32 = 2;
    }

    #[test]
    fn earlier_versions_open_and_a_newer_one_is_refused_before_its_fields_are() {
        let first = Note { format: 1, text: "a".into() };
        assert_eq!(parse::<Note>("format: 1\ntext: a").unwrap(), first);
        assert_eq!(parse::<Note>(r#"{"format": 1, "text": "a"}"#).unwrap(), first);
        let newer = parse::<Note>(r#"{"colour": "red", "format": 3}"#);
        assert!(matches!(newer, Err(Unreadable::Newer { found: 3, known: 2 })));
        assert_eq!(parse::<Note>("{\n\"format\": 2,\n\"text\": 5}").unwrap_err().line(), Some(3));
    }
}
