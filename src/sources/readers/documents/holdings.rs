//! Any CSV or XLSX of who has what: a row for each grant, or a grid of people and items.

use super::grants::{self, Holding};
use super::terms::{Columns, Level};
use crate::model::import::{Form, Question};
use crate::model::{Gap, caseless};
use crate::sources::ReadError;
use crate::sources::import::access_lists::{self, ask_for_field};
use crate::sources::import::{Batch, FileKind, FileStart, Intake, Reader, Role};
use crate::sources::table::{self, Choices, Sheet, Topic, field_name};
use crate::support::text::some_of;

pub const READER: Reader = Reader::new(recognises, read);

const KIND: FileKind = FileKind::new("table of who has what");
const WHO_WORDS: &str = "email useremail emailaddress user userid username principal grantee who \
    person employee account login sharedwith group groupname role team benutzer utilisateur \
    usuario utente gebruiker";
const WHAT_WORDS: &str = "item itemid document documentid doc docid resource file filename path \
    object what page folder site url application app entitlement dokument documento ressource";
const LEVEL_WORDS: &str = "access accesslevel permission permissions permissionlevel level rights right berechtigung zugriff droit permiso";

fn recognises(start: &FileStart) -> Option<FileKind> {
    let file = start.file;
    let stem = file.name.rsplit_once('.')?.0.to_lowercase();
    let is_native = ["users", "groups", "docs", "chunks"].contains(&&*stem);
    (table::TableFormat::of(file) == Some(table::TableFormat::Sheet) && !is_native).then_some(KIND)
}

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let files = intake.files_of(KIND);
    let mut batches = Vec::new();
    for file in &files {
        intake.progress.begin(format!("Reading {}", file.name), 0)?;
        let mut sheet = match Sheet::with_any_header(file) {
            Ok(sheet) => sheet,
            Err(problem) => {
                intake.fail(problem);
                continue;
            }
        };
        if is_grid(&sheet) {
            sheet.mark_cut(|_| true);
        }
        let id = access_lists::source_id("table", file, files.len());
        let mut batch = Batch::new(id, &*file.name, Role::Borrower);
        match holdings(&sheet, &mut batch, intake) {
            Some(holdings) => {
                grants::add(&holdings, &sheet, intake, &mut batch);
                batches.push(batch);
            }
            None => {
                intake.pass_over(file, "its columns for who and what have not been chosen");
                let key = format!("{}.layout", batch.id);
                if intake.table_choices().of_file(&key) != Some("skip") {
                    let remedy = format!(
                        "Import with --set {key}=rows and choose its columns, or with --set {key}=skip if it is about something else."
                    );
                    intake.gaps.push(Gap::new(
                        &file.origin(),
                        "unread",
                        "looks like data, and was not read",
                        remedy,
                    ));
                }
            }
        }
    }
    Ok(batches)
}

/// Most of its filled cells, past the first column, are marks such as `x`.
fn is_grid(sheet: &Sheet) -> bool {
    const DECIDING_ROWS: usize = 200;
    let columns = grid_columns(sheet);
    let cells = sheet
        .rows
        .iter()
        .take(DECIDING_ROWS)
        .flat_map(|row| columns.iter().filter_map(|&at| row.cells.get(at)));
    let vote = |cell: &str| if is_mark(cell) { 1 } else { -1 };
    let titles: Vec<_> = sheet.header.iter().map(String::as_str).collect();
    let has = |words| !access_lists::resembling(&titles, words).is_empty();
    let filled = cells.filter(|cell| !cell.trim().is_empty());
    // Under titles for who and what, a single other word shows that each row is a grant.
    let is_marked = match has(WHO_WORDS) && has(WHAT_WORDS) {
        true => filled.clone().all(is_mark),
        false => filled.map(vote).sum::<i64>() >= 0,
    };
    columns.len() > 1 && is_marked
}

/// Without those that describe the row, such as a name or a department.
fn grid_columns(sheet: &Sheet) -> Vec<usize> {
    let describes = |at: usize| {
        let cells = || {
            sheet.rows.iter().filter_map(|row| row.cells.get(at)).filter(|it| !it.trim().is_empty())
        };
        let title = &*sheet.header[at];
        let names = |words| !access_lists::resembling(&[title], words).is_empty();
        !(title.contains('@') || names(WHAT_WORDS))
            && Topic::of(&field_name(&sheet.header[at])) == Topic::Descriptive
            && cells().next().is_some()
            && !cells().any(is_mark)
    };
    (1..sheet.header.len()).filter(|&at| !describes(at)).collect()
}

fn is_mark(cell: &str) -> bool {
    Level::of(&caseless(cell)) != Level::Other
}

