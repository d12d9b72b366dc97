//! The Lessons pane: steps through a course, setting viewer, question and fault at each step.

use egui::{Key, Label, Modifiers, RichText, ScrollArea, Ui};

use super::faults::Switches;
use super::layout::{OpenRow, at_right, column};
use super::side_by_side::SideBySide;
use crate::lab::Fault;
use crate::lab::lesson::{Course, Slide};
use crate::support::text::{count, plain_line};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::panes::Pane;
use crate::ui::theme::{self, BODY, tokens};
use crate::ui::widgets::{self, Icon, SaveDialog, caption, muted, strong};
use crate::workspace::Location;
use crate::workspace::lab::{OpenCourse, Teach};

const ROW: f32 = 22.0;

pub struct Lessons {
    course: Course,
    /// A position among all the course's steps.
    at: Option<usize>,
    shows_notes: bool,
    guess: Option<Fault>,
    /// The step that the outline was last scrolled to.
    in_sight: Option<usize>,
    open: OpenRow<OpenCourse>,
    handout: SaveDialog<Teach>,
}

impl Default for Lessons {
    fn default() -> Self {
        let (at, shows_notes, guess, in_sight, open, handout) = Default::default();
        Self { course: Course::built_in().clone(), at, shows_notes, guess, in_sight, open, handout }
    }
}

