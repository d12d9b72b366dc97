//! Which rows and columns to show, and in which bands.

use jiff::Timestamp;

use super::bands::{self, Bands};
use super::similarity;
use crate::model::{ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::Snapshot;

/// What to show, and how to roll it up.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    pub rows: RowGrouping,
    pub columns: ColumnGrouping,
    /// Only these, for a drill-down or a filter.
    pub users: Option<Vec<UserIx>>,
    pub items: Option<Vec<ItemIx>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum RowGrouping {
    #[default]
    Each,
    /// Users with the same verdicts share a band, and like bands are neighbours.
    Similar,
    /// A user is in the band of every group that names them directly.
    Group,
    /// A user is in the band of each of their departments.
    Department,
    Kind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum ColumnGrouping {
    #[default]
    Each,
    /// Items with the same verdicts share a band, and bands follow the rows that see them.
    Similar,
    Source,
    /// By the folders just below the deepest one that holds all the items, so that arranging one
    /// band's members goes a level down.
    Folder,
    /// An item is in the band of each of its tags.
    Tag,
}

#[derive(Debug, Clone, Default)]
pub struct Arrangement {
    pub rows: Bands<UserIx>,
    pub columns: Bands<ItemIx>,
}

impl Layout {
    /// Cell by cell while that is readable, folded while that is quick, and rolled up beyond.
    pub fn suited_to(snapshot: &Snapshot) -> Self {
        let kb = snapshot.kb();
        let (users, rule_sets) = (kb.users.len(), snapshot.policy().rule_set_ixs().len());
        let (rows, columns) = if users <= 60 && kb.item_count() <= 120 {
            (RowGrouping::Each, ColumnGrouping::Each)
        } else if users * rule_sets > 50_000_000
            && kb.users.iter().any(|user| !user.departments.is_empty())
        {
            (RowGrouping::Department, ColumnGrouping::Folder)
        } else {
            (RowGrouping::Similar, ColumnGrouping::Similar)
        };
        Self { rows, columns, ..Self::default() }
    }
}

impl Arrangement {
    /// Only the `Similar` groupings look at the matrix; the others take one pass over the records.
    pub fn new(
        snapshot: &Snapshot,
        now: Timestamp,
        layout: &Layout,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let (kb, policy) = (snapshot.kb(), snapshot.policy());
        let users = layout.users.clone().unwrap_or_else(|| kb.user_ixs().collect());
        let items = layout.items.clone().unwrap_or_else(|| kb.item_ixs().collect());
        let folds =
            layout.rows == RowGrouping::Similar || layout.columns == ColumnGrouping::Similar;
        let (some_users, some_items) = if folds { (&*users, &*items) } else { Default::default() };
        let folding = similarity::Folding::new(policy, now, some_users, some_items, progress)?;
        let rows = match layout.rows {
            RowGrouping::Each => Bands::each(&users, |user| kb.user(user).label()),
            RowGrouping::Similar => folding.rows()?,
            RowGrouping::Group => bands::by_group(policy, &users),
            RowGrouping::Department => bands::by_department(kb, &users),
            RowGrouping::Kind => bands::by_kind(kb, &users),
        };
        let columns = match layout.columns {
            ColumnGrouping::Each => Bands::each(&items, |item| kb.item(item).label()),
            ColumnGrouping::Similar => folding.columns(&rows)?,
            ColumnGrouping::Source => bands::by_source(kb, &items),
            ColumnGrouping::Folder => bands::by_folder(policy, &items),
            ColumnGrouping::Tag => bands::by_tag(kb, &items),
        };
        Ok(Self { rows, columns })
    }
}

impl RowGrouping {
    pub const ALL: [Self; 5] =
        [Self::Each, Self::Similar, Self::Group, Self::Department, Self::Kind];

    pub fn label(self) -> &'static str {
        match self {
            Self::Each => "Each user",
            Self::Similar => "Similar users",
            Self::Group => "Group",
            Self::Department => "Department",
            Self::Kind => "Kind of user",
        }
    }
}

impl ColumnGrouping {
    pub const ALL: [Self; 5] = [Self::Each, Self::Similar, Self::Source, Self::Folder, Self::Tag];

    pub fn label(self) -> &'static str {
        match self {
            Self::Each => "Each item",
            Self::Similar => "Similar items",
            Self::Source => "Source",
            Self::Folder => "Folder",
            Self::Tag => "Tag",
        }
    }
}
