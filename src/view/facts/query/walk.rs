//! `follow`, `incoming` and `impact`: breadth-first walks over the folded edges.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Value;
use super::row::{Base, Row};
use crate::model::Name;
use crate::model::facts::{Fact, Sym};
use crate::view::facts::fold::Fold;
use crate::view::facts::graph::Edge;

/// A longer path keeps its last hops, or the paths along one long chain would grow quadratically.
const LONGEST_PATH: usize = 100;

pub struct Walk {
    pub relations: Vec<Name>,
    pub direction: Direction,
    pub depth: usize,
    /// A wider layer is cut, and ends the walk.
    pub width: usize,
    style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Out,
    In,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// May arrive at a starting row.
    OneHop,
    Transitive,
    /// Says how far each row is and by which relation, nearest first.
    Impact,
}

/// Every hop that a pipeline has taken, each with the one before it.
#[derive(Default)]
pub struct Trails<'a>(Vec<(&'a Fact, Option<usize>)>);

impl Walk {
    pub fn one_hop(relations: Vec<Name>, direction: Direction) -> Self {
        Self { relations, direction, depth: 1, width: usize::MAX, style: Style::OneHop }
    }

    pub fn transitive(relations: Vec<Name>, direction: Direction) -> Self {
        Self { depth: usize::MAX, style: Style::Transitive, ..Self::one_hop(relations, direction) }
    }

    pub fn impact(relations: Vec<Name>) -> Self {
        Self { relations, direction: Direction::In, depth: 3, width: 200, style: Style::Impact }
    }

    pub fn run<'a>(&self, fold: Fold<'a>, starts: &[Row], trails: &mut Trails<'a>) -> Vec<Row<'a>> {
        let leaving = self.edges_by_near_end(fold);
        let mut started = FxHashSet::default();
        let mut frontier: Vec<(Sym, Option<usize>)> = (starts.iter())
            .filter_map(|row| Some((row.entity?, row.hop)))
            .filter(|&(entity, _)| started.insert(entity))
            .collect();
        let mut seen = if self.style == Style::OneHop { FxHashSet::default() } else { started };
        let mut rows = Vec::new();
        for depth in (0..self.depth).map(|hops| hops + 1) {
            let mut layer = Vec::new();
            for (near, before) in frontier.drain(..) {
                let onward = leaving.get(&near).into_iter().flatten();
                let unseen = onward.filter(|edge| seen.insert(self.ends(edge).1));
                layer.extend(unseen.map(|&edge| (self.ends(edge).1, edge, before)));
            }
            layer.sort_by_cached_key(|&(far, ..)| fold.facts.name(far));
            let is_last = layer.is_empty() || layer.len() > self.width;
            for (far, edge, before) in layer.into_iter().take(self.width) {
                let mut row =
                    Row { hop: Some(trails.0.len()), ..Row::new(Some(far), Base::Record) };
                trails.0.push((edge, before));
                if self.style == Style::Impact {
                    row.set("impact_depth", Value::Number(depth as f64));
                    row.set("impact_via", Value::Text(fold.facts.name(edge.attr).clone()));
                }
                frontier.push((far, row.hop));
                rows.push(row);
            }
            if is_last {
                break;
            }
        }
        if self.style == Style::Transitive {
            rows.sort_by_cached_key(|row| row.entity.map(|entity| fold.facts.name(entity)));
        }
        rows
    }

    fn edges_by_near_end<'a>(&self, fold: Fold<'a>) -> FxHashMap<Sym, Vec<&'a Fact>> {
        let mut leaving = FxHashMap::<_, Vec<_>>::default();
        for edge in edges(fold, &self.relations) {
            leaving.entry(self.ends(edge).0).or_default().push(edge);
        }
        leaving
    }

    fn ends(&self, edge: &Fact) -> (Sym, Sym) {
        match self.direction {
            Direction::Out => (edge.entity, edge.value),
            Direction::In => (edge.value, edge.entity),
        }
    }
}

/// Every edge of these relations that is in some entity's record.
pub fn edges<'a>(fold: Fold<'a>, relations: &[Name]) -> Vec<&'a Fact> {
    let wanted: FxHashSet<Sym> =
        relations.iter().filter_map(|name| fold.facts.symbol(name)).collect();
    let mut folded = FxHashSet::default();
    (fold.facts.all())
        .filter(|fact| wanted.contains(&fact.attr) && folded.insert(fact.entity))
        .flat_map(|fact| fold.edges(fact.entity, |attr| wanted.contains(&attr)))
        .collect()
}

impl Trails<'_> {
    pub fn path_to(&self, fold: Fold, row: &Row) -> Value {
        let name = |sym| fold.facts.name(sym).clone();
        let hops = std::iter::successors(row.hop, |&hop| self.0[hop].1).map(|hop| self.0[hop].0);
        let mut path: Vec<Edge> = hops
            .take(LONGEST_PATH)
            .map(|edge| Edge {
                from: name(edge.entity),
                to: name(edge.value),
                relation: name(edge.attr),
            })
            .collect();
        path.reverse();
        Value::Path(path)
    }
}
