//! Counts the changed cells by class of items and by user, and puts each down to its cause.
//!
//! A cell is the item's if the item has a cause and the user is on both sides, and if neither the
//! item nor the user has one. Any other cell is the user's.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::causes::{Causes, Subject};
use super::counts::Counts;
use super::pairing::BeforeAndAfter;
use super::twin_sweep::{FirstUsers, Shift, TwinSweep};
use crate::access::{LANES, Lanes, RuleSetIx, each_lane, in_batches};
use crate::matrix::LaneSums;
use crate::model::{ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// Items that have the same column before, the same column after, and the same cause.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Class {
    pub rule_sets: BeforeAndAfter<RuleSetIx>,
    pub cause: Option<Subject>,
}

/// Each with its number of items, and its first item.
pub type Classes = IndexMap<Class, (u64, BeforeAndAfter<ItemIx>), FxBuildHasher>;

/// Users are positions in the pairing of users.
pub struct Counter<'a> {
    pub sides: &'a [World; 2],
    pub users: &'a [BeforeAndAfter<UserIx>],
    pub classes: &'a Classes,
    pub causes: &'a Causes<'a>,
}

pub struct Counted {
    /// By class, for one of its items.
    pub columns: Vec<Counts>,
    pub users: Vec<(usize, Counts)>,
    pub causes: FxHashMap<Subject, (Counts, Example)>,
}

/// The least one stands for its cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Example {
    /// The round of counting, and the pass in it.
    pass: (usize, usize),
    pub class: usize,
    pub user: usize,
}

/// The classes that have the same columns, and all or none of which have a cause.
#[derive(Clone, Copy)]
struct Line {
    items: u64,
    first_class: usize,
}

/// Gained, lost and other cells: the item's, and then the user's. Sums wrap.
type Split = [[u32; 3]; 2];

/// What one core gathers.
struct Share<'a> {
    sweep: TwinSweep<'a>,
    by_bundle: Vec<Split>,
    /// By line: what its exceptions add to its bundle.
    corrections: Vec<Split>,
    searching: FirstUsers,
    /// By line: the place among the users of the first with a cell that is the item's.
    first_users: Vec<Option<u32>>,
    /// Each with all their cells, with those that are theirs, and with the first class of those.
    users: Vec<(usize, Counts, Counts, usize)>,
}

