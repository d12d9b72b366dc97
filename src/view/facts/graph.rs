//! The visible nodes and the edges among them, laid out.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::fold::{Fold, When};
use super::{Facts, layout};
use crate::model::Name;
use crate::model::facts::{Fact, Sym};
use crate::model::mentions::spell_mentions;

/// The room that one node gets. It is wider than tall because labels are.
pub const CELL: [f32; 2] = [150.0, 90.0];

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Graph {
    /// In id order.
    pub nodes: Vec<Node>,
    /// By `from`, then `to`, then `relation`.
    pub edges: Vec<Edge>,
    pub total_nodes: usize,
    pub total_edges: usize,
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Node {
    pub id: Name,
    pub label: Name,
    pub x: f32,
    pub y: f32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Edge {
    pub from: Name,
    pub to: Name,
    pub relation: Name,
}

/// Nodes in id order and the edges among them, not yet placed.
pub(super) struct Outline {
    pub nodes: Vec<Sym>,
    /// Positions in `nodes`, and the relation. Sorted.
    pub edges: Vec<(usize, usize, Name)>,
}

impl Facts {
    /// The first `most` nodes, at the places that they have in the whole graph.
    pub fn graph(&self, most: usize) -> Graph {
        let fold = self.fold(When::Latest);
        let outline = Outline::new(fold, self.nodes().to_vec(), &[]);
        let ids = outline.ids(self);
        let points = layout::arrange(&ids, &outline.ends()).points;
        let node = |(&node, point)| {
            let [x, y] = on_page(point);
            Node { id: self.name(node).clone(), label: fold.label(node), x, y }
        };
        let edge = |(from, to, relation): &(usize, usize, Name)| Edge {
            from: ids[*from].into(),
            to: ids[*to].into(),
            relation: relation.clone(),
        };
        let kept = outline.edges.iter().filter(|(from, to, _)| *from.max(to) < most);
        Graph {
            nodes: outline.nodes.iter().zip(points).take(most).map(node).collect(),
            edges: kept.map(edge).collect(),
            total_nodes: outline.nodes.len(),
            total_edges: outline.edges.len(),
            truncated: outline.nodes.len() > most,
        }
    }
}

impl Outline {
    /// With `edge_files`, only their edges. An undeclared relation keeps every edge here, though
    /// its record keeps one: a drawing has room for them all.
    pub fn new(fold: Fold, mut nodes: Vec<Sym>, edge_files: &[Name]) -> Self {
        let facts = fold.facts;
        nodes.sort_by_key(|&node| facts.name(node));
        let places: FxHashMap<Sym, usize> = nodes.iter().copied().zip(0..).collect();
        let logged = facts.all().filter(|fact| edge_files.is_empty() && fold.counts(fact));
        let placed = |fact: &Fact| {
            let to = *places.get(&fact.target()?)?;
            Some((*places.get(&fact.entity)?, to, fact.attr))
        };
        let changes = facts.in_edge_files(edge_files).chain(logged);
        let mut edges: Vec<_> = (facts.schema())
            .standing(changes.filter_map(|fact| Some((placed(fact)?, fact))))
            .map(|((from, to, relation), _)| (from, to, facts.name(relation).clone()))
            .collect();
        edges.sort();
        Self { nodes, edges }
    }

    pub fn ids<'a>(&self, facts: &'a Facts) -> Vec<&'a str> {
        self.nodes.iter().map(|&node| facts.name(node).as_str()).collect()
    }

    pub fn ends(&self) -> Vec<(usize, usize)> {
        self.edges.iter().map(|&(from, to, _)| (from, to)).collect()
    }
}

impl Fold<'_> {
    /// What to call a node on screen.
    pub fn label(self, node: Sym) -> Name {
        match self.text(node, Sym::LABEL) {
            Some(label) if label.contains("[[") => spell_mentions(&label).into(),
            Some(label) if !label.trim().is_empty() => label,
            _ => self.facts.name(node).clone(),
        }
    }
}

pub(super) fn on_page(point: layout::Point) -> [f32; 2] {
    [0, 1].map(|axis| (point[axis] * CELL[axis]).round())
}
