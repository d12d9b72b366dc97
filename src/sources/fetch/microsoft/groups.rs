//! The members of the site groups and Entra groups that permissions name, and of no others.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::api::{Application, next_page};
use super::sites::Library;
use crate::sources::fetch::error::FetchError;
use crate::sources::fetch::fetcher::Fetcher;
use crate::sources::fetch::paging::{HIDDEN, WantedList, escaped, file_name, text_of};
use crate::support::hash;

const MEMBER_FIELDS: &str = "$select=id,displayName,mail,userPrincipalName,accountEnabled,userType";
/// Stands among the numbers of site groups for the site collection's admins.
const ADMINS: &str = "admins";

#[derive(Default)]
pub struct NamedGroups {
    /// By number.
    in_site: BTreeSet<String>,
    /// Each with `members` or `owners`.
    in_entra: BTreeSet<(String, &'static str)>,
}

impl NamedGroups {
    /// Takes a page of permissions, of a site group's users or of a group's members.
    pub fn add(&mut self, value: &Value) {
        for inner in value.as_array().into_iter().flatten() {
            self.add(inner);
        }
        for (key, inner) in value.as_object().into_iter().flatten() {
            let members = |id: &Value| text_of(id).map(|id| (id.to_lowercase(), "members"));
            match key.as_str() {
                "siteGroup" => self.in_site.extend(text_of(&inner["id"])),
                "group" => self.in_entra.extend(members(&inner["id"])),
                "@odata.type" if inner == "#microsoft.graph.group" => {
                    self.in_entra.extend(members(&value["id"]));
                }
                "loginName" | "LoginName" => self.in_entra.extend(inner.as_str().and_then(claimed)),
                _ => self.add(inner),
            }
        }
    }
}

/// The group or role that a SharePoint login stands for.
fn claimed(login: &str) -> Option<(String, &'static str)> {
    let login = login.to_lowercase();
    let issuers = ["c:0t.c|tenant|", "c:0o.c|federateddirectoryclaimprovider|"];
    let id = issuers.iter().find_map(|issuer| login.strip_prefix(issuer))?;
    Some(id.strip_suffix("_o").map_or((id.into(), "members"), |id| (id.into(), "owners")))
}

/// `named` has one entry for each library.
pub fn collect(
    fetcher: &Fetcher,
    application: &Application,
    libraries: &[Library],
    named: Vec<NamedGroups>,
) -> Result<(), FetchError> {
    let mut pending = BTreeSet::new();
    let mut site_groups = BTreeMap::<_, Vec<&Library>>::new();
    for (library, named) in libraries.iter().zip(named) {
        pending.extend(named.in_entra);
        for number in named.in_site.into_iter().chain([ADMINS.into()]) {
            site_groups.entry((library.collection.as_str(), number)).or_default().push(library);
        }
    }
    if !application.has_certificate() {
        site_groups.clear();
        fetcher.gap(
            "the members of site groups and the admins of sites",
            "SharePoint refuses an application that signs in with a client secret",
            "Give the application a certificate, and fetch again with that.",
        );
    }
    let site_groups = Vec::from_iter(site_groups);
    let found =
        fetcher.each("Listing site groups", &site_groups, |((site, number), libraries)| {
            site_group(fetcher, application, site, number, libraries)
        })?;
    pending.extend(found.into_iter().flat_map(|it| it.in_entra));

    let group =
        |it: &Value| Some((text_of(&it["id"])?.to_lowercase(), text_of(&it["displayName"])));
    let names = BTreeMap::from_iter(fetcher.picked("groups.json", "/value", group)?);
    let mut done = BTreeSet::new();
    while !pending.is_empty() {
        done.extend(pending.iter().cloned());
        let round = Vec::from_iter(pending);
        let found = fetcher.each("Listing each group's members", &round, |(id, relation)| {
            entra_group(fetcher, application, id, relation, names.get(id))
        })?;
        pending =
            found.into_iter().flat_map(|it| it.in_entra).filter(|it| !done.contains(it)).collect();
    }
    Ok(())
}

/// It is saved for each library, since an item always names its drive and not always its site.
fn site_group(
    fetcher: &Fetcher,
    application: &Application,
    site: &str,
    number: &str,
    libraries: &[&Library],
) -> Result<NamedGroups, FetchError> {
    let (what, path) = match number {
        ADMINS => {
            (format!("the admins of {site}"), "siteusers?$filter=IsSiteAdmin%20eq%20true".into())
        }
        _ => (
            format!("the members of the group {number} of {site}"),
            format!("sitegroups/getbyid({})/users", escaped(number)),
        ),
    };
    let name = file_name(number);
    let file = format!("{HIDDEN}/sitegroups/{}/{name}.json", hash::short(site, 32));
    let wanted = WantedList::new(what, &file, format!("{site}/_api/web/{path}"), next_page);
    let saved = application.sharepoint(site).and_then(|caller| fetcher.save(&caller, &wanted));
    if fetcher.settle(&wanted, saved)? {
        for library in libraries {
            let shown = format!("sitegroups/{}/{name}.json", file_name(&library.id));
            fetcher.staging.link(&fetcher.staging.path(&file), &shown)?;
        }
    }
    named_in(fetcher, &file)
}

/// `name` is `None` if no group has the id, which may then be that of a directory role.
fn entra_group(
    fetcher: &Fetcher,
    application: &Application,
    id: &str,
    relation: &str,
    name: Option<&Option<String>>,
) -> Result<NamedGroups, FetchError> {
    let (graph, file) = (&application.graph, format!("{relation}/{}.json", file_name(id)));
    let (path, remedy) = match name {
        Some(_) => (
            format!("/groups/{}/{relation}?{MEMBER_FIELDS}&$top=999", escaped(id)),
            "Give the application Graph's permission Member.Read.Hidden, and fetch again.",
        ),
        None if relation == "members" => (
            format!("/directoryRoles/{}/members?{MEMBER_FIELDS}", escaped(id)),
            "Give the application Graph's permission RoleManagement.Read.Directory, and fetch again.",
        ),
        None => return Ok(NamedGroups::default()),
    };
    let title = name.cloned().flatten().map_or(id.into(), |name| format!("{name} ({id})"));
    let wanted =
        WantedList::new(format!("the {relation} of {title}"), &file, graph.url(&path), next_page);
    fetcher.list(graph, &WantedList { remedy, ..wanted })?;
    named_in(fetcher, &file)
}

fn named_in(fetcher: &Fetcher, file: &str) -> Result<NamedGroups, FetchError> {
    let mut named = NamedGroups::default();
    fetcher.pages(file).try_for_each(|page| page.map(|page| named.add(&page)))?;
    Ok(named)
}
