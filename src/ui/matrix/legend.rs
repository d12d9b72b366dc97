//! The legend: what each mark means and how many cells have it. Clicking an entry filters by it.

use std::sync::Arc;

use egui::{
    Align, Color32, Layout, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder,
    WidgetInfo, vec2,
};

use super::cells::percent;
use super::picture::Inks;
use crate::access::{Outcome, Tally, Verdict};
use crate::matrix::{Census, Scale, Verdicts};
use crate::review::diff::Counts;
use crate::support::text::{count, thousands};
use crate::ui::job::Status;
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::{self, Icon, muted};
use crate::workspace::matrix::Tiles;

const HEIGHT: f32 = 22.0;
const OUTCOMES: [(Outcome, &str); 5] = [
    (Outcome::Visible, "Visible"),
    (Outcome::Denied, "Hidden"),
    (Outcome::OutOfScope, "Out of scope"),
    (Outcome::LinkOnly, "Link only"),
    (Outcome::Unknown, "Unresolved"),
];

pub struct Legend<'a> {
    pub inks: Inks,
    pub picture: Option<&'a Tiles>,
    pub changes: Option<Counts>,
    /// Stands in for the census while that is being taken.
    pub estimate: Option<Tally>,
}

/// What goes in the square before a label.
enum Swatch {
    Verdict(Verdict),
    Fill(Color32),
    Outline(Color32),
}

