//! Drive items. A list of permissions is already effective, so a parent's is never added to it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;
use smol_str::format_smolstr;

use super::kinds::{DRIVES, ITEMS, PERMISSIONS};
use super::people::{Tenant, site_admins};
use super::permissions::{Permission, Place};
use super::sites::Sites;
use crate::model::import::{Form, Question};
use crate::model::{Content, Doc, Name, Origin, Principal, Rule, caseless};
use crate::sources::import::file_names::{folder_of, is_numbered_subject, subject_of};
use crate::sources::import::{
    Batch, ById, Id, Intake, List, Time, admit, allow, manifest, or_default,
};
use crate::support::Cancelled;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DriveItem {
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
    sensitivity_label: Option<Label>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    #[serde(alias = "name")]
    display_name: Option<Name>,
    id: Option<Name>,
    protection_enabled: Option<bool>,
}

/// An item's id is unique only in its drive.
struct Items {
    /// By [`key`].
    live: ById<(DriveItem, Origin)>,
    /// The ids of items that were deleted, or are in error.
    gone: FxHashSet<Name>,
    /// The ids that more than one drive has.
    repeated: FxHashSet<Name>,
    /// In lowercase. It holds the empty name if the drive of some item is not known.
    drives: FxHashSet<Name>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parent {
    id: Option<Name>,
    drive_id: Option<Name>,
    site_id: Option<Name>,
}

pub fn read(intake: &mut Intake, tenant: &Tenant, batch: &mut Batch) -> Result<(), Cancelled> {
    let (items, sites) = (Items::read(intake, batch)?, Sites::read(intake, batch)?);
    let mut drive_names = ById::default();
    for (drive, origin) in
        intake.list::<DriveItem>(DRIVES)?.into_iter().flat_map(|list| list.entries)
    {
        let id = &drive.id.0;
        if !items.drives.contains(&caseless(id)) && !items.drives.contains("") {
            let what = format!("the items of the drive {id:?} were never listed");
            batch.lacks(
                &origin,
                &what,
                format!("Add GET /drives/{id}/root/delta, saved under delta/."),
            );
        }
        drive_names.insert(caseless(id), drive.name);
    }
    let lists =
        intake.lists_by::<Permission>(PERMISSIONS, |file, said| items.subject(file, said))?;
    intake.progress.begin("Working out Microsoft 365 permissions", items.live.len())?;
    // `fetch` always asks for hierarchical sharing.
    let fetches: Vec<_> =
        intake.files.all().iter().filter(|it| manifest::is_manifest(it)).collect();
    for (own_key, (item, origin)) in &items.live {
        let (parent, drive) = (&item.parent_reference, item.drive());
        let drive_name = || drive_names.get(&drive).filter(|_| item.root.is_some())?.clone();
        let label = item.sensitivity_label.as_ref();
        let label_name = label.and_then(|it| it.display_name.clone().or(it.id.clone()));
        let mut doc = Doc {
            content: Content {
                title: drive_name().or(item.name.clone()),
                url: item.web_url.clone(),
                updated: item.last_modified_date_time.map(|time| time.0),
                labels: label_name.into_iter().filter(|name| !name.is_empty()).collect(),
                ..Content::default()
            },
            parent: (parent.id.as_ref())
                .and_then(|id| Some(items.doc_id(&items.live.get(&key(&drive, id))?.0))),
            container: item.folder.is_some() || item.root.is_some(),
            origin: origin.clone(),
            ..Doc::new(items.doc_id(item))
        };
        let list = lists.get(own_key);
        // A list that names no drive may be this item's, though another drive has the same id.
        let may_inherit = list.is_none()
            && !lists.contains_key(&key("", &item.id.0))
            && item.shared.is_none()
            && doc.parent.is_some();
        let encryption = (label.is_some_and(|label| label.protection_enabled == Some(true)))
            .then(|| Rule::Unknown("its sensitivity label encrypts it for some people".into()));
        let is_fetched = || {
            let file = origin.file.as_deref().unwrap_or_default();
            fetches
                .iter()
                .any(|it| manifest::within(file, it).is_some_and(|it| it.starts_with("delta/")))
        };
        if may_inherit
            && (is_fetched() || intake.ask(hierarchical_sharing()).as_deref() == Some("yes"))
        {
            if let Some(unknown) = encryption {
                admit(&mut doc, vec![unknown]);
            }
        } else {
            let site = parent.site(tenant, items.drives.len());
            let [ways_in, writers] =
                item.ways_in(list, &Place { tenant, site: &site, origin }, batch);
            let on_site = sites.condition(item.web_url.as_deref(), batch);
            let conditions: Vec<_> = on_site.into_iter().chain(encryption).collect();
            if conditions.is_empty() {
                admit(&mut doc, ways_in);
                batch.let_write(&mut doc, Rule::Any(writers));
            } else {
                batch.let_write(
                    &mut doc,
                    Rule::All([&[Rule::Any(writers)], &conditions[..]].concat()),
                );
                admit(&mut doc, vec![Rule::All([vec![Rule::Any(ways_in)], conditions].concat())]);
            }
        }
        batch.docs.push(doc);
        intake.progress.advance(1)?;
    }
    for (stray, list) in lists.iter().filter(|(key, _)| !items.live.contains_key(*key)) {
        let id = stray.rsplit('/').next().unwrap_or(stray);
        if items.gone.contains(id) {
            continue;
        }
        let message = format!(
            "no one exported item has the id {id:?} in that drive; list its drive, and save a permission list as permissions/<drive id>/<item id>.json"
        );
        intake.warn_of_gap("stray", list.origin.warning(message));
    }
    Ok(())
}

fn key(drive: &str, item: &str) -> Name {
    format_smolstr!("{drive}/{item}")
}

impl Items {
    /// In a delta the last copy of an item wins, and may delete it.
    fn read(intake: &mut Intake, batch: &mut Batch) -> Result<Self, Cancelled> {
        let (live, gone, repeated, drives) = Default::default();
        let mut items = Self { live, gone, repeated, drives };
        let is_own_part = |file: &str| is_numbered_subject(file, "delta");
        let Some(mut list) = intake.list_of_parts::<DriveItem>(ITEMS, is_own_part)? else {
            return Ok(items);
        };
        list.report_if_cut(batch, "GET /drives/<drive>/root/delta, following @odata.nextLink");
        batch.assume("Site collection admins read a whole site, and the only ones are those marked in its exported site groups.");
        batch.assume("No sensitivity label narrows access, unless an item's record says that its label encrypts it.");
        fill_in_drives(&mut list.entries);
        let flawed: ById<_> = list.flawed.into_iter().collect();
        for entry in list.entries {
            items.drives.insert(entry.0.drive());
            items.live.insert(key(&entry.0.drive(), &entry.0.id.0), entry);
        }
        items.live.retain(|_, (item, _)| {
            let is_live = item.deleted.is_none() && !flawed.contains_key(&item.id.0);
            items.gone.extend((!is_live).then(|| item.id.0.clone()));
            is_live
        });
        items.gone.extend(flawed.keys().cloned());
        flawed.into_iter().for_each(|(id, problem)| batch.flawed_doc(id, problem));
        let mut seen = FxHashSet::default();
        let ids = items.live.values().map(|(item, _)| &item.id.0);
        items.repeated = ids.filter(|&id| !seen.insert(id)).cloned().collect();
        Ok(items)
    }

