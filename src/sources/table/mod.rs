//! Tables as people save them: JSON, JSON Lines, CSV, TSV and XLSX, read as one kind of [`Record`].

mod choices;
mod context;
mod delimited;
mod document;
mod field;
pub mod json;
mod json_file;
mod leftovers;
mod lines;
mod record;
mod row;
mod sheet;
mod spelling;
mod strange;
mod tables;
mod tone;
mod topic;
mod user_columns;
pub mod workbook;

pub use choices::Choices;
pub use field::Field;
pub use json_file::JsonFile;
pub use record::{Record, required};
pub use row::Row;
pub use sheet::{Sheet, is_apart, refuses_by_name};
pub use spelling::{boolean, field_name, whole};
pub use strange::{Subject, is_suspect};
pub use tables::Tables;
pub use tone::Tone;
pub use topic::{Topic, is_flag, is_unexplained, looks_like_a_date};
pub use workbook::tab_names;

use super::{File, ReadError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    Json,
    Lines,
    Sheet,
}

impl TableFormat {
    pub fn of(file: &File) -> Option<Self> {
        Self::named(&file.extension())
    }

    pub fn named(extension: &str) -> Option<Self> {
        match extension {
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::Lines),
            "csv" | "tsv" | "xlsx" => Some(Self::Sheet),
            _ => None,
        }
    }
}

impl Tables<'_> {
    /// Calls `read` for every record of the table `name`, on all cores, and keeps the file's order.
    ///
    /// An unreadable record is passed too, with its flaw set and its id if that can be made out.
    pub fn read<T: Send>(
        &mut self,
        file: &File,
        name: &str,
        read: impl Fn(&Record) -> Option<T> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        match TableFormat::of(file) {
            Some(TableFormat::Json) => document::read(self, file, name, &read),
            Some(TableFormat::Lines) => lines::read(self, file, &read),
            _ => self.read_sheet(&Sheet::with_column(file, &["id"])?, read),
        }
    }
}
