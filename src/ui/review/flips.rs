//! The foot of Why: the smallest changes that would flip the cell, and its rank in the search.

use egui::Ui;
use jiff::Timestamp;

use super::parts::one_line;
use crate::model::{ItemIx, UserIx};
use crate::support::text::{plain_line, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Job};
use crate::ui::widgets::{self, Icon, caption, muted};
use crate::view::search::{Query, SearchError};
use crate::workspace::changes::FindFlips;

/// Above this many items, trying edits takes long enough to wait for a click.
const MOST_ITEMS_UNASKED: usize = 50_000;

type Cell = ((u64, Timestamp), UserIx, ItemIx);

#[derive(Default)]
pub struct FlipsSection {
    flips: Asking<FindFlips>,
    asked: Option<Cell>,
    rank: Job<(Cell, String), Option<String>>,
}

impl FlipsSection {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, user: UserIx, item: ItemIx) {
        let cell = (cx.key(), user, item);
        self.show_rank(ui, cx, cell);
        if cx.snapshot.kb().item_count() > MOST_ITEMS_UNASKED && self.asked != Some(cell) {
            if widgets::button(ui, Icon::FlaskConical, "Find the smallest change").clicked() {
                self.asked = Some(cell);
            }
            return;
        }
        let status = self.flips.ask(ui.ctx(), FindFlips { world: cx.world(), user, item });
        let Some(flips) = widgets::ready(ui, status).filter(|it| !it.options.is_empty()) else {
            return;
        };
        ui.label(caption(if flips.visible { "What would hide it" } else { "What would show it" }));
        ui.spacing_mut().item_spacing.y = 2.0;
        for flip in &flips.options {
            ui.horizontal(|ui| {
                let instruction = flip.instruction();
                let button = widgets::button(ui, Icon::FlaskConical, "Try");
                if button.accessible_name(format!("Try: {instruction}")).clicked() {
                    cx.commands.push(Command::SetEdits([cx.edits, &flip.edits].concat()));
                }
                one_line(ui, cx.by_name(&instruction));
                one_line(ui, muted(flip.side_effects()));
            });
        }
    }

    /// Tells a permission from a ranking, when someone misses a document that they may see.
    fn show_rank(&mut self, ui: &mut Ui, cx: &Inspector, cell: Cell) {
        let (item, typed) = (cell.2, cx.query.trim().to_owned());
        let Some(view) = cx.view.filter(|_| cx.viewer_sees(item) && !typed.is_empty()).cloned()
        else {
            return;
        };
        let status = self.rank.run(ui.ctx(), (cell, typed.clone()), move |progress| {
            let query = Query::parse(&typed).map_err(SearchError::from);
            let rank = query.and_then(|query| view.rank_of(&query, item, progress));
            progress.check()?;
            Ok(rank.ok().map(|rank| match rank {
                Some(rank) => format!("It is result {} for “{typed}”.", thousands(rank)),
                None => format!("It is visible, and its words do not match “{typed}”."),
            }))
        });
        if let Some(Some(words)) = status.ready() {
            ui.horizontal(|ui| {
                ui.label(widgets::icon(Icon::Search).weak());
                one_line(ui, plain_line(words));
            });
        }
    }
}
