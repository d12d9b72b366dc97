//! GAM's lists and the Admin console's downloads, turned back into replies for the Drive reader.
//!
//! A reply keeps its report's name, and each record its line, so that Why points into the report.

mod fields;
mod remedies;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::notes::Notes;
use super::table::{self, Header, Table, key};
use crate::model::{Gap, GapKind, Problem, Records};
use crate::sources::import::START_BYTES;
use crate::sources::table::{Choices, Subject, boolean};
use crate::sources::{File, Files};
use crate::support::{Cancelled, Progress};
use fields::{Fields, Record, requoted};
use remedies::SharedDrives;

/// The same files, with replies in place of Google's reports.
pub struct Translation {
    pub files: Files,
    notes: Notes,
    drives: SharedDrives,
    problems: Vec<Problem>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Files,
    /// Permissions alone, of files or of shared drives.
    FileAccess,
    DriveAccess,
    Drives,
    Users,
    Groups,
    Members,
    ConsoleUsers,
    ConsoleMembers,
}

/// How the titles start of the API's fields, and GAM's own, that decide nothing about reading.
const HARMLESS: &str = "owner user path depth capabilities can copyrequires writerscanshare shared \
    sharing viewe explicitly contentrestrictions download linkshare spaces starred isapp has \
    properties appproperties quota size created last trash hidden org isadmin isdelegated is2sv \
    isenrolled isenforced ismailbox agreed change include ipwhitelisted suspension recovery \
    customer emails languages admincreated role delivery level subgroup kind etag first password \
    2sv new work home employee advanced gemini licenses memberrole membername memberrelation";

/// The replies of one kind that a report becomes.
struct Reply {
    kind: &'static str,
    list: &'static str,
    /// Each with its line, and the group or item that its list is about. `Null` is no record.
    records: Vec<(u32, Option<String>, Value)>,
}

/// `None` if no file is one of Google's reports.
pub fn translate(
    files: &Files,
    choices: Choices,
    progress: &Progress,
) -> Result<Option<Translation>, Cancelled> {
    let (mut notes, mut problems) = (Notes::new(choices), Vec::new());
    let (mut kept, mut reports) = (Vec::new(), Vec::new());
    for file in files.all() {
        let Some(form) = Form::of(file) else {
            kept.push(file);
            continue;
        };
        progress.begin(format!("Reading {}", file.name), 0)?;
        match Table::read(requoted(file).as_ref().unwrap_or(file), &mut notes) {
            Ok(table) => reports.push((file, form, records(&table, form, &mut notes))),
            Err(problem) => {
                notes.add(Gap::of_error(&problem).of_kind(GapKind::UnreadAccessFile));
                problems.push(problem);
                reports.push((file, form, Vec::new()));
            }
        }
    }
    if reports.is_empty() {
        return Ok(None);
    }
    let lists = reports.iter().filter(|(_, form, _)| matches!(form, Form::Files | Form::Drives));
    let listed: FxHashSet<_> =
        lists.flat_map(|it| &it.2).map(|(_, it)| text(it, "id").to_owned()).collect();
    let mut all: Vec<_> = kept.into_iter().cloned().collect();
    let mut drives = SharedDrives::default();
    for (file, form, records) in reports {
        let ids = records.iter().map(|(_, it)| [text(it, "id"), text(it, "driveId")]);
        match form {
            Form::Files => drives.add_files(ids),
            Form::Drives | Form::DriveAccess => drives.add_drives(ids.map(|[id, _]| id)),
            _ => {}
        }
        all.extend(replies(form, records, &listed).iter().map(|it| file.with_text(it.to_json())));
    }
    Ok(Some(Translation { files: Files::new(files.name(), all), notes, drives, problems }))
}

impl Translation {
    /// Adds what the reports left unsaid, and names a download wherever a remedy names a request.
    pub fn finish(self, records: &mut Records) {
        self.drives.name_downloads(records);
        records.gaps.extend(self.notes.into_gaps());
        records.problems.extend(self.problems);
    }
}

/// Which of Google's reports a file is, as a number.
pub fn form_of(file: &File) -> Option<usize> {
    Form::of(file).map(|form| form as usize)
}

impl Form {
    fn of(file: &File) -> Option<Self> {
        if !matches!(&*file.extension(), "csv" | "tsv" | "txt" | "xlsx") {
            return None;
        }
        table::headers(file, &file.head(START_BYTES).ok()?).iter().find_map(|it| Self::with(it))
    }

