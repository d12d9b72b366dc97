//! JSON taken apart one level at a time. Parts stay slices of the source, so repeated keys survive,
//! numbers keep their digits, each part knows its line and nothing recurses.

use std::borrow::Cow;
use std::fmt;

use jsonc_parser::Scanner;
use jsonc_parser::tokens::Token;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// An object's keys, each with its value as JSON text, in the order written.
pub type Entries<'a> = Vec<(Cow<'a, str>, &'a str)>;

/// An object or an array, taken apart.
#[derive(Default)]
pub struct Opened<'a> {
    pub text: &'a str,
    /// An object's fields, other than the list that was asked for.
    pub fields: Entries<'a>,
    /// An array's elements, or those of the list that was asked for.
    pub list: Option<Vec<&'a str>>,
}

/// The first value of `json`, in one pass, with the list under `list_key` taken apart too.
pub fn open<'a>(json: &'a str, list_key: Option<&'static str>) -> serde_json::Result<Opened<'a>> {
    let mut input = serde_json::Deserializer::from_str(json);
    let opened = input.deserialize_any(Opener { list_key })?;
    Ok(Opened { text: &json[..input.into_iter::<IgnoredAny>().byte_offset()], ..opened })
}

pub fn entries(json: &str) -> serde_json::Result<Entries<'_>> {
    let mut input = serde_json::Deserializer::from_str(json);
    let opened = input.deserialize_map(Opener { list_key: None })?;
    input.end().map(|()| opened.fields)
}

pub fn elements(json: &str) -> serde_json::Result<Vec<&str>> {
    serde_json::from_str(json).map(as_texts)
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

/// What is wrong and in which column. The caller knows the line.
pub fn cause(error: &serde_json::Error) -> String {
    format!("{} at column {}", complaint(error), error.column())
}

/// What serde says, without the position that it appends.
pub fn complaint(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what).into()
}

/// `json` with spaces for its comments and trailing commas, so that all else keeps its place.
pub fn strict(json: &str) -> String {
    let (mut bytes, mut scanner) =
        (json.as_bytes().to_vec(), Scanner::new(json, &Default::default()));
    let (mut follows_value, mut comma) = (false, 0..0);
    while let Ok(Some(token)) = scanner.scan() {
        let span = scanner.token_start()..scanner.token_end();
        if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            bytes[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            continue;
        } else if matches!(token, Token::CloseBrace | Token::CloseBracket) {
            bytes[comma].fill(b' ');
        }
        comma = if follows_value && token == Token::Comma { span } else { 0..0 };
        follows_value = !matches!(token, Token::OpenBrace | Token::OpenBracket | Token::Comma);
    }
    String::from_utf8(bytes).unwrap_or_else(|_| json.into())
}

fn as_texts(values: Vec<&RawValue>) -> Vec<&str> {
    values.into_iter().map(RawValue::get).collect()
}

struct Opener {
    list_key: Option<&'static str>,
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Opener {
    type Value = Opened<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("records, in { } or [ ]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        let list = de::Deserialize::deserialize(de::value::SeqAccessDeserializer::new(list))?;
        Ok(Opened { list: Some(as_texts(list)), ..Opened::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut opened = Opened { fields: Vec::with_capacity(8), ..Opened::default() };
        while let Some(Key(key)) = map.next_key()? {
            let Some(list_key) = self.list_key.filter(|&list_key| key == list_key) else {
                opened.fields.push((key, map.next_value::<&RawValue>()?.get()));
                continue;
            };
            if opened.list.replace(as_texts(map.next_value()?)).is_some() {
                return Err(de::Error::duplicate_field(list_key));
            }
        }
        Ok(opened)
    }
}
