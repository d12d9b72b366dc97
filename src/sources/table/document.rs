//! A table in one JSON document: an array, an object keyed by id, or either under the table's name.

use std::borrow::Cow;

use super::json::{self, Entries, Opened};
use super::{JsonFile, Record, Tables, field_name};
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
    let json = JsonFile::read(file, "correct it there, or write [] for an empty table")?;
    let top = json.only()?;
    let mut rows = Vec::new();
    if wraps(&top.fields, name) {
        for (key, value) in top.fields {
            if field_name(&key) != name {
                tables.ledger.ignored.entry(key.into()).or_insert(json.origin_of(value));
                continue;
            }
            rows.extend(rows_of(json::open(value, None).map_err(|_| {
                json.origin_of(value)
                    .error("should hold an array of records, or an object keyed by id")
            })?));
        }
    } else {
        rows = rows_of(top);
    }
    tables.progress.begin(stage, rows.len())?;
    tables.in_batches(&file.name, Some(&json), &rows, |context, (key, value)| {
        let line = json.line_of(value).unwrap_or(1);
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

fn rows_of(Opened { text, fields, list }: Opened<'_>) -> Vec<Row<'_>> {
    let is_id =
        |(key, value): &(Cow<str>, &str)| field_name(key) == "id" && !value.starts_with('{');
    match list {
        Some(list) => list.into_iter().map(|value| (None, value)).collect(),
        None if fields.iter().any(is_id) => vec![(None, text)],
        None => fields.into_iter().map(|(key, value)| (Some(key), value)).collect(),
    }
}
