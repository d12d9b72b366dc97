//! Requests about the whole matrix.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::review::RunReview;
use super::{Error, Location, Request};
use crate::access::Verdict;
use crate::embedding::Encoder;
use crate::lab::{Fault, OpenedCells};
use crate::matrix::listing::{self, Summary};
use crate::matrix::{Arrangement, Bands, Census, Extent, Raster, Scale, Shape, Verdicts};
use crate::model::{ItemIx, UserIx};
use crate::review::by_meaning::ByMeaning;
use crate::review::diff::{Counts, Diff};
use crate::review::findings::Setup;
use crate::support::Progress;
use crate::view::{Snapshot, World};

/// Above this, every cell is more than anyone means to print.
const DENSE_CELLS: u64 = 100_000_000;
/// Above this, the cells that a fault opens are found for the viewer alone.
const MOST_OUTLINED: usize = 8_000_000;
const USERS_AT_ONCE: usize = 512;
static SERIAL: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, PartialEq)]
pub struct Summarise {
    pub world: World,
}

#[derive(Clone, PartialEq)]
pub struct ListCells {
    pub world: World,
    pub form: Form,
    pub force: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Json,
    Csv,
    Pairs,
}

/// Works out the cells as it writes them, since they may not fit in memory.
pub type Listing = Box<dyn FnOnce(&mut dyn Write, &Progress) -> io::Result<()> + Send>;

#[derive(Clone, PartialEq)]
pub struct TakeCensus {
    pub world: World,
    pub scope: Extent,
}

#[derive(Clone)]
pub struct Arrange {
    pub of: TakeCensus,
    pub shape: Shape,
    /// The output of `of`, which some shapes need. It follows from `of`, so it is no part of the key.
    pub census: Option<Arc<Census>>,
}

#[derive(Clone)]
pub struct Rasterise {
    pub arrangement: Arc<Arrangement>,
    /// Columns, then rows.
    pub bands: [Range<usize>; 2],
    pub diff: Option<Arc<Diff>>,
    pub outline: Option<Outline>,
}

/// Asks for the cells that a fault opens.
#[derive(Clone)]
pub struct Outline {
    pub fault: Fault,
    /// What the fault does to the arrangement's world.
    pub cells: OpenedCells,
    pub viewer: Option<UserIx>,
}

pub struct Outlined {
    /// A bit for each tile that holds an opened cell, row by row.
    pub tiles: FixedBitSet,
    pub cells: u64,
    /// False if there were so many cells that only the viewer's were looked at.
    pub is_everyones: bool,
}

/// The items that a review would call sensitive, in order.
#[derive(Clone, PartialEq)]
pub struct FindSensitive {
    pub snapshot: Snapshot,
    pub location: Option<Location>,
    /// For the topics that the rules may have.
    pub encoder: Option<Encoder>,
}

pub struct Tiles {
    /// No two have the same, so textures are kept by it.
    pub serial: u64,
    pub bands: [Range<usize>; 2],
    pub raster: Raster,
    pub changes: FxHashMap<(usize, usize), Counts>,
    /// How many tiles hold each verdict.
    pub spread: [usize; Verdict::COUNT],
    pub filter: Verdicts,
    /// Only a roll-up has one.
    pub scale: Option<Scale>,
    pub opened: Option<Outlined>,
    /// From a sample of the users. Such tiles are only ever shared while the exact ones are made.
    pub is_estimate: bool,
}

impl Request for Summarise {
    type Output = Summary;

    fn run(&self, progress: &Progress) -> Result<Summary, Error> {
        let (users, items) = (self.world.kb().users.len(), self.world.kb().item_count());
        let visible_pairs = self.world.snapshot.policy().visible_pairs(self.world.now, progress)?;
        Ok(Summary { users, items, visible_pairs })
    }
}

impl Request for ListCells {
    type Output = Listing;

    fn run(&self, progress: &Progress) -> Result<Listing, Error> {
        let world = self.world.clone();
        let cells = world.kb().users.len() as u64 * world.kb().item_count() as u64;
        Ok(match self.form {
            Form::Pairs => {
                Box::new(move |out, progress| listing::write_pairs(&world, out, progress))
            }
            _ if cells > DENSE_CELLS && !self.force => return Err(Error::TooManyCells(cells)),
            Form::Csv => Box::new(move |out, progress| listing::write_csv(&world, out, progress)),
            Form::Json => {
                let summary = Summarise { world: self.world.clone() }.run(progress)?;
                Box::new(move |out, progress| {
                    listing::write_json_rows(&summary, &world, out, progress)
                })
            }
        })
    }
}

impl Request for TakeCensus {
    type Output = Arc<Census>;

    fn run(&self, progress: &Progress) -> Result<Arc<Census>, Error> {
        Ok(Census::of(&self.world, &self.scope, progress)?.into())
    }
}

impl Request for Arrange {
    type Output = Arc<Arrangement>;

    fn run(&self, progress: &Progress) -> Result<Arc<Arrangement>, Error> {
        let TakeCensus { world, scope } = self.of.clone();
        Ok(Arrangement::new(world, scope, self.shape, self.census.as_deref(), progress)?.into())
    }
}

