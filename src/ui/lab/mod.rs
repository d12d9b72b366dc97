//! Replay, the leak lab and the lessons. They share one set of switched-on faults.

mod faults;
mod form;
mod grid;
mod lessons;
mod path_row;
mod replay;
mod results;
mod scorecard;
mod side_by_side;
mod sides;
mod stages;
mod system;

#[cfg(test)]
mod tests;

use egui::{Align, Layout, Ui, vec2};

use super::command::Command;
use super::context::Inspector;
use super::theme::CONTROL;
use super::widgets;
use crate::lab::pin::Pin;
use crate::model::{ItemIx, UserIx};
use crate::view::World;
use faults::Switches;

/// Above this height a pane shows every stage at once.
const TALL: f32 = 380.0;

const K: usize = crate::answer::Request::DEFAULT_K;

#[derive(Default)]
pub struct Panes {
    switches: Switches,
    replay: replay::Replay,
    tool: Tool,
    side_by_side: side_by_side::SideBySide,
    grid: grid::GridView,
    system: system::System,
    scorecard: scorecard::ScorecardView,
    lessons: lessons::Lessons,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Tool {
    #[default]
    SideBySide,
    Grid,
    System,
    Scorecard,
}

impl Panes {
    pub fn replay(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.replay.show(ui, cx, &mut self.switches);
    }

    pub fn lab(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let tools = [
            (Tool::SideBySide, "Side by side"),
            (Tool::Grid, "Fault grid"),
            (Tool::System, "Your system"),
            (Tool::Scorecard, "Scorecard"),
        ];
        ui.horizontal(|ui| {
            if widgets::segmented(ui, &mut self.tool, &tools) && self.tool != Tool::SideBySide {
                cx.commands.push(Command::Enlarge(Some(super::panes::Pane::Lab)));
            }
            match self.tool {
                Tool::SideBySide => {
                    self.switches.menu(ui);
                    self.side_by_side.controls(ui, cx, &self.switches);
                }
                Tool::Grid => self.grid.controls(ui),
                Tool::System => self.system.controls(ui, cx),
                Tool::Scorecard => {
                    self.switches.menu(ui);
                    self.scorecard.controls(ui);
                }
            }
        });
        match self.tool {
            Tool::SideBySide => self.side_by_side.show_with_list(ui, cx, &mut self.switches),
            Tool::Grid => self.grid.show(ui, cx, &mut self.switches),
            Tool::System => self.system.show(ui, cx),
            Tool::Scorecard => self.scorecard.show(ui, cx, &self.switches.on),
        }
    }

    pub fn lessons(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.lessons.show(ui, cx, &mut self.switches, &mut self.side_by_side);
    }

    pub fn pin(&mut self, cx: &mut Inspector, user: UserIx, item: ItemIx) {
        let folder = cx.location.and_then(|location| location.path());
        let pinned = Pin::of(&world(cx), user, item).and_then(|pin| match folder {
            Some(folder) => pin.save(folder).map(|_| format!("Added {} to probes.jsonl", pin.id)),
            None => Err(format!("This is not a folder on disk. The probe would be {}", pin.line())),
        });
        cx.commands.push(Command::Notify(pinned.unwrap_or_else(|cause| cause)));
    }

    /// For the banner; empty when the pipeline is safe.
    pub fn active_faults(&self) -> Vec<String> {
        self.switches.titles()
    }

    pub fn clear_faults(&mut self) {
        self.switches = Switches::default();
    }
}

fn world(cx: &Inspector) -> World {
    World::new(cx.snapshot.clone(), cx.now)
}

/// A column of the full height, inside `horizontal_top`.
fn column<R>(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(width.max(CONTROL), ui.available_height());
    let filled = |ui: &mut Ui| {
        ui.set_min_size(size);
        ui.set_max_width(size.x);
        contents(ui)
    };
    ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), filled).inner
}

/// The rest of a toolbar, filled from its right end.
fn at_right(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.with_layout(Layout::right_to_left(Align::Center), contents);
}
