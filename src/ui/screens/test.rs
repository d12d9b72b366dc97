//! Test: probes, injections and scenarios, the faults, your own system and the audit.

use egui::Ui;

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::widgets;

pub struct Test {
    front: Pane,
}

impl Default for Test {
    fn default() -> Self {
        Self { front: Pane::Lab }
    }
}

impl Test {
    /// Brings one of this screen's panes into sight.
    pub fn open(&mut self, pane: Pane) {
        self.front = pane;
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
        let tabs = [Pane::Lab, Pane::Scenarios, Pane::Audit].map(|pane| (pane, pane.title()));
        widgets::tabbed(ui, &mut self.front, &tabs, |ui, pane| match pane {
            Pane::Scenarios => panes.ask.scenarios(ui, cx),
            Pane::Audit => panes.ask.audit(ui, cx),
            _ => panes.lab.switched(cx, |lab, cx| lab.lab(ui, cx)),
        });
    }
}
