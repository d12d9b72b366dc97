//! One person, many accounts: joined by address or by the user's word, never by name.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::{Account, Batch, Role};
use crate::model::import::Mapping;
use crate::model::{Name, Origin, Problem, User, UserKind, caseless};

/// An account, and where it is from.
#[derive(Clone, Copy)]
pub struct Held<'a> {
    /// A position among the batches.
    pub source: usize,
    pub batch: &'a Batch,
    pub account: &'a Account,
}

pub struct Person<'a> {
    pub user: User,
    /// In the order of the batches.
    pub accounts: Vec<Held<'a>>,
}

/// `same` pairs accounts that are known to be one, each as (batch, position).
pub fn join<'a>(
    batches: &'a [Batch],
    same: &[[(usize, usize); 2]],
    mapping: &Mapping,
    problems: &mut Vec<Problem>,
) -> Vec<Person<'a>> {
    let mut all = Vec::new();
    let mut starts = Vec::new();
    for (source, batch) in batches.iter().enumerate() {
        starts.push(all.len());
        all.extend(batch.accounts.values().map(|account| Held { source, batch, account }));
    }
    let keys: Vec<_> = all.iter().map(Held::key).collect();
    // The user's word on an account replaces whatever its addresses say.
    let is_free = |at: usize| !mapping.accounts.contains_key(keys[at].as_str());

    let mut sets = UnionFind::new(all.len());
    let mut handles = FxHashMap::default();
    for (address, holders) in holders_by_address(&all, is_free) {
        for from_one_source in holders.chunk_by(|&a, &b| all[a].source == all[b].source) {
            if let Some(at) = sole_holder(from_one_source, &all) {
                sets.union(*handles.entry(address.clone()).or_insert(at), at);
            }
        }
    }
    for pair in same {
        let [borrowed, lent] = pair.map(|(source, at)| starts[source] + at);
        if is_free(borrowed) {
            sets.union(borrowed, lent);
        }
    }
    let by_key: FxHashMap<_, _> = keys.iter().map(Name::as_str).zip(0..).collect();
    let mut given = FxHashMap::default();
    for (key, target) in &mapping.accounts {
        let (Some(&at), Some(target)) = (by_key.get(key.as_str()), target) else { continue };
        if let Some(&other) = by_key.get(target.trim()) {
            sets.union(at, other);
        } else if target.contains('@') {
            sets.union(*handles.entry(caseless(target)).or_insert(at), at);
            given.insert(key.as_str(), caseless(target));
        } else {
            problems.push(Origin::default().warning(format!(
                "the mapping joins {key} to {target:?}, which is not here; give an e-mail address or source:account"
            )));
        }
    }

    let mut joined = IndexMap::<_, Vec<_>>::new();
    for (at, &held) in all.iter().enumerate() {
        joined.entry(sets.find_mut(at)).or_default().push(held);
    }
    let person = |accounts| Person::of(accounts, &given);
    let mut people: Vec<_> =
        joined.into_values().flat_map(without_superseded).map(person).collect();
    keep_names_unique(&mut people);
    people
}

fn holders_by_address<'a>(
    all: &[Held<'a>],
    is_free: impl Fn(usize) -> bool,
) -> IndexMap<&'a Name, Vec<usize>> {
    let mut holders = IndexMap::<_, Vec<_>>::new();
    for (at, held) in all.iter().enumerate().filter(|&(at, _)| is_free(at)) {
        for address in &held.account.addresses {
            holders.entry(address).or_default().push(at);
        }
    }
    holders
}

/// An address that two live accounts of one source share identifies neither.
fn sole_holder(holders: &[usize], all: &[Held]) -> Option<usize> {
    let live: Vec<_> = holders.iter().copied().filter(|&at| all[at].account.active).collect();
    match (holders, live.as_slice()) {
        (&[only], _) | (_, &[only]) => Some(only),
        _ => None,
    }
}

