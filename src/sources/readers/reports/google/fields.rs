//! Turns a row of GAM's dotted columns back into the record that the API gave.

use serde_json::{Map, Value};

use super::super::table::{Column, Line, Table, key};
use crate::sources::File;
use crate::sources::table::{boolean, whole};

pub type Record = Map<String, Value>;

/// The fields that the Drive reader uses, with GAM's own `permission`, `group` and `JSON`.
const USED: &str = "id name mimeType parents driveId owners trashed modifiedTime webViewLink \
    shortcutDetails inheritedPermissionsDisabled hasAugmentedPermissions permissionIds permissions \
    permission labelInfo restrictions primaryEmail aliases nonEditableAliases suspended archived \
    isGuestUser email directMembersCount group type status JSON";
const INNER: &str = "role emailAddress domain expirationTime view permissionType targetId fullName";
const FLAGS: &str = "trashed inheritedPermissionsDisabled hasAugmentedPermissions deleted inherited \
    allowFileDiscovery driveMembersOnly domainUsersOnly suspended archived isGuestUser";
/// A column with just this name holds the length of the list, or its entries between spaces.
const LISTS: &str = "parents owners permissions permissionIds permissionDetails aliases \
    nonEditableAliases labels selection text";
/// Beyond the longest list and the deepest field that Drive has.
const MOST_ENTRIES: usize = 10_000;
const MOST_STEPS: usize = 8;

/// The used columns of a table, each with the steps to its field.
pub struct Fields(Vec<(Column, Vec<String>)>);

/// The same list with the usual quotes, if it was made with `formatjson quotechar` and another.
pub fn requoted(file: &File) -> Option<File> {
    let start = file.head(1 << 12).ok()?;
    let start = crate::support::decode::start(&start);
    let (header, rows) = start.split_once('\n')?;
    let &[.., delimiter, quote] = rows.split_once("{\"")?.0.as_bytes() else { return None };
    let is_other = quote.is_ascii_punctuation() && quote != b'"' && b",;\t".contains(&delimiter);
    if !is_other || !header.contains("JSON") {
        return None;
    }
    let (text, mut reader) = (file.text().ok()?, csv::ReaderBuilder::new());
    reader.has_headers(false).flexible(true).delimiter(delimiter).quote(quote);
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in reader.from_reader(text.as_bytes()).records() {
        writer.write_record(&row.ok()?).ok()?;
    }
    Some(file.with_text(String::from_utf8(writer.into_inner().ok()?).ok()?))
}

fn spelt(names: &'static str, written: &str) -> Option<&'static str> {
    names.split_whitespace().find(|name| name.eq_ignore_ascii_case(written))
}

impl Fields {
    pub fn of(table: &Table) -> Self {
        let field = |(at, title): (usize, &String)| {
            let mut steps: Vec<_> = title.split('.').map(String::from).collect();
            spelt(USED, &key(&steps[0]))?;
            for step in &mut steps {
                let known =
                    [USED, INNER, FLAGS, LISTS].into_iter().find_map(|it| spelt(it, &key(step)));
                if let Some(known) = known {
                    *step = known.into();
                }
            }
            (steps.len() <= MOST_STEPS).then(|| (table.column_at(at), steps))
        };
        Self(table.titles.iter().enumerate().filter_map(field).collect())
    }

    /// `None` if its columns contradict each other, or its JSON is damaged.
    pub fn record(&self, line: &Line) -> Option<Record> {
        let (mut record, mut stated) = (Value::Object(Map::new()), 0);
        for (column, steps) in &self.0 {
            let (cell, last) = (line.get(*column), steps.last()?);
            let count = whole(cell).parse::<usize>().ok().filter(|&it| it <= MOST_ENTRIES);
            let value = match count {
                _ if cell.is_empty() => continue,
                _ if last == "JSON" => {
                    record.as_object_mut()?.extend(serde_json::from_str::<Record>(cell).ok()?);
                    continue;
                }
                Some(count) if spelt(LISTS, last).is_some() => {
                    stated = if last == "permissions" { count } else { stated };
                    continue;
                }
                _ if spelt(LISTS, last).is_some() => {
                    cell.split([' ', ',']).filter(|it| !it.is_empty()).collect()
                }
                // A word that is neither stays, and puts the record in error.
                _ if spelt(FLAGS, last).is_some() => boolean(cell).map_or(cell.into(), Value::from),
                _ => cell.into(),
            };
            *place(&mut record, steps)? = value;
        }
        let Value::Object(mut record) = record else { return None };
        // A spreadsheet rewrites dates, and this one only describes.
        record.retain(|key, it| {
            key != "modifiedTime"
                || it.as_str().is_some_and(|it| it.parse::<jiff::Timestamp>().is_ok())
        });
        if let Some(Value::Array(permissions)) = record.get_mut("permissions") {
            stated = stated.max(permissions.len());
            permissions.retain(|it| !it.is_null());
        }
        if let Some(Value::Array(parents)) = record.get_mut("parents") {
            *parents = parents.iter().map(|it| it.get("id").unwrap_or(it).clone()).collect();
        }
        if stated > 0 {
            record.entry("permissionIds").or_insert_with(|| vec![0; stated].into());
        }
        Some(record)
    }
}

fn place<'a>(mut value: &'a mut Value, steps: &[String]) -> Option<&'a mut Value> {
    for step in steps {
        let index = step.parse::<usize>().ok();
        if value.is_null() {
            *value = if index.is_some() { Value::Array(Vec::new()) } else { Map::new().into() };
        }
        value = match (value, index) {
            (Value::Array(list), Some(at)) if at < MOST_ENTRIES => {
                list.resize(list.len().max(at + 1), Value::Null);
                &mut list[at]
            }
            (Value::Object(fields), _) => fields.entry(step.clone()).or_insert(Value::Null),
            _ => return None,
        };
    }
    Some(value)
}
