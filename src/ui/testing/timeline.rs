//! The one timeline: a probe's stages, an injection case's, or a scenario's steps.

use egui::{
    Align2, Button, Color32, Label, Painter, Pos2, RichText, Sense, Stroke, Ui, pos2, vec2,
};

use super::case::{Case, look};
use super::stages::{Speaker, Veil};
use super::wording::in_words;
use crate::answer;
use crate::lab::scenario::{PlayedStep, Traffic};
use crate::lab::{Status, TracedStage};
use crate::model::time;
use crate::support::text::{plain_line, thousands};
use crate::ui::context::Inspector;
use crate::ui::theme::{self, HEADING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, muted, strong};

/// The most moments that one row shows.
const IN_SIGHT: usize = 8;
const RAIL: f32 = 96.0;
const DOT: f32 = 8.0;

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    Stage(&'a TracedStage),
    /// With its number, from 1.
    Step(usize, &'a PlayedStep),
}

impl<'a> Moment<'a> {
    pub fn all_of(case: Case<'a>) -> Vec<Self> {
        match case {
            Case::Probe(probe) => probe.stages.iter().map(Self::Stage).collect(),
            Case::Injection(case) => case.stages.iter().map(Self::Stage).collect(),
            Case::Scenario(played) => {
                (1..).zip(&played.steps).map(|(number, step)| Self::Step(number, step)).collect()
            }
        }
    }

    pub fn status(self) -> Status {
        match self {
            Self::Stage(stage) if stage.guilty => Status::Fail,
            Self::Stage(_) => Status::Pass,
            Self::Step(_, step) => step.status,
        }
    }

    pub fn show(self, ui: &mut Ui, cx: &mut Inspector, speaker: Speaker, veil: &mut Veil) {
        ui.spacing_mut().item_spacing = vec2(5.0, 4.0);
        ui.spacing_mut().interact_size.y = 18.0;
        match self {
            Self::Stage(stage) => veil.stage(ui, cx, stage, speaker),
            Self::Step(_, step) => played(ui, cx, step, veil),
        }
    }

    fn label(self) -> String {
        match self {
            Self::Stage(stage) => stage.stage.label().into(),
            Self::Step(number, _) => format!("Step {number}"),
        }
    }

    /// `None` where nothing went wrong.
    fn alarm(self, ui: &Ui) -> Option<(Icon, Color32)> {
        (self.status() != Status::Pass).then(|| look(ui, self.status()))
    }
}

/// A row to step through, for a low pane. Returns true if `at` was moved.
pub fn across(ui: &mut Ui, moments: &[Moment], at: &mut usize) -> bool {
    let before = *at;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(1.0, 1.0);
        ui.spacing_mut().button_padding.x = 6.0;
        if widgets::icon_button(ui, Icon::StepBack, "Step back").clicked() {
            *at = at.saturating_sub(1);
        }
        if widgets::icon_button(ui, Icon::StepForward, "Step forward").clicked() {
            *at = (*at + 1).min(moments.len() - 1);
        }
        let first = at.saturating_sub(IN_SIGHT / 2).min(moments.len().saturating_sub(IN_SIGHT));
        for (number, moment) in moments.iter().enumerate().skip(first).take(IN_SIGHT) {
            ui.label(muted(if number == first { " " } else { "›" }));
            let (label, is_chosen) = (moment.label(), number == *at);
            let button = match moment.alarm(ui) {
                Some((glyph, colour)) => Button::selectable(
                    is_chosen,
                    (widgets::icon(glyph).color(colour), RichText::new(&label).color(colour)),
                ),
                None => Button::selectable(is_chosen, label.as_str()),
            };
            if ui.add(button).accessible_name(format!("Go to {label}")).clicked() {
                *at = number;
            }
        }
    });
    *at != before
}