    fn doc_id(&self, item: &DriveItem) -> Name {
        match &item.parent_reference.drive_id {
            Some(drive) if self.repeated.contains(&item.id.0) => key(drive, &item.id.0),
            _ => item.id.0.clone(),
        }
    }

    /// The key of the item that a list of permissions is about. Its drive is the one that the
    /// reply names, else the one that its folder does, else the only one that has such an item.
    fn subject(&self, file: &str, said: Option<Name>) -> Name {
        let said = said.as_deref().and_then(|said| said.rsplit_once('/'));
        let (drive, id) = said.unwrap_or(("", subject_of(file).id));
        let named = Some(caseless(drive)).filter(|it| !it.is_empty() && !self.drives.contains(""));
        let mut folders = folder_of(file).rsplit('/').map(caseless);
        let by_folder = || folders.find(|it| !it.is_empty() && self.drives.contains(it));
        let by_id = || {
            let mut drives = self.drives.iter().filter(|_| !self.repeated.contains(id));
            drives.find(|drive| self.live.contains_key(&key(drive, id))).cloned()
        };
        key(&named.or_else(by_folder).or_else(by_id).unwrap_or_default(), id)
    }
}

/// A deleted item may not name its drive, which is that of the others in its file, or the only one.
fn fill_in_drives(entries: &mut [(DriveItem, Origin)]) {
    let mut by_file = FxHashMap::default();
    for (item, origin) in entries.iter() {
        if let Some(drive) = &item.parent_reference.drive_id {
            by_file.entry(origin.file.clone()).or_insert_with(|| drive.clone());
        }
    }
    let only = by_file.values().next().filter(|&first| by_file.values().all(|it| it == first));
    for (item, origin) in entries.iter_mut().filter(|it| it.0.parent_reference.drive_id.is_none()) {
        item.parent_reference.drive_id = by_file.get(&origin.file).or(only).cloned();
    }
}

impl DriveItem {
    fn drive(&self) -> Name {
        self.parent_reference.drive_id.as_deref().map(caseless).unwrap_or_default()
    }

    /// Those for reading, and those for editing.
    fn ways_in(
        &self,
        list: Option<&List<Permission>>,
        place: &Place,
        batch: &mut Batch,
    ) -> [Vec<Rule>; 2] {
        let (mut ways_in, mut writers) = (Vec::new(), Vec::new());
        for (permission, origin) in List::entries_of(list) {
            let rules = permission.rules(&Place { origin, ..*place }, batch);
            writers.extend(rules.iter().filter(|_| permission.may_edit()).cloned());
            ways_in.extend(rules);
        }
        let listed = ways_in.len();
        let admins = site_admins(place.site);
        if batch.groups.contains_key(&admins) {
            ways_in.push(allow(Principal::Group(admins), "reads the whole site", place.origin));
        }
        if !list.is_some_and(List::is_trusted) {
            let (id, drive) = (&self.id.0, self.parent_reference.drive_id.as_deref());
            let drive = drive.unwrap_or("<drive>");
            let request = format!(
                "GET /drives/{drive}/items/{id}/permissions, saved as permissions/{drive}/{id}.json"
            );
            ways_in
                .push(batch.missing("its list of permissions is missing from the export", request));
        }
        writers.extend_from_slice(&ways_in[listed..]);
        [ways_in, writers]
    }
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
