//! The Scenarios pane: a list of stories, and a timeline that steps through one.

use egui::{
    Align, Align2, Color32, Label, Layout, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, vec2,
};

use super::answer;
use crate::answer::{Answer, Stage};
use crate::lab::Status;
use crate::lab::probe::Trace;
use crate::lab::scenario::{PlayedStep, Traffic};
use crate::model::{ItemIx, UserIx, time};
use crate::support::text::thousands;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::{self, BODY, CONTROL, HEADING, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, muted, strong};
use crate::workspace::Location;
use crate::workspace::probe::{Checks, Probe, Resume, TargetChoice};

/// The most steps that the timeline shows at once.
const STEPS_IN_SIGHT: usize = 9;

#[derive(Default)]
pub struct Scenarios {
    selected: usize,
    step: usize,
    /// The items that were revealed for the selected story, in this snapshot and for this viewer.
    revealed: Option<(Showing, Vec<ItemIx>)>,
    played: Asking<Probe>,
}

type Showing = (u64, Option<UserIx>, usize);

impl Scenarios {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let Some(last) = cx.snapshot.kb().scenarios.len().checked_sub(1) else {
            let hint = "A scenario is a story of edits, clock changes, questions and assertions.";
            widgets::empty_state(
                ui,
                Icon::Clapperboard,
                "This knowledge base has no scenarios",
                hint,
            );
            ui.vertical_centered(|ui| {
                if ui.link("Open the enterprise demo").clicked() {
                    cx.commands.push(Command::Open(Location::from(std::path::PathBuf::from(
                        "demo:enterprise",
                    ))));
                }
            });
            return;
        };
        self.selected = self.selected.min(last);
        let only = cx.snapshot.kb().scenarios.iter().map(|scenario| scenario.id.clone()).collect();
        let checks = Checks { only, ..Checks::of(cx.world(), false) };
        let target = TargetChoice::BuiltIn(Default::default());
        self.played.ask(ui.ctx(), Probe { checks, target, trace: Trace::Off, resume: Resume::No });
        let size = ui.available_size();
        ui.horizontal_top(|ui| {
            let list = vec2((size.x * 0.36).min(360.0), size.y);
            ui.allocate_ui_with_layout(list, Layout::top_down(Align::Min), |ui| self.list(ui, cx));
            ui.add_space(6.0);
            let rest = vec2(ui.available_width(), size.y);
            ui.allocate_ui_with_layout(rest, Layout::top_down(Align::Min), |ui| self.story(ui, cx));
        });
    }

    fn list(&mut self, ui: &mut Ui, cx: &Inspector) {
        let (scenarios, report) = (&cx.snapshot.kb().scenarios, self.played.status().ready());
        widgets::rows(ui, "scenarios", CONTROL, scenarios.len(), |ui, at| {
            let title = scenarios[at].title.as_ref().unwrap_or(&scenarios[at].id);
            let (icon, colour, word) = look(ui, report.map(|report| report.scenarios[at].status));
            let (row, rect) =
                widgets::list_row(ui, CONTROL, at == self.selected, &format!("{title}: {word}"));
            ui.painter().text(
                rect.left_center(),
                Align2::LEFT_CENTER,
                icon.unicode(),
                theme::icon_font(14.0),
                colour,
            );
            widgets::paint_line(
                ui.painter(),
                rect.with_min_x(rect.left() + 22.0),
                title,
                theme::regular(BODY),
                tokens(ui).text,
            );
            if row.clicked() {
                (self.selected, self.step) = (at, 0);
            }
        });
    }

    fn story(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let Some(report) = widgets::ready(ui, self.played.status()) else { return };
        let (at, played) = (self.selected, &report.scenarios[self.selected]);
        if played.steps.is_empty() {
            let why = played.message.as_deref().unwrap_or_default();
            return widgets::notice(ui, Icon::CircleAlert, tokens(ui).warning, why);
        }
        timeline(ui, &played.steps, &mut self.step);
        let area = ScrollArea::vertical().id_salt((at, self.step)).auto_shrink(false);
        let showing = (cx.snapshot.generation(), cx.viewer, at);
        self.revealed.take_if(|(own, _)| *own != showing);
        let (_, revealed) = self.revealed.get_or_insert((showing, Vec::new()));
        area.show(ui, |ui| detail(ui, cx, &played.steps[self.step], revealed));
    }
}

