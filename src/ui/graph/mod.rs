//! The graph, the query console, and two viewers on one layout.

mod canvas;
mod changes;
mod compare;
mod console;
mod detail;
mod export;
mod labels;
mod lettering;
mod pane;
mod picture;
mod view_menu;

#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

use egui::Ui;

use super::context::{Inspector, ViewKey, Viewing};
use super::job::Job;
use super::widgets;
use crate::model::Name;
use crate::model::facts::Lens;
use crate::view::Subset;
use crate::view::facts::{Facts, Milestone, Overview, Scene};

#[derive(Default)]
pub struct Panes {
    loaded: Job<ViewKey, Arc<Loaded>>,
    graph: pane::GraphPane,
    console: console::Console,
    compare: compare::Compare,
}

/// One viewer's facts, and the choices that they offer.
struct Loaded {
    /// Slow to gather for a large view, so only a worker may be the first to ask.
    facts: LazyLock<Facts, Box<dyn FnOnce() -> Facts + Send>>,
    /// The first lens with no choice made, if it could be drawn without the facts.
    overview: Option<Arc<Scene>>,
    lenses: Vec<Lens>,
    timeline: Vec<Milestone>,
    attributes: Vec<Name>,
}

impl Loaded {
    fn of(view: Subset) -> Self {
        let overview = view.overview();
        let facts: LazyLock<_, Box<dyn FnOnce() -> Facts + Send>> =
            LazyLock::new(Box::new(move || view.facts()));
        match overview {
            Some(Overview { scene, lenses, attributes }) => Self {
                facts,
                overview: Some(Arc::new(scene)),
                lenses,
                timeline: Vec::new(),
                attributes,
            },
            None => {
                let (lenses, timeline, attributes) =
                    (facts.lenses(), facts.timeline(), facts.attributes());
                Self { facts, overview: None, lenses, timeline, attributes }
            }
        }
    }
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
            Ok(Arc::new(Loaded::of(Subset::clone(&view))))
        });
        widgets::ready(ui, status).cloned()
    }
}
