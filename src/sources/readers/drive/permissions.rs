//! What one Drive permission lets somebody read.

use jiff::Timestamp;
use serde::Deserialize;
use smol_str::format_smolstr;

use super::directory::{Directory, is_own};
use crate::model::{Grant, Name, Origin, Principal, Rule, UserKind, caseless};
use crate::sources::import::{Batch, Time, perhaps};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Permission {
    r#type: Option<Name>,
    role: Option<Name>,
    email_address: Option<Name>,
    domain: Option<Name>,
    allow_file_discovery: Option<bool>,
    expiration_time: Option<Time>,
    #[serde(default)]
    deleted: bool,
    view: Option<Name>,
    #[serde(default)]
    permission_details: Vec<Detail>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detail {
    #[serde(default)]
    inherited: bool,
    permission_type: Option<Name>,
    role: Option<Name>,
}

impl Permission {
    pub fn is_organizer(&self) -> bool {
        self.role.as_deref() == Some("organizer")
    }

    pub fn address(&self) -> Option<Name> {
        self.email_address.as_deref().map(caseless)
    }

    /// Whether it still counts inside a folder with limited access.
    pub fn survives_limit(&self) -> bool {
        !self.is_inherited() || self.is_organizer() || self.role.as_deref() == Some("owner")
    }

    /// `rule` is this permission's own for reading. `None` if its role does not edit.
    pub fn for_writing(&self, rule: &Rule) -> Option<Rule> {
        let edits = |role: &Option<Name>| {
            matches!(role.as_deref(), Some("owner" | "organizer" | "fileOrganizer" | "writer"))
        };
        let lasts = self.permission_details.iter().any(|it| it.inherited && edits(&it.role));
        match (rule, self.expiration_time) {
            _ if !edits(&self.role) || self.is_for_a_view() => None,
            (Rule::Grant(grant), Some(Time(end))) if !lasts || self.is_inherited() => {
                Some(Rule::Grant(Grant { expires: Some(end), ..grant.clone() }))
            }
            _ => Some(rule.clone()),
        }
    }

    /// Whether it is for a published or a metadata view, which not every request returns.
    pub fn is_for_a_view(&self) -> bool {
        self.view.as_ref().is_some_and(|view| !view.is_empty())
    }

    /// Everything in it that decides who reads.
    pub fn audience(&self) -> impl Eq + std::hash::Hash + use<> {
        let (address, domain) = (self.email_address.as_deref(), self.domain.as_deref());
        let terms = (self.allow_file_discovery == Some(true), self.expiration_time.map(|it| it.0));
        (
            self.r#type.clone(),
            address.map(caseless),
            domain.filter(|_| address.is_none()).map(caseless),
            terms,
            self.deleted,
        )
    }

    /// `None` if it lets nobody read the item. `is_limited` cuts off what comes from above.
    pub fn rule(
        &self,
        is_limited: bool,
        origin: &Origin,
        directory: &Directory,
        batch: &mut Batch,
    ) -> Option<Rule> {
        let lasting = |batch: &mut Batch| self.rule_until(None, origin, directory, batch);
        let Some(Time(end)) = self.expiration_time else { return lasting(batch) };
        let from_above = || self.permission_details.iter().filter(|_| !is_limited);
        // Only the temporary role ends. A member of the shared drive goes on reading.
        if from_above().any(|detail| detail.permission_type.as_deref() == Some("member")) {
            return lasting(batch);
        }
        let temporary = self.rule_until(Some(end), origin, directory, batch)?;
        if self.is_inherited() || !from_above().any(|detail| detail.inherited) {
            return Some(temporary);
        }
        let why = "a temporary role ends, and the one that is inherited may or may not go on";
        Some(Rule::Any(vec![temporary, perhaps(lasting(batch)?, why)]))
    }

    fn rule_until(
        &self,
        expires: Option<Timestamp>,
        origin: &Origin,
        directory: &Directory,
        batch: &mut Batch,
    ) -> Option<Rule> {
        let role = match self.role.as_deref() {
            _ if self.deleted || self.view.as_deref() == Some("metadata") => return None,
            _ if self.view.as_deref() == Some("published") => "reader of the published view",
            _ if self.is_for_a_view() => {
                return Some(Rule::Unknown(
                    "a permission is for a view that Sightline does not know".into(),
                ));
            }
            Some("publishedReader") => "reader of the published view",
            Some("owner") => "owner",
            Some("organizer") => "manager",
            Some("fileOrganizer") => "content manager",
            Some("writer") => "editor",
            Some("commenter") => "commenter",
            Some("reader") => "viewer",
            _ => {
                return Some(Rule::Unknown(
                    "a permission has a role that Sightline does not know".into(),
                ));
            }
        };
        let note = if self.is_inherited() {
            format_smolstr!("{role}, inherited")
        } else {
            Name::new_static(role)
        };
        let grant = |who: Principal| Grant {
            expires,
            note: Some(note.clone()),
            origin: origin.clone(),
            ..who.into()
        };
        let wide = |who, batch: &mut Batch| {
            if self.allow_file_discovery.is_none() {
                batch.assume("Sharing with a domain or anyone, with no allowFileDiscovery, opens by link only.");
            }
            Grant { link_only: self.allow_file_discovery != Some(true), ..grant(who) }
        };
        let address = self.email_address.as_deref().filter(|address| !address.trim().is_empty());
        Some(match (self.r#type.as_deref(), address, &self.domain) {
            (Some("user"), Some(address), _) => {
                Rule::Grant(grant(Principal::User(caseless(address))))
            }
            (Some("group"), Some(address), _) => {
                Rule::Grant(grant(Principal::Group(directory.group(address))))
            }
            (Some("anyone"), ..) => {
                Rule::Grant(Grant { public: true, ..wide(Principal::Everyone, batch) })
            }
            (Some("domain"), _, Some(domain)) => {
                let template = wide(Principal::Domain(caseless(domain)), batch);
                domain_rule(&caseless(domain), template, directory, batch)
            }
            _ => batch.missing(
                "a permission does not say whom it is for",
                "the permissions again, with fields=*",
            ),
        })
    }

    fn is_inherited(&self) -> bool {
        !self.permission_details.is_empty()
            && self.permission_details.iter().all(|detail| detail.inherited)
    }
}

fn domain_rule(domain: &Name, grant: Grant, directory: &Directory, batch: &mut Batch) -> Rule {
    if domain.ends_with(".audience.googledomains.com") {
        let who = batch.unlistable_group(&format!("the target audience {domain}"), &grant.origin);
        return Rule::Grant(Grant { who, ..grant });
    }
    if !directory.domains.contains(domain) && !directory.other_domains.contains(domain) {
        if !directory.lists_domains {
            batch.assume("The organisation's domains were not exported, so they are taken to be those of its users' addresses.");
        }
        // The domain's people are not listed, so one row stands for them.
        let stand_in = batch.account(&format_smolstr!("*@{domain}"), &grant.origin);
        stand_in.add_name(Some(&format!("Anyone at {domain}")));
        stand_in.kind = UserKind::External;
        return Rule::Grant(Grant {
            public: directory.lists_domains || !directory.domains.is_empty(),
            ..grant
        });
    }
    // A colleague who has an address at the domain and no Google account is not let in.
    let (id, name) = (format_smolstr!("(at {domain})"), format_smolstr!("anyone at {domain}"));
    directory.require_users(&id, batch);
    let who = batch.group_of_accounts(&id, name, directory.is_whole, |account| {
        is_own(account) && account.domain() == Some(domain)
    });
    let at_domain = Rule::Grant(Grant { who, ..grant.clone() });
    if directory.domains.iter().all(|own| own == domain) {
        return at_domain;
    }
    let colleagues = Rule::Grant(Grant { who: directory.organisation(batch), ..grant });
    let why = "sharing with one domain may or may not reach the organisation's other domains";
    Rule::Any(vec![at_domain, perhaps(colleagues, why)])
}
