//! The file of what a reviewer has decided: accepted findings and gaps, and marks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Decision;
use crate::model::{Gap, Name, Origin, Problem, Records};
use crate::review::sensitivity::Mark;
use crate::support::atomic;
use crate::support::versioned::{self, Versioned};

const ENDING: &str = ".decisions.json";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decisions {
    format: u32,
    pub decisions: Vec<Decision>,
    #[serde(default)]
    pub marks: Vec<Mark>,
    #[serde(default)]
    company: Company,
}

/// A few ids, by which next month's export of the same company is known.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Company {
    users: Vec<Name>,
    items: Vec<Name>,
}

impl Versioned for Decisions {
    const FORMAT: u32 = 2;
}

impl Decisions {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        let file: Self = versioned::read(path)?;
        for decision in &file.decisions {
            decision.end().map_err(|cause| {
                let message = format!("the decision on {}: {cause}", decision.finding);
                Origin::whole(path.display().to_string()).error(message)
            })?;
        }
        Ok(file)
    }

    /// The file that applies to the knowledge base at `kb`: its own, or else the latest in the same
    /// folder that was made for the same company.
    pub fn find(kb: &Path, records: &Records) -> Option<PathBuf> {
        let own = beside(kb, "decisions");
        if own.exists() {
            return Some(own);
        }
        let folder = atomic::folder_of(&own);
        let entries = folder.read_dir().ok().filter(|_| !is_open_to_all(folder))?.flatten();
        let others = entries.filter(|it| it.file_name().to_string_lossy().ends_with(ENDING));
        let fitting = others
            .filter(|it| Self::load(&it.path()).is_ok_and(|file| file.company.is_that_of(records)));
        let dated =
            fitting.map(|it| (it.metadata().and_then(|it| it.modified()).ok(), it.file_name()));
        dated.max().map(|(_, name)| own.with_file_name(name))
    }

    /// Changes the file at `path`, which starts as `first` if there is none. Another change at the
    /// same time waits its turn.
    pub fn update<E: From<Problem> + From<std::io::Error>>(
        path: &Path,
        first: Self,
        records: &Records,
        change: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let _lock = atomic::lock_folder_of(path)?;
        let mut file = if path.exists() { Self::load(path)? } else { first };
        change(&mut file)?;
        (file.format, file.company) = (Self::FORMAT, Company::of(records));
        file.decisions.sort_by(|a, b| a.finding.cmp(&b.finding));
        file.marks.sort_by(|a, b| a.item.cmp(&b.item));
        Ok(versioned::write(path, &file)?)
    }

    /// Adds `decision`, in place of any earlier one on the same thing.
    pub fn put(&mut self, decision: Decision) {
        self.decisions.retain(|other| other.finding != decision.finding);
        self.decisions.push(decision);
    }

    /// Those of `gaps` that are accepted as of `now`, each with the reason.
    pub fn accepted_gaps(&self, gaps: &[Gap], now: Timestamp) -> BTreeMap<Name, Name> {
        let by_id: FxHashMap<_, _> =
            self.decisions.iter().map(|it| (it.finding.as_str(), it)).collect();
        let accepted = |gap: &Gap| {
            let decision = by_id.get(gap.id.as_str()).filter(|it| it.covers_gap(gap, now))?;
            Some((gap.id.clone(), decision.why.as_str().into()))
        };
        gaps.iter().filter_map(accepted).collect()
    }

    pub(super) fn of(decisions: Vec<Decision>, marks: Vec<Mark>) -> Self {
        Self { decisions, marks, ..Self::default() }
    }
}

impl Company {
    const SAMPLE: usize = 24;

    fn of(records: &Records) -> Self {
        let sample = |ids: Vec<&Name>| -> Vec<Name> {
            let step = ids.len().div_ceil(Self::SAMPLE).max(1);
            ids.into_iter().step_by(step).cloned().collect()
        };
        Self {
            users: sample(user_ids(records).collect()),
            items: sample(item_ids(records).collect()),
        }
    }

    /// At least half of the sampled users and of the sampled items are still there.
    fn is_that_of(&self, records: &Records) -> bool {
        fn has_half<'a>(sample: &[Name], ids: impl Iterator<Item = &'a Name>) -> bool {
            !sample.is_empty() && 2 * ids.filter(|id| sample.contains(id)).count() >= sample.len()
        }
        has_half(&self.users, user_ids(records)) && has_half(&self.items, item_ids(records))
    }
}

fn user_ids(records: &Records) -> impl Iterator<Item = &Name> {
    records.users.iter().map(|user| &user.id)
}

fn item_ids(records: &Records) -> impl Iterator<Item = &Name> {
    records.docs.iter().map(|doc| &doc.id).chain(records.chunks.iter().map(|chunk| &chunk.id))
}

/// In a folder such as `/tmp`, anybody could have left an acceptance.
#[cfg(unix)]
fn is_open_to_all(folder: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    folder.metadata().is_ok_and(|it| it.permissions().mode() & 0o1002 == 0o1002)
}

#[cfg(not(unix))]
fn is_open_to_all(_: &Path) -> bool {
    false
}

/// `kb.decisions.json` for the knowledge base `kb`: beside it, because its own files never change.
pub fn beside(kb: &Path, what: &str) -> PathBuf {
    let kb =
        if kb.file_name().is_some() { kb.into() } else { kb.canonicalize().unwrap_or_default() };
    let mut name = kb.file_name().unwrap_or_default().to_owned();
    name.push(format!(".{what}.json"));
    kb.with_file_name(name)
}
