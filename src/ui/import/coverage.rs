//! How much of each source is known, what to fetch, and what was assumed.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, vec2};

use super::choices::WIDEST;
use crate::access::Verdict;
use crate::model::Gap;
use crate::model::import::{ImportReport, Omission, SourceReport};
use crate::support::text::{count, plain_line, thousands};
use crate::ui::theme::{self, BODY, HEADING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, id_text, muted, paint_line};

const ROW: f32 = 40.0;
const LIST_WIDTH: f32 = 230.0;
const SHOWN_REQUESTS: usize = 4;

#[derive(Default)]
pub struct Coverage {
    source: usize,
}

impl Coverage {
    pub fn show(&mut self, ui: &mut Ui, report: &ImportReport, gaps: &[Gap]) {
        self.source = self.source.min(report.sources.len().saturating_sub(1));
        let Some(source) = report.sources.get(self.source) else {
            return widgets::empty_state(
                ui,
                Icon::CircleCheck,
                "Nothing to fetch",
                "This needs no translation, so nothing was assumed.",
            );
        };
        let (height, down) = (ui.available_height(), Layout::top_down(Align::Min));
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(vec2(LIST_WIDTH, height), down, |ui| {
                widgets::rows(ui, "coverage", ROW, report.sources.len(), |ui, at| {
                    if row(ui, &report.sources[at], at == self.source) {
                        self.source = at;
                    }
                });
            });
            ui.add_space(6.0);
            ui.allocate_ui_with_layout(vec2(ui.available_width(), height), down, |ui| {
                ScrollArea::vertical()
                    .id_salt(&source.id)
                    .auto_shrink(false)
                    .show(ui, |ui| detail(ui, source, gaps));
            });
        });
    }
}

fn row(ui: &mut Ui, source: &SourceReport, selected: bool) -> bool {
    let (response, rect) =
        widgets::list_row(ui, ROW, selected, &format!("Coverage of {}", source.title));
    let (painter, tokens) = (ui.painter(), tokens(ui));
    let (text, below) = rect.split_top_bottom_at_y(rect.top() + 26.0);
    let known = source.items - source.unknown_items;
    let figure = match source.items {
        0 => "no items".into(),
        items => format!("{} of {} known", thousands(known), thousands(items)),
    };
    let figure = painter.text(
        text.right_center(),
        egui::Align2::RIGHT_CENTER,
        figure,
        theme::regular(SMALL),
        tokens.muted,
    );
    paint_line(
        painter,
        text.with_max_x(figure.left() - 6.0),
        &source.title,
        theme::semibold(BODY),
        tokens.text,
    );
    if source.items > 0 {
        let (left, right) = below
            .with_max_y(below.top() + 5.0)
            .split_left_right_at_fraction(known as f32 / source.items as f32);
        painter.rect_filled(left, 1, tokens.fill(Verdict::Visible));
        painter.rect_filled(right, 1, tokens.fill(Verdict::Unresolved));
    }
    response.clicked()
}

fn detail(ui: &mut Ui, source: &SourceReport, gaps: &[Gap]) {
    ui.set_max_width(ui.available_width().min(WIDEST) - 12.0);
    ui.add(
        Label::new(
            RichText::new(plain_line(&source.coverage(gaps))).font(theme::semibold(HEADING)),
        )
        .wrap(),
    );
    if !source.omissions.is_empty() {
        ui.add(
            Label::new(muted(
                "Unknown is never visible. Fetch these, save them with the rest, and read the sources again.",
            ))
            .wrap(),
        );
    }
    for omission in &source.omissions {
        widgets::card(ui, |ui| omission_card(ui, omission));
    }
    if !source.assumptions.is_empty() {
        ui.add_space(4.0);
        ui.label(caption("Assumed"));
    }
    for assumption in &source.assumptions {
        ui.horizontal_top(|ui| {
            ui.label(widgets::icon(Icon::Info).weak());
            ui.add(Label::new(plain_line(assumption)).wrap());
        });
    }
}

fn omission_card(ui: &mut Ui, omission: &Omission) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let sides = egui::Sides::new().shrink_left().truncate();
    sides.show(
        ui,
        |ui| ui.label(plain_line(&omission.heading())),
        |ui| {
            if widgets::icon_button(
                ui,
                Icon::Copy,
                &format!("Copy {}", count(omission.fetch.len(), "request")),
            )
            .clicked()
            {
                ui.ctx().copy_text(
                    omission
                        .fetch
                        .iter()
                        .map(|request| plain_line(request))
                        .collect::<Vec<_>>()
                        .join("\n"),
                );
            }
        },
    );
    for request in omission.fetch.iter().take(SHOWN_REQUESTS) {
        ui.add(Label::new(id_text(request)).truncate());
    }
    if omission.fetch.len() > SHOWN_REQUESTS {
        ui.label(muted(format!("and {} more", thousands(omission.fetch.len() - SHOWN_REQUESTS))));
    }
}
