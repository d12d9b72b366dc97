//! The rows of a CSV or TSV file.

use csv::StringRecord;
use rustc_hash::FxHashMap;

use super::row::{HEADER_ROWS, Row};
use crate::model::{Origin, Problem};
use crate::sources::File;

/// In bytes.
const SHORT_ROW: usize = 32;

/// Splits at the separator that gives the widest header. Judging by the rows, as general sniffers
/// do, goes wrong when every row holds a list such as `hr,legal`.
pub fn rows(
    file: &File,
    text: &str,
    find_header: &dyn Fn(&[Row]) -> Option<usize>,
) -> Result<Vec<Row>, Problem> {
    let width = |&separator: &u8| {
        let top: Vec<_> = split(file, text, separator).take(HEADER_ROWS).flatten().collect();
        find_header(&top).map_or(0, |at| top[at].filled())
    };
    let usual = if file.extension() == "tsv" { b'\t' } else { b',' };
    let separator = [b'|', b';', b',', b'\t', usual].into_iter().max_by_key(width);
    split(file, text, separator.unwrap_or(usual)).collect()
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
    let (mut cells, mut copies) = (StringRecord::new(), FxHashMap::default());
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
        // A second copy earns its warning. A million short ones would only fill the memory.
        if written.len() < SHORT_ROW && end < text.len() {
            let copies = copies.entry(written).or_insert(0_u8);
            *copies = copies.saturating_add(1);
            if *copies > 2 {
                return Some(Ok(Row::empty(line)));
            }
        }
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
