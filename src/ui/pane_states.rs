//! The state behind every pane, and which of it draws which.

use egui::Ui;

use super::context::{Inspector, Viewing};
use super::panes::Pane;
use super::{ask, graph, import, matrix, problems, readers, review, search, testing, why};

/// Made anew for each knowledge base, and kept across its reloads.
#[derive(Default)]
pub struct Panes {
    pub matrix: matrix::MatrixPane,
    pub why: why::WhyPane,
    pub readers: readers::ReadersPane,
    pub problems: problems::ProblemsPane,
    pub search: search::Panes,
    pub graph: graph::Panes,
    pub ask: ask::Panes,
    pub lab: testing::Panes,
    pub review: review::Panes,
    pub import: import::Panes,
}

impl Panes {
    pub fn inspect(&mut self, pane: Pane, ui: &mut Ui, cx: &mut Inspector) {
        match pane {
            Pane::Matrix => self.matrix.show(ui, cx),
            Pane::Review => self.review.findings(ui, cx),
            Pane::Changes => self.review.changes(ui, cx),
            Pane::Compare => self.graph.compare(ui, cx),
            Pane::Import => self.import.show(ui, cx),
            Pane::Problems => self.problems.show(ui, cx),
            Pane::Why => {
                self.why.show(ui, cx, |ui, cx, user, item| self.review.what_if(ui, cx, user, item))
            }
            Pane::Readers => self.readers.show(ui, cx),
            Pane::Replay if self.ask.is_replaying(cx) => self.ask.replay(ui, cx),
            Pane::Replay => self.lab.replay(ui, cx),
            Pane::Scenarios => self.ask.scenarios(ui, cx),
            Pane::Lab => self.lab.lab(ui, cx),
            Pane::Lessons => self.lab.lessons(ui, cx),
            Pane::Audit => self.ask.audit(ui, cx),
            Pane::Search | Pane::Ask | Pane::Query | Pane::Graph => {}
        }
    }

    pub fn view(&mut self, pane: Pane, ui: &mut Ui, cx: &mut Viewing) {
        match pane {
            Pane::Search => self.search.show(ui, cx),
            Pane::Ask => self.ask.ask(ui, cx),
            Pane::Query => self.graph.query(ui, cx),
            Pane::Graph => self.graph.graph(ui, cx),
            _ => {}
        }
    }
}
