//! The Readers pane: who sees the selected item, and how each got in.

use egui::{Label, Ui};

use super::command::Command;
use super::context::Inspector;
use super::job::Asking;
use super::theme::{self, BODY, SMALL, tokens};
use super::widgets::{self, Icon, paint_line};
use crate::access::Verdict;
use crate::model::{ItemIx, UserIx};
use crate::support::text::{count, thousands};
use crate::workspace::access::{ListReaders, Readers};

const ROW: f32 = 24.0;
/// Ways in are worked out for a page of readers at a time, since an item may have 50,000.
const PAGE: usize = 128;

#[derive(Default)]
pub struct ReadersPane {
    readers: Asking<ListReaders>,
    page: usize,
}

impl ReadersPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let Some(item) = cx.selected else {
            let hint = "Click a title in the matrix to list who sees that item.";
            return widgets::empty_state(ui, Icon::MousePointerClick, "No item is selected", hint);
        };
        // Two pages, so that the rows in sight are covered wherever they start.
        let page = self.page * PAGE..(self.page + 2) * PAGE;
        self.readers
            .ask(ui.ctx(), ListReaders { world: cx.world(), item, with_others: true, page });
        let last =
            self.readers.last().filter(|(last, _)| last.item == item && last.world == cx.world());
        let Some((answered, Readers { listed: readers, ways_in, .. })) = last else {
            widgets::ready(ui, self.readers.status());
            return;
        };
        heading(ui, cx, item, readers);
        if readers.is_empty() {
            return widgets::empty_state(
                ui,
                Icon::EyeOff,
                "Nobody sees this item",
                "Click one of its cells to see why.",
            );
        }

        let (start, mut first) = (answered.page.start, None);
        widgets::rows(ui, "readers", ROW, readers.len(), |ui, at| {
            first.get_or_insert(at);
            let way_in = at.checked_sub(start).and_then(|at| ways_in.get(at));
            row(ui, cx, readers[at], item, way_in.map_or("", String::as_str));
        });
        if std::mem::replace(&mut self.page, first.unwrap_or(0) / PAGE) != self.page {
            ui.ctx().request_repaint();
        }
    }
}

fn heading(ui: &mut Ui, cx: &Inspector, item: ItemIx, readers: &[(UserIx, Verdict)]) {
    let with = |wanted| readers.iter().filter(|&&(_, verdict)| verdict == wanted).count();
    let (kb, tokens, title) = (cx.snapshot.kb(), tokens(ui), cx.title(item));
    ui.horizontal(|ui| {
        let seen_by =
            format!("{} of {}", count(with(Verdict::Visible), "reader"), thousands(kb.users.len()));
        widgets::pill(ui, Some(Icon::Users), &seen_by, tokens.accent);
        for (verdict, what) in [(Verdict::LinkOnly, "by link"), (Verdict::Unresolved, "unresolved")]
        {
            if with(verdict) > 0 {
                widgets::pill(
                    ui,
                    Some(tokens.mark(verdict).glyph),
                    &format!("{} {what}", thousands(with(verdict))),
                    tokens.warning,
                );
            }
        }
        if kb.item(item).id().as_str() != title {
            ui.label(widgets::id_text(kb.item(item).id()));
        }
        ui.add(Label::new(widgets::strong(title)).truncate());
    });
}

fn row(
    ui: &mut Ui,
    cx: &mut Inspector,
    (user, verdict): (UserIx, Verdict),
    item: ItemIx,
    way_in: &str,
) {
    let (name, tokens) = (cx.snapshot.kb().user(user).label(), tokens(ui));
    let (response, rect) =
        widgets::list_row(ui, ROW, cx.viewer == Some(user), &format!("{name}: {way_in}"));
    let mark = egui::Rect::from_center_size(
        rect.left_center() + egui::vec2(8.0, 0.0),
        egui::vec2(16.0, 16.0),
    );
    let (who, how) = rect.with_min_x(rect.left() + 24.0).split_left_right_at_x(rect.left() + 200.0);
    widgets::paint_mark(ui.painter(), mark, tokens.mark(verdict));
    paint_line(ui.painter(), who, name, theme::regular(BODY), tokens.text);
    paint_line(
        ui.painter(),
        how,
        &way_in.replace(" > ", " › "),
        theme::regular(SMALL + 0.5),
        tokens.muted,
    );
    if response.clicked() {
        cx.commands.push(Command::SelectCell(user, item));
    }
}
