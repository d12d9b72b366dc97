//! From a scene to strokes, fills and text. The window paints them, and an export writes them.

use egui::{Color32, Pos2, Rect, Vec2, pos2, vec2};

use super::labels::{Room, width_of, wrap};
use crate::ui::theme::{SMALL, Tokens};
use crate::view::facts::{CELL, COLOURS, Glyph, LINE, SHAPES, Scene, Swatch};

pub const LEGEND_HEIGHT: f32 = 20.0;
/// More edges than this are a grey smear, and slow.
pub const MOST_ARROWS: usize = 12_000;
/// On a board, more edges than this would cross out the text, so only the subject's are drawn.
const MOST_ARROWS_ON_A_BOARD: usize = 30;

pub enum Figure {
    Line { ends: [Pos2; 2], width: f32, colour: Color32 },
    Polygon { corners: Vec<Pos2>, fill: Color32 },
    Disc { centre: Pos2, radius: f32, fill: Color32 },
    Ring { centre: Pos2, radius: f32, colour: Color32 },
    Panel { rect: Rect, fill: Color32, outline: Color32 },
    Text { centre: Pos2, text: String, size: f32, colour: Color32, is_strong: bool },
    ListedText { start: Pos2, text: String, size: f32, colour: Color32 },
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
    pub leaks: Leaks,
}

/// What a faulty system shows and should not.
#[derive(Default)]
pub struct Leaks {
    /// By mark, or empty.
    pub marks: Vec<bool>,
    /// Pairs of marks that only a hidden item joins.
    pub bridges: Vec<(usize, usize)>,
}

impl Leaks {
    pub fn has(&self, mark: usize) -> bool {
        self.marks.get(mark) == Some(&true)
    }
}

impl Picture<'_> {
    pub fn figures(&self) -> Vec<Figure> {
        let mut figures = Vec::new();
        let mut room = Room::new(self.area);
        let forward = self.in_the_foreground();
        let titles = self.frames(&mut figures, &mut room);
        self.arrows(&mut figures, &forward);
        figures.extend(self.leaks.bridges.iter().map(|&(from, to)| Figure::Line {
            ends: [self.centres[from], self.centres[to]],
            width: 2.0,
            colour: self.tokens.leak,
        }));
        figures.extend(titles);
        self.marks(&mut figures, &mut room, &forward);
        if self.line().is_some() {
            self.list_labels(&mut figures, &mut room, &forward);
        } else {
            self.mark_labels(&mut figures, &mut room, &forward);
        }
        self.arrow_labels(&mut figures, &mut room, &forward);
        self.legend(&mut figures);
        figures
    }

    pub fn radius(&self, mark: &Glyph) -> f32 {
        let usual = (2.0 + self.spacing() * 0.085).min(8.0);
        if self.scene.is_bundled {
            let most = self.scene.marks.iter().map(|mark| mark.stands_for).max().unwrap_or(1);
            return (self.spacing() * 0.3).clamp(6.0, 18.0)
                * (0.35 + 0.65 * (mark.stands_for as f32 / most as f32).sqrt());
        }
        let weight = if self.scene.is_board {
            0.72
        } else {
            1.0 + (mark.degree as f32).sqrt().min(4.5) * 0.12
        };
        usual * weight
    }

    /// About how far apart neighbouring marks are, in points.
    pub fn spacing(&self) -> f32 {
        if self.scene.is_board {
            return 2.4 * LINE[1] * self.scale.y;
        }
        (CELL[0] * self.scale.x).min(CELL[1] * self.scale.y)
    }

    /// On a board that is large enough to read, the room that a mark and its label have.
    pub fn line(&self) -> Option<Vec2> {
        let line = Vec2::from(LINE) * self.scale;
        (self.scene.is_board && line.x >= 90.0 && line.y >= 12.5).then_some(line)
    }

    /// What lies behind the marks.
    pub fn ground(&self) -> Color32 {
        self.faded(self.tokens.muted, if self.scene.frames.is_empty() { 0.0 } else { 0.05 })
    }

    pub fn is_crowded(&self) -> bool {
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

    pub fn is_subjects(&self, from: usize, to: usize) -> bool {
        self.subject == Some(from) || self.subject == Some(to)
    }

    pub fn faded(&self, colour: Color32, strength: f32) -> Color32 {
        self.background.lerp_to_gamma(colour, strength)
    }

    /// Returns their titles, which go over the arrows.
    fn frames(&self, figures: &mut Vec<Figure>, room: &mut Room) -> Vec<Figure> {
        let mut titles = Vec::new();
        for (name, corners) in &self.scene.frames {
            let [near, far] = corners.map(|corner| self.origin + Vec2::from(corner) * self.scale);
            let rect = Rect::from_min_max(near, far);
            let (fill, outline) = (self.ground(), self.faded(self.tokens.muted, 0.22));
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
        let draws_all = !self.scene.is_board || self.scene.arrows.len() <= MOST_ARROWS_ON_A_BOARD;
        let in_sight = self.scene.arrows.iter().filter(|(from, to, _)| {
            from != to
                && (draws_all || self.is_subjects(*from, *to))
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
                (_, true) if self.scene.is_board || start.distance(end) > self.spacing() * 7.0 => {
                    (self.faded(ink, 0.22), 1.0)
                }
                (_, true) => (self.faded(ink, 0.58), 1.0),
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
            self.symbol(figures, swatch, centre, radius, if forward[at] { 1.0 } else { 0.3 });
            if self.leaks.has(at) {
                let ring = |gap: f32| Figure::Ring {
                    centre,
                    radius: radius + gap,
                    colour: self.tokens.leak,
                };
                figures.extend([ring(3.0), ring(4.0)]);
            } else if self.lit[at] || self.subject == Some(at) {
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
    fn symbol(
        &self,
        figures: &mut Vec<Figure>,
        swatch: Option<&Swatch>,
        centre: Pos2,
        radius: f32,
        strength: f32,
    ) {
        let colour = match swatch {
            Some(Swatch { colour: Some([red, green, blue]), .. }) => {
                Color32::from_rgb(*red, *green, *blue)
            }
            Some(swatch) => self.tokens.series[swatch.slot % COLOURS],
            None if self.scene.legend.is_empty() => self.tokens.series[0],
            None => self.tokens.series[COLOURS],
        };
        let slot = swatch.map_or(0, |swatch| swatch.slot);
        figures.push(shape(slot % SHAPES, centre, radius, self.faded(colour, strength)));
        if slot >= COLOURS * SHAPES {
            figures.push(shape(slot % SHAPES, centre, radius * 0.45, self.background));
        }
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
                self.symbol(figures, Some(swatch), pos2(left, middle), 4.0, 1.0);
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

fn shape(number: usize, centre: Pos2, radius: f32, fill: Color32) -> Figure {
    let corners: &[(f32, f32)] = match number {
        1 => &[(-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)],
        2 => &[(0.0, -1.22), (1.22, 0.0), (0.0, 1.22), (-1.22, 0.0)],
        3 => &[(0.0, -1.2), (1.2, 0.85), (-1.2, 0.85)],
        4 => &[(0.0, 1.2), (-1.2, -0.85), (1.2, -0.85)],
        _ => return Figure::Disc { centre, radius, fill },
    };
    let corners = corners.iter().map(|&corner| centre + Vec2::from(corner) * radius).collect();
    Figure::Polygon { corners, fill }
}
