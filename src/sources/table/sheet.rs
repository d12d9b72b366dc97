//! Rows of cells under a header, from CSV, TSV or XLSX.

use std::sync::Arc;

use super::row::{HEADER_ROWS, Row};
use super::tone::Tone;
use super::topic::{Topic, bears_on_access};
use super::workbook::{self, Tab};
use super::{Choices, delimited, field_name};
use crate::model::{Gap, Origin, Problem};
use crate::sources::File;

pub struct Sheet {
    pub file: Arc<str>,
    /// Whatever stands above the header.
    pub titles: Vec<String>,
    /// As written.
    pub header: Vec<String>,
    /// Without blank rows. Those of every worksheet that has this header.
    pub rows: Vec<Row>,
    /// The other worksheets that look like data.
    unread: Vec<String>,
    /// The file ends without a line end.
    ends_abruptly: bool,
}

const CUT_SHORT: &str = "the file ends in the middle of this row; save it again, whole, or end the row with a line break";

const NOTES_TABS: &str = "notes readme read_me about instructions legend cover info help changelog \
    change_log revision_history version_history document_control";

const SET_ASIDE: &str = "old backup copy archive leavers previous draft past alumni ex exits \
    terminations departures départs sortants sorties anciens ehemalige austritte ausgeschiedene bajas \
    cessati desligados vertrokken";

/// How the line begins that a report puts under its rows.
const FOOTERS: [&str; 7] =
    ["exported", "generated", "printed", "downloaded", "last updated", "source:", "note:"];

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

    /// Puts the last row in error if the file ends before a cell of a column that `matters`.
    pub fn mark_cut(&mut self, matters: impl Fn(&str) -> bool) {
        if let Some(last) = self.rows.last_mut().filter(|_| self.ends_abruptly)
            && self.header.iter().skip(last.cells.len()).any(|title| matters(title))
        {
            last.mistake = Some(CUT_SHORT.into());
        }
    }

    /// What is missing from `rows`: worksheets that were not read, and the end of a cut file.
    pub fn gaps(&self, choices: &Choices) -> Vec<Gap> {
        let is_open = |tab: &&String| choices.of_part(&self.file, tab) != Some(Choices::HARMLESS);
        let unread = self.unread.iter().filter(is_open).map(|tab| {
            let harmless = choices.remedy(&format!("{}#{tab}", self.file), None);
            Gap::new(
                &Origin::whole(self.file.clone()),
                &format!("sheet {tab}"),
                format!("the sheet {tab:?} was not read"),
                format!("Move its rows into the sheet that is read. {harmless}"),
            )
        });
        let cut = self.rows.last().filter(|row| row.mistake.as_deref() == Some(CUT_SHORT));
        let cut = cut.map(|row| Gap::of_error(&Origin::new(&self.file, row.line).error(CUT_SHORT)));
        unread.chain(cut).collect()
    }

    fn read(
        file: &File,
        find_header: &dyn Fn(&[Row]) -> Option<usize>,
    ) -> Result<Option<Self>, Problem> {
        let find_header = |rows: &[Row]| find_header(&rows[..rows.len().min(HEADER_ROWS)]);
        if file.extension() == "xlsx" {
            return Self::of_workbook(file, &find_header);
        }
        let text = file.text()?;
        let rows = delimited::rows(file, &text, &find_header)?;
        let mut sheet = Self::under_header(file, rows, &find_header)?;
        if let Some(sheet) = &mut sheet {
            sheet.ends_abruptly = !text.trim_end_matches([' ', '`']).ends_with(['\n', '\r']);
            sheet.mark_cut(|title| bears_on_access(&field_name(title)));
        }
        Ok(sheet)
    }

    /// The first visible worksheet that has a header, and every other that has the same columns.
    /// One whose name sets it apart, such as "Leavers", may mean something else, so it is not read.
    fn of_workbook(
        file: &File,
        find_header: &dyn Fn(&[Row]) -> Option<usize>,
    ) -> Result<Option<Self>, Problem> {
        let mut tabs = workbook::tabs(file)?;
        tabs.retain(|tab| !tab.rows.is_empty());
        let is_table = |tab: &Tab| !tab.is_hidden && find_header(&tab.rows).is_some();
        let plain = tabs.iter().position(|it| is_table(it) && !is_notes(it) && !is_apart(&it.name));
        let Some(first) = plain.or_else(|| tabs.iter().position(is_table)) else {
            return if tabs.is_empty() {
                Self::under_header(file, Vec::new(), find_header)
            } else {
                Ok(None)
            };
        };
        let Some(mut sheet) = Self::under_header(file, tabs.remove(first).rows, find_header)?
        else {
            return Ok(None);
        };
        for tab in tabs {
            let (is_notes, is_joinable) = (is_notes(&tab), !tab.is_hidden && !is_apart(&tab.name));
            let more = Self::under_header(file, tab.rows, find_header)?;
            let is_empty = more.as_ref().is_some_and(|more| more.rows.is_empty());
            let is_joined = is_joinable && more.is_some_and(|more| sheet.append(more));
            sheet.unread.extend((!is_joined && !is_notes && !is_empty).then_some(tab.name));
        }
        Ok(Some(sheet))
    }

    /// False unless `more` has the same columns, in any order.
    fn append(&mut self, more: Self) -> bool {
        let place =
            |title: &String| more.header.iter().position(|it| field_name(it) == field_name(title));
        let places: Option<Vec<_>> = self.header.iter().map(place).collect();
        let covers = |places: &Vec<usize>| (0..more.header.len()).all(|at| places.contains(&at));
        let Some(places) = places.filter(covers) else { return false };
        for row in more.rows {
            let cells = places.iter().map(|&at| row.cells.get(at).unwrap_or_default()).collect();
            self.rows.push(Row { cells, ..row });
        }
        true
    }

    fn under_header(
        file: &File,
        mut rows: Vec<Row>,
        find_header: &dyn Fn(&[Row]) -> Option<usize>,
    ) -> Result<Option<Self>, Problem> {
        let sheet = |titles, header, rows| {
            Some(Self {
                file: file.name.clone(),
                titles,
                header,
                rows,
                unread: Vec::new(),
                ends_abruptly: false,
            })
        };
        if rows.is_empty() {
            return Ok(sheet(Vec::new(), Vec::new(), rows));
        }
        let Some(at) = find_header(&rows) else { return Ok(None) };
        let is_workbook = file.extension() == "xlsx";
        if let Some(why) = rows[at].mistake.as_ref().filter(|why| why.contains("formula")) {
            return Err(Origin::new(&file.name, rows[at].line).error(why));
        }
        let above = rows[..at].iter().flat_map(|row| &row.cells).filter(|it| !it.trim().is_empty());
        let titles = above.map(String::from).collect();
        let header = rows.drain(..=at).next_back().map(|row| row.cells).unwrap_or_default();
        // Files that were joined end to end repeat their header.
        rows.retain(|row| row.cells != header);
        let unnamed = header.iter().rev().take_while(|title| title.trim().is_empty()).count();
        let named = header.len() - unnamed;
        // A remark that someone typed beside the table.
        let is_aside = |cell: &str| {
            cell.trim().is_empty()
                || (cell.split_whitespace().nth(1).is_some()
                    && Tone::against(cell).is_none()
                    && !cell.contains([';', ':']))
        };
        if named > 1 {
            heed_lines_apart(&mut rows);
        }
        for row in &mut rows {
            let has_shifted = !is_workbook && row.cells.len() > header.len();
            if has_shifted || !row.cells.iter().skip(named).all(is_aside) {
                row.mistake.get_or_insert(format!(
                    "this row has {} cells and the header has {named}; put quotes around a cell that holds the separator",
                    row.cells.len()
                ));
            }
        }
        Ok(sheet(
            titles,
            header.iter().take(named).map(|title| title.trim().into()).collect(),
            rows,
        ))
    }
}

