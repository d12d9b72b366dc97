//! The graph, the query console, and two viewers on one layout.

mod canvas;
mod changes;
mod compare;
mod console;
mod detail;
mod export;
mod labels;
mod lettering;
mod loaded;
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
use loaded::Loaded;

#[derive(Default)]
pub struct Panes {
    loaded: Job<ViewKey, Arc<Loaded>>,
    graph: pane::GraphPane,
    console: console::Console,
    compare: compare::Compare,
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
            Ok(Arc::new(Loaded::of(view)))
        });
        widgets::ready(ui, status).cloned()
    }
}
