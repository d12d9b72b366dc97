//! Which changed record a changed cell is put down to, and words for the change.
//!
//! Where both the user and the item changed, one of them gets the cell, so causes add up to the total.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use super::pairing::{self, BeforeAndAfter};
use crate::model::{Doc, DocIx, Grant, Item, ItemIx, KnowledgeBase, Name, Principal, UserIx, time};
use crate::support::text::some_of;
use crate::view::World;

/// How many names a message lists.
const LISTED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A position in the pairing of users.
    User(usize),
    Doc(BeforeAndAfter<DocIx>),
    /// A chunk, or items added or removed, by the doc or folder that holds them.
    Contents(BeforeAndAfter<DocIx>, Turn),
    /// Groups, named rules, settings or the date.
    Surroundings,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Turn {
    Added,
    Removed,
    Changed,
}

pub struct Causes<'a> {
    sides: &'a [World; 2],
    users: &'a [BeforeAndAfter<UserIx>],
    changed_users: Vec<bool>,
    /// By doc of the new side: the nearest changed doc at or above it.
    changed_docs: Vec<Option<BeforeAndAfter<DocIx>>>,
}

impl<'a> Causes<'a> {
    pub fn new(sides: &'a [World; 2], users: &'a [BeforeAndAfter<UserIx>]) -> Self {
        let [old, new] = sides.each_ref().map(|side| side.snapshot.policy());
        let user_changed = |&user: &BeforeAndAfter<UserIx>| match user {
            [Some(was), Some(is)] => {
                old.kb().user(was) != new.kb().user(is)
                    || !old.direct_groups_of(was).eq(new.direct_groups_of(is))
            }
            _ => true,
        };
        let mut own = vec![None; new.kb().docs.len()];
        for doc in pairing::docs(sides) {
            let [was, Some(is)] = doc else { continue };
            let same = |was: DocIx| {
                let (was, is) = (&old.kb().docs[was.index()], &new.kb().docs[is.index()]);
                Arc::ptr_eq(was, is)
                    || (&was.access, &was.parent, &was.flaw) == (&is.access, &is.parent, &is.flaw)
            };
            own[is.index()] = (!was.is_some_and(same)).then_some(doc);
        }
        let changed_docs = new.fold_down(|doc, above: Option<&Option<_>>| {
            own[doc.index()].or(*above.unwrap_or(&None))
        });
        Self { sides, users, changed_users: users.iter().map(user_changed).collect(), changed_docs }
    }

    pub fn of_user(&self, user: usize) -> Option<Subject> {
        self.changed_users[user].then_some(Subject::User(user))
    }

    pub fn of_item(&self, item: BeforeAndAfter<ItemIx>) -> Option<Subject> {
        let (side, at) = pairing::latest(item);
        let kb = self.kb(side);
        let contents = |turn| {
            let holder = kb.item(at).container();
            Subject::Contents([0, 1].map(|side| self.kb(side).doc_by_id(holder?)), turn)
        };
        let [Some(was), Some(is)] = item else {
            return Some(contents(if side == 1 { Turn::Added } else { Turn::Removed }));
        };
        let changed_doc = kb.doc_of(is).and_then(|doc| self.changed_docs[doc.index()]);
        changed_doc.map(Subject::Doc).or_else(|| match (kb.item(is), self.kb(0).item(was)) {
            (Item::Chunk(is), Item::Chunk(was)) if !std::ptr::eq(is, was) && is != was => {
                Some(contents(Turn::Changed))
            }
            _ => None,
        })
    }

    pub fn describe(&self, subject: Subject) -> String {
        match subject {
            Subject::User(user) => self.describe_user(self.users[user]),
            Subject::Doc(doc) => self.describe_doc(doc),
            Subject::Contents(holder, turn) => {
                let (verb, place) = match turn {
                    Turn::Added => ("Items added", "to"),
                    Turn::Removed => ("Items removed", "from"),
                    Turn::Changed => ("Chunks changed", "in"),
                };
                if holder == [None; 2] {
                    return verb.into();
                }
                let (side, holder) = pairing::latest(holder);
                format!("{verb} {place} {}", self.kb(side).doc(holder).label())
            }
            Subject::Surroundings => self.describe_surroundings(),
        }
    }

