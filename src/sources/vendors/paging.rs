//! Merges the pages of a list, and tells whether any is missing.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::batch::Table;
use super::detect::BODY;
use super::reply::{self, Entry, Head, Page};
use super::{Batch, Kind, Reading};
use crate::model::{Flaw, Name, Origin, Problem, name};
use crate::support::Cancelled;

/// Every page of one list.
pub struct List<T> {
    pub entries: Vec<(T, Origin)>,
    /// Records in error whose id could still be read.
    pub spoilt: Vec<(Name, Arc<Problem>)>,
    /// Why there may be more entries than these.
    pub cut: Flaw,
    /// Of the first page.
    pub head: Head,
    pub origin: Origin,
    /// The files that hold a page which has entries and says that it is the last.
    ends: Vec<Arc<str>>,
}

/// What a file's name says: `hr@acme.test.2.json` is page 2 about `hr@acme.test`.
pub struct Subject<'a> {
    pub id: &'a str,
    page: u64,
}

/// The evidence on whether a list is whole.
#[derive(Default)]
struct Tally {
    numbers: BTreeSet<u64>,
    has_last: bool,
    is_incomplete: bool,
    /// For a list that pages by position: where each page starts, and how many entries it has.
    spans: BTreeSet<(u64, u64)>,
    total: u64,
}

impl Reading<'_> {
    /// The lists of one kind, each about the thing that its reply or its file name names.
    pub(super) fn lists<T: Entry>(&mut self, kind: Kind) -> Result<Table<List<T>>, Cancelled> {
        let mut lists = self.gather(kind, |file| name(subject_of(file).id))?;
        lists.values_mut().for_each(|list| self.refuse_rival_copies(kind, list));
        Ok(lists)
    }

    /// Merged with a newer copy, an older one would bring back what was revoked.
    fn refuse_rival_copies<T>(&mut self, kind: Kind, list: &mut List<T>) {
        let bytes = |name: &str| self.files.get(name)?.bytes().ok();
        let are_rivals = |[one, other]: &&[Arc<str>; 2]| {
            subject_of(one).page == subject_of(other).page && bytes(one) != bytes(other)
        };
        if let Some([one, other]) = list.ends.array_windows().find(are_rivals) {
            let problem = Origin::whole(other.clone())
                .error(format!("{one} is another copy of this {kind}, and they differ; keep one"));
            list.entries.clear();
            list.cut = Some(Arc::new(problem.clone()));
            self.fail(problem);
        }
    }

    /// All files of one kind as one list; `None` if there is no such file.
    pub(super) fn list<T: Entry>(&mut self, kind: Kind) -> Result<Option<List<T>>, Cancelled> {
        let series =
            |file: &str| name(&format!("{}/{}", folder_of(file), subject_of(file).series()));
        Ok(self.gather(kind, series)?.into_values().reduce(|mut all, list| {
            all.entries.extend(list.entries);
            all.spoilt.extend(list.spoilt);
            all.cut = all.cut.or(list.cut);
            all
        }))
    }

    /// Fills in the text of the docs that have a `text/<id>.txt`.
    pub(super) fn add_bodies(&mut self, batch: &mut Batch) {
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
    pub(super) fn gather<T: Entry>(
        &mut self,
        kind: Kind,
        key: impl Fn(&str) -> Name,
    ) -> Result<Table<List<T>>, Cancelled> {
        let (mut files, progress) = (self.files_of(kind), self.progress);
        files.sort_by_cached_key(|file| page_order(&file.name));
        progress.begin(format!("Reading each {kind}"), files.len())?;
        let read =
            files.par_iter().map(|file| progress.advance(1).map(|()| reply::pages::<T>(file)));
        let mut lists = Table::<(List<T>, Tally)>::default();
        for (file, pages) in files.iter().zip(read.collect::<Result<Vec<_>, _>>()?) {
            let subject = subject_of(&file.name);
            let new = || (List::new(file.origin()), Tally::default());
            match pages {
                Ok(pages) => {
                    for page in pages {
                        let about = T::subject(&page.head).unwrap_or_else(|| key(&file.name));
                        let (list, tally) = lists.entry(about).or_insert_with(new);
                        let size = page.entries.len() + page.rejected.len();
                        if tally.count(&page.head, subject.page, size as u64) && size > 0 {
                            list.ends.push(file.name.clone());
                        }
                        list.add(page, &mut self.problems);
                    }
                }
                Err(problem) => {
                    lists.entry(key(&file.name)).or_insert_with(new).0.cut =
                        Some(Arc::new(problem.clone()));
                    self.fail(problem);
                }
            }
        }
        let judge = |(about, (mut list, tally)): (Name, (List<T>, Tally))| {
            if let (None, Some(lack)) =
                (&list.cut, tally.lack(list.entries.len() + list.spoilt.len()))
            {
                let problem = list.origin.warning(format!(
                    "this {kind} is cut short: {lack}; save every page, as NAME.json, NAME.2.json and so on"
                ));
                self.problems.push(problem.clone());
                list.cut = Some(Arc::new(problem));
            }
            (about, list)
        };
        Ok(lists.into_iter().map(judge).collect())
    }
}

