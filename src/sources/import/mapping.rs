//! The file that keeps the user's choices from one import to the next.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::FileStart;
use crate::model::import::Mapping;
use crate::model::{Origin, Problem};
use crate::sources::table::json;
use crate::sources::{File, Files};
use crate::support::versioned::{self, Versioned};

/// Saved under this name among the exports, it applies whenever they are opened.
pub const FILE_NAME: &str = "sightline-mapping.json";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    mapping_format: u32,
    #[serde(default)]
    accounts: BTreeMap<String, Option<String>>,
    #[serde(default)]
    choices: BTreeMap<String, String>,
}

impl Versioned for Saved {
    const FORMAT: u32 = 1;
    const FIELD: &str = "mapping_format";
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
    versioned::write(path, &Saved { mapping_format: Saved::FORMAT, accounts, choices })
}

pub(super) fn recognises(start: &FileStart) -> bool {
    start.json.has("mapping_format") || start.file.name.ends_with(FILE_NAME)
}

pub(super) fn read(file: &File) -> Result<Mapping, Problem> {
    let Saved { accounts, choices, .. } =
        versioned::parse(&json::strict(&file.text()?)).map_err(|cause| {
            Origin { line: cause.line(), ..file.origin() }
                .error(format!("cannot be used as a mapping: {cause}"))
        })?;
    Ok(Mapping { accounts, choices })
}
