//! Asks a source's reader what a part of the export still lacks. A part is one space or one page
//! of issues, so memory does not grow with the whole.

use std::sync::LazyLock;

use regex::Regex;

use crate::sources::import::Options;
use crate::sources::{Files, readers};
use crate::support::Progress;

/// A request that a reader names, and the id that its reply is about.
pub struct NamedRequest {
    pub path: String,
    pub id: String,
}

/// The requests whose replies belong in `folder`. A part that cannot be read asks for nothing, and
/// is a gap when it is imported.
pub fn missing(files: Vec<(String, Vec<u8>)>, folder: &str) -> Vec<NamedRequest> {
    static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^GET (/[\w/-]+), saved as ([a-z]+)/([\w-]+)\.json$").expect("a valid pattern")
    });
    let files = Files::of_bytes("part", files.into_iter().map(|(name, it)| (name, it.into())));
    let records = readers::import(&files, &Options::default(), &Progress::default());
    let Some(report) = records.ok().and_then(|records| records.import) else { return Vec::new() };
    let requests = report.sources.iter().flat_map(|it| &it.omissions).flat_map(|it| &it.fetch);
    let named = requests.filter_map(|request| REQUEST.captures(request));
    named
        .filter(|found| &found[2] == folder)
        .map(|found| NamedRequest { path: found[1].into(), id: found[3].into() })
        .collect()
}
