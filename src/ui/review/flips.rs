//! The foot of Why: the smallest changes that would flip the cell, and its rank in the search.

use egui::Ui;
use jiff::Timestamp;

use super::parts::one_line;
use crate::model::{ItemIx, UserIx};
use crate::support::text::{plain_line, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::widgets::{self, Icon, caption, muted};
use crate::view::search::Options;
use crate::workspace::changes::FindFlips;
use crate::workspace::search::Search;

/// Above this many items, trying edits takes long enough to wait for a click.
const MOST_ITEMS_UNASKED: usize = 50_000;
const DEEPEST_RANK: usize = 1_000;

type Cell = ((u64, Timestamp), UserIx, ItemIx);

#[derive(Default)]
pub struct FlipsSection {
    flips: Asking<FindFlips>,
    asked: Option<Cell>,
    search: Asking<Search>,
}

impl FlipsSection {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, user: UserIx, item: ItemIx) {
        let cell = (cx.key(), user, item);
        self.show_rank(ui, cx, item);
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
    fn show_rank(&mut self, ui: &mut Ui, cx: &Inspector, item: ItemIx) {
        let typed = cx.query.trim();
        let Some(sight) = cx.view.filter(|_| cx.viewer_sees(item) && !typed.is_empty()).cloned()
        else {
            return;
        };
        let (text, options, retrieval) =
            (cx.query.into(), Options::top(DEEPEST_RANK), cx.retrieval.clone());
        let search = Search { sight, text, options, retrieval, is_being_typed: true };
        let Some(found) = self.search.ask(ui.ctx(), search).ready() else { return };
        let words = match found.results.hits.iter().position(|hit| hit.item == item) {
            Some(at) => format!("It is result {} for “{typed}”.", thousands(at + 1)),
            None if found.results.total > DEEPEST_RANK => {
                format!("It is not in the first {} results for “{typed}”.", thousands(DEEPEST_RANK))
            }
            None => format!("It is visible, and its words do not match “{typed}”."),
        };
        ui.horizontal(|ui| {
            ui.label(widgets::icon(Icon::Search).weak());
            one_line(ui, plain_line(&words));
        });
    }
}
