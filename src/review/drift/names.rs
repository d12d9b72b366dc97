//! Finds what the source calls a name in a dump.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{Doc, Grant, Group, Mention, Name, Principal, Rule};
use crate::sources::readers::index::Dump;
use crate::view::World;

pub struct Names<'a> {
    truth: &'a World,
    /// The source's groups by display name, and by id without its source's prefix. `None` where a
    /// name fits two.
    groups: FxHashMap<&'a str, Option<&'a Name>>,
    /// The dump's own groups, with the source's names for their members.
    pub own_groups: Vec<Group>,
    /// For each of those, the members whom the source does not know.
    strangers: FxHashMap<&'a Name, Vec<Name>>,
}

impl<'a> Names<'a> {
    pub fn new(truth: &'a World, dump: &'a Dump) -> Self {
        let (groups, own_groups, strangers) = Default::default();
        let mut names = Self { truth, groups, own_groups, strangers };
        for group in &truth.snapshot.kb().groups {
            let unprefixed = group.id.split_once(':').map(|(_, rest)| rest);
            for name in group.name.as_deref().into_iter().chain(unprefixed) {
                names.groups.entry(name).or_insert(Some(&group.id)).take_if(|id| **id != group.id);
            }
        }
        let people: FxHashMap<_, _> = (dump.identities.iter())
            .map(|account| {
                let mut handles = account.addresses.iter().chain([&account.id]);
                let label = account.addresses.first().unwrap_or(&account.id);
                (&account.id, handles.find_map(|name| names.user(name)).ok_or(label))
            })
            .collect();
        for group in &dump.groups {
            let (mut members, strangers) =
                (Vec::new(), names.strangers.entry(&group.id).or_default());
            for member in &group.members {
                let Principal::User(id) = &member.who else { continue };
                match people.get(id).cloned().unwrap_or(Err(id)) {
                    Ok(who) => members.push(Mention::from(who)),
                    Err(label) => strangers.push(label.clone()),
                }
            }
            names.own_groups.push(Group { members, ..group.clone() });
        }
        names
    }

    /// A record's lists in the source's terms. A name that the source lacks is unknown, never
    /// nobody, and is added to `unmatched`.
    pub fn rule_of(&self, entry: &Doc, unmatched: &mut BTreeSet<String>) -> Rule {
        let Some(stated) = entry.access.rule.as_deref().filter(|_| entry.flaw.is_none()) else {
            return Rule::Unknown("unreadable".into());
        };
        let allowed = self.restate(stated, unmatched);
        if entry.access.deny.is_empty() {
            return allowed;
        }
        let denied =
            entry.access.deny.iter().map(|it| self.restate(&it.who.clone().into(), unmatched));
        Rule::All(vec![allowed, Rule::Not(Rule::Any(denied.collect()).into())])
    }

    /// Recurses only as deep as the dump's reader nests rules.
    fn restate(&self, rule: &Rule, unmatched: &mut BTreeSet<String>) -> Rule {
        let mut each =
            |parts: &[Rule]| parts.iter().map(|it| self.restate(it, unmatched)).collect();
        match rule {
            Rule::Any(parts) => Rule::Any(each(parts)),
            Rule::All(parts) => Rule::All(each(parts)),
            Rule::Not(inner) => Rule::Not(self.restate(inner, unmatched).into()),
            Rule::Noted { rule, .. } => self.restate(rule, unmatched),
            Rule::Ref(_) | Rule::Unknown(_) => rule.clone(),
            Rule::Grant(grant) => {
                if let Principal::Group(id) = &grant.who
                    && let Some(strangers) = self.strangers.get(id)
                {
                    unmatched.extend(strangers.iter().map(ToString::to_string));
                    return rule.clone();
                }
                match self.find(&grant.who) {
                    Some(who) => Rule::Grant(Grant { who, ..grant.clone() }),
                    None => {
                        unmatched.insert(grant.who.to_string());
                        Rule::Unknown("a name that the source does not know".into())
                    }
                }
            }
        }
    }

    /// An index often writes a user or a group without a prefix, or with one of its own. Its
    /// filters tell `HR` from `hr`, so only an address is matched without case.
    fn find(&self, who: &Principal) -> Option<Principal> {
        let policy = self.truth.snapshot.policy();
        let group = |name: &str| {
            let by_id = Some(Name::from(name)).filter(|id| policy.members(id).is_some());
            by_id
                .or_else(|| self.groups.get(name).copied().flatten().cloned())
                .map(Principal::Group)
        };
        match who {
            Principal::Everyone | Principal::Domain(_) => Some(who.clone()),
            // A group may have an address too.
            Principal::User(name) => {
                self.user(name).or_else(|| group(name).filter(|_| name.contains('@')))
            }
            Principal::Group(id) => {
                let bare = id.split_once(':').map(|(_, rest)| rest);
                [Some(id.as_str()), bare]
                    .into_iter()
                    .flatten()
                    .find_map(|it| group(it).or_else(|| self.user(it)))
            }
        }
    }

    fn user(&self, name: &str) -> Option<Principal> {
        let policy = self.truth.snapshot.policy();
        Some(Principal::User(name.into())).filter(|it| policy.user_named(it).is_some())
    }
}
