//! Why a subject does or does not hold a relation: the tuples and definitions that decide it.

use indexmap::{IndexMap, IndexSet};

use super::condition::Decided;
use super::inquiry::Inquiry;
use super::model::{Rewrite, SetOperator};
use super::store::{Tuple, TupleStore, Userset};
use crate::model::rulebook::{Ground, Grounds, Holds};
use crate::model::{Name, Origin};
use crate::support::text::some_of;

const MOST_REASONS: usize = 12;
/// Of one chain of tuples.
const MOST_STEPS: usize = 40;
const MOST_LISTED: usize = 6;

/// What a search from the object back to the subject has met, the nearest first.
pub struct Trail<'a> {
    pub grounds: Grounds,
    /// The tuples that it rests on.
    pub tuples: Vec<&'a Tuple>,
    /// The relations in which a tuple of the subject's own could matter.
    pub openings: Vec<Userset>,
    /// Some condition could not be decided for lack of context.
    pub lacks_context: bool,
    pub has_failure: bool,
}

/// A userset, and the exclusion (a position in `exclusions`) that the search went through to it.
type Visit = (Userset, Option<usize>);

/// How the search came to a userset.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    from: Option<usize>,
    tuple: Option<&'a Tuple>,
    /// An even number of exclusions lies between here and the object.
    admits: bool,
}

struct Tracer<'i, 'a> {
    inquiry: &'i mut Inquiry<'a>,
    store: &'a TupleStore,
    visits: IndexMap<Visit, Arrival<'a>>,
    exclusions: IndexSet<(u32, String)>,
    trail: Trail<'a>,
    clauses: IndexSet<Name>,
    /// Usersets that would let the subject in, and that it is not in.
    wanted: IndexSet<Name>,
    /// The visit that is being looked at, and the exclusions passed within its definition.
    at: usize,
    exclusion: Option<usize>,
    admits: bool,
}

pub fn trace<'a>(inquiry: &mut Inquiry<'a>, userset: Userset) -> Trail<'a> {
    let (store, holds) = (inquiry.circuit.store, inquiry.holds(userset));
    let grounds = Grounds { holds, reasons: Vec::new(), clauses: Vec::new() };
    let (tuples, openings, exclusions, clauses, wanted) = Default::default();
    let trail = Trail { grounds, tuples, openings, lacks_context: false, has_failure: false };
    let visits = [((userset, None), Arrival { from: None, tuple: None, admits: true })].into();
    let (at, exclusion, admits) = (0, None, true);
    let mut tracer = Tracer {
        inquiry,
        store,
        visits,
        exclusions,
        trail,
        clauses,
        wanted,
        at,
        exclusion,
        admits,
    };
    while let Some((&(userset, exclusion), arrival)) = tracer.visits.get_index(tracer.at) {
        (tracer.exclusion, tracer.admits) = (exclusion, arrival.admits);
        let of = store.definition(userset);
        tracer.clauses.insert(of.to_string().into());
        if tracer.inquiry.party == userset.into() {
            tracer.tell(
                Holds::Yes,
                format!("{} holds itself.", store.show(userset)),
                &of.origin,
                None,
            );
        } else {
            tracer.walk(userset, &of.rewrite);
        }
        tracer.at += 1;
    }
    tracer.finish(userset)
}

