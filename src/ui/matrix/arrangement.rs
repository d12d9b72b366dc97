//! What the bands of a arrangement are called, and where each is.
//!
//! Titles are long and need to lie flat, so the window turns a arrangement: its rows of people run
//! across, and its columns of items run down.

use crate::matrix::{Arrangement, ColumnGrouping, RowGrouping};
use crate::model::{ItemIx, UserIx};
use crate::support::text::thousands;
use crate::ui::context::Inspector;

/// Positions in a pair of x and y.
pub const PEOPLE: usize = 0;
pub const ITEMS: usize = 1;

/// From a arrangement's order of the two axes to the window's, or back.
pub fn turned<T>([first, second]: [T; 2]) -> [T; 2] {
    [second, first]
}

/// What a band is called.
pub struct Heading {
    pub name: String,
    /// An id, or how many it stands for.
    pub detail: String,
    /// The name of a department or a folder says more than its size.
    pub is_rolled_up: bool,
}

impl Arrangement {
    pub fn is_empty(&self) -> bool {
        self.size().contains(&0)
    }

    pub fn row_of(&self, user: UserIx) -> Option<usize> {
        self.row_of[user.index()].map(|row| row as usize)
    }

    pub fn column_of(&self, item: ItemIx) -> Option<usize> {
        self.column_of[item.index()].map(|column| column as usize)
    }

    /// A user who can stand for the whole row, if all in it have the same verdicts.
    pub fn user_for(&self, row: usize, preferred: Option<UserIx>) -> Option<UserIx> {
        stand_in(self.rows.members(row), self.shape.rows == RowGrouping::Similar, preferred)
    }

    pub fn item_for(&self, column: usize, preferred: Option<ItemIx>) -> Option<ItemIx> {
        stand_in(
            self.columns.members(column),
            self.shape.columns == ColumnGrouping::Similar,
            preferred,
        )
    }

    /// A folded row is named after the viewer if they are in it.
    pub fn people_heading(&self, row: usize, cx: &Inspector) -> Heading {
        let (rows, kb) = (&self.rows, self.world.kb());
        let viewer = cx.viewer.filter(|&viewer| self.row_of(viewer) == Some(row));
        let (user, members) =
            (kb.user(viewer.unwrap_or(rows.members(row)[0])), rows.members(row).len());
        match self.shape.rows {
            RowGrouping::Each | RowGrouping::Similar if members > 1 => {
                Heading::of(user.label(), format!("+{}", thousands(members - 1)))
            }
            RowGrouping::Each if user.name.is_some() && self.has_namesake(row) => {
                Heading::of(&format!("{} ({})", user.label(), user.id), "")
            }
            RowGrouping::Each | RowGrouping::Similar => {
                Heading::of(user.label(), user.name.as_ref().map_or("", |_| &user.id))
            }
            _ => Heading::rolled_up(rows.label(row), members),
        }
    }

    /// Whether a row close enough to be on the screen with this one has the same name.
    fn has_namesake(&self, row: usize) -> bool {
        const NEAR: usize = 60;
        let mut near = row.saturating_sub(NEAR)..(row + NEAR).min(self.rows.len());
        near.any(|other| other != row && self.rows.label(other) == self.rows.label(row))
    }

    pub fn items_heading(&self, column: usize, cx: &Inspector) -> Heading {
        let columns = &self.columns;
        let (first, members) = (columns.members(column)[0], columns.members(column).len());
        let (id, title) = (self.world.kb().item(first).id().as_str(), cx.title(first));
        match self.shape.columns {
            ColumnGrouping::Each | ColumnGrouping::Similar if members > 1 => {
                Heading::of(&title, format!("+{}", thousands(members - 1)))
            }
            ColumnGrouping::Each | ColumnGrouping::Similar => {
                Heading::of(&title, if title == id { "" } else { id })
            }
            // A folder's name is a title too.
            ColumnGrouping::Folder if cx.blanks_titles() => Heading::rolled_up("Folder", members),
            _ => Heading::rolled_up(columns.label(column), members),
        }
    }
}

impl Heading {
    fn of(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), detail: detail.into(), is_rolled_up: false }
    }

    fn rolled_up(name: &str, members: usize) -> Self {
        Self { is_rolled_up: true, ..Self::of(name, thousands(members)) }
    }

    pub fn in_full(&self) -> String {
        if self.detail.is_empty() {
            self.name.clone()
        } else {
            format!("{} ({})", self.name, self.detail)
        }
    }
}

fn stand_in<T: Copy + PartialEq>(
    members: &[T],
    are_alike: bool,
    preferred: Option<T>,
) -> Option<T> {
    (are_alike || members.len() == 1)
        .then(|| preferred.filter(|preferred| members.contains(preferred)).unwrap_or(members[0]))
}
