//! The shared rule graph: Boolean nodes, each stored once, operands before their users.
//!
//! Good at answering 64 users in one pass and at sharing inherited rules. It keeps no names or
//! places, so it cannot say why: `explain` reads those from the model.

use std::hash::BuildHasher;
use std::ops::{BitAnd, BitOr, Not};

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::{Name, UserIx};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

/// Something that is true of a user, and so an input of the graph.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub surely: NodeId,
    pub possibly: NodeId,
}

#[derive(Debug, Clone)]
pub struct Graph {
    nodes: Vec<Node>,
    operands: Vec<NodeId>,
    combined: HashTable<NodeId>,
    traits: FxHashMap<Trait, NodeId>,
    deadlines: FxHashMap<Timestamp, NodeId>,
}

#[derive(Debug, Clone, Copy)]
struct Node {
    op: Op,
    start: u32,
    end: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Op {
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
        Self {
            nodes: vec![Node::INPUT; 2],
            operands: Vec::new(),
            combined: HashTable::new(),
            traits: FxHashMap::default(),
            deadlines: FxHashMap::default(),
        }
    }
}

impl Graph {
    pub fn has(&mut self, quality: Trait) -> NodeId {
        *self.traits.entry(quality).or_insert_with(|| push(&mut self.nodes, Node::INPUT))
    }

    /// True while now is before `deadline`.
    pub fn before(&mut self, deadline: Timestamp) -> NodeId {
        *self.deadlines.entry(deadline).or_insert_with(|| push(&mut self.nodes, Node::INPUT))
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
                self.operands.push(operand);
                self.intern(Op::Not, self.operands.len() - 1)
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
        let mut values = vec![T::default(); self.nodes.len()];
        values[NodeId::ALWAYS.index()] = !T::default();
        for (_, node) in self.deadlines.iter().filter(|&(&deadline, _)| now < deadline) {
            values[node.index()] = !T::default();
        }
        values
    }

    /// Adds to `plan` the nodes to work out, in order, to learn the values of `roots` too.
    pub fn extend_plan(&self, plan: &mut Vec<NodeId>, roots: impl IntoIterator<Item = NodeId>) {
        let mut planned = FixedBitSet::with_capacity(self.nodes.len());
        planned.extend(plan.iter().map(|id| id.index()));
        let mut needed = planned.clone();
        let mut pending = Vec::new();
        for root in roots {
            pending.push(root);
            while let Some(id) = pending.pop() {
                let node = self.nodes[id.index()];
                if node.op != Op::Input && !needed.put(id.index()) {
                    pending.extend(node.operands(&self.operands));
                }
            }
        }
        needed.difference_with(&planned);
        plan.extend(needed.ones().map(|index| NodeId(index as u32)));
    }

    pub fn evaluate<T: Truth>(&self, plan: &[NodeId], values: &mut [T]) {
        let nobody = T::default();
        for id in plan {
            let node = self.nodes[id.index()];
            let operands =
                node.operands(&self.operands).iter().map(|operand| values[operand.index()]);
            values[id.index()] = match node.op {
                Op::Any => operands.fold(nobody, T::bitor),
                Op::All => operands.fold(!nobody, T::bitand),
                Op::Not => !operands.fold(nobody, T::bitor),
                Op::Input => continue,
            };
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
        let start = self.operands.len();
        self.operands.extend(operands.into_iter().filter(|&operand| operand != neutral));
        self.operands[start..].sort_unstable();
        let folded = match self.operands[start..] {
            [] => neutral,
            // Constants sort first.
            [first, ..] if first == decisive => decisive,
            [only] => only,
            [first, .., last] if first == last => first,
            _ => return self.intern(op, start),
        };
        self.operands.truncate(start);
        folded
    }

    /// The node whose operands were just pushed from `start`; they are taken back if it exists.
    fn intern(&mut self, op: Op, start: usize) -> NodeId {
        let Self { nodes, operands, combined, .. } = self;
        let wanted = (op, &operands[start..]);
        let hash = FxBuildHasher.hash_one(wanted);
        if let Some(&known) = combined.find(hash, |id| nodes[id.index()].key(operands) == wanted) {
            operands.truncate(start);
            return known;
        }
        let id = push(nodes, Node { op, start: start as u32, end: operands.len() as u32 });
        combined
            .insert_unique(hash, id, |id| FxBuildHasher.hash_one(nodes[id.index()].key(operands)));
        id
    }
}

impl Node {
    const INPUT: Self = Self { op: Op::Input, start: 0, end: 0 };

    fn operands(self, pool: &[NodeId]) -> &[NodeId] {
        &pool[self.start as usize..self.end as usize]
    }

    fn key(self, pool: &[NodeId]) -> (Op, &[NodeId]) {
        (self.op, self.operands(pool))
    }
}

fn push(nodes: &mut Vec<Node>, node: Node) -> NodeId {
    nodes.push(node);
    NodeId(nodes.len() as u32 - 1)
}
