//! Rules that do nothing, and items whose access is missing or unknown.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Draft, Finding, Kind};
use crate::access::Verdict;
use crate::model::{Edit, Inherit, ItemIx, Name, Principal};
use crate::review::grants::{self, NamedPrincipal};
use crate::review::reach::{Reach, Who};
use crate::review::survey::quoted;
use crate::review::{Level, Survey};
use crate::support::Cancelled;
use crate::support::text::{count, some_of};

/// How many names a message lists.
const LISTED: usize = 3;

pub fn find(survey: &Survey) -> Result<Vec<Finding>, Cancelled> {
    let mut findings = unreadable_items(survey)?;
    findings.extend(idle_entries(survey));
    findings.extend(users_in_error(survey));
    findings.extend(survey.policy.group_cycles().iter().map(|cycle| {
        let record = survey.kb.groups.binary_search_by(|group| group.id.cmp(&cycle[0]));
        let people = survey.headcount(&Principal::Group(cycle[0].clone())).active.into();
        let draft = Draft {
            key: cycle[0].to_string(),
            message: format!(
                "In a cycle of groups ({}), a member of one has the access of all.",
                some_of(cycle, LISTED)
            ),
            fix: "Remove one nesting, unless they are meant to have the same members.".into(),
            reach: Reach { people, ..Reach::default() },
            origin: record.map(|at| survey.kb.groups[at].origin.clone()).unwrap_or_default(),
            ..Draft::default()
        };
        draft.finish(Kind::GroupCycle, Level::Low, survey)
    }));
    Ok(findings)
}

/// One finding for each kind and source or, with no source, each folder or file.
fn unreadable_items(survey: &Survey) -> Result<Vec<Finding>, Cancelled> {
    use Verdict::*;
    const INTENDED: [Verdict; 7] =
        [Visible, LinkOnly, NotInForce, Expired, Deleted, Unpublished, Revision];
    let kb = survey.kb;
    let labelled = survey.policy.fold_down(|doc, above: Option<&bool>| {
        if survey.policy.is_plain(doc) {
            return above == Some(&true);
        }
        let access = &kb.doc(doc).access;
        let inherits = above == Some(&true) && access.inherit != Inherit::Replace;
        access.allow.is_some() || access.rule.is_some() || inherits
    });
    let mut causes: BTreeMap<_, Vec<ItemIx>> = BTreeMap::new();
    for item in kb.item_ixs() {
        let verdicts = survey.column(item).verdicts;
        if verdicts.contains(Unresolved) || !INTENDED.iter().any(|&it| verdicts.contains(it)) {
            let doc = kb.doc_of(item);
            let kind = match doc {
                _ if verdicts.contains(Unresolved) => Kind::UnknownPermissions,
                Some(doc) if !labelled[doc.index()] => Kind::NoRules,
                _ => Kind::NoReaders,
            };
            let source = doc.and_then(|doc| kb.doc(doc).content.source.as_deref());
            let folder = doc.and_then(|doc| kb.doc(doc).parent.as_deref());
            let place = source.or(folder).or(kb.item(item).origin().file.as_deref());
            causes.entry((kind, source, place)).or_default().push(item);
        }
    }
    let none = Vec::new();
    let in_doubt = causes.iter().map(|((kind, ..), items)| {
        (if *kind == Kind::UnknownPermissions { items } else { &none }, Who::With(Unresolved))
    });
    let reaches = survey.reach(in_doubt)?;
    let findings = causes.into_iter().zip(reaches).map(|(((kind, source, at), items), reach)| {
        let place = source.map(|source| format!(" in {source}")).unwrap_or_default();
        let what = survey.name_sensitive(&items) + &place;
        let key = match source {
            Some(_) => place,
            None => format!("at {}", at.unwrap_or_default()),
        };
        let (severity, message, fix) = match kind {
            Kind::UnknownPermissions => (
                Level::Medium,
                format!(
                    "For {}, nobody can tell whether they can read {what}.",
                    count(reach.people, "person")
                ),
                "Run `sightline check`, correct the records, and export whatever is missing.",
            ),
            Kind::NoRules => (
                survey.highest_level(&items).map_or(Level::Low, Level::lower),
                format!("No rule covers {what}."),
                "Add an allow, and check that the index does not treat no rules as public.",
            ),
            _ => (
                Level::Low,
                format!("No active user can read {what}."),
                "Grant a current owner, or archive what is no longer needed.",
            ),
        };
        let anyone = kb
            .user_ixs()
            .find(|&user| kb.user(user).is_active(survey.now))
            .map(|user| (user, items[0]));
        let reach = match kind {
            Kind::UnknownPermissions => reach,
            _ => Reach { people: 0, example: anyone, who: None },
        };
        let origin = kb.item(items[0]).origin().clone();
        let draft =
            Draft { key, message, fix: fix.into(), items, reach, origin, ..Draft::default() };
        let finding = draft.finish(kind, severity, survey);
        if source.is_none() { finding.once_without_cause() } else { finding }
    });
    Ok(findings.collect())
}

