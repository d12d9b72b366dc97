//! The state behind every pane. Each screen draws the ones that it holds.

use super::{
    ask, gaps, graph, import, inventory, matrix, problems, readers, review, search, testing, why,
};

/// Made anew for each knowledge base, and kept across its reloads.
#[derive(Default)]
pub struct Panes {
    pub matrix: matrix::MatrixPane,
    pub why: why::WhyPane,
    pub readers: readers::ReadersPane,
    pub gaps: gaps::GapsPane,
    pub problems: problems::ProblemsPane,
    pub search: search::Panes,
    pub graph: graph::Panes,
    pub ask: ask::Panes,
    pub lab: testing::Panes,
    pub review: review::Panes,
    pub inventory: inventory::Panes,
    pub import: import::Panes,
}
