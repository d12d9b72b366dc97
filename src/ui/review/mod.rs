//! The Review pane, the Changes pane, and the what-if section of Why.

mod changes;
mod detail;
mod drift;
mod edits;
mod findings;
mod flips;
mod forms;
mod outcome;
mod parts;
#[cfg(test)]
mod tests;

use egui::Ui;

use super::context::Inspector;
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {
    findings: findings::FindingsPane,
    changes: changes::ChangesPane,
    flips: flips::FlipsSection,
}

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
