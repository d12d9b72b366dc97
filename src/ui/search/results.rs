//! The list of hits, for mouse and keys.

use std::ops::Range;

use egui::text::TextWrapping;
use egui::{Align2, FontId, Rect, Role, ScrollArea, Ui, WidgetInfo, pos2, vec2};

use super::marked;
use crate::support::text::plain_line;
use crate::ui::context::Faulty;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon};
use crate::view::search::{Hit, Snippet};
use crate::workspace::search::Found;

const VEILED: &str = "Its text leaks here. Open it to reveal that.";
const ROW: f32 = 62.0;
/// Of a list in which no hit has text.
const TITLE_ROW: f32 = 26.0;
const ROOM_FOR_ID: f32 = 64.0;
/// A longer id is a vendor's key, which tells a reader nothing.
const LONGEST_ID: usize = 16;
/// In bytes: more than fits on any screen.
const LONGEST_TITLE: usize = 600;

pub struct List {
    /// How often more hits were asked for.
    pub doublings: u32,
    /// Enter was pressed; it waits for the results of what was typed.
    pub wants_open: bool,
    cursor: Option<usize>,
    wants_scroll: bool,
}

impl Default for List {
    fn default() -> Self {
        Self { doublings: 0, wants_open: false, cursor: None, wants_scroll: true }
    }
}

impl List {
    pub fn step(&mut self, rows: isize) {
        if rows != 0 {
            self.cursor = Some(self.cursor.map_or(0, |at| at.saturating_add_signed(rows)));
            self.wants_scroll = true;
        }
    }

    /// `found` has a hit. Returns the one to open.
    pub fn show<'a>(
        &mut self,
        ui: &mut Ui,
        (found, safe): (&'a Found, &Found),
        faulty: Option<Faulty>,
        is_current: bool,
    ) -> Option<&'a Hit> {
        let hits = &found.results.hits;
        self.cursor = self.cursor.map(|at| at.min(hits.len() - 1));
        let height =
            if hits.iter().all(|hit| hit.snippet.text.is_empty()) { TITLE_ROW } else { ROW };
        let at_cursor = self.cursor.unwrap_or(0);
        let mut opened = (is_current && std::mem::take(&mut self.wants_open)).then_some(at_cursor);
        let mut area = ScrollArea::vertical().id_salt("hits").auto_shrink(false);
        if std::mem::take(&mut self.wants_scroll) {
            let centred = (at_cursor as f32 + 0.5) * height - ui.available_height() / 2.0;
            area = area.vertical_scroll_offset(centred.max(0.0));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let has_more = found.results.total > hits.len();
        area.show_rows(ui, height, hits.len() + usize::from(has_more), |ui, rows| {
            for at in rows {
                let Some(hit) = hits.get(at) else {
                    let more = ui.vertical_centered(|ui| {
                        widgets::button(ui, Icon::ChevronDown, "Show more")
                    });
                    self.doublings += u32::from(more.inner.clicked() && is_current);
                    continue;
                };
                let is_leaked = faulty.is_some_and(|faulty| faulty.is_leaked(hit.item));
                let veiled = faulty.filter(|faulty| faulty.veils(hit.item)).map(|faulty| Hit {
                    title: faulty.title(hit.item, &hit.title).into(),
                    snippet: Snippet { text: VEILED.into(), highlights: Vec::new() },
                    ..hit.clone()
                });
                let marks = if veiled.is_some() { &[][..] } else { &found.title_marks[at] };
                let hit = veiled.as_ref().unwrap_or(hit);
                let name =
                    format!("Read {}{}", hit.title, if is_leaked { " (leaked)" } else { "" });
                let (row, rect) = widgets::list_row(ui, height, self.cursor == Some(at), &name);
                // The snippet is painted, so a screen reader gets it as the row's value.
                row.widget_info(|| WidgetInfo {
                    current_text_value: Some(plain_line(&hit.snippet.text).into()),
                    ..WidgetInfo::selected(
                        Role::Button,
                        true,
                        self.cursor == Some(at),
                        plain_line(&name),
                    )
                });
                let same = faulty.and_then(|_| safe.results.hits.iter().find(|it| it.id == hit.id));
                let due = same.map(|it| it.score).filter(|&due| due != hit.score);
                paint_hit(
                    ui,
                    if is_leaked { mark_as_leaked(ui, rect) } else { rect },
                    hit,
                    marks,
                    due,
                );
                if row.clicked() {
                    opened = Some(at);
                }
            }
        });
        self.cursor = opened.or(self.cursor);
        opened.map(|at| &hits[at])
    }
}

/// Returns the room that is left for the hit.
fn mark_as_leaked(ui: &Ui, rect: Rect) -> Rect {
    let (painter, tokens, row) = (ui.painter(), tokens(ui), rect.expand2(vec2(8.0, -1.0)));
    painter.rect_filled(row, 4, tokens.leak.gamma_multiply(0.14));
    painter.rect_filled(row.with_max_x(row.left() + 3.0), 1, tokens.leak);
    let corner = rect.right_top() + vec2(0.0, TITLE_ROW / 2.0);
    let word =
        painter.text(corner, Align2::RIGHT_CENTER, "Leaked", theme::semibold(SMALL), tokens.danger);
    rect.with_max_x(word.left() - 10.0)
}

/// `due` is the safe system's score, if that is another.
fn paint_hit(ui: &Ui, rect: Rect, hit: &Hit, title_marks: &[Range<usize>], due: Option<f32>) {
    let (painter, tokens) = (ui.painter(), tokens(ui));
    let (mut heading, body) = rect.split_top_bottom_at_y(rect.top() + TITLE_ROW);
    let figures = FontId::monospace(11.0);
    // A listing has no scores.
    if hit.score != 0.0 || hit.passage.is_some() {
        let score = match due {
            Some(due) => format!("{:.2}, not {due:.2}", hit.score),
            None => format!("{:.2}", hit.score),
        };
        let drawn = painter.text(
            heading.right_center(),
            Align2::RIGHT_CENTER,
            score,
            figures.clone(),
            if due.is_some() { tokens.danger } else { tokens.muted },
        );
        heading.max.x = drawn.left() - 10.0;
    }
    let shown = 0..hit.title.floor_char_boundary(LONGEST_TITLE);
    let mut title =
        marked::layout(ui, &hit.title, shown, title_marks, theme::semibold(BODY), tokens.text);
    title.wrap = TextWrapping::truncate_at_width(heading.width() - ROOM_FOR_ID);
    let title = painter.layout_job(title);
    let size = title.size();
    painter.galley(pos2(heading.left(), heading.center().y - size.y / 2.0), title, tokens.text);
    heading.min.x += size.x + 8.0;
    if hit.title != hit.id && hit.id.len() <= LONGEST_ID {
        widgets::paint_line(painter, heading, &hit.id, figures, tokens.muted);
    }
    let (text, marks) = (&hit.snippet.text, &hit.snippet.highlights);
    let mut snippet =
        marked::layout(ui, text, 0..text.len(), marks, theme::regular(SMALL + 0.5), tokens.muted);
    (snippet.wrap.max_width, snippet.wrap.max_rows) = (body.width(), 2);
    painter.galley(pos2(body.left(), body.top() - 2.0), painter.layout_job(snippet), tokens.muted);
}
