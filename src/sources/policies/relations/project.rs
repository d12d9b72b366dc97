//! Turns a store into records, whose rules the one access engine compiles.
//!
//! A userset that is only a union of people becomes a group. Any other becomes a named rule.

use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Askers, Circuit, Formula, Knot};
use super::condition::Decided;
use super::store::{LineIx, Party, Tuple, TupleStore, Userset};
use crate::model::rulebook::{Projected, Projection};
use crate::model::{
    Doc, Gap, GapKind, Grant, Group, Mention, Name, NamedRule, Origin, Principal, Rule, Touches,
    User,
};
use crate::support::{Cancelled, Progress};

/// A cycle that is more than a union is written out once for each pass that it may need. Past so
/// many operands, what is still open stays unresolved.
const MOST_UNROLLED: usize = 2_000_000;
const NOBODY: Rule = Rule::Any(Vec::new());

struct Projector<'a> {
    circuit: Circuit<'a>,
    store: &'a TupleStore,
    /// By type: whether its objects have rows.
    subject_types: Vec<bool>,
    /// The rows beyond those.
    extra: FxHashSet<Party>,
    rows: Vec<Party>,
    /// By formula of the circuit: how a rule refers to it.
    links: Vec<Rule>,
    wildcards: FxHashMap<Party, Principal>,
    /// The reason given for each cause of doubt.
    doubts: FxHashMap<String, Name>,
    records: Projected,
}

pub fn project(
    store: &TupleStore,
    wanted: &Projection,
    progress: &Progress,
) -> Result<Projected, Cancelled> {
    progress.begin("Applying the model", wanted.columns.len())?;
    let (mut store, nowhere) = (store.clone(), LineIx::default());
    let column = |(id, action): &(Name, Name)| store.userset(id, action, nowhere).ok();
    let columns: Vec<Userset> = wanted.columns.iter().filter_map(column).collect();
    let extra = wanted.subjects.iter().filter_map(|it| store.party(it, nowhere).ok()).collect();
    let mut projector = Projector::new(&store, wanted, &columns, extra);
    for columns in columns.chunks(1 << 10) {
        let formulas: Vec<_> = columns.iter().map(|&it| projector.circuit.holders(it)).collect();
        projector.link_up();
        columns.iter().zip(&formulas).for_each(|(&column, it)| projector.add_doc(column, it));
        progress.advance(columns.len())?;
    }
    let user = |&party: &Party| User {
        origin: store.first_named(party.object),
        ..User::new(store.show(party))
    };
    Ok(Projected { users: projector.rows.iter().map(user).collect(), ..projector.records })
}

impl<'a> Projector<'a> {
    fn new(
        store: &'a TupleStore,
        wanted: &Projection<'a>,
        columns: &[Userset],
        mut extra: FxHashSet<Party>,
    ) -> Self {
        let definitions: FxHashSet<_> = columns.iter().map(|it| it.definition).collect();
        let subject_types = store.model.subject_types(definitions);
        let has_row =
            |object| subject_types[store.type_of(object) as usize] && !store.is_wildcard(object);
        extra.retain(|party| party.definition.is_some() || !has_row(party.object));
        let people = store.objects().filter(|&it| has_row(it));
        let rows = people
            .map(|object| Party { definition: None, object })
            .chain(extra.iter().copied())
            .collect();
        let askers =
            Askers { only: None, usersets: extra.iter().filter_map(|it| it.userset()).collect() };
        let circuit = Circuit::new(store, Some(wanted.context), askers);
        let (links, wildcards, doubts, records) = Default::default();
        Self { circuit, store, subject_types, extra, rows, links, wildcards, doubts, records }
    }

    fn add_doc(&mut self, column: Userset, formula: &Formula) {
        let origin = self.store.first_named(column.object);
        let mut doc = Doc { origin, ..Doc::new(self.store.id(column.object).clone()) };
        match self.rule(formula) {
            Rule::Grant(grant) => doc.access.allow = Some(vec![grant]),
            Rule::Any(all) if all.iter().all(|it| matches!(it, Rule::Grant(_))) => {
                let grant = |rule| if let Rule::Grant(grant) = rule { Some(grant) } else { None };
                doc.access.allow = Some(all.into_iter().filter_map(grant).collect());
            }
            rule => doc.access.rule = Some(rule.into()),
        }
        self.records.docs.push(doc);
    }

