//! The gaps and assumptions that an import leaves in `kb.json`.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Assumption, Gap, GapKind, Name, Origin, Records, Touches};
use crate::sources::table::{Field, Record};

/// The files that a saved gap speaks of are not in the written folder.
const BEFORE: &str = "In the source: ";
const AFTERWARDS: &str = " Then import again, or mend this folder and remove the gap from kb.json.";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedGap {
    id: Name,
    message: String,
    remedy: String,
    file: Option<Arc<str>>,
    line: Option<u32>,
    #[serde(default)]
    touches: Touches,
    #[serde(default)]
    kind: GapKind,
}

#[derive(Deserialize)]
struct SavedAssumption {
    id: Name,
    message: String,
    file: Option<Arc<str>>,
    line: Option<u32>,
}

pub fn read(settings: &Record, records: &mut Records) {
    let gap = |SavedGap { id, message, remedy, file, line, touches, kind }| Gap {
        id,
        message,
        remedy,
        origin: Origin { file, line },
        touches,
        kind,
        accepted: None,
    };
    let assumption = |SavedAssumption { id, message, file, line }| Assumption {
        id,
        message,
        origin: Origin { file, line },
    };
    records.gaps.extend(settings.each("gaps", parse).into_iter().map(gap));
    records.assumptions.extend(settings.each("assumptions", parse).into_iter().map(assumption));
}

impl SavedGap {
    pub fn of(gap: &Gap) -> Self {
        let Gap { id, message, remedy, origin: Origin { file, line }, touches, kind, .. } =
            gap.clone();
        let remedy = format!(
            "{BEFORE}{}{AFTERWARDS}",
            remedy.trim_start_matches(BEFORE).trim_end_matches(AFTERWARDS)
        );
        Self { id, message, remedy, file, line, touches, kind }
    }
}

fn parse<T: DeserializeOwned>(entry: &Field) -> Option<T> {
    let unreadable = |_| entry.error("has an entry that cannot be read; import again");
    serde_json::from_str(&entry.raw()).map_err(unreadable).ok()
}
