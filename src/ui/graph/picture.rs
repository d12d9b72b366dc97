//! From a scene to strokes, fills and text. The window paints them, and an export writes them.

use egui::{Color32, Pos2, Rect, Vec2, pos2, vec2};

use super::labels::{Room, places_beside, width_of, wrap};
use crate::support::text::thousands;
use crate::ui::theme::{SMALL, Tokens};
use crate::view::facts::{CELL, COLOURS, Mark, Scene, Swatch};

pub const LEGEND_HEIGHT: f32 = 20.0;
/// More edges than this are a grey smear, and slow.
const MOST_ARROWS: usize = 12_000;
const EDGE_FONT: f32 = 10.0;
/// By slot. Colours that are alike, and the two slots that share a colour, differ in shape.
const SHAPES: [u8; 2 * COLOURS] = [0, 1, 2, 3, 1, 3, 2, 3, 0, 1, 2, 2, 2, 1];

pub enum Figure {
    Line { ends: [Pos2; 2], width: f32, colour: Color32 },
    Polygon { corners: Vec<Pos2>, fill: Color32 },
    Disc { centre: Pos2, radius: f32, fill: Color32 },
    Ring { centre: Pos2, radius: f32, colour: Color32 },
    Panel { rect: Rect, fill: Color32, outline: Color32 },
    Text { centre: Pos2, text: String, size: f32, colour: Color32, is_strong: bool },
}

pub struct Picture<'a> {
    pub scene: &'a Scene,
    pub tokens: &'a Tokens,
    pub background: Color32,
    /// Where the marks go. The legend is a strip below it.
    pub area: Rect,
    /// From the scene's coordinates: multiply, then add.
    pub scale: Vec2,
    pub origin: Pos2,
    /// By mark, since marks may be on their way to where the scene has them.
    pub centres: Vec<Pos2>,
    /// The mark that is pointed at or selected. It and its neighbours stand out.
    pub subject: Option<usize>,
    /// By mark. If any is lit, the others fade.
    pub lit: Vec<bool>,
}

