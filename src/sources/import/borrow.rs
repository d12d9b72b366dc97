//! Looks up the people and groups that a source names and does not define.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::batch::prefixed;
use super::{Batch, Role};
use crate::model::{Group, Name, User};
use crate::support::text::some_of;

/// What a batch takes from the others.
#[derive(Default)]
pub struct Loans {
    /// Its name for a group, to the id that the group has after the merge.
    pub groups: FxHashMap<Name, Name>,
    /// The sources whose deactivations apply to it.
    pub lenders: BTreeSet<usize>,
    /// Each of its accounts that another source has, and that account, as (batch, position).
    pub accounts: Vec<[(usize, usize); 2]>,
    /// Each of its names that several sources have a group of, and those groups.
    clashes: Vec<(Name, Vec<Name>)>,
}

/// Names to what they name; `None` where a name fits two.
type Index = FxHashMap<Name, Option<usize>>;

/// The loans of the batch `at`, which are also noted in it.
pub fn borrow(at: usize, batches: &mut [Batch]) -> Loans {
    let loans = find_loans(at, batches);
    if batches[at].role != Role::Borrower {
        return loans;
    }
    let used = loans.accounts.iter().map(|[_, (source, _)]| source).chain(&loans.lenders);
    let titles: BTreeSet<_> = used.map(|&source| batches[source].title.clone()).collect();
    let mut directories = batches.iter().filter(|batch| batch.role == Role::Directory);
    let cut = directories.find_map(|directory| directory.accounts_cut.clone());
    let lists_users = |it: &Batch| it.lists_accounts && it.accounts.values().any(|it| it.listed);
    let has_directory = batches.iter().any(|it| it.role == Role::Directory && lists_users(it));
    let batch = &mut batches[at];
    for (name, groups) in &loans.clashes {
        let request = format!(
            "its source to the name, since several have a group called so: write {}",
            groups.join(" or ")
        );
        batch.request_members(name, request);
    }
    let stands_alone = titles.is_empty();
    if !stands_alone {
        batch.assume(&format!(
            "A name that it does not define is the user or group of that name in {}.",
            some_of(&Vec::from_iter(titles), 5)
        ));
    }
    // Someone whom a cut directory lacks may be on its missing page, and deactivated.
    let lent: BTreeSet<_> = loans.accounts.iter().map(|&[(_, position), _]| position).collect();
    let mut strangers = Vec::new();
    for (position, account) in batch.accounts.values_mut().enumerate() {
        if !account.listed && !lent.contains(&position) {
            account.flaw = account.flaw.take().or_else(|| cut.clone());
            strangers.push((account.id.clone(), account.origin.clone()));
        }
    }
    if has_directory && cut.is_none() && !strangers.is_empty() {
        let names = some_of(&Vec::from_iter(strangers.iter().map(|(id, _)| id)), 5);
        batch.lacks(
            &strangers[0].1,
            &format!("the directory does not list {names}, who may be deactivated"),
            "Export the whole directory. If they are outsiders, accept this gap.",
        );
    } else if stands_alone && !strangers.is_empty() {
        batch.assume("No directory was given, so everyone whom it names is taken to be active.");
    }
    loans
}

pub fn account_index(batch: &Batch) -> Index {
    index(batch.accounts.values().map(|account| {
        let names = std::iter::once(&account.id).chain(&account.addresses).chain(&account.logins);
        names.map(|name| User::handle(name))
    }))
}

fn index(names_of_each: impl Iterator<Item = impl Iterator<Item = Name>>) -> Index {
    let mut index = Index::default();
    for (at, names) in names_of_each.enumerate() {
        for name in names {
            let owner = index.entry(name).or_insert(Some(at));
            *owner = owner.filter(|&owner| owner == at);
        }
    }
    index
}

/// Finds the accounts and groups that a borrower names and does not define.
fn find_loans(at: usize, batches: &[Batch]) -> Loans {
    let (batch, mut loans) = (&batches[at], Loans::default());
    if batch.role != Role::Borrower {
        return loans;
    }
    let lenders: Vec<_> = (batches.iter().enumerate())
        .filter(|(_, lender)| lender.role != Role::Borrower)
        .map(|(source, lender)| {
            let names = |group: &Group| {
                let ids = [User::handle(&group.id), User::handle(&prefixed(&lender.id, &group.id))];
                ids.into_iter().chain(group.name.clone())
            };
            (source, [account_index(lender), index(lender.groups.values().map(names))])
        })
        .collect();
    // The directories have the first say; a name that two lenders of a rank know stays unknown.
    let find = |table: usize, name: &str| {
        let known_in = |role| -> Vec<_> {
            let of_rank = lenders.iter().filter(|(source, _)| batches[*source].role == role);
            of_rank
                .filter_map(|(source, tables)| {
                    Some((*source, *tables[table].get(&User::handle(name))?))
                })
                .collect()
        };
        match [Role::Directory, Role::System]
            .map(known_in)
            .into_iter()
            .find(|found| !found.is_empty())?[..]
        {
            [(source, Some(at))] => Some((source, at)),
            _ => None,
        }
    };
    for (position, account) in
        batch.accounts.values().enumerate().filter(|(_, account)| !account.listed)
    {
        let mut names = std::iter::once(&account.id).chain(&account.addresses);
        let lent = names.find_map(|name| find(0, name));
        loans.accounts.extend(lent.map(|lent| [(at, position), lent]));
    }
    for group in batch.groups.values().filter(|group| !group.complete && group.members.is_empty()) {
        if let Some((source, position)) = find(1, &group.id) {
            let lender = &batches[source];
            loans
                .groups
                .insert(group.id.clone(), prefixed(&lender.id, &lender.groups[position].id));
            loans.lenders.insert(source);
        } else {
            let holders = lenders.iter().filter_map(|(source, [_, groups])| {
                let (lender, at) = (&batches[*source], (*groups.get(&User::handle(&group.id))?)?);
                Some(prefixed(&lender.id, &lender.groups[at].id))
            });
            let holders: Vec<_> = holders.collect();
            loans.clashes.extend((holders.len() > 1).then(|| (group.id.clone(), holders)));
        }
    }
    loans
        .lenders
        .extend((0..batches.len()).filter(|&source| batches[source].role == Role::Directory));
    loans
}
