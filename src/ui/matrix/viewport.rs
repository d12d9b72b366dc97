//! Which bands are in sight, and where. Axis 0 is x (people) and axis 1 is y (items).

use std::ops::Range;

use egui::{Pos2, Rangef, Rect, Vec2};

pub const COMFORTABLE: f32 = 22.0;
/// The lowest row whose title reads easily.
pub const READABLE: f32 = 18.0;
const LARGEST: f32 = 48.0;
/// A few bands are not stretched beyond this to fill the space.
const LARGEST_FIT: Vec2 = Vec2::new(160.0, 44.0);

/// Positions are counted in bands as `f64`: `f32` pixels hitch beyond a few million.
#[derive(Clone)]
pub struct Viewport {
    /// The side of a cell in points. An axis that would then fall short fills its space instead.
    zoom: f32,
    /// Rows stay this tall when the pane shrinks, so that a drawer moves no cell.
    held_height: f32,
    offset: [f64; 2],
    pub area: Rect,
    pub bands: [usize; 2],
}

impl Default for Viewport {
    fn default() -> Self {
        Self { zoom: 0.0, held_height: 0.0, offset: [0.0; 2], area: Rect::ZERO, bands: [1; 2] }
    }
}

impl Viewport {
    pub fn place(&mut self, area: Rect, bands: [usize; 2]) {
        // Rows that could be read are not squeezed until they cannot.
        if area.height() < self.area.height() && bands == self.bands && self.cell().y >= READABLE {
            self.held_height = self.held_height.max(READABLE);
        }
        (self.area, self.bands) = (area, bands);
        self.pan(Vec2::ZERO);
    }

    pub fn cell(&self) -> Vec2 {
        self.fitted().max(Vec2::new(self.zoom, self.zoom.max(self.held_height)))
    }

    pub fn hold_height(&mut self) {
        self.held_height = self.cell().y;
    }

    pub fn shows_everything(&self) -> bool {
        (0..2).all(|axis| self.room(axis) >= self.bands[axis] as f64 - 0.01)
    }

    /// The part of `area` that cells cover.
    pub fn covered(&self) -> Rect {
        self.rect_of(&self.bands.map(|bands| 0..bands)).intersect(self.area)
    }

    pub fn in_sight(&self) -> [Range<usize>; 2] {
        [0, 1].map(|axis| {
            self.offset[axis] as usize
                ..self.bands[axis].min((self.offset[axis] + self.room(axis)).ceil() as usize)
        })
    }

    /// The share of the whole that is in sight, in coordinates from 0 to 1.
    pub fn share(&self) -> Rect {
        let span = |axis: usize| {
            let at = |bands: f64| (bands / self.bands[axis] as f64).min(1.0) as f32;
            Rangef::new(at(self.offset[axis]), at(self.offset[axis] + self.room(axis)))
        };
        Rect::from_x_y_ranges(span(0), span(1))
    }

    pub fn span(&self, axis: usize, bands: &Range<usize>) -> Rangef {
        let at = |band: usize| {
            self.area.min[axis]
                + ((band as f64 - self.offset[axis]) * f64::from(self.cell()[axis])) as f32
        };
        Rangef::new(at(bands.start), at(bands.end))
    }

    pub fn band_span(&self, axis: usize, band: usize) -> Rangef {
        self.span(axis, &(band..band + 1))
    }

    pub fn rect_of(&self, [columns, rows]: &[Range<usize>; 2]) -> Rect {
        Rect::from_x_y_ranges(self.span(0, columns), self.span(1, rows))
    }

    pub fn cell_rect(&self, cell: [usize; 2]) -> Rect {
        self.rect_of(&cell.map(|band| band..band + 1))
    }

    pub fn band_at(&self, axis: usize, position: f32) -> Option<usize> {
        let band = self.bands_to(axis, position);
        (0.0..self.bands[axis] as f64).contains(&band).then_some(band as usize)
    }

    pub fn cell_at(&self, position: Pos2) -> Option<[usize; 2]> {
        Some([self.band_at(0, position.x)?, self.band_at(1, position.y)?])
    }

