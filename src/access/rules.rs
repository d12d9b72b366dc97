//! Compiles grants, denies and rules into graph nodes, and reports the names that match nothing.

use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::denials::{Denials, Widened};
use super::gaps::Uncertain;
use super::graph::{Bounds, Graph, NodeId};
use super::people::{GroupIx, HINTED_WARNINGS, Member, People, Unmatched, remedy};
use crate::model::{Flaw, Grant, KnowledgeBase, Mention, Name, Origin, Principal, Problem, Rule};
use crate::support::near_miss;

/// Whom a rule admits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Admits {
    /// Without counting link-only grants.
    pub outright: Bounds,
    /// Counting them.
    pub by_link: Bounds,
}

/// A compiled rule, and the error that makes it unusable, if any.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compiled {
    pub admits: Admits,
    pub flaw: Flaw,
}

/// Whether matching a name lets people in or keeps them out. A slip that keeps fewer people
/// out opens access, so there it is an error and not a warning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sense {
    Admitting,
    Excluding,
}

/// The rules table, compiled in each sense in which something uses it.
pub type NamedRules = FxHashMap<(Name, Sense), Compiled>;

pub struct RuleCompiler<'a> {
    pub kb: &'a KnowledgeBase,
    pub people: &'a People,
    pub graph: &'a mut Graph,
    pub problems: Vec<Problem>,
    pub uncertain: Uncertain,
    pub denials: Denials<'a>,
    pub widened: Widened,
    /// For each group that is denied, those who are possibly in it.
    denied: FxHashMap<GroupIx, NodeId>,
    named: &'a mut NamedRules,
    meant: FxHashMap<Principal, Option<&'a Principal>>,
}

impl Admits {
    pub const NOBODY: Self = Self::exactly(Bounds::NOBODY);

    pub const fn exactly(bounds: Bounds) -> Self {
        Self { outright: bounds, by_link: bounds }
    }
}

impl Compiled {
    fn sound(admits: Admits) -> Self {
        Self { admits, flaw: None }
    }

    fn flawed(flaw: Arc<Problem>) -> Self {
        Self { admits: Admits::NOBODY, flaw: Some(flaw) }
    }
}

impl Sense {
    pub fn opposite(self) -> Self {
        match self {
            Self::Admitting => Self::Excluding,
            Self::Excluding => Self::Admitting,
        }
    }
}

impl<'a> RuleCompiler<'a> {
    pub fn new(
        kb: &'a KnowledgeBase,
        people: &'a People,
        graph: &'a mut Graph,
        named: &'a mut NamedRules,
    ) -> Self {
        let (problems, uncertain, widened, denied, meant) = Default::default();
        let denials = Denials::new(kb, people);
        Self { kb, people, graph, named, problems, uncertain, denials, widened, denied, meant }
    }

    /// Compiles every named rule, so that its problems show even if nothing uses it.
    pub fn rules_table(&mut self) {
        let kb = self.kb;
        let mut references =
            DiGraph::<(), ()>::from_edges(kb.rules.iter().enumerate().flat_map(|(from, named)| {
                let targets = references(&named.rule, Sense::Admitting).into_iter();
                targets.filter_map(move |(id, _)| Some((from as u32, position(kb, id)? as u32)))
            }));
        while references.node_count() < kb.rules.len() {
            references.add_node(());
        }
        for component in petgraph::algo::kosaraju_scc(&references) {
            let is_cycle =
                component.len() > 1 || references.contains_edge(component[0], component[0]);
            for named in
                component.into_iter().filter(|_| is_cycle).map(|at| &kb.rules[NodeIndex::index(at)])
            {
                let looped =
                    self.error(named.origin.error(format!(
                        "rule {:?} refers back to itself; remove one ref",
                        named.id
                    )));
                self.named.insert((named.id.clone(), Sense::Admitting), looped.clone());
                self.named.insert((named.id.clone(), Sense::Excluding), looped);
            }
        }
        for named in &kb.rules {
            self.reference(&named.id, Sense::Admitting, &named.origin);
        }
    }

