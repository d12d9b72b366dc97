//! The five screens, and the named panes that they hold.

use lucide_icons::Icon;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Screen {
    #[default]
    Explore,
    Review,
    Test,
    Teach,
    Data,
}

/// A part of a screen that `--pane`, the palette or a command can ask for. Each screen decides
/// where its panes sit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Pane {
    Matrix,
    Review,
    Changes,
    Compare,
    Overview,
    People,
    Import,
    Gaps,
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

impl Screen {
    pub const ALL: [Self; 5] = [Self::Explore, Self::Review, Self::Test, Self::Teach, Self::Data];

    pub fn title(self) -> &'static str {
        self.facts().0
    }

    pub fn icon(self) -> Icon {
        self.facts().1
    }

    /// The screen's one job.
    pub fn purpose(self) -> &'static str {
        self.facts().2
    }

    fn facts(self) -> (&'static str, Icon, &'static str) {
        match self {
            Self::Explore => ("Explore", Icon::Grid3x3, "Who sees what, and why"),
            Self::Review => ("Review", Icon::ShieldAlert, "What is overshared, and how to fix it"),
            Self::Test => ("Test", Icon::FlaskConical, "Whether an assistant leaks"),
            Self::Teach => ("Teach", Icon::GraduationCap, "A course on how assistants leak"),
            Self::Data => ("Data", Icon::Database, "What was read, and what is missing"),
        }
    }
}

impl Pane {
    pub const ALL: [Self; 20] = [
        Self::Matrix,
        Self::Compare,
        Self::Why,
        Self::Readers,
        Self::Search,
        Self::Ask,
        Self::Query,
        Self::Graph,
        Self::Replay,
        Self::Review,
        Self::Changes,
        Self::Scenarios,
        Self::Lab,
        Self::Audit,
        Self::Lessons,
        Self::Overview,
        Self::People,
        Self::Import,
        Self::Gaps,
        Self::Problems,
    ];

    pub fn title(self) -> &'static str {
        self.facts().0
    }

    pub fn screen(self) -> Screen {
        self.facts().1
    }

    /// Whether it shows only what the viewer gets.
    pub fn is_viewers(self) -> bool {
        matches!(self, Self::Search | Self::Ask | Self::Query | Self::Graph)
    }

    fn facts(self) -> (&'static str, Screen) {
        match self {
            Self::Matrix => ("Matrix", Screen::Explore),
            Self::Compare => ("Compare", Screen::Explore),
            Self::Why => ("Why", Screen::Explore),
            Self::Readers => ("Readers", Screen::Explore),
            Self::Search => ("Search", Screen::Explore),
            Self::Ask => ("Ask", Screen::Explore),
            Self::Query => ("Query", Screen::Explore),
            Self::Graph => ("Graph", Screen::Explore),
            Self::Replay => ("Replay", Screen::Explore),
            Self::Review => ("Review", Screen::Review),
            Self::Changes => ("Changes", Screen::Review),
            Self::Scenarios => ("Scenarios", Screen::Test),
            Self::Lab => ("Faults", Screen::Test),
            Self::Audit => ("Audit", Screen::Test),
            Self::Lessons => ("Lessons", Screen::Teach),
            Self::Overview => ("Overview", Screen::Data),
            Self::People => ("People", Screen::Data),
            Self::Import => ("Import", Screen::Data),
            Self::Gaps => ("Gaps", Screen::Data),
            Self::Problems => ("Problems", Screen::Data),
        }
    }
}
