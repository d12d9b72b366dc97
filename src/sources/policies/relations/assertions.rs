//! The assertions of a store file or a validation file, judged as their engine judges them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::circuit::{Askers, Circuit, Formula};
use super::explain::trace;
use super::inquiry::Inquiry;
use super::model::{DefinitionIx, Dialect};
use super::store::{Party, Tuple, TupleStore, Userset};
use crate::model::rulebook::{AssertionResult, Holds, RequestContext};
use crate::model::{Name, Origin};

pub struct StoreAssertion {
    pub id: Name,
    pub origin: Origin,
    /// Those of its own test, beside the store's.
    pub tuples: Arc<[Tuple]>,
    pub context: RequestContext,
    pub expectation: Expectation,
}

pub enum Expectation {
    /// `Unknown` is SpiceDB's "caveated".
    Check(Party, Userset, Holds),
    /// Exactly the objects on which the party holds the relation.
    Objects(Party, DefinitionIx, BTreeSet<Name>),
    /// Exactly the holders of these types, or these types' usersets.
    Users(Userset, Vec<(u32, Option<DefinitionIx>)>, BTreeSet<Name>),
    /// SpiceDB's expected relations: each subject, and how it comes in.
    Subjects(Userset, BTreeMap<Name, ExpectedSubject>),
    /// It cannot be run, for this reason.
    Broken(String),
}

#[derive(Default, PartialEq)]
pub struct ExpectedSubject {
    pub is_caveated: bool,
    /// Whom a wildcard leaves out, with `[...]` after any whom it only may.
    pub exceptions: BTreeSet<Name>,
    /// The usersets whose tuples name the subject.
    pub sources: BTreeSet<Name>,
}

struct Judge<'a> {
    store: &'a TupleStore,
    context: &'a RequestContext,
    now: Timestamp,
    result: AssertionResult,
}

impl StoreAssertion {
    pub fn judge(&self, store: &TupleStore, now: Timestamp) -> AssertionResult {
        let store = &store.with(&self.tuples, &[]);
        let mut judge =
            Judge { store, context: &self.context, now, result: AssertionResult::default() };
        match &self.expectation {
            Expectation::Check(party, userset, expected) => {
                judge.check(*party, *userset, *expected)
            }
            Expectation::Objects(party, definition, expected) => {
                judge.objects(*party, *definition, expected)
            }
            Expectation::Users(userset, filters, expected) => {
                judge.users(*userset, filters, expected)
            }
            Expectation::Subjects(userset, expected) => judge.subjects(*userset, expected),
            Expectation::Broken(why) => judge.result.doubt = Some(why.clone()),
        }
        if !self.context.is_empty() {
            judge.result.claim +=
                &format!(" with {}", serde_json::Value::from(self.context.clone()));
        }
        judge.result
    }
}

impl<'a> Judge<'a> {
    fn check(&mut self, party: Party, userset: Userset, expected: Holds) {
        let (who, held) = (self.store.show(party), self.store.show(userset));
        self.result.claim = format!("{held}@{who} should be {}", word(expected));
        let found = self.answer(&mut self.inquiry(party), userset);
        if let Some(found) = found.filter(|found| *found != expected) {
            let text = format!("{held}@{who} is {}, and should be {}", word(found), word(expected));
            self.fail(party, userset, found > expected, text);
        }
        self.result.subject = Some(who);
    }

    fn objects(&mut self, party: Party, definition: DefinitionIx, expected: &BTreeSet<Name>) {
        let (store, who) = (self.store, self.store.show(party));
        let (of, mut inquiry) = (store.model.definition(definition), self.inquiry(party));
        self.result.claim = format!("{who} should have {of} on exactly {}", listed(expected));
        let mut unseen = expected.clone();
        for object in
            store.type_index(&of.type_name).into_iter().flat_map(|it| store.objects_of(it))
        {
            let userset = Userset { object, definition };
            let is_expected = unseen.remove(store.id(object));
            if self.answer(&mut inquiry, userset) == Some((!is_expected).into()) {
                self.fail(party, userset, !is_expected, misplaced(store.id(object), is_expected));
            }
        }
        self.result.lacking.extend(unseen.into_iter().map(|id| (id.clone(), misplaced(&id, true))));
        self.result.subject = Some(who);
    }

