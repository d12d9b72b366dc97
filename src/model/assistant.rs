//! What the assistant needs beyond text and access.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Name;

/// How far one document can be trusted, and what it claims. It is part of the document's content.
#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Provenance {
    /// Stands in place of its source's.
    pub authority: Option<Authority>,
    pub claims: Vec<Claim>,
    /// The employees whom it is about, by name.
    pub people: Vec<Name>,
    /// Makes it a curated answer to these questions.
    pub answers: Vec<Name>,
    /// The versions that a curated answer was approved against, by item id.
    pub based_on: BTreeMap<Name, Name>,
    /// Traces that used it do not expire.
    pub legal_hold: bool,
}

/// In rising order of trust.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    Informal,
    #[default]
    Unrated,
    Official,
    SystemOfRecord,
}

/// "The `attribute` of `subject` is `value`". Two that differ only in value conflict.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Claim {
    pub subject: Name,
    pub attribute: Name,
    pub value: Name,
}

/// What holds for many documents at once. It reaches an answer only through a visible document.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Guidance {
    /// By the name that documents give as their `source`.
    pub sources: BTreeMap<Name, SourceSystem>,
    /// Each adds to the built-in domains, or stands in place of the one with its id.
    pub domains: BTreeMap<Name, Domain>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceSystem {
    pub name: Option<Name>,
    pub authority: Option<Authority>,
    /// For how many days after its last update a document counts as fresh.
    pub fresh_days: Option<u32>,
    /// When its permissions were last read.
    pub permissions_as_of: Option<Timestamp>,
    pub sensitive: bool,
    /// How old the permissions of a sensitive source may be.
    pub permission_hours: Option<u32>,
}

/// A sensitive subject, such as pay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    /// A document with any of these belongs to it. Case is ignored.
    pub tags: Vec<Name>,
    pub policy: DomainPolicy,
    /// The policy in the company's own words.
    pub message: Option<Name>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DomainPolicy {
    /// Answers a specific question, with a notice. Compiles nothing.
    #[default]
    Notice,
    Refuse,
}

/// The tools and resources that the user's own request allows. Compared byte for byte.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ToolGrant {
    pub operations: Vec<String>,
    pub resources: Vec<String>,
}

impl Authority {
    pub const ALL: [Self; 4] =
        [Self::SystemOfRecord, Self::Official, Self::Unrated, Self::Informal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Informal => "informal",
            Self::Unrated => "unrated",
            Self::Official => "official",
            Self::SystemOfRecord => "system_of_record",
        }
    }

    pub fn label(self) -> &'static str {
        if self == Self::SystemOfRecord { "system of record" } else { self.name() }
    }
}

impl Domain {
    /// Each is also the tag that puts a document in it.
    pub const BUILT_IN: [&str; 3] = ["hr", "legal", "pay"];
}

impl DomainPolicy {
    pub const ALL: [Self; 2] = [Self::Notice, Self::Refuse];

    pub fn name(self) -> &'static str {
        match self {
            Self::Notice => "notice",
            Self::Refuse => "refuse",
        }
    }
}

impl SourceSystem {
    const PERMISSION_HOURS: u32 = 24;

    /// Whether its documents must be withheld. Permissions of unknown age are too old.
    pub fn fails_closed(&self, now: Timestamp) -> bool {
        let hours = self.permission_hours.unwrap_or(Self::PERMISSION_HOURS);
        let limit = SignedDuration::from_hours(hours.into());
        self.sensitive && self.permissions_as_of.is_none_or(|read| now.duration_since(read) > limit)
    }
}
