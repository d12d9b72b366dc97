//! Who reads and who edits each record.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::groups::{Groups, lacking};
use super::objects::Object;
use super::parents::ParentColumns;
use super::rows::{Level, Row};
use super::tables::{Export, RECORDS, SHARES, Table, USERS};
use crate::model::{Name, Principal, Rule, caseless};
use crate::sources::import::{Batch, ById, allow, perhaps, unknown_writers};

const PREFIXES: [(&str, &str); 8] = [
    ("001", "Account"),
    ("003", "Contact"),
    ("006", "Opportunity"),
    ("500", "Case"),
    ("00Q", "Lead"),
    ("0Q0", "Quote"),
    ("00T", "Task"),
    ("00U", "Event"),
];
/// Access to an account can reach these without a share row of their own.
const ACCOUNT_CHILDREN: [&str; 3] = ["Contact", "Opportunity", "Case"];

pub struct Org<'a, 'g> {
    pub groups: &'g mut Groups<'a>,
    /// Each with its object.
    pub records: ById<(Name, &'a Row)>,
    /// By record: each row, and the column of its level.
    shares: FxHashMap<&'a str, Vec<(&'a Row, Name)>>,
    /// By lowercase object: whether its share table is whole.
    share_tables: FxHashMap<Name, bool>,
    /// The records that decide for others.
    pub parents: FxHashSet<&'a str>,
    /// High-volume portal users, by their own account and their own contact.
    portal_users: FxHashMap<&'a str, Vec<&'a Row>>,
    /// Those among them whose account and contact were not exported.
    unplaced_portal_users: Vec<Rule>,
}

/// Who reads a record.
pub struct Readers {
    pub may_read: Option<Rule>,
    pub view_all: Rule,
    pub others: Rule,
}

/// The shared rule for who reads an account by other means than View All.
pub fn without_view_all(account: &str) -> Name {
    format_smolstr!("{account}/shared")
}

fn is_private(object: &str, row: &Row) -> bool {
    match object {
        "Contact" => row.get("accountid").is_some() && row.key("accountid").is_none(),
        "Opportunity" | "Event" => row.flag("isprivate") == Some(true),
        _ => false,
    }
}

fn no_owner(object: &str, batch: &mut Batch) -> Rule {
    batch.missing("its owner was not exported", format!("the {object} table, with OwnerId"))
}

impl<'a, 'g> Org<'a, 'g> {
    pub fn new(export: &'a Export, groups: &'g mut Groups<'a>, batch: &mut Batch) -> Self {
        let mut org = Self {
            groups,
            records: ById::default(),
            shares: FxHashMap::default(),
            share_tables: FxHashMap::default(),
            parents: FxHashSet::default(),
            portal_users: FxHashMap::default(),
            unplaced_portal_users: Vec::new(),
        };
        export.tables(RECORDS).iter().for_each(|table| org.add_records(table, batch));
        export.tables(SHARES).iter().for_each(|table| org.add_shares(table));
        export.rows(USERS).for_each(|user| org.add_portal_user(user, batch));
        org
    }

    fn add_records(&mut self, table: &'a Table, batch: &mut Batch) {
        if table.cut.is_some() || table.rows.iter().any(|row| row.key("id").is_none()) {
            batch.missing(
                "a list is cut short, so some items are not here at all",
                format!("the whole {} table", table.object),
            );
        }
        for (key, row) in table.rows.iter().filter_map(|row| Some((row.key("id")?, row))) {
            let standard = PREFIXES.iter().find(|(prefix, _)| key.starts_with(prefix));
            self.records.insert(
                key.into(),
                (standard.map_or(table.object.clone(), |(_, name)| Name::new_static(name)), row),
            );
        }
    }

    fn add_shares(&mut self, table: &'a Table) {
        let named = caseless(&table.object);
        let mut object = named.strip_suffix("__share").map_or_else(
            || named.trim_end_matches("share").into(),
            |custom| format_smolstr!("{custom}__c"),
        );
        let mut is_whole = table.is_whole();
        // Each standard object, with its columns for the record and for the level.
        let columns = PREFIXES.map(|(_, name)| {
            let name = caseless(name);
            (format_smolstr!("{name}id"), format_smolstr!("{name}accesslevel"), name)
        });
        for row in table.sound_rows() {
            let standard = columns.iter().find(|(id, ..)| row.get(id).is_some());
            let (record, level) = match standard {
                Some((id, level, _)) => (row.key(id), level.clone()),
                None => (row.key("parentid"), Name::new_static("accesslevel")),
            };
            let Some(record) = record else {
                is_whole = false;
                continue;
            };
            if let Some((.., name)) = standard {
                object = name.clone();
            } else if let Some((name, _)) = self.records.get(record) {
                object = caseless(name);
            }
            self.shares.entry(record).or_default().push((row, level));
        }
        *self.share_tables.entry(object).or_insert(true) &= is_whole;
    }

