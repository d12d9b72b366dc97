//! Settled records, numbered in id order.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Chunk, Doc, ItemTable, Name, Origin, Records, User, caseless, name};
use crate::support::near_miss;

/// Every table is sorted bytewise by id with no repeats, so number order is id order.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct KnowledgeBase {
    pub(super) records: Records,
    items: Arc<[Stored]>,
}

/// A position in `users`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UserIx(pub u32);

/// A position among the items: the docs that are not containers, and the chunks.
///
/// The number depends on hidden items, so it never reaches a viewer's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemIx(pub u32);

/// A position in `docs`, which holds containers too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DocIx(pub u32);

/// Which table holds an item, and where.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Stored {
    Doc(DocIx),
    Chunk(u32),
}

/// Anything that gets a verdict.
#[derive(Debug, Clone, Copy)]
pub enum Item<'a> {
    Doc(&'a Doc),
    Chunk(&'a Chunk),
}

/// What someone typed is not exactly one user or item.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LookupError {
    #[error("unknown user {typed:?}{hint}")]
    User { typed: Name, hint: String },
    #[error("{0:?} fits more than one user; give an id")]
    Ambiguous(Name),
    #[error("unknown group {typed:?}{hint}")]
    Group { typed: Name, hint: String },
    #[error("unknown item {typed:?}{hint}")]
    Item { typed: Name, hint: String },
    #[error("{0:?} is a container, which has no verdict; name an item in it")]
    Container(Name),
}

impl KnowledgeBase {
    pub fn new(mut records: Records) -> Self {
        records.settle();
        let docs = (0..).zip(&records.docs).filter(|(_, doc)| !doc.container);
        let docs = docs.map(|(at, _)| Stored::Doc(DocIx(at)));
        let mut items: Vec<_> =
            docs.chain((0..records.chunks.len() as u32).map(Stored::Chunk)).collect();
        if !records.chunks.is_empty() {
            items.sort_by_key(|&stored| stored.within(&records).id());
        }
        Self { records, items: items.into() }
    }

    /// Gives one that was read from a store the very tables of items that it was stored with.
    pub fn with_items(mut self, docs: ItemTable<Doc>, chunks: ItemTable<Chunk>) -> Self {
        (self.records.docs, self.records.chunks) = (docs, chunks);
        self
    }

    pub fn set_read_from(&mut self, path: &std::path::Path) {
        self.records.read_from = vec![path.into()];
    }

    pub fn into_records(self) -> Records {
        self.records
    }

    pub fn user_ixs(&self) -> impl ExactSizeIterator<Item = UserIx> + use<> {
        (0..self.users.len() as u32).map(UserIx)
    }

    pub fn user(&self, user: UserIx) -> &User {
        &self.users[user.index()]
    }

    pub fn user_by_id(&self, id: &str) -> Option<UserIx> {
        let at = self.users.binary_search_by(|user| user.id.as_str().cmp(id)).ok()?;
        Some(UserIx(at as u32))
    }

    /// The user whom someone typed: by id, else by an e-mail address or alias that fits only one.
    pub fn find_user(&self, typed: &str) -> Result<UserIx, LookupError> {
        let typed = name(typed);
        if let Some(user) = self.user_by_id(&typed) {
            return Ok(user);
        }
        let mut fits = self.user_ixs().filter(|&user| self.user(user).answers_to(&typed));
        match (fits.next(), fits.next()) {
            (Some(user), None) => Ok(user),
            (Some(_), Some(_)) => Err(LookupError::Ambiguous(typed.clone())),
            (None, _) => {
                let ids = self.users.iter().map(|user| user.id.as_str());
                let wanted = caseless(&typed);
                let is_called = |user: &&User| {
                    let names = user.name.iter().chain(&user.email).chain(&user.aliases);
                    names.map(|it| caseless(it)).any(|it| {
                        let mut parts = it.split(['@', ' ']).chain([&*it]);
                        parts.any(|part| Some(part) == wanted.rsplit('\\').next())
                    })
                };
                let called = self.users.iter().filter(is_called).map(|user| user.id.as_str());
                let hint = Some(near_miss::hint(&typed, ids)).filter(|it| !it.is_empty());
                let hint = hint.unwrap_or_else(|| near_miss::one_of(called));
                Err(LookupError::User { hint, typed: typed.clone() })
            }
        }
    }

    /// A group's name, or its id if it has none.
    pub fn group_label<'a>(&'a self, id: &'a Name) -> &'a Name {
        let at = self.groups.binary_search_by(|group| group.id.cmp(id)).ok();
        at.and_then(|at| self.groups[at].name.as_ref()).unwrap_or(id)
    }

    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    pub fn item_ixs(&self) -> impl ExactSizeIterator<Item = ItemIx> + use<> {
        (0..self.items.len() as u32).map(ItemIx)
    }

