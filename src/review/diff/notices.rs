//! Changes that no cell shows: the public is in no row, and an unknown cell stays unknown.

use std::collections::BTreeMap;

use serde::Serialize;

use super::causes::{Causes, Subject};
use super::pairing;
use crate::model::{ItemIx, Name};
use crate::review::grants::{self, Culprit};
use crate::support::text::{count, some_of};
use crate::view::World;

#[derive(Debug, Clone, Serialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub message: String,
    pub items: Vec<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    BecamePublic,
    NoLongerPublic,
    /// A record changed, and nobody can tell the effect.
    ChangedInDoubt,
}

pub fn find(sides: &[World; 2]) -> Vec<Notice> {
    let mut notices = public(sides);
    if sides.iter().all(|side| !side.snapshot.policy().gaps().is_empty()) {
        notices.extend(in_doubt(sides));
    }
    notices
}

fn public(sides: &[World; 2]) -> Vec<Notice> {
    let public: [_; 2] =
        rayon::join(|| grants::public(&sides[0]), || grants::public(&sides[1])).into();
    let mut causes = BTreeMap::<_, Vec<&Name>>::new();
    if public.iter().any(|side| side.iter().any(Option::is_some)) {
        for item in pairing::items(sides) {
            let grant = |side: usize| public[side][sides[side].kb().doc_of(item[side]?)?.index()];
            let (kind, culprit) = match (grant(0), grant(1)) {
                (None, Some(new)) => (NoticeKind::BecamePublic, new),
                (Some(old), None) => (NoticeKind::NoLongerPublic, old),
                _ => continue,
            };
            causes
                .entry((kind, Culprit::broad_key(culprit)))
                .or_default()
                .push(pairing::item_id(sides, item));
        }
    }
    let notice = |((kind, _), items): ((NoticeKind, String), Vec<&Name>)| {
        let what = if kind == NoticeKind::BecamePublic { "Now public" } else { "No longer public" };
        let message = format!("{what}: {} ({})", some_of(&items, 4), count(items.len(), "item"));
        Notice { kind, message, items: items.into_iter().cloned().collect() }
    };
    causes.into_iter().map(notice).collect()
}

fn in_doubt(sides: &[World; 2]) -> Vec<Notice> {
    let (users, [old, new]) = (pairing::users(sides), sides.each_ref().map(World::kb));
    let causes = Causes::new(sides, &users);
    let is_in_doubt = |side: usize, item: Option<ItemIx>| {
        item.is_some_and(|it| sides[side].snapshot.policy().may_be_unresolved(it))
    };
    let mut changed = indexmap::IndexMap::<Subject, Vec<Name>>::new();
    for item in pairing::items(sides)
        .into_iter()
        .filter(|it| is_in_doubt(0, it[0]) && is_in_doubt(1, it[1]))
    {
        if let Some(subject) = causes.of_item(item) {
            changed.entry(subject).or_default().push(pairing::item_id(sides, item).clone());
        }
    }
    for (at, user) in users.iter().enumerate() {
        if let &[Some(was), Some(is)] = user
            && old.user(was).flaw.is_some()
            && new.user(is).flaw.is_some()
        {
            changed.extend(causes.of_user(at).map(|subject| (subject, Vec::new())));
        }
    }
    let changed = changed.into_iter().map(|(subject, items)| (causes.describe(subject), items));
    let groups = new.groups.iter().filter(|is| {
        let was = old.groups.binary_search_by(|it| it.id.cmp(&is.id)).map(|at| &old.groups[at]);
        was.is_ok_and(|was| was.flaw.is_some() && is.flaw.is_some() && was != *is)
    });
    let rules = new.rules.iter().filter(|is| {
        let was = old.rules.binary_search_by(|it| it.id.cmp(&is.id)).map(|at| &old.rules[at]);
        was.is_ok_and(|was| was.flaw.is_some() && is.flaw.is_some() && was != *is)
    });
    let others = groups.map(|it| ("group", &it.id)).chain(rules.map(|it| ("rule", &it.id)));
    let others =
        others.map(|(what, id)| (format!("The {what} {id} has a changed record"), Vec::new()));
    let notice = |(change, items)| Notice {
        kind: NoticeKind::ChangedInDoubt,
        message: format!(
            "{change}; a record is in error or incomplete, so nobody can tell the whole effect"
        ),
        items,
    };
    changed.chain(others).map(notice).collect()
}
