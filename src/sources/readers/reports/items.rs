//! Makes items of the paths that reports name.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::notes::Notes;
use crate::model::{Doc, Grant, Inherit, Name, Origin, Rule, caseless, name};
use crate::sources::import::{Batch, admit};

/// What each file says about each path, by the path's [`key`].
pub struct Items<T> {
    pub by_key: IndexMap<Name, ReportedItem<T>>,
}

pub struct ReportedItem<T> {
    pub path: Name,
    pub origin: Origin,
    pub by_file: IndexMap<Option<Arc<str>>, T>,
}

/// Who may read and write an item, by one file's account.
#[derive(Default, PartialEq)]
pub struct Rights {
    pub ways_in: Vec<Rule>,
    /// `None` if a plain list cannot say.
    pub writers: Option<Vec<Grant>>,
    pub label: Option<Name>,
}

/// The form in which paths are compared: without case, a web address's host, or outer slashes.
pub fn key(path: &str) -> Name {
    let path =
        path.split_once("://").map_or(path, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
    caseless(path.replace('\\', "/").replace("%20", " ").trim_matches('/'))
}

impl<T: Default> Items<T> {
    pub fn new() -> Self {
        Self { by_key: IndexMap::new() }
    }

    /// What the file of `origin` says about `path`.
    pub fn entry(&mut self, path: &str, origin: &Origin) -> &mut T {
        let new =
            || ReportedItem { path: name(path), origin: origin.clone(), by_file: IndexMap::new() };
        let item = self.by_key.entry(key(path)).or_insert_with(new);
        item.by_file.entry(origin.file.clone()).or_default()
    }

    /// The items that lie above the one with this key, nearest first.
    pub fn above<'a>(
        &'a self,
        key: &'a str,
    ) -> impl Iterator<Item = (&'a Name, &'a ReportedItem<T>)> {
        key.rmatch_indices('/').filter_map(move |(at, _)| self.by_key.get_key_value(&key[..at]))
    }

    /// Adds the folders that the paths go through and that no report lists, as far up as `top_of`
    /// a path's key. They change no item's readers. Call it after [`Self::add_to`].
    pub fn add_folders(&self, batch: &mut Batch, top_of: impl Fn(&str) -> Name) {
        let first = batch.docs.len() - self.by_key.len();
        let mut made = FxHashMap::<&str, Name>::default();
        for (mut child, (key, item)) in (first..).zip(&self.by_key) {
            let (top, path) = (top_of(key).len(), item.path.trim_end_matches(['/', '\\']));
            let keys = key.rmatch_indices('/').map(|(at, _)| &key[..at]);
            let paths = path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[..at]);
            for (key, path) in keys.take_while(|it| it.len() >= top).zip(paths) {
                let known = self.by_key.get(key).map(|it| &it.path).or(made.get(key)).cloned();
                let above = batch.docs[child].parent.replace(known.clone().unwrap_or(path.into()));
                if known.is_some() {
                    break;
                }
                let mut folder = Doc {
                    container: true,
                    parent: above,
                    origin: item.origin.clone(),
                    ..Doc::new(path)
                };
                folder.content.title =
                    path.rsplit(['/', '\\']).next().map(|it| it.replace("%20", " ").into());
                made.insert(key, folder.id.clone());
                child = batch.docs.len();
                batch.docs.push(folder);
            }
        }
    }

    /// Adds every item. `rights` are, in the order of the items, those by each file's account.
    pub fn add_to(&self, batch: &mut Batch, rights: Vec<Vec<Rights>>, notes: &mut Notes) {
        batch.has_own_gaps = true;
        for ((key, item), mut accounts) in self.by_key.iter().zip(rights) {
            accounts.dedup();
            let rights = match <[Rights; 1]>::try_from(accounts) {
                Ok([only]) => only,
                Err(rivals) => agreed(rivals, &item.origin, notes),
            };
            let mut doc = Doc { origin: item.origin.clone(), ..Doc::new(item.path.clone()) };
            let title = item.path.rsplit(['/', '\\']).find(|part| !part.is_empty());
            doc.content.title = title.map(Name::from);
            doc.content.url = item.path.contains("://").then(|| item.path.clone());
            doc.content.labels.extend(rights.label);
            doc.parent = self.above(key).next().map(|(_, parent)| parent.path.clone());
            admit(&mut doc, rights.ways_in);
            (doc.access.inherit, doc.access.writers) = (Inherit::Replace, rights.writers);
            batch.docs.push(doc);
        }
    }
}

/// Where two reports differ, one may be out of date, so only what both allow is sure.
fn agreed(rivals: Vec<Rights>, origin: &Origin, notes: &mut Notes) -> Rights {
    let unknown = notes.unknown(
        origin,
        "another report gives other permissions for the same items",
        "Keep the newer report alone.",
    );
    let label = rivals.iter().find_map(|it| it.label.clone());
    let each: Vec<_> = rivals.into_iter().map(|it| Rule::Any(it.ways_in)).collect();
    let ways_in = vec![Rule::All(each.clone()), Rule::All(vec![Rule::Any(each), unknown])];
    Rights { ways_in, writers: None, label }
}
