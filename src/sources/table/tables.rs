//! Hands out records, and gathers what is wrong in them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::context::{Context, Ledger};
use super::json::Opened;
use super::{JsonFile, Record, Sheet, field_name};
use crate::model::{Name, Problem};
use crate::sources::ReadError;
use crate::support::Progress;

pub struct Tables<'a> {
    /// Names that hold a list separator. A cell that is one of them is not split.
    pub whole_names: FxHashSet<Name>,
    pub(super) progress: &'a Progress,
    pub(super) ledger: Ledger,
}

/// Records that one thread reads at a time.
const BATCH: usize = 512;

/// A wide table of other things would otherwise bury the real problems.
const MOST_IGNORED_FIELDS: usize = 50;

impl<'a> Tables<'a> {
    pub fn new(progress: &'a Progress) -> Self {
        Self { whole_names: FxHashSet::default(), progress, ledger: Ledger::default() }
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

    /// What `read` makes of one object of a file.
    pub fn read_object<T>(
        &mut self,
        file: &JsonFile,
        object: Opened,
        read: impl FnOnce(&Record) -> T,
    ) -> Result<T, Problem> {
        let origin = file.origin_of(object.text);
        if object.list.is_some() {
            return Err(origin.error("should hold named fields"));
        }
        let context = Context::new(&file.name, &self.whole_names, Some(file));
        let result = read(&Record::of_entries(&context, origin.line.unwrap_or(1), object.fields));
        self.ledger.absorb(context.ledger.into_inner());
        Ok(result)
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let Ledger { mut problems, ignored } = self.ledger;
        let mut ignored: Vec<_> = ignored.into_iter().collect();
        ignored.sort_by(|a, b| (a.1.place(), &a.0).cmp(&(b.1.place(), &b.0)));
        problems.extend(ignored.iter().take(MOST_IGNORED_FIELDS).map(|(field, origin)| {
            origin.warning(format!("field {field:?} is not known and is ignored"))
        }));
        problems
    }

    pub(super) fn in_batches<R: Sync, T: Send>(
        &mut self,
        file: &str,
        lines: Option<&JsonFile>,
        rows: &[R],
        read: impl Fn(&Context, &R) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        let (whole_names, progress) = (&self.whole_names, self.progress);
        let batches = rows.par_chunks(BATCH).map(|batch| {
            let context = Context::new(file, whole_names, lines);
            let values: Vec<_> = batch.iter().filter_map(|row| read(&context, row)).collect();
            progress.advance(batch.len())?;
            Ok((values, context.ledger.into_inner()))
        });
        let mut all = Vec::with_capacity(rows.len());
        for (values, ledger) in batches.collect::<Result<Vec<_>, ReadError>>()? {
            all.extend(values);
            self.ledger.absorb(ledger);
        }
        Ok(all)
    }
}
