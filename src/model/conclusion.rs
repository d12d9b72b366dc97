//! How a check ended. Every exit code, badge and summary line comes from here.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Clear(Earned),
    Found,
    CouldNotTell(Doubt),
}

/// Only [`Conclusion::of`] makes one, so nothing else can say that all is well.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Earned(());

/// Why finding nothing does not show that there is nothing to find.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    NothingExamined,
    /// Part of the input is missing, or does not say who gets it.
    Incomplete,
    /// So many checks ended in an error.
    Errors(usize),
}

impl Conclusion {
    /// Something found stands, whatever else is in doubt.
    pub fn of(found: bool, examined: usize, doubt: Option<Doubt>) -> Self {
        match doubt {
            _ if found => Self::Found,
            Some(doubt) => Self::CouldNotTell(doubt),
            None if examined == 0 => Self::CouldNotTell(Doubt::NothingExamined),
            None => Self::Clear(Earned(())),
        }
    }
}
