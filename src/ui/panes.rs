//! The list of panes, where each one sits, and the state behind them.

use egui::Ui;
use lucide_icons::Icon;

use super::context::{Inspector, Viewing};
use super::{ask, graph, import, lab, matrix, problems, readers, review, search, why};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Pane {
    Matrix,
    Review,
    Changes,
    Compare,
    Import,
    Problems,
    Why,
    Readers,
    Replay,
    Scenarios,
    Lab,
    Lessons,
    Audit,
    Search,
    Ask,
    Query,
    Graph,
}

/// A place in the window, which shows one of its panes at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Overview,
    Detail,
    Tests,
    Results,
    Picture,
}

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
    pub lab: lab::Panes,
    pub review: review::Panes,
    pub import: import::Panes,
}

impl Pane {
    pub const ALL: [Self; 17] = [
        Self::Matrix,
        Self::Review,
        Self::Compare,
        Self::Import,
        Self::Problems,
        Self::Why,
        Self::Readers,
        Self::Changes,
        Self::Replay,
        Self::Scenarios,
        Self::Lab,
        Self::Lessons,
        Self::Audit,
        Self::Search,
        Self::Ask,
        Self::Query,
        Self::Graph,
    ];

    pub fn title(self) -> &'static str {
        self.facts().0
    }

    pub fn icon(self) -> Icon {
        self.facts().1
    }

    pub fn slot(self) -> Slot {
        self.facts().2
    }

    fn facts(self) -> (&'static str, Icon, Slot) {
        match self {
            Self::Matrix => ("Matrix", Icon::Grid3x3, Slot::Overview),
            Self::Review => ("Review", Icon::ShieldAlert, Slot::Overview),
            Self::Compare => ("Compare", Icon::Blend, Slot::Overview),
            Self::Import => ("Import", Icon::Import, Slot::Overview),
            Self::Problems => ("Problems", Icon::TriangleAlert, Slot::Overview),
            Self::Why => ("Why", Icon::Route, Slot::Detail),
            Self::Readers => ("Readers", Icon::Users, Slot::Detail),
            Self::Changes => ("Changes", Icon::GitCompare, Slot::Detail),
            Self::Replay => ("Replay", Icon::Play, Slot::Tests),
            Self::Scenarios => ("Scenarios", Icon::ListVideo, Slot::Tests),
            Self::Lab => ("Leak lab", Icon::FlaskConical, Slot::Tests),
            Self::Lessons => ("Lessons", Icon::GraduationCap, Slot::Tests),
            Self::Audit => ("Audit", Icon::ScrollText, Slot::Tests),
            Self::Search => ("Search", Icon::Search, Slot::Results),
            Self::Ask => ("Ask", Icon::MessageSquare, Slot::Results),
            Self::Query => ("Query", Icon::Terminal, Slot::Results),
            Self::Graph => ("Graph", Icon::Waypoints, Slot::Picture),
        }
    }
}

impl Slot {
    pub const ALL: [Self; 5] =
        [Self::Overview, Self::Detail, Self::Tests, Self::Results, Self::Picture];

    pub fn is_viewers(self) -> bool {
        matches!(self, Self::Results | Self::Picture)
    }

    pub fn panes(self) -> impl Iterator<Item = Pane> {
        Pane::ALL.into_iter().filter(move |pane| pane.slot() == self)
    }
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
