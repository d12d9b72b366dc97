//! The tiles of a rectangle of bands, and the colours that keep an exception visible at any zoom.

use std::ops::Range;

use egui::{Color32, ColorImage, TextureHandle, TextureOptions};

use super::arrangement::turned;
use crate::access::Verdict;
use crate::matrix::{Tile, Verdicts};
use crate::review::diff::Counts;
use crate::ui::theme::{Tokens, VerdictStyle};
use crate::workspace::matrix::Tiles;

/// A verdict in fewer than one tile in this many is an exception, and colours any tile that holds it.
const EXCEPTIONAL: usize = 25;

const FLOOD: u64 = 10_000;

/// Which tiles, how many merge into a texel each way, the theme's text colour, and `by_reason`.
type TextureKey = (u64, [usize; 2], Color32, bool);

/// How cells are coloured.
#[derive(Clone, Copy)]
pub struct Inks {
    pub tokens: &'static Tokens,
    /// Each reason has its own colour, in place of each outcome.
    pub by_reason: bool,
}

impl Inks {
    pub fn mark(self, verdict: Verdict) -> VerdictStyle {
        if self.by_reason { self.tokens.reason_mark(verdict) } else { self.tokens.mark(verdict) }
    }

    pub fn fill(self, verdict: Verdict) -> Color32 {
        self.mark(verdict).fill
    }

    /// A place on a roll-up's scale, from 0 to 1.
    pub fn share(self, place: f32) -> Color32 {
        self.fill(Verdict::NotGranted)
            .lerp_to_gamma(self.fill(Verdict::Visible), 0.06 + 0.94 * place.powf(2.5))
    }
}

impl Tiles {
    /// How many bands a tile covers, each way.
    pub fn grain(&self) -> [usize; 2] {
        [&self.raster.rows, &self.raster.columns].map(|runs| runs.first().map_or(1, Range::len))
    }

    /// The bands that it covers, across and down.
    pub fn extent(&self) -> [Range<usize>; 2] {
        turned(self.bands.clone())
    }

    pub fn covers(&self, bands: &[Range<usize>; 2]) -> bool {
        self.extent()
            .iter()
            .zip(bands)
            .all(|(own, wanted)| own.start <= wanted.start && wanted.end <= own.end)
    }

    /// The tile that holds a cell that this picture covers.
    pub fn at(&self, cell: [usize; 2]) -> (Tile, Option<Counts>) {
        let [row, column] = self.place(cell);
        (self.raster.tile(row, column), self.changes.get(&(row, column)).copied())
    }

    /// Whether the fault opens a cell of that tile.
    pub fn is_opened(&self, cell: [usize; 2]) -> bool {
        let [row, column] = self.place(cell);
        self.opened.as_ref().is_some_and(|it| it.tiles[row * self.raster.columns.len() + column])
    }

    /// In a roll-up, the usual share of these items, if these people have far more.
    pub fn exceeded(&self, cell: [usize; 2]) -> Option<f64> {
        let [row, column] = self.place(cell);
        let tile = self.raster.tile(row, column);
        self.scale.as_ref().filter(|_| tile.cells > 1 && !self.is_estimate)?.exceeded(
            row,
            column,
            tile.share(),
        )
    }

    fn place(&self, cell: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| (cell[axis] - self.extent()[axis].start) / self.grain()[axis])
    }

    /// Whether the legend's filter, if there is one, asks for something in this tile.
    pub fn is_wanted(&self, tile: Tile) -> bool {
        self.filter == Verdicts::default()
            || self.filter.iter().any(|verdict| tile.verdicts.contains(verdict))
    }

    pub fn colour(&self, tile: Tile, inks: Inks) -> Color32 {
        let blank = inks.fill(Verdict::NotGranted);
        if let Some(wanted) = self.filter.iter().find(|&verdict| tile.verdicts.contains(verdict)) {
            return inks.fill(wanted);
        }
        let is_notable =
            |&verdict: &Verdict| verdict != Verdict::Visible && inks.fill(verdict) != blank;
        let notable = tile.verdicts.iter().filter(is_notable);
        let rarest = notable.min_by_key(|&verdict| self.spread[verdict as usize]);
        let tiles = self.raster.rows.len() * self.raster.columns.len();
        let colour = match rarest {
            _ if let Some(scale) = self.scale.as_ref().filter(|_| tile.visible > 0) => {
                inks.share(scale.place(tile.share()))
            }
            Some(verdict)
                if tile.verdicts.iter().count() == 1
                    || self.spread[verdict as usize] * EXCEPTIONAL < tiles =>
            {
                inks.fill(verdict)
            }
            _ if tile.visible == tile.cells => inks.fill(Verdict::Visible),
            // One visible cell among thousands shows, and so does one hole.
            _ if tile.visible > 0 => blank.lerp_to_gamma(
                inks.fill(Verdict::Visible),
                0.3 + 0.5 * (tile.visible as f32 / tile.cells as f32).sqrt(),
            ),
            Some(verdict) => blank.lerp_to_gamma(inks.fill(verdict), 0.3),
            None => blank,
        };
        if self.is_wanted(tile) { colour } else { blank.lerp_to_gamma(colour, 0.15) }
    }

    /// The picture with `merge` tiles to a texel each way. Tiles are merged and never sampled, so
    /// no cell is dropped. The last texel may cover less than the others.
    pub fn texture(&self, ctx: &egui::Context, merge: [usize; 2], inks: Inks) -> TextureHandle {
        const KEPT: usize = 12;
        let (id, key) = (
            egui::Id::unique("matrix textures"),
            (self.serial, merge, inks.tokens.text, inks.by_reason),
        );
        let mut textures: Vec<(TextureKey, TextureHandle)> =
            ctx.data(|data| data.get_temp(id)).unwrap_or_default();
        let texture = match textures.iter().position(|(known, _)| *known == key) {
            Some(at) => textures.remove(at).1,
            None => ctx.load_texture("matrix", self.image(merge, inks), TextureOptions::NEAREST),
        };
        textures.insert(0, (key, texture.clone()));
        textures.truncate(KEPT);
        ctx.data_mut(|data| data.insert_temp(id, textures));
        texture
    }

    pub fn image(&self, merge: [usize; 2], inks: Inks) -> ColorImage {
        let (columns, rows, tokens) =
            (self.raster.columns.len(), self.raster.rows.len(), inks.tokens);
        let size = [rows.div_ceil(merge[0]), columns.div_ceil(merge[1])];
        let texel = |row: usize, column: usize| column / merge[1] * size[0] + row / merge[0];
        let mut merged = vec![Tile::default(); size[0] * size[1]];
        for row in 0..rows {
            (0..columns)
                .for_each(|column| merged[texel(row, column)].add(self.raster.tile(row, column)));
        }
        let strength = if self.changes.is_empty() { 1.0 } else { 0.35 };
        let colour =
            |tile| inks.fill(Verdict::NotGranted).lerp_to_gamma(self.colour(tile, inks), strength);
        let mut pixels: Vec<_> = merged.iter().copied().map(colour).collect();
        for tile in self.opened.iter().flat_map(|opened| opened.tiles.ones()) {
            // In a flood of opened cells, what is really visible is the exception.
            let at = texel(tile / columns, tile % columns);
            let is_seen =
                merged[at].visible > 0 && self.opened.as_ref().is_some_and(|it| it.cells > FLOOD);
            pixels[at] = if is_seen { inks.fill(Verdict::Visible) } else { tokens.leak };
        }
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
