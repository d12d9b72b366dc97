//! Gives each file to a reader, by its content.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::paging::{folder_name, folder_of, folders_above, subject_of};
use super::{Reader, mapping, reply};
use crate::model::{Name, Problem};
use crate::sources::files::File;
use crate::sources::{Files, ReadError};
use crate::support::Progress;

/// What a file is, in the report's words: "permission list".
pub type Kind = &'static str;

/// A document's text, saved as `text/<id>.txt` beside a source's replies.
pub const BODY: Kind = "document text";

/// What somebody uploaded to a source. Whatever it looks like, it says nothing about access.
pub const ATTACHMENT: Kind = "attachment";

const SAMPLED_BYTES: u64 = 1 << 18;

/// The start of a file.
pub struct Sample<'a> {
    pub file: &'a File,
    /// Everything that was opened.
    pub files: &'a Files,
    pub bytes: &'a [u8],
    pub text: &'a str,
    /// Empty unless the text starts as JSON.
    pub json: Outline,
}

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub file: &'a File,
    pub kind: Kind,
}

pub struct Sorted<'a> {
    /// By reader.
    pub claims: Vec<Vec<Claim<'a>>>,
    pub mappings: Vec<&'a File>,
    pub attachments: Vec<&'a File>,
    /// Each with what is wrong with it, if it is more than foreign.
    pub unclaimed: Vec<(&'a File, Option<Problem>)>,
}

enum Seen {
    Claimed {
        reader: usize,
        kind: Kind,
        /// The Atlassian site or Google customer that a reply says it is from.
        site: Option<Name>,
    },
    Mapping,
    /// JSON that lists nothing or does not parse, so that only its place can tell whose it is.
    Mute(Option<Problem>),
    Foreign,
}

pub fn sort<'a>(
    files: &'a Files,
    readers: &[Reader],
    progress: &Progress,
) -> Result<Sorted<'a>, ReadError> {
    progress.begin("Recognising files", files.all().len())?;
    let look = |file| progress.advance(1).map(|()| look_at(file, files, readers));
    let seen: Vec<_> = files.all().par_iter().map(look).collect::<Result<_, _>>()?;
    refuse_mixed_sites(files, &seen)?;

    // For each folder, the one reader of replies that has files below it; `None` if several have.
    let mut owners = FxHashMap::default();
    for (file, seen) in files.all().iter().zip(&seen) {
        if let &Seen::Claimed { reader, .. } = seen
            && !readers[reader].by_name.is_empty()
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
            readers[reader].by_name.iter().find(|(known, _)| name.eq_ignore_ascii_case(known))
        };
        let names = [
            folder_name(&file.name),
            &subject_of(&file.name).series(),
            folder_name(folder_of(&file.name)),
        ];
        let (_, kind) = names.into_iter().find_map(named)?;
        Some((reader, *kind))
    };

    let mut sorted = Sorted {
        claims: vec![Vec::new(); readers.len()],
        mappings: Vec::new(),
        attachments: Vec::new(),
        unclaimed: Vec::new(),
    };
    for (file, seen) in files.all().iter().zip(seen) {
        let is_text = file.name.ends_with(".txt");
        let mut placed = by_place(file);
        if let Some((owner, _)) = placed.take_if(|(_, kind)| *kind == ATTACHMENT)
            && !matches!(seen, Seen::Claimed { reader, .. } if reader == owner)
        {
            sorted.attachments.push(file);
            continue;
        }
        let placed = placed.filter(|_| is_text || matches!(seen, Seen::Mute(_)));
        match (placed.filter(|&(_, kind)| is_text == (kind == BODY)), seen) {
            (Some((reader, kind)), _) | (None, Seen::Claimed { reader, kind, .. }) => {
                sorted.claims[reader].push(Claim { file, kind });
            }
            (None, Seen::Mapping) => sorted.mappings.push(file),
            (None, Seen::Mute(problem)) => sorted.unclaimed.push((file, problem)),
            (None, Seen::Foreign) => sorted.unclaimed.push((file, None)),
        }
    }
    Ok(sorted)
}

/// Two sites number their pages and roles alike, so read together they would lend each other rules.
fn refuse_mixed_sites(files: &Files, seen: &[Seen]) -> Result<(), Problem> {
    let mut first_sites = FxHashMap::default();
    let stranger = |(file, seen): (&File, &'_ Seen)| {
        let Seen::Claimed { reader, site: Some(site), .. } = seen else { return None };
        let first = first_sites.entry(*reader).or_insert_with(|| site.clone());
        (first != site).then(|| {
            file.origin().error(format!(
                "this is from {site} and other files are from {first}; import one site at a time"
            ))
        })
    };
    files.all().iter().zip(seen).find_map(stranger).map_or(Ok(()), Err)
}

fn site_of(json: &Outline) -> Option<Name> {
    if json.has("users[].customerId") {
        return Some(json.text("users[].customerId").into());
    }
    let address = |path| url::Url::parse(json.text(path)).ok();
    let host = Name::from(
        ["_links.base", "self", "issues[].self"].into_iter().find_map(address)?.host_str()?,
    );
    // The gateway that applications call stands for any site.
    (host != "api.atlassian.com").then_some(host)
}

fn look_at(file: &File, files: &Files, readers: &[Reader]) -> Seen {
    let bytes = match file.head(SAMPLED_BYTES) {
        Ok(bytes) => bytes,
        Err(problem) => return Seen::Mute(Some(problem)),
    };
    let bytes = &bytes[..];
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let is_json = text.trim_start().starts_with(['{', '[']);
    let json = if is_json { Outline::of(&text) } else { Outline::default() };
    let sample = Sample { file, files, bytes, text: &text, json };
    if mapping::recognises(&sample) {
        return Seen::Mapping;
    }
    let claim = |(at, reader): (usize, &Reader)| {
        Some(Seen::Claimed {
            reader: at,
            kind: (reader.recognises)(&sample)?,
            site: site_of(&sample.json),
        })
    };
    readers.iter().enumerate().find_map(claim).unwrap_or_else(|| {
        if !file.name.to_lowercase().ends_with(".json") {
            return Seen::Foreign;
        }
        match reply::check(file) {
            Ok(()) if sample.json.has_entries() => Seen::Foreign,
            checked => Seen::Mute(checked.err()),
        }
    })
}
