//! Long lists, of which only the rows in sight are drawn.

use egui::{
    Key, Modifiers, Rect, Response, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, WidgetInfo,
    vec2,
};

use super::controls::search_field;
use super::labels::{muted, paint_line};
use crate::support::text::plain_line;
use crate::ui::theme::{self, BODY, CONTROL, SMALL, tokens};

/// The state of a [`chooser`]: what is typed, and which match the keys are on.
#[derive(Default)]
pub struct ChooserState {
    pub filter: String,
    pub cursor: usize,
}

/// `count` rows of one `height`, filling the space that is left.
pub fn rows(ui: &mut Ui, id: &str, height: f32, count: usize, mut row: impl FnMut(&mut Ui, usize)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().id_salt(id).auto_shrink(false).show_rows(
            ui,
            height,
            count,
            |ui, range| {
                range.for_each(|at| row(ui, at));
            },
        );
    });
}

/// A clickable row named `name`. Returns it and the rectangle to paint its content in.
pub fn list_row(ui: &mut Ui, height: f32, selected: bool, name: &str) -> (Response, Rect) {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, plain_line(name)));
    let tokens = tokens(ui);
    if selected || response.hovered() {
        ui.painter().rect_filled(rect, 4, if selected { tokens.selected } else { tokens.raised });
    }
    if response.has_focus() {
        ui.painter().rect_stroke(rect, 4, Stroke::new(1.0, tokens.accent), StrokeKind::Inside);
    }
    (response, rect.shrink2(vec2(8.0, 0.0)))
}

/// A filter box over a list, for mouse and keys. `matches` holds what fits `choice.filter`, and
/// `describe` gives an entry's label and detail. Returns the entry that was chosen.
pub fn chooser<'a, T>(
    ui: &mut Ui,
    hint: &str,
    choice: &mut ChooserState,
    matches: &'a [T],
    describe: impl Fn(&T) -> (String, String),
) -> Option<&'a T> {
    growing_chooser(ui, hint, choice, matches, true, describe)
}

/// A [`chooser`] whose matches come from a job. Enter waits until they are complete.
pub fn growing_chooser<'a, T>(
    ui: &mut Ui,
    hint: &str,
    choice: &mut ChooserState,
    matches: &'a [T],
    is_complete: bool,
    describe: impl Fn(&T) -> (String, String),
) -> Option<&'a T> {
    const IN_SIGHT: f32 = 12.0;
    let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
    let (down, up, enter) = (presses(Key::ArrowDown), presses(Key::ArrowUp), presses(Key::Enter));
    let last = if is_complete { matches.len().saturating_sub(1) } else { usize::MAX };
    choice.cursor = (choice.cursor + down).saturating_sub(up).min(last);
    let filter = search_field(ui, &mut choice.filter, hint, f32::INFINITY);
    let is_new = !filter.has_focus();
    if is_new {
        filter.request_focus();
    }
    if filter.changed() {
        choice.cursor = 0;
        ui.ctx().request_repaint();
    }
    if matches.is_empty() && is_complete {
        ui.label(muted("Nothing matches."));
    }
    let mut chosen = None;
    if filter.changed() || !is_complete {
        // `matches` is behind the typing, so Enter waits for it.
        if enter > 0 {
            ui.data_mut(|data| data.insert_temp(filter.id, true));
        }
    } else if enter > 0 || ui.data_mut(|data| data.remove_temp(filter.id)) == Some(true) {
        chosen = matches.get(choice.cursor);
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let height = CONTROL * IN_SIGHT.min(matches.len() as f32);
    let mut area = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
    if down + up > 0 || filter.changed() || is_new {
        area =
            area.vertical_scroll_offset((choice.cursor as f32 - IN_SIGHT / 2.0).max(0.0) * CONTROL);
    }
    area.show_rows(ui, CONTROL, matches.len(), |ui, range| {
        for at in range {
            let (label, detail) = describe(&matches[at]);
            let (response, rect) = list_row(ui, CONTROL, at == choice.cursor, &label);
            let width =
                paint_line(ui.painter(), rect, &label, theme::regular(BODY), tokens(ui).text);
            paint_line(
                ui.painter(),
                rect.with_min_x(rect.left() + (width + 10.0).max(rect.width() * 0.36)),
                &detail,
                theme::regular(SMALL),
                tokens(ui).muted,
            );
            if response.clicked() {
                chosen = Some(&matches[at]);
            }
        }
    });
    chosen
}
