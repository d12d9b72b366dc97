//! The sticky names of the people and titles of the items.

use std::collections::BTreeSet;
use std::f32::consts::FRAC_PI_3;

use egui::epaint::TextShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Pos2, Rect, Role, Sense, Shape, Stroke, TextFormat, Ui, WidgetInfo, pos2, vec2,
};

use super::arrangement::{Heading, ITEMS, PEOPLE};
use super::navigator::BAR;
use super::viewport::Viewport;
use crate::matrix::Arrangement;
use crate::support::text::{count, plain_line};
use crate::ui::context::Inspector;
use crate::ui::theme::{self, SMALL, TINY, tokens};
use crate::ui::widgets::paint_line;

/// Names lean by this much, which reads better than upright and packs tighter than 45°.
const LEAN: f32 = FRAC_PI_3;
/// Names need this much room each; below it only some are shown.
const PITCH: f32 = 15.0;
const FLAT_HEIGHT: f32 = 38.0;
/// More names than this never fit side by side.
const MOST_FLAT: usize = 30;
const MOST_MEASURED: usize = 150;
const NARROWEST_TITLES: f32 = 170.0;
/// Longer ids would crowd the titles out, so they are left to the tooltip.
const LONGEST_ID: usize = 9;

/// The bands to mark on each axis: the chosen one, and the one under the pointer.
#[derive(Clone, Copy, Default)]
pub struct Marked {
    pub chosen: [Option<usize>; 2],
    pub hovered: [Option<usize>; 2],
}

/// How the names along the top are set, and the room left of them for titles.
pub struct Header {
    pub height: f32,
    pub titles_width: f32,
    shows_ids: bool,
    /// Each band's two lines, if they all fit lying flat. Otherwise names lean.
    flat: Option<Vec<[String; 2]>>,
}

impl Header {
    /// It does not depend on the height of `rect`, so that a drawer moves nothing.
    pub fn suited_to(ui: &Ui, rect: Rect, arrangement: &Arrangement, cx: &Inspector) -> Self {
        let width = |text: &str, size| {
            let text = plain_line(&text[..text.floor_char_boundary(120)]).into_owned();
            ui.painter().layout_no_wrap(text, theme::regular(size), tokens(ui).text).size().x
        };
        let widest = (rect.width() * 0.4).clamp(140.0, 380.0);
        let (people, items) = (arrangement.rows.len(), arrangement.columns.len());
        let titles: Vec<_> =
            (0..items.min(MOST_MEASURED)).map(|it| arrangement.items_heading(it, cx)).collect();
        let shows_ids = titles.iter().all(|title| title.detail.len() <= LONGEST_ID);
        let title = |it: &Heading| {
            width(&it.name, 12.5)
                + width(if shows_ids { &it.detail } else { counted(it) }, TINY)
                + 28.0
        };
        let mut widths: Vec<_> = titles.iter().map(title).collect();
        widths.sort_by(f32::total_cmp);
        // A few long titles must not push the rest far from their cells.
        let wanted = widths
            .get(widths.len() * 19 / 20)
            .map_or(widest, |it| it.max(NARROWEST_TITLES).min(widest));
        let titles_width = if items > MOST_MEASURED { widest } else { wanted };
        // Titles give up a little, if that lets the names lie flat.
        let least = (titles_width * 0.7).max(NARROWEST_TITLES).min(titles_width);
        let room = (rect.width() - least - BAR) / people as f32 - 2.0;
        let headings: Vec<_> =
            (0..people.min(MOST_FLAT)).map(|it| arrangement.people_heading(it, cx)).collect();
        let lines = |heading: &Heading| match heading.name.split_once(' ') {
            _ if heading.is_rolled_up || heading.detail.starts_with('+') => {
                [heading.name.clone(), heading.detail.clone()]
            }
            Some((first, rest)) => [first.into(), rest.into()],
            None => [heading.name.clone(), String::new()],
        };
        let mut flat: Vec<[String; 2]> = headings.iter().map(lines).collect();
        // First names will do, if no two are the same.
        let firsts: BTreeSet<_> = flat.iter().map(|[first, _]| first).collect();
        if firsts.len() == flat.len() && flat.iter().any(|[_, rest]| width(rest, TINY) > room) {
            flat.iter_mut().for_each(|[_, rest]| rest.clear());
        }
        let needs = |[first, rest]: &[String; 2]| width(first, SMALL).max(width(rest, TINY));
        let needed = flat.iter().map(needs).fold(0.0, f32::max);
        if people <= MOST_FLAT && needed <= room {
            let titles_width =
                titles_width.min(rect.width() - BAR - (needed + 2.0) * people as f32);
            let is_one_line = flat.iter().all(|[_, rest]| rest.is_empty())
                && arrangement.size() == arrangement.members;
            let height = if is_one_line { 28.0 } else { FLAT_HEIGHT };
            return Self { height, titles_width, shows_ids, flat: Some(flat) };
        }
        let length = |it: &Heading| width(&it.name, SMALL) + width(counted(it), TINY) + 20.0;
        let longest = headings.iter().map(length).fold(0.0, f32::max);
        Self {
            height: (longest * LEAN.sin()).clamp(56.0, 112.0).round(),
            titles_width,
            shows_ids,
            flat: None,
        }
    }