    fn with(titles: &[String]) -> Option<Self> {
        let header = Header::new(titles);
        let has = |titles| header.has(titles);
        let starts =
            |start: &str| titles.iter().any(|title| title.to_lowercase().starts_with(start));
        let has_access = starts("permissions.") || starts("permission.");
        let is_spelt_so = |title: &str| titles.iter().any(|it| it == title);
        Some(
            if has("memberemail")
                && (has("groupemail") || (has("memberrole") && !has("group groupname")))
            {
                Self::ConsoleMembers
            } else if has("emailaddress")
                && titles.iter().any(|it| it.contains("[Required]") || it.contains("[READ ONLY]"))
            {
                Self::ConsoleUsers
            } else if is_spelt_so("primaryEmail") && !has("login status") {
                Self::Users
            } else if is_spelt_so("group")
                && (has("json") || (has("role") && has("type") && has("email id")))
            {
                Self::Members
            } else if has("email")
                && (has("directmemberscount admincreated") || (has("json") && !has("owner user")))
            {
                Self::Groups
            } else if has("id") && starts("restrictions.") {
                Self::Drives
            } else if (is_spelt_so("User") && (has("json") || (has("id") && has_access)))
                || (is_spelt_so("organizers") && has("id"))
            {
                Self::DriveAccess
            } else if ["User", "id", "name"].into_iter().all(is_spelt_so)
                && (is_spelt_so("createdTime") || is_spelt_so("colorRgb"))
                && !has("mimetype")
            {
                Self::Drives
            } else if has("id") && has_access && !has("mimetype parents") && !starts("parents.") {
                Self::FileAccess
            } else if (has("id") && has_access)
                || (is_spelt_so("Owner")
                    && (has("json") || (has("id") && has("mimetype webviewlink"))))
            {
                Self::Files
            } else {
                return None;
            },
        )
    }
}

fn text<'a>(record: &'a Record, field: &str) -> &'a str {
    record.get(field).and_then(Value::as_str).unwrap_or_default()
}

/// Each row as a record. One in doubt keeps only what names it, and has the field `doubt`.
fn records(table: &Table, form: Form, notes: &mut Notes) -> Vec<(u32, Record)> {
    let console: &[_] = match form {
        Form::ConsoleUsers => &[
            ("primaryEmail", "emailaddress"),
            ("status", "status"),
            ("first", "firstname"),
            ("last", "lastname"),
        ],
        Form::ConsoleMembers => &[
            ("group", "groupemail"),
            ("email", "memberemail"),
            ("type", "membertype"),
            ("status", "memberstatus"),
        ],
        _ => &[],
    };
    let console: Vec<_> =
        console.iter().map(|&(field, title)| (field, table.column(title))).collect();
    let (fields, caller) = (Fields::of(table), table.column("owner"));
    let names = ["id", "primaryEmail", "group"].map(|it| (it, table.column(&key(it))));
    let subject = if matches!(form, Form::Users | Form::ConsoleUsers) {
        Subject::Users
    } else {
        Subject::Items
    };
    let mut records = Vec::new();
    for line in table.lines(subject, HARMLESS, notes) {
        let cells = |columns: &[(&str, table::Column)]| -> Record {
            let filled = columns.iter().filter(|(_, column)| !line.get(*column).is_empty());
            filled.map(|&(field, column)| (field.into(), line.get(column).into())).collect()
        };
        let record = if console.is_empty() { fields.record(&line) } else { Some(cells(&console)) };
        if record.is_none() {
            notes.gap(
                &line.origin,
                "row",
                "a row cannot be read as one record",
                "Download it again.",
            );
        }
        let mut record = record.filter(|_| line.doubt.is_none()).unwrap_or_else(|| {
            let mut named = cells(if console.is_empty() { &names } else { &console });
            named.insert("doubt".into(), true.into());
            named
        });
        record.extend(cells(&[("caller", caller)]));
        // The Admin console names the file after the group.
        let stem = crate::sources::import::file_names::stem(&table.file);
        if form == Form::ConsoleMembers && stem.contains('@') {
            record.entry("group").or_insert(stem.into());
        }
        if matches!(form, Form::Members | Form::ConsoleMembers) && text(&record, "group").is_empty()
        {
            let remedy = "Name the file after the group's address, or add the column Group Email.";
            notes.gap(&line.origin, "no group", "a member is of no group that is named", remedy);
        }
        records.push((line.origin.line.unwrap_or(1), record));
    }
    records
}

