//! A pack while it is being read: its facts, where each came from, and what went wrong.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Line;
use crate::model::facts::{Fact, FactLog, Guard, GuardIx, Sym};
use crate::model::{Flaw, Name, Origin, Problem, name};
use crate::support::near_miss;

#[derive(Default)]
pub struct Draft {
    pub pack: FactLog,
    /// The declared classes, sorted.
    pub classes: Vec<Name>,
    /// They may still name classes that are not declared.
    pub guards: IndexSet<Guard>,
    /// By fact.
    pub origins: Vec<Origin>,
    pub problems: Vec<Problem>,
    /// The context that stamps whatever is added now.
    pub stamp: Option<Sym>,
    /// The ids that `kg.nodes` and the `@context` lines declare.
    pub declared: FxHashSet<Sym>,
    pub edge_ids: FxHashSet<Sym>,
    /// The classes that attribute lists give to each id, which may be an edge's.
    pub listed_classes: IndexMap<Sym, Vec<(Sym, Origin)>>,
    /// A line was lost that may have given a class, so no default class can be trusted.
    pub lost_label: Flaw,
    /// The ids whose own class may have been on a lost line, so that no default is trusted for them.
    pub doubted: FxHashMap<Name, Arc<Problem>>,
    /// A line was lost that may have retracted access. It matters only where retractions count.
    pub lost_retraction: Flaw,
    /// Something that was meant to take access away has no effect, so nothing can be trusted.
    pub lost_denial: Flaw,
}

impl Draft {
    pub fn id(&mut self, text: &str) -> Sym {
        self.pack.symbols.intern(&name(text))
    }

    pub fn name(&self, sym: Sym) -> &Name {
        &self.pack.symbols[sym]
    }

    pub fn guard(&mut self, guard: Guard) -> GuardIx {
        self.guards.insert_full(guard).0 as GuardIx
    }

    pub fn add(&mut self, fact: Fact, origin: &Origin) {
        self.pack.facts.push(Fact { context: self.stamp, ..fact });
        self.origins.push(origin.clone());
    }

    /// Adds an attribute from outside `@acl`.
    pub fn add_text(&mut self, entity: Sym, attr: Sym, value: &str, origin: &Origin) {
        let fact = Fact::text(entity, attr, self.pack.symbols.intern(value));
        if (fact.attr, fact.value) == (Sym::KIND, Sym::ACL_CLASS) {
            let message = "only @acl declares classes; move this to its classes= line";
            self.problems.push(origin.error(message));
        } else {
            self.add(fact, origin);
        }
    }

    /// Reports a line that cannot be read, in a place where it could have held a class.
    pub fn malformed(&mut self, line: &Line, expected: &str) {
        let problem = self.malformed_edge(line, expected);
        self.lost_label.get_or_insert(problem);
    }

    /// Reports a line that cannot be read, and that could have given a class only to the ids on it
    /// or to `about`. A mistake in a hidden node must not change how the others are read.
    pub fn malformed_about(
        &mut self,
        line: &Line,
        expected: &str,
        about: Option<Sym>,
    ) -> Arc<Problem> {
        let problem = Arc::new(line.origin.error(format!("cannot read this line: {expected}")));
        self.problems.push(Problem::clone(&problem));
        let words = line.text.split(|c: char| c.is_whitespace() || ":=,".contains(c)).map(name);
        let about = about.map(|id| self.name(id).clone());
        for id in words.chain(about) {
            self.doubted.entry(id).or_insert_with(|| problem.clone());
        }
        problem
    }

    /// Reports a line that cannot be read.
    pub fn malformed_edge(&mut self, line: &Line, expected: &str) -> Arc<Problem> {
        let problem = line.origin.error(format!("cannot read this line: {expected}"));
        self.problems.push(problem.clone());
        let problem = Arc::new(problem);
        if ["cls", "role", "can_see"].iter().any(|word| line.text.contains(word)) {
            self.lost_label.get_or_insert_with(|| problem.clone());
            self.lost_retraction.get_or_insert_with(|| problem.clone());
        }
        problem
    }

    /// Reports an error after which some class may be missing.
    pub fn damage(&mut self, problem: Problem) {
        self.lost_label.get_or_insert_with(|| Arc::new(problem.clone()));
        self.problems.push(problem);
    }

