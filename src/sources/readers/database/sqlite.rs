//! A SQLite file. It has no access control of its own, so queries say where the lists are kept.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::import::{Form, Question};
use crate::model::{Doc, Mention, Name, Origin, Principal, Problem, Rule, name};
use crate::sources::import::access_lists::{
    ACL_WORDS, Blank, Spelling, TEXT_WORDS, TITLE_WORDS, entries_of_array, entries_of_text,
    resembling, source_id,
};
use crate::sources::import::{Batch, FileKind, Intake, Reader, Role};
use crate::sources::{File, ReadError, limits};
use crate::support::Progress;

pub const READER: Reader =
    Reader::new(|start| start.bytes.starts_with(b"SQLite format 3\0").then_some(KIND), read);

const KIND: FileKind = FileKind::new("SQLite database");
const NO_QUERY: &str = "(none)";
const ID_WORDS: &str = "id docid documentid key path";
const PRINCIPAL_WORDS: &str = "principal principalid groupid userid user group email role";

struct Database<'a> {
    connection: Connection,
    origin: Origin,
    progress: &'a Progress,
    /// Each with its columns.
    tables: Vec<(String, Vec<String>)>,
}

/// A query's column names and rows. `None` is NULL.
#[derive(Default)]
struct Rows {
    columns: Vec<String>,
    rows: Vec<Vec<Option<String>>>,
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let files = intake.files_of(KIND);
    let mut batches = Vec::new();
    for file in &files {
        let id = source_id("sqlite", file, files.len());
        let mut batch = Batch::new(id, format!("SQLite {}", file.name), Role::Borrower);
        intake.progress.begin(format!("Reading {}", file.name), 0)?;
        match Database::open(file, intake.progress) {
            Ok(database) => batches.extend(database.read(intake, &mut batch).map(|()| batch)),
            Err(problem) => intake.fail(problem),
        }
        intake.progress.check()?;
    }
    Ok(batches)
}

