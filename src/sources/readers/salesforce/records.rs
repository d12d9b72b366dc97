//! The readers of each record.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::groups::{Groups, lacking};
use super::objects::{Object, Objects};
use super::parents::ParentColumns;
use super::rows::Row;
use super::tables::{Export, RECORDS, SHARES, Table, USERS};
use crate::model::{Content, Doc, Name, Principal, Rule, caseless};
use crate::sources::import::{Batch, ById, Intake, admit, allow, perhaps};
use crate::sources::parse_time;
use crate::support::Cancelled;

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

struct Org<'a, 'g> {
    groups: &'g mut Groups<'a>,
    /// Each with its object.
    records: ById<(Name, &'a Row)>,
    /// By record: each row, and the column of its level.
    shares: FxHashMap<&'a str, Vec<(&'a Row, Name)>>,
    /// By lowercase object: whether its share table is whole.
    share_tables: FxHashMap<Name, bool>,
    /// The records that decide for others.
    parents: FxHashSet<&'a str>,
    /// High-volume portal users, by their own account and their own contact.
    portal_users: FxHashMap<&'a str, Vec<&'a Row>>,
    /// Those among them whose account and contact were not exported.
    unplaced_portal_users: Vec<Rule>,
}

/// Who reads a record.
struct Readers {
    may_read: Option<Rule>,
    view_all: Rule,
    others: Rule,
}

pub fn read<'a>(
    intake: &mut Intake,
    export: &'a Export,
    groups: &mut Groups<'a>,
    batch: &mut Batch,
) -> Result<(), Cancelled> {
    let mut org = Org {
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

    intake.progress.begin("Working out Salesforce sharing", org.records.len())?;
    let (catalogue, mut objects) = (Objects::new(export), ById::default());
    let mut rules = Vec::new();
    for at in 0..org.records.len() {
        let (name, row) = org.records[at].clone();
        let (object, parents) = objects.entry(name.clone()).or_insert_with(|| {
            let object = catalogue.object(&name, org.groups, batch);
            let parents = if object.follow_parent.is_empty() {
                ParentColumns::default()
            } else {
                ParentColumns::ask(&name, &org.records, intake)
            };
            (object, parents)
        });
        rules.push(org.readers(&name, object, parents, row, batch));
        intake.progress.advance(1)?;
    }
    for ((key, (object, row)), readers) in org.records.iter().zip(rules) {
        let Readers { may_read, view_all, mut others } = readers;
        let is_parent = org.parents.contains(key.as_str());
        let with_read = |rule| Rule::All(may_read.iter().cloned().chain([rule]).collect());
        if is_parent && object == "Account" {
            others = batch.share(without_view_all(key), with_read(others), &row.origin);
        }
        let mut rule = with_read(Rule::Any(vec![view_all, others]));
        if is_parent {
            rule = batch.share(key.clone(), rule, &row.origin);
        }
        let mut doc = doc(object, row);
        admit(&mut doc, vec![rule]);
        batch.docs.push(doc);
    }
    for name in objects.into_keys() {
        let content = Content { title: Some(name.clone()), ..Content::default() };
        batch.docs.push(Doc { content, container: true, ..Doc::new(container_id(&name)) });
    }
    Ok(())
}

fn doc(object: &str, row: &Row) -> Doc {
    let id = row.text("id").unwrap_or_default();
    let content = Content {
        title: ["name", "subject", "casenumber", "lastname"]
            .into_iter()
            .find_map(|column| row.text(column))
            .map(Name::from),
        text: row.text("description").unwrap_or_default().into(),
        owner: row.key("ownerid").map(Name::from),
        url: Some(format_smolstr!("https://login.salesforce.com/{id}")),
        updated: row.text("lastmodifieddate").and_then(|time| parse_time(time).ok()),
        ..Content::default()
    };
    Doc {
        content,
        parent: Some(container_id(object)),
        origin: row.origin.clone(),
        flaw: row.flaw.clone(),
        ..Doc::new(id)
    }
}

/// The shared rule for who reads an account by other means than View All.
fn without_view_all(account: &str) -> Name {
    format_smolstr!("{account}/shared")
}

fn no_owner(object: &str, batch: &mut Batch) -> Rule {
    batch.missing("its owner was not exported", format!("the {object} table, with OwnerId"))
}

fn container_id(object: &str) -> Name {
    format_smolstr!("object/{object}")
}

impl<'a> Org<'a, '_> {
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
        for row in table.sound_rows() {
            let standard = PREFIXES
                .iter()
                .map(|(_, name)| name.to_lowercase())
                .find(|name| row.get(&format!("{name}id")).is_some());
            let (record, level) = match &standard {
                Some(name) => (row.key(&format!("{name}id")), format_smolstr!("{name}accesslevel")),
                None => (row.key("parentid"), Name::new_static("accesslevel")),
            };
            let Some(record) = record else {
                is_whole = false;
                continue;
            };
            if let Some(name) = standard.as_deref().or_else(|| Some(&self.records.get(record)?.0)) {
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

    fn readers(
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
        let has_no_account =
            name == "Contact" && row.get("accountid").is_some() && row.key("accountid").is_none();
        let is_private =
            matches!(name, "Opportunity" | "Event") && row.flag("isprivate") == Some(true);
        if name == "Opportunity" && row.get("isprivate").is_none() {
            batch.assume("An opportunity whose IsPrivate was not exported is not private.");
        }
        // No default or share opens a private record, and superiors see only an opportunity.
        if has_no_account || is_private {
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
            name,
            row.key("id").unwrap_or_default(),
            None,
            object.has_shares,
            batch,
        ));
        if object.has_shares && ACCOUNT_CHILDREN.contains(&name) {
            ways_in.extend(self.through_account(name, row, batch));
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
        object: &str,
        record: &str,
        column: Option<&str>,
        is_needed: bool,
        batch: &mut Batch,
    ) -> Vec<Rule> {
        let mut is_whole = self.share_tables.get(&caseless(object)).copied().unwrap_or(!is_needed);
        let mut ways_in = Vec::new();
        for (row, own_column) in self.shares.get(record).into_iter().flatten() {
            match (row.reads(column.unwrap_or(own_column)), row.key("userorgroupid")) {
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
    fn through_account(&mut self, child: &str, row: &'a Row, batch: &mut Batch) -> Option<Rule> {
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
        let id = format_smolstr!("{account}/{child}");
        if let Some(known) = batch.shared(&id) {
            return Some(known);
        }
        let lowercase = child.to_lowercase();
        let mut ways_in =
            self.shared("Account", account, Some(&format!("{lowercase}accesslevel")), true, batch);
        let record =
            self.records.get(account).map(|(_, row)| *row).filter(|row| row.flaw.is_none());
        match record.and_then(|record| record.key("ownerid").zip(Some(&record.origin))) {
            Some((owner, origin)) => match self.groups.owner_reads(owner, &lowercase) {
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
