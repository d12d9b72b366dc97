//! Replay, the leak lab and the lessons. They share one set of switched-on faults.

mod faults;
mod form;
mod grid;
mod layout;
mod lessons;
mod replay;
mod results;
mod scorecard;
mod side_by_side;
mod sides;
mod stages;
mod system;

#[cfg(test)]
mod tests;

use egui::Ui;

use super::command::Command;
use super::context::Inspector;
use super::job::Asking;
use super::widgets;
use crate::model::{ItemIx, UserIx};
use crate::workspace::lab::PinCell;
use faults::Switches;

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
    pinning: Asking<PinCell>,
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

    pub fn pin(&mut self, ctx: &egui::Context, cx: &Inspector, user: UserIx, item: ItemIx) {
        let folder = cx.location.and_then(|location| location.path()).map(Into::into);
        self.pinning.submit(ctx, PinCell { world: cx.world(), user, item, folder });
    }

    /// How the last pin went, once.
    pub fn pinned(&mut self) -> Option<Command> {
        Some(Command::Notify(match self.pinning.take()?.1 {
            Ok(pinned) => format!("Added {} to probes.jsonl", pinned.probe.id),
            Err(stopped) => stopped.to_string(),
        }))
    }

    /// Draws with the session's faults as the switches, and hands back any change to them.
    pub fn switched(&mut self, cx: &mut Inspector, draw: impl FnOnce(&mut Self, &mut Inspector)) {
        self.switches = Switches { on: cx.faults.clone(), secret: cx.are_faults_secret };
        draw(self, cx);
        let Switches { on, secret } = &self.switches;
        if (on, *secret) != (cx.faults, cx.are_faults_secret) {
            let set = if *secret { Command::SetSecretFaults } else { Command::SetFaults };
            cx.commands.push(set(on.clone()));
        }
    }
}
