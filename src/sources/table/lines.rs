//! A table in JSON Lines, streamed in blocks so that the file is never in memory whole.

use std::io::{BufRead, Read};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use regex::Regex;

use super::context::Context;
use super::{Record, Subject, Tables, json};
use crate::model::Origin;
use crate::sources::{File, ReadError, limits};
use crate::support::Progress;
use crate::support::decode;

const BLOCK: u64 = 4 << 20;

static ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)"id"\s*:\s*("(?:[^"\\]|\\.)*"|-?[0-9]+)"#).expect("the pattern is valid")
});

pub fn read<T: Send>(
    tables: &mut Tables,
    file: &File,
    read: &(impl Fn(&Record) -> Option<T> + Sync),
) -> Result<Vec<T>, ReadError> {
    // Progress is in bytes here, since the number of records is not known until the end.
    let (progress, unwatched) = (tables.progress, Progress::default());
    progress.begin(format!("Reading {}", file.name), file.size() as usize)?;
    let most = match tables.background.subject {
        Subject::Users => Some(&limits::PEOPLE),
        Subject::Items => Some(&limits::RECORDS),
        _ => None,
    };
    let background = std::mem::take(&mut tables.background);
    let mut blocks = Tables { background, ..Tables::new(&unwatched) };
    let any_readable = AtomicBool::new(false);
    let mut values = Vec::new();
    let visit = |lines: &[(u32, &[u8])], bytes| {
        values.extend(blocks.in_batches(&file.name, None, lines, |context, &(line, bytes)| {
            read_line(context, line, bytes, &any_readable, read)
        })?);
        most.map_or(Ok(()), |most| most.check(values.len(), &file.origin()))?;
        Ok(progress.advance(bytes)?)
    };
    let outcome = match file.head(2)?[..] {
        [0xff, 0xfe] | [0xfe, 0xff] => each_block(file, &mut file.text()?.as_bytes(), visit),
        _ => file.stream(|source| each_block(file, source, visit))?,
    };
    tables.background = blocks.background;
    outcome?;
    if let (false, Some(first)) = (any_readable.into_inner(), blocks.ledger.problems.first()) {
        return Err(first.clone().into());
    }
    tables.ledger.absorb(blocks.ledger);
    Ok(values)
}

fn read_line<T>(
    context: &Context,
    line: u32,
    bytes: &[u8],
    any_readable: &AtomicBool,
    read: impl Fn(&Record) -> Option<T>,
) -> Option<T> {
    let (text, why) = match decode::text(bytes) {
        Ok(text) => {
            let mended;
            let parsed = match json::entries(&text) {
                Err(_) => {
                    mended = json::strict(&text);
                    if mended.trim().is_empty() {
                        return None;
                    }
                    json::entries(mended.trim_end().trim_end_matches(','))
                }
                parsed => parsed,
            };
            let why = match parsed {
                Ok(entries) => {
                    if !any_readable.load(Relaxed) {
                        any_readable.store(true, Relaxed);
                    }
                    return read(&Record::of_entries(context, line, entries));
                }
                Err(error) => json::cause(&error),
            };
            (text, format!("not a JSON record: {why}; write one whole object on each line"))
        }
        Err(garbled) => (String::from_utf8_lossy(bytes), garbled.to_string()),
    };
    let id = ID.captures(&text).and_then(|found| found.get(1)).map(|id| id.as_str());
    let id = id.map(|id| json::string(id).unwrap_or(id.into()));
    read(&Record::unreadable(context, line, &why).keyed(id.as_deref()))
}

/// Passes the numbered lines of each block, without the blank ones, and the block's size.
fn each_block(
    file: &File,
    source: &mut dyn Read,
    mut visit: impl FnMut(&[(u32, &[u8])], usize) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let (mut block, mut line) = (Vec::new(), 0);
    loop {
        let fresh = source.take(BLOCK).read_to_end(&mut block);
        let at_end = fresh.map_err(|error| file.unreadable(&error))? == 0;
        let last_break = block.iter().rposition(|&byte| byte == b'\n');
        let Some(end) = (if at_end { Some(block.len()) } else { last_break }) else {
            limits::RECORD.check(block.len() as u64, &Origin::new(&file.name, line + 1))?;
            continue;
        };
        let mut lines = Vec::new();
        // One line is too little to tell an encoding by. Only a mixed block is judged line by line.
        let decoded = decode::text(&block[..end]);
        let mut rest = decoded.as_deref().map_or(&block[..end], str::as_bytes);
        loop {
            let (start, length) = (rest, rest.skip_until(b'\n'));
            let bytes = &start[..length.unwrap_or_default()];
            line += 1;
            if !bytes.strip_prefix(decode::UTF8_MARK).unwrap_or(bytes).trim_ascii().is_empty() {
                lines.push((line, bytes.trim_ascii_end()));
            }
            if !bytes.ends_with(b"\n") {
                break;
            }
        }
        visit(&lines, end)?;
        if at_end {
            return Ok(());
        }
        block.drain(..=end);
    }
}
