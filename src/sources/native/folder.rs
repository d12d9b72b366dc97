//! Finds the files of each table.

use std::sync::Arc;

use crate::model::{Gap, GapKind, Problem, Records};
use crate::sources::account::Account;
use crate::sources::table::{Choices, JsonFile, Record, Subject, TableFormat, Tables};
use crate::sources::{File, Files, ReadError};
use crate::support::Progress;

const ACCESS_TABLES: [&str; 4] = ["groups", "rules", "docs", "chunks"];
const OTHER_TABLES: [&str; 6] =
    ["probes", "injections", "questions", "sources", "domains", "scenarios"];

pub struct Folder<'a> {
    files: &'a Files,
    pub tables: Tables<'a>,
    account: Account,
}

/// The files at the top of the folder that are named for `table`, in any case.
pub fn files_of<'a>(files: &'a Files, table: &'a str) -> impl Iterator<Item = &'a File> {
    files.all().iter().filter(move |file| stem(file).is_some_and(|s| s.eq_ignore_ascii_case(table)))
}

impl<'a> Folder<'a> {
    pub fn new(files: &'a Files, choices: &Choices, progress: &'a Progress) -> Self {
        let mut tables = Tables::new(progress);
        tables.background.choices = choices.clone();
        Self { files, tables, account: Account::default() }
    }

    pub fn has(&self, table: &str) -> bool {
        files_of(self.files, table).next().is_some() || !self.chosen_for(table).is_empty()
    }

    pub fn is_sheet(&self, table: &str) -> bool {
        let mut files = files_of(self.files, table).chain(self.chosen_for(table));
        files.any(|file| TableFormat::of(file) == Some(TableFormat::Sheet))
    }

    /// What `read` makes of each record, in the files' order. A table without a file is empty.
    pub fn table<T: Send>(
        &mut self,
        table: &'static str,
        read: impl Fn(&Record) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        self.tables.background.subject = match table {
            "users" => Subject::Users,
            "docs" | "chunks" => Subject::Items,
            "groups" | "rules" => Subject::Rules,
            _ => Subject::Other,
        };
        let mut records = Vec::new();
        for file in self.file(table)?.into_iter().chain(self.chosen_for(table)) {
            self.account.used(file);
            let mut more = self.tables.read(file, table, &read)?;
            if records.is_empty() { records = more } else { records.append(&mut more) }
        }
        Ok(records)
    }

    /// What `read` makes of `kb.json`, if there is one.
    pub fn settings<T>(&mut self, read: impl FnOnce(&Record) -> T) -> Result<Option<T>, Problem> {
        let Some(file) = self.file("kb")? else { return Ok(None) };
        self.account.used(file);
        self.tables.background.subject = Subject::Settings;
        let json = JsonFile::read(file, "correct it there")?;
        self.tables.read_object(&json, json.only()?, read).map(Some)
    }

    /// Moves what was found into `records`, and gives the files that were dealt with.
    pub fn close(self, records: &mut Records) -> Account {
        let findings = self.tables.into_findings();
        records.problems.extend(findings.problems);
        records.gaps.extend(findings.gaps);
        records.harmless.extend(findings.harmless);
        self.account
    }

    /// Reports files that seem meant for an absent table, and keeps what rests on them unresolved.
    pub fn doubt_absent_tables(&mut self, records: &mut Records) {
        for table in ACCESS_TABLES.into_iter().chain(OTHER_TABLES) {
            let Some(file) = self.meant_for(table).filter(|_| !self.has(table)) else { continue };
            let problem = file.origin().error(format!(
                "is not read; if it is the {table} table, save it as {table}.csv or {table}.json, and else move it away"
            ));
            match table {
                "groups" => records.lost_group = Some(Arc::new(problem.clone())),
                "docs" => records.no_docs_table = false,
                _ => {}
            }
            let is_access = ACCESS_TABLES.contains(&table);
            let kind = if is_access { GapKind::UnreadAccessFile } else { GapKind::Missing };
            records.gaps.push(Gap::of_error(&problem).of_kind(kind));
            records.problems.push(problem);
            self.account.used(file);
        }
        if let Some(rules) = files_of(self.files, "rules").next().filter(|_| records.no_docs_table)
        {
            records.gaps.push(Gap::new(
                &rules.origin(),
                "no docs",
                "there are rules, and no docs table that could use them",
                "Add the docs table, or remove the rules table.",
            ));
        }
    }

    /// A table with not even a header is what a failed export leaves.
    pub fn doubt_empty_files(&self, records: &mut Records) {
        for table in ["users"].into_iter().chain(ACCESS_TABLES) {
            // That is how Sightline itself writes that there are no items.
            let is_meant =
                |file: &File| matches!(table, "docs" | "chunks") && file.extension() == "jsonl";
            for file in
                files_of(self.files, table).filter(|file| file.is_blank() && !is_meant(file))
            {
                let (origin, message) = (file.origin(), "is empty, as if its export had failed");
                let remedy = format!(
                    "Export it again. If there are no {table}, remove the file or give it a header."
                );
                let gap = Gap::new(&origin, "empty", message, remedy);
                records.gaps.push(gap.of_kind(GapKind::UnreadAccessFile));
                if table == "groups" {
                    records.lost_group.get_or_insert_with(|| Arc::new(origin.error(message)));
                }
            }
        }
    }

    /// A file such as `group.json`, `groups (1).csv` or `groups.yaml`, which no choice explains.
    pub fn meant_for(&self, table: &str) -> Option<&'a File> {
        const UNREAD_FORMS: [&str; 7] = ["yaml", "yml", "xls", "ods", "txt", "toml", "json5"];
        let choices = &self.tables.background.choices;
        let is_open =
            |file: &&File| !file.name.contains('/') && choices.of_file(&file.name).is_none();
        self.files.all().iter().filter(is_open).find(|file| {
            let first_word = file.name.split(['.', ' ']).next().unwrap_or_default().to_lowercase();
            match TableFormat::of(file) {
                Some(_) => first_word != "roles" && strsim::osa_distance(&first_word, table) <= 1,
                None => first_word == table && UNREAD_FORMS.contains(&&*file.extension()),
            }
        })
    }

    /// Files of other names that the user says are part of `table`.
    fn chosen_for(&self, table: &str) -> Vec<&'a File> {
        let is_chosen = |file: &&File| {
            self.tables.background.choices.of_file(&file.name) == Some(table)
                && TableFormat::of(file).is_some()
                && stem(file).is_none_or(|stem| !stem.eq_ignore_ascii_case(table))
        };
        self.files.all().iter().filter(is_chosen).collect()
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
