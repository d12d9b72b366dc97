//! JSON taken apart one level at a time. Parts stay slices of the source, so repeated keys survive,
//! numbers keep their digits, each part knows its line and nothing recurses.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::model::{Origin, Problem};
use crate::sources::File;

/// An object's keys, each with its value as JSON text, in the order written.
pub type Entries<'a> = Vec<(Cow<'a, str>, &'a str)>;

/// Finds the line of any slice of one text.
pub struct LineIndex<'a> {
    text: &'a str,
    breaks: Vec<usize>,
}

pub fn entries(json: &str) -> serde_json::Result<Entries<'_>> {
    serde_json::from_str(json).map(|Object(entries)| entries)
}

pub fn elements(json: &str) -> serde_json::Result<Vec<&str>> {
    let elements: Vec<&RawValue> = serde_json::from_str(json)?;
    Ok(elements.into_iter().map(RawValue::get).collect())
}

/// The values of an exported file, one after another or in arrays.
pub fn sequence<'a>(file: &File, text: &'a str) -> impl Iterator<Item = Result<&'a str, Problem>> {
    serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().flat_map(|value| match value
        .map(RawValue::get)
    {
        Ok(value) => elements(value).unwrap_or_else(|_| vec![value]).into_iter().map(Ok).collect(),
        Err(error) => vec![Err(invalid(file, &error, "export it again"))],
    })
}

/// The content of `json`, which is valid JSON, if it is a string.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str(json).ok().map(Cow::Owned)
    } else {
        Some(inner.into())
    }
}

/// A string's content, or a number as written.
pub fn scalar(json: &str) -> Option<Cow<'_, str>> {
    let is_number = json.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    if is_number { Some(json.into()) } else { string(json) }
}

pub fn check(json: &str) -> serde_json::Result<()> {
    serde_json::from_str(json).map(|IgnoredAny| ())
}

/// The text of a file as valid JSON. Trailing commas are forgiven.
pub fn checked(file: &File) -> Result<String, Problem> {
    let text = file.text()?;
    if check(&text).is_ok() {
        return Ok(text);
    }
    let text = without_trailing_commas(&text);
    let Err(error) = check(&text) else { return Ok(text) };
    let remedy = match text.trim_start().chars().next() {
        None => "write [] for an empty table",
        Some('{') if error.to_string().starts_with("trailing characters") => {
            "if it holds one record a line, name it .jsonl"
        }
        _ if error.is_eof() => "the file seems to be cut short",
        _ => "correct it there",
    };
    Err(invalid(file, &error, remedy))
}

fn invalid(file: &File, error: &serde_json::Error, remedy: &str) -> Problem {
    let origin = Origin::new(&file.name, error.line() as u32);
    origin.error(format!("not valid JSON: {}; {remedy}", cause(error)))
}

/// What is wrong and in which column. The caller knows the line.
pub fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let what = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what);
    format!("{what} at column {}", error.column())
}

/// Blanks each comma that stands between a value and a closing bracket.
pub fn without_trailing_commas(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let (mut in_string, mut escaped, mut previous) = (false, false, ' ');
    for (at, c) in json.char_indices() {
        let is_trailing = !in_string
            && c == ','
            && !matches!(previous, '[' | '{' | ',')
            && json[at + 1..].trim_start().starts_with([']', '}']);
        mended.push(if is_trailing { ' ' } else { c });
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
        previous = if c.is_whitespace() { previous } else { c };
    }
    mended
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, breaks: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    /// `None` if `part` is not a slice of the text.
    pub fn line_of(&self, part: &str) -> Option<u32> {
        let offset = part.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (offset < self.text.len())
            .then(|| self.breaks.partition_point(|&at| at < offset) as u32 + 1)
    }
}

struct Object<'a>(Entries<'a>);

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(8)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
