//! A made-up person to view as: a new hire, a guest, or anyone with a link.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Grant, KnowledgeBase, LookupError, Name, Principal, Records, Rule, User, UserKind, name,
};
use crate::support::near_miss;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum StandIn {
    /// An employee in these groups.
    Hire(Vec<Name>),
    Guest(Vec<Name>),
    /// Someone with no account, who has every public link.
    Anyone,
}

impl StandIn {
    /// Reads `new:hr,sales`, `guest:partners` and `anyone:`. The list of groups may be empty.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, groups) = text.trim().split_once(':')?;
        let groups: Vec<_> = groups.split(',').map(name).filter(|it| !it.is_empty()).collect();
        match kind {
            "new" => Some(Self::Hire(groups)),
            "guest" => Some(Self::Guest(groups)),
            "anyone" if groups.is_empty() => Some(Self::Anyone),
            _ => None,
        }
    }

    /// The spelling that [`Self::parse`] reads back, which is also their id.
    pub fn id(&self) -> Name {
        match self {
            Self::Hire(groups) => format!("new:{}", groups.join(",")).into(),
            Self::Guest(groups) => format!("guest:{}", groups.join(",")).into(),
            Self::Anyone => "anyone:".into(),
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Hire(groups) if groups.is_empty() => "A new hire".into(),
            Self::Guest(groups) if groups.is_empty() => "A new guest".into(),
            Self::Hire(groups) => format!("A new hire in {}", groups.join(", ")),
            Self::Guest(groups) => format!("A new guest in {}", groups.join(", ")),
            Self::Anyone => "Anyone with a link".into(),
        }
    }

    /// Their record, before they join any group.
    pub fn user(&self) -> User {
        let kind = match self {
            Self::Hire(_) => UserKind::Staff,
            Self::Guest(_) => UserKind::Guest,
            Self::Anyone => UserKind::External,
        };
        User { name: Some(self.label().into()), kind, ..User::new(self.id()) }
    }

    /// The records of `kb` with this person among the users. With [`Self::Anyone`], only that
    /// person's row still means anything.
    pub fn added_to(&self, kb: &KnowledgeBase) -> Result<Records, LookupError> {
        let mut records = Records::clone(kb);
        let mut user = self.user();
        match self {
            Self::Hire(groups) | Self::Guest(groups) => join(&mut user, groups, kb)?,
            Self::Anyone => keep_public_grants(&mut records, &Principal::User(self.id())),
        }
        records.users.push(user);
        Ok(records)
    }
}

/// They get the tenant and region that are commonest in their groups, and a hire also the
/// department and e-mail domain.
fn join(user: &mut User, groups: &[Name], kb: &KnowledgeBase) -> Result<(), LookupError> {
    user.groups = groups.iter().map(|typed| find_group(typed, kb)).collect::<Result<_, _>>()?;
    let staff = kb.users.iter().filter(|it| it.active && it.kind == UserKind::Staff);
    let is_fellow = |other: &&User| other.groups.iter().any(|group| user.groups.contains(group));
    let fellows: Vec<_> = staff.clone().filter(is_fellow).collect();
    let usual = |quality: fn(&User) -> Option<Name>| {
        commonest(fellows.iter().filter_map(|it| quality(it)))
            .or_else(|| commonest(staff.clone().filter_map(quality)))
    };
    user.tenant = usual(|it| it.tenant.clone());
    user.region = usual(|it| it.region.clone());
    if user.kind == UserKind::Staff {
        user.email = usual(User::domain).map(|domain| format!("(new hire)@{domain}").into());
        let departments = fellows.iter().flat_map(|it| it.departments.iter().cloned());
        user.departments.extend(commonest(departments));
    }
    Ok(())
}

fn commonest(values: impl Iterator<Item = Name>) -> Option<Name> {
    let mut counts = BTreeMap::<Name, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

/// By id, or by a name that only one group has.
fn find_group(typed: &Name, kb: &KnowledgeBase) -> Result<Name, LookupError> {
    let ids = kb.groups.iter().map(|it| &it.id).chain(kb.users.iter().flat_map(|it| &it.groups));
    if ids.clone().any(|id| id == typed) {
        return Ok(typed.clone());
    }
    let mut named = kb.groups.iter().filter(|group| group.name.as_ref() == Some(typed));
    match (named.next(), named.next()) {
        (Some(group), None) => Ok(group.id.clone()),
        _ => {
            let hint = near_miss::hint(typed, ids.map(Name::as_str));
            Err(LookupError::Group { typed: typed.clone(), hint })
        }
    }
}

/// Nothing about a person can be checked without an account, so only `public` grants let them in.
fn keep_public_grants(records: &mut Records, anyone: &Principal) {
    records.rules.iter_mut().for_each(|named| named.rule = public_part(&named.rule, anyone));
    for doc in &mut records.docs {
        if doc.access == Default::default() {
            continue;
        }
        let access = &mut Arc::make_mut(doc).access;
        for allow in access.allow.iter_mut() {
            *allow = allow.iter().filter_map(|grant| public_grant(grant, anyone)).collect();
        }
        access.rule = access.rule.as_ref().map(|rule| public_part(rule, anyone).into());
        access.deny.retain(|entry| entry.who == Principal::Everyone);
        (access.tenant, access.region) = (None, None);
    }
    // A chunk with no document has no grant, so the check that needs a department keeps them out.
    (records.chunk_checks.tenant, records.chunk_checks.department) = (false, records.no_docs_table);
}

fn public_grant(grant: &Grant, anyone: &Principal) -> Option<Grant> {
    grant.public.then(|| Grant { who: anyone.clone(), link_only: false, ..grant.clone() })
}

fn public_part(rule: &Rule, anyone: &Principal) -> Rule {
    let (nobody, part) = (Rule::Any(Vec::new()), |rule: &Rule| public_part(rule, anyone));
    match rule {
        Rule::Grant(grant) => public_grant(grant, anyone).map_or(nobody, Rule::Grant),
        Rule::Any(parts) => Rule::Any(parts.iter().map(part).collect()),
        Rule::All(parts) => {
            let parts: Vec<_> = parts.iter().filter(|it| !it.is_exclusion()).map(part).collect();
            if parts.is_empty() { nobody } else { Rule::All(parts) }
        }
        Rule::Not(_) => nobody,
        Rule::Noted { note, rule } => part(rule).noted(note.clone()),
        Rule::Ref(_) | Rule::Unknown(_) => rule.clone(),
    }
}
