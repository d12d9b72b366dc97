//! Draws an answer and its evidence.

use egui::{CollapsingHeader, Label, RichText, ScrollArea, Sense, Ui, vec2};

use crate::answer::{Answer, Evidence, Fit, Shown, StageReport};
use crate::support::text::{count, plain_line, plain_text};
use crate::ui::theme::{BODY, SMALL, regular, semibold, tokens};
use crate::ui::widgets::{self, Icon, caption, muted};

/// What was clicked.
pub enum Cite<'a> {
    Passage(&'a Evidence),
    Policy(&'a Evidence),
}

/// What the person asked, at the right as a chat shows it.
pub fn bubble(ui: &mut Ui, question: &str) {
    let (tokens, widest) = (tokens(ui), ui.available_width() * 0.85 - 24.0);
    let text = ui.painter().layout(plain_line(question).into(), regular(BODY), tokens.text, widest);
    let size = text.size() + vec2(24.0, 12.0);
    let (row, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), size.y), Sense::hover());
    response
        .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, plain_line(question)));
    let rect = row.with_min_x(row.right() - size.x);
    ui.painter().rect_filled(rect, egui::CornerRadius { se: 3, ..12.into() }, tokens.selected);
    ui.painter().galley(rect.min + vec2(12.0, 6.0), text, tokens.text);
}

/// The answer itself, then whatever qualifies it.
pub fn statements<'a>(ui: &mut Ui, shown: &'a Shown) -> Option<Cite<'a>> {
    let (answer, mut clicked) = (&shown.answer, None);
    ui.spacing_mut().interact_size.y = 18.0;
    for statement in &answer.statements {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 1.0);
            ui.label(plain_line(&statement.text));
            for evidence in statement.cites.iter().map(|&at| &answer.evidence[at]) {
                let link = ui.link(format!("[{}]", plain_line(&evidence.id)));
                let about = format!(
                    "{}\n{}",
                    plain_line(&evidence.title),
                    plain_line(&evidence.credentials())
                );
                if link.on_hover_text(about).clicked() {
                    clicked = Some(Cite::Passage(evidence));
                }
            }
        });
    }
    qualifiers(ui, shown);
    clicked
}

fn qualifiers(ui: &mut Ui, shown: &Shown) {
    let answer = &shown.answer;
    if let Some(note) = shown.standing.note() {
        widgets::notice(ui, Icon::RefreshCw, tokens(ui).accent, note);
    }
    for notice in &answer.notices {
        widgets::notice(ui, Icon::ShieldAlert, tokens(ui).warning, notice);
    }
    if !answer.flags.is_empty() {
        let doubts: Vec<_> = answer.flags.iter().map(ToString::to_string).collect();
        widgets::notice(ui, Icon::TriangleAlert, tokens(ui).danger, &doubts.join("\n"));
    }
}

/// Folded away: each citation in full, and what fitted the budget.
pub fn evidence<'a>(ui: &mut Ui, answer: &'a Answer) -> Option<Cite<'a>> {
    let dropped = answer.context.iter().filter(|slot| slot.fit != Fit::Fitted).count();
    if answer.evidence.is_empty() && dropped == 0 {
        return None;
    }
    let dropped = if dropped > 0 { format!(", {dropped} dropped") } else { String::new() };
    let title = format!("Evidence: {}{dropped}", count(answer.evidence.len(), "citation"));
    let mut clicked = None;
    CollapsingHeader::new(caption(title)).id_salt("evidence").show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for evidence in &answer.evidence {
            clicked = one(ui, evidence).or(clicked.take());
            ui.add_space(6.0);
        }
        for slot in &answer.context {
            let fate =
                format!("{}, {}, {}", slot.id, count(slot.tokens, "token"), slot.fit.label());
            ui.label(muted(fate).small());
        }
    });
    clicked
}

fn one<'a>(ui: &mut Ui, evidence: &'a Evidence) -> Option<Cite<'a>> {
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        ui.label(widgets::id_text(&evidence.id));
        if ui.link(plain_line(&evidence.title)).clicked() {
            clicked = Some(Cite::Passage(evidence));
        }
        if evidence.edited_since {
            widgets::pill(ui, None, "edited since", tokens(ui).warning);
        }
        if !evidence.conflicts_with.is_empty() {
            let others = format!("conflicts with {}", evidence.conflicts_with.join(", "));
            widgets::pill(ui, None, &others, tokens(ui).warning);
        }
    });
    if !evidence.excerpt.is_empty() {
        ui.add(Label::new(format!("“{}”", plain_line(&evidence.excerpt))).wrap());
    }
    ui.label(
        muted(format!("{}, retrieved {}", evidence.credentials(), evidence.retrieved)).small(),
    );
    if ui.link(RichText::new("Why I can see it").small()).on_hover_text(&evidence.policy).clicked()
    {
        clicked = Some(Cite::Policy(evidence));
    }
    clicked
}

/// One question stage by stage, with the exact prompt if a model answered. Returns whether it stays.
pub fn replay(ui: &mut Ui, question: &str, reports: &[StageReport]) -> bool {
    let row = ui.horizontal(|ui| {
        let back = widgets::button(ui, Icon::ArrowLeft, "Back to the probes");
        ui.add(Label::new(widgets::strong(question)).truncate());
        back
    });
    ScrollArea::vertical().id_salt("stages").auto_shrink(false).show(ui, |ui| stages(ui, reports));
    !row.inner.clicked()
}

/// For the inspector's side.
pub fn stages(ui: &mut Ui, stages: &[StageReport]) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 18.0;
    for report in stages {
        ui.horizontal_top(|ui| {
            let (name, _) = ui.allocate_exact_size(vec2(60.0, 17.0), Sense::hover());
            widgets::paint_line(
                ui.painter(),
                name,
                report.stage.name(),
                semibold(SMALL),
                tokens(ui).muted,
            );
            ui.vertical(|ui| {
                ui.label(plain_line(&report.summary));
                for detail in &report.details {
                    ui.add(
                        Label::new(RichText::new(plain_text(detail)).small().weak())
                            .selectable(true),
                    );
                }
            });
        });
    }
}
