//! Definitions applied to tuples: a formula for each userset that a question reaches.
//!
//! The matrix and single checks both start here, so they cannot read a definition differently.

use indexmap::IndexSet;
use jiff::Timestamp;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::condition::Decided;
use super::model::{Dialect, Rewrite, SetOperator};
use super::store::{Party, Tuple, TupleStore, Userset};
use crate::model::rulebook::RequestContext;

pub enum Formula<'a> {
    /// Whoever this tuple names.
    Named(&'a Tuple),
    Is(Party),
    /// The formula at this position in the circuit.
    Link(usize),
    /// The condition of this tuple cannot be decided.
    Undecided(&'a Tuple),
    Before(Timestamp),
    /// Empty is nobody.
    Any(Vec<Formula<'a>>),
    All(Vec<Formula<'a>>),
    Not(Box<Formula<'a>>),
}

/// Whom the formulas must tell apart.
#[derive(Default)]
pub struct Askers {
    /// Only the tuples that name these parties or a userset matter. `None` is every tuple.
    pub only: Option<Vec<Party>>,
    /// Usersets that are asked about as subjects. Each holds itself.
    pub usersets: Vec<Userset>,
}

pub struct Circuit<'a> {
    pub store: &'a TupleStore,
    /// With none, no condition is decided.
    context: Option<&'a RequestContext>,
    pub askers: Askers,
    pub usersets: IndexSet<Userset, FxBuildHasher>,
    pub formulas: Vec<Formula<'a>>,
    decided: FxHashMap<u32, Decided>,
}

/// Formulas that rest on one another, in the order in which to work them out.
pub struct Knot {
    pub members: Vec<usize>,
    /// How many members are needed before their turn. With none, one pass is enough.
    pub back_links: usize,
    /// It runs through an exclusion, so some subjects may have no consistent answer.
    pub is_contrary: bool,
}

impl<'a> Formula<'a> {
    const NOBODY: Self = Self::Any(Vec::new());

    /// Visits each operand that has none of its own, and says whether it lies under a `Not`.
    pub fn leaves<'f>(&'f self, is_negated: bool, visit: &mut impl FnMut(&'f Self, bool)) {
        match self {
            Self::Any(all) | Self::All(all) => {
                all.iter().for_each(|it| it.leaves(is_negated, visit))
            }
            Self::Not(inner) => inner.leaves(true, visit),
            leaf => visit(leaf, is_negated),
        }
    }

    pub fn is_nobody(&self) -> bool {
        matches!(self, Self::Any(all) if all.is_empty())
    }

    fn any(all: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(all).map_or_else(Self::Any, |[only]| only)
    }

    fn all(all: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(all).map_or_else(Self::All, |[only]| only)
    }
}

impl<'a> Circuit<'a> {
    pub fn new(store: &'a TupleStore, context: Option<&'a RequestContext>, askers: Askers) -> Self {
        let (usersets, formulas, decided) = Default::default();
        Self { store, context, askers, usersets, formulas, decided }
    }

    pub fn holders(&mut self, userset: Userset) -> Formula<'a> {
        let mut ways = Vec::new();
        self.add_holders(userset, &mut ways);
        Formula::any(ways)
    }

    /// A part of the definition of `userset`.
    pub fn operand(&mut self, userset: Userset, rewrite: &Rewrite) -> Formula<'a> {
        let mut ways = Vec::new();
        self.add(userset, rewrite, &mut ways);
        Formula::any(ways)
    }

    pub fn link(&mut self, userset: Userset) -> Formula<'a> {
        Formula::Link(self.usersets.insert_full(userset).0)
    }

    /// Makes the formula of every link so far. Gives the new ones, each after those it rests on.
    pub fn close(&mut self) -> Vec<Knot> {
        let first = self.formulas.len();
        while let Some(&userset) = self.usersets.get_index(self.formulas.len()) {
            let formula = self.holders(userset);
            self.formulas.push(formula);
        }
        let mut links = DiGraph::<(), bool>::new();
        let nodes: Vec<_> = self.formulas[first..].iter().map(|_| links.add_node(())).collect();
        for (formula, &from) in self.formulas[first..].iter().zip(&nodes) {
            formula.leaves(false, &mut |leaf, is_negated| match *leaf {
                Formula::Link(to) if to >= first => {
                    _ = links.add_edge(from, nodes[to - first], is_negated)
                }
                _ => {}
            });
        }
        let mut knots = Vec::new();
        for mut members in petgraph::algo::kosaraju_scc(&links) {
            members.sort_unstable();
            let edges = members.iter().flat_map(|&from| links.edges(from));
            let (mut needed_early, mut is_contrary) = (Vec::new(), false);
            for edge in edges {
                use petgraph::visit::EdgeRef;
                if members.binary_search(&edge.target()).is_ok() {
                    is_contrary |= *edge.weight();
                    needed_early.extend(Some(edge.target()).filter(|&to| to <= edge.source()));
                }
            }
            needed_early.sort_unstable();
            needed_early.dedup();
            let members = members.iter().rev().map(|it| first + it.index()).collect();
            knots.push(Knot { members, back_links: needed_early.len(), is_contrary });
        }
        knots
    }

    /// What the tuple's condition comes to. One with none holds.
    pub fn decide(&mut self, tuple: &Tuple) -> &Decided {
        static HOLDS: Decided = Decided::Is(true);
        let Some(at) = tuple.proviso else { return &HOLDS };
        let (model, proviso, context) = (&self.store.model, self.store.proviso(at), self.context);
        self.decided.entry(at).or_insert_with(|| {
            let condition = proviso.condition.as_ref().and_then(|name| model.conditions.get(name));
            match (condition, context) {
                _ if proviso.is_invalid => Decided::Failed("the model does not allow it".into()),
                (None, _) => Decided::Is(true),
                (Some(_), None) => Decided::Missing(Vec::new()),
                (Some(it), Some(asked)) => {
                    it.decide(&proviso.context, asked, model.dialect == Dialect::OpenFga)
                }
            }
        })
    }

    /// The tuples of `userset` itself that bear on the askers.
    pub fn direct_tuples(&self, userset: Userset) -> Vec<&'a Tuple> {
        let store = self.store;
        let Some(only) = &self.askers.only else { return store.on(userset).collect() };
        let plain = only.iter().filter(|party| party.definition.is_none());
        plain
            .flat_map(|&party| store.naming(userset, party))
            .chain(store.naming_usersets(userset))
            .collect()
    }

    fn add_holders(&mut self, userset: Userset, ways: &mut Vec<Formula<'a>>) {
        if self.askers.usersets.contains(&userset) {
            ways.push(Formula::Is(userset.into()));
        }
        let store = self.store;
        self.add(userset, &store.definition(userset).rewrite, ways);
    }

    /// Adds the ways into `rewrite` to a union. No link is ever dropped for the sake of a subject,
    /// so the knots are the same for every one.
    fn add(&mut self, userset: Userset, rewrite: &Rewrite, ways: &mut Vec<Formula<'a>>) {
        let store = self.store;
        match rewrite {
            Rewrite::Direct => {
                for tuple in self.direct_tuples(userset) {
                    let who = match tuple.party.userset() {
                        None => Formula::Named(tuple),
                        Some(inner)
                            if self.askers.only.iter().flatten().any(|it| *it == tuple.party) =>
                        {
                            Formula::Any(vec![Formula::Named(tuple), self.link(inner)])
                        }
                        Some(inner) => self.link(inner),
                    };
                    ways.extend(self.provided(tuple, who));
                }
            }
            Rewrite::Computed(name) => match store.relation(userset.object, name) {
                Some(other) if store.model.is_short[other.definition as usize] => {
                    self.add_holders(other, ways);
                }
                other => ways.extend(other.map(|other| self.link(other))),
            },
            Rewrite::Arrow { through, target, needs_all } => {
                let tuples =
                    store.relation(userset.object, through).into_iter().flat_map(|it| store.on(it));
                let (mut each, mut live) = (Vec::new(), Vec::new());
                for tuple in tuples {
                    let there = store.relation(tuple.party.object, target).map(|it| self.link(it));
                    let way = there.and_then(|there| self.provided(tuple, there));
                    if !needs_all {
                        ways.extend(way);
                        continue;
                    }
                    // One that has expired is as if it had never been written.
                    let end = self.expiry(tuple);
                    let gone = end.map(|end| Formula::Not(Formula::Before(end).into()));
                    each.push(Formula::any(way.into_iter().chain(gone).collect()));
                    live.push(end.map_or(Formula::All(Vec::new()), Formula::Before));
                }
                if !each.is_empty() {
                    each.push(Formula::any(live));
                    ways.push(Formula::All(each));
                }
            }
            Rewrite::Itself => {
                ways.push(Formula::Is(Party { definition: None, object: userset.object }))
            }
            Rewrite::Joined(SetOperator::Union, operands) => {
                operands.iter().for_each(|operand| self.add(userset, operand, ways));
            }
            Rewrite::Joined(operator, operands) => {
                let mut needs = Vec::with_capacity(operands.len());
                for operand in operands {
                    match self.operand(userset, operand) {
                        it if *operator == SetOperator::Intersection || needs.is_empty() => {
                            needs.push(it)
                        }
                        it if it.is_nobody() => {}
                        it => needs.push(Formula::Not(it.into())),
                    }
                }
                match Formula::all(if needs.is_empty() { vec![Formula::NOBODY] } else { needs }) {
                    Formula::Any(more) => ways.extend(more),
                    formula => ways.push(formula),
                }
            }
        }
    }

    fn expiry(&self, tuple: &Tuple) -> Option<Timestamp> {
        self.store.proviso(tuple.proviso?).expires
    }

    /// `who`, as far as the tuple counts. `None` if its condition is false.
    fn provided(&mut self, tuple: &'a Tuple, who: Formula<'a>) -> Option<Formula<'a>> {
        let doubt = match self.decide(tuple) {
            Decided::Is(false) => return None,
            Decided::Is(true) if tuple.proviso.is_none() => return Some(who),
            Decided::Is(true) => None,
            Decided::Missing(_) | Decided::Failed(_) => Some(Formula::Undecided(tuple)),
        };
        let needs = std::iter::once(who).chain(self.expiry(tuple).map(Formula::Before));
        Some(Formula::all(needs.chain(doubt).collect()))
    }
}
