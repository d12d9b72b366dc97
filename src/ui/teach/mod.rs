//! Teach: a course on how assistants leak, as two chat windows that fill one beat at a time.

mod bubbles;
mod chat;
mod course;
mod footer;
mod graph;
mod keys;
mod notes;
mod outline;
mod pages;
mod place;
mod save_step;
mod slate;
mod step;
mod trial;

#[cfg(test)]
mod tests;

use egui::{Rect, Ui};

use super::command::Command;
use super::context::{Inspector, Viewpoint};
use super::job::Asking;
use super::theme::tokens;
use super::widgets::{self, Icon};
use crate::lab::Fault;
use crate::lab::compare::Experiment;
use crate::lab::lesson::{Beat, Slide};
use crate::model::ItemIx;
use crate::workspace::Location;
use crate::workspace::teach::{Introduce, Rehearse};
use keys::Move;
use place::{Page, Place};
use slate::Slate;

const OUTLINE: f32 = 236.0;
const FOOTER: f32 = 44.0;

#[derive(Default)]
pub struct Teach {
    course: course::OpenedCourse,
    place: Place,
    /// The trainer's own experiment, in place of the step's.
    trial: Option<trial::Trial>,
    scene: Asking<Rehearse>,
    /// The next step's, so that it is there when the key is pressed.
    ahead: Asking<Rehearse>,
    cast: Asking<Introduce>,
    /// For the page in sight.
    revealed: Vec<ItemIx>,
    guess: Option<Fault>,
    outline: outline::Outline,
    notes: notes::Notes,
    saving: save_step::SaveStepDialog,
}

