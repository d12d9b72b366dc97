//! Everything that decides one item, as graph nodes. Items with the same rules share a rule set.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::Verdict;
use super::graph::{Bounds, Graph, NodeId, Trait};
use super::inherit::Flow;
use super::rules::Admits;
use crate::model::{Access, Chunk, KnowledgeBase, caseless};

/// How many of [`RuleSet::checks`] come from the chunk, before those of its document.
pub const CHUNK_CHECKS: usize = 6;

/// Items with the same rule set have the same column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RuleSetIx(pub u32);

impl RuleSetIx {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Each rule set once, by number. A copy shares those that were there when it was first compiled.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RuleSets {
    shared: Arc<IndexSet<RuleSet, FxBuildHasher>>,
    own: IndexSet<RuleSet, FxBuildHasher>,
}

impl RuleSets {
    pub fn len(&self) -> usize {
        self.shared.len() + self.own.len()
    }

    /// Its number, and whether it is new.
    pub fn insert(&mut self, rule_set: RuleSet) -> (RuleSetIx, bool) {
        let (at, is_new) = match self.shared.get_index_of(&rule_set) {
            Some(at) => (at, false),
            None => {
                let (at, is_new) = self.own.insert_full(rule_set);
                (self.shared.len() + at, is_new)
            }
        };
        (RuleSetIx(at as u32), is_new)
    }

    pub fn share(&mut self) {
        if self.shared.is_empty() {
            self.shared = Arc::new(std::mem::take(&mut self.own));
        }
    }
}

impl std::ops::Index<usize> for RuleSets {
    type Output = RuleSet;

    #[inline]
    fn index(&self, at: usize) -> &RuleSet {
        at.checked_sub(self.shared.len()).map_or_else(|| &self.shared[at], |at| &self.own[at])
    }
}

/// Each node is true for the users who pass that check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleSet {
    pub chunk: ChunkRuleSet,
    pub sound: bool,
    pub tenant: NodeId,
    pub deny: Bounds,
    pub clearance: NodeId,
    pub grants: Option<Admits>,
    pub region: NodeId,
    pub in_force: NodeId,
    pub unexpired: NodeId,
}

/// The checks that a chunk passes before it takes its document's verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChunkRuleSet {
    pub sound: bool,
    pub tenant: NodeId,
    pub kept: bool,
    pub published: bool,
    pub current: bool,
    pub department: NodeId,
}

impl RuleSet {
    /// Admits everyone: the document of a chunk when there is no docs table.
    pub const OPEN: Self = Self {
        chunk: ChunkRuleSet::OPEN,
        sound: true,
        tenant: NodeId::ALWAYS,
        deny: Bounds::NOBODY,
        clearance: NodeId::ALWAYS,
        grants: Some(Admits::exactly(Bounds::exactly(NodeId::ALWAYS))),
        region: NodeId::ALWAYS,
        in_force: NodeId::ALWAYS,
        unexpired: NodeId::ALWAYS,
    };

    pub fn of_doc(access: &Access, flow: &Flow, graph: &mut Graph) -> Self {
        let region = access.region.as_deref().map(caseless).filter(|region| region != "all");
        let too_early = access.effective.map_or(NodeId::NEVER, |effective| graph.before(effective));
        Self {
            chunk: ChunkRuleSet::OPEN,
            sound: flow.flaw.is_none(),
            tenant: flow.tenant,
            deny: flow.deny,
            clearance: if flow.confidential { graph.has(Trait::Cleared) } else { NodeId::ALWAYS },
            grants: flow.grants,
            region: region.map_or(NodeId::ALWAYS, |region| graph.has(Trait::Region(region))),
            in_force: graph.not(too_early),
            unexpired: access.expires.map_or(NodeId::ALWAYS, |expires| graph.before(expires)),
        }
    }

    /// One node for "nothing stands in the way", so that a mask reads one value an item.
    pub fn visible(&self, graph: &mut Graph) -> NodeId {
        let chunk = self.chunk;
        let intact = self.sound && chunk.sound && chunk.kept && chunk.published && chunk.current;
        let undenied = graph.not(self.deny.possibly);
        let granted = self.admits().outright.surely;
        graph.all([
            NodeId::constant(intact),
            chunk.tenant,
            chunk.department,
            self.tenant,
            undenied,
            self.clearance,
            granted,
            self.region,
            self.in_force,
            self.unexpired,
        ])
    }

