//! Roll-ups by what the records say: group, department, kind, source, folder and tag.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::access::Policy;
use crate::model::{Content, DocIx, ItemIx, KnowledgeBase, Name, UserIx};

/// The bands of one axis, in order. None is empty.
#[derive(Debug, Clone)]
pub struct Bands<T> {
    pub(super) labels: Vec<Name>,
    pub(super) members: Vec<T>,
    /// Where each band starts in `members`, and then where the last one ends.
    starts: Vec<usize>,
}

impl<T: Copy> Bands<T> {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn label(&self, band: usize) -> &Name {
        &self.labels[band]
    }

    pub fn members(&self, band: usize) -> &[T] {
        self.members_of(band..band + 1)
    }

    /// The members of a run of bands, band after band.
    pub fn members_of(&self, bands: Range<usize>) -> &[T] {
        &self.members[self.starts[bands.start]..self.starts[bands.end]]
    }

    pub(super) fn each<'a>(members: &[T], label: impl Fn(T) -> &'a str) -> Self {
        members.iter().map(|&member| (label(member).into(), [member])).collect()
    }
}

impl<T> Default for Bands<T> {
    fn default() -> Self {
        Self { labels: Vec::new(), members: Vec::new(), starts: vec![0] }
    }
}

impl<T, M: IntoIterator<Item = T>> FromIterator<(Name, M)> for Bands<T> {
    fn from_iter<I: IntoIterator<Item = (Name, M)>>(labelled: I) -> Self {
        let mut bands = Self::default();
        for (label, members) in labelled {
            bands.labels.push(label);
            bands.members.extend(members);
            bands.starts.push(bands.members.len());
        }
        bands
    }
}

pub fn by_group(policy: &Policy, users: &[UserIx]) -> Bands<UserIx> {
    by_name(users, "No group", |user| policy.direct_groups_of(user).map(Name::as_str))
}

pub fn by_department(kb: &KnowledgeBase, users: &[UserIx]) -> Bands<UserIx> {
    by_name(users, "No department", |user| kb.user(user).departments.iter().map(Name::as_str))
}

pub fn by_kind(kb: &KnowledgeBase, users: &[UserIx]) -> Bands<UserIx> {
    by_name(users, "", |user| [kb.user(user).kind.name()])
}

pub fn by_source(kb: &KnowledgeBase, items: &[ItemIx]) -> Bands<ItemIx> {
    by_name(items, "No source", |item| content(kb, item).and_then(|it| it.source.as_deref()))
}

pub fn by_tag(kb: &KnowledgeBase, items: &[ItemIx]) -> Bands<ItemIx> {
    let tags = |item| content(kb, item).into_iter().flat_map(|content| &content.tags);
    by_name(items, "No tag", |item| tags(item).map(Name::as_str))
}

pub fn by_folder(policy: &Policy, items: &[ItemIx]) -> Bands<ItemIx> {
    let kb = policy.kb();
    let above = |item| kb.doc_of(item).into_iter().flat_map(|doc| policy.lineage(doc).skip(1));
    // Every item's line of folders is measured against the first item's.
    let mut trunk: Vec<DocIx> = items.iter().take(1).flat_map(|&item| above(item)).collect();
    trunk.reverse();
    let on_trunk = |(at, &folder)| (folder, Fork { shared: at + 1, branch: None });
    let mut known: FxHashMap<DocIx, Fork> = trunk.iter().enumerate().map(on_trunk).collect();
    let mut fork_of = |item| {
        let climb: Vec<_> = above(item).take_while(|folder| !known.contains_key(folder)).collect();
        let met = above(item).nth(climb.len()).map_or(Fork::default(), |folder| known[&folder]);
        let fork = Fork { branch: met.branch.or(climb.last().copied()), ..met };
        known.extend(climb.into_iter().map(|folder| (folder, fork)));
        fork
    };
    let forks: Vec<_> = items.iter().map(|&item| fork_of(item)).collect();
    let common = forks.iter().map(|fork| fork.shared).min().unwrap_or(0);

    let mut bands: FxHashMap<Option<DocIx>, Vec<ItemIx>> = FxHashMap::default();
    for (&item, fork) in items.iter().zip(forks) {
        let folder = if fork.shared > common { Some(trunk[common]) } else { fork.branch };
        bands.entry(folder).or_default().push(item);
    }
    let label = |folder: Option<DocIx>| match (folder, trunk[..common].last()) {
        (Some(folder), _) => Name::from(kb.doc(folder).label()),
        (None, Some(&holder)) => format!("Directly in {}", kb.doc(holder).label()).into(),
        (None, None) => "No folder".into(),
    };
    let mut bands: Vec<_> = bands.into_iter().collect();
    bands.sort_by_cached_key(|&(folder, _)| (folder.is_none(), label(folder), folder));
    bands.into_iter().map(|(folder, items)| (label(folder), items)).collect()
}

/// Where a line of folders leaves the trunk.
#[derive(Clone, Copy, Default)]
struct Fork {
    /// How many folders it has in common with the trunk.
    shared: usize,
    /// Its first folder off the trunk.
    branch: Option<DocIx>,
}

fn content(kb: &KnowledgeBase, item: ItemIx) -> Option<&Content> {
    Some(&kb.doc(kb.doc_of(item)?).content)
}

/// In name order, with those who have no name last.
fn by_name<'a, T: Copy + PartialEq, N: IntoIterator<Item = &'a str>>(
    members: &[T],
    nameless: &str,
    names: impl Fn(T) -> N,
) -> Bands<T> {
    let mut named: BTreeMap<&str, Vec<T>> = BTreeMap::new();
    let mut rest = Vec::new();
    for &member in members {
        let mut names = names(member).into_iter().peekable();
        if names.peek().is_none() {
            rest.push(member);
        }
        for name in names {
            let band = named.entry(name).or_default();
            if band.last() != Some(&member) {
                band.push(member);
            }
        }
    }
    let rest = (!rest.is_empty()).then_some((nameless, rest));
    named.into_iter().chain(rest).map(|(name, members)| (name.into(), members)).collect()
}
