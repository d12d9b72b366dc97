//! One JSON object, written field by field in the order given.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::model::Flaw;

/// A field that has its default value is left out.
#[derive(Default)]
pub struct Object {
    fields: Vec<u8>,
}

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn field(mut self, key: &str, value: impl Serialize) -> Self {
        self.fields.push(if self.fields.is_empty() { b'{' } else { b',' });
        self.append(key);
        self.fields.push(b':');
        self.append(value);
        self
    }

    pub fn optional(self, key: &str, value: Option<impl Serialize>) -> Self {
        value.into_iter().fold(self, |object, value| object.field(key, value))
    }

    pub fn list(self, key: &str, values: impl IntoIterator<Item = impl Serialize>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        self.optional(key, (!values.is_empty()).then_some(values))
    }

    pub fn flag(self, key: &str, value: bool, default: bool) -> Self {
        self.optional(key, (value != default).then_some(value))
    }

    /// Keeps a record in error when it is read back.
    pub fn flaw(self, flaw: &Flaw) -> Self {
        self.optional("unresolved", flaw.as_ref().map(|problem| &problem.message))
    }

    pub fn to_json(&self) -> String {
        let fields = String::from_utf8_lossy(&self.fields);
        if fields.is_empty() { "{}".into() } else { format!("{fields}}}") }
    }

    fn append(&mut self, value: impl Serialize) {
        serde_json::to_writer(&mut self.fields, &value).expect("model values are valid JSON");
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = RawValue::from_string(self.to_json()).map_err(serde::ser::Error::custom)?;
        json.serialize(serializer)
    }
}
