//! The links that a reply followed, from its best hit at the left.

use egui::epaint::CubicBezierShape;
use egui::text::LayoutJob;
use egui::{Align, Color32, Rect, Shape, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::lab::lesson::Paths;
use crate::support::text::plain_line;
use crate::ui::theme::{self, tokens};

/// The height of a box and its margin, in sizes of type.
const ROW: f32 = 3.6;

pub fn least_height(paths: &Paths, size: f32) -> f32 {
    let tallest = (0..=2).map(|distance| column(paths, distance).count()).max();
    tallest.unwrap_or(1) as f32 * ROW * size
}

pub fn paint(ui: &Ui, rect: Rect, paths: &Paths, size: f32) {
    let (tokens, painter) = (tokens(ui), ui.painter());
    let width = rect.width() * 0.28;
    let mut boxes = vec![Rect::NOTHING; paths.stops.len()];
    for distance in 0..=2 {
        let x = rect.left() + width / 2.0 + (rect.width() - width) / 2.0 * distance as f32;
        let row = rect.height() / column(paths, distance).count() as f32;
        for (place, at) in column(paths, distance).enumerate() {
            let centre = pos2(x, rect.top() + row * (place as f32 + 0.5));
            boxes[at] =
                Rect::from_center_size(centre, vec2(width, (row - size * 0.4).min(size * 4.6)));
        }
    }
    for &(from, to) in &paths.links {
        let is_secret = paths.stops[from].is_hidden || paths.stops[to].is_hidden;
        let stroke = if is_secret {
            Stroke::new(2.0, tokens.danger)
        } else {
            Stroke::new(1.5, tokens.muted)
        };
        let (start, end) = (boxes[from].right_center(), boxes[to].left_center());
        let bend = vec2((end.x - start.x) * 0.55, 0.0);
        let points = [start, start + bend, end - bend, end];
        painter.add(CubicBezierShape::from_points_stroke(
            points,
            false,
            Color32::TRANSPARENT,
            stroke,
        ));
    }
    for (stop, &rect) in paths.stops.iter().zip(&boxes) {
        let (fill, ink) = match stop {
            _ if stop.is_hidden => (tokens.field, tokens.danger),
            _ if stop.is_leaked => (tokens.highlight, tokens.text),
            _ if stop.distance == 0 => (tokens.selected, tokens.text),
            _ => (tokens.raised, tokens.text),
        };
        let edge =
            Stroke::new(1.5, if stop.is_leaked { tokens.danger } else { Color32::TRANSPARENT });
        painter.rect(rect, size * 0.5, fill, edge, StrokeKind::Inside);
        let mut title = plain_line(&stop.title).into_owned();
        if stop.is_hidden {
            let corners = [
                rect.left_top(),
                rect.right_top(),
                rect.right_bottom(),
                rect.left_bottom(),
                rect.left_top(),
            ];
            painter.extend(Shape::dashed_line(&corners, Stroke::new(1.5, ink), 5.0, 4.0));
            title.insert_str(0, "Hidden: ");
        }
        let set = |share: f32| {
            let font = theme::regular((size * share).round());
            let rows = (rect.height() / (font.size * 1.25)) as usize;
            let mut job = LayoutJob::simple(title.clone(), font, ink, width - size * 0.6);
            (job.halign, job.wrap.max_rows) = (Align::Center, rows);
            painter.layout_job(job)
        };
        let whole = [1.0, 0.85].into_iter().map(set).find(|text| !text.elided);
        let text = whole.unwrap_or_else(|| set(0.7));
        painter.galley(rect.center() - vec2(0.0, text.size().y / 2.0), text, ink);
    }
}

fn column(paths: &Paths, distance: usize) -> impl Iterator<Item = usize> {
    (0..paths.stops.len()).filter(move |&at| paths.stops[at].distance == distance)
}
