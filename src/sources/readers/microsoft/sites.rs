//! The settings of a site that shut people out, whatever its permissions say.

use serde::Deserialize;

use super::kinds::SITES;
use crate::model::{Name, Origin, Principal, Rule, caseless};
use crate::sources::import::{Batch, Id, Intake, allow, or_default};
use crate::support::Cancelled;

const NO_GROUP: &str = "00000000-0000-0000-0000-000000000000";

/// As `Get-SPOSite | ConvertTo-Json` gives it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Settings {
    url: Id,
    restricted_access_control: bool,
    #[serde(default, deserialize_with = "or_default")]
    restricted_access_control_groups: Vec<Name>,
    group_id: Option<Name>,
    lock_state: Option<Name>,
}

#[derive(Default)]
pub struct Sites {
    /// Each site's address in lowercase with a slash at its end, and what the site demands.
    conditions: Vec<(String, Option<Rule>)>,
    /// Stands for the sites whose settings could not be read.
    unread: Option<Rule>,
}

impl Sites {
    pub fn read(intake: &mut Intake, batch: &mut Batch) -> Result<Self, Cancelled> {
        let Some(mut list) = intake.list::<Settings>(SITES)? else { return Ok(Self::default()) };
        list.refuse_rival_records(
            intake,
            |site| &site.url.0,
            |site| (site.restricted_access_control, site.restricted_access_control_groups.clone()),
        );
        let condition = |(site, origin): &(Settings, Origin)| {
            let address = format!("{}/", caseless(&site.url.0).trim_end_matches('/'));
            (address, site.condition(origin))
        };
        let unread = (!list.is_whole()).then(|| {
            batch.missing("its site's settings could not be read", "Get-SPOSite for each site")
        });
        Ok(Self { conditions: list.entries.iter().map(condition).collect(), unread })
    }

    /// What the site of the item at `url` demands on top of a permission.
    pub fn condition(&self, url: Option<&str>, batch: &mut Batch) -> Option<Rule> {
        let url =
            url.filter(|_| !self.conditions.is_empty()).map(|it| format!("{}/", caseless(it)));
        // The address of a tenant's top site starts those of all the others.
        let is_its_site = |site: &str| {
            let rest = url.as_ref().and_then(|url| url.strip_prefix(site));
            let is_elsewhere = |rest: &str| {
                ["sites/", "teams/", "personal/"].iter().any(|path| rest.starts_with(path))
            };
            rest.is_some_and(|rest| !is_elsewhere(rest))
        };
        match self.conditions.iter().find(|(site, _)| is_its_site(site)) {
            Some((_, condition)) => condition.clone(),
            None if self.unread.is_some() => self.unread.clone(),
            None if url.is_none() && self.conditions.iter().any(|(_, it)| it.is_some()) => {
                let why = "it has no webUrl, so it may be in a site with restricted access";
                Some(batch.missing(why, "the items again, with webUrl"))
            }
            None => {
                batch.assume("A site whose settings were not exported has no restricted access control, and is not locked.");
                None
            }
        }
    }
}

impl Settings {
    fn condition(&self, origin: &Origin) -> Option<Rule> {
        if self.lock_state.as_deref() == Some("NoAccess") {
            return Some(Rule::Any(Vec::new()).noted("the site is locked"));
        }
        let own_group = self.group_id.iter().filter(|&id| id != NO_GROUP);
        let admitted = |id: &Name| allow(Principal::Group(caseless(id)), "control group", origin);
        let mut ways_in: Vec<_> =
            self.restricted_access_control_groups.iter().map(admitted).collect();
        if ways_in.is_empty() {
            ways_in.extend(own_group.map(admitted));
        }
        if ways_in.is_empty() {
            ways_in.push(Rule::Unknown("its site restricts access, and names no group".into()));
        }
        self.restricted_access_control
            .then(|| Rule::Any(ways_in).noted("restricted access control"))
    }
}
