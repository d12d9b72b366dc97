//! The Review pane, the Changes pane, and the what-if section of Why.

mod changes;
mod detail;
mod drift;
mod edits;
mod findings;
mod flips;
mod forms;
mod outcome;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use egui::{Align, Label, Layout, Rect, Ui, UiBuilder, WidgetText, vec2};

use super::command::Command;
use super::context::Inspector;
use super::job::Job;
use super::theme::{CONTROL, tokens};
use super::widgets::{self, Icon};
use crate::model::{ItemIx, Name, UserIx};
use crate::review::settings_file::beside;
use crate::sources::ReadError;
use crate::support::Cancelled;
use crate::view::World;
use crate::workspace::Location;

#[derive(Default)]
pub struct Panes {
    findings: findings::FindingsPane,
    changes: changes::ChangesPane,
    flips: flips::FlipsSection,
}

/// Work that writes a file, and ends in a sentence either way.
type Saving = Job<(), Result<String, String>>;

impl Panes {
    pub fn findings(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.findings.show(ui, cx);
    }

    pub fn changes(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.changes.show(ui, cx);
    }

    /// The foot of Why: edits that would flip this cell.
    pub fn what_if(&mut self, ui: &mut Ui, cx: &mut Inspector, user: UserIx, item: ItemIx) {
        self.flips.show(ui, cx, user, item);
    }
}

fn moment(cx: &Inspector) -> World {
    World::new(cx.snapshot.clone(), cx.now)
}

/// Where a file of this kind goes by default, if the knowledge base is on disk.
fn own_file(cx: &Inspector, what: &str) -> Option<PathBuf> {
    Some(beside(cx.location.and_then(Location::path)?, what))
}

/// A file that cannot be read is a result to show; only cancelling stops a job.
fn readable<T>(result: Result<T, ReadError>) -> Result<Result<T, String>, Cancelled> {
    match result {
        Err(ReadError::Cancelled(cancelled)) => Err(cancelled),
        other => Ok(other.map_err(|error| error.to_string())),
    }
}

/// Opens Why for a cell, if the snapshot has it.
fn select_cell(cx: &mut Inspector, user: &Name, item: &Name) {
    let kb = cx.snapshot.kb();
    let cell = kb.user_by_id(user).zip(kb.item_by_id(item));
    cx.commands.push(cell.map_or_else(
        || Command::Notify("That cell is not in this knowledge base.".into()),
        |(user, item)| Command::SelectCell(user, item),
    ));
}

/// One row: `end` is laid out from the right, and `start` gets the room that is left.
fn toolbar<T>(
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
fn halves(ui: &mut Ui, left_share: f32) -> [Ui; 2] {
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

fn one_line(ui: &mut Ui, text: impl Into<WidgetText>) {
    ui.add(Label::new(text).truncate());
}

fn show_failure(ui: &mut Ui, message: &str) {
    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, message);
}

/// Shows how saving goes. Returns true once, when it has succeeded.
fn show_saving(ui: &mut Ui, cx: &mut Inspector, saving: &mut Saving) -> bool {
    match widgets::ready(ui, saving.status()) {
        Some(Ok(done)) => {
            cx.commands.push(Command::Notify(done.clone()));
            *saving = Job::default();
            true
        }
        Some(Err(failure)) => {
            show_failure(ui, failure);
            false
        }
        None => false,
    }
}

fn is_entered(field: &egui::Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}
