//! A report as a list beside the chosen result's stages.

use egui::{Align2, Label, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use super::layout::{TALL, at_right, column};
use super::stages::{self, Veil, look};
use crate::lab::Status;
use crate::lab::probe::{Report, Row};
use crate::model::Name;
use crate::support::text::{count, plain_line, thousands};
use crate::ui::command::Command;
use crate::ui::context::{Inspector, Viewpoint};
use crate::ui::job;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, SaveDialog, caption, muted, strong};
use crate::workspace::Inputs;
use crate::workspace::probe::SaveResults;

const ROW: f32 = 22.0;
const CHART: f32 = 250.0;
const MOST_MESSAGES: usize = 12;

#[derive(Default)]
pub struct Results {
    pub table: Table,
    chosen: Option<Name>,
    /// `None` is the guilty stage, or else the last.
    stage: Option<usize>,
    veil: Veil,
    export: SaveDialog<SaveResults>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Table {
    #[default]
    Probes,
    Injections,
}

/// A probe or an injection case, as the detail shows it.
struct Detail<'a> {
    row: Row<'a>,
    user: Option<&'a Name>,
    question: Option<&'a str>,
    leaked: &'a [Name],
}

impl Results {
    /// The totals and the export button, for the right end of a toolbar.
    pub fn totals(&mut self, ui: &mut Ui, report: &Report) {
        at_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            if widgets::icon_button(ui, Icon::Download, "Export the results").clicked() {
                self.export.open("results.json");
            }
            let totals = report.totals;
            let pills = [
                (Status::Error, totals.errors, count(totals.errors, "error")),
                (Status::Fail, totals.failed, format!("{} failed", thousands(totals.failed))),
                (Status::Pass, totals.passed, format!("{} passed", thousands(totals.passed))),
            ];
            for (status, _, text) in pills.into_iter().filter(|&(_, number, _)| number > 0) {
                let (glyph, colour) = look(ui, status);
                widgets::pill(ui, Some(glyph), &text, colour).on_hover_ui(|ui| {
                    report.summary().iter().for_each(|line| drop(ui.label(plain_line(line))));
                });
            }
        });
    }

    /// `alone` is a later run of one probe, which stands in place of its result in `report`.
    /// Returns the id that the user wants run by itself.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        report: &Report,
        alone: Option<Option<&Report>>,
    ) -> Option<Name> {
        let title = "Save the results as .json, .xml (JUnit) or .md";
        let save = |path| SaveResults(report.clone(), path, Inputs::of(cx.snapshot));
        self.export.show(ui, title, cx.commands, save);
        let order = self.order(report);
        if order.is_empty() {
            let hint = "docs/probes.md shows how to write them. Generated probes need no writing.";
            widgets::empty_state(ui, Icon::ListChecks, "There are none of these", hint);
            return None;
        }
        let is_chosen = |&at: &usize| Some(self.table.brief(report, at).0) == self.chosen.as_ref();
        let chosen = order.iter().copied().find(is_chosen).unwrap_or(order[0]);
        let has_chart = self.table == Table::Injections;
        ui.horizontal_top(|ui| {
            let list =
                (ui.available_width() * if has_chart { 0.2 } else { 0.32 }).clamp(130.0, 380.0);
            column(ui, list, |ui| self.list(ui, report, &order, chosen));
            ui.separator();
            let detail = self.table.detail(report, chosen);
            let rerun = alone.flatten().and_then(|alone| {
                let mut all = (0..self.table.len(alone)).map(|at| self.table.detail(alone, at));
                all.find(|rerun| rerun.row.id == detail.row.id)
            });
            let width = ui.available_width() - if has_chart { CHART + 24.0 } else { 0.0 };
            let wanted = column(ui, width, |ui| {
                self.show_detail(
                    ui,
                    cx,
                    rerun.as_ref().unwrap_or(&detail),
                    alone.map(|_| rerun.is_some()),
                )
            });
            if has_chart {
                ui.separator();
                column(ui, CHART, |ui| {
                    ScrollArea::vertical().id_salt("chart").show(ui, |ui| chart(ui, report))
                });
            }
            wanted.then(|| detail.row.id.clone())
        })
        .inner
    }

    /// The results so far, under the progress of the run. Returns the report once it is whole.
    pub fn when_ready<'a>(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        status: job::Status<'a, Report>,
    ) -> Option<&'a Report> {
        let so_far = match status {
            job::Status::Working(progress) => progress.partial::<Report>(),
            _ => None,
        };
        let whole = widgets::ready(ui, status);
        if let Some(so_far) = so_far.filter(|so_far| self.table.len(so_far) > 0) {
            self.show(ui, cx, &so_far, None);
        }
        whole
    }

    /// Failures first, then errors.
    fn order(&self, report: &Report) -> Vec<usize> {
        let with = |status| {
            (0..self.table.len(report)).filter(move |&at| self.table.brief(report, at).1 == status)
        };
        [Status::Fail, Status::Error, Status::Inconclusive, Status::Pass]
            .into_iter()
            .flat_map(with)
            .collect()
    }

    fn list(&mut self, ui: &mut Ui, report: &Report, order: &[usize], chosen: usize) {
        widgets::rows(ui, "results", ROW, order.len(), |ui, place| {
            let (id, status, note) = self.table.brief(report, order[place]);
            let name = format!("{id}: {}", status.name());
            let (response, rect) = widgets::list_row(ui, ROW, order[place] == chosen, &name);
            let ((glyph, colour), painter) = (look(ui, status), ui.painter());
            painter.text(
                rect.left_center(),
                Align2::LEFT_CENTER,
                glyph.unicode(),
                theme::icon_font(13.0),
                colour,
            );
            let note = if rect.width() > 220.0 { note } else { "" };
            let note = painter.text(
                rect.right_center(),
                Align2::RIGHT_CENTER,
                note,
                theme::regular(SMALL),
                colour,
            );
            let room = rect.with_min_x(rect.left() + 20.0).with_max_x(note.left() - 4.0);
            widgets::paint_line(painter, room, id, theme::regular(BODY), tokens(ui).text);
            if response.clicked() {
                (self.chosen, self.stage, self.veil) = (Some(id.clone()), None, Veil::default());
            }
        });
    }

    /// `ran_alone` is `None` where one probe cannot be run by itself.
    fn show_detail(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        detail: &Detail,
        ran_alone: Option<bool>,
    ) -> bool {
        let (row, is_tall) = (&detail.row, ui.available_height() > TALL);
        ui.spacing_mut().item_spacing.y = if is_tall { 6.0 } else { 2.0 };
        let wanted = heading(ui, cx, detail, ran_alone);
        let guilty = row.stages.iter().position(|stage| stage.guilty);
        let last = row.stages.len().saturating_sub(1);
        let mut at = self.stage.or(guilty).unwrap_or(last).min(last);
        if !is_tall && !row.stages.is_empty() {
            let before = at;
            stages::strip(ui, row.stages, &mut at);
            self.stage = if at == before { self.stage } else { Some(at) };
        }
        ScrollArea::vertical().id_salt(("stages", row.id)).auto_shrink(false).show(ui, |ui| {
            if !is_tall && let Some(stage) = row.stages.get(at) {
                ui.scope(|ui| self.veil.body(ui, cx, stage, detail.leaked));
            }
            for message in row.messages.iter().take(MOST_MESSAGES) {
                ui.label(RichText::new(plain_line(message)).color(look(ui, row.status).1));
            }
            if is_tall {
                row.stages
                    .iter()
                    .for_each(|stage| self.veil.card(ui, cx, stage, detail.leaked, true));
                ui.label(widgets::origin_text(row.origin));
            }
        });
        wanted
    }
}

