//! One saved API reply: its pages, and their entries with the line of each.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::fields::{FieldJudge, strange_field};
use super::{Bearing, FileKind};
use crate::model::{Name, Origin, Problem, name};
use crate::sources::table::JsonFile;
use crate::sources::table::json::{Opened, complaint};
use crate::sources::{File, parse_time};

/// A reply's fields, other than its list.
pub type Head = Value;

pub struct Page<T> {
    pub head: Head,
    pub entries: Vec<(T, Origin)>,
    /// The records in error, each with its id if it has one.
    pub rejected: Vec<(Option<Name>, Arc<Problem>)>,
}

/// An id, which is a number in one reply and text in another.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Id(pub Name);

#[derive(Debug, Clone, Copy)]
pub struct Time(pub Timestamp);

const REMEDY: &str = "fetch it again";

/// The pages in a file: one, or several saved one after another.
pub fn pages<T: DeserializeOwned>(
    file: &File,
    kind: FileKind,
    judge: &FieldJudge,
) -> Result<Vec<Page<T>>, Problem> {
    let json = JsonFile::read(file, REMEDY)?;
    let page = |reply: Result<Opened, Problem>| {
        let reply = reply?;
        let head = head_of(file, &reply)?;
        let records = match (reply.list, head.get("kind")) {
            (Some(list), _) => list,
            (None, said) if kind.alone && (said.is_none() || head.get(kind.id).is_some()) => {
                vec![reply.text]
            }
            // A reply that says its kind may leave an empty list out.
            (None, Some(_)) => Vec::new(),
            (None, None) => {
                return Err(file
                    .origin()
                    .error(format!("this reply has no {:?} list; {REMEDY}", kind.list)));
            }
        };
        let mut page =
            Page { head, entries: Vec::with_capacity(records.len()), rejected: Vec::new() };
        for record in records {
            let origin = json.origin_of(record);
            match (kind.bearing == Bearing::Access).then(|| judge.strange_in(record)).flatten() {
                Some(field) => {
                    let problem = Arc::new(strange_field(&field, &file.origin()));
                    page.rejected.push((id_of(record, kind.id), problem));
                }
                None => page.add(record, kind.id, origin),
            }
        }
        Ok(page)
    };
    json.values(Some(kind.list)).map(page).collect()
}

/// Whether a file is JSON at all, and no server's error message.
pub fn check(file: &File) -> Result<(), Problem> {
    let json = JsonFile::read(file, REMEDY)?;
    json.values(None).take(1).try_for_each(|reply| head_of(file, &reply?).map(drop))
}

/// For `deserialize_with`: `null` is the same as an absent field.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// For `deserialize_with`, with `default`: an absent field is `None`, and `null` is `Some(None)`.
pub fn stated<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

/// Fails for a server's error message, which stands in place of the list.
fn head_of(file: &File, reply: &Opened) -> Result<Head, Problem> {
    const MESSAGES: [&str; 5] =
        ["/error/message", "/errorMessages/0", "/errors/0/title", "/error", "/message"];
    let mut head = Head::Null;
    for (key, value) in &reply.fields {
        head[&**key] = serde_json::from_str(value).map_err(|error| {
            file.origin().error(format!("{key:?} cannot be read: {}; {REMEDY}", complaint(&error)))
        })?;
    }
    match MESSAGES.iter().find_map(|path| head.pointer(path)?.as_str()) {
        Some(said) if reply.list.is_none() => Err(file.origin().error(format!(
            "the server answered with an error ({said}); {REMEDY} with more rights"
        ))),
        _ => Ok(head),
    }
}

fn id_of(record: &str, key: &str) -> Option<Name> {
    let fields = serde_json::from_str::<Value>(record).ok()?;
    Id::deserialize(&fields[key]).ok().map(|id| id.0)
}

impl<T: DeserializeOwned> Page<T> {
    fn add(&mut self, record: &str, id_key: &str, origin: Origin) {
        match serde_json::from_str(record) {
            Ok(entry) => self.entries.push((entry, origin)),
            Err(error) => {
                let id = id_of(record, id_key);
                let place = Origin {
                    line: origin.line.map(|line| line + error.line().max(1) as u32 - 1),
                    ..origin
                };
                let what = id.as_ref().map_or("a record".into(), |id| format!("{id:?}"));
                let problem =
                    place.error(format!("{what} cannot be read: {}; {REMEDY}", complaint(&error)));
                self.rejected.push((id, Arc::new(problem)));
            }
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self::default())
    }
}

impl Visitor<'_> for Id {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an id")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        let id = name(text);
        if id.is_empty() { Err(E::custom("an id is empty")) } else { Ok(Self(id)) }
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(smol_str::format_smolstr!("{number}")))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        text.parse().or_else(|_| parse_time(&text)).map(Self).map_err(de::Error::custom)
    }
}
