//! SCIM 2.0 replies: lists of users and groups, or single resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{add_member, drop_repeated_members};
use crate::model::{Flaw, Name, Origin, Principal, caseless};
use crate::sources::ReadError;
use crate::sources::import::{Batch, FileKind, FileStart, Intake, Reader, Role, Tally};
use crate::sources::table::{Field, JsonFile, Record, Tables};

pub const READER: Reader = Reader::new(recognises, read);

const KIND: FileKind = FileKind::new("SCIM reply");
const ENTERPRISE: &str = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:user";

struct Directory {
    batch: Batch,
    groups: Vec<Listed>,
    /// By what they list and the total that they claim.
    lists: BTreeMap<(bool, u64), (Origin, FxHashSet<Name>)>,
}

/// A group, kept until every id is known.
struct Listed {
    id: Name,
    /// `None` if the reply left them out.
    members: Option<Vec<Member>>,
    is_from_list: bool,
}

struct Member {
    id: Name,
    /// If the reply says.
    is_group: Option<bool>,
    origin: Origin,
}

fn recognises(start: &FileStart) -> Option<FileKind> {
    let json = &start.json;
    let has_schema = |path| json.text(path).starts_with("urn:ietf:params:scim:");
    let is_scim = ["schemas[]", "[].schemas[]"].into_iter().any(has_schema)
        || (json.has("totalResults") && json.has("Resources"));
    is_scim.then_some(KIND)
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("scim", "SCIM directory", Role::Directory);
    batch.members_request = Some("GET /Groups/{}");
    let mut directory = Directory { batch, groups: Vec::new(), lists: BTreeMap::new() };
    let mut tables = Tables::new(intake.progress);
    let unread = intake.each_file(KIND, |file| {
        let json = JsonFile::read(file, "export it again")?;
        json.objects()
            .try_for_each(|reply| tables.read_object(&json, reply?, |it| directory.add_reply(it)))
    })?;
    directory.batch.accounts_cut = directory.batch.accounts_cut.take().or(unread);
    intake.problems.extend(tables.into_problems());
    directory.judge_lists(intake);
    directory.resolve_members(intake);
    drop_repeated_members(&mut directory.batch);
    Ok(vec![directory.batch])
}

impl Directory {
    fn add_reply(&mut self, reply: &Record) {
        let Some(total) = reply.number("totalresults") else {
            match reply.text("detail").or_else(|| reply.text("status")) {
                Some(said) if reply.get("id").is_none() => {
                    reply.error(format!(
                        "the server answered with an error ({said}); fetch it again"
                    ));
                    self.batch.accounts_cut = reply.flaw();
                }
                _ => drop(self.add_resource(reply, false)),
            }
            return;
        };
        let resources = reply.list("resources");
        let added = resources.iter().filter_map(|it| self.add_resource(&it.record()?, true));
        let added: Vec<_> = added.collect();
        // An empty page with a total may be the users'.
        let has_users = added.is_empty() || added.iter().any(|&(_, is_user)| is_user);
        if !added.is_empty() || reply.number("startindex").unwrap_or(1) <= total {
            let list = self.lists.entry((has_users, total));
            let (_, ids) = list.or_insert_with(|| (reply.origin(), FxHashSet::default()));
            ids.extend(added.into_iter().map(|(id, _)| id));
        }
    }

    /// The resource's id, and whether it is a user.
    fn add_resource(&mut self, resource: &Record, is_from_list: bool) -> Option<(Name, bool)> {
        let (id, origin) = (resource.id()?, resource.origin());
        let is_user = resource.get("username").is_some()
            || resource.names("schemas").iter().any(|schema| schema.ends_with(":User"));
        if is_user {
            self.add_user(resource, &id);
            return Some((id, true));
        }
        let members =
            resource.get("members").map(|list| list.list().iter().filter_map(member).collect());
        self.groups.push(Listed { id: id.clone(), members, is_from_list });
        let group = self.batch.group(&id, &origin);
        group.name = resource.label("displayname").or(group.name.take());
        group.flaw = group.flaw.take().or(resource.flaw());
        Some((id, false))
    }

