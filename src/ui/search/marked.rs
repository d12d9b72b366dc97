//! Users' text with some of it highlighted.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Color32, FontId, TextFormat, Ui};

use crate::support::text::plain_text;
use crate::ui::theme::tokens;

/// `marks` are in order and apart, and may reach outside `shown`.
pub fn layout(
    ui: &Ui,
    text: &str,
    shown: Range<usize>,
    marks: &[Range<usize>],
    font: FontId,
    colour: Color32,
) -> LayoutJob {
    let plain = TextFormat::simple(font, colour);
    let marked =
        TextFormat { color: tokens(ui).text, background: tokens(ui).highlight, ..plain.clone() };
    let mut job = LayoutJob::default();
    let mut at = shown.start;
    let first = marks.partition_point(|mark| mark.end <= shown.start);
    for mark in marks[first..].iter().take_while(|mark| mark.start < shown.end) {
        let (start, end) = (mark.start.max(at), mark.end.min(shown.end));
        job.append(&plain_text(&text[at..start]), 0.0, plain.clone());
        job.append(&plain_text(&text[start..end]), 0.0, marked.clone());
        at = end;
    }
    job.append(&plain_text(&text[at..shown.end]), 0.0, plain);
    job
}
