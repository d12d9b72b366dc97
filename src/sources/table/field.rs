//! One value of a record, read as the type that the caller expects.

use std::borrow::Cow;
use std::fmt::Display;

use jiff::Timestamp;

use super::context::Context;
use super::{boolean, json, whole};
use crate::model::{self, Name, Origin, Principal};
use crate::sources::{DateError, parse_expiry, parse_time};

/// Each getter reports a value of the wrong type, which puts the record in error.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(super) context: &'a Context<'a>,
    key: &'a str,
    value: Value<'a>,
    record_line: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    /// Valid JSON, without space around it.
    Json(&'a str),
    /// A cell, which has no type until it is read.
    Cell(&'a str),
    Text(&'a str),
}

/// In order of precedence.
const SEPARATORS: [char; 3] = [';', '|', ','];

impl<'a> Field<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        key: &'a str,
        value: Value<'a>,
        record_line: u32,
    ) -> Self {
        Self { context, key, value, record_line }
    }

    /// Whether a list cell that held `name` alone would be split unless it were known.
    pub fn would_split(name: &str) -> bool {
        name.contains(SEPARATORS)
    }

    /// Its name, in the form of [`field_name`](super::field_name).
    pub fn key(&self) -> &'a str {
        self.key
    }

    /// The value as written, without quotes. Nothing is reported.
    pub fn written(&self) -> &'a str {
        self.value.written().trim_matches('"')
    }

    /// Whether it is a cell that is read as several entries, and could be one name with commas.
    pub fn is_split_at_commas(&self) -> bool {
        let Value::Cell(cell) = self.value else { return false };
        cell.contains(',')
            && !cell.contains([';', '|', '\n', '[', '{'])
            && !self.is_whole_name(cell)
    }

    /// The entries of a list of principals. An entry that is no known name is split at whatever
    /// separator it still holds, because people mix them.
    pub fn principals(&self) -> Vec<Self> {
        let is_mixed = |entry: &Self| matches!(entry.value, Value::Cell(cell) if cell.contains(SEPARATORS) && !self.is_whole_name(cell));
        let entries = self.list();
        if !entries.iter().any(is_mixed) {
            return entries;
        }
        let split = |entry: Self| match entry.value {
            Value::Cell(cell) if is_mixed(&entry) => {
                let parts = cell.split(SEPARATORS).map(str::trim).filter(|it| !it.is_empty());
                parts.map(|part| Self { value: Value::Cell(part), ..entry }).collect()
            }
            _ => vec![entry],
        };
        entries.into_iter().flat_map(split).collect()
    }

    pub fn text(&self) -> Option<Cow<'a, str>> {
        self.value.scalar().or_else(|| self.wrong_type("text"))
    }

    pub fn name(&self) -> Option<Name> {
        let text = self.value.scalar().or_else(|| self.wrong_type("a name"))?;
        Some(model::name(self.value.plain(&text))).filter(|name| !name.is_empty())
    }

    pub fn bool(&self) -> Option<bool> {
        boolean(self.value.written().trim_matches('"')).or_else(|| self.wrong_type("true or false"))
    }

    pub fn number<N: std::str::FromStr>(&self) -> Option<N> {
        let text = self.value.scalar().unwrap_or_default();
        whole(text.trim()).parse().ok().or_else(|| self.wrong_type("a number"))
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.parsed(parse_time)
    }

    pub fn expiry(&self) -> Option<Timestamp> {
        self.parsed(parse_expiry)
    }

    /// The option whose name this is, in any case.
    pub fn one_of<T: Copy>(&self, options: &[T], name: impl Fn(T) -> &'static str) -> Option<T> {
        let written = self.name()?;
        options.iter().copied().find(|&option| name(option).eq_ignore_ascii_case(&written)).or_else(
            || {
                let names: Vec<_> = options.iter().map(|&option| name(option)).collect();
                self.wrong_type(&format!("one of {}", names.join(", ")))
            },
        )
    }

    pub fn list(&self) -> Vec<Self> {
        let part = |value| Self { value, ..*self };
        match self.value {
            Value::Cell(cell) if self.is_whole_name(cell) => vec![*self],
            Value::Cell(_) if self.is_object() => {
                self.checked_json().map(|json| part(Value::Json(json))).into_iter().collect()
            }
            Value::Cell(cell) if !cell.trim_start().starts_with('[') => {
                let separator = SEPARATORS.into_iter().find(|&separator| cell.contains(separator));
                let parts = cell.split([separator.unwrap_or(';'), '\n']).map(str::trim);
                parts.filter(|text| !text.is_empty()).map(Value::Cell).map(part).collect()
            }
            _ => {
                let elements = self.checked_json().and_then(|json| {
                    json::elements(json).ok().or_else(|| self.wrong_type("a list, in [ ]"))
                });
                elements.into_iter().flatten().map(Value::Json).map(part).collect()
            }
        }
    }

    /// What `read` makes of each entry of its list.
    pub fn each<T>(&self, read: impl FnMut(&Self) -> Option<T>) -> Vec<T> {
        let entries = self.list();
        // Collecting through a filter would leave spare room in each of a million lists.
        let mut values = Vec::with_capacity(entries.len());
        values.extend(entries.iter().filter_map(read));
        values
    }

    pub fn texts(&self) -> Vec<String> {
        let parts = match self.value {
            Value::Cell(cell) if !cell.trim_start().starts_with('[') => vec![*self],
            _ => self.list(),
        };
        parts.iter().filter_map(Self::text).map(Cow::into_owned).collect()
    }

    pub fn is_object(&self) -> bool {
        self.value.written().starts_with('{') && !matches!(self.value, Value::Text(_))
    }

    /// An object whose keys are data. A key may repeat.
    pub fn map(&self) -> Vec<(Name, Self)> {
        let entry = |(key, json): (Cow<str>, _)| {
            (model::name(&key), Self { value: Value::Json(json), ..*self })
        };
        self.object().into_iter().flatten().map(entry).collect()
    }

    /// The value exactly as written, as JSON. A cell that is not JSON becomes a string.
    pub fn raw(&self) -> Cow<'a, str> {
        match self.value {
            Value::Json(json) => json.into(),
            Value::Cell(cell) if cell.starts_with(['[', '{']) && json::check(cell).is_ok() => {
                cell.into()
            }
            Value::Cell(text) | Value::Text(text) => {
                serde_json::Value::from(text).to_string().into()
            }
        }
    }

    pub fn origin(&self) -> Origin {
        Origin::new(&self.context.file, self.line())
    }

    /// Puts the record in error. `complaint` follows the field's name: "is empty; ...".
    pub fn error(&self, complaint: impl Display) {
        self.context.report(self.origin().error(self.about(complaint)));
    }

    pub fn warning(&self, complaint: impl Display) {
        self.context.report(self.origin().warning(self.about(complaint)));
    }

    pub(super) fn object(&self) -> Option<json::Entries<'a>> {
        json::entries(self.checked_json()?).ok().or_else(|| self.wrong_type("an object, in { }"))
    }

    fn about(&self, complaint: impl Display) -> String {
        format!("{} {complaint}", self.context.describe(self.key))
    }

    pub(super) fn line(&self) -> u32 {
        let lines = self.context.lines;
        lines.and_then(|lines| lines.line_of(self.value.written())).unwrap_or(self.record_line)
    }

    fn checked_json(&self) -> Option<&'a str> {
        let written = self.value.written();
        if matches!(self.value, Value::Cell(_))
            && let Err(error) = json::check(written)
        {
            self.error(format!("is not valid JSON: {}", json::cause(&error)));
            return None;
        }
        Some(written)
    }

    fn is_whole_name(&self, cell: &str) -> bool {
        let names = &self.context.background.whole_names;
        !names.is_empty()
            && (names.contains(&model::name(cell))
                || matches!(Principal::parse(cell),
                    Principal::User(name) | Principal::Group(name) if names.contains(&name)))
    }

    fn parsed<T>(&self, parse: impl Fn(&str) -> Result<T, DateError>) -> Option<T> {
        let text = self.value.scalar().or_else(|| self.wrong_type("a date"))?;
        if text.trim().is_empty() {
            return None;
        }
        parse(&text).map_err(|why| self.error(format!("cannot be read: {why}"))).ok()
    }

    fn wrong_type<T>(&self, wanted: &str) -> Option<T> {
        let written = self.value.written();
        let start = &written[..written.floor_char_boundary(60)];
        let rest = if start.len() < written.len() { "..." } else { "" };
        self.error(format!("should be {wanted}, not {start}{rest}"));
        None
    }
}

impl<'a> Value<'a> {
    pub fn written(self) -> &'a str {
        match self {
            Self::Json(json) => json,
            Self::Cell(text) | Self::Text(text) => text.trim(),
        }
    }

    pub fn same_as(self, other: Self) -> bool {
        if let (Some(one), Some(two)) = (self.scalar(), other.scalar()) {
            return model::name(self.plain(&one)) == model::name(other.plain(&two));
        }
        // Parsed values hide repeated keys, and bare letters hide spaces in strings: compare both.
        let letters = |value: Self| value.written().chars().filter(|c| !c.is_whitespace());
        let parsed = |value: Self| serde_json::from_str::<serde_json::Value>(value.written()).ok();
        letters(self).eq(letters(other)) && parsed(self) == parsed(other)
    }

    /// A string, a number or a cell, as text.
    fn scalar(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Json(json) => json::scalar(json),
            Self::Cell(text) | Self::Text(text) => Some(text.into()),
        }
    }

    /// `3.0` is `3`, unless it was written as a string.
    fn plain(self, text: &str) -> &str {
        match self {
            Self::Json(json) if json.starts_with('"') => text,
            Self::Text(_) => text,
            _ => whole(text.trim()),
        }
    }
}
