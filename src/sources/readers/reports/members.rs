//! Groups and their members: Entra's downloads, and any sheet of group and member.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::downloads::{ENTRA_MEMBERS, MEMBERS, WINDOWS_MEMBERS};
use super::forms::{Form, GROUP, LOGIN};
use super::names::{self, group_key};
use super::notes::Notes;
use super::people::{ABOUT_A_PERSON, ENTRA, PersonColumns, account_id};
use super::table::{self, Column, Line, Table, key};
use crate::model::{Mention, Name, Origin, Principal, caseless, name};
use crate::sources::import::file_names::stem;
use crate::sources::import::{Batch, Intake, Role};
use crate::sources::table::{Subject, boolean, refuses_by_name};
use crate::support::Cancelled;
use crate::support::text::some_of;

const ABOUT_A_GROUP: &str = "group membership role memberrole source added joined since managed";

/// What Entra and a browser put around a group's name in the name of a file.
static AROUND_THE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"^(export)?[ _-]*(group)?[ _-]*members( of)?[ _-]*";
    let end = r"[ _-]*(\d{4}-\d{1,2}-\d{1,2}[\d_T:.-]*|\d{8})? ?(\(\d+\))?$";
    Regex::new(&format!("(?i){start}|{end}")).expect("a valid pattern")
});

/// The same, wherever it stands, for a file that was renamed by adding the group's name.
static BESIDE_THE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"\d{4}-\d{1,2}-\d{1,2}([T_]\d[\d:.-]*)?";
    Regex::new(&format!(r"(?i)(export)?groupmembers|{date}|\(\d+\)| - copy$"))
        .expect("a valid pattern")
});

/// A directory that is being added to, and what its people and groups are called.
struct Roster {
    batch: Batch,
    /// `None` where two have the name.
    accounts: FxHashMap<Name, Option<Name>>,
    groups: FxHashMap<Name, Vec<Name>>,
    /// What may stand before the `\` in one of its names.
    domains: FxHashSet<Name>,
}

struct MemberColumns {
    person: PersonColumns,
    kind: Column,
    is_group: Column,
}

#[derive(Default)]
struct MemberList {
    members: Vec<Mention>,
    is_cut: bool,
    origin: Origin,
}

pub fn read(intake: &mut Intake, notes: &mut Notes) -> Result<(), Cancelled> {
    let has = |intake: &Intake, form: Form| !intake.files_of(form.kind()).is_empty();
    if has(intake, Form::EntraGroups) || has(intake, Form::EntraMembers) {
        let mut roster = Roster::take(intake, &[ENTRA.0], ENTRA, notes);
        for table in table::tables(Form::EntraGroups.kind(), intake, &mut roster.batch, notes)? {
            roster.add_groups(&table, notes);
        }
        let tables = table::tables(Form::EntraMembers.kind(), intake, &mut roster.batch, notes)?;
        // A nested group is named by its parent's file, so every file is read before any is placed.
        let lists: Vec<_> = tables.iter().map(|it| roster.list_of_one_group(it, notes)).collect();
        for (table, list) in tables.iter().zip(lists) {
            roster.place_by_file_name(table, list, notes);
        }
        roster.batch.users_request =
            "the list of users from Entra: open Users > All users, and choose Download users";
        intake.earlier.push(roster.finish());
    }
    let mut unplaced = Batch::default();
    for table in table::tables(Form::Members.kind(), intake, &mut unplaced, notes)? {
        let homes: &[&str] = if table.header.has("samaccountname membersamaccountname") {
            &["ad", "ldap", "members"]
        } else if table.header.has("login userlogin oktausername") {
            &["okta", "members"]
        } else if table.has_cell(|cell| cell.contains('\\')) {
            &["ad", "ldap", "entra", "okta", "scim", "members"]
        } else {
            &["entra", "ad", "ldap", "okta", "scim", "members"]
        };
        let mut roster = Roster::take(intake, homes, ("members", "Group members"), notes);
        *roster.batch.recognised.entry(Form::Members.name()).or_default() += 1;
        roster.add_sheet(&table, notes);
        // A sheet of members stands for itself. What borrows from it says if it needs the users too.
        roster.batch.lists_accounts |= roster.batch.id == "members";
        intake.earlier.push(roster.finish());
    }
    Ok(())
}

