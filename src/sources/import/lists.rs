//! Merges the saved pages of each list.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::file_names::{folder_of, page_order, stem, subject_of};
use super::reply::{self, Head, Page};
use super::{BODY, Batch, ById, FileKind, Intake, PageEvidence};
use crate::model::{Flaw, Mention, Name, Origin, Principal, Problem, name};
use crate::support::Cancelled;

/// Every page of one list.
pub struct List<T> {
    pub entries: Vec<(T, Origin)>,
    /// Records in error whose id could still be read.
    pub flawed: Vec<(Name, Arc<Problem>)>,
    /// Why there may be more entries than these.
    pub cut: Flaw,
    /// Of the first page.
    pub head: Head,
    pub origin: Origin,
    /// The files that hold a page which has entries and says that it is the last.
    ends: Vec<Arc<str>>,
}

impl Intake<'_> {
    /// The lists of one kind, each about the thing that its reply or its file name names.
    pub fn lists<T: DeserializeOwned + Send>(
        &mut self,
        kind: FileKind,
    ) -> Result<ById<List<T>>, Cancelled> {
        self.lists_by(kind, |file, said| said.unwrap_or_else(|| name(subject_of(file).id)))
    }

    /// As [`Self::lists`]. `about` is given a page's file, and the subject that its reply names.
    pub fn lists_by<T: DeserializeOwned + Send>(
        &mut self,
        kind: FileKind,
        about: impl Fn(&str, Option<Name>) -> Name,
    ) -> Result<ById<List<T>>, Cancelled> {
        let mut lists = self.gather_by(kind, about)?;
        lists.values_mut().for_each(|list| self.refuse_rival_copies(kind, list));
        Ok(lists)
    }

    /// Merged with a newer copy, an older one would bring back what was revoked.
    fn refuse_rival_copies<T>(&mut self, kind: FileKind, list: &mut List<T>) {
        let bytes = |name: &str| self.files.get(name)?.bytes().ok();
        let are_rivals = |[one, other]: &&[Arc<str>; 2]| {
            subject_of(one).page == subject_of(other).page && bytes(one) != bytes(other)
        };
        if let Some([one, other]) = list.ends.array_windows().find(are_rivals) {
            let problem = Origin::whole(other.clone()).error(format!(
                "{one} is another copy of this {}, and they differ; keep one",
                kind.name
            ));
            list.entries.clear();
            list.cut = Some(Arc::new(problem.clone()));
            self.fail(problem);
        }
    }

    /// All files of one kind as one list; `None` if there is no such file.
    pub fn list<T: DeserializeOwned + Send>(
        &mut self,
        kind: FileKind,
    ) -> Result<Option<List<T>>, Cancelled> {
        self.list_of_parts(kind, |_| false)
    }

    /// As [`Self::list`]. A file for which `is_own_part` holds starts a list, whatever its number.
    pub fn list_of_parts<T: DeserializeOwned + Send>(
        &mut self,
        kind: FileKind,
        is_own_part: impl Fn(&str) -> bool,
    ) -> Result<Option<List<T>>, Cancelled> {
        let series = |file: &str| {
            let subject = subject_of(file);
            let part = if is_own_part(file) { subject.id.into() } else { subject.series() };
            name(&format!("{}/{part}", folder_of(file)))
        };
        Ok(self.gather(kind, series)?.into_values().reduce(|mut all, list| {
            all.entries.extend(list.entries);
            all.flawed.extend(list.flawed);
            all.cut = all.cut.or(list.cut);
            all
        }))
    }

    /// Fills in the text of the docs that have a `text/<id>.txt`.
    pub fn add_bodies(&mut self, batch: &mut Batch) {
        let files = self.files_of(BODY);
        if files.is_empty() {
            return;
        }
        let mut docs: FxHashMap<_, _> =
            batch.docs.iter_mut().map(|doc| (doc.id.clone(), doc)).collect();
        for file in files {
            match (docs.get_mut(stem(&file.name)), file.text()) {
                (Some(doc), Ok(text)) => doc.content.text = text.into(),
                (None, _) => self.skip(file, "no exported item has this id"),
                (_, Err(problem)) => self.fail(problem),
            }
        }
    }

    /// The lists of one kind. Files whose names have the same `key` are pages of one list.
    pub fn gather<T: DeserializeOwned + Send>(
        &mut self,
        kind: FileKind,
        key: impl Fn(&str) -> Name,
    ) -> Result<ById<List<T>>, Cancelled> {
        self.gather_by(kind, |file, said| said.unwrap_or_else(|| key(file)))
    }

    fn gather_by<T: DeserializeOwned + Send>(
        &mut self,
        kind: FileKind,
        about: impl Fn(&str, Option<Name>) -> Name,
    ) -> Result<ById<List<T>>, Cancelled> {
        let (mut files, progress, judge) = (self.files_of(kind), self.progress, self.field_judge());
        files.sort_by_cached_key(|file| page_order(&file.name));
        progress.begin(format!("Reading each {}", kind.name), files.len())?;
        let read = files
            .par_iter()
            .map(|file| progress.advance(1).map(|()| reply::pages(file, kind, &judge)));
        let mut lists = ById::<(List<T>, PageEvidence)>::default();
        for (file, pages) in files.iter().zip(read.collect::<Result<Vec<_>, _>>()?) {
            let subject = subject_of(&file.name);
            let new = || (List::new(file.origin()), PageEvidence::default());
            match pages {
                Ok(pages) => {
                    for page in pages {
                        let about = about(&file.name, (kind.subject)(&page.head));
                        let (list, tally) = lists.entry(about).or_insert_with(new);
                        let size = page.entries.len() + page.rejected.len();
                        if tally.add_reply(&page.head, subject.page, size as u64) && size > 0 {
                            list.ends.push(file.name.clone());
                        }
                        list.add(page, &mut self.problems);
                    }
                }
                Err(problem) => {
                    lists.entry(about(&file.name, None)).or_insert_with(new).0.cut =
                        Some(Arc::new(problem.clone()));
                    self.fail(problem);
                }
            }
        }
        let judge = |(about, (mut list, tally)): (Name, (List<T>, PageEvidence))| {
            if let (None, Some(shortfall)) =
                (&list.cut, tally.shortfall(list.entries.len() + list.flawed.len()))
            {
                let problem = list.origin.warning(format!("this {} is cut short: {shortfall}; save every page, as NAME.json, NAME.2.json and so on", kind.name));
                self.warn_of_gap("cut short", problem.clone());
                list.cut = Some(Arc::new(problem));
            }
            (about, list)
        };
        Ok(lists.into_iter().map(judge).collect())
    }
}

