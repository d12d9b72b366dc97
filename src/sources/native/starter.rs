//! What someone needs to write a knowledge base of their own: an example, and the schemas.

use std::io;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::write::{Draft, IfExists};
use crate::sources::{File, Files};
use crate::support::Progress;

#[derive(Serialize)]
pub struct Starter {
    pub folder: String,
    pub files: Vec<String>,
}

/// The files that have a schema, without their extension.
pub const SCHEMAS: [&str; 9] =
    ["users", "groups", "docs", "chunks", "rules", "probes", "injections", "questions", "kb"];

macro_rules! starter_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../fixtures/starter/", $name)))),*]
    };
}

const FILES: [(&str, &str); 5] =
    starter_files!("kb.json", "users.csv", "groups.csv", "docs.csv", "probes.csv");

/// Writes a small knowledge base, or else a copy of `other`, to a folder that is new or empty.
pub fn write(path: &Path, other: Option<Files>, progress: &Progress) -> io::Result<Starter> {
    let read = |file: &File| Ok((file.name.to_string(), file.text().map_err(io::Error::other)?));
    let files: Vec<(String, String)> = match other {
        Some(other) => other.all().iter().map(read).collect::<io::Result<_>>()?,
        None => FILES.map(|(name, text)| (name.into(), text.into())).into(),
    };
    Draft::write(path, IfExists::Refuse, progress, |draft| {
        files.iter().try_for_each(|(name, text)| draft.text(name, text))
    })?;
    let files = files.into_iter().map(|(name, _)| name).collect();
    Ok(Starter { folder: path.display().to_string(), files })
}

/// The JSON Schema of one of [`SCHEMAS`]. It fits a whole `.json` file and one line of `.jsonl`.
pub fn schema(table: &str) -> Value {
    let all = include_str!("../../../assets/schemas/native.schema.json");
    let mut schema: Value = serde_json::from_str(all).expect("the schema is valid JSON");
    schema["$ref"] = format!("#/$defs/{table}").into();
    schema
}
