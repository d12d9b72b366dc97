//! One table for each object, from CSV or from the REST API's JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::model::{Flaw, Name, Origin, caseless};
use crate::sources::import::file_names::subject_of;
use crate::sources::import::{ClaimedFile, FileKind, FileStart, Intake};
use crate::sources::table::{Sheet, boolean};
use crate::support::Cancelled;

pub const USERS: FileKind = table("User table");
pub const ROLES: FileKind = table("UserRole table");
pub const GROUPS: FileKind = table("Group table");
pub const MEMBERS: FileKind = table("GroupMember table");
pub const ENTITIES: FileKind = table("EntityDefinition table");
pub const ORGANIZATION: FileKind = table("Organization table");
pub const SETS: FileKind = table("PermissionSet table");
pub const ASSIGNMENTS: FileKind = table("PermissionSetAssignment table");
pub const OBJECT_PERMISSIONS: FileKind = table("ObjectPermissions table");
pub const SHARES: FileKind = table("share table");
pub const RECORDS: FileKind = table("record table");

const fn table(name: &'static str) -> FileKind {
    FileKind::reply(name, "records", &[]).by("Id")
}

/// A table is the first kind of which it has every column.
const COLUMNS: [(FileKind, &[&str]); 18] = [
    (MEMBERS, &["groupid", "userorgroupid"]),
    (SHARES, &["userorgroupid"]),
    (ROLES, &["id", "parentroleid"]),
    (USERS, &["id", "isactive", "username"]),
    (USERS, &["id", "isactive", "usertype"]),
    (USERS, &["id", "userroleid"]),
    (GROUPS, &["id", "type", "relatedid"]),
    (GROUPS, &["id", "type", "doesincludebosses"]),
    (ENTITIES, &["qualifiedapiname", "internalsharingmodel"]),
    (ORGANIZATION, &["defaultaccountaccess"]),
    (ORGANIZATION, &["defaultcaseaccess"]),
    (ORGANIZATION, &["defaultleadaccess"]),
    (ASSIGNMENTS, &["assigneeid", "permissionsetid"]),
    (OBJECT_PERMISSIONS, &["sobjecttype", "permissionsread"]),
    (SETS, &["id", "isownedbyprofile"]),
    (SETS, &["id", "permissionsviewalldata"]),
    (RECORDS, &["id", "ownerid"]),
    (RECORDS, &["id", "accountid"]),
];

/// How far down a header is looked for, below a title or a `sep=` line.
const HEADER_LINES: usize = 40;

const FLAGS: [&str; 7] = [
    "isactive",
    "isdeleted",
    "doesincludebosses",
    "permissionsread",
    "permissionsviewallrecords",
    "permissionsviewalldata",
    "permissionsmodifyalldata",
];

const IDS: [&str; 11] = [
    "id",
    "ownerid",
    "userorgroupid",
    "groupid",
    "userroleid",
    "parentroleid",
    "managerid",
    "relatedid",
    "accountid",
    "assigneeid",
    "permissionsetid",
];

pub struct Export {
    tables: BTreeMap<&'static str, Vec<Table>>,
}

pub struct Table {
    /// As its rows or its file name give it: `AccountShare`, `Invoice__c`.
    pub object: Name,
    /// Those in error are here too, with their flaw.
    pub rows: Vec<Row>,
    /// Why it may lack rows.
    pub cut: Flaw,
}

pub struct Row {
    /// In lowercase.
    columns: Arc<[Name]>,
    cells: csv::StringRecord,
    pub origin: Origin,
    pub flaw: Flaw,
}

#[derive(Deserialize)]
struct Record(Map<String, Value>);

pub fn recognises(FileStart { file, files, text, json, .. }: &FileStart) -> Option<FileKind> {
    let found = match file.extension().as_str() {
        "json" if json.has("records[].attributes.type") => {
            kind_of(&json.keys("records[].").map(caseless).collect::<Vec<_>>())
        }
        "csv" | "tsv" => {
            let top = text.split(['\n', '\r']).take(HEADER_LINES).map(|line| {
                line.split([',', ';', '\t', '|'])
                    .map(|cell| column_name(cell.trim().trim_matches('"')))
                    .collect()
            });
            kind_of_rows(top.filter(|cells: &Vec<_>| cells.iter().any(|cell| !cell.is_empty())))
        }
        "xlsx" => Sheet::with_any_header(file).ok().and_then(|sheet| {
            let header = sheet.header.iter().map(|title| column_name(title)).collect();
            let rows = sheet.rows.iter().map(|row| row.cells.iter().map(Name::from).collect());
            kind_of_rows(std::iter::once(header).chain(rows.take(1)))
        }),
        _ => return None,
    };
    // Without these two tables more people read, so a damaged one must not pass for an absent one.
    let has_roles = || files.get(&file.name.replace("User.", "UserRole.")).is_some();
    found.or_else(|| match subject_of(&file.name).series().as_str() {
        "ObjectPermissions" => Some(OBJECT_PERMISSIONS),
        "User" if has_roles() => Some(USERS),
        name => name.ends_with("__c").then_some(RECORDS),
    })
}

