//! What the assistant reads: a doc's provenance, and the sources, domains and scenarios tables.

mod scenarios;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use super::folder::Folder;
use super::write::{Draft, Object};
use crate::model::assistant::{
    Authority, Claim, Domain, DomainPolicy, Guidance, Provenance, SourceSystem,
};
use crate::model::{Name, Origin, Problem, Records, caseless, name, time};
use crate::sources::ReadError;
use crate::sources::table::{Field, Record, required};
use crate::support::near_miss;

/// A row of the sources or domains table. A mistake may have cost it its id.
struct Row<T> {
    id: Option<Name>,
    value: T,
    origin: Origin,
}

pub fn provenance(doc: &Record) -> Option<Box<Provenance>> {
    let versions = doc.get("based_on").map(|field| field.map()).unwrap_or_default();
    let provenance = Provenance {
        authority: authority(doc),
        claims: doc.list("claims").iter().filter_map(claim).collect(),
        people: doc.names("people"),
        answers: doc.texts("answers").iter().map(|question| name(question)).collect(),
        based_on: versions
            .into_iter()
            .map(|(id, version)| (id, version.name().unwrap_or_default()))
            .collect(),
        legal_hold: doc.bool("legal_hold").unwrap_or(false),
    };
    (provenance != Provenance::default()).then(|| provenance.into())
}

pub fn read(folder: &mut Folder, records: &mut Records) -> Result<(), ReadError> {
    let sources = sources(folder.table("sources", |record| Some(source(record)))?, records);
    let domains = domains(folder.table("domains", |record| Some(domain(record)))?, records);
    records.guidance = Arc::new(Guidance { sources, domains });
    records.scenarios = Arc::new(folder.table("scenarios", scenarios::read)?);
    Ok(())
}

pub fn write_provenance(doc: Object, provenance: &Provenance) -> Object {
    let claim = |claim: &Claim| {
        Object::new()
            .field("subject", &claim.subject)
            .field("attribute", &claim.attribute)
            .field("value", &claim.value)
    };
    doc.optional("authority", provenance.authority)
        .list("claims", provenance.claims.iter().map(claim))
        .list("people", &provenance.people)
        .list("answers", &provenance.answers)
        .optional("based_on", Some(&provenance.based_on).filter(|versions| !versions.is_empty()))
        .flag("legal_hold", provenance.legal_hold, false)
}

pub fn write(draft: &Draft, records: &Records) -> io::Result<()> {
    let source = |(id, system): (&Name, &SourceSystem)| {
        Object::new()
            .field("id", id)
            .optional("name", system.name.as_ref())
            .optional("authority", system.authority)
            .optional("fresh_days", system.fresh_days)
            .optional("permissions_as_of", system.permissions_as_of.map(time::show))
            .flag("sensitive", system.sensitive, false)
            .optional("permission_hours", system.permission_hours)
    };
    let domain = |(id, domain): (&Name, &Domain)| {
        Object::new()
            .field("id", id)
            .list("tags", &domain.tags)
            .field("policy", domain.policy.name())
            .optional("message", domain.message.as_ref())
    };
    draft.table("sources", records.guidance.sources.iter().map(source))?;
    draft.table("domains", records.guidance.domains.iter().map(domain))?;
    draft.table("scenarios", records.scenarios.iter().map(scenarios::write))
}

fn authority(record: &Record) -> Option<Authority> {
    record.get("authority")?.one_of(&Authority::ALL, Authority::name)
}

fn claim(field: &Field) -> Option<Claim> {
    let record = field.record()?;
    let [subject, attribute, value] =
        ["subject", "attribute", "value"].map(|key| required(&record, key)?.name());
    record.finish(&[]);
    Some(Claim { subject: subject?, attribute: attribute?, value: value? })
}

fn source(record: &Record) -> Row<SourceSystem> {
    let id = record.id();
    let system = SourceSystem {
        name: record.label("name"),
        authority: authority(record),
        fresh_days: record.number("fresh_days"),
        permissions_as_of: record.time("permissions_as_of"),
        sensitive: record.bool("sensitive").unwrap_or(false),
        permission_hours: record.number("permission_hours"),
    };
    let flaw = record.finish(&["sensitive", "permissions_as_of", "permission_hours"]);
    Row { id, value: if flaw.is_some() { paused() } else { system }, origin: record.origin() }
}

