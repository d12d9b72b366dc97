//! The one vocabulary of change, for what-if and for scenarios.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Doc, Name, Principal, name, time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    AddMember {
        group: Name,
        member: Principal,
    },
    RemoveMember {
        group: Name,
        member: Principal,
    },
    /// A made-up person, as [`super::StandIn::parse`] reads them.
    AddPerson(Name),
    SetClearance {
        user: Name,
        clearance: bool,
    },
    SetActive {
        user: Name,
        active: bool,
    },
    Grant {
        doc: Name,
        who: Principal,
    },
    Revoke {
        doc: Name,
        who: Principal,
    },
    /// Of those whom its grants admit, only `who` keeps access.
    Restrict {
        doc: Name,
        who: Principal,
    },
    Deny {
        doc: Name,
        who: Principal,
    },
    LiftDeny {
        doc: Name,
        who: Principal,
    },
    SetConfidential {
        doc: Name,
        confidential: bool,
    },
    SetEffective {
        doc: Name,
        effective: Option<Timestamp>,
    },
    SetExpires {
        doc: Name,
        expires: Option<Timestamp>,
    },
    SetText {
        doc: Name,
        text: Box<str>,
        version: Option<Name>,
    },
    /// In a policy: a tuple as `doc:plan#viewer@user:anne`, or the text of a Cedar policy.
    AddTuple(Name),
    /// The same, but a Cedar policy goes by its id.
    RemoveTuple(Name),
    /// Adds the doc, or replaces the one with its id.
    PutDoc(Arc<Doc>),
    /// Deletes a doc with its chunks, or one chunk.
    Delete {
        item: Name,
    },
}

/// The fields that go with a verb, wherever they are written: a patch, a scenario or a form.
pub trait EditFields {
    type Error;

