//! The matrix as a picture.

use std::io;

use super::arrangement::{Raster, Tile};
use crate::access::{Outcome, Verdict};

type Rgb = [u8; 3];

/// Colour-blind safe, and distinct in grey. A tile takes the first that any of its cells has.
pub const LEGEND: [(&str, Rgb); 6] = [
    ("Unknown", [230, 159, 0]),
    ("Visible", [0, 82, 155]),
    ("Link only", [150, 214, 196]),
    ("Denied by a deny entry", [236, 190, 180]),
    ("Out of scope", [212, 208, 226]),
    ("No access", [246, 247, 249]),
];

/// The raster alone, each tile a whole number of pixels.
pub fn png(raster: &Raster) -> io::Result<Vec<u8>> {
    let scale = |tiles: usize, wanted: usize| (wanted / tiles.max(1)).clamp(1, 24);
    let (rows, columns) = (raster.rows.len(), raster.columns.len());
    let (tall, wide) = (scale(rows, 1000), scale(columns, 1600));
    let (height, width) = ((rows * tall).max(1), (columns * wide).max(1));
    let mut pixels = Vec::with_capacity(height * width * 3);
    for row in 0..rows {
        let line = (0..columns).flat_map(|column| colour(raster.tile(row, column)).repeat(wide));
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

/// One visible cell in a million still tints its tile plainly.
fn colour(tile: Tile) -> Rgb {
    let [unknown, visible, link_only, denied, out_of_scope, nothing] = LEGEND.map(|(_, rgb)| rgb);
    let has = |outcome| tile.verdicts.iter().any(|verdict| verdict.outcome() == outcome);
    if has(Outcome::Unknown) {
        unknown
    } else if tile.visible > 0 {
        let strength = 0.35 + 0.65 * tile.visible as f32 / tile.cells as f32;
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
