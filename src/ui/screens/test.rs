//! Test: probes, injections and scenarios, the faults, your own system and the audit.

use egui::{Align, Layout, Ui, UiBuilder, vec2};

use crate::ui::context::Inspector;
use crate::ui::meaning;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::widgets;

#[derive(Default)]
pub struct Test {
    front: Tab,
    wants_scenarios: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Checks,
    Faults,
    Scorecard,
    System,
    Audit,
}

const TABS: [(Tab, &str); 5] = [
    (Tab::Checks, "Checks"),
    (Tab::Faults, "Faults"),
    (Tab::Scorecard, "Scorecard"),
    (Tab::System, "Your system"),
    (Tab::Audit, "Audit"),
];

impl Test {
    /// Brings one of this screen's panes into sight.
    pub fn open(&mut self, pane: Pane) {
        self.wants_scenarios = pane == Pane::Scenarios;
        self.front = match pane {
            Pane::Lab => Tab::Faults,
            Pane::Audit => Tab::Audit,
            _ => Tab::Checks,
        };
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, Panes { lab, ask, .. }: &mut Panes) {
        if std::mem::take(&mut self.wants_scenarios) {
            lab.checks.list_scenarios();
        }
        let header = ui.available_rect_before_wrap();
        let header = header.with_max_y(header.top() + widgets::HEADER).shrink2(vec2(8.0, 0.0));
        widgets::tabbed(ui, &mut self.front, &TABS, |ui, tab| match tab {
            Tab::Checks => lab.checks.show(ui, cx),
            Tab::Faults => lab.faults.show(ui, cx),
            Tab::Scorecard => lab.scorecard.show(ui, cx),
            Tab::System => lab.system(ui, cx),
            Tab::Audit => lab.audit.show(ui, cx, &ask.assistant),
        });
        if matches!(self.front, Tab::Checks | Tab::Faults | Tab::Scorecard) {
            let builder = UiBuilder::new().id_salt("mode").max_rect(header);
            let ui = &mut ui.new_child(builder.layout(Layout::right_to_left(Align::Center)));
            meaning::switch(ui, cx.retrieval, cx.commands);
        }
    }
}
