//! A report as rows under titles, from a sheet or from PowerShell's lists and JSON.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use serde_json::Value;

use super::notes::Notes;
use crate::model::{Gap, GapKind, Origin, Problem};
use crate::sources::File;
use crate::sources::import::{Batch, FileKind, Intake};
use crate::sources::table::{
    Choices, JsonFile, Row, Sheet, Subject, Topic, field_name, is_suspect,
};
use crate::support::text::some_of;
use crate::support::{Cancelled, decode};

pub struct Table {
    pub file: Arc<str>,
    pub titles: Vec<String>,
    pub header: Header,
    rows: Vec<Row>,
    used: Vec<Cell<bool>>,
}

/// A column that a table may lack. Its cells are then empty.
#[derive(Clone, Copy)]
pub struct Column(pub Option<usize>);

pub struct Line<'a> {
    row: &'a Row,
    pub origin: Origin,
    /// Why it may not mean what its known columns say. A gap has the same words.
    pub doubt: Option<String>,
}

/// One record of a list or of JSON, and its line.
type Block = (u32, IndexMap<String, String>);

/// How far down a header is looked for, below `#TYPE` lines and titles.
const HEADER_LINES: usize = 12;

/// A line of PowerShell's `Format-List`.
static PROPERTY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\w[\w /]*?) +:(?: (.*))?$").expect("a valid pattern"));

/// The form in which titles are compared: `Group Email [Required]` is `groupemail`.
pub fn key(title: &str) -> String {
    let title = title.split('[').next().unwrap_or_default();
    title.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The rows near the start of a file that could be its header.
pub fn headers(file: &File, start: &[u8]) -> Vec<Vec<String>> {
    match &*file.extension() {
        "xlsx" => return Vec::from_iter(Sheet::with_any_header(file).ok().map(|it| it.header)),
        "csv" | "tsv" | "txt" | "log" | "json" | "" => {}
        _ => return Vec::new(),
    }
    let text = decode::start(start);
    if is_json(&text) {
        let first = text.trim_start().trim_start_matches('[');
        let first = serde_json::Deserializer::from_str(first).into_iter::<Value>().next();
        let keys = |it: Value| Some(it.as_object()?.keys().cloned().collect());
        return Vec::from_iter(first.and_then(Result::ok).and_then(keys));
    } else if is_list(&text) {
        return Vec::from_iter(blocks(&text).next().map(|(_, it)| it.into_keys().collect()));
    }
    let (mut headers, mut widest) = (Vec::new(), 1);
    for line in text.split(['\n', '\r']).filter(|it| !it.trim().is_empty()).take(HEADER_LINES) {
        let cells = line.split([',', ';', '\t', '|']).map(|it| it.trim_matches(['"', ' ']));
        let titles: Vec<_> = cells.filter(|it| !it.is_empty()).map(String::from).collect();
        if titles.len() > widest {
            widest = titles.len();
            headers.push(titles);
        }
    }
    headers
}

/// The claimed files of a kind that can be read, which are credited to `batch`.
pub fn tables(
    kind: FileKind,
    intake: &mut Intake,
    batch: &mut Batch,
    notes: &mut Notes,
) -> Result<Vec<Table>, Cancelled> {
    let mut tables = Vec::new();
    intake.each_file(kind, |file| Table::read(file, notes).map(|it| tables.push(it)))?;
    if let Some(first) = tables.first() {
        batch.origin = batch.origin.or(&first.origin()).clone();
        *batch.recognised.entry(kind.name).or_default() += tables.len();
    }
    Ok(tables)
}

impl Table {
    pub fn read(file: &File, notes: &mut Notes) -> Result<Self, Problem> {
        let start = file.head(1 << 12)?;
        let start = if file.extension() == "xlsx" { "".into() } else { decode::start(&start) };
        let (titles, rows) = if is_json(&start) {
            rows_of(objects(file)?)
        } else if is_list(&start) {
            rows_of(blocks(&file.text()?).collect())
        } else {
            let mut sheet = Sheet::with_any_header(file)?;
            sheet.mark_cut(|_| true);
            // Reports that were joined end to end repeat PowerShell's first line.
            sheet.rows.retain(|row| !row.cells.get(0).is_some_and(|it| it.starts_with("#TYPE ")));
            sheet.gaps(&notes.choices).into_iter().for_each(|gap| notes.add(gap));
            (sheet.header, sheet.rows)
        };
        if rows.is_empty() {
            let remedy = "Download it again. If there is truly nothing to list, accept this gap.";
            let gap = Gap::new(&file.origin(), "no rows", "has a header and no rows", remedy);
            notes.add(gap.of_kind(GapKind::UnreadAccessFile));
        }
        let (header, used) = (Header::new(&titles), vec![Cell::new(false); titles.len()]);
        Ok(Self { file: file.name.clone(), titles, header, rows, used })
    }

    pub fn origin(&self) -> Origin {
        Origin::whole(self.file.clone())
    }

    pub fn has_cell(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.rows.iter().flat_map(|row| &row.cells).any(fits)
    }

    /// The first of `titles` that it has, which thereby counts as used.
    pub fn column(&self, titles: &str) -> Column {
        self.header.find(titles).map_or(Column(None), |at| self.column_at(at))
    }

    pub fn column_at(&self, at: usize) -> Column {
        Column(self.used.get(at).map(|used| used.set(true)).map(|()| at))
    }

    /// Every one of `titles` that it has.
    pub fn columns(&self, titles: &str) -> Vec<Column> {
        titles.split_whitespace().map(|it| self.column(it)).filter(|it| it.is_there()).collect()
    }

    /// Its rows, once every column that is used has been asked for. Each other column is harmless
    /// if its title starts with one of `harmless`, and is else judged by what it holds.
    pub fn lines(&self, subject: Subject, harmless: &str, notes: &mut Notes) -> Vec<Line<'_>> {
        let is_strange = |&at: &usize| {
            !harmless.split_whitespace().any(|start| self.header.keys()[at].starts_with(start))
                && notes.choices.of_part(&self.file, &self.titles[at]) != Some(Choices::HARMLESS)
        };
        let with_topic = |at: usize| {
            let key = field_name(&self.titles[at]).into_owned();
            (at, Topic::of(&key), key)
        };
        let strange: Vec<_> = self.unused().filter(is_strange).map(with_topic).collect();
        let mut lines = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let mut line = Line { row, origin: Origin::new(&self.file, row.line), doubt: None };
            let is_telling = |&&(at, topic, ref key): &&(usize, Topic, String)| {
                let cell = line.get(Column(Some(at)));
                !cell.is_empty() && is_suspect(subject, (key.as_str(), topic), cell, |_| false)
            };
            if let Some(why) = &row.mistake {
                notes.add(Gap::of_error(&line.origin.error(why)));
                line.doubt = Some(why.clone());
            } else if let Some(&(at, ..)) = strange.iter().find(is_telling) {
                let title = &self.titles[at];
                let why = format!("the column {title:?} is not known, and may bear on access");
                let remedy = notes.choices.remedy(&format!("{}#{title}", self.file), None);
                notes.gap(&line.origin, &format!("column {title}"), &why, remedy);
                line.doubt = Some(why);
            }
            lines.push(line);
        }
        lines
    }

    /// Says in the import's report which columns were passed over.
    pub fn note_unused(&self, batch: &mut Batch) {
        let unused: Vec<_> = self.unused().map(|at| self.titles[at].as_str()).collect();
        if !unused.is_empty() {
            batch.assume(&format!("These columns grant nothing: {}.", some_of(&unused, 8)));
        }
    }

    fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.titles.len()).filter(|&at| !self.used[at].get())
    }
}

