//! A scene that can be panned, zoomed and clicked.

use std::sync::Arc;

use egui::{
    Align2, Color32, CursorIcon, Key, Painter, Pos2, Rect, Response, Role, Sense, Stroke,
    StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::picture::{Figure, LEGEND_HEIGHT, Leaks, MOST_ARROWS, Picture};
use crate::lab::FaultyView;
use crate::model::Name;
use crate::support::text::{count, plain_line, thousands};
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::paint_line;
use crate::view::facts::{CELL, LINE, Scene};

const MOVE_SECONDS: f64 = 0.35;
/// With more nodes in sight than this, a screen reader is better served by the query console.
const MOST_NAMED: usize = 300;

#[derive(Default)]
pub struct Canvas {
    /// `None` until the user pans or zooms.
    camera: Option<Camera>,
    /// The scene on show, and where its marks were last drawn, from the canvas's corner.
    drawn: Option<(Arc<Scene>, Vec<Vec2>)>,
    /// When marks set out for their new places, and from where.
    movement: Option<(f64, Vec<Option<Vec2>>)>,
    wants_all_in_sight: bool,
}

#[derive(Clone, Copy)]
struct Camera {
    /// In the scene's coordinates.
    centre: Vec2,
    scale: Vec2,
}

/// What the pane adds to a scene.
pub struct Emphasis<'a> {
    pub background: Color32,
    pub selected: Option<usize>,
    pub lit: Option<&'a FxHashSet<Name>>,
    pub faulty: Option<&'a FaultyView>,
}

pub enum Click {
    Mark(usize),
    Background,
}

impl Canvas {
    pub fn fit(&mut self) {
        (self.camera, self.wants_all_in_sight) = (None, true);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        scene: &Arc<Scene>,
        emphasis: &Emphasis,
    ) -> Option<Click> {
        let response = ui.interact(rect, ui.scope_id().with("canvas"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, describe(scene)));
        let is_grouped = scene.is_bundled || scene.grouped_by.is_some();
        let strips = u8::from(!scene.legend.is_empty()) + u8::from(is_grouped || scene.is_board);
        let area = rect.with_max_y(rect.bottom() - LEGEND_HEIGHT * f32::from(strips));
        if !area.is_positive() {
            return None;
        }
        self.adopt(ui, scene);
        let camera = self.steer(ui, &response, area, scene);
        let origin = area.center() - camera.centre * camera.scale;
        let places = scene.marks.iter().map(|mark| origin + Vec2::from(mark.at) * camera.scale);
        let mut picture = Picture {
            scene,
            tokens: tokens(ui),
            background: emphasis.background,
            area,
            scale: camera.scale,
            origin,
            centres: self.moved(ui, area, places.collect()),
            subject: emphasis.selected,
            lit: by_mark(scene, |id| emphasis.lit.is_some_and(|lit| lit.contains(id))),
            leaks: emphasis.faulty.map(|faulty| leaks(scene, faulty)).unwrap_or_default(),
        };
        self.drawn = Some((
            scene.clone(),
            picture.centres.iter().map(|&centre| centre - area.min).collect(),
        ));

        let pointer = ui
            .ctx()
            .pointer_hover_pos()
            .filter(|_| response.contains_pointer() && !response.dragged());
        let pointed = pointer.and_then(|pointer| nearest(&picture, pointer));
        let mut click = response.clicked().then(|| pointed.map_or(Click::Background, Click::Mark));
        let mut focused = None;
        for (at, named) in name_marks(ui, &picture) {
            focused = focused.or(named.has_focus().then_some(at));
            click = click.or(named.clicked().then_some(Click::Mark(at)));
        }
        if pointed.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
        }
        picture.subject = pointed.or(focused).or(picture.subject);
        let painter = ui.painter_at(rect);
        picture.figures().into_iter().for_each(|figure| paint(&painter, figure));
        caption(ui, rect, &picture, is_grouped || scene.is_board);
        click
    }

    /// Marks that the last scene had too glide to their new places. The rest of it is gone at once.
    fn adopt(&mut self, ui: &Ui, scene: &Arc<Scene>) {
        let Some((old, places)) = self.drawn.take_if(|(old, _)| !Arc::ptr_eq(old, scene)) else {
            return;
        };
        let places: FxHashMap<&Name, Vec2> =
            old.marks.iter().map(|mark| &mark.id).zip(places).collect();
        let starts = scene.marks.iter().map(|mark| places.get(&mark.id).copied()).collect();
        self.movement = Some((ui.input(|input| input.time), starts));
        if old.size != scene.size {
            (self.camera, self.wants_all_in_sight) = (None, false);
        }
    }

    fn moved(&mut self, ui: &Ui, area: Rect, mut centres: Vec<Pos2>) -> Vec<Pos2> {
        let now = ui.input(|input| input.time);
        self.movement.take_if(|(start, _)| now - *start >= MOVE_SECONDS);
        if let Some((start, starts)) = &self.movement {
            let done = egui::emath::easing::cubic_out(((now - start) / MOVE_SECONDS) as f32);
            for (centre, start) in centres.iter_mut().zip(starts) {
                *centre = start.map_or(*centre, |start| (area.min + start).lerp(*centre, done));
            }
            ui.ctx().request_repaint();
        }
        centres
    }

    fn steer(&mut self, ui: &Ui, response: &Response, area: Rect, scene: &Scene) -> Camera {
        let whole = Camera::fitting(scene, area);
        let home = if self.wants_all_in_sight { whole } else { Camera::home(scene, area) };
        let mut camera = self.camera.unwrap_or(home);
        let (mut pan, mut zoom, mut pivot) = (response.drag_delta(), 1.0, area.center());
        let has_focus = response.has_focus();
        ui.input(|input| {
            if let Some(pointer) = input.pointer.hover_pos().filter(|_| response.contains_pointer())
            {
                zoom = input.zoom_delta() * (input.smooth_scroll_delta().y / 240.0).exp();
                pan.x += input.smooth_scroll_delta().x;
                pivot = pointer;
            }
            if has_focus {
                let step = |more, less| {
                    f32::from(input.key_pressed(more)) - f32::from(input.key_pressed(less))
                };
                zoom *= 1.25_f32.powf(step(Key::Plus, Key::Minus));
                pan += 60.0 * vec2(step(Key::A, Key::D), step(Key::W, Key::S));
            }
        });
        if pan != Vec2::ZERO || zoom != 1.0 {
            let zoom = zoom.max(whole.scale.x * 0.6 / camera.scale.x).min(3.0 / camera.scale.x);
            let offset = pivot - area.center();
            let centre =
                camera.centre + (offset - pan) / camera.scale - offset / (camera.scale * zoom);
            camera = Camera {
                centre: centre.clamp(Vec2::ZERO, home.centre.max(scene.size.into())),
                scale: camera.scale * zoom,
            };
            self.camera = Some(camera);
        }
        camera
    }
}