    /// Such a user has no role and no share rows, and reads their own account and contact.
    fn add_portal_user(&mut self, user: &'a Row, batch: &mut Batch) {
        let Some(id) = user.key("id").filter(|_| user.text("usertype") == Some("CspLitePortal"))
        else {
            return;
        };
        batch.assume("No sharing set gives high-volume portal users more than their own account and contact.");
        let contact = user.key("contactid");
        let by_contact = contact.and_then(|key| self.records.get(key)).map(|(_, row)| *row);
        let account = user.key("accountid").or_else(|| by_contact?.key("accountid"));
        for own in contact.into_iter().chain(account) {
            self.portal_users.entry(own).or_default().push(user);
        }
        if contact.is_none() || account.is_none() {
            self.unplaced_portal_users.push(Principal::User(id.into()).into());
        }
    }

    fn own_portal_users(&self, record: &str, batch: &mut Batch) -> Vec<Rule> {
        let own = |user: &&Row| {
            let who = Principal::User(user.key("id")?.into());
            Some(allow(who, "a portal user's own record", &user.origin))
        };
        let mut ways_in: Vec<_> =
            self.portal_users.get(record).into_iter().flatten().filter_map(own).collect();
        if !self.unplaced_portal_users.is_empty() {
            ways_in.push(batch.shared("unplaced portal users").unwrap_or_else(|| {
                let why = "it may be a high-volume portal user's own account or contact";
                let unknown = batch.missing(why, "the User table, with AccountId and ContactId");
                let users = Rule::Any(self.unplaced_portal_users.clone());
                batch.share(
                    "unplaced portal users",
                    Rule::All(vec![users, unknown]),
                    &Default::default(),
                )
            }));
        }
        ways_in
    }

    pub fn readers(
        &mut self,
        name: &str,
        object: &Object,
        parents: &ParentColumns,
        row: &'a Row,
        batch: &mut Batch,
    ) -> Readers {
        let readers = |others| Readers {
            may_read: object.may_read.clone(),
            view_all: object.view_all.clone(),
            others,
        };
        let owner = row.key("ownerid");
        if name == "Opportunity" && row.get("isprivate").is_none() {
            batch.assume("An opportunity whose IsPrivate was not exported is not private.");
        }
        // No default or share opens a private record, and superiors see only an opportunity.
        if is_private(name, row) {
            let ways_in = match owner {
                Some(owner) if name == "Opportunity" => {
                    self.groups.reach(owner, "owner", &row.origin, batch)
                }
                Some(owner) => vec![allow(Principal::User(owner.into()), "owner", &row.origin)],
                None => vec![no_owner(name, batch)],
            };
            return readers(Rule::Any(ways_in).noted("it is private"));
        }
        let mut others = Rule::Any(self.ways_in(name, object, parents, row, batch));
        if name == "Contact" && row.get("accountid").is_none() {
            let why = "a contact may have no account, and then it is private";
            let unknown = batch.missing(why, "the Contact table, with AccountId");
            let own = owner.map(|owner| allow(Principal::User(owner.into()), "owner", &row.origin));
            others = Rule::Any(own.into_iter().chain([Rule::All(vec![others, unknown])]).collect());
        }
        readers(others)
    }

    pub fn writers(
        &mut self,
        name: &str,
        object: &Object,
        row: &'a Row,
        batch: &mut Batch,
    ) -> Rule {
        let (editing, id) = (&object.editing, row.key("id").unwrap_or_default());
        let mut ways_in = vec![editing.modify_all.clone()];
        let mut owner = row.key("ownerid").map_or_else(
            || vec![unknown_writers()],
            |it| self.groups.reach(it, "owner", &row.origin, batch),
        );
        if is_private(name, row) {
            owner.retain(|way| {
                name == "Opportunity"
                    || matches!(way, Rule::Grant(it) if matches!(it.who, Principal::User(_)))
            });
        } else {
            ways_in.push(editing.by_default.clone());
            ways_in.extend(self.shared(Row::edits, name, id, None, object.has_shares, batch));
            if object.has_shares && ACCOUNT_CHILDREN.contains(&name) {
                ways_in.extend(self.through_account(("edit", Row::edits), name, row, batch));
            }
        }
        ways_in.extend(owner);
        Rule::All([Rule::Any(ways_in)].into_iter().chain(editing.may_edit.clone()).collect())
    }

