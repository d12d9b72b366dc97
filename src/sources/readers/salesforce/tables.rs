//! One table for each object, from CSV or from the REST API's JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::{Record, Row, key};
use crate::model::{Flaw, Name, Origin, caseless};
use crate::sources::import::fields::{FieldJudge, KnownFields, is_suspect, strange_field};
use crate::sources::import::file_names::{folder_of, subject_of};
use crate::sources::import::{Bearing, ClaimedFile, FileKind, FileStart, Intake};
use crate::sources::table::Sheet;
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
pub const RECORDS: FileKind = table("record table").bearing(Bearing::Content);

pub const FIELDS: KnownFields = KnownFields {
    used: "ExpirationDate IsRevoked",
    harmless: &[
        (
            "Permissions* UserPermissions* UserPreferences* Preferences*",
            "they are rights other than to read",
        ),
        (
            "SuAccessExpirationDate OfflineTrialExpirationDate OfflinePdaTrialExpirationDate TrialExpirationDate",
            "they do not end an account",
        ),
    ],
};

/// `sf data query` stops at this many rows, and its CSV does not say so.
const QUERY_LIMIT: usize = 50_000;

const fn table(name: &'static str) -> FileKind {
    // Columns are judged here, in the same way for every form of table.
    FileKind::reply(name, "records", &[]).by("Id").bearing(Bearing::Settings)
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

impl Export {
    pub fn read(intake: &mut Intake) -> Result<Self, Cancelled> {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        let kinds: BTreeMap<_, _> = COLUMNS.iter().map(|&(kind, _)| (kind.name, kind)).collect();
        let (replies, sheets): (Vec<_>, Vec<_>) = std::mem::take(&mut intake.claims)
            .into_iter()
            .partition(|claim| claim.file.extension() == "json");
        intake.claims = replies;
        for kind in kinds.into_values() {
            for (name, list) in intake.gather::<Record>(kind, |file| {
                format!("{}/{}", folder_of(file), subject_of(file).series()).into()
            })? {
                let object = list
                    .entries
                    .first()
                    .and_then(|(record, _)| record.0.get("attributes")?["type"].as_str())
                    .unwrap_or(name.rsplit('/').next().unwrap_or(&name))
                    .into();
                let cut = list.cut.or(list.flawed.into_iter().next().map(|(_, problem)| problem));
                let rows = list
                    .entries
                    .into_iter()
                    .map(|(record, origin)| Row::of_record(&record, origin))
                    .collect();
                tables.entry(kind.name).or_default().push(Table { object, rows, cut });
            }
        }
        intake.claims.extend(&sheets);
        intake.progress.begin("Reading Salesforce tables", sheets.len())?;
        for claim in &sheets {
            tables.entry(claim.kind.name).or_default().push(Table::of_sheet(claim, intake));
            intake.progress.advance(1)?;
        }
        let judge = intake.field_judge();
        for (&kind, tables) in &mut tables {
            refuse_rival_tables(tables, kind == RECORDS.name || kind == SHARES.name);
            if kind != RECORDS.name {
                tables.iter_mut().for_each(|table| table.refuse_strange_columns(&judge));
            }
        }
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
            // An unread worksheet may hold more rows.
            let unread = sheet.gaps(&intake.table_choices());
            table.cut = unread.first().map(|gap| Arc::new(gap.origin.error(&gap.message)));
            intake.gaps.extend(unread);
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
        if table.rows.len() == QUERY_LIMIT {
            let problem = file.origin().warning(
                "this has exactly 50,000 rows, which is where `sf data query` stops; raise SF_ORG_MAX_QUERY_LIMIT and export it again",
            );
            table.cut = Some(Arc::new(problem.clone()));
            intake.warn_of_gap("cut short", problem);
        }
        table
    }

    /// A custom field is the organisation's own data, which Salesforce's sharing does not read.
    fn refuse_strange_columns(&mut self, judge: &FieldJudge) {
        let Some(first) = self.rows.first() else { return };
        let suspects = first.columns().iter().filter(|it| is_suspect(it) && !it.ends_with("__c"));
        let file = Origin { line: None, ..first.origin.clone() };
        for column in suspects.cloned().collect::<Vec<_>>() {
            let problem = Arc::new(strange_field(&column, &file));
            for row in &mut self.rows {
                if judge.is_strange(&column, row.get(&column).unwrap_or_default()) {
                    row.flaw.get_or_insert_with(|| problem.clone());
                }
            }
        }
    }
}

/// Parts of one table share no row, and none is empty. Otherwise they are copies, and a row that
/// one lacks is in doubt.
fn refuse_rival_tables(tables: &mut [Table], has_many_objects: bool) {
    let object =
        |table: &Table| if has_many_objects { caseless(&table.object) } else { Name::default() };
    tables.sort_by_key(object);
    for copies in tables.chunk_by_mut(|a, b| object(a) == object(b)).filter(|it| it.len() > 1) {
        let (mut by_id, mut by_cells) =
            (FxHashMap::<_, usize>::default(), FxHashMap::<_, usize>::default());
        for table in copies.iter() {
            let ids = FxHashSet::from_iter(table.rows.iter().filter_map(|row| row.key("id")));
            ids.into_iter().for_each(|id| *by_id.entry(Name::from(id)).or_default() += 1);
            let cells = FxHashSet::from_iter(table.rows.iter().map(Row::content));
            cells.into_iter().for_each(|cells| *by_cells.entry(cells).or_default() += 1);
        }
        let has_empty_copy =
            copies.iter().any(|table| table.rows.is_empty() && table.cut.is_none());
        if !has_empty_copy && by_id.values().chain(by_cells.values()).all(|&tables| tables == 1) {
            continue;
        }
        let all = copies.len();
        for row in copies.iter_mut().flat_map(|table| &mut table.rows) {
            if by_cells[&row.content()] < all {
                let file = Origin { line: None, ..row.origin.clone() };
                let problem = file.error(
                    "there is another copy of this table, and they differ; keep the newer one",
                );
                row.flaw.get_or_insert_with(|| Arc::new(problem));
            }
        }
    }
}