fn kind_of_rows(mut rows: impl Iterator<Item = Vec<Name>>) -> Option<FileKind> {
    // Other systems have ids and owners too, though not of this form.
    let has_id = |cells: Vec<Name>| cells.iter().any(|cell| key(cell).is_some());
    let kind = rows.find_map(|cells| kind_of(&cells))?;
    (kind != RECORDS || rows.next().is_none_or(has_id)).then_some(kind)
}

/// `Owner ID` and `owner_id` are `ownerid`. A custom field keeps its underscores.
fn column_name(title: &str) -> Name {
    let title = caseless(title);
    if title.ends_with("__c") { title } else { title.replace([' ', '\u{a0}', '_'], "").into() }
}

fn kind_of(columns: &[Name]) -> Option<FileKind> {
    let has = |wanted: &&str| columns.iter().any(|column| column == wanted);
    COLUMNS.iter().find(|(_, needed)| needed.iter().all(has)).map(|(kind, _)| *kind)
}

/// The first 15 characters of an id, in which case matters; the other three are a checksum.
pub fn key(id: &str) -> Option<&str> {
    let is_id = matches!(id.len(), 15 | 18) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    id.get(..15).filter(|_| is_id)
}

impl Export {
    pub fn read(intake: &mut Intake) -> Result<Self, Cancelled> {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        let (replies, sheets): (Vec<_>, Vec<_>) = std::mem::take(&mut intake.claims)
            .into_iter()
            .partition(|claim| claim.file.extension() == "json");
        intake.claims = replies;
        let kinds: BTreeMap<_, _> =
            intake.claims.iter().map(|it| (it.kind.name, it.kind)).collect();
        for kind in kinds.into_values() {
            for (name, list) in intake.gather::<Record>(kind, |file| subject_of(file).series())? {
                let object = list
                    .entries
                    .first()
                    .and_then(|(record, _)| record.0.get("attributes")?["type"].as_str())
                    .map_or(name, Name::from);
                let cut = list.cut.or(list.flawed.into_iter().next().map(|(_, problem)| problem));
                let rows = list
                    .entries
                    .into_iter()
                    .map(|(record, origin)| Row::of_record(&record, origin))
                    .collect();
                tables.entry(kind.name).or_default().push(Table { object, rows, cut });
            }
        }
        intake.progress.begin("Reading Salesforce tables", sheets.len())?;
        for claim in &sheets {
            tables.entry(claim.kind.name).or_default().push(Table::of_sheet(claim, intake));
            intake.progress.advance(1)?;
        }
        intake.claims.extend(sheets);
        for table in tables.values_mut().flatten() {
            table.rows.retain(|row| row.flaw.is_some() || row.flag("isdeleted") != Some(true));
            intake
                .problems
                .extend(table.rows.iter().filter_map(|row| row.flaw.as_deref().cloned()));
        }
        Ok(Self { tables })
    }

    pub fn tables(&self, kind: FileKind) -> &[Table] {
        self.tables.get(kind.name).map_or(&[], Vec::as_slice)
    }

    /// The sound rows of a kind.
    pub fn rows(&self, kind: FileKind) -> impl Iterator<Item = &Row> {
        self.tables(kind).iter().flat_map(Table::sound_rows)
    }

    pub fn lacks_column(&self, kind: FileKind, column: &str) -> bool {
        let mut first_rows = self.tables(kind).iter().filter_map(|table| table.sound_rows().next());
        first_rows.any(|row| row.get(column).is_none())
    }

    /// Whether the table was exported, and every row of it could be read.
    pub fn is_whole(&self, kind: FileKind) -> bool {
        !self.tables(kind).is_empty() && self.tables(kind).iter().all(Table::is_whole)
    }
}

