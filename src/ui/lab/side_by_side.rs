//! The safe pipeline beside the faulty one, for the viewer and one question.

use egui::{Label, RichText, ScrollArea, Ui};
use jiff::Timestamp;

use super::faults::Switches;
use super::stages::{Veil, look};
use super::{TALL, at_right, column, world};
use crate::lab::compare::{Comparison, Experiment, Side, Turn};
use crate::lab::lesson::Course;
use crate::lab::{Failure, Stage, Status, Step};
use crate::support::text::plain_line;
use crate::ui::command::Command;
use crate::ui::context::{Eyes, Inspector};
use crate::ui::job::Job;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, UserPicker, caption, id_text, muted, strong};

#[derive(Default)]
pub struct SideBySide {
    /// Its user and faults follow the window's.
    experiment: Experiment,
    compared: Job<((u64, Timestamp), Experiment), Result<Comparison, Failure>>,
    first: UserPicker,
    veil: Veil,
}

impl SideBySide {
    /// Sets viewer, question and faults at once.
    pub fn stage(&mut self, experiment: &Experiment, cx: &mut Inspector, switches: &mut Switches) {
        (self.experiment, self.veil) = (experiment.clone(), Veil::default());
        *switches = Switches { on: experiment.faults.clone(), secret: false };
        if let Ok(user) = cx.snapshot.kb().find_user(&experiment.user) {
            cx.commands.push(Command::ViewAs(Eyes::User(cx.snapshot.kb().user(user).id.clone())));
        }
    }

    pub fn controls(&mut self, ui: &mut Ui, cx: &mut Inspector, switches: &Switches) {
        at_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            self.then_menu(ui);
            let users = &cx.snapshot.kb().users;
            let button = widgets::icon_button(ui, Icon::UserPlus, "Let someone else ask first");
            if button.clicked() {
                self.first.toggle(None);
            }
            if let Some(user) = self.first.user(&button, users) {
                self.experiment.first =
                    Some(Turn { user: users[user.index()].id.clone(), question: None });
            }
            let hint = if switches.secret {
                "Ask a question to find the fault"
            } else {
                "Question to compare"
            };
            let field = widgets::field(&mut self.experiment.question, hint).id_salt("compared");
            if ui
                .add(field.desired_width(ui.available_width()))
                .accessible_name("Question to compare")
                .changed()
            {
                self.experiment.injection = None;
            }
        });
    }

    /// With room, every fault is listed at the left.
    pub fn show_with_list(&mut self, ui: &mut Ui, cx: &mut Inspector, switches: &mut Switches) {
        if ui.available_height() < TALL {
            return self.show(ui, cx, switches);
        }
        ui.horizontal_top(|ui| {
            column(ui, 215.0, |ui| switches.list(ui));
            ui.separator();
            column(ui, ui.available_width(), |ui| self.show(ui, cx, switches));
        });
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, switches: &mut Switches) {
        let viewer = cx.viewer.map(|user| cx.snapshot.kb().user(user).id.clone());
        let can_ask = viewer.is_some() && !self.experiment.question.trim().is_empty();
        if !can_ask && self.experiment.injection.is_none() {
            return self.invite(ui, cx, switches);
        }
        self.experiment.user = viewer.unwrap_or_default();
        self.experiment.faults.clone_from(&switches.on);
        let (world, experiment) = (world(cx), self.experiment.clone());
        let key = (cx.key(), experiment.clone());
        self.compared.run(ui.ctx(), key, move |progress| {
            let compared = experiment.run(&world, progress);
            progress.check().map(|()| compared)
        });
        let is_tall = ui.available_height() > TALL;
        ScrollArea::vertical().id_salt("sides").auto_shrink(false).show(ui, |ui| {
            self.prelude(ui);
            match widgets::ready(ui, self.compared.status()) {
                Some(Ok(compared)) => {
                    sides(ui, cx, compared, switches, is_tall, &mut self.veil);
                    switches.accounts(ui);
                }
                Some(Err(Failure(cause))) => {
                    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, cause)
                }
                None => {}
            }
        });
    }

    fn invite(&mut self, ui: &mut Ui, cx: &mut Inspector, switches: &mut Switches) {
        let hint = "Choose a viewer, switch on a fault and type a question.";
        widgets::empty_state(ui, Icon::FlaskConical, "See a leak happen", hint);
        let course = Course::built_in();
        if !course.fits(cx.snapshot.kb()) {
            return;
        }
        ui.vertical_centered(|ui| {
            let mut examples =
                course.slides().map(|slide| &slide.show).filter(|show| !show.faults.is_empty());
            let example =
                examples.find(|show| switches.on.is_empty() || show.faults.is_subset(&switches.on));
            if let Some(example) = example
                && widgets::primary_button(ui, Icon::Sparkles, "Show an example").clicked()
            {
                self.stage(example, cx, switches);
            }
        });
    }

    /// Changes that happen between two askings, to the best hit of the safe side.
    fn then_menu(&mut self, ui: &mut Ui) {
        let best = self
            .compared
            .last()
            .and_then(|(_, compared)| compared.as_ref().ok()?.safe.reply.ids().first().cloned());
        widgets::menu(ui, "Then change something", "Then", |ui| {
            let Some(best) = best else {
                ui.label(muted("First ask a question that finds something."));
                return;
            };
            let (plain, id) = (self.experiment.unchanged(), plain_line(&best).into_owned());
            let echo = Some(self.experiment.question.clone());
            let choices = [
                (
                    format!("Revoke {id} and ask again"),
                    Experiment { revoke: Some(best.clone()), ..plain.clone() },
                ),
                (
                    format!("Revoke {id} and reopen the answer"),
                    Experiment { revoke: Some(best.clone()), reopen: true, ..plain.clone() },
                ),
                (
                    format!("Delete {id} and ask again"),
                    Experiment { delete: Some(best), ..plain.clone() },
                ),
                (
                    "Add a hidden document and ask again".into(),
                    Experiment { add_hidden: echo, ..plain },
                ),
            ];
            for (label, experiment) in choices {
                if ui.button(label).clicked() {
                    self.experiment = experiment;
                }
            }
        });
    }

    fn prelude(&mut self, ui: &mut Ui) {
        let lines = self.experiment.prelude();
        if lines.is_empty() {
            return;
        }
        ui.horizontal(|ui| {
            if widgets::icon_button(ui, Icon::X, "Only ask the question").clicked() {
                self.experiment = Experiment { first: None, ..self.experiment.unchanged() };
            }
            ui.add(Label::new(muted(lines.join(". "))).wrap());
        });
    }
}

