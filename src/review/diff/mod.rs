//! Who gains and who loses between two snapshots, or one snapshot at two dates.

mod causes;
mod listing;
mod notices;
mod pairing;
#[cfg(test)]
mod tests;
mod tiles;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

pub use listing::Listing;
pub use notices::Notice;
pub use pairing::{BeforeAndAfter, Shift, TwinSweep};

use crate::access::{Asked, LANES, RuleSetIx, each_lane};
use crate::model::{Assumption, Conclusion, ItemIx, Name, Unknowns, UserIx};
use crate::support::text::count;
use crate::support::{Cancelled, Progress};
use crate::view::World;
use causes::{Causes, Subject};

/// Exact counts, and what caused them. The changed cells are listed on demand and never stored.
pub struct Diff {
    sides: [World; 2],
    pub total: Counts,
    /// Largest first.
    pub causes: Vec<Cause>,
    /// The users with any change, in id order.
    pub users: Vec<(BeforeAndAfter<UserIx>, Counts)>,
    /// The items with any change, in id order.
    pub items: Vec<(BeforeAndAfter<ItemIx>, Counts)>,
    /// Changes that no cell shows. Only [`Diff::in_full`] fills this and `unknowns`.
    pub notices: Vec<Notice>,
    pub unknowns: Unknowns,
}

/// Numbers of cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub gained: u64,
    pub lost: u64,
    /// Moves into or out of `link_only` and `unknown`.
    pub other: u64,
}

/// One changed record, with the cells put down to it.
#[derive(Debug, Clone, Serialize)]
pub struct Cause {
    pub message: String,
    #[serde(flatten)]
    pub cells: Counts,
    /// One of those cells, by user id and item id.
    #[serde(skip)]
    pub example: (Name, Name),
}

/// Items that have the same column before, the same column after, and the same cause.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Class {
    rule_sets: BeforeAndAfter<RuleSetIx>,
    cause: Option<Subject>,
}

/// What one core gathers. Users are positions in the pairing of users.
struct Gathered {
    /// By class, for one of its items.
    columns: Vec<Counts>,
    users: Vec<(usize, Counts)>,
    /// With a user and a class as the example.
    causes: FxHashMap<Subject, (Counts, (usize, usize))>,
}

impl Diff {
    /// The cells, what changed beside them, and what is not known.
    pub fn in_full(old: World, new: World, progress: &Progress) -> Result<Self, Cancelled> {
        let diff = Self::new(old, new, progress)?;
        let [old, new] = diff
            .sides
            .each_ref()
            .map(|it| it.snapshot.policy().unknowns(Asked::Everything, it.now));
        Ok(Self { notices: notices::find(&diff.sides), unknowns: new.since(&old), ..diff })
    }

    /// The cells alone.
    pub fn new(old: World, new: World, progress: &Progress) -> Result<Self, Cancelled> {
        let sides = [old, new];
        let (users, items) = (pairing::users(&sides), pairing::items(&sides));
        let causes = Causes::new(&sides, &users);
        let class_of = |&item: &BeforeAndAfter<ItemIx>| Class {
            rule_sets: pairing::rule_sets(&sides, item),
            cause: causes.of_item(item),
        };
        // After an edit, only the edited users' rows and the edited docs' columns can differ.
        let is_edit = sides[0].now == sides[1].now
            && sides[0].snapshot.policy().shares_structure_with(sides[1].snapshot.policy());
        let is_suspect = |&user: &usize| !is_edit || causes.of_user(user).is_some();
        let (suspects, others): (Vec<_>, Vec<_>) = (0..users.len()).partition(is_suspect);

        let mut classes: IndexMap<Class, (u64, BeforeAndAfter<ItemIx>), FxBuildHasher> =
            IndexMap::default();
        let mut classed = Vec::new();
        for item in &items {
            if !suspects.is_empty() || causes.of_item(*item).is_some() {
                let entry = classes.entry(class_of(item));
                classed.push((*item, entry.index()));
                entry.or_insert((0, *item)).0 += 1;
            }
        }
        let every: Vec<_> = (0..classes.len()).collect();
        let edited: Vec<_> =
            (0..).zip(classes.keys()).filter_map(|(at, class)| class.cause.map(|_| at)).collect();
        progress.begin("Comparing", users.len())?;
        let work = Work { sides: &sides, users: &users, classes: &classes, causes: &causes };
        let mut gathered = work.compare(&suspects, &every, progress)?;
        gathered.extend(work.compare(&others, &edited, progress)?);

        let mut columns = vec![Counts::default(); classes.len()];
        let (mut changed_users, mut by_cause) = (Vec::new(), FxHashMap::default());
        for part in gathered {
            columns.iter_mut().zip(part.columns).for_each(|(column, part)| column.add(part, 1));
            changed_users.extend(part.users);
            for (subject, (cells, example)) in part.causes {
                by_cause.entry(subject).or_insert((Counts::default(), example)).0.add(cells, 1);
            }
        }
        changed_users.sort_unstable_by_key(|&(user, _)| user);
        let mut total = Counts::default();
        changed_users.iter().for_each(|&(_, cells)| total.add(cells, 1));
        let describe = |(subject, (cells, (user, class))): (Subject, (Counts, (usize, usize)))| {
            let user = pairing::user_id(&sides, users[user]).clone();
            let item = pairing::item_id(&sides, classes[class].1).clone();
            Cause { message: causes.describe(subject), cells, example: (user, item) }
        };
        let mut causes: Vec<_> = by_cause.into_iter().map(describe).collect();
        causes.sort_by(|a, b| (b.cells.sum(), &a.message).cmp(&(a.cells.sum(), &b.message)));
        let items = classed.into_iter().map(|(item, class)| (item, columns[class]));
        Ok(Self {
            total,
            causes,
            users: changed_users.into_iter().map(|(at, cells)| (users[at], cells)).collect(),
            items: items.filter(|(_, cells)| cells.sum() > 0).collect(),
            notices: Vec::new(),
            unknowns: Unknowns::default(),
            sides,
        })
    }

