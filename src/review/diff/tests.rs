use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use jiff::SignedDuration;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::access::worlds::{NOW, edit, world};
use crate::access::{Outcome, reference};
use crate::demo::Company;
use crate::matrix::{Arrangement, Extent, Shape};
use crate::model::{Edit, Principal, Records, User};
use crate::testing::{compile, seeded, snapshot, time};
use crate::view::Snapshot;

fn at(snapshot: Snapshot, now: jiff::Timestamp) -> World {
    World::new(snapshot, now)
}

fn diff(old: &World, new: &World) -> Diff {
    Diff::new(old.clone(), new.clone(), &Progress::default()).unwrap()
}

/// Every cell by item id and user id, from the reference model.
fn outcomes(world: &World) -> BTreeMap<(Name, Name), Outcome> {
    let kb = world.snapshot.kb();
    let rows = kb.users.iter().zip(reference::matrix(kb, world.now));
    let cells = rows.flat_map(|(user, row)| {
        let ids = kb.item_ixs().map(move |item| (kb.item(item).id().clone(), user.id.clone()));
        ids.zip(row.into_iter().map(|verdict| verdict.outcome()))
    });
    cells.collect()
}

fn assert_agrees_with_two_reference_matrices(old: &World, new: &World) {
    let matrices = [outcomes(old), outcomes(new)];
    let cells: std::collections::BTreeSet<_> = matrices.iter().flat_map(BTreeMap::keys).collect();
    let (mut gained, mut lost, mut moved) = (Vec::new(), Vec::new(), Vec::new());
    for cell @ (item, user) in cells {
        let [from, to] = matrices.each_ref().map(|it| *it.get(cell).unwrap_or(&Outcome::Denied));
        gained.extend((from != to && to == Outcome::Visible).then_some((item, user)));
        lost.extend((from != to && from == Outcome::Visible).then_some((item, user)));
        let is_odd = [from, to].iter().any(|it| matches!(it, Outcome::LinkOnly | Outcome::Unknown));
        moved.extend((from != to && is_odd).then_some((item, user, from, to)));
    }
    let diff = diff(old, new);
    let changes = || diff.changes(usize::MAX);
    let listed = changes().flat_map(|it| it.gained.into_iter().map(move |user| (it.item, user)));
    assert_eq!(Vec::from_iter(listed), gained);
    let listed = changes().flat_map(|it| it.lost.into_iter().map(move |user| (it.item, user)));
    assert_eq!(Vec::from_iter(listed), lost);
    assert_eq!(Vec::from_iter(diff.moves().map(|it| (it.item, it.user, it.from, it.to))), moved);
    let [gained, lost, other] = [gained.len(), lost.len(), moved.len()].map(|it| it as u64);
    assert_eq!(diff.total, Counts { gained, lost, other });
    assert_eq!(diff.causes.iter().map(|cause| cause.cells.sum()).sum::<u64>(), diff.total.sum());
}

fn with_random_edits(start: &World, rng: &mut Rng) -> World {
    let apply = |snapshot: Snapshot, _| {
        snapshot.edited(&[edit(snapshot.kb(), rng)], &Progress::default()).unwrap_or(snapshot)
    };
    at((0..3).fold(start.snapshot.clone(), apply), start.now)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn what_if_agrees_with_the_reference(seed: u64) {
        let (start, mut rng) = (at(compile(world(seed)), NOW), Rng::with_seed(seed));
        let [one, another] = [(); 2].map(|()| with_random_edits(&start, &mut rng));
        assert_agrees_with_two_reference_matrices(&start, &one);
        assert_agrees_with_two_reference_matrices(&one, &another);
    }

    #[test]
    fn other_knowledge_bases_and_dates_agree_with_the_reference(seed: u64, days in -2_i64..3) {
        let old = at(compile(world(seed)), NOW);
        assert_agrees_with_two_reference_matrices(&old, &at(compile(world(!seed)), NOW));
        let later = at(old.snapshot.clone(), NOW + SignedDuration::from_hours(24 * days));
        assert_agrees_with_two_reference_matrices(&old, &later);
    }
}

fn company() -> Records {
    Company::new(100, 500, 2).records(&Progress::default()).unwrap()
}

fn messages(diff: &Diff) -> Vec<&str> {
    diff.causes.iter().map(|cause| cause.message.as_str()).collect()
}

#[test]
fn one_new_hire_is_one_line_and_one_folder_is_another() {
    let mut records = company();
    let groups = vec!["engineering".into()];
    records.users.push(User { name: Some("Nia New".into()), groups, ..User::new("hire") });
    let sales = records.docs.iter_mut().find(|doc| doc.label() == "Sales").unwrap();
    Arc::make_mut(sales).access.deny.push(Principal::parse("office-emea").into());
    let diff = diff(&at(compile(company()), NOW), &at(compile(records), NOW));
    let mut messages = messages(&diff);
    messages.sort_unstable();
    assert_eq!(messages, ["Nia New is new", "Sales now denies office-emea"]);
    assert!(diff.total.gained > 20 && diff.total.lost > 20, "{}", diff.total);
}

#[test]
fn nesting_and_the_date_are_named_as_causes() {
    let tables = |members: &[&str]| {
        snapshot(json!({
            "users": [{"id": "ana", "groups": ["eng"]}],
            "groups": [{"id": "staff", "members": members}],
            "docs": [{"id": "d", "allow": ["staff"], "expires": "2026-03-31"}],
        }))
    };
    let (apart, nested) = (at(tables(&[]), NOW), at(tables(&["eng"]), NOW));
    assert_eq!(messages(&diff(&apart, &nested)), ["Now nested: eng in staff"]);
    let later = at(nested.snapshot.clone(), time("2026-04-01"));
    assert_eq!(messages(&diff(&nested, &later)), ["The date moved from 2026-03-02 to 2026-04-01"]);
}

#[test]
fn changed_tiles_are_where_the_visible_counts_differ() {
    let (old, progress) = (at(compile(company()), NOW), Progress::default());
    let edit = Edit::AddMember { group: "sales".into(), member: Principal::parse("support") };
    let new = at(old.snapshot.edited(&[edit], &progress).unwrap(), NOW);
    let arrange = |side: &World| {
        Arrangement::new(side.clone(), Extent::default(), Shape::default(), None, &progress)
            .unwrap()
    };
    let arrangements = [&old, &new].map(arrange);
    let [before, after] =
        arrangements.each_ref().map(|it| it.raster([0..500, 0..100], 10, &progress).unwrap());
    let tiles = diff(&old, &new).tiles(&arrangements[1], &after, &progress).unwrap();
    assert!(!tiles.is_empty());
    for (row, column) in (0..10).flat_map(|row| (0..10).map(move |column| (row, column))) {
        let gained = tiles.get(&(row, column)).map_or(0, |cells| cells.gained);
        assert_eq!(before.tile(row, column).visible + gained, after.tile(row, column).visible);
    }
}