    fn text(&self, key: &'static str) -> Result<Box<str>, Self::Error>;
    fn flag(&self, key: &'static str) -> Result<bool, Self::Error>;
    /// `None` if it is empty.
    fn time(&self, key: &'static str) -> Result<Option<Timestamp>, Self::Error>;
    /// Like `time`, but a day lasts to its end.
    fn expiry(&self, key: &'static str) -> Result<Option<Timestamp>, Self::Error>;
    fn unknown_verb(&self, verb: &str) -> Self::Error;

    fn name(&self, key: &'static str) -> Result<Name, Self::Error> {
        Ok(name(&self.text(key)?))
    }

    fn version(&self) -> Option<Name> {
        None
    }
}

impl Edit {
    pub const VERBS: [&str; 17] = [
        "add_member",
        "remove_member",
        "add_person",
        "give_clearance",
        "withdraw_clearance",
        "activate",
        "deactivate",
        "grant",
        "revoke",
        "restrict",
        "deny",
        "lift_deny",
        "set_confidential",
        "set_effective",
        "set_expires",
        "set_text",
        "delete",
    ];

    /// Whether the names exist is for the knowledge base to say, when the edit is applied.
    pub fn parse<F: EditFields>(verb: &str, fields: &F) -> Result<Self, F::Error> {
        let [doc, user, group] = ["doc", "user", "group"].map(|key| move || fields.name(key));
        let who = || fields.name("who").map(|who| Principal::parse(&who));
        Ok(match verb {
            "add_member" => Self::AddMember { group: group()?, member: who()? },
            "remove_member" => Self::RemoveMember { group: group()?, member: who()? },
            "add_person" => Self::AddPerson(user()?),
            "give_clearance" => Self::SetClearance { user: user()?, clearance: true },
            "withdraw_clearance" => Self::SetClearance { user: user()?, clearance: false },
            "activate" => Self::SetActive { user: user()?, active: true },
            "deactivate" => Self::SetActive { user: user()?, active: false },
            "grant" => Self::Grant { doc: doc()?, who: who()? },
            "revoke" => Self::Revoke { doc: doc()?, who: who()? },
            "restrict" => Self::Restrict { doc: doc()?, who: who()? },
            "deny" => Self::Deny { doc: doc()?, who: who()? },
            "lift_deny" => Self::LiftDeny { doc: doc()?, who: who()? },
            "set_confidential" => {
                Self::SetConfidential { doc: doc()?, confidential: fields.flag("to")? }
            }
            "set_effective" => Self::SetEffective { doc: doc()?, effective: fields.time("to")? },
            "set_expires" => Self::SetExpires { doc: doc()?, expires: fields.expiry("to")? },
            "set_text" => {
                Self::SetText { doc: doc()?, text: fields.text("text")?, version: fields.version() }
            }
            "add_tuple" => Self::AddTuple(fields.name("tuple")?),
            "remove_tuple" => Self::RemoveTuple(fields.name("tuple")?),
            "delete" => Self::Delete { item: doc()? },
            _ => return Err(fields.unknown_verb(verb)),
        })
    }

    /// A permission edit as [`Self::parse`] reads it, with the verb under `do`.
    pub fn written(&self) -> Option<IndexMap<String, Value>> {
        let who = |who: &Principal| Some(("who", Value::from(who.to_string())));
        let to = |value: Value| Some(("to", value));
        let (verb, key, id, rest) = match self {
            Self::AddMember { group, member } => ("add_member", "group", group, who(member)),
            Self::RemoveMember { group, member } => ("remove_member", "group", group, who(member)),
            Self::AddPerson(user) => ("add_person", "user", user, None),
            Self::SetClearance { user, clearance: true } => ("give_clearance", "user", user, None),
            Self::SetClearance { user, .. } => ("withdraw_clearance", "user", user, None),
            Self::SetActive { user, active: true } => ("activate", "user", user, None),
            Self::SetActive { user, .. } => ("deactivate", "user", user, None),
            Self::Grant { doc, who: them } => ("grant", "doc", doc, who(them)),
            Self::Revoke { doc, who: them } => ("revoke", "doc", doc, who(them)),
            Self::Restrict { doc, who: them } => ("restrict", "doc", doc, who(them)),
            Self::Deny { doc, who: them } => ("deny", "doc", doc, who(them)),
            Self::LiftDeny { doc, who: them } => ("lift_deny", "doc", doc, who(them)),
            Self::SetConfidential { doc, confidential } => {
                ("set_confidential", "doc", doc, to((*confidential).into()))
            }
            Self::SetEffective { doc, effective } => {
                ("set_effective", "doc", doc, to(effective.map(time::show).into()))
            }
            Self::SetExpires { doc, expires } => {
                ("set_expires", "doc", doc, to(expires.map(time::show_expiry).into()))
            }
            Self::AddTuple(tuple) => ("add_tuple", "tuple", tuple, None),
            Self::RemoveTuple(tuple) => ("remove_tuple", "tuple", tuple, None),
            Self::SetText { .. } | Self::PutDoc(_) | Self::Delete { .. } => return None,
        };
        let fields = [("do", Value::from(verb)), (key, id.as_str().into())].into_iter().chain(rest);
        Some(fields.map(|(key, value)| (key.into(), value)).collect())
    }
}

/// An instruction, as a to-do list would give it.
impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AddMember { group, member } => write!(f, "add {member} to {group}"),
            Self::RemoveMember { group, member } => write!(f, "remove {member} from {group}"),
            Self::AddPerson(user) => write!(f, "add the made-up person {user}"),
            Self::SetClearance { user, clearance: true } => write!(f, "give {user} clearance"),
            Self::SetClearance { user, clearance: false } => {
                write!(f, "withdraw the clearance of {user}")
            }
            Self::SetActive { user, active: true } => write!(f, "activate {user}"),
            Self::SetActive { user, active: false } => write!(f, "deactivate {user}"),
            Self::Grant { doc, who } => write!(f, "allow {who} on {doc}"),
            Self::Revoke { doc, who } => write!(f, "revoke the grant to {who} on {doc}"),
            Self::Restrict { doc, who } => write!(f, "restrict {doc} to {who}"),
            Self::Deny { doc, who } => write!(f, "deny {who} on {doc}"),
            Self::LiftDeny { doc, who } => write!(f, "lift the deny of {who} on {doc}"),
            Self::SetConfidential { doc, confidential: true } => {
                write!(f, "mark {doc} confidential")
            }
            Self::SetConfidential { doc, confidential: false } => {
                write!(f, "mark {doc} not confidential")
            }
            Self::SetEffective { doc, effective: Some(from) } => {
                write!(f, "make {doc} effective {}", time::show(*from))
            }
            Self::SetEffective { doc, effective: None } => {
                write!(f, "remove the start date of {doc}")
            }
            Self::SetExpires { doc, expires: Some(end) } => {
                write!(f, "let {doc} expire {}", time::show_expiry(*end))
            }
            Self::SetExpires { doc, expires: None } => write!(f, "remove the expiry of {doc}"),
            Self::SetText { doc, .. } => write!(f, "change the text of {doc}"),
            Self::AddTuple(tuple) => write!(f, "add {tuple}"),
            Self::RemoveTuple(tuple) => write!(f, "remove {tuple}"),
            Self::PutDoc(doc) => write!(f, "add {}", doc.id),
            Self::Delete { item } => write!(f, "delete {item}"),
        }
    }
}
