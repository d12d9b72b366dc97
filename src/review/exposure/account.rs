//! What whoever takes over one account can read, beside that account's peers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::access::{Asked, Verdict};
use crate::model::{ItemIx, Name, Principal, StandIn, Unknowns, UserIx};
use crate::review::survey::Seen;
use crate::review::{Level, Survey};
use crate::support::text::{count, thousands};

const FEWEST_PEERS: usize = 3;

#[derive(Debug, Clone, Serialize)]
pub struct Account {
    pub user: Name,
    pub name: String,
    #[serde(flatten)]
    pub reached: Reached,
    /// More items, which they can open only with a link.
    pub link_only: u64,
    pub unknown: u64,
    /// 1 for the account that reaches most. Someone with no active account has none.
    pub rank: Option<usize>,
    pub active_users: u32,
    pub by_source: Vec<Part>,
    /// Each item counts under the widest grant that lets them in.
    pub by_group: Vec<Part>,
    pub peers: Option<Peers>,
    /// Most sensitive first.
    pub sensitive_items: Vec<Name>,
    #[serde(flatten)]
    pub unknowns: Unknowns,
}

/// Numbers of items: all of them, and the sensitive ones by level.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Reached {
    pub items: u64,
    pub high: u64,
    pub medium: u64,
    pub low: u64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Part {
    pub name: String,
    #[serde(flatten)]
    pub reached: Reached,
}

#[derive(Debug, Clone, Serialize)]
pub struct Peers {
    /// Their department, group or kind.
    pub name: String,
    pub people: usize,
    pub median: Reached,
}

#[derive(Debug, Clone, Serialize)]
pub struct Ranked {
    pub user: Name,
    pub name: Name,
    pub kind: &'static str,
    #[serde(flatten)]
    pub reached: Reached,
}

/// The active users, by the sensitive items that they reach and then by all.
pub fn ranking(survey: &Survey) -> Vec<Ranked> {
    let mut users: Vec<_> =
        survey.kb.user_ixs().filter(|&it| survey.kb.user(it).is_active(survey.now)).collect();
    users.sort_by_key(|&user| Reverse(standing(survey, user)));
    let ranked = |at: UserIx| {
        let (user, reached) = (survey.kb.user(at), survey.seen[at.index()].into());
        Ranked { user: user.id.clone(), name: user.label().into(), kind: user.kind.name(), reached }
    };
    users.into_iter().map(ranked).collect()
}

fn standing(survey: &Survey, user: UserIx) -> (u64, u64) {
    let seen = survey.seen[user.index()];
    (seen.risk(), seen.items)
}

impl Account {
    pub fn new(survey: &Survey, user: UserIx) -> Self {
        let (kb, policy) = (survey.kb, survey.policy);
        let (sources, mut way_in) = (survey.sources(), survey.ways_in(user));
        let mut sweep = policy.sweep(policy.rule_set_ixs(), survey.now);
        sweep.load(&[user]);
        let with = |verdict: Verdict| {
            let sweep = &sweep;
            kb.item_ixs()
                .filter(move |&it| sweep.verdicts(policy.rule_set(it))[verdict as usize] != 0)
        };
        let (mut by_source, mut by_group) =
            (BTreeMap::<_, Reached>::new(), BTreeMap::<_, Reached>::new());
        let mut sensitive: Vec<ItemIx> = Vec::new();
        for item in with(Verdict::Visible) {
            let (doc, level) = (kb.doc_of(item), survey.level(item));
            by_source.entry(doc.and_then(|doc| sources[doc.index()])).or_default().add(level);
            by_group
                .entry(doc.and_then(&mut way_in).map(|it| &it.grant.who))
                .or_default()
                .add(level);
            sensitive.extend(level.map(|_| item));
        }
        sensitive.sort_by_key(|&item| Reverse(survey.level(item)));
        // In the world of anyone with a link, nobody else's row means anything.
        let is_anyone = kb.user(user).id == StandIn::Anyone.id();
        let has_account = !is_anyone && kb.user(user).is_active(survey.now);
        let name_way = |who: Option<&Principal>| match who {
            None => "other rules".into(),
            Some(_) if is_anyone => "public sharing".into(),
            Some(Principal::User(_)) => "shared by name".into(),
            Some(who) => survey.name_principal(who),
        };
        let ahead = kb.user_ixs().filter(|&other| standing(survey, other) > standing(survey, user));
        Self {
            user: kb.user(user).id.clone(),
            name: kb.user(user).label().into(),
            reached: survey.seen[user.index()].into(),
            link_only: with(Verdict::LinkOnly).count() as u64,
            unknown: with(Verdict::Unresolved).count() as u64,
            rank: has_account.then(|| ahead.count() + 1),
            active_users: survey.everyone.active,
            by_source: parts(
                by_source.into_iter().map(|it| (it.0.unwrap_or("No source").into(), it.1)),
            ),
            by_group: parts(by_group.into_iter().map(|it| (name_way(it.0), it.1))),
            peers: has_account.then(|| peers(survey, user)).flatten(),
            sensitive_items: sensitive.into_iter().map(|item| kb.item(item).id().clone()).collect(),
            unknowns: policy.unknowns(Asked::Users(&[user]), survey.now),
        }
    }

