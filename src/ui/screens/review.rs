//! Review: exposure, findings, what-if, differences and the report.

use egui::Ui;

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::widgets;

pub struct Review {
    front: Pane,
}

impl Default for Review {
    fn default() -> Self {
        Self { front: Pane::Review }
    }
}

impl Review {
    /// Brings one of this screen's panes into sight.
    pub fn open(&mut self, pane: Pane) {
        self.front = pane;
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
        let tabs = [Pane::Review, Pane::Changes].map(|pane| (pane, pane.title()));
        widgets::tabbed(ui, &mut self.front, &tabs, |ui, pane| match pane {
            Pane::Changes => panes.review.changes(ui, cx),
            _ => panes.review.findings(ui, cx),
        });
    }
}