/// What a source in error is taken for.
fn paused() -> SourceSystem {
    SourceSystem { sensitive: true, ..SourceSystem::default() }
}

fn sources(rows: Vec<Row<SourceSystem>>, records: &mut Records) -> BTreeMap<Name, SourceSystem> {
    if rows.is_empty() {
        return BTreeMap::new();
    }
    let mut sources = by_id(&rows, &mut records.problems, |kept, _| *kept = paused());
    let used: BTreeSet<_> =
        records.docs.iter().filter_map(|doc| doc.content.source.as_ref()).collect();
    let unlisted: Vec<_> =
        used.iter().filter(|&&id| !sources.contains_key(id)).map(|id| id.as_str()).collect();
    if rows.iter().any(|row| row.id.is_none()) {
        sources.extend(unlisted.iter().map(|&id| (id.into(), paused())));
    }
    for row in rows.iter().filter(|row| row.value.sensitive) {
        let Some(id) = row.id.as_ref().filter(|id| !used.contains(id)) else { continue };
        if let Some(meant) = near_miss::closest(id, unlisted.iter().copied()) {
            let message =
                format!("no doc has the sensitive source {id:?}; did you mean {meant:?}?");
            records.problems.push(row.origin.error(message));
            sources.insert(meant.into(), paused());
        }
    }
    sources
}

fn domain(record: &Record) -> Row<Domain> {
    let id = record.id();
    let policy =
        record.get("policy").and_then(|it| it.one_of(&DomainPolicy::ALL, DomainPolicy::name));
    let mut domain = Domain {
        tags: record.names("tags"),
        policy: policy.unwrap_or_default(),
        message: record.label("message"),
    };
    domain.tags.extend(id.clone().filter(|id| !domain.tags.contains(id)));
    if record.finish(&["tags", "policy"]).is_some() {
        (domain.policy, domain.message) = (DomainPolicy::Refuse, None);
    }
    Row { id, value: domain, origin: record.origin() }
}

fn domains(mut rows: Vec<Row<Domain>>, records: &mut Records) -> BTreeMap<Name, Domain> {
    for row in rows.iter_mut().filter(|row| row.id.is_none()) {
        row.id = Some("unnamed".into());
        row.value.tags.extend(Domain::BUILT_IN.map(Name::from));
    }
    if !rows.is_empty() {
        cover_near_misses(&mut rows, records);
    }
    by_id(&rows, &mut records.problems, |kept, other| {
        kept.tags.extend(other.tags.iter().cloned());
        (kept.policy, kept.message) = (DomainPolicy::Refuse, None);
    })
}

/// A misspelt tag must not take its documents out of the domain.
fn cover_near_misses(rows: &mut [Row<Domain>], records: &mut Records) {
    let tags = records.docs.iter().flat_map(|doc| &doc.content.tags);
    let used: BTreeSet<_> = tags.map(|tag| caseless(tag)).collect();
    for row in rows {
        for tag in row.value.tags.clone().iter().filter(|tag| !used.contains(&caseless(tag))) {
            let meant = near_miss::closest(tag, used.iter().map(Name::as_str));
            if let Some(meant) = meant.filter(|&meant| !row.value.tags.contains(&meant.into())) {
                let message =
                    format!("no doc has the tag {tag:?}, so it is taken for {meant:?}; correct it");
                records.problems.push(row.origin.warning(message));
                row.value.tags.push(meant.into());
            }
        }
    }
}

/// Two rows that share an id and disagree are an error, and `close` makes the safest of them.
fn by_id<T: Clone + PartialEq>(
    rows: &[Row<T>],
    problems: &mut Vec<Problem>,
    close: impl Fn(&mut T, &T),
) -> BTreeMap<Name, T> {
    let mut table = BTreeMap::new();
    for Row { id, value, origin } in rows {
        let Some(id) = id else { continue };
        let kept = table.entry(id.clone()).or_insert_with(|| value.clone());
        if kept != value {
            problems.push(
                origin.error(format!("{id:?} is given twice with different values; keep one")),
            );
            close(kept, value);
        }
    }
    table
}
