//! A knowledge base's rules, compiled.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::denials::Widened;
use super::factoring::Remembered;
use super::gaps::{Gatherer, Uncertain, marked};
use super::graph::{Graph, NodeId};
use super::inherit::{Flow, Flows, Tree};
use super::people::{Member, People};
use super::rule_set::{ChunkRuleSet, RuleSet, RuleSetIx, RuleSets};
use super::rules::{NamedRules, RuleCompiler};
use crate::model::{Chunk, DocIx, Gap, KnowledgeBase, Name, Problem, Stored, Touched, UserIx};
use crate::support::packed::as_json;
use crate::support::{Cancelled, Progress};

/// How many records are compiled between two reports of progress.
const STEP: usize = 1 << 12;

/// Immutable. The matrix is never stored: rows, columns and cells are worked out when asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Policy {
    #[serde(skip)]
    pub(super) kb: Arc<KnowledgeBase>,
    pub(super) graph: Graph,
    pub(super) people: Arc<People>,
    pub(super) tree: Arc<Tree>,
    pub(super) named: NamedRules,
    pub(super) widened: Widened,
    pub(super) flows: Flows,
    pub(super) rule_sets: RuleSets,
    /// By rule set: the node that is true for those who see its items.
    pub(super) visible: Vec<NodeId>,
    /// The plan that works out every node in `visible`.
    pub(super) visible_plan: Vec<NodeId>,
    /// By item.
    pub(super) rule_set_of: Vec<RuleSetIx>,
    problems: Arc<Vec<Problem>>,
    #[serde(with = "as_json")]
    pub(super) gaps: Arc<[Gap]>,
    pub(super) accepted_gaps: Arc<BTreeMap<Name, Name>>,
    #[serde(skip)]
    pub(super) factoring: Remembered,
}

impl Policy {
    pub fn compile(kb: Arc<KnowledgeBase>, progress: &Progress) -> Result<Self, Cancelled> {
        Self::compile_accepting(kb, Arc::default(), progress)
    }

    fn compile_accepting(
        kb: Arc<KnowledgeBase>,
        accepted_gaps: Arc<BTreeMap<Name, Name>>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        progress.begin("Compiling rules", kb.docs.len() + kb.item_count())?;
        let mut graph = Graph::default();
        let mut policy = Self {
            people: Arc::new(People::compile(&kb, &mut graph)),
            graph,
            tree: Arc::new(Tree::new(&kb)),
            named: NamedRules::default(),
            flows: Flows::new(kb.docs.len()),
            rule_sets: RuleSets::default(),
            visible: Vec::new(),
            visible_plan: Vec::new(),
            rule_set_of: vec![RuleSetIx(0); kb.item_count()],
            problems: Arc::default(),
            gaps: Arc::default(),
            accepted_gaps,
            widened: Widened::default(),
            factoring: Remembered::default(),
            kb,
        };
        let mut every_doc = FixedBitSet::with_capacity(policy.kb.docs.len());
        every_doc.insert_range(..);
        progress.check()?;
        let (mut problems, uncertain) = policy.compile_docs(&every_doc, progress)?;
        policy.graph.share();
        policy.flows.share();
        policy.rule_sets.share();
        problems.extend(policy.kb.problems.iter().chain(&policy.people.problems).cloned());
        problems.extend(policy.tree.problems());
        problems.sort_by(|a, b| {
            (a.origin.place(), a.severity, &a.message).cmp(&(
                b.origin.place(),
                b.severity,
                &b.message,
            ))
        });
        problems.dedup_by(|a, b| a == b && a.origin.place() == b.origin.place());
        policy.settle_gaps(policy.kb.gaps.clone(), &problems, uncertain);
        policy.problems = Arc::new(problems);
        Ok(policy)
    }

