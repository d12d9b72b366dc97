//! How a check ended. Every exit code, badge and summary line comes from here.
//!
//! A request asks the policy what is unknown about its subject, keeps the answer in its output so
//! that it can be shown, and concludes from it:
//!
//! ```text
//! let unknowns = snapshot.policy().unknowns(Asked::Everything, now);
//! Conclusion::of(found, examined, &unknowns)
//! ```

use std::fmt;

use serde::Serialize;

use super::Gap;
use crate::support::text::count;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Clear(Earned),
    Found,
    CouldNotTell(Doubt),
}

/// Only [`Conclusion::of`] makes one, so nothing else can say that all is well.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Earned(());

/// Why finding nothing does not show that there is nothing to find. It displays as a clause.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    NothingExamined,
    /// Part of the input is missing, or does not say who gets it.
    Incomplete,
    /// So many checks ended in an error.
    Errors(usize),
    /// So many open gaps touch what was asked about.
    Gaps(usize),
    /// Too few probes had a control that worked.
    Inconclusive {
        conclusive: usize,
        of: usize,
    },
}

/// What is not known about the subject of one request. `Policy::unknowns` makes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Unknowns {
    /// The gaps that touch the subject, accepted ones too. Every unresolved cell has one here.
    pub gaps: Vec<Gap>,
    pub unresolved_cells: u64,
    /// A doubt of the request's own.
    #[serde(skip)]
    pub other: Option<Doubt>,
}

impl Conclusion {
    /// Something found stands, whatever else is in doubt. Clear needs something examined, no open
    /// gap and no other doubt.
    pub fn of(found: bool, examined: usize, unknowns: &Unknowns) -> Self {
        match unknowns.doubt() {
            _ if found => Self::Found,
            Some(doubt) => Self::CouldNotTell(doubt),
            None if examined == 0 => Self::CouldNotTell(Doubt::NothingExamined),
            None => Self::Clear(Earned(())),
        }
    }
}

impl Unknowns {
    /// Adds a doubt of the request's own, such as probes that ended in an error.
    pub fn or(self, doubt: Option<Doubt>) -> Self {
        Self { other: self.other.or(doubt), ..self }
    }

    /// Adds what is unknown about a second input, such as an index dump beside its source.
    pub fn and(mut self, second: Self) -> Self {
        let known: rustc_hash::FxHashSet<_> = self.gaps.iter().map(|gap| gap.id.clone()).collect();
        self.gaps.extend(second.gaps.into_iter().filter(|gap| !known.contains(&gap.id)));
        self.unresolved_cells += second.unresolved_cells;
        self.or(second.other)
    }

    /// For a difference: this is the new side, whose gaps alone count, because a gap of the old
    /// side is either here too, or closed.
    pub fn since(self, old: &Self) -> Self {
        self.or(old.other)
    }

    pub fn open_gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().filter(|gap| gap.is_open())
    }

    fn doubt(&self) -> Option<Doubt> {
        let open = self.open_gaps().count();
        self.other.or((open > 0).then_some(Doubt::Gaps(open)))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NothingExamined => f.write_str("nothing was examined"),
            Self::Incomplete => f.write_str("part of the input is missing"),
            Self::Errors(errors) => write!(f, "{} ended in an error", count(errors, "check")),
            Self::Inconclusive { conclusive, of } => {
                write!(f, "only {conclusive} of {} had a control that worked", count(of, "check"))
            }
            Self::Gaps(open) => write!(f, "{} could change the result", count(open, "open gap")),
        }
    }
}
