//! The mark: a small access matrix with one row in sight.

use egui::{IconData, Rect, Sense, Ui, vec2};

use crate::ui::theme::tokens;

const SVG: &str = include_str!("../../../assets/sightline.svg");

pub fn icon() -> IconData {
    render(128).unwrap_or_default()
}

pub fn show(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(20.0, 20.0), Sense::hover());
    let tokens = tokens(ui);
    for (row, column) in (0..3u8).flat_map(|row| (0..3u8).map(move |column| (row, column))) {
        let cell =
            Rect::from_min_size(rect.min + vec2(column.into(), row.into()) * 7.0, vec2(6.0, 6.0));
        ui.painter().rect_filled(
            cell,
            1.5,
            if row == 1 { tokens.accent } else { tokens.muted.gamma_multiply(0.45) },
        );
    }
}

fn render(side: u32) -> Option<IconData> {
    let tree = resvg::usvg::Tree::from_str(SVG, &Default::default(), &Default::default()).ok()?;
    let mut pixels = resvg::tiny_skia::Pixmap::new(side, side)?;
    let scale = side as f32 / tree.size().width();
    resvg::render(
        &tree,
        resvg::tiny_skia::Transform::from_scale(scale, scale),
        &mut pixels.as_mut(),
    );
    Some(IconData { rgba: pixels.take(), width: side, height: side })
}
