//! Faults by probes: a row with no mark is a fault that nothing would catch.

use egui::{Rect, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use super::faults::Switches;
use crate::lab::grid::{Grid, GridRow};
use crate::support::text::{count, plain_line, some_of, thousands};
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, caption, muted, strong};
use crate::workspace::probe::{CatchFaults, Checks};

const ROW: f32 = 20.0;

#[derive(Default)]
pub struct GridView {
    generates: bool,
    grid: Asking<CatchFaults>,
}

impl GridView {
    pub fn controls(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.generates, "With generated probes");
        if self.grid.pending().is_some() && widgets::button(ui, Icon::Square, "Cancel").clicked() {
            self.grid.cancel();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, switches: &mut Switches) {
        let status = self.grid.ask(ui.ctx(), CatchFaults(Checks::of(cx.world(), self.generates)));
        let grid = match widgets::ready(ui, status) {
            Some(grid) if !grid.probes.is_empty() => grid,
            Some(_) => {
                let hint = "Only a probe that passes on the safe pipeline can catch a fault. Try the generated ones.";
                return widgets::empty_state(
                    ui,
                    Icon::Grid3x3,
                    "There are no passing probes",
                    hint,
                );
            }

            None => return,
        };
        ui.label(strong(grid.summary()));
        if !grid.unusable.is_empty() {
            ui.label(muted(format!(
                "Left out, for not passing when safe: {}",
                some_of(&grid.unusable, 5)
            )));
        }
        ui.spacing_mut().interact_size.y = ROW;
        let width = (ui.available_width() - 380.0).max(100.0);
        ScrollArea::vertical().id_salt("grid").auto_shrink(false).show(ui, |ui| {
            egui::Grid::new("faults").min_row_height(ROW).spacing([14.0, 3.0]).show(ui, |ui| {
                for title in
                    ["Fault", "Caught by", "One column for each probe; a mark is a failure"]
                {
                    ui.label(caption(title));
                }
                ui.end_row();
                for row in &grid.faults {
                    switches.checkbox(ui, row.fault);
                    match row.caught_by.len() {
                        0 => widgets::pill(
                            ui,
                            Some(Icon::TriangleAlert),
                            "Missed",
                            tokens(ui).danger,
                        ),
                        caught => widgets::pill(
                            ui,
                            Some(Icon::Check),
                            &thousands(caught),
                            tokens(ui).good,
                        ),
                    };
                    cells(ui, grid, row, width);
                    ui.end_row();
                }
            });
        });
    }
}

fn cells(ui: &mut Ui, grid: &Grid, row: &GridRow, room: f32) {
    let step = (room / row.cells.len() as f32).min(ROW + 3.0);
    let (rect, response) =
        ui.allocate_exact_size(vec2(step * row.cells.len() as f32, ROW), Sense::hover());
    let name =
        || format!("{}: caught by {}", row.fault.name(), count(row.caught_by.len(), "probe"));
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, name()));
    let (tokens, is_roomy) = (tokens(ui), step >= 6.0);
    if !is_roomy {
        ui.painter().rect_filled(rect, 2, tokens.raised);
    }
    for (at, &caught) in row.cells.iter().enumerate().filter(|&(_, &caught)| caught || is_roomy) {
        let size = vec2(if is_roomy { step - 3.0 } else { step.max(1.5) }, ROW);
        let cell = Rect::from_min_size(pos2(rect.left() + step * at as f32, rect.top()), size);
        ui.painter().rect_filled(
            cell,
            if is_roomy { 3 } else { 0 },
            if caught { tokens.accent } else { tokens.raised },
        );
    }
    let pointed = response.hover_pos().map(|pointer| ((pointer.x - rect.left()) / step) as usize);
    if let Some((id, &caught)) = pointed.and_then(|at| grid.probes.get(at).zip(row.cells.get(at))) {
        let outcome = if caught { "catches it" } else { "does not notice" };
        response.on_hover_text_at_pointer(format!("{} {outcome}", plain_line(id)));
    }
}
