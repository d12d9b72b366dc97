//! The tree of documents, and what flows down it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::graph::{Bounds, NodeId, Trait};
use super::rules::{Admits, Compiled, RuleCompiler, Sense};
use crate::model::{Access, Doc, DocIx, Flaw, Inherit, KnowledgeBase, Problem};

#[derive(Serialize, Deserialize)]
pub struct Tree {
    /// `None` for a root, and for a doc whose parent is missing or in a cycle.
    parents: Vec<Option<DocIx>>,
    /// Every doc, after its parent.
    pub order: Vec<DocIx>,
    broken: FxHashMap<DocIx, Arc<Problem>>,
}

/// Each doc's [`Flow`]. Most docs add nothing to their parent's, and share it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Flows {
    /// By doc: a position in `shared`, and on into `own`.
    of: Vec<u32>,
    /// Those that were there when it was first compiled, which a copy does not copy.
    shared: Arc<Vec<Flow>>,
    own: Vec<Flow>,
    /// By doc: it has a parent, and no rule or error of its own, so its record need not be read.
    is_plain: Vec<bool>,
}

/// The rules in effect on a doc, which its children build on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// `None` if neither it nor anything it inherits from has an `allow` or a `rule`.
    pub grants: Option<Admits>,
    pub deny: Bounds,
    pub confidential: bool,
    pub tenant: NodeId,
    pub flaw: Flaw,
    /// An error at or above it that leaves its tenant in doubt; a `replace` does not cut tenants off.
    tenant_flaw: Flaw,
}

impl Tree {
    pub fn new(kb: &KnowledgeBase) -> Self {
        let mut tree = Self {
            parents: Vec::with_capacity(kb.docs.len()),
            order: Vec::new(),
            broken: FxHashMap::default(),
        };
        let mut found = FxHashMap::default();
        for (at, doc) in (0..).zip(&kb.docs) {
            let parent = doc.parent.as_ref().and_then(|id| {
                let parent = *found.entry(id).or_insert_with(|| kb.doc_by_id(id));
                if parent.is_none() {
                    let message = format!(
                        "the parent {id:?} of {:?} is missing; add it or correct the id",
                        doc.id
                    );
                    tree.broken.insert(DocIx(at), Arc::new(doc.origin.error(message)));
                }
                parent
            });
            tree.parents.push(parent);
        }
        tree.sort(kb);
        tree
    }

    pub fn parent(&self, doc: DocIx) -> Option<DocIx> {
        self.parents[doc.index()]
    }

    /// The doc, then its parent, and so on to the root.
    pub fn lineage(&self, doc: DocIx) -> impl Iterator<Item = DocIx> + '_ {
        std::iter::successors(Some(doc), |&doc| self.parent(doc))
    }

    pub fn problems(&self) -> impl Iterator<Item = Problem> + '_ {
        self.broken.values().map(|problem| Problem::clone(problem))
    }

    fn sort(&mut self, kb: &KnowledgeBase) {
        const UNSEEN: u32 = u32::MAX;
        let mut seen_from = vec![UNSEEN; kb.docs.len()];
        let mut climb = Vec::new();
        for start in 0..kb.docs.len() as u32 {
            let mut next = Some(DocIx(start));
            while let Some(doc) = next.filter(|doc| seen_from[doc.index()] == UNSEEN) {
                seen_from[doc.index()] = start;
                climb.push(doc);
                next = self.parent(doc);
            }
            if let Some(again) = next.filter(|doc| seen_from[doc.index()] == start) {
                for &at in climb.iter().skip_while(|&&doc| doc != again) {
                    let doc = kb.doc(at);
                    let message = format!(
                        "{:?} is its own ancestor; correct one parent in the cycle",
                        doc.id
                    );
                    self.broken.insert(at, Arc::new(doc.origin.error(message)));
                    self.parents[at.index()] = None;
                }
            }
            self.order.extend(climb.drain(..).rev());
        }
    }
}

impl Flows {
    pub fn new(docs: usize) -> Self {
        let own = vec![Flow::NOTHING];
        Self { of: vec![0; docs], shared: Arc::default(), own, is_plain: vec![false; docs] }
    }

    pub fn share(&mut self) {
        if self.shared.is_empty() {
            self.shared = Arc::new(std::mem::take(&mut self.own));
        }
    }

    pub fn is_plain(&self, doc: DocIx) -> bool {
        self.is_plain[doc.index()]
    }