impl Camera {
    /// Stretches the scene a little, to use the room of a pane of any shape.
    fn fitting(scene: &Scene, area: Rect) -> Self {
        let size = Vec2::from(scene.size);
        if scene.is_board {
            let exact = (area.size() - vec2(4.0, 20.0)).max(Vec2::splat(1.0)) / size;
            let scale = exact.min(vec2(1.6, 1.25));
            let spare = area.size() / scale - size;
            return Self {
                centre: area.size() / scale / 2.0 - vec2(spare.x / 2.0, 14.0 / scale.y),
                scale,
            };
        }
        let margin = Vec2::from(CELL) * if scene.frames.is_empty() { 1.2 } else { 1.7 };
        let exact = (area.size() - Vec2::splat(18.0)).max(Vec2::splat(1.0)) / (size + margin);
        let scale = vec2(exact.x.min(exact.y * 2.6).min(1.4), exact.y.min(exact.x * 1.7).min(1.4));
        Self { centre: size / 2.0, scale }
    }

    /// A large graph without edges has no shape to take in, so it starts where titles can be read.
    fn home(scene: &Scene, area: Rect) -> Self {
        let whole = Self::fitting(scene, area);
        if scene.is_board && (LINE[0] * whole.scale.x < 130.0 || LINE[1] * whole.scale.y < 14.0) {
            let columns = (area.width() / (LINE[0] * 0.8)).floor().max(1.0);
            let scale = vec2(area.width() / (columns * LINE[0]), 0.8);
            return Self { centre: area.size() / 2.0 / scale - vec2(2.0, 12.0), scale };
        }
        if scene.is_bundled
            || !scene.arrows.is_empty()
            || !scene.frames.is_empty()
            || whole.scale.x > 0.6
        {
            return whole;
        }
        let columns = (area.width() / CELL[0]).round().max(1.0);
        let scale = vec2(area.width() / (columns * CELL[0]), 0.62);
        let corner = area.size() / 2.0 / scale - vec2(CELL[0] * 0.5, CELL[1] * 0.25);
        Self { centre: corner.min(Vec2::from(scene.size) / 2.0), scale }
    }
}

/// Whether each mark is such a node, or a bundle that holds one.
fn by_mark(scene: &Scene, is_such: impl Fn(&Name) -> bool) -> Vec<bool> {
    let holders = scene.bundle_of.iter().filter(|(id, _)| is_such(id));
    let holders: FxHashSet<&Name> = holders.map(|(_, bundle)| bundle).collect();
    let applies = |id| if scene.is_bundled { holders.contains(id) } else { is_such(id) };
    scene.marks.iter().map(|mark| applies(&mark.id)).collect()
}

fn leaks(scene: &Scene, faulty: &FaultyView) -> Leaks {
    let bridges =
        faulty.bridges.iter().filter_map(|it| scene.find(&it.from).zip(scene.find(&it.to)));
    Leaks { marks: by_mark(scene, |id| faulty.is_leaked(id)), bridges: bridges.collect() }
}

