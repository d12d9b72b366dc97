//! The parts of the Test screen. Explore's Replay drawer shows the same checks.

mod audit;
mod by_hand;
mod case;
mod checks;
mod connection;
mod detail;
mod faults;
mod form;
mod layout;
mod results;
mod scorecard;
mod stages;
mod summary;
mod system;
mod timeline;
mod wording;

#[cfg(test)]
mod tests;

use egui::Ui;

use super::command::Command;
use super::context::Inspector;
use super::job::Asking;
use crate::model::{ItemIx, UserIx};
use crate::workspace::lab::PinCell;

#[derive(Default)]
pub struct Panes {
    pub checks: checks::ChecksPane,
    pub faults: faults::FaultsPane,
    pub scorecard: scorecard::ScorecardPane,
    pub audit: audit::AuditPane,
    system: system::System,
    pinning: Asking<PinCell>,
}

impl Panes {
    pub fn system(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        ui.horizontal(|ui| self.system.controls(ui, cx));
        self.system.show(ui, cx);
    }

    pub fn pin(&mut self, ctx: &egui::Context, cx: &Inspector, user: UserIx, item: ItemIx) {
        let folder = cx.location.and_then(|location| location.path()).map(Into::into);
        self.pinning.submit(ctx, PinCell { world: cx.world(), user, item, folder });
    }

    /// How the last pin went, once.
    pub fn pinned(&mut self) -> Option<Command> {
        Some(Command::Notify(match self.pinning.take()?.1 {
            Ok(pinned) => format!("Pinned in {}.", pinned.file),
            Err(stopped) => stopped.to_string(),
        }))
    }
}
