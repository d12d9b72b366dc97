//! The pages around the steps: the title, the cast and the recap.

use egui::{Align2, Color32, Rect, Stroke, pos2, vec2};

use super::keys::LEGEND;
use super::slate::Slate;
use crate::lab::lesson::{Course, Person};

const MOST_LESSONS: usize = 16;
const MOST_PEOPLE: usize = 12;

pub fn title(slate: &mut Slate, course: &Course) {
    let (tokens, scale) = (slate.tokens, slate.scale);
    let size = (vec2(900.0, 580.0) * scale).min(slate.rect.size());
    let mut rest = Rect::from_center_size(slate.rect.center(), size);
    let (top, under) = (slate.take_top(&mut rest, 120.0), slate.take_top(&mut rest, 64.0));
    slate.write(top, Align2::LEFT_BOTTOM, &course.title, slate.semibold(60.0), tokens.text);
    let fiction = if course.fictional { " The company and its people are fictional." } else { "" };
    let length = format!("{}.{fiction}", course.length());
    slate.write(under, Align2::LEFT_CENTER, &length, slate.regular(20.0), tokens.muted);

    let mut keys = slate.take_bottom(&mut rest, 30.0);
    slate.take_bottom(&mut rest, 36.0);
    slate.take_top(&mut rest, 20.0);
    let rows = course.lessons.len().min(MOST_LESSONS).div_ceil(2);
    let height = (rest.height() / rows as f32).min(66.0 * scale);
    for (at, lesson) in course.lessons.iter().enumerate().take(MOST_LESSONS) {
        let column = slate.column(rest, at / rows, 2);
        let top = rest.top() + height * (at % rows) as f32;
        let row = column.with_min_y(top).with_max_y(top + height);
        let rule = row.left()..=row.right() - 24.0 * scale;
        slate.ui.painter().hline(rule, row.top(), Stroke::new(1.0, tokens.border));
        let (number, name) = row.split_left_right_at_x(row.left() + 40.0 * scale);
        let (font, left) = (slate.semibold(21.0), Align2::LEFT_CENTER);
        slate.write(number, left, &(at + 1).to_string(), font, tokens.accent);
        slate.write(name, left, &lesson.title, slate.regular(21.0), tokens.text);
    }
    for (key, meaning) in LEGEND {
        keys.min.x += 8.0 * scale;
        let cap = slate.write(keys, Align2::LEFT_CENTER, key, slate.semibold(13.0), tokens.text);
        let cap = cap.expand2(vec2(8.0, 4.0) * scale);
        let edge = Stroke::new(1.0, tokens.muted);
        slate.ui.painter().rect_stroke(cap, 5.0 * scale, edge, egui::StrokeKind::Inside);
        keys.min.x = cap.right() + 8.0 * scale;
        let said =
            slate.write(keys, Align2::LEFT_CENTER, meaning, slate.regular(14.0), tokens.muted);
        keys.min.x = said.right() + 22.0 * scale;
    }
}

pub fn cast(slate: &mut Slate, people: &[Person]) {
    let (tokens, scale) = (slate.tokens, slate.scale);
    let point = "Each of them may read a different part of the same knowledge base.";
    let body = heading(slate, "The people", point);
    let people = &people[..people.len().min(MOST_PEOPLE)];
    let columns = if people.len() > 6 { 4 } else { 3 };
    let rows = people.len().div_ceil(columns).max(1);
    let height = (body.height() / rows as f32).min(250.0 * scale);
    for (at, person) in people.iter().enumerate() {
        let top = body.top() + height * (at / columns) as f32;
        let card = slate.column(body, at % columns, columns);
        let card = card.with_min_y(top).with_max_y(top + height - 14.0 * scale);
        slate.card(card, tokens.raised, Color32::TRANSPARENT);
        let mut inner = card.shrink(18.0 * scale);
        let radius = if rows > 2 { 16.0 } else { 28.0 };
        let face = slate.take_top(&mut inner, radius * 2.0 + 8.0);
        slate.portrait(face.left_top() + vec2(radius, radius) * scale, radius, person);
        let name = slate.take_top(&mut inner, 32.0);
        slate.write(name, Align2::LEFT_CENTER, &person.name, slate.semibold(22.0), tokens.text);
        let (bar, reach) =
            (slate.take_bottom(&mut inner, 6.0), slate.take_bottom(&mut inner, 24.0));
        slate.write(inner, Align2::LEFT_TOP, &person.role, slate.regular(16.0), tokens.muted);
        slate.write(reach, Align2::LEFT_TOP, &person.reach(), slate.regular(14.0), tokens.text);
        let share = person.reads.0 as f32 / person.reads.1.max(1) as f32;
        slate.ui.painter().rect_filled(bar, 3, tokens.border);
        let filled = bar.with_max_x(bar.left() + bar.width() * share);
        slate.ui.painter().rect_filled(filled, 3, tokens.accent);
    }
}

pub fn recap(slate: &mut Slate, course: &Course) {
    let (tokens, scale, takeaways) = (slate.tokens, slate.scale, course.recap());
    let point =
        "A person should get exactly what they would get if the hidden items had never existed.";
    let mut rest = heading(slate, "What to remember", point);
    let height = (rest.height() / scale / takeaways.len() as f32).min(110.0);
    for takeaway in &takeaways {
        let row = slate.take_top(&mut rest, height);
        slate.ui.painter().hline(row.x_range(), row.top(), Stroke::new(1.0, tokens.border));
        let mut row = row.shrink2(vec2(0.0, 9.0 * scale));
        let rule = slate.take_top(&mut row, 32.0);
        let (stage, rule) = rule.split_left_right_at_x(rule.left() + 130.0 * scale);
        let left = Align2::LEFT_CENTER;
        slate.write(stage, left, takeaway.stage.label(), slate.semibold(20.0), tokens.accent);
        slate.write(rule, left, takeaway.rule, slate.regular(22.0), tokens.text);
        let (faults, font) = (takeaway.faults.join(" · "), slate.regular(14.0));
        slate.write(row.with_min_x(rule.left()), Align2::LEFT_TOP, &faults, font, tokens.muted);
    }
}

/// Returns the room below it.
fn heading(slate: &mut Slate, title: &str, point: &str) -> Rect {
    let margin = vec2(20.0, 10.0) * slate.scale;
    let mut rest = Rect::from_min_max(
        slate.rect.min + margin,
        pos2(slate.rect.right() - margin.x, slate.rect.bottom()),
    );
    let (top, under) = (slate.take_top(&mut rest, 52.0), slate.take_top(&mut rest, 52.0));
    slate.write(top, Align2::LEFT_CENTER, title, slate.semibold(36.0), slate.tokens.text);
    slate.write(under, Align2::LEFT_TOP, point, slate.regular(19.0), slate.tokens.muted);
    rest
}