impl<'a> Database<'a> {
    fn open(file: &File, progress: &'a Progress) -> Result<Self, Problem> {
        let origin = file.origin();
        let path = file.path().and_then(|path| path.canonicalize().ok());
        let mut uri =
            path.and_then(|path| url::Url::from_file_path(path).ok()).ok_or_else(|| {
                origin.error("a database cannot be read inside an archive; unpack it first")
            })?;
        // `immutable` leaves no files behind, but would miss the commits that are in a journal.
        let has_journal = ["-wal", "-journal"].iter().any(|suffix| {
            let mut journal = uri.to_file_path().unwrap_or_default().into_os_string();
            journal.push(suffix);
            std::path::Path::new(&journal).exists()
        });
        uri.set_query(Some(if has_journal { "mode=ro" } else { "immutable=1" }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri.as_str(), flags)
            .and_then(|it| it.execute_batch("PRAGMA trusted_schema = OFF").map(|()| it))
            .map_err(|error| origin.error(format!("cannot be opened: {error}")))?;
        let mut database = Self { connection, origin, progress, tables: Vec::new() };
        let columns = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%' ORDER BY t.name, c.cid";
        let columns = database
            .query(columns, 2)
            .map_err(|why| database.origin.error(format!("cannot be read: {why}")))?
            .rows;
        for rows in columns.chunk_by(|a, b| a[0] == b[0]) {
            let columns = rows.iter().filter_map(|row| row[1].clone()).collect();
            database.tables.push((rows[0][0].clone().unwrap_or_default(), columns));
        }
        Ok(database)
    }

    /// `None` if a query failed.
    fn read(&self, intake: &mut Intake, batch: &mut Batch) -> Option<()> {
        let mut ask = |key: &str, gives: &str, wanted: &[&str], needed| {
            let key = format!("{}.{key}", batch.id);
            let prompt = format!("Which query gives {gives}?");
            let question = self.suggest(Question::new(&key, prompt, Form::Text), wanted, needed);
            let query = intake.ask(question).filter(|query| query != NO_QUERY);
            let rows = query.map(|query| self.query(&query, needed.min(wanted.len()))).transpose();
            rows.map_err(|why| intake.reject(&key, &format!("failed: {why}"))).ok()
        };
        let gives = "each document's id, title and text and, if it is kept there, its access list";
        let documents = ask("documents", gives, &[ID_WORDS, TITLE_WORDS, TEXT_WORDS, ACL_WORDS], 3);
        let gives = "a document's id and one who may read it, on each row";
        let grants = ask("acl", gives, &["docid documentid", PRINCIPAL_WORDS], 2);
        let gives = "a group and one of its members, on each row";
        let members =
            ask("members", gives, &["groupid group", "memberid member userid user email"], 2);
        let (documents, grants, members) = (documents?, grants?, members?);
        let spelling = Spelling::ask(intake, &batch.id, "*");
        self.add_documents(documents.unwrap_or_default(), grants, &spelling, intake, batch);
        self.add_members(members.unwrap_or_default(), batch);
        Some(())
    }

    /// Offers a query for each table that has columns like `wanted`. One alone is the default.
    fn suggest(&self, mut question: Question, wanted: &[&str], needed: usize) -> Question {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let is_documents = needed > 2;
        for (table, columns) in &self.tables {
            let columns: Vec<_> = columns.iter().map(String::as_str).collect();
            let found = wanted.iter().map(|words| resembling(&columns, words).first().copied());
            let mut found: Vec<_> = found.collect();
            let holds_content = !resembling(&columns, TEXT_WORDS).is_empty();
            let names_document = !resembling(&columns, "docid documentid").is_empty();
            let fits = match found[..] {
                [Some(_), title, text, _] => {
                    text.is_some()
                        || (title.is_some() && !names_document && columns.contains(&"title"))
                }
                [Some(first), Some(_)] => {
                    !holds_content && names_document == first.to_lowercase().starts_with("doc")
                }
                _ => false,
            };
            if fits {
                found.pop_if(|list| list.is_none() && is_documents);
                let list: Vec<_> =
                    found.iter().map(|column| column.map_or("NULL".into(), quoted)).collect();
                let query = format!("SELECT {} FROM {}", list.join(", "), quoted(table));
                question = question.suggest(query, "the columns' names suggest it");
            }
        }
        question.default = match &question.suggestions[..] {
            [only] => Some(only.value.clone()),
            [] if !is_documents => Some(NO_QUERY.into()),
            _ => None,
        };
        question.suggest(NO_QUERY, "the database does not hold this")
    }

    fn add_documents(
        &self,
        documents: Rows,
        grants: Option<Rows>,
        spelling: &Spelling,
        intake: &mut Intake,
        batch: &mut Batch,
    ) {
        let list_column = documents.columns.get(3);
        let mut granted = FxHashMap::<Name, Vec<Rule>>::default();
        for (rows, row) in
            grants.iter().flat_map(|rows| rows.rows.iter().map(move |row| (rows, row)))
        {
            let [Some(id), Some(entry), ..] = &row[..] else { continue };
            let entries = entries_of_array(entry).unwrap_or_else(|| vec![name(entry)]);
            let entries = entries.iter().filter(|entry| !entry.is_empty());
            let rules = entries.map(|entry| spelling.rule(entry, &rows.columns[1], &self.origin));
            granted.entry(name(id)).or_default().extend(rules);
        }
        let mut blanks = [None, None];
        for mut row in documents.rows {
            let Some(id) = row[0].as_deref().map(name).filter(|id| !id.is_empty()) else {
                batch.missing(
                    "a row has no id, so it is not here at all",
                    "a query that gives every row an id",
                );
                continue;
            };
            let mut doc = Doc { origin: self.origin.clone(), ..Doc::new(id) };
            doc.content.title = row[1].as_deref().map(name);
            doc.content.text = row[2].take().unwrap_or_default().into();
            let mut ways_in = granted.get(&doc.id).cloned().unwrap_or_default();
            let list = list_column.zip(row.get(3).and_then(Option::as_ref));
            if let Some((column, list)) = list {
                let entries = entries_of_text(list).unwrap_or_else(|| {
                    let problem = self
                        .origin
                        .error(format!("{column} of {:?} is no list of names; mend it", doc.id));
                    intake.problems.push(problem.clone());
                    doc.flaw = Some(Arc::new(problem));
                    Vec::new()
                });
                ways_in
                    .extend(entries.iter().map(|entry| spelling.rule(entry, column, &self.origin)));
            }
            let blank = if list.is_some() { Blank::Empty } else { Blank::Missing };
            let rule = if list_column.is_none() && grants.is_none() {
                batch.missing(
                    "no query gives its access list",
                    format!("a query for {}.acl", batch.id),
                )
            } else if ways_in.is_empty() && doc.flaw.is_none() {
                blanks[blank as usize].get_or_insert_with(|| blank.ask(intake, batch, None)).clone()
            } else {
                Rule::Any(ways_in)
            };
            doc.access.rule = Some(Box::new(rule));
            batch.docs.push(doc);
        }
    }

    /// A member is a user, unless it has a prefix or is a group of the same query.
    fn add_members(&self, members: Rows, batch: &mut Batch) {
        let groups: FxHashSet<_> =
            members.rows.iter().filter_map(|row| row[0].as_deref()).map(name).collect();
        for row in &members.rows {
            let Some(id) = row[0].as_deref().map(name) else { continue };
            let group = batch.group(&id, &self.origin);
            group.complete = true;
            let Some(member) = row[1].as_deref().map(name) else { continue };
            // Rows are often numbered, and user 7 is not group 7.
            let may_nest = groups.contains(&member) && member.parse::<u64>().is_err();
            let who = match Principal::parse(&member) {
                Principal::Group(bare) if bare == member && !may_nest => Principal::User(bare),
                who => who,
            };
            group.members.push(Mention { who, origin: self.origin.clone() });
        }
    }

    /// Runs one statement that only reads, and stops it when cancelled or past the limits.
    fn query(&self, query: &str, columns: usize) -> Result<Rows, Box<dyn std::error::Error>> {
        let (interrupt, progress) = (self.connection.get_interrupt_handle(), self.progress);
        std::thread::scope(|scope| {
            let (_running, finished) = mpsc::channel::<()>();
            let started = Instant::now();
            scope.spawn(move || {
                while finished.recv_timeout(Duration::from_millis(50))
                    == Err(RecvTimeoutError::Timeout)
                {
                    if progress.check().is_err() || started.elapsed() > limits::QUERY_TIME {
                        interrupt.interrupt();
                    }
                }
            });
            self.rows(query, columns)
        })
    }

    fn rows(&self, query: &str, needed: usize) -> Result<Rows, Box<dyn std::error::Error>> {
        let mut statement = self.connection.prepare(query)?;
        let columns: Vec<String> = statement.column_names().map(Into::into).collect();
        if !statement.readonly() || columns.len() < needed {
            return Err(format!("it must be a SELECT of at least {needed} columns").into());
        }
        let (mut cursor, mut rows, mut bytes) = (statement.query([])?, Vec::new(), 0);
        while let Some(row) = cursor.next()? {
            let cell = |at| row.get_ref(at).map(text_of);
            let cells: Vec<_> = (0..columns.len()).map(cell).collect::<Result<_, _>>()?;
            bytes += cells
                .iter()
                .map(|cell| size_of_val(cell) + cell.as_ref().map_or(0, String::len))
                .sum::<usize>();
            if bytes as u64 > limits::WHOLE_FILE.bytes {
                return Err(
                    "it gives more than 2 GiB; select fewer rows, or NULL for the text".into()
                );
            }
            rows.push(cells);
        }
        Ok(Rows { columns, rows })
    }
}

/// Any column may hold any type.
fn text_of(value: ValueRef) -> Option<String> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(number.to_string()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(match str::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(_) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        }),
    }
}