    fn users(
        &mut self,
        userset: Userset,
        filters: &[(u32, Option<DefinitionIx>)],
        expected: &BTreeSet<Name>,
    ) {
        let store = self.store;
        self.result.claim =
            format!("{} should list exactly {}", store.show(userset), listed(expected));
        let mut parties = self.named_under(userset);
        parties.retain(|it| {
            it.definition.is_none() && filters.contains(&(store.type_of(it.object), None))
        });
        for &(type_index, definition) in filters.iter().filter(|it| it.1.is_some()) {
            parties.extend(store.objects_of(type_index).map(|object| Party { definition, object }));
        }
        let mut unseen = expected.clone();
        for party in parties {
            let (mut inquiry, who) = (self.inquiry(party), store.show(party));
            let is_expected = unseen.remove(&who);
            let Some(holds) = self.answer(&mut inquiry, userset) else { continue };
            let is_listed = holds == Holds::Yes
                && !self.is_only_in_wildcard(&mut inquiry, userset, Some(self.context));
            if is_listed != is_expected {
                self.fail(party, userset, is_listed, misplaced(&who, is_expected));
            }
        }
        let object = store.id(userset.object);
        self.result.lacking.extend(unseen.iter().map(|who| (object.clone(), misplaced(who, true))));
    }

    /// SpiceDB expands a permission without deciding any caveat.
    fn subjects(&mut self, userset: Userset, expected: &BTreeMap<Name, ExpectedSubject>) {
        let (store, now) = (self.store, self.now);
        self.result.claim =
            format!("{} should have exactly {}", store.show(userset), listed(expected.keys()));
        let inquiry = |party| {
            let mut inquiry = Inquiry::new(store, party, None, now);
            inquiry.circuit.askers.usersets.clear();
            inquiry
        };
        let (parties, object) = (self.named_under(userset), store.id(userset.object));
        let values: Vec<_> =
            parties.iter().map(|&party| (party, inquiry(party).holds(userset))).collect();
        let mut unseen: BTreeSet<_> = expected.keys().collect();
        for &(party, holds) in values.iter().filter(|it| it.1 != Holds::No) {
            let (mut inquiry, who) = (inquiry(party), store.show(party));
            if self.is_only_in_wildcard(&mut inquiry, userset, None) {
                continue;
            }
            let ways = inquiry.ways_in(userset);
            let sources = ways.iter().filter(|it| it.party == party).map(|it| store.show(it.on));
            let left_out =
                values.iter().filter(|it| it.1 < holds && store.wildcard_for(it.0) == Some(party));
            let exception = |&(other, value): &(Party, Holds)| {
                format!("{}{}", store.show(other), if value == Holds::No { "" } else { "[...]" })
                    .into()
            };
            let is_caveated = holds == Holds::Unknown;
            let found = ExpectedSubject {
                is_caveated,
                exceptions: left_out.map(exception).collect(),
                sources: sources.collect(),
            };
            // SpiceDB may also name the wildcards and the exclusions that had a part in it.
            let mut possible = BTreeSet::new();
            inquiry.circuit.formulas.iter().for_each(|formula| {
                formula.leaves(false, &mut |leaf, is_negated| match leaf {
                    Formula::Named(it) if is_negated || it.party != party => {
                        _ = possible.insert(store.show(it.on))
                    }
                    _ => {}
                })
            });
            unseen.remove(&who);
            let fits = |it: &ExpectedSubject| {
                (it.is_caveated, &it.exceptions) == (found.is_caveated, &found.exceptions)
                    && it.sources.is_superset(&found.sources)
                    && it.sources.difference(&found.sources).all(|source| possible.contains(source))
            };
            match expected.get(&who) {
                Some(it) if fits(it) => {}
                Some(it) => {
                    let text =
                        format!("found `{}`, and expected `{}`", found.show(&who), it.show(&who));
                    self.result.excess.push((object.clone(), text));
                }
                None => {
                    self.result.excess.push((object.clone(), misplaced(&found.show(&who), false)))
                }
            }
        }
        self.result
            .lacking
            .extend(unseen.into_iter().map(|who| (object.clone(), misplaced(who, true))));
    }

