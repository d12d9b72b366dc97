//! The users and groups tables.

use super::folder::Folder;
use super::rules::mentions;
use crate::model::{Flaw, Group, Records, User, UserKind};
use crate::sources::ReadError;
use crate::sources::table::Record;

/// `departments` is last: it decides nothing without chunks, and staff lists have a `department`.
pub const USER_ACCESS: &[&str] =
    &["email", "aliases", "groups", "clearance", "region", "tenant", "active", "departments"];

pub fn read(folder: &mut Folder, records: &mut Records) -> Result<(), ReadError> {
    let guarded = &USER_ACCESS[..USER_ACCESS.len() - usize::from(!folder.has("chunks"))];
    records.users = folder.table("users", |record| user(record, guarded))?;
    for group in folder.table("groups", |record| Some(group(record)))? {
        match group {
            Ok(group) => records.groups.push(group),
            Err(flaw) => records.lost_group = records.lost_group.take().or(flaw),
        }
    }
    Ok(())
}

pub fn user(record: &Record, guarded: &'static [&'static str]) -> Option<User> {
    Some(User {
        id: record.id()?,
        name: record.label("name"),
        email: record.name("email"),
        aliases: record.names("aliases"),
        groups: record.names("groups"),
        clearance: record.bool("clearance").unwrap_or(false),
        region: record.name("region"),
        tenant: record.name("tenant"),
        departments: record.names("departments"),
        active: record.bool("active").unwrap_or(true),
        kind: kind(record).unwrap_or_default(),
        origin: record.origin(),
        flaw: record.finish(guarded),
    })
}

/// A kind grants nothing, so one that is not known is only a warning.
fn kind(record: &Record) -> Option<UserKind> {
    let field = record.get("kind")?;
    let written = field.name()?;
    let kind = UserKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(&written));
    if kind.is_none() {
        field.warning(format!("is {written:?}; write staff, guest, external or bot"));
    }
    kind
}

pub fn group(record: &Record) -> Result<Group, Flaw> {
    Ok(Group {
        id: record.id().ok_or_else(|| record.flaw())?,
        name: record.label("name"),
        members: mentions(record, "members"),
        complete: record.bool("complete").unwrap_or(true),
        origin: record.origin(),
        flaw: record.finish(&["members", "complete"]),
    })
}
