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
    let own = FILES.map(|(name, text)| (name.to_owned(), text.as_bytes()));
    let files = other.unwrap_or_else(|| Files::embedded("starter", own));
    Draft::write(path, IfExists::Refuse, progress, |draft| {
        let copy = |file: &File| draft.text(&file.name, &file.text().map_err(io::Error::other)?);
        files.all().iter().try_for_each(copy)
    })?;
    let files = files.all().iter().map(|file| file.name.to_string()).collect();
    Ok(Starter { folder: path.display().to_string(), files })
}

/// The JSON Schema of one of [`SCHEMAS`]. It fits a whole `.json` file and one line of `.jsonl`.
pub fn schema(table: &str) -> Value {
    let all = include_str!("../../../assets/schemas/native.schema.json");
    let mut schema: Value = serde_json::from_str(all).expect("the schema is valid JSON");
    schema["$ref"] = format!("#/$defs/{table}").into();
    schema
}
