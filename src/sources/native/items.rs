//! The docs and chunks tables.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{assistant, rules};
use crate::model::{Access, Chunk, Content, Doc, Inherit, Name, Principal};
use crate::sources::table::{Field, Record, Tone, Topic, boolean};

const DOC_ACCESS: &[&str] = &[
    "allow",
    "deny",
    "confidential",
    "region",
    "effective",
    "expires",
    "parent",
    "inherit",
    "rule",
    "tenant",
    "container",
];

const CHUNK_ACCESS: &[&str] = &[
    "document",
    "tenant",
    "revision",
    "department",
    "state",
    "deleted",
    "allow",
    "deny",
    "confidential",
    "expires",
];

pub fn doc(record: &Record) -> Option<Arc<Doc>> {
    let mut doc = Doc {
        id: record.id()?,
        content: Content {
            title: record.label("title"),
            text: record.text("text").unwrap_or_default().into(),
            links: links(record),
            tags: record.names("tags"),
            labels: record.names("labels"),
            owner: record.name("owner"),
            source: record.name("source"),
            url: record.label("url"),
            version: record.label("version"),
            updated: record.time("updated"),
            provenance: assistant::provenance(record),
        },
        access: access(record),
        parent: record.name("parent"),
        container: record.bool("container").unwrap_or(false),
        origin: record.origin(),
        flaw: None,
    };
    further_access(record, &mut doc.access);
    doc.flaw = record.finish(DOC_ACCESS);
    Some(Arc::new(doc))
}

/// A cell such as `b,c` names two docs, or one whose id that is. Asking which would let a hidden
/// doc change a visible one, so it names all three.
fn links(record: &Record) -> Vec<Name> {
    let Some(field) = record.get("links") else { return Vec::new() };
    let mut links = field.each(Field::name);
    links.extend(field.is_split_at_commas().then(|| field.name()).flatten());
    links
}

/// Drops those readings of a cell that name no doc. No viewer can tell them from hidden ones.
pub fn settle_links(docs: &mut [Arc<Doc>]) {
    let is_split =
        |doc: &Doc| matches!(&doc.content.links[..], [_, .., whole] if whole.contains(','));
    if !docs.iter().any(|doc| is_split(doc)) {
        return;
    }
    let ids: FxHashSet<_> = docs.iter().map(|doc| doc.id.clone()).collect();
    for doc in docs.iter_mut().filter(|doc| is_split(doc)) {
        let links = &mut Arc::make_mut(doc).content.links;
        if links.pop_if(|whole| !ids.contains(whole)).is_none() {
            links.retain(|link| ids.contains(link));
        }
    }
}

/// Reads columns such as `denied_groups` and `valid_until`. Call it after the last getter.
pub fn further_access(record: &Record, access: &mut Access) {
    record.understand(|topic, field| {
        let (key, value) = (field.key(), field.written());
        match topic {
            Topic::Denied | Topic::Off if boolean(value) == Some(false) => true,
            Topic::Denied | Topic::Until if Tone::of(value) == Some(Tone::Blank) => true,
            Topic::Denied if boolean(value).is_none() && !key.contains('.') => {
                let names_users = key.contains("user") && !key.contains("group");
                access.deny.extend(rules::mentions_in(field).into_iter().map(|mut entry| {
                    if let Principal::Group(name) = &entry.who
                        && names_users
                    {
                        entry.who = Principal::User(name.clone());
                    }
                    entry
                }));
                true
            }
            // An end date may be that of what the document is about.
            Topic::Until
                if ["expir", "valid", "until"].iter().any(|word| key.starts_with(word)) =>
            {
                access.expires = access.expires.into_iter().chain(field.expiry()).min();
                true
            }
            Topic::From if !key.contains("start") => {
                access.effective = access.effective.max(field.time());
                true
            }
            _ => false,
        }
    });
}

pub fn chunk(record: &Record) -> Option<Arc<Chunk>> {
    let id = record.id()?;
    let of_docs_alone = DOC_ACCESS.iter().filter(|&&key| key != "tenant");
    for field in of_docs_alone.filter_map(|key| record.get(key)) {
        field.error("has no effect on a chunk; put it on the chunk's document");
    }
    Some(Arc::new(Chunk {
        id,
        document: record.name("document"),
        text: record.text("text").unwrap_or_default().into(),
        tenant: record.name("tenant"),
        revision: record.name("revision"),
        department: record.name("department"),
        state: record.name("state"),
        deleted: record.bool("deleted").unwrap_or(false),
        tokens: record.number("tokens"),
        origin: record.origin(),
        flaw: record.finish(CHUNK_ACCESS),
    }))
}

pub fn access(record: &Record) -> Access {
    let inherit = record.get("inherit");
    let mut allow = record.get("allow").map(|allow| rules::grants(&allow));
    record
        .added_to("allow")
        .for_each(|more| allow.get_or_insert_default().extend(rules::grants(&more)));
    Access {
        allow,
        deny: rules::mentions(record, "deny"),
        writers: record.get("writers").map(|writers| rules::grants(&writers)),
        rule: record.get("rule").map(|rule| Box::new(rules::rule(&rule))),
        inherit: inherit.and_then(|it| it.one_of(&Inherit::ALL, Inherit::name)).unwrap_or_default(),
        confidential: record.bool("confidential").unwrap_or(false),
        tenant: record.name("tenant"),
        region: record.name("region"),
        effective: record.time("effective"),
        expires: record.expiry("expires"),
    }
}
