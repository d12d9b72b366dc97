//! Draws the stages of one reply.

use egui::text::LayoutJob;
use egui::{Button, Color32, Frame, Label, Margin, RichText, Sense, Stroke, TextFormat, Ui};

use crate::lab::{Stage, Status, Step, Traced};
use crate::model::{ItemIx, Name};
use crate::support::text::{plain_line, plain_text};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::theme::{self, BODY, RADIUS, tokens};
use crate::ui::widgets::{self, Icon, caption, id_text, muted};
use crate::workspace::Location;

const MOST_CHIPS: usize = 14;
const SHOWN_BYTES: usize = 4_000;

/// Keeps a reply's text off the screen until a Reveal, if it holds what someone may not see.
#[derive(Default)]
pub struct Veil {
    lifted: Vec<ItemIx>,
}

pub fn look(ui: &Ui, status: Status) -> (Icon, Color32) {
    match status {
        Status::Pass => (Icon::CircleCheck, tokens(ui).good),
        Status::Fail => (Icon::CircleX, tokens(ui).danger),
        Status::Inconclusive => (Icon::CircleDashed, tokens(ui).warning),
        Status::Error => (Icon::CircleAlert, tokens(ui).warning),
    }
}

/// One button a stage, with steps back and forward.
pub fn strip(ui: &mut Ui, stages: &[Stage], at: &mut usize) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(1.0, 1.0);
        ui.spacing_mut().button_padding.x = 6.0;
        if widgets::icon_button(ui, Icon::StepBack, "Previous stage").clicked() {
            *at = at.saturating_sub(1);
        }
        if widgets::icon_button(ui, Icon::StepForward, "Next stage").clicked() {
            *at = (*at + 1).min(stages.len() - 1);
        }
        for (number, stage) in stages.iter().enumerate() {
            ui.label(muted(if number == 0 { " " } else { "›" }));
            let (label, danger) = (stage.stage.label(), tokens(ui).danger);
            let button = match stage.guilty {
                true => Button::selectable(
                    number == *at,
                    (widgets::icon(Icon::Bug).color(danger), RichText::new(label).color(danger)),
                ),
                false => Button::selectable(number == *at, label),
            };
            if ui.add(button).accessible_name(format!("{label} stage")).clicked() {
                *at = number;
            }
        }
    });
}

impl Veil {
    /// A stage in a box, with its name beside it.
    pub fn card(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        stage: &Stage,
        leaked: &[Name],
        blames: bool,
    ) {
        let (tokens, is_guilty) = (tokens(ui), stage.guilty && blames);
        let (fill, edge) = match is_guilty {
            true => (tokens.danger.gamma_multiply(0.06), tokens.danger),
            false => (Color32::TRANSPARENT, tokens.border),
        };
        let frame = Frame::new().fill(fill).stroke(Stroke::new(1.0, edge)).corner_radius(RADIUS);
        frame.inner_margin(Margin::symmetric(10, 6)).show(ui, |ui| {
            ui.take_available_width();
            ui.spacing_mut().interact_size.y = 18.0;
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.set_width(62.0);
                    ui.spacing_mut().item_spacing.y = 2.0;
                    ui.label(caption(stage.stage.label()));
                    if is_guilty {
                        ui.label(caption("At fault").color(tokens.danger));
                    }
                });
                ui.vertical(|ui| self.body(ui, cx, stage, leaked));
            });
        });
    }

    pub fn body(&mut self, ui: &mut Ui, cx: &mut Inspector, stage: &Stage, leaked: &[Name]) {
        ui.spacing_mut().item_spacing = egui::vec2(5.0, 3.0);
        ui.spacing_mut().interact_size.y = 18.0;
        ui.horizontal_wrapped(|ui| {
            ui.label(plain_line(&stage.summary));
            if stage.stage != Step::Retrieve {
                chips(ui, cx, &stage.items);
            }
        });
        if stage.stage == Step::Retrieve {
            stage.items.iter().take(MOST_CHIPS).for_each(|hit| hit_line(ui, cx, hit));
        }
        let Some(text) = stage.text.as_ref().filter(|text| !text.is_empty()) else { return };
        let withheld = self.withheld(cx, stage, leaked);
        if withheld.is_empty() {
            ui.add(Label::new(marked(ui, text, stage)).wrap());
        } else if widgets::button(ui, Icon::Eye, "Reveal the text")
            .on_hover_text("It may quote hidden items. This is logged in Audit.")
            .clicked()
        {
            cx.commands.extend(withheld.iter().map(|&item| Command::Reveal(item)));
            self.lifted = withheld;
        }
    }

    /// The demos are fictional, and are there to be shown.
    fn withheld(&self, cx: &Inspector, stage: &Stage, leaked: &[Name]) -> Vec<ItemIx> {
        if matches!(cx.location, Some(Location::Demo(_))) {
            return Vec::new();
        }
        let item = |id: &Name| cx.snapshot.kb().item_by_id(id);
        let listed = stage.items.iter().filter_map(|traced| item(&traced.id));
        let unseen = listed.filter(|&item| cx.presenting && !cx.viewer_sees(item));
        let mut items: Vec<_> = leaked.iter().filter_map(item).chain(unseen).collect();
        items.sort();
        items.dedup();
        if items.iter().all(|item| self.lifted.contains(item)) { Vec::new() } else { items }
    }
}