    /// Every node that [`Self::checks`] reads.
    pub fn nodes(&self) -> [NodeId; 13] {
        let Admits { outright, by_link } = self.admits();
        [
            self.chunk.tenant,
            self.chunk.department,
            self.tenant,
            self.deny.surely,
            self.deny.possibly,
            self.clearance,
            outright.surely,
            outright.possibly,
            by_link.surely,
            by_link.possibly,
            self.region,
            self.in_force,
            self.unexpired,
        ]
    }

    /// The same checks on other nodes.
    pub fn with_nodes(self, mut node: impl FnMut(NodeId) -> NodeId) -> Self {
        let Self { chunk, sound, tenant, deny, clearance, grants, region, in_force, unexpired } =
            self;
        let mut bounds =
            |it: Bounds| Bounds { surely: node(it.surely), possibly: node(it.possibly) };
        let deny = bounds(deny);
        let grants =
            grants.map(|it| Admits { outright: bounds(it.outright), by_link: bounds(it.by_link) });
        let [tenant, clearance, region, in_force, unexpired] =
            [tenant, clearance, region, in_force, unexpired].map(&mut node);
        let chunk = ChunkRuleSet {
            tenant: node(chunk.tenant),
            department: node(chunk.department),
            ..chunk
        };
        Self { chunk, sound, tenant, deny, clearance, grants, region, in_force, unexpired }
    }

    /// The item's rows of the verdict table, in order, each with the users whom it stops.
    #[inline]
    pub fn checks(&self, value: impl Fn(NodeId) -> u64) -> [(Verdict, u64); 17] {
        let unless = |passes: bool| if passes { 0 } else { u64::MAX };
        let Admits { outright, by_link } = self.admits();
        let surely_denied =
            value(self.deny.surely) | !value(self.clearance) | !value(by_link.possibly);
        let in_doubt = value(self.deny.possibly)
            | !value(by_link.surely)
            | (value(outright.surely) ^ value(outright.possibly));
        [
            (Verdict::Unresolved, unless(self.chunk.sound)),
            (Verdict::Tenant, !value(self.chunk.tenant)),
            (Verdict::Deleted, unless(self.chunk.kept)),
            (Verdict::Unpublished, unless(self.chunk.published)),
            (Verdict::Revision, unless(self.chunk.current)),
            (Verdict::Department, !value(self.chunk.department)),
            (Verdict::Unresolved, unless(self.sound)),
            (Verdict::Tenant, !value(self.tenant)),
            (Verdict::Unresolved, in_doubt & !surely_denied),
            (Verdict::Deny, value(self.deny.surely)),
            (Verdict::Confidential, !value(self.clearance)),
            (Verdict::Unlabelled, unless(self.grants.is_some())),
            (Verdict::NotGranted, !value(by_link.possibly) & !unless(self.grants.is_some())),
            (Verdict::LinkOnly, value(by_link.surely) & !value(outright.possibly)),
            (Verdict::Region, !value(self.region)),
            (Verdict::NotInForce, !value(self.in_force)),
            (Verdict::Expired, !value(self.unexpired)),
        ]
    }

    pub fn may_be_unresolved(&self) -> bool {
        let Admits { outright, by_link } = self.admits();
        let is_open = [self.deny, outright, by_link].iter().any(|it| it.surely != it.possibly);
        is_open || !self.sound || !self.chunk.sound
    }

    fn admits(&self) -> Admits {
        self.grants.unwrap_or(Admits::NOBODY)
    }
}

impl ChunkRuleSet {
    const OPEN: Self = Self {
        sound: true,
        tenant: NodeId::ALWAYS,
        kept: true,
        published: true,
        current: true,
        department: NodeId::ALWAYS,
    };

    pub fn of(chunk: &Chunk, kb: &KnowledgeBase, graph: &mut Graph) -> Self {
        let applies = kb.chunk_checks;
        let mut must_have = |applies: bool, quality: Option<Trait>| match (applies, quality) {
            (false, _) => NodeId::ALWAYS,
            (true, Some(quality)) => graph.has(quality),
            (true, None) => NodeId::NEVER,
        };
        let published = chunk.document.as_ref().and_then(|document| kb.published.get(document));
        Self {
            sound: chunk.flaw.is_none(),
            tenant: must_have(applies.tenant, chunk.tenant.clone().map(Trait::Tenant)),
            kept: !(applies.deleted && chunk.deleted),
            published: !applies.unpublished || chunk.state.as_deref() == Some("published"),
            current: !applies.revision
                || (published.is_some() && published == chunk.revision.as_ref()),
            department: must_have(
                applies.department,
                chunk.department.clone().map(Trait::Department),
            ),
        }
    }
}