/// A lone cell after an empty line is no record: it is a footer, or it heads the rows below.
fn heed_lines_apart(rows: &mut Vec<Row>) {
    let lone_cell = |rows: &[Row], at: usize| {
        let is_apart = at > 0 && rows[at].line > rows[at - 1].line + 1 && rows[at].filled() == 1;
        rows[at].cells.get(0).filter(|_| is_apart).map(|cell| cell.trim().to_owned())
    };
    let is_footer = |cell: String| {
        cell.contains(' ') && FOOTERS.iter().any(|start| cell.to_lowercase().starts_with(start))
    };
    if rows.len().checked_sub(1).and_then(|last| lone_cell(rows, last)).is_some_and(is_footer) {
        rows.pop();
    }
    let is_heading = |cell: &String| !cell.contains(['.', '/']) && is_apart(cell);
    let heading =
        (0..rows.len()).find_map(|at| Some((at, lone_cell(rows, at).filter(is_heading)?)));
    if let Some((at, heading)) = heading {
        for row in &mut rows[at + 1..] {
            row.mistake.get_or_insert(format!(
                "this row is under the heading {heading:?}, so it may no longer hold; say that in a column such as status, and remove the heading"
            ));
        }
    }
}

/// Whether the name of a worksheet or file says that its rows are not ordinary ones.
pub fn is_apart(name: &str) -> bool {
    let key = field_name(name);
    let is_set_aside = |word: &str| {
        SET_ASIDE.split(' ').any(|it| it == word) || Tone::of(word) == Some(Tone::Ended)
    };
    refuses_by_name(name) || key.split(|c: char| !c.is_alphabetic()).any(is_set_aside)
}

/// Whether a name such as "Denied" or "revoked-2025" says that what it lists has no access.
pub fn refuses_by_name(name: &str) -> bool {
    let words = name.replace(['_', '-', '.'], " ");
    Topic::of(&field_name(name)) == Topic::Denied
        || matches!(
            Tone::of(&words).or_else(|| Tone::against(&words)),
            Some(Tone::Denies | Tone::Ended)
        )
}

/// A worksheet that is named for notes, or holds only sentences.
fn is_notes(tab: &Tab) -> bool {
    let is_sentence = |row: &Row| {
        row.filled() == 1 && row.cells.iter().any(|cell| cell.split_whitespace().nth(2).is_some())
    };
    // The first row may be a short heading.
    let body = &tab.rows[usize::from(tab.rows.len() > 1 && tab.rows[0].filled() == 1)..];
    NOTES_TABS.split(' ').any(|it| it == field_name(&tab.name)) || body.iter().all(is_sentence)
}