    /// How far right the top of a name is from its foot.
    pub fn overhang(&self) -> f32 {
        if self.flat.is_some() { 0.0 } else { self.height / LEAN.tan() - 10.0 }
    }

    pub fn band_at(&self, viewport: &Viewport, pointer: Pos2) -> Option<usize> {
        let above = if self.flat.is_some() { 0.0 } else { viewport.area.top() - pointer.y };
        let foot = pointer.x - above / LEAN.tan();
        viewport.band_at(PEOPLE, foot).filter(|_| viewport.area.x_range().contains(foot))
    }

    pub fn paint(
        &self,
        ui: &Ui,
        rect: Rect,
        viewport: &Viewport,
        arrangement: &Arrangement,
        cx: &Inspector,
        marked: Marked,
    ) {
        let (painter, tokens, foot) = (ui.painter_at(rect), tokens(ui), rect.bottom());
        for band in named_bands(viewport, PEOPLE, PITCH, marked) {
            let (span, heading) =
                (viewport.band_span(PEOPLE, band), arrangement.people_heading(band, cx));
            if !viewport.area.x_range().contains(span.center()) {
                continue;
            }
            let is_viewer = marked.chosen[PEOPLE] == Some(band);
            let (fill, ink, faint) = match (is_viewer, marked.hovered[PEOPLE] == Some(band)) {
                (true, _) => (Some(tokens.selected), tokens.accent, tokens.accent),
                (_, is_hovered) => (is_hovered.then_some(tokens.raised), tokens.text, tokens.muted),
            };
            if let Some([first, rest]) = self.flat.as_ref().map(|flat| &flat[band]) {
                let top = foot - if rest.is_empty() { 26.0 } else { FLAT_HEIGHT };
                let plate =
                    Rect::from_x_y_ranges(span.min + 1.0..=span.max + 1.0, top..=foot - 2.0);
                painter.rect_filled(plate, 4, fill.unwrap_or_default());
                for (text, down, size, ink) in
                    [(first, 12.0, SMALL, ink), (rest, 26.0, TINY, faint)]
                {
                    let at = plate.center_top() + vec2(0.0, down);
                    painter.text(
                        at,
                        Align2::CENTER_CENTER,
                        plain_line(text),
                        theme::regular(size),
                        ink,
                    );
                }
            } else {
                if let Some(fill) = fill {
                    let wide = span.expand(((PITCH - span.span()) / 2.0).max(0.0));
                    let (left, right) = (pos2(wide.min, foot), pos2(wide.max, foot));
                    let lean = vec2(self.height / LEAN.tan(), -self.height);
                    let corners = vec![left, left + lean, right + lean, right];
                    painter.add(Shape::convex_polygon(corners, fill, Stroke::NONE));
                }
                let wrap = TextWrapping::truncate_at_width(self.height / LEAN.sin() - 12.0);
                let mut job = LayoutJob { wrap, ..LayoutJob::default() };
                let name = plain_line(&heading.name[..heading.name.floor_char_boundary(120)]);
                job.append(&name, 0.0, TextFormat::simple(theme::regular(SMALL), ink));
                job.append(counted(&heading), 5.0, TextFormat::simple(theme::regular(TINY), faint));
                let name = painter.layout_job(job);
                let start = pos2(span.center() + 3.0, foot - 6.0)
                    - vec2(LEAN.sin(), LEAN.cos()) * name.size().y / 2.0;
                painter.add(TextShape::new(start, name, ink).with_angle(-LEAN));
            }
            let stub = Rect::from_x_y_ranges(span, foot - 8.0..=foot);
            announce(ui, stub, ("people", band), Role::ColumnHeader, || {
                format!("Column {}", heading.in_full())
            });
        }
    }

