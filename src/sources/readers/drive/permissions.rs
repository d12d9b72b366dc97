//! What one Drive permission lets somebody read.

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
struct Detail {
    #[serde(default)]
    inherited: bool,
}

impl Permission {
    pub fn is_organizer(&self) -> bool {
        self.role.as_deref() == Some("organizer")
    }

    /// Whether it still counts inside a folder with limited access.
    pub fn survives_limit(&self) -> bool {
        !self.is_inherited() || self.is_organizer() || self.role.as_deref() == Some("owner")
    }

    /// `None` if it lets nobody read the item itself.
    pub fn rule(&self, origin: &Origin, directory: &Directory, batch: &mut Batch) -> Option<Rule> {
        let role = match self.role.as_deref() {
            _ if self.deleted || self.view.as_ref().is_some_and(|view| !view.is_empty()) => {
                return None;
            }
            Some("publishedReader") => return None,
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
            expires: self.expiration_time.map(|time| time.0),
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
    if !directory.domains.contains(domain) && !directory.alias_domains.contains(domain) {
        // The domain's people are not listed, so one row stands for them.
        let stand_in = batch.account(&format_smolstr!("*@{domain}"), &grant.origin);
        stand_in.add_name(Some(&format!("Anyone at {domain}")));
        stand_in.kind = UserKind::External;
        return Rule::Grant(Grant { public: !directory.domains.is_empty(), ..grant });
    }
    // A colleague who has an address at the domain and no Google account is not let in.
    directory.require_users(batch);
    let (id, name) = (format_smolstr!("(at {domain})"), format_smolstr!("anyone at {domain}"));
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