/// Says how the nodes are grouped, and when only some are in sight.
fn caption(ui: &Ui, rect: Rect, picture: &Picture, has_strip: bool) {
    let (scene, tokens) = (picture.scene, tokens(ui));
    let by = scene.grouped_by.map(|by| format!(" by {by}")).unwrap_or_default();
    let in_sight = picture.centres.iter().filter(|&&centre| picture.area.contains(centre)).count();
    let mut parts = Vec::new();
    if scene.is_bundled {
        let items = count(scene.marks.iter().map(|mark| mark.stands_for).sum::<usize>(), "item");
        parts.push(format!(
            "{items} in {}{by}. Click one to open it.",
            count(scene.marks.len(), "group")
        ));
    } else if scene.grouped_by.is_some() {
        parts.push(format!("Few or no links, so grouped{by}."));
    }
    if in_sight < scene.marks.len() {
        parts.push(format!(
            "{} of {} in sight. Drag for more.",
            thousands(in_sight),
            thousands(scene.marks.len())
        ));
    } else if scene.arrows.len() > MOST_ARROWS {
        parts.push(format!("A sample of {} is drawn.", count(scene.arrows.len(), "edge")));
    }
    let bottom = if has_strip { rect.bottom() } else { picture.area.bottom() };
    let strip = Rect::from_x_y_ranges(rect.x_range(), bottom - LEGEND_HEIGHT..=bottom);
    if has_strip || !parts.is_empty() {
        let text = parts.join(" ");
        ui.painter().rect_filled(strip, 0, picture.background);
        paint_line(ui.painter(), strip, &text, theme::regular(SMALL), tokens.muted);
        let response = ui.interact(strip, ui.scope_id().with("caption"), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &text));
    }
}

fn describe(scene: &Scene) -> String {
    let marks = count(scene.marks.len(), if scene.is_bundled { "group" } else { "node" });
    let shades: Vec<&str> = scene.legend.iter().map(|swatch| swatch.value.as_str()).collect();
    format!(
        "Graph of {marks} and {}. {}",
        count(scene.arrows.len(), "edge"),
        plain_line(&shades.join(", "))
    )
}

fn nearest(picture: &Picture, pointer: Pos2) -> Option<usize> {
    if let Some(line) = picture.line().filter(|_| picture.area.contains(pointer)) {
        let row = |centre: Pos2| {
            Rect::from_min_size(centre - vec2(8.0, line.y / 2.0), line * vec2(0.9, 1.0))
        };
        return picture.centres.iter().position(|&centre| row(centre).contains(pointer));
    }
    let distances = picture.centres.iter().map(|centre| centre.distance(pointer)).enumerate();
    let (at, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (picture.area.contains(pointer) && distance <= picture.radius(&picture.scene.marks[at]) + 6.0)
        .then_some(at)
}

/// Makes each mark in sight a button, for the keyboard and for screen readers.
fn name_marks(ui: &Ui, picture: &Picture) -> Vec<(usize, Response)> {
    let in_sight: Vec<usize> = (0..picture.centres.len())
        .filter(|&at| picture.area.contains(picture.centres[at]))
        .collect();
    let name = |at: usize| {
        let mark = &picture.scene.marks[at];
        let rect =
            Rect::from_center_size(picture.centres[at], Vec2::splat(2.0 * picture.radius(mark)));
        let response = ui.interact(rect, ui.scope_id().with(("mark", &mark.id)), Sense::click());
        let leaked = if picture.leaks.has(at) { " (leaked)" } else { "" };
        let label = || format!("Node: {}{leaked}", plain_line(&mark.label));
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, picture.lit[at], label()));
        (at, response)
    };
    if in_sight.len() > MOST_NAMED { Vec::new() } else { in_sight.into_iter().map(name).collect() }
}

fn paint(painter: &Painter, figure: Figure) {
    match figure {
        Figure::Line { ends, width, colour } => {
            painter.line_segment(ends, Stroke::new(width, colour));
        }
        Figure::Polygon { corners, fill } => {
            painter.add(egui::Shape::convex_polygon(corners, fill, Stroke::NONE));
        }
        Figure::Disc { centre, radius, fill } => {
            painter.circle_filled(centre, radius, fill);
        }
        Figure::Ring { centre, radius, colour } => {
            painter.circle_stroke(centre, radius, Stroke::new(1.5, colour));
        }
        Figure::Panel { rect, fill, outline } => {
            painter.rect(rect, theme::RADIUS, fill, Stroke::new(1.0, outline), StrokeKind::Inside);
        }
        Figure::ListedText { start, text, size, colour } => {
            painter.text(start, Align2::LEFT_CENTER, text, theme::regular(size), colour);
        }
        Figure::Text { centre, text, size, colour, is_strong } => {
            let font = if is_strong { theme::semibold(size) } else { theme::regular(size) };
            painter.text(centre, Align2::CENTER_CENTER, text, font, colour);
        }
    }
}
