//! Where each item came from, so that the next review can tell a deleted item from a forgotten download.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::keys::{self, Key};
use crate::model::{ItemIx, Name};
use crate::review::Survey;
use crate::support::hash;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Homes(Vec<Home>);

/// The items that one file gave of one site, share, drive or channel.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Home {
    source: Option<Name>,
    /// A hash of the id of their outermost folder.
    top: Option<String>,
    /// A hash of the file's name.
    file: Option<String>,
    keys: String,
}

/// What became of last time's homes.
pub struct Absences<'a> {
    homes: &'a [Home],
    /// By home: whether nothing shows that it was read again.
    missing: Vec<bool>,
    /// The home of each item that is gone.
    lost: FxHashMap<Key, usize>,
}

/// A source, an outermost folder and a file.
type Address<'a> = (Option<&'a str>, Option<&'a Name>, Option<&'a str>);

impl Homes {
    /// `keys` are by item.
    pub fn of(survey: &Survey, keys: &[Key]) -> Self {
        let mut by_address = IndexMap::<_, Vec<Key>, FxBuildHasher>::default();
        for (address, &key) in addresses(survey).zip(keys) {
            by_address.entry(address).or_default().push(key);
        }
        let mut sizes = FxHashMap::<_, usize>::default();
        by_address.iter().for_each(|(at, keys)| *sizes.entry(at.2).or_default() += keys.len());
        // A file with one item may be that item, and go when it is deleted.
        let mut homes = IndexMap::<_, Vec<Key>, FxBuildHasher>::default();
        for ((source, top, file), keys) in by_address {
            homes.entry((source, top, file.filter(|_| sizes[&file] > 1))).or_default().extend(keys);
        }
        let home = |((source, top, file), keys): (Address, Vec<Key>)| Home {
            source: source.map(Name::from),
            top: top.map(|it| digest(it)),
            file: file.map(digest),
            keys: keys::written(&keys),
        };
        Self(homes.into_iter().map(home).collect())
    }

    /// A file is known by its name, or by any of its items, since a download's name has its date.
    pub fn absences(&self, survey: &Survey) -> Absences<'_> {
        let kb = survey.kb;
        let key = |at| keys::of(kb.item(ItemIx(at)).id());
        let here: FxHashSet<Key> = (0..kb.item_count() as u32).into_par_iter().map(key).collect();
        let (mut tops, mut files) = (FxHashSet::default(), FxHashSet::default());
        for (source, top, file) in FxHashSet::from_iter(addresses(survey)) {
            tops.extend([(source, None), (source, top.map(|it| digest(it)))]);
            files.extend(file.map(digest));
        }
        let mut lost = FxHashMap::default();
        for (at, home) in self.0.iter().enumerate() {
            let (kept, gone): (Vec<_>, Vec<_>) =
                keys::read(&home.keys).into_iter().partition(|key| here.contains(key));
            files.extend(home.file.clone().filter(|_| !kept.is_empty()));
            lost.extend(gone.into_iter().map(|key| (key, at)));
        }
        let is_missing = |home: &Home| {
            !tops.contains(&(home.source.as_deref(), home.top.clone()))
                || home.file.as_ref().is_some_and(|file| !files.contains(file))
        };
        Absences { homes: &self.0, missing: self.0.iter().map(is_missing).collect(), lost }
    }

    /// Keeps the homes of `pending` items that are gone, for the review at which they may be back.
    pub fn carry<'a>(&mut self, then: &Absences, pending: impl Iterator<Item = &'a Name>) {
        let mut by_home = IndexMap::<usize, Vec<Key>>::new();
        for key in pending.map(|id| keys::of(id)) {
            then.lost
                .get(&key)
                .into_iter()
                .for_each(|&at| by_home.entry(at).or_default().push(key));
        }
        self.0.extend(by_home.into_iter().map(|(at, keys)| match then.homes[at].clone() {
            home if then.missing[at] => home,
            home => Home { file: None, keys: keys::written(&keys), ..home },
        }));
    }
}

impl Absences<'_> {
    pub fn any(&self) -> bool {
        self.missing.contains(&true)
    }

    /// Of an item that is gone: its source, and whether its home is missing too.
    pub fn of(&self, id: &str) -> Option<(Option<&str>, bool)> {
        let &at = self.lost.get(&keys::of(id))?;
        Some((self.homes[at].source.as_deref(), self.missing[at]))
    }
}

/// By item. A folder that someone owns, or that is of no source, is not downloaded by itself.
fn addresses<'a>(survey: &Survey<'a>) -> impl Iterator<Item = Address<'a>> + use<'a> {
    let (kb, sources) = (survey.kb, survey.sources());
    let tops = survey
        .policy
        .fold_down(|doc, above: Option<&Option<_>>| above.copied().flatten().or(Some(doc)));
    kb.item_ixs().map(move |item| {
        let doc = kb.doc_of(item);
        let source = doc.and_then(|doc| sources[doc.index()]);
        let top = doc.and_then(|doc| tops[doc.index()]).filter(|&top| Some(top) != doc);
        let top = top.map(|it| kb.doc(it)).filter(|it| it.content.owner.is_none());
        (source, source.and(top).map(|it| &it.id), kb.item(item).origin().file.as_deref())
    })
}

fn digest(text: &str) -> String {
    hash::short(text, 12)
}
