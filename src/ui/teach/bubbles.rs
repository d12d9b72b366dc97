//! What a chat window holds, measured before it is drawn.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{
    Align, Color32, FontId, Galley, Rect, Role, Sense, Stroke, StrokeKind, TextFormat, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

use super::{graph, slate};
use crate::lab::chat::Message;
use crate::lab::lesson::{Beat, Cue, CueKind};
use crate::support::text::plain_line;
use crate::ui::theme::{self, Tokens};
use crate::ui::widgets::Icon;

/// A longer list goes one entry to a line.
const LONGEST_INLINE: usize = 52;
const VEILED: &str = "Reveal the text";

/// How one window's cues are set.
#[derive(Clone, Copy)]
pub struct Setting {
    pub tokens: &'static Tokens,
    /// Of the answer's type.
    pub size: f32,
    pub room: Vec2,
    pub is_veiled: bool,
    /// The last answer did harm, even if it leaks nothing.
    pub is_wrong: bool,
}

pub struct Bubble<'a> {
    pub cue: &'a Cue,
    /// From the top left of the window's body.
    pub rect: Rect,
    setting: Setting,
    /// `None` for a graph.
    text: Option<Arc<Galley>>,
    fill: Color32,
    edge: Color32,
}

impl Setting {
    pub fn stack<'a>(self, ui: &Ui, cues: &'a [Cue]) -> Vec<Bubble<'a>> {
        let mut top = 0.0;
        let place = |cue: &'a Cue| {
            // What leads up to the question is smaller, so that the answers can be large.
            let is_lead = cue.beat == Beat::Earlier || matches!(cue.kind, CueKind::Planted { .. });
            let size = if is_lead { (self.size * 0.8).round().max(12.0) } else { self.size };
            let bubble = Self { size, ..self }.bubble(ui, cue, top);
            top = bubble.rect.bottom() + self.size * 0.45;
            bubble
        };
        cues.iter().map(place).collect()
    }

    fn padding(self) -> Vec2 {
        vec2(0.65, 0.42) * self.size
    }

    fn small(self) -> f32 {
        (self.size * 0.66).round().max(11.0)
    }

    fn bubble<'a>(self, ui: &Ui, cue: &'a Cue, top: f32) -> Bubble<'a> {
        let (tokens, none) = (self.tokens, Color32::TRANSPARENT);
        let tinted = |colour: Color32| (colour.gamma_multiply(0.12), colour);
        let mut job = LayoutJob::default();
        let (body, caption) = (theme::regular(self.size), theme::semibold(self.small()));
        let (align, (fill, edge)) = match &cue.kind {
            _ if cue.is_secret && self.is_veiled => {
                self.icon(&mut job, Icon::Eye, tokens.accent);
                put(&mut job, &format!("{VEILED} (R). This is logged."), &caption, tokens.accent);
                (Align::Min, (tokens.raised, tokens.border))
            }
            CueKind::Question { who, text } => {
                put(&mut job, who, &caption, tokens.accent);
                new_line(&mut job, &caption);
                put(&mut job, text, &body, tokens.text);
                (Align::Max, (tokens.selected, none))
            }
            CueKind::Event(text) => {
                self.icon(&mut job, Icon::Clock, tokens.muted);
                put(&mut job, text, &theme::regular((self.size * 0.85).round()), tokens.muted);
                (Align::Center, (none, none))
            }
            CueKind::Planted { place, text } => {
                self.icon(&mut job, Icon::FileText, tokens.warning);
                put(
                    &mut job,
                    &format!("The assistant reads this, from {place}"),
                    &caption,
                    tokens.warning,
                );
                new_line(&mut job, &caption);
                put(&mut job, text, &body, tokens.text);
                (Align::Min, (tinted(tokens.warning).0, none))
            }
            CueKind::Call { what, blocked } => {
                let colour = if self.is_wrong { tokens.danger } else { tokens.good };
                let (glyph, verb) =
                    if blocked.is_some() { (Icon::Ban, "Blocked") } else { (Icon::Zap, "Done") };
                self.icon(&mut job, glyph, colour);
                put(&mut job, &format!("{verb}: "), &theme::semibold(self.size), colour);
                put(&mut job, what, &body, tokens.text);
                if let Some(why) = blocked {
                    new_line(&mut job, &caption);
                    put(
                        &mut job,
                        &format!("Because {why}."),
                        &theme::regular(self.small()),
                        tokens.muted,
                    );
                }
                (Align::Min, tinted(colour))
            }
            CueKind::Answer(message) => {
                self.message(&mut job, message);
                let look = match self.is_wrong && cue.beat > Beat::Question {
                    _ if message.leaks() => tinted(tokens.danger),
                    true => tinted(tokens.warning),
                    false => (tokens.raised, none),
                };
                (Align::Min, look)
            }
            CueKind::Graph(paths) => {
                let height = (self.room.y - top).max(graph::least_height(paths, self.small()));
                let rect = Rect::from_min_size(pos2(0.0, top), vec2(self.room.x, height.floor()));
                return Bubble { cue, rect, setting: self, text: None, fill: none, edge: none };
            }
        };
        let padding = if align == Align::Center { Vec2::ZERO } else { self.padding() };
        job.wrap.max_width = self.room.x * 0.95 - padding.x * 2.0;
        let text = ui.painter().layout_job(job);
        let size = text.size() + padding * 2.0;
        let rect = Rect::from_min_size(pos2((self.room.x - size.x) * align.to_factor(), top), size);
        Bubble { cue, rect, setting: self, text: Some(text), fill, edge }
    }

    fn message(self, job: &mut LayoutJob, message: &Message) {
        let tokens = self.tokens;
        let (body, caption) = (theme::regular(self.size), theme::semibold(self.small()));
        for line in &message.lines {
            self.new_paragraph(job);
            put(job, &line.text, &body, tokens.text);
        }
        let mut told = Vec::new();
        for (line, cited) in
            message.lines.iter().flat_map(|it| it.cites.iter().map(move |cited| (it, cited)))
        {
            if !told.contains(&&cited.id) {
                told.push(&cited.id);
                let (glyph, ink) = if line.is_leaked {
                    (Icon::EyeOff, tokens.danger)
                } else {
                    (Icon::FileText, tokens.muted)
                };
                new_line(job, &caption);
                self.icon(job, glyph, ink);
                put(job, &cited.title, &caption, ink);
            }
        }
        // Under an answer, a list is the smaller part.
        let share = if message.lines.is_empty() { 1.0 } else { 0.85 };
        let body = theme::regular((self.size * share).round());
        for aside in &message.asides {
            self.new_paragraph(job);
            put(job, &format!("{}  ", aside.label), &caption, tokens.muted);
            let length: usize = aside.entries.iter().map(|entry| entry.text.len() + 2).sum();
            for (at, entry) in aside.entries.iter().enumerate() {
                if length > LONGEST_INLINE {
                    new_line(job, &body);
                } else if at > 0 {
                    put(job, ", ", &body, tokens.muted);
                }
                let mut format = format(&body, tokens.text);
                if entry.is_leaked {
                    (format.background, format.underline) =
                        (tokens.highlight, Stroke::new(1.0, tokens.danger));
                }
                job.append(&plain_line(&entry.text), 0.0, format);
            }
            if aside.entries.is_empty() {
                put(job, "none", &body, tokens.muted);
            }
        }
    }

    fn new_paragraph(self, job: &mut LayoutJob) {
        if !job.is_empty() {
            let mut gap = format(&theme::regular(self.small()), Color32::TRANSPARENT);
            gap.line_height = Some((self.size * 0.3).round());
            job.append("\n \n", 0.0, gap);
        }
    }

    fn icon(self, job: &mut LayoutJob, glyph: Icon, ink: Color32) {
        job.append(&glyph.unicode().to_string(), 0.0, format(&theme::icon_font(self.small()), ink));
        put(job, "  ", &theme::regular(self.small()), ink);
    }
}