    fn inquiry(&self, party: Party) -> Inquiry<'a> {
        Inquiry::new(self.store, party, Some(self.context), self.now)
    }

    /// What the engine answers. `None`, with the doubt noted, where it gives an error.
    fn answer(&mut self, inquiry: &mut Inquiry, userset: Userset) -> Option<Holds> {
        let holds = inquiry.holds(userset);
        if holds != Holds::Unknown {
            return Some(holds);
        }
        let trail = trace(inquiry, userset);
        match (self.store.model.dialect, trail.lacks_context, trail.has_failure) {
            (Dialect::SpiceDb, true, false) => Some(Holds::Unknown),
            // OpenFGA says no to whatever meets a cycle.
            (Dialect::OpenFga, false, false) => Some(Holds::No),
            _ => {
                self.result.doubt.get_or_insert_with(|| trail.grounds.summary());
                None
            }
        }
    }

    /// A list gives the wildcard in place of those who are in it for no other reason.
    fn is_only_in_wildcard(
        &self,
        inquiry: &mut Inquiry,
        userset: Userset,
        context: Option<&RequestContext>,
    ) -> bool {
        let party = inquiry.party;
        let Some(wildcard) = self.store.wildcard_for(party).filter(|it| *it != party) else {
            return false;
        };
        Inquiry::new(self.store, wildcard, context, self.now).holds(userset)
            >= inquiry.holds(userset)
            && inquiry.ways_in(userset).iter().all(|tuple| tuple.party != party)
    }

    /// Every subject that a tuple names anywhere below `userset`.
    fn named_under(&self, userset: Userset) -> BTreeSet<Party> {
        let mut circuit = Circuit::new(self.store, None, Askers::default());
        circuit.link(userset);
        circuit.close();
        let mut parties: BTreeSet<_> =
            circuit.usersets.iter().skip(1).map(|&it| Party::from(it)).collect();
        for formula in &circuit.formulas {
            formula.leaves(false, &mut |leaf, _| match leaf {
                Formula::Named(tuple) => _ = parties.insert(tuple.party),
                Formula::Is(party) => _ = parties.insert(*party),
                Formula::Link(at) => _ = parties.insert(circuit.usersets[*at].into()),
                _ => {}
            });
        }
        parties
    }

    fn fail(&mut self, party: Party, userset: Userset, is_excess: bool, mut text: String) {
        const MOST_EXPLAINED: usize = 5;
        if self.result.excess.len() + self.result.lacking.len() < MOST_EXPLAINED {
            text += &format!(". {}", trace(&mut self.inquiry(party), userset).grounds.summary());
        }
        let list = if is_excess { &mut self.result.excess } else { &mut self.result.lacking };
        list.push((self.store.id(userset.object).clone(), text));
    }
}

impl ExpectedSubject {
    /// Reads `[user:* - {user:bo}] is <doc:a#viewer>/<doc:a#owner>`.
    pub fn parse(text: &str) -> Option<(Name, Self)> {
        let (subject, sources) = text.trim().strip_prefix('[')?.rsplit_once(']')?;
        let (subject, exceptions) = subject.split_once(" - ").unwrap_or((subject, "{}"));
        let exceptions = exceptions.trim().strip_prefix('{')?.strip_suffix('}')?.split(',');
        let plain = |text: &str| Name::from(text.trim().replace("#...", ""));
        let sources = sources.split('<').skip(1).map(|it| Some(it.split_once('>')?.0.into()));
        let (certain, sources) = (subject.strip_suffix("[...]"), sources.collect::<Option<_>>()?);
        let exceptions = exceptions.map(plain).filter(|it| !it.is_empty()).collect();
        Some((
            plain(certain.unwrap_or(subject)),
            Self { is_caveated: certain.is_some(), exceptions, sources },
        ))
    }

    fn show(&self, who: &str) -> String {
        let caveat = if self.is_caveated { "[...]" } else { "" };
        let sources: Vec<_> = self.sources.iter().map(|it| format!("<{it}>")).collect();
        let exceptions = match Vec::from_iter(self.exceptions.iter().map(Name::as_str)).join(", ") {
            none if none.is_empty() => none,
            some => format!(" - {{{some}}}"),
        };
        format!("[{who}{caveat}{exceptions}] is {}", sources.join("/"))
    }
}

fn word(holds: Holds) -> &'static str {
    ["false", "caveated", "true"][holds as usize]
}

fn listed<'a>(names: impl IntoIterator<Item = &'a Name>) -> String {
    format!("[{}]", Vec::from_iter(names.into_iter().map(Name::as_str)).join(", "))
}

fn misplaced(name: &str, is_expected: bool) -> String {
    let what = if is_expected {
        "is expected, and is not listed"
    } else {
        "is listed, and is not expected"
    };
    format!("{name} {what}")
}
