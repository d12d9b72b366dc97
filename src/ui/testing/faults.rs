//! Faults by checks: a row with no mark is a fault that nothing would catch.

use egui::{Label, Rect, Response, ScrollArea, Ui, pos2, vec2};

use super::checks::has_written_checks;
use super::layout::{at_right, column};
use crate::lab::Fault;
use crate::lab::grid::{Grid, GridRow};
use crate::support::text::{count, plain_line, some_of, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::{self, BODY, HEADING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, muted, paint_line, strong};
use crate::workspace::probe::{CatchFaults, Checks};

const ROW: f32 = 28.0;
const CELL: f32 = 14.0;
const ACCOUNT: f32 = 300.0;

#[derive(Default)]
pub struct FaultsPane {
    generates: bool,
    chosen: usize,
    grid: Asking<CatchFaults>,
}

impl FaultsPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let has_checks = self.generates || has_written_checks(cx.snapshot.kb());
        if has_checks {
            let checks = Checks::of(cx.world(), self.generates).retrieving(cx.retrieval);
            self.grid.ask(ui.ctx(), CatchFaults(checks));
        } else {
            self.grid = Asking::default();
        }
        ui.horizontal(|ui| {
            let summary = self.grid.status().ready().map(Grid::summary);
            let summary =
                summary.unwrap_or_else(|| "Which faults would these checks catch?".into());
            ui.label(strong(summary).font(theme::semibold(HEADING)));
            if self.grid.pending().is_some() {
                widgets::ready(ui, self.grid.status());
            }
            at_right(ui, |ui| {
                widgets::checkbox(ui, &mut self.generates, "With generated probes");
                if self.grid.pending().is_some()
                    && widgets::button(ui, Icon::Square, "Cancel").clicked()
                {
                    self.grid.cancel();
                }
            });
        });
        if !has_checks {
            ui.horizontal(|ui| {
                ui.label(muted("There are no probes yet, so no fault has been tried."));
                if widgets::primary_button(ui, Icon::Sparkles, "Generate probes").clicked() {
                    self.generates = true;
                }
            });
        } else if self.grid.pending().is_none() {
            // A failure is as wide as the pane, so it has a row of its own.
            widgets::ready(ui, self.grid.status());
        }
        // The faults can be read while the checks run.
        let grid = self.grid.status().ready();
        if grid.is_some_and(|grid| grid.probes.is_empty()) {
            let hint = "Only a check that passes with no fault on can catch one. Try the generated probes.";
            return widgets::empty_state(ui, Icon::Grid3x3, "There are no passing checks", hint);
        }
        if let Some(grid) = grid.filter(|grid| !grid.unusable.is_empty()) {
            let left_out = some_of(&grid.unusable, 5);
            ui.label(muted(format!("Left out, for not passing when safe: {left_out}")));
        }
        ui.horizontal_top(|ui| {
            column(ui, ui.available_width() - ACCOUNT - 24.0, |ui| {
                widgets::rows(ui, "faults", ROW, Fault::ALL.len(), |ui, at| {
                    if row(ui, grid, at, at == self.chosen).clicked() {
                        self.chosen = at;
                    }
                });
            });
            ui.separator();
            column(ui, ui.available_width(), |ui| {
                let area = ScrollArea::vertical().id_salt("account");
                let row = grid.map(|grid| &grid.faults[self.chosen]);
                area.show(ui, |ui| account(ui, cx, Fault::ALL[self.chosen], row));
            });
        });
    }
}

fn row(ui: &mut Ui, grid: Option<&Grid>, at: usize, is_chosen: bool) -> Response {
    let (account, tokens) = (Fault::ALL[at].account(), tokens(ui));
    let caught = grid.map(|grid| grid.faults[at].caught_by.len());
    let by = caught.map(|caught| format!(": caught by {}", count(caught, "check")));
    let name = format!("{}{}", account.title, by.unwrap_or_default());
    let (response, rect) = widgets::list_row(ui, ROW, is_chosen, &name);
    let (outcome, colour) = match caught {
        None => ("Not tried yet".into(), tokens.muted),
        Some(0) => ("Missed".into(), tokens.danger),
        Some(caught) => (format!("Caught by {}", thousands(caught)), tokens.good),
    };
    let mut left = rect.left();
    for (text, width, font, colour) in [
        (account.stage.label(), 64.0, theme::regular(SMALL), tokens.muted),
        (account.title, 196.0, theme::regular(BODY), tokens.text),
        (outcome.as_str(), 100.0, theme::semibold(SMALL), colour),
    ] {
        paint_line(
            ui.painter(),
            rect.with_min_x(left).with_max_x(left + width),
            text,
            font,
            colour,
        );
        left += width;
    }
    let Some((grid, row)) = grid.map(|grid| (grid, &grid.faults[at])) else { return response };
    let step = ((rect.right() - left) / row.cells.len() as f32).clamp(0.0, CELL + 8.0);
    let (top, is_roomy) = (rect.center().y - CELL / 2.0, step >= 5.0);
    if !is_roomy {
        let strip = Rect::from_min_size(pos2(left, top), vec2(step * row.cells.len() as f32, CELL));
        ui.painter().rect_filled(strip, 2, tokens.border.gamma_multiply(0.6));
    }
    for (at, &caught) in row.cells.iter().enumerate().filter(|&(_, &caught)| caught || is_roomy) {
        let size = vec2(if is_roomy { step - 2.0 } else { step.max(1.5) }, CELL);
        let fill = if caught { tokens.accent } else { tokens.border.gamma_multiply(0.6) };
        let cell = Rect::from_min_size(pos2(left + step * at as f32, top), size);
        ui.painter().rect_filled(cell, if is_roomy { 2 } else { 0 }, fill);
    }
    let pointed = response.hover_pos().filter(|pointer| pointer.x >= left);
    let pointed = pointed.map(|pointer| ((pointer.x - left) / step) as usize);
    match pointed.and_then(|at| grid.probes.get(at).zip(row.cells.get(at))) {
        Some((id, &caught)) => {
            let outcome = if caught { "catches it" } else { "does not notice" };
            response.on_hover_text_at_pointer(format!("{} {outcome}", plain_line(id)))
        }
        None => response,
    }
}

fn account(ui: &mut Ui, cx: &mut Inspector, fault: Fault, row: Option<&GridRow>) {
    let account = fault.account();
    ui.label(strong(account.title).font(theme::semibold(HEADING)));
    ui.label(account.summary);
    let caught_by = match row.map(|row| row.caught_by.as_slice()) {
        None => "Not tried yet.".into(),
        Some([]) => "Nothing. A system with this fault would pass these checks.".into(),
        Some(checks) => some_of(checks, 6),
    };
    for (title, text) in
        [("Cause", account.cause), ("Cure", account.cure), ("Caught by", &caught_by)]
    {
        ui.add_space(6.0);
        ui.label(caption(title));
        ui.add(Label::new(plain_line(text)).wrap());
    }
    ui.add_space(8.0);
    if cx.faults.contains(&fault) && !cx.are_faults_secret {
        if widgets::button(ui, Icon::ShieldCheck, "Switch this fault off").clicked() {
            cx.commands.push(Command::SetFaults(Default::default()));
        }
    } else if widgets::button(ui, Icon::Bug, "Switch this fault on").clicked() {
        cx.commands.push(Command::SetFaults([fault].into()));
    }
}
