//! YAML and JSON as a tree whose texts borrow from the file, which is how each knows its line.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::text::PolicyText;
use crate::model::rulebook::RequestContext;
use crate::model::{Origin, Problem};
use crate::sources::limits;
use crate::support::near_miss;

#[derive(Clone)]
pub enum Datum<'a> {
    Null,
    Flag(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Vec<Datum<'a>>),
    Map(Vec<(Cow<'a, str>, Datum<'a>)>),
}

/// A value, with the means to say where it is.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub source: &'a PolicyText,
    pub datum: &'a Datum<'a>,
    /// A slice of the file at or just before the value.
    anchor: &'a str,
    key: &'a str,
}

impl<'a> Datum<'a> {
    /// As JSON if the file is named so, and else as YAML.
    pub fn parse(source: &'a PolicyText) -> Result<Self, Problem> {
        if source.file.to_lowercase().ends_with(".json") {
            return Self::json(source, &source.text);
        }
        let brackets = source.text.bytes().filter(|byte| b"[]{}".contains(byte));
        limits::check_depth(brackets.map(|byte| b"[{".contains(&byte)))
            .map_err(|why| source.error(why.to_string()))?;
        serde_norway::from_str(&source.text).map_err(|error| {
            let line = error.location().map(|it| source.line_at(it.index()));
            Origin { line, file: Some(source.file.clone()) }
                .error(format!("not valid YAML: {error}"))
        })
    }

    /// `text` is a slice of `source`.
    pub fn json(source: &PolicyText, text: &'a str) -> Result<Self, Problem> {
        serde_json::from_str(text).map_err(|error| {
            let line = source.line_of(text) + (error.line() as u32).saturating_sub(1);
            Origin::new(&source.file, line).error(format!("not valid JSON: {error}"))
        })
    }

    pub fn within(&'a self, source: &'a PolicyText) -> Spot<'a> {
        Spot { source, datum: self, anchor: &source.text, key: "the file" }.inner(self)
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Flag(flag) => Value::Bool(*flag),
            Self::Number(number) => Value::Number(number.clone()),
            Self::Text(text) => Value::String(text.to_string()),
            Self::List(list) => list.iter().map(Self::to_json).collect(),
            Self::Map(map) => map.iter().map(|(key, it)| (key.to_string(), it.to_json())).collect(),
        }
    }
}

impl<'a> Spot<'a> {
    pub fn line(self) -> u32 {
        self.source.line_of(self.anchor)
    }

    pub fn origin(self) -> Origin {
        self.source.at(self.anchor)
    }

    pub fn error(self, message: impl Into<String>) -> Problem {
        self.origin().error(message)
    }

    /// `None` if it is absent or null.
    pub fn get(self, key: &str) -> Option<Self> {
        let Datum::Map(map) = self.datum else { return None };
        let entry = map.iter().find(|it| it.0 == key && !matches!(it.1, Datum::Null))?;
        Some(self.entry(entry))
    }

