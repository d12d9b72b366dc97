//! One pass over the whole matrix, and the counts that every check starts from.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::Level;
use super::sensitivity::{Rule, Sensitivity};
use crate::access::{Audience, Lanes, Policy, RuleSetIx, Sweep, Verdict};
use crate::matrix::LaneSums;
use crate::matrix::Verdicts;
use crate::model::{ItemIx, KnowledgeBase, Name, Principal, User, UserIx, UserKind};
use crate::support::text::{count, some_of};
use crate::support::{Cancelled, Progress};
use crate::view::World;

pub struct Survey<'a> {
    pub policy: &'a Policy,
    pub kb: &'a KnowledgeBase,
    pub now: Timestamp,
    pub progress: &'a Progress,
    /// By item.
    pub sensitive: Vec<Option<&'a Rule>>,
    /// By user: how many items they see.
    pub seen: Vec<u64>,
    pub everyone: Headcount,
    columns: Vec<Column>,
    groups: FxHashMap<&'a Name, Headcount>,
    domains: FxHashMap<Name, Headcount>,
}

/// The users of one rule set, counted. Those who are inactive or in error are left out.
#[derive(Clone, Copy, Default)]
pub struct Column {
    pub readers: u32,
    pub outsiders: u32,
    /// Granted, but of another region.
    pub elsewhere: u32,
    pub other_tenant: u32,
    pub verdicts: Verdicts,
}

#[derive(Clone, Copy, Default)]
pub struct Headcount {
    pub active: u32,
    /// Active guests and external users.
    pub outsiders: u32,
    /// Inactive and possible members too.
    pub at_most: u32,
}

/// Which users of an item's column a finding is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Who {
    With(Verdict),
    Outsiders,
    /// Readers who do not see this other rule set.
    ReadersBeyond(RuleSetIx),
    ReadersOutside(Audience),
}

#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub people: u64,
    pub example: Option<(UserIx, ItemIx)>,
}

impl<'a> Survey<'a> {
    pub fn take(
        world: &'a World,
        sensitivity: &'a Sensitivity,
        progress: &'a Progress,
    ) -> Result<Self, Cancelled> {
        let (policy, kb, now) = (world.snapshot.policy(), world.snapshot.kb(), world.now);
        let sizes = policy.rule_set_sizes();
        let groups: Vec<_> =
            policy.groups().filter_map(|id| Some((id, policy.members(id)?))).collect();
        let start = || {
            (vec![Column::default(); sizes.len()], vec![Headcount::default(); groups.len()], vec![])
        };
        let sweep =
            policy.sweep_over(policy.rule_set_ixs(), groups.iter().flat_map(|it| it.1), now);
        let shares = sweep.fold_everyone(progress, start, |(columns, heads, seen), sweep| {
            let (loaded, active) = (lanes(kb, sweep, |_| true), lanes(kb, sweep, |it| it.active));
            let sound = active & lanes(kb, sweep, |user| user.flaw.is_none());
            let (outsiders, mut rows) = (active & lanes(kb, sweep, is_outsider), LaneSums::new());
            for ((rule_set, column), &size) in policy.rule_set_ixs().zip(columns).zip(&sizes) {
                let verdicts = sweep.verdicts(rule_set);
                column.take(&verdicts, sound, outsiders);
                rows.add(verdicts[Verdict::Visible as usize], size);
            }
            for (&(_, [surely, possibly]), heads) in groups.iter().zip(heads) {
                heads.active += (sweep.within(surely) & active).count_ones();
                heads.outsiders += (sweep.within(surely) & outsiders).count_ones();
                heads.at_most += (sweep.within(possibly) & loaded).count_ones();
            }
            seen.extend((0..sweep.users().len()).map(|lane| rows.of(lane)));
        })?;
        let (mut columns, mut heads, mut seen) = start();
        for share in shares {
            columns.iter_mut().zip(share.0).for_each(|(column, part)| column.add(part));
            heads.iter_mut().zip(share.1).for_each(|(heads, part)| heads.add(part));
            seen.extend(share.2);
        }
        let (mut everyone, mut domains) = (Headcount::default(), FxHashMap::default());
        for user in &kb.users {
            everyone.add(Headcount::of(user));
            if let Some(domain) = user.domain() {
                Headcount::add(domains.entry(domain).or_default(), Headcount::of(user));
            }
        }
        let groups = groups.into_iter().map(|(id, _)| id).zip(heads).collect();
        let sensitive = sensitivity.classify(policy, progress)?;
        Ok(Self { policy, kb, now, progress, sensitive, seen, everyone, columns, groups, domains })
    }

    pub fn column(&self, item: ItemIx) -> Column {
        self.columns[self.policy.rule_set(item).index()]
    }

    pub fn level(&self, item: ItemIx) -> Option<Level> {
        self.sensitive[item.index()].map(|rule| rule.level)
    }

    pub fn highest_level(&self, items: &[ItemIx]) -> Option<Level> {
        items.iter().filter_map(|&item| self.level(item)).max()
    }

    pub fn headcount(&self, who: &Principal) -> Headcount {
        let known = match who {
            Principal::Everyone => Some(self.everyone),
            Principal::Group(id) => self.groups.get(id).copied(),
            Principal::Domain(domain) => self.domains.get(domain).copied(),
            Principal::User(_) => {
                self.policy.user_named(who).map(|it| Headcount::of(self.kb.user(it)))
            }
        };
        known.unwrap_or_default()
    }

