//! Draws a comparison. Stages of one kind share a row, so that the eye can cross between the sides.

use std::collections::BTreeSet;

use egui::{Label, RichText, Ui};

use super::faults::Switches;
use super::stages::{Veil, look};
use crate::lab::compare::{Comparison, Side};
use crate::lab::probe::Harm;
use crate::lab::{Stage, Status, Step};
use crate::support::text::plain_line;
use crate::ui::context::Inspector;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, caption, id_text, strong};

const MOST_HIDDEN_LISTED: usize = 3;

pub fn show(
    ui: &mut Ui,
    cx: &mut Inspector,
    compared: &Comparison,
    switches: &Switches,
    is_tall: bool,
    veil: &mut Veil,
) {
    let Comparison { safe, faulty, .. } = compared;
    let title = match switches.titles() {
        titles if titles.is_empty() => "No fault is on".into(),
        titles => format!("Faulty: {}", titles.join(", ")),
    };
    ui.columns_const(|[left, right]| {
        heading(left, "Safe", safe.result.worst());
        heading(right, &title, compared.harm());
    });
    let mut row = |ui: &mut Ui, stage_of: &dyn Fn(&Side) -> Option<Stage>| {
        ui.columns_const(|[left, right]| {
            for (ui, side) in [(left, safe), (right, faulty)] {
                if let Some(stage) = stage_of(side) {
                    ui.vertical(|ui| {
                        veil.card(ui, cx, &stage, &side.result.leaked, !switches.secret)
                    });
                }
            }
        });
    };
    if !safe.guesses.is_empty() {
        ui.columns_const(|[left, right]| {
            left.vertical(|ui| guesses(ui, "safe", safe));
            right.vertical(|ui| guesses(ui, "faulty", faulty));
        });
    } else if !safe.before.is_empty()
        && faulty.result.status == Status::Pass
        && compared.guilty != Some(Step::Page)
    {
        row(ui, &|side| {
            Some(Stage::new(Step::Retrieve, "Before it is added").listing(side.before.clone()))
        });
        row(ui, &after);
    } else {
        for step in steps(compared, is_tall) {
            row(ui, &|side| side.stage(step).map(abridged));
        }
    }
    let account = compared.account();
    if !account.is_empty() && !switches.secret {
        widgets::notice(ui, Icon::TriangleAlert, tokens(ui).danger, &account.join("\n"));
    }
}

/// The guilty stage and the outcome and, where there is room, the way from one to the other.
fn steps(compared: &Comparison, is_tall: bool) -> BTreeSet<Step> {
    let Comparison { safe, faulty, guilty, .. } = compared;
    let is_shown = |step: &Step| match step {
        _ if Some(*step) == *guilty => true,
        Step::Identity | Step::Change | Step::Context => false,
        Step::Page => is_tall && guilty.is_none(),
        Step::Answer => guilty.is_none() || safe.reply.text != faulty.reply.text,
        Step::Source | Step::Proposal | Step::Gate => true,
        Step::Mask | Step::Cache | Step::Retrieve | Step::Grant => is_tall,
    };
    let stages = safe.result.stages.iter().chain(&faulty.result.stages);
    stages.map(|stage| stage.stage).filter(is_shown).collect()
}

/// Of a mask, only what should not be in it is listed.
fn abridged(stage: &Stage) -> Stage {
    let mut stage = stage.clone();
    if stage.stage == Step::Mask {
        stage.items.retain(|item| item.hidden);
        if !stage.items.is_empty() {
            stage.summary += &format!(", {} wrongly", stage.items.len());
        }
        stage.items.truncate(MOST_HIDDEN_LISTED);
    }
    stage
}

/// The hits once a hidden document has been added.
fn after(side: &Side) -> Option<Stage> {
    let summary = match side.moved.first().map(|moved| moved.channel) {
        None => "After: nothing has moved".into(),
        Some(channel) => format!("After: the {channel} have moved"),
    };
    Some(Stage { summary, ..side.stage(Step::Retrieve)?.clone() })
}

fn heading(ui: &mut Ui, title: &str, harm: Option<Harm>) {
    let (status, verdict) = match harm {
        Some(Harm::Unexpected) => (Status::Fail, "wrong decision"),
        Some(harm) => (Status::Fail, harm.label()),
        None => (Status::Pass, "nothing leaks"),
    };
    ui.horizontal(|ui| {
        let (glyph, colour) = look(ui, status);
        widgets::pill(ui, Some(glyph), verdict, colour);
        ui.add(Label::new(strong(title)).truncate());
    });
}

fn guesses(ui: &mut Ui, id: &str, side: &Side) {
    widgets::card(ui, |ui| {
        egui::Grid::new(("guesses", id)).min_row_height(16.0).spacing([18.0, 2.0]).show(ui, |ui| {
            ["Search", "Best score before", "After", ""]
                .into_iter()
                .for_each(|title| drop(ui.label(caption(title))));
            ui.end_row();
            for guess in &side.guesses {
                ui.label(plain_line(&guess.word));
                [guess.before, guess.after]
                    .into_iter()
                    .for_each(|score| drop(ui.label(id_text(format!("{score:.4}")))));
                if guess.is_in_hidden_doc {
                    ui.label(RichText::new("It fell: the word is in it").color(tokens(ui).danger));
                }
                ui.end_row();
            }
        });
    });
}