fn replies(form: Form, records: Vec<(u32, Record)>, listed: &FxHashSet<String>) -> Vec<Reply> {
    let reply = |kind, list| Reply { kind, list, records: Vec::new() };
    let (mut main, mut more) = match form {
        Form::Files | Form::FileAccess => {
            (reply("drive#fileList", "files"), reply("drive#permissionList", "permissions"))
        }
        Form::Drives | Form::DriveAccess => {
            (reply("drive#driveList", "drives"), reply("drive#permissionList", "permissions"))
        }
        Form::Users | Form::ConsoleUsers => {
            (reply("admin#directory#users", "users"), reply("", ""))
        }
        Form::Groups => {
            (reply("admin#directory#groups", "groups"), reply("admin#directory#members", "members"))
        }
        Form::Members | Form::ConsoleMembers => {
            (reply("admin#directory#members", "members"), reply("", ""))
        }
    };
    let is_items = matches!(main.list, "files" | "drives");
    let has_lost_row = records.iter().any(|(_, it)| text(it, "group").is_empty());
    for (line, mut record) in if is_items { items(records) } else { records } {
        let is_doubted = record.remove("doubt").is_some();
        let mut about = None;
        match form {
            Form::Users | Form::ConsoleUsers => as_user(&mut record, is_doubted),
            Form::Members | Form::ConsoleMembers => {
                let group = text(&record, "group").to_lowercase();
                let kind =
                    if is_doubted { "unknown" } else { text(&record, "type") }.to_uppercase();
                let is_untyped = kind.is_empty() && form == Form::ConsoleMembers;
                record.insert("type".into(), if is_untyped { "USER".into() } else { kind.into() });
                if group.is_empty() {
                    continue;
                } else if has_lost_row {
                    main.records.push((line, Some(group.clone()), json!({"type": "unknown"})));
                }
                about = Some(group);
            }
            Form::Groups if text(&record, "directMembersCount") == "0" => {
                more.records.push((line, Some(text(&record, "email").to_lowercase()), Value::Null));
            }
            Form::Groups => {}
            _ => {
                let id = text(&record, "id").to_owned();
                let is_listed = form != Form::Files && form != Form::Drives && listed.contains(&id);
                if main.list == "drives" || is_listed {
                    let is_whole = record
                        .get("permissionIds")
                        .and_then(Value::as_array)
                        .map_or(0, Vec::len)
                        <= record.get("permissions").and_then(Value::as_array).map_or(0, Vec::len);
                    if let Some(Value::Array(all)) =
                        record.remove("permissions").filter(|_| is_whole)
                    {
                        more.records.extend(all.into_iter().map(|it| (line, Some(id.clone()), it)));
                    }
                }
                if is_listed {
                    continue;
                }
            }
        }
        // A spreadsheet rounds a long number, and two people then have the same.
        record.retain(|field, it| {
            field != "id" || is_items || !it.as_str().is_some_and(|it| it.contains("E+"))
        });
        main.records.push((line, about, record.into()));
    }
    let has_main = !main.records.is_empty() || more.records.is_empty();
    let has_more = !more.records.is_empty();
    has_main.then_some(main).into_iter().chain(has_more.then_some(more)).collect()
}

/// One record for each item as one user listed it, from a row for each of its permissions.
fn items(rows: Vec<(u32, Record)>) -> Vec<(u32, Record)> {
    let mut items = IndexMap::<_, (u32, Record)>::new();
    for (line, mut row) in rows {
        let one = row.remove("permission").or_else(|| match row.get("permissions") {
            Some(Value::Object(_)) => row.remove("permissions"),
            _ => None,
        });
        let is_doubted = row.contains_key("doubt");
        let place = (
            text(&row, "caller").to_owned(),
            text(&row, "id").to_owned(),
            (one.is_none() && !is_doubted).then_some(line),
        );
        let (_, item) = items.entry(place).or_insert((line, row));
        if is_doubted {
            item.insert("doubt".into(), true.into());
        }
        if let Some(Value::Array(all)) =
            one.as_ref().map(|_| item.entry("permissions").or_insert(json!([])))
        {
            all.extend(one);
        }
    }
    for (_, item) in items.values_mut() {
        let all = item.get("permissions").and_then(Value::as_array).map_or(&[][..], |it| it);
        let owners: Vec<_> = all
            .iter()
            .filter(|it| it["role"] == "owner")
            .map(|it| json!({"emailAddress": it["emailAddress"]}))
            .collect();
        if item.contains_key("doubt") {
            // More than are listed, so that the list counts as cut short.
            let stated = vec![0; all.len() + 1];
            item.insert("permissionIds".into(), stated.into());
        }
        item.entry("owners").or_insert(owners.into());
    }
    items.into_values().collect()
}

fn as_user(record: &mut Record, is_doubted: bool) {
    if let Some(status) = record.remove("status") {
        let status = status.as_str().unwrap_or_default();
        let is_closed = ["suspended", "archived"].iter().any(|it| key(status).starts_with(it));
        let is_open = key(status) == "active" || boolean(status) == Some(true);
        record.insert(
            "suspended".into(),
            if is_closed || is_open { is_closed.into() } else { status.into() },
        );
    }
    let full_name = format!("{} {}", text(record, "first"), text(record, "last"));
    if !record.get("name").is_some_and(Value::is_object) {
        let full_name = if full_name == " " { text(record, "name").into() } else { full_name };
        record.insert("name".into(), json!({"fullName": full_name}));
    }
    if is_doubted {
        record.insert("suspended".into(), "not known".into());
    }
}

impl Reply {
    fn to_json(&self) -> String {
        let (mut json, mut line) = (String::new(), 1);
        let (kind, list) = (self.kind, self.list);
        for page in self.records.chunk_by(|a, b| a.1 == b.1) {
            let about = Value::from(page[0].1.clone());
            json.push_str(&format!(r#"{{"kind":"{kind}","about":{about},"{list}":["#));
            for (at, (wanted, _, record)) in page.iter().filter(|it| !it.2.is_null()).enumerate() {
                json.push_str(if at > 0 { "," } else { "" });
                json.extend((line..*wanted).map(|_| '\n'));
                line = line.max(*wanted);
                json.push_str(&record.to_string());
            }
            json.push_str("]} ");
        }
        if json.is_empty() { format!(r#"{{"kind":"{kind}","{list}":[]}}"#) } else { json }
    }
}
