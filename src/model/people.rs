//! Users and groups.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Flaw, Mention, Name, Origin, caseless};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: Name,
    pub name: Option<Name>,
    pub email: Option<Name>,
    pub aliases: Vec<Name>,
    pub groups: Vec<Name>,
    pub clearance: bool,
    pub region: Option<Name>,
    pub tenant: Option<Name>,
    pub departments: Vec<Name>,
    pub active: bool,
    /// The first instant at which the account is no longer active.
    pub expires: Option<Timestamp>,
    pub kind: UserKind,
    pub origin: Origin,
    pub flaw: Flaw,
}

/// Describes a user; grants nothing.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum UserKind {
    #[default]
    Staff,
    Guest,
    External,
    Bot,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub id: Name,
    pub name: Option<Name>,
    pub members: Vec<Mention>,
    /// False when there may be members beyond those listed.
    pub complete: bool,
    pub origin: Origin,
    pub flaw: Flaw,
}

impl User {
    pub fn new(id: impl Into<Name>) -> Self {
        Self {
            id: id.into(),
            name: None,
            email: None,
            aliases: Vec::new(),
            groups: Vec::new(),
            clearance: false,
            region: None,
            tenant: None,
            departments: Vec::new(),
            active: true,
            expires: None,
            kind: UserKind::Staff,
            origin: Origin::default(),
            flaw: None,
        }
    }

    pub fn is_active(&self, now: Timestamp) -> bool {
        self.active && self.expires.is_none_or(|end| now < end)
    }

    /// What to call them on screen.
    pub fn label(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.id)
    }

    /// Everything that `user:` may call them, each as a [`User::handle`].
    pub fn handles(&self) -> impl Iterator<Item = Name> {
        let names = std::iter::once(&self.id).chain(&self.email).chain(&self.aliases);
        names.map(|name| Self::handle(name))
    }

    /// The form in which a user's names are compared: only e-mail addresses ignore case.
    pub fn handle(name: &str) -> Name {
        if name.contains('@') { caseless(name) } else { name.into() }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let wanted = Self::handle(name);
        self.handles().any(|handle| handle == wanted)
    }

    pub fn domain(&self) -> Option<Name> {
        Some(caseless(self.email.as_ref()?.rsplit_once('@')?.1))
    }
}

impl UserKind {
    pub const ALL: [Self; 4] = [Self::Staff, Self::Guest, Self::External, Self::Bot];

    pub fn name(self) -> &'static str {
        match self {
            Self::Staff => "staff",
            Self::Guest => "guest",
            Self::External => "external",
            Self::Bot => "bot",
        }
    }
}

impl Group {
    pub fn new(id: impl Into<Name>) -> Self {
        Self {
            id: id.into(),
            name: None,
            members: Vec::new(),
            complete: true,
            origin: Origin::default(),
            flaw: None,
        }
    }
}
