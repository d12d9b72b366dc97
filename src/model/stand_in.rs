//! A made-up person to view as: a new hire, a guest, or anyone with a link.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{
    Grant, Group, KnowledgeBase, LookupError, Name, Principal, Records, Rule, User, UserKind,
    caseless, name,
};
use crate::support::near_miss;

/// The ids that readers give to the group of all that a source has on its staff.
const ALL_STAFF: [&str; 7] = [
    "(everyone)",
    "(signed in)",
    "(authenticated)",
    "(members)",
    "(organisation)",
    "(domain users)",
    "(licensed)",
];
/// How they start where a source has one for each domain or workspace.
const STAFF_OF_A_PART: [&str; 2] = ["(at ", "(members of "];
/// The groups that a directory puts every new account in.
const AUTOMATIC: [&str; 2] = ["everyone", "domain users"];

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
    for typed in groups {
        user.groups.extend(find_groups(typed, kb)?);
    }
    let joined = kb.groups.iter().filter(|group| user.groups.contains(&group.id));
    let listed: BTreeSet<_> = joined.flat_map(named_members).collect();
    let staff = kb.users.iter().filter(|it| it.active && it.kind == UserKind::Staff);
    let is_fellow = |other: &&User| {
        listed.contains(&other.id) || other.groups.iter().any(|group| user.groups.contains(group))
    };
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
    user.groups.extend(automatic_groups(user.kind, &listed, kb));
    user.groups.sort();
    user.groups.dedup();
    Ok(())
}

/// The groups of imported sources that hold a person just for having an account. Of a source's
/// domains or workspaces, that is the one with most of their `fellows`, or else the largest.
fn automatic_groups(kind: UserKind, fellows: &BTreeSet<&Name>, kb: &KnowledgeBase) -> Vec<Name> {
    let is_guest =
        |id: &Name| kb.user_by_id(id).is_some_and(|it| kb.user(it).kind == UserKind::Guest);
    let (mut joined, mut parts) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for group in &kb.groups {
        let Some((source, id)) = group.id.split_once(':') else { continue };
        let is_automatic =
            group.name.as_ref().is_some_and(|it| AUTOMATIC.contains(&&*caseless(it)));
        let is_for_staff = is_automatic || ALL_STAFF.contains(&id);
        let is_for_guests =
            || id == "(everyone)" || (id == "(signed in)" && named_members(group).any(is_guest));
        if (is_for_staff && kind == UserKind::Staff) || is_for_guests() {
            joined.push(group.id.clone());
        } else if kind == UserKind::Staff && STAFF_OF_A_PART.iter().any(|it| id.starts_with(it)) {
            let known = named_members(group).filter(|id| fellows.contains(id)).count();
            parts.entry(source).or_default().push(((known, group.members.len()), &group.id));
        }
    }
    for rivals in parts.values() {
        let most = rivals.iter().map(|it| it.0).max();
        joined.extend(rivals.iter().filter(|it| Some(it.0) == most).map(|it| it.1.clone()));
    }
    joined
}

fn named_members(group: &Group) -> impl Iterator<Item = &Name> {
    group.members.iter().filter_map(|member| match &member.who {
        Principal::User(id) => Some(id),
        _ => None,
    })
}

fn commonest(values: impl Iterator<Item = Name>) -> Option<Name> {
    let mut counts = BTreeMap::<Name, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

/// By id, or else by name in any case. A name stands for that group in every source that has one.
fn find_groups(typed: &Name, kb: &KnowledgeBase) -> Result<Vec<Name>, LookupError> {
    let ids = kb.groups.iter().map(|it| &it.id).chain(kb.users.iter().flat_map(|it| &it.groups));
    if ids.clone().any(|id| id == typed) {
        return Ok(vec![typed.clone()]);
    }
    let plain = |name: &str| caseless(&name.replace('_', " "));
    let wanted = plain(typed);
    let is_named = |group: &&Group| {
        let own_id = group.id.split_once(':').map(|(_, id)| id);
        own_id.into_iter().chain(group.name.as_deref()).any(|it| plain(it) == wanted)
    };
    let named: Vec<_> = kb.groups.iter().filter(is_named).map(|it| it.id.clone()).collect();
    let sources = BTreeSet::from_iter(named.iter().map(|id| id.split_once(':').map(|it| it.0)));
    let hint = match named.len() {
        0 => {
            let names = kb.groups.iter().filter_map(|it| it.name.as_ref());
            near_miss::hint(typed, ids.chain(names).map(Name::as_str))
        }
        all if all == sources.len() => return Ok(named),
        _ => near_miss::one_of(named.iter().map(Name::as_str)),
    };
    Err(LookupError::Group { typed: typed.clone(), hint })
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
    grant.admits_anyone().then(|| Grant { who: anyone.clone(), link_only: false, ..grant.clone() })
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
