//! The docs and chunks tables.

use std::sync::Arc;

use super::{assistant, rules};
use crate::model::{Access, Chunk, Content, Doc, Inherit};
use crate::sources::table::Record;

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
    Some(Arc::new(Doc {
        id: record.id()?,
        content: Content {
            title: record.label("title"),
            text: record.text("text").unwrap_or_default().into(),
            links: record.names("links"),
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
        flaw: record.finish(DOC_ACCESS),
    }))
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
    Access {
        allow: record.get("allow").map(|allow| rules::grants(&allow)),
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
