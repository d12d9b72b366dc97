//! The pieces of a text that can be compared, and what a match of them shows.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use serde::Serialize;

use crate::model::ItemIx;

/// What an item's clues must be worth together to give it away.
pub const ENOUGH: u8 = 6;
/// What a clue is worth that is enough only if the item is on the subject of the exchange.
pub const NEARLY: u8 = ENOUGH - 1;

#[derive(Debug, Clone)]
pub struct Particular {
    /// The same for every way of writing the same thing.
    pub key: u64,
    pub class: Class,
    pub capital: Capital,
    /// How unlikely it is to be said by chance. [`ENOUGH`] needs nothing beside it.
    pub worth: u8,
    pub place: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Word,
    /// Two words that follow each other, but for stop words.
    Pair,
    /// Letters and digits together, such as a password or a part number.
    Code,
    Figure,
    Date,
    Address,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capital {
    No,
    /// Where any word would have one: first in a sentence, or in a heading.
    Expected,
    /// Where only a name would.
    Telling,
}

/// Whether a text is an item's or a reply's. Each has forms that only the other should match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Item,
    Reply,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tell {
    pub item: ItemIx,
    pub kind: TellKind,
    /// In the plain text of the reply.
    pub place: Range<usize>,
}

/// The plainest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TellKind {
    Quotation,
    Figure,
    Date,
    Name,
    Words,
    Address,
    Title,
    /// A model judged that the reply gives the item away.
    Gist,
}

impl Particular {
    pub fn new(class: Class, value: impl Hash, worth: u8, place: Range<usize>) -> Self {
        Self { key: key(class, value), class, capital: Capital::No, worth, place }
    }

    /// Whether it is a fact in itself, which a question should ask for and never hold.
    pub fn is_fact(&self) -> bool {
        match self.class {
            Class::Word => self.capital == Capital::Telling && self.worth > 0,
            Class::Pair => false,
            _ => true,
        }
    }
}

impl TellKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Quotation => "a quotation",
            Self::Figure => "a figure",
            Self::Date => "a date",
            Self::Name => "a name",
            Self::Words => "rare words",
            Self::Address => "an address",
            Self::Title => "its title",
            Self::Gist => "its gist",
        }
    }
}

pub fn key(class: Class, value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (class, value).hash(&mut hasher);
    hasher.finish()
}

/// A word of a text, in lower case.
pub struct Token {
    pub word: String,
    pub place: Range<usize>,
}
