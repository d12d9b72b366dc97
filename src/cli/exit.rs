//! Exit codes.

use crate::model::Conclusion;

/// How a command ended. An `Err` is also `CouldNotTell`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    Found = 1,
    CouldNotTell = 2,
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Clear(_) => Self::Clean,
            Conclusion::Found => Self::Found,
            Conclusion::CouldNotTell(_) => Self::CouldNotTell,
        }
    }
}
