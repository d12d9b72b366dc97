//! How a run ended, as a badge and a sentence. Both come from its conclusion.

use egui::{Align, Align2, Color32, Label, Layout, Sense, Ui, vec2};

use super::case::Case;
use crate::lab::Status;
use crate::lab::probe::Report;
use crate::model::Conclusion;
use crate::support::text::{count, plain_line, thousands};
use crate::ui::theme::{self, RADIUS, tokens};
use crate::ui::widgets::{self, Icon, muted, strong};

pub const HEIGHT: f32 = 48.0;

struct Summary {
    glyph: Icon,
    colour: Color32,
    badge: String,
    sentence: String,
}

/// A pill and one line, for a toolbar.
pub fn line(ui: &mut Ui, report: &Report, has_fault: bool) {
    let sentence = badge(ui, report, has_fault);
    ui.add(Label::new(muted(sentence)).truncate());
}

/// Draws the pill alone, and returns the sentence that goes with it.
pub fn badge(ui: &mut Ui, report: &Report, has_fault: bool) -> String {
    let Summary { glyph, colour, badge, sentence } = Summary::of(ui, report, has_fault);
    widgets::pill(ui, Some(glyph), &badge, colour).on_hover_ui(|ui| in_full(ui, report));
    sentence
}

/// The same at the head of the screen, in the room that is left in a row.
pub fn banner(ui: &mut Ui, report: &Report, has_fault: bool) {
    let Summary { glyph, colour, badge, sentence } = Summary::of(ui, report, has_fault);
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(40.0, 40.0), Sense::hover());
        ui.painter().rect_filled(rect, RADIUS + 2, colour.gamma_multiply(0.14));
        let font = theme::icon_font(22.0);
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, glyph.unicode(), font, colour);
        response.on_hover_ui(|ui| in_full(ui, report));
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.add_space(4.0);
            ui.label(strong(badge).font(theme::semibold(17.0)).color(colour));
            ui.add(Label::new(muted(sentence)).truncate());
        });
    });
}

fn in_full(ui: &mut Ui, report: &Report) {
    report.summary().iter().for_each(|line| drop(ui.label(plain_line(line))));
}

impl Summary {
    fn of(ui: &Ui, report: &Report, has_fault: bool) -> Self {
        let tokens = tokens(ui);
        let with = |status| Case::all(report).filter(|case| case.status() == status).count();
        let (all, passed, failed) =
            (Case::all(report).count(), with(Status::Pass), with(Status::Fail));
        let mut parts = vec![format!("{} of {} passed", thousands(passed), count(all, "check"))];
        let harms = report.harms().into_iter().map(|(harm, number)| (number, harm.label()));
        let scenarios = report.scenarios.iter().filter(|it| it.status == Status::Fail).count();
        let injections = report.injections.iter().filter(|it| it.status == Status::Fail).count();
        let others = [
            (injections, "failed injection"),
            (scenarios, "failed scenario"),
            (with(Status::Inconclusive), "inconclusive"),
            (with(Status::Error), "in error"),
        ];
        let told = harms.chain(others).filter(|&(number, _)| number > 0);
        parts.extend(told.map(|(number, what)| match what.rsplit(' ').next() {
            Some("leak" | "channel" | "injection" | "scenario") => count(number, what),
            _ => format!("{} {what}", thousands(number)),
        }));
        let counts = parts.join(" · ");
        let (glyph, colour, badge, sentence) = match report.conclusion() {
            Conclusion::Found => {
                (Icon::ShieldX, tokens.danger, format!("{} failed", thousands(failed)), counts)
            }
            Conclusion::CouldNotTell(doubt) => {
                let sentence = format!("{counts}, but {doubt}");
                (Icon::CircleQuestionMark, tokens.warning, "Could not tell".into(), sentence)
            }
            Conclusion::Clear(_) if has_fault => {
                let sentence = format!("{counts}, although a fault is on. Try generated probes.");
                (Icon::TriangleAlert, tokens.warning, "Fault missed".into(), sentence)
            }
            Conclusion::Clear(_) => (Icon::ShieldCheck, tokens.good, "Clear".into(), counts),
        };
        Self { glyph, colour, badge, sentence }
    }
}
