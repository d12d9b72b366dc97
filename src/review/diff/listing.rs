//! The changed cells, worked out a few items at a time while they are written.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::pairing::{self, Pair, TwinSweep};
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
    /// The items whose visibility changes for anyone, in id order.
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.cells_where(|cells| cells.gained + cells.lost > 0)
    }

    pub fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        self.cells_where(|cells| cells.other > 0).flat_map(|change| change.other)
    }

    fn cells_where(&self, wanted: fn(&Counts) -> bool) -> impl Iterator<Item = Change<'_>> {
        let mut items = self.items.iter().filter(move |item| wanted(&item.1)).map(|item| item.0);
        let some = move || Some(items.by_ref().take(ITEMS_AT_ONCE).collect::<Vec<_>>());
        let batches = std::iter::from_fn(some).take_while(|items| !items.is_empty());
        batches.flat_map(|items| self.cells_of(&items))
    }

    fn cells_of(&self, items: &[Pair<ItemIx>]) -> Vec<Change<'_>> {
        let gates: Vec<_> = items.iter().map(|&item| pairing::gates(&self.sides, item)).collect();
        let unchanged = |&item: &Pair<ItemIx>| Change {
            item: self.item_id(item),
            gained: Vec::new(),
            lost: Vec::new(),
            other: Vec::new(),
        };
        let mut changes: Vec<_> = items.iter().map(unchanged).collect();
        let mut sweep = TwinSweep::new(&self.sides, gates.iter().copied());
        for users in self.users.chunks(LANES) {
            sweep.load(users.iter().map(|user| user.0));
            let id = |lane: usize| self.user_id(users[lane].0);
            for (change, &gates) in changes.iter_mut().zip(&gates) {
                let (shift, item) = (sweep.shift(gates), change.item);
                change.gained.extend(each_lane(shift.gained).map(id));
                change.lost.extend(each_lane(shift.lost).map(id));
                change.other.extend(each_lane(shift.other).map(|lane| {
                    let [from, to] = shift.outcomes(lane);
                    Move { item, user: id(lane), from, to }
                }));
            }
        }
        changes
    }
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { diff, limit } = *self;
        let changed = diff.items.iter().filter(|(_, cells)| cells.gained + cells.lost > 0).count();
        let longest = changed.max(diff.causes.len()).max(diff.total.other as usize);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("gained", &diff.total.gained)?;
        map.serialize_entry("lost", &diff.total.lost)?;
        map.serialize_entry("other_total", &diff.total.other)?;
        map.serialize_entry("causes", &Streamed(|| diff.causes.iter().take(limit)))?;
        map.serialize_entry("changes", &Streamed(|| diff.changes().take(limit)))?;
        map.serialize_entry("other", &Streamed(|| diff.moves().take(limit)))?;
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
