//! What someone needs to write a knowledge base of their own: an example, and the schemas.

use std::io;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::write::{Draft, IfExists};
use crate::support::Progress;

#[derive(Serialize)]
pub struct Starter {
    pub folder: String,
    pub files: Vec<&'static str>,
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

/// Writes a small knowledge base to a folder that is new or empty.
pub fn write(path: &Path, progress: &Progress) -> io::Result<Starter> {
    Draft::write(path, IfExists::Refuse, progress, |draft| {
        FILES.iter().try_for_each(|(name, text)| draft.text(name, text))
    })?;
    Ok(Starter { folder: path.display().to_string(), files: FILES.map(|(name, _)| name).into() })
}

/// The JSON Schema of one of [`SCHEMAS`]. It fits a whole `.json` file and one line of `.jsonl`.
pub fn schema(table: &str) -> Value {
    let all = include_str!("../../../assets/schemas/native.schema.json");
    let mut schema: Value = serde_json::from_str(all).expect("the schema is valid JSON");
    schema["$ref"] = format!("#/$defs/{table}").into();
    schema
}
