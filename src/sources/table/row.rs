//! One row of a sheet.

use csv::StringRecord;

/// How far down a header is looked for, below titles and notes.
pub(super) const HEADER_ROWS: usize = 20;

pub struct Row {
    pub line: u32,
    pub cells: StringRecord,
    /// Why the cells may not line up with the header.
    pub mistake: Option<String>,
}

impl Row {
    pub(super) fn empty(line: u32) -> Self {
        Self { line, cells: StringRecord::new(), mistake: None }
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}
