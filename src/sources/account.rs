//! Every file that was opened is used, harmless for a reason, or a gap.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashSet;

use super::table::{Choices, Topic, field_name, refuses_by_name};
use super::{File, Files};
use crate::model::{Gap, GapKind, Harmless, Origin, Records};
use crate::support::decode;

/// The files that a reader has dealt with.
#[derive(Default)]
pub struct Account {
    used: FxHashSet<Arc<str>>,
}

/// What a reader returns. Only [`Account::close`] makes one, so a reader cannot forget a file.
pub struct Accounted(Records);

const TABLES: [&str; 9] =
    ["csv", "tsv", "xlsx", "xlsm", "xls", "ods", "jsonl", "ndjson", "parquet"];
const STRUCTURED: [&str; 6] = ["json", "json5", "yaml", "yml", "xml", "toml"];
const OTHER_DATA: [&str; 18] = [
    "ldif",
    "db",
    "sqlite",
    "sqlite3",
    "sql",
    "zip",
    "gz",
    "tgz",
    "tar",
    "7z",
    "part",
    "crdownload",
    "numbers",
    "nodes",
    "attrs",
    "edges",
    "context",
    "schema",
];

/// Enough of a file to tell what it is.
const START: u64 = 8 << 10;

/// Results, settings and schemas, which say what they are near their start.
static NO_RECORDS: LazyLock<Regex> = LazyLock::new(|| {
    let keys = r#"mapping_format|\$schema|findings|passed|index_settings|tokens"?\s*:\s*\{"#;
    Regex::new(&format!(r#"\b(?:format"?\s*:\s*[0-9]|{keys})|"\$schema""#))
        .expect("a valid pattern")
});

/// The headers of what `report --owners` writes, also after a spreadsheet has saved it.
static OWNERS_LIST: LazyLock<Regex> = LazyLock::new(|| {
    let titles =
        "owner (item title url severity kind finding message fix|name email items high list note)";
    Regex::new(&format!(r#"\A"?{}"#, titles.replace(' ', r#""?[,;\t]"?"#)))
        .expect("a valid pattern")
});

static ACCESS_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let words = "id|user|group|member|role|allow|den(?:y|ie)|acl|permission|access|email|doc|block";
    Regex::new(&format!(r"(?i)\b(?:{words})|@")).expect("a valid pattern")
});

static FRONT_MATTER_RULE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A\s*---\s*\n(?:.*\n){0,40}?(?:allow|deny|rule)\s*:").expect("a valid pattern")
});

impl Account {
    pub fn used(&mut self, file: &File) {
        self.used.insert(file.name.clone());
    }

    /// Judges every file that was not used.
    pub fn close(self, files: &Files, choices: &Choices, mut records: Records) -> Accounted {
        for file in files.all().iter().filter(|file| !self.used.contains(&file.name)) {
            // A folder of files is one gap, and takes one answer.
            let place = file.name.find('/').map_or(&*file.name, |at| &file.name[..=at]);
            let is_answered = [&*file.name, place]
                .iter()
                .any(|it| choices.of_file(it) == Some(Choices::HARMLESS));
            let reason =
                if is_answered { Some("it was chosen to be harmless") } else { why_harmless(file) };
            match reason {
                Some(reason) => records
                    .harmless
                    .push(Harmless { what: (*file.name).into(), reason: reason.into() }),
                None => add_unread(file, place, choices, &mut records),
            }
        }
        records.assumptions.extend(choices.assumptions(files));
        Accounted(records)
    }
}

impl Accounted {
    pub fn into_records(self) -> Records {
        self.0
    }
}

fn add_unread(file: &File, place: &str, choices: &Choices, records: &mut Records) {
    let (origin, is_folder) = (Origin::whole(place), place.ends_with('/'));
    let head = file.head(START);
    let message = match &head {
        _ if is_folder => {
            format!("holds files that look like data and were not read, such as {}", file.name)
        }
        Ok(_) => "looks like data, and was not read".into(),
        Err(problem) => problem.message.clone(),
    };
    let table = (!is_folder).then_some("the table that it belongs to, such as groups,");
    let mut gap = Gap::new(&origin, "unread", &message, choices.remedy(place, table));
    let head = head.unwrap_or_default();
    let told = format!("{} {}", file.name, decode::start(&head).lines().next().unwrap_or_default());
    let tells =
        |words: &[&str]| !is_folder && words.iter().any(|it| told.to_lowercase().contains(it));
    if tells(&["user", "people", "group", "member", "permission", "acl", "allow", "deny", "rule"]) {
        gap.kind = GapKind::UnreadAccessFile;
    }
    // It may hold more members of a group that is denied.
    if tells(&["member"]) || (!is_folder && file.name.to_lowercase().contains("group")) {
        records.lost_group.get_or_insert_with(|| Arc::new(origin.error(message)));
    }
    records.gaps.push(gap);
}

/// `None` if it looks like data.
pub fn why_harmless(file: &File) -> Option<&'static str> {
    let base = file.name.rsplit('/').next().unwrap_or_default().to_lowercase();
    let (stem, _) = base.split_once('.').unwrap_or((&base, ""));
    let has_form = |forms: &[&str]| base.split('.').skip(1).any(|it| forms.contains(&it));
    let head = file.head(START).ok()?;
    let text = decode::start(&head);
    if text.trim().is_empty() {
        Some("it is empty")
    } else if stem.is_empty() || Choices::FILES.contains(&&*base) {
        Some("it holds settings")
    } else if is_owners_list(&text) {
        Some("it is a list that Sightline wrote for an owner")
    } else if has_form(&TABLES) || has_form(&OTHER_DATA) {
        None
    } else if has_form(&STRUCTURED) {
        let is_data =
            !NO_RECORDS.is_match(&text) && (ACCESS_WORD.is_match(&text) || is_about_access(stem));
        (!is_data).then_some("it holds results or settings, and no records")
    } else if FRONT_MATTER_RULE.is_match(&text) {
        None
    } else {
        let is_plain = matches!(&*file.extension(), "" | "txt" | "dat" | "list" | "lst" | "tab");
        let is_terse = |line: &str| {
            line.split([',', ';', '\t', '|']).all(|it| it.split_whitespace().nth(2).is_none())
        };
        let is_list = text.lines().all(is_terse)
            && (is_about_access(stem) || text.contains(['@', ',', '\t']));
        (!is_plain || !is_list).then_some("it is a note or a document, and no table")
    }
}

pub fn is_owners_list(start: &str) -> bool {
    OWNERS_LIST.is_match(start)
}

fn is_about_access(stem: &str) -> bool {
    ACCESS_WORD.is_match(stem)
        || refuses_by_name(stem)
        || stem.contains("leaver")
        || Topic::of(&field_name(stem)).bears_on_access()
}