/// Stages of one kind share a row, so that the eye can cross from one side to the other.
fn sides(
    ui: &mut Ui,
    cx: &mut Inspector,
    compared: &Comparison,
    switches: &Switches,
    is_tall: bool,
    veil: &mut Veil,
) {
    let Comparison { safe, faulty, guilty, .. } = compared;
    let title = match switches.titles() {
        titles if titles.is_empty() => "No fault is on".into(),
        titles => format!("Faulty: {}", titles.join(", ")),
    };
    ui.columns_const(|[left, right]| {
        side_heading(left, "Safe", safe, false);
        side_heading(right, &title, faulty, guilty.is_some());
    });
    let mut steps: Vec<_> =
        safe.result.stages.iter().chain(&faulty.result.stages).map(|stage| stage.stage).collect();
    steps.sort();
    steps.dedup();
    let is_shown = |step: &Step| match step {
        _ if Some(*step) == *guilty => true,
        Step::Identity | Step::Change | Step::Pack => false,
        Step::Answer | Step::Gate => true,
        _ => is_tall,
    };
    for step in steps.into_iter().filter(is_shown) {
        ui.columns_const(|[left, right]| {
            for (ui, side) in [(left, safe), (right, faulty)] {
                let stage: Option<&Stage> =
                    side.result.stages.iter().find(|stage| stage.stage == step);
                if let Some(stage) = stage {
                    ui.vertical(|ui| {
                        veil.card(ui, cx, stage, &side.result.leaked, !switches.secret)
                    });
                }
            }
        });
    }
    if !safe.guesses.is_empty() {
        ui.columns_const(|[left, right]| {
            left.vertical(|ui| guesses(ui, "safe", safe));
            right.vertical(|ui| guesses(ui, "faulty", faulty));
        });
    }
    let mut account = compared.account();
    account.truncate(4);
    if !account.is_empty() && !switches.secret {
        widgets::notice(ui, Icon::TriangleAlert, tokens(ui).danger, &account.join("\n"));
    }
}

fn side_heading(ui: &mut Ui, title: &str, side: &Side, differs: bool) {
    let (status, verdict) = match side.result.worst() {
        Some(harm) => (Status::Fail, harm.label()),
        None if differs => (Status::Fail, "differs"),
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
