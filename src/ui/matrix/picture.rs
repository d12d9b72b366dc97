//! The tiles of a rectangle of bands, and the colours that keep an exception visible at any zoom.

use std::ops::Range;

use egui::{Color32, ColorImage, TextureHandle, TextureOptions};

use crate::access::Verdict;
use crate::matrix::{Tile, Verdicts};
use crate::review::diff::Counts;
use crate::ui::theme::Tokens;
use crate::workspace::matrix::Tiles;

/// A verdict in fewer than one tile in this many is an exception, and colours any tile that holds it.
const EXCEPTIONAL: usize = 25;

/// Which tiles, how many merge into a texel each way, and the theme's text colour.
type TextureKey = (u64, [usize; 2], Color32);

impl Tiles {
    /// How many bands a tile covers, each way.
    pub fn grain(&self) -> [usize; 2] {
        [&self.raster.columns, &self.raster.rows].map(|runs| runs.first().map_or(1, Range::len))
    }

    pub fn covers(&self, bands: &[Range<usize>; 2]) -> bool {
        self.bands
            .iter()
            .zip(bands)
            .all(|(own, wanted)| own.start <= wanted.start && wanted.end <= own.end)
    }

    /// The tile that holds a cell that this picture covers.
    pub fn at(&self, cell: [usize; 2]) -> (Tile, Option<Counts>) {
        let [column, row] =
            [0, 1].map(|axis| (cell[axis] - self.bands[axis].start) / self.grain()[axis]);
        (self.raster.tile(row, column), self.changes.get(&(row, column)).copied())
    }

    /// Whether the legend's filter, if there is one, asks for something in this tile.
    pub fn is_wanted(&self, tile: Tile) -> bool {
        self.filter == Verdicts::default()
            || self.filter.iter().any(|verdict| tile.verdicts.contains(verdict))
    }

    pub fn colour(&self, tile: Tile, tokens: &Tokens) -> Color32 {
        let blank = tokens.fill(Verdict::NotGranted);
        if let Some(wanted) = self.filter.iter().find(|&verdict| tile.verdicts.contains(verdict)) {
            return tokens.fill(wanted);
        }
        let notable = tile
            .verdicts
            .iter()
            .filter(|verdict| !matches!(verdict, Verdict::NotGranted | Verdict::Visible));
        let rarest = notable.min_by_key(|&verdict| self.spread[verdict as usize]);
        let tiles = self.raster.rows.len() * self.raster.columns.len();
        let colour = match rarest {
            Some(verdict)
                if tile.verdicts.iter().count() == 1
                    || self.spread[verdict as usize] * EXCEPTIONAL < tiles =>
            {
                tokens.fill(verdict)
            }
            _ if tile.visible == tile.cells => tokens.fill(Verdict::Visible),
            // One visible cell among thousands shows, and so does one hole.
            _ if tile.visible > 0 => blank.lerp_to_gamma(
                tokens.fill(Verdict::Visible),
                0.3 + 0.5 * (tile.visible as f32 / tile.cells as f32).sqrt(),
            ),
            Some(verdict) => blank.lerp_to_gamma(tokens.fill(verdict), 0.3),
            None => blank,
        };
        if self.is_wanted(tile) { colour } else { blank.lerp_to_gamma(colour, 0.15) }
    }

    /// The picture with `merge` tiles to a texel each way. Tiles are merged and never sampled, so
    /// no cell is dropped. The last texel may cover less than the others.
    pub fn texture(
        &self,
        ctx: &egui::Context,
        merge: [usize; 2],
        tokens: &Tokens,
    ) -> TextureHandle {
        const KEPT: usize = 12;
        let (id, key) = (egui::Id::unique("matrix textures"), (self.serial, merge, tokens.text));
        let mut textures: Vec<(TextureKey, TextureHandle)> =
            ctx.data(|data| data.get_temp(id)).unwrap_or_default();
        let texture = match textures.iter().position(|(known, _)| *known == key) {
            Some(at) => textures.remove(at).1,
            None => ctx.load_texture("matrix", self.image(merge, tokens), TextureOptions::NEAREST),
        };
        textures.insert(0, (key, texture.clone()));
        textures.truncate(KEPT);
        ctx.data_mut(|data| data.insert_temp(id, textures));
        texture
    }

    pub fn image(&self, merge: [usize; 2], tokens: &Tokens) -> ColorImage {
        let (columns, rows) = (self.raster.columns.len(), self.raster.rows.len());
        let size = [columns.div_ceil(merge[0]), rows.div_ceil(merge[1])];
        let texel = |row: usize, column: usize| row / merge[1] * size[0] + column / merge[0];
        let mut merged = vec![Tile::default(); size[0] * size[1]];
        for row in 0..rows {
            (0..columns)
                .for_each(|column| merged[texel(row, column)].add(self.raster.tile(row, column)));
        }
        let strength = if self.changes.is_empty() { 1.0 } else { 0.35 };
        let colour = |tile| {
            tokens.fill(Verdict::NotGranted).lerp_to_gamma(self.colour(tile, tokens), strength)
        };
        let mut pixels: Vec<_> = merged.into_iter().map(colour).collect();
        for (&(row, column), &counts) in &self.changes {
            let pixel = &mut pixels[texel(row, column)];
            // A gain is the change that can leak, so it wins a shared texel.
            if *pixel != tokens.good {
                *pixel = change_colour(counts, tokens);
            }
        }
        ColorImage::new(size, pixels)
    }
}

pub fn change_colour(counts: Counts, tokens: &Tokens) -> Color32 {
    match counts {
        Counts { gained: 1.., .. } => tokens.good,
        Counts { lost: 1.., .. } => tokens.danger,
        _ => tokens.warning,
    }
}
