//! Each record as an item.

use smol_str::format_smolstr;

use super::groups::Groups;
use super::objects::Objects;
use super::parents::ParentColumns;
use super::rows::Row;
use super::sharing::{Org, Readers, without_view_all};
use super::tables::Export;
use crate::model::{Content, Doc, Name, Rule};
use crate::sources::import::{Batch, ById, Intake, admit};
use crate::sources::parse_time;
use crate::support::Cancelled;

pub fn read<'a>(
    intake: &mut Intake,
    export: &'a Export,
    groups: &mut Groups<'a>,
    batch: &mut Batch,
) -> Result<(), Cancelled> {
    let mut org = Org::new(export, groups, batch);
    intake.progress.begin("Working out Salesforce sharing", org.records.len())?;
    let (catalogue, mut objects) = (Objects::new(export), ById::default());
    let mut rules = Vec::new();
    for at in 0..org.records.len() {
        let (name, row) = org.records[at].clone();
        let (object, parents) = objects.entry(name.clone()).or_insert_with(|| {
            let object = catalogue.object(&name, org.groups, batch);
            let parents = if object.follow_parent.is_empty() {
                ParentColumns::default()
            } else {
                ParentColumns::ask(&name, &org.records, intake)
            };
            (object, parents)
        });
        let readers = org.readers(&name, object, parents, row, batch);
        rules.push((readers, batch.about_writing(|batch| org.writers(&name, object, row, batch))));
        intake.progress.advance(1)?;
    }
    for ((key, (object, row)), (readers, writers)) in org.records.iter().zip(rules) {
        let Readers { may_read, view_all, mut others } = readers;
        let is_parent = org.parents.contains(key.as_str());
        let with_read = |rule| Rule::All(may_read.iter().cloned().chain([rule]).collect());
        if is_parent && object == "Account" {
            others = batch.share(without_view_all(key), with_read(others), &row.origin);
        }
        let mut rule = with_read(Rule::Any(vec![view_all, others]));
        if is_parent {
            rule = batch.share(key.clone(), rule, &row.origin);
        }
        let mut doc = doc(object, row);
        admit(&mut doc, vec![rule]);
        batch.let_write(&mut doc, writers);
        batch.docs.push(doc);
    }
    for name in objects.into_keys() {
        let content = Content { title: Some(name.clone()), ..Content::default() };
        batch.docs.push(Doc { content, container: true, ..Doc::new(container_id(&name)) });
    }
    Ok(())
}

fn doc(object: &str, row: &Row) -> Doc {
    let id = row.text("id").unwrap_or_default();
    let content = Content {
        title: ["name", "subject", "casenumber", "lastname"]
            .into_iter()
            .find_map(|column| row.text(column))
            .map(Name::from),
        text: row.text("description").unwrap_or_default().into(),
        owner: row.key("ownerid").map(Name::from),
        url: Some(format_smolstr!("https://login.salesforce.com/{id}")),
        updated: row.text("lastmodifieddate").and_then(|time| parse_time(time).ok()),
        ..Content::default()
    };
    Doc {
        content,
        parent: Some(container_id(object)),
        origin: row.origin.clone(),
        flaw: row.flaw.clone(),
        ..Doc::new(id)
    }
}

fn container_id(object: &str) -> Name {
    format_smolstr!("object/{object}")
}