    fn kb(&self, side: usize) -> &'a KnowledgeBase {
        self.sides[side].snapshot.kb()
    }

    fn describe_user(&self, user: BeforeAndAfter<UserIx>) -> String {
        let (side, at) = pairing::latest(user);
        let who = self.kb(side).user(at).label();
        let [Some(old), Some(new)] = user else {
            return format!("{who} {}", if side == 1 { "is new" } else { "was removed" });
        };
        let (was, is) = (self.kb(0).user(old), self.kb(1).user(new));
        let groups = |side: usize, at| self.sides[side].snapshot.policy().direct_groups_of(at);
        let mut changes = set_changes(groups(0, old), groups(1, new), ["joined", "left"]);
        changes.extend(switch(was.active, is.active, ["was activated", "was deactivated"]));
        changes.extend(switch(was.clearance, is.clearance, ["got clearance", "lost clearance"]));
        changes.extend(differs(&was.region, &is.region, "changed region"));
        changes.extend(differs(&was.tenant, &is.tenant, "changed tenant"));
        changes.extend(differs(&was.departments, &is.departments, "changed department"));
        format!("{who} {}", joined(&changes, "has a changed record"))
    }

    fn describe_doc(&self, doc: BeforeAndAfter<DocIx>) -> String {
        let (side, at) = pairing::latest(doc);
        let new = self.kb(side).doc(at);
        let Some(old) = doc[0].map(|at| self.kb(0).doc(at)) else {
            return format!("{} is new", new.label());
        };
        let (was, is) = (&old.access, &new.access);
        let mut changes = set_changes(grants(old), grants(new), ["now allows", "no longer allows"]);
        let denies = |doc: &'a Doc| doc.access.deny.iter().map(|entry| &entry.who);
        changes.extend(set_changes(denies(old), denies(new), ["now denies", "no longer denies"]));
        let confidential = ["is now confidential", "is no longer confidential"];
        changes.extend(switch(was.confidential, is.confidential, confidential));
        changes.extend(differs(&old.parent, &new.parent, "has moved"));
        changes.extend(differs(&was.inherit, &is.inherit, "inherits differently"));
        changes.extend(differs(&was.rule, &is.rule, "has a changed rule"));
        changes.extend(differs(&was.region, &is.region, "changed region"));
        changes.extend(differs(&was.tenant, &is.tenant, "changed tenant"));
        changes.extend(differs(&was.effective, &is.effective, "has another start date"));
        changes.extend(differs(&was.expires, &is.expires, "has another expiry"));
        format!("{} {}", new.label(), joined(&changes, "has a changed record"))
    }

    fn describe_surroundings(&self) -> String {
        let (old, new) = (self.kb(0), self.kb(1));
        let nesting = |kb: &'a KnowledgeBase| {
            let members = kb.groups.iter().flat_map(|group| {
                let nested =
                    group.members.iter().filter(|it| !matches!(it.who, Principal::User(_)));
                nested.map(move |member| format!("{} in {}", member.who, group.id))
            });
            members.collect::<Vec<_>>()
        };
        let mut changes =
            set_changes(nesting(old), nesting(new), ["now nested:", "no longer nested:"]);
        let rules = new.rules.iter().filter(|rule| {
            let at = old.rules.binary_search_by(|other| other.id.cmp(&rule.id));
            at.is_ok_and(|at| old.rules[at] != **rule)
        });
        let rules: Vec<&Name> = rules.map(|rule| rule.name.as_ref().unwrap_or(&rule.id)).collect();
        if !rules.is_empty() {
            changes.push(format!("changed rules: {}", some_of(&rules, LISTED)));
        }
        changes.extend(differs(&old.published, &new.published, "other revisions are published"));
        let [from, to] = self.sides.each_ref().map(|side| time::show_now(side.now));
        changes.extend(differs(&from, &to, &format!("the date moved from {from} to {to}")));
        let text = joined(&changes, "groups, rules or settings changed");
        text[..1].to_uppercase() + &text[1..]
    }
}

fn grants(doc: &Doc) -> impl Iterator<Item = String> {
    let words = |grant: &Grant| {
        let by_link = if grant.link_only { " by link" } else { "" };
        let until = grant.expires.map(|end| format!(" until {}", time::show_expiry(end)));
        let public = if grant.public { " (public)" } else { "" };
        format!("{}{public}{by_link}{}", grant.who, until.unwrap_or_default())
    };
    doc.access.allow.iter().flatten().map(words)
}

fn set_changes<T: Display, I: IntoIterator<Item = T>>(
    old: I,
    new: I,
    verbs: [&str; 2],
) -> Vec<String> {
    let set = |names: I| names.into_iter().map(|name| name.to_string()).collect::<BTreeSet<_>>();
    let (old, new) = (set(old), set(new));
    let both_ways = [new.difference(&old), old.difference(&new)].map(Vec::from_iter);
    let changed = verbs.into_iter().zip(both_ways).filter(|(_, names)| !names.is_empty());
    changed.map(|(verb, names)| format!("{verb} {}", some_of(&names, LISTED))).collect()
}

fn switch(was: bool, is: bool, [on, off]: [&str; 2]) -> Option<String> {
    differs(&was, &is, if is { on } else { off })
}

fn differs<T: PartialEq>(was: &T, is: &T, words: &str) -> Option<String> {
    (was != is).then(|| words.into())
}

fn joined(changes: &[String], otherwise: &str) -> String {
    if changes.is_empty() { otherwise.into() } else { changes.join("; ") }
}
