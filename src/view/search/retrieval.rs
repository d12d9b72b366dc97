//! How items are ranked: by the words that they share with a query, by meaning, or by both.

use serde::Serialize;

use crate::embedding::Encoder;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum SearchMode {
    /// By the words that an item shares with the query
    #[default]
    Words,
    /// By how near an item's vectors are to the query's
    Meaning,
    /// By both rankings together
    Hybrid,
}

/// A mode, with the model that it needs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Retrieval {
    #[default]
    Words,
    Meaning(Encoder),
    Hybrid(Encoder),
}

impl SearchMode {
    pub fn with(self, encoder: Encoder) -> Retrieval {
        match self {
            Self::Words => Retrieval::Words,
            Self::Meaning => Retrieval::Meaning(encoder),
            Self::Hybrid => Retrieval::Hybrid(encoder),
        }
    }

    /// As in "searching by meaning".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Words => "by words",
            Self::Meaning => "by meaning",
            Self::Hybrid => "by words and meaning",
        }
    }
}

impl Retrieval {
    pub fn mode(&self) -> SearchMode {
        match self {
            Self::Words => SearchMode::Words,
            Self::Meaning(_) => SearchMode::Meaning,
            Self::Hybrid(_) => SearchMode::Hybrid,
        }
    }

    pub fn encoder(&self) -> Option<&Encoder> {
        match self {
            Self::Words => None,
            Self::Meaning(encoder) | Self::Hybrid(encoder) => Some(encoder),
        }
    }
}