    /// Gives every userset that the formulas so far reach its group or its named rule.
    fn link_up(&mut self) {
        let knots = self.circuit.close();
        self.links.resize(self.circuit.formulas.len(), NOBODY);
        let formulas = std::mem::take(&mut self.circuit.formulas);
        for knot in knots {
            if knot.members.iter().all(|&at| self.is_plain(&formulas[at])) {
                self.add_groups(&knot, &formulas);
            } else {
                self.add_rules(&knot, &formulas);
            }
        }
        self.circuit.formulas = formulas;
    }

    /// A link within the knot is still nobody, and so counts as plain.
    fn is_plain(&self, formula: &Formula) -> bool {
        match formula {
            Formula::Named(tuple) => !self.store.is_wildcard(tuple.party.object),
            Formula::Is(party) => {
                party.definition.is_some() || !self.store.is_wildcard(party.object)
            }
            Formula::Link(at) => matches!(self.links[*at], Rule::Grant(_) | Rule::Any(_)),
            Formula::Any(all) => all.iter().all(|it| self.is_plain(it)),
            _ => false,
        }
    }

    fn add_groups(&mut self, knot: &Knot, formulas: &[Formula]) {
        let ids: Vec<_> =
            knot.members.iter().map(|&at| self.store.show(self.circuit.usersets[at])).collect();
        for (&at, id) in knot.members.iter().zip(&ids) {
            self.links[at] = Principal::Group(id.clone()).into();
        }
        for (&at, id) in knot.members.iter().zip(ids) {
            let mut members = Vec::new();
            formulas[at].leaves(false, &mut |leaf, _| {
                if let Rule::Grant(Grant { who, origin, .. }) = self.rule(leaf) {
                    members.push(Mention { who, origin });
                }
            });
            if members.is_empty() && knot.back_links == 0 {
                self.links[at] = NOBODY;
                continue;
            }
            // An index calls `group:eng#member` plain `eng`.
            let name = id.strip_suffix("#member").and_then(|it| Some(it.split_once(':')?.1.into()));
            let origin = self.store.first_named(self.circuit.usersets[at].object);
            self.records.groups.push(Group { name, members, origin, ..Group::new(id) });
        }
    }

    fn add_rules(&mut self, knot: &Knot, formulas: &[Formula]) {
        let mut size = 1;
        knot.members.iter().for_each(|&at| formulas[at].leaves(false, &mut |_, _| size += 1));
        let passes = (knot.back_links + 1).min(MOST_UNROLLED / size).max(1);
        if knot.is_contrary || passes <= knot.back_links {
            let of = self.store.definition(self.circuit.usersets[knot.members[0]]);
            let what =
                if knot.is_contrary { "through an exclusion" } else { "too large to follow" };
            let cause = format!("{of} is in a cycle {what}");
            let start =
                self.doubt(&cause, Gap::new(&of.origin, &cause, &cause, "Break the cycle."));
            knot.members.iter().for_each(|&at| self.links[at] = start.clone());
        }
        for passes_left in (0..passes).rev() {
            for &at in &knot.members {
                let userset = self.circuit.usersets[at];
                let (name, origin) =
                    (self.store.show(userset), self.store.definition(userset).origin.clone());
                let id: Name =
                    if passes_left == 0 { name } else { format!("{name} ({passes_left})").into() };
                let rule = self.rule(&formulas[at]);
                self.links[at] = Rule::Ref(id.clone());
                self.records.rules.push(NamedRule { id, name: None, rule, origin, flaw: None });
            }
        }
    }

