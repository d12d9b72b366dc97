//! Each kind of record as the reader expects it.

use serde::Serialize;

use super::Object;
use crate::model::time::{show, show_expiry};
use crate::model::{
    Chunk, ChunkChecks, Doc, Grant, Group, Inherit, Mention, NamedRule, Records, Rule, User,
    UserKind,
};
use crate::sources::native::assistant;
use crate::sources::native::saved_gaps::SavedGap;
use crate::sources::native::settings::{CHUNK_CHECKS, FORMAT};

#[derive(Serialize)]
#[serde(untagged)]
enum Written {
    Principal(String),
    Object(Object),
}

pub fn settings(records: &Records) -> Object {
    let ChunkChecks { tenant, deleted, unpublished, revision, department } = records.chunk_checks;
    let applies =
        CHUNK_CHECKS.into_iter().zip([tenant, deleted, unpublished, revision, department]);
    let checks: Vec<_> = applies.filter_map(|(check, applies)| applies.then_some(check)).collect();
    // What needs nothing of the newest format stays open to an older Sightline.
    let is_plain = records.gaps.is_empty()
        && records.assumptions.is_empty()
        && records.users.iter().all(|user| user.expires.is_none());
    Object::new()
        .field("format", if is_plain { 1 } else { FORMAT })
        .optional("name", records.name.as_ref())
        .optional("today", records.today.map(show))
        .optional("published", (!records.published.is_empty()).then_some(&records.published))
        .optional("chunk_checks", (checks != CHUNK_CHECKS).then_some(checks))
        .list("gaps", records.gaps.iter().map(SavedGap::of))
        .list("assumptions", &records.assumptions)
}

pub fn user(user: &User) -> Object {
    Object::new()
        .field("id", &user.id)
        .optional("name", user.name.as_ref())
        .optional("email", user.email.as_ref())
        .list("aliases", &user.aliases)
        .list("groups", &user.groups)
        .flag("clearance", user.clearance, false)
        .optional("region", user.region.as_ref())
        .optional("tenant", user.tenant.as_ref())
        .list("departments", &user.departments)
        .flag("active", user.active, true)
        .optional("expires", user.expires.map(show_expiry))
        .optional("kind", (user.kind != UserKind::Staff).then(|| user.kind.name()))
        .flaw(&user.flaw)
}

pub fn group(group: &Group) -> Object {
    Object::new()
        .field("id", &group.id)
        .optional("name", group.name.as_ref())
        .list("members", principals(&group.members))
        .flag("complete", group.complete, true)
        .flaw(&group.flaw)
}

pub fn named_rule(named: &NamedRule) -> Object {
    Object::new()
        .field("id", &named.id)
        .optional("name", named.name.as_ref())
        .field("rule", rule(&named.rule))
        .flaw(&named.flaw)
}

pub fn doc(doc: &Doc) -> Object {
    let Doc { content, access, .. } = doc;
    let grants = |grants: &Vec<Grant>| grants.iter().map(grant).collect::<Vec<_>>();
    let row = Object::new()
        .field("id", &doc.id)
        .optional("title", content.title.as_ref())
        .flag("container", doc.container, false)
        .optional("parent", doc.parent.as_ref())
        .optional("inherit", (access.inherit != Inherit::Add).then(|| access.inherit.name()))
        .optional("allow", access.allow.as_ref().map(grants))
        .optional("writers", access.writers.as_ref().map(grants))
        .list("deny", principals(&access.deny))
        .optional("rule", access.rule.as_deref().map(rule))
        .flag("confidential", access.confidential, false)
        .optional("tenant", access.tenant.as_ref())
        .optional("region", access.region.as_ref())
        .optional("effective", access.effective.map(show))
        .optional("expires", access.expires.map(show_expiry))
        .list("links", &content.links)
        .list("tags", &content.tags)
        .list("labels", &content.labels)
        .optional("owner", content.owner.as_ref())
        .optional("source", content.source.as_ref())
        .optional("url", content.url.as_ref())
        .optional("version", content.version.as_ref())
        .optional("updated", content.updated.map(show));
    let row = content.provenance.as_deref().into_iter().fold(row, assistant::write_provenance);
    row.flaw(&doc.flaw).optional("text", (!content.text.is_empty()).then_some(&content.text))
}

pub fn chunk(chunk: &Chunk) -> Object {
    Object::new()
        .field("id", &chunk.id)
        .optional("document", chunk.document.as_ref())
        .optional("tenant", chunk.tenant.as_ref())
        .optional("revision", chunk.revision.as_ref())
        .optional("department", chunk.department.as_ref())
        .optional("state", chunk.state.as_ref())
        .flag("deleted", chunk.deleted, false)
        .optional("tokens", chunk.tokens)
        .flaw(&chunk.flaw)
        .optional("text", (!chunk.text.is_empty()).then_some(&chunk.text))
}

fn principals(mentions: &[Mention]) -> impl Iterator<Item = String> {
    mentions.iter().map(|mention| mention.who.to_string())
}

fn grant(grant: &Grant) -> Written {
    let who = grant.who.to_string();
    if *grant == grant.who.clone().into() {
        return Written::Principal(who);
    }
    Written::Object(
        Object::new()
            .field("who", who)
            .optional("expires", grant.expires.map(show_expiry))
            .flag("link_only", grant.link_only, false)
            .flag("public", grant.public, false)
            .optional("note", grant.note.as_ref()),
    )
}

/// Recurses only as deep as one rule is nested, which the readers limit.
fn rule(written: &Rule) -> Written {
    let all_of = |parts: &[Rule]| parts.iter().map(rule).collect::<Vec<_>>();
    let object = Object::new();
    Written::Object(match written {
        Rule::Grant(entry) => return grant(entry),
        Rule::All(parts) if parts.is_empty() => return Written::Principal("*".into()),
        Rule::Any(parts) => object.field("any", all_of(parts)),
        Rule::All(parts) => object.field("all", all_of(parts)),
        Rule::Not(inner) => object.field("not", rule(inner)),
        Rule::Ref(id) => object.field("ref", id),
        Rule::Unknown(why) => object.field("unknown", why),
        Rule::Noted { note, rule: inner } => match (&**inner, rule(inner)) {
            // These have a note of their own, or no place for one.
            (Rule::Grant(_) | Rule::Noted { .. }, inner) | (_, inner @ Written::Principal(_)) => {
                object.field("all", [inner]).field("note", note)
            }
            (_, Written::Object(inner)) => inner.field("note", note),
        },
    })
}
