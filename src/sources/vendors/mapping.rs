//! The file that keeps the user's choices from one import to the next.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Sample, reply};
use crate::model::import::Mapping;
use crate::model::{Origin, Problem};
use crate::sources::Files;
use crate::sources::files::File;
use crate::sources::table::json;
use crate::support::atomic;

/// Saved under this name among the exports, it applies whenever they are opened.
pub const FILE_NAME: &str = "sightline-mapping.json";

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    mapping_format: u32,
    #[serde(default)]
    accounts: BTreeMap<String, Option<String>>,
    #[serde(default)]
    choices: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Version {
    mapping_format: u32,
}

pub fn load(path: &Path) -> Result<Mapping, Problem> {
    match Files::at(path)?.all() {
        [file] if path.is_file() => read(file),
        _ => Err(Origin::whole(path.display().to_string()).error("a mapping is one JSON file")),
    }
}

/// Adds to the choices that the file holds already. It never replaces a file that is no mapping.
pub fn save(mapping: &Mapping, path: &Path) -> io::Result<()> {
    let mut all =
        if path.exists() { load(path).map_err(io::Error::other)? } else { Mapping::default() };
    all.overlay(mapping.clone());
    let Mapping { accounts, choices } = all;
    atomic::write_file(path, |out| {
        serde_json::to_writer_pretty(
            &mut *out,
            &Saved { mapping_format: FORMAT, accounts, choices },
        )?;
        writeln!(out)
    })
}

pub(super) fn recognises(sample: &Sample) -> bool {
    sample.json.has("mapping_format") || sample.file.name.ends_with(FILE_NAME)
}

pub(super) fn read(file: &File) -> Result<Mapping, Problem> {
    let text = json::checked(file)?;
    let invalid = |error: serde_json::Error| {
        Origin::new(&file.name, error.line() as u32)
            .error(format!("not a valid mapping: {}; correct or remove it", reply::cause(&error)))
    };
    let Version { mapping_format } = serde_json::from_str(&text).map_err(invalid)?;
    if mapping_format > FORMAT {
        return Err(file.origin().error(format!(
            "this mapping has format {mapping_format}, and this Sightline reads up to {FORMAT}; upgrade Sightline"
        )));
    }
    let Saved { accounts, choices, .. } = serde_json::from_str(&text).map_err(invalid)?;
    Ok(Mapping { accounts, choices })
}