    /// Takes in a doc's record, which is new or has changed.
    pub fn look_at(&mut self, at: DocIx, doc: &Doc, parent: Option<DocIx>) {
        self.is_plain[at.index()] =
            parent.is_some() && doc.flaw.is_none() && doc.access == Access::default();
    }

    /// Docs with the same number have the same flow.
    pub fn number(&self, doc: DocIx) -> u32 {
        self.of[doc.index()]
    }

    pub fn distinct(&self) -> impl Iterator<Item = &Flow> {
        self.shared.iter().chain(&self.own)
    }

    pub fn pass_down(&mut self, doc: DocIx, parent: DocIx) {
        self.of[doc.index()] = self.of[parent.index()];
    }

    pub fn set(&mut self, doc: DocIx, flow: Flow, parent: Option<DocIx>) {
        let inherited = parent.map_or(0, |parent| self.of[parent.index()]);
        self.of[doc.index()] = if *self.numbered(inherited) == flow {
            inherited
        } else {
            self.own.push(flow);
            (self.shared.len() + self.own.len()) as u32 - 1
        };
    }

    fn numbered(&self, number: u32) -> &Flow {
        let at = number as usize;
        self.shared.get(at).unwrap_or_else(|| &self.own[at - self.shared.len()])
    }
}

impl std::ops::Index<usize> for Flows {
    type Output = Flow;

    fn index(&self, doc: usize) -> &Flow {
        self.numbered(self.of[doc])
    }
}

impl Flow {
    const NOTHING: Self = Self {
        grants: None,
        deny: Bounds::NOBODY,
        confidential: false,
        tenant: NodeId::ALWAYS,
        flaw: None,
        tenant_flaw: None,
    };

    /// `has_tenants` says whether any user has one; if none does, no tenant can be in doubt.
    pub fn compile(
        at: DocIx,
        tree: &Tree,
        parent: Option<&Self>,
        has_tenants: bool,
        rules: &mut RuleCompiler,
    ) -> Self {
        let doc = rules.kb.doc(at);
        let access = &doc.access;
        let own_flaw = doc.flaw.clone().or_else(|| tree.broken.get(&at).cloned());
        let inherited = parent.filter(|_| access.inherit != Inherit::Replace);
        let grants = grants_on(doc, inherited, rules);
        let deny = rules.deny(&access.deny, &doc.origin);
        let denies = [deny.admits.by_link, inherited.map_or(Bounds::NOBODY, |above| above.deny)];
        let (tenant, doubt) = match (&access.tenant, parent) {
            (Some(tenant), _) => (rules.graph.has(Trait::Tenant(tenant.clone())), None),
            (None, Some(parent)) => (parent.tenant, parent.tenant_flaw.clone()),
            (None, None) => (NodeId::ALWAYS, None),
        };
        let tenant_flaw = own_flaw.clone().or(doubt).filter(|_| has_tenants);
        Self {
            deny: rules.graph.any_bounds(denies.into_iter()),
            confidential: access.confidential || inherited.is_some_and(|above| above.confidential),
            tenant,
            flaw: own_flaw
                .or(deny.flaw)
                .or_else(|| grants.as_ref()?.flaw.clone())
                .or_else(|| inherited?.flaw.clone())
                .or_else(|| tenant_flaw.clone()),
            grants: grants.map(|grants| grants.admits),
            tenant_flaw,
        }
    }
}

fn grants_on(doc: &Doc, inherited: Option<&Flow>, rules: &mut RuleCompiler) -> Option<Compiled> {
    if let Some(rule) = &doc.access.rule {
        if doc.access.allow.is_some() {
            let message = format!(
                "{:?} has a rule, so its allow is not used; merge it into the rule",
                doc.id
            );
            rules.problems.push(doc.origin.warning(message));
        }
        return Some(rules.rule(rule, Sense::Admitting, &doc.origin));
    }
    let above = |admits| Compiled { admits, flaw: None };
    let Some(allow) = &doc.access.allow else { return inherited?.grants.map(above) };
    let own = rules.allow(allow, &doc.origin);
    let Some(inherited) = inherited else { return Some(own) };
    let both = [own, above(inherited.grants.unwrap_or(Admits::NOBODY))];
    Some(if doc.access.inherit == Inherit::Restrict { rules.all(&both) } else { rules.any(&both) })
}
