//! Paints the cells in sight: one by one with glyphs while they are legible, else as a texture.

use std::ops::Range;

use egui::emath::GuiRounding;
use egui::{Align2, Color32, Painter, Rangef, Rect, Stroke, StrokeKind, Ui, vec2};

use super::picture::{Inks, change_colour};
use super::viewport::Viewport;
use crate::access::Verdict;
use crate::matrix::Tile;
use crate::review::diff::Counts;
use crate::support::text::{count, thousands};
use crate::ui::theme::{self, TINY, Tokens};
use crate::ui::widgets::Icon;
use crate::workspace::matrix::Tiles;

/// The smallest cell that carries a glyph.
pub const LEGIBLE: f32 = 12.0;
/// The smallest texel, so that a lone cell can be seen.
pub const SMALLEST_MARK: f32 = 1.5;

pub fn paint(ui: &Ui, viewport: &Viewport, picture: &Tiles, inks: Inks) {
    let painter = ui.painter_at(viewport.area);
    if viewport.cell().min_elem() >= LEGIBLE
        && picture.grain() == [1, 1]
        && picture.covers(&viewport.in_sight())
    {
        paint_each(&painter, viewport, picture, inks);
    } else {
        paint_texture(ui, &painter, viewport, picture, inks);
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
            "{} visible, {} of {} ({})",
            percent(tile.share()),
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

/// To one figure below 1%, so that no share reads as zero, and none as all unless it is.
pub fn percent(share: f64) -> String {
    let percent = share * 100.0;
    if percent > 0.0 && percent < 0.95 {
        format!("{percent:.*}%", (-(percent * 1.05).log10().floor()).max(1.0) as usize)
    } else {
        format!("{:.0}%", if share < 1.0 { percent.min(99.0) } else { percent })
    }
}

/// The texture of the whole of `picture`, with texels no smaller than a mark at this size of a band.
pub fn texture_for(
    ui: &Ui,
    picture: &Tiles,
    band: egui::Vec2,
    inks: Inks,
) -> (egui::TextureHandle, [f64; 2]) {
    let grain = picture.grain();
    let merge = [0, 1].map(|axis| {
        ((SMALLEST_MARK / (band[axis] * grain[axis] as f32)).ceil() as usize).next_power_of_two()
    });
    let texture = picture.texture(ui.ctx(), merge, inks);
    let bands_across =
        [0, 1].map(|axis| (texture.resolution()[axis] * merge[axis] * grain[axis]) as f64);
    (texture, bands_across)
}

fn paint_texture(ui: &Ui, painter: &Painter, viewport: &Viewport, picture: &Tiles, inks: Inks) {
    let (texture, bands_across) = texture_for(ui, picture, viewport.cell(), inks);
    let in_sight = viewport.in_sight();
    let shown = [0, 1].map(|axis| {
        in_sight[axis].start.max(picture.extent()[axis].start)
            ..in_sight[axis].end.min(picture.extent()[axis].end)
    });
    if shown.iter().any(Range::is_empty) {
        return;
    }
    let [u, v] = [0, 1].map(|axis| {
        let at = |band: usize| {
            ((band - picture.extent()[axis].start) as f64 / bands_across[axis]) as f32
        };
        Rangef::new(at(shown[axis].start), at(shown[axis].end))
    });
    painter.image(
        texture.id(),
        viewport.rect_of(&shown),
        Rect::from_x_y_ranges(u, v),
        Color32::WHITE,
    );
}

fn paint_each(painter: &Painter, viewport: &Viewport, picture: &Tiles, inks: Inks) {
    let (size, tokens) = (viewport.cell(), inks.tokens);
    let font = theme::icon_font((size.min_elem() * 0.58).round().min(15.0));
    let glyphs = Verdict::ALL.map(|verdict| {
        let mark = inks.mark(verdict);
        painter.layout_no_wrap(mark.glyph.unicode().into(), font.clone(), mark.ink)
    });
    let (gap, corner) = if size.min_elem() >= 18.0 { (2.0, 3) } else { (1.0, 0) };
    for cell in each_cell(viewport.in_sight()) {
        let rect =
            GuiRounding::round_to_pixels(viewport.cell_rect(cell), painter.pixels_per_point());
        let rect = Rect::from_min_max(rect.min + vec2(gap, gap), rect.max);
        let (tile, change) = picture.at(cell);
        let (is_opened, mut fill) = (picture.is_opened(cell), picture.colour(tile, inks));
        if is_opened && tile.visible == 0 {
            fill = fill.lerp_to_gamma(tokens.leak, 0.22);
        }
        painter.rect_filled(rect, corner, fill);
        let mut verdicts = tile.verdicts.iter().filter(|_| picture.is_wanted(tile));
        match (verdicts.next(), verdicts.next()) {
            // The commonest verdict stays blank, so that the others stand out.
            (None | Some(Verdict::NotGranted), None) => {}
            (Some(only), None) => {
                let glyph = &glyphs[only as usize];
                let corner = rect.center() - glyph.size() / 2.0;
                painter.galley(corner, glyph.clone(), Color32::PLACEHOLDER);
            }
            _ if size.x >= 20.0 && size.y >= 16.0 && tile.visible > 0 => {
                let text = percent(tile.share());
                let fits = |text: &&str| text.len() as f32 * 6.2 <= rect.width();
                let bare = text.trim_end_matches('%');
                let forms = [text.as_str(), bare, bare.trim_start_matches('0')];
                let shown =
                    forms.into_iter().skip(usize::from(size.x < 44.0)).find(fits).unwrap_or("·");
                let (font, ink) = (theme::regular(TINY), theme::ink_on(fill));
                painter.text(rect.center(), Align2::CENTER_CENTER, shown, font, ink);
            }
            _ => {}
        }
        // A share must not hide that some of the cells are not known.
        if tile.visible > 0 && tile.verdicts.contains(Verdict::Unresolved) {
            let spot = rect.right_top() + vec2(-5.0, 5.0);
            painter.circle_filled(spot, 2.5, inks.fill(Verdict::Unresolved));
        }
        let unusual = picture.exceeded(cell).map(|_| tokens.unusual);
        if let Some(colour) = is_opened.then_some(tokens.leak).or(unusual) {
            painter.rect_stroke(rect, corner, Stroke::new(gap, colour), StrokeKind::Inside);
        }
        if let Some(change) = change {
            paint_change(painter, rect, change, tokens);
        }
    }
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