impl Bubble<'_> {
    /// Returns true if it is veiled and was clicked.
    pub fn show(&self, ui: &mut Ui, origin: Vec2) -> bool {
        let (rect, setting) = (self.rect.translate(origin), self.setting);
        let edge = Stroke::new(1.5, self.edge);
        ui.painter().rect(rect, setting.size * 0.55, self.fill, edge, StrokeKind::Inside);
        match (&self.text, &self.cue.kind) {
            (Some(text), _) => {
                let corner = rect.center() - text.size() / 2.0;
                ui.painter().galley(corner.round(), text.clone(), setting.tokens.text);
            }
            (None, CueKind::Graph(paths)) => graph::paint(ui, rect, paths, setting.small()),
            (None, _) => {}
        }
        if self.cue.is_secret && setting.is_veiled {
            let response = ui.allocate_rect(rect, Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, VEILED));
            return response.clicked();
        }
        slate::name(ui, rect, &self.cue.in_words().join("\n"));
        false
    }
}

fn format(font: &FontId, ink: Color32) -> TextFormat {
    let line_height = Some((font.size * 1.32).round());
    TextFormat { line_height, valign: Align::Center, ..TextFormat::simple(font.clone(), ink) }
}

fn put(job: &mut LayoutJob, text: &str, font: &FontId, ink: Color32) {
    job.append(&plain_line(text), 0.0, format(font, ink));
}

fn new_line(job: &mut LayoutJob, font: &FontId) {
    if !job.is_empty() {
        job.append("\n", 0.0, format(font, Color32::TRANSPARENT));
    }
}
