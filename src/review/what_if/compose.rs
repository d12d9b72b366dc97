//! An edit from a verb and up to two typed words, as a form gives them.

use super::patch::{Step, StepError};
use crate::access::Policy;
use crate::model::{Edit, Name, Principal, caseless, name};
use crate::support::text::some_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verb {
    pub label: &'static str,
    pub slots: &'static [Slot],
    /// As a patch writes it.
    pub name: &'static str,
}

/// What a verb needs to be told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Who,
    User,
    Group,
    Doc,
    /// Empty removes the date.
    Date,
}

impl Verb {
    pub const ALL: [Self; 13] = [
        Self::new("Grant", &[Slot::Who, Slot::Doc], "grant"),
        Self::new("Revoke a grant", &[Slot::Who, Slot::Doc], "revoke"),
        Self::new("Restrict to", &[Slot::Who, Slot::Doc], "restrict"),
        Self::new("Deny", &[Slot::Who, Slot::Doc], "deny"),
        Self::new("Lift a deny", &[Slot::Who, Slot::Doc], "lift_deny"),
        Self::new("Add to group", &[Slot::Who, Slot::Group], "add_member"),
        Self::new("Remove from group", &[Slot::Who, Slot::Group], "remove_member"),
        Self::new("Give clearance", &[Slot::User], "give_clearance"),
        Self::new("Withdraw clearance", &[Slot::User], "withdraw_clearance"),
        Self::new("Activate", &[Slot::User], "activate"),
        Self::new("Deactivate", &[Slot::User], "deactivate"),
        Self::new("Set start date", &[Slot::Doc, Slot::Date], "set_effective"),
        Self::new("Set expiry", &[Slot::Doc, Slot::Date], "set_expires"),
    ];

    const fn new(label: &'static str, slots: &'static [Slot], name: &'static str) -> Self {
        Self { label, slots, name }
    }

    /// Whether the names exist is for the knowledge base to say, when the edit is applied.
    pub fn edit(self, [first, second]: [&str; 2], policy: &Policy) -> Result<Edit, StepError> {
        let mut slots = self.slots.iter().zip([first, second]);
        if let Some((slot, _)) =
            slots.find(|(slot, it)| it.trim().is_empty() && **slot != Slot::Date)
        {
            return Err(StepError::Blank(slot.label()));
        }
        let mut step = Step([("do".into(), self.name.into())].into());
        for (slot, typed) in self.slots.iter().zip([first, second]) {
            let id = slot.id(typed, policy)?;
            let (key, value) = match slot {
                Slot::Who => ("who", Some(principal(&id, policy).to_string())),
                Slot::User => ("user", Some(id.into())),
                Slot::Group => ("group", Some(id.into())),
                Slot::Doc => ("doc", Some(id.into())),
                Slot::Date => ("to", (!id.is_empty()).then(|| id.into())),
            };
            step.0.insert(key.into(), value.into());
        }
        step.edit()
    }
}

impl Slot {
    /// The id that was typed, or that of the one record with that title or name.
    fn id(self, typed: &str, policy: &Policy) -> Result<Name, StepError> {
        let (kb, typed) = (policy.kb(), name(typed));
        let docs = kb.docs.iter().map(|doc| (&doc.id, doc.label()));
        let users = kb.users.iter().map(|user| (&user.id, user.label()));
        let groups = kb.groups.iter().filter_map(|it| Some((&it.id, it.name.as_deref()?)));
        let is_user = kb.find_user(&typed).is_ok();
        let is_group = policy.members(&typed).is_some();
        let named: Vec<(&Name, &str)> = match self {
            Self::Doc if kb.doc_by_id(&typed).is_none() => docs.collect(),
            Self::User if !is_user => users.collect(),
            Self::Group if !is_group => groups.collect(),
            Self::Who if !is_user && !is_group => users.chain(groups).collect(),
            _ => Vec::new(),
        };
        let wanted = caseless(&typed);
        let fitting = named.into_iter().filter(|(_, label)| caseless(label) == wanted);
        match &fitting.map(|(id, _)| id).collect::<Vec<_>>()[..] {
            [] => Ok(typed),
            [only] => Ok((*only).clone()),
            ids => Err(StepError::Ambiguous { typed, ids: some_of(ids, 4) }),
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Who => "User or group",
            Self::User => "User",
            Self::Group => "Group",
            Self::Doc => "Document or folder",
            Self::Date => "Date, or empty for none",
        }
    }
}

/// In a form, a bare name that is no group's and is a user's means that user.
fn principal(typed: &str, policy: &Policy) -> Principal {
    let is_user = |id: &Name| policy.user_named(&Principal::User(id.clone())).is_some();
    match Principal::parse(typed) {
        Principal::Group(id) if policy.members(&id).is_none() && is_user(&id) => {
            Principal::User(id)
        }
        who => who,
    }
}
