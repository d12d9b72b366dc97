//! What the Review screen is built from.

use egui::{Align, Align2, Color32, Label, Layout, Rect, Ui, UiBuilder, WidgetText, vec2};

use crate::model::Name;
use crate::support::text::{count, plain_line, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::panes::Screen;
use crate::ui::theme::{self, CONTROL, SMALL, tokens};
use crate::ui::widgets::{self, Icon};
use crate::workspace::Request;

/// Draws the job's progress or failure, and hands over its output once.
pub fn finished<R: Request>(ui: &mut Ui, job: &mut Asking<R>) -> Option<(R, R::Output)> {
    widgets::ready(ui, job.status())?;
    ui.ctx().request_repaint();
    job.take().and_then(|(request, output)| Some((request, output.ok()?)))
}

/// The request's output. Until it is there, draws the progress or the failure, with a way out.
pub fn answer<'a, R: Request>(
    ui: &mut Ui,
    job: &'a mut Asking<R>,
    request: R,
) -> Option<&'a R::Output> {
    let status = job.ask(ui.ctx(), request);
    let is_working = matches!(status, Status::Working(_));
    if widgets::ready(ui, status).is_some() {
        return job.status().ready();
    }
    if is_working && widgets::button(ui, Icon::X, "Cancel the review").clicked() {
        job.cancel();
    } else if !is_working && widgets::button(ui, Icon::RefreshCw, "Review again").clicked() {
        *job = Asking::default();
    }
    None
}

/// The answer in a sentence, and whatever makes it less than the whole truth about the files.
pub fn headline(ui: &mut Ui, sentence: &str, open_gaps: usize, cx: &mut Inspector) {
    ui.add(Label::new(plain_line(sentence)).wrap());
    if open_gaps > 0 || !cx.edits.is_empty() {
        ui.horizontal(|ui| {
            if !cx.edits.is_empty() {
                widgets::pill(
                    ui,
                    None,
                    &format!("after {}", count(cx.edits.len(), "edit")),
                    tokens(ui).accent,
                )
                .on_hover_text("This follows the what-if edits, not the files.");
            }
            let gaps = format!("{} could hide more", count(open_gaps, "open gap"));
            if open_gaps > 0 && widgets::button(ui, Icon::TriangleAlert, &gaps).clicked() {
                cx.commands.push(Command::Go(Screen::Data));
            }
        });
    }
}

/// A number at the right of `cell`, above a bar for its share of `whole`.
pub fn paint_bar(ui: &Ui, cell: Rect, [part, whole]: [u64; 2], colour: Color32) {
    let (cell, tokens) = (cell.shrink2(vec2(3.0, 4.0)), tokens(ui));
    if part > 0 && whole > 0 {
        let width = (cell.width() * part as f32 / whole as f32).max(3.0);
        ui.painter().rect_filled(cell, 3, colour.gamma_multiply(0.12));
        let bar = cell.with_min_x(cell.right() - width).with_min_y(cell.bottom() - 2.0);
        ui.painter().rect_filled(bar, 1, colour);
    }
    let (text, ink) =
        if part > 0 { (thousands(part), tokens.text) } else { ("–".into(), tokens.muted) };
    ui.painter().text(
        cell.right_center() - vec2(4.0, 0.0),
        Align2::RIGHT_CENTER,
        text,
        theme::regular(SMALL),
        ink,
    );
}

/// Cuts `count` cells of one `width` from the right of `row`. The first is what is left of it.
pub fn cells(row: Rect, count: usize, width: f32) -> Vec<Rect> {
    let start = row.right() - count as f32 * width;
    let cell = |at: usize| {
        row.with_min_x(start + at as f32 * width).with_max_x(start + (at + 1) as f32 * width)
    };
    std::iter::once(row.with_max_x(start)).chain((0..count).map(cell)).collect()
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
