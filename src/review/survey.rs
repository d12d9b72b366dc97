//! One pass over the whole matrix, and the counts that every check starts from.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Level;
use super::grants::{self, Culprit};
use super::need::Need;
use super::reach::{self, Reach, Who, is_outsider, lanes};
use super::sensitivity::{Classes, RuleIx};
use crate::access::{Bins, ColumnCounts, Policy, RuleSetIx, Verdict};
use crate::matrix::{LaneSums, Verdicts};
use crate::model::{DocIx, ItemIx, KnowledgeBase, Name, Principal, User, UserIx};
use crate::support::text::{count, some_of};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// In a smaller audience than this, half of everyone is no crowd.
pub const SMALLEST_CROWD: u32 = 3;
/// Below this many readers it takes two thirds of everyone: four of seven may be one team.
const LARGER_THAN_A_TEAM: u32 = 20;

pub struct Survey<'a> {
    pub world: &'a World,
    pub policy: &'a Policy,
    pub kb: &'a KnowledgeBase,
    pub now: Timestamp,
    pub progress: &'a Progress,
    pub classes: Arc<Classes>,
    pub need: Need,
    /// By user.
    pub seen: Vec<Seen>,
    pub everyone: Headcount,
    columns: Vec<Column>,
    /// How many readers of a rule set need the items of a sensitivity rule.
    needers: FxHashMap<(RuleSetIx, RuleIx), u32>,
    groups: FxHashMap<&'a Name, Headcount>,
    domains: FxHashMap<Name, Headcount>,
}

/// How many items one user sees.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub items: u64,
    /// In the order of [`Level::ALL`].
    pub sensitive: [u64; 3],
}

/// What one core gathers.
struct Share {
    heads: Vec<Headcount>,
    needers: Vec<u32>,
    seen: Vec<Seen>,
}

