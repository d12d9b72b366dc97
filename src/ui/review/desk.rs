//! What the steps of a review share: its files, its answers, and the decisions being written.

use egui::Ui;

use crate::review::by_meaning::ByMeaning;
use crate::review::findings::Setup;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::widgets;
use crate::workspace::exposure::{FindExposure, FindFixes, FindReach, ListSensitive, SetMark};
use crate::workspace::prying::Pry;
use crate::workspace::review::{Accept, RunReview};

#[derive(Default)]
pub struct Desk {
    pub setup: Setup,
    pub answers: Answers,
    pub accepting: Asking<Accept>,
    pub marking: Asking<SetMark>,
}

/// They rest on files that are no part of their keys, so all are dropped when one is written.
#[derive(Default)]
pub struct Answers {
    pub exposure: Asking<FindExposure>,
    pub sensitive: Asking<ListSensitive>,
    pub reach: Asking<FindReach>,
    pub fixes: Asking<FindFixes>,
    pub prying: Asking<Pry>,
    pub review: Asking<RunReview>,
}

impl Desk {
    /// With the model that is in use now, which may not be the one of Set up.
    pub fn request(&self, cx: &Inspector) -> RunReview {
        let mut setup = self.setup.clone();
        if let Some(encoder) = cx.retrieval.encoder().cloned() {
            let at_hand = ByMeaning { is_unasked: true, ..ByMeaning::new(encoder.clone()) };
            setup.meaning = Some(setup.meaning.map_or(at_hand, |it| ByMeaning { encoder, ..it }));
        }
        RunReview { world: cx.world(), location: cx.location.cloned(), setup }
    }

    /// Draws how a decision is coming along and takes it in, whichever step is in sight by then.
    pub fn take_decisions(&mut self, ui: &mut Ui) {
        let accepted = widgets::ready(ui, self.accepting.status()).map(|it| it.path.clone());
        let marked = widgets::ready(ui, self.marking.status()).cloned();
        let Some(path) = accepted.clone().or(marked) else { return };
        match accepted {
            Some(_) => self.accepting = Asking::default(),
            None => self.marking = Asking::default(),
        }
        (self.setup.decisions, self.answers) = (Some(path), Answers::default());
        ui.ctx().request_repaint();
    }

    /// A refusal is about the step in which it was met.
    pub fn forget_refusals(&mut self) {
        if matches!(self.accepting.status(), Status::Stopped(_)) {
            self.accepting = Asking::default();
        }
        if matches!(self.marking.status(), Status::Stopped(_)) {
            self.marking = Asking::default();
        }
    }
}
