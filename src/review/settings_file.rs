//! The small JSON files that a review keeps beside a knowledge base.

use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Origin, Problem};
use crate::sources::Files;
use crate::support::atomic;

pub const FORMAT: u32 = 1;

/// `kb.decisions.json` for the knowledge base `kb`: beside it, because its own files never change.
pub fn beside(kb: &Path, what: &str) -> PathBuf {
    let kb =
        if kb.file_name().is_some() { kb.into() } else { kb.canonicalize().unwrap_or_default() };
    let mut name = kb.file_name().unwrap_or_default().to_owned();
    name.push(format!(".{what}.json"));
    kb.with_file_name(name)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Problem> {
    let origin = Origin::whole(path.display().to_string());
    if !path.is_file() {
        return Err(origin.error("there is no such file"));
    }
    match Files::at(path)?.all() {
        [file] => parse(&file.text()?, origin),
        _ => Err(origin.error("this must be one JSON file")),
    }
}

pub fn parse<T: DeserializeOwned>(text: &str, origin: Origin) -> Result<T, Problem> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let mistake = |error: serde_json::Error| {
        Origin { line: Some(error.line() as u32), ..origin.clone() }.error(error.to_string())
    };
    let Head { format } = serde_json::from_str(text).map_err(mistake)?;
    if format > FORMAT {
        let message =
            format!("this is format {format}, and only {FORMAT} is known; upgrade Sightline");
        return Err(origin.error(message));
    }
    serde_json::from_str(text).map_err(mistake)
}

pub fn write(path: &Path, content: &impl Serialize) -> io::Result<()> {
    atomic::write_file(path, |out| {
        serde_json::to_writer_pretty(&mut *out, content)?;
        writeln!(out)
    })
}
