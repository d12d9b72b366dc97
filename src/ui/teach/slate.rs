//! A page for a room to read. Everything on it grows with the window, and text shrinks to fit.

use egui::text::LayoutJob;
use egui::{
    Align, Align2, Color32, FontId, Pos2, Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

use crate::lab::lesson::Person;
use crate::support::text::plain_line;
use crate::ui::theme::{self, Tokens, tokens};
use crate::ui::widgets::Icon;

/// The page for which sizes are given.
const DESIGNED_FOR: Vec2 = vec2(1150.0, 660.0);
const SMALLEST_TYPE: f32 = 9.0;

pub struct Slate<'a> {
    pub ui: &'a mut Ui,
    pub rect: Rect,
    /// What one designed point comes to.
    pub scale: f32,
    pub tokens: &'static Tokens,
}

impl<'a> Slate<'a> {
    pub fn new(ui: &'a mut Ui, rect: Rect) -> Self {
        let scale = (rect.size() / DESIGNED_FOR).min_elem().clamp(0.7, 3.0);
        let (rect, tokens) = (rect.shrink2(vec2(12.0, 4.0) * scale), tokens(ui));
        Self { ui, rect, scale, tokens }
    }

    pub fn regular(&self, size: f32) -> FontId {
        theme::regular((size * self.scale).round().max(11.0))
    }

    pub fn semibold(&self, size: f32) -> FontId {
        theme::semibold(self.regular(size).size)
    }

    /// Cuts a band of a designed `height` off the top of `rect`.
    pub fn take_top(&self, rect: &mut Rect, height: f32) -> Rect {
        let band;
        (band, *rect) = rect.split_top_bottom_at_y(rect.top() + height * self.scale);
        band
    }

    pub fn take_bottom(&self, rect: &mut Rect, height: f32) -> Rect {
        let band;
        (*rect, band) = rect.split_top_bottom_at_y(rect.bottom() - height * self.scale);
        band
    }

    /// One of `count` equal columns of `rect`.
    pub fn column(&self, rect: Rect, at: usize, count: usize) -> Rect {
        let gap = 14.0 * self.scale;
        let width = (rect.width() + gap) / count as f32;
        let left = rect.left() + width * at as f32;
        rect.with_min_x(left).with_max_x(left + width - gap)
    }

    /// Wraps `text` into `rect`, in smaller type if it must. Returns the room that it took.
    pub fn write(
        &mut self,
        rect: Rect,
        align: Align2,
        text: &str,
        mut font: FontId,
        ink: Color32,
    ) -> Rect {
        let text = plain_line(text);
        let galley = loop {
            let mut job = LayoutJob::simple(text.to_string(), font.clone(), ink, rect.width());
            job.halign = align.x();
            let is_smallest = font.size <= SMALLEST_TYPE;
            if is_smallest {
                job.wrap.max_rows = (rect.height() / (font.size * 1.3)).max(1.0) as usize;
            }
            let galley = self.ui.painter().layout_job(job);
            if galley.size().y <= rect.height() + 1.0 || is_smallest {
                break galley;
            }
            font.size = (font.size * 0.92).floor();
        };
        let taken = align.align_size_within_rect(galley.size(), rect);
        let x = match align.x() {
            Align::Min => taken.left(),
            Align::Center => taken.center().x,
            Align::Max => taken.right(),
        };
        self.ui.painter().galley(pos2(x, taken.top()), galley, ink);
        name(self.ui, taken, &text);
        taken
    }

    pub fn icon(&self, centre: Pos2, glyph: Icon, size: f32, ink: Color32) {
        let font = theme::icon_font((size * self.scale).round());
        self.ui.painter().text(centre, Align2::CENTER_CENTER, glyph.unicode(), font, ink);
    }

    pub fn card(&self, rect: Rect, fill: Color32, edge: Color32) {
        let edge = Stroke::new(1.0, edge);
        self.ui.painter().rect(rect, 10.0 * self.scale, fill, edge, StrokeKind::Inside);
    }

    /// A person's initials in a disc, whose colour stays theirs from page to page.
    pub fn portrait(&self, centre: Pos2, radius: f32, Person { name, number, .. }: &Person) {
        // Each lap of the colours is shifted, so that a small cast seldom shares one.
        let series = &self.tokens.series;
        let fill = series[(number + number / series.len() * 6) % series.len()];
        let initials = name.split_whitespace().filter_map(|word| word.chars().next()).take(2);
        let initials = plain_line(&initials.collect::<String>()).to_uppercase();
        let (painter, font) = (self.ui.painter(), self.semibold(radius * 0.8));
        painter.circle_filled(centre, radius * self.scale, fill);
        painter.text(centre, Align2::CENTER_CENTER, initials, font, theme::ink_on(fill));
    }
}

/// Gives something painted a name, for screen readers.
pub fn name(ui: &mut Ui, rect: Rect, text: &str) {
    let response = ui.allocate_rect(rect, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
}
