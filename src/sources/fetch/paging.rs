//! A list that is wanted, and how to get from one of its pages to the next.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::FetchError;

/// The request for one page. With a body it is a query by POST.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub url: String,
    pub body: Option<Value>,
    /// How many entries came before, where the API pages by position.
    pub seen: u64,
}

/// `None` after the last page.
pub type Following = Result<Option<Cursor>, FetchError>;

/// It fails for a reply that is no page of such a list, so that none is taken for an empty one.
pub type Pager = fn(&Value, &Cursor) -> Following;

pub struct WantedList {
    /// For a gap: "the members of the group Legal".
    pub what: String,
    /// Within the export.
    pub file: String,
    pub first: Cursor,
    pub pager: Pager,
    /// Fields that are never saved, as dotted paths. A list on the way is gone through.
    pub dropped: &'static [&'static str],
    /// The field by which a page admits that the server left entries out.
    pub partial_if: Option<&'static str>,
    /// Asks for what has changed since the last export's copy, which these pages are added to.
    pub changes: Option<Cursor>,
    /// The value of a `Prefer` header.
    pub prefer: Option<&'static str>,
    /// Whether its entries are the steps of the stage that is under way.
    pub is_the_stage: bool,
    /// What to do if it is refused.
    pub remedy: &'static str,
}

/// The folder for lists that only steer the fetch. Readers pass over hidden folders.
pub const HIDDEN: &str = ".lists";

impl WantedList {
    pub fn new(
        what: impl Into<String>,
        file: impl Into<String>,
        url: String,
        pager: Pager,
    ) -> Self {
        Self {
            what: what.into(),
            file: file.into(),
            first: Cursor::at(url),
            pager,
            dropped: &[],
            partial_if: None,
            changes: None,
            prefer: None,
            is_the_stage: false,
            remedy: "Give the sign-in the right to read it, and fetch again.",
        }
    }

    /// The records of an index, which are asked for by POST.
    pub fn of_query(mut self, body: Value) -> Self {
        (self.first.body, self.is_the_stage) = (Some(body), true);
        self
    }
}

impl Cursor {
    pub fn at(url: String) -> Self {
        Self { url, body: None, seen: 0 }
    }

    /// The same request, with this parameter in place of any that it had.
    pub fn with(&self, key: &str, value: impl ToString) -> Self {
        let (path, query) = self.url.split_once('?').unwrap_or((&self.url, ""));
        let is_kept = |pair: &&str| !pair.is_empty() && pair.split('=').next() != Some(key);
        let kept: String = query.split('&').filter(is_kept).flat_map(|it| [it, "&"]).collect();
        let url = format!("{path}?{kept}{key}={}", escaped(&value.to_string()));
        Self { url, ..self.clone() }
    }
}

/// For a reply that is not paged.
pub fn one_reply(_: &Value, _: &Cursor) -> Following {
    Ok(None)
}

pub fn list_in<'a>(page: &'a Value, pointer: &str) -> Result<&'a [Value], FetchError> {
    let list = page.pointer(pointer).and_then(Value::as_array);
    list.map(Vec::as_slice).ok_or(FetchError::Unexpected)
}

/// Empty if it is no list.
pub fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Text or a number, and never empty.
pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => Some(number.to_string()),
        value => value.as_str().filter(|text| !text.is_empty()).map(Into::into),
    }
}

/// As one segment of a path, or one value of a query.
pub fn escaped(text: &str) -> String {
    percent_encoded(text, |_, byte| b"-._~!,@".contains(&byte))
}

/// An id as the name of a file, which cannot lead out of its folder or be hidden.
pub fn file_name(id: &str) -> String {
    percent_encoded(id, |at, byte| b"-_!,@+='".contains(&byte) || (byte == b'.' && at > 0))
}

fn percent_encoded(text: &str, is_kept: impl Fn(usize, u8) -> bool) -> String {
    let mut encoded = String::with_capacity(text.len());
    for (at, byte) in text.bytes().enumerate() {
        if byte.is_ascii_alphanumeric() || is_kept(at, byte) {
            encoded.push(byte.into());
        } else {
            encoded.push_str(&format!("%{byte:02X}"));
        }
    }
    encoded
}

/// Removes a dotted path, and says whether it was there. A key may itself hold dots.
pub fn drop_field(value: &mut Value, path: &str) -> bool {
    match value {
        Value::Array(list) => {
            list.iter_mut().filter_map(|it| drop_field(it, path).then_some(())).count() > 0
        }
        Value::Object(fields) => {
            fields.shift_remove(path).is_some()
                || path.split_once('.').is_some_and(|(first, rest)| {
                    fields.get_mut(first).is_some_and(|inner| drop_field(inner, rest))
                })
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_from_a_server_stays_inside_its_folder() {
        assert_eq!(file_name("../..\\c:x"), "%2E.%2F..%5Cc%3Ax");
        assert_eq!(file_name("o'neil+a@acme.test"), "o'neil+a@acme.test");
    }
}
