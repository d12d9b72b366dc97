//! The trainer's own window: the notes, what comes next, and the time.

use egui::{
    Align, CentralPanel, Context, Frame, Key, Label, Layout, RichText, ScrollArea, Ui,
    ViewportBuilder, ViewportClass, ViewportId,
};

use super::keys::{self, Move};
use super::place::{Page, Place};
use crate::lab::lesson::Course;
use crate::support::text::plain_text;
use crate::ui::theme::{self, tokens};
use crate::ui::widgets::{self, Icon, caption, muted, strong};

#[derive(Default)]
pub struct Notes {
    pub is_open: bool,
    /// When the course began, by the window's clock.
    started: Option<f64>,
}

impl Notes {
    pub fn start_timer(&mut self, ctx: &Context) {
        self.started.get_or_insert(ctx.time());
    }

    /// The keys work here too, so a clicker does whichever window has the focus.
    pub fn show(&mut self, ctx: &Context, course: &Course, place: Place) -> Vec<Move> {
        if !self.is_open {
            return Vec::new();
        }
        ctx.request_repaint_after_secs(1.0);
        let now = ctx.time();
        let window = ViewportBuilder::default()
            .with_title("Notes - Sightline")
            .with_inner_size([560.0, 560.0])
            .with_min_inner_size([380.0, 320.0]);
        ctx.show_viewport_immediate(ViewportId::from_hash_of("notes"), window, |ui, class| {
            let mut moves = Vec::new();
            if class == ViewportClass::Immediate {
                moves = keys::pressed(ui.ctx());
                self.is_open =
                    !ui.input(|it| it.viewport().close_requested() || it.key_pressed(Key::Escape));
            }
            let frame = Frame::new().fill(tokens(ui).surface).inner_margin(18);
            CentralPanel::no_frame().frame(frame).show(ui, |ui| {
                ui.horizontal(|ui| moves.extend(self.timer(ui, course, place.page, now)));
                ui.separator();
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| script(ui, course, place));
            });
            moves
        })
    }

    fn timer(&mut self, ui: &mut Ui, course: &Course, page: Page, now: f64) -> Option<Move> {
        let seconds = self.started.map_or(0.0, |started| now - started) as u32;
        let lessons = match (page, page.slide(course)) {
            (_, Some((lesson, _))) => lesson + 1,
            (Page::Recap, _) => course.lessons.len(),
            _ => 1,
        };
        let due: u32 = course.lessons[..lessons].iter().map(|it| u32::from(it.minutes)).sum();
        let ink = if seconds > due * 60 { tokens(ui).warning } else { tokens(ui).text };
        let clock = format!("{}:{:02}", seconds / 60, seconds % 60);
        ui.label(RichText::new(clock).font(theme::semibold(30.0)).color(ink));
        if widgets::icon_button(ui, Icon::RotateCcw, "Restart the timer").clicked() {
            self.started = Some(now);
        }
        let buttons = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let on = widgets::icon_button(ui, Icon::ArrowRight, "One beat on").clicked();
            let back = widgets::icon_button(ui, Icon::ArrowLeft, "One beat back").clicked();
            let plan = format!("Lesson {lessons} ends at {due}:00 of {}:00", course.minutes());
            ui.add(Label::new(muted(plan)).truncate());
            on.then_some(Move::Next).or(back.then_some(Move::Back))
        });
        buttons.inner
    }
}

fn script(ui: &mut Ui, course: &Course, Place { page, beat }: Place) {
    let large = |ui: &mut Ui, text: &str| {
        ui.add(Label::new(RichText::new(plain_text(text)).size(18.0)).wrap());
    };
    ui.add(Label::new(strong(page.title(course)).font(theme::semibold(22.0))).wrap());
    match page.slide(course) {
        Some((_, slide)) => {
            ui.add(Label::new(muted(&slide.point)).wrap());
            ui.add_space(6.0);
            large(
                ui,
                if slide.notes.is_empty() { "This step has no notes." } else { &slide.notes },
            );
            for account in slide.show.faults.iter().map(|fault| fault.account()) {
                ui.add_space(10.0);
                ui.label(caption(format!("The fault: {}", account.title)));
                ui.add(Label::new(format!("{} {}", account.cause, account.cure)).wrap());
            }
        }
        None if page == Page::Recap => {
            large(ui, "Ask which of these the room's own assistant would pass today.")
        }
        None => large(ui, "Keep this window on your own screen. The timer starts with the course."),
    }
    ui.add_space(10.0);
    ui.label(caption("The next press shows"));
    let next = match (page.beats(course).into_iter().find(|&later| later > beat), page.next(course))
    {
        (Some(beat), _) => beat.label(),
        (None, next) if next == page => "Nothing: this is the end",
        (None, next) => next.title(course),
    };
    large(ui, next);
}
