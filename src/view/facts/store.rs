//! Every fact of a corpus, before any mask.

use std::sync::{Arc, OnceLock};

use crate::model::facts::{Fact, Pack, Sym};
use crate::model::{Item, Name, time};
use crate::view::corpus::Corpus;

/// Built when it is first needed.
#[derive(Default)]
pub struct Store(OnceLock<Arc<Log>>);

pub(super) struct Log {
    pub pack: Arc<Pack>,
    /// By item: its entity.
    pub entities: Vec<Option<Sym>>,
    pub is_of_documents: bool,
}

impl Store {
    pub(super) fn log(&self, corpus: &Corpus) -> Arc<Log> {
        let build = || {
            let kb = &corpus.kb;
            let pack = kb.pack.clone().unwrap_or_else(|| Arc::new(facts_of_documents(corpus)));
            let entities = kb.item_ixs().map(|item| pack.symbols.get(kb.item(item).id())).collect();
            Arc::new(Log { pack, entities, is_of_documents: kb.pack.is_none() })
        };
        self.0.get_or_init(build).clone()
    }
}

/// What a reader gets of each item, and its edges. An edge to anything but an item is left out,
/// so that a missing end looks exactly like a hidden one.
fn facts_of_documents(corpus: &Corpus) -> Pack {
    let kb = &corpus.kb;
    let mut pack = Pack::default();
    let symbols = &mut pack.symbols;
    let [links, document, tags, owner, source, version, updated] =
        ["links", "document", "tags", "owner", "source", "version", "updated"]
            .map(|attr| symbols.intern(attr));
    pack.schema.relations.extend([links, tags]);
    for at in kb.item_ixs() {
        let passage = corpus.passage(at);
        let entity = symbols.intern(passage.id);
        let (kind, container, linked): (_, _, &[Name]) = match kb.item(at) {
            Item::Doc(doc) => ("doc", (Sym::PARENT, &doc.parent), &doc.content.links),
            Item::Chunk(chunk) => ("chunk", (document, &chunk.document), &[]),
        };
        let date = passage.updated.map(time::show);
        let details =
            [(owner, passage.owner), (source, passage.source), (version, passage.version)];
        let texts = [(Sym::LABEL, passage.title), (Sym::KIND, kind)]
            .into_iter()
            .chain(passage.tags.iter().map(|tag| (tags, tag.as_str())))
            .chain(details.into_iter().filter_map(|(attr, text)| Some((attr, text?.as_str()))))
            .chain(date.as_deref().map(|date| (updated, date)));
        pack.facts.extend(texts.map(|(attr, text)| Fact::text(entity, attr, symbols.intern(text))));
        let ends = container.1.iter().map(|id| (container.0, id));
        let ends = ends.chain(linked.iter().map(|id| (links, id)));
        pack.facts.extend(
            ends.filter(|(_, id)| kb.item_by_id(id).is_some())
                .map(|(attr, id)| Fact::edge(entity, attr, symbols.intern(id))),
        );
    }
    pack
}