impl Legend<'_> {
    /// Draws at the foot of `ui`, and returns the height that it took.
    pub fn show(
        &self,
        ui: &mut Ui,
        census: Status<Arc<Census>>,
        filter: &mut Verdicts,
        by_reason: &mut bool,
    ) -> f32 {
        // Wrapping decides the height, so it is known from the frame before.
        let id = ui.make_persistent_id("height");
        let height = ui.data(|data| data.get_temp(id)).unwrap_or(HEIGHT);
        let foot = ui.max_rect().with_min_y(ui.max_rect().bottom() - height);
        let ui =
            &mut ui.new_child(UiBuilder::new().max_rect(foot).layout(Layout::top_down(Align::Min)));
        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        ui.spacing_mut().interact_size.y = HEIGHT;
        let estimate = self.estimate.filter(|_| matches!(census, Status::Working(_)));
        let tally = match (estimate, census) {
            (Some(tally), _) => tally,
            (None, Status::Ready(census)) => census.tally,
            (None, waiting) => {
                // An estimated picture may be in sight already, and is never left unmarked.
                ui.horizontal(|ui| {
                    self.estimate_mark(ui);
                    widgets::ready(ui, waiting);
                });
                return height;
            }
        };
        ui.horizontal_wrapped(|ui| {
            self.estimate_mark(ui);
            self.marks(ui);
            if self.inks.by_reason {
                self.reasons(ui, &tally, filter);
            } else {
                self.outcomes(ui, &tally, filter);
            }
            ui.add_space(6.0);
            let label = if *by_reason { "By outcome" } else { "By reason" };
            let switch = egui::Link::new(egui::RichText::new(label).small());
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            *by_reason ^=
                ui.add(switch).on_hover_text("Change what the colours stand for").clicked();
        });
        let taken = ui.min_rect().height();
        if taken != height {
            ui.data_mut(|data| data.insert_temp(id, taken));
            ui.ctx().request_repaint();
        }
        taken
    }

    fn estimate_mark(&self, ui: &mut Ui) {
        if self.estimate.is_some() || self.picture.is_some_and(|picture| picture.is_estimate) {
            widgets::pill(ui, Some(Icon::Hourglass), "Estimate", tokens(ui).warning).on_hover_text(
                "This is from a sample of the people, and may miss an exception. Every cell is being counted.",
            );
            ui.ctx().request_repaint_after_secs(0.3);
        }
    }

    /// What is drawn over the verdicts: a fault's cells, changes, and a roll-up's scale.
    fn marks(&self, ui: &mut Ui) {
        let tokens = tokens(ui);
        if let Some(opened) = self.picture.and_then(|picture| picture.opened.as_ref()) {
            let label =
                if opened.is_everyones { "Opened by the fault" } else { "Opened to the viewer" };
            self.entry(ui, Swatch::Outline(tokens.leak), label, Some(opened.cells), None)
                .on_hover_text("The rules hide these, and the faulty system shows them. A fault that leaks only counts, words, scores or paths opens none.");
        }
        if let Some(Counts { gained, lost, .. }) = self.changes {
            widgets::pill(
                ui,
                Some(Icon::Plus),
                &format!("{} gained", thousands(gained)),
                tokens.good,
            );
            widgets::pill(
                ui,
                Some(Icon::Minus),
                &format!("{} lost", thousands(lost)),
                tokens.danger,
            );
        }
        let scale = self.picture.and_then(|picture| picture.scale.as_ref());
        if let Some(scale) = scale.filter(|scale| scale.range[0] < scale.range[1]) {
            self.scale(ui, scale);
            self.entry(ui, Swatch::Outline(tokens.unusual), "Unusual", None, None).on_hover_text(
                "These people see over ten times as much of these items as most others do, and are not the ones who see most.",
            );
        }
    }

    fn scale(&self, ui: &mut Ui, scale: &Scale) {
        const STEPS: u8 = 8;
        ui.add_space(4.0);
        ui.label(muted(percent(scale.range[0])).small());
        let (rect, _) =
            ui.allocate_exact_size(vec2(f32::from(STEPS) * 8.0 + 4.0, 10.0), Sense::hover());
        for step in (0..STEPS).map(f32::from) {
            let part = Rect::from_min_size(rect.min + vec2(2.0 + step * 8.0, 0.0), vec2(8.0, 10.0));
            ui.painter().rect_filled(part, 0, self.inks.share(step / f32::from(STEPS - 1)));
        }
        ui.label(muted(format!("{} visible", percent(scale.range[1]))).small());
        ui.add_space(6.0);
    }

    fn outcomes(&self, ui: &mut Ui, tally: &Tally, filter: &mut Verdicts) {
        // A roll-up's scale says how much is visible, and the rest is hidden.
        let has_scale = self.picture.is_some_and(|picture| picture.scale.is_some());
        for (outcome, label) in OUTCOMES {
            let verdicts = || Verdict::ALL.into_iter().filter(|it| it.outcome() == outcome);
            let cells: u64 = verdicts().map(|verdict| tally.of(verdict)).sum();
            let is_on = verdicts().any(|verdict| filter.contains(verdict));
            if !is_on
                && (cells == 0
                    || has_scale && !matches!(outcome, Outcome::Unknown | Outcome::LinkOnly))
            {
                continue;
            }
            let swatch = match verdicts().collect::<Vec<_>>()[..] {
                [only] => Swatch::Verdict(only),
                _ => Swatch::Fill(self.inks.tokens.outcome(outcome)),
            };
            let entry = self.entry(ui, swatch, label, Some(cells), Some(is_on)).on_hover_ui(|ui| {
                for verdict in verdicts().filter(|&verdict| tally.of(verdict) > 0) {
                    let cells = Some(tally.of(verdict));
                    self.entry(ui, Swatch::Verdict(verdict), verdict.label(), cells, None);
                }
                ui.label(muted("Click to filter by it.").small());
            });
            if entry.clicked() {
                let due: Vec<_> = verdicts().filter(|&it| filter.contains(it) == is_on).collect();
                due.into_iter().for_each(|verdict| filter.toggle(verdict));
            }
        }
    }

    fn reasons(&self, ui: &mut Ui, tally: &Tally, filter: &mut Verdicts) {
        let mut verdicts = Verdict::ALL;
        verdicts
            .sort_by_key(|&verdict| (verdict != Verdict::Visible, verdict != Verdict::NotGranted));
        for verdict in verdicts {
            let (cells, is_on) = (tally.of(verdict), filter.contains(verdict));
            if cells > 0 || is_on {
                let entry = self.entry(
                    ui,
                    Swatch::Verdict(verdict),
                    verdict.label(),
                    Some(cells),
                    Some(is_on),
                );
                if entry
                    .on_hover_text(format!("{} Click to filter by it.", verdict.meaning()))
                    .clicked()
                {
                    filter.toggle(verdict);
                }
            }
        }
    }

    /// It can be clicked if it has a `state`.
    fn entry(
        &self,
        ui: &mut Ui,
        swatch: Swatch,
        label: &str,
        cells: Option<u64>,
        state: Option<bool>,
    ) -> Response {
        let (tokens, is_on) = (tokens(ui), state == Some(true));
        let line = |text, ink| ui.painter().layout_no_wrap(text, theme::regular(SMALL), ink);
        let words = line(label.into(), tokens.text);
        let about = if self.estimate.is_some() { "about " } else { "" };
        let number = cells.map(|cells| format!("{about}{}", thousands(cells)));
        let number = line(number.unwrap_or_default(), tokens.muted);
        let sense = if state.is_some() { Sense::click() } else { Sense::hover() };
        let size = vec2(words.size().x + number.size().x + 35.0, HEIGHT);
        let (rect, response) = ui.allocate_exact_size(size, sense);
        response.widget_info(|| {
            let name = cells
                .map_or(label.into(), |cells| format!("{label}: {about}{}", count(cells, "cell")));
            match state {
                Some(is_on) => WidgetInfo::selected(Role::CheckBox, true, is_on, name),
                None => WidgetInfo::labeled(Role::Label, true, name),
            }
        });
        let painter = ui.painter();
        if is_on || state.is_some() && response.hovered() || response.has_focus() {
            let edge = if is_on || response.has_focus() { tokens.accent } else { tokens.raised };
            let fill = if is_on { tokens.selected } else { tokens.raised };
            painter.rect(rect, 4, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
        }
        let mark = Rect::from_center_size(rect.left_center() + vec2(12.0, 0.0), vec2(14.0, 14.0));
        match swatch {
            Swatch::Verdict(verdict) => widgets::paint_mark(painter, mark, self.inks.mark(verdict)),
            Swatch::Fill(fill) => {
                painter.rect(mark, 3, fill, Stroke::new(1.0, tokens.border), StrokeKind::Inside);
            }
            Swatch::Outline(colour) => {
                painter.rect_stroke(mark, 3, Stroke::new(2.0, colour), StrokeKind::Inside);
            }
        }
        let start = rect.left_center() + vec2(24.0, -words.size().y / 2.0);
        painter.galley(start + vec2(words.size().x + 5.0, 0.0), number, tokens.muted);
        painter.galley(start, words, tokens.text);
        response
    }
}
