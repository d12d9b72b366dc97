//! Data: sources, gaps, problems and people.

use egui::{Ui, UiBuilder};

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::widgets;

const GUIDE_WIDTH: f32 = 380.0;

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
        let mut rect = ui.available_rect_before_wrap();
        if matches!(self.front, Pane::Overview | Pane::Import) {
            let edge = rect.left() + GUIDE_WIDTH.min(0.34 * rect.width()).round();
            let builder = UiBuilder::new().id_salt("guide").max_rect(rect.with_max_x(edge));
            panes.import.show_guide(&mut ui.new_child(builder), cx);
            rect.min.x = edge + 8.0;
        }
        let ui = &mut ui.new_child(UiBuilder::new().id_salt("panes").max_rect(rect));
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
