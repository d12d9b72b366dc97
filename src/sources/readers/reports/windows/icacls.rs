//! What `icacls` prints, and what it writes with `/save`.

use std::sync::LazyLock;

use regex::Regex;

use super::super::downloads::SHARE;
use super::super::items::Items;
use super::super::listing::{DESCRIPTOR, as_saved, is_from_console};
use super::super::notes::Notes;
use super::entry::{AccessBits, AccessList, AclEntry, of_sddl};
use super::trustees::is_well_known;
use crate::model::{Origin, Problem};
use crate::sources::File;
use crate::sources::import::Batch;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*\S):((?:\([A-Za-z0-9,]+\))+)\s*$"));
/// "Successfully processed 3 files; Failed processing 0 files", in any language.
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^\d\\(]*(\d+)[^\d\\(]*[;,.][^\d\\(]*(\d+)[^\d\\(]*$"));
/// "D:\Pay: Access is denied."
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\S.+?): (\S[^\\]*)$"));

const NO_LIST: &str = " No permissions are set. All users have full control.";
const FLAGS: [&str; 6] = ["I", "OI", "CI", "IO", "NP", "DENY"];

pub fn read(
    file: &File,
    items: &mut Items<AccessList>,
    notes: &mut Notes,
    batch: &mut Batch,
) -> Result<(), Problem> {
    let bytes = file.bytes()?;
    let text = if is_from_console(&bytes) {
        batch.assume(&format!(
            "{} is in code page 850, as the Command Prompt writes in Western Europe. If its names look wrong, run `chcp 65001` and list the share again.",
            file.name
        ));
        yore::code_pages::CP850.decode(&bytes).into_owned()
    } else {
        as_saved(&bytes).map_or_else(|| file.text(), Ok)?
    };
    let lines: Vec<_> =
        (1..).zip(text.lines()).map(|(at, it)| (Origin::new(&file.name, at), it)).collect();
    if lines.iter().take(8).any(|(_, line)| DESCRIPTOR.is_match(line)) {
        read_saved(&lines, items, notes);
    } else {
        Listing { items, notes, path: None, listed: 0, has_ended: false }.read(file, &lines);
    }
    Ok(())
}

/// A line with the path, and then one with its descriptor.
fn read_saved(lines: &[(Origin, &str)], items: &mut Items<AccessList>, notes: &mut Notes) {
    let mut rest = lines;
    while let [(origin, path), after @ ..] = rest {
        let (path, descriptor, after) = match after {
            _ if DESCRIPTOR.is_match(path) => (".", *path, after),
            [(_, descriptor), after @ ..]
                if DESCRIPTOR.is_match(descriptor) || !path.is_empty() =>
            {
                (if path.is_empty() { "." } else { *path }, *descriptor, after)
            }
            _ => (*path, "", after),
        };
        rest = after;
        match of_sddl(descriptor, origin) {
            _ if path.is_empty() => {}
            Some(entries) => items.entry(path, origin).entries = entries,
            None => {
                let why = "a security descriptor is cut short, or has an entry that is not known";
                notes.gap(origin, why, why, SHARE.remedy());
                items.entry(path, origin).doubt = Some(why.into());
            }
        }
    }
}

struct Listing<'a> {
    items: &'a mut Items<AccessList>,
    notes: &'a mut Notes,
    /// Of the entries that are being read.
    path: Option<String>,
    listed: u64,
    has_ended: bool,
}

impl Listing<'_> {
    fn read(&mut self, file: &File, lines: &[(Origin, &str)]) {
        // The start of a line that a narrow console has wrapped.
        let mut held = String::new();
        for (at, (origin, line)) in lines.iter().enumerate() {
            let is_aside = line.trim().is_empty() || line.contains('>') || line.starts_with("```");
            let summary = SUMMARY.captures(line);
            if !held.is_empty() && (is_aside || summary.is_some()) {
                self.doubt(origin, "a line is not understood");
                held.clear();
            }
            if is_aside {
                continue;
            } else if let Some(summary) = summary {
                self.end(origin, [1, 2].map(|it| summary[it].parse().unwrap_or(u64::MAX)));
                continue;
            }
            self.has_ended = false;
            held.push_str(line);
            let below = lines.get(at + 1).map_or("", |(_, next)| *next);
            if self.take(&held, below, origin) {
                held.clear();
            } else if held.len() > 1 << 16 {
                self.doubt(origin, "a line is not understood");
                held.clear();
            }
        }
        if !self.has_ended {
            let why = "the listing stops before icacls's closing line";
            let is_whole_item =
                held.is_empty() && lines.last().is_some_and(|it| it.1.trim().is_empty());
            self.path.take_if(|_| is_whole_item);
            self.doubt(&file.origin(), why);
        }
    }

    /// False if the line is not whole.
    fn take(&mut self, line: &str, below: &str, origin: &Origin) -> bool {
        let Some(parts) = ENTRY.captures(line) else {
            if let Some(path) = line.trim_end().strip_suffix(NO_LIST) {
                self.begin(path, origin).entries.push(AclEntry::for_everyone(origin));
                return true;
            }
            let Some(refusal) = REFUSAL.captures(line.trim_end()) else { return false };
            // It is the folder's contents that could not be listed, if the path ends in a star.
            self.path = Some(refusal[1].into());
            self.doubt(origin, "icacls could not read some items");
            self.path = None;
            return true;
        };
        let words: Vec<_> = parts[2].split(['(', ')']).filter(|it| !it.is_empty()).collect();
        let Some(&rights) = words.iter().rfind(|it| !FLAGS.contains(it)) else { return false };
        let mut trustee = parts[1].trim();
        if !line.starts_with(char::is_whitespace) {
            let at = trustee_start(&parts[1], below);
            trustee = parts[1][at..].trim();
            if at > 0 {
                self.begin(parts[1][..at].trim_end(), origin);
            }
        }
        let has = |flag| words.contains(&flag);
        let mask = if rights == "N" { Some(AccessBits::ALL) } else { AccessBits::parse(rights) };
        match (mask, &self.path) {
            // An integrity label, which limits programs and not people.
            (None, _) if rights.split(',').all(|it| ["NW", "NR", "NX"].contains(&it)) => {}
            (Some(mask), Some(path)) => self.items.entry(path, origin).entries.push(AclEntry {
                trustee: trustee.into(),
                denies: has("DENY") || rights == "N",
                mask,
                rights: parts[2].into(),
                is_inherited: has("I"),
                is_for_contents_only: has("IO"),
                stays_here: has("NP") || !(has("OI") || has("CI")),
                origin: origin.clone(),
            }),
            _ => self.doubt(origin, "a line is not understood"),
        }
        true
    }

    /// A path that is listed again keeps its later list.
    fn begin(&mut self, path: &str, origin: &Origin) -> &mut AccessList {
        (self.path, self.listed) = (Some(path.into()), self.listed + 1);
        let list = self.items.entry(path, origin);
        *list = AccessList::default();
        list
    }

    fn end(&mut self, origin: &Origin, [processed, failed]: [u64; 2]) {
        self.path = None;
        if failed > 0 {
            self.doubt(origin, "icacls could not read some items");
        } else if processed > self.listed || processed == 0 {
            self.doubt(origin, "the listing lacks items that icacls processed");
        }
        (self.listed, self.has_ended) = (0, true);
    }

    fn doubt(&mut self, origin: &Origin, why: &str) {
        self.notes.gap(origin, why, why, SHARE.remedy());
        if let Some(path) = &self.path {
            self.items.entry(path, origin).doubt = Some(why.into());
        }
    }
}

