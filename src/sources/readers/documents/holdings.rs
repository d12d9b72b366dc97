//! Any CSV or XLSX of who has what: a row for each grant, or a grid of people and items.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::model::import::{Form, Question};
use crate::model::{Doc, Grant, Mention, Name, Origin, Principal, Rule, User, caseless, name};
use crate::sources::ReadError;
use crate::sources::import::access_lists::{self, Spelling, ask_for_field};
use crate::sources::import::{Batch, FileKind, FileStart, Intake, Reader, Role};
use crate::sources::table::{self, Sheet};
use crate::support::text::some_of;

pub const READER: Reader = Reader::new(recognises, read);

const KIND: FileKind = FileKind::new("table of who has what");
const WHO_WORDS: &str = "email useremail emailaddress user userid username principal grantee who \
    person employee account login sharedwith group groupname role team";
const WHAT_WORDS: &str = "item itemid document documentid doc docid resource file filename path \
    object what page folder site url application app entitlement";
const LEVEL_WORDS: &str =
    "access accesslevel permission permissions permissionlevel level rights right";
const READS: &str = "x,✓,✔,y,yes,true,1,allow,allowed,visible,r,rw,read,reader,read only,read-only,\
    read/write,view,viewer,can view,comment,commenter,edit,editor,can edit,write,writer,contribute,\
    modify,owner,admin,full,full control";
const NOTHING: &str = ",-,0,n,no,false,none,no access,revoked,removed,expired";
const DENIES: &str = "deny,denied,blocked";

/// One person or group, one item, and the word that says how.
struct Holding<'a> {
    who: &'a str,
    column: &'a str,
    what: &'a str,
    level: Option<Name>,
    line: u32,
    mistake: Option<&'a str>,
    /// A blank in a grid is a no, but a row exists to say something.
    is_unsaid: bool,
}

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
        let sheet = match Sheet::with_any_header(file) {
            Ok(sheet) => sheet,
            Err(problem) => {
                intake.fail(problem);
                continue;
            }
        };
        let id = access_lists::source_id("table", file, files.len());
        let mut batch = Batch::new(id, &*file.name, Role::Borrower);
        match holdings(&sheet, &mut batch, intake) {
            Some(holdings) => {
                add(&holdings, &sheet, intake, &mut batch);
                batches.push(batch);
            }
            None => intake.skip(file, "its columns for who and what have not been chosen"),
        }
    }
    Ok(batches)
}

fn holdings<'a>(
    sheet: &'a Sheet,
    batch: &mut Batch,
    intake: &mut Intake,
) -> Option<Vec<Holding<'a>>> {
    let titles: Vec<_> = sheet.header.iter().map(String::as_str).collect();
    let is_mark =
        |cell: &str| [READS, NOTHING, DENIES].iter().any(|words| is_among(&caseless(cell), words));
    let is_grid =
        titles.len() > 2 && sheet.rows.iter().all(|row| row.cells.iter().skip(1).all(is_mark));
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
        layout => Some(in_grid(sheet, layout == "turned-grid")),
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
    let others = || (0..titles.len()).filter(|&at| Some(at) != who && Some(at) != what);
    // Whatever a column is called, taking every row as a grant would overlook a "none" in it.
    let refusing = others().filter(|&at| sheet.rows.iter().any(|row| refuses(row.cells.get(at))));
    let refusing: Vec<_> = refusing.map(|at| access_lists::letters(titles[at])).collect();
    let level = ask(
        "level",
        "the kind of access",
        format!("{LEVEL_WORDS} {}", refusing.join(" ")).trim_end(),
    );
    let (who, what) = (who?, what?);
    let unread: Vec<_> = others().filter(|&at| Some(at) != level).map(|at| titles[at]).collect();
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
            line: row.line,
            mistake: row.mistake.as_deref(),
            is_unsaid,
        }
    };
    Some(sheet.rows.iter().map(holding).collect())
}

fn in_grid(sheet: &Sheet, is_turned: bool) -> Vec<Holding<'_>> {
    let mut holdings = Vec::new();
    for row in &sheet.rows {
        let side = row.cells.get(0).unwrap_or_default();
        for (at, top) in sheet.header.iter().enumerate().skip(1) {
            let (who, what, column) =
                if is_turned { (&**top, side, "") } else { (side, &**top, &*sheet.header[0]) };
            let level = Some(caseless(row.cells.get(at).unwrap_or_default()));
            holdings.push(Holding {
                who,
                column,
                what,
                level,
                line: row.line,
                mistake: row.mistake.as_deref(),
                is_unsaid: false,
            });
        }
    }
    holdings
}

