//! The fewest tuples to add or remove to turn one cell round.

use jiff::Timestamp;

use super::explain::trace;
use super::inquiry::Inquiry;
use super::store::{LineIx, Party, Tuple, TupleStore, Userset};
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
    let plain = store.assignable(party, None);
    let is_open = |on: &Userset| {
        store.definition(*on).assignable.contains(&plain)
            && store.naming(*on, party).next().is_none()
    };
    let additions = openings.into_iter().filter(is_open);
    let additions = additions
        .map(|on| Change::Add(Tuple { on, party, proviso: None, place: LineIx::default() }));
    let (own, others): (Vec<&Tuple>, _) = trail.tuples.iter().partition(|it| it.party == party);
    let removal = |tuple: &&Tuple| Change::Remove(**tuple);
    let mut changes = Vec::new();
    for change in own
        .iter()
        .map(removal)
        .chain(additions.take(MOST_TRIED[0] / 2))
        .chain(others.iter().map(removal))
    {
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
