//! Documents and chunks: what they say, kept apart from who may read them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::assistant::Provenance;
use super::{Flaw, Grant, Mention, Name, Origin, Rule};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Doc {
    pub id: Name,
    pub content: Content,
    pub access: Access,
    pub parent: Option<Name>,
    /// A folder or a space: it passes rules down and is not an item.
    pub container: bool,
    pub origin: Origin,
    pub flaw: Flaw,
}

/// What a reader of the document gets.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub title: Option<Name>,
    pub text: Box<str>,
    /// May name hidden items, so a viewer gets them only through a view's own list of links.
    pub links: Vec<Name>,
    pub tags: Vec<Name>,
    /// The source's own sensitivity labels, such as "Highly Confidential". They grant nothing.
    pub labels: Vec<Name>,
    /// Grants nothing.
    pub owner: Option<Name>,
    pub source: Option<Name>,
    pub url: Option<Name>,
    pub version: Option<Name>,
    pub updated: Option<Timestamp>,
    pub provenance: Option<Box<Provenance>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Access {
    /// An empty list is a label that admits nobody; `None` is no label.
    pub allow: Option<Vec<Grant>>,
    pub deny: Vec<Mention>,
    /// Who may change it. It is inherited as `allow` is; with none in effect, writing is unknown.
    pub writers: Option<Vec<Grant>>,
    /// Stands in place of `allow` and of inherited grants.
    pub rule: Option<Box<Rule>>,
    pub inherit: Inherit,
    pub confidential: bool,
    pub tenant: Option<Name>,
    pub region: Option<Name>,
    pub effective: Option<Timestamp>,
    /// The first instant out of force.
    pub expires: Option<Timestamp>,
}

/// How a document's rules relate to its parent's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inherit {
    /// Its own grants or the parent's.
    #[default]
    Add,
    /// The parent's grants and, if it has an `allow`, its own too.
    Restrict,
    /// Its own alone. Cuts off denies and confidentiality from above.
    Replace,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub id: Name,
    pub document: Option<Name>,
    pub text: Box<str>,
    pub tenant: Option<Name>,
    pub revision: Option<Name>,
    pub department: Option<Name>,
    pub state: Option<Name>,
    pub deleted: bool,
    pub tokens: Option<u32>,
    pub origin: Origin,
    pub flaw: Flaw,
}

/// Which of the five checks chunks must pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChunkChecks {
    pub tenant: bool,
    pub deleted: bool,
    pub unpublished: bool,
    pub revision: bool,
    pub department: bool,
}

impl Doc {
    pub fn new(id: impl Into<Name>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// What to call it on screen.
    pub fn label(&self) -> &str {
        self.content.title.as_ref().unwrap_or(&self.id)
    }
}

impl Inherit {
    pub const ALL: [Self; 3] = [Self::Add, Self::Restrict, Self::Replace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Restrict => "restrict",
            Self::Replace => "replace",
        }
    }
}

impl Default for ChunkChecks {
    fn default() -> Self {
        Self { tenant: true, deleted: true, unpublished: true, revision: true, department: true }
    }
}
