//! SCIM 2.0 replies: lists of users and groups, or single resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::{add_member, drop_repeated_members};
use crate::model::{Flaw, Name, Origin, Principal, Problem, caseless};
use crate::sources::ReadError;
use crate::sources::import::fields::{FieldJudge, strange_field};
use crate::sources::import::file_names::{folder_of, subject_of};
use crate::sources::import::{
    Batch, FileKind, FileStart, Id, Intake, PageEvidence, Reader, Role, rival_copy,
};
use crate::sources::table::{Field, JsonFile, Record, Tables, Tone, json};
use crate::support::Cancelled;

pub const READER: Reader = Reader::new(recognises, read);

const KIND: FileKind = FileKind::new("SCIM reply");
/// AWS lists no members through SCIM, and gives them through its identity store.
const MEMBERSHIPS: FileKind = FileKind::reply("AWS membership list", "GroupMemberships", &[]);
const ENTERPRISE: &str = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:user";

struct Directory {
    batch: Batch,
    groups: Vec<Listed>,
    /// By what they list and the total that they claim.
    lists: BTreeMap<(bool, u64), (Origin, FxHashSet<Name>)>,
    /// The lists that page by cursor, by their files' names, and whether each has users.
    cursors: BTreeMap<String, (Origin, PageEvidence, bool)>,
    /// Errors in records, by id, that show only beside other records or fields.
    doubts: Vec<(Name, Problem)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Membership {
    group_id: Id,
    member_id: MemberId,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MemberId {
    user_id: Id,
}

/// A group, kept until every id is known.
struct Listed {
    id: Name,
    /// `None` if the reply left them out.
    members: Option<Vec<Member>>,
    is_from_list: bool,
    origin: Origin,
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
        || (json.has_any("", &["totalResults", "itemsPerPage", "nextCursor"])
            && json.has("Resources"));
    is_scim.then_some(KIND).or(json.has("GroupMemberships").then_some(MEMBERSHIPS))
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("scim", "SCIM directory", Role::Directory);
    batch.members_request = Some(
        "GET /Groups/{}; from AWS, the reply of `aws identitystore list-group-memberships`, saved as {}.json",
    );
    batch.users_request = "GET /Users, every page";
    let (groups, lists, cursors, doubts) = Default::default();
    let mut directory = Directory { batch, groups, lists, cursors, doubts };
    let (mut tables, judge) = (Tables::new(intake.progress), intake.field_judge());
    let unread = intake.each_file(KIND, |file| {
        let json = JsonFile::read(file, "export it again")?;
        json.objects().try_for_each(|reply| {
            let reply = reply?;
            directory.judge_fields(reply.text, &judge, &file.origin());
            tables.read_object(&json, reply, |it| directory.add_reply(it))
        })
    })?;
    directory.batch.accounts_cut = directory.batch.accounts_cut.take().or(unread);
    directory.batch.lists_accounts = !directory.batch.accounts.is_empty();
    intake.problems.extend(tables.into_problems());
    directory.judge_lists(intake);
    directory.resolve_members(intake);
    directory.add_aws_memberships(intake)?;
    for (id, problem) in directory.doubts {
        let flaw = match directory.batch.groups.get_mut(&id) {
            Some(group) => &mut group.flaw,
            None => &mut directory.batch.mention(&id, &problem.origin).flaw,
        };
        flaw.get_or_insert_with(|| Arc::new(problem.clone()));
        intake.problems.push(problem);
    }
    drop_repeated_members(&mut directory.batch);
    Ok(vec![directory.batch])
}

impl Directory {
    fn judge_fields(&mut self, reply: &str, judge: &FieldJudge, file: &Origin) {
        if judge.strange_in(reply).is_none() {
            return;
        }
        let field = |object, wanted: &str| {
            let fields = json::entries(object).ok()?;
            Some(fields.into_iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?.1)
        };
        let listed = field(reply, "resources").and_then(|list| json::elements(list).ok());
        for resource in listed.unwrap_or_else(|| vec![reply]) {
            let id = field(resource, "id").and_then(json::scalar);
            if let Some((id, strange)) = id.zip(judge.strange_in(resource)) {
                self.doubts.push((crate::model::name(&id), strange_field(&strange, file)));
            }
        }
    }

    fn add_reply(&mut self, reply: &Record) {
        let total = reply.number("totalresults");
        let is_list =
            reply.keys().any(|key| matches!(key, "resources" | "itemsperpage" | "nextcursor"))
                || reply.names("schemas").iter().any(|schema| schema.ends_with(":ListResponse"));
        if total.is_none() && !is_list {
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
        }
        let resources = reply.list("resources");
        let added = resources.iter().filter_map(|it| self.add_resource(&it.record()?, true));
        let added: Vec<_> = added.collect();
        let origin = reply.origin();
        let file = origin.file.as_deref().unwrap_or_default();
        let series = format!("{}/{}", folder_of(file), subject_of(file).series());
        let (_, pages, lists_users) = self
            .cursors
            .entry(series)
            .or_insert_with(|| (origin.clone(), PageEvidence::default(), false));
        let goes_on = reply.label("nextcursor").is_some();
        if goes_on || reply.get("startindex").is_none() {
            pages.add_page(!goes_on);
            pages.add_number(subject_of(file).page);
        }
        *lists_users |= added.iter().any(|&(_, is_user)| is_user);
        let total = total.unwrap_or(0);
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
        self.groups.push(Listed { id: id.clone(), members, is_from_list, origin: origin.clone() });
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
        if let Some(first) = self.batch.accounts.get(id)
            && active.is_some_and(|active| active != first.active)
        {
            self.doubts.push((id.clone(), rival_copy(id, &origin, &first.origin)));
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
        // Some servers keep a status of their own beside the standard's flag.
        let has_ended = |key| {
            user.get(key).is_some_and(|it| {
                matches!(Tone::of(it.written().trim_matches('"')), Some(Tone::Ended | Tone::Denies))
            })
        };
        account.active &=
            active.unwrap_or(true) && !["status", "accountstatus"].into_iter().any(has_ended);
        account.flaw = account.flaw.take().or(user.flaw());
    }

    fn judge_lists(&mut self, intake: &mut Intake) {
        let by_total = self.lists.iter().filter_map(|(&(has_users, total), (origin, ids))| {
            // With cursors, only the first page need give the total.
            let later = self.lists.get(&(has_users, 0)).into_iter().flat_map(|(_, ids)| ids);
            let mut tally = PageEvidence::default();
            tally.add_total(total);
            let entries = ids.len() + later.filter(|&id| !ids.contains(id)).count();
            Some((origin, tally.shortfall(entries)?, has_users))
        });
        let by_cursor = self.cursors.values();
        let by_cursor =
            by_cursor.filter_map(|(at, pages, users)| Some((at, pages.shortfall(0)?, *users)));
        for (origin, shortfall, has_users) in by_total.chain(by_cursor) {
            let problem =
                origin.warning(format!("this list is cut short: {shortfall}; save every page"));
            let request = if has_users { "GET /Users" } else { "GET /Groups" };
            self.batch.omit("a list is cut short", format!("{request}, every page"));
            let cut: Flaw = has_users.then(|| Arc::new(problem.clone()));
            self.batch.accounts_cut = self.batch.accounts_cut.take().or(cut);
            intake.warn_of_gap("cut short", problem);
        }
    }

    fn add_aws_memberships(&mut self, intake: &mut Intake) -> Result<(), Cancelled> {
        for (named, list) in intake.lists::<Membership>(MEMBERSHIPS)? {
            let id = list.entries.first().map_or(&named, |(first, _)| &first.group_id.0);
            list.fill_group(id, &mut self.batch, |it, _, _| {
                (it.group_id.0 == *id).then(|| Principal::User(it.member_id.user_id.0.clone()))
            });
        }
        Ok(())
    }

    fn resolve_members(&mut self, intake: &mut Intake) {
        // Some servers list every group as empty, so an empty list proves nothing by itself.
        let has_members =
            |group: &Listed| group.members.as_ref().is_some_and(|list| !list.is_empty());
        let lists_tell = self.groups.iter().any(|group| group.is_from_list && has_members(group));
        // AWS does so even when it is asked for one group.
        let any_tells = self.groups.iter().any(has_members);
        let mut copies = FxHashMap::default();
        for Listed { id, members, is_from_list, origin } in std::mem::take(&mut self.groups) {
            let Some(members) = members else { continue };
            let mut complete = if is_from_list { lists_tell } else { any_tells };
            if complete {
                let named: FxHashSet<_> = members.iter().map(|member| member.id.clone()).collect();
                let (first, place) =
                    copies.entry(id.clone()).or_insert_with(|| (named.clone(), origin.clone()));
                if *first != named {
                    self.doubts.push((id.clone(), rival_copy(&id, &origin, place)));
                }
            }
            for Member { id: member, is_group, origin } in members {
                let is_user =
                    self.batch.accounts.get(&member).is_some_and(|account| account.listed);
                let is_known_group = self.batch.groups.contains_key(&member);
                if !is_user && !is_known_group {
                    let problem = origin.warning(format!(
                        "member {member:?} of group {id:?} is not in the export; fetch it too"
                    ));
                    if is_group == Some(false) {
                        // They may be deactivated.
                        self.batch.mention(&member, &origin).flaw = Some(Arc::new(problem.clone()));
                    }
                    intake.warn_of_gap(&format!("members of {id}"), problem);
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