    pub fn user_id(&self, user: BeforeAndAfter<UserIx>) -> &Name {
        pairing::user_id(&self.sides, user)
    }

    pub fn item_id(&self, item: BeforeAndAfter<ItemIx>) -> &Name {
        pairing::item_id(&self.sides, item)
    }

    pub fn assumptions(&self) -> &[Assumption] {
        &self.sides[1].kb().assumptions
    }

    pub fn conclusion(&self) -> Conclusion {
        let examined =
            self.sides.each_ref().map(|it| it.kb().users.len().min(it.kb().item_count()));
        let found = self.total.sum() > 0 || !self.notices.is_empty();
        Conclusion::of(found, examined[0].max(examined[1]), &self.unknowns)
    }

    /// `12 cells gained, 3 cells lost, across 4 people and 5 items`.
    pub fn summary(&self) -> String {
        match self.conclusion() {
            Conclusion::Clear(_) => return "Nobody gains or loses anything".into(),
            Conclusion::CouldNotTell(doubt) => {
                return format!("Could not tell: no change was found, but {doubt}");
            }
            Conclusion::Found => {}
        }
        let (people, items) = (count(self.users.len(), "person"), count(self.items.len(), "item"));
        let cells =
            (self.total.sum() > 0).then(|| format!("{}, across {people} and {items}", self.total));
        let notices = (!self.notices.is_empty())
            .then(|| format!("{} that no cell shows", count(self.notices.len(), "change")));
        let gaps = Some(self.unknowns.open_gaps().count())
            .filter(|&gaps| gaps > 0)
            .map(|gaps| count(gaps, "open gap"));
        Vec::from_iter(cells.into_iter().chain(notices).chain(gaps)).join("; ")
    }
}

impl Counts {
    pub fn sum(self) -> u64 {
        self.gained + self.lost + self.other
    }

    fn of(shift: Shift) -> Self {
        let size = |lanes: u64| u64::from(lanes.count_ones());
        Self { gained: size(shift.gained), lost: size(shift.lost), other: size(shift.other) }
    }

    fn add(&mut self, more: Self, times: u64) {
        self.gained += more.gained * times;
        self.lost += more.lost * times;
        self.other += more.other * times;
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [
            (self.gained, "gained"),
            (self.lost, "lost"),
            (self.other, "to or from link-only or unknown"),
        ];
        let parts = parts.into_iter().filter(|&(cells, _)| cells > 0);
        let parts: Vec<_> =
            parts.map(|(cells, what)| format!("{} {what}", count(cells, "cell"))).collect();
        f.write_str(&parts.join(", "))
    }
}

struct Work<'a> {
    sides: &'a [World; 2],
    users: &'a [BeforeAndAfter<UserIx>],
    /// Each with its number of items, and its first item.
    classes: &'a IndexMap<Class, (u64, BeforeAndAfter<ItemIx>), FxBuildHasher>,
    causes: &'a Causes<'a>,
}

impl Work<'_> {
    fn compare(
        &self,
        users: &[usize],
        classes: &[usize],
        progress: &Progress,
    ) -> Result<Vec<Gathered>, Cancelled> {
        if users.is_empty() || classes.is_empty() {
            return Ok(Vec::new());
        }
        let class = |&at: &usize| Some((at, self.classes.get_index(at)?));
        let classes: Vec<_> = classes.iter().filter_map(class).collect();
        let sweep =
            TwinSweep::new(self.sides, classes.iter().map(|(_, (class, _))| class.rule_sets));
        let share = users.len().div_ceil(LANES * rayon::current_num_threads()) * LANES;
        let compare_share = |users: &[usize]| {
            let mut sweep = sweep.clone();
            let columns = vec![Counts::default(); self.classes.len()];
            let mut all = Gathered { columns, users: Vec::new(), causes: FxHashMap::default() };
            for batch in users.chunks(LANES) {
                sweep.load(batch.iter().map(|&user| self.users[user]));
                let mut rows = [Counts::default(); LANES];
                for &(at, (class, &(items, _))) in &classes {
                    let shift = sweep.shift(class.rule_sets);
                    all.columns[at].add(Counts::of(shift), 1);
                    for lane in each_lane(shift.any()) {
                        let (user, cell) = (batch[lane], Counts::of(shift.only(lane)));
                        rows[lane].add(cell, items);
                        let cause = all.causes.entry(self.causes.of_cell(user, class.cause));
                        cause.or_insert((Counts::default(), (user, at))).0.add(cell, items);
                    }
                }
                all.users.extend(batch.iter().copied().zip(rows).filter(|row| row.1.sum() > 0));
                progress.advance(batch.len())?;
            }
            Ok(all)
        };
        users.par_chunks(share).map(compare_share).collect()
    }
}
