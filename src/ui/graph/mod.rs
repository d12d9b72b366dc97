//! The graph, the query console, and two viewers on one layout.

mod canvas;
mod changes;
mod compare;
mod console;
mod detail;
mod export;
mod hits;
mod labels;
mod lettering;
mod pane;
mod picture;
mod view_menu;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use egui::{Rect, Ui};

use super::context::{Inspector, Viewing};
use super::job::Asking;
use super::widgets::{self, Icon};
use crate::workspace::graph::{LoadGraph, Loaded};

#[derive(Default)]
pub struct Panes {
    loaded: Asking<LoadGraph>,
    hits: hits::Hits,
    graph: pane::GraphPane,
    console: console::Console,
    compare: compare::Compare,
}

impl Panes {
    /// The toolbar goes in `header` if it fits there. The hits of `query` are marked.
    pub fn graph(&mut self, ui: &mut Ui, cx: &mut Viewing, header: Rect, query: &str) {
        if let Some(loaded) = self.load(ui, cx) {
            let hits = self.hits.of(ui.ctx(), cx.view, (query, cx.retrieval));
            self.graph.show(
                ui,
                cx,
                &loaded,
                header,
                pane::Lights { console: &mut self.console, hits },
            );
        }
    }

    pub fn query(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        if cx
            .faulty
            .is_some_and(|it| it.revealed.is_some() && cx.view.mask() != it.view.allowed.mask())
        {
            let hint = "With this fault on, a query could print hidden text without a Reveal. Switch it off to run one.";
            return widgets::empty_state(ui, Icon::EyeOff, "Queries are paused", hint);
        }
        if let Some(loaded) = self.load(ui, cx)
            && let Some(clicked) = self.console.show(ui, cx, &loaded)
        {
            self.graph.select(clicked);
        }
    }

    /// Two viewers on one layout.
    pub fn compare(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.compare.show(ui, cx);
    }

    pub fn set_pipeline(&mut self, pipeline: String) {
        self.console.set_pipeline(pipeline);
    }

    fn load(&mut self, ui: &mut Ui, cx: &Viewing) -> Option<Arc<Loaded>> {
        let status = self.loaded.ask(ui.ctx(), LoadGraph(cx.view.clone()));
        widgets::ready(ui, status).cloned()
    }
}
