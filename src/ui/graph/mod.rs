//! The graph, the query console, and two viewers on one layout.

mod canvas;
mod changes;
mod compare;
mod console;
mod detail;
mod export;
mod labels;
mod pane;
mod picture;
mod view_menu;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use egui::Ui;

use super::context::{Inspector, ViewKey, Viewing};
use super::job::Job;
use super::widgets;
use crate::model::Name;
use crate::model::facts::Lens;
use crate::view::facts::{Facts, Moment};

#[derive(Default)]
pub struct Panes {
    loaded: Job<ViewKey, Arc<Loaded>>,
    graph: pane::GraphPane,
    console: console::Console,
    compare: compare::Compare,
}

/// One viewer's facts, and the choices that they offer.
struct Loaded {
    facts: Facts,
    lenses: Vec<Lens>,
    timeline: Vec<Moment>,
    attributes: Vec<Name>,
}

impl Panes {
    pub fn graph(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        if let Some(loaded) = self.load(ui, cx) {
            self.graph.show(ui, cx, &loaded, &mut self.console);
        }
    }

    pub fn query(&mut self, ui: &mut Ui, cx: &mut Viewing) {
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
        let view = cx.view.clone();
        let status = self.loaded.run(ui.ctx(), cx.key.clone(), move |progress| {
            progress.begin("Gathering facts", 0)?;
            let facts = view.facts();
            let (lenses, timeline, attributes) =
                (facts.lenses(), facts.timeline(), facts.attributes());
            Ok(Arc::new(Loaded { facts, lenses, timeline, attributes }))
        });
        widgets::ready(ui, status).cloned()
    }
}