fn holdings<'a>(
    sheet: &'a Sheet,
    batch: &mut Batch,
    intake: &mut Intake,
) -> Option<Vec<Holding<'a>>> {
    let titles: Vec<_> = sheet.header.iter().map(String::as_str).collect();
    let is_grid = is_grid(sheet);
    let has = |words| !access_lists::resembling(&titles, words).is_empty();
    let prompt = format!("How does {} say who has what?", sheet.file);
    let mut question = Question::new(format!("{}.layout", batch.id), prompt, Form::OneOf)
        .suggest("rows", "each row names who and what")
        .suggest("grid", "people down the first column, items across the top")
        .suggest("turned-grid", "items down the first column, people across the top")
        .suggest("skip", "it is about something else");
    let guess = match titles.first().map(|&first| [first]) {
        _ if has(WHO_WORDS) && has(WHAT_WORDS) => (!is_grid).then_some("rows"),
        Some(first) if is_grid && !access_lists::resembling(&first, WHO_WORDS).is_empty() => {
            Some("grid")
        }
        Some(first) if is_grid && !access_lists::resembling(&first, WHAT_WORDS).is_empty() => {
            Some("turned-grid")
        }
        _ => (intake.files.all().len() > 1).then_some("skip"),
    };
    question.default = guess.map(Into::into);
    match &*intake.ask(question)? {
        "rows" => in_rows(sheet, &titles, batch, intake),
        "skip" => None,
        layout => Some(in_grid(sheet, layout == "turned-grid", &intake.table_choices())),
    }
}

fn in_rows<'a>(
    sheet: &'a Sheet,
    titles: &[&'a str],
    batch: &mut Batch,
    intake: &mut Intake,
) -> Option<Vec<Holding<'a>>> {
    let source = &batch.id;
    let mut ask = |key: &str, holds: &str, words: &str| {
        let prompt = format!("Which column of {} holds {holds}?", sheet.file);
        let title = ask_for_field(intake, format!("{source}.{key}"), &prompt, titles, words)?;
        titles.iter().position(|&it| it == title)
    };
    let who = ask("who", "the person or group", WHO_WORDS);
    let what = ask("what", "the item", WHAT_WORDS);
    let level = ask("level", "the kind of access", LEVEL_WORDS);
    let (who, what) = (who?, what?);
    let others: Vec<_> =
        (0..titles.len()).filter(|&at| at != who && at != what && Some(at) != level).collect();
    let columns = Columns::new(sheet, &others, level.is_some(), &intake.table_choices());
    let unread: Vec<_> =
        others.iter().filter(|&&at| !columns.matters(at)).map(|&at| titles[at]).collect();
    if !unread.is_empty() {
        batch.assume(&format!(
            "These columns say nothing about who may read: {}.",
            some_of(&unread, 8)
        ));
    }
    let holding = |row: &'a table::Row| {
        let cell = |at| row.cells.get(at).unwrap_or_default();
        let level = level.map(|at| caseless(cell(at)));
        let is_unsaid = level.as_deref() == Some("");
        Holding {
            who: cell(who),
            column: titles[who],
            what: cell(what),
            level,
            terms: columns.terms(row),
            line: row.line,
            mistake: row.mistake.as_deref(),
            is_unsaid,
        }
    };
    Some(sheet.rows.iter().map(holding).collect())
}

fn in_grid<'a>(sheet: &'a Sheet, is_turned: bool, choices: &Choices) -> Vec<Holding<'a>> {
    let (mut holdings, columns) = (Vec::new(), grid_columns(sheet));
    // A column such as "Active" is about the row, and is no item.
    let is_standing = |&at: &usize| {
        let topic = Topic::of(&field_name(&sheet.header[at]));
        matches!(topic, Topic::On | Topic::Off | Topic::Status | Topic::Until)
            && choices.of_part(&sheet.file, &sheet.header[at]) != Some("item")
    };
    let (standing, columns): (Vec<_>, Vec<_>) = columns.into_iter().partition(is_standing);
    // Where a tick says yes, an x may say no.
    let has_ticks =
        sheet.rows.iter().flat_map(|row| &row.cells).any(|it| it.contains(['✓', '✔', '✅', '☑']));
    let standing = Columns::new(sheet, &standing, true, choices);
    for row in &sheet.rows {
        let terms = standing.terms(row);
        let side = row.cells.get(0).unwrap_or_default();
        for (at, top) in columns.iter().map(|&at| (at, &sheet.header[at])) {
            let (who, what, column) =
                if is_turned { (&**top, side, "") } else { (side, &**top, &*sheet.header[0]) };
            let mark = caseless(row.cells.get(at).unwrap_or_default());
            let level = Some(if mark == "x" && has_ticks { "x beside ticks".into() } else { mark });
            holdings.push(Holding {
                who,
                column,
                what,
                level,
                terms: terms.clone(),
                line: row.line,
                mistake: row.mistake.as_deref(),
                is_unsaid: false,
            });
        }
    }
    holdings
}
