//! Which pane each slot shows, and the dividers between slots.

use egui::{
    Align2, CursorIcon, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};

use crate::ui::panes::{Pane, Slot};
use crate::ui::settings::Splits;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::paint_line;

pub const TAB_HEIGHT: f32 = 32.0;
const GAP: f32 = 8.0;
/// Below this height, the inspector's side has room for only one of its two lower slots.
const ROOM_FOR_THREE: f32 = 580.0;
/// What the matrix needs to name every row of the demo.
const MATRIX_HEIGHT: f32 = 316.0;

pub struct Arrangement {
    /// By slot.
    front: [Pane; Slot::ALL.len()],
    last_used: Pane,
    is_enlarged: bool,
    /// The pane that a visit to the reader covered.
    covered: Option<Pane>,
    /// The lower slot that stays open when there is room for only one.
    open_below: Slot,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    LeftRight,
    TopBottom,
}

impl Default for Arrangement {
    fn default() -> Self {
        Self {
            front: [Pane::Matrix, Pane::Why, Pane::Replay, Pane::Search, Pane::Graph],
            last_used: Pane::Matrix,
            is_enlarged: false,
            covered: None,
            open_below: Slot::Detail,
        }
    }
}

impl Arrangement {
    pub fn front(&self, slot: Slot) -> Pane {
        self.front[slot as usize]
    }

    pub fn last_used(&self) -> Pane {
        self.last_used
    }

    pub fn enlarged(&self) -> Option<Pane> {
        self.is_enlarged.then_some(self.last_used)
    }

    /// Puts `pane` in sight, in place of the enlarged one if there is one.
    pub fn show(&mut self, pane: Pane) {
        self.bring_forward(pane);
        self.last_used = pane;
    }

    /// Puts `pane` at the front of its slot, and leaves an enlarged pane where it is.
    pub fn bring_forward(&mut self, pane: Pane) {
        self.front[pane.slot() as usize] = pane;
        if matches!(pane.slot(), Slot::Detail | Slot::Tests) {
            self.open_below = pane.slot();
        }
    }

    /// Shows `pane` until [`Self::go_back`].
    pub fn visit(&mut self, pane: Pane) {
        let covered = self.enlarged().unwrap_or(self.front(pane.slot()));
        if covered != pane {
            self.covered = Some(covered);
        }
        self.show(pane);
    }

    pub fn go_back(&mut self) {
        if let Some(pane) = self.covered.take() {
            self.show(pane);
        }
    }

    pub fn enlarge(&mut self, pane: Option<Pane>) {
        self.is_enlarged = pane.is_some();
        self.show(pane.unwrap_or(self.last_used));
    }

    pub fn toggle_enlarged(&mut self) {
        self.is_enlarged ^= true;
    }

    /// Shares the inspector's side among its slots. In a short window, one folds down to its tabs.
    pub fn stack(&self, ui: &Ui, side: Rect, splits: &mut Splits) -> [(Slot, Rect); 3] {
        let is_usual = splits.overview == Splits::default().overview;
        let least = if is_usual { (MATRIX_HEIGHT / side.height()).min(0.62) } else { 0.0 };
        let shown = splits.overview.max(least);
        let mut share = shown;
        let (overview, rest) =
            split(ui, "Divider below the matrix", side, Cut::TopBottom, &mut share);
        if share != shown {
            splits.overview = share;
        }
        let (detail, tests) = if side.height() >= ROOM_FOR_THREE {
            split(ui, "Divider below Why", rest, Cut::TopBottom, &mut splits.detail)
        } else {
            let folded = TAB_HEIGHT + 2.0;
            let cut = if self.open_below == Slot::Detail {
                rest.bottom() - folded - GAP
            } else {
                rest.top() + folded
            };
            (rest.with_max_y(cut), rest.with_min_y(cut + GAP))
        };
        [(Slot::Overview, overview), (Slot::Detail, detail), (Slot::Tests, tests)]
    }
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

/// A pane's tab, with a count beside its title if it has one.
pub fn tab(
    ui: &mut Ui,
    pane: Pane,
    is_front: bool,
    count: Option<(String, egui::Color32)>,
) -> Response {
    let tokens = tokens(ui);
    let measure =
        |text: &str, font| ui.painter().layout_no_wrap(text.into(), font, tokens.text).size().x;
    let title_width = measure(pane.title(), theme::semibold(BODY));
    let count_width =
        count.as_ref().map_or(0.0, |(count, _)| measure(count, theme::semibold(SMALL)) + 6.0);
    let (rect, response) =
        ui.allocate_exact_size(vec2(title_width + count_width + 38.0, TAB_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_front, pane.title()));
    let (painter, ink) =
        (ui.painter(), if is_front || response.hovered() { tokens.text } else { tokens.muted });
    let accent = if pane.slot().is_viewers() { tokens.good } else { tokens.accent };
    let icon_ink = if is_front { accent } else { ink };
    painter.text(
        rect.left_center() + vec2(15.0, 0.0),
        Align2::CENTER_CENTER,
        pane.icon().unicode(),
        theme::icon_font(14.0),
        icon_ink,
    );
    let font = if is_front { theme::semibold(BODY) } else { theme::regular(BODY) };
    paint_line(painter, rect.with_min_x(rect.left() + 28.0), pane.title(), font, ink);
    if let Some((count, colour)) = count {
        painter.text(
            rect.right_center() - vec2(10.0, 0.0),
            Align2::RIGHT_CENTER,
            count,
            theme::semibold(SMALL),
            colour,
        );
    }
    if is_front {
        painter.rect_filled(
            rect.with_min_y(rect.bottom() - 2.0).shrink2(vec2(6.0, 0.0)),
            1,
            accent,
        );
    }
    if response.has_focus() {
        painter.rect_stroke(rect.shrink(2.0), 4, Stroke::new(1.0, accent), StrokeKind::Inside);
    }
    response
}
