//! One saved API reply: its pages, and their entries with the line of each.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::{self, DeserializeOwned, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::{Name, Origin, Problem, name};
use crate::sources::files::File;
use crate::sources::parse_time;

/// A record in a vendor's list.
pub trait Entry: DeserializeOwned + Send {
    /// The key of the list in a reply. A reply may also be the bare list.
    const LIST: &'static str;
    /// The key that identifies a record, so that one in error can still be named.
    const ID: &'static str = "id";
    /// Whether a reply may be one record by itself.
    const ALONE: bool = false;

    /// What the list is about, if the reply says so itself; else its file name does.
    fn subject(_head: &Head) -> Option<Name> {
        None
    }
}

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

/// The pages in a file: one, or several saved one after another.
pub fn pages<T: Entry>(file: &File) -> Result<Vec<Page<T>>, Problem> {
    let text = file.text()?;
    let mut lines = LineCounter { file, text: &text, offset: 0, line: 1 };
    let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<Envelope<T>>();
    let (mut pages, mut start) = (Vec::new(), 0);
    while let Some(envelope) = stream.next() {
        let Envelope { head, list, .. } = envelope.map_err(|error| malformed(file, &error))?;
        let whole = text[start..stream.byte_offset()].trim_start();
        start = stream.byte_offset();
        let records = match list {
            Some(list) => list.into_iter().map(RawValue::get).collect(),
            None => {
                refusal(file, &head)?;
                match head.get("kind") {
                    kind if T::ALONE && (kind.is_none() || head.get(T::ID).is_some()) => {
                        vec![whole]
                    }
                    // Google leaves an empty list out.
                    Some(_) => Vec::new(),
                    None => {
                        let message =
                            format!("this reply has no {:?} list; fetch it again", T::LIST);
                        return Err(file.origin().error(message));
                    }
                }
            }
        };
        let mut page =
            Page { head, entries: Vec::with_capacity(records.len()), rejected: Vec::new() };
        for record in records {
            page.add(record, lines.origin_of(record));
        }
        pages.push(page);
    }
    if pages.is_empty() { Err(empty(file)) } else { Ok(pages) }
}

/// Whether a file is JSON at all, and no vendor's error message.
pub fn check(file: &File) -> Result<(), Problem> {
    let text = file.text()?;
    let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<Envelope<Unread>>();
    let first = stream.next().ok_or_else(|| empty(file))?;
    refusal(file, &first.map_err(|error| malformed(file, &error))?.head)
}

/// What serde says, without the position that it appends.
pub fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).into()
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

fn empty(file: &File) -> Problem {
    file.origin().error("the file is empty; fetch it again")
}

fn malformed(file: &File, error: &serde_json::Error) -> Problem {
    let what = if error.is_eof() {
        "the file is cut short".into()
    } else {
        format!("not a valid reply: {}", cause(error))
    };
    Origin::new(&file.name, error.line() as u32).error(format!("{what}; fetch it again"))
}

fn refusal(file: &File, head: &Head) -> Result<(), Problem> {
    const MESSAGES: [&str; 5] =
        ["/error/message", "/errorMessages/0", "/errors/0/title", "/error", "/message"];
    match MESSAGES.iter().find_map(|path| head.pointer(path)?.as_str()) {
        Some(said) => Err(file.origin().error(format!(
            "the server answered with an error ({said}); fetch it again with more rights"
        ))),
        None => Ok(()),
    }
}

impl<T: Entry> Page<T> {
    fn add(&mut self, record: &str, origin: Origin) {
        match serde_json::from_str(record) {
            Ok(entry) => self.entries.push((entry, origin)),
            Err(error) => {
                let fields = serde_json::from_str::<Value>(record).unwrap_or_default();
                let id = Id::deserialize(&fields[T::ID]).ok().map(|id| id.0);
                let place = Origin {
                    line: origin.line.map(|line| line + error.line().max(1) as u32 - 1),
                    ..origin
                };
                let what = id.as_ref().map_or("a record".into(), |id| format!("{id:?}"));
                let problem = place
                    .error(format!("{what} cannot be read: {}; fetch it again", cause(&error)));
                self.rejected.push((id, Arc::new(problem)));
            }
        }
    }
}

/// Finds the lines of slices of `text`, which must be asked for in order.
struct LineCounter<'a> {
    file: &'a File,
    text: &'a str,
    offset: usize,
    line: u32,
}

impl LineCounter<'_> {
    fn origin_of(&mut self, slice: &str) -> Origin {
        let offset = slice.as_ptr().addr() - self.text.as_ptr().addr();
        self.line += self.text[self.offset..offset].matches('\n').count() as u32;
        self.offset = offset;
        Origin::new(&self.file.name, self.line)
    }
}

struct Envelope<'a, T> {
    head: Head,
    list: Option<Vec<&'a RawValue>>,
    entry: PhantomData<T>,
}

#[derive(Deserialize)]
struct Unread(IgnoredAny);

impl Entry for Unread {
    const LIST: &'static str = "";
}

impl<'de, T: Entry> Deserialize<'de> for Envelope<'de, T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self { head: Value::Null, list: None, entry: PhantomData })
    }
}

impl<'de, T: Entry> Visitor<'de> for Envelope<'de, T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Ok(Self {
            list: Some(Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?),
            ..self
        })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(key) = object.next_key::<String>()? {
            if key != T::LIST {
                self.head[key] = object.next_value()?;
            } else if self.list.replace(object.next_value()?).is_some() {
                return Err(de::Error::duplicate_field(T::LIST));
            }
        }
        Ok(self)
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
