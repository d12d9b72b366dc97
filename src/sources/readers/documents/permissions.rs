//! The table that says who may read the documents beside it.

use std::sync::Arc;

use super::tree::{Tree, described, mark_folder_flawed, split};
use crate::model::{Access, Doc, Name, Problem};
use crate::sources::table::{Record, Sheet, TableFormat, Tables, field_name};
use crate::sources::{File, ReadError};
use crate::support::near_miss;

const PATH_COLUMNS: [&str; 4] = ["path", "file", "id", "document"];

/// Past this many rows that name nothing, the table is about some other folder.
const MOST_STRAY_ROWS: usize = 100;

/// Whether a sheet that has another name is one all the same.
pub fn has_its_columns(file: &File) -> bool {
    Sheet::with_column(file, &["path", "file"]).is_ok_and(|sheet| {
        sheet.header.iter().any(|title| matches!(&*field_name(title), "allow" | "deny"))
    })
}

/// Each row as a doc whose id is the path that it names.
pub fn rows(file: &File, tables: &mut Tables) -> Result<Vec<Doc>, ReadError> {
    if file.is_blank() {
        return Err(file.origin().error("is empty; export it again, or remove it").into());
    }
    let row = |record: &Record| {
        let path = PATH_COLUMNS.into_iter().find_map(|column| record.label(column));
        if path.is_none() && record.flaw().is_none() {
            record.error("this row has no path; give it one");
        }
        Some(Doc { id: path.unwrap_or_default(), ..described(record) })
    };
    match TableFormat::of(file) {
        Some(TableFormat::Sheet) => {
            tables.read_sheet(&Sheet::with_column(file, &PATH_COLUMNS)?, row)
        }
        _ => tables.read(file, "permissions", row),
    }
}

pub fn apply(rows: Vec<Doc>, table: &File, tree: &mut Tree, problems: &mut Vec<Problem>) {
    let home = split(&table.name).0;
    let mut strays = 0;
    for row in rows {
        let written = row.id.replace('\\', "/");
        let path = format!("{home}{}", written.trim_start_matches("./").trim_matches('/'));
        let found = tree.get_index_of(&*path).or_else(|| tree.get_index_of(&*format!("{path}/")));
        if let Some(at) = found.filter(|_| !row.id.is_empty()) {
            problems.extend(describe(&mut tree[at], row));
            continue;
        }
        strays += 1;
        if strays > MOST_STRAY_ROWS {
            let problem = table.origin().error(format!(
                "more than {MOST_STRAY_ROWS} rows name no document here; write paths relative to this table"
            ));
            mark_folder_flawed(home, &problem, tree);
            return problems.push(problem);
        }
        match row.flaw.as_ref().filter(|_| row.id.is_empty()) {
            Some(flaw) => mark_folder_flawed(home, flaw, tree),
            None => problems.push(mark_meant_flawed(&row, &path, tree)),
        }
    }
}

fn describe(doc: &mut Doc, row: Doc) -> Option<Problem> {
    doc.flaw = doc.flaw.take().or(row.flaw);
    doc.content.title = row.content.title.or(doc.content.title.take());
    doc.content.owner = row.content.owner.or(doc.content.owner.take());
    if doc.access == Access::default() {
        (doc.access, doc.origin) = (row.access, row.origin);
    } else if doc.access != row.access && row.access != Access::default() {
        let problem = row.origin.error(format!(
            "{:?} has other rules at {}; keep them in one place",
            doc.id, doc.origin
        ));
        doc.flaw = Some(Arc::new(problem.clone()));
        return Some(problem);
    }
    None
}

/// The row was meant for something, and losing it could leave that with its folder's readers.
fn mark_meant_flawed(row: &Doc, path: &str, tree: &mut Tree) -> Problem {
    fn last_part(path: &str) -> &str {
        split(path.trim_end_matches('/')).1
    }
    let known = || tree.keys().map(Name::as_str);
    let is_namesake = |other: &&str| {
        let (other, own) = (last_part(other), last_part(path));
        let stem = other.rsplit_once('.').map_or(other, |(stem, _)| stem);
        other.eq_ignore_ascii_case(own) || stem.eq_ignore_ascii_case(own)
    };
    let meant: Vec<Name> = match near_miss::closest(path, known()) {
        Some(slip) => vec![slip.into()],
        None => known().filter(is_namesake).map(Name::from).collect(),
    };
    let lacks = format!("{:?} is no document or folder here", row.id);
    let Some(first) = meant.first() else {
        return row.origin.warning(format!("{lacks}; correct or remove the row"));
    };
    let problem = row.origin.error(format!("{lacks}; did you mean {first:?}?"));
    meant.iter().for_each(|id| tree[id].flaw = Some(Arc::new(problem.clone())));
    problem
}
