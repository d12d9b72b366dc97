//! The files behind a report: which were read, and which were not.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Name, Problem, time};
use crate::sources::{File, Files};
use crate::support::hash;
use crate::view::World;

/// A file that the review rests on.
pub struct Input {
    pub name: Name,
    pub size: indicatif::DecimalBytes,
    /// The nearest that an export comes to stating its date.
    pub modified: Option<jiff::civil::Date>,
    pub sha256: String,
    pub has_gaps: bool,
}

/// A file's name, and why it was not read.
type Unread = (Name, String);

/// Those of `files` that were read, and the rest.
pub fn sort(world: &World, files: &Files) -> Result<(Vec<Input>, Vec<Unread>), Problem> {
    let (kb, gaps) = (world.kb(), world.snapshot.policy().gaps());
    let skipped =
        kb.import.iter().flat_map(|it| &it.skipped).map(|it| (it.file.as_str(), it.why.as_str()));
    let harmless = kb.harmless.iter().map(|it| (it.what.as_str(), it.reason.as_str()));
    let unread: FxHashMap<_, _> = skipped.chain(harmless).collect();
    let gaps: FxHashMap<_, _> =
        gaps.iter().filter_map(|gap| Some((gap.origin.file.as_deref()?, gap))).collect();
    let origins = kb.users.iter().map(|it| &it.origin).chain(kb.groups.iter().map(|it| &it.origin));
    let origins = origins
        .chain(kb.rules.iter().map(|it| &it.origin))
        .chain(kb.docs.iter().map(|it| &it.origin));
    let origins = origins.chain(kb.chunks.iter().map(|it| &it.origin));
    let with_records: FxHashSet<_> = origins.filter_map(|it| it.file.as_deref()).collect();
    let (mut read, mut rest) = (Vec::new(), Vec::new());
    for file in files.all() {
        let name = &*file.name;
        let mut places =
            std::iter::once(name).chain(name.match_indices('/').map(|(at, _)| &name[..=at]));
        let gap = places.find_map(|place| gaps.get(place));
        let of_whole_file =
            gap.filter(|gap| gap.origin.line.is_none()).map(|gap| gap.message.as_str());
        match unread.get(name).copied().or(of_whole_file).filter(|_| !with_records.contains(name)) {
            Some(why) => rest.push((name.into(), why.into())),
            None => read.push(Input { has_gaps: gaps.contains_key(name), ..Input::of(file)? }),
        }
    }
    Ok((read, rest))
}

impl Input {
    pub fn of(file: &File) -> Result<Self, Problem> {
        let digest = file.stream(|reader| hash::of_stream(reader))?;
        let sha256 = digest.map_err(|error: io::Error| file.unreadable(&error))?;
        let modified = file.path().and_then(|path| path.metadata().ok()?.modified().ok());
        Ok(Self {
            name: file.name.as_ref().into(),
            size: indicatif::DecimalBytes(file.size()),
            modified: modified.and_then(|time| time.try_into().ok()).map(time::date_of),
            sha256,
            has_gaps: false,
        })
    }
}
