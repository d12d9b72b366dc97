//! The safe pipeline beside the faulty one, for the viewer and one question.

use egui::{Label, ScrollArea, Ui};

use super::faults::Switches;
use super::layout::{TALL, at_right, column};
use super::sides;
use super::stages::Veil;
use crate::lab::compare::{Experiment, Turn};
use crate::lab::lesson::Course;
use crate::support::text::plain_line;
use crate::ui::command::Command;
use crate::ui::context::{Inspector, Viewpoint};
use crate::ui::job::Asking;
use crate::ui::widgets::{self, Icon, UserPicker, muted};
use crate::workspace::lab::Contrast;

#[derive(Default)]
pub struct SideBySide {
    /// Its user and faults follow the window's.
    experiment: Experiment,
    compared: Asking<Contrast>,
    first: UserPicker,
    veil: Veil,
}

impl SideBySide {
    /// Sets viewer, question and faults at once.
    pub fn stage(&mut self, experiment: &Experiment, cx: &mut Inspector, switches: &mut Switches) {
        (self.experiment, self.veil) = (experiment.clone(), Veil::default());
        *switches = Switches { on: experiment.faults.clone(), secret: false };
        if let Ok(user) = cx.snapshot.kb().find_user(&experiment.user) {
            cx.commands
                .push(Command::ViewAs(Viewpoint::User(cx.snapshot.kb().user(user).id.clone())));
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
        self.compared.ask(ui.ctx(), Contrast(cx.world(), self.experiment.clone()));
        let is_tall = ui.available_height() > TALL;
        ScrollArea::vertical().id_salt("sides").auto_shrink(false).show(ui, |ui| {
            self.prelude(ui, cx);
            if let Some(compared) = widgets::ready(ui, self.compared.status()) {
                sides::show(ui, cx, compared, switches, is_tall, &mut self.veil);
                switches.accounts(ui);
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
            .and_then(|(_, compared)| compared.safe.reply.ids().first().cloned());
        widgets::menu(ui, "Then change something", "Then change", |ui| {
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

    fn prelude(&mut self, ui: &mut Ui, cx: &Inspector) {
        let lines = self.experiment.prelude(cx.snapshot.kb());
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
