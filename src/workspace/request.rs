//! The one way to ask for anything.

use super::Error;
use crate::support::Progress;

/// A plain struct that holds everything its output depends on, so it is also the key of its job.
pub trait Request: Clone + PartialEq + Send + 'static {
    type Output: Send + 'static;

    /// May take long, and read or write files. The window never calls it on the drawing thread.
    fn run(&self, progress: &Progress) -> Result<Self::Output, Error>;
}
