//! The people whom a set of items reaches.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use crate::access::{Audience, Lanes, RuleSetIx, Sweep, Verdict, each_lane};
use crate::model::{ItemIx, KnowledgeBase, Principal, User, UserIx, UserKind};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// Which users of an item's column a finding is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    /// How to list those people, if they are the readers of something.
    pub who: Option<Who>,
}

/// One item for each distinct rule set, and who is asked about.
type Set = (Vec<(RuleSetIx, ItemIx)>, Who);

/// For each set of items, how many different people are `Who` of any of them.
pub fn count<'s>(
    world: &World,
    sets: impl IntoIterator<Item = (&'s Vec<ItemIx>, Who)>,
    progress: &Progress,
) -> Result<Vec<Reach>, Cancelled> {
    let sets: Vec<_> = sets.into_iter().map(|(items, who)| distinct(world, items, who)).collect();
    if sets.is_empty() {
        return Ok(Vec::new());
    }
    let start =
        || Vec::from_iter(sets.iter().map(|it| Reach { who: Some(it.1), ..Reach::default() }));
    let shares = sweep_for(world, &sets).fold_everyone(progress, start, |reaches, sweep| {
        let outsiders = lanes(world.kb(), sweep.users(), is_outsider);
        for ((set, who), reach) in sets.iter().zip(reaches) {
            let mut reached = 0;
            for &(rule_set, item) in set {
                reached |= who.among(sweep, rule_set, outsiders);
                if reached != 0 && reach.example.is_none() {
                    reach.example = Some((sweep.users()[reached.trailing_zeros() as usize], item));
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

/// Those who are `who` of any of `items`, in id order.
pub fn people(
    world: &World,
    items: &[ItemIx],
    who: Who,
    progress: &Progress,
) -> Result<Vec<UserIx>, Cancelled> {
    let sets = [distinct(world, items, who)];
    let shares = sweep_for(world, &sets).fold_everyone(progress, Vec::new, |people, sweep| {
        let outsiders = lanes(world.kb(), sweep.users(), is_outsider);
        let reached = sets[0].0.iter().fold(0, |all, it| all | who.among(sweep, it.0, outsiders));
        people.extend(each_lane(reached).map(|lane| sweep.users()[lane]));
    })?;
    Ok(shares.concat())
}

/// The active users whom `who` surely names.
pub fn members(
    world: &World,
    who: &Principal,
    progress: &Progress,
) -> Result<FixedBitSet, Cancelled> {
    let (kb, policy) = (world.kb(), world.snapshot.policy());
    let mut users: Vec<_> = kb.user_ixs().collect();
    match who {
        Principal::Everyone => {}
        Principal::User(_) => users = Vec::from_iter(policy.user_named(who)),
        Principal::Domain(domain) => {
            users.retain(|&it| kb.user(it).domain().as_ref() == Some(domain))
        }
        Principal::Group(id) => {
            let Some([surely, _]) = policy.members(id) else { return Ok(FixedBitSet::new()) };
            let sweep = policy.sweep_over([], [surely], world.now);
            let shares = sweep.fold_everyone(progress, Vec::new, |members, sweep| {
                members.extend(
                    each_lane(sweep.within(surely)).filter_map(|it| sweep.users().get(it).copied()),
                );
            })?;
            users = shares.concat();
        }
    }
    Ok(users
        .into_iter()
        .filter(|&user| kb.user(user).is_active(world.now))
        .map(UserIx::index)
        .collect())
}

pub fn is_outsider(user: &User) -> bool {
    matches!(user.kind, UserKind::Guest | UserKind::External)
}

/// Those in the pass who are `wanted`.
pub fn lanes(kb: &KnowledgeBase, pass: &[UserIx], wanted: impl Fn(&User) -> bool) -> Lanes {
    let users = pass.iter().enumerate();
    users.map(|(lane, &user)| Lanes::from(wanted(kb.user(user))) << lane).sum()
}

impl Who {
    #[inline]
    fn among(self, sweep: &Sweep, rule_set: RuleSetIx, outsiders: Lanes) -> Lanes {
        match self {
            Self::With(Verdict::Visible) => sweep.visible(rule_set),
            Self::With(verdict) => sweep.verdicts(rule_set)[verdict as usize],
            Self::Outsiders => sweep.visible(rule_set) & outsiders,
            Self::ReadersBeyond(other) => sweep.visible(rule_set) & !sweep.visible(other),
            Self::ReadersOutside(them) => sweep.visible(rule_set) & !sweep.within(them),
        }
    }
}

fn distinct(world: &World, items: &[ItemIx], who: Who) -> Set {
    let mut seen = FxHashSet::default();
    let keyed = items.iter().map(|&item| (world.snapshot.policy().rule_set(item), item));
    (keyed.filter(|&(rule_set, _)| seen.insert(rule_set)).collect(), who)
}

fn sweep_for<'a>(world: &'a World, sets: &[Set]) -> Sweep<'a> {
    let (mut rule_sets, mut audiences) = (Vec::new(), Vec::new());
    for (set, who) in sets {
        rule_sets.extend(set.iter().map(|&(rule_set, _)| rule_set));
        match *who {
            Who::ReadersBeyond(other) => rule_sets.push(other),
            Who::ReadersOutside(audience) => audiences.push(audience),
            Who::With(_) | Who::Outsiders => {}
        }
    }
    world.snapshot.policy().sweep_over(rule_sets, audiences, world.now)
}
