//! What `fetch` leaves in an export: what it meant to list, and what of that is not there.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::file_names::folder_of;
use crate::model::{Assumption, Gap, Origin, Problem};
use crate::sources::{File, Files};
use crate::support::versioned::{self, Versioned};

pub const FILE_NAME: &str = "sightline-fetch.json";

#[derive(Serialize, Deserialize)]
pub struct FetchManifest {
    pub format: u32,
    pub source: String,
    pub address: String,
    /// The sites, drives, spaces or projects that it kept to.
    pub only: Vec<String>,
    pub text: bool,
    pub admin_key: bool,
    /// Whether nothing of an earlier export is used.
    pub afresh: bool,
    pub started: Timestamp,
    /// `None` until the folder holds a whole export.
    pub finished: Option<Timestamp>,
    /// Each file and folder that was written beside it, with its number of files.
    pub holds: BTreeMap<String, usize>,
    pub gaps: Vec<Unfetched>,
    pub assumptions: Vec<String>,
}

/// Something that a fetch meant to list, and could not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unfetched {
    pub what: String,
    pub why: String,
    pub remedy: String,
}

impl Versioned for FetchManifest {
    const FORMAT: u32 = 1;
}

impl FetchManifest {
    pub fn new(source: &str, address: String) -> Self {
        let (only, text, admin_key, afresh, finished, holds, gaps, assumptions) =
            Default::default();
        let (format, source, started) = (Self::FORMAT, source.into(), Timestamp::now());
        Self {
            format,
            source,
            address,
            only,
            text,
            admin_key,
            afresh,
            started,
            finished,
            holds,
            gaps,
            assumptions,
        }
    }

    /// Whether this fetch, which was stopped, will do for `other`.
    pub fn will_do_for(&self, other: &Self) -> bool {
        (&self.only, self.text, self.admin_key) == (&other.only, other.text, other.admin_key)
            && (self.afresh || !other.afresh)
    }

    pub fn read(file: &File) -> Result<Self, Problem> {
        versioned::parse(&file.text()?).map_err(|cause| {
            Origin { line: cause.line(), ..file.origin() }.error(format!(
                "cannot be used as the manifest of a fetch: {cause}; fetch again into a new folder"
            ))
        })
    }

    /// `file` is this manifest, among `files`.
    pub fn gaps(&self, file: &File, files: &Files) -> Vec<Gap> {
        let origin = file.origin();
        if self.finished.is_none() {
            let remedy = "Run the same fetch again, and it goes on where it stopped.";
            return vec![Gap::new(&origin, "unfinished", "this fetch has not finished", remedy)];
        }
        let unfetched = |it: &Unfetched| {
            Gap::new(
                &origin,
                &it.what,
                format!("the fetch lacks {}: {}", it.what, it.why),
                &it.remedy,
            )
        };
        let mut found = BTreeMap::<&str, usize>::new();
        for name in files.all().iter().filter_map(|other| within(&other.name, file)) {
            *found.entry(name.split('/').next().unwrap_or(name)).or_default() += 1;
        }
        let is_short = |&(name, written): &(&String, &usize)| {
            name != "text" && found.get(name.as_str()).unwrap_or(&0) < written
        };
        let lost = self.holds.iter().filter(is_short).map(|(name, _)| {
            let message = format!("some of what was fetched as {name} is no longer here");
            Gap::new(&origin, &format!("lost {name}"), message, "Fetch again.")
        });
        self.gaps.iter().map(unfetched).chain(lost).collect()
    }

    pub(super) fn assumptions(&self, file: &File) -> Vec<Assumption> {
        self.assumptions.iter().map(|text| Assumption::new(&file.origin(), text)).collect()
    }
}

/// The name of a file below the folder of `manifest`.
pub fn within<'a>(name: &'a str, manifest: &File) -> Option<&'a str> {
    match folder_of(&manifest.name) {
        "" => Some(name),
        folder => name.strip_prefix(folder)?.strip_prefix('/'),
    }
}

pub fn is_manifest(file: &File) -> bool {
    file.name.rsplit('/').next() == Some(FILE_NAME)
}
