//! The list of panes, and where each one sits.

use lucide_icons::Icon;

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
