//! The matrix as a picture.

use std::io;
use std::ops::Range;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Arrangement, Bands, ColumnGrouping, Extent, Raster, RowGrouping, Shape, Tile};
use crate::access::{Outcome, Verdict};
use crate::support::text::{count, plain_line, thousands};
use crate::support::{Cancelled, Progress};
use crate::view::World;

type Rgb = [u8; 3];

/// Colour-blind safe. A tile takes the first that any of its cells has.
const LEGEND: [(&str, Rgb); 6] = [
    ("Unknown", [230, 159, 0]),
    ("Visible", [0, 82, 155]),
    ("Link only", [150, 214, 196]),
    ("Deny entry", [236, 190, 180]),
    ("Out of scope", [212, 208, 226]),
    ("No access", [243, 245, 248]),
];

/// More bands than this have no room for labels.
const MOST_LABELS: usize = 64;
/// As many as a printed page holds.
const LABELLED_BANDS: usize = 40;
const LONGEST_LABEL: usize = 26;
/// XML forbids these two even as character references.
const NOT_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];
const WIDTH: f32 = 900.0;

pub struct Picture {
    arrangement: Arrangement,
    raster: Raster,
    /// Says what rows and columns are.
    pub caption: String,
}

/// Lengths are in the units of the view box.
#[derive(Template)]
#[template(path = "matrix.svg")]
struct Svg<'a> {
    picture: &'a Picture,
    rows: Vec<String>,
    columns: Vec<String>,
    /// Stands in for the tiles when there are too many to label.
    png: Option<String>,
    left: f32,
    top: f32,
    width: f32,
    height: f32,
    /// Of one tile.
    wide: f32,
    tall: f32,
}

impl Picture {
    pub fn new(world: &World, progress: &Progress) -> Result<Self, Cancelled> {
        let shape = Shape::suited_to(&world.snapshot);
        Self::of(
            Arrangement::new(world.clone(), Extent::default(), shape, None, progress)?,
            progress,
        )
    }

    /// Rolled up until every row and column has room for its label.
    pub fn labelled(world: &World, progress: &Progress) -> Result<Self, Cancelled> {
        let kb = world.kb();
        let rows = if kb.users.len() <= LABELLED_BANDS {
            RowGrouping::Each
        } else if kb.users.iter().any(|user| !user.departments.is_empty()) {
            RowGrouping::Department
        } else if world.snapshot.policy().groups().len() > 1 {
            RowGrouping::Group
        } else {
            RowGrouping::Similar
        };
        let mut sources = kb.docs.iter().filter_map(|doc| doc.content.source.as_ref());
        let columns = if kb.item_count() <= LABELLED_BANDS {
            ColumnGrouping::Each
        } else if kb.docs.iter().any(|doc| doc.parent.is_some()) {
            ColumnGrouping::Folder
        } else if sources.next().is_some_and(|first| sources.any(|other| other != first)) {
            ColumnGrouping::Source
        } else {
            ColumnGrouping::Similar
        };
        let shape = Shape { rows, columns, ..Shape::default() };
        let mut arrangement =
            Arrangement::new(world.clone(), Extent::default(), shape, None, progress)?;
        (arrangement.rows, arrangement.columns) =
            (largest(&arrangement.rows), largest(&arrangement.columns));
        Self::of(arrangement, progress)
    }

    fn of(arrangement: Arrangement, progress: &Progress) -> Result<Self, Cancelled> {
        let raster = arrangement.raster(arrangement.whole(), Raster::SIDE, progress)?;
        let (kb, shape) = (arrangement.world.kb(), arrangement.shape);
        let caption = format!(
            "{} in {} ({}) by {} in {} ({}). The darker the blue, the more of a tile is visible.",
            count(kb.users.len(), "user"),
            count(arrangement.rows.len(), "row"),
            shape.rows.label().to_lowercase(),
            count(kb.item_count(), "item"),
            count(arrangement.columns.len(), "column"),
            shape.columns.label().to_lowercase(),
        );
        Ok(Self { arrangement, raster, caption })
    }

