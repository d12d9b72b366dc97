//! The readers of each record.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::groups::{Groups, lacking};
use super::objects::{Object, Objects};
use super::tables::{Export, RECORDS, Row, SHARES, Table};
use crate::model::import::{Form, Question};
use crate::model::{Content, Doc, Name, Rule, caseless};
use crate::sources::import::{Batch, ById, Intake, admit};
use crate::sources::parse_time;
use crate::support::Cancelled;

const PREFIXES: [(&str, &str); 5] = [
    ("001", "Account"),
    ("003", "Contact"),
    ("006", "Opportunity"),
    ("500", "Case"),
    ("00Q", "Lead"),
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
    };
    export.tables(RECORDS).iter().for_each(|table| org.add_records(table, batch));
    export.tables(SHARES).iter().for_each(|table| org.add_shares(table));

    intake.progress.begin("Working out Salesforce sharing", org.records.len())?;
    let (catalogue, mut objects) = (Objects::new(export), ById::default());
    let mut rules = Vec::new();
    for at in 0..org.records.len() {
        let (name, row) = org.records[at].clone();
        let (object, parent_column) = objects.entry(name.clone()).or_insert_with(|| {
            let object = catalogue.object(&name, org.groups, batch);
            let parent_column = if object.follow_parent.is_empty() {
                None
            } else {
                org.parent_column(&name, row, intake)
            };
            (object, parent_column)
        });
        rules.push(org.rule(&name, object, parent_column.as_deref(), row, batch));
        intake.progress.advance(1)?;
    }
    for ((key, (object, row)), mut rule) in org.records.iter().zip(rules) {
        if org.parents.contains(key.as_str()) {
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

    /// A master-detail field looks like any other lookup, so the user has to name it.
    fn parent_column(&self, object: &str, example: &Row, intake: &mut Intake) -> Option<String> {
        if !object.ends_with("__c") {
            return Some("accountid".into());
        }
        let mut question = Question::new(
            format!("salesforce.parent.{object}"),
            format!("Which column of {object} holds its parent record?"),
            Form::OneOf,
        )
        .suggest("unknown", "Its records stay unknown")
        .or_default("unknown");
        for column in example.columns().iter().filter(|column| column.ends_with("__c")) {
            let parent = example.key(column).and_then(|key| self.records.get(key));
            question = question.suggest(
                column.as_str(),
                parent
                    .map_or(String::new(), |(object, _)| format!("Holds ids of {object} records")),
            );
        }
        intake.ask(question)
    }

    fn rule(
        &mut self,
        name: &str,
        object: &Object,
        parent_column: Option<&str>,
        row: &'a Row,
        batch: &mut Batch,
    ) -> Rule {
        let mut ways_in = object.sees_all.clone();
        match row.key("ownerid") {
            Some(owner) => ways_in.extend(self.groups.reach(owner, "owner", &row.origin, batch)),
            None if object.follow_parent.is_empty() => {
                ways_in.push(batch.missing(
                    "its owner was not exported",
                    format!("the {name} table, with OwnerId"),
                ))
            }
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
            let parent = match parent_column
                .filter(|column| row.get(column).is_some())
                .map(|column| row.key(column))
            {
                Some(None) => Rule::Any(Vec::new()),
                Some(Some(key))
                    if self.records.get(key).is_some_and(|(_, parent)| parent.flaw.is_none()) =>
                {
                    self.parents.insert(key);
                    Rule::Ref(key.into()).noted("controlled by its parent record")
                }
                _ => batch.missing(
                    "its parent record decides, and is not in the export",
                    format!("the parents of {name} records, and the column that names them"),
                ),
            };
            ways_in.push(Rule::All(vec![Rule::Any(object.follow_parent.clone()), parent]));
        }
        Rule::All(object.may_read.iter().cloned().chain([Rule::Any(ways_in)]).collect())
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
