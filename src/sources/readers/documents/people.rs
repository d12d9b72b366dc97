//! Native users and groups tables that lie beside the documents.

use std::sync::Arc;

use super::tree::split;
use crate::sources::import::Batch;
use crate::sources::table::Tables;
use crate::sources::{File, ReadError, native};

pub fn add(file: &File, tables: &mut Tables, batch: &mut Batch) -> Result<(), ReadError> {
    if split(&file.name).1.to_lowercase().starts_with("groups") {
        for group in tables.read(file, "groups", |record| Some(native::group(record)))? {
            let group = group.map_err(|flaw| {
                flaw.map_or_else(|| file.origin().error("a group has no id"), Arc::unwrap_or_clone)
            })?;
            let known = batch.group(&group.id, &group.origin);
            known.members.extend(group.members);
            (known.name, known.complete) = (group.name, group.complete);
            known.flaw = known.flaw.take().or(group.flaw);
        }
        return Ok(());
    }
    for user in tables.read(file, "users", |record| native::user(record, native::USER_ACCESS))? {
        let account = batch.account(&user.id, &user.origin);
        account.add_name(user.name.as_deref());
        user.email.iter().chain(&user.aliases).for_each(|address| account.add_address(address));
        account.logins.extend(user.aliases);
        account.active &= user.active;
        (account.kind, account.departments) = (user.kind, user.departments);
        (account.clearance, account.region, account.tenant) =
            (user.clearance, user.region, user.tenant);
        account.flaw = account.flaw.take().or(user.flaw);
        let member = account.as_member();
        for id in &user.groups {
            let is_new = !batch.groups.contains_key(id);
            let group = batch.group(id, &user.origin);
            group.complete |= is_new;
            group.members.push(member.clone());
        }
    }
    Ok(())
}
