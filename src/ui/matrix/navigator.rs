//! Scroll bars and the minimap: where the part in sight lies in the whole.

use egui::{Color32, Rect, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, pos2, vec2};

use super::cells::texture_for;
use super::picture::Inks;
use super::viewport::Viewport;
use crate::ui::theme::tokens;
use crate::workspace::matrix::Tiles;

pub const BAR: f32 = 9.0;
const MINIMAP: egui::Vec2 = vec2(132.0, 84.0);
/// With more than this share in sight, the bars are enough.
const MINIMAP_BELOW: f32 = 0.25;

pub fn scroll_bars(ui: &Ui, viewport: &mut Viewport) {
    let (area, share) = (viewport.area, viewport.share());
    let below = area.with_min_y(area.bottom()).with_max_y(area.bottom() + BAR);
    let beside = area.with_min_x(area.right()).with_max_x(area.right() + BAR);
    for (axis, track, name) in [(0, below, "Scroll the people"), (1, beside, "Scroll the items")] {
        if share.size()[axis] > 0.999 {
            continue;
        }
        let response = ui.interact(track, ui.make_persistent_id(name), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, name));
        let length = track.size()[axis];
        let mut thumb = track.shrink(2.0);
        let (middle, half) = (
            track.min[axis] + share.center()[axis] * length,
            (share.size()[axis] * length / 2.0).max(10.0).min(length / 2.0),
        );
        let middle = middle.max(track.min[axis] + half).min(track.max[axis] - half);
        (thumb.min[axis], thumb.max[axis]) = (middle - half, middle + half);
        let strength = if response.hovered() || response.dragged() { 0.9 } else { 0.45 };
        ui.painter().rect_filled(thumb, 3, tokens(ui).muted.gamma_multiply(strength));
        if let Some(pointer) = response.interact_pointer_pos() {
            viewport.centre_on(axis, (pointer[axis] - track.min[axis]) / length);
            ui.ctx().request_repaint();
        }
    }
}

pub fn minimap(ui: &Ui, viewport: &mut Viewport, whole: &Tiles, inks: Inks) {
    let (share, tokens) = (viewport.share(), tokens(ui));
    // In a short pane it would cover the very cells that it leads to.
    if share.area() > MINIMAP_BELOW
        || share.width() > 0.999
        || viewport.area.height() < MINIMAP.y * 2.5
    {
        return;
    }
    let rect = Rect::from_min_size(viewport.area.max - MINIMAP - vec2(8.0, 8.0), MINIMAP);
    let response = ui.interact(rect, ui.make_persistent_id("minimap"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Minimap"));
    let bands = vec2(viewport.bands[0] as f32, viewport.bands[1] as f32);
    let (texture, across) = texture_for(ui, whole, MINIMAP / bands, inks);
    let used = Rect::from_min_max(
        pos2(0.0, 0.0),
        pos2(bands.x / across[0] as f32, bands.y / across[1] as f32),
    );
    let painter = ui.painter();
    painter.add(ui.visuals().popup_shadow.as_shape(rect, 4));
    painter.rect(
        rect.expand(3.0),
        4,
        tokens.surface,
        Stroke::new(1.0, tokens.border),
        StrokeKind::Outside,
    );
    painter.image(texture.id(), rect, used, Color32::WHITE);
    let frame = Rect::from_center_size(
        rect.lerp_inside(share.center().to_vec2()),
        (share.size() * MINIMAP).max(vec2(4.0, 4.0)),
    );
    painter.rect_stroke(frame, 1, Stroke::new(1.5, tokens.text), StrokeKind::Outside);
    if let Some(pointer) = response.interact_pointer_pos() {
        (0..2).for_each(|axis| {
            viewport.centre_on(axis, (pointer[axis] - rect.min[axis]) / MINIMAP[axis])
        });
        ui.ctx().request_repaint();
    }
}