    /// Makes this the policy of `kb`, which is its knowledge base after edits that touched `touched`.
    /// Only what they reach is compiled again, and the problems stay those of the files.
    pub fn after(
        mut self,
        kb: Arc<KnowledgeBase>,
        touched: &[Touched],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        if touched.contains(&Touched::Content) {
            return Self::compile_accepting(kb, self.accepted_gaps, progress);
        }
        (self.kb, self.factoring) = (kb, Remembered::default());
        if touched.contains(&Touched::Groups) {
            let people = People::compile(&self.kb, &mut self.graph);
            // Equal nodes are stored once, so unchanged nesting gives the very same nodes.
            if people.groups.as_slice() != self.people.groups.as_slice()
                || people.members != self.people.members
                || !self.widened.is_empty()
            {
                return Self::compile_accepting(self.kb, self.accepted_gaps, progress);
            }
            self.people = Arc::new(people);
        }
        let mut changed = FixedBitSet::with_capacity(self.kb.docs.len());
        for touched in touched {
            match *touched {
                Touched::Access(doc) => changed.insert(doc.index()),
                Touched::User(user) => {
                    Arc::make_mut(&mut self.people).refresh(&self.kb, user, &mut self.graph)
                }
                Touched::Groups | Touched::Content => {}
            }
        }
        if !changed.is_clear() {
            let (problems, uncertain) = self.compile_docs(&changed, progress)?;
            self.settle_gaps(self.gaps.to_vec(), &problems, uncertain);
        }
        Ok(self)
    }

    /// Gives one that was read from a store the very knowledge base that it was stored with.
    pub fn with_kb(self, kb: Arc<KnowledgeBase>) -> Self {
        Self { kb, ..self }
    }

    pub fn kb(&self) -> &Arc<KnowledgeBase> {
        &self.kb
    }

    /// Everything wrong with the input, by file and line.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Those that the readers recorded, and one for each error, doubtful deny, unknown rule and
    /// incomplete group that a rule rests on. Open ones come first.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The same policy, in which these gaps alone are accepted, each for its reason.
    pub fn accepting(&self, accepted: BTreeMap<Name, Name>) -> Self {
        let gaps = marked(self.gaps.to_vec(), &accepted);
        Self { gaps, accepted_gaps: accepted.into(), ..self.clone() }
    }