    pub fn need(self, key: &str) -> Result<Self, Problem> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing here; add it")))
    }

    pub fn text(self) -> Result<&'a str, Problem> {
        match self.datum {
            Datum::Text(text) => Ok(text),
            _ => Err(self.mistyped("text")),
        }
    }

    /// The text under `key`, unless there is none or it is empty.
    pub fn text_of(self, key: &str) -> Result<Option<&'a str>, Problem> {
        Ok(self.get(key).map(Self::text).transpose()?.filter(|text| !text.is_empty()))
    }

    /// A text of many lines, each of which knows its place in the file.
    pub fn block(self) -> Result<PolicyText, Problem> {
        Ok(self.source.block(self.anchor, self.text()?))
    }

    pub fn flag(self) -> Result<bool, Problem> {
        match self.datum {
            Datum::Flag(flag) => Ok(*flag),
            _ => Err(self.mistyped("true or false")),
        }
    }

    pub fn list(self) -> Result<impl ExactSizeIterator<Item = Self>, Problem> {
        let list = match self.datum {
            Datum::List(list) => &list[..],
            Datum::Null => &[],
            _ => return Err(self.mistyped("a list")),
        };
        Ok(list.iter().map(move |datum| self.inner(datum)))
    }

    /// The list under `key`, which is empty if there is none.
    pub fn list_of(self, key: &str) -> Result<Vec<Self>, Problem> {
        self.get(key).map_or(Ok(Vec::new()), |list| Ok(list.list()?.collect()))
    }

    pub fn entries(self) -> Result<impl Iterator<Item = (&'a str, Self)>, Problem> {
        let map = match self.datum {
            Datum::Map(map) => &map[..],
            Datum::Null => &[],
            _ => return Err(self.mistyped("names with values")),
        };
        Ok(map.iter().map(move |entry| (&*entry.0, self.entry(entry))))
    }

    /// Refuses any other key: a misspelt `condition` would open access.
    pub fn only(self, known: &[&str]) -> Result<Self, Problem> {
        let Some((key, value)) = self.entries()?.find(|(key, _)| !known.contains(key)) else {
            return Ok(self);
        };
        let hint = Some(near_miss::hint(key, known.iter().copied())).filter(|it| !it.is_empty());
        let hint = hint.unwrap_or_else(|| format!("; use {}", known.join(", ")));
        Err(value.error(format!("`{key}` means nothing here{hint}")))
    }

    pub fn context(self) -> Result<RequestContext, Problem> {
        let Some(context) = self.get("context") else { return Ok(RequestContext::new()) };
        Ok(context.entries()?.map(|(key, value)| (key.into(), value.datum.to_json())).collect())
    }

    fn mistyped(self, wanted: &str) -> Problem {
        self.error(format!("{wanted} must stand here, in {}", self.key))
    }

    fn entry(self, (key, datum): &'a (Cow<'a, str>, Datum<'a>)) -> Self {
        let anchor = if let Cow::Borrowed(key) = key { key } else { self.anchor };
        Self { datum, anchor, key, ..self }
    }

    fn inner(self, datum: &'a Datum<'a>) -> Self {
        let first = match datum {
            Datum::Text(text) => Some(text),
            Datum::Map(map) => map.first().map(|entry| &entry.0),
            _ => None,
        };
        let anchor = if let Some(Cow::Borrowed(text)) = first { text } else { self.anchor };
        Self { datum, anchor, ..self }
    }
}

impl<'a> Deserialize<'a> for Datum<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DatumVisitor)
    }
}

struct DatumVisitor;

impl<'a> Visitor<'a> for DatumVisitor {
    type Value = Datum<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a text, a number, a list or names with values")
    }

    fn visit_unit<E>(self) -> Result<Datum<'a>, E> {
        Ok(Datum::Null)
    }

    fn visit_none<E>(self) -> Result<Datum<'a>, E> {
        Ok(Datum::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Datum<'a>, E> {
        Ok(Datum::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Datum<'a>, E> {
        Ok(Datum::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Datum<'a>, E> {
        Ok(Datum::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Datum<'a>, E> {
        Number::from_f64(number).map(Datum::Number).ok_or_else(|| E::custom("not a finite number"))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Datum<'a>, E> {
        Ok(Datum::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Datum<'a>, E> {
        Ok(Datum::Text(text.to_owned().into()))
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut items: S) -> Result<Datum<'a>, S::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Datum::List)
    }

    fn visit_map<M: MapAccess<'a>>(self, mut entries: M) -> Result<Datum<'a>, M::Error> {
        let (mut map, mut merged) = (Vec::new(), Vec::new());
        while let Some(entry) = entries.next_entry::<Datum, Datum>()? {
            match entry {
                (Datum::Text(key), Datum::List(maps)) if key == "<<" => merged.extend(maps),
                (Datum::Text(key), other) if key == "<<" => merged.push(other),
                (Datum::Text(key), value) => map.push((key, value)),
                (key, value) => map.push((key.to_json().to_string().into(), value)),
            }
        }
        if let Some(key) = repeated_key(&map) {
            return Err(de::Error::custom(format!("`{key}` is given twice")));
        }
        for other in merged {
            let Datum::Map(other) = other else {
                return Err(de::Error::custom("`<<` needs a map"));
            };
            let own: rustc_hash::FxHashSet<_> = map.iter().map(|it| it.0.clone()).collect();
            map.extend(other.into_iter().filter(|it| !own.contains(&it.0)));
        }
        Ok(Datum::Map(map))
    }
}

fn repeated_key<'m>(map: &'m [(Cow<str>, Datum)]) -> Option<&'m str> {
    const FEW: usize = 8;
    let mut seen = rustc_hash::FxHashSet::default();
    let repeats = |&(at, key): &(usize, &'m str)| match map.len() {
        ..FEW => map[..at].iter().any(|earlier| earlier.0 == key),
        _ => !seen.insert(key),
    };
    map.iter().map(|it| &*it.0).enumerate().find(repeats).map(|it| it.1)
}