    pub fn unknown_section(&mut self, line: &Line, section: &str, known: &[&str]) {
        let remedy = match near_miss::closest(section, known.iter().copied()) {
            Some(meant) => format!("did you mean @{meant}?"),
            None => format!("this file takes @{}", known.join(", @")),
        };
        self.problems.push(line.origin.warning(format!("section @{section} is skipped; {remedy}")));
    }

    /// Passes over a line of an unknown section.
    pub fn skip(&mut self, line: &Line) {
        if line.text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "cls") {
            self.malformed(line, "it gives classes in a section that is skipped");
        }
    }

    /// Works out what steers the fold from the facts alone, so that an index needs nothing else.
    pub fn derive_schema(&mut self) {
        let FactLog { facts, symbols, schema, .. } = &mut self.pack;
        let stamps: FxHashSet<Sym> = facts.iter().filter_map(|fact| fact.context).collect();
        let mut seqs = FxHashMap::default();
        let mut mistakes = Vec::new();
        for (fact, origin) in facts.iter().zip(&self.origins) {
            match (fact.attr, fact.value) {
                (Sym::KIND, Sym::RELATION) => drop(schema.relations.insert(fact.entity)),
                (Sym::KIND, Sym::CONTEXT) => drop(schema.contexts.insert(fact.entity, 0)),
                (Sym::IS_LIFECYCLE, _) => drop(schema.lifecycle.get_or_insert(fact.entity)),
                (Sym::LIFECYCLE_DEFAULT, value) => {
                    schema.lifecycle_defaults.entry(fact.entity).or_insert(value);
                }
                (Sym::FOLD_MODE, mode) if fact.entity == Sym::GRAPH => {
                    schema.delta |= mode == Sym::DELTA;
                    if mode != Sym::DELTA && near_miss::closest(&symbols[mode], ["delta"]).is_some()
                    {
                        mistakes.push(origin.error("unknown fold_mode; did you mean \"delta\"?"));
                    }
                }
                (Sym::SEQ, seq) => {
                    seqs.entry(fact.entity).or_insert((seq, origin));
                    if stamps.contains(&fact.entity) {
                        schema.contexts.insert(fact.entity, 0);
                    }
                }
                _ => {}
            }
        }
        // Every viewer learns a context's id, so being of the kind "context" is not enough.
        schema.contexts.retain(|context, _| seqs.contains_key(context) || stamps.contains(context));
        for (context, own) in &mut schema.contexts {
            let Some(&(seq, origin)) = seqs.get(context) else { continue };
            match symbols[seq].parse() {
                Ok(seq) => *own = seq,
                Err(_) => mistakes.push(origin.error("a context's seq must be a whole number")),
            }
        }
        schema.contexts.sort_by(|_, a, _, b| a.cmp(b));
        // A retraction that cannot be put in order would leave revoked access in force.
        let revokes = |fact: &Fact| fact.retracts && (grants_access(fact) || fact.attr == Sym::CLS);
        for (fact, origin) in facts.iter().zip(&self.origins).filter(|(fact, _)| revokes(fact)) {
            if fact.context.is_some_and(|context| !seqs.contains_key(&context)) {
                mistakes.push(origin.error("this retraction's context has no seq; give it one"));
            } else if !schema.delta {
                let message = "op=- takes nothing away unless @graph has fold_mode=delta";
                self.problems.push(origin.warning(message));
            }
        }
        if facts.iter().any(revokes) {
            self.lost_denial = self.lost_denial.take().or(mistakes.first().cloned().map(Arc::new));
        }
        if schema.delta {
            self.lost_denial = self.lost_denial.take().or(self.lost_retraction.take());
        }
        // What is no node has no record to put in error.
        let others = schema.contexts.keys().chain(&self.edge_ids);
        let doubt = others.filter_map(|&id| self.doubted.get(&symbols[id])).next().cloned();
        self.lost_label = self.lost_label.take().or(doubt);
        mistakes.into_iter().for_each(|problem| self.damage(problem));
    }
}

pub fn grants_access(fact: &Fact) -> bool {
    fact.is_ref && matches!(fact.attr, Sym::ROLE | Sym::CAN_SEE)
}

/// Part of the schema or of the access rules, even if a node shares its entity's id.
pub fn is_about_the_pack(fact: &Fact) -> bool {
    match fact.attr {
        Sym::IS_LIFECYCLE | Sym::LIFECYCLE_DEFAULT => true,
        Sym::KIND => matches!(fact.value, Sym::RELATION | Sym::ACL_CLASS),
        _ => fact.entity == Sym::GRAPH || grants_access(fact),
    }
}
