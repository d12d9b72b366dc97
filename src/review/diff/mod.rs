//! Who gains and who loses between two snapshots, or one snapshot at two dates.

mod actions;
mod causes;
mod clauses;
mod counting;
mod counts;
mod listing;
mod notices;
mod pairing;
#[cfg(test)]
mod tests;
mod tiles;
mod twin_sweep;

use rayon::prelude::*;
use serde::Serialize;

pub use actions::ActionDiffs;
pub use counts::Counts;
pub use listing::Listing;
pub use notices::Notice;
pub use pairing::BeforeAndAfter;

use crate::access::Asked;
use crate::model::{Assumption, Conclusion, ItemIx, Name, Unknowns, UserIx};
use crate::support::text::{count, some_of};
use crate::support::{Cancelled, Progress};
use crate::view::World;
use causes::{Causes, Subject};
use counting::{Class, Classes, Counted, Counter, Example};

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
        progress.begin("Comparing", 0)?;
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

        let mut classes = Classes::default();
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
        let counter = Counter { sides: &sides, users: &users, classes: &classes, causes: &causes };
        let columns = vec![Counts::default(); classes.len()];
        let mut counted = Counted { columns, users: Vec::new(), causes: Default::default() };
        counter.count(0, &suspects, &every, &mut counted, progress)?;
        counter.count(1, &others, &edited, &mut counted, progress)?;

        let Counted { columns, users: mut changed_users, causes: by_cause } = counted;
        progress.begin("Naming the causes", 0)?;
        changed_users.sort_unstable_by_key(|&(user, _)| user);
        let mut total = Counts::default();
        changed_users.iter().for_each(|&(_, cells)| total.add(cells, 1));
        let describe = |(subject, (cells, Example { user, class, .. })): (Subject, (Counts, _))| {
            let user = pairing::user_id(&sides, users[user]).clone();
            let item = pairing::item_id(&sides, classes[class].1).clone();
            Cause { message: causes.describe(subject), cells, example: (user, item) }
        };
        // In the order of their records, which are then read from one end to the other.
        let mut by_cause = Vec::from_iter(by_cause);
        by_cause.par_sort_unstable_by_key(|(_, (_, example))| example.class);
        let mut causes: Vec<_> = by_cause.into_par_iter().map(describe).collect();
        causes.par_sort_unstable_by(|a, b| {
            (b.cells.sum(), &a.message, &a.example).cmp(&(a.cells.sum(), &b.message, &b.example))
        });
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

    /// A sentence that names those who gain, and one for those who lose, if anyone does.
    pub fn people(&self) -> Vec<String> {
        const NAMED: usize = 12;
        let sentence = |verb: &str, cells: fn(&Counts) -> u64| {
            let users = self.users.iter().filter(|(_, counts)| cells(counts) > 0);
            let ids: Vec<_> = users.map(|&(user, _)| self.user_id(user)).collect();
            (!ids.is_empty()).then(|| format!("Who {verb}: {}", some_of(&ids, NAMED)))
        };
        let both = [sentence("gains", |it| it.gained), sentence("loses", |it| it.lost)];
        both.into_iter().flatten().collect()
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
