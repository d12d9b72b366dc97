//! One step: its point, the person's card, the two chat windows, the stages, the cause and the cure.

use egui::{Align, Align2, Color32, Layout, Rect, UiBuilder, pos2, vec2};

use super::chat::{self, Window};
use super::keys::Move;
use super::slate::Slate;
use crate::lab::Fault;
use crate::lab::lesson::{Beat, Scene, Slide};
use crate::model::ItemIx;
use crate::ui::job::Status;
use crate::ui::widgets::{self, Icon};

pub struct StepView<'a> {
    /// Its number and title.
    pub lesson: Option<(usize, &'a str)>,
    pub slide: &'a Slide,
    pub beat: Beat,
    /// `None` for a demo, where nothing takes a Reveal.
    pub revealed: Option<&'a [ItemIx]>,
    pub guess: Option<Fault>,
}

impl StepView<'_> {
    /// With no `status`, there is no question yet.
    pub fn show(&self, slate: &mut Slate, status: Option<Status<Scene>>) -> Option<Move> {
        let mut rest = slate.rect;
        let head = slate.take_top(&mut rest, 104.0);
        let (words, card) = head.split_left_right_at_x(head.right() - 350.0 * slate.scale);
        self.heading(slate, words.with_max_x(words.right() - 20.0 * slate.scale));
        let (lesson, strip) =
            (slate.take_bottom(&mut rest, 84.0), slate.take_bottom(&mut rest, 44.0));
        let Some(Status::Ready(scene)) = status else {
            let ui = &mut slate.ui.new_child(UiBuilder::new().max_rect(rest));
            match status {
                Some(status) => drop(widgets::ready(ui, status)),
                None => {
                    let hint =
                        "Choose who asks and a fault below, type a question, and press Enter.";
                    widgets::empty_state(ui, Icon::MessageSquare, "Ask anything", hint);
                }
            }
            return None;
        };
        let is_veiled =
            self.revealed.is_some_and(|seen| !scene.secrets.iter().all(|item| seen.contains(item)));
        self.person(slate, card.with_max_y(card.bottom() - 12.0 * slate.scale), scene, is_veiled);
        let is_leak_shown = self.beat >= Beat::Leak && !self.slide.show.faults.is_empty();
        let windows = [
            Window { title: "Safe".into(), cues: &scene.safe, is_faulty: false, harm: None },
            Window {
                title: self.faulty_title(),
                cues: &scene.faulty,
                is_faulty: !self.slide.show.faults.is_empty(),
                harm: is_leak_shown.then_some(scene.harm),
            },
        ];
        let wants_reveal = chat::show(slate, rest, &windows, self.beat, is_veiled);
        self.strip(slate, strip, scene);
        self.lesson_of_it(slate, lesson, scene).or(wants_reveal.then_some(Move::Reveal))
    }

    fn keeps_secret(&self) -> bool {
        self.slide.mystery && self.beat < Beat::Cause
    }

    fn faulty_title(&self) -> String {
        let titles: Vec<_> = self.slide.show.faults.iter().map(|it| it.account().title).collect();
        match titles.as_slice() {
            [] => "No fault is on".into(),
            _ if self.keeps_secret() => "Faulty: but how?".into(),
            titles => format!("Faulty: {}", titles.join(", ")),
        }
    }

    fn heading(&self, slate: &mut Slate, mut rest: Rect) {
        let (tokens, left) = (slate.tokens, Align2::LEFT_TOP);
        let (above, title) = (slate.take_top(&mut rest, 19.0), slate.take_top(&mut rest, 38.0));
        if let Some((number, lesson)) = self.lesson {
            let lesson = format!("Lesson {number} · {lesson}");
            slate.write(above, left, &lesson, slate.semibold(13.0), tokens.accent);
        }
        slate.write(title, left, &self.slide.title, slate.semibold(28.0), tokens.text);
        slate.take_bottom(&mut rest, 4.0);
        slate.write(rest, left, &self.slide.point, slate.regular(17.0), tokens.muted);
    }

    fn person(&self, slate: &mut Slate, card: Rect, scene: &Scene, is_veiled: bool) {
        let Some(person) = &scene.asker else { return };
        let (tokens, scale, left) = (slate.tokens, slate.scale, Align2::LEFT_CENTER);
        slate.card(card, tokens.raised, Color32::TRANSPARENT);
        slate.portrait(card.left_center() + vec2(36.0 * scale, 0.0), 24.0, person);
        let mut rest = card.shrink2(vec2(10.0, 7.0) * scale).with_min_x(card.left() + 72.0 * scale);
        let (name, role) = (slate.take_top(&mut rest, 24.0), slate.take_top(&mut rest, 19.0));
        slate.write(name, left, &person.name, slate.semibold(18.0), tokens.text);
        slate.write(role, left, &person.role, slate.regular(13.0), tokens.muted);
        // In an exercise, the reason would name the fault.
        let barred =
            scene.barred.as_ref().filter(|_| self.beat >= Beat::Question && !self.keeps_secret());
        let (standing, ink) = match barred {
            Some((title, why)) => {
                let title = if is_veiled { "a hidden item" } else { title.as_str() };
                (format!("May not read {title}: {}", why.label().to_lowercase()), tokens.warning)
            }
            None => (person.reach(), tokens.muted),
        };
        slate.write(rest, left, &standing, slate.regular(13.0), ink);
    }

    fn strip(&self, slate: &mut Slate, band: Rect, scene: &Scene) {
        let (tokens, scale, count) = (slate.tokens, slate.scale, scene.stages.len());
        let band = band.shrink2(vec2(0.0, 9.0 * scale));
        let guilty = scene.guilty.filter(|_| self.beat >= Beat::Cause);
        for (at, &stage) in scene.stages.iter().enumerate() {
            let cell = slate.column(band, at, count);
            let (fill, ink, label) = match guilty == Some(stage) {
                true => (tokens.danger, tokens.surface, format!("{}: at fault", stage.label())),
                false => (tokens.raised, tokens.muted, stage.label().into()),
            };
            slate.ui.painter().rect_filled(cell, cell.height() / 2.0, fill);
            slate.write(cell, Align2::CENTER_CENTER, &label, slate.semibold(13.0), ink);
            if at + 1 < count {
                let between = pos2(cell.right() + 7.0 * scale, cell.center().y);
                slate.icon(between, Icon::ChevronRight, 12.0, tokens.muted);
            }
        }
    }

    /// The cause and the cure or, in an exercise, the room's guess.
    fn lesson_of_it(&self, slate: &mut Slate, band: Rect, scene: &Scene) -> Option<Move> {
        let (tokens, scale, faults) = (slate.tokens, slate.scale, &self.slide.show.faults);
        if faults.is_empty() {
            let text = "No fault is on, so both sides are the assistant as it should be.";
            slate.write(band, Align2::CENTER_CENTER, text, slate.regular(17.0), tokens.muted);
            return None;
        }
        if self.keeps_secret() && self.beat == Beat::Leak {
            return self.exercise(slate, band);
        }
        let accounts = || faults.iter().map(|fault| fault.account());
        let mut cause = accounts().map(|it| it.cause).collect::<Vec<_>>().join(" ");
        if scene.guilty.is_none() {
            cause.insert_str(0, "This question does not show it. ");
        }
        let cure = accounts().map(|it| it.cure).collect::<Vec<_>>().join(" ");
        let parts = [
            (Beat::Cause, Icon::Bug, tokens.danger, cause),
            (Beat::Cure, Icon::Wrench, tokens.good, cure),
        ];
        for (at, (beat, glyph, colour, text)) in parts.into_iter().enumerate() {
            let (card, is_told) = (slate.column(band, at, 2), self.beat >= beat);
            let ink = if is_told { colour } else { tokens.border };
            let fill = if is_told { colour.gamma_multiply(0.09) } else { Color32::TRANSPARENT };
            slate.card(card, fill, if is_told { Color32::TRANSPARENT } else { tokens.raised });
            let (side, body) = card.split_left_right_at_x(card.left() + 72.0 * scale);
            slate.icon(side.center() - vec2(0.0, 11.0 * scale), glyph, 20.0, ink);
            if is_told {
                let label = side.with_min_y(side.center().y + 4.0 * scale);
                slate.write(label, Align2::CENTER_TOP, beat.label(), slate.semibold(13.0), ink);
                let body =
                    body.shrink2(vec2(0.0, 6.0 * scale)).with_max_x(body.right() - 12.0 * scale);
                slate.write(body, Align2::LEFT_CENTER, &text, slate.regular(17.0), tokens.text);
            }
        }
        None
    }

    fn exercise(&self, slate: &mut Slate, band: Rect) -> Option<Move> {
        let (tokens, scale) = (slate.tokens, slate.scale);
        slate.card(band, tokens.selected, tokens.accent);
        let inner = band.shrink(18.0 * scale);
        let text = match self.guess {
            Some(guess) => format!("Not “{}”. Which fault is on?", guess.account().title),
            None => "Which fault is on?".into(),
        };
        let words = inner.with_max_x(inner.right() - 160.0);
        slate.write(words, Align2::LEFT_CENTER, &text, slate.semibold(24.0), tokens.text);
        let builder = UiBuilder::new().max_rect(inner).layout(Layout::right_to_left(Align::Center));
        let mut guess = None;
        widgets::menu(&mut slate.ui.new_child(builder), "Name the fault", "Name the fault", |ui| {
            // Wide and low, so that all are in sight and so are the answers.
            egui::Grid::new("faults").show(ui, |ui| {
                for row in Fault::ALL.chunks(5) {
                    for &fault in row {
                        guess =
                            guess.or(ui.button(fault.account().title).clicked().then_some(fault));
                    }
                    ui.end_row();
                }
            });
        });
        guess.map(Move::Guess)
    }
}