fn chips(ui: &mut Ui, cx: &mut Inspector, items: &[Traced]) {
    let mut shown: Vec<_> = items.iter().collect();
    if shown.len() > MOST_CHIPS {
        shown.sort_by_key(|item| !item.hidden);
    }
    shown.iter().take(MOST_CHIPS).for_each(|item| chip(ui, cx, item));
    if let Some(rest @ 1..) = shown.len().checked_sub(MOST_CHIPS) {
        ui.label(muted(format!("and {rest} more")).small());
    }
}

/// A click lists the item's readers.
fn chip(ui: &mut Ui, cx: &mut Inspector, traced: &Traced) {
    let response = match traced.hidden {
        true => widgets::pill(ui, Some(Icon::EyeOff), &traced.id, tokens(ui).danger),
        false => widgets::pill(ui, None, &traced.id, tokens(ui).muted),
    };
    let Some(item) = cx.snapshot.kb().item_by_id(&traced.id) else { return };
    let standing = if traced.hidden { " (the asker may not see it)" } else { "" };
    if response
        .interact(Sense::click())
        .on_hover_text(format!("{}{standing}", cx.title(item)))
        .clicked()
    {
        cx.commands.push(Command::SelectItem(item));
    }
}

fn hit_line(ui: &mut Ui, cx: &mut Inspector, hit: &Traced) {
    ui.horizontal(|ui| {
        chip(ui, cx, hit);
        if let Some(score) = hit.score {
            ui.label(id_text(format!("{score:.4}")));
        }
        if let Some(item) = cx.snapshot.kb().item_by_id(&hit.id) {
            ui.add(Label::new(cx.title(item)).truncate());
        }
    });
}

/// The leaked words are underlined as well as tinted.
fn marked(ui: &Ui, text: &str, stage: &Stage) -> LayoutJob {
    let (tokens, text) = (tokens(ui), &text[..text.floor_char_boundary(SHOWN_BYTES)]);
    let font = match stage.stage {
        Step::Proposal | Step::Grant => egui::FontId::monospace(12.0),
        _ => theme::regular(BODY),
    };
    let plain = TextFormat::simple(font, tokens.text);
    let underline = Stroke::new(1.0, tokens.danger);
    let leak = TextFormat { background: tokens.highlight, underline, ..plain.clone() };
    let (mut job, mut at) = (LayoutJob::default(), 0);
    for range in stage.leaks.iter().filter(|range| range.start < text.len()) {
        let end = range.end.min(text.len());
        job.append(&plain_text(&text[at..range.start]), 0.0, plain.clone());
        job.append(&plain_text(&text[range.start..end]), 0.0, leak.clone());
        at = end;
    }
    job.append(&plain_text(&text[at..]), 0.0, plain);
    job
}
