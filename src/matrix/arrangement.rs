//! Which rows and columns to show, and in which bands.

use std::cmp::Reverse;
use std::ops::Range;

use super::bands::{self, Bands};
use super::census::{Census, Extent};
use super::{Tile, Verdicts, similarity};
use crate::model::{ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::{Snapshot, World};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shape {
    pub rows: RowGrouping,
    pub columns: ColumnGrouping,
    pub row_order: Order,
    pub column_order: Order,
    /// Keep only the rows and columns that hold one of these; none keeps all.
    pub verdicts: Verdicts,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Id,
    Name,
    MostVisible,
    LeastVisible,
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

/// The bands of a scope in one shape, with the world that their numbers belong to.
pub struct Arrangement {
    pub world: World,
    pub scope: Extent,
    pub shape: Shape,
    pub rows: Bands<UserIx>,
    pub columns: Bands<ItemIx>,
    /// How many items and users the bands hold, each counted once.
    pub members: [usize; 2],
    /// The first band that holds each user, and each item.
    pub row_of: Vec<Option<u32>>,
    pub column_of: Vec<Option<u32>>,
}

impl Shape {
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

    /// Whether a band may hold members whose verdicts differ.
    pub fn is_rolled_up(&self) -> bool {
        !matches!(self.rows, RowGrouping::Each | RowGrouping::Similar)
            || !matches!(self.columns, ColumnGrouping::Each | ColumnGrouping::Similar)
    }

    /// Whether [`Arrangement::new`] needs the counts, which take a pass over the whole scope.
    pub fn needs_census(&self) -> bool {
        let by_count = |order| matches!(order, Order::MostVisible | Order::LeastVisible);
        self.verdicts != Verdicts::default()
            || by_count(self.row_order)
            || by_count(self.column_order)
    }

    fn select<'a, T: Copy>(
        &self,
        mut lines: Vec<(T, Tile)>,
        order: Order,
        name: impl Fn(T) -> &'a str,
    ) -> Vec<T> {
        if self.verdicts != Verdicts::default() {
            lines.retain(|(_, line)| {
                self.verdicts.iter().any(|verdict| line.verdicts.contains(verdict))
            });
        }
        match order {
            Order::Id => {}
            Order::Name => lines.sort_by_cached_key(|&(member, _)| name(member).to_lowercase()),
            Order::MostVisible => lines.sort_by_key(|(_, line)| Reverse(line.visible)),
            Order::LeastVisible => lines.sort_by_key(|(_, line)| line.visible),
        }
        lines.into_iter().map(|(member, _)| member).collect()
    }
}

impl Arrangement {
    /// Only the `Similar` groupings look at the matrix; the others take one pass over the records.
    pub fn new(
        world: World,
        scope: Extent,
        shape: Shape,
        census: Option<&Census>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let (kb, policy) = (world.kb(), world.snapshot.policy());
        let Census { users, items, .. } =
            census.cloned().unwrap_or_else(|| Census::uncounted(&world, &scope));
        let users = shape.select(users, shape.row_order, |user| kb.user(user).label());
        let items = shape.select(items, shape.column_order, |item| kb.item(item).label());
        let folds = shape.rows == RowGrouping::Similar || shape.columns == ColumnGrouping::Similar;
        let (some_users, some_items) = if folds { (&*users, &*items) } else { Default::default() };
        let folding =
            similarity::Folding::new(policy, world.now, some_users, some_items, progress)?;
        let rows = match shape.rows {
            RowGrouping::Each => Bands::each(&users, |user| kb.user(user).label()),
            RowGrouping::Similar => folding.rows()?,
            RowGrouping::Group => bands::by_group(policy, &users),
            RowGrouping::Department => bands::by_department(kb, &users),
            RowGrouping::Kind => bands::by_kind(kb, &users),
        };
        let columns = match shape.columns {
            ColumnGrouping::Each => Bands::each(&items, |item| kb.item(item).label()),
            ColumnGrouping::Similar => folding.columns(&rows)?,
            ColumnGrouping::Source => bands::by_source(kb, &items),
            ColumnGrouping::Folder => bands::by_folder(policy, &items),
            ColumnGrouping::Tag => bands::by_tag(kb, &items),
        };
        let row_of = first_bands(&rows, kb.users.len(), UserIx::index);
        let column_of = first_bands(&columns, kb.item_count(), ItemIx::index);
        let members = [&column_of, &row_of].map(|bands| bands.iter().flatten().count());
        Ok(Self { world, scope, shape, rows, columns, members, row_of, column_of })
    }

    /// Columns, then rows: the order of x and y.
    pub fn size(&self) -> [usize; 2] {
        [self.columns.len(), self.rows.len()]
    }

    pub fn whole(&self) -> [Range<usize>; 2] {
        self.size().map(|bands| 0..bands)
    }
}

impl RowGrouping {
    pub const ALL: [Self; 5] =
        [Self::Each, Self::Similar, Self::Group, Self::Department, Self::Kind];

    pub fn label(self) -> &'static str {
        match self {
            Self::Each => "Each person",
            Self::Similar => "Similar people",
            Self::Group => "Group",
            Self::Department => "Department",
            Self::Kind => "Kind of person",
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

fn first_bands<T: Copy>(
    bands: &Bands<T>,
    members: usize,
    index: fn(T) -> usize,
) -> Vec<Option<u32>> {
    let mut first = vec![None; members];
    for band in (0..bands.len()).rev() {
        bands.members(band).iter().for_each(|&member| first[index(member)] = Some(band as u32));
    }
    first
}