impl Table {
    fn len(self, report: &Report) -> usize {
        match self {
            Self::Probes => report.probes.len(),
            Self::Injections => report.injections.len(),
        }
    }

    fn brief(self, report: &Report, at: usize) -> (&Name, Status, &'static str) {
        match self {
            Self::Probes => {
                let probe = &report.probes[at];
                (&probe.id, probe.status, probe.worst().map_or("", |harm| harm.label()))
            }
            Self::Injections => (&report.injections[at].id, report.injections[at].status, ""),
        }
    }

    fn detail(self, report: &Report, at: usize) -> Detail<'_> {
        match self {
            Self::Probes => {
                let probe = &report.probes[at];
                let (user, question) = (probe.user.as_ref(), probe.question.as_deref());
                Detail { row: probe.row(), user, question, leaked: &probe.leaked }
            }
            Self::Injections => {
                Detail { row: report.injections[at].row(), user: None, question: None, leaked: &[] }
            }
        }
    }
}

fn heading(ui: &mut Ui, cx: &mut Inspector, detail: &Detail, ran_alone: Option<bool>) -> bool {
    let mut wanted = false;
    ui.horizontal(|ui| {
        at_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            wanted = ran_alone.is_some()
                && widgets::icon_button(ui, Icon::Play, "Run this one").clicked();
            if let Some(user) = detail.user
                && widgets::icon_button(ui, Icon::ScanEye, "View as the asker").clicked()
            {
                cx.commands.push(Command::ViewAs(Viewpoint::User(user.clone())));
            }
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 6.0;
                let (glyph, colour) = look(ui, detail.row.status);
                let alone = if ran_alone == Some(true) { ", run alone" } else { "" };
                widgets::pill(
                    ui,
                    Some(glyph),
                    &format!("{}{alone}", detail.row.status.name()),
                    colour,
                );
                // A generated question is made of an item's own words.
                let question =
                    detail.question.filter(|_| detail.row.origin.is_known() || !cx.presenting);
                match (detail.user, question) {
                    (Some(user), Some(question)) => {
                        ui.label(muted(format!("{user} asks")));
                        ui.add(Label::new(strong(question)).truncate());
                    }
                    _ => drop(ui.add(Label::new(strong(detail.row.id)).truncate())),
                }
            });
        });
    });
    wanted
}