impl Teach {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.course.update(ui, cx) {
            self.go(Place::default());
        }
        self.place = self.place.within(&self.course.course);
        keys::pressed(ui.ctx()).into_iter().for_each(|wish| self.apply(ui, cx, wish));
        let (mut rect, mut wishes) = (ui.available_rect_before_wrap(), Vec::new());
        if cx.fills_window {
            ui.painter().rect_filled(rect, 0, tokens(ui).surface);
        } else {
            let list = rect.with_max_x(rect.left() + OUTLINE);
            rect.min.x = list.right() + 8.0;
            wishes.extend(self.outline.panel(ui, cx, list, &mut self.course, self.place.page));
            widgets::surface(ui, rect);
        }
        let (stage, bar) = rect.split_top_bottom_at_y(rect.bottom() - FOOTER);
        wishes.extend(widgets::region(ui, stage, "Lesson", |ui| self.stage(ui, cx)));
        wishes.extend(self.footer(ui, cx, bar));
        wishes.extend(self.outline.jump_list(ui, &self.course.course));
        wishes.extend(self.notes.show(ui.ctx(), &self.course.course, self.place));
        if let Some(file) = self.saving.show(ui, cx) {
            self.course.saved_to(ui.ctx(), cx, file);
        }
        for wish in wishes {
            self.apply(ui, cx, wish);
            ui.ctx().request_repaint();
        }
    }

    fn stage(&mut self, ui: &mut Ui, cx: &mut Inspector) -> Option<Move> {
        if let Some(mistake) = self.course.mistake() {
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &mistake);
        }
        let (course, rect) = (self.course.course.clone(), ui.available_rect_before_wrap());
        let slide = self.slide();
        if self.trial.is_none() && !self.course.fits(cx) {
            return invite(ui, cx);
        }
        let wish = match (slide, self.place.page) {
            (Some(slide), _) => self.step(ui, cx, rect, &slide),
            (None, page) => {
                let mut slate = Slate::new(ui, rect);
                match page {
                    Page::Title => pages::title(&mut slate, &course),
                    Page::Recap => pages::recap(&mut slate, &course),
                    _ => {
                        let ctx = slate.ui.ctx().clone();
                        let cast = self.cast.ask(&ctx, Introduce(cx.world(), course.clone()));
                        pages::cast(&mut slate, cast.ready().map_or(&[], Vec::as_slice));
                    }
                }
                None
            }
        };
        let next = self.place.page.next(&course).slide(&course);
        if let Some((_, next)) =
            next.filter(|_| self.trial.is_none() && self.scene.pending().is_none())
        {
            self.ahead.ask(ui.ctx(), Rehearse(cx.world(), next.show.clone()));
        }
        wish
    }

    fn step(&mut self, ui: &mut Ui, cx: &mut Inspector, rect: Rect, slide: &Slide) -> Option<Move> {
        let request = Rehearse(cx.world(), slide.show.clone());
        let ahead = self.ahead.pending().or(self.ahead.last().map(|(done, _)| done));
        let is_here =
            self.scene.pending().or(self.scene.last().map(|(done, _)| done)) == Some(&request);
        if ahead == Some(&request) && !is_here {
            std::mem::swap(&mut self.scene, &mut self.ahead);
        }
        let can_ask = slide.show.injection.is_some()
            || !(slide.show.question.trim().is_empty() || slide.show.user.is_empty());
        let status = can_ask.then(|| self.scene.ask(ui.ctx(), request));
        let lesson = self.place.page.slide(&self.course.course).map(|(lesson, _)| lesson);
        let view = step::StepView {
            lesson: lesson.map(|at| (at + 1, self.course.course.lessons[at].title.as_str())),
            slide,
            beat: self.place.beat,
            revealed: (!cx.is_fictional()).then_some(self.revealed.as_slice()),
            guess: self.guess,
        };
        view.show(&mut Slate::new(ui, rect), status)
    }

    /// The step in sight, with the trainer's own experiment if there is one.
    fn slide(&self) -> Option<Slide> {
        let written = self.place.page.slide(&self.course.course).map(|(_, slide)| slide);
        let Some(trial) = &self.trial else { return written.cloned() };
        Some(match written {
            Some(slide)
                if slide.show == trial.show
                    || slide.mystery && slide.show.faults == trial.show.faults =>
            {
                Slide { show: trial.show.clone(), ..slide.clone() }
            }
            _ => Slide { title: "Your own question".into(), ..Slide::of(trial.show.clone()) },
        })
    }

    /// An exercise keeps its fault unnamed until its cause is told.
    fn keeps_secret(&self) -> bool {
        self.slide().is_some_and(|slide| slide.mystery) && self.place.beat < Beat::Cause
    }

    fn go(&mut self, place: Place) {
        if place.page != self.place.page || self.trial.is_some() {
            (self.trial, self.revealed, self.guess) = Default::default();
        }
        self.place = place;
    }

    fn apply(&mut self, ui: &Ui, cx: &mut Inspector, wish: Move) {
        let course = self.course.course.clone();
        let (page, slide) = (self.place.page, self.slide());
        let beats = slide.as_ref().map(|slide| Beat::all_of(&slide.show)).unwrap_or_default();
        let later = beats.iter().copied().find(|&beat| beat > self.place.beat);
        let earlier = beats.iter().copied().rfind(|&beat| beat < self.place.beat);
        if matches!(wish, Move::Next | Move::NextPage) {
            self.notes.start_timer(ui.ctx());
        }
        match (wish, later, earlier) {
            (Move::Next, Some(beat), _) | (Move::Back, _, Some(beat)) | (Move::Beat(beat), ..) => {
                self.place.beat = beat;
            }
            (Move::Next | Move::NextPage, ..) if self.course.fits(cx) => {
                if page == Page::Title && wish == Move::Next {
                    cx.commands.push(Command::FillWindow(true));
                }
                self.go(Place::start_of(page.next(&course), &course));
            }
            (Move::Next | Move::NextPage, ..) => {}
            (Move::Back, ..) => self.go(Place::end_of(page.previous(&course), &course)),
            (Move::PreviousPage, ..) => self.go(Place::start_of(page.previous(&course), &course)),
            (Move::Restart, ..) => self.go(Place::start_of(page, &course)),
            (Move::Page(page), ..) => self.go(Place::start_of(page, &course)),
            (Move::Fill, ..) => cx.commands.push(Command::FillWindow(!cx.fills_window)),
            (Move::List, ..) => self.outline.open_jump_list(page, &course),
            (Move::Notes, ..) => self.notes.is_open ^= true,
            (Move::OpenCourse, ..) => self.course.ask_for_file(),
            (Move::Try, ..) => self.begin_trial(cx, slide),
            (Move::EndTrial, ..) => self.go(self.place),
            (Move::Tried, ..) => {
                self.place.beat = if self.keeps_secret() { Beat::Leak } else { Beat::Cure };
            }
            (Move::SaveStep, ..) => slide.into_iter().for_each(|slide| {
                let is_written = course.slides().any(|written| *written == slide);
                let step = if is_written || slide.mystery { slide } else { Slide::of(slide.show) };
                self.saving.open(step, self.course.file.as_deref());
            }),
            (Move::Reveal, ..) => self.reveal(cx),
            (Move::Guess(fault), ..) => {
                self.guess = Some(fault);
                if slide.is_some_and(|slide| slide.show.faults.contains(&fault)) {
                    self.place.beat = Beat::Cause;
                }
            }
            (Move::Explore, ..) => slide.into_iter().for_each(|it| self.explore(cx, it.show)),
        }
    }

    fn begin_trial(&mut self, cx: &Inspector, slide: Option<Slide>) {
        let slide = slide.filter(|_| self.trial.is_some() || self.course.fits(cx));
        let show = slide.map(|slide| slide.show).unwrap_or_else(|| {
            let kb = cx.snapshot.kb();
            let user = cx.viewer.map(|user| kb.user(user)).or(kb.users.first());
            let faults = Some(cx.faults).filter(|on| !on.is_empty() && !cx.are_faults_secret);
            Experiment {
                user: user.map(|user| user.id.clone()).unwrap_or_default(),
                faults: faults.cloned().unwrap_or_else(|| [Fault::PromptOnly].into()),
                ..Experiment::default()
            }
        });
        self.trial = Some(trial::Trial::of(show));
    }

    fn reveal(&mut self, cx: &mut Inspector) {
        let secrets = self.scene.status().ready().filter(|_| !cx.is_fictional());
        for &item in secrets.iter().flat_map(|scene| &scene.secrets) {
            if !self.revealed.contains(&item) {
                cx.commands.push(Command::Reveal(item));
                self.revealed.push(item);
            }
        }
    }

    fn explore(&self, cx: &mut Inspector, show: Experiment) {
        let Ok(user) = cx.snapshot.kb().find_user(&show.user) else { return };
        let set = if self.keeps_secret() { Command::SetSecretFaults } else { Command::SetFaults };
        let viewer = Viewpoint::User(cx.snapshot.kb().user(user).id.clone());
        cx.commands.extend([
            Command::ViewAs(viewer),
            set(show.faults),
            Command::Ask(show.question),
        ]);
    }
}

/// The built-in course is about one company, and another is open.
fn invite(ui: &mut Ui, cx: &mut Inspector) -> Option<Move> {
    let hint = "It names people who are not in this knowledge base. Open its demo, put a question of your own to this data, or open your own course.";
    widgets::empty_state(ui, Icon::GraduationCap, "The built-in course is about Kestrel", hint);
    let buttons = ui.vertical_centered(|ui| {
        ui.add_space(6.0);
        if widgets::primary_button(ui, Icon::Bird, "Open the Kestrel demo").clicked() {
            cx.commands.push(Command::Open(Location::first_demo()));
        }
        widgets::button(ui, Icon::MessageSquare, "Ask your own question").clicked()
    });
    buttons.inner.then_some(Move::Try)
}
