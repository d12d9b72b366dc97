//! Which part of the matrix to show, in what order, and what it holds.

use std::sync::Arc;

use rayon::prelude::*;

use crate::access::{RuleSetIx, Sweep, Tally, Verdict, each_lane};
use crate::matrix::Tile;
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

/// What one core gathered.
struct Part {
    tally: Tally,
    users: Vec<Tile>,
    rule_sets: Vec<Tile>,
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

    pub fn of(world: &World, scope: &Extent, progress: &Progress) -> Result<Self, Cancelled> {
        let (policy, (users, items)) = (world.snapshot.policy(), scope.members(world));
        let mut sizes = vec![0; policy.rule_set_ixs().len()];
        items.iter().for_each(|&item| sizes[policy.rule_set(item).index()] += 1);
        let rule_sets: Vec<_> = policy
            .rule_set_ixs()
            .zip(sizes.iter().copied())
            .filter(|&(_, size)| size > 0)
            .collect();
        let start = || Part {
            tally: Tally::default(),
            users: Vec::new(),
            rule_sets: vec![Tile::default(); sizes.len()],
        };
        let sweep = policy.sweep(rule_sets.iter().map(|&(rule_set, _)| rule_set), world.now);
        let parts = sweep
            .fold_users(&users, progress, start, |part, sweep| part.gather(sweep, &rule_sets))?;

        let mut tally = Tally::default();
        for (part, verdict) in
            parts.iter().flat_map(|part| Verdict::ALL.map(|verdict| (part, verdict)))
        {
            tally.add(verdict, part.tally.of(verdict));
        }
        let column = |item: ItemIx| {
            let mut whole = Tile::default();
            parts.iter().for_each(|part| whole.add(part.rule_sets[policy.rule_set(item).index()]));
            (item, whole)
        };
        let rows = parts.iter().flat_map(|part| part.users.iter().copied());
        Ok(Self {
            tally,
            users: users.into_iter().zip(rows).collect(),
            items: items.into_iter().map(column).collect(),
        })
    }
}

impl Part {
    fn gather(&mut self, sweep: &Sweep, rule_sets: &[(RuleSetIx, u64)]) {
        let (mut present, mut visible) = ([0; Verdict::COUNT], [0; crate::access::LANES]);
        for &(rule_set, size) in rule_sets {
            let (verdicts, column) =
                (sweep.verdicts(rule_set), &mut self.rule_sets[rule_set.index()]);
            for (verdict, lanes) in
                Verdict::ALL.into_iter().zip(verdicts).filter(|&(_, lanes)| lanes != 0)
            {
                present[verdict as usize] |= lanes;
                column.verdicts.insert(verdict);
                self.tally.add(verdict, u64::from(lanes.count_ones()) * size);
            }
            column.visible += u64::from(verdicts[Verdict::Visible as usize].count_ones());
            each_lane(verdicts[Verdict::Visible as usize]).for_each(|lane| visible[lane] += size);
        }
        let first = self.users.len();
        self.users.extend(
            (0..sweep.users().len()).map(|lane| Tile { visible: visible[lane], ..Tile::default() }),
        );
        for (verdict, lanes) in Verdict::ALL.into_iter().zip(present) {
            each_lane(lanes).for_each(|lane| self.users[first + lane].verdicts.insert(verdict));
        }
    }
}
