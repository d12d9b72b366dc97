//! Hands out records, and gathers what is wrong in them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::context::{Background, Context, Ledger};
use super::json::Opened;
use super::topic::Topic;
use super::{JsonFile, Record, Sheet, field_name};
use crate::model::{Flaw, Gap, Harmless, Problem, Touches};
use crate::sources::ReadError;
use crate::support::Progress;

pub struct Tables<'a> {
    pub background: Background,
    pub(super) progress: &'a Progress,
    pub(super) ledger: Ledger,
}

/// What the tables held besides their records.
pub struct Findings {
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
    pub harmless: Vec<Harmless>,
}

/// Records that one thread reads at a time.
const BATCH: usize = 512;

/// A wide table of other things would otherwise bury the real problems.
const MOST_IGNORED_FIELDS: usize = 50;

impl<'a> Tables<'a> {
    pub fn new(progress: &'a Progress) -> Self {
        Self { background: Background::default(), progress, ledger: Ledger::default() }
    }

    pub fn read_sheet<T: Send>(
        &mut self,
        sheet: &Sheet,
        read: impl Fn(&Record) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        self.progress.begin(format!("Reading {}", sheet.file), sheet.rows.len())?;
        sheet.gaps(&self.background.choices).into_iter().for_each(|gap| self.ledger.add_gap(gap));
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
        let context = Context::new(&file.name, &self.background, Some(file));
        let result = read(&Record::of_entries(&context, origin.line.unwrap_or(1), object.fields));
        self.ledger.absorb(context.ledger.into_inner());
        Ok(result)
    }

    /// What has been found so far, to go back to if a table is read again.
    pub fn mark(&self) -> Ledger {
        self.ledger.clone()
    }

    /// Keeps only which columns of users turned out to be in doubt.
    pub fn rewind(&mut self, mark: Ledger) {
        self.background.doubted = self.ledger.user_columns.doubted();
        self.ledger = mark;
    }

    /// Whether any column so far was judged by what it holds, or by who is in a group.
    pub fn has_judged_values(&self) -> bool {
        self.ledger.needs_people
            || self.ledger.user_columns.doubted().has_dates()
            || self.ledger.ignored.keys().any(|(_, field)| Topic::of(field) != Topic::Descriptive)
    }

    /// A gap since `mark` through which whole records may have been lost.
    pub fn loss_since(&self, mark: &Ledger) -> Flaw {
        let gap = self
            .ledger
            .gaps
            .values()
            .skip(mark.gaps.len())
            .find(|gap| gap.touches == Touches::Anything)?;
        Some(gap.origin.error(&gap.message).into())
    }

    /// For a reader that has nowhere to put a gap: each becomes an error, which is one too.
    pub fn into_problems(self) -> Vec<Problem> {
        let Findings { mut problems, gaps, .. } = self.into_findings();
        problems.extend(gaps.iter().map(|gap| gap.origin.error(&gap.message)));
        problems
    }

    pub fn into_findings(self) -> Findings {
        let Ledger { mut problems, gaps, ignored, .. } = self.ledger;
        let mut ignored: Vec<_> = ignored.into_iter().collect();
        ignored.sort_by(|a, b| (a.1.place(), &a.0).cmp(&(b.1.place(), &b.0)));
        let (mut harmless, mut warned) = (Vec::new(), FxHashSet::default());
        for ((file, field), origin) in ignored {
            let is_descriptive = Topic::of(&field) == Topic::Descriptive;
            if gaps.contains_key(&Gap::new(&origin, &format!("column {field}"), "", "").id) {
                continue;
            } else if !is_descriptive
                && warned.len() < MOST_IGNORED_FIELDS
                && warned.insert(field.clone())
            {
                problems
                    .push(origin.warning(format!("field {field:?} is not known and is ignored")));
            }
            let reason =
                if is_descriptive { "it only describes" } else { "nothing in it bears on access" };
            harmless
                .push(Harmless { what: format!("{file}#{field}").into(), reason: reason.into() });
        }
        Findings { problems, gaps: gaps.into_values().collect(), harmless }
    }

    pub(super) fn in_batches<R: Sync, T: Send>(
        &mut self,
        file: &str,
        lines: Option<&JsonFile>,
        rows: &[R],
        read: impl Fn(&Context, &R) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        let (background, progress) = (&self.background, self.progress);
        let batches = rows.par_chunks(BATCH).map(|batch| {
            let context = Context::new(file, background, lines);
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
