//! What screens are built from: surfaces, headers, tabs, named regions and dividers.

use egui::{
    Align, Align2, CursorIcon, Id, Layout, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui,
    UiBuilder, WidgetInfo, vec2,
};

use crate::ui::theme::{self, BODY, PADDING, tokens};

/// The height of the row of tabs and tools at the top of a surface.
pub const HEADER: f32 = 38.0;
const GAP: f32 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    LeftRight,
    TopBottom,
}

/// Paints the card that a screen's content sits on.
pub fn surface(ui: &Ui, rect: Rect) {
    let tokens = tokens(ui);
    ui.painter().rect(rect, 8, tokens.surface, Stroke::new(1.0, tokens.border), StrokeKind::Inside);
}

/// A row of tabs and tools across the top of `rect`, over a rule. Returns what is left below.
pub fn header(ui: &mut Ui, rect: Rect, id: &str, contents: impl FnOnce(&mut Ui)) -> Rect {
    let (row, body) = rect.split_top_bottom_at_y(rect.top() + HEADER);
    if body.height() > 2.0 {
        let rule = Stroke::new(1.0, tokens(ui).border);
        ui.painter().hline(rect.shrink(1.0).x_range(), row.bottom() - 0.5, rule);
    }
    let builder = UiBuilder::new().id_salt(("header", id)).max_rect(row.shrink2(vec2(6.0, 0.0)));
    let ui = &mut ui.new_child(builder.layout(Layout::left_to_right(Align::Center)));
    ui.spacing_mut().item_spacing.x = 4.0;
    contents(ui);
    body
}

/// Padded and clipped content, named "`title` pane" for screen readers and `pane_text` in tests.
pub fn region<R>(ui: &mut Ui, rect: Rect, title: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let builder = UiBuilder::new()
        .scope_id(Id::unique(("pane", title)))
        .max_rect(rect.shrink2(vec2(PADDING.into(), 8.0)))
        .layout(Layout::top_down(Align::Min))
        .accessibility_role(Role::TabPanel)
        .accessibility_label(format!("{title} pane"));
    let ui = &mut ui.new_child(builder);
    ui.shrink_clip_rect(rect.shrink(1.0));
    contents(ui)
}

/// A surface that fills `ui`, with a tab for each of `tabs` and the one in `front` as its region.
pub fn tabbed<T: Copy + PartialEq>(
    ui: &mut Ui,
    front: &mut T,
    tabs: &[(T, &str)],
    contents: impl FnOnce(&mut Ui, T),
) {
    let rect = ui.available_rect_before_wrap();
    surface(ui, rect);
    let (shown, title) = *tabs.iter().find(|(one, _)| one == front).unwrap_or(&tabs[0]);
    let body = header(ui, rect, tabs[0].1, |ui| {
        for &(one, title) in tabs {
            if tab(ui, title, one == shown).clicked() {
                *front = one;
                ui.ctx().request_repaint();
            }
        }
    });
    region(ui, body, title, |ui| contents(ui, shown));
}

/// One tab of a [`header`].
pub fn tab(ui: &mut Ui, title: &str, is_front: bool) -> Response {
    let (tokens, font) = (tokens(ui), theme::semibold(BODY));
    let width = ui.painter().layout_no_wrap(title.into(), font.clone(), tokens.text).size().x;
    let (rect, response) = ui.allocate_exact_size(vec2(width + 14.0, HEADER), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_front, title));
    let ink = if is_front || response.hovered() { tokens.text } else { tokens.muted };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, title, font, ink);
    if is_front {
        let line = rect.with_min_y(rect.bottom() - 2.0).shrink2(vec2(6.0, 0.0));
        ui.painter().rect_filled(line, 1, tokens.accent);
    }
    if response.has_focus() {
        let ring = Stroke::new(1.0, tokens.accent);
        ui.painter().rect_stroke(rect.shrink2(vec2(0.0, 6.0)), 4, ring, StrokeKind::Inside);
    }
    response
}

/// Cuts `rect` in two at `share`, with a divider that can be dragged.
pub fn split(ui: &Ui, name: &str, rect: Rect, cut: Cut, share: &mut f32) -> (Rect, Rect) {
    let axis = usize::from(cut == Cut::TopBottom);
    *share = share.clamp(0.15, 0.85);
    let at = (rect.min[axis] + rect.size()[axis] * *share).round();
    let (mut first, mut divider, mut second) = (rect, rect, rect);
    (first.max[axis], second.min[axis]) = (at - GAP / 2.0, at + GAP / 2.0);
    (divider.min[axis], divider.max[axis]) = (first.max[axis], second.min[axis]);
    let cursor = if axis == 0 { CursorIcon::ResizeHorizontal } else { CursorIcon::ResizeVertical };
    let response = ui
        .interact(divider, ui.make_persistent_id(name), Sense::DRAG)
        .on_hover_and_drag_cursor(cursor);
    response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, name));
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
        *share = (pointer[axis] - rect.min[axis]) / rect.size()[axis];
    }
    (first, second)
}
