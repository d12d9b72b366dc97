//! One record of a table, whatever its form.
//!
//! A getter gives `None` or an empty list for a field that is absent, null or an empty cell. It
//! does the same for a mistake, which it also reports: [`Record::finish`] then returns the flaw.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use jiff::Timestamp;

use super::context::{ADDED, Context};
use super::field::{Field, Value};
use super::row::Row;
use super::{field_name, json};
use crate::model::{Flaw, Name, Origin, Severity};

pub struct Record<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) line: u32,
    pub(super) entries: Vec<GivenField<'a>>,
    /// Problems from this position on are this record's.
    first_problem: usize,
}

pub(super) struct GivenField<'a> {
    pub key: Cow<'a, str>,
    pub value: Value<'a>,
    pub was_read: Cell<bool>,
}

/// A field that `record` cannot do without.
pub fn required<'a>(record: &Record<'a>, key: &'a str) -> Option<Field<'a>> {
    let field = record.get(key);
    if field.is_none() {
        record.error(format!("{key:?} is missing here; add it"));
    }
    field
}

impl<'a> Record<'a> {
    /// Reports an error if the record has none.
    pub fn id(&self) -> Option<Name> {
        let id = self.name("id");
        if id.is_none() && self.flaw().is_none() {
            self.error("this record has no id; give it one");
        }
        self.context.subject.replace(id.clone());
        id
    }

    /// `key` is in the form of [`field_name`]. A field given twice must have one value.
    pub fn get(&self, key: &'a str) -> Option<Field<'a>> {
        let mut given = self.entries.iter().filter(|entry| entry.key == key);
        let first = given.next()?;
        first.was_read.set(true);
        let field = Field::new(self.context, key, first.value, self.line);
        let mut agree = true;
        for other in given {
            other.was_read.set(true);
            agree = agree && other.value.same_as(first.value);
        }
        if !agree {
            field.error("is given twice with different values; keep one");
        }
        (first.value != Value::Json("null")).then_some(field)
    }

    /// Every field that is given, null ones included.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| &*entry.key)
    }

