//! Users, groups and members from the Admin Directory.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::kinds::{DOMAINS, GROUPS, MEMBERS, USERS};
use crate::model::{Name, Principal, UserKind, caseless};
use crate::sources::import::{Account, Batch, Id, Intake};
use crate::support::Cancelled;

pub const USERS_REQUEST: &str =
    "GET /admin/directory/v1/users?customer=my_customer, saved as users.json";

#[derive(Default)]
pub struct Directory {
    /// The domains of the organisation's own accounts.
    pub domains: FxHashSet<Name>,
    /// The organisation's other domains: those that it lists, and those of its accounts' aliases.
    pub other_domains: FxHashSet<Name>,
    pub lists_domains: bool,
    /// Whether every account of the organisation is known.
    pub is_whole: bool,
    /// Each user's address, by their directory id.
    pub user_addresses: FxHashMap<Name, Name>,
    /// A group's id or alias to its address.
    group_addresses: FxHashMap<Name, Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct User {
    id: Option<Id>,
    primary_email: Id,
    name: Option<FullName>,
    #[serde(default)]
    aliases: Vec<Name>,
    #[serde(default)]
    non_editable_aliases: Vec<Name>,
    suspended: Option<bool>,
    #[serde(default)]
    archived: bool,
    deletion_time: Option<Name>,
    #[serde(default)]
    is_guest_user: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FullName {
    full_name: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    id: Option<Id>,
    email: Id,
    name: Option<Name>,
    #[serde(default)]
    aliases: Vec<Name>,
    #[serde(default)]
    non_editable_aliases: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Domain {
    #[serde(alias = "domainAliasName")]
    domain_name: Name,
    #[serde(default)]
    domain_aliases: Vec<Domain>,
}

#[derive(Deserialize)]
struct Member {
    id: Option<Id>,
    email: Option<Id>,
    r#type: Name,
    status: Option<Name>,
}

pub fn read(intake: &mut Intake, batch: &mut Batch) -> Result<Directory, Cancelled> {
    let mut directory = Directory::default();
    directory.user_addresses = directory.read_users(intake, batch)?;
    if let Some(list) = intake.list::<Domain>(DOMAINS)? {
        directory.lists_domains = list.is_trusted();
        for (domain, _) in &list.entries {
            let names = domain.domain_aliases.iter().chain([domain]);
            directory.other_domains.extend(names.map(|it| caseless(&it.domain_name)));
        }
    }
    for (group, origin) in intake.list::<Group>(GROUPS)?.into_iter().flat_map(|list| list.entries) {
        let address = caseless(&group.email.0);
        batch.group(&address, &origin).name = group.name;
        let names = group
            .aliases
            .into_iter()
            .chain(group.non_editable_aliases)
            .chain(group.id.map(|id| id.0));
        directory.group_addresses.extend(names.map(|name| (caseless(&name), address.clone())));
    }
    for (subject, list) in intake.lists::<Member>(MEMBERS)? {
        list.fill_group(&directory.group(&subject), batch, |member, origin, batch| {
            let name = member.email.as_ref().or(member.id.as_ref()).map(|name| caseless(&name.0));
            match member.r#type.to_uppercase().as_str() {
                "CUSTOMER" => Some(directory.organisation(batch)),
                "GROUP" => Some(Principal::Group(directory.group(&name?))),
                "USER" | "EXTERNAL" => {
                    let name = name?;
                    let address = if name.contains('@') {
                        &name
                    } else {
                        directory.user_addresses.get(&name)?
                    };
                    if member.status.as_deref() == Some("SUSPENDED") && !directory.is_whole {
                        batch.account(address, origin).active = false;
                    }
                    Some(Principal::User(address.clone()))
                }
                _ => None,
            }
        });
    }
    Ok(directory)
}

/// An account of the organisation's own, as opposed to a guest or an outsider.
pub fn is_own(account: &Account) -> bool {
    account.listed && account.kind == UserKind::Staff
}

impl Directory {
    /// The id of the group that has this address, alias or id.
    pub fn group(&self, name: &str) -> Name {
        let name = caseless(name);
        self.group_addresses.get(&name).cloned().unwrap_or(name)
    }

    pub fn organisation(&self, batch: &mut Batch) -> Principal {
        self.require_users("(organisation)", batch);
        batch.group_of_accounts(
            "(organisation)",
            "everyone in the organisation",
            self.is_whole,
            is_own,
        )
    }

    pub fn require_users(&self, group: &str, batch: &mut Batch) {
        if !self.is_whole {
            batch.members_missing(
                group,
                "the organisation's users are not all known",
                USERS_REQUEST,
            );
        }
    }

    /// Returns each user's address by their directory id.
    fn read_users(
        &mut self,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<FxHashMap<Name, Name>, Cancelled> {
        let mut addresses = FxHashMap::default();
        let Some(mut list) = intake.list::<User>(USERS)? else { return Ok(addresses) };
        list.refuse_rival_records(
            intake,
            |user| &user.primary_email.0,
            |user| (user.suspended, user.archived, user.is_guest_user),
        );
        batch.lists_accounts = !list.entries.is_empty() || !list.flawed.is_empty();
        self.is_whole = list.cut.is_none() && batch.lists_accounts;
        batch.accounts_cut = list.cut;
        if let Some((_, origin)) = list.entries.iter().find(|(user, _)| user.suspended.is_none()) {
            let what =
                "a user's record has no suspended field, so someone who reads may be suspended";
            batch.lacks(origin, what, format!("Add {USERS_REQUEST}."));
        }
        for (user, origin) in list.entries {
            let address = caseless(&user.primary_email.0);
            let is_blocked =
                user.suspended == Some(true) || user.archived || user.deletion_time.is_some();
            let account = batch.account(&address, &origin);
            account.add_name(user.name.and_then(|name| name.full_name).as_deref());
            user.aliases
                .iter()
                .chain(&user.non_editable_aliases)
                .for_each(|alias| account.add_address(alias));
            account.active &= !is_blocked;
            if user.is_guest_user {
                account.kind = UserKind::Guest;
                batch.assume("Sharing with a domain or the whole organisation does not reach guest accounts.");
            } else {
                self.domains.extend(account.domain().map(Name::from));
                let aliases = account.addresses.iter().skip(1);
                self.other_domains
                    .extend(aliases.filter_map(|it| Some(it.rsplit_once('@')?.1.into())));
            }
            if is_blocked {
                batch.assume("Suspended and archived users read nothing, though permissions still name them.");
            }
            addresses.extend(user.id.map(|id| (caseless(&id.0), address)));
        }
        for (address, problem) in list.flawed {
            batch.flawed_account(&caseless(&address), &problem);
        }
        Ok(addresses)
    }
}