impl MemberColumns {
    fn new(table: &Table) -> Self {
        Self {
            person: PersonColumns::new(table, LOGIN),
            kind: table.column("objecttype membertype objectclass principaltype type"),
            is_group: table.column("isgroup"),
        }
    }

    fn is_group(&self, line: &Line) -> bool {
        key(line.get(self.kind)).ends_with("group")
            || boolean(line.get(self.is_group)) == Some(true)
    }

    /// Nobody signs in as it.
    fn is_machine(&self, line: &Line) -> bool {
        let kind = key(line.get(self.kind));
        ["device", "computer", "contact", "serviceprincipal"].iter().any(|it| kind.ends_with(it))
    }
}

impl Roster {
    /// The first of the directories `homes` that was read, else a new one.
    fn take(intake: &mut Intake, homes: &[&str], (id, title): (&str, &str), notes: &Notes) -> Self {
        let at = homes.iter().find_map(|&id| intake.earlier.iter().position(|it| it.id == id));
        let new = || Batch::new(id, title, Role::Directory);
        let batch = at.map_or_else(new, |at| intake.earlier.remove(at));
        let chosen = notes.choices.of_file(names::DOMAIN_CHOICE).map(caseless);
        let (mut accounts, mut domains) = (FxHashMap::default(), names::labels(&batch));
        domains.extend(chosen.clone());
        for account in batch.accounts.values() {
            let full_name = account.name.iter().filter(|it| it.contains(' '));
            // `HERON\ines`, where her address is at heron.test.
            let labels = account.domain().into_iter().flat_map(|it| it.split('.'));
            let in_domain = labels.chain(chosen.as_deref()).flat_map(|label| {
                names::handles(account).map(move |login| Name::from(format!("{label}\\{login}")))
            });
            for handle in
                names::handles(account).chain(in_domain).chain(full_name.map(|it| caseless(it)))
            {
                let owner = accounts.entry(handle).or_insert_with(|| Some(account.id.clone()));
                owner.take_if(|owner| *owner != account.id);
            }
        }
        Self { groups: names::group_index(&batch), accounts, domains, batch }
    }

    fn finish(mut self) -> Batch {
        let download = match &*self.batch.id {
            "entra" => ENTRA_MEMBERS,
            "ad" => WINDOWS_MEMBERS,
            _ => MEMBERS,
        };
        for id in Vec::from_iter(self.batch.groups.keys().cloned()) {
            self.batch.request_members(&id, download.request());
        }
        let (listed, strangers): (Vec<_>, Vec<_>) =
            self.batch.accounts.values().partition(|account| account.listed);
        if let Some(first) = strangers.first().filter(|_| !listed.is_empty()) {
            let names = some_of(&Vec::from_iter(strangers.iter().map(|it| &it.id)), 4);
            let what = format!("the list of users lacks the members {names}");
            let (origin, remedy) =
                (first.origin.clone(), "Correct their names, or download all users.");
            self.batch.lacks(&origin, &what, remedy);
        }
        self.batch
    }

    fn add_groups(&mut self, table: &Table, notes: &mut Notes) {
        let [id, title, mail] = ["id objectid", "displayname", "mail"].map(|it| table.column(it));
        for line in table.lines(Subject::Other, "", notes) {
            let id = line.filled(&[id, title]).first().map(|it| caseless(it));
            if let Some(id) = id.filter(|_| !line.is_broken()) {
                self.define_group(&id, line.get(title), &line.origin);
                self.batch
                    .group_logins
                    .extend(line.filled(&[mail]).iter().map(|&it| (it.into(), id.clone())));
            }
        }
        table.note_unused(&mut self.batch);
    }

    fn define_group(&mut self, id: &Name, title: &str, origin: &Origin) {
        self.batch.group(id, origin).name.get_or_insert_with(|| name(title));
        for called in [group_key(title), group_key(id)] {
            let ids = self.groups.entry(called).or_default();
            ids.extend((!ids.contains(id)).then(|| id.clone()));
        }
    }

