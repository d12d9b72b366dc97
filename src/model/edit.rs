//! The one vocabulary of change, for what-if and for scenarios.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Access, Doc, DocIx, Grant, Group, KnowledgeBase, Name, Principal, Rule, User, UserIx, time,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    AddMember {
        group: Name,
        member: Principal,
    },
    RemoveMember {
        group: Name,
        member: Principal,
    },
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
    /// Adds the doc, or replaces the one with its id.
    PutDoc(Arc<Doc>),
    /// Deletes a doc with its chunks, or one chunk.
    Delete {
        item: Name,
    },
}

/// What an edit changed, which tells how little must be worked out again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Touched {
    /// One user's own record.
    User(UserIx),
    /// The groups table.
    Groups,
    Access(DocIx),
    /// Text or the set of items: numbers may have moved.
    Content,
}

/// An edit that names nothing, or removes what is not there. It never passes silently.
#[derive(Debug, thiserror::Error)]
#[error("cannot {edit}: {cause}")]
pub struct EditError {
    edit: String,
    cause: String,
}

impl KnowledgeBase {
    pub fn apply(&mut self, edit: &Edit) -> Result<Touched, EditError> {
        self.try_apply(edit).map_err(|cause| EditError { edit: edit.to_string(), cause })
    }

    fn try_apply(&mut self, edit: &Edit) -> Result<Touched, String> {
        match edit {
            Edit::AddMember { group, member } => self.add_member(group, member),
            Edit::RemoveMember { group, member } => self.remove_member(group, member),
            Edit::SetClearance { user, clearance } => {
                self.change_user(user, |user| user.clearance = *clearance)
            }
            Edit::SetActive { user, active } => {
                self.change_user(user, |user| user.active = *active)
            }
            Edit::Grant { doc, who } => {
                self.check_exists(who)?;
                self.change_access(doc, |access| grant(access, who))
            }
            Edit::Revoke { doc, who } => {
                let is_them = self.same_as(who);
                self.remove_from(doc, "it has no such grant of its own", |access| {
                    access
                        .allow
                        .iter_mut()
                        .for_each(|allow| allow.retain(|grant| !is_them(&grant.who)));
                    access.rule.iter_mut().for_each(|rule| revoke(rule, &is_them));
                })
            }
            Edit::Deny { doc, who } => {
                self.check_exists(who)?;
                self.change_access(doc, |access| access.deny.push(who.clone().into()))
            }
            Edit::LiftDeny { doc, who } => {
                let is_them = self.same_as(who);
                self.remove_from(doc, "it has no such deny of its own", |access| {
                    access.deny.retain(|entry| !is_them(&entry.who));
                })
            }
            Edit::SetConfidential { doc, confidential } => {
                self.change_access(doc, |access| access.confidential = *confidential)
            }
            Edit::SetEffective { doc, effective } => {
                self.change_access(doc, |access| access.effective = *effective)
            }
            Edit::SetExpires { doc, expires } => {
                self.change_access(doc, |access| access.expires = *expires)
            }
            Edit::SetText { doc, text, version } => {
                let content = &mut self.doc_mut(doc)?.1.content;
                content.text.clone_from(text);
                if version.is_some() {
                    content.version.clone_from(version);
                }
                Ok(Touched::Content)
            }
            Edit::PutDoc(doc) => {
                self.records.docs.retain(|other| other.id != doc.id);
                self.records.docs.push(doc.clone());
                Ok(self.renumber())
            }
            Edit::Delete { item } => {
                if self.doc_by_id(item).is_none() {
                    self.find_item(item)?;
                }
                self.records.docs.retain(|doc| doc.id != *item);
                self.records
                    .chunks
                    .retain(|chunk| chunk.id != *item && chunk.document.as_ref() != Some(item));
                Ok(self.renumber())
            }
        }
    }

    fn add_member(&mut self, group: &Name, member: &Principal) -> Result<Touched, String> {
        self.check_exists(&Principal::Group(group.clone()))?;
        self.check_exists(member)?;
        if let Principal::User(user) = member {
            return self.change_user(user, |user| user.groups.push(group.clone()));
        }
        self.group_mut(group).members.push(member.clone().into());
        Ok(Touched::Groups)
    }

    fn remove_member(&mut self, group: &Name, member: &Principal) -> Result<Touched, String> {
        self.check_exists(&Principal::Group(group.clone()))?;
        let is_them = self.same_as(member);
        // The group gets a record here, so it still exists when its last member has left.
        let members = &mut self.group_mut(group).members;
        let mut removed = members.extract_if(.., |entry| is_them(&entry.who)).count();
        if let Principal::User(user) = member {
            self.change_user(user, |user| {
                removed += user.groups.extract_if(.., |own| own == group).count()
            })?;
        }
        if removed == 0 { Err("not a direct member".into()) } else { Ok(Touched::Groups) }
    }

