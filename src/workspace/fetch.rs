//! The one request that brings data in over the network.

use std::path::PathBuf;

use super::{Error, Request};
use crate::sources::fetch::{self, FetchSettings, Fetched};
use crate::support::Progress;

/// Signs in to a system, and saves an export of it.
#[derive(Clone, Default, PartialEq)]
pub struct Fetch {
    pub settings: FetchSettings,
    /// With none, the sign-in is only checked.
    pub folder: Option<PathBuf>,
}

impl Request for Fetch {
    type Output = Fetched;

    fn run(&self, progress: &Progress) -> Result<Fetched, Error> {
        Ok(fetch::run(&self.settings, self.folder.as_deref(), progress)?)
    }
}
