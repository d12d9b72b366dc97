//! Requests about the whole matrix.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::{Error, Request};
use crate::access::Verdict;
use crate::matrix::listing::{self, Summary};
use crate::matrix::{Census, Raster, Scope, Shape, Sheet, Verdicts};
use crate::review::diff::{Counts, Diff};
use crate::support::Progress;
use crate::view::World;

/// Above this, every cell is more than anyone means to print.
const DENSE_CELLS: u64 = 100_000_000;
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
pub type Listing = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + Send>;

#[derive(Clone, PartialEq)]
pub struct TakeCensus {
    pub world: World,
    pub scope: Scope,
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
    pub sheet: Arc<Sheet>,
    /// Columns, then rows.
    pub bands: [Range<usize>; 2],
    pub diff: Option<Arc<Diff>>,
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
            Form::Pairs => Box::new(move |out| listing::write_pairs(&world, out)),
            _ if cells > DENSE_CELLS && !self.force => return Err(Error::TooManyCells(cells)),
            Form::Csv => Box::new(move |out| listing::write_csv(&world, out)),
            Form::Json => {
                let summary = Summarise { world: self.world.clone() }.run(progress)?;
                Box::new(move |out| listing::write_json_rows(&summary, &world, out))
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
    type Output = Arc<Sheet>;

    fn run(&self, progress: &Progress) -> Result<Arc<Sheet>, Error> {
        let TakeCensus { world, scope } = self.of.clone();
        Ok(Sheet::new(world, scope, self.shape, self.census.as_deref(), progress)?.into())
    }
}

impl Request for Rasterise {
    type Output = Arc<Tiles>;

    fn run(&self, progress: &Progress) -> Result<Arc<Tiles>, Error> {
        let Self { sheet, bands, diff } = self.clone();
        let raster = sheet.raster(bands.clone(), Raster::SIDE, progress)?;
        let changes = diff.map(|diff| diff.tiles(&sheet, &raster, progress));
        let changes = changes.transpose()?.unwrap_or_default();
        let mut spread = [0; Verdict::COUNT];
        let verdicts = raster.tiles.iter().flat_map(|tile| tile.verdicts.iter());
        verdicts.for_each(|verdict| spread[verdict as usize] += 1);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        Ok(Tiles { serial, bands, raster, changes, spread, filter: sheet.shape.verdicts }.into())
    }
}

impl PartialEq for Arrange {
    fn eq(&self, other: &Self) -> bool {
        self.of == other.of && self.shape == other.shape
    }
}

impl PartialEq for Rasterise {
    fn eq(&self, other: &Self) -> bool {
        let shared = |it: &Self| (Arc::as_ptr(&it.sheet), it.diff.as_ref().map(Arc::as_ptr));
        shared(self) == shared(other) && self.bands == other.bands
    }
}