    fn rule(&mut self, formula: &Formula) -> Rule {
        match formula {
            Formula::Named(tuple) => self.grant(tuple.party, self.store.origin(tuple.place)),
            Formula::Is(party) => self.grant(*party, Origin::default()),
            Formula::Link(at) => self.links[*at].clone(),
            Formula::Undecided(tuple) => self.undecided(tuple),
            Formula::Before(end) => {
                Rule::Grant(Grant { expires: Some(*end), ..Principal::Everyone.into() })
            }
            Formula::Any(all) => {
                let mut rules = Vec::with_capacity(all.len());
                rules.extend(all.iter().map(|it| self.rule(it)).filter(|it| *it != NOBODY));
                Rule::Any(rules)
            }
            Formula::All(all) => match (&all[..], all.first().map(|it| self.rule(it))) {
                ([_, Formula::Before(end)], Some(Rule::Grant(it))) if it.expires.is_none() => {
                    Rule::Grant(Grant { expires: Some(*end), ..it })
                }
                (_, Some(first)) if first == NOBODY => NOBODY,
                (_, Some(first)) => Rule::All(
                    [first].into_iter().chain(all[1..].iter().map(|it| self.rule(it))).collect(),
                ),
                (_, None) => Rule::Not(NOBODY.into()),
            },
            Formula::Not(inner) => Rule::Not(self.rule(inner).into()),
        }
    }

    fn grant(&mut self, party: Party, origin: Origin) -> Rule {
        let store = self.store;
        let is_person =
            party.definition.is_none() && self.subject_types[store.type_of(party.object) as usize];
        if store.is_wildcard(party.object) {
            Rule::Grant(Grant { origin, public: true, ..self.wildcard(party).into() })
        } else if is_person || self.extra.contains(&party) {
            Rule::Grant(Grant { origin, ..Principal::User(store.show(party)).into() })
        } else {
            NOBODY
        }
    }

    /// Everyone, unless the rows are of several types.
    fn wildcard(&mut self, wildcard: Party) -> Principal {
        let Self { store, rows, wildcards, records, .. } = self;
        let make = || {
            let fits = |it: &&Party| {
                it.definition.is_none()
                    && store.type_of(it.object) == store.type_of(wildcard.object)
            };
            if rows.iter().all(|it| fits(&it)) {
                return Principal::Everyone;
            }
            let members = rows
                .iter()
                .filter(fits)
                .map(|&it| Principal::User(store.show(it)).into())
                .collect();
            let (id, origin) = (store.show(wildcard), store.first_named(wildcard.object));
            records.groups.push(Group { members, origin, ..Group::new(id.clone()) });
            Principal::Group(id)
        };
        wildcards.entry(wildcard).or_insert_with(make).clone()
    }

    fn undecided(&mut self, tuple: &Tuple) -> Rule {
        let (store, model) = (self.store, &self.store.model);
        let name = tuple.proviso.and_then(|at| store.proviso(at).condition.as_ref());
        let condition = name.and_then(|name| model.conditions.get(name));
        let subject = match condition {
            Some(it) => format!("the {} {}", model.dialect.condition(), it.name),
            None => format!("a {} of {}", model.dialect.tuple(), store.definition(tuple.on)),
        };
        let decided = self.circuit.decide(tuple).clone();
        let cause = format!("{subject} {}", matches!(decided, Decided::Missing(_)));
        if let Some(reason) = self.doubts.get(&cause) {
            return Rule::Unknown(reason.clone());
        }
        let origin = condition.map_or_else(|| store.origin(tuple.place), |it| it.origin.clone());
        let gap = match decided {
            Decided::Missing(names) => {
                let message =
                    format!("{subject} needs {}, which the context lacks", names.join(" and "));
                let remedy = "Give it with --context, or under Context in the window.";
                Gap::new(&origin, &cause, message, remedy).of_kind(GapKind::Declared)
            }
            Decided::Failed(why) => {
                let message = format!("{subject} cannot be evaluated: {why}");
                Gap::new(&origin, &cause, message, "Correct it, or the values that it is given.")
            }
            Decided::Is(_) => return NOBODY,
        };
        self.doubt(&cause, gap)
    }

    fn doubt(&mut self, cause: &str, gap: Gap) -> Rule {
        let reason = self.doubts.entry(cause.into()).or_insert_with(|| {
            let reason = gap.message.as_str().into();
            self.records.gaps.push(gap.touching(Touches::UnresolvedCells));
            reason
        });
        Rule::Unknown(reason.clone())
    }
}
