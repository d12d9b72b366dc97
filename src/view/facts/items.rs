//! A subset's log: the facts that the source states, and those that follow from its other items.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::admission::Admission;
use crate::model::facts::{Fact, FactLog, Sym};
use crate::model::{Item, ItemIx, Name, time};
use crate::view::Subset;
use crate::view::corpus::LINKS;

impl Subset {
    pub(super) fn admission(&self) -> Admission {
        let (mut log, mut nodes) = self.stated_facts();
        let others: Vec<_> =
            self.mask.iter().filter(|&item| self.corpus.node_of(item).is_none()).collect();
        if !others.is_empty() {
            self.describe(&others, Arc::make_mut(&mut log), &mut nodes);
        }
        Admission::new(log, nodes, self.mask.clone())
    }

    /// The source's log, and its visible nodes by symbol.
    pub(super) fn stated_facts(&self) -> (Arc<FactLog>, FixedBitSet) {
        let nodes = self.mask.iter().filter_map(|item| self.corpus.node_of(item));
        (self.corpus.fact_log.clone(), nodes.map(Sym::index).collect())
    }

    /// Facts are made for visible items alone, so the cost follows what the viewer sees.
    fn describe(&self, items: &[ItemIx], log: &mut FactLog, nodes: &mut FixedBitSet) {
        let (kb, symbols) = (&self.corpus.kb, &mut log.symbols);
        let [links, tags, owner, source, version, updated, doc, chunk] =
            [LINKS, "tags", "owner", "source", "version", "updated", "doc", "chunk"]
                .map(|word| symbols.intern(word));
        log.schema.relations.extend([links, tags]);
        let entities: Vec<Sym> =
            items.iter().map(|&item| symbols.intern(kb.item(item).id())).collect();
        nodes.extend(entities.iter().map(|entity| entity.index()));
        for (&item, &entity) in items.iter().zip(&entities) {
            let passage = self.corpus.passage(item);
            let kind = if matches!(kb.item(item), Item::Doc(_)) { doc } else { chunk };
            log.facts.push(Fact::text(entity, Sym::LABEL, symbols.intern(passage.title)));
            log.facts.push(Fact::text(entity, Sym::KIND, kind));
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
            log.facts
                .extend(texts.map(|(attr, text)| Fact::text(entity, attr, symbols.intern(text))));
            for (relation, id) in self.corpus.edges_of(item) {
                if let Some(end) = symbols.get(id).filter(|end| nodes.contains(end.index())) {
                    log.facts.push(Fact::edge(entity, symbols.intern(relation), end));
                }
            }
        }
    }
}
