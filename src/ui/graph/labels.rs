//! Keeps labels from piling up: each takes room that is still free, or is left out.

use egui::{Pos2, Rect, Vec2, vec2};
use fixedbitset::FixedBitSet;

use crate::support::text::plain_line;

const GRAIN: f32 = 4.0;

/// Which parts of a picture are taken.
pub struct Room {
    area: Rect,
    columns: usize,
    taken: FixedBitSet,
}

impl Room {
    pub fn new(area: Rect) -> Self {
        let [columns, rows] = [area.width(), area.height()].map(|side| (side / GRAIN) as usize + 1);
        Self { area, columns, taken: FixedBitSet::with_capacity(columns * rows) }
    }

    pub fn take(&mut self, rect: Rect) {
        self.spans(rect).for_each(|span| self.taken.insert_range(span));
    }

    pub fn is_free(&self, rect: Rect) -> bool {
        self.area.contains_rect(rect)
            && self.spans(rect).all(|span| !self.taken.contains_any_in_range(span))
    }

    fn spans(&self, rect: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let rect = rect.intersect(self.area);
        let cell = |at: Pos2| {
            [at.x - self.area.left(), at.y - self.area.top()].map(|at| (at / GRAIN) as usize)
        };
        let ([left, top], [right, bottom], columns) =
            (cell(rect.min), cell(rect.max), self.columns);
        let rows = if rect.is_positive() { top..bottom + 1 } else { 0..0 };
        rows.map(move |row| row * columns + left..row * columns + right + 1)
    }
}

/// How much a label would cover below a mark, above it, to its right and to its left.
#[derive(Clone, Copy, Default)]
pub struct Traffic([u32; 4]);

impl Traffic {
    pub fn add(&mut self, towards: Vec2, weight: u32) {
        // Labels are wide, so those above and below cover all but the flattest edges.
        let is_steep = towards.y.abs() * 2.5 > towards.x.abs();
        let side =
            if is_steep { usize::from(towards.y < 0.0) } else { 2 + usize::from(towards.x < 0.0) };
        self.0[side] += weight;
    }
}

/// Places for a label beside a mark, those that cover least first.
pub fn places_beside(centre: Pos2, radius: f32, size: Vec2, traffic: Traffic) -> [Rect; 4] {
    let reach = size / 2.0 + Vec2::splat(radius + GRAIN);
    let offsets =
        [vec2(0.0, reach.y), vec2(0.0, -reach.y), vec2(reach.x, 0.0), vec2(-reach.x, 0.0)];
    let mut sides = [0, 1, 2, 3];
    sides.sort_by_key(|&side| traffic.0[side]);
    sides.map(|side| Rect::from_center_size(centre + offsets[side], size))
}

/// An estimate, which spares laying out two thousand labels to find that few of them fit.
pub fn width_of(text: &str, font_size: f32) -> f32 {
    let ems = text.chars().map(|c| match c {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | '\'' => 0.28,
        'f' | 'r' | 't' | '-' => 0.38,
        'm' | 'w' | 'M' | 'W' | '…' => 0.88,
        c if c.is_uppercase() => 0.69,
        '\u{2e80}'.. => 1.0,
        _ => 0.59,
    });
    ems.sum::<f32>() * font_size
}

/// At most `most_lines` lines of about `letters` each, ending in an ellipsis if it is cut.
pub fn wrap(text: &str, letters: usize, most_lines: usize) -> Vec<String> {
    let text = plain_line(&text[..text.floor_char_boundary(4 * letters * (most_lines + 1))]);
    let (mut rest, mut lines) = (text.trim(), Vec::new());
    while !rest.is_empty() && lines.len() < most_lines {
        let Some((limit, _)) = rest.char_indices().nth(letters) else {
            lines.push(rest.to_owned());
            break;
        };
        let is_last = lines.len() + 1 == most_lines;
        let space = rest[..rest.ceil_char_boundary(limit + 1)].rfind(' ');
        let space = space.filter(|&at| !is_last || at > limit / 2);
        let (line, after) = rest.split_at(space.unwrap_or(limit));
        lines.push(if is_last { format!("{line}…") } else { line.to_owned() });
        rest = after.trim_start();
    }
    lines
}
