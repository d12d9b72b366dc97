//! The changed cells, worked out a few items at a time while they are written.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::pairing::{self, BeforeAndAfter, Shift, TwinSweep};
use super::{Counts, Diff};
use crate::access::{LANES, Outcome, each_lane};
use crate::model::{ItemIx, Name};

/// Bounds the memory of a listing: this many items times the number of users.
const ITEMS_AT_ONCE: usize = 512;

/// A diff as scripts read it, with at most `limit` entries in each list.
pub struct Listing<'a> {
    pub diff: &'a Diff,
    pub limit: usize,
}

#[derive(Debug, Serialize)]
pub struct Change<'a> {
    pub item: &'a Name,
    #[serde(skip)]
    pub cells: Counts,
    pub gained: Vec<&'a Name>,
    pub lost: Vec<&'a Name>,
    #[serde(skip)]
    pub other: Vec<Move<'a>>,
}

/// A cell that moves into or out of `link_only` or `unknown`.
#[derive(Debug, Serialize)]
pub struct Move<'a> {
    pub item: &'a Name,
    pub user: &'a Name,
    pub from: Outcome,
    pub to: Outcome,
}

impl Diff {
    /// The items whose visibility changes for anyone, in id order, with up to `most` users a list.
    pub fn changes(&self, most: usize) -> impl Iterator<Item = Change<'_>> {
        self.listed(
            |cells| cells.gained + cells.lost > 0,
            move |change, shift, id| {
                change
                    .gained
                    .extend(each_lane(shift.gained).take(most - change.gained.len()).map(id));
                change.lost.extend(each_lane(shift.lost).take(most - change.lost.len()).map(id));
            },
        )
    }

    pub fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        let changes = self.listed(
            |cells| cells.other > 0,
            |change, shift, id| {
                change.other.extend(each_lane(shift.other).map(|lane| {
                    let [from, to] = shift.outcomes(lane);
                    Move { item: change.item, user: id(lane), from, to }
                }));
            },
        );
        changes.flat_map(|change| change.other)
    }

    /// Lets `fill` add each pass to the entry of each `wanted` item; it is lent the users' ids.
    fn listed<'a>(
        &'a self,
        wanted: fn(&Counts) -> bool,
        fill: impl Fn(&mut Change<'a>, Shift, &dyn Fn(usize) -> &'a Name),
    ) -> impl Iterator<Item = Change<'a>> {
        let mut items = self.items.iter().filter(move |item| wanted(&item.1));
        let some = move || Some(items.by_ref().take(ITEMS_AT_ONCE).collect::<Vec<_>>());
        let batches = std::iter::from_fn(some).take_while(|items| !items.is_empty());
        batches.flat_map(move |items| {
            let rule_sets: Vec<_> =
                items.iter().map(|it| pairing::rule_sets(&self.sides, it.0)).collect();
            let empty = |&&(item, cells): &&(BeforeAndAfter<ItemIx>, Counts)| {
                let (gained, lost, other) = Default::default();
                Change { item: self.item_id(item), cells, gained, lost, other }
            };
            let mut changes: Vec<_> = items.iter().map(empty).collect();
            let mut sweep = TwinSweep::new(&self.sides, rule_sets.iter().copied());
            for users in self.users.chunks(LANES) {
                sweep.load(users.iter().map(|user| user.0));
                for (change, &rule_sets) in changes.iter_mut().zip(&rule_sets) {
                    fill(change, sweep.shift(rule_sets), &|lane| self.user_id(users[lane].0));
                }
            }
            changes
        })
    }
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { diff, limit } = *self;
        let changed = diff.items.iter().filter(|(_, cells)| cells.gained + cells.lost > 0).count();
        let widest = diff.items.iter().map(|(_, cells)| cells.gained.max(cells.lost)).max();
        let longest = changed
            .max(widest.unwrap_or(0) as usize)
            .max(diff.causes.len().max(diff.notices.len()))
            .max(diff.total.other as usize);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("gained", &diff.total.gained)?;
        map.serialize_entry("lost", &diff.total.lost)?;
        map.serialize_entry("other_total", &diff.total.other)?;
        map.serialize_entry("causes", &Streamed(|| diff.causes.iter().take(limit)))?;
        map.serialize_entry("changes", &Streamed(|| diff.changes(limit).take(limit)))?;
        map.serialize_entry("other", &Streamed(|| diff.moves().take(limit)))?;
        map.serialize_entry("notices", &Streamed(|| diff.notices.iter().take(limit)))?;
        map.serialize_entry("gaps", &diff.unknowns.gaps)?;
        map.serialize_entry("assumptions", diff.assumptions())?;
        map.serialize_entry("truncated", &(longest > limit))?;
        map.end()
    }
}

struct Streamed<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