    /// Moves the cells by `delta` points.
    pub fn pan(&mut self, delta: Vec2) {
        for axis in 0..2 {
            self.scroll_to(axis, self.offset[axis] - f64::from(delta[axis] / self.cell()[axis]));
        }
    }

    /// Zooms by `factor`, keeping what is under `anchor` there.
    pub fn zoom_by(&mut self, factor: f32, anchor: Pos2) {
        let anchored = [0, 1].map(|axis| self.bands_to(axis, anchor[axis]));
        let smallest = self.fitted().min_elem();
        let zoom = (self.cell().min_elem() * factor).min(LARGEST);
        self.held_height = 0.0;
        self.zoom = if zoom > smallest { zoom } else { 0.0 };
        for axis in 0..2 {
            self.scroll_to(
                axis,
                anchored[axis]
                    - f64::from((anchor[axis] - self.area.min[axis]) / self.cell()[axis]),
            );
        }
    }

    /// Starts from the top left corner at this side of a cell; zero fits the whole.
    pub fn reset(&mut self, zoom: f32) {
        (self.zoom, self.held_height, self.offset) = (zoom, 0.0, [0.0; 2]);
    }

    /// Puts this share of an axis, from 0 to 1, in the middle.
    pub fn centre_on(&mut self, axis: usize, share: f32) {
        self.scroll_to(axis, f64::from(share) * self.bands[axis] as f64 - self.room(axis) / 2.0);
    }

    /// Scrolls as little as brings `band` into sight.
    pub fn reveal(&mut self, axis: usize, band: usize) {
        self.scroll_to(
            axis,
            self.offset[axis].max(band as f64 + 1.0 - self.room(axis)).min(band as f64),
        );
    }

    /// How many bands fit.
    pub fn room(&self, axis: usize) -> f64 {
        f64::from(self.area.size()[axis]) / f64::from(self.cell()[axis])
    }

    fn fitted(&self) -> Vec2 {
        let bands = Vec2::new(self.bands[0] as f32, self.bands[1] as f32);
        (self.area.size().max(Vec2::splat(1.0)) / bands).min(LARGEST_FIT)
    }

    fn bands_to(&self, axis: usize, position: f32) -> f64 {
        self.offset[axis] + f64::from(position - self.area.min[axis]) / f64::from(self.cell()[axis])
    }

    fn scroll_to(&mut self, axis: usize, offset: f64) {
        self.offset[axis] = offset.min(self.bands[axis] as f64 - self.room(axis)).max(0.0);
    }
}

#[cfg(test)]
mod tests {
    use egui::{pos2, vec2};

    use super::*;

    fn company() -> Viewport {
        let mut viewport = Viewport::default();
        viewport.place(
            Rect::from_min_size(pos2(100.0, 50.0), vec2(800.0, 400.0)),
            [20_000_000, 50_000],
        );
        viewport
    }

    #[test]
    fn zoom_runs_from_the_whole_to_one_cell_and_keeps_its_anchor() {
        let (mut viewport, anchor) = (company(), pos2(700.0, 350.0));
        assert!(viewport.shows_everything());
        let before = viewport.cell_at(anchor).unwrap();
        (0..40).for_each(|_| viewport.zoom_by(2.0, anchor));
        assert_eq!(viewport.cell(), Vec2::splat(LARGEST));
        let after = viewport.cell_at(anchor).unwrap();
        assert!(
            before[0].abs_diff(after[0]) <= 2 && before[1].abs_diff(after[1]) <= 1,
            "{before:?} {after:?}"
        );
    }

    #[test]
    fn the_last_of_millions_of_columns_scrolls_by_single_points() {
        let mut viewport = company();
        viewport.reset(20.0);
        viewport.reveal(0, 19_999_999);
        assert_eq!(viewport.band_span(0, 19_999_999), Rangef::new(880.0, 900.0));
        viewport.pan(vec2(1.0, 0.0));
        assert_eq!(viewport.band_span(0, 19_999_999), Rangef::new(881.0, 901.0));
    }
}