fn timeline(ui: &mut Ui, steps: &[PlayedStep], current: &mut usize) {
    let last = steps.len() - 1;
    *current = last.min(*current);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if widgets::icon_button(ui, Icon::ChevronLeft, "Previous step").clicked() {
            *current = current.saturating_sub(1);
        }
        if widgets::icon_button(ui, Icon::ChevronRight, "Next step").clicked() {
            *current = last.min(*current + 1);
        }
        let first = current
            .saturating_sub(STEPS_IN_SIGHT / 2)
            .min(steps.len().saturating_sub(STEPS_IN_SIGHT));
        for (at, step) in steps.iter().enumerate().skip(first).take(STEPS_IN_SIGHT) {
            let (rect, response) = ui.allocate_exact_size(vec2(36.0, CONTROL), Sense::click());
            let (icon, colour, word) = look(ui, Some(step.status));
            let name = format!("Step {}: {word}", at + 1);
            response
                .widget_info(|| WidgetInfo::selected(Role::Button, true, at == *current, &name));
            let (tokens, painter) = (tokens(ui), ui.painter());
            let span = if at == 0 { rect.center().x } else { rect.left() }..=if at == last {
                rect.center().x
            } else {
                rect.right()
            };
            painter.hline(span, rect.center().y, Stroke::new(1.5, tokens.border));
            let colour = if step.status == Status::Pass { tokens.accent } else { colour };
            let (fill, ink) =
                if at == *current { (colour, tokens.on_accent) } else { (tokens.surface, colour) };
            let is_lit = at <= *current || response.hovered() || response.has_focus();
            painter.circle(
                rect.center(),
                10.0,
                fill,
                Stroke::new(1.5, if is_lit { colour } else { tokens.border }),
            );
            if step.status == Status::Pass {
                painter.text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    at + 1,
                    theme::semibold(SMALL),
                    ink,
                );
            } else {
                painter.text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    icon.unicode(),
                    theme::icon_font(13.0),
                    ink,
                );
            }
            if response.on_hover_text(muted(&step.what)).clicked() {
                *current = at;
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let when = time::show(steps[*current].at).replace('T', " ").replace(":00Z", " UTC");
            ui.add(Label::new(muted(when).small()).truncate());
        });
    });
}

fn detail(ui: &mut Ui, cx: &mut Inspector, step: &PlayedStep, revealed: &mut Vec<ItemIx>) {
    ui.add(Label::new(strong(&step.what)).wrap());
    if let Some(note) = &step.note {
        ui.add(Label::new(muted(note)).wrap());
    }
    if !step.problems.is_empty() {
        let (icon, colour, _) = look(ui, Some(step.status));
        widgets::notice(ui, icon, colour, &step.problems.join("\n"));
    }
    for report in step.seen.stages.iter().filter(|report| report.stage == Stage::Gate) {
        for decision in &report.details {
            widgets::notice(
                ui,
                Icon::ShieldCheck,
                tokens(ui).accent,
                &format!("The gate {decision}"),
            );
        }
    }
    if let Some(shown) = &step.seen.shown {
        let withheld = withheld(cx, &shown.answer, revealed);
        if withheld.is_empty() {
            widgets::card(ui, |ui| answer::without_links(ui, shown));
        } else if widgets::button(ui, Icon::Eye, "Reveal the answer")
            .on_hover_text("It quotes items that the viewer cannot see. This is logged in Audit.")
            .clicked()
        {
            cx.commands.extend(withheld.iter().map(|&item| Command::Reveal(item)));
            revealed.extend(withheld);
        }
    }
    if let Some(traffic) = step.seen.traffic {
        figures(ui, traffic);
    }
    if !step.seen.stages.is_empty() {
        ui.collapsing(caption("Stages"), |ui| answer::stages(ui, &step.seen.stages));
    }
}

/// What the answer quotes and the viewer cannot see. The demos are fictional, and there to be shown.
fn withheld(cx: &Inspector, answer: &Answer, revealed: &[ItemIx]) -> Vec<ItemIx> {
    let is_fiction = matches!(cx.location, Some(Location::Demo(_)));
    let cited = answer.cited().into_iter().filter_map(|id| cx.snapshot.kb().item_by_id(&id));
    cited.filter(|item| !is_fiction && !cx.viewer_sees(*item) && !revealed.contains(item)).collect()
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

/// `None` has not been played yet.
fn look(ui: &Ui, status: Option<Status>) -> (Icon, Color32, &'static str) {
    let tokens = tokens(ui);
    match status {
        None => (Icon::CircleDashed, tokens.muted, "playing"),
        Some(Status::Pass) => (Icon::CircleCheck, tokens.good, "passed"),
        Some(Status::Fail) => (Icon::CircleX, tokens.danger, "failed"),
        Some(Status::Error | Status::Inconclusive) => {
            (Icon::CircleAlert, tokens.warning, "could not tell")
        }
    }
}
