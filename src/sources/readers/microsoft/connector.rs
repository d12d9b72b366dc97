//! Copilot connector items: some grant must match, and no deny.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;
use smol_str::format_smolstr;

use super::kinds::{CONNECTOR_ITEMS, EXTERNAL_GROUPS};
use super::people::Tenant;
use crate::model::{Doc, Mention, Name, Origin, Principal, caseless};
use crate::sources::import::file_names::{folder_of, folders_above, stem, subject_of};
use crate::sources::import::{Batch, Id, Intake, admit, allow};
use crate::sources::readers::documents::html_text;
use crate::support::Cancelled;

#[derive(Deserialize)]
struct ConnectorItem {
    /// The body that a connector sends has none.
    id: Option<Id>,
    acl: Option<Vec<Access>>,
    #[serde(default)]
    properties: Value,
    #[serde(default)]
    content: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Access {
    access_type: AccessType,
    #[serde(flatten)]
    holder: Holder,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum AccessType {
    Grant,
    Deny,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Holder {
    r#type: HolderType,
    #[serde(alias = "id")]
    value: Id,
    identity_source: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum HolderType {
    User,
    Group,
    Everyone,
    EveryoneExceptGuests,
    ExternalGroup,
}

/// A connection is the folder that holds an `externalgroups` folder.
struct Connection<'a> {
    folder: &'a str,
    tenant: &'a Tenant,
}

pub fn read(intake: &mut Intake, tenant: &Tenant, batch: &mut Batch) -> Result<(), Cancelled> {
    let group_of = |file: &str| external_group(folder_of(folder_of(file)), subject_of(file).id);
    let mut connections = FxHashSet::default();
    for (id, list) in intake.lists_by::<Holder>(EXTERNAL_GROUPS, |file, _| group_of(file))? {
        let folder = folder_of(folder_of(list.origin.file.as_deref().unwrap_or_default()));
        let connection = Connection { folder, tenant };
        list.fill_group(&id, batch, |holder, origin, batch| {
            Some(connection.mention(holder, origin, batch).who)
        });
        connections.insert(Name::from(folder));
    }
    let mut taken: FxHashSet<_> = batch.docs.iter().map(|doc| doc.id.clone()).collect();
    for (file, list) in intake.gather::<ConnectorItem>(CONNECTOR_ITEMS, |file| file.into())? {
        let folder = folders_above(&file)
            .find(|&folder| connections.contains(folder))
            .unwrap_or(folder_of(&file));
        // Two connections may use the same id.
        let mut unique =
            |id: Name| if taken.insert(id.clone()) { id } else { format_smolstr!("{folder}/{id}") };
        for (item, origin) in &list.entries {
            let id = unique(item.id.clone().map_or(stem(&file).into(), |id| id.0));
            let doc = Connection { folder, tenant }.doc(id, item, origin, batch);
            batch.docs.push(doc);
        }
        list.report_if_cut(batch, &file);
        list.flawed.into_iter().for_each(|(id, problem)| batch.flawed_doc(unique(id), problem));
    }
    let unknown = batch.groups.values().filter(|it| !it.complete && it.id.starts_with("(external"));
    let unknown = unknown.map(|it| (it.id.clone(), it.name.clone().unwrap_or(it.id.clone())));
    for (id, name) in unknown.collect::<Vec<_>>() {
        let request = format!("externalgroups/{name}.json, from the connector");
        batch.members_missing(&id, "the members of an external group are not all known", request);
    }
    Ok(())
}

fn external_group(connection: &str, id: &str) -> Name {
    format_smolstr!("(external {connection}/{id})")
}

impl Connection<'_> {
    fn doc(&self, id: Name, item: &ConnectorItem, origin: &Origin, batch: &mut Batch) -> Doc {
        let mut doc = Doc { origin: origin.clone(), ..Doc::new(id) };
        let property = |key: &str| item.properties[key].as_str().map(Name::from);
        (doc.content.title, doc.content.url) = (property("title"), property("url"));
        let text = item.content["value"].as_str().unwrap_or_default();
        doc.content.text = if item.content["type"] == "html" {
            html_text(text).unwrap_or_default().into()
        } else {
            text.into()
        };
        let mut ways_in = Vec::new();
        for access in item.acl.iter().flatten() {
            let mention = self.mention(&access.holder, origin, batch);
            match access.access_type {
                AccessType::Grant => {
                    ways_in.push(allow(mention.who, "granted by the connector", origin))
                }
                AccessType::Deny => doc.access.deny.push(mention),
            }
        }
        if item.acl.is_none() {
            let request = format!("GET /external/connections/<connection>/items/{}", doc.id);
            ways_in.push(batch.missing("its acl is missing from the export", request));
        }
        admit(&mut doc, ways_in);
        doc
    }

    fn mention(&self, holder: &Holder, origin: &Origin, batch: &mut Batch) -> Mention {
        let is_external = holder
            .identity_source
            .as_ref()
            .is_some_and(|source| source.eq_ignore_ascii_case("external"));
        let value = &holder.value.0;
        let who = match holder.r#type {
            HolderType::User => Principal::User(caseless(value)),
            HolderType::Everyone => self.tenant.everyone(batch),
            HolderType::EveryoneExceptGuests => self.tenant.members(batch),
            HolderType::Group if !is_external => Principal::Group(caseless(value)),
            HolderType::Group | HolderType::ExternalGroup => {
                let id = external_group(self.folder, value);
                batch.group(&id, origin).name = Some(value.clone());
                Principal::Group(id)
            }
        };
        Mention { who, origin: origin.clone() }
    }
}
