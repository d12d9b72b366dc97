//! The rules, split into what goes by large groups and the exceptions that few people have.
//!
//! Leave out every grant and deny to one person or a small group, and a quarter of a million rule
//! sets become a few hundred *broad* ones. What was left out concerns few people, so it can be
//! followed from each of them to the rule sets that it reaches. Nothing is approximated: which
//! groups count as small changes only the time.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;

use super::graph::{Graph, NodeId};
use super::rule_set::RuleSet;
use crate::support::Grouped;

/// The number of a broad rule set. Rule sets that share one differ only in their exceptions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BroadIx(pub u32);

pub struct Factoring {
    /// Works out the groups that the rules reach, in the policy's own graph.
    pub group_plan: Vec<NodeId>,
    /// Every group, and every input that a user has, is a node below this.
    pub people_end: usize,
    /// Each large group or common trait, and its input in `graph`.
    pub large: Vec<(NodeId, NodeId)>,
    pub small_groups: Vec<NodeId>,
    /// The broad rules.
    pub graph: Graph,
    pub plan: Vec<NodeId>,
    pub rule_sets: IndexSet<RuleSet, FxBuildHasher>,
    /// By node of the policy: what it is in `graph`, where every small group is empty.
    pub broad_nodes: Vec<NodeId>,
    /// By rule set of the policy.
    pub broad_of: Vec<Option<BroadIx>>,
    /// The nodes of the policy that rest on a small group or on one person.
    pub personal: FixedBitSet,
    /// By personal node: the nodes that read it, and the rule sets, which are numbered after them.
    pub readers: Grouped<u32>,
    /// By rule set and by broad rule set: its items. Only masks need them.
    pub items: OnceLock<[Grouped<u32>; 2]>,
}

/// The factoring of a whole policy at the time that was last asked about. A copy starts empty.
#[derive(Default)]
pub struct Remembered(Mutex<Option<AtTime>>);

pub struct AtTime {
    now: Timestamp,
    /// How many have been asked for.
    pub masks: usize,
    pub factoring: Arc<OnceLock<Arc<Factoring>>>,
}

impl BroadIx {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Remembered {
    pub fn at<T>(&self, now: Timestamp, look: impl FnOnce(&mut AtTime) -> T) -> T {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|it| it.now != now);
        look(last.get_or_insert_with(|| AtTime { now, masks: 0, factoring: Arc::default() }))
    }
}

impl Clone for Remembered {
    fn clone(&self) -> Self {
        Self::default()
    }
}