impl Column {
    pub fn is_there(self) -> bool {
        self.0.is_some()
    }
}

impl<'a> Line<'a> {
    pub fn get(&self, column: Column) -> &'a str {
        column.0.and_then(|at| self.row.cells.get(at)).unwrap_or_default().trim()
    }

    /// The cells of these columns that are not empty.
    pub fn filled(&self, columns: &[Column]) -> Vec<&'a str> {
        columns.iter().map(|&column| self.get(column)).filter(|it| !it.is_empty()).collect()
    }

    /// Its cells may not stand under their titles.
    pub fn is_broken(&self) -> bool {
        self.row.mistake.is_some()
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().trim_start_matches('[').trim_start().starts_with('{')
}

fn is_list(text: &str) -> bool {
    let lines = text.lines().filter(|it| !it.trim().is_empty() && !it.starts_with([' ', '\t']));
    lines.take(4).filter(|line| PROPERTY.is_match(line.trim_end())).count() >= 3
}

/// The records that `Format-List` wrote. A value that goes on below keeps its line breaks.
fn blocks(text: &str) -> impl Iterator<Item = Block> {
    let mut lines = (1..).zip(text.lines());
    std::iter::from_fn(move || {
        let mut block = Block::default();
        for (number, line) in lines.by_ref() {
            if line.trim().is_empty() && !block.1.is_empty() {
                break;
            } else if let Some(property) = PROPERTY.captures(line) {
                block.0 = if block.1.is_empty() { number } else { block.0 };
                let value = property.get(2).map_or("", |it| it.as_str());
                block.1.insert(property[1].into(), value.into());
            } else if let Some((_, value)) = block.1.last_mut() {
                value.push('\n');
                value.push_str(line.trim_start());
            }
        }
        (!block.1.is_empty()).then_some(block)
    })
}

/// The records that `ConvertTo-Json` wrote.
fn objects(file: &File) -> Result<Vec<Block>, Problem> {
    let json = JsonFile::read(file, "save it again")?;
    let top = json.only()?;
    let block = |record: &str| {
        let origin = json.origin_of(record);
        let Ok(Value::Object(fields)) = serde_json::from_str(record) else {
            return Err(origin.error("a record should be an object, in { }"));
        };
        let text = |(title, value): (String, Value)| match value.get("Value").unwrap_or(&value) {
            Value::String(text) => (title, text.clone()),
            Value::Null => (title, String::new()),
            other => (title, other.to_string()),
        };
        Ok((origin.line.unwrap_or(1), fields.into_iter().map(text).collect()))
    };
    top.list.unwrap_or_else(|| vec![top.text]).into_iter().map(block).collect()
}

fn rows_of(blocks: Vec<Block>) -> (Vec<String>, Vec<Row>) {
    let titles: IndexSet<_> = blocks.iter().flat_map(|(_, it)| it.keys()).cloned().collect();
    let row = |(line, fields): Block| Row {
        line,
        mistake: (fields.len() < titles.len())
            .then(|| "this record lacks a property that others have; save it again, whole".into()),
        cells: titles.iter().map(|title| fields.get(title).map_or("", String::as_str)).collect(),
    };
    let rows = blocks.into_iter().map(row).collect();
    (titles.into_iter().collect(), rows)
}

/// The titles of a table's columns.
pub struct Header(Vec<String>);

impl Header {
    pub fn new(titles: &[String]) -> Self {
        Self(titles.iter().map(|title| key(title)).collect())
    }

    /// Whether it has any of `titles`, which have spaces between them.
    pub fn has(&self, titles: &str) -> bool {
        self.find(titles).is_some()
    }

    pub fn find(&self, titles: &str) -> Option<usize> {
        titles.split_whitespace().find_map(|title| self.0.iter().position(|it| it == title))
    }

    pub fn keys(&self) -> &[String] {
        &self.0
    }
}
