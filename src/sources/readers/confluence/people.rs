//! Accounts and groups. Most replies hide e-mail addresses, so accounts go by id.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::kinds::{GROUPS, MEMBERS, USERS};
use crate::model::{Name, Origin, Principal, UserKind};
use crate::sources::import::{Batch, Id, Intake};
use crate::support::Cancelled;

pub const MAY_USE_SITE: &str =
    "An account whose status and licence were not exported may use the site.";

pub struct People {
    group_ids: FxHashMap<Name, Name>,
    /// Whether every account of the site is known.
    is_whole: bool,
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
    let mut people = People { group_ids: FxHashMap::default(), is_whole: false };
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
    let has_all_groups = groups.is_some_and(|list| list.is_trusted())
        && batch.groups.values().all(|group| group.complete);
    people.is_whole = has_all_groups || users.is_some_and(|list| list.is_trusted());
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

    /// Call this once every account has been read.
    pub fn licensed(&self, batch: &mut Batch) -> Principal {
        if !self.is_whole {
            batch.missing(
                "the site's users are not all known",
                "GET /wiki/rest/api/group, and the members of each",
            );
        }
        if batch.accounts.values().any(|account| account.kind == UserKind::Guest) {
            batch.assume("Guests read only the spaces that name them or their group.");
        }
        batch.group_of_accounts(
            "(licensed)",
            "every signed-in Confluence user",
            self.is_whole,
            |account| account.kind == UserKind::Staff,
        )
    }
}

impl User {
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
        let may_use = self
            .operations
            .as_ref()
            .map(|all| all.iter().any(|operation| operation.is("use", "application")));
        account.active &= may_use != Some(false)
            && !matches!(self.account_status.as_deref(), Some("inactive" | "closed"));
        if may_use.is_none() && self.account_status.is_none() {
            batch.assume(MAY_USE_SITE);
        }
        Some(Principal::User(id.clone()))
    }
}

impl Operation {
    pub fn is(&self, operation: &str, target: &str) -> bool {
        self.operation == operation && self.target_type == target
    }
}
