//! The content of a snapshot, and what is built from it. A permission edit leaves all of it in place.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::{facts, search};
use crate::model::assistant::Provenance;
use crate::model::{Item, ItemIx, KnowledgeBase, Name};

pub struct Corpus {
    /// Read for content only: after a permission edit, its rules are out of date.
    pub kb: Arc<KnowledgeBase>,
    pub index: search::Index,
    pub facts: facts::Store,
    annotated: OnceLock<Vec<ItemIx>>,
}

/// One item as its reader gets it: no rules, no place in a file, and no other item's id.
#[derive(Debug, Clone, Copy)]
pub struct Passage<'a> {
    pub item: ItemIx,
    pub id: &'a Name,
    /// The id, if there is no title. A chunk takes this and the details below from its document.
    pub title: &'a str,
    pub text: &'a str,
    pub tags: &'a [Name],
    pub owner: Option<&'a Name>,
    pub source: Option<&'a Name>,
    pub url: Option<&'a Name>,
    /// A doc's version or a chunk's revision.
    pub version: Option<&'a Name>,
    pub updated: Option<Timestamp>,
    pub provenance: Option<&'a Provenance>,
    /// A chunk's stated size.
    pub tokens: Option<u32>,
}

impl Corpus {
    pub fn new(kb: Arc<KnowledgeBase>) -> Self {
        Self {
            kb,
            index: search::Index::default(),
            facts: facts::Store::default(),
            annotated: OnceLock::new(),
        }
    }

    /// The items that have a provenance, in id order.
    pub fn annotated(&self) -> &[ItemIx] {
        let has_one = |&item: &ItemIx| self.passage(item).provenance.is_some();
        self.annotated.get_or_init(|| self.kb.item_ixs().filter(has_one).collect())
    }

    pub fn passage(&self, at: ItemIx) -> Passage<'_> {
        let item = self.kb.item(at);
        // Whoever sees a chunk sees its document, unless that is a container, which nobody sees.
        let doc = self.kb.doc_of(at).map(|doc| self.kb.doc(doc)).filter(|doc| !doc.container);
        let content = doc.map(|doc| &doc.content);
        let (version, tokens) = match item {
            Item::Doc(doc) => (doc.content.version.as_ref(), None),
            Item::Chunk(chunk) => (chunk.revision.as_ref(), chunk.tokens),
        };
        Passage {
            item: at,
            id: item.id(),
            title: content.and_then(|content| content.title.as_ref()).unwrap_or(item.id()),
            text: item.text(),
            tags: content.map_or(&[], |content| &content.tags),
            owner: content.and_then(|content| content.owner.as_ref()),
            source: content.and_then(|content| content.source.as_ref()),
            url: content.and_then(|content| content.url.as_ref()),
            version,
            updated: content.and_then(|content| content.updated),
            provenance: content.and_then(|content| content.provenance.as_deref()),
            tokens,
        }
    }
}