/// The users of one rule set, counted. Those who are inactive or in error are left out.
#[derive(Clone, Copy, Default)]
pub struct Column {
    pub readers: u32,
    pub outsiders: u32,
    /// Those who have only a link.
    pub by_link: u32,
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

impl<'a> Survey<'a> {
    pub fn take(
        world: &'a World,
        classes: Arc<Classes>,
        progress: &'a Progress,
    ) -> Result<Self, Cancelled> {
        let (policy, kb, now) = (world.snapshot.policy(), world.snapshot.kb(), world.now);
        let need = Need::new(policy, now, &classes.sensitivity);
        // By rule set: its items of each level, and then the ordinary ones.
        let mut sizes = vec![[0; Level::ALL.len() + 1]; policy.rule_set_ixs().len()];
        let mut needed = IndexSet::<_, FxBuildHasher>::default();
        for item in kb.item_ixs() {
            let bin = classes.level(item).map_or(Level::ALL.len(), Level::rank);
            sizes[policy.rule_set(item).index()][bin] += 1;
            needed.extend(need.rule_of(&classes, item).map(|rule| (policy.rule_set(item), rule)));
        }
        let groups: Vec<_> =
            policy.groups().filter_map(|id| Some((id, policy.members(id)?))).collect();
        let start = || Share {
            heads: vec![Headcount::default(); groups.len()],
            needers: vec![0; needed.len()],
            seen: Vec::new(),
        };
        let (users, audiences) = (Vec::from_iter(kb.user_ixs()), groups.iter().flat_map(|it| it.1));
        let sweep = policy.factored_sweep(policy.rule_set_ixs(), audiences, users.len(), now);
        let contents = policy.rule_set_ixs().zip(sizes).flat_map(|(rule_set, sizes)| {
            (0..).zip(sizes).map(move |(bin, items)| (bin, rule_set, items))
        });
        let bins = Bins::new(&sweep, contents);
        let (of_sound, of_outsiders) = (ColumnCounts::new(&sweep), ColumnCounts::new(&sweep));
        let shares = sweep.fold_users(&users, progress, start, |share, sweep| {
            let active = lanes(kb, sweep.users(), |user| user.is_active(now));
            let outsiders = active & lanes(kb, sweep.users(), is_outsider);
            of_sound.add(sweep, active & lanes(kb, sweep.users(), |user| user.flaw.is_none()));
            of_outsiders.add(sweep, outsiders);
            for (&(_, [surely, possibly]), heads) in groups.iter().zip(&mut share.heads) {
                if let members @ 1.. = sweep.within(possibly) & sweep.loaded() {
                    heads.active += (sweep.within(surely) & active).count_ones();
                    heads.outsiders += (sweep.within(surely) & outsiders).count_ones();
                    heads.at_most += members.count_ones();
                }
            }
            let needers = need.lanes(sweep.users());
            for (&(rule_set, rule), count) in needed.iter().zip(&mut share.needers) {
                *count += (sweep.visible(rule_set) & needers[rule]).count_ones();
            }
            let (mut rows, mut levels) = (LaneSums::new(), Level::ALL.map(|_| LaneSums::new()));
            bins.each(sweep, |bin, verdicts, items| {
                for sums in levels.get_mut(bin).into_iter().chain([&mut rows]) {
                    sums.add(verdicts[Verdict::Visible as usize], items);
                }
            });
            share.seen.extend((0..sweep.users().len()).map(|lane| Seen {
                items: rows.of(lane),
                sensitive: levels.each_ref().map(|sums| sums.of(lane)),
            }));
        })?;
        let column = |it| Column::of(of_sound.of(&sweep, it), of_outsiders.of(&sweep, it));
        let columns = policy.rule_set_ixs().map(column).collect();
        let Share { mut heads, mut needers, mut seen } = start();
        for share in shares {
            heads.iter_mut().zip(share.heads).for_each(|(heads, part)| heads.add(part));
            needers.iter_mut().zip(share.needers).for_each(|(count, part)| *count += part);
            seen.extend(share.seen);
        }
        let (mut everyone, mut domains) = (Headcount::default(), FxHashMap::default());
        for user in &kb.users {
            everyone.add(Headcount::of(user, now));
            if let Some(domain) = user.domain() {
                Headcount::add(domains.entry(domain).or_default(), Headcount::of(user, now));
            }
        }
        let groups = groups.into_iter().map(|(id, _)| id).zip(heads).collect();
        let needers = needed.into_iter().zip(needers).collect();
        Ok(Self {
            world,
            policy,
            kb,
            now,
            progress,
            classes,
            need,
            seen,
            everyone,
            columns,
            needers,
            groups,
            domains,
        })
    }

    /// Whether most of the active users of its tenant see it.
    pub fn is_company_wide(&self, item: ItemIx) -> bool {
        let column = self.column(item);
        let eligible = self.everyone.active - column.other_tenant;
        let granted = column.readers + column.elsewhere;
        let is_most = 3 * granted >= 2 * eligible;
        let is_half = granted >= LARGER_THAN_A_TEAM && 2 * granted >= eligible;
        column.readers >= SMALLEST_CROWD && (is_most || is_half)
    }

    pub fn need_rule(&self, item: ItemIx) -> Option<RuleIx> {
        self.need.rule_of(&self.classes, item)
    }

    /// Whether more readers have a name that needs it than can plausibly all need it.
    pub fn has_too_many_needers(&self, item: ItemIx) -> bool {
        self.needers_reading(item).is_some_and(|needers| needers > self.need.most_needers())
    }

    fn needers_reading(&self, item: ItemIx) -> Option<u32> {
        self.need_rule(item).map(|rule| self.needers[&(self.policy.rule_set(item), rule)])
    }

    /// How many readers the item plausibly has. An ordinary one may have any number.
    pub fn plausible_readers(&self, item: ItemIx) -> u32 {
        let needers = self.needers_reading(item);
        self.level(item).map_or(u32::MAX, |level| self.need.plausible(level, needers))
    }

    pub fn column(&self, item: ItemIx) -> Column {
        self.columns[self.policy.rule_set(item).index()]
    }

