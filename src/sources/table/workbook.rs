//! The rows of an XLSX workbook, with every cell as the text that a CSV file would hold.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::row::Row;
use crate::model::Problem;
use crate::sources::files::archive;
use crate::sources::{File, limits};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub struct Tab {
    pub name: String,
    pub is_hidden: bool,
    pub rows: Vec<Row>,
}

/// Every worksheet, in order.
pub fn tabs(file: &File) -> Result<Vec<Tab>, Problem> {
    let bytes = file.bytes()?;
    archive::checked(&bytes).map_err(|why| file.origin().error(why.to_string()))?;
    let read = || {
        let mut workbook = Xlsx::new(Cursor::new(&*bytes))?;
        let (mut tabs, mut filled) = (Vec::new(), 0);
        for sheet in workbook.sheets_metadata().to_vec() {
            let counts = file.tabs.as_ref().is_none_or(|only| only.contains(&sheet.name));
            if sheet.typ == SheetType::WorkSheet && counts {
                let rows = worksheet(&mut workbook, &sheet.name, &mut filled)?;
                let is_hidden = sheet.visible != SheetVisible::Visible;
                tabs.push(Tab { name: sheet.name, is_hidden, rows });
            }
        }
        Ok(tabs)
    };
    read().map_err(|error: XlsxError| {
        file.origin().error(format!("cannot be read as a workbook: {error}; save it as CSV"))
    })
}

/// Each with whether it is hidden. A workbook that cannot be read has none.
pub fn tab_names(file: &File) -> Vec<(String, bool)> {
    let bytes = file.bytes().ok().filter(|bytes| archive::checked(bytes).is_ok());
    let workbook = bytes.as_ref().and_then(|bytes| Workbook::new(Cursor::new(&**bytes)).ok());
    let sheets = workbook.iter().flat_map(|it| it.sheets_metadata());
    sheets.map(|it| (it.name.clone(), it.visible != SheetVisible::Visible)).collect()
}

fn worksheet(
    workbook: &mut Workbook,
    name: &str,
    filled: &mut usize,
) -> Result<Vec<Row>, XlsxError> {
    let mut rows: Vec<Row> = Vec::new();
    let mut cells = workbook.worksheet_cells_reader(name)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        let text = text_of(&cell.value);
        let is_unstored = cell.formula.is_some() && matches!(cell.value, DataRef::Empty);
        let text = if is_unstored { "=".into() } else { text };
        if text.trim().is_empty() {
            continue;
        }
        let (row, column) = cell.pos;
        let (line, column) = (row.saturating_add(1), column as usize);
        let mut row = rows.pop_if(|row| row.line == line).unwrap_or_else(|| Row::empty(line));
        let gap = column.checked_sub(row.cells.len());
        let gap = gap.ok_or(XlsxError::Unexpected("cells are out of order"))?;
        // A shared text is stored once and may fill any number of cells.
        *filled += (gap + 1) * size_of::<usize>() + text.len();
        if *filled as u64 > limits::WORKSHEET_BYTES {
            return Err(XlsxError::Unexpected("its cells hold more than 1 GiB"));
        }
        row.cells.extend(std::iter::repeat_n("", gap).chain([&*text]));
        if is_unstored {
            let why =
                "a formula has no stored value; open the workbook in a spreadsheet and save it";
            row.mistake = Some(why.into());
        } else if matches!(cell.value, DataRef::Error(_)) {
            row.mistake = Some(format!("a cell holds the error {text}; mend its formula"));
        }
        rows.push(row);
    }
    drop(cells);
    let header = rows.iter().find(|row| row.filled() > 1).map_or(0, |row| row.line);
    let merged = workbook.merge_cells_by_sheet_name(name)?.into_iter();
    let (plain, odd): (Vec<_>, Vec<_>) =
        merged.partition(|it| it.start.1 == it.end.1 && it.start.0 >= header);
    fill_merged(&mut rows, plain, filled)?;
    mark_merged(&mut rows, &odd);
    Ok(rows)
}

/// A cell merged down over several rows is that of each, yet only the first holds its value.
fn fill_merged(
    rows: &mut [Row],
    mut merged: Vec<calamine::Dimensions>,
    filled: &mut usize,
) -> Result<(), XlsxError> {
    merged.sort_unstable_by_key(|area| area.start);
    let mut merged = merged.into_iter().peekable();
    // By column: the last row, the text, and any mistake of the first row.
    let mut open = BTreeMap::<usize, (u32, String, Option<String>)>::new();
    for row in rows {
        open.retain(|_, (last, ..)| *last >= row.line - 1);
        if let Some((&rightmost, _)) = open.last_key_value() {
            let cell =
                |at| open.get(&at).map(|it| &*it.1).or(row.cells.get(at)).unwrap_or_default();
            let cells: csv::StringRecord =
                (0..row.cells.len().max(rightmost + 1)).map(cell).collect();
            *filled += cells.len() * size_of::<usize>() + cells.as_slice().len();
            if *filled as u64 > limits::WORKSHEET_BYTES {
                return Err(XlsxError::Unexpected("its cells hold more than 1 GiB"));
            }
            row.cells = cells;
            row.mistake = row.mistake.take().or(open.values().find_map(|it| it.2.clone()));
        }
        while let Some(area) = merged.next_if(|area| area.start.0 < row.line) {
            let column = area.start.1 as usize;
            let text = row.cells.get(column).filter(|_| area.start.0 == row.line - 1);
            open.extend(text.map(|it| (column, (area.end.0, it.into(), row.mistake.clone()))));
        }
    }
    Ok(())
}

/// A block of merged cells, or a header merged with the row below, has no one meaning.
fn mark_merged(rows: &mut [Row], merged: &[calamine::Dimensions]) {
    let mut spans: Vec<_> = merged.iter().map(|area| (area.start.0, area.end.0)).collect();
    spans.sort_unstable();
    let mut spans = spans.into_iter().peekable();
    let mut covered_to = None;
    for row in rows {
        while let Some((_, last)) = spans.next_if(|&(first, _)| first < row.line - 1) {
            covered_to = covered_to.max(Some(last));
        }
        if covered_to >= Some(row.line - 1) {
            row.mistake = Some("a cell is merged with the row above; unmerge and fill it".into());
        }
    }
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match (hour, minute, second) {
                (0, 0, 0) => date,
                _ => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
            }
        }
        value => calamine::Data::from(value.clone()).to_string(),
    }
}
