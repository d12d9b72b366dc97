//! Finds the file of each table.

use std::sync::Arc;

use crate::model::{Name, Problem, Records};
use crate::sources::table::{Field, JsonFile, Record, TableFormat, Tables};
use crate::sources::{File, Files, ReadError};
use crate::support::Progress;

const TABLES: &str =
    "groups rules docs chunks probes injections questions sources domains scenarios";

pub struct Folder<'a> {
    files: &'a Files,
    progress: &'a Progress,
    tables: Tables<'a>,
}

/// The files at the top of the folder that are named for `table`, in any case.
pub fn files_of<'a>(files: &'a Files, table: &'a str) -> impl Iterator<Item = &'a File> {
    files.all().iter().filter(move |file| stem(file).is_some_and(|s| s.eq_ignore_ascii_case(table)))
}

impl<'a> Folder<'a> {
    pub fn new(files: &'a Files, progress: &'a Progress) -> Self {
        Self { files, progress, tables: Tables::new(progress) }
    }

    pub fn has(&self, table: &str) -> bool {
        files_of(self.files, table).next().is_some()
    }

    pub fn is_sheet(&self, table: &str) -> bool {
        files_of(self.files, table).any(|file| TableFormat::of(file) == Some(TableFormat::Sheet))
    }

    /// What `read` makes of each record, in the file's order. A table without a file is empty.
    pub fn table<T: Send>(
        &mut self,
        table: &'static str,
        read: impl Fn(&Record) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        self.file(table)?.map_or(Ok(Vec::new()), |file| self.tables.read(file, table, read))
    }

    /// What `read` makes of `kb.json`, if there is one.
    pub fn settings<T>(&mut self, read: impl FnOnce(&Record) -> T) -> Result<Option<T>, Problem> {
        let Some(file) = self.file("kb")? else { return Ok(None) };
        let json = JsonFile::read(file, "correct it there")?;
        self.tables.read_object(&json, json.only()?, read).map(Some)
    }

    /// A list cell is not split if it is a known name, so the names are gathered beforehand.
    pub fn learn_whole_names(&mut self) -> Result<(), ReadError> {
        let is_sheet =
            |file| stem(file).is_some() && TableFormat::of(file) == Some(TableFormat::Sheet);
        if !self.files.all().iter().any(is_sheet) {
            return Ok(());
        }
        for table in ["groups", "chunks", "users", "docs"] {
            let Some(file) = self.file(table)? else { continue };
            let mut first_pass = Tables::new(self.progress);
            first_pass.whole_names = self.tables.whole_names.clone();
            let names = first_pass.read(file, table, whole_names)?;
            self.tables.whole_names.extend(names.into_iter().flatten());
        }
        Ok(())
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.tables.into_problems()
    }

    /// Reports files that seem meant for an absent table, and keeps what rests on them unresolved.
    pub fn doubt_absent_tables(&self, records: &mut Records) {
        for table in TABLES.split(' ').filter(|table| !self.has(table)) {
            let Some(file) = self.meant_for(table) else { continue };
            let problem = file.origin().error(format!(
                "is not read; if it is the {table} table, save it as {table}.csv or {table}.json, and else move it away"
            ));
            match table {
                "groups" => records.lost_group = Some(Arc::new(problem.clone())),
                "docs" => records.no_docs_table = false,
                _ => {}
            }
            records.problems.push(problem);
        }
        let people = ["users", "groups"].into_iter().flat_map(|table| files_of(self.files, table));
        for file in people.filter(|file| file.size() == 0) {
            records
                .problems
                .push(file.origin().warning("is empty; if an export failed, run it again"));
        }
    }

    /// A file such as `group.json`, `groups (1).csv` or `groups.yaml`.
    pub fn meant_for(&self, table: &str) -> Option<&File> {
        const UNREAD_FORMS: [&str; 7] = ["yaml", "yml", "xls", "ods", "txt", "toml", "json5"];
        self.files.all().iter().filter(|file| !file.name.contains('/')).find(|file| {
            let first_word = file.name.split(['.', ' ']).next().unwrap_or_default().to_lowercase();
            match TableFormat::of(file) {
                Some(_) => first_word != "roles" && strsim::osa_distance(&first_word, table) <= 1,
                None => first_word == table && UNREAD_FORMS.contains(&&*file.extension()),
            }
        })
    }

    fn file(&self, table: &'static str) -> Result<Option<&'a File>, Problem> {
        let mut files = files_of(self.files, table);
        match (files.next(), files.next()) {
            (Some(first), Some(second)) => Err(second
                .origin()
                .error(format!("{} is the {table} table too; keep one of the two", first.name))),
            (file, _) => Ok(file),
        }
    }
}

fn stem(file: &File) -> Option<&str> {
    let (stem, _) = file.name.rsplit_once('.').filter(|_| !file.name.contains('/'))?;
    TableFormat::of(file).map(|_| stem)
}

fn whole_names(record: &Record) -> Option<Vec<Name>> {
    let single = ["id", "department"].into_iter().filter_map(|key| record.name(key));
    let listed = ["aliases", "groups"].into_iter().flat_map(|key| record.names(key));
    let names: Vec<_> = single.chain(listed).filter(|name| Field::would_split(name)).collect();
    (!names.is_empty()).then_some(names)
}
