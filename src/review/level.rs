//! How sensitive an item is, or how severe a finding.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Low,
    Medium,
    High,
}

impl Level {
    /// Most severe first.
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }

    /// Its position in [`Self::ALL`].
    pub fn rank(self) -> usize {
        Self::High as usize - self as usize
    }

    pub(super) fn lower(self) -> Self {
        if self == Self::High { Self::Medium } else { Self::Low }
    }

    /// How many ordinary items one of this sensitivity counts for.
    pub(super) fn weight(self) -> u64 {
        match self {
            Self::Low => 3,
            Self::Medium => 10,
            Self::High => 100,
        }
    }
}