    /// The tiles alone, each a whole number of pixels.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let scale = |tiles: usize, wanted: usize| (wanted / tiles.max(1)).clamp(1, 24);
        let (rows, columns) = (self.raster.rows.len(), self.raster.columns.len());
        let (tall, wide) = (scale(rows, 1000), scale(columns, 1600));
        let (height, width) = ((rows * tall).max(1), (columns * wide).max(1));
        let mut pixels = Vec::with_capacity(height * width * 3);
        for row in 0..rows {
            let line = (0..columns).flat_map(|at| colour(self.raster.tile(row, at)).repeat(wide));
            pixels.extend(line.collect::<Vec<_>>().repeat(tall));
        }
        pixels.resize(height * width * 3, u8::MAX);
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(file)
    }

    /// With a legend, and labels where they fit. Labels pass through the `rename` of their axis.
    pub fn svg(&self, rename: [&dyn Fn(&str) -> String; 2]) -> io::Result<String> {
        let rows = labels(&self.arrangement.rows, &self.raster.rows, rename[0]);
        let columns = labels(&self.arrangement.columns, &self.raster.columns, rename[1]);
        let room = |labels: &[String], each: f32| {
            labels.iter().map(|label| label.chars().count()).max().unwrap_or(0) as f32 * each + 8.0
        };
        let (left, top) = (room(&rows, 6.4), room(&columns, 6.0));
        let (down, across) = (self.raster.rows.len() as f32, self.raster.columns.len() as f32);
        let right = if columns.is_empty() { 8.0 } else { 104.0 };
        let width = (WIDTH - left - right).min(across * 48.0);
        let height = if rows.is_empty() { 520.0_f32.min(down * 20.0) } else { down * 20.0 };
        let (wide, tall) = (width / across.max(1.0), height / down.max(1.0));
        let png = (rows.is_empty() || columns.is_empty()).then(|| self.png()).transpose()?;
        let png = png.map(|png| BASE64_STANDARD.encode(png));
        let svg = Svg { picture: self, rows, columns, png, left, top, width, height, wide, tall };
        svg.render().map_err(io::Error::other)
    }

    /// Each tile's colour and what it says on hover.
    fn tiles_of(&self, row: usize) -> impl Iterator<Item = (String, String)> {
        (0..self.raster.columns.len()).map(move |column| {
            let tile = self.raster.tile(row, column);
            (
                hex(&colour(tile)),
                format!("{} of {} visible", thousands(tile.visible), thousands(tile.cells)),
            )
        })
    }
}

/// The largest bands in their order, and then one that holds the rest.
fn largest<T: Copy + Ord>(bands: &Bands<T>) -> Bands<T> {
    let mut order: Vec<_> = (0..bands.len()).collect();
    order.sort_by_key(|&band| std::cmp::Reverse(bands.members(band).len()));
    let rest = order.split_off(if bands.len() > LABELLED_BANDS {
        LABELLED_BANDS - 1
    } else {
        bands.len()
    });
    order.sort_unstable();
    let others = std::collections::BTreeSet::from_iter(
        rest.iter().flat_map(|&band| bands.members(band)).copied(),
    );
    let others = (!rest.is_empty()).then(|| ("All others".into(), Vec::from_iter(others)));
    let kept =
        order.into_iter().map(|band| (bands.label(band).clone(), bands.members(band).to_vec()));
    kept.chain(others).collect()
}

fn labels<T: Copy>(
    bands: &Bands<T>,
    runs: &[Range<usize>],
    rename: impl Fn(&str) -> String,
) -> Vec<String> {
    let shortened = |label: String| match label.char_indices().nth(LONGEST_LABEL) {
        Some((cut, _)) => format!("{}…", label[..cut].trim_end()),
        None => label,
    };
    let runs = runs.iter().filter(|_| bands.len() <= MOST_LABELS);
    runs.map(|run| {
        shortened(plain_line(&rename(bands.label(run.start))).replace(NOT_XML, "\u{fffd}"))
    })
    .collect()
}

/// One visible cell in a million still tints its tile plainly.
fn colour(tile: Tile) -> Rgb {
    let [unknown, visible, link_only, denied, out_of_scope, nothing] = LEGEND.map(|(_, rgb)| rgb);
    let has = |outcome| tile.verdicts.iter().any(|verdict| verdict.outcome() == outcome);
    if has(Outcome::Unknown) {
        unknown
    } else if tile.visible > 0 {
        let strength = 0.25 + 0.75 * (tile.visible as f32 / tile.cells as f32).sqrt();
        let mix = |from: u8, to: u8| f32::from(from) + (f32::from(to) - f32::from(from)) * strength;
        std::array::from_fn(|channel| mix(nothing[channel], visible[channel]) as u8)
    } else if has(Outcome::LinkOnly) {
        link_only
    } else if tile.verdicts.contains(Verdict::Deny) {
        denied
    } else if has(Outcome::OutOfScope) {
        out_of_scope
    } else {
        nothing
    }
}

fn hex(&[red, green, blue]: &Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
