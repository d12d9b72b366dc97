//! One row of a table, checked for the cells that bear on access.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::model::{Flaw, Name, Origin, caseless};
use crate::sources::parse_time;
use crate::sources::table::boolean;

const FLAGS: [&str; 10] = [
    "isactive",
    "isdeleted",
    "isprivate",
    "isrevoked",
    "hasactivationrequired",
    "doesincludebosses",
    "permissionsread",
    "permissionsviewallrecords",
    "permissionsviewalldata",
    "permissionsmodifyalldata",
];

const IDS: [&str; 14] = [
    "id",
    "ownerid",
    "userorgroupid",
    "groupid",
    "userroleid",
    "parentroleid",
    "managerid",
    "relatedid",
    "accountid",
    "assigneeid",
    "permissionsetid",
    "contactid",
    "whatid",
    "whoid",
];

/// [`Row::reads`] or [`Row::edits`].
pub type Level = fn(&Row, &str) -> Option<bool>;

pub struct Row {
    /// In lowercase.
    columns: Arc<[Name]>,
    cells: csv::StringRecord,
    pub origin: Origin,
    pub flaw: Flaw,
}

#[derive(Deserialize)]
pub struct Record(pub Map<String, Value>);

/// The first 15 characters of an id, in which case matters; the other three are a checksum.
pub fn key(id: &str) -> Option<&str> {
    let is_id = matches!(id.len(), 15 | 18) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    id.get(..15).filter(|_| is_id)
}

impl Row {
    /// `None` if the table has no such column.
    pub fn get(&self, column: &str) -> Option<&str> {
        Some(self.cells.get(self.columns.iter().position(|name| name == column)?)?.trim())
    }

    /// `None` if the cell is empty, too.
    pub fn text(&self, column: &str) -> Option<&str> {
        self.get(column).filter(|text| !text.is_empty())
    }

    /// The [`key`] of the id in a cell. An id of zeros is Salesforce's way to write none.
    pub fn key(&self, column: &str) -> Option<&str> {
        key(self.text(column)?).filter(|key| key.bytes().any(|byte| byte != b'0'))
    }

    pub fn flag(&self, column: &str) -> Option<bool> {
        boolean(self.get(column)?)
    }

    /// Whether the access level in a column reads. `None` if it is absent or not known.
    pub fn reads(&self, column: &str) -> Option<bool> {
        let level = self.get(column)?;
        let is_among = |levels: [&str; 3]| levels.iter().any(|it| it.eq_ignore_ascii_case(level));
        // The defaults see to a child that its parent controls.
        let reads = !is_among(["none", "", "controlledbyparent"]);
        (!reads || is_among(["read", "edit", "all"])).then_some(reads)
    }

    /// As [`Self::reads`], for a level that edits.
    pub fn edits(&self, column: &str) -> Option<bool> {
        Some(self.reads(column)? && !self.get(column)?.eq_ignore_ascii_case("read"))
    }

    /// Every cell with its column, to compare rows whose columns are in another order.
    pub fn content(&self) -> Vec<(Name, Name)> {
        let cells = self.cells.iter().map(|cell| Name::from(cell.trim()));
        let mut pairs: Vec<_> = self.columns.iter().cloned().zip(cells).collect();
        pairs.sort();
        pairs
    }

    pub fn columns(&self) -> &[Name] {
        &self.columns
    }

    pub fn of_record(record: &Record, origin: Origin) -> Self {
        let cell = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        Self::new(
            record.0.keys().map(|key| caseless(key)).collect(),
            record.0.values().map(cell).collect(),
            origin,
            None,
        )
    }

    pub fn new(
        columns: Arc<[Name]>,
        cells: csv::StringRecord,
        origin: Origin,
        mistake: Option<String>,
    ) -> Self {
        let mut row = Self { columns, cells, origin, flaw: None };
        row.flaw =
            mistake.or_else(|| row.mistake()).map(|mistake| Arc::new(row.origin.error(mistake)));
        row
    }

    fn mistake(&self) -> Option<String> {
        if self.cells.len() < self.columns.len() {
            return Some("this row is cut short; export the table again".into());
        }
        let is_level = |column: &&Name| {
            column.ends_with("accesslevel") || column.ends_with("accessforaccountowner")
        };
        if let Some(column) =
            self.columns.iter().filter(is_level).find(|column| self.reads(column).is_none())
        {
            return Some(format!(
                "{column} is {:?}, and should be None, Read, Edit or All",
                self.get(column)?
            ));
        }
        if let Some(Err(why)) =
            self.text("expirationdate").filter(|_| self.get("assigneeid").is_some()).map(parse_time)
        {
            return Some(format!("expirationdate: {why}"));
        }
        let (column, wanted) =
            self.columns.iter().zip(&self.cells).find_map(|(column, cell)| {
                let (column, cell) = (column.as_str(), cell.trim());
                if FLAGS.contains(&column) {
                    return boolean(cell).is_none().then_some((column, "true or false"));
                }
                let is_bad_id = IDS.contains(&column) && !cell.is_empty() && key(cell).is_none();
                is_bad_id.then_some((column, "an id of 15 or 18 characters"))
            })?;
        Some(format!(
            "{column} is {:?}, and should be {wanted}; export the table again",
            self.get(column)?
        ))
    }
}