    pub fn level(&self, item: ItemIx) -> Option<Level> {
        self.classes.level(item)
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
                self.policy.user_named(who).map(|it| Headcount::of(self.kb.user(it), self.now))
            }
        };
        known.unwrap_or_default()
    }

    /// For each set of items, how many different people are `Who` of any of them.
    pub fn reach<'s>(
        &self,
        sets: impl IntoIterator<Item = (&'s Vec<ItemIx>, Who)>,
    ) -> Result<Vec<Reach>, Cancelled> {
        reach::count(self.world, sets, self.progress)
    }

    /// `“Pay bands”` for one item, `12 items` for more.
    pub fn name_items(&self, items: &[ItemIx]) -> String {
        match items {
            [only] => quoted(self.classes.title(self.kb, *only)),
            _ => count(items.len(), "item"),
        }
    }

    /// Like [`Self::name_items`], with what makes them sensitive: `12 items (pay, secrets)`.
    pub fn name_sensitive(&self, items: &[ItemIx]) -> String {
        let rules = items.iter().filter_map(|&item| self.classes.rules(item).next());
        let rules = Vec::from_iter(BTreeSet::from_iter(rules.map(|it| &it.name)));
        let named = self.name_items(items);
        if rules.is_empty() { named } else { format!("{named} ({})", some_of(&rules, 3)) }
    }

    /// What the rules that these items match ask for, besides narrowing access.
    pub fn advice(&self, items: &[ItemIx]) -> Vec<String> {
        let rules = items.iter().flat_map(|&item| self.classes.rules(item));
        let advice = BTreeSet::from_iter(rules.filter_map(|rule| rule.advice.as_ref()));
        advice.into_iter().cloned().collect()
    }

    /// For a doc: the widest grant that lets `user` in without a link.
    pub fn ways_in(&self, user: UserIx) -> impl FnMut(DocIx) -> Option<Culprit<'a>> {
        let (groups, domain) = (self.policy.groups_of(user), self.kb.user(user).domain());
        grants::culprit_of(self.world, move |grant| {
            let admits = match &grant.who {
                Principal::Everyone => true,
                Principal::User(_) => self.policy.user_named(&grant.who) == Some(user),
                Principal::Group(id) => groups.binary_search(&id).is_ok(),
                Principal::Domain(name) => domain.as_ref() == Some(name),
            };
            if admits && !grant.link_only { self.headcount(&grant.who).active } else { 0 }
        })
    }

    /// By doc: the name of its source, or of the nearest one above it.
    pub fn sources(&self) -> Vec<Option<&'a str>> {
        let kb = self.kb;
        self.policy.fold_down(|doc, above: Option<&Option<_>>| {
            kb.doc(doc).content.source.as_deref().or(above.copied().flatten())
        })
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
    /// From how many users, and how many outsiders, have each verdict.
    fn of(users: [u32; Verdict::COUNT], outsiders: [u32; Verdict::COUNT]) -> Self {
        let mut verdicts = Verdicts::default();
        let present = Verdict::ALL.into_iter().filter(|&verdict| users[verdict as usize] > 0);
        present.for_each(|verdict| verdicts.insert(verdict));
        Self {
            readers: users[Verdict::Visible as usize],
            outsiders: outsiders[Verdict::Visible as usize],
            by_link: users[Verdict::LinkOnly as usize],
            elsewhere: users[Verdict::Region as usize],
            other_tenant: users[Verdict::Tenant as usize],
            verdicts,
        }
    }
}

impl Headcount {
    fn of(user: &User, now: Timestamp) -> Self {
        let outsiders = u32::from(user.is_active(now) && is_outsider(user));
        Self { active: user.is_active(now).into(), outsiders, at_most: 1 }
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

impl Seen {
    /// Sensitive items, weighed by level.
    pub fn risk(self) -> u64 {
        Level::ALL
            .into_iter()
            .zip(self.sensitive)
            .map(|(level, items)| level.weight() * items)
            .sum()
    }
}
