//! Who a rule names, and how rules combine.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Flaw, Name, Origin, caseless, name};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Principal {
    Everyone,
    /// By id, e-mail address or alias.
    User(Name),
    Group(Name),
    /// Lowercase.
    Domain(Name),
}

/// A principal and the place that names it: a group member or a `deny` entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub who: Principal,
    pub origin: Origin,
}

/// One `allow` entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub who: Principal,
    /// The first instant out of force.
    pub expires: Option<Timestamp>,
    /// Opens by link, and never turns up in search.
    pub link_only: bool,
    /// People outside the users table get in too.
    pub public: bool,
    /// The source's own words for it, which Why repeats: "owner", "member of #pay".
    pub note: Option<Name>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    Grant(Grant),
    /// Empty is nobody.
    Any(Vec<Rule>),
    All(Vec<Rule>),
    Not(Box<Rule>),
    /// The [`NamedRule`] with this id.
    Ref(Name),
    /// Nobody can tell, for this reason.
    Unknown(Name),
    /// The same as `rule`, with the source's own words for it: "restricted on parent page Pay".
    Noted {
        note: Name,
        rule: Box<Rule>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedRule {
    pub id: Name,
    pub name: Option<Name>,
    pub rule: Rule,
    pub origin: Origin,
    pub flaw: Flaw,
}

impl Principal {
    /// Any text is a principal: without a known prefix it is a group's id.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let has = |prefix: &str, wanted: &str| prefix.trim_end().eq_ignore_ascii_case(wanted);
        match text.split_once(':') {
            Some((prefix, rest)) if has(prefix, "user") => Self::User(name(rest)),
            Some((prefix, rest)) if has(prefix, "group") => Self::Group(name(rest)),
            Some((prefix, rest)) if has(prefix, "domain") => Self::Domain(caseless(rest)),
            _ if text == "*" => Self::Everyone,
            _ => Self::Group(name(text)),
        }
    }
}

/// The spelling that [`Principal::parse`] reads back.
impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => f.write_str("*"),
            Self::User(name) => write!(f, "user:{name}"),
            Self::Group(id) if id == "*" || id.contains(':') => write!(f, "group:{id}"),
            Self::Group(id) => f.write_str(id),
            Self::Domain(domain) => write!(f, "domain:{domain}"),
        }
    }
}

impl From<Principal> for Mention {
    fn from(who: Principal) -> Self {
        Self { who, origin: Origin::default() }
    }
}

impl Grant {
    /// Whether it lets in someone of whom nothing is known. One for a domain takes an address there.
    pub fn admits_anyone(&self) -> bool {
        self.public && !matches!(self.who, Principal::Domain(_))
    }
}

impl From<Principal> for Grant {
    fn from(who: Principal) -> Self {
        Self {
            who,
            expires: None,
            link_only: false,
            public: false,
            note: None,
            origin: Origin::default(),
        }
    }
}

impl From<Principal> for Rule {
    fn from(who: Principal) -> Self {
        Self::Grant(who.into())
    }
}

impl Rule {
    pub fn noted(self, note: impl Into<Name>) -> Self {
        Self::Noted { note: note.into(), rule: Box::new(self) }
    }

    pub fn parts(&self) -> &[Rule] {
        match self {
            Self::Any(parts) | Self::All(parts) => parts,
            Self::Not(rule) | Self::Noted { rule, .. } => std::slice::from_ref(rule),
            Self::Grant(_) | Self::Ref(_) | Self::Unknown(_) => &[],
        }
    }

    /// Whether it is a `not`, with or without a note.
    pub fn is_exclusion(&self) -> bool {
        matches!(self.walk().find(|rule| !matches!(rule, Self::Noted { .. })), Some(Self::Not(_)))
    }

    /// This rule and every rule written inside it. References are not followed.
    pub fn walk(&self) -> impl Iterator<Item = &Rule> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let rule = pending.pop()?;
            pending.extend(rule.parts().iter().rev());
            Some(rule)
        })
    }
}
