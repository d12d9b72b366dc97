//! The Problems pane: every warning and error, with its file and line.

use egui::{FontId, Ui};

use super::command::Command;
use super::context::Inspector;
use super::panes::Pane;
use super::theme::{self, BODY, CONTROL, tokens};
use super::widgets::{self, Icon, paint_line};
use crate::model::{Problem, Severity};
use crate::support::text::count;

#[derive(Default)]
pub struct ProblemsPane {
    only: Option<Severity>,
    /// The one shown in full.
    opened: Option<usize>,
}

impl ProblemsPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let problems = cx.snapshot.problems();
        if problems.is_empty() {
            return no_problems(ui, cx);
        }
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
        ui.horizontal(|ui| {
            let (errors, warnings) =
                (count(errors, "error"), count(problems.len() - errors, "warning"));
            widgets::segmented(
                ui,
                &mut self.only,
                &[
                    (None, "All"),
                    (Some(Severity::Error), &errors),
                    (Some(Severity::Warning), &warnings),
                ],
            );
            ui.add(
                egui::Label::new(widgets::muted(
                    "Whatever rests on an error is unresolved, and never visible.",
                ))
                .truncate(),
            );
        });
        if let Some(problem) = self.opened.and_then(|at| problems.get(at)) {
            let (icon, colour) = look(ui, problem);
            widgets::notice(ui, icon, colour, &problem.to_string());
        }
        let shown: Vec<_> = (0..problems.len())
            .filter(|&at| self.only.is_none_or(|only| problems[at].severity == only))
            .collect();
        widgets::rows(ui, "problems", CONTROL, shown.len(), |ui, row| {
            let problem = &problems[shown[row]];
            let name = format!("{}: {problem}", problem.severity.name());
            let (response, rect) =
                widgets::list_row(ui, CONTROL, self.opened == Some(shown[row]), &name);
            let ((icon, colour), painter) = (look(ui, problem), ui.painter());
            let (place, message) =
                rect.with_min_x(rect.left() + 22.0).split_left_right_at_x(rect.left() + 190.0);
            paint_line(painter, rect, &icon.unicode().to_string(), theme::icon_font(14.0), colour);
            paint_line(
                painter,
                place,
                &tail(&problem.origin.to_string(), 24),
                FontId::monospace(11.0),
                tokens(ui).muted,
            );
            paint_line(painter, message, &problem.message, theme::regular(BODY), tokens(ui).text);
            if response.clicked() {
                self.opened = Some(shown[row]).filter(|&at| self.opened != Some(at));
            }
        });
    }
}

/// Records without a mistake can still leave gaps, and then this is no all-clear.
fn no_problems(ui: &mut Ui, cx: &mut Inspector) {
    let open = cx.snapshot.policy().gaps().iter().filter(|gap| gap.is_open()).count();
    if open == 0 {
        let hint = match cx.location.and_then(|location| location.path()) {
            Some(_) => "Every record was read. The files reload here when you save them.",
            None => "Every record was read.",
        };
        return widgets::empty_state(ui, Icon::CircleCheck, "No problems", hint);
    }
    let title = format!("No errors or warnings, but {}", count(open, "open gap"));
    let hint = "The files leave part of who can read what unknown.";
    widgets::empty_state(ui, Icon::TriangleAlert, &title, hint);
    ui.vertical_centered(|ui| {
        if widgets::button(ui, Icon::ArrowRight, "Show the gaps").clicked() {
            cx.commands.push(Command::Show(Pane::Gaps));
        }
    });
}

fn look(ui: &Ui, problem: &Problem) -> (Icon, egui::Color32) {
    match problem.severity {
        Severity::Error => (Icon::CircleX, tokens(ui).danger),
        Severity::Warning => (Icon::TriangleAlert, tokens(ui).warning),
    }
}

/// The end of a long path, which holds the file name and the line.
fn tail(text: &str, most: usize) -> String {
    match text.chars().count().checked_sub(most) {
        Some(excess @ 1..) => format!("…{}", text.chars().skip(excess + 1).collect::<String>()),
        _ => text.into(),
    }
}