    /// Free text, as written.
    pub fn text(&self, key: &'a str) -> Option<Cow<'a, str>> {
        self.get(key)?.text()
    }

    /// A short free text such as a title: trimmed, and absent if blank.
    pub fn label(&self, key: &'a str) -> Option<Name> {
        Some(crate::model::name(&self.text(key)?)).filter(|label| !label.is_empty())
    }

    /// An id or the like: trimmed, in NFC, and `3.0` is `3`.
    pub fn name(&self, key: &'a str) -> Option<Name> {
        self.get(key)?.name()
    }

    pub fn bool(&self, key: &'a str) -> Option<bool> {
        self.get(key)?.bool()
    }

    pub fn number<N: std::str::FromStr>(&self, key: &'a str) -> Option<N> {
        self.get(key)?.number()
    }

    pub fn time(&self, key: &'a str) -> Option<Timestamp> {
        self.get(key)?.time()
    }

    /// The first instant out of force.
    pub fn expiry(&self, key: &'a str) -> Option<Timestamp> {
        self.get(key)?.expiry()
    }

    /// The entries of a list. A cell is split at its separator.
    pub fn list(&self, key: &'a str) -> Vec<Field<'a>> {
        self.get(key).map_or_else(Vec::new, |field| field.list())
    }

    pub fn names(&self, key: &'a str) -> Vec<Name> {
        self.each(key, Field::name)
    }

    /// What `read` makes of each entry of a list.
    pub fn each<T>(&self, key: &'a str, mut read: impl FnMut(&Field<'a>) -> Option<T>) -> Vec<T> {
        let mut values = self.get(key).map_or_else(Vec::new, |field| field.each(&mut read));
        self.added_to(key).for_each(|field| values.extend(field.each(&mut read)));
        values
    }

    /// The columns that the user says are more of the list `key`.
    pub fn added_to(&self, key: &'a str) -> impl Iterator<Item = Field<'a>> {
        let entries = if self.context.explained.is_empty() { &[] } else { &self.entries[..] };
        let added = entries.iter().filter(move |entry| entry.key.strip_prefix(ADDED) == Some(key));
        let added = added.inspect(|entry| entry.was_read.set(true));
        let given = added.filter(|entry| entry.value != Value::Json("null"));
        given.map(move |entry| Field::new(self.context, key, entry.value, self.line))
    }

    /// A list of free texts. A cell is one text unless it is a JSON array.
    pub fn texts(&self, key: &'a str) -> Vec<String> {
        self.get(key).map_or_else(Vec::new, |field| field.texts())
    }

    /// How many users the people tables put in `group`. Asking has those tables read a second time.
    pub fn head_count(&self, group: &str) -> usize {
        self.context.ledger.borrow_mut().needs_people = true;
        let counts = &self.context.background.head_counts;
        counts.get(&crate::model::caseless(group)).copied().unwrap_or(0)
    }

    pub fn origin(&self) -> Origin {
        Origin::new(&self.context.file, self.line)
    }

    /// Puts the record in error.
    pub fn error(&self, message: impl Into<String>) {
        self.context.report(self.origin().error(message));
    }

    /// The first error reported since this record was opened, or else a doubt about one of its values.
    pub fn flaw(&self) -> Flaw {
        self.flaw_since(self.first_problem).or_else(|| self.context.doubt.borrow().clone())
    }

    /// What `read` gives, and the first error that it alone reports.
    pub fn attempt<T>(&self, read: impl FnOnce() -> T) -> (T, Flaw) {
        let first_problem = self.context.ledger.borrow().problems.len();
        (read(), self.flaw_since(first_problem))
    }

    /// A record of a table. What stands under `meta` counts as its own.
    pub(super) fn of_entries(
        context: &'a Context<'a>,
        line: u32,
        entries: json::Entries<'a>,
    ) -> Self {
        context.subject.take();
        context.doubt.take();
        Self::nested(context, line, entries).with_meta_lifted().explained()
    }

    pub(super) fn nested(context: &'a Context<'a>, line: u32, entries: json::Entries<'a>) -> Self {
        let entries = entries.into_iter().map(GivenField::of_json).collect();
        Self { context, line, entries, first_problem: context.ledger.borrow().problems.len() }
    }

    pub(super) fn of_row(context: &'a Context<'a>, keys: &'a [Cow<str>], row: &'a Row) -> Self {
        let mut record = Self::of_entries(context, row.line, Vec::new());
        if let Some(why) = &row.mistake {
            record.error(why);
        }
        let cells = keys.iter().zip(&row.cells).filter(|(_, cell)| !cell.trim().is_empty());
        let entry =
            |(key, cell): (&'a Cow<str>, _)| GivenField::new((&**key).into(), Value::Cell(cell));
        record.entries.extend(cells.map(entry));
        record.with_meta_lifted().explained()
    }

    pub(super) fn unreadable(context: &'a Context<'a>, line: u32, why: &str) -> Self {
        let record = Self::of_entries(context, line, Vec::new());
        record.error(why);
        record
    }

    pub(super) fn keyed(mut self, id: Option<&'a str>) -> Self {
        if let Some(id) = id {
            self.entries.insert(0, GivenField::new("id".into(), Value::Text(id)));
        }
        self
    }

    fn flaw_since(&self, first_problem: usize) -> Flaw {
        let problems = &self.context.ledger.borrow().problems[first_problem..];
        problems.iter().find(|problem| problem.severity == Severity::Error).cloned().map(Arc::new)
    }

    fn with_meta_lifted(mut self) -> Self {
        let metas: Vec<_> = self.entries.extract_if(.., |entry| entry.key == "meta").collect();
        for meta in metas.iter().filter(|meta| meta.value != Value::Json("null")) {
            let entries = Field::new(self.context, "meta", meta.value, self.line).object();
            self.entries.extend(entries.into_iter().flatten().map(GivenField::of_json));
        }
        self
    }

    /// Drops or renames the fields that the user has explained.
    fn explained(mut self) -> Self {
        for (key, field) in &self.context.explained {
            match field {
                None => self.entries.retain(|entry| entry.key != *key),
                Some(field) => {
                    let named = self.entries.iter_mut().filter(|entry| entry.key == *key);
                    named.for_each(|entry| entry.key = field.as_str().into());
                }
            }
        }
        self
    }
}

impl<'a> Field<'a> {
    /// An object with fields of its own. Its errors are the outer record's too.
    pub fn record(&self) -> Option<Record<'a>> {
        Some(Record::nested(self.context, self.line(), self.object()?).explained())
    }
}

impl<'a> GivenField<'a> {
    fn new(key: Cow<'a, str>, value: Value<'a>) -> Self {
        Self { key, value, was_read: Cell::new(false) }
    }

    fn of_json((key, json): (Cow<'a, str>, &'a str)) -> Self {
        let key = match key {
            Cow::Borrowed(key) => field_name(key),
            Cow::Owned(key) => field_name(&key).into_owned().into(),
        };
        Self::new(key, Value::Json(json))
    }
}