    /// Every group that exists, in id order.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &Name> {
        self.people.groups.iter()
    }

    /// The groups that `user` is surely in, nesting included, in id order.
    pub fn groups_of(&self, user: UserIx) -> Vec<&Name> {
        let mut groups: Vec<_> = self
            .people
            .reach(&self.kb, user)
            .into_keys()
            .map(|group| &self.people.groups[group])
            .collect();
        groups.sort();
        groups
    }

    /// The groups that name `user` themselves.
    pub fn direct_groups_of(&self, user: UserIx) -> impl Iterator<Item = &Name> {
        self.people
            .groups_naming(&Member::User(user))
            .iter()
            .map(|&(group, _)| &self.people.groups[group])
    }

    /// Sets of groups that contain one another.
    pub fn group_cycles(&self) -> &[Vec<Name>] {
        &self.people.cycles
    }

    /// The doc, then its parent, and so on to the root. It always ends.
    pub fn lineage(&self, doc: DocIx) -> impl Iterator<Item = DocIx> + '_ {
        self.tree.lineage(doc)
    }

    fn settle_gaps(&mut self, known: Vec<Gap>, problems: &[Problem], met: Uncertain) {
        let gaps = Gatherer { kb: &self.kb, people: &self.people }.gather(known, problems, met);
        self.gaps = marked(gaps, &self.accepted_gaps);
    }

    /// Compiles the `edited` docs, everything below them, and the rule sets of their items.
    fn compile_docs(
        &mut self,
        edited: &FixedBitSet,
        progress: &Progress,
    ) -> Result<(Vec<Problem>, Uncertain), Cancelled> {
        let kb = self.kb.clone();
        let has_tenants = kb.users.iter().any(|user| user.tenant.is_some());
        let is_first = self.rule_sets.len() == 0 && self.named.is_empty();
        let mut rules = RuleCompiler::new(&kb, &self.people, &mut self.graph, &mut self.named);
        if is_first {
            rules.rules_table();
        }
        let mut changed = edited.clone();
        for docs in self.tree.order.chunks(STEP) {
            for &doc in docs {
                let parent = self.tree.parent(doc);
                if changed[doc.index()] {
                    self.flows.look_at(doc, kb.doc(doc), parent);
                } else if parent.is_some_and(|parent| changed[parent.index()]) {
                    changed.insert(doc.index());
                } else {
                    continue;
                }
                if let Some(parent) = parent.filter(|_| self.flows.is_plain(doc)) {
                    self.flows.pass_down(doc, parent);
                    continue;
                }
                let above = parent.map(|parent| &self.flows[parent.index()]);
                let flow = Flow::compile(doc, &self.tree, above, has_tenants, &mut rules);
                self.flows.set(doc, flow, parent);
            }
            progress.advance(docs.len())?;
        }
        let uncertain = Uncertain { denials: rules.denials.gaps, ..rules.uncertain };
        let mut problems = rules.problems;
        self.widened.extend(rules.widened);
        self.compile_items(&changed, &mut problems, progress)?;
        Ok((problems, uncertain))
    }

    /// The rule sets of every chunk, and of the `changed` docs.
    fn compile_items(
        &mut self,
        changed: &FixedBitSet,
        problems: &mut Vec<Problem>,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let (kb, known_rule_sets) = (self.kb.clone(), self.rule_sets.len());
        let mut of_plain_docs = FxHashMap::default();
        for item in kb.item_ixs() {
            progress.advance_at(item.index())?;
            self.rule_set_of[item.index()] = match kb.stored(item) {
                Stored::Doc(doc) if !changed[doc.index()] => continue,
                Stored::Doc(doc) if self.flows.is_plain(doc) => {
                    *of_plain_docs.entry(self.flows.number(doc)).or_insert_with(|| {
                        let rule_set = self.doc_rule_set(doc);
                        self.number(rule_set)
                    })
                }
                Stored::Doc(doc) => {
                    let rule_set = self.doc_rule_set(doc);
                    self.number(rule_set)
                }
                Stored::Chunk(at) => {
                    let chunk = &kb.chunks[at as usize];
                    let rule_set = self.chunk_rule_set(chunk, kb.doc_of(item), problems);
                    self.number(rule_set)
                }
            };
        }
        self.graph
            .extend_plan(&mut self.visible_plan, self.visible[known_rule_sets..].iter().copied());
        Ok(())
    }

    fn number(&mut self, rule_set: RuleSet) -> RuleSetIx {
        let (at, is_new) = self.rule_sets.insert(rule_set);
        if is_new {
            self.visible.push(rule_set.visible(&mut self.graph));
        }
        at
    }

    fn doc_rule_set(&mut self, doc: DocIx) -> RuleSet {
        RuleSet::of_doc(&self.kb.doc(doc).access, &self.flows[doc.index()], &mut self.graph)
    }

    fn chunk_rule_set(
        &mut self,
        chunk: &Chunk,
        document: Option<DocIx>,
        problems: &mut Vec<Problem>,
    ) -> RuleSet {
        let mut own = ChunkRuleSet::of(chunk, &self.kb, &mut self.graph);
        if document.is_none() && !self.kb.no_docs_table {
            problems.push(missing_document(chunk));
            own.sound = false;
        }
        RuleSet { chunk: own, ..document.map_or(RuleSet::OPEN, |doc| self.doc_rule_set(doc)) }
    }
}

pub(super) fn missing_document(chunk: &Chunk) -> Problem {
    chunk.origin.error(match &chunk.document {
        Some(document) => format!("the docs table lacks {document:?}, the document of chunk {:?}; add it or correct the id", chunk.id),
        None => format!("chunk {:?} names no document; give it one from the docs table", chunk.id),
    })
}