    /// What they reach, how that compares, and what is left out.
    pub fn sentences(&self) -> Vec<String> {
        let accounts = count(self.active_users, "active account");
        let rank = self.rank.map(|rank| format!(", and ranks {} of {accounts}", thousands(rank)));
        let mut all =
            vec![format!("{} reaches {}{}.", self.name, self.reached, rank.unwrap_or_default())];
        all.extend(self.peers.as_ref().map(|Peers { name, people, median }| {
            format!("The median of {} in {name} is {median}.", count(*people, "peer"))
        }));
        all.extend(
            (self.link_only > 0)
                .then(|| format!("A link would open {} more.", thousands(self.link_only))),
        );
        all.extend(
            (self.unknown > 0)
                .then(|| format!("For {} more, nobody can tell.", thousands(self.unknown))),
        );
        all
    }
}

fn parts(parts: impl Iterator<Item = (String, Reached)>) -> Vec<Part> {
    let mut parts: Vec<_> = parts.map(|(name, reached)| Part { name, reached }).collect();
    parts
        .sort_by_key(|Part { reached, .. }| Reverse((reached.high, reached.medium, reached.items)));
    parts
}

/// Their department, else their largest group that is not most of the company, else their kind.
fn peers(survey: &Survey, user: UserIx) -> Option<Peers> {
    let (kb, policy, own) = (survey.kb, survey.policy, survey.kb.user(user));
    let among = |name: &str, belongs: &dyn Fn(UserIx) -> bool| {
        let others =
            kb.user_ixs().filter(|&other| other != user && kb.user(other).is_active(survey.now));
        let seen = others.filter(|&other| belongs(other)).map(|it| survey.seen[it.index()].into());
        let seen: Vec<Reached> = seen.collect();
        let median = |of: fn(&Reached) -> u64| {
            *Vec::from_iter(seen.iter().map(of)).select_nth_unstable(seen.len() / 2).1
        };
        (seen.len() >= FEWEST_PEERS).then(|| Peers {
            name: name.into(),
            people: seen.len(),
            median: Reached {
                items: median(|it| it.items),
                high: median(|it| it.high),
                medium: median(|it| it.medium),
                low: median(|it| it.low),
            },
        })
    };
    let department = own
        .departments
        .first()
        .and_then(|id| among(id, &|it| kb.user(it).departments.contains(id)));
    let group = || {
        let sized = policy
            .direct_groups_of(user)
            .map(|id| (survey.headcount(&Principal::Group(id.clone())).active, id));
        let (_, id) = sized.filter(|it| 2 * it.0 <= survey.everyone.active).max()?;
        let name = survey.name_principal(&Principal::Group(id.clone()));
        among(&name, &|it| policy.direct_groups_of(it).any(|group| group == id))
    };
    department.or_else(group).or_else(|| among(own.kind.name(), &|it| kb.user(it).kind == own.kind))
}

impl Reached {
    fn add(&mut self, level: Option<Level>) {
        self.items += 1;
        match level {
            Some(Level::High) => self.high += 1,
            Some(Level::Medium) => self.medium += 1,
            Some(Level::Low) => self.low += 1,
            None => {}
        }
    }

    pub fn sensitive(self) -> u64 {
        self.high + self.medium + self.low
    }
}

impl From<Seen> for Reached {
    fn from(Seen { items, sensitive: [high, medium, low] }: Seen) -> Self {
        Self { items, high, medium, low }
    }
}

/// `40 items (3 sensitive, 1 highly)`.
impl std::fmt::Display for Reached {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let items = count(self.items, "item");
        match (self.sensitive(), self.high) {
            (0, _) => write!(f, "{items} (none sensitive)"),
            (some, 0) => write!(f, "{items} ({} sensitive)", thousands(some)),
            (some, high) => {
                write!(f, "{items} ({} sensitive, {} highly)", thousands(some), thousands(high))
            }
        }
    }
}
