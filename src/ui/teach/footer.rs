//! The row under the page: where the course stands, and the trainer's tools.

use egui::{Align, Button, Layout, Rect, RichText, Stroke, Ui, UiBuilder, vec2};

use super::Teach;
use super::keys::Move;
use super::place::Page;
use crate::ui::context::Inspector;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, muted};

/// Below this width, the tools lose their words.
const ROOMY: f32 = 1180.0;

impl Teach {
    pub(super) fn footer(&mut self, ui: &mut Ui, cx: &Inspector, bar: Rect) -> Option<Move> {
        let (course, tokens) = (&self.course.course, tokens(ui));
        let pages = Page::all(course);
        let done = pages.iter().position(|&page| page == self.place.page).unwrap_or(0);
        let line = bar.shrink2(vec2(1.0, 0.0));
        let reached = line.left() + line.width() * done as f32 / (pages.len() - 1) as f32;
        ui.painter().hline(line.x_range(), bar.top(), Stroke::new(1.0, tokens.border));
        ui.painter().hline(line.left()..=reached, bar.top(), Stroke::new(2.0, tokens.accent));
        let builder = UiBuilder::new().id_salt("footer").max_rect(bar.shrink2(vec2(10.0, 0.0)));
        let ui = &mut ui.new_child(builder.layout(Layout::left_to_right(Align::Center)));
        ui.spacing_mut().item_spacing.x = 4.0;
        let keeps_secret = self.keeps_secret();
        if let Some(trial) = &mut self.trial {
            let best = self.scene.last().and_then(|(_, scene)| scene.best_hit.clone());
            return trial.bar(ui, cx, best, keeps_secret);
        }
        let moved = self.course.fits(cx).then(|| self.step_buttons(ui)).flatten();
        let tools = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            self.tools(ui, cx, bar.width() >= ROOMY)
        });
        moved.or(tools.inner)
    }

    fn step_buttons(&self, ui: &mut Ui) -> Option<Move> {
        let (course, page) = (&self.course.course, self.place.page);
        let back = widgets::icon_button(ui, Icon::ArrowLeft, "Back");
        let next = match page {
            Page::Title => widgets::primary_button(ui, Icon::Play, "Start"),
            _ => {
                let goes_on = page != Page::Recap;
                ui.add_enabled_ui(goes_on, |ui| {
                    widgets::primary_button(ui, Icon::ArrowRight, "Next")
                })
                .inner
            }
        };
        let mut wish =
            back.clicked().then_some(Move::Back).or(next.clicked().then_some(Move::Next));
        if let Page::Step(at) = page {
            ui.add_space(6.0);
            ui.label(muted(format!("Step {} of {}", at + 1, course.slides().count())));
            ui.add_space(6.0);
        }
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 7.0;
        for beat in page.beats(course) {
            let ink = if beat <= self.place.beat { tokens(ui).text } else { tokens(ui).muted };
            let text = RichText::new(beat.label()).small().color(ink);
            let button = ui.add(Button::selectable(beat == self.place.beat, text));
            if button.accessible_name(format!("Go to {}", beat.label())).clicked() {
                wish = Some(Move::Beat(beat));
            }
        }
        wish
    }

    fn tools(&self, ui: &mut Ui, cx: &Inspector, is_roomy: bool) -> Option<Move> {
        let is_step = matches!(self.place.page, Page::Step(_)) && self.course.fits(cx);
        let fill = match cx.fills_window {
            true => (Icon::Minimize2, "Leave", "Esc"),
            false => (Icon::Maximize2, "Fill the window", "F"),
        };
        let tools = [
            (Move::Fill, fill),
            (Move::Notes, (Icon::NotebookText, "Notes", "N")),
            (Move::List, (Icon::List, "Steps", "L")),
            (Move::Try, (Icon::MessageSquare, "Try a question", "E")),
            (Move::Explore, (Icon::ScanEye, "See it in Explore", "")),
        ];
        ui.spacing_mut().item_spacing.x = 4.0;
        let mut wish = None;
        for (wanted, (glyph, label, key)) in tools.into_iter().take(if is_step { 5 } else { 4 }) {
            let button = match is_roomy && !key.is_empty() {
                true => widgets::button(ui, glyph, label).on_hover_text(format!("Or press {key}")),
                false => widgets::icon_button(ui, glyph, label),
            };
            wish = wish.or(button.clicked().then_some(wanted));
        }
        wish
    }
}
