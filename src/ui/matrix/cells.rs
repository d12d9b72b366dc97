//! Paints the cells in sight: one by one with glyphs while they are legible, else as a texture.

use std::ops::Range;

use egui::{Align2, Color32, Mesh, Painter, Rangef, Rect, Stroke, StrokeKind, Ui, vec2};

use super::picture::change_colour;
use super::viewport::Viewport;
use crate::access::Verdict;
use crate::matrix::Tile;
use crate::review::diff::Counts;
use crate::support::text::{count, thousands};
use crate::ui::theme::{self, Tokens, tokens};
use crate::ui::widgets::Icon;
use crate::workspace::matrix::Tiles;

/// The smallest cell that carries a glyph.
pub const LEGIBLE: f32 = 12.0;
/// The smallest texel, so that a lone cell can be seen.
pub const SMALLEST_MARK: f32 = 1.5;

pub fn paint(ui: &Ui, viewport: &Viewport, picture: &Tiles) {
    let painter = ui.painter_at(viewport.area);
    if viewport.cell().min_elem() >= LEGIBLE
        && picture.grain() == [1, 1]
        && picture.covers(&viewport.in_sight())
    {
        paint_each(&painter, viewport, picture, tokens(ui));
    } else {
        paint_texture(ui, &painter, viewport, picture);
    }
}

pub fn each_cell([columns, rows]: [Range<usize>; 2]) -> impl Iterator<Item = [usize; 2]> {
    rows.flat_map(move |row| columns.clone().map(move |column| [column, row]))
}

/// What a tile holds, in words.
pub fn describe(tile: Tile, change: Option<Counts>) -> String {
    let verdicts: Vec<_> = tile.verdicts.iter().map(Verdict::label).collect();
    let holds = match verdicts[..] {
        [only] => only.to_owned(),
        _ => format!(
            "{} of {} visible ({})",
            thousands(tile.visible),
            count(tile.cells, "cell"),
            verdicts.join(", ")
        ),
    };
    let change = change.unwrap_or_default();
    let changes = [(change.gained, "gained"), (change.lost, "lost"), (change.other, "changed")]
        .into_iter()
        .filter(|&(cells, _)| cells > 0);
    changes.fold(holds, |text, (cells, how)| {
        if tile.cells == 1 {
            format!("{text}, {how}")
        } else {
            format!("{text}, {} {how}", thousands(cells))
        }
    })
}

/// The texture of the whole of `picture`, with texels no smaller than a mark at this size of a band.
pub fn texture_for(ui: &Ui, picture: &Tiles, band: egui::Vec2) -> (egui::TextureHandle, [f64; 2]) {
    let grain = picture.grain();
    let merge = [0, 1].map(|axis| {
        ((SMALLEST_MARK / (band[axis] * grain[axis] as f32)).ceil() as usize).next_power_of_two()
    });
    let texture = picture.texture(ui.ctx(), merge, tokens(ui));
    let bands_across =
        [0, 1].map(|axis| (texture.resolution()[axis] * merge[axis] * grain[axis]) as f64);
    (texture, bands_across)
}

fn paint_texture(ui: &Ui, painter: &Painter, viewport: &Viewport, picture: &Tiles) {
    let (texture, bands_across) = texture_for(ui, picture, viewport.cell());
    let in_sight = viewport.in_sight();
    let shown = [0, 1].map(|axis| {
        in_sight[axis].start.max(picture.bands[axis].start)
            ..in_sight[axis].end.min(picture.bands[axis].end)
    });
    if shown.iter().any(Range::is_empty) {
        return;
    }
    let [u, v] = [0, 1].map(|axis| {
        let at =
            |band: usize| ((band - picture.bands[axis].start) as f64 / bands_across[axis]) as f32;
        Rangef::new(at(shown[axis].start), at(shown[axis].end))
    });
    painter.image(
        texture.id(),
        viewport.rect_of(&shown),
        Rect::from_x_y_ranges(u, v),
        Color32::WHITE,
    );
}

fn paint_each(painter: &Painter, viewport: &Viewport, picture: &Tiles, tokens: &Tokens) {
    let side = viewport.cell().min_elem();
    let glyph = |verdict| {
        let mark = tokens.mark(verdict);
        painter.layout_no_wrap(
            mark.glyph.unicode().into(),
            theme::icon_font((side * 0.6).round()),
            mark.ink,
        )
    };
    let glyphs = Verdict::ALL.map(glyph);
    let (fills, mut mesh) = (painter.add(egui::Shape::Noop), Mesh::default());
    for cell in each_cell(viewport.in_sight()) {
        let (rect, (tile, change)) = (snap(viewport.cell_rect(cell), painter), picture.at(cell));
        let fill = picture.colour(tile, tokens);
        mesh.add_colored_rect(rect, fill);
        let mut verdicts = tile.verdicts.iter().filter(|_| picture.is_wanted(tile));
        match (verdicts.next(), verdicts.next()) {
            // The commonest verdict stays blank, so that the others stand out.
            (None | Some(Verdict::NotGranted), None) => {}
            (Some(only), None) => {
                let glyph = &glyphs[only as usize];
                painter.galley(
                    rect.center() - glyph.size() / 2.0,
                    glyph.clone(),
                    Color32::PLACEHOLDER,
                );
            }
            _ if side >= 20.0 && tile.visible > 0 => {
                let percent = (tile.visible * 100 / tile.cells).min(99);
                let share = if percent == 0 { "<1".to_owned() } else { percent.to_string() };
                painter.text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    share,
                    theme::regular(10.0),
                    theme::ink_on(fill),
                );
            }
            _ => {}
        }
        if let Some(change) = change {
            paint_change(painter, rect, change, tokens);
        }
    }
    painter.set(fills, mesh);
}

/// Whole pixels, with an even gap between cells.
fn snap(rect: Rect, painter: &Painter) -> Rect {
    let rect = egui::emath::GuiRounding::round_to_pixels(rect, painter.pixels_per_point());
    Rect::from_min_max(rect.min + vec2(1.0, 1.0), rect.max)
}

fn paint_change(painter: &Painter, rect: Rect, change: Counts, tokens: &Tokens) {
    let colour = change_colour(change, tokens);
    let sign = match change {
        Counts { gained: 1.., .. } => Icon::Plus,
        Counts { lost: 1.., .. } => Icon::Minus,
        _ => Icon::Asterisk,
    };
    let badge = Rect::from_min_size(rect.min, rect.size().min(vec2(11.0, 11.0)));
    painter.rect_stroke(rect, 0, Stroke::new(2.0, colour), StrokeKind::Inside);
    painter.rect_filled(badge, 0, colour);
    painter.text(
        badge.center(),
        Align2::CENTER_CENTER,
        sign.unicode(),
        theme::icon_font(10.0),
        tokens.surface,
    );
}