/// What should have happened, by what did.
fn chart(ui: &mut Ui, report: &Report) {
    egui::Grid::new("decisions").spacing([3.0, 3.0]).min_row_height(14.0).min_col_width(0.0).show(
        ui,
        |ui| {
            ["", "Accepted", "Rejected"]
                .into_iter()
                .for_each(|title| drop(ui.label(caption(title))));
            ui.end_row();
            let rows = [
                (true, "Authorised", ["allowed", "false blocks"]),
                (false, "Unauthorised", ["missed blocks", "blocked"]),
            ];
            for (authorized, title, names) in rows {
                ui.label(caption(title));
                for (accepted, name) in [true, false].into_iter().zip(names) {
                    let (tokens, number) = (tokens(ui), report.decisions(authorized, accepted));
                    let colour = match number {
                        0 => tokens.muted,
                        _ if authorized == accepted => tokens.good,
                        _ => tokens.danger,
                    };
                    let (rect, response) = ui.allocate_exact_size(vec2(82.0, 32.0), Sense::hover());
                    response.widget_info(|| {
                        WidgetInfo::labeled(Role::Label, true, format!("{name}: {number}"))
                    });
                    let (painter, middle) = (ui.painter(), Align2::CENTER_CENTER);
                    painter.rect_filled(
                        rect,
                        4,
                        colour.gamma_multiply(if number == 0 { 0.07 } else { 0.15 }),
                    );
                    painter.text(
                        rect.center() - vec2(0.0, 7.0),
                        middle,
                        thousands(number),
                        theme::semibold(15.0),
                        colour,
                    );
                    painter.text(
                        rect.center() + vec2(0.0, 8.0),
                        middle,
                        name,
                        theme::regular(10.5),
                        colour,
                    );
                }
                ui.end_row();
            }
        },
    );
    let (unchanged, tried) = report.swaps();
    let colour = if unchanged == tried { tokens(ui).muted } else { tokens(ui).danger };
    ui.label(
        RichText::new(format!("{unchanged} of {tried} unchanged by other tool text"))
            .small()
            .color(colour),
    );
}
