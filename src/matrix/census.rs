//! Which part of the matrix to show, in what order, and what it holds.

use std::sync::Arc;

use rayon::prelude::*;

use crate::access::{Bins, ColumnCounts, Tally, Verdict};
use crate::matrix::lane_sums::LaneTiles;
use crate::matrix::{Tile, sample};
use crate::model::{Item, ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// The cells under consideration, before the legend's filter.
#[derive(Clone, Default, PartialEq)]
pub struct Extent {
    /// `None` is all of them.
    pub users: Option<Arc<[UserIx]>>,
    pub items: Option<Arc<[ItemIx]>>,
    /// Keep only the items in this sorted list, such as the sensitive ones.
    pub among: Option<Arc<[ItemIx]>>,
    /// Keep only the items that some of `users` see and some do not.
    pub only_differences: bool,
    /// Narrows whichever of the two axes it matches.
    pub text: String,
}

/// Exact counts over a scope. Its tiles leave `cells` at zero.
#[derive(Clone)]
pub struct Census {
    pub tally: Tally,
    pub(super) users: Vec<(UserIx, Tile)>,
    pub(super) items: Vec<(ItemIx, Tile)>,
}

impl Extent {
    fn members(&self, world: &World) -> (Vec<UserIx>, Vec<ItemIx>) {
        let (kb, policy) = (world.kb(), world.snapshot.policy());
        let users: Vec<_> =
            self.users.as_deref().map_or_else(|| kb.user_ixs().collect(), <[_]>::to_vec);
        let mut items: Vec<_> =
            self.items.as_deref().map_or_else(|| kb.item_ixs().collect(), <[_]>::to_vec);
        if let Some(among) = &self.among {
            items.retain(|item| among.binary_search(item).is_ok());
        }
        if self.only_differences {
            let masks: Vec<_> = users.iter().map(|&user| policy.mask(user, world.now)).collect();
            items.retain(|&item| {
                masks.windows(2).any(|pair| pair[0].contains(item) != pair[1].contains(item))
            });
        }
        let wanted = self.text.trim().to_lowercase();
        if wanted.is_empty() {
            return (users, items);
        }
        let holds = |name: &str| name.to_lowercase().contains(&wanted);
        let fits_user = |&at: &UserIx| {
            let user = kb.user(at);
            let mut names = [&user.id]
                .into_iter()
                .chain(&user.name)
                .chain(&user.email)
                .chain(policy.direct_groups_of(at));
            names.any(|name| holds(name))
        };
        let fits_item = |&at: &ItemIx| match kb.item(at) {
            Item::Doc(doc) => {
                holds(&doc.id)
                    || holds(doc.label())
                    || doc.content.tags.iter().any(|tag| holds(tag))
            }
            Item::Chunk(chunk) => holds(&chunk.id) || chunk.document.as_deref().is_some_and(holds),
        };
        let found_users: Vec<_> = users.par_iter().copied().filter(fits_user).collect();
        let found_items: Vec<_> = items.par_iter().copied().filter(fits_item).collect();
        match (found_users.is_empty(), found_items.is_empty()) {
            (false, true) => (found_users, items),
            (true, false) => (users, found_items),
            _ => (found_users, found_items),
        }
    }
}

impl Census {
    /// The rows and columns alone, without a pass over their cells.
    pub(super) fn uncounted(world: &World, scope: &Extent) -> Self {
        let (users, items) = scope.members(world);
        Self {
            tally: Tally::default(),
            users: users.into_iter().map(|user| (user, Tile::default())).collect(),
            items: items.into_iter().map(|item| (item, Tile::default())).collect(),
        }
    }

    /// Where that takes a while, it first shares a [`Tally`] that is estimated from a sample.
    pub fn of(world: &World, scope: &Extent, progress: &Progress) -> Result<Self, Cancelled> {
        let (users, items) = scope.members(world);
        if sample::is_worthwhile(users.len(), items.len()) {
            let chosen = sample::of(&users, sample::SIZE);
            let counted = Self::of_members(world, chosen, items.clone(), progress)?.tally;
            let mut estimate = Tally::default();
            for verdict in Verdict::ALL {
                estimate
                    .add(verdict, sample::scaled(counted.of(verdict), sample::SIZE, users.len()));
            }
            progress.share(estimate);
        }
        Self::of_members(world, users, items, progress)
    }

    fn of_members(
        world: &World,
        users: Vec<UserIx>,
        items: Vec<ItemIx>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let policy = world.snapshot.policy();
        let mut sizes = vec![0; policy.rule_set_ixs().len()];
        items.iter().for_each(|&item| sizes[policy.rule_set(item).index()] += 1);
        let rule_sets = || policy.rule_set_ixs().zip(sizes.iter().copied()).filter(|it| it.1 > 0);
        let sweep = policy.factored_sweep(rule_sets().map(|it| it.0), [], users.len(), world.now);
        let bins = Bins::new(&sweep, rule_sets().map(|(rule_set, size)| (0, rule_set, size)));
        let counts = ColumnCounts::new(&sweep);
        let rows = sweep.fold_users(&users, progress, Vec::new, |rows, sweep| {
            counts.add(sweep, sweep.loaded());
            let mut tiles = LaneTiles::new();
            bins.each(sweep, |_, verdicts, items| tiles.add(verdicts, items));
            rows.extend((0..sweep.users().len()).map(|lane| Tile { cells: 0, ..tiles.of(lane) }));
        })?;

        let (mut tally, mut columns) = (Tally::default(), vec![Tile::default(); sizes.len()]);
        for (rule_set, size) in rule_sets() {
            let (counts, column) = (counts.of(&sweep, rule_set), &mut columns[rule_set.index()]);
            column.visible = counts[Verdict::Visible as usize].into();
            for (verdict, users) in Verdict::ALL.into_iter().zip(counts).filter(|it| it.1 > 0) {
                column.verdicts.insert(verdict);
                tally.add(verdict, u64::from(users) * size);
            }
        }
        let column = |item: ItemIx| (item, columns[policy.rule_set(item).index()]);
        Ok(Self {
            tally,
            users: users.into_iter().zip(rows.into_iter().flatten()).collect(),
            items: items.into_iter().map(column).collect(),
        })
    }
}