impl Counter<'_> {
    /// Adds the cells of `users` and `classes`. Examples from an earlier `round` come first.
    pub fn count(
        &self,
        round: usize,
        users: &[usize],
        classes: &[usize],
        counted: &mut Counted,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        if users.is_empty() || classes.is_empty() {
            return Ok(());
        }
        let classes = classes.iter().filter_map(|&at| Some((at, self.classes.get_index(at)?)));
        let (mut lines, mut line_of) = (IndexMap::<_, Line, FxBuildHasher>::default(), Vec::new());
        for (at, (class, &(items, _))) in classes.clone() {
            let line = lines.entry((class.rule_sets, class.cause.is_some()));
            line_of.push(line.index());
            line.or_insert(Line { items: 0, first_class: at }).items += items;
        }
        let sweep = TwinSweep::new(self.sides, users.len(), lines.keys().copied());
        let lines: Vec<_> = lines.into_values().collect();
        let mut bundled = vec![0; sweep.bundle_count()];
        (0..).zip(&lines).for_each(|(at, line)| bundled[sweep.bundle_of(at)] += line.items);
        let start = || Share {
            sweep: sweep.clone(),
            by_bundle: vec![Split::default(); bundled.len()],
            corrections: vec![Split::default(); lines.len()],
            searching: FirstUsers::new(&sweep, vec![1; lines.len()]),
            first_users: vec![None; lines.len()],
            users: Vec::new(),
        };
        let placed: Vec<_> = (0..).zip(users.iter().copied()).collect();
        let pass =
            |share: &mut Share, batch: &[_]| self.pass(share, batch, &lines, bundled.clone());
        let shares = in_batches(&placed, progress, start, pass)?;

        let mut blame = |subject, cells, times, example: Example| {
            let cause = counted.causes.entry(subject).or_insert((Counts::default(), example));
            cause.0.add(cells, times);
            cause.1 = cause.1.min(example);
        };
        for ((at, (class, &(items, _))), line) in classes.zip(line_of) {
            let mut split = Split::default();
            for share in &shares {
                add(&mut split, share.by_bundle[sweep.bundle_of(line)], u32::wrapping_add);
                add(&mut split, share.corrections[line], u32::wrapping_add);
            }
            let [of_item, of_users] = split.map(|cells| counts(cells.map(u64::from)));
            counted.columns[at].add(of_item, 1);
            counted.columns[at].add(of_users, 1);
            if let Some(first) = shares.iter().find_map(|share| share.first_users[line]) {
                let (pass, user) = ((round, first as usize / LANES), users[first as usize]);
                let subject = class.cause.unwrap_or(Subject::Surroundings);
                blame(subject, of_item, items, Example { pass, class: at, user });
            }
        }
        for &(user, cells, own, class) in shares.iter().flat_map(|share| &share.users) {
            counted.users.push((user, cells));
            if own.sum() > 0 {
                blame(Subject::User(user), own, 1, Example { pass: (round, 0), class, user });
            }
        }
        Ok(())
    }

    /// `bundled` is the number of items in each bundle.
    fn pass(
        &self,
        share: &mut Share,
        batch: &[(u32, usize)],
        lines: &[Line],
        mut bundled: Vec<u64>,
    ) {
        share.sweep.load(batch.iter().map(|&(_, user)| self.users[user]));
        let sweep = &share.sweep;
        let lanes = |wanted: &dyn Fn(usize) -> bool| -> Lanes {
            (0..).zip(batch).map(|(lane, &(_, user))| Lanes::from(wanted(user)) << lane).sum()
        };
        let unchanged = lanes(&|user| self.causes.of_user(user).is_none());
        let on_both_sides = lanes(&|user| !self.users[user].contains(&None));
        let items_lanes = |bundle| if sweep.flag_of(bundle) { on_both_sides } else { unchanged };
        let parts = |bundle, shift: Shift| {
            [items_lanes(bundle), !items_lanes(bundle)]
                .map(|lanes| [shift.gained & lanes, shift.lost & lanes, shift.other & lanes])
        };
        let sizes = |bundle, shift| parts(bundle, shift).map(|it| it.map(Lanes::count_ones));

        let mut rows = [(); 2].map(|()| [(); 3].map(|()| LaneSums::new()));
        let mut first_class = [usize::MAX; LANES];
        let mut add_to_rows = |bundle, shift: Shift, items, class: usize| {
            let sums =
                rows.as_flattened_mut().iter_mut().zip(parts(bundle, shift).into_iter().flatten());
            sums.for_each(|(sums, lanes)| sums.add(lanes, items));
            for lane in each_lane(shift.any() & !items_lanes(bundle)) {
                first_class[lane] = first_class[lane].min(class);
            }
        };
        for &(line, shift) in &sweep.exceptions {
            let (bundle, Line { items, first_class }) = (sweep.bundle_of(line), lines[line]);
            bundled[bundle] -= items;
            if shift.any() != 0 {
                add(&mut share.corrections[line], sizes(bundle, shift), u32::wrapping_add);
                add_to_rows(bundle, shift, items, first_class);
            }
            if sweep.usual[bundle].any() != 0 {
                let usual = sizes(bundle, sweep.usual[bundle]);
                add(&mut share.corrections[line], usual, u32::wrapping_sub);
            }
        }
        for (bundle, &shift) in sweep.usual.iter().enumerate().filter(|it| it.1.any() != 0) {
            add(&mut share.by_bundle[bundle], sizes(bundle, shift), u32::wrapping_add);
            if let Some(line) = sweep.usual_lines(bundle).next() {
                add_to_rows(bundle, shift, bundled[bundle], lines[line].first_class);
            }
        }
        let found = |line: usize, lane: usize, _| share.first_users[line] = Some(batch[lane].0);
        share.searching.take(sweep, |bundle, shift| shift.any() & items_lanes(bundle), found);
        for (lane, &(_, user)) in batch.iter().enumerate() {
            let [mut cells, own] =
                rows.each_ref().map(|it| counts(it.each_ref().map(|it| it.of(lane))));
            cells.add(own, 1);
            share.users.extend((cells.sum() > 0).then_some((user, cells, own, first_class[lane])));
        }
    }
}

fn add(sums: &mut Split, more: Split, join: impl Fn(u32, u32) -> u32) {
    let pairs = sums.as_flattened_mut().iter_mut().zip(more.as_flattened());
    pairs.for_each(|(sum, &more)| *sum = join(*sum, more));
}

fn counts([gained, lost, other]: [u64; 3]) -> Counts {
    Counts { gained, lost, other }
}
