//! Tables that snapshots share, so that an edit copies only what it changes.

use std::fmt;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// How many records of an [`ItemTable`] are read from a store at once.
pub const PAGE: usize = 64;

/// A list that is copied when it is first changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SharedList<T>(Arc<Vec<T>>);

/// Docs or chunks. A copy costs nothing, and so does replacing one record in a copy.
pub struct ItemTable<T> {
    base: Arc<Base<T>>,
    replaced: FxHashMap<usize, Arc<T>>,
}

enum Base<T> {
    Held(Vec<Arc<T>>),
    Paged { len: usize, pages: Vec<OnceLock<Vec<Arc<T>>>>, read: ReadPage<T> },
}

type ReadPage<T> = Box<dyn Fn(usize) -> Vec<Arc<T>> + Send + Sync>;

pub struct Rows<'a, T> {
    table: &'a ItemTable<T>,
    rest: std::ops::Range<usize>,
}

impl<T> ItemTable<T> {
    /// A table whose records are left where they are until they are wanted, a [`PAGE`] at a time.
    pub fn paged(len: usize, read: impl Fn(usize) -> Vec<Arc<T>> + Send + Sync + 'static) -> Self {
        let pages = (0..len.div_ceil(PAGE)).map(|_| OnceLock::new()).collect();
        let base = Arc::new(Base::Paged { len, pages, read: Box::new(read) });
        Self { base, replaced: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        match &*self.base {
            Base::Held(records) => records.len(),
            Base::Paged { len, .. } => *len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> Rows<'_, T> {
        Rows { table: self, rest: 0..self.len() }
    }

    /// In a table that is sorted by `key`, where the record with the `wanted` key is.
    pub fn position_of(&self, wanted: &str, key: impl Fn(&T) -> &str) -> Option<usize> {
        let (mut start, mut end) = (0, self.len());
        while start < end {
            let middle = start.midpoint(end);
            match key(&self[middle]).cmp(wanted) {
                std::cmp::Ordering::Less => start = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => end = middle,
            }
        }
        None
    }
}

impl<T: Send + Sync> ItemTable<T> {
    /// The whole table as a list of its own, which is a copy if it was shared.
    pub fn to_mut(&mut self) -> &mut Vec<Arc<T>> {
        if !self.replaced.is_empty() || self.own().is_none() {
            let records = (0..self.len()).into_par_iter().with_min_len(1 << 13);
            *self = records.map(|at| self[at].clone()).collect::<Vec<_>>().into();
        }
        self.own().expect("it was just copied")
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Arc<T>> {
        self.to_mut().iter_mut()
    }

    pub fn push(&mut self, record: Arc<T>) {
        self.to_mut().push(record);
    }

    pub fn retain(&mut self, keep: impl FnMut(&Arc<T>) -> bool) {
        self.to_mut().retain(keep);
    }

    fn own(&mut self) -> Option<&mut Vec<Arc<T>>> {
        match Arc::get_mut(&mut self.base)? {
            Base::Held(records) => Some(records),
            Base::Paged { .. } => None,
        }
    }
}

impl<T> Index<usize> for ItemTable<T> {
    type Output = Arc<T>;

    #[inline]
    fn index(&self, at: usize) -> &Arc<T> {
        if !self.replaced.is_empty()
            && let Some(record) = self.replaced.get(&at)
        {
            return record;
        }
        match &*self.base {
            Base::Held(records) => &records[at],
            Base::Paged { pages, read, .. } => {
                &pages[at / PAGE].get_or_init(|| read(at / PAGE))[at % PAGE]
            }
        }
    }
}

impl<T: Send + Sync> IndexMut<usize> for ItemTable<T> {
    fn index_mut(&mut self, at: usize) -> &mut Arc<T> {
        if self.replaced.is_empty() && self.own().is_some() {
            return &mut self.to_mut()[at];
        }
        let record = self[at].clone();
        self.replaced.entry(at).or_insert(record)
    }
}

impl<'a, T> Iterator for Rows<'a, T> {
    type Item = &'a Arc<T>;

    #[inline]
    fn next(&mut self) -> Option<&'a Arc<T>> {
        self.rest.next().map(|at| &self.table[at])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl<T> Clone for Rows<'_, T> {
    fn clone(&self) -> Self {
        Self { table: self.table, rest: self.rest.clone() }
    }
}

impl<T> Clone for ItemTable<T> {
    fn clone(&self) -> Self {
        Self { base: self.base.clone(), replaced: self.replaced.clone() }
    }
}

impl<T> Default for ItemTable<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<Arc<T>>> for ItemTable<T> {
    fn from(records: Vec<Arc<T>>) -> Self {
        Self { base: Arc::new(Base::Held(records)), replaced: FxHashMap::default() }
    }
}

impl<T> FromIterator<Arc<T>> for ItemTable<T> {
    fn from_iter<I: IntoIterator<Item = Arc<T>>>(records: I) -> Self {
        Vec::from_iter(records).into()
    }
}

impl<T: Send + Sync> Extend<Arc<T>> for ItemTable<T> {
    fn extend<I: IntoIterator<Item = Arc<T>>>(&mut self, records: I) {
        self.to_mut().extend(records);
    }
}

impl<'a, T> IntoIterator for &'a ItemTable<T> {
    type Item = &'a Arc<T>;
    type IntoIter = Rows<'a, T>;

    fn into_iter(self) -> Rows<'a, T> {
        self.iter()
    }
}

impl<'a, T: Send + Sync> IntoIterator for &'a mut ItemTable<T> {
    type Item = &'a mut Arc<T>;
    type IntoIter = std::slice::IterMut<'a, Arc<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: PartialEq> PartialEq for ItemTable<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<T: fmt::Debug> fmt::Debug for ItemTable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Deref for SharedList<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T: Clone> DerefMut for SharedList<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        Arc::make_mut(&mut self.0)
    }
}

impl<T> From<Vec<T>> for SharedList<T> {
    fn from(records: Vec<T>) -> Self {
        Self(Arc::new(records))
    }
}

impl<T> FromIterator<T> for SharedList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        Vec::from_iter(records).into()
    }
}

impl<'a, T> IntoIterator for &'a SharedList<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Clone> IntoIterator for &'a mut SharedList<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn a_copy_changes_alone_and_only_the_pages_that_are_wanted_are_read() {
        static READ: AtomicUsize = AtomicUsize::new(0);
        let original = ItemTable::paged(3 * PAGE, |page| {
            READ.fetch_add(1, Relaxed);
            (page * PAGE..).take(PAGE).map(Arc::new).collect()
        });
        let mut copy = original.clone();
        *Arc::make_mut(&mut copy[70]) = 0;
        assert_eq!((*original[70], *copy[70], *copy[71], READ.load(Relaxed)), (70, 0, 71, 1));
        copy.retain(|number| **number < 2);
        assert_eq!(Vec::from_iter(copy.iter().map(|it| **it)), [0, 1, 0]);
        assert_eq!((original.len(), READ.load(Relaxed)), (3 * PAGE, 3));
    }
}
