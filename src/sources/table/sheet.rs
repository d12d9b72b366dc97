//! Rows of cells under a header, from CSV, TSV or XLSX.

use std::sync::Arc;

use csv::StringRecord;

use super::row::Row;
use super::{field_name, workbook};
use crate::model::{Origin, Problem};
use crate::sources::File;

pub struct Sheet {
    pub file: Arc<str>,
    /// As written.
    pub header: Vec<String>,
    /// Without blank rows.
    pub rows: Vec<Row>,
}

/// How far down a header is looked for, below titles and notes.
const HEADER_ROWS: usize = 20;

impl Sheet {
    /// The header is the first row that has one of `columns`, each given in lowercase letters alone.
    pub fn with_column(file: &File, columns: &[&str]) -> Result<Self, Problem> {
        let is_wanted = |cell: &str| columns.contains(&&*field_name(cell).replace('_', ""));
        let is_header = |row: &Row| row.cells.iter().any(is_wanted);
        let find_header = |rows: &[Row]| {
            let at = rows.iter().position(is_header)?;
            // A full row above is the real header, and the match is a cell of data.
            let is_title = |row: &Row| row.filled() == 1 || row.filled() < rows[at].filled();
            rows[..at].iter().all(is_title).then_some(at)
        };
        Self::read(file, &find_header)?.ok_or_else(|| {
            let wanted = columns.first().copied().unwrap_or_default();
            Origin::new(&file.name, 1)
                .error(format!("has no {wanted:?} column; name the columns in the first row"))
        })
    }

    /// The header is the first row that is nearly as full as any near the top.
    pub fn with_any_header(file: &File) -> Result<Self, Problem> {
        let find_header = |rows: &[Row]| {
            let fullest = rows.iter().map(Row::filled).max()?;
            rows.iter().position(|row| row.filled() >= 2 && 2 * row.filled() > fullest)
        };
        Self::read(file, &find_header)?.ok_or_else(|| {
            Origin::new(&file.name, 1)
                .error("has only one column; a table needs two, under a header")
        })
    }

    fn read(
        file: &File,
        find_header: &dyn Fn(&[Row]) -> Option<usize>,
    ) -> Result<Option<Self>, Problem> {
        let find_header = |rows: &[Row]| find_header(&rows[..rows.len().min(HEADER_ROWS)]);
        let mut rows = match &*file.extension() {
            "xlsx" => workbook::rows(file, |rows| find_header(rows).is_some())?,
            _ => delimited(file, &find_header)?,
        };
        if rows.is_empty() {
            return Ok(Some(Self { file: file.name.clone(), header: Vec::new(), rows }));
        }
        let Some(at) = find_header(&rows) else { return Ok(None) };
        let header = rows.drain(..=at).next_back().map(|row| row.cells).unwrap_or_default();
        // Files that were joined end to end repeat their header.
        rows.retain(|row| row.cells != header);
        let unnamed = header.iter().rev().take_while(|title| title.trim().is_empty()).count();
        let named = header.len() - unnamed;
        for row in &mut rows {
            let overflows = row.cells.iter().skip(named).any(|cell| !cell.trim().is_empty());
            if overflows || row.cells.len() > header.len() {
                row.mistake.get_or_insert(format!(
                    "this row has {} cells and the header has {named}; put quotes around a cell that holds the separator",
                    row.cells.len()
                ));
            }
        }
        let header = header.iter().take(named).map(|title| title.trim().into()).collect();
        Ok(Some(Self { file: file.name.clone(), header, rows }))
    }
}

/// Splits at the separator that gives the widest header. Judging by the rows, as general sniffers
/// do, goes wrong when every row holds a list such as `hr,legal`.
fn delimited(
    file: &File,
    find_header: &dyn Fn(&[Row]) -> Option<usize>,
) -> Result<Vec<Row>, Problem> {
    let text = file.text()?;
    let width = |&separator: &u8| {
        let top: Vec<_> = split(file, &text, separator).take(HEADER_ROWS).flatten().collect();
        find_header(&top).map_or(0, |at| top[at].filled())
    };
    let usual = if file.extension() == "tsv" { b'\t' } else { b',' };
    let separator = [b'|', b';', b',', b'\t', usual].into_iter().max_by_key(width);
    split(file, &text, separator.unwrap_or(usual)).collect()
}

fn split<'a>(
    file: &'a File,
    text: &'a str,
    separator: u8,
) -> impl Iterator<Item = Result<Row, Problem>> + 'a {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());

    let (mut done, mut next_line) = (0, 1);
    let mut cells = StringRecord::new();
    let rows = std::iter::from_fn(move || {
        // Text in memory, read flexibly, leaves the reader nothing to fail on.
        reader.read_record(&mut cells).ok().filter(|&more| more)?;
        let end = reader.position().byte() as usize;
        let consumed = text.get(done..end)?;
        let written = consumed.trim_start_matches(['\r', '\n']);
        let breaks = |text: &str| text.matches('\n').count() as u32;
        let line = next_line + breaks(&consumed[..consumed.len() - written.len()]);
        (done, next_line) = (end, line + breaks(written));
        let written = written.trim_end_matches(['\r', '\n']);
        let mistake = match quoting(written, separator.into()) {
            Quoting::Sound => None,
            Quoting::AfterSpace => {
                Some("a quoted cell has a space before its quote; remove the space".into())
            }
            Quoting::Runaway => {
                let message = "a quote opens here and is never closed; close it, or double it";
                return Some(Err(Origin::new(&file.name, line).error(message)));
            }
        };
        Some(Ok(Row { line, cells: cells.clone(), mistake }))
    });
    let is_fence = |row: &Row| row.cells.len() == 1 && row.cells[0].starts_with("```");
    rows.filter(move |row| !row.as_ref().is_ok_and(|row| row.filled() == 0 || is_fence(row)))
}

enum Quoting {
    Sound,
    AfterSpace,
    /// The cell has swallowed the rows below it.
    Runaway,
}

/// The CSV reader accepts any quoting without a word, so the harmful kinds are looked for here.
fn quoting(mut row: &str, separator: char) -> Quoting {
    loop {
        if let Some(quoted) = row.strip_prefix('"') {
            let mut rest = quoted;
            loop {
                let Some((_, after)) = rest.split_once('"') else { return Quoting::Runaway };
                rest = after.strip_prefix('"').unwrap_or(after);
                if rest.len() == after.len() {
                    break;
                }
            }
            let spans_lines = quoted[..quoted.len() - rest.len()].contains(['\n', '\r']);
            if spans_lines && !rest.is_empty() && !rest.starts_with(separator) {
                return Quoting::Runaway;
            }
            row = rest;
        } else if row.trim_start_matches(' ').starts_with('"') {
            return Quoting::AfterSpace;
        }
        match row.split_once(separator) {
            Some((_, rest)) => row = rest,
            None => return Quoting::Sound,
        }
    }
}
