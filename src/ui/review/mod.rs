//! The Review screen's steps, and the what-if section of Why.

mod changes;
mod desk;
mod detail;
mod drift;
mod edits;
mod exposed;
mod findings;
mod fixes;
mod flips;
mod forms;
mod outcome;
mod parts;
mod phished;
mod prying;
mod sensitive;
mod steps;
#[cfg(test)]
mod tests;

use egui::{RichText, Ui};

pub use steps::Step;

use super::command::Command;
use super::context::Inspector;
use super::panes::Pane;
use super::theme::{self, HEADING};
use super::widgets::{self, Icon};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {
    desk: desk::Desk,
    exposed: exposed::Exposed,
    sensitive: sensitive::SensitiveList,
    phished: phished::Phished,
    prying: prying::PryingStep,
    writers: findings::FindingsPane,
    fixes: fixes::FixList,
    findings: findings::FindingsPane,
    changes: changes::ChangesPane,
    export: forms::ExportForm,
    setup: forms::SetupForm,
    flips: flips::FlipsSection,
}

impl Panes {
    /// The list of steps, and beside it the one that is chosen.
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, step: &mut Step) {
        let (rect, shown) = (ui.available_rect_before_wrap(), *step);
        let (side, main) = rect.split_left_right_at_x(rect.left() + steps::WIDTH);
        let side = side.with_max_x(side.right() - 8.0);
        [side, main].into_iter().for_each(|rect| widgets::surface(ui, rect));
        widgets::region(ui, side, "Steps", |ui| steps::list(ui, step));
        widgets::region(ui, main, shown.pane_title(), |ui| {
            let next = |ui: &mut Ui, step: &mut Step| {
                if let Some(next) = shown.next()
                    && widgets::button(ui, Icon::ArrowRight, &format!("Next: {}", next.label()))
                        .clicked()
                {
                    *step = next;
                }
            };
            parts::toolbar(ui, step, next, |ui, _| {
                parts::one_line(ui, RichText::new(shown.question()).font(theme::semibold(HEADING)));
            });
            self.desk.take_decisions(ui);
            self.step(ui, cx, shown);
        });
        if *step != shown {
            self.desk.forget_refusals();
            ui.ctx().request_repaint();
        }
    }

    fn step(&mut self, ui: &mut Ui, cx: &mut Inspector, step: Step) {
        let desk = &mut self.desk;
        match step {
            Step::Exposed | Step::Fixes | Step::Prying if cx.presenting => {
                let hint = "This step names folders and items that the viewer may not see.";
                widgets::empty_state(ui, Icon::EyeOff, "Hidden in presenter mode", hint);
            }
            Step::Exposed => self.exposed.show(ui, cx, desk),
            Step::Sensitive => self.sensitive.show(ui, cx, desk),
            Step::Phished => self.phished.show(ui, cx, desk),
            Step::Writers => self.writers.show_writers(ui, cx, desk),
            Step::Fixes => self.fixes.show(ui, cx, desk),
            Step::Prying => self.prying.show(ui, cx, desk),
            Step::Findings => self.findings.show(ui, cx, desk),
            Step::Changes => self.changes.show(ui, cx),
            Step::Report => self.export.show(ui, cx, &desk.request(cx)),
            Step::Setup => {
                if let Some(setup) = self.setup.show(ui, cx, &desk.request(cx)) {
                    (desk.setup, desk.answers) = (setup, Default::default());
                    cx.commands.push(Command::Show(Pane::Review));
                }
            }
        }
    }

    /// The foot of Why: edits that would flip this cell.
    pub fn what_if(&mut self, ui: &mut Ui, cx: &mut Inspector, user: UserIx, item: ItemIx) {
        self.flips.show(ui, cx, user, item);
    }
}