    pub fn paint_items(
        &self,
        ui: &Ui,
        rect: Rect,
        viewport: &Viewport,
        arrangement: &Arrangement,
        cx: &Inspector,
        marked: Marked,
    ) {
        let (painter, tokens) = (ui.painter_at(rect), tokens(ui));
        for band in named_bands(viewport, ITEMS, PITCH - 2.0, marked) {
            let (span, heading) =
                (viewport.band_span(ITEMS, band), arrangement.items_heading(band, cx));
            let room = ((PITCH - span.span()) / 2.0).max(0.0);
            let line =
                Rect::from_x_y_ranges(rect.x_range(), span.expand(room)).translate(vec2(0.0, 1.0));
            // Zoomed out, a title is taller than its band, and must not hang over the edge.
            let overhang =
                (rect.top() - line.top()).max(0.0) + (rect.bottom() - line.bottom()).min(0.0);
            let line = if room > 0.0 { line.translate(vec2(0.0, overhang)) } else { line };
            let is_chosen = marked.chosen[ITEMS] == Some(band);
            if is_chosen || marked.hovered[ITEMS] == Some(band) {
                let plate = line.shrink2(vec2(0.0, 1.0)).with_max_x(line.right() - 2.0);
                painter.rect_filled(
                    plate,
                    4,
                    if is_chosen { tokens.selected } else { tokens.raised },
                );
            }
            let mut text = line.shrink2(vec2(8.0, 0.0));
            let detail = if self.shows_ids { &heading.detail } else { counted(&heading) };
            if (1..=LONGEST_ID).contains(&detail.len()) {
                let (detail, font) = (plain_line(detail), theme::regular(TINY));
                let drawn = painter.text(
                    text.right_center(),
                    Align2::RIGHT_CENTER,
                    detail,
                    font,
                    tokens.muted,
                );
                text.max.x = drawn.left() - 6.0;
            }
            let size = if span.span() < 17.0 { SMALL } else { 12.5 };
            paint_line(&painter, text, &heading.name, theme::regular(size), tokens.text);
            announce(ui, line.intersect(rect), ("items", band), Role::RowHeader, || {
                format!("Row {}", heading.in_full())
            });
        }
    }
}

/// How many a band stands for, and never an id.
fn counted(heading: &Heading) -> &str {
    if heading.is_rolled_up || heading.detail.starts_with('+') { &heading.detail } else { "" }
}

/// The corner between the two, which says how much the matrix holds.
pub fn paint_corner(ui: &Ui, rect: Rect, arrangement: &Arrangement) {
    let (items, people) =
        (count(arrangement.members[0], "item"), count(arrangement.members[1], "person"));
    let text = if arrangement.size() == arrangement.members {
        format!("{items} · {people}")
    } else {
        let (rows, columns) =
            (count(arrangement.columns.len(), "row"), count(arrangement.rows.len(), "column"));
        format!("{items} in {rows}\n{people} in {columns}")
    };
    let text =
        ui.painter().layout(text, theme::regular(SMALL), tokens(ui).muted, rect.width() - 8.0);
    let corner = rect.left_bottom() + vec2(8.0, -text.size().y - 7.0);
    ui.painter_at(rect).galley(corner, text, tokens(ui).muted);
}

/// Names a painted thing for screen readers and tests, when either is listening.
pub fn announce(
    ui: &Ui,
    rect: Rect,
    id: impl egui::AsIdSalt,
    role: Role,
    name: impl Fn() -> String,
) {
    if is_announcing(ui) {
        ui.interact(rect, ui.make_persistent_id(id), Sense::hover())
            .widget_info(|| WidgetInfo::labeled(role, true, plain_line(&name())));
    }
}

pub fn is_announcing(ui: &Ui) -> bool {
    ui.ctx().has_accesskit_node(ui.unique_id())
}

/// Every band in sight if there is room, else evenly spaced ones that keep clear of the marked.
fn named_bands(
    viewport: &Viewport,
    axis: usize,
    pitch: f32,
    marked: Marked,
) -> impl Iterator<Item = usize> {
    let (in_sight, size) = (viewport.in_sight()[axis].clone(), viewport.cell()[axis]);
    let step = if size >= pitch { 1 } else { (pitch * 1.6 / size).ceil() as usize };
    let is_apart = move |a: usize, b: usize| a.abs_diff(b) as f32 * size >= pitch;
    let hovered = marked.hovered[axis];
    let chosen = marked.chosen[axis].filter(|&chosen| {
        in_sight.contains(&chosen) && hovered.is_none_or(|hovered| is_apart(chosen, hovered))
    });
    let spaced = (in_sight.start / step * step + step / 2..in_sight.end).step_by(step);
    spaced
        .filter(move |&band| {
            chosen.into_iter().chain(hovered).all(|special| is_apart(band, special))
        })
        .chain(chosen)
        .chain(hovered)
}
