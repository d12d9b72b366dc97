//! Review: the five questions, then findings, what-if, differences and the report.

use egui::Ui;

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::review::Step;

#[derive(Default)]
pub struct Review {
    step: Step,
}

impl Review {
    /// Brings one of this screen's panes into sight.
    pub fn open(&mut self, pane: Pane) {
        self.step = if pane == Pane::Changes { Step::Changes } else { Step::Findings };
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
        panes.review.show(ui, cx, &mut self.step);
    }
}
