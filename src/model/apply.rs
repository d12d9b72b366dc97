//! What each edit does to a knowledge base.

use std::sync::Arc;

use super::facts::FactLog;
use super::{
    Access, Doc, DocIx, Edit, Grant, Group, Inherit, KnowledgeBase, LookupError, Name, Principal,
    Problem, Rule, StandIn, User, UserIx,
};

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
    cause: Refusal,
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error("there is no {0} {1:?}")]
    Missing(&'static str, Name),
    #[error("it has no such {0} of its own")]
    NotItsOwn(&'static str),
    #[error("not a direct member")]
    NotAMember,
    #[error("too many folders above it restrict it already")]
    TooNested,
    #[error("write new:GROUPS or guest:GROUPS, for someone who is not there yet")]
    NotANewPerson,
    #[error("tuples are changed in a policy, and before any edit of another kind")]
    NoTuples,
    #[error(transparent)]
    Tuple(#[from] Problem),
}

impl KnowledgeBase {
    pub fn apply(&mut self, edit: &Edit) -> Result<Touched, EditError> {
        self.try_apply(edit).map_err(|cause| EditError { edit: edit.to_string(), cause })
    }

    fn try_apply(&mut self, edit: &Edit) -> Result<Touched, Refusal> {
        let is_native = !matches!(edit, Edit::AddTuple(_) | Edit::RemoveTuple(_));
        self.records.policy.iter_mut().for_each(|policy| policy.is_altered |= is_native);
        match edit {
            Edit::AddTuple(tuple) | Edit::RemoveTuple(tuple) => {
                let mut policy =
                    self.policy.clone().filter(|it| !it.is_altered).ok_or(Refusal::NoTuples)?;
                policy.rulebook =
                    policy.rulebook.changed(tuple, matches!(edit, Edit::AddTuple(_)))?;
                policy.focus.patience = None;
                self.records =
                    policy.in_place_of(self, &Default::default()).expect("nobody can cancel it");
                Ok(self.renumber())
            }
            Edit::AddMember { group, member } => self.add_member(group, member),
            Edit::RemoveMember { group, member } => self.remove_member(group, member),
            Edit::AddPerson(typed) => {
                let person = StandIn::parse(typed).filter(|it| *it != StandIn::Anyone);
                let person = person.filter(|it| self.user_by_id(&it.id()).is_none());
                self.records = person.ok_or(Refusal::NotANewPerson)?.added_to(self)?;
                Ok(self.renumber())
            }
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
                self.remove_from(doc, "grant", |access| {
                    access
                        .allow
                        .iter_mut()
                        .for_each(|allow| allow.retain(|grant| !is_them(&grant.who)));
                    access.rule.iter_mut().for_each(|rule| revoke(rule, &is_them));
                })
            }
            Edit::Restrict { doc, who } => {
                self.check_exists(who)?;
                self.restrict(doc, who)
            }
            Edit::Deny { doc, who } => {
                self.check_exists(who)?;
                self.change_access(doc, |access| access.deny.push(who.clone().into()))
            }
            Edit::LiftDeny { doc, who } => {
                let is_them = self.same_as(who);
                self.remove_from(doc, "deny", |access| {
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
                if let Some(log) = &mut self.records.fact_log {
                    FactLog::forget(log, |id| *id == doc.id);
                }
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

    fn restrict(&mut self, id: &str, who: &Principal) -> Result<Touched, Refusal> {
        let doc = self.doc(self.doc_by_id(id).ok_or_else(|| Refusal::Missing("doc", id.into()))?);
        let Access { allow, rule, inherit, .. } = &doc.access;
        if allow.is_none() && rule.is_none() && doc.parent.is_some() && *inherit != Inherit::Replace
        {
            return self.change_access(id, |access| {
                (access.inherit, access.allow) =
                    (Inherit::Restrict, Some(vec![who.clone().into()]));
            });
        }
        let rule = Rule::All(vec![self.grants_in_effect(doc)?, who.clone().into()]);
        self.change_access(id, |access| (access.allow, access.rule) = (None, Some(rule.into())))
    }

    /// Its own and its inherited grants, as one rule.
    fn grants_in_effect(&self, doc: &Doc) -> Result<Rule, Refusal> {
        const MOST_NESTED: usize = 24;
        let lineage = std::iter::successors(Some(doc), |doc| {
            let inherits = doc.access.rule.is_none() && doc.access.inherit != Inherit::Replace;
            Some(self.doc(self.doc_by_id(doc.parent.as_ref().filter(|_| inherits)?)?))
        });
        // Parents may form a cycle.
        let lineage: Vec<_> = lineage.take(self.docs.len()).map(|doc| &doc.access).collect();
        if lineage.iter().filter(|it| it.inherit == Inherit::Restrict).count() > MOST_NESTED {
            return Err(Refusal::TooNested);
        }
        let mut ways_in = Vec::new();
        for (depth, access) in lineage.into_iter().rev().enumerate() {
            let own = access.allow.iter().flatten().cloned().map(Rule::Grant);
            match &access.rule {
                Some(rule) => ways_in.push(Rule::clone(rule)),
                None if depth > 0
                    && access.inherit == Inherit::Restrict
                    && access.allow.is_some() =>
                {
                    ways_in = vec![Rule::All(vec![Rule::Any(ways_in), Rule::Any(own.collect())])];
                }
                None => ways_in.extend(own),
            }
        }
        Ok(Rule::Any(ways_in))
    }

    fn add_member(&mut self, group: &Name, member: &Principal) -> Result<Touched, Refusal> {
        self.check_exists(&Principal::Group(group.clone()))?;
        self.check_exists(member)?;
        if let Principal::User(user) = member {
            return self.change_user(user, |user| user.groups.push(group.clone()));
        }
        self.group_mut(group).members.push(member.clone().into());
        Ok(Touched::Groups)
    }

    fn remove_member(&mut self, group: &Name, member: &Principal) -> Result<Touched, Refusal> {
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
        if removed == 0 { Err(Refusal::NotAMember) } else { Ok(Touched::Groups) }
    }

    fn change_user(
        &mut self,
        user: &str,
        change: impl FnOnce(&mut User),
    ) -> Result<Touched, Refusal> {
        let user = self.find_user(user)?;
        change(&mut self.records.users[user.index()]);
        Ok(Touched::User(user))
    }

    fn change_access(
        &mut self,
        doc: &str,
        change: impl FnOnce(&mut Access),
    ) -> Result<Touched, Refusal> {
        let (at, doc) = self.doc_mut(doc)?;
        change(&mut doc.access);
        Ok(Touched::Access(at))
    }

    fn remove_from(
        &mut self,
        doc: &str,
        what: &'static str,
        remove: impl FnOnce(&mut Access),
    ) -> Result<Touched, Refusal> {
        let (at, doc) = self.doc_mut(doc)?;
        let before = doc.access.clone();
        remove(&mut doc.access);
        if doc.access == before { Err(Refusal::NotItsOwn(what)) } else { Ok(Touched::Access(at)) }
    }

    fn doc_mut(&mut self, id: &str) -> Result<(DocIx, &mut Doc), Refusal> {
        let at = self.doc_by_id(id).ok_or_else(|| Refusal::Missing("doc", id.into()))?;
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

    fn check_exists(&self, who: &Principal) -> Result<(), Refusal> {
        match who {
            Principal::User(user) => Ok(self.find_user(user).map(drop)?),
            Principal::Group(id) => {
                let exists = self.groups.iter().any(|group| group.id == *id)
                    || self.users.iter().any(|user| user.groups.contains(id));
                if exists { Ok(()) } else { Err(Refusal::Missing("group", id.clone())) }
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
