//! Entra users and groups, SharePoint's site groups, and the claims that name them.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use smol_str::format_smolstr;

use super::kinds::{GROUPS, MEMBERS, OWNERS, SITE_GROUPS, USERS};
use crate::model::{Mention, Name, Origin, Principal, UserKind, caseless};
use crate::sources::import::file_names::{folder_name, subject_of};
use crate::sources::import::{Batch, Id, Intake, or_default};
use crate::support::Cancelled;

pub const USERS_REQUEST: &str = "GET /users?$select=id,displayName,mail,userPrincipalName,proxyAddresses,accountEnabled,userType, saved as users.json";

/// Whom a SharePoint login stands for.
pub enum Claim {
    Of(Principal),
    /// A user whom the tenant no longer has.
    Deleted,
    Unknown,
}

#[derive(Default)]
pub struct Tenant {
    pub has_all_users: bool,
    /// The account of each `userPrincipalName`, and of each guest's `live.com#<address>`.
    logins: FxHashMap<Name, Name>,
    pub has_all_groups: bool,
    /// The folder names under `sitegroups`; `""` for site groups saved in no such folder.
    pub sites: FxHashSet<Name>,
}

/// A user, a group, or a member that is neither.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Object {
    id: Id,
    #[serde(rename = "@odata.type")]
    kind: Option<Name>,
    display_name: Option<Name>,
    mail: Option<Name>,
    user_principal_name: Option<Name>,
    #[serde(default, deserialize_with = "or_default")]
    proxy_addresses: Vec<Name>,
    account_enabled: Option<bool>,
    deleted_date_time: Option<Name>,
    user_type: Option<Name>,
    department: Option<Name>,
    visibility: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SiteUser {
    login_name: Name,
    #[serde(default)]
    is_site_admin: bool,
    email: Option<Name>,
    aad_object_id: Option<EntraId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct EntraId {
    name_id: Option<Name>,
}

pub fn read(intake: &mut Intake, batch: &mut Batch) -> Result<Tenant, Cancelled> {
    let mut tenant = Tenant::default();
    if let Some(mut list) = intake.list::<Object>(USERS)? {
        list.refuse_rival_records(
            intake,
            |user| &user.id.0,
            |user| (user.account_enabled, user.user_type.clone()),
        );
        for (user, origin) in &list.entries {
            user.record_user(origin, batch);
            tenant.logins.extend(user.logins().map(|login| (login, caseless(&user.id.0))));
        }
        list.flawed.iter().for_each(|(id, problem)| batch.flawed_account(&caseless(id), problem));
        if let Some((_, origin)) = list.entries.iter().find(|it| it.0.account_enabled.is_none()) {
            let what =
                "a user's record has no accountEnabled, so someone who reads may be disabled";
            batch.lacks(origin, what, format!("Add {USERS_REQUEST}."));
        }
        if list.entries.iter().any(|(user, _)| user.user_type.is_none()) {
            batch.assume("A user whose record has no userType field is a guest only if their login has #EXT# in it.");
        }
        tenant.has_all_users = list.is_trusted();
        batch.lists_accounts = !batch.accounts.is_empty();
        batch.accounts_cut = list.cut;
    }
    let mut hidden = FxHashSet::default();
    if let Some(list) = intake.list::<Object>(GROUPS)? {
        tenant.has_all_groups = list.is_whole();
        for (group, origin) in list.entries {
            let id = caseless(&group.id.0);
            if group.visibility.is_some_and(|it| it.eq_ignore_ascii_case("HiddenMembership")) {
                hidden.insert(id.clone());
            }
            batch.group(&id, &origin).name = group.display_name;
        }
    }
    for kind in [MEMBERS, OWNERS] {
        for (subject, list) in intake.lists::<Object>(kind)? {
            let members: Vec<_> = list
                .entries
                .iter()
                .map(|(member, origin)| member.as_member(origin, batch))
                .collect();
            let id = if kind == OWNERS {
                owners_of(&caseless(&subject), &list.origin, batch)
            } else {
                caseless(&subject)
            };
            let may_be_withheld = members.is_empty() && hidden.contains(&id);
            if may_be_withheld {
                let request =
                    format!("GET /groups/{id}/members, with the permission Member.Read.Hidden");
                batch.members_missing(
                    &id,
                    "a group with hidden members is listed as empty",
                    request,
                );
            }
            let group = batch.group(&id, &list.origin);
            group.complete =
                !may_be_withheld && list.is_whole() && members.iter().all(Result::is_ok);
            group.members.extend(members.into_iter().flatten().flatten());
        }
    }
    tenant.read_site_groups(intake, batch)?;
    Ok(tenant)
}

/// SharePoint keeps a deleted user's permissions, and they let nobody in.
pub fn deleted_user(batch: &mut Batch) -> Claim {
    batch.assume("A user whom a permission names and the list of users lacks was deleted, and reads nothing.");
    Claim::Deleted
}

const OLD_GUEST: &str = "live.com#";

fn old_guest_login(address: &str) -> Name {
    format_smolstr!("{OLD_GUEST}{}", caseless(address))
}

/// The id of a site group. Its number means something only within its site.
pub fn site_group(site: &str, number: &str) -> Name {
    format_smolstr!("(site {site} group {number})")
}

pub fn site_admins(site: &str) -> Name {
    format_smolstr!("(site {site} admins)")
}

fn owners_of(group: &Name, origin: &Origin, batch: &mut Batch) -> Name {
    let id = format_smolstr!("(owners of {group})");
    let name = batch
        .groups
        .get(group)
        .and_then(|group| group.name.clone())
        .unwrap_or_else(|| group.clone());
    batch.group(&id, origin).name = Some(format_smolstr!("owners of {name}"));
    id
}

impl Tenant {
    /// Everyone in the tenant but its guests.
    pub fn members(&self, batch: &mut Batch) -> Principal {
        self.everyone_who("(members)", "everyone except external users", batch, |kind| {
            kind == UserKind::Staff
        })
    }

    pub fn everyone(&self, batch: &mut Batch) -> Principal {
        self.everyone_who("(everyone)", "everyone in the tenant", batch, |_| true)
    }

    /// `email` is the address that SharePoint has for the login.
    pub fn claim(
        &self,
        login: &str,
        email: Option<&str>,
        origin: &Origin,
        batch: &mut Batch,
    ) -> Claim {
        let login = caseless(login);
        let Some((issuer, value)) = login.rsplit_once('|') else { return Claim::Unknown };
        Claim::Of(match (issuer, value.strip_suffix("_o")) {
            ("i:0#.f|membership", _) => return self.user(value, email, origin, batch),
            ("c:0o.c|federateddirectoryclaimprovider", Some(group)) => {
                let owners = owners_of(&group.into(), origin, batch);
                if !batch.groups[&owners].complete {
                    batch.members_missing(
                        &owners,
                        "the owners of a group are not all known",
                        format!("GET /groups/{group}/owners, saved as owners/{group}.json"),
                    );
                }
                Principal::Group(owners)
            }
            ("c:0t.c|tenant" | "c:0o.c|federateddirectoryclaimprovider", _) => {
                Principal::Group(value.into())
            }
            ("c:0-.f|rolemanager", _) if value.starts_with("spo-grid-all-users") => {
                self.members(batch)
            }
            ("c:0(.s", _) if value == "true" => {
                batch.assume("SharePoint's Everyone includes guests, as it does where the tenant allows that.");
                self.everyone(batch)
            }
            _ => return Claim::Unknown,
        })
    }

    /// A login is a `userPrincipalName`. An address that is only someone's mail or alias is not them.
    fn user(&self, login: &str, email: Option<&str>, origin: &Origin, batch: &mut Batch) -> Claim {
        // Such a guest signs in with a code, and need not be in the tenant's directory.
        if let Some(address) =
            login.strip_prefix("urn%3aspo%3aguest#").or(login.strip_prefix("urn:spo:guest#"))
        {
            return Claim::Of(Principal::User(address.into()));
        }
        let by_email = email.filter(|_| login.starts_with(OLD_GUEST)).map(old_guest_login);
        match self.logins.get(login).or_else(|| self.logins.get(&by_email?)) {
            Some(id) => Claim::Of(Principal::User(id.clone())),
            None if self.has_all_users => deleted_user(batch),
            None if !batch.lists_accounts => Claim::Of(Principal::User(login.into())),
            None => {
                // Its owner is among the users that were not read.
                let flaw = batch.accounts.values().find_map(|account| account.flaw.clone());
                batch.mention(&login.into(), origin).flaw = flaw;
                Claim::Of(Principal::User(login.into()))
            }
        }
    }

    fn site_member(&self, user: &SiteUser, origin: &Origin, batch: &mut Batch) -> Claim {
        let entra_id = user.aad_object_id.as_ref().and_then(|it| it.name_id.as_deref());
        match entra_id.map(caseless).filter(|_| user.login_name.starts_with("i:")) {
            Some(id) if batch.accounts.contains_key(&id) => Claim::Of(Principal::User(id)),
            Some(_) if self.has_all_users => deleted_user(batch),
            _ => self.claim(&user.login_name, user.email.as_deref(), origin, batch),
        }
    }

    fn everyone_who(
        &self,
        id: &str,
        name: &str,
        batch: &mut Batch,
        is_in: fn(UserKind) -> bool,
    ) -> Principal {
        if !self.has_all_users {
            batch.members_missing(id, "the tenant's users are not all known", USERS_REQUEST);
        }
        batch.group_of_accounts(id, name, self.has_all_users, |account| {
            account.listed && is_in(account.kind)
        })
    }

    fn read_site_groups(
        &mut self,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<(), Cancelled> {
        let site_of = |file: &str| {
            Some(folder_name(file))
                .filter(|&folder| folder != "sitegroups")
                .map(caseless)
                .unwrap_or_default()
        };
        for (id, list) in intake.lists_by::<SiteUser>(SITE_GROUPS, |file, _| {
            site_group(&site_of(file), subject_of(file).id)
        })? {
            let site = site_of(list.origin.file.as_deref().unwrap_or_default());
            let (mut members, mut complete) = (Vec::new(), list.is_whole());
            for (user, origin) in list
                .entries
                .iter()
                .filter(|(user, _)| !user.login_name.eq_ignore_ascii_case(r"SHAREPOINT\system"))
            {
                let claim = self.site_member(user, origin, batch);
                complete &= !matches!(claim, Claim::Unknown);
                let Claim::Of(who) = claim else { continue };
                let member = Mention { who, origin: origin.clone() };
                if user.is_site_admin {
                    let admins = batch.group(&site_admins(&site), origin);
                    (admins.name, admins.complete) = (Some("site collection admins".into()), true);
                    admins.members.push(member.clone());
                }
                members.push(member);
            }
            let group = batch.group(&id, &list.origin);
            (group.members, group.complete) = (members, complete);
            self.sites.insert(site);
        }
        Ok(())
    }
}

impl Object {
    fn logins(&self) -> impl Iterator<Item = Name> {
        let login = self.user_principal_name.as_deref().map(caseless);
        let is_guest = login.as_ref().is_some_and(|login| login.contains("#ext#"))
            || self.user_type.as_ref().is_some_and(|kind| kind.eq_ignore_ascii_case("guest"));
        login.into_iter().chain(self.mail.as_deref().filter(|_| is_guest).map(old_guest_login))
    }

    fn record_user(&self, origin: &Origin, batch: &mut Batch) {
        let account = batch.account(&caseless(&self.id.0), origin);
        let login = self.user_principal_name.as_deref().map(caseless).unwrap_or_default();
        let has_guest_login = login.contains("#ext#");
        account.add_name(self.display_name.as_deref());
        account.add_address(self.mail.as_deref().unwrap_or_default());
        account.add_address(if has_guest_login { "" } else { &login });
        for address in self.proxy_addresses.iter().map(|address| caseless(address)) {
            account.add_address(address.strip_prefix("smtp:").unwrap_or_default());
        }
        if has_guest_login {
            account.logins = vec![login];
        }
        if self
            .user_type
            .as_ref()
            .map_or(has_guest_login, |kind| !kind.eq_ignore_ascii_case("member"))
        {
            account.kind = UserKind::Guest;
        }
        account.departments.extend(self.department.clone());
        account.active &= self.account_enabled != Some(false) && self.deleted_date_time.is_none();
    }

    /// `Ok(None)` for a device or the like, and `Err` if it cannot be told what the member is.
    fn as_member(&self, origin: &Origin, batch: &mut Batch) -> Result<Option<Mention>, ()> {
        let id = caseless(&self.id.0);
        let is_user = self.user_principal_name.is_some() || batch.accounts.contains_key(&id);
        let who =
            match self.kind.as_deref().map(|kind| kind.trim_start_matches("#microsoft.graph.")) {
                Some("group") => Principal::Group(id),
                None if batch.groups.contains_key(&id) => Principal::Group(id),
                None if !is_user => return Err(()),
                Some("user") | None => {
                    // When the list of users is cut short, only a status in this row vouches for it.
                    let is_vouched = batch.accounts_cut.is_none() || self.account_enabled.is_some();
                    if !batch.accounts.contains_key(&id) && is_vouched {
                        self.record_user(origin, batch);
                    }
                    Principal::User(id)
                }
                Some(_) => return Ok(None),
            };
        Ok(Some(Mention { who, origin: origin.clone() }))
    }
}