    /// For each set of items, how many different people are `Who` of any of them.
    pub fn reach<'s>(
        &self,
        sets: impl IntoIterator<Item = (&'s Vec<ItemIx>, Who)>,
    ) -> Result<Vec<Reach>, Cancelled> {
        let (mut rule_sets, mut audiences) = (Vec::new(), Vec::new());
        let distinct = |(items, who): (&Vec<ItemIx>, Who)| {
            let mut seen = rustc_hash::FxHashSet::default();
            let keyed = items.iter().map(|&item| (self.policy.rule_set(item), item));
            let set: Vec<_> = keyed.filter(|&(rule_set, _)| seen.insert(rule_set)).collect();
            rule_sets.extend(set.iter().map(|&(rule_set, _)| rule_set));
            match who {
                Who::ReadersBeyond(other) => rule_sets.push(other),
                Who::ReadersOutside(audience) => audiences.push(audience),
                Who::With(_) | Who::Outsiders => {}
            }
            (set, who)
        };
        let sets: Vec<_> = sets.into_iter().map(distinct).collect();
        let start = || vec![Reach::default(); sets.len()];
        let sweep = self.policy.sweep_over(rule_sets, audiences, self.now);
        let shares = sweep.fold_everyone(self.progress, start, |reaches, sweep| {
            let outsiders = lanes(self.kb, sweep, is_outsider);
            for ((set, who), reach) in sets.iter().zip(reaches) {
                let mut reached = 0;
                for &(rule_set, item) in set {
                    reached |= match *who {
                        Who::With(verdict) => sweep.verdicts(rule_set)[verdict as usize],
                        Who::Outsiders => sweep.visible(rule_set) & outsiders,
                        Who::ReadersBeyond(other) => {
                            sweep.visible(rule_set) & !sweep.visible(other)
                        }
                        Who::ReadersOutside(them) => sweep.visible(rule_set) & !sweep.within(them),
                    };
                    if reached != 0 && reach.example.is_none() {
                        reach.example =
                            Some((sweep.users()[reached.trailing_zeros() as usize], item));
                    }
                }
                reach.people += u64::from(reached.count_ones());
            }
        })?;
        let mut reaches = start();
        for (at, part) in shares.into_iter().flat_map(|share| share.into_iter().enumerate()) {
            reaches[at].people += part.people;
            reaches[at].example = reaches[at].example.or(part.example);
        }
        Ok(reaches)
    }

    /// `“Pay bands”` for one item, `12 items` for more.
    pub fn name_items(&self, items: &[ItemIx]) -> String {
        match items {
            [only] => quoted(self.kb.item(*only).label()),
            _ => count(items.len(), "item"),
        }
    }

    /// Like [`Self::name_items`], with what makes them sensitive: `12 items (pay, secrets)`.
    pub fn name_sensitive(&self, items: &[ItemIx]) -> String {
        let rules = items.iter().filter_map(|item| self.sensitive[item.index()]);
        let rules = Vec::from_iter(std::collections::BTreeSet::from_iter(rules.map(|it| &it.name)));
        let named = self.name_items(items);
        if rules.is_empty() { named } else { format!("{named} ({})", some_of(&rules, 3)) }
    }

    /// Their name, else a form that cannot be taken for a number.
    pub fn name_user(&self, user: UserIx) -> String {
        let user = self.kb.user(user);
        user.name.as_ref().map_or_else(|| format!("user:{}", user.id), Name::to_string)
    }

    pub fn name_principal(&self, who: &Principal) -> String {
        match (who, self.policy.user_named(who)) {
            (Principal::Everyone, _) => "everyone".into(),
            (_, Some(user)) => self.name_user(user),
            (Principal::Group(id), _) => {
                let at = self.kb.groups.binary_search_by(|group| group.id.cmp(id)).ok();
                at.and_then(|at| self.kb.groups[at].name.as_ref()).unwrap_or(id).to_string()
            }
            _ => who.to_string(),
        }
    }
}

impl Column {
    #[inline]
    fn take(&mut self, verdicts: &[Lanes; Verdict::COUNT], sound: Lanes, outsiders: Lanes) {
        let visible = verdicts[Verdict::Visible as usize];
        self.readers += visible.count_ones();
        self.outsiders += (visible & outsiders).count_ones();
        self.elsewhere += verdicts[Verdict::Region as usize].count_ones();
        self.other_tenant += verdicts[Verdict::Tenant as usize].count_ones();
        for (verdict, lanes) in Verdict::ALL.into_iter().zip(verdicts) {
            if lanes & sound != 0 {
                self.verdicts.insert(verdict);
            }
        }
    }

    fn add(&mut self, other: Self) {
        self.readers += other.readers;
        self.outsiders += other.outsiders;
        self.elsewhere += other.elsewhere;
        self.other_tenant += other.other_tenant;
        self.verdicts.extend(other.verdicts);
    }
}

impl Headcount {
    fn of(user: &User) -> Self {
        let outsiders = u32::from(user.active && is_outsider(user));
        Self { active: user.active.into(), outsiders, at_most: 1 }
    }

    fn add(&mut self, other: Self) {
        self.active += other.active;
        self.outsiders += other.outsiders;
        self.at_most += other.at_most;
    }
}

pub fn quoted(title: &str) -> String {
    format!("“{title}”")
}

fn is_outsider(user: &User) -> bool {
    matches!(user.kind, UserKind::Guest | UserKind::External)
}

fn lanes(kb: &KnowledgeBase, sweep: &Sweep, wanted: impl Fn(&User) -> bool) -> Lanes {
    let users = sweep.users().iter().enumerate();
    users.map(|(lane, &user)| Lanes::from(wanted(kb.user(user))) << lane).sum()
}