    fn add_user(&mut self, user: &Record, id: &Name) {
        let origin = user.origin();
        for group in user.list("groups").iter().filter_map(member) {
            add_member(&mut self.batch, &group.id, Principal::User(id.clone()), &group.origin);
        }
        let emails: Vec<_> = user.list("emails").iter().filter_map(Field::record).collect();
        let mut addresses: Vec<_> = (emails.iter())
            .filter_map(|email| Some((email.bool("primary") != Some(true), email.name("value")?)))
            .collect();
        addresses.sort_by_key(|&(is_secondary, _)| is_secondary);
        let active = user.bool("active");
        if active.is_none() {
            self.batch.assume("A user whose record does not say `active` is active.");
        }
        let account = self.batch.account(id, &origin);
        let login = user.name("username");
        addresses.iter().map(|(_, it)| it).chain(&login).for_each(|it| account.add_address(it));
        account.logins.extend(login.iter().flat_map(|login| [login.clone(), caseless(login)]));
        account.logins.extend(user.name("externalid"));
        let nested = |key, inner| user.get(key)?.record()?.label(inner);
        account
            .add_name(user.label("displayname").or_else(|| nested("name", "formatted")).as_deref());
        account.departments.extend(nested(ENTERPRISE, "department"));
        account.active &= active.unwrap_or(true);
        account.flaw = account.flaw.take().or(user.flaw());
    }

    fn judge_lists(&mut self, intake: &mut Intake) {
        for (&(has_users, total), (origin, ids)) in &self.lists {
            let mut tally = Tally::default();
            tally.add_total(total);
            let Some(shortfall) = tally.shortfall(ids.len()) else { continue };
            let problem =
                origin.warning(format!("this list is cut short: {shortfall}; save every page"));
            let request = if has_users { "GET /Users" } else { "GET /Groups" };
            self.batch.missing("a list is cut short", format!("{request}, every page"));
            let cut: Flaw = has_users.then(|| Arc::new(problem.clone()));
            self.batch.accounts_cut = self.batch.accounts_cut.take().or(cut);
            intake.problems.push(problem);
        }
    }

    fn resolve_members(&mut self, intake: &mut Intake) {
        // Some servers list every group as empty, so an empty list proves nothing by itself.
        let has_members =
            |group: &Listed| group.members.as_ref().is_some_and(|list| !list.is_empty());
        let lists_tell = self.groups.iter().any(|group| group.is_from_list && has_members(group));
        for Listed { id, members, is_from_list } in std::mem::take(&mut self.groups) {
            let Some(members) = members else { continue };
            let mut complete = lists_tell || !is_from_list;
            for Member { id: member, is_group, origin } in members {
                let is_user =
                    self.batch.accounts.get(&member).is_some_and(|account| account.listed);
                let is_known_group = self.batch.groups.contains_key(&member);
                if !is_user && !is_known_group {
                    intake.problems.push(origin.warning(format!(
                        "member {member:?} of group {id:?} is not in the export; fetch it too"
                    )));
                }
                let who = match is_group.or((is_user != is_known_group).then_some(is_known_group)) {
                    Some(true) => Principal::Group(member),
                    Some(false) => Principal::User(member),
                    None => {
                        complete = false;
                        continue;
                    }
                };
                add_member(&mut self.batch, &id, who, &origin);
            }
            self.batch.groups[&id].complete |= complete;
        }
    }
}

fn member(entry: &Field) -> Option<Member> {
    let record = entry.record()?;
    let Some(id) = record.name("value") else {
        entry.error("has an entry without a value; fetch it again");
        return None;
    };
    let says = |kind: &str, folder: &str| {
        record.name("type").is_some_and(|it| it.eq_ignore_ascii_case(kind))
            || record.text("$ref").is_some_and(|it| it.contains(folder))
    };
    let (is_group, is_user) = (says("Group", "Groups/"), says("User", "Users/"));
    Some(Member { id, is_group: (is_group != is_user).then_some(is_group), origin: entry.origin() })
}
