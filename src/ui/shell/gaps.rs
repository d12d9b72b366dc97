//! The top bar's place for what is wrong with the data.

use egui::{Sense, Ui};

use crate::model::Severity;
use crate::support::text::count;
use crate::ui::command::Command;
use crate::ui::panes::Pane;
use crate::ui::session::Session;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon};

/// A count that opens the Data screen. It is laid out from the right, and has room for one pill.
pub fn show(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let problems = session.snapshot().problems();
    if problems.is_empty() {
        return;
    }
    let has_errors = problems.iter().any(|problem| problem.severity == Severity::Error);
    let colour = if has_errors { tokens(ui).danger } else { tokens(ui).warning };
    let label = count(problems.len(), "problem");
    if widgets::pill(ui, Some(Icon::TriangleAlert), &label, colour)
        .interact(Sense::click())
        .clicked()
    {
        commands.push(Command::Show(Pane::Problems));
    }
}
