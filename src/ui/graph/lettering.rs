//! The words of a picture: the labels of its marks and of its arrows.

use egui::{Color32, Rect, pos2, vec2};

use super::labels::{Room, Traffic, places_beside, width_of, wrap};
use super::picture::{Figure, MOST_ARROWS, Picture};
use crate::support::text::thousands;
use crate::view::facts::CELL;

const EDGE_FONT: f32 = 10.0;

impl Picture<'_> {
    /// On a board every label is written after its mark, cut to the width of its column.
    pub fn list_labels(&self, figures: &mut Vec<Figure>, room: &mut Room, forward: &[bool]) {
        let Some(line) = self.line() else { return };
        let size = if line.y >= 18.0 { 12.0 } else { 11.0 };
        for (at, (mark, &centre)) in self.scene.marks.iter().zip(&self.centres).enumerate() {
            if !self.area.expand2(vec2(line.x, 0.0)).contains(centre) {
                continue;
            }
            let (indent, longest) = (self.radius(mark) + 6.0, line.x * 0.87);
            let cuts = (4..=(line.x / 5.0) as usize).rev();
            let mut cuts = cuts.map(|letters| wrap(&mark.label, letters, 1).concat());
            let text =
                cuts.find(|text| indent + width_of(text, size) <= longest).unwrap_or_default();
            let corner = centre + vec2(indent, -size / 2.0);
            let place = Rect::from_min_size(corner, vec2(width_of(&text, size), size));
            room.take(place);
            self.backing(figures, place);
            let ink = if self.leaks.has(at) { self.tokens.danger } else { self.tokens.text };
            let colour = self.faded(ink, if forward[at] { 1.0 } else { 0.45 });
            figures.push(Figure::ListedText { start: place.left_center(), text, size, colour });
        }
    }

    pub fn mark_labels(&self, figures: &mut Vec<Figure>, room: &mut Room, forward: &[bool]) {
        let marks = &self.scene.marks;
        let mut order: Vec<usize> = (0..marks.len())
            .filter(|&at| forward[at] && self.area.contains(self.centres[at]))
            .collect();
        order.sort_by_key(|&at| {
            (
                self.subject != Some(at),
                !self.lit[at],
                !self.leaks.has(at),
                std::cmp::Reverse(marks[at].degree),
            )
        });
        let font = if self.spacing() > 60.0 { 12.0 } else { 11.0 };
        let height = font + 2.0;
        let letters = ((CELL[0] * self.scale.x / 6.4) as usize).clamp(18, 28);
        let most =
            if self.is_crowded() { (self.area.area() / 9_000.0) as usize } else { usize::MAX };
        let traffic = self.traffic();
        for at in order.into_iter().take(most) {
            let (mark, is_strong) = (&marks[at], self.subject == Some(at));
            let place = |(letters, most_lines)| {
                let mut lines = wrap(&mark.label, letters, most_lines);
                if let Some(last) = lines.last_mut().filter(|_| self.scene.is_bundled) {
                    *last += &format!(" · {}", thousands(mark.stands_for));
                }
                let width = lines.iter().map(|line| width_of(line, font)).fold(0.0, f32::max);
                let size = vec2(
                    width * if is_strong { 1.06 } else { 1.0 } + 4.0,
                    height * lines.len() as f32,
                );
                let places = places_beside(self.centres[at], self.radius(mark), size, traffic[at]);
                let inside =
                    places.into_iter().find(|&place| is_strong && self.area.contains_rect(place));
                Some((places.into_iter().find(|&place| room.is_free(place)).or(inside)?, lines))
            };
            // As much of the label as there is room for.
            let fullest = match (is_strong, self.spacing() > 30.0) {
                (true, _) => (36, 3),
                (_, is_roomy) => (letters, if is_roomy { 2 } else { 1 }),
            };
            let Some((place, lines)) = [fullest, (letters, 1), (14, 1)].into_iter().find_map(place)
            else {
                continue;
            };
            room.take(place);
            self.backing(figures, place);
            figures.extend(lines.into_iter().enumerate().map(|(row, text)| Figure::Text {
                centre: pos2(place.center().x, place.top() + height * (row as f32 + 0.5)),
                text,
                size: font,
                colour: if self.leaks.has(at) { self.tokens.danger } else { self.tokens.text },
                is_strong,
            }));
        }
    }

    pub fn arrow_labels(&self, figures: &mut Vec<Figure>, room: &mut Room, forward: &[bool]) {
        if self.scene.arrows.windows(2).all(|pair| pair[0].2 == pair[1].2)
            && self.scene.arrows.len() > 1
        {
            return;
        }
        let is_roomy = self.spacing() > 56.0 && !self.scene.is_board;
        let wanted = self.scene.arrows.iter().filter(|&&(from, to, _)| {
            from != to && (self.is_subjects(from, to) || (is_roomy && forward[from] && forward[to]))
        });
        let mut wanted: Vec<_> = wanted.take(MOST_ARROWS).collect();
        wanted.sort_by_key(|&&(from, to, _)| !self.is_subjects(from, to));
        for (from, to, relation) in wanted {
            let (start, end) = (self.centres[*from], self.centres[*to]);
            let size = vec2(width_of(relation, EDGE_FONT) + 4.0, EDGE_FONT + 1.0);
            let places =
                [0.5, 0.62, 0.38].map(|part| Rect::from_center_size(start.lerp(end, part), size));
            let Some(place) = places.into_iter().find(|&place| room.is_free(place)) else {
                continue;
            };
            room.take(place);
            self.backing(figures, place);
            let colour =
                if self.is_subjects(*from, *to) { self.tokens.accent } else { self.tokens.muted };
            let text = wrap(relation, 60, 1).concat();
            figures.push(Figure::Text {
                centre: place.center(),
                text,
                size: EDGE_FONT,
                colour,
                is_strong: false,
            });
        }
    }

    fn backing(&self, figures: &mut Vec<Figure>, rect: Rect) {
        let fill = self.ground().gamma_multiply(0.78);
        figures.push(Figure::Panel { rect, fill, outline: Color32::TRANSPARENT });
    }

    /// By mark.
    fn traffic(&self) -> Vec<Traffic> {
        let mut traffic = vec![Traffic::default(); self.centres.len()];
        for &(from, to, _) in self.scene.arrows.iter().take(MOST_ARROWS) {
            let along = self.centres[to] - self.centres[from];
            traffic[from].add(along, 1);
            // An arrowhead under a label would lose the edge its direction.
            traffic[to].add(-along, 2);
        }
        traffic
    }
}
