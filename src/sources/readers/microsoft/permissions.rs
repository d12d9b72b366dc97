//! What one permission on a drive item lets somebody read.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::people::{Claim, Tenant, deleted_user, site_group};
use crate::model::{Grant, Name, Origin, Principal, Rule, caseless, time};
use crate::sources::import::{Batch, Id, Time, grant, or_default, perhaps};

/// A link's address is a key to the item, so it is never read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Permission {
    #[serde(default, deserialize_with = "or_default")]
    roles: Vec<Name>,
    link: Option<Link>,
    invitation: Option<Identity>,
    expiration_date_time: Option<Time>,
    granted_to_v2: Option<IdentitySet>,
    granted_to_identities_v2: Option<Vec<IdentitySet>>,
    granted_to: Option<IdentitySet>,
    granted_to_identities: Option<Vec<IdentitySet>>,
}

#[derive(Deserialize)]
struct Link {
    scope: Option<Name>,
}

/// One principal, seen several ways.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IdentitySet {
    user: Option<Identity>,
    group: Option<Identity>,
    site_user: Option<Identity>,
    site_group: Option<Identity>,
    application: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    id: Option<Id>,
    display_name: Option<Name>,
    email: Option<Name>,
    login_name: Option<Name>,
}

/// Where a permission stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub tenant: &'a Tenant,
    pub site: &'a str,
    pub origin: &'a Origin,
}

impl Permission {
    /// A level that Sightline does not know may edit too, and its rules are unknown already.
    pub fn may_edit(&self) -> bool {
        let only_reads = |role: &Name| {
            role.eq_ignore_ascii_case("read")
                || role.replace(' ', "").to_lowercase().ends_with("limitedaccess")
        };
        !self.roles.iter().all(only_reads)
    }

    pub fn rules(&self, place: &Place, batch: &mut Batch) -> Vec<Rule> {
        let roles: Vec<_> = self.roles.iter().map(|role| caseless(role)).collect();
        let reads = roles.iter().find(|role| matches!(role.as_str(), "read" | "write" | "owner"));
        let is_limited = !roles.is_empty()
            && roles.iter().all(|role| role.replace(' ', "").ends_with("limitedaccess"));
        let scope = self.link.as_ref().map(|link| link.scope.as_deref());
        if is_limited || scope == Some(Some("existingAccess")) {
            return Vec::new();
        }
        let role = reads.or(roles.first()).map_or("no role", Name::as_str);
        // Year 1 is how Graph says "never".
        let expires = self
            .expiration_date_time
            .map(|time| time.0)
            .filter(|&end| time::date_of(end).year() > 1);
        let to = |who, note: &str| Grant { expires, ..grant(who, note, place.origin) };
        let by_link = |who, note| Grant { link_only: true, ..to(who, note) };

        let is_v2 = self.granted_to_v2.is_some() || self.granted_to_identities_v2.is_some();
        let (one, many) = if is_v2 {
            (&self.granted_to_v2, &self.granted_to_identities_v2)
        } else {
            (&self.granted_to, &self.granted_to_identities)
        };
        let note =
            if scope.is_some() { format!("{role}, named on a sharing link") } else { role.into() };
        let mut rules = Vec::new();
        for set in one.iter().chain(many.iter().flatten()) {
            let (who, is_sure) = set.principal(is_v2, place, batch);
            rules.extend(who.map(|who| match who {
                Principal::User(_) if set.may_be_deleted() => perhaps(
                    Rule::Grant(to(who, &note)),
                    "a permission has a login and no user, as a deleted user's has, and someone holds that login now",
                ),
                who => Rule::Grant(to(who, &note)),
            }));
            if !is_sure {
                rules.push(batch.missing(
                    "a permission does not say for sure whom it is for",
                    "the permissions again, with grantedToV2, and GET /groups",
                ));
            }
        }
        let invited = self.invitation.as_ref().and_then(|invitation| invitation.email.as_deref());
        let names_nobody = one.is_none() && many.is_none();
        match (scope, invited) {
            (Some(Some("anonymous")), _) => rules.push(Rule::Grant(Grant {
                public: true,
                ..by_link(Principal::Everyone, "Anyone link")
            })),
            (Some(Some("organization")), _) => {
                batch.assume("An organisation link does not open for guests, and puts an item in the search of only those named on it.");
                rules.push(Rule::Grant(by_link(place.tenant.members(batch), "organisation link")));
            }
            (_, Some(address)) if names_nobody => {
                rules.push(perhaps(
                    Rule::Grant(to(Principal::User(caseless(address)), "invited")),
                    "the invitation has not been redeemed",
                ));
            }
            (Some(Some("users")), _) if !names_nobody => {}
            (Some(None), _) if one.is_some() || many.iter().flatten().next().is_some() => {}
            (Some(None), _) => rules.push(perhaps(
                Rule::Grant(by_link(Principal::Everyone, "sharing link")),
                "a sharing link has no scope",
            )),
            (None, _) if !names_nobody => {}
            _ => rules.push(Rule::Unknown("a permission does not say whom it is for".into())),
        }
        match reads {
            Some(_) => rules,
            None => vec![perhaps(
                Rule::Any(rules),
                "a permission level that Sightline does not know may or may not read",
            )],
        }
    }
}

