//! Reads the lab's own files, which are YAML or JSON and carry a format version.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::sources::Files;

pub const FORMAT: u32 = 1;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let place = path.display();
    if path.is_dir() {
        return Err(format!("{place} is a folder; name a file"));
    }
    let files = Files::at(path).map_err(|problem| problem.to_string())?;
    let text = files.all().iter().map(|file| file.text()).collect::<Result<String, _>>();
    parse(&text.map_err(|problem| problem.to_string())?)
        .map_err(|cause| format!("{place}: {cause}"))
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    // The version comes first: a newer file's fields would be reported as mistakes.
    if let Ok(Versioned { format }) = deserialize(text) {
        check_format(format)?;
    }
    deserialize(text)
}

pub fn check_format(format: u32) -> Result<(), String> {
    match format {
        FORMAT => Ok(()),
        _ => Err(format!("it is format {format}, and this Sightline reads format {FORMAT}")),
    }
}

fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    if text.trim_start().starts_with('{') {
        serde_json::from_str(text).map_err(|error| error.to_string())
    } else {
        serde_norway::from_str(text).map_err(|error| error.to_string())
    }
}
