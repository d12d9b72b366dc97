//! Data: sources, gaps, problems and people.

use egui::Ui;

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::widgets;

pub struct Data {
    front: Pane,
}

impl Default for Data {
    fn default() -> Self {
        Self { front: Pane::Overview }
    }
}

impl Data {
    /// Brings one of this screen's panes into sight.
    pub fn open(&mut self, pane: Pane) {
        self.front = pane;
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
        let tabs = [Pane::Overview, Pane::Gaps, Pane::People, Pane::Import, Pane::Problems]
            .map(|pane| (pane, pane.title()));
        widgets::tabbed(ui, &mut self.front, &tabs, |ui, pane| match pane {
            Pane::Overview => panes.inventory.overview(ui, cx),
            Pane::Gaps => panes.gaps.show(ui, cx),
            Pane::People => panes.inventory.people(ui, cx),
            Pane::Problems => panes.problems.show(ui, cx),
            _ => panes.import.show(ui, cx),
        });
    }
}
