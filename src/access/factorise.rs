//! Makes a [`Factoring`] of a policy's rules.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use jiff::Timestamp;

use super::factoring::{BroadIx, Factoring};
use super::graph::{Graph, NodeId, Op};
use super::{Policy, RuleSetIx};
use crate::support::Grouped;

/// A group is small if it has at most this many members, and at most a quarter of everyone.
const SMALL_GROUP: usize = 128;
const UNSEEN: NodeId = NodeId(u32::MAX);

struct Builder<'a> {
    source: &'a Graph,
    /// By group or input: how many people it has at most.
    sizes: Vec<u32>,
    small: u32,
    large: Vec<(NodeId, NodeId)>,
    small_groups: Vec<NodeId>,
    graph: Graph,
    broad_nodes: Vec<NodeId>,
    personal: FixedBitSet,
    readers: Vec<(NodeId, u32)>,
}

impl Policy {
    /// Of every rule set, group and folder. The legend, the roll-up, a review and masks share it.
    pub(super) fn whole_factoring(&self, now: Timestamp) -> Arc<Factoring> {
        let make = || {
            let members = self.people.members.iter().flat_map(|it| [it.surely, it.possibly]);
            let granted = self.flows.distinct().filter_map(|it| Some(it.grants?.outright.surely));
            let rule_sets = Vec::from_iter(self.rule_set_ixs());
            Arc::new(Factoring::new(self, &rule_sets, &Vec::from_iter(members.chain(granted)), now))
        };
        self.factoring.at(now, |it| it.factoring.clone()).get_or_init(make).clone()
    }

    /// The whole factoring if it is there, or if masks have by now cost as much as making it.
    pub(super) fn factoring_for_a_mask(&self, now: Timestamp) -> Option<Arc<Factoring>> {
        const WORTHWHILE: usize = 32;
        let is_due = self.factoring.at(now, |it| {
            it.masks += 1;
            it.masks == WORTHWHILE || it.factoring.get().is_some()
        });
        is_due.then(|| self.whole_factoring(now))
    }
}

impl Factoring {
    /// It costs only what `rule_sets` and `nodes` reach.
    pub fn new(policy: &Policy, rule_sets: &[RuleSetIx], nodes: &[NodeId], now: Timestamp) -> Self {
        let (source, mut plan, mut groups) = (&policy.graph, Vec::new(), Vec::new());
        let members = policy.people.members.iter().flat_map(|it| [it.surely, it.possibly]);
        source.extend_plan(&mut groups, members);
        let checked = rule_sets.iter().flat_map(|at| policy.rule_sets[at.index()].nodes());
        source.extend_plan(&mut plan, checked.chain(nodes.iter().copied()));

        let mut builder = Builder::new(policy, &groups, now);
        let is_group: FixedBitSet = groups.iter().map(|group| group.index()).collect();
        let (group_plan, rules): (Vec<_>, Vec<_>) =
            plan.into_iter().partition(|node| is_group.contains(node.index()));
        let mut operands = Vec::new();
        rules.into_iter().for_each(|node| builder.restate(node, &mut operands));
        for &node in nodes {
            builder.broad(node);
        }
        let (mut broad_sets, mut broad_of) =
            (IndexSet::default(), vec![None; policy.rule_sets.len()]);
        for at in rule_sets {
            let (reader, mut last) = (source.node_count() as u32 + at.0, NodeId::NEVER);
            let broad = policy.rule_sets[at.index()].with_nodes(|node| {
                let is_repeat = std::mem::replace(&mut last, node) == node;
                if is_repeat { builder.broad(node) } else { builder.read_by(node, reader) }
            });
            broad_of[at.index()] = Some(BroadIx(broad_sets.insert_full(broad).0 as u32));
        }

        let Builder { sizes, large, small_groups, graph, broad_nodes, personal, readers, .. } =
            builder;
        let mut plan = Vec::new();
        graph.extend_plan(&mut plan, (0..graph.node_count() as u32).map(NodeId));
        let readers = readers.iter().map(|&(node, reader)| (node.index(), reader));
        Self {
            group_plan,
            people_end: sizes.len(),
            large,
            small_groups,
            graph,
            plan,
            rule_sets: broad_sets,
            broad_nodes,
            broad_of,
            personal,
            readers: Grouped::new(source.node_count(), readers),
            items: OnceLock::new(),
        }
    }
}

impl<'a> Builder<'a> {
    fn new(policy: &'a Policy, groups: &[NodeId], now: Timestamp) -> Self {
        let (source, inputs) = (&policy.graph, policy.people.inputs.iter().flatten());
        let last = inputs.clone().chain(groups).max().unwrap_or(&NodeId::ALWAYS);
        let mut sizes = vec![0_u32; last.index() + 1];
        inputs.for_each(|input| sizes[input.index()] += 1);
        for &group in groups {
            let parts = source.parts(group).1.iter().map(|part| sizes[part.index()]);
            sizes[group.index()] = parts.fold(0, u32::saturating_add);
        }
        let mut broad_nodes = vec![UNSEEN; source.node_count()];
        broad_nodes[NodeId::NEVER.index()] = NodeId::NEVER;
        for node in source.still_ahead(now).chain([NodeId::ALWAYS]) {
            broad_nodes[node.index()] = NodeId::ALWAYS;
        }
        Self {
            source,
            sizes,
            small: SMALL_GROUP.min(policy.kb.users.len() / 4) as u32,
            large: Vec::new(),
            small_groups: Vec::new(),
            graph: Graph::default(),
            broad_nodes,
            personal: FixedBitSet::with_capacity(source.node_count()),
            readers: Vec::new(),
        }
    }

    /// Rules are restated in order, so a node that was not seen is a group or an input.
    fn broad(&mut self, node: NodeId) -> NodeId {
        if self.broad_nodes[node.index()] == UNSEEN {
            self.broad_nodes[node.index()] = match self.sizes.get(node.index()) {
                None | Some(0) => NodeId::NEVER,
                Some(&size) if size <= self.small => {
                    self.personal.insert(node.index());
                    self.small_groups
                        .extend((self.source.parts(node).0 != Op::Input).then_some(node));
                    NodeId::NEVER
                }
                Some(_) => {
                    let input = self.graph.input();
                    self.large.push((node, input));
                    input
                }
            };
        }
        self.broad_nodes[node.index()]
    }

    fn read_by(&mut self, node: NodeId, reader: u32) -> NodeId {
        let broad = self.broad(node);
        if self.personal[node.index()] {
            self.readers.push((node, reader));
        }
        broad
    }

    fn restate(&mut self, node: NodeId, restated: &mut Vec<NodeId>) {
        let ((op, operands), known) = (self.source.parts(node), self.readers.len());
        restated.extend(operands.iter().map(|&operand| self.read_by(operand, node.0)));
        restated.sort_unstable();
        restated.dedup();
        self.personal.set(node.index(), self.readers.len() > known);
        self.broad_nodes[node.index()] = match op {
            Op::Any | Op::Input => self.graph.any(restated.iter().copied()),
            Op::All => self.graph.all(restated.iter().copied()),
            Op::Not => self.graph.not(restated[0]),
        };
        restated.clear();
    }
}