    pub fn stored(&self, item: ItemIx) -> Stored {
        self.items[item.index()]
    }

    pub fn item(&self, item: ItemIx) -> Item<'_> {
        self.stored(item).within(self)
    }

    pub fn item_by_id(&self, id: &str) -> Option<ItemIx> {
        let at =
            self.items.binary_search_by(|stored| stored.within(self).id().as_str().cmp(id)).ok()?;
        Some(ItemIx(at as u32))
    }

    /// The item that someone typed. The error may name a hidden item: it is for the inspector.
    pub fn find_item(&self, typed: &str) -> Result<ItemIx, LookupError> {
        let typed = name(typed);
        self.item_by_id(&typed).ok_or_else(|| {
            if self.doc_by_id(&typed).is_some() {
                return LookupError::Container(typed);
            }
            let ids = self.items.iter().map(|stored| stored.within(self).id().as_str());
            let called =
                Some(near_miss::one_of(self.docs_called(&typed))).filter(|it| !it.is_empty());
            LookupError::Item {
                hint: called.unwrap_or_else(|| near_miss::hint(&typed, ids)),
                typed,
            }
        })
    }

    /// The ids of the docs that have this title, with or without its extension, or whose path ends so.
    fn docs_called(&self, typed: &str) -> impl Iterator<Item = &str> {
        let plain = |text: &str| text.to_lowercase().replace('\\', "/");
        let wanted = plain(typed.trim_matches(['/', '\\']));
        let is_called = move |doc: &&Arc<Doc>| {
            let title = plain(doc.label());
            title == wanted
                || title.rsplit_once('.').is_some_and(|(stem, _)| stem == wanted)
                || plain(&doc.id).strip_suffix(&wanted).is_some_and(|it| it.ends_with('/'))
        };
        self.docs.iter().filter(is_called).map(|doc| doc.id.as_str())
    }

    pub fn doc(&self, doc: DocIx) -> &Doc {
        &self.docs[doc.index()]
    }

    pub fn doc_by_id(&self, id: &str) -> Option<DocIx> {
        let at = self.docs.position_of(id, |doc| &doc.id)?;
        Some(DocIx(at as u32))
    }

    /// The container whose id someone typed, with or without the `/` that ends a folder's.
    pub fn find_folder(&self, typed: &str) -> Option<DocIx> {
        let typed = name(typed);
        let doc = self.doc_by_id(&typed).or_else(|| self.doc_by_id(&format!("{typed}/")))?;
        self.doc(doc).container.then_some(doc)
    }

    /// The doc whose rules decide an item: itself, or a chunk's document.
    pub fn doc_of(&self, item: ItemIx) -> Option<DocIx> {
        match self.stored(item) {
            Stored::Doc(doc) => Some(doc),
            Stored::Chunk(at) => self.doc_by_id(self.chunks[at as usize].document.as_ref()?),
        }
    }
}

impl Deref for KnowledgeBase {
    type Target = Records;

    fn deref(&self) -> &Records {
        &self.records
    }
}

impl Stored {
    fn within(self, records: &Records) -> Item<'_> {
        match self {
            Self::Doc(doc) => Item::Doc(&records.docs[doc.index()]),
            Self::Chunk(at) => Item::Chunk(&records.chunks[at as usize]),
        }
    }
}

impl<'a> Item<'a> {
    pub fn id(self) -> &'a Name {
        match self {
            Self::Doc(doc) => &doc.id,
            Self::Chunk(chunk) => &chunk.id,
        }
    }

    /// Its title, or its id if it has none.
    pub fn label(self) -> &'a str {
        match self {
            Self::Doc(doc) => doc.label(),
            Self::Chunk(chunk) => &chunk.id,
        }
    }

    pub fn text(self) -> &'a str {
        match self {
            Self::Doc(doc) => &doc.content.text,
            Self::Chunk(chunk) => &chunk.text,
        }
    }

    /// The id of a doc's folder, or of a chunk's document.
    pub fn container(self) -> Option<&'a Name> {
        match self {
            Self::Doc(doc) => doc.parent.as_ref(),
            Self::Chunk(chunk) => chunk.document.as_ref(),
        }
    }

    pub fn origin(self) -> &'a Origin {
        match self {
            Self::Doc(doc) => &doc.origin,
            Self::Chunk(chunk) => &chunk.origin,
        }
    }

    #[cfg(test)]
    pub fn flaw(self) -> &'a super::Flaw {
        match self {
            Self::Doc(doc) => &doc.flaw,
            Self::Chunk(chunk) => &chunk.flaw,
        }
    }
}

macro_rules! index {
    ($($type:ty),*) => {$(
        impl $type {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index!(UserIx, ItemIx, DocIx);
