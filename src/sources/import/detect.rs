//! Gives each file to a reader, by its content.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::claim::START_BYTES;
use super::fields::KnownFields;
use super::file_names::{folder_name, folder_of, folders_above, subject_of};
use super::{
    BODY, Batch, Bearing, ClaimedFile, FileKind, FileStart, Intake, Outline, manifest, mapping,
    reply,
};
use crate::model::{Name, Problem};
use crate::sources::account::is_owners_list;
use crate::sources::{File, Files, ReadError};
use crate::support::{Progress, decode};

pub struct Reader {
    /// What a file is, judged by its content, if it is this reader's.
    pub recognises: fn(&FileStart) -> Option<FileKind>,
    /// The kinds of reply that it reads, if it reads saved replies.
    pub replies: &'static [FileKind],
    /// Any other field whose name suggests access puts its record in error.
    pub fields: KnownFields,
    /// The site or tenant that a reply says it is from. Two are never read together.
    pub site: fn(&Outline) -> Option<Name>,
    /// Whether it also runs, without any file, when the user names a database server.
    pub connects: bool,
    /// An `Err` ends the whole import; one bad file goes to [`Intake::fail`] instead.
    pub read: fn(&mut Intake) -> Result<Vec<Batch>, ReadError>,
}

pub struct SortedFiles<'a> {
    /// By reader.
    pub claims: Vec<Vec<ClaimedFile<'a>>>,
    pub mappings: Vec<&'a File>,
    pub manifests: Vec<&'a File>,
    /// Each with the reason why it changes no cell.
    pub harmless: Vec<(&'a File, &'static str)>,
    /// Each with what is wrong with it, if it is more than foreign.
    pub unclaimed: Vec<(&'a File, Option<Problem>)>,
}

enum Recognition {
    Claimed {
        reader: usize,
        kind: FileKind,
        site: Option<Name>,
    },
    Mapping,
    Manifest,
    /// JSON that lists nothing or does not parse, so that only its place can tell whose it is.
    Mute(Option<Problem>),
    Foreign,
}

impl Reader {
    pub const fn new(
        recognises: fn(&FileStart) -> Option<FileKind>,
        read: fn(&mut Intake) -> Result<Vec<Batch>, ReadError>,
    ) -> Self {
        Self {
            recognises,
            replies: &[],
            fields: KnownFields::NONE,
            site: |_| None,
            connects: false,
            read,
        }
    }
}

pub fn sort<'a>(
    files: &'a Files,
    readers: &[Reader],
    progress: &Progress,
) -> Result<SortedFiles<'a>, ReadError> {
    progress.begin("Recognising files", files.all().len())?;
    let look = |file| progress.advance(1).map(|()| look_at(file, files, readers));
    let seen: Vec<_> = files.all().par_iter().map(look).collect::<Result<_, _>>()?;
    refuse_mixed_sites(files, &seen)?;

    // For each folder, the one reader of replies that has files below it; `None` if several have.
    let mut owners = FxHashMap::default();
    for (file, seen) in files.all().iter().zip(&seen) {
        if let &Recognition::Claimed { reader, .. } = seen
            && !readers[reader].replies.is_empty()
        {
            for folder in folders_above(&file.name) {
                let owner = owners.entry(folder).or_insert(Some(reader));
                *owner = owner.filter(|&owner| owner == reader);
            }
        }
    }
    let by_place = |file: &File| {
        let reader = folders_above(&file.name).find_map(|folder| owners.get(folder).copied())??;
        let named = |name: &str| {
            let is_it = |known: &&str| name.eq_ignore_ascii_case(known);
            readers[reader].replies.iter().find(|kind| kind.saved_as.iter().any(is_it))
        };
        let names = [
            folder_name(&file.name),
            &subject_of(&file.name).series(),
            folder_name(folder_of(&file.name)),
        ];
        Some((reader, *names.into_iter().find_map(named)?))
    };

    let mut sorted = SortedFiles {
        claims: vec![Vec::new(); readers.len()],
        mappings: Vec::new(),
        manifests: Vec::new(),
        harmless: Vec::new(),
        unclaimed: Vec::new(),
    };
    for (file, seen) in files.all().iter().zip(seen) {
        let is_text = file.name.ends_with(".txt");
        let mut placed = by_place(file);
        if let Some((owner, FileKind { bearing: Bearing::Harmless(why), .. })) =
            placed.take_if(|(_, kind)| matches!(kind.bearing, Bearing::Harmless(_)))
            && !matches!(seen, Recognition::Claimed { reader, .. } if reader == owner)
        {
            sorted.harmless.push((file, why));
            continue;
        }
        let placed = placed.filter(|_| is_text || matches!(seen, Recognition::Mute(_)));
        match (placed.filter(|&(_, kind)| is_text == (kind == BODY)), seen) {
            (Some((reader, kind)), _) | (None, Recognition::Claimed { reader, kind, .. }) => {
                sorted.claims[reader].push(ClaimedFile { file, kind });
            }
            (None, Recognition::Mapping) => sorted.mappings.push(file),
            (None, Recognition::Manifest) => sorted.manifests.push(file),
            (None, Recognition::Mute(None)) if is_bare(file) => {
                sorted.harmless.push((file, "it lists nothing"));
            }
            (None, Recognition::Mute(problem)) => sorted.unclaimed.push((file, problem)),
            (None, Recognition::Foreign) => sorted.unclaimed.push((file, None)),
        }
    }
    Ok(sorted)
}

/// `[]` or `{}`, as Slack writes for a day without messages.
fn is_bare(file: &File) -> bool {
    let is_blank = |c: char| c.is_whitespace() || "[]{}".contains(c);
    file.size() < 16 && file.text().is_ok_and(|text| text.chars().all(is_blank))
}

/// Two sites number their pages and roles alike, so read together they would lend each other rules.
fn refuse_mixed_sites(files: &Files, seen: &[Recognition]) -> Result<(), Problem> {
    let mut first_sites = FxHashMap::default();
    let stranger = |(file, seen): (&File, &'_ Recognition)| {
        let Recognition::Claimed { reader, site: Some(site), .. } = seen else { return None };
        let first = first_sites.entry(*reader).or_insert_with(|| site.clone());
        (first != site).then(|| {
            file.origin().error(format!(
                "this is from {site} and other files are from {first}; import one site at a time"
            ))
        })
    };
    files.all().iter().zip(seen).find_map(stranger).map_or(Ok(()), Err)
}

fn look_at(file: &File, files: &Files, readers: &[Reader]) -> Recognition {
    if manifest::is_manifest(file) {
        return Recognition::Manifest;
    }
    let bytes = match file.head(START_BYTES) {
        Ok(bytes) => bytes,
        Err(problem) => return Recognition::Mute(Some(problem)),
    };
    let text = decode::start(&bytes);
    let start = FileStart { file, files, bytes: &bytes, text: &text, json: Outline::of(&text) };
    if mapping::recognises(&start) {
        return Recognition::Mapping;
    } else if is_owners_list(&text) {
        return Recognition::Foreign;
    }
    let claim = |(at, reader): (usize, &Reader)| {
        Some(Recognition::Claimed {
            reader: at,
            kind: (reader.recognises)(&start)?,
            site: (reader.site)(&start.json),
        })
    };
    readers.iter().enumerate().find_map(claim).unwrap_or_else(|| {
        if !file.name.to_lowercase().ends_with(".json") {
            return Recognition::Foreign;
        }
        match reply::check(file) {
            Ok(()) if start.json.has_entries() => Recognition::Foreign,
            checked => Recognition::Mute(checked.err()),
        }
    })
}