    /// Who reads all the records that decide for `row`.
    fn through_parents(
        &mut self,
        name: &str,
        columns: &ParentColumns,
        row: &'a Row,
        batch: &mut Batch,
    ) -> Rule {
        let missing = |batch: &mut Batch| {
            batch.missing(
                "its parent record decides, and is not in the export",
                format!("the parents of {name} records and the columns that name them, or the choice salesforce.parent.{name}"),
            )
        };
        let mut parent = |column: &Name, batch: &mut Batch| {
            if row.get(column).is_none() {
                return Some(missing(batch));
            }
            let key = row.key(column)?;
            let Some((object, _)) = self.records.get(key).filter(|(_, it)| it.flaw.is_none())
            else {
                return Some(missing(batch));
            };
            // View All on accounts does not open their contacts.
            let id = if name == "Contact" && object == "Account" {
                without_view_all(key)
            } else {
                key.into()
            };
            self.parents.insert(key);
            Some(Rule::Ref(id).noted("controlled by its parent record"))
        };
        let mut needed: Vec<_> =
            columns.masters.iter().filter_map(|it| parent(it, batch)).collect();
        if needed.is_empty() {
            return if columns.masters.is_empty() { missing(batch) } else { Rule::Any(Vec::new()) };
        }
        for column in &columns.possible {
            if let Some(second) = parent(column, batch) {
                let choice = format!("the choice salesforce.second-parent.{name}");
                needed.push(Rule::Any(vec![
                    second,
                    batch.missing("it may have a second master", choice),
                ]));
            }
        }
        if columns.is_unsure {
            return perhaps(
                Rule::All(needed),
                "a quote may or may not have its opportunity's readers",
            );
        }
        Rule::All(needed)
    }

    fn ways_in(
        &mut self,
        name: &str,
        object: &Object,
        parents: &ParentColumns,
        row: &'a Row,
        batch: &mut Batch,
    ) -> Vec<Rule> {
        let mut ways_in = vec![object.by_default.clone()];
        if matches!(name, "Account" | "Contact") {
            ways_in.extend(self.own_portal_users(row.key("id").unwrap_or_default(), batch));
        }
        match row.key("ownerid") {
            Some(owner) => ways_in.extend(self.groups.reach(owner, "owner", &row.origin, batch)),
            None if object.follow_parent.is_empty() => ways_in.push(no_owner(name, batch)),
            None => {}
        }
        ways_in.extend(self.shared(
            Row::reads,
            name,
            row.key("id").unwrap_or_default(),
            None,
            object.has_shares,
            batch,
        ));
        if object.has_shares && ACCOUNT_CHILDREN.contains(&name) {
            ways_in.extend(self.through_account(("read", Row::reads), name, row, batch));
        }
        if !object.follow_parent.is_empty() {
            let parent = self.through_parents(name, parents, row, batch);
            ways_in.push(Rule::All(vec![Rule::Any(object.follow_parent.clone()), parent]));
        }
        ways_in
    }

    /// Whom a record's share rows reach, at their own level or at the one in `column`.
    fn shared(
        &mut self,
        level: Level,
        object: &str,
        record: &str,
        column: Option<&str>,
        is_needed: bool,
        batch: &mut Batch,
    ) -> Vec<Rule> {
        let mut is_whole = self.share_tables.get(&caseless(object)).copied().unwrap_or(!is_needed);
        let mut ways_in = Vec::new();
        for (row, own_column) in self.shares.get(record).into_iter().flatten() {
            match (level(row, column.unwrap_or(own_column)), row.key("userorgroupid")) {
                (Some(true), Some(who)) => {
                    let note = format!(
                        "{} share of the {}",
                        row.text("rowcause").unwrap_or("a"),
                        object.to_lowercase()
                    );
                    ways_in.extend(self.groups.reach(who, &note, &row.origin, batch));
                }
                (Some(false), _) => {}
                _ => is_whole = false,
            }
        }
        if !is_whole {
            let table = object
                .strip_suffix("__c")
                .map_or(format!("{object}Share"), |custom| format!("{custom}__Share"));
            ways_in.push(batch.missing(
                "its share rows are missing from the export",
                format!("the whole {table} table, with every access level"),
            ));
        }
        ways_in
    }

    /// Salesforce no longer stores what an account's readers get on its contacts, cases and
    /// opportunities, so it is worked out from the account's shares and its owner's role.
    fn through_account(
        &mut self,
        (verb, level): (&str, Level),
        child: &str,
        row: &'a Row,
        batch: &mut Batch,
    ) -> Option<Rule> {
        let missing = |batch: &mut Batch| {
            batch.missing(
                "its account is not in the export",
                format!("the Account table, and AccountId of each {child}"),
            )
        };
        if row.get("accountid").is_none() {
            return Some(missing(batch));
        }
        let account = row.key("accountid")?;
        let id = format_smolstr!("{account}/{verb} {child}");
        if let Some(known) = batch.shared(&id) {
            return Some(known);
        }
        let lowercase = child.to_lowercase();
        let mut ways_in = self.shared(
            level,
            "Account",
            account,
            Some(&format!("{lowercase}accesslevel")),
            true,
            batch,
        );
        let record =
            self.records.get(account).map(|(_, row)| *row).filter(|row| row.flaw.is_none());
        match record.and_then(|record| record.key("ownerid").zip(Some(&record.origin))) {
            Some((owner, origin)) => match self.groups.owner_has(level, owner, &lowercase) {
                Ok(true) => {
                    ways_in.extend(self.groups.reach(owner, "owner of the account", origin, batch))
                }
                Ok(false) => {}
                Err(table) => ways_in.push(lacking(table, batch)),
            },
            None => ways_in.push(missing(batch)),
        }
        Some(batch.share(id, Rule::Any(ways_in), &row.origin))
    }
}
