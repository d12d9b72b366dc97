//! The shared rule graph: Boolean nodes, each stored once, operands before their users.
//!
//! Good at answering 64 users in one pass and at sharing inherited rules. It keeps no names or
//! places, so it cannot say why: `explain` reads those from the model.

use std::hash::BuildHasher;
use std::ops::{BitAnd, BitOr, Not};
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::model::{Name, UserIx};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

/// Something that is true of a user, and so an input of the graph.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Trait {
    Is(UserIx),
    /// Named in this group directly. Nesting is made of ordinary nodes.
    Joined(Name),
    Domain(Name),
    Tenant(Name),
    Region(Name),
    Department(Name),
    Cleared,
}

/// A node's value: a `bool` for one user, or a `u64` for 64. The default is false for all.
pub trait Truth:
    Copy + Default + BitOr<Output = Self> + BitAnd<Output = Self> + Not<Output = Self>
{
}
impl Truth for bool {}
impl Truth for u64 {}

/// A truth that may not be known: it holds for `surely`, and fails outside `possibly`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bounds {
    pub surely: NodeId,
    pub possibly: NodeId,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Graph {
    /// The nodes that were there when [`Graph::share`] was called, which a copy does not copy.
    shared: Arc<Layer>,
    own: Layer,
    traits: Arc<FxHashMap<Trait, NodeId>>,
    deadlines: Arc<FxHashMap<Timestamp, NodeId>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Layer {
    nodes: Vec<Node>,
    operands: Vec<NodeId>,
    /// Finds a node by its operands. Only an edit needs it, so a store leaves it out.
    #[serde(skip)]
    combined: OnceLock<HashTable<u32>>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Node {
    op: Op,
    start: u32,
    end: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Set from outside: a constant, a trait or a deadline.
    Input,
    Any,
    All,
    Not,
}

impl NodeId {
    pub const NEVER: Self = Self(0);
    pub const ALWAYS: Self = Self(1);

    pub fn constant(value: bool) -> Self {
        if value { Self::ALWAYS } else { Self::NEVER }
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Bounds {
    pub const NOBODY: Self = Self::exactly(NodeId::NEVER);
    pub const UNKNOWN: Self = Self { surely: NodeId::NEVER, possibly: NodeId::ALWAYS };

    pub const fn exactly(node: NodeId) -> Self {
        Self { surely: node, possibly: node }
    }
}

impl Default for Graph {
    fn default() -> Self {
        let own = Layer { nodes: vec![Node::INPUT; 2], ..Layer::default() };
        Self { shared: Arc::default(), own, traits: Arc::default(), deadlines: Arc::default() }
    }
}

impl Graph {
    /// Makes later copies cheap. It does so once, since edits add little.
    pub fn share(&mut self) {
        if self.shared.nodes.is_empty() {
            self.shared = Arc::new(std::mem::take(&mut self.own));
        }
    }

    pub fn node_count(&self) -> usize {
        self.shared.nodes.len() + self.own.nodes.len()
    }

    /// A new node whose value is set from outside.
    pub fn input(&mut self) -> NodeId {
        self.own.nodes.push(Node::INPUT);
        NodeId(self.node_count() as u32 - 1)
    }

    pub fn has(&mut self, quality: Trait) -> NodeId {
        self.traits.get(&quality).copied().unwrap_or_else(|| {
            let node = self.input();
            Arc::make_mut(&mut self.traits).insert(quality, node);
            node
        })
    }

    /// True while now is before `deadline`.
    pub fn before(&mut self, deadline: Timestamp) -> NodeId {
        self.deadlines.get(&deadline).copied().unwrap_or_else(|| {
            let node = self.input();
            Arc::make_mut(&mut self.deadlines).insert(deadline, node);
            node
        })
    }

    /// The nodes that the clock makes true.
    pub fn still_ahead(&self, now: Timestamp) -> impl Iterator<Item = NodeId> {
        self.deadlines.iter().filter(move |&(&deadline, _)| now < deadline).map(|(_, &node)| node)
    }

    #[inline]
    pub fn parts(&self, node: NodeId) -> (Op, &[NodeId]) {
        match node.index().checked_sub(self.shared.nodes.len()) {
            None => self.shared.parts(node.index()),
            Some(at) => self.own.parts(at),
        }
    }

    pub fn any(&mut self, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.combine(Op::Any, operands, NodeId::NEVER, NodeId::ALWAYS)
    }

    pub fn all(&mut self, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.combine(Op::All, operands, NodeId::ALWAYS, NodeId::NEVER)
    }

    pub fn not(&mut self, operand: NodeId) -> NodeId {
        match operand {
            NodeId::NEVER => NodeId::ALWAYS,
            NodeId::ALWAYS => NodeId::NEVER,
            _ => {
                self.own.operands.push(operand);
                self.intern(Op::Not, self.own.operands.len() - 1)
            }
        }
    }

    pub fn any_bounds(&mut self, parts: impl Iterator<Item = Bounds> + Clone) -> Bounds {
        self.combine_bounds(parts, |graph, nodes| graph.any(nodes))
    }

    pub fn all_bounds(&mut self, parts: impl Iterator<Item = Bounds> + Clone) -> Bounds {
        self.combine_bounds(parts, |graph, nodes| graph.all(nodes))
    }

    pub fn not_bounds(&mut self, bounds: Bounds) -> Bounds {
        Bounds { surely: self.not(bounds.possibly), possibly: self.not(bounds.surely) }
    }

    /// A value for every node: the clock is set and no trait is.
    pub fn blank_values<T: Truth>(&self, now: Timestamp) -> Vec<T> {
        let mut values = vec![T::default(); self.node_count()];
        for node in self.still_ahead(now).chain([NodeId::ALWAYS]) {
            values[node.index()] = !T::default();
        }
        values
    }

    /// Adds to `plan` the nodes to work out, in order, to learn the values of `roots` too.
    pub fn extend_plan(&self, plan: &mut Vec<NodeId>, roots: impl IntoIterator<Item = NodeId>) {
        let mut planned = FixedBitSet::with_capacity(self.node_count());
        plan.iter().for_each(|id| planned.insert(id.index()));
        let mut needed = planned.clone();
        let mut pending = Vec::new();
        for root in roots.into_iter().filter(|&root| root > NodeId::ALWAYS) {
            pending.push(root);
            while let Some(id) = pending.pop() {
                if needed.contains(id.index()) {
                    continue;
                }
                let (op, operands) = self.parts(id);
                needed.set(id.index(), op != Op::Input);
                pending.extend(operands);
            }
        }
        needed.difference_with(&planned);
        plan.extend(needed.ones().map(|index| NodeId(index as u32)));
    }

    pub fn evaluate<T: Truth>(&self, plan: &[NodeId], values: &mut [T]) {
        for &id in plan {
            values[id.index()] = self.value_of(id, |operand| values[operand.index()]);
        }
    }

    /// Of a node that is no input, from the values of its operands.
    #[inline]
    pub fn value_of<T: Truth>(&self, node: NodeId, value: impl Fn(NodeId) -> T) -> T {
        let (nobody, (op, operands)) = (T::default(), self.parts(node));
        let operands = operands.iter().map(|&operand| value(operand));
        match op {
            Op::Any | Op::Input => operands.fold(nobody, T::bitor),
            Op::All => operands.fold(!nobody, T::bitand),
            Op::Not => !operands.fold(nobody, T::bitor),
        }
    }

    fn combine_bounds(
        &mut self,
        parts: impl Iterator<Item = Bounds> + Clone,
        combine: impl Fn(&mut Self, &mut dyn Iterator<Item = NodeId>) -> NodeId,
    ) -> Bounds {
        let surely = combine(self, &mut parts.clone().map(|part| part.surely));
        if parts.clone().all(|part| part.surely == part.possibly) {
            return Bounds::exactly(surely);
        }
        Bounds { surely, possibly: combine(self, &mut parts.map(|part| part.possibly)) }
    }

    fn combine(
        &mut self,
        op: Op,
        operands: impl IntoIterator<Item = NodeId>,
        neutral: NodeId,
        decisive: NodeId,
    ) -> NodeId {
        let pool = &mut self.own.operands;
        let start = pool.len();
        pool.extend(operands.into_iter().filter(|&operand| operand != neutral));
        pool[start..].sort_unstable();
        let folded = match pool[start..] {
            [] => neutral,
            // Constants sort first.
            [first, ..] if first == decisive => decisive,
            [only] => only,
            [first, .., last] if first == last => first,
            _ => return self.intern(op, start),
        };
        pool.truncate(start);
        folded
    }

    /// The node whose operands were just pushed from `start`; they are taken back if it exists.
    fn intern(&mut self, op: Op, start: usize) -> NodeId {
        let (wanted, first_own) =
            ((op, &self.own.operands[start..]), self.shared.nodes.len() as u32);
        let hash = FxBuildHasher.hash_one(wanted);
        let may_be_shared = wanted.1.last().is_some_and(|last| last.0 < first_own);
        let shared = may_be_shared.then(|| self.shared.find(hash, wanted)).flatten();
        if let Some(known) = shared.or_else(|| Some(first_own + self.own.find(hash, wanted)?)) {
            self.own.operands.truncate(start);
            return NodeId(known);
        }
        let Layer { nodes, operands, combined } = &mut self.own;
        let at = nodes.len() as u32;
        nodes.push(Node { op, start: start as u32, end: operands.len() as u32 });
        if let Some(combined) = combined.get_mut() {
            let rehash = |&at: &u32| FxBuildHasher.hash_one(nodes[at as usize].parts(operands));
            combined.insert_unique(hash, at, rehash);
        }
        NodeId(first_own + at)
    }
}

impl Layer {
    #[inline]
    fn parts(&self, at: usize) -> (Op, &[NodeId]) {
        self.nodes[at].parts(&self.operands)
    }

    fn find(&self, hash: u64, wanted: (Op, &[NodeId])) -> Option<u32> {
        let combined = self.combined.get_or_init(|| {
            let hash = |&at: &u32| FxBuildHasher.hash_one(self.parts(at as usize));
            let mut combined = HashTable::with_capacity(self.nodes.len());
            for (at, _) in (0..).zip(&self.nodes).filter(|(_, node)| node.op != Op::Input) {
                combined.insert_unique(hash(&at), at, hash);
            }
            combined
        });
        combined.find(hash, |&at| self.parts(at as usize) == wanted).copied()
    }
}

impl Node {
    const INPUT: Self = Self { op: Op::Input, start: 0, end: 0 };

    #[inline]
    fn parts(self, pool: &[NodeId]) -> (Op, &[NodeId]) {
        (self.op, &pool[self.start as usize..self.end as usize])
    }
}