impl<'a> Tracer<'_, 'a> {
    /// Follows the operands that give `rewrite` its value.
    fn walk(&mut self, userset: Userset, rewrite: &'a Rewrite) {
        let (store, value) = (self.store, self.inquiry.is_in(userset, rewrite));
        let (model, of) = (&store.model, store.definition(userset));
        match rewrite {
            Rewrite::Direct => {
                self.trail.openings.push(userset);
                for tuple in self.inquiry.circuit.direct_tuples(userset) {
                    let inner = tuple.party.userset().filter(|_| tuple.party != self.inquiry.party);
                    self.follow(tuple, inner, value);
                }
            }
            Rewrite::Computed(name) => {
                store
                    .relation(userset.object, name)
                    .into_iter()
                    .for_each(|it| self.visit(it, None));
            }
            Rewrite::Arrow { through, target, .. } => {
                let through = store.relation(userset.object, through);
                self.clauses.extend(through.map(|it| store.definition(it).to_string().into()));
                for tuple in through.into_iter().flat_map(|it| store.on(it)) {
                    if let Some(there) = store.relation(tuple.party.object, target) {
                        self.follow(tuple, Some(there), value);
                    }
                }
            }
            Rewrite::Itself if value == Holds::Yes => {
                self.tell(value, format!("{of} takes in the object itself."), &of.origin, None);
            }
            Rewrite::Itself => {}
            Rewrite::Joined(operator, operands) => {
                let values: Vec<_> =
                    operands.iter().map(|it| self.inquiry.is_in(userset, it)).collect();
                for (at, (operand, &own)) in operands.iter().zip(&values).enumerate() {
                    let words = || {
                        format!(
                            "{} {}",
                            model.dialect.operator(*operator),
                            model.show_operand(of, operand)
                        )
                    };
                    if *operator == SetOperator::Exclusion && at > 0 {
                        if own != Holds::No && values[0] != Holds::No && !own == value {
                            let exclusion =
                                self.exclusions.insert_full((userset.definition, words())).0;
                            let outer = (self.exclusion, self.admits);
                            (self.exclusion, self.admits) = (Some(exclusion), !outer.1);
                            self.walk(userset, operand);
                            (self.exclusion, self.admits) = outer;
                        }
                        continue;
                    }
                    let is_sole_lack = own == Holds::No && values.contains(&Holds::Yes);
                    if *operator == SetOperator::Intersection && is_sole_lack && self.admits {
                        let (who, part) =
                            (store.show(self.inquiry.party), model.show_operand(of, operand));
                        let text = format!(
                            "{} also needs `{part}`, which {who} lacks: `{}`.",
                            store.show(userset),
                            model.show(of)
                        );
                        self.add(Ground::new(Holds::No, text, &of.origin));
                    }
                    // What would let the subject in is told even where something else keeps it out.
                    if own == value || (*operator != SetOperator::Union && self.exclusion.is_none())
                    {
                        self.walk(userset, operand);
                    }
                }
            }
        }
    }

    /// `inner` is where the tuple leads, unless it names the subject. `value` is its operand's.
    fn follow(&mut self, tuple: &'a Tuple, inner: Option<Userset>, value: Holds) {
        let (store, counts) = (self.store, self.inquiry.counts(tuple));
        let leads_in = inner.map_or(Holds::Yes, |it| self.inquiry.holds(it));
        if counts.min(leads_in) != value {
            return;
        }
        let shown = format!("The {} {}", store.model.dialect.tuple(), store.show_tuple(tuple));
        let origin = store.origin(tuple.place);
        if leads_in != Holds::No {
            self.rest_on(tuple);
            if counts != Holds::Yes {
                self.tell_proviso(tuple, counts, &shown);
            }
        }
        match inner {
            Some(inner) if counts != Holds::No => {
                if value == Holds::No
                    && self.exclusion.is_none()
                    && self.wanted.len() <= MOST_LISTED
                {
                    self.wanted.insert(store.show(inner));
                }
                self.visit(inner, Some(tuple));
            }
            None if counts == Holds::Yes => {
                let is_wildcard = store.is_wildcard(tuple.party.object);
                let who = match is_wildcard {
                    true => format!("every {}", store.type_name(store.type_of(tuple.party.object))),
                    false => store.show(tuple.party).into(),
                };
                self.tell(Holds::Yes, format!("{shown} names {who}."), &origin, Some(tuple));
            }
            _ => {}
        }
    }

    fn tell_proviso(&mut self, tuple: &'a Tuple, counts: Holds, shown: &str) {
        let (store, origin) = (self.store, self.store.origin(tuple.place));
        let proviso = tuple.proviso.map(|at| store.proviso(at));
        let condition = proviso.and_then(|it| store.model.conditions.get(it.condition.as_ref()?));
        let named = condition.map_or_else(String::new, |it| {
            format!("its {} `{}` ({})", store.model.dialect.condition(), it.expression, it.origin)
        });
        let (text, remedy) = match self.inquiry.circuit.decide(tuple) {
            Decided::Is(false) => {
                (format!("does not count: {named} is false"), "Give another context.".into())
            }
            _ if counts == Holds::No => {
                ("has expired".into(), "Renew it, or look as of an earlier date.".into())
            }
            Decided::Missing(names) => {
                self.trail.lacks_context = true;
                let names = names.join(" and ");
                (
                    format!("may count: {named} needs {names}"),
                    format!("Give {names} in the context."),
                )
            }
            Decided::Failed(why) => {
                self.trail.has_failure = true;
                let cause = if named.is_empty() {
                    why.clone()
                } else {
                    format!("{named} cannot be evaluated: {why}")
                };
                (
                    format!("may count: {cause}"),
                    "Correct it, or the values that it is given.".into(),
                )
            }
            Decided::Is(true) => return,
        };
        if counts == Holds::Unknown || self.admits {
            let path = self.path(Some(tuple));
            self.add(Ground {
                path,
                ..Ground::new(counts, format!("{shown} {text}."), &origin).remedy(remedy)
            });
        }
    }

    /// Tells of something that takes the subject in here, and of how that bears on the object.
    fn tell(&mut self, effect: Holds, text: String, origin: &Origin, tuple: Option<&'a Tuple>) {
        if self.is_full(effect) && self.exclusion.is_none() {
            return;
        }
        let store = self.store;
        let links = self.arrivals().filter_map(|(_, arrival)| arrival.tuple).take(MOST_STEPS);
        let mut through: Vec<_> =
            links.map(|it| (store.show_tuple(it), store.origin(it.place))).collect();
        let (of, ground) = match self.exclusion.map(|at| &self.exclusions[at]) {
            Some((definition, words)) if !self.admits => {
                let (of, who) =
                    (store.model.definition(*definition), store.show(self.inquiry.party));
                (
                    of,
                    Ground::new(
                        !effect,
                        format!("`{words}` in {of} excludes {who}. {text}"),
                        origin,
                    ),
                )
            }
            _ => (store.definition(self.visits.keys()[0].0), Ground::new(effect, text, origin)),
        };
        through.push((store.model.show(of), of.origin.clone()));
        self.add(Ground { path: self.path(tuple), through, ..ground });
    }

    fn is_full(&self, effect: Holds) -> bool {
        self.trail.grounds.reasons.iter().filter(|it| it.effect == effect).count() >= MOST_REASONS
    }

    fn add(&mut self, ground: Ground) {
        if !self.is_full(ground.effect)
            && self.trail.grounds.reasons.iter().all(|it| it.text != ground.text)
        {
            self.trail.grounds.reasons.push(ground);
        }
    }

    /// From the current visit back to the object.
    fn arrivals(&self) -> impl Iterator<Item = (Userset, Arrival<'a>)> {
        let visits = std::iter::successors(Some(self.at), |&at| self.visits[at].from);
        visits.map(|at| (self.visits.keys()[at].0, self.visits[at]))
    }

    fn path(&self, first: Option<&'a Tuple>) -> Vec<(String, Origin)> {
        let mut tuple = first;
        let step = |(userset, arrival): (Userset, Arrival<'a>)| {
            let by =
                std::mem::replace(&mut tuple, arrival.tuple).map(|it| self.store.origin(it.place));
            (
                self.store.show(userset).into(),
                by.unwrap_or_else(|| self.store.definition(userset).origin.clone()),
            )
        };
        self.arrivals().map(step).collect()
    }

    fn visit(&mut self, userset: Userset, tuple: Option<&'a Tuple>) {
        let arrival = Arrival { from: Some(self.at), tuple, admits: self.admits };
        self.visits.entry((userset, self.exclusion)).or_insert(arrival);
    }

    fn rest_on(&mut self, tuple: &'a Tuple) {
        let store = self.store;
        if self
            .clauses
            .insert(format!("{}@{}", store.show(tuple.on), store.show(tuple.party)).into())
        {
            self.trail.tuples.push(tuple);
        }
        self.clauses.extend(tuple.proviso.and_then(|at| store.proviso(at).condition.clone()));
    }

    fn finish(mut self, userset: Userset) -> Trail<'a> {
        let (store, holds) = (self.store, self.trail.grounds.holds);
        let (of, who) = (store.definition(userset), store.show(self.inquiry.party));
        if self.trail.grounds.reasons.iter().all(|it| it.effect != holds) {
            let (held, definition) = (store.show(userset), store.model.show(of));
            let wanted: Vec<_> = self.wanted.iter().take(MOST_LISTED).collect();
            let elsewhere = match &wanted[..] {
                [] => String::new(),
                _ => format!(" They are not in {}.", some_of(&wanted, MOST_LISTED)),
            };
            let ground = |text| Ground::new(holds, text, &of.origin);
            self.add(match holds {
                Holds::Yes => ground(format!("{who} holds {held}: `{definition}`.")),
                Holds::No => ground(format!(
                    "No {} gives {who} {held}: `{definition}`.{elsewhere}",
                    store.model.dialect.tuple()
                )),
                Holds::Unknown => ground(format!(
                    "{held} rests on a cycle through an exclusion, which has no answer for {who}."
                ))
                .remedy("Break the cycle."),
            });
        }
        let grounds = &mut self.trail.grounds;
        grounds.reasons.retain(|it| holds != Holds::Yes || it.effect == Holds::Yes);
        grounds.reasons.sort_by_key(|it| (it.effect != holds, it.effect));
        grounds.clauses = self.clauses.into_iter().collect();
        self.trail
    }
}
