//! Which relations one subject holds, worked out as they are asked for.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::circuit::{Askers, Circuit, Formula};
use super::condition::Decided;
use super::model::Rewrite;
use super::store::{Party, Tuple, TupleStore, Userset};
use crate::model::rulebook::{Holds, RequestContext};

pub struct Inquiry<'a> {
    pub circuit: Circuit<'a>,
    pub party: Party,
    pub now: Timestamp,
    /// By formula of the circuit.
    values: Vec<Holds>,
}

impl<'a> Inquiry<'a> {
    /// With no context, no condition is decided.
    pub fn new(
        store: &'a TupleStore,
        party: Party,
        context: Option<&'a RequestContext>,
        now: Timestamp,
    ) -> Self {
        let wildcard = store.wildcard_for(party).filter(|it| *it != party);
        let only = Some([party].into_iter().chain(wildcard).collect());
        let askers = Askers { only, usersets: party.userset().into_iter().collect() };
        Self { circuit: Circuit::new(store, context, askers), party, now, values: Vec::new() }
    }

    pub fn holds(&mut self, userset: Userset) -> Holds {
        let link = self.circuit.link(userset);
        self.solve(&link)
    }

    /// Whether the subject is in one part of the definition of `userset`.
    pub fn is_in(&mut self, userset: Userset, operand: &Rewrite) -> Holds {
        let formula = self.circuit.operand(userset, operand);
        self.solve(&formula)
    }

    /// Whether the tuple's condition holds, and it has not expired.
    pub fn counts(&mut self, tuple: &Tuple) -> Holds {
        let end = tuple.proviso.and_then(|at| self.circuit.store.proviso(at).expires);
        match self.circuit.decide(tuple) {
            _ if end.is_some_and(|end| end <= self.now) => Holds::No,
            Decided::Is(holds) => (*holds).into(),
            Decided::Missing(_) | Decided::Failed(_) => Holds::Unknown,
        }
    }

    /// The tuples that name the subject or its wildcard, and through which it may hold `userset`.
    pub fn ways_in(&mut self, userset: Userset) -> Vec<&'a Tuple> {
        let link = self.circuit.link(userset);
        self.solve(&link);
        let (mut pending, mut seen, mut tuples) = (vec![&link], FxHashSet::default(), Vec::new());
        while let Some(formula) = pending.pop() {
            match formula {
                _ if self.value(formula) == Holds::No => {}
                Formula::Named(tuple) => tuples.push(*tuple),
                Formula::Link(at) if seen.insert(*at) => pending.push(&self.circuit.formulas[*at]),
                Formula::Any(all) | Formula::All(all) => pending.extend(all),
                _ => {}
            }
        }
        tuples
    }

    /// A cycle proves nothing by itself. One through an exclusion starts from not knowing.
    fn solve(&mut self, formula: &Formula) -> Holds {
        if self.values.len() == self.circuit.usersets.len() {
            return self.value(formula);
        }
        let knots = self.circuit.close();
        self.values.resize(self.circuit.formulas.len(), Holds::No);
        for knot in knots {
            if knot.is_contrary {
                knot.members.iter().for_each(|&at| self.values[at] = Holds::Unknown);
            }
            for _ in 0..=knot.back_links {
                let mut has_changed = false;
                for &at in &knot.members {
                    let value = self.value(&self.circuit.formulas[at]);
                    has_changed |= std::mem::replace(&mut self.values[at], value) != value;
                }
                if !has_changed {
                    break;
                }
            }
        }
        self.value(formula)
    }

    fn value(&self, formula: &Formula) -> Holds {
        match formula {
            Formula::Named(_) => Holds::Yes,
            Formula::Is(party) => (*party == self.party).into(),
            Formula::Link(at) => self.values[*at],
            Formula::Undecided(_) => Holds::Unknown,
            Formula::Before(end) => (self.now < *end).into(),
            Formula::Any(all) => all.iter().map(|it| self.value(it)).max().unwrap_or(Holds::No),
            Formula::All(all) => all.iter().map(|it| self.value(it)).min().unwrap_or(Holds::Yes),
            Formula::Not(inner) => !self.value(inner),
        }
    }
}
