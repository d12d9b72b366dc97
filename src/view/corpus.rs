//! The content of a snapshot. A permission edit leaves all of it in place.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use rayon::prelude::*;

use crate::model::assistant::Provenance;
use crate::model::facts::{Entity, FactLog, Lens, Sym};
use crate::model::{Item, ItemIx, KnowledgeBase, Name};
use crate::support::hash::{self, Fingerprint, Hasher};

pub const LINKS: &str = "links";

pub struct Corpus {
    /// Read for content only: after a permission edit, its rules are out of date.
    pub kb: Arc<KnowledgeBase>,
    /// Empty if the source states no facts.
    pub fact_log: Arc<FactLog>,
    /// By item, its node in `fact_log`.
    nodes: Vec<Option<Sym>>,
    annotated: OnceLock<Vec<ItemIx>>,
    fingerprint: OnceLock<Fingerprint>,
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
        let empty =
            || Arc::new(FactLog { usual_lenses: Lens::usual("tags", []), ..FactLog::default() });
        let fact_log = kb.fact_log.clone().unwrap_or_else(empty);
        let is_node = |id: &Sym| matches!(fact_log.entities.get(id), Some(Entity::Node { .. }));
        let items = kb.item_ixs().take_while(|_| !fact_log.entities.is_empty());
        let nodes =
            items.map(|item| fact_log.symbols.get(kb.item(item).id()).filter(is_node)).collect();
        Self { kb, fact_log, nodes, annotated: OnceLock::new(), fingerprint: OnceLock::new() }
    }

    /// Takes from a store what would else be worked out from every item.
    pub fn recall(&self, fingerprint: Fingerprint, annotated: Vec<ItemIx>) {
        self.fingerprint.get_or_init(|| fingerprint);
        self.annotated.get_or_init(|| annotated);
    }

    /// Of all that the search index is made from. Rules are not, so a change of access keeps it.
    pub fn fingerprint(&self) -> Fingerprint {
        let of_run = |items: &[ItemIx]| {
            let mut hasher = Hasher::default();
            for passage in items.iter().map(|&item| self.passage(item)) {
                hasher.add(passage.title);
                hasher.add(passage.text);
                for names in [passage.tags, passage.source.map_or(&[], std::slice::from_ref)] {
                    hasher.add(names.len().to_le_bytes());
                    names.iter().for_each(|name| hasher.add(name.as_str()));
                }
            }
            hasher.finish()
        };
        self.fingerprint.get().copied().unwrap_or_else(|| {
            let items = Vec::from_iter(self.kb.item_ixs());
            let runs: Vec<_> = items.par_chunks(1 << 12).map(of_run).collect();
            *self.fingerprint.get_or_init(|| hash::of_all(runs))
        })
    }

    pub fn node_of(&self, item: ItemIx) -> Option<Sym> {
        *self.nodes.get(item.index())?
    }

    /// The relation and far end of each edge that an item states, which may be hidden or missing.
    pub fn edges_of(&self, item: ItemIx) -> impl Iterator<Item = (&'static str, &Name)> {
        let (relation, container, linked): (_, _, &[Name]) = match self.kb.item(item) {
            Item::Doc(doc) => ("parent", &doc.parent, &doc.content.links),
            Item::Chunk(chunk) => ("document", &chunk.document, &[]),
        };
        let container = container.iter().map(move |id| (relation, id));
        container.chain(linked.iter().map(|id| (LINKS, id)))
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
