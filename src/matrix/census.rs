//! Which part of the matrix to show, in what order, and what it holds.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use crate::access::{RuleSetIx, Sweep, Tally, Verdict, each_lane};
use crate::matrix::{Arrangement, ColumnGrouping, Layout, RowGrouping, Verdicts};
use crate::model::{Item, ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::Snapshot;

/// The cells under consideration, before the legend's filter.
#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    /// `None` is all of them.
    pub users: Option<Arc<[UserIx]>>,
    pub items: Option<Arc<[ItemIx]>>,
    /// Keep only the items that some of `users` see and some do not.
    pub only_differences: bool,
    /// Narrows whichever of the two axes it matches.
    pub text: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shape {
    pub rows: RowGrouping,
    pub columns: ColumnGrouping,
    pub row_order: Order,
    pub column_order: Order,
    /// Keep only the rows and columns that hold one of these; none keeps all.
    pub verdicts: Verdicts,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Id,
    Name,
    MostVisible,
    LeastVisible,
}

/// Exact counts over a scope.
pub struct Census {
    pub tally: Tally,
    users: Vec<(UserIx, Line)>,
    items: Vec<(ItemIx, Line)>,
}

/// What one row or column holds.
#[derive(Clone, Copy, Default)]
struct Line {
    visible: u64,
    verdicts: Verdicts,
}

/// What one core gathered.
struct Part {
    tally: Tally,
    users: Vec<Line>,
    rule_sets: Vec<Line>,
}

impl Scope {
    fn members(&self, snapshot: &Snapshot, now: Timestamp) -> (Vec<UserIx>, Vec<ItemIx>) {
        let (kb, policy) = (snapshot.kb(), snapshot.policy());
        let users: Vec<_> =
            self.users.as_deref().map_or_else(|| kb.user_ixs().collect(), <[_]>::to_vec);
        let mut items: Vec<_> =
            self.items.as_deref().map_or_else(|| kb.item_ixs().collect(), <[_]>::to_vec);
        if self.only_differences {
            let masks: Vec<_> = users.iter().map(|&user| policy.mask(user, now)).collect();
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

impl Shape {
    pub fn suited_to(snapshot: &Snapshot) -> Self {
        let Layout { rows, columns, .. } = Layout::suited_to(snapshot);
        Self { rows, columns, ..Self::default() }
    }

    /// Whether [`Self::arrange`] needs the counts, which take a pass over the whole scope.
    pub fn needs_census(&self) -> bool {
        let by_count = |order| matches!(order, Order::MostVisible | Order::LeastVisible);
        self.verdicts != Verdicts::default()
            || by_count(self.row_order)
            || by_count(self.column_order)
    }

    pub fn arrange(
        &self,
        snapshot: &Snapshot,
        now: Timestamp,
        scope: &Scope,
        census: Option<&Census>,
        progress: &Progress,
    ) -> Result<Arrangement, Cancelled> {
        let (users, items) = match census {
            Some(census) => (census.users.clone(), census.items.clone()),
            None => {
                let (users, items) = scope.members(snapshot, now);
                (uncounted(users), uncounted(items))
            }
        };
        let kb = snapshot.kb();
        let users = self.select(users, self.row_order, |user| kb.user(user).label());
        let items = self.select(items, self.column_order, |item| kb.item(item).label());
        let layout = Layout {
            rows: self.rows,
            columns: self.columns,
            users: Some(users),
            items: Some(items),
        };
        Arrangement::new(snapshot, now, &layout, progress)
    }

    fn select<'a, T: Copy>(
        &self,
        mut lines: Vec<(T, Line)>,
        order: Order,
        name: impl Fn(T) -> &'a str,
    ) -> Vec<T> {
        if self.verdicts != Verdicts::default() {
            lines.retain(|(_, line)| {
                self.verdicts.iter().any(|verdict| line.verdicts.contains(verdict))
            });
        }
        match order {
            Order::Id => {}
            Order::Name => lines.sort_by_cached_key(|&(member, _)| name(member).to_lowercase()),
            Order::MostVisible => lines.sort_by_key(|(_, line)| Reverse(line.visible)),
            Order::LeastVisible => lines.sort_by_key(|(_, line)| line.visible),
        }
        lines.into_iter().map(|(member, _)| member).collect()
    }
}

impl Census {
    pub fn of(
        snapshot: &Snapshot,
        now: Timestamp,
        scope: &Scope,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let (policy, (users, items)) = (snapshot.policy(), scope.members(snapshot, now));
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
            rule_sets: vec![Line::default(); sizes.len()],
        };
        let sweep = policy.sweep(rule_sets.iter().map(|&(rule_set, _)| rule_set), now);
        let parts = sweep
            .fold_users(&users, progress, start, |part, sweep| part.gather(sweep, &rule_sets))?;

        let mut tally = Tally::default();
        for (part, verdict) in
            parts.iter().flat_map(|part| Verdict::ALL.map(|verdict| (part, verdict)))
        {
            tally.add(verdict, part.tally.of(verdict));
        }
        let column = |item: ItemIx| {
            let mut whole = Line::default();
            for line in parts.iter().map(|part| part.rule_sets[policy.rule_set(item).index()]) {
                whole.visible += line.visible;
                line.verdicts.iter().for_each(|verdict| whole.verdicts.insert(verdict));
            }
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
            (0..sweep.users().len()).map(|lane| Line { visible: visible[lane], ..Line::default() }),
        );
        for (verdict, lanes) in Verdict::ALL.into_iter().zip(present) {
            each_lane(lanes).for_each(|lane| self.users[first + lane].verdicts.insert(verdict));
        }
    }
}

fn uncounted<T>(members: Vec<T>) -> Vec<(T, Line)> {
    members.into_iter().map(|member| (member, Line::default())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing;

    fn office() -> Snapshot {
        testing::snapshot(json!({
            "users": [{"id": "ana", "groups": ["hr"]}, {"id": "ben"}, {"id": "cy", "groups": ["hr"], "clearance": true}],
            "docs": [
                {"id": "d1", "title": "Welcome", "allow": ["*"]},
                {"id": "d2", "title": "Pay", "allow": ["hr"], "confidential": true},
                {"id": "d3", "title": "Leave", "allow": ["*"], "deny": ["user:ben"]},
            ],
        }))
    }

    fn shown(scope: &Scope, shape: Shape) -> String {
        let (snapshot, progress) = (office(), Progress::default());
        let now = testing::now(&snapshot);
        let census =
            shape.needs_census().then(|| Census::of(&snapshot, now, scope, &progress).unwrap());
        let Arrangement { rows, columns } =
            shape.arrange(&snapshot, now, scope, census.as_ref(), &progress).unwrap();
        let rows = (0..rows.len()).map(|row| rows.label(row).as_str());
        let columns = (0..columns.len()).map(|column| columns.label(column).as_str());
        rows.chain(["x"]).chain(columns).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_legend_counts_every_cell_once() {
        let snapshot = office();
        let census =
            Census::of(&snapshot, testing::now(&snapshot), &Scope::default(), &Progress::default())
                .unwrap();
        let counts = [Verdict::Visible, Verdict::Confidential, Verdict::Deny, Verdict::NotGranted]
            .map(|verdict| census.tally.of(verdict));
        assert_eq!(counts, [6, 2, 1, 0]);
    }

    #[test]
    fn filters_and_orders_choose_the_rows_and_columns() {
        let (all, plain) = (Scope::default(), Shape::default());
        let mut denies = Verdicts::default();
        denies.insert(Verdict::Deny);
        assert_eq!(shown(&all, Shape { verdicts: denies, ..plain }), "ben x Leave");
        let ordered = Shape { row_order: Order::MostVisible, column_order: Order::Name, ..plain };
        assert_eq!(shown(&all, ordered), "cy ana ben x Leave Pay Welcome");
        assert_eq!(
            shown(&Scope { text: "HR".into(), ..all.clone() }, plain),
            "ana cy x Welcome Pay Leave"
        );
        assert_eq!(shown(&Scope { text: "pay".into(), ..all.clone() }, plain), "ana ben cy x Pay");
        let pair =
            Scope { users: Some([UserIx(0), UserIx(1)].into()), only_differences: true, ..all };
        assert_eq!(shown(&pair, plain), "ana ben x Leave");
    }
}