impl Picture<'_> {
    pub fn figures(&self) -> Vec<Figure> {
        let mut figures = Vec::new();
        let mut room = Room::new(self.area);
        let forward = self.in_the_foreground();
        let titles = self.frames(&mut figures, &mut room);
        self.arrows(&mut figures, &forward);
        figures.extend(titles);
        self.marks(&mut figures, &mut room, &forward);
        self.mark_labels(&mut figures, &mut room, &forward);
        self.arrow_labels(&mut figures, &mut room, &forward);
        self.legend(&mut figures);
        figures
    }

    pub fn radius(&self, mark: &Mark) -> f32 {
        let usual = (2.0 + self.spacing() * 0.085).min(8.0);
        let weight = if self.scene.is_bundled {
            2.0
        } else {
            1.0 + (mark.degree as f32).sqrt().min(4.5) * 0.12
        };
        usual * weight
    }

    /// About how far apart neighbouring marks are, in points.
    fn spacing(&self) -> f32 {
        (CELL[0] * self.scale.x).min(CELL[1] * self.scale.y)
    }

    fn is_crowded(&self) -> bool {
        self.spacing() < 20.0
    }

    fn in_the_foreground(&self) -> Vec<bool> {
        let Some(subject) = self.subject else {
            let is_any_lit = self.lit.contains(&true);
            return self.lit.iter().map(|&lit| lit || !is_any_lit).collect();
        };
        let mut forward = self.lit.clone();
        forward[subject] = true;
        for &(from, to, _) in
            self.scene.arrows.iter().filter(|arrow| self.is_subjects(arrow.0, arrow.1))
        {
            (forward[from], forward[to]) = (true, true);
        }
        forward
    }

    fn is_subjects(&self, from: usize, to: usize) -> bool {
        self.subject == Some(from) || self.subject == Some(to)
    }

    fn faded(&self, colour: Color32, strength: f32) -> Color32 {
        self.background.lerp_to_gamma(colour, strength)
    }

    /// Returns their titles, which go over the arrows.
    fn frames(&self, figures: &mut Vec<Figure>, room: &mut Room) -> Vec<Figure> {
        let mut titles = Vec::new();
        let margin = vec2(CELL[0] * 0.8, CELL[1] * 0.8) * self.scale;
        for (name, corners) in &self.scene.frames {
            let [near, far] = corners.map(|corner| self.origin + Vec2::from(corner) * self.scale);
            let rect = Rect::from_min_max(near, far).expand2(margin);
            let (fill, outline) =
                (self.faded(self.tokens.muted, 0.05), self.faded(self.tokens.muted, 0.22));
            figures.push(Figure::Panel { rect, fill, outline });
            let Some(text) = wrap(name, (rect.width() / 7.0) as usize + 1, 1).pop() else {
                continue;
            };
            let size = vec2(width_of(&text, SMALL) * 1.05 + 8.0, 14.0);
            let tag = Rect::from_min_size(rect.min + vec2(6.0, -7.0), size);
            if room.is_free(tag) {
                room.take(tag);
                titles.push(Figure::Panel {
                    rect: tag,
                    fill: self.background,
                    outline: self.background,
                });
                let colour = self.tokens.text;
                titles.push(Figure::Text {
                    centre: tag.center(),
                    text,
                    size: SMALL,
                    colour,
                    is_strong: true,
                });
            }
        }
        titles
    }

    fn arrows(&self, figures: &mut Vec<Figure>, forward: &[bool]) {
        let in_sight = self.scene.arrows.iter().filter(|(from, to, _)| {
            from != to
                && self.area.intersects(Rect::from_two_pos(self.centres[*from], self.centres[*to]))
        });
        let (own, others): (Vec<_>, Vec<_>) =
            in_sight.partition(|(from, to, _)| self.is_subjects(*from, *to));
        let every = others.len().div_ceil(MOST_ARROWS).max(1);
        for &(from, to, ref relation) in
            others.into_iter().step_by(every).chain(own.into_iter().take(MOST_ARROWS))
        {
            let (start, end) = (self.centres[from], self.centres[to]);
            let own = self.scene.edge_colours.get(relation);
            let ink = own.map_or(self.tokens.muted, |&[red, green, blue]| {
                Color32::from_rgb(red, green, blue)
            });
            let (colour, width) = match (self.is_subjects(from, to), forward[from] && forward[to]) {
                (true, _) => (self.tokens.accent, 1.5),
                // Long edges recede, so that local structure shows.
                (_, true) if start.distance(end) > self.spacing() * 7.0 => {
                    (self.faded(ink, 0.17), 1.0)
                }
                (_, true) => (self.faded(ink, 0.5), 1.0),
                (_, false) => (self.faded(ink, 0.13), 1.0),
            };
            let along = (end - start).normalized();
            let tip = end - along * (self.radius(&self.scene.marks[to]) + 2.0);
            figures.push(Figure::Line { ends: [start, tip - along], width, colour });
            if self.spacing() > 9.0 {
                let length = (3.0 + self.spacing() * 0.08).min(8.0);
                let (base, across) = (tip - along * length, along.rot90() * length * 0.45);
                figures.push(Figure::Polygon {
                    corners: vec![tip, base - across, base + across],
                    fill: colour,
                });
            }
        }
    }

    fn marks(&self, figures: &mut Vec<Figure>, room: &mut Room, forward: &[bool]) {
        for (at, (mark, &centre)) in self.scene.marks.iter().zip(&self.centres).enumerate() {
            let radius = self.radius(mark);
            if !self.area.expand(radius).contains(centre) {
                continue;
            }
            let swatch = mark.swatch.map(|swatch| &self.scene.legend[swatch]);
            figures.push(self.symbol(swatch, centre, radius, if forward[at] { 1.0 } else { 0.22 }));
            if self.lit[at] || self.subject == Some(at) {
                figures.push(Figure::Ring {
                    centre,
                    radius: radius + 3.5,
                    colour: self.tokens.accent,
                });
            }
            // Where marks are crowded a label may cover lesser ones, or there would be no label at all.
            if forward[at] && (!self.is_crowded() || self.lit[at]) {
                room.take(Rect::from_center_size(centre, Vec2::splat(radius * 1.4)));
            }
        }
    }

    /// Shape as well as colour tells the categories apart.
    fn symbol(&self, swatch: Option<&Swatch>, centre: Pos2, radius: f32, strength: f32) -> Figure {
        let colour = match swatch {
            Some(Swatch { colour: Some([red, green, blue]), .. }) => {
                Color32::from_rgb(*red, *green, *blue)
            }
            Some(swatch) => self.tokens.series[swatch.slot % COLOURS],
            None if self.scene.legend.is_empty() => self.tokens.series[0],
            None => self.tokens.series[COLOURS],
        };
        let fill = self.faded(colour, strength);
        let corners: &[(f32, f32)] = match swatch.map_or(0, |swatch| SHAPES[swatch.slot]) {
            1 => &[(-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)],
            2 => &[(0.0, -1.22), (1.22, 0.0), (0.0, 1.22), (-1.22, 0.0)],
            3 => &[(0.0, -1.2), (1.2, 0.85), (-1.2, 0.85)],
            _ => return Figure::Disc { centre, radius, fill },
        };
        Figure::Polygon {
            corners: corners.iter().map(|&corner| centre + Vec2::from(corner) * radius).collect(),
            fill,
        }
    }

    fn mark_labels(&self, figures: &mut Vec<Figure>, room: &mut Room, forward: &[bool]) {
        let marks = &self.scene.marks;
        let mut order: Vec<usize> = (0..marks.len())
            .filter(|&at| forward[at] && self.area.contains(self.centres[at]))
            .collect();
        order.sort_by_key(|&at| {
            (self.subject != Some(at), !self.lit[at], std::cmp::Reverse(marks[at].degree))
        });
        let font = if self.spacing() > 60.0 { 12.0 } else { 11.0 };
        let height = font + 2.0;
        let letters = ((CELL[0] * self.scale.x / 6.4) as usize).clamp(18, 28);
        let most =
            if self.is_crowded() { (self.area.area() / 9_000.0) as usize } else { usize::MAX };
        for at in order.into_iter().take(most) {
            let (mark, is_strong) = (&marks[at], self.subject == Some(at));
            let place = |(letters, most_lines)| {
                let mut lines = wrap(&mark.label, letters, most_lines);
                lines.extend(self.scene.is_bundled.then(|| thousands(mark.stands_for)));
                let width = lines.iter().map(|line| width_of(line, font)).fold(0.0, f32::max);
                let size = vec2(
                    width * if is_strong { 1.06 } else { 1.0 } + 4.0,
                    height * lines.len() as f32,
                );
                let places = places_beside(self.centres[at], self.radius(mark), size);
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
                colour: self.tokens.text,
                is_strong,
            }));
        }
    }

    fn arrow_labels(&self, figures: &mut Vec<Figure>, room: &mut Room, forward: &[bool]) {
        let is_roomy = self.subject.is_none() && self.spacing() > 56.0;
        let wanted = self.scene.arrows.iter().filter(|&&(from, to, _)| {
            from != to && (self.is_subjects(from, to) || (is_roomy && forward[from] && forward[to]))
        });
        for (from, to, relation) in wanted.take(MOST_ARROWS) {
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
        let fill = self.background.gamma_multiply(0.78);
        figures.push(Figure::Panel { rect, fill, outline: Color32::TRANSPARENT });
    }

    fn legend(&self, figures: &mut Vec<Figure>) {
        if self.scene.legend.is_empty() {
            return;
        }
        let strip =
            Rect::from_min_size(self.area.left_bottom(), vec2(self.area.width(), LEGEND_HEIGHT));
        figures.push(Figure::Panel {
            rect: strip,
            fill: self.background,
            outline: self.background,
        });
        let (mut left, middle) = (strip.left() + 6.0, strip.center().y + 2.0);
        for (at, swatch) in self.scene.legend.iter().enumerate() {
            let mut text = wrap(&swatch.value, 40, 1).concat();
            let is_last = left + width_of(&text, 11.0) + 30.0 > strip.right();
            if is_last {
                text = format!("+{}", self.scene.legend.len() - at);
            } else {
                figures.push(self.symbol(Some(swatch), pos2(left, middle), 4.0, 1.0));
                left += 8.0;
            }
            let (width, colour) = (width_of(&text, 11.0), self.tokens.muted);
            let centre = pos2(left + width / 2.0, middle);
            figures.push(Figure::Text { centre, text, size: 11.0, colour, is_strong: false });
            if is_last {
                return;
            }
            left += width + 13.0;
        }
    }
}