fn users_in_error(survey: &Survey) -> Option<Finding> {
    let kb = survey.kb;
    let is_flawed = |&user: &_| kb.user(user).is_active(survey.now) && kb.user(user).flaw.is_some();
    let users: Vec<_> = kb.user_ixs().filter(is_flawed).collect();
    let draft = Draft {
        key: "users".into(),
        origin: kb.user(*users.first()?).origin.clone(),
        message: format!(
            "Nobody can tell what {} can read: a record is in error.",
            count(users.len(), "user")
        ),
        fix: "Run `sightline check` and correct the records.".into(),
        reach: Reach {
            people: users.len() as u64,
            example: kb.item_ixs().next().map(|it| (users[0], it)),
            who: None,
        },
        users,
        ..Draft::default()
    };
    Some(draft.finish(Kind::UnknownPermissions, Level::Medium, survey))
}

/// Grants and denies that name nobody, or only someone who has left.
fn idle_entries(survey: &Survey) -> Vec<Finding> {
    let mut causes: BTreeMap<(Kind, &Principal), Vec<NamedPrincipal>> = BTreeMap::new();
    let mut heads = FxHashMap::default();
    grants::each_mention(survey.kb, |entry| {
        let heads = *heads.entry(entry.who).or_insert_with(|| survey.headcount(entry.who));
        let kind = match (heads.at_most, heads.active, entry.excludes) {
            (0, _, true) => Kind::DeadDeny,
            (0, _, false) if !entry.public => Kind::DeadGrant,
            (1, 0, false) if matches!(entry.who, Principal::User(_)) => Kind::DeactivatedGrant,
            _ => return,
        };
        causes.entry((kind, entry.who)).or_default().push(entry);
    });
    causes
        .into_iter()
        .map(|((kind, who), entries)| idle_finding(kind, who, &entries, survey))
        .collect()
}

fn idle_finding(
    kind: Kind,
    who: &Principal,
    entries: &[NamedPrincipal],
    survey: &Survey,
) -> Finding {
    let name = survey.name_principal(who);
    let place = match entries {
        [only] => quoted(only.holder.label()),
        _ => count(entries.len(), "list"),
    };
    let (severity, message, fix) = match kind {
        Kind::DeadDeny => (
            Level::Medium,
            format!("The deny of {name} on {place} matches nobody, so it keeps nobody out."),
            "Correct the name, fill the group, or remove the deny.",
        ),
        Kind::DeadGrant => (
            Level::Low,
            format!("The grant to {name} on {place} matches nobody."),
            "Correct the name or remove the grant, before someone new takes that name.",
        ),
        _ => (
            Level::Low,
            format!("The grant on {place} is held by {name}, who is deactivated."),
            "Revoke it, so that it does not come back with the account.",
        ),
    };
    let own =
        BTreeSet::from_iter(entries.iter().filter_map(|it| Some((&it.holder.doc()?.1.id, it.who))));
    let revoke =
        |&(doc, who): &(&Name, &Principal)| Edit::Revoke { doc: doc.clone(), who: who.clone() };
    let users = Vec::from_iter(survey.policy.user_named(who));
    let items = Vec::from_iter(own.iter().filter_map(|(doc, _)| survey.kb.item_by_id(doc)));
    let cell =
        |&(doc, who): &(&Name, _)| survey.policy.user_named(who).zip(survey.kb.item_by_id(doc));
    let draft = Draft {
        key: who.to_string(),
        message,
        fix: fix.into(),
        reach: Reach { people: users.len() as u64, example: own.iter().find_map(cell), who: None },
        items,
        users,
        origin: entries[0].origin.clone(),
        // What a deny was meant to say is anyone's guess.
        edits: own.iter().filter(|_| kind != Kind::DeadDeny).map(revoke).collect(),
    };
    let finding = draft.finish(kind, severity, survey);
    if kind == Kind::DeadDeny { finding } else { finding.once_without_cause() }
}