    pub fn allow(&mut self, grants: &[Grant], origin: &Origin) -> Compiled {
        let parts: Vec<_> =
            grants.iter().map(|grant| self.grant(grant, Sense::Admitting, origin)).collect();
        self.any(&parts)
    }

    pub fn deny(&mut self, entries: &[Mention], origin: &Origin) -> Compiled {
        let compile =
            |entry: &Mention| self.principal(&entry.who, Sense::Excluding, entry.origin.or(origin));
        let parts: Vec<_> = entries.iter().map(compile).collect();
        self.any(&parts)
    }

    /// Recurses only as deep as one rule is nested, which the readers limit.
    pub fn rule(&mut self, rule: &Rule, sense: Sense, origin: &Origin) -> Compiled {
        match rule {
            Rule::Grant(grant) => self.grant(grant, sense, origin),
            Rule::Any(parts) | Rule::All(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| self.rule(part, sense, origin)).collect();
                if matches!(rule, Rule::Any(_)) { self.any(&parts) } else { self.all(&parts) }
            }
            Rule::Not(inner) => {
                let inner = self.rule(inner, sense.opposite(), origin);
                // Whoever the inner rule admits in any way is out.
                Compiled {
                    admits: Admits::exactly(self.graph.not_bounds(inner.admits.by_link)),
                    ..inner
                }
            }
            Rule::Ref(id) => self.reference(id, sense, origin),
            Rule::Unknown(reason) => {
                self.uncertain.rules.entry(reason.clone()).or_insert_with(|| origin.clone());
                Compiled::sound(Admits::exactly(Bounds::UNKNOWN))
            }
            Rule::Noted { rule, .. } => self.rule(rule, sense, origin),
        }
    }

    pub fn any(&mut self, parts: &[Compiled]) -> Compiled {
        combine(parts, |pick| self.graph.any_bounds(parts.iter().map(pick)))
    }

    pub fn all(&mut self, parts: &[Compiled]) -> Compiled {
        combine(parts, |pick| self.graph.all_bounds(parts.iter().map(pick)))
    }

    fn grant(&mut self, grant: &Grant, sense: Sense, origin: &Origin) -> Compiled {
        let Compiled { admits, flaw } = self.principal(&grant.who, sense, grant.origin.or(origin));
        let mut by_link = admits.by_link;
        if let Some(expires) = grant.expires {
            let live = Bounds::exactly(self.graph.before(expires));
            by_link = self.graph.all_bounds([by_link, live].into_iter());
        }
        let outright = if grant.link_only { Bounds::exactly(NodeId::NEVER) } else { by_link };
        Compiled { admits: Admits { outright, by_link }, flaw }
    }

    fn principal(&mut self, who: &Principal, sense: Sense, origin: &Origin) -> Compiled {
        let resolved = self.people.resolve(who);
        let names_group = matches!(who, Principal::Group(_));
        if let (Sense::Excluding, true, Some(unreadable)) =
            (sense, names_group, &self.people.unreadable_group)
        {
            return Compiled::flawed(unreadable.clone());
        }
        match resolved {
            Ok(member) => {
                let mut bounds = self.people.bounds(&member, self.graph);
                if let Member::Group(group) = member {
                    if bounds.surely != bounds.possibly {
                        self.uncertain.groups.insert(group);
                    }
                    if sense == Sense::Excluding {
                        let widen = || self.denials.possibly_in(group, self.graph);
                        let possibly = *self.denied.entry(group).or_insert_with(widen);
                        if std::mem::replace(&mut bounds.possibly, possibly) != possibly {
                            self.widened.insert(who.clone(), possibly);
                        }
                    }
                }
                Compiled::sound(Admits::exactly(bounds))
            }
            Err(Unmatched::TwoUsers) => self.error(
                origin.error(format!("\"{who}\" fits two users; use a name that only one has")),
            ),
            Err(Unmatched::Nothing) => {
                let wants_hint = sense == Sense::Excluding || self.meant.len() < HINTED_WARNINGS;
                let meant = if wants_hint { self.meant_by(who) } else { None };
                let role = if sense == Sense::Excluding { "the deny of" } else { "the grant to" };
                let message = format!("{role} \"{who}\" matches nobody{}", remedy(meant));
                if sense == Sense::Excluding && meant.is_some() {
                    return self.error(origin.error(message));
                }
                if sense == Sense::Excluding
                    && (self.widened.contains_key(who) || self.denials.is_undefined(who, origin))
                {
                    self.widened.insert(who.clone(), NodeId::ALWAYS);
                    return Compiled::sound(Admits::exactly(Bounds::UNKNOWN));
                }
                self.problems.push(origin.warning(message));
                Compiled::sound(Admits::NOBODY)
            }
        }
    }

    fn meant_by(&mut self, who: &Principal) -> Option<&'a Principal> {
        *self.meant.entry(who.clone()).or_insert_with(|| self.people.near_miss(self.kb, who))
    }

    /// A chain of references may be thousands long, so it is followed with a stack of our own.
    fn reference(&mut self, id: &Name, sense: Sense, origin: &Origin) -> Compiled {
        let kb = self.kb;
        if position(kb, id).is_none() {
            return self.missing_rule(id, sense, origin);
        }
        let mut pending = vec![(id, sense)];
        while let Some(&(id, sense)) = pending.last() {
            let is_new =
                |(id, sense): &(&Name, Sense)| !self.named.contains_key(&((*id).clone(), *sense));
            let Some(named) =
                position(kb, id).map(|at| &kb.rules[at]).filter(|_| is_new(&(id, sense)))
            else {
                pending.pop();
                continue;
            };
            let waiting = pending.len();
            let needed = references(&named.rule, sense).into_iter();
            pending
                .extend(needed.filter(|target| is_new(target) && position(kb, target.0).is_some()));
            if pending.len() == waiting {
                let mut compiled = self.rule(&named.rule, sense, &named.origin);
                compiled.flaw = named.flaw.clone().or(compiled.flaw);
                self.named.insert((id.clone(), sense), compiled);
            }
        }
        self.named[&(id.clone(), sense)].clone()
    }

    fn missing_rule(&mut self, id: &Name, sense: Sense, origin: &Origin) -> Compiled {
        let ids = self.kb.rules.iter().map(|named| named.id.as_str());
        let hint = if self.problems.len() < HINTED_WARNINGS {
            near_miss::hint(id, ids)
        } else {
            String::new()
        };
        let message = format!("the rules table has no rule {id:?}{hint}");
        if sense == Sense::Excluding {
            return self.error(origin.error(message));
        }
        self.problems.push(origin.warning(message));
        Compiled::sound(Admits::NOBODY)
    }

    pub fn error(&mut self, problem: Problem) -> Compiled {
        self.problems.push(problem.clone());
        let flaw = Arc::new(problem);
        self.uncertain.errors.push(flaw.clone());
        Compiled::flawed(flaw)
    }
}

/// Where the rules table holds `id`.
pub fn position(kb: &KnowledgeBase, id: &Name) -> Option<usize> {
    kb.rules.binary_search_by(|named| named.id.cmp(id)).ok()
}

/// The named rules that `rule` refers to directly, each with the sense in which it does.
fn references(rule: &Rule, sense: Sense) -> Vec<(&Name, Sense)> {
    match rule {
        Rule::Ref(id) => vec![(id, sense)],
        Rule::Not(inner) => references(inner, sense.opposite()),
        _ => rule.parts().iter().flat_map(|part| references(part, sense)).collect(),
    }
}

fn combine(
    parts: &[Compiled],
    mut join: impl FnMut(fn(&Compiled) -> Bounds) -> Bounds,
) -> Compiled {
    let outright = join(|part| part.admits.outright);
    let has_links = parts.iter().any(|part| part.admits.outright != part.admits.by_link);
    let by_link = if has_links { join(|part| part.admits.by_link) } else { outright };
    Compiled {
        admits: Admits { outright, by_link },
        flaw: parts.iter().find_map(|part| part.flaw.clone()),
    }
}
