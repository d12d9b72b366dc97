//! A table in one JSON document: an array, an object keyed by id, or either under the table's name.

use std::borrow::Cow;

use super::json::{self, Entries, LineIndex};
use super::{Record, Tables, field_name};
use crate::model::Origin;
use crate::sources::{File, ReadError};

/// A record's JSON, and its key if the table is keyed by id.
type Row<'a> = (Option<Cow<'a, str>>, &'a str);

pub fn read<T: Send>(
    tables: &mut Tables,
    file: &File,
    name: &str,
    read: &(impl Fn(&Record) -> Option<T> + Sync),
) -> Result<Vec<T>, ReadError> {
    let stage = format!("Reading {}", file.name);
    tables.progress.begin(&stage, 0)?;
    let text = json::checked(file)?;
    let lines = LineIndex::new(&text);
    let line_of = |part| lines.line_of(part).unwrap_or(1);
    let mut bodies = vec![text.trim()];
    if let Some(entries) = json::entries(&text).ok().filter(|entries| wraps(entries, name)) {
        bodies.clear();
        for (key, value) in entries {
            if field_name(&key) == name {
                bodies.push(value);
            } else {
                let origin = Origin::new(&file.name, line_of(value));
                tables.findings.ignored.entry(key.into()).or_insert(origin);
            }
        }
    }
    let mut rows = Vec::new();
    for body in bodies {
        rows.extend(rows_of(body).ok_or_else(|| {
            Origin::new(&file.name, line_of(body))
                .error("should hold an array of records, or an object keyed by id")
        })?);
    }
    tables.progress.begin(stage, rows.len())?;
    tables.in_batches(&file.name, Some(&lines), &rows, |context, (key, value)| {
        let line = lines.line_of(value).unwrap_or(1);
        read(&match json::entries(value) {
            Ok(entries) => Record::of_entries(context, line, entries).keyed(key.as_deref()),
            Err(_) => {
                let why = "a record should be an object, in { }";
                Record::unreadable(context, line, why).keyed(key.as_deref())
            }
        })
    })
}

/// Tells `{"docs": table}` from a table in which one record has the id `docs`.
fn wraps(entries: &Entries, name: &str) -> bool {
    let is_object = |(_, value): &(Cow<str>, &str)| value.starts_with('{');
    let Some((_, inner)) = entries.iter().find(|(key, _)| field_name(key) == name) else {
        return false;
    };
    let Ok(records) = json::entries(inner) else { return true };
    let stands_alone = entries.iter().filter(|entry| is_object(entry)).count() == 1;
    let is_record = |entry: &(Cow<str>, &str)| {
        is_object(entry) && !matches!(&*field_name(&entry.0), "meta" | "rule")
    };
    stands_alone && (records.is_empty() || records.iter().any(is_record))
}

fn rows_of(body: &str) -> Option<Vec<Row<'_>>> {
    if let Ok(elements) = json::elements(body) {
        return Some(elements.into_iter().map(|value| (None, value)).collect());
    }
    let entries = json::entries(body).ok()?;
    if entries.iter().any(|(key, value)| field_name(key) == "id" && !value.starts_with('{')) {
        return Some(vec![(None, body)]);
    }
    Some(entries.into_iter().map(|(key, value)| (Some(key), value)).collect())
}
