//! Teach: a course on how assistants leak. `Command::FillWindow` gives it the whole window.

use egui::Ui;

use crate::ui::context::Inspector;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::widgets;

#[derive(Default)]
pub struct Teach {}

impl Teach {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, panes: &mut Panes) {
        let rect = ui.available_rect_before_wrap();
        widgets::surface(ui, rect);
        widgets::region(ui, rect, Pane::Lessons.title(), |ui| {
            panes.lab.switched(cx, |lab, cx| lab.lessons(ui, cx));
        });
    }
}
