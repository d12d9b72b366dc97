//! The sticky names of the rows and columns.

use std::f32::consts::FRAC_PI_3;

use egui::epaint::TextShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, FontId, Pos2, Rect, Role, Sense, Shape, Stroke, TextFormat, Ui, WidgetInfo, pos2, vec2,
};

use super::sheet::Heading;
use super::viewport::Viewport;
use crate::matrix::Sheet;
use crate::support::text::{count, plain_line};
use crate::ui::context::Inspector;
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::paint_line;

/// Column names lean by this much, which reads better than upright and packs tighter than 45°.
const LEAN: f32 = FRAC_PI_3;
/// Names need this much room each; below it only some are shown.
const ROW_PITCH: f32 = 14.0;
const COLUMN_PITCH: f32 = 15.0;

/// The bands to mark on each axis: the chosen one, and the one under the pointer.
#[derive(Clone, Copy, Default)]
pub struct Marked {
    pub chosen: [Option<usize>; 2],
    pub hovered: [Option<usize>; 2],
}

/// How far right the top of a column's name is from its foot.
pub fn overhang(height: f32) -> f32 {
    height / LEAN.tan()
}

pub fn column_at(viewport: &Viewport, pointer: Pos2) -> Option<usize> {
    let foot = pointer.x - overhang(viewport.area.top() - pointer.y);
    viewport.band_at(0, foot).filter(|_| viewport.area.x_range().contains(foot))
}

pub fn paint_rows(
    ui: &Ui,
    rect: Rect,
    viewport: &Viewport,
    sheet: &Sheet,
    cx: &Inspector,
    marked: Marked,
) {
    let (painter, tokens) = (ui.painter_at(rect), tokens(ui));
    for row in named_bands(viewport, 1, ROW_PITCH, marked) {
        let (span, heading) = (viewport.band_span(1, row), sheet.row_heading(row, cx));
        let line = Rect::from_x_y_ranges(
            rect.x_range(),
            span.expand(((ROW_PITCH - span.span()) / 2.0).max(0.0)),
        );
        // Zoomed out, a name is taller than its row, and must not hang over the edge.
        let overhang =
            (rect.top() - line.top()).max(0.0) + (rect.bottom() - line.bottom()).min(0.0);
        let line = if span.span() < ROW_PITCH { line.translate(vec2(0.0, overhang)) } else { line };
        let is_viewer = marked.chosen[1] == Some(row);
        if is_viewer || marked.hovered[1] == Some(row) {
            painter.rect_filled(
                line.shrink2(vec2(0.0, 0.5)).with_max_x(line.right() - 3.0),
                4,
                if is_viewer { tokens.viewer } else { tokens.raised },
            );
        }
        let (ink, faint) = if is_viewer {
            (tokens.on_viewer, tokens.on_viewer)
        } else {
            (tokens.text, tokens.muted)
        };
        let mut text = line.shrink2(vec2(8.0, 0.0));
        if heading.detail.len() <= 12 {
            text.max.x = painter
                .text(
                    text.right_center(),
                    Align2::RIGHT_CENTER,
                    plain_line(&heading.detail),
                    theme::regular(10.5),
                    faint,
                )
                .left()
                - 4.0;
        }
        let size = if span.span() < 17.0 { SMALL } else { 12.5 };
        paint_line(&painter, text, &heading.name, theme::regular(size), ink);
        announce(ui, line.intersect(rect), ("row", row), Role::RowHeader, || {
            format!("Row {}", heading.in_full())
        });
    }
}

pub fn paint_columns(
    ui: &Ui,
    rect: Rect,
    viewport: &Viewport,
    sheet: &Sheet,
    cx: &Inspector,
    marked: Marked,
) {
    let (painter, tokens) = (ui.painter_at(rect), tokens(ui));
    let (foot, lean) = (rect.bottom(), vec2(overhang(rect.height()), -rect.height()));
    for column in named_bands(viewport, 0, COLUMN_PITCH, marked) {
        let (span, heading) = (viewport.band_span(0, column), sheet.column_heading(column, cx));
        if !viewport.area.x_range().contains(span.center()) {
            continue;
        }
        let is_chosen = marked.chosen[0] == Some(column);
        if is_chosen || marked.hovered[0] == Some(column) {
            let wide = span.expand(((COLUMN_PITCH - span.span()) / 2.0).max(0.0));
            let (left, right) = (pos2(wide.min, foot), pos2(wide.max, foot));
            let fill = if is_chosen { tokens.selected } else { tokens.raised };
            painter.add(Shape::convex_polygon(
                vec![left, left + lean, right + lean, right],
                fill,
                Stroke::NONE,
            ));
        }
        let name = painter.layout_job(column_name(ui, &heading, rect.height() / LEAN.sin() - 12.0));
        let start = pos2(span.center() + 3.0, foot - 6.0)
            - vec2(LEAN.sin(), LEAN.cos()) * name.size().y / 2.0;
        painter.add(TextShape::new(start, name, tokens.text).with_angle(-LEAN));
        let stub = Rect::from_x_y_ranges(span, foot - 8.0..=foot);
        announce(ui, stub, ("column", column), Role::ColumnHeader, || {
            format!("Column {}", heading.in_full())
        });
    }
}

/// The corner between the two, which says how much the matrix holds.
pub fn paint_corner(ui: &Ui, rect: Rect, sheet: &Sheet) {
    let (rows, columns) = (&sheet.rows, &sheet.columns);
    let describe = |members: usize, noun: &str, bands: usize, band: &str| {
        if members == bands {
            count(members, noun)
        } else {
            format!("{}, {}", count(members, noun), count(bands, band))
        }
    };
    let lines = [
        describe(sheet.members[1], "user", rows.len(), "row"),
        describe(sheet.members[0], "item", columns.len(), "column"),
    ];
    let text = ui.painter().layout(
        lines.join("\n"),
        theme::regular(10.5),
        tokens(ui).muted,
        rect.width() - 8.0,
    );
    ui.painter_at(rect).galley(
        rect.left_bottom() + vec2(8.0, -text.size().y - 5.0),
        text,
        tokens(ui).muted,
    );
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

fn column_name(ui: &Ui, heading: &Heading, length: f32) -> LayoutJob {
    let mut job =
        LayoutJob { wrap: TextWrapping::truncate_at_width(length), ..LayoutJob::default() };
    let has_detail = !heading.is_rolled_up && (1..=7).contains(&heading.detail.len());
    if has_detail {
        job.append(
            &plain_line(&heading.detail),
            0.0,
            TextFormat::simple(FontId::proportional(10.5), tokens(ui).muted),
        );
    }
    // A letter and an ellipsis say nothing, so a short header holds the id or count alone.
    if has_detail && length < 56.0 && (!heading.detail.starts_with('+') || heading.name.len() > 8) {
        return job;
    }
    let name = &heading.name[..heading.name.floor_char_boundary(120)];
    job.append(
        &plain_line(name),
        if has_detail { 4.0 } else { 0.0 },
        TextFormat::simple(theme::regular(11.0), tokens(ui).text),
    );
    job
}
