//! What a pane shows when it has nothing, is waiting, or has bad news.

use egui::{Color32, Frame, InnerResponse, Label, Margin, ProgressBar, RichText, Stroke, Ui};
use lucide_icons::Icon;

use super::labels::{icon, muted, strong};
use crate::support::Progress;
use crate::support::text::plain_text;
use crate::ui::job::Status;
use crate::ui::theme::{self, RADIUS, tokens};

/// Says what is missing and what to do next. More can be added below it with `ui.vertical_centered`.
pub fn empty_state(ui: &mut Ui, glyph: Icon, title: &str, hint: &str) {
    let room = ui.available_height().min(600.0);
    ui.vertical_centered(|ui| {
        ui.add_space(((room - 120.0) * 0.4).max(4.0));
        ui.set_max_width(ui.available_width().min(460.0));
        if room > 110.0 {
            ui.label(icon(glyph).font(theme::icon_font(24.0)).weak());
        }
        ui.label(strong(title));
        ui.add(Label::new(muted(hint)).wrap());
    });
}

pub fn card<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> InnerResponse<R> {
    let frame = Frame::new().stroke(Stroke::new(1.0, tokens(ui).border)).corner_radius(RADIUS);
    frame.inner_margin(Margin::symmetric(10, 8)).show(ui, |ui| {
        ui.take_available_width();
        contents(ui)
    })
}

/// A tinted box, in a text colour such as `tokens.danger`.
pub fn notice(ui: &mut Ui, glyph: Icon, colour: Color32, text: &str) {
    Frame::new()
        .fill(colour.gamma_multiply(0.12))
        .corner_radius(RADIUS)
        .inner_margin(Margin::symmetric(10, 7))
        .show(ui, |ui| {
            ui.take_available_width();
            ui.horizontal_top(|ui| {
                ui.label(icon(glyph).color(colour));
                ui.add(Label::new(RichText::new(plain_text(text))).wrap().selectable(true));
            });
        });
}

/// The stage of running work, with a bar if its length is known.
pub fn working(ui: &mut Ui, progress: &Progress) {
    ui.horizontal(|ui| {
        match progress.fraction() {
            Some(done) => drop(
                ui.add(
                    ProgressBar::new(done)
                        .desired_width(110.0)
                        .desired_height(6.0)
                        .fill(tokens(ui).accent),
                ),
            ),
            None => drop(ui.label(icon(Icon::Hourglass).weak())),
        }
        let stage = progress.stage();
        let stage = if stage.is_empty() { "Working" } else { &stage };
        ui.label(muted(format!("{stage}{}…", progress.time_left())));
    });
    // Without a graphics card, each frame takes its time from the very work that it reports.
    ui.ctx().request_repaint_after_secs(0.3);
}

/// The result if it is there; otherwise draws the progress or the failure.
pub fn ready<'a, T>(ui: &mut Ui, status: Status<'a, T>) -> Option<&'a T> {
    match status {
        Status::Ready(result) => return Some(result),
        Status::Working(progress) => working(ui, progress),
        Status::Stopped(stopped) => {
            notice(ui, Icon::CircleAlert, tokens(ui).danger, &stopped.to_string())
        }
        Status::Idle => {}
    }
    None
}
