//! Tables as people save them: JSON, JSON Lines, CSV, TSV and XLSX, read as one kind of [`Record`].

mod document;
mod field;
pub mod json;
mod lines;
mod record;
mod sheet;
mod workbook;

use std::cell::RefCell;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use field::{Field, whole};
pub use record::{Record, field_name};
pub use sheet::{Row, Sheet};

use super::{File, ReadError};
use crate::model::{Name, Origin, Problem};
use crate::support::Progress;

/// Reads tables, and gathers what is wrong in them.
pub struct Tables<'a> {
    /// Names that hold a list separator. A cell that is one of them is not split.
    pub whole_names: FxHashSet<Name>,
    progress: &'a Progress,
    findings: Findings,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Json,
    Lines,
    Sheet,
}

#[derive(Default)]
struct Findings {
    problems: Vec<Problem>,
    /// Fields that nothing read, each with the first place where it stands.
    ignored: FxHashMap<Name, Origin>,
}

/// What the records of one batch share.
struct Context<'a> {
    file: Arc<str>,
    whole_names: &'a FxHashSet<Name>,
    /// Set when a record may span lines.
    lines: Option<&'a json::LineIndex<'a>>,
    /// The id of the record being read, for messages.
    subject: RefCell<Option<Name>>,
    /// Unknown fields already found to be no slip for a list of guarded ones.
    harmless: RefCell<FxHashSet<(Name, &'static [&'static str])>>,
    findings: RefCell<Findings>,
}

/// Records that one thread reads at a time.
const BATCH: usize = 512;

/// A wide table of other things would otherwise bury the real problems.
const MOST_IGNORED_FIELDS: usize = 50;

impl Form {
    pub fn of(file: &File) -> Option<Self> {
        Self::named(&file.extension())
    }

    pub fn named(extension: &str) -> Option<Self> {
        match extension {
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::Lines),
            "csv" | "tsv" | "xlsx" => Some(Self::Sheet),
            _ => None,
        }
    }
}

impl<'a> Tables<'a> {
    pub fn new(progress: &'a Progress) -> Self {
        Self { whole_names: FxHashSet::default(), progress, findings: Findings::default() }
    }

    /// Calls `read` for every record of the table `name`, on all cores, and keeps the file's order.
    ///
    /// An unreadable record is passed too, with its flaw set and its id if that can be made out.
    pub fn read<T: Send>(
        &mut self,
        file: &File,
        name: &str,
        read: impl Fn(&Record) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        match Form::of(file) {
            Some(Form::Json) => document::read(self, file, name, &read),
            Some(Form::Lines) => lines::read(self, file, &read),
            _ => self.read_sheet(&Sheet::with_column(file, &["id"])?, read),
        }
    }

    pub fn read_sheet<T: Send>(
        &mut self,
        sheet: &Sheet,
        read: impl Fn(&Record) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        self.progress.begin(format!("Reading {}", sheet.file), sheet.rows.len())?;
        let keys: Vec<_> = sheet.header.iter().map(|title| field_name(title)).collect();
        self.in_batches(&sheet.file, None, &sheet.rows, |context, row| {
            read(&Record::of_row(context, &keys, row))
        })
    }

    /// A file that holds one JSON object.
    pub fn read_object<T>(
        &mut self,
        file: &File,
        read: impl FnOnce(&Record) -> T,
    ) -> Result<T, Problem> {
        self.read_text(file, &json::checked(file)?, read)
    }

    /// One JSON object that stands for the start of `file`.
    pub fn read_text<T>(
        &mut self,
        file: &File,
        text: &str,
        read: impl FnOnce(&Record) -> T,
    ) -> Result<T, Problem> {
        self.read_part(file, &json::LineIndex::new(text), text, read)
    }

    /// A file of JSON objects, one after another or in arrays. Those before a break are read.
    pub fn read_objects(
        &mut self,
        file: &File,
        mut read: impl FnMut(&Record),
    ) -> Result<(), Problem> {
        let text = file.text()?;
        let lines = json::LineIndex::new(&text);
        for object in json::sequence(file, &text) {
            self.read_part(file, &lines, object?, &mut read)?;
        }
        Ok(())
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let Findings { mut problems, ignored } = self.findings;
        let mut ignored: Vec<_> = ignored.into_iter().collect();
        ignored.sort_by(|a, b| (a.1.place(), &a.0).cmp(&(b.1.place(), &b.0)));
        problems.extend(ignored.iter().take(MOST_IGNORED_FIELDS).map(|(field, origin)| {
            origin.warning(format!("field {field:?} is not known and is ignored"))
        }));
        problems
    }

    fn read_part<T>(
        &mut self,
        file: &File,
        lines: &json::LineIndex,
        part: &str,
        read: impl FnOnce(&Record) -> T,
    ) -> Result<T, Problem> {
        let line = lines.line_of(part).unwrap_or(1);
        let entries = json::entries(part)
            .map_err(|_| Origin::new(&file.name, line).error("should hold named fields"))?;
        let context = Context::new(&file.name, &self.whole_names, Some(lines));
        let result = read(&Record::of_entries(&context, line, entries));
        let findings = context.findings.into_inner();
        self.findings.absorb(findings);
        Ok(result)
    }

    fn in_batches<R: Sync, T: Send>(
        &mut self,
        file: &str,
        lines: Option<&json::LineIndex>,
        rows: &[R],
        read: impl Fn(&Context, &R) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        let (whole_names, progress) = (&self.whole_names, self.progress);
        let batches = rows.par_chunks(BATCH).map(|batch| {
            let context = Context::new(file, whole_names, lines);
            let values: Vec<_> = batch.iter().filter_map(|row| read(&context, row)).collect();
            progress.advance(batch.len())?;
            Ok((values, context.findings.into_inner()))
        });
        let mut all = Vec::with_capacity(rows.len());
        for (values, findings) in batches.collect::<Result<Vec<_>, ReadError>>()? {
            all.extend(values);
            self.findings.absorb(findings);
        }
        Ok(all)
    }
}

impl Findings {
    fn absorb(&mut self, later: Self) {
        self.problems.extend(later.problems);
        for (field, origin) in later.ignored {
            self.ignored.entry(field).or_insert(origin);
        }
    }
}

impl<'a> Context<'a> {
    /// Each batch has its own copy of the file's name, so that threads share no reference count.
    fn new(
        file: &str,
        whole_names: &'a FxHashSet<Name>,
        lines: Option<&'a json::LineIndex<'a>>,
    ) -> Self {
        let (subject, harmless, findings) = Default::default();
        Self { file: file.into(), whole_names, lines, subject, harmless, findings }
    }

    fn report(&self, problem: Problem) {
        self.findings.borrow_mut().problems.push(problem);
    }

    /// `"deny" of "d04"`.
    fn describe(&self, field: &str) -> String {
        match &*self.subject.borrow() {
            Some(id) => format!("{field:?} of {id:?}"),
            None => format!("{field:?}"),
        }
    }
}