fn add(holdings: &[Holding], sheet: &Sheet, intake: &mut Intake, batch: &mut Batch) {
    let spelling = Spelling::ask(intake, &batch.id, "*");
    let levels: IndexSet<_> = holdings.iter().filter_map(|it| it.level.as_deref()).collect();
    let reads = ask_which_read(&levels, &batch.id, intake);
    let mut docs = IndexMap::<Name, (Doc, Vec<Rule>)>::new();
    for holding in holdings {
        let origin = Origin::new(&sheet.file, holding.line);
        let id = name(&holding.what.replace('\u{a0}', " "));
        if id.is_empty() {
            intake.problems.push(origin.error("this row names no item; fill the cell in"));
            continue;
        }
        let new = || (Doc { origin: origin.clone(), ..Doc::new(id.clone()) }, Vec::new());
        let (doc, ways_in) = docs.entry(id.clone()).or_insert_with(new);
        // "Smith, Ana" is one person, so a comma separates only addresses.
        let separators: &[char] =
            if holding.who.contains('@') { &[';', '|', ','] } else { &[';', '|'] };
        let entries: Vec<_> =
            holding.who.split(separators).map(name).filter(|it| !it.is_empty()).collect();
        if let Some(why) = holding
            .mistake
            .or(entries.is_empty().then_some("this row names nobody; fill the cell in"))
        {
            let problem = origin.error(why);
            doc.flaw = Some(Arc::new(problem.clone()));
            intake.problems.push(problem);
            continue;
        }
        for entry in entries {
            let rule = spelling.rule(&entry, holding.column, &origin);
            match (holding.level.as_deref(), &reads, rule) {
                (Some(level), _, Rule::Grant(grant)) if is_among(level, DENIES) => {
                    doc.access.deny.push(Mention { who: grant.who, origin: origin.clone() });
                }
                (None, _, rule) => ways_in.push(rule),
                (_, _, rule) if holding.is_unsaid => {
                    let fetch = format!("the kind of access at {origin}");
                    ways_in.push(Rule::All(vec![
                        rule,
                        batch.missing("a row gives no kind of access", fetch),
                    ]));
                }
                (Some(level), Some(reads), rule) if is_among(level, reads) => ways_in.push(rule),
                (Some(level), None, rule) if !is_among(level, NOTHING) => {
                    let unknown = Rule::Unknown(
                        "whether this kind of access reads has not been chosen".into(),
                    );
                    ways_in.push(Rule::All(vec![rule, unknown]));
                }
                (_, _, Rule::Grant(Grant { who: Principal::User(id), .. })) => {
                    batch.mention(&User::handle(&id), &origin);
                }
                _ => {}
            }
        }
    }
    batch.assume(&format!("{} lists everyone who may read its items.", sheet.file));
    batch.docs.extend(docs.into_values().map(|(mut doc, ways_in)| {
        doc.access.rule = Some(Box::new(Rule::Any(ways_in)));
        doc
    }));
}

/// The lowercase words that mean intake, between commas. `None` while the question is open.
fn ask_which_read(levels: &IndexSet<&str>, source: &str, intake: &mut Intake) -> Option<String> {
    let is_grant = |level: &&str| !is_among(level, NOTHING) && !is_among(level, DENIES);
    let grants: Vec<_> = levels.iter().copied().filter(is_grant).collect();
    if grants.is_empty() {
        return Some(READS.into());
    }
    let prompt = "Which kinds of access let someone read? Put commas between them.";
    let (known, other): (Vec<&str>, Vec<&str>) =
        grants.iter().partition(|level| is_among(level, READS));
    let mut question = Question::new(format!("{source}.reads"), prompt, Form::Line)
        .suggest(grants[..grants.len().min(40)].join(", "), "every kind in the table");
    if other.is_empty() {
        question = question.or_default(known.join(", "));
    }
    intake.ask(question).map(|answer| answer.to_lowercase())
}

fn refuses(cell: Option<&str>) -> bool {
    let word = caseless(cell.unwrap_or_default());
    word.contains(char::is_alphabetic) && (is_among(&word, NOTHING) || is_among(&word, DENIES))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(',').any(|it| it.trim() == word)
}