/// A dead account beside a live one of the same source gets its own row, or its grants would revive.
fn without_superseded(accounts: Vec<Held>) -> Vec<Vec<Held>> {
    let live: FxHashSet<_> =
        accounts.iter().filter(|held| held.account.active).map(|held| held.source).collect();
    let (dead, kept): (Vec<_>, _) =
        accounts.into_iter().partition(|held| !held.account.active && live.contains(&held.source));
    std::iter::once(kept).chain(dead.into_iter().map(|held| vec![held])).collect()
}

/// Rules name people by id, so no id may be another person's address or alias as well.
fn keep_names_unique(people: &mut [Person]) {
    let mut taken = FxHashSet::default();
    let mut order: Vec<_> = people.iter_mut().collect();
    order.sort_by_key(|person| (!person.user.active, person.accounts.len() == 1));
    for Person { user, accounts } in &mut order {
        while !taken.insert(User::handle(&user.id)) {
            user.id = format_smolstr!("{}:{}", accounts[0].batch.id, user.id);
        }
    }
    let mut claims = FxHashMap::<_, usize>::default();
    for person in order.iter().filter(|person| person.user.active) {
        for handle in person.user.handles().collect::<FxHashSet<_>>() {
            *claims.entry(handle).or_default() += 1;
        }
    }
    for Person { user, .. } in order {
        let mut is_theirs = |name: &Name| {
            let handle = User::handle(name);
            claims.get(&handle).is_none_or(|&claims| claims == 1) && taken.insert(handle)
        };
        user.email =
            user.email.take().filter(|email| *email == User::handle(&user.id) || is_theirs(email));
        user.aliases.retain(is_theirs);
    }
}

impl Held<'_> {
    /// How the mapping file names it.
    pub fn key(&self) -> Name {
        format_smolstr!("{}:{}", self.batch.id, self.account.id)
    }

    /// A name in a borrower's list says nothing about the person; the lender's account does.
    fn vouches(&self) -> bool {
        self.account.listed || self.batch.role != Role::Borrower
    }
}

impl<'a> Person<'a> {
    fn of(accounts: Vec<Held<'a>>, given: &FxHashMap<&str, Name>) -> Self {
        let mut ranked = accounts.clone();
        ranked.sort_by_key(|held| (!held.account.listed, held.batch.role != Role::Directory));
        let each = || ranked.iter().map(|held| held.account);
        let main = ranked[0];
        let given = ranked.iter().filter_map(|held| given.get(held.key().as_str()));
        let addresses: Vec<_> =
            each().flat_map(|account| &account.addresses).chain(given).cloned().collect();
        let email = addresses.first().cloned();
        let other_names = ranked.iter().flat_map(|held| [held.key(), held.account.id.clone()]);
        let is_stranger =
            || main.vouches() && main.batch.accounts.first().is_some_and(|(_, first)| first.listed);
        let kind = each().filter(|account| account.listed).map(|account| account.kind).min();
        let unlisted = || ranked.iter().filter(|held| !held.account.listed);
        let user = User {
            name: each().find_map(|account| account.name.clone()),
            aliases: addresses
                .into_iter()
                .chain(other_names)
                .chain(each().flat_map(|account| account.logins.clone()))
                .collect(),
            departments: each()
                .map(|account| account.departments.clone())
                .find(|list| !list.is_empty())
                .unwrap_or_default(),
            clearance: each().any(|account| account.clearance),
            region: each().find_map(|account| account.region.clone()),
            tenant: each().find_map(|account| account.tenant.clone()),
            active: !ranked.iter().any(Held::vouches)
                || ranked.iter().any(|held| held.vouches() && held.account.active),
            kind: kind.unwrap_or(if is_stranger() {
                UserKind::External
            } else {
                main.account.kind
            }),
            origin: main.account.origin.clone(),
            flaw: each()
                .find_map(|account| account.flaw.clone())
                .or_else(|| unlisted().find_map(|held| held.batch.accounts_cut.clone())),
            email: email.clone(),
            ..User::new(
                email.filter(|_| accounts.len() > 1).unwrap_or_else(|| main.account.id.clone()),
            )
        };
        Self { user, accounts }
    }
}