impl Lessons {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        switches: &mut Switches,
        bench: &mut SideBySide,
    ) {
        let fits = self.course.fits(cx.snapshot.kb());
        let mut wanted = ui.horizontal(|ui| self.toolbar(ui, fits)).inner.or_else(|| self.keys(ui));
        self.files(ui, cx);
        if !fits {
            let hint = "They name people who are not in this knowledge base. Open the demo, or a course of your own.";
            widgets::empty_state(
                ui,
                Icon::GraduationCap,
                "These lessons are about another company",
                hint,
            );
            ui.vertical_centered(|ui| {
                if widgets::primary_button(ui, Icon::Bird, "Open the Kestrel demo").clicked() {
                    cx.commands.push(Command::Open(Location::first_demo()));
                }
            });
            return;
        }
        let slide = self.at.and_then(|at| self.course.slides().nth(at)).cloned();
        ui.horizontal_top(|ui| {
            if !cx.presenting || slide.is_none() {
                wanted = column(ui, 240.0, |ui| self.outline(ui)).or(wanted);
                ui.separator();
            }
            column(ui, ui.available_width(), |ui| match &slide {
                Some(slide) => self.slide(ui, cx, slide, switches, bench),
                None => {
                    let hint = "Each step sets the viewer, the question and the fault. Right and Left move on and back, and Home resets a step.";
                    widgets::empty_state(ui, Icon::GraduationCap, &self.course.title, hint);
                }
            });
        });
        if let Some((at, slide)) = wanted.and_then(|at| Some((at, self.course.slides().nth(at)?))) {
            bench.stage(&slide.show, cx, switches);
            switches.secret = slide.mystery;
            (self.at, self.guess) = (Some(at), None);
            cx.commands.push(Command::Enlarge(Some(Pane::Lessons)));
        }
    }

    /// Returns the step to go to.
    fn toolbar(&mut self, ui: &mut Ui, fits: bool) -> Option<usize> {
        let mut wanted = None;
        match self.at.filter(|_| fits) {
            Some(at) => {
                let steps = self.course.slides().count();
                let back =
                    ui.add_enabled_ui(at > 0, |ui| widgets::button(ui, Icon::ArrowLeft, "Back"));
                let next = ui.add_enabled_ui(at + 1 < steps, |ui| {
                    widgets::primary_button(ui, Icon::ArrowRight, "Next")
                });
                let reset = widgets::button(ui, Icon::RotateCcw, "Reset");
                let moves = [(back.inner, at.saturating_sub(1)), (next.inner, at + 1), (reset, at)];
                wanted = moves.into_iter().find(|(button, _)| button.clicked()).map(|(_, to)| to);
                ui.label(muted(format!("Step {} of {steps}", at + 1)));
            }
            None if fits => {
                wanted = widgets::primary_button(ui, Icon::Play, "Start").clicked().then_some(0);
                let (lessons, minutes) = (self.course.lessons.len(), self.course.minutes());
                ui.label(muted(format!(
                    "{}, {}",
                    count(lessons, "lesson"),
                    count(minutes, "minute")
                )));
            }
            None => {}
        }
        at_right(ui, |ui| {
            if widgets::icon_button(ui, Icon::FolderOpen, "Open a course").clicked() {
                self.open.is_shown ^= true;
            }
            if widgets::icon_button(ui, Icon::Printer, "Save the handout").clicked() {
                self.handout.open("handout.html");
            }
            ui.checkbox(&mut self.shows_notes, "Speaker notes");
        });
        wanted
    }

    /// Clickers send the page keys. All are left to whatever has the focus.
    fn keys(&self, ui: &Ui) -> Option<usize> {
        let at = self.at.filter(|_| ui.memory(|memory| memory.focused().is_none()))?;
        let presses = |keys: &[Key]| -> usize {
            let count = |&key: &Key| {
                ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key))
            };
            keys.iter().map(count).sum()
        };
        let (on, back) =
            (presses(&[Key::ArrowRight, Key::PageDown]), presses(&[Key::ArrowLeft, Key::PageUp]));
        let to = (at + on).saturating_sub(back).min(self.course.slides().count() - 1);
        (to != at || presses(&[Key::Home]) > 0).then_some(to)
    }

    fn files(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(course) = self.open.show(ui, "Course file, in YAML or JSON", OpenCourse) {
            (self.course, self.at) = (course, None);
        }
        let world = cx.world();
        let teach =
            |path| Teach { world, course: self.course.clone(), out: Some(path), course_file: None };
        self.handout.show(ui, "Save the handout as HTML", cx.commands, teach);
    }

    fn outline(&mut self, ui: &mut Ui) -> Option<usize> {
        let (mut wanted, mut at) = (None, 0);
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().id_salt("outline").auto_shrink(false).show(ui, |ui| {
            for (number, lesson) in (1..).zip(&self.course.lessons) {
                ui.label(caption(format!("{number}. {} · {} min", lesson.title, lesson.minutes)));
                for step in &lesson.steps {
                    let (response, rect) =
                        widgets::list_row(ui, ROW, self.at == Some(at), &step.title);
                    widgets::paint_line(
                        ui.painter(),
                        rect,
                        &step.title,
                        theme::regular(BODY),
                        tokens(ui).text,
                    );
                    if self.at == Some(at) && self.in_sight.replace(at) != Some(at) {
                        response.scroll_to_me(None);
                    }
                    wanted = wanted.or(response.clicked().then_some(at));
                    at += 1;
                }
                ui.add_space(7.0);
            }
        });
        wanted
    }

    fn slide(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        slide: &Slide,
        switches: &mut Switches,
        bench: &mut SideBySide,
    ) {
        ui.label(strong(&slide.title).font(theme::semibold(20.0)));
        ui.add(Label::new(RichText::new(plain_line(&slide.point)).size(theme::HEADING)).wrap());
        if self.shows_notes && !slide.notes.is_empty() {
            widgets::notice(ui, Icon::Mic, tokens(ui).accent, &slide.notes);
        }
        if slide.mystery {
            ui.horizontal(|ui| self.exercise(ui, slide, switches));
        }
        if slide.show.injection.is_none() {
            ui.horizontal(|ui| {
                let viewer = cx.viewer.map_or("Nobody", |user| cx.snapshot.kb().user(user).label());
                ui.label(muted(format!("{viewer} asks")));
                bench.controls(ui, cx, switches);
            });
        }
        bench.show(ui, cx, switches);
    }

    fn exercise(&mut self, ui: &mut Ui, slide: &Slide, switches: &mut Switches) {
        widgets::menu(ui, "Name the fault", "Name the fault", |ui| {
            for fault in Fault::ALL {
                if ui.button(fault.account().title).clicked() {
                    self.guess = Some(fault);
                    switches.secret &= !slide.show.faults.contains(&fault);
                }
            }
        });
        if let Some(guess) = self.guess {
            let (title, tokens) = (guess.account().title, tokens(ui));
            match slide.show.faults.contains(&guess) {
                true => {
                    widgets::pill(ui, Some(Icon::Check), &format!("Right: {title}"), tokens.good)
                }
                false => widgets::pill(
                    ui,
                    Some(Icon::X),
                    &format!("Not this one: {title}"),
                    tokens.warning,
                ),
            };
        }
    }
}
