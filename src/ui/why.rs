//! The Why pane: what decides the selected cell.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};

use super::command::Command;
use super::context::Inspector;
use super::job::Asking;
use super::panes::Pane;
use super::theme::tokens;
use super::widgets::{self, Icon, muted, strong};
use crate::access::{Cause, Effect, Verdict};
use crate::model::{Item, ItemIx, UserIx};
use crate::support::text::{count, plain_line, plain_text};
use crate::workspace::access::Explain;

/// A chain of groups longer than this is shown by its two ends.
const LONGEST_PATH: usize = 8;
const MOST_CAUSES: usize = 30;
const REVEALED_BYTES: usize = 20_000;

#[derive(Default)]
pub struct WhyPane {
    explanation: Asking<Explain>,
    revealed: Option<Revealed>,
}

/// A Reveal lasts for one cell of one snapshot, and ends when a presentation starts.
#[derive(Clone, Copy, PartialEq)]
struct Revealed {
    generation: u64,
    viewer: Option<UserIx>,
    item: ItemIx,
    presenting: bool,
}

impl Revealed {
    fn of(cx: &Inspector, item: ItemIx) -> Self {
        Self {
            generation: cx.snapshot.generation(),
            viewer: cx.viewer,
            item,
            presenting: cx.presenting,
        }
    }
}

impl WhyPane {
    pub fn reveal(&mut self, cx: &Inspector, item: ItemIx) {
        self.revealed = Some(Revealed::of(cx, item));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        what_if: impl FnOnce(&mut Ui, &mut Inspector, UserIx, ItemIx),
    ) {
        self.revealed
            .take_if(|revealed| Some(*revealed) != cx.selected.map(|item| Revealed::of(cx, item)));
        let (Some(user), Some(item)) = (cx.viewer, cx.selected) else {
            let hint = "Click a cell of the matrix to see the path from the person to the rule, and every blocker.";
            return widgets::empty_state(ui, Icon::MousePointerClick, "No cell is selected", hint);
        };
        let status = self.explanation.ask(ui.ctx(), Explain { world: cx.world(), user, item });
        let Some(explanation) = widgets::ready(ui, status) else { return };
        heading(ui, cx, user, item, explanation.verdict);
        ScrollArea::vertical().id_salt((user, item)).auto_shrink(false).show(ui, |ui| {
            if self.revealed.is_some() {
                let text = cx.snapshot.kb().item(item).text();
                let text = if text.is_empty() {
                    "This item has no text."
                } else {
                    &text[..text.floor_char_boundary(REVEALED_BYTES)]
                };
                widgets::notice(ui, Icon::Eye, tokens(ui).warning, &plain_text(text));
            }
            for cause in explanation.because.iter().take(MOST_CAUSES) {
                show_cause(ui, cause, explanation.verdict);
            }
            if let Some(rest @ 1..) = explanation.because.len().checked_sub(MOST_CAUSES) {
                ui.label(muted(format!(
                    "`sightline explain` lists {}.",
                    count(rest, "more cause")
                )));
            }
            what_if(ui, cx, user, item);
        });
    }
}

fn heading(ui: &mut Ui, cx: &mut Inspector, user: UserIx, at: ItemIx, verdict: Verdict) {
    let (kb, title) = (cx.snapshot.kb(), cx.title(at));
    let item = kb.item(at);
    let row = egui::vec2(ui.available_width(), super::theme::CONTROL);
    ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        if widgets::icon_button(ui, Icon::Pin, "Pin this cell as a probe").clicked() {
            cx.commands.push(Command::Pin(user, at));
        }
        if verdict == Verdict::Visible {
            if widgets::button(ui, Icon::BookOpen, "Read").clicked() {
                cx.commands.push(Command::read(item.id()));
            }
        } else if widgets::button(ui, Icon::Eye, "Reveal")
            .on_hover_text("Show the hidden text here. This is logged in Audit.")
            .clicked()
        {
            cx.commands.push(Command::Reveal(at));
        }
        if let Item::Doc(doc) = item
            && let Some(url) =
                doc.content.url.as_ref().filter(|url| url.starts_with("http") && !cx.presenting)
        {
            ui.add_space(4.0);
            widgets::external_link(ui, "Original", url);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 8.0;
            widgets::verdict_pill(ui, verdict);
            ui.label(strong(kb.user(user).label()));
            ui.label(widgets::icon(Icon::ArrowRight).weak());
            if item.id().as_str() != title {
                ui.add(Label::new(widgets::id_text(item.id())).truncate());
            }
            if ui.add(Label::new(strong(&title)).truncate().sense(egui::Sense::click())).clicked() {
                cx.commands.push(Command::Show(Pane::Readers));
            }
        });
    });
}

fn show_cause(ui: &mut Ui, cause: &Cause, verdict: Verdict) {
    let tokens = tokens(ui);
    let is_overruled = cause.effect == Effect::Allows && verdict != Verdict::Visible;
    ui.spacing_mut().interact_size.y = 18.0;
    ui.horizontal_top(|ui| {
        let (mark, _) = ui.allocate_exact_size(egui::vec2(18.0, 18.0), egui::Sense::hover());
        widgets::paint_mark(ui.painter(), mark, tokens.mark(cause.row));
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(6.0, 1.0);
            ui.horizontal_wrapped(|ui| {
                if is_overruled {
                    ui.label(muted("Would have allowed:"));
                }
                ui.label(plain_line(&cause.text));
                ui.label(widgets::origin_text(&cause.origin));
            });
            if cause.path.len() > 1 || cause.remedy.is_some() {
                ui.horizontal_wrapped(|ui| {
                    show_path(ui, cause);
                    if let Some(remedy) = &cause.remedy {
                        ui.label(muted(format!("To change it: {remedy}")).small());
                    }
                });
            }
        });
    });
    ui.spacing_mut().interact_size.y = super::theme::CONTROL;
}

fn show_path(ui: &mut Ui, cause: &Cause) {
    let steps = cause.path.len();
    for (at, step) in cause.path.iter().enumerate().filter(|_| steps > 1) {
        let is_middle = at >= LONGEST_PATH / 2 && at + LONGEST_PATH / 2 < steps;
        if is_middle && at > LONGEST_PATH / 2 {
            continue;
        }
        if at > 0 {
            ui.label(RichText::new("›").weak());
        }
        if is_middle {
            ui.label(muted(count(steps - LONGEST_PATH, "more group")).small());
        } else {
            widgets::pill(ui, None, &step.label, tokens(ui).accent)
                .on_hover_text(widgets::origin_text(&step.origin));
        }
    }
}
