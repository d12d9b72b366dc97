//! What the graph pane offers a viewer: lenses, attributes, and what changed between two contexts.

use super::Facts;
use super::fold::When;
use crate::model::Name;
use crate::model::facts::{Lens, Sym};

/// One thing that is different at the later of two contexts.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub id: Name,
    pub label: Name,
    /// Attribute, old value and new value. Empty for a node that is new.
    pub moves: Vec<(Name, Option<Name>, Option<Name>)>,
}

/// One node's record, without its label and its edges.
pub type Details = Vec<(Name, Name)>;

impl Facts {
    /// The usual lenses, the whole graph first, then the source's own.
    pub fn lenses(&self) -> Vec<Lens> {
        // An empty view would be a tombstone, and a caption could say anything about any node.
        let has_captions = self.admission.admits_captions();
        let offered =
            self.log().lenses.iter().filter(|own| has_captions || self.shows_anything(own));
        let own = offered.map(|own| Lens {
            caption: own.caption.clone().filter(|_| has_captions),
            ..own.clone()
        });
        self.log().usual_lenses.iter().cloned().chain(own).collect()
    }

    fn shows_anything(&self, lens: &Lens) -> bool {
        let fold = self.fold(self.until(lens.context.as_deref()));
        let passes = |node| self.is_node(node) && fold.passes(lens, node);
        if lens.edge_files.is_empty() {
            self.nodes().iter().any(|&node| passes(node))
        } else {
            self.in_edge_files(&lens.edge_files).any(|it| passes(it.entity) && passes(it.value))
        }
    }

    /// The attributes of visible nodes that are worth colouring, grouping or watching, sorted.
    pub fn attributes(&self) -> Vec<Name> {
        let mut attributes = self.attributes_of(|fact| {
            self.is_node(fact.entity)
                && !matches!(fact.attr, Sym::LABEL | Sym::PRESENT | Sym::INHERIT)
                && (fact.target().is_none() || fact.attr == Sym::PARENT)
        });
        attributes.extend(self.schema().lifecycle.map(|attr| self.name(attr).clone()));
        attributes.retain(|name| !matches!(name.as_str(), "summary" | "description" | "desc"));
        attributes.sort();
        attributes.dedup();
        attributes
    }

    /// `None` alike for a node that is hidden and for one that does not exist.
    pub fn details(&self, id: &str, context: Option<&str>) -> Option<Details> {
        let node = self.node(id)?;
        let fold = self.fold(self.until(context));
        let edges = fold.edges(node, |_| true);
        let record = fold.record(node).into_iter().filter(|(attr, _)| {
            !matches!(*attr, Sym::LABEL | Sym::PRESENT)
                && edges.iter().all(|edge| edge.attr != *attr)
        });
        Some(record.map(|(attr, folded)| (self.name(attr).clone(), folded.joined())).collect())
    }

    /// The nodes that are new since `earlier`, or whose `attributes` differ; moves come first.
    /// With no earlier context, everything present is new.
    pub fn changes(&self, earlier: Option<&str>, later: &str, attributes: &[Name]) -> Vec<Change> {
        let before = self.fold(earlier.map_or(When::AsOf(i64::MIN), |id| self.until(Some(id))));
        let after = self.fold(self.until(Some(later)));
        let change = |&node: &Sym| {
            let moved = |name: &Name| {
                let attr = self.symbol(name)?;
                let (old, new) = (before.text(node, attr), after.text(node, attr));
                (old != new).then(|| (name.clone(), old, new))
            };
            let is_new = earlier.is_none() || !before.is_present(node);
            let moves: Vec<_> = attributes.iter().filter(|_| !is_new).filter_map(moved).collect();
            (after.is_present(node) && (is_new || !moves.is_empty())).then(|| Change {
                id: self.name(node).clone(),
                label: after.label(node),
                moves,
            })
        };
        let mut changes: Vec<Change> = self.nodes().iter().filter_map(change).collect();
        changes.sort_by_key(|change| change.moves.is_empty());
        changes
    }

    /// The attribute that says where a node stands.
    pub fn lifecycle(&self) -> Name {
        self.log().lifecycle()
    }

    /// As of the context with this id, or with no such context the latest.
    pub(super) fn until(&self, context: Option<&str>) -> When {
        context.and_then(|id| self.context(id)).map_or(When::Latest, |context| self.as_of(context))
    }
}