/// Every moment, one under another along a rail.
pub fn down(ui: &mut Ui, moments: &[Moment], mut body: impl FnMut(&mut Ui, Moment)) {
    let mut last_dot = None;
    for (number, &moment) in moments.iter().enumerate() {
        ui.horizontal_top(|ui| {
            let (rect, _) = ui.allocate_exact_size(vec2(RAIL, 18.0), Sense::hover());
            let (centre, alarm) = (pos2(rect.left() + DOT, rect.center().y), moment.alarm(ui));
            if let Some(Pos2 { y, .. }) = last_dot.replace(centre) {
                let rail = Stroke::new(1.5, tokens(ui).border);
                ui.painter().vline(centre.x, y + DOT + 1.0..=centre.y - DOT - 1.0, rail);
            }
            dot(ui.painter(), centre, alarm, tokens(ui).muted);
            let (room, font) = (rect.with_min_x(rect.left() + 24.0), theme::semibold(SMALL));
            let ink = alarm.map_or(tokens(ui).muted, |(_, colour)| colour);
            widgets::paint_line(ui.painter(), room, &moment.label(), font, ink);
            ui.vertical(|ui| {
                if matches!(moment, Moment::Stage(stage) if stage.guilty) {
                    ui.label(strong("It first went wrong here").color(ink));
                }
                ui.push_id(number, |ui| body(ui, moment));
                ui.add_space(2.0);
            });
        });
    }
}

fn dot(painter: &Painter, centre: Pos2, alarm: Option<(Icon, Color32)>, quiet: Color32) {
    match alarm {
        Some((glyph, colour)) => {
            let font = theme::icon_font(DOT * 2.0);
            painter.text(centre, Align2::CENTER_CENTER, glyph.unicode(), font, colour);
        }
        None => drop(painter.circle_stroke(centre, DOT / 2.0, Stroke::new(1.5, quiet))),
    }
}

fn played(ui: &mut Ui, cx: &mut Inspector, step: &PlayedStep, veil: &mut Veil) {
    let what = match step.what.split_once(": ") {
        Some((who, question)) => format!("{}: {question}", in_words(cx, who, &[])),
        // An edit ends with the item that it changes.
        None => in_words(cx, &step.what, &[&step.what.rsplit(' ').next().unwrap_or("").into()]),
    };
    ui.add(Label::new(strong(what)).wrap()).on_hover_text(time::show(step.at));
    if let Some(note) = &step.note {
        ui.add(Label::new(muted(note)).wrap());
    }
    if !step.problems.is_empty() {
        let (glyph, colour) = look(ui, step.status);
        let problems: Vec<_> = step.problems.iter().map(|text| in_words(cx, text, &[])).collect();
        widgets::notice(ui, glyph, colour, &problems.join("\n"));
    }
    if let Some(shown) = &step.seen.shown {
        veil.answer(ui, cx, shown);
    }
    let gates = step.seen.stages.iter().filter(|report| report.stage == answer::Stage::Gate);
    for decision in gates.flat_map(|report| &report.details) {
        widgets::notice(ui, Icon::ShieldCheck, tokens(ui).accent, &format!("The gate {decision}"));
    }
    step.seen.traffic.into_iter().for_each(|traffic| figures(ui, traffic));
    if !step.seen.stages.is_empty() {
        ui.collapsing(caption("Stages"), |ui| {
            for report in &step.seen.stages {
                let text = format!("{}: {}", report.stage.name(), report.summary);
                ui.add(Label::new(plain_line(&text)).wrap());
            }
        });
    }
}

fn figures(ui: &mut Ui, traffic: Traffic) {
    let figures = [
        ("Model calls", traffic.model_calls),
        ("Calls saved", traffic.calls_saved),
        ("Requests shed", traffic.shed),
        ("Stale answers", traffic.stale),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (name, figure)) in columns.iter_mut().zip(figures) {
            widgets::card(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.label(strong(thousands(figure)).font(theme::semibold(HEADING)));
                ui.add(Label::new(caption(name)).truncate());
            });
        }
    });
}
