//! Drive items. A list of permissions is already effective, so a parent's is never added to it.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::kinds::{DRIVES, ITEMS, PERMISSIONS};
use super::people::{Tenant, site_admins};
use super::permissions::{Permission, Place};
use crate::model::import::{Form, Question};
use crate::model::{Content, Doc, Name, Origin, Principal, caseless};
use crate::sources::import::{Batch, ById, Id, Intake, List, Time, admit, allow, or_default};
use crate::support::Cancelled;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: Id,
    name: Option<Name>,
    web_url: Option<Name>,
    last_modified_date_time: Option<Time>,
    #[serde(default, deserialize_with = "or_default")]
    parent_reference: Parent,
    folder: Option<IgnoredAny>,
    root: Option<IgnoredAny>,
    deleted: Option<IgnoredAny>,
    shared: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parent {
    id: Option<Name>,
    drive_id: Option<Name>,
    site_id: Option<Name>,
}

pub fn read(intake: &mut Intake, tenant: &Tenant, batch: &mut Batch) -> Result<(), Cancelled> {
    let drives = intake.list::<Item>(DRIVES)?.into_iter().flat_map(|list| list.entries);
    let drive_names: ById<_> = drives.map(|(drive, _)| (drive.id.0, drive.name)).collect();
    let items = latest_items(intake, batch)?;
    let lists = intake.lists::<Permission>(PERMISSIONS)?;
    let sites: FxHashSet<_> =
        items.values().filter_map(|(item, _)| item.parent_reference.drive_id.as_ref()).collect();
    intake.progress.begin("Working out Microsoft 365 permissions", items.len())?;
    for (id, (item, origin)) in &items {
        let parent = &item.parent_reference;
        let drive_name =
            || drive_names.get(parent.drive_id.as_ref()?).filter(|_| item.root.is_some())?.clone();
        let mut doc = Doc {
            content: Content {
                title: drive_name().or(item.name.clone()),
                url: item.web_url.clone(),
                updated: item.last_modified_date_time.map(|time| time.0),
                ..Content::default()
            },
            parent: parent.id.clone().filter(|parent| items.contains_key(parent)),
            container: item.folder.is_some() || item.root.is_some(),
            origin: origin.clone(),
            ..Doc::new(id.clone())
        };
        let list = lists.get(id);
        let may_inherit = list.is_none() && item.shared.is_none() && doc.parent.is_some();
        if !(may_inherit && intake.ask(hierarchical_sharing()).as_deref() == Some("yes")) {
            let site = parent.site(tenant, sites.len());
            let permissions = List::entries_of(list);
            let mut ways_in: Vec<_> = permissions
                .flat_map(|(permission, origin)| {
                    permission.rules(&Place { tenant, site: &site, origin }, batch)
                })
                .collect();
            if batch.groups.contains_key(&site_admins(&site)) {
                ways_in.push(allow(
                    Principal::Group(site_admins(&site)),
                    "reads the whole site",
                    origin,
                ));
            }
            if !list.is_some_and(List::is_trusted) {
                let request = format!(
                    "GET /drives/{}/items/{id}/permissions, saved as permissions/{id}.json",
                    parent.drive_id.as_deref().unwrap_or("<drive>")
                );
                ways_in.push(batch.missing("its permissions are missing from the export", request));
            }
            admit(&mut doc, ways_in);
        }
        batch.docs.push(doc);
        intake.progress.advance(1)?;
    }
    for (id, list) in lists.iter().filter(|(id, _)| !items.contains_key(*id)) {
        let message = format!(
            "no exported item has the id {id:?}; save a permission list as permissions/<id>.json"
        );
        intake.problems.push(list.origin.warning(message));
    }
    Ok(())
}

/// In a delta the last copy of an item wins, and may delete it.
fn latest_items(intake: &mut Intake, batch: &mut Batch) -> Result<ById<(Item, Origin)>, Cancelled> {
    let Some(list) = intake.list::<Item>(ITEMS)? else { return Ok(ById::default()) };
    list.report_if_cut(batch, "GET /drives/<drive>/root/delta, following @odata.nextLink");
    batch.assume("Site collection admins read a whole site, and the only ones are those marked in its exported site groups.");
    batch.assume("No sensitivity label narrows access; these replies would not show one.");
    let mut items: ById<_> =
        list.entries.into_iter().map(|entry| (entry.0.id.0.clone(), entry)).collect();
    let flawed: ById<_> = list.flawed.into_iter().collect();
    items.retain(|id, (item, _)| item.deleted.is_none() && !flawed.contains_key(id));
    flawed.into_iter().for_each(|(id, problem)| batch.flawed_doc(id, problem));
    Ok(items)
}

/// The reply does not show whether the header was sent.
fn hierarchical_sharing() -> Question {
    Question::new(
        "m365.hierarchical",
        "Were the Microsoft 365 items listed with the header Prefer: hierarchicalsharing?",
        Form::OneOf,
    )
    .suggest("no", "An item without its own permission list is unknown")
    .suggest("yes", "An item with no shared facet has its folder's readers")
    .or_default("no")
}

impl Parent {
    /// The name under which the item's site groups were saved, or should be.
    fn site(&self, tenant: &Tenant, drives: usize) -> Name {
        let site_guid = self.site_id.as_ref().and_then(|id| id.split(',').nth(1));
        let names: Vec<_> = [site_guid, self.site_id.as_deref(), self.drive_id.as_deref()]
            .into_iter()
            .flatten()
            .map(caseless)
            .collect();
        match names.iter().find(|&name| tenant.sites.contains(name)) {
            Some(name) => name.clone(),
            None if drives <= 1 && tenant.sites.contains("") => Name::default(),
            None => names.into_iter().next().unwrap_or_else(|| "unknown".into()),
        }
    }
}
