//! How much the readers accept. `docs/limits.md` states the same figures.

use indicatif::HumanBytes;

use crate::model::{Origin, Problem};

/// A size in bytes, and what to do about input that is larger.
pub struct Limit {
    pub bytes: u64,
    subject: &'static str,
    remedy: &'static str,
}

/// A file that has to be in memory whole. JSON Lines tables are streamed and may be any size.
pub const WHOLE_FILE: Limit =
    Limit { bytes: 2 << 30, subject: "a file", remedy: "split it, or save it as JSON Lines" };

pub const RECORD: Limit =
    Limit { bytes: 64 << 20, subject: "one record", remedy: "write one record on each line" };

/// How deep rules may be written inside one another. Chains of references are not limited.
pub const RULE_DEPTH: usize = 64;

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