impl<T> List<T> {
    /// Whether these are surely all the entries.
    pub fn is_whole(&self) -> bool {
        self.cut.is_none() && self.spoilt.is_empty()
    }

    /// Whether these are surely all the entries, of a list that is empty only when it is withheld.
    pub fn is_trusted(&self) -> bool {
        self.is_whole() && !self.entries.is_empty()
    }

    /// Notes in the report that a list of items goes on beyond what was saved.
    pub fn report_if_cut(&self, batch: &mut Batch, request: &str) {
        if self.cut.is_some() {
            batch.missing("a list is cut short, so some items are not here at all", request);
        }
    }

    fn new(origin: Origin) -> Self {
        let (entries, spoilt, ends) = Default::default();
        Self { entries, spoilt, cut: None, head: Head::Null, origin, ends }
    }

    fn add(&mut self, page: Page<T>, problems: &mut Vec<Problem>) {
        if self.head.is_null() {
            self.head = page.head;
        }
        self.entries.extend(page.entries);
        for (id, problem) in page.rejected {
            problems.push(Problem::clone(&problem));
            match id {
                Some(id) => self.spoilt.push((id, problem)),
                None => self.cut = Some(problem),
            }
        }
    }
}

impl Tally {
    /// Every vendor has its own way to say that more follows, and none uses another's to say less.
    /// Returns whether this page is the last.
    fn count(&mut self, head: &Head, number: u64, size: u64) -> bool {
        const NEXT: [&str; 5] =
            ["/nextPageToken", "/@odata.nextLink", "/odata.nextLink", "/_links/next", "/nextPage"];
        let links_on = NEXT.iter().any(|path| {
            head.pointer(path).and_then(Head::as_str).is_some_and(|next| !next.is_empty())
        });
        let is_full = head["size"]
            .as_u64()
            .is_some_and(|size| size > 0 && Some(size) == head["limit"].as_u64());
        let total = head["total"].as_u64().or(head["totalSize"].as_u64());
        let says_more = head["isLast"] == false || head["done"] == false;
        let is_last = !(links_on || says_more || (is_full && total.is_none()));
        self.has_last |= is_last;
        self.is_incomplete |= head["incompleteSearch"] == true;
        let start = head["start"].as_u64().or(head["startAt"].as_u64());
        // A server that drops what the caller may not see still steps by its limit.
        let step = head["limit"].as_u64().unwrap_or(0).max(size);
        self.spans.extend(start.map(|start| (start, step)));
        self.total = self.total.max(total.unwrap_or(0));
        self.numbers.insert(number);
        is_last
    }

    /// The first position that no page covers, if a page lies beyond it.
    fn hole(&self) -> Option<u64> {
        let mut reached = 0;
        self.spans.iter().find_map(|&(start, size)| {
            let hole = (start > reached).then_some(reached);
            reached = reached.max(start.saturating_add(size));
            hole
        })
    }

    fn lack(&self, entries: usize) -> Option<String> {
        let highest = self.numbers.last().copied().unwrap_or(0);
        if let Some(number) = (1..highest).find(|number| !self.numbers.contains(number)) {
            Some(format!("page {number} is missing"))
        } else if let Some(start) = self.hole() {
            Some(format!("the page that starts at {start} is missing"))
        } else if self.is_incomplete {
            Some("it says that the search is incomplete".into())
        } else if (entries as u64) < self.total {
            Some(format!("it has {entries} of {} entries", self.total))
        } else {
            (!self.has_last).then(|| "it says that more follows".into())
        }
    }
}

impl Subject<'_> {
    /// The name without a trailing number, so that `users1` and `users-2` are one list.
    pub fn series(&self) -> Name {
        self.id.trim_end_matches(|c: char| c.is_ascii_digit() || "-_ ()".contains(c)).into()
    }
}

pub fn subject_of(file: &str) -> Subject<'_> {
    let stem = stem(file);
    let numbered = [".", ".page", "-page", "_page"].iter().find_map(|mark| {
        let (id, page) = stem.rsplit_once(mark)?;
        Some(Subject { id, page: page.trim_start_matches(['-', '_']).parse().ok()? })
    });
    numbered.unwrap_or(Subject { id: stem, page: 1 })
}

/// The file's own name, without its extension.
pub fn stem(file: &str) -> &str {
    let base = file.rsplit('/').next().unwrap_or(file);
    base.rsplit_once('.').map_or(base, |(stem, _)| stem)
}

/// The folder that holds the file; `""` at the top.
pub fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Nearest first, ending with the top, which is `""`.
pub fn folders_above(file: &str) -> impl Iterator<Item = &str> {
    file.rmatch_indices('/').map(|(at, _)| &file[..at]).chain([""])
}

/// The name of the folder that holds the file.
pub fn folder_name(file: &str) -> &str {
    file.rsplit('/').nth(1).unwrap_or("")
}

/// Page 10 comes after page 9, whichever way the pages are numbered.
fn page_order(file: &str) -> (Name, usize, &str, u64) {
    let subject = subject_of(file);
    (subject.series(), subject.id.len(), subject.id, subject.page)
}
