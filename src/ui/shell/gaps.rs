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
    let (gaps, problems) = (session.snapshot().policy().gaps(), session.snapshot().problems());
    let open = gaps.iter().filter(|gap| gap.is_open()).count();
    let assumptions = session.snapshot().kb().assumptions.len();
    let has_errors = problems.iter().any(|problem| problem.severity == Severity::Error);
    let (warning, muted) =
        (if has_errors { tokens(ui).danger } else { tokens(ui).warning }, tokens(ui).muted);
    let (label, icon, colour, pane) = if open > 0 {
        (count(open, "open gap"), Icon::TriangleAlert, warning, Pane::Gaps)
    } else if !problems.is_empty() {
        (count(problems.len(), "problem"), Icon::TriangleAlert, warning, Pane::Problems)
    } else if !gaps.is_empty() {
        (count(gaps.len(), "accepted gap"), Icon::Check, muted, Pane::Gaps)
    } else if assumptions > 0 {
        (count(assumptions, "assumption"), Icon::Info, muted, Pane::Gaps)
    } else {
        return;
    };
    if widgets::pill(ui, Some(icon), &label, colour).interact(Sense::click()).clicked() {
        commands.push(Command::Show(pane));
    }
}
