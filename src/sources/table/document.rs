//! A table in one JSON document: an array, an object keyed by id, or either under the table's name.

use std::borrow::Cow;

use super::json::{self, Entries, Opened};
use super::topic::bears_on_access;
use super::{Choices, JsonFile, Record, Tables, field_name};
use crate::model::Gap;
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
        let (own, beside): (Vec<_>, Vec<_>) =
            top.fields.into_iter().partition(|(key, _)| field_name(key) == name);
        for (_, value) in own {
            rows.extend(rows_of(json::open(value, None).map_err(|_| {
                json.origin_of(value)
                    .error("should hold an array of records, or an object keyed by id")
            })?));
        }
        for (key, value) in beside {
            account_for(&field_name(&key), value, rows.len(), &json, tables);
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

/// A field beside the table may say that it goes on, or hold a table of its own.
fn account_for(key: &str, value: &str, rows: usize, json: &JsonFile, tables: &mut Tables) {
    let (origin, choices) = (json.origin_of(value), &tables.background.choices);
    if choices.of_part(&json.name, key) == Some(Choices::HARMLESS) {
        return;
    }
    let is_set = !matches!(value, "null" | "false" | "\"\"" | "0" | "[]" | "{}");
    let is_cut = |key: &str, value: &str| {
        let says = |words: &[&str]| words.iter().any(|word| key.contains(word));
        (says(&["total", "count"]) && value.parse().is_ok_and(|stated: usize| stated > rows))
            || (says(&["next", "more", "truncated", "cursor", "incomplete"])
                && !matches!(value, "null" | "false" | "\"\"" | "0"))
    };
    let inner = json::entries(value).unwrap_or_default();
    let (message, remedy) =
        if is_cut(key, value) || inner.iter().any(|(key, value)| is_cut(&field_name(key), value)) {
            (format!("{key:?} says that this list is cut short"), "Export the whole list.")
        } else if is_set
            && value.starts_with(['[', '{'])
            && (bears_on_access(key) || value.contains("\"id\""))
        {
            (format!("{key:?} holds records that were not read"), "Give each table its own file.")
        } else {
            tables.ledger.ignored.entry((json.name.clone(), key.into())).or_insert(origin);
            return;
        };
    let remedy = format!("{remedy} {}", choices.remedy(&format!("{}#{key}", json.name), None));
    tables.ledger.add_gap(Gap::new(&origin, &format!("field {key}"), message, remedy));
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