impl Request for Rasterise {
    type Output = Arc<Tiles>;

    fn run(&self, progress: &Progress) -> Result<Arc<Tiles>, Error> {
        let Self { arrangement, bands, diff, outline } = self;
        if let Some(estimate) = arrangement.estimate(bands.clone(), Raster::SIDE, progress)? {
            progress.share(Tiles { is_estimate: true, ..self.tiles_of(estimate) });
        }
        let raster = arrangement.raster(bands.clone(), Raster::SIDE, progress)?;
        let changes = diff.as_ref().map(|diff| diff.tiles(arrangement, &raster, progress));
        let opened = outline.as_ref().map(|outline| self.outlined(outline, &raster, progress));
        let (changes, opened) = (changes.transpose()?.unwrap_or_default(), opened.transpose()?);
        Ok(Tiles { changes, opened, ..self.tiles_of(raster) }.into())
    }
}

impl Rasterise {
    fn tiles_of(&self, raster: Raster) -> Tiles {
        let (shape, mut spread) = (self.arrangement.shape, [0; Verdict::COUNT]);
        let verdicts = raster.tiles.iter().flat_map(|tile| tile.verdicts.iter());
        verdicts.for_each(|verdict| spread[verdict as usize] += 1);
        Tiles {
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            bands: self.bands.clone(),
            scale: shape.is_rolled_up().then(|| Scale::of(&raster)),
            raster,
            changes: FxHashMap::default(),
            spread,
            filter: shape.verdicts,
            opened: None,
            is_estimate: false,
        }
    }

    fn outlines_everyone(&self) -> bool {
        let [columns, rows] = self.bands.clone();
        self.arrangement.rows.members_of(rows).len()
            * self.arrangement.columns.members_of(columns).len()
            <= MOST_OUTLINED
    }

    fn outlined(
        &self,
        outline: &Outline,
        raster: &Raster,
        progress: &Progress,
    ) -> Result<Outlined, Error> {
        let is_everyones = self.outlines_everyone();
        let mut users = placed(&self.arrangement.rows, &raster.rows);
        users.retain(|&(user, _)| is_everyones || Some(user) == outline.viewer);
        let (items, column_of): (Vec<_>, Vec<_>) =
            placed(&self.arrangement.columns, &raster.columns).into_iter().unzip();
        // Bands may overlap, and a cell counts once.
        let [is_first_user, is_first_item] = [
            firsts(users.iter().map(|(user, _)| user.index())),
            firsts(items.iter().map(|item| item.index())),
        ];
        let (mut tiles, mut cells) = (FixedBitSet::with_capacity(raster.tiles.len()), 0);
        for (users, is_first_user) in
            users.chunks(USERS_AT_ONCE).zip(is_first_user.chunks(USERS_AT_ONCE))
        {
            progress.check()?;
            let block =
                outline.cells.block(&users.iter().map(|it| it.0).collect::<Vec<_>>(), &items);
            for (at, _) in block.iter().enumerate().filter(|(_, is_opened)| **is_opened) {
                let (user, item) = (at / items.len(), at % items.len());
                tiles.insert(users[user].1 * raster.columns.len() + column_of[item]);
                cells += u64::from(is_first_user[user] && is_first_item[item]);
            }
        }
        Ok(Outlined { tiles, cells, is_everyones })
    }
}

/// Each member, with the run of bands that it is in.
fn placed<T: Copy>(bands: &Bands<T>, runs: &[Range<usize>]) -> Vec<(T, usize)> {
    let members = |(at, run): (usize, &Range<usize>)| {
        bands.members_of(run.clone()).iter().map(move |&member| (member, at))
    };
    runs.iter().enumerate().flat_map(members).collect()
}

/// Whether each number is the first of its value.
fn firsts(numbers: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut seen = rustc_hash::FxHashSet::default();
    numbers.map(|number| seen.insert(number)).collect()
}

impl Request for FindSensitive {
    type Output = Arc<[ItemIx]>;

    fn run(&self, progress: &Progress) -> Result<Arc<[ItemIx]>, Error> {
        let (kb, meaning) = (self.snapshot.kb(), self.encoder.clone().map(ByMeaning::new));
        let review = RunReview {
            world: World::at(self.snapshot.clone(), None),
            location: self.location.clone(),
            setup: Setup { meaning, ..Setup::default() },
        };
        let classes = review.criteria(progress)?.classify(&review.world, progress)?;
        Ok(kb.item_ixs().filter(|&item| classes.level(item).is_some()).collect())
    }
}

impl PartialEq for Arrange {
    fn eq(&self, other: &Self) -> bool {
        self.of == other.of && self.shape == other.shape
    }
}

impl PartialEq for Rasterise {
    fn eq(&self, other: &Self) -> bool {
        let shared = |it: &Self| (Arc::as_ptr(&it.arrangement), it.diff.as_ref().map(Arc::as_ptr));
        let outline = |it: &Self| {
            it.outline
                .as_ref()
                .map(|own| (own.fault, own.viewer.filter(|_| !it.outlines_everyone())))
        };
        shared(self) == shared(other)
            && self.bands == other.bands
            && outline(self) == outline(other)
    }
}
