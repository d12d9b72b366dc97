//! The changed cells, worked out a few items at a time while they are written.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::pairing;
use super::twin_sweep::{FirstUsers, Shift, TwinSweep};
use super::{Counts, Diff};
use crate::access::{LANES, Lanes, Outcome};
use crate::model::Name;

/// The first lot of items. Each next one is larger, since whoever wants few has stopped by then.
const FIRST_LOT: usize = 512;
/// Bounds the memory of a listing.
const CELLS_AT_ONCE: usize = 1 << 22;

/// A position in [`Diff::users`], and that user's outcomes before and after.
type ListedCell = (u32, [Outcome; 2]);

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
        let wanted = move |cells: Counts| {
            let sizes = [cells.gained, cells.lost].map(|it| most.min(it as usize));
            (cells.gained + cells.lost > 0).then_some(sizes)
        };
        self.listed([|it| it.gained, |it| it.lost], wanted).map(|(item, cells, lists)| {
            let [gained, lost] = lists.map(|list: Vec<ListedCell>| {
                list.into_iter().map(|(user, _)| self.id_at(user)).collect()
            });
            Change { item, cells, gained, lost }
        })
    }

    pub fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        self.moves_of(|shift| shift.other, |cells| cells.other)
    }

    /// The moves from unknown to visible.
    pub fn shown_from_unknown(&self) -> impl Iterator<Item = Move<'_>> {
        self.moves_of(Shift::shown_from_unknown, |cells| cells.other.min(cells.gained))
    }

    fn moves_of(
        &self,
        pick: fn(Shift) -> Lanes,
        at_most: fn(Counts) -> u64,
    ) -> impl Iterator<Item = Move<'_>> {
        let wanted = move |cells| (at_most(cells) > 0).then(|| [at_most(cells) as usize]);
        self.listed([pick], wanted).flat_map(move |(item, _, [cells])| {
            let listed = move |(user, [from, to]): ListedCell| Move {
                item,
                user: self.id_at(user),
                from,
                to,
            };
            cells.into_iter().map(listed)
        })
    }

    fn id_at(&self, user: u32) -> &Name {
        self.user_id(self.users[user as usize].0)
    }

    /// For each item that is `wanted`, so many of the first cells that each of `picks` selects.
    fn listed<const N: usize>(
        &self,
        picks: [fn(Shift) -> Lanes; N],
        wanted: impl Fn(Counts) -> Option<[usize; N]>,
    ) -> impl Iterator<Item = (&Name, Counts, [Vec<ListedCell>; N])> {
        let mut items =
            self.items.iter().filter_map(move |&(item, cells)| Some((item, cells, wanted(cells)?)));
        let mut most_items = FIRST_LOT;
        let next_lot = move || {
            let (mut lot, mut cells) = (Vec::new(), 0);
            while lot.len() < most_items
                && cells < CELLS_AT_ONCE
                && let Some(item) = items.next()
            {
                cells += item.2.iter().sum::<usize>();
                lot.push(item);
            }
            most_items = most_items.saturating_mul(8);
            (!lot.is_empty()).then_some(lot)
        };
        std::iter::from_fn(next_lot).flat_map(move |lot| {
            let lines = lot.iter().map(|it| (pairing::rule_sets(&self.sides, it.0), false));
            let mut sweep = TwinSweep::new(&self.sides, self.users.len(), lines);
            let mut searches: [_; N] = std::array::from_fn(|at| {
                FirstUsers::new(&sweep, lot.iter().map(|it| it.2[at]).collect())
            });
            let mut lists = vec![[const { Vec::new() }; N]; lot.len()];
            for (first, users) in (0..).step_by(LANES).zip(self.users.chunks(LANES)) {
                sweep.load(users.iter().map(|user| user.0));
                for (at, search) in searches.iter_mut().enumerate() {
                    let found = |line: usize, lane: usize, shift: Shift| {
                        lists[line][at].push((first + lane as u32, shift.outcomes(lane)));
                    };
                    search.take(&sweep, |_, shift| picks[at](shift), found);
                }
            }
            lot.into_iter()
                .zip(lists)
                .map(|((item, cells, _), lists)| (self.item_id(item), cells, lists))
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
