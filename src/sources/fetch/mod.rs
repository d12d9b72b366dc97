//! Signs in to a system, and saves its replies as an ordinary export. It has no model of its own.
//!
//! A collector says which lists it wants. The [`Fetcher`] pages each into a hidden folder, where a
//! list that is there is whole, so a run that was killed goes on where it was. The export is
//! replaced only at the end. A list that fails is left out, and is a gap in the manifest.

mod ask_reader;
mod confluence;
mod error;
mod fetcher;
mod google;
mod indexes;
mod jira;
mod ldap;
mod microsoft;
mod paging;
mod scim;
mod secret;
mod service;
mod session;
mod settings;
mod staging;
mod texts;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

pub use error::FetchError;
pub use secret::SECRET_VARIABLE;
pub use service::{Service, ServiceDetail};
pub use settings::FetchSettings;

use super::import::manifest::{FetchManifest, Unfetched};
use crate::support::Progress;
use crate::support::text::{count, thousands};
use fetcher::{Collector, Fetcher};
use session::HttpSession;
use staging::Staging;

/// How many requests are under way at once.
const WORKERS: usize = 4;

#[derive(Debug, Default, Serialize)]
pub struct Fetched {
    pub source: &'static str,
    /// `None` if the sign-in was only checked.
    pub folder: Option<PathBuf>,
    pub files: usize,
    /// Of the files, those that had not changed and were not fetched again.
    pub unchanged: usize,
    pub requests: usize,
    /// Whether it went on with a fetch that had been stopped.
    pub resumed: bool,
    pub seconds: f64,
    pub gaps: Vec<Unfetched>,
    pub assumptions: Vec<String>,
}

impl Fetched {
    /// One sentence about what was saved.
    pub fn summary(&self) -> String {
        let (files, requests) = (count(self.files, "file"), count(self.requests, "request"));
        let start = if self.resumed { "Went on with the last fetch, and saved" } else { "Saved" };
        let kept = match self.unchanged {
            0 => String::new(),
            files => format!(", {} of them unchanged,", thousands(files)),
        };
        format!("{start} {files}{kept} with {requests}.")
    }
}

/// Checks the sign-in and then, if there is a `folder`, fetches into it.
pub fn run(
    settings: &FetchSettings,
    folder: Option<&Path>,
    progress: &Progress,
) -> Result<Fetched, FetchError> {
    let (started, service) = (std::time::Instant::now(), settings.service);
    settings.check()?;
    let (collector, session) = (collector(settings)?, HttpSession::new(progress));
    progress.begin(format!("Signing in to {}", service.title()), 0)?;
    collector.check(&session)?;
    let mut fetched = Fetched { source: service.name(), ..Fetched::default() };
    if let Some(folder) = folder {
        let mut manifest = FetchManifest::new(service.name(), collector.address());
        (manifest.only, manifest.text) = (settings.only.clone(), settings.text);
        (manifest.admin_key, manifest.afresh) = (settings.admin_key, settings.afresh);
        let staging = Staging::open(folder, &mut manifest)?;
        session.log_to(staging.request_log()?);
        let fetcher = Fetcher::new(&session, &staging, settings);
        let workers = rayon::ThreadPoolBuilder::new().num_threads(WORKERS).build();
        workers.map_err(std::io::Error::other)?.install(|| collector.collect(&fetcher))?;
        if fetcher.has_met_failure() {
            // An outage or a lost permission must not replace a good export with one full of gaps.
            collector.check(&session).map_err(FetchError::into_interruption)?;
        }
        fetcher.finish(&mut manifest);
        staging.publish(&mut manifest)?;
        fetched.folder = Some(folder.into());
        fetched.files = manifest.holds.values().sum();
        (fetched.unchanged, fetched.resumed) = (staging.carried(), staging.was_resumed);
        (fetched.gaps, fetched.assumptions) = (manifest.gaps, manifest.assumptions);
    }
    fetched.requests = session.requests();
    fetched.seconds = Duration::from_millis(started.elapsed().as_millis() as u64).as_secs_f64();
    Ok(fetched)
}

fn collector(settings: &FetchSettings) -> Result<Box<dyn Collector>, FetchError> {
    Ok(match settings.service {
        Service::Microsoft365 => Box::new(microsoft::Microsoft::new(settings)?),
        Service::Drive => Box::new(google::Google::new(settings)?),
        Service::Confluence => Box::new(confluence::Confluence::new(settings)?),
        Service::Jira => Box::new(jira::Jira::new(settings)?),
        Service::Scim => Box::new(scim::Scim::new(settings)?),
        Service::Ldap => Box::new(ldap::Ldap::new(settings)?),
        Service::OpenSearch => Box::new(indexes::OpenSearch::new(settings)?),
        Service::Qdrant => Box::new(indexes::Qdrant::new(settings)?),
        Service::Chroma => Box::new(indexes::Chroma::new(settings)?),
    })
}
