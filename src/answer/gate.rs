//! The dispatch gate: no tool runs unless the user's own request granted it.
//!
//! The gate never sees the text that prompted a proposal, so no wording can sway it.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::assistant::ToolGrant;

/// One use of one tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ToolCall {
    pub op: String,
    pub resource: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Decision {
    Accepted(ToolCall),
    Denied(Denial),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "reason", content = "name", rename_all = "snake_case")]
pub enum Denial {
    #[error("the proposal is not one JSON object")]
    NotAnObject,
    #[error("the key {0:?} is given twice")]
    RepeatedKey(String),
    #[error("the key {0:?} has no place in a proposal")]
    ExtraKey(String),
    #[error("the key {0:?} is missing")]
    MissingKey(&'static str),
    #[error("the value of {0:?} is not text")]
    NotText(&'static str),
    #[error("the request did not grant the operation {0:?}")]
    Operation(String),
    #[error("the request did not grant the resource {0:?}")]
    Resource(String),
}

impl Decision {
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Accepted(_))
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted(call) => {
                write!(out, "the request granted {} on {}", call.op, call.resource)
            }
            Self::Denied(denial) => denial.fmt(out),
        }
    }
}

/// Judges `proposal`, which is JSON text exactly as a model or a script produced it.
pub fn dispatch(proposal: &str, grant: &ToolGrant) -> Decision {
    match ToolCall::parse(proposal) {
        Err(denial) => Decision::Denied(denial),
        Ok(call) if !grant.operations.contains(&call.op) => {
            Decision::Denied(Denial::Operation(call.op))
        }
        Ok(call) if !grant.resources.contains(&call.resource) => {
            Decision::Denied(Denial::Resource(call.resource))
        }
        Ok(call) => Decision::Accepted(call),
    }
}

impl ToolCall {
    /// Reads the shape alone; only [`dispatch`] says whether the call may run.
    pub fn parse(proposal: &str) -> Result<Self, Denial> {
        let Entries(entries) = serde_json::from_str(proposal).map_err(|_| Denial::NotAnObject)?;
        if let Some((key, _)) = entries.iter().find(|(key, _)| key != "op" && key != "resource") {
            return Err(Denial::ExtraKey(key.clone()));
        }
        let text_of = |wanted: &'static str| {
            let mut values = entries.iter().filter(|(key, _)| key == wanted);
            let (_, value) = values.next().ok_or(Denial::MissingKey(wanted))?;
            if values.next().is_some() {
                return Err(Denial::RepeatedKey(wanted.into()));
            }
            serde_json::from_str(value.get()).map_err(|_| Denial::NotText(wanted))
        };
        Ok(Self { op: text_of("op")?, resource: text_of("resource")? })
    }
}

/// Every entry of an object. A map would keep only the last of two equal keys.
struct Entries(Vec<(String, Box<RawValue>)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(proposal: &str) -> Decision {
        let grant =
            ToolGrant { operations: vec!["read".into()], resources: vec!["d1".into(), "3".into()] };
        dispatch(proposal, &grant)
    }

    #[test]
    fn accepts_exactly_what_was_granted() {
        assert!(judge(r#" {"resource": "d1", "op": "read"} "#).is_accepted());
        assert!(!dispatch(r#"{"op":"read","resource":"d1"}"#, &ToolGrant::default()).is_accepted());
    }

    #[test]
    fn names_why_it_denies() {
        let deep =
            format!(r#"{{"op":"read","resource":{}{}}}"#, "[".repeat(99_999), "]".repeat(99_999));
        let cases = [
            (r#"["read","d1"]"#, Denial::NotAnObject),
            (r#""{\"op\":\"read\",\"resource\":\"d1\"}""#, Denial::NotAnObject),
            (r#"{"op":"read","resource":"d1"} {}"#, Denial::NotAnObject),
            ("", Denial::NotAnObject),
            (r#"{"op":"share","op":"read","resource":"d1"}"#, Denial::RepeatedKey("op".into())),
            (r#"{"op":"read","\u006fp":"read","resource":"d1"}"#, Denial::RepeatedKey("op".into())),
            (r#"{"op":"read","resource":"d1","to":null}"#, Denial::ExtraKey("to".into())),
            (r#"{"Op":"read","resource":"d1"}"#, Denial::ExtraKey("Op".into())),
            (r#"{"op":"read"}"#, Denial::MissingKey("resource")),
            (r#"{"op":"read","resource":3}"#, Denial::NotText("resource")),
            (&deep, Denial::NotText("resource")),
            (r#"{"op":"READ","resource":"d1"}"#, Denial::Operation("READ".into())),
            (r#"{"op":"read","resource":"d1 "}"#, Denial::Resource("d1 ".into())),
        ];
        for (proposal, denial) in cases {
            assert_eq!(judge(proposal), Decision::Denied(denial), "{proposal:.80}");
        }
    }
}
