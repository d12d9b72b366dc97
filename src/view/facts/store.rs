//! Where a view's facts come from: the pack, or the visible documents.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;

use super::overview::Digest;
use super::sieve::Sieve;
use crate::model::facts::{Fact, Pack, Sym};
use crate::model::{Item, ItemIx, Name, time};
use crate::view::Subset;

pub(super) const LINKS: &str = "links";

/// Each part is built when it is first needed.
#[derive(Default)]
pub struct Store {
    /// By item, its entity in the pack.
    entities: OnceLock<Vec<Option<Sym>>>,
    pub(super) digest: OnceLock<Digest>,
}

impl Subset {
    pub(super) fn sieve(&self) -> Sieve {
        let kb = &self.corpus.kb;
        let Some(pack) = &kb.pack else { return self.sieve_of_documents() };
        let entity = |item| pack.symbols.get(kb.item(item).id());
        let entities =
            self.corpus.facts.entities.get_or_init(|| kb.item_ixs().map(entity).collect());
        let mut nodes = FixedBitSet::with_capacity(pack.symbols.count());
        nodes.extend(self.mask.iter().filter_map(|item| Some(entities[item.index()]?.index())));
        Sieve::of_pack(pack.clone(), nodes, self.mask.clone())
    }

    /// The relation and far end of each edge that an item states, which may be hidden or missing.
    pub(super) fn stated_edges(&self, item: ItemIx) -> impl Iterator<Item = (&'static str, &Name)> {
        let (relation, container, linked): (_, _, &[Name]) = match self.corpus.kb.item(item) {
            Item::Doc(doc) => ("parent", &doc.parent, &doc.content.links),
            Item::Chunk(chunk) => ("document", &chunk.document, &[]),
        };
        let container = container.iter().map(move |id| (relation, id));
        container.chain(linked.iter().map(|id| (LINKS, id)))
    }

    /// Facts are made for the visible items alone, so the cost follows what the viewer sees.
    fn sieve_of_documents(&self) -> Sieve {
        let (kb, mut pack) = (&self.corpus.kb, Pack::default());
        let symbols = &mut pack.symbols;
        let [links, tags, owner, source, version, updated, doc, chunk] =
            [LINKS, "tags", "owner", "source", "version", "updated", "doc", "chunk"]
                .map(|word| symbols.intern(word));
        pack.schema.relations.extend([links, tags]);
        let entities: Vec<Sym> =
            self.mask.iter().map(|item| symbols.intern(kb.item(item).id())).collect();
        let nodes: FixedBitSet = entities.iter().map(|entity| entity.index()).collect();
        for (passage, &entity) in self.passages().zip(&entities) {
            let kind = if matches!(kb.item(passage.item), Item::Doc(_)) { doc } else { chunk };
            pack.facts.push(Fact::text(entity, Sym::LABEL, symbols.intern(passage.title)));
            pack.facts.push(Fact::text(entity, Sym::KIND, kind));
            let date = passage.updated.map(time::show).map(Name::from);
            let details = [
                (owner, passage.owner),
                (source, passage.source),
                (version, passage.version),
                (updated, date.as_ref()),
            ];
            let texts = passage.tags.iter().map(|tag| (tags, tag));
            let texts =
                texts.chain(details.into_iter().filter_map(|(attr, text)| Some((attr, text?))));
            pack.facts
                .extend(texts.map(|(attr, text)| Fact::text(entity, attr, symbols.intern(text))));
            for (relation, id) in self.stated_edges(passage.item) {
                if let Some(end) = symbols.get(id).filter(|end| nodes.contains(end.index())) {
                    pack.facts.push(Fact::edge(entity, symbols.intern(relation), end));
                }
            }
        }
        Sieve::of_documents(Arc::new(pack), nodes, self.mask.clone())
    }
}
