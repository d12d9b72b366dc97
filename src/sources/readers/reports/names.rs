//! Finds the people and groups that a report names in the directories that came with it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::table::key;
use crate::model::{Mention, Name, Principal, UserKind, caseless};
use crate::sources::import::{Account, Batch, Role};

pub struct Names {
    /// The best first.
    directories: Vec<Directory>,
    /// How many of them are the report's own, so that their groups are the ones that it means.
    own: usize,
    /// By a name that several of the others have, whether its groups hold the same people.
    alike: RefCell<FxHashMap<Name, bool>>,
}

pub const DOMAIN_CHOICE: &str = "windows.domain";

struct Directory {
    source: Name,
    title: Name,
    /// Of each group whose members are all known. A live user is here by their address.
    members: FxHashMap<Name, Vec<Principal>>,
    is_whole: bool,
    /// Those on its list of users, as a borrower names them.
    users: Vec<(Name, UserKind)>,
    by_handle: FxHashMap<Name, Vec<Name>>,
    by_full_name: FxHashMap<Name, Vec<Name>>,
    groups: FxHashMap<Name, Vec<Name>>,
    labels: FxHashSet<Name>,
}

/// Words that are in the names of groups, and not of people.
const GROUP_WORDS: &str = "group groups grp gruppe groupe grupo team teams users admins members \
    owners visitors staff all dept department sg gg dl dlg acl fs rw ro read readers write modify \
    share sales finance hr it legal marketing engineering accounting accounts payroll management \
    managers executives board support helpdesk operations ops contractors interns temps vertrieb \
    personal buchhaltung einkauf";

pub fn handles(account: &Account) -> impl Iterator<Item = Name> {
    let all = std::iter::once(&account.id).chain(&account.addresses).chain(&account.logins);
    all.map(|it| caseless(it))
}

/// The form in which the names of groups are compared. A file's name has `_` for a space.
pub fn group_key(title: &str) -> Name {
    caseless(&title.replace(['_', '\u{a0}'], " "))
}

/// The ids of the groups that go by each name.
pub fn group_index(batch: &Batch) -> FxHashMap<Name, Vec<Name>> {
    let own = batch.groups.values().flat_map(|group| {
        std::iter::once(&group.id).chain(&group.name).map(move |called| (called, &group.id))
    });
    let logins = batch.group_logins.iter().map(|(login, id)| (login, id));
    index(own.chain(logins).map(|(called, id)| (group_key(called), id.clone())))
}

/// The parts of a directory's domain names: `acme` and `test`.
pub fn labels(batch: &Batch) -> FxHashSet<Name> {
    let domains = batch.accounts.values().filter_map(Account::domain).flat_map(|it| it.split('.'));
    let parts = batch.groups.keys().flat_map(|id| id.split(','));
    domains.chain(parts.filter_map(|part| part.strip_prefix("dc="))).map(caseless).collect()
}

pub fn is_everybody(title: &str) -> bool {
    ["everyone", "everybody", "domainusers", "authenticatedusers"].contains(&&*key(title))
}

/// For a name that no directory has.
pub fn sounds_like_a_group(title: &str) -> bool {
    let title = caseless(title);
    let mut words = title.split(|it: char| !it.is_alphanumeric() && it != '.');
    !title.contains('@') && words.any(|word| GROUP_WORDS.split_whitespace().any(|it| it == word))
}

fn index(pairs: impl Iterator<Item = (Name, Name)>) -> FxHashMap<Name, Vec<Name>> {
    let mut index = FxHashMap::<_, Vec<_>>::default();
    for (called, id) in pairs.collect::<IndexSet<_>>() {
        index.entry(called).or_default().push(id);
    }
    index
}

impl Names {
    /// Over every directory, and the sources `first`, which have the first say.
    pub fn new(batches: &mut [Batch], first: &[&str]) -> Self {
        let rank = |id: &str| first.iter().position(|&it| it == id);
        let lenders =
            batches.iter_mut().filter(|it| it.role == Role::Directory || rank(&it.id).is_some());
        let mut directories: Vec<_> = lenders.map(Directory::new).collect();
        directories.sort_by_key(|it| rank(&it.source).unwrap_or(first.len()));
        let own = directories.iter().filter(|it| rank(&it.source).is_some()).count();
        Self { directories, own, alike: RefCell::default() }
    }

    /// For a report that may mean the group of any directory.
    pub fn of_no_system(self) -> Self {
        Self { own: 0, ..self }
    }

    /// Why [`Self::group`] has no answer, as a clause, and how to write each of the rivals.
    pub fn clash(&self, called: &str) -> Option<(String, String)> {
        let holders = self.holders(&group_key(called));
        let [titles, names] = [
            Vec::from_iter(holders.iter().map(|(it, _)| it.title.to_string())),
            Vec::from_iter(holders.iter().map(|(it, _)| format!("{}:{called}", it.source))),
        ];
        let why = format!(
            "{} each have a group of this name, and their members may differ",
            titles.join(" and ")
        );
        (holders.len() > 1).then(|| (why, names.join(" or ")))
    }

    pub fn has_users(&self) -> bool {
        self.user_list().is_some()
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.directories.iter().any(|it| it.labels.contains(&caseless(label)))
    }

