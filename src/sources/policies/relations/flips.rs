//! The fewest tuples to add or remove to turn one cell round.

use jiff::Timestamp;

use super::explain::trace;
use super::inquiry::Inquiry;
use super::store::{LineIx, Party, Proviso, Tuple, TupleStore, Userset};
use crate::model::Edit;
use crate::model::rulebook::{Holds, RequestContext};

/// How many of the nearest changes are tried alone, in pairs and in threes.
const MOST_TRIED: [usize; 3] = [64, 16, 10];
const MOST_FLIPS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Add(Tuple),
    Remove(Tuple),
}

pub fn flips(
    store: &TupleStore,
    (party, userset): (Party, Userset),
    context: &RequestContext,
    now: Timestamp,
) -> Vec<Vec<Edit>> {
    let mut inquiry = Inquiry::new(store, party, Some(context), now);
    let trail = trace(&mut inquiry, userset);
    let wanted = Holds::from(trail.grounds.holds != Holds::Yes);

    // An exclusion that takes nobody away is on no trail, and the circuit reaches it all the same.
    let mut openings = trail.openings;
    if wanted == Holds::No {
        let objects = inquiry.circuit.usersets.iter().map(|it| it.object).take(MOST_TRIED[0]);
        let all = objects.flat_map(|object| {
            let relations = store.model.types[store.type_of(object) as usize].values();
            relations.map(move |&definition| Userset { object, definition })
        });
        openings = all.filter(|it| store.model.excludes[it.definition as usize]).collect();
    }
    let mut store = store.clone();
    let additions = openings.into_iter().filter_map(|on| addition(&mut store, on, party));
    let additions: Vec<_> = additions.take(MOST_TRIED[0] / 2).map(Change::Add).collect();
    let works = |changes: &Vec<Change>| {
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        for change in changes {
            match *change {
                Change::Add(tuple) => added.push(tuple),
                Change::Remove(tuple) => removed.push(tuple),
            }
        }
        Inquiry::new(&store.with(&added, &removed), party, Some(context), now).holds(userset)
            == wanted
    };
    let (own, others): (Vec<&Tuple>, _) = trail.tuples.iter().partition(|it| it.party == party);
    let removal = |tuple: &&Tuple| Change::Remove(**tuple);
    let mut changes = Vec::new();
    for change in own.iter().map(removal).chain(additions).chain(others.iter().map(removal)) {
        if changes.len() < MOST_TRIED[0] && !changes.contains(&change) {
            changes.push(change);
        }
    }

    let sized = MOST_TRIED.into_iter().zip(1..).map(|(most, size)| {
        let sets = subsets(&changes[..most.min(changes.len())], size).into_iter();
        sets.filter(works).take(MOST_FLIPS).collect::<Vec<_>>()
    });
    let all_own = std::iter::once_with(|| {
        Vec::from_iter(Some(own.iter().map(removal).collect()).filter(works))
    });
    let found = sized.chain(all_own).find(|sets| !sets.is_empty()).unwrap_or_default();
    let edit = |change: Change| match change {
        Change::Add(tuple) => Edit::AddTuple(store.show_tuple(&tuple).into()),
        Change::Remove(tuple) => Edit::RemoveTuple(store.show_tuple(&tuple).into()),
    };
    found.into_iter().map(|set| set.into_iter().map(edit).collect()).collect()
}

/// The tuple that puts `party` in `on`, with a condition only if the model demands one.
fn addition(store: &mut TupleStore, on: Userset, party: Party) -> Option<Tuple> {
    let conditions = store.definition(on).assignable.iter().map(|it| it.condition.clone());
    let provisos = conditions.map(|condition| Proviso { condition, ..Proviso::default() });
    let is_allowed =
        |it: &Proviso| store.definition(on).assignable.contains(&store.assignable(party, Some(it)));
    let proviso = provisos.filter(is_allowed).min_by_key(|it| it.condition.is_some())?;
    if store.naming(on, party).next().is_some() {
        return None;
    }
    let proviso = proviso.condition.is_some().then(|| store.number(proviso));
    Some(Tuple { on, party, proviso, place: LineIx::default() })
}

fn subsets(changes: &[Change], size: usize) -> Vec<Vec<Change>> {
    if size == 0 {
        return vec![Vec::new()];
    }
    let with_first = changes.iter().enumerate().flat_map(|(at, &first)| {
        subsets(&changes[at + 1..], size - 1)
            .into_iter()
            .map(move |rest| [vec![first], rest].concat())
    });
    with_first.collect()
}
