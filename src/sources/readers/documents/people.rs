//! Native users and groups tables that lie beside the documents.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::tree::{Tree, split};
use crate::model::{Group, Name, Principal, User, caseless};
use crate::sources::import::Batch;
use crate::sources::table::{Subject, Tables};
use crate::sources::{File, ReadError, native};
use crate::support::decode;
use crate::support::near_miss::{self, NearMisses};

#[derive(Default)]
pub struct People {
    users: Vec<User>,
    groups: Vec<Group>,
}

impl People {
    pub fn add(&mut self, file: &File, tables: &mut Tables) -> Result<(), ReadError> {
        if file.is_blank() {
            return Err(file.origin().error("is empty; export it again, or remove it").into());
        }
        if split(&file.name).1.to_lowercase().starts_with("users") {
            tables.background.subject = Subject::Users;
            self.users
                .extend(tables.read(file, "users", |it| native::user(it, native::USER_ACCESS))?);
            return Ok(());
        }
        tables.background.subject = Subject::Rules;
        let start = tables.mark();
        for group in tables.read(file, "groups", |record| Some(native::group(record)))? {
            self.groups.push(group.map_err(|flaw| {
                flaw.map_or_else(|| file.origin().error("a group has no id"), Arc::unwrap_or_clone)
            })?);
        }
        tables.loss_since(&start).map_or(Ok(()), |loss| Err(Arc::unwrap_or_clone(loss).into()))
    }

    /// Lets later tables, or these once more, tell a group's name when they see one.
    pub fn inform(&self, tables: &mut Tables) {
        let own = self.users.iter().flat_map(|user| &user.groups);
        let groups = own.chain(self.groups.iter().map(|group| &group.id));
        tables.background.groups = groups.map(|id| caseless(id)).collect();
        tables.background.learn_people(&self.users, &self.groups);
    }

    pub fn hand_over(self, tree: &Tree, batch: &mut Batch) {
        let doubtful = self.doubtful_groups(tree);
        for group in self.groups {
            let known = batch.group(&group.id, &group.origin);
            known.members.extend(group.members);
            (known.name, known.complete) = (group.name, group.complete);
            known.flaw = known.flaw.take().or(group.flaw);
        }
        for user in self.users {
            if user.expires.is_some() {
                batch.assume("An account whose last day has passed is inactive, at any date that is asked about.");
            }
            let account = batch.account(&user.id, &user.origin);
            account.add_name(user.name.as_deref());
            user.email.iter().chain(&user.aliases).for_each(|address| account.add_address(address));
            account.active &= user.is_active(Timestamp::now());
            account.logins.extend(user.aliases);
            (account.kind, account.departments) = (user.kind, user.departments);
            (account.clearance, account.region, account.tenant) =
                (user.clearance, user.region, user.tenant);
            account.flaw = account.flaw.take().or(user.flaw);
            let member = account.as_member();
            for id in &user.groups {
                let is_new = !batch.groups.contains_key(id);
                let group = batch.group(id, &user.origin);
                group.complete |= is_new;
                group.members.push(member.clone());
            }
        }
        for id in doubtful {
            batch.groups.entry(id).and_modify(|group| group.complete = false);
        }
    }

    /// The denied groups that a slip may have cost a member. After the join, a misspelt name would
    /// be a person or a group like any other.
    fn doubtful_groups(&self, tree: &Tree) -> Vec<Name> {
        let as_group =
            |who: &Principal| if let Principal::Group(id) = who { Some(id.clone()) } else { None };
        let denies = tree.values().flat_map(|doc| &doc.access.deny);
        let mut denied: indexmap::IndexSet<_> = denies.filter_map(|it| as_group(&it.who)).collect();
        if denied.is_empty() {
            return Vec::new();
        }
        let listed: rustc_hash::FxHashMap<_, _> =
            self.groups.iter().map(|it| (&it.id, it)).collect();
        let all: FxHashSet<_> =
            self.users.iter().flat_map(|it| &it.groups).chain(listed.keys().copied()).collect();
        let groups = NearMisses::new(all.iter().map(|&id| (id.as_str(), id)));
        let handles: FxHashSet<_> = self.users.iter().flat_map(User::handles).collect();
        let users = NearMisses::new(handles.iter().map(|handle| (handle.as_str(), ())));
        let (mut doubtful, mut next) = (Vec::new(), 0);
        while let Some(id) = denied.get_index(next).cloned() {
            next += 1;
            let is_rival = |other: &Name| {
                *other != id && !(listed.contains_key(other) && listed.contains_key(&id))
            };
            let has_namesake =
                groups.near(&id).any(|it| is_rival(it) && near_miss::is_slip(&id, it))
                    || decode::misreadings(&id)
                        .map(Name::from)
                        .any(|it| all.contains(&it) && is_rival(&it));
            let members = listed.get(&id).into_iter().flat_map(|group| &group.members);
            let has_slip = members.clone().any(|member| {
                matches!(&member.who, Principal::User(name)
                    if !handles.contains(&User::handle(name)) && users.closest(name).is_some())
            });
            denied.extend(members.filter_map(|member| as_group(&member.who)));
            doubtful.extend((has_namesake || has_slip).then_some(id));
        }
        doubtful
    }
}
