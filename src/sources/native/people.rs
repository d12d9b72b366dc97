//! The users and groups tables.

use rustc_hash::FxHashSet;

use super::folder::Folder;
use super::rules::mentions;
use crate::model::{Flaw, Gap, Group, Name, Records, Touches, User, UserKind, caseless};
use crate::sources::table::{Field, Record, Tone, Topic, boolean};
use crate::sources::{ReadError, parse_expiry, parse_time};

/// `departments` is last: it decides nothing without chunks, and staff lists have a `department`.
pub const USER_ACCESS: &[&str] =
    &["email", "aliases", "groups", "clearance", "region", "tenant", "active", "departments"];

const MEMBER_COUNTS: &str = "member_count members_count membercount memberscount user_count \
    usercount direct_members_count directmemberscount total_members totalmembers num_members \
    number_of_members";

pub fn read(folder: &mut Folder, records: &mut Records) -> Result<(), ReadError> {
    let start = folder.tables.mark();
    let has_learnt = read_once(folder, records)?;
    // How a cell is split, and whether a value is a group, may rest on a later row.
    let has_sheet = folder.is_sheet("users") || folder.is_sheet("groups");
    folder.tables.background.learn_people(&records.users, &records.groups);
    if (has_learnt && has_sheet) || folder.tables.has_judged_values() {
        folder.tables.rewind(start);
        (records.groups, records.lost_group) = (Default::default(), None);
        read_once(folder, records)?;
    }
    Ok(())
}

/// Says whether any name holds a list separator.
fn read_once(folder: &mut Folder, records: &mut Records) -> Result<bool, ReadError> {
    let start = folder.tables.mark();
    for group in folder.table("groups", |record| Some(group(record)))? {
        match group {
            Ok(group) => records.groups.push(group),
            Err(flaw) => records.lost_group = records.lost_group.take().or(flaw),
        }
    }
    records.lost_group = records.lost_group.take().or_else(|| folder.tables.loss_since(&start));
    let listed = records.groups.iter().map(|group| &group.id);
    folder
        .tables
        .background
        .whole_names
        .extend(listed.clone().filter(|id| Field::would_split(id)).cloned());
    let has_chunks = folder.has("chunks");
    let guarded = &USER_ACCESS[..USER_ACCESS.len() - usize::from(!has_chunks)];
    records.users = folder
        .table("users", |record| {
            let mut user = user(record, guarded)?;
            // Only the chunks could tell "Sales, EMEA" from two departments, and they may be hidden.
            let whole =
                record.get("departments").filter(|it| has_chunks && it.is_split_at_commas());
            user.departments.extend(whole.and_then(|it| it.name()));
            Some(user)
        })?
        .into();
    let groups: FxHashSet<_> =
        listed.chain(records.users.iter().flat_map(|it| &it.groups)).collect();
    let people = records.users.iter().flat_map(|user| [&user.id].into_iter().chain(&user.aliases));
    let background = &mut folder.tables.background;
    background.groups = groups.iter().map(|id| caseless(id)).collect();
    background
        .whole_names
        .extend(people.chain(groups).filter(|it| Field::would_split(it)).cloned());
    Ok(!background.whole_names.is_empty())
}

/// A cell such as "Sales, EMEA" is taken both whole and split. That is in doubt if both match.
pub fn doubt_departments(records: &mut Records) {
    let used: FxHashSet<_> =
        records.chunks.iter().filter_map(|it| it.department.as_ref()).collect();
    for user in &records.users {
        let [parts @ .., whole] = &user.departments[..] else { continue };
        let is_part =
            |part: &Name| used.contains(part) && whole.split(',').any(|it| it.trim() == part);
        if whole.contains(',') && used.contains(whole) && parts.iter().any(is_part) {
            let gap = Gap::new(
                &user.origin,
                &format!("department {whole}"),
                format!("{whole:?} may be one department or several, and chunks use both"),
                "End the cell with a semicolon if it is one, or put semicolons between them.",
            );
            records.gaps.push(gap.touching(Touches::Users(vec![user.id.clone()])));
        }
    }
}

pub fn user(record: &Record, guarded: &'static [&'static str]) -> Option<User> {
    let active = |field: Field| match boolean(field.written()) {
        None => standing(field.written()).or_else(|| field.bool()),
        flag => flag,
    };
    let mut user = User {
        id: record.id()?,
        name: record.label("name"),
        email: record.name("email"),
        aliases: record.names("aliases"),
        groups: record.names("groups"),
        clearance: record.bool("clearance").unwrap_or(false),
        region: record.name("region"),
        tenant: record.name("tenant"),
        departments: record.names("departments"),
        active: record.get("active").and_then(active).unwrap_or(true),
        expires: None,
        kind: kind(record).unwrap_or_default(),
        origin: record.origin(),
        flaw: None,
    };
    record.understand(|topic, field| take_standing(topic, field.written(), &mut user).is_some());
    /// Active Directory's bit for a disabled account.
    const DISABLED: u32 = 2;
    user.active &=
        record.number::<u32>("useraccountcontrol").is_none_or(|bits| bits & DISABLED == 0);
    Some(User { flaw: record.finish(guarded), ..user })
}

/// Takes in a status, an enabled or disabled flag, or a last day. `None` if it is none of those.
fn take_standing(topic: Topic, value: &str, user: &mut User) -> Option<()> {
    let end = match topic {
        Topic::Until => parse_expiry(value).ok(),
        Topic::Off => parse_time(value).ok(),
        _ => None,
    };
    if end.is_some() {
        user.expires = user.expires.into_iter().chain(end).min();
        return Some(());
    }
    user.active &= match topic {
        // Payroll systems write A for active, and T for terminated, which is no "true".
        Topic::Status if value.trim_matches('"') == "A" => true,
        Topic::Status | Topic::State => standing(value)?,
        Topic::On => boolean(value).or_else(|| standing(value))?,
        Topic::Off | Topic::Denied => {
            boolean(value).map(|is_off| !is_off).or_else(|| standing(value))?
        }
        _ => return None,
    };
    Some(())
}

/// Whether a word such as `ACTIVE` or `suspended` says that an account is in use.
fn standing(word: &str) -> Option<bool> {
    match Tone::of(word)? {
        Tone::Live => Some(true),
        Tone::Ended | Tone::Denies => Some(false),
        Tone::Restricts | Tone::Blank => None,
    }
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
    let (id, members) = (record.id().ok_or_else(|| record.flaw())?, mentions(record, "members"));
    let count = |key| record.get(key)?.written().trim_matches('"').trim().parse::<usize>().ok();
    let stated = MEMBER_COUNTS.split_whitespace().find_map(count);
    let complete = record.bool("complete").unwrap_or(true);
    if let Some(stated) = stated.filter(|&it| complete && it > members.len()) {
        // With no list here, the users table may name the members.
        let listed = if members.is_empty() { record.head_count(&id) } else { members.len() };
        if listed < stated {
            record.error(format!(
                "group {id:?} has {stated} members and lists {listed}; list them all"
            ));
        }
    }
    Ok(Group {
        id,
        name: record.label("name"),
        members,
        complete,
        origin: record.origin(),
        flaw: record.finish(&["members", "complete"]),
    })
}
