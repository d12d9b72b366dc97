//! What someone has accepted, and exactly what that covers.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::model::{Gap, Name, time};
use crate::review::{Level, Refusal};
use crate::sources::parse_expiry;
use crate::support::text::{count, some_of};

/// Someone's acceptance of a finding or a gap, as it was then.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub finding: String,
    pub by: String,
    pub why: String,
    /// The last day on which it holds.
    pub until: String,
    /// The day on which it was made. Format 1 did not record that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<String>,
    pub(super) people: u64,
    pub(super) items: usize,
    pub(super) severity: Level,
    /// Format 1 did not record this either, so its decisions are judged by their counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covers: Option<Covered>,
}

/// By id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Covered {
    pub people: Vec<Name>,
    pub items: Vec<Name>,
}

impl Decision {
    pub fn of_gap(gap: &Gap, typed: [&str; 3], now: Timestamp) -> Result<Self, Refusal> {
        let (people, items) = gap.touches.size();
        Self::signed(&gap.id, (people as u64, items, Level::Low), typed, now)
    }

    pub(super) fn covers_gap(&self, gap: &Gap, now: Timestamp) -> bool {
        let (people, items) = gap.touches.size();
        self.end().is_ok_and(|end| now < end) && people as u64 <= self.people && items <= self.items
    }

    pub(super) fn signed(
        id: &str,
        (people, items, severity): (u64, usize, Level),
        [by, why, until]: [&str; 3],
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let (finding, by, why, on) =
            (id.into(), by.trim().into(), why.trim().into(), Some(today()));
        let decision = Self {
            finding,
            by,
            why,
            until: until.into(),
            on,
            people,
            items,
            severity,
            covers: None,
        };
        let end = decision.end()?;
        if end <= now {
            return Err(Refusal::Passed { until: until.into(), now });
        }
        Ok(Self { until: time::show_expiry(end), ..decision })
    }

    /// The first instant at which it no longer holds.
    pub(super) fn end(&self) -> Result<Timestamp, Refusal> {
        if self.by.trim().is_empty() || self.why.trim().is_empty() {
            return Err(Refusal::Unsigned);
        }
        Ok(parse_expiry(&self.until)?)
    }
}

impl Covered {
    /// What `now` has that this lacks, as a sentence.
    pub(super) fn lacks(&self, now: &Self) -> Option<String> {
        let added = |was: &[Name], is: &[Name]| {
            let was = FxHashSet::from_iter(was);
            Vec::from_iter(is.iter().filter(|id| !was.contains(id)).cloned())
        };
        let (people, items) = (added(&self.people, &now.people), added(&self.items, &now.items));
        let people = Vec::from_iter(people.iter().map(|id| format!("user:{id}")));
        if !people.is_empty() {
            let (many, names) = (count(people.len(), "person"), some_of(&people, 3));
            Some(format!("It now reaches {many} for whom it was not accepted: {names}."))
        } else if !items.is_empty() {
            let (many, names) = (count(items.len(), "item"), some_of(&items, 3));
            Some(format!("It now covers {many} for which it was not accepted: {names}."))
        } else {
            None
        }
    }
}

/// By the clock: a decision is made when it is made, whatever date is being judged.
pub fn today() -> String {
    time::date_of(Timestamp::now()).to_string()
}
