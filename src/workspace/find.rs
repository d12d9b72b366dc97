//! Finding people and items by what they are called, and counting what a knowledge base holds.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Error, Request};
use crate::model::{ItemIx, Name, User, UserIx};
use crate::support::Progress;
use crate::view::Snapshot;

/// People whose name, id, address, kind, department or group holds `text`, likeliest first.
#[derive(Clone, PartialEq)]
pub struct FindPeople {
    pub snapshot: Snapshot,
    pub text: String,
}

/// The first `limit` items whose id or title holds every word of `text`, an exact id first.
#[derive(Clone, PartialEq)]
pub struct FindItems {
    pub snapshot: Snapshot,
    pub text: String,
    pub limit: usize,
}

#[derive(Clone, PartialEq)]
pub struct TakeInventory(pub Snapshot);

/// Each list has the commonest first.
pub struct Inventory {
    pub groups: usize,
    pub folders: usize,
    pub people_by_kind: Vec<(Name, usize)>,
    pub items_by_source: Vec<(Name, usize)>,
}

/// Whether the person's own record holds `wanted`, which is in lower case.
pub fn describes(user: &User, wanted: &str) -> bool {
    let names = [&user.id].into_iter().chain(&user.name).chain(&user.email);
    let names = names.chain(&user.groups).chain(&user.departments).map(Name::as_str);
    let mut words = names.chain([user.kind.name()]);
    words.any(|word| word.to_lowercase().contains(wanted)) || !user.active && wanted == "inactive"
}

impl Request for FindPeople {
    type Output = Vec<UserIx>;

    fn run(&self, progress: &Progress) -> Result<Vec<UserIx>, Error> {
        let (kb, policy) = (self.snapshot.kb(), self.snapshot.policy());
        let (everyone, wanted): (Vec<_>, _) =
            (kb.user_ixs().collect(), self.text.trim().to_lowercase());
        if wanted.is_empty() {
            return Ok(everyone);
        }
        let holds = |name: &Name| name.to_lowercase().contains(&wanted);
        let titled = kb.groups.iter().filter(|group| group.name.as_ref().is_some_and(holds));
        let groups: FxHashSet<&Name> =
            policy.groups().filter(|id| holds(id)).chain(titled.map(|group| &group.id)).collect();
        let is_member = |user| {
            !groups.is_empty() && policy.groups_of(user).iter().any(|group| groups.contains(group))
        };
        let fits = |&user: &UserIx| {
            progress.check().is_ok() && (describes(kb.user(user), &wanted) || is_member(user))
        };
        let mut found: Vec<_> = everyone.into_par_iter().filter(fits).collect();
        progress.check()?;
        found.sort_by_cached_key(|&at| {
            let (user, name) = (kb.user(at), kb.user(at).label().to_lowercase());
            (
                !user.id.eq_ignore_ascii_case(&wanted),
                !name.starts_with(&wanted),
                !name.contains(&wanted),
            )
        });
        Ok(found)
    }
}

impl Request for FindItems {
    type Output = Vec<ItemIx>;

    fn run(&self, progress: &Progress) -> Result<Vec<ItemIx>, Error> {
        let (kb, wanted) = (self.snapshot.kb(), self.text.to_lowercase());
        let exact = kb.item_by_id(self.text.trim());
        let mut found: Vec<_> = exact.into_iter().collect();
        for at in kb.item_ixs().filter(|&at| Some(at) != exact) {
            if found.len() >= self.limit {
                break;
            }
            progress.check()?;
            let name = format!("{} {}", kb.item(at).id(), kb.item(at).label()).to_lowercase();
            found.extend(wanted.split_whitespace().all(|word| name.contains(word)).then_some(at));
        }
        Ok(found)
    }
}

impl Request for TakeInventory {
    type Output = Inventory;

    fn run(&self, _: &Progress) -> Result<Inventory, Error> {
        let kb = self.0.kb();
        let source = |item| kb.doc(kb.doc_of(item)?).content.source.as_deref();
        let kinds = kb.users.iter().map(|it| if it.active { it.kind.name() } else { "inactive" });
        Ok(Inventory {
            groups: self.0.policy().groups().len(),
            folders: kb.docs.iter().filter(|doc| doc.container).count(),
            people_by_kind: tally(kinds),
            items_by_source: tally(kb.item_ixs().map(|item| source(item).unwrap_or("no source"))),
        })
    }
}

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(Name, usize)> {
    let mut counts = BTreeMap::<&str, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().map(|(name, count)| (name.into(), count)).collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn people_are_found_by_kind_and_by_a_group_that_holds_them_at_any_depth() {
        let snapshot = crate::testing::snapshot(json!({
            "users": [{"id": "a", "kind": "guest"}, {"id": "b"}, {"id": "c"}],
            "docs": [{"id": "d"}],
            "groups": [
                {"id": "g1", "name": "Treasury", "members": ["group:g2"]},
                {"id": "g2", "members": ["user:b"]},
            ],
        }));
        let find = |text: &str| {
            FindPeople { snapshot: snapshot.clone(), text: text.into() }
                .run(&Progress::default())
                .unwrap()
        };
        assert_eq!((find("Guest"), find("treas")), (vec![UserIx(0)], vec![UserIx(1)]));
    }
}
