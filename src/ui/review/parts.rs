//! What the Review and Changes panes are built from.

use egui::{Align, Label, Layout, Rect, Ui, UiBuilder, WidgetText, vec2};

use crate::model::Name;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::{CONTROL, tokens};
use crate::ui::widgets::{self, Icon};
use crate::workspace::Request;

/// Draws the job's progress or failure, and hands over its output once.
pub fn finished<R: Request>(ui: &mut Ui, job: &mut Asking<R>) -> Option<(R, R::Output)> {
    widgets::ready(ui, job.status())?;
    ui.ctx().request_repaint();
    job.take().and_then(|(request, output)| Some((request, output.ok()?)))
}

/// Opens Why for a cell, if the snapshot has it.
pub fn select_cell(cx: &mut Inspector, user: &Name, item: &Name) {
    let kb = cx.snapshot.kb();
    let cell = kb.user_by_id(user).zip(kb.item_by_id(item));
    cx.commands.push(cell.map_or_else(
        || Command::Notify("That cell is not in this knowledge base.".into()),
        |(user, item)| Command::SelectCell(user, item),
    ));
}

/// One row: `end` is laid out from the right, and `start` gets the room that is left.
pub fn toolbar<T>(
    ui: &mut Ui,
    state: &mut T,
    end: impl FnOnce(&mut Ui, &mut T),
    start: impl FnOnce(&mut Ui, &mut T),
) {
    let row = vec2(ui.available_width(), CONTROL);
    ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        end(ui, state);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| start(ui, state));
    });
}

/// The rest of the pane as two columns with a rule between them.
pub fn halves(ui: &mut Ui, left_share: f32) -> [Ui; 2] {
    const GUTTER: f32 = 10.0;
    let whole = ui.available_rect_before_wrap();
    let middle = (whole.left() + whole.width() * left_share).round();
    ui.painter().vline(middle, whole.y_range(), (1.0, tokens(ui).border));
    ui.advance_cursor_after_rect(whole);
    let mut half = |name: &str, rect: Rect| {
        ui.new_child(
            UiBuilder::new().id_salt(name).max_rect(rect).layout(Layout::top_down(Align::Min)),
        )
    };
    [
        half("left", whole.with_max_x(middle - GUTTER)),
        half("right", whole.with_min_x(middle + GUTTER)),
    ]
}

pub fn one_line(ui: &mut Ui, text: impl Into<WidgetText>) {
    ui.add(Label::new(text).truncate());
}

pub fn show_failure(ui: &mut Ui, message: &str) {
    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, message);
}

pub fn is_entered(field: &egui::Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}