/// The error for a record that another place gives differently.
pub fn rival_copy(id: &str, here: &Origin, other: &Origin) -> Problem {
    let other = other.file.as_deref().unwrap_or_default();
    here.error(format!("{other} has another copy of {id:?}, and they differ; keep the newer one"))
}

impl<T> List<T> {
    /// Whether these are surely all the entries.
    pub fn is_whole(&self) -> bool {
        self.cut.is_none() && self.flawed.is_empty()
    }

    /// Whether these are surely all the entries, of a list that is empty only when it is withheld.
    pub fn is_trusted(&self) -> bool {
        self.is_whole() && !self.entries.is_empty()
    }

    /// The entries of a list that may not have been saved.
    pub fn entries_of(list: Option<&Self>) -> impl Iterator<Item = (&T, &Origin)> {
        list.into_iter().flat_map(|list| &list.entries).map(|(entry, origin)| (entry, origin))
    }

    /// Makes the entries members of a group, which is complete if `who` knows each of a whole list.
    pub fn fill_group(
        &self,
        id: &Name,
        batch: &mut Batch,
        who: impl Fn(&T, &Origin, &mut Batch) -> Option<Principal>,
    ) {
        let member = |(entry, origin): &(T, Origin)| {
            Some(Mention { who: who(entry, origin, batch)?, origin: origin.clone() })
        };
        let known: Vec<_> = self.entries.iter().filter_map(member).collect();
        let group = batch.group(id, &self.origin);
        group.complete = self.is_whole() && known.len() == self.entries.len();
        group.members.extend(known);
    }

    /// Notes in the report that a list of items goes on beyond what was saved.
    pub fn report_if_cut(&self, batch: &mut Batch, request: &str) {
        if self.cut.is_some() {
            batch.omit("a list is cut short, so some items are not here at all", request.into());
        }
    }

    /// Puts in error the records that are given twice and differ in what `access` picks from them.
    pub fn refuse_rival_records<V: PartialEq>(
        &mut self,
        intake: &mut Intake,
        id: impl Fn(&T) -> &Name,
        access: impl Fn(&T) -> V,
    ) {
        let (mut firsts, mut rivals) = (FxHashMap::default(), ById::default());
        for pair @ (entry, origin) in &self.entries {
            let (first, first_origin) = *firsts.entry(id(entry)).or_insert(pair);
            if !std::ptr::eq(first, entry) && access(first) != access(entry) {
                let problem = rival_copy(id(entry), origin, first_origin);
                rivals.entry(id(entry).clone()).or_insert_with(|| Arc::new(problem));
            }
        }
        self.entries.retain(|(entry, _)| !rivals.contains_key(id(entry)));
        intake.problems.extend(rivals.values().map(|problem| Problem::clone(problem)));
        self.flawed.extend(rivals);
    }

    fn new(origin: Origin) -> Self {
        let (entries, flawed, ends) = Default::default();
        Self { entries, flawed, cut: None, head: Head::Null, origin, ends }
    }

    fn add(&mut self, page: Page<T>, problems: &mut Vec<Problem>) {
        if self.head.is_null() {
            self.head = page.head;
        }
        self.entries.extend(page.entries);
        for (id, problem) in page.rejected {
            if problems.last().is_none_or(|last| {
                last.origin.place() != problem.origin.place() || *last != *problem
            }) {
                problems.push(Problem::clone(&problem));
            }
            match id {
                Some(id) => self.flawed.push((id, problem)),
                None => self.cut = Some(problem),
            }
        }
    }
}