impl IdentitySet {
    /// SharePoint goes by its own id, so whoever is given a deleted user's login gains nothing.
    fn may_be_deleted(&self) -> bool {
        let login = self.site_user.as_ref().and_then(|user| user.login_name.as_ref());
        self.user.is_none()
            && login.is_some_and(|login| !login.contains("guest#") && !login.contains("live.com#"))
    }

    /// Who it is, and whether that is the whole story.
    fn principal(
        &self,
        is_v2: bool,
        place: &Place,
        batch: &mut Batch,
    ) -> (Option<Principal>, bool) {
        let id = |identity: &Option<Identity>| Some(caseless(&identity.as_ref()?.id.as_ref()?.0));
        let login = self.site_user.as_ref().and_then(|user| user.login_name.as_ref());
        let (user, details) = (id(&self.user), self.user.as_ref().or(self.site_user.as_ref()));
        let address = details.and_then(|user| user.email.as_deref()).map(caseless);
        let is_code_guest = login.is_some_and(|login| login.contains("guest#"));
        // A user's id settles who it is, so their login is not looked up.
        let claim = login.filter(|login| user.is_none() || !login.starts_with("i:"));
        let claim = claim.map_or(Claim::Unknown, |login| {
            place.tenant.claim(login, address.as_deref(), place.origin, batch)
        });
        // Only the claim tells a group's owners from its members.
        if let Claim::Of(group @ Principal::Group(_)) = claim {
            return (Some(group), true);
        }
        if let Some(group) = id(&self.group) {
            return (Some(Principal::Group(group)), true);
        }
        if let Some((number, group)) = id(&self.site_group).zip(self.site_group.as_ref()) {
            return (Some(group.as_site_group(&number, place, batch)), true);
        }
        match user {
            // The older fields put groups under `user` too.
            Some(id) if batch.groups.contains_key(&id) => {
                batch.assume("A group that only the older grantedTo field names stands for its members, not for its owners alone.");
                (Some(Principal::Group(id)), true)
            }
            Some(id)
                if place.tenant.has_all_users
                    && !is_code_guest
                    && !batch.accounts.contains_key(&id) =>
            {
                deleted_user(batch);
                (None, is_v2)
            }
            Some(id) => {
                let is_sure = is_v2 || place.tenant.has_all_groups;
                let account = batch.mention(&id, place.origin);
                account.add_name(details.and_then(|user| user.display_name.as_deref()));
                if !account.listed {
                    account.add_address(address.as_deref().unwrap_or_default());
                }
                (Some(Principal::User(id)), is_sure || account.listed)
            }
            None => {
                let who = match claim {
                    Claim::Of(who) => Some(who),
                    Claim::Deleted => return (None, true),
                    Claim::Unknown => address.filter(|it| !it.is_empty()).map(Principal::User),
                };
                let is_sure = if who.is_some() { is_v2 } else { self.application.is_some() };
                (who, is_sure)
            }
        }
    }
}

impl Identity {
    fn as_site_group(&self, number: &str, place: &Place, batch: &mut Batch) -> Principal {
        let id = site_group(place.site, number);
        let group = batch.group(&id, place.origin);
        group.name = group.name.take().or_else(|| self.display_name.clone());
        if !group.complete {
            let request = format!(
                "GET <site>/_api/web/sitegroups/getbyid({number})/users, saved as sitegroups/{}/{number}.json",
                place.site
            );
            batch.members_missing(
                &id,
                "the members of a SharePoint site group are not all known",
                request,
            );
        }
        Principal::Group(id)
    }
}
