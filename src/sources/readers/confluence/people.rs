//! Accounts and groups. Most replies hide e-mail addresses, so accounts go by id.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::kinds::{GROUPS, MEMBERS, USERS};
use crate::model::{Name, Origin, Principal, Rule, UserKind};
use crate::sources::import::{Account, Batch, Id, Intake, List};
use crate::support::Cancelled;

pub const MAY_USE_SITE: &str =
    "An account whose status and licence were not exported may use the site.";

pub const USERS_REQUEST: &str = "GET /wiki/rest/api/group, and the members of each group";

/// The accounts that are known to have no licence.
const UNLICENSED: &str = "(unlicensed)";

pub struct People {
    group_ids: FxHashMap<Name, Name>,
    /// Whether every account of the site is known.
    is_whole: bool,
    /// Whether every group is known, with its members.
    has_all_groups: bool,
    /// The accounts that a group holds, or whose record shows a licence.
    admitted: FxHashSet<Name>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct User {
    account_id: Option<Id>,
    account_type: Option<Name>,
    account_status: Option<Name>,
    email: Option<Name>,
    display_name: Option<Name>,
    public_name: Option<Name>,
    is_guest: Option<bool>,
    is_external_collaborator: Option<bool>,
    operations: Option<Vec<Operation>>,
}

#[derive(Clone, Deserialize)]
pub struct Group {
    id: Option<Id>,
    name: Option<Name>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    #[serde(alias = "key")]
    operation: Name,
    target_type: Name,
}

pub fn read(intake: &mut Intake, batch: &mut Batch) -> Result<People, Cancelled> {
    let mut people = People {
        group_ids: FxHashMap::default(),
        is_whole: false,
        has_all_groups: false,
        admitted: FxHashSet::default(),
    };
    let groups = intake.list::<Group>(GROUPS)?;
    for (group, origin) in groups.iter().flat_map(|list| &list.entries) {
        people.group_ids.extend(group.name.clone().zip(group.id.clone().map(|id| id.0)));
        people.group(group, origin, batch);
    }
    let users = intake.list::<User>(USERS)?;
    for (user, origin) in users.iter().flat_map(|list| &list.entries) {
        user.principal(origin, batch);
    }
    let members = intake.lists::<User>(MEMBERS)?;
    for (subject, list) in &members {
        list.fill_group(people.group_ids.get(subject).unwrap_or(subject), batch, User::principal);
    }
    for (id, problem) in users.iter().chain(members.values()).flat_map(|list| &list.flawed) {
        batch.flawed_account(id, problem);
    }
    // A licence comes from a group, so all groups together hold everyone who has one.
    people.has_all_groups = groups.is_some_and(|list| list.is_trusted())
        && batch.groups.values().all(|group| group.complete);
    let with_licence = List::entries_of(users.as_ref()).filter(|it| it.0.may_use() == Some(true));
    let grouped = members.values().flat_map(|list| List::entries_of(Some(list)));
    people.admitted =
        grouped.chain(with_licence).filter_map(|it| Some(it.0.account_id.clone()?.0)).collect();
    people.is_whole = people.has_all_groups || users.is_some_and(|list| list.is_trusted());
    batch.lists_accounts = people.is_whole;
    Ok(people)
}

impl People {
    pub fn group(&self, group: &Group, origin: &Origin, batch: &mut Batch) -> Option<Principal> {
        let by_name = || group.name.as_ref().map(|name| self.group_ids.get(name).unwrap_or(name));
        let id = group.id.as_ref().map(|id| &id.0).or_else(by_name)?;
        let record = batch.group(id, origin);
        record.name = record.name.take().or_else(|| group.name.clone());
        Some(Principal::Group(id.clone()))
    }

    /// The organisation's own people. Whoever uses it also needs [`Self::licence`].
    pub fn staff(&self, batch: &mut Batch) -> Principal {
        if batch.accounts.values().any(|account| account.kind == UserKind::Guest) {
            batch.assume("A grant to all licensed users does not reach guests.");
        }
        self.all_who("(licensed)", "every licensed Confluence user", batch, |account| {
            account.kind == UserKind::Staff
        })
    }

    /// Everyone who can sign in to the site, with or without a licence.
    pub fn signed_in(&self, batch: &mut Batch) -> Principal {
        self.all_who("(signed in)", "every signed-in user of the site", batch, |account| {
            account.listed && account.kind != UserKind::Bot
        })
    }

    /// Those who can sign in, other than guests.
    pub fn signed_in_staff(&self, batch: &mut Batch) -> Principal {
        self.all_who("(authenticated)", "every signed-in user but guests", batch, |account| {
            account.listed && account.kind == UserKind::Staff
        })
    }

    /// What a grant in a space needs besides, if anybody lacks it. Call this once every account
    /// has been read.
    pub fn licence(&self, batch: &mut Batch) -> Option<Rule> {
        // A licence comes from a group. An app needs none.
        let is_in_no_group = |it: &&Account| {
            self.has_all_groups && it.kind != UserKind::Bot && !self.admitted.contains(&it.id)
        };
        let strays: Vec<_> =
            batch.accounts.values().filter(is_in_no_group).map(Account::as_member).collect();
        if !strays.is_empty() {
            unlicensed(batch).members.extend(strays);
        }
        let lacking = Rule::from(Principal::Group(UNLICENSED.into()));
        batch
            .groups
            .contains_key(UNLICENSED)
            .then(|| Rule::Not(lacking.into()).noted("has a Confluence licence"))
    }

    fn all_who(
        &self,
        id: &str,
        name: &str,
        batch: &mut Batch,
        belongs: fn(&Account) -> bool,
    ) -> Principal {
        if !self.is_whole {
            batch.members_missing(id, "the site's users are not all known", USERS_REQUEST);
        }
        batch.group_of_accounts(id, name, self.is_whole, belongs)
    }
}

fn unlicensed(batch: &mut Batch) -> &mut crate::model::Group {
    let group = batch.group(&UNLICENSED.into(), &Origin::default());
    (group.name, group.complete) = (Some("accounts without a licence".into()), true);
    group
}

impl User {
    fn may_use(&self) -> Option<bool> {
        Some(self.operations.as_ref()?.iter().any(|operation| operation.is("use", "application")))
    }

    /// Records what this mention says about the account. `None` if it has no id.
    pub fn principal(&self, origin: &Origin, batch: &mut Batch) -> Option<Principal> {
        let id = &self.account_id.as_ref()?.0;
        let account = batch.account(id, origin);
        account.add_name(self.display_name.as_deref());
        account.add_name(self.public_name.as_deref());
        account.add_address(self.email.as_deref().unwrap_or_default());
        if self.account_type.as_deref() == Some("app") {
            account.kind = UserKind::Bot;
        } else if self.is_guest == Some(true) || self.is_external_collaborator == Some(true) {
            account.kind = UserKind::Guest;
        }
        account.active &= !matches!(self.account_status.as_deref(), Some("inactive" | "closed"));
        let member = account.as_member();
        match self.may_use() {
            Some(false) => unlicensed(batch).members.push(member),
            None if self.account_status.is_none() => batch.assume(MAY_USE_SITE),
            _ => {}
        }
        Some(Principal::User(id.clone()))
    }
}

impl Operation {
    pub fn is(&self, operation: &str, target: &str) -> bool {
        self.operation == operation && self.target_type == target
    }
}