    /// The group of this name, made if it is new. `None` if two have the name.
    fn group_called(&mut self, title: &str, origin: &Origin) -> Option<Name> {
        let title = self.without_domain(title);
        match self.groups.get(&group_key(title)).map(Vec::as_slice) {
            Some([id]) => Some(id.clone()),
            Some(_) => None,
            None => {
                self.define_group(&name(title), title, origin);
                Some(name(title))
            }
        }
    }

    /// `HERON\Temps` is the directory's Temps.
    fn without_domain<'t>(&self, title: &'t str) -> &'t str {
        let parts = title.split_once('\\');
        parts
            .filter(|(domain, _)| self.domains.contains(&caseless(domain)))
            .map_or(title, |it| it.1)
    }

    fn list_of_one_group(&mut self, table: &Table, notes: &mut Notes) -> MemberList {
        let (columns, id) = (MemberColumns::new(table), table.column("id objectid"));
        let lines = table.lines(Subject::Users, ABOUT_A_PERSON, notes);
        let mut list =
            MemberList { is_cut: lines.is_empty(), origin: table.origin(), members: Vec::new() };
        for line in lines.iter().filter(|line| !columns.is_machine(line)) {
            if line.doubt.is_some() {
                list.is_cut = true;
            } else if columns.is_group(line) && !line.get(id).is_empty() {
                let id = caseless(line.get(id));
                self.define_group(&id, columns.person.full_name(line).unwrap_or(&id), &line.origin);
                list.add(Some(Principal::Group(id)), line);
            } else {
                list.add(self.member(&columns, line, notes), line);
            }
        }
        table.note_unused(&mut self.batch);
        list
    }

    fn place_by_file_name(&mut self, table: &Table, list: MemberList, notes: &mut Notes) {
        let title = AROUND_THE_NAME.replace_all(stem(&table.file), "");
        let title = match self.groups.contains_key(&group_key(&title)) {
            true => title.into_owned(),
            false => BESIDE_THE_NAME.replace_all(&title, "").trim_matches([' ', '_', '-']).into(),
        };
        // `HR_members.csv` is about HR, unless a group has the whole name.
        let short = ["_members", "-members"].iter().find_map(|end| title.strip_suffix(end));
        let title =
            short.filter(|_| !self.groups.contains_key(&group_key(&title))).unwrap_or(&title);
        match Some(title).filter(|it| !it.is_empty()).and_then(|it| self.group_called(it, &list.origin)) {
            Some(id) => self.fill(&id, list, notes),
            None => notes.gap(
                &list.origin,
                "which group",
                "its name does not say which one group these are the members of",
                "Rename it GroupMembers_NAME.csv, with the group's name, or its id if two groups have that name.",
            ),
        }
    }

    fn add_sheet(&mut self, table: &Table, notes: &mut Notes) {
        if refuses_by_name(stem(&table.file)) {
            let message = "its name says that these may not be members, so it was not read";
            return notes.gap(&table.origin(), "unread", message, "Rename it, or remove it.");
        }
        let (group, columns) = (table.column(GROUP), MemberColumns::new(table));
        let is_list = !table.header.has("group groupname") && table.header.has("groups memberof");
        let lines =
            table.lines(Subject::Users, &format!("{ABOUT_A_PERSON} {ABOUT_A_GROUP}"), notes);
        let mut lists = IndexMap::<Name, MemberList>::new();
        let (mut rows, mut is_cut) = (Vec::new(), false);
        for line in &lines {
            let cell = line.get(group);
            is_cut |= line.is_broken() || (cell.is_empty() && !is_list);
            let titles: Vec<_> = if is_list { split(cell).collect() } else { vec![cell] };
            for title in titles.into_iter().filter(|it| !it.is_empty() && !line.is_broken()) {
                match self.group_called(title, &line.origin) {
                    Some(id) => rows.push((id, line)),
                    None => {
                        let message = format!("two groups are called {title:?}");
                        notes.gap(
                            &line.origin,
                            &message,
                            &message,
                            "Write the group's id instead.",
                        );
                    }
                }
            }
        }
        let several = table.column("members users member");
        for (id, line) in rows {
            let new = || MemberList { is_cut, origin: line.origin.clone(), members: Vec::new() };
            let list = lists.entry(id).or_insert_with(new);
            let is_blank =
                columns.person.handles(line).is_empty() && columns.person.full_name(line).is_none();
            if line.doubt.is_some() {
                list.is_cut = true;
            } else if split(line.get(several)).nth(1).is_some() {
                for one in split(line.get(several)) {
                    list.add(self.named(&[name(one)], &line.origin), line);
                }
            } else if !is_blank && !columns.is_machine(line) {
                list.add(self.member(&columns, line, notes), line);
            }
        }
        if is_cut && !lines.iter().any(Line::is_broken) {
            let message = "a row names no group, so any group may have more members";
            notes.gap(&table.origin(), "no group", message, MEMBERS.how);
        }
        lists.into_iter().for_each(|(id, list)| self.fill(&id, list, notes));
        table.note_unused(&mut self.batch);
    }

    fn member(
        &mut self,
        columns: &MemberColumns,
        line: &Line,
        notes: &mut Notes,
    ) -> Option<Principal> {
        let mut handles = columns.person.handles(line);
        if handles.is_empty() {
            handles.extend(columns.person.full_name(line).map(name));
        }
        if columns.is_group(line) {
            return self.group_called(handles.first()?, &line.origin).map(Principal::Group);
        } else if key(line.get(columns.kind)) == "foreignsecurityprincipal" {
            return None;
        }
        let who = self.named(&handles, &line.origin)?;
        if let Principal::User(id) = &who {
            columns.person.describe(line, self.batch.mention(id, &line.origin), notes);
        }
        Some(who)
    }

    /// The person or group that goes by one of `handles`. `None` if that cannot be told.
    fn named(&mut self, handles: &[Name], origin: &Origin) -> Option<Principal> {
        let first = handles.first()?;
        let known: Vec<_> =
            handles.iter().filter_map(|it| self.accounts.get(&caseless(it))).collect();
        if !known.is_empty() {
            return known.into_iter().flatten().next().cloned().map(Principal::User);
        } else if self.groups.contains_key(&group_key(self.without_domain(first))) {
            return self.group_called(first, origin).map(Principal::Group);
        } else if names::is_everybody(self.without_domain(first)) {
            return Some(Principal::Everyone);
        }
        let id = self.batch.mention(&account_id(first), origin).id.clone();
        self.accounts.extend(handles.iter().map(|it| (caseless(it), Some(id.clone()))));
        Some(Principal::User(id))
    }

    /// Of two lists that differ, only the members in both are sure.
    fn fill(&mut self, id: &Name, list: MemberList, notes: &mut Notes) {
        let group = self.batch.group(id, &list.origin);
        let set =
            |members: &[Mention]| BTreeSet::from_iter(members.iter().map(|it| it.who.clone()));
        if !group.complete && group.members.is_empty() {
            (group.members, group.complete, group.origin) =
                (list.members, !list.is_cut, list.origin);
        } else if set(&group.members) != set(&list.members) {
            let newer = set(&list.members);
            group.members.retain(|member| newer.contains(&member.who));
            group.complete = false;
            let title = group.name.as_ref().unwrap_or(id);
            let message = format!("{} has another list of the members of {title:?}", group.origin);
            notes.gap(&list.origin, &format!("rival {id}"), message, "Keep the newer list alone.");
        }
    }
}

impl MemberList {
    fn add(&mut self, who: Option<Principal>, line: &Line) {
        self.is_cut |= who.is_none();
        self.members.extend(who.map(|who| Mention { who, origin: line.origin.clone() }));
    }
}

/// "Smith, Ana" is one person, so a comma separates only where it cannot be part of a name.
fn split(cell: &str) -> impl Iterator<Item = &str> {
    let has_commas = cell.contains('@') || !cell.contains(", ") || cell.matches(',').count() > 1;
    let is_separator = move |it| {
        matches!(it, ';' | '|' | '\n') || (it == ',' && has_commas && !cell.contains(';'))
    };
    cell.split(is_separator).map(str::trim).filter(|it| !it.is_empty())
}