    /// Everyone who has this address, login or id.
    pub fn people(&self, handle: &str) -> &[Name] {
        let handle = caseless(handle);
        self.directories.iter().find_map(|it| it.by_handle.get(&handle)).map_or(&[], |it| it)
    }

    pub fn people_called(&self, full_name: &str) -> &[Name] {
        let called = caseless(full_name);
        self.directories.iter().find_map(|it| it.by_full_name.get(&called)).map_or(&[], |it| it)
    }

    pub fn knows_group(&self, called: &str) -> bool {
        self.directories.iter().any(|it| it.groups.contains_key(&group_key(called)))
    }

    /// The one group that has this name, address or id.
    pub fn group(&self, called: &str) -> Option<Principal> {
        self.group_if(called, |_| true)
    }

    /// A group that someone listed under this very name, and that is no directory's own.
    pub fn listed_group(&self, called: &str) -> Option<Principal> {
        self.group_if(called, |id| group_key(id) == group_key(called))
    }

    /// Fills a group with the users of a kind, and with `others`.
    pub fn fill_with_users(
        &self,
        id: &Name,
        is_in: fn(UserKind) -> bool,
        others: impl Iterator<Item = Name>,
        batch: &mut Batch,
    ) {
        let list = self.user_list();
        let users = list.iter().flat_map(|it| &it.users).filter(|(_, kind)| is_in(*kind));
        let all: IndexSet<_> = users.map(|(id, _)| id.clone()).chain(others).collect();
        if let Some(group) = batch.groups.get_mut(id) {
            group.members = all.into_iter().map(|id| Mention::from(Principal::User(id))).collect();
            group.complete = list.is_some_and(|it| it.is_whole);
        }
    }

    fn user_list(&self) -> Option<&Directory> {
        self.directories.iter().find(|it| !it.users.is_empty())
    }

    fn group_if(&self, called: &str, fits: impl Fn(&str) -> bool) -> Option<Principal> {
        let wanted = group_key(called);
        let holders = self.holders(&wanted);
        let &(first, [id]) = holders.first()? else { return None };
        let are_alike = || {
            let people = first.people_in(id);
            let is_same = |&(other, ids): &(&Directory, &[Name])| matches!(ids, [id] if other.people_in(id) == people);
            people.is_some() && holders[1..].iter().all(is_same)
        };
        let is_sure =
            holders.len() == 1 || *self.alike.borrow_mut().entry(wanted).or_insert_with(are_alike);
        (is_sure && fits(id)).then(|| Principal::Group(format_smolstr!("{}:{id}", first.source)))
    }

    /// The directories that may be meant by a group's name, each with its groups of that name.
    fn holders<'a>(&'a self, wanted: &str) -> Vec<(&'a Directory, &'a [Name])> {
        let holder = |it: &'a Directory| {
            let with_source =
                || it.groups.get(wanted.strip_prefix(&*it.source)?.strip_prefix(':')?);
            Some((it, it.groups.get(wanted).or_else(with_source)?.as_slice()))
        };
        let (own, others) = self.directories.split_at(self.own);
        match own.iter().find_map(holder) {
            Some(own) => vec![own],
            None => others.iter().filter_map(holder).collect(),
        }
    }
}

impl Directory {
    fn new(batch: &mut Batch) -> Self {
        // Two directories may use one login, so a borrower names an account with its source.
        let source = batch.id.clone();
        let borrowed = |account: &Account| format_smolstr!("{source}:{}", account.id);
        for account in batch.accounts.values_mut() {
            let login = borrowed(account);
            account.logins.push(login);
        }
        let accounts = || batch.accounts.values();
        let member = |it: &Mention| match &it.who {
            Principal::User(id) if batch.accounts.contains_key(id) => {
                let account = &batch.accounts[id];
                let address =
                    account.addresses.first().map_or_else(|| borrowed(account), Name::clone);
                account.active.then_some(Principal::User(address))
            }
            other => Some(other.clone()),
        };
        let whole = batch.groups.iter().filter(|(_, group)| group.complete);
        Self {
            title: batch.title.clone(),
            members: whole
                .map(|(id, it)| (id.clone(), it.members.iter().filter_map(member).collect()))
                .collect(),
            is_whole: batch.accounts_cut.is_none(),
            users: accounts().filter(|it| it.listed).map(|it| (borrowed(it), it.kind)).collect(),
            by_handle: index(accounts().flat_map(|account| {
                let id = borrowed(account);
                handles(account).map(move |handle| (handle, id.clone()))
            })),
            by_full_name: index(
                accounts().filter_map(|it| Some((caseless(it.name.as_ref()?), borrowed(it)))),
            ),
            groups: group_index(batch),
            labels: labels(batch),
            source: batch.id.clone(),
        }
    }

    /// At any depth. `None` unless they are all known.
    fn people_in(&self, group: &Name) -> Option<BTreeSet<Principal>> {
        let (mut people, mut groups, mut next) = (BTreeSet::new(), IndexSet::from([group]), 0);
        while let Some(&id) = groups.get_index(next) {
            for member in self.members.get(id)? {
                match member {
                    Principal::Group(inner) => groups.insert(inner),
                    other => people.insert(other.clone()),
                };
            }
            next += 1;
        }
        Some(people)
    }
}