    fn change_user(
        &mut self,
        user: &str,
        change: impl FnOnce(&mut User),
    ) -> Result<Touched, String> {
        let user = self.find_user(user)?;
        change(&mut self.records.users[user.index()]);
        Ok(Touched::User(user))
    }

    fn change_access(
        &mut self,
        doc: &str,
        change: impl FnOnce(&mut Access),
    ) -> Result<Touched, String> {
        let (at, doc) = self.doc_mut(doc)?;
        change(&mut doc.access);
        Ok(Touched::Access(at))
    }

    fn remove_from(
        &mut self,
        doc: &str,
        absent: &str,
        remove: impl FnOnce(&mut Access),
    ) -> Result<Touched, String> {
        let (at, doc) = self.doc_mut(doc)?;
        let before = doc.access.clone();
        remove(&mut doc.access);
        if doc.access == before { Err(absent.into()) } else { Ok(Touched::Access(at)) }
    }

    fn doc_mut(&mut self, id: &str) -> Result<(DocIx, &mut Doc), String> {
        let at = self.doc_by_id(id).ok_or_else(|| format!("there is no doc {id:?}"))?;
        Ok((at, Arc::make_mut(&mut self.records.docs[at.index()])))
    }

    fn group_mut(&mut self, id: &Name) -> &mut Group {
        let groups = &mut self.records.groups;
        let at = groups.partition_point(|group| group.id < *id);
        if groups.get(at).is_none_or(|group| group.id != *id) {
            groups.insert(at, Group::new(id.clone()));
        }
        &mut groups[at]
    }

    fn renumber(&mut self) -> Touched {
        *self = Self::new(std::mem::take(&mut self.records));
        Touched::Content
    }

    fn check_exists(&self, who: &Principal) -> Result<(), String> {
        match who {
            Principal::User(user) => Ok(self.find_user(user).map(drop)?),
            Principal::Group(id) => {
                let exists = self.groups.iter().any(|group| group.id == *id)
                    || self.users.iter().any(|user| user.groups.contains(id));
                if exists { Ok(()) } else { Err(format!("there is no group {id:?}")) }
            }
            Principal::Everyone | Principal::Domain(_) => Ok(()),
        }
    }

    /// Recognises `who` under any of a user's names.
    fn same_as(&self, who: &Principal) -> impl Fn(&Principal) -> bool + use<> {
        let user = match who {
            Principal::User(user) => self.find_user(user).ok().map(|user| self.user(user).clone()),
            _ => None,
        };
        let who = who.clone();
        move |other| match (other, &user) {
            (Principal::User(other), Some(user)) => user.answers_to(other),
            _ => *other == who,
        }
    }
}

fn grant(access: &mut Access, who: &Principal) {
    let grant = Grant::from(who.clone());
    match access.rule.take() {
        Some(rule) => access.rule = Some(Box::new(Rule::Any(vec![*rule, Rule::Grant(grant)]))),
        None => access.allow.get_or_insert_default().push(grant),
    }
}

/// A revoked grant becomes "nobody". Under `not` it is left alone, where removing it would widen access.
fn revoke(rule: &mut Rule, is_them: &impl Fn(&Principal) -> bool) {
    match rule {
        Rule::Grant(grant) if is_them(&grant.who) => *rule = Rule::Any(Vec::new()),
        Rule::Any(parts) | Rule::All(parts) => {
            parts.iter_mut().for_each(|part| revoke(part, is_them))
        }
        Rule::Noted { rule, .. } => revoke(rule, is_them),
        Rule::Grant(_) | Rule::Not(_) | Rule::Ref(_) | Rule::Unknown(_) => {}
    }
}

/// An instruction, as a to-do list would give it.
impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AddMember { group, member } => write!(f, "add {member} to {group}"),
            Self::RemoveMember { group, member } => write!(f, "remove {member} from {group}"),
            Self::SetClearance { user, clearance: true } => write!(f, "give {user} clearance"),
            Self::SetClearance { user, clearance: false } => {
                write!(f, "withdraw the clearance of {user}")
            }
            Self::SetActive { user, active: true } => write!(f, "activate {user}"),
            Self::SetActive { user, active: false } => write!(f, "deactivate {user}"),
            Self::Grant { doc, who } => write!(f, "allow {who} on {doc}"),
            Self::Revoke { doc, who } => write!(f, "revoke the grant to {who} on {doc}"),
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
            Self::PutDoc(doc) => write!(f, "add {}", doc.id),
            Self::Delete { item } => write!(f, "delete {item}"),
        }
    }
}