impl Table {
    pub fn sound_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.flaw.is_none())
    }

    pub fn is_whole(&self) -> bool {
        self.cut.is_none() && self.rows.iter().all(|row| row.flaw.is_none())
    }

    fn of_sheet(&ClaimedFile { file, kind }: &ClaimedFile, intake: &mut Intake) -> Self {
        let mut table =
            Self { object: subject_of(&file.name).series(), rows: Vec::new(), cut: None };
        let first_columns: Vec<_> =
            COLUMNS.iter().filter(|(of, _)| *of == kind).map(|(_, needed)| needed[0]).collect();
        let rows = Sheet::with_column(file, &first_columns).and_then(|sheet| {
            let columns: Arc<[_]> = sheet.header.iter().map(|title| column_name(title)).collect();
            if kind == USERS && sheet.rows.is_empty() {
                return Err(file.origin().error("this lists no users; export it again"));
            } else if kind != RECORDS && kind_of(&columns) != Some(kind) {
                return Err(file
                    .origin()
                    .error(format!("this lacks the columns of a {}; export it again", kind.name)));
            }
            let rows = sheet.rows.into_iter().map(|row| {
                Row::new(columns.clone(), row.cells, Origin::new(&file.name, row.line), row.mistake)
            });
            Ok(rows.collect())
        });
        match rows {
            Ok(rows) => table.rows = rows,
            Err(problem) => {
                table.cut = Some(Arc::new(problem.clone()));
                intake.fail(problem);
            }
        }
        table
    }
}

impl Row {
    /// `None` if the table has no such column.
    pub fn get(&self, column: &str) -> Option<&str> {
        Some(self.cells.get(self.columns.iter().position(|name| name == column)?)?.trim())
    }

    /// `None` if the cell is empty, too.
    pub fn text(&self, column: &str) -> Option<&str> {
        self.get(column).filter(|text| !text.is_empty())
    }

    /// The [`key`] of the id in a cell. An id of zeros is Salesforce's way to write none.
    pub fn key(&self, column: &str) -> Option<&str> {
        key(self.text(column)?).filter(|key| key.bytes().any(|byte| byte != b'0'))
    }

    pub fn flag(&self, column: &str) -> Option<bool> {
        boolean(self.get(column)?)
    }

    /// Whether the access level in a column reads. `None` if it is absent or not known.
    pub fn reads(&self, column: &str) -> Option<bool> {
        match caseless(self.get(column)?).as_str() {
            "read" | "edit" | "all" => Some(true),
            // The defaults see to a child that its parent controls.
            "none" | "" | "controlledbyparent" => Some(false),
            _ => None,
        }
    }

    pub fn columns(&self) -> &[Name] {
        &self.columns
    }

    fn of_record(record: &Record, origin: Origin) -> Self {
        let cell = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        Self::new(
            record.0.keys().map(|key| caseless(key)).collect(),
            record.0.values().map(cell).collect(),
            origin,
            None,
        )
    }

    fn new(
        columns: Arc<[Name]>,
        cells: csv::StringRecord,
        origin: Origin,
        mistake: Option<String>,
    ) -> Self {
        let mut row = Self { columns, cells, origin, flaw: None };
        row.flaw =
            mistake.or_else(|| row.mistake()).map(|mistake| Arc::new(row.origin.error(mistake)));
        row
    }

    fn mistake(&self) -> Option<String> {
        if self.cells.len() < self.columns.len() {
            return Some("this row is cut short; export the table again".into());
        }
        let is_level = |column: &&Name| {
            column.ends_with("accesslevel") || column.ends_with("accessforaccountowner")
        };
        if let Some(column) =
            self.columns.iter().filter(is_level).find(|column| self.reads(column).is_none())
        {
            return Some(format!(
                "{column} is {:?}, and should be None, Read, Edit or All",
                self.get(column)?
            ));
        }
        let bad_flag =
            FLAGS.iter().find(|&column| self.get(column).is_some() && self.flag(column).is_none());
        let bad_id =
            IDS.iter().find(|&column| self.text(column).is_some_and(|id| key(id).is_none()));
        let (column, wanted) = bad_flag
            .zip(Some("true or false"))
            .or(bad_id.zip(Some("an id of 15 or 18 characters")))?;
        Some(format!(
            "{column} is {:?}, and should be {wanted}; export the table again",
            self.get(column)?
        ))
    }
}
