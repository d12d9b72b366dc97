//! The matrix as a picture.

use std::fmt::Write;
use std::io;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Arrangement, Bands, Layout, Raster, Tile};
use crate::access::{Outcome, Verdict};
use crate::support::text::{count, markup, thousands};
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
const LONGEST_LABEL: usize = 26;
const WIDTH: f32 = 900.0;

pub struct Picture {
    arrangement: Arrangement,
    raster: Raster,
    /// Says what rows and columns are.
    pub caption: String,
}

impl Picture {
    pub fn new(world: &World, layout: &Layout, progress: &Progress) -> Result<Self, Cancelled> {
        let arrangement = Arrangement::new(&world.snapshot, world.now, layout, progress)?;
        let raster = arrangement.raster(&world.snapshot, world.now, progress)?;
        let kb = world.snapshot.kb();
        let caption = format!(
            "{} in {} ({}) by {} in {} ({}). The darker the blue, the more of a tile is visible.",
            count(kb.users.len(), "user"),
            count(arrangement.rows.len(), "row"),
            layout.rows.label().to_lowercase(),
            count(kb.item_count(), "item"),
            count(arrangement.columns.len(), "column"),
            layout.columns.label().to_lowercase(),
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
        let (wide, tall, foot) =
            (width / across.max(1.0), height / down.max(1.0), top + height + 14.0);
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" role="img" font-family="system-ui,sans-serif" font-size="11" fill="#333b47"><title>{}</title><rect width="100%" height="100%" fill="#fff"/>"##,
            foot + 18.0,
            markup(&self.caption)
        );
        let mut add =
            |element: std::fmt::Arguments| svg.write_fmt(element).map_err(io::Error::other);
        if rows.is_empty() || columns.is_empty() {
            let png = BASE64_STANDARD.encode(self.png()?);
            add(format_args!(
                r#"<image x="{left}" y="{top}" width="{width}" height="{height}" preserveAspectRatio="none" href="data:image/png;base64,{png}"/>"#
            ))?;
        } else {
            for (row, column) in
                (0..rows.len()).flat_map(|row| (0..columns.len()).map(move |at| (row, at)))
            {
                let tile = self.raster.tile(row, column);
                add(format_args!(
                    r##"<rect x="{:.1}" y="{:.1}" width="{wide:.1}" height="{tall:.1}" fill="{}" stroke="#fff"><title>{} of {} visible</title></rect>"##,
                    left + column as f32 * wide,
                    top + row as f32 * tall,
                    hex(colour(tile)),
                    thousands(tile.visible),
                    thousands(tile.cells),
                ))?;
            }
        }
        for (row, label) in rows.iter().enumerate() {
            let (x, y) = (left - 6.0, top + (row as f32 + 0.5) * tall + 4.0);
            add(format_args!(
                r#"<text x="{x:.1}" y="{y:.1}" text-anchor="end">{}</text>"#,
                markup(label)
            ))?;
        }
        for (column, label) in columns.iter().enumerate() {
            let (x, y) = (left + (column as f32 + 0.5) * wide + 2.0, top - 5.0);
            add(format_args!(
                r#"<text transform="translate({x:.1} {y:.1}) rotate(-55)">{}</text>"#,
                markup(label)
            ))?;
        }
        for (at, (name, rgb)) in LEGEND.into_iter().enumerate() {
            let x = left + at as f32 * 104.0;
            add(format_args!(
                r##"<rect x="{x:.1}" y="{foot}" width="12" height="12" rx="2" fill="{}" stroke="#ccd2db"/><text x="{:.1}" y="{}">{name}</text>"##,
                hex(rgb),
                x + 17.0,
                foot + 10.0
            ))?;
        }
        Ok(svg + "</svg>")
    }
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
    runs.map(|run| shortened(rename(bands.label(run.start)))).collect()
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

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
