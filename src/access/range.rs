//! Three-valued admission for one user, by which Why picks the parts of a rule that matter.

use super::Verdict;

/// How far a rule lets one user in, at worst and at best.
#[derive(Clone, Copy)]
pub struct Range {
    pub worst: Level,
    pub best: Level,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Out,
    ByLink,
    In,
}

impl Level {
    pub fn of(outright: bool, by_link: bool) -> Self {
        match (outright, by_link) {
            (true, _) => Self::In,
            (false, true) => Self::ByLink,
            (false, false) => Self::Out,
        }
    }
}

impl Range {
    pub fn any(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self { worst: Level::Out, best: Level::Out }, |a, b| Self {
            worst: a.worst.max(b.worst),
            best: a.best.max(b.best),
        })
    }

    pub fn all(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self { worst: Level::In, best: Level::In }, |a, b| Self {
            worst: a.worst.min(b.worst),
            best: a.best.min(b.best),
        })
    }

    pub fn not(self) -> Self {
        let flip = |level| if level == Level::Out { Level::In } else { Level::Out };
        Self { worst: flip(self.best), best: flip(self.worst) }
    }

    pub fn bears_on(self, row: Verdict) -> bool {
        match row {
            Verdict::Visible => self.worst == Level::In,
            Verdict::LinkOnly => self.worst == Level::ByLink,
            Verdict::NotGranted => self.best == Level::Out,
            Verdict::Deny => self.worst != Level::Out,
            _ => self.worst != self.best,
        }
    }
}
