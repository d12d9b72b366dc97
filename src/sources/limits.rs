//! How much the readers accept. `docs/limits.md` states the same figures.

use std::time::Duration;

use indicatif::HumanBytes;

use crate::model::{Origin, Problem};
use crate::support::text::thousands;

/// A size in bytes, and what to do about input that is larger.
pub struct Limit {
    pub bytes: u64,
    subject: &'static str,
    remedy: &'static str,
}

/// A file that has to be in memory whole. JSON Lines tables are streamed.
pub const WHOLE_FILE: Limit =
    Limit { bytes: 2 << 30, subject: "a file", remedy: "split it, or save it as JSON Lines" };

pub const RECORD: Limit =
    Limit { bytes: 64 << 20, subject: "one record", remedy: "write one record on each line" };

pub const DOCUMENT: Limit =
    Limit { bytes: 256 << 20, subject: "a document", remedy: "split it, or save it as text" };

/// A number of records in one knowledge base.
pub struct MostRecords(usize, &'static str);

pub const PEOPLE: MostRecords = MostRecords(1_000_000, "people");

/// Ten million documents, with room for their folders.
pub const RECORDS: MostRecords = MostRecords(12_000_000, "documents, folders and chunks");

/// For one query of a database.
pub const QUERY_TIME: Duration = Duration::from_secs(600);

pub const WORKSHEET_BYTES: u64 = 1 << 30;

/// What one page or form of a PDF may unpack to.
pub const PDF_PAGE_BYTES: usize = 8 << 20;

/// How deep rules may be written inside one another. Chains of references are not limited.
pub const RULE_DEPTH: usize = 64;

/// How deep HTML elements, or brackets in front matter, may lie. Their parsers slow down with depth.
const MARKUP_DEPTH: usize = 500;

/// In one folder or archive.
const MOST_FILES: usize = 2_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Exceeded {
    #[error("it is nested more than {MARKUP_DEPTH} deep")]
    Depth,
    #[error("holds more than {} files; open a part of it", thousands(MOST_FILES))]
    FileCount,
    #[error(
        "unpacks to {0}, and the limit for an archive of its size is {1}; if you trust it, unpack it first"
    )]
    Expansion(HumanBytes, HumanBytes),
}

impl Limit {
    pub fn check(&self, bytes: u64, origin: &Origin) -> Result<(), Problem> {
        if bytes <= self.bytes {
            return Ok(());
        }
        let Self { subject, remedy, .. } = self;
        let most = HumanBytes(self.bytes);
        Err(origin.error(format!("too large: the limit for {subject} is {most}; {remedy}")))
    }
}

impl MostRecords {
    pub fn check(&self, count: usize, origin: &Origin) -> Result<(), Problem> {
        let Self(most, what) = *self;
        if count <= most {
            return Ok(());
        }
        Err(origin.error(format!(
            "too large: Sightline opens at most {} {what}; split it by source or tenant, and open one part at a time",
            thousands(most)
        )))
    }
}

/// `opens` holds, for each tag or bracket in turn, whether it opens a level or closes one.
pub fn check_depth(opens: impl IntoIterator<Item = bool>) -> Result<(), Exceeded> {
    let step = |depth: usize, opens| {
        Some(if opens { depth + 1 } else { depth.saturating_sub(1) })
            .filter(|&it| it <= MARKUP_DEPTH)
    };
    let depth = opens.into_iter().try_fold(0, step);
    depth.map(drop).ok_or(Exceeded::Depth)
}

/// What the streams of a PDF of this size may unpack to, without its pictures.
pub fn pdf_bytes(size: usize) -> usize {
    size.saturating_mul(100).clamp(2 << 20, 256 << 20)
}

pub fn check_file_count(count: usize) -> Result<(), Exceeded> {
    if count <= MOST_FILES { Ok(()) } else { Err(Exceeded::FileCount) }
}

pub fn check_expansion(packed: u64, unpacked: u64) -> Result<(), Exceeded> {
    const MOST: u64 = 64 << 30;
    const MOST_TIMES: u64 = 200;
    /// Small and repetitive files pack very well, and harm nobody.
    const ALWAYS_FINE: u64 = 4 << 20;
    let most = packed.saturating_mul(MOST_TIMES).clamp(ALWAYS_FINE, MOST);
    if unpacked <= most {
        return Ok(());
    }
    Err(Exceeded::Expansion(HumanBytes(unpacked), HumanBytes(most)))
}