/// Where the path ends and the first trustee starts. Both may hold spaces.
fn trustee_start(line: &str, below: &str) -> usize {
    let starts = || line.match_indices(' ').map(|(at, _)| at + 1);
    let could_be = |at: &usize| line[*at..].matches('\\').count() <= 1;
    // The entries below are indented to stand under the first.
    let indent = below.chars().take_while(|&it| it == ' ').count();
    let aligned = starts().filter(could_be).find(|&at| line[..at].chars().count() == indent);
    let known = || starts().filter(could_be).find(|&at| is_well_known(&line[at..]));
    let with_authority = known().filter(|&at| line[at..].contains('\\'));
    let sid =
        starts().next_back().filter(|&at| line[at..].trim_start_matches('*').starts_with("S-1-"));
    let slash = line.rfind('\\').unwrap_or(0);
    let before_domain = line[..slash].rfind(' ').map(|at| at + 1).filter(could_be);
    // Windows prints a domain in capitals, which tells `x HERON\Not Everyone` from `My x\y Everyone`.
    let is_domain = |&at: &usize| !line[at..slash].contains(char::is_lowercase);
    let is_trustee_alone =
        line.matches('\\').count() <= 1 && !line.contains(':') && is_well_known(line);
    aligned
        .or(is_trustee_alone.then_some(0))
        .or(with_authority)
        .or(sid)
        .or(before_domain.filter(is_domain))
        .or_else(known)
        .or(before_domain)
        .or_else(|| starts().next_back())
        .unwrap_or(0)
}
