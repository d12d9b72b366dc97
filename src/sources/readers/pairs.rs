//! A pair file: on every line, a user and an item that they may read.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::{Doc, Grant, Name, Origin, Principal, Records, User, name};
use crate::sources::account::{Account, Accounted};
use crate::sources::table::{Choices, Tone, Topic, field_name, refuses_by_name};
use crate::sources::{File, Files, ReadError};
use crate::support::{Progress, decode};

const USER_TITLES: &str = "user users username uid person people who subject principal employee account login email member name reader viewer grantee";
const ITEM_TITLES: &str = "item items doc docs document permission perm resource object what file entitlement page folder path url title app application report site asset";

/// How many lines decide whether a file is a pair file. A later bad line is reported by number.
const DECIDING_LINES: usize = 20;

/// A line's number, its user and its item.
type PairLine = (u32, Name, Name);

pub fn recognises(files: &Files) -> bool {
    let [file] = files.all() else { return false };
    let other_formats = ["json", "jsonl", "ndjson", "ldif", "md", "html", "xlsx"];
    if other_formats.contains(&&*file.extension()) || super::reports::is_report(file) {
        return false;
    }
    let Ok(head) = file.head(8192) else { return false };
    let text = decode::start(&head);
    let start: Vec<_> = lines(&text).take(DECIDING_LINES).map(|(_, line)| pair(line)).collect();
    let is_markup = text.trim_start().starts_with(['{', '[', '<']) || text.contains('\0');
    let mut pairs = start.iter().flatten();
    // Columns such as "id,groups" and "group,item" are a table, and "dn: ..." is a directory.
    let is_other = pairs.next().is_none_or(|(first, _)| {
        first.ends_with(':')
            || first.eq_ignore_ascii_case("id")
            || is_title(first, "group role team")
    });
    // Pairs that deny, or a list of users and their status, must not be taken for grants.
    let is_header_against = start.iter().flatten().next().is_some_and(|(first, second)| {
        is_title(first, USER_TITLES)
            && (refuses_by_name(second)
                || matches!(Topic::of(&field_name(second)), Topic::Status | Topic::On | Topic::Off))
    });
    let says_no =
        |(_, item): &(Name, Name)| matches!(Tone::of(item), Some(Tone::Denies | Tone::Ended));
    let is_against = is_header_against
        || refuses_by_name(file.name.split('.').next().unwrap_or_default())
        || 3 * start.iter().flatten().filter(|pair| says_no(pair)).count() > start.len();
    !is_markup && !is_other && !is_against && 2 * (pairs.count() + 1) > start.len()
}

pub fn read(files: &Files, progress: &Progress) -> Result<Accounted, ReadError> {
    let mut users = IndexMap::<Name, User, FxBuildHasher>::default();
    let mut docs = IndexMap::<Name, Doc, FxBuildHasher>::default();
    let mut account = Account::default();
    for file in files.all() {
        account.used(file);
        for (line, user, item) in pairs_of(file, progress)? {
            let origin = Origin::new(&file.name, line);
            let grant = Grant { origin: origin.clone(), ..Principal::User(user.clone()).into() };
            users
                .entry(User::handle(&user))
                .or_insert_with(|| User { origin: origin.clone(), ..User::new(user) });
            let doc = docs.entry(item.clone()).or_insert_with(|| Doc { origin, ..Doc::new(item) });
            doc.access.allow.get_or_insert_default().push(grant);
        }
    }
    let records = Records {
        users: users.into_values().collect(),
        docs: docs.into_values().map(Arc::new).collect(),
        ..Records::default()
    };
    Ok(account.close(files, &Choices::default(), records))
}

fn pairs_of(file: &File, progress: &Progress) -> Result<Vec<PairLine>, ReadError> {
    let text = file.text()?;
    progress.begin(format!("Reading {}", file.name), text.len())?;
    let mut pairs = Vec::new();
    let mut title = None;
    for (number, line) in lines(&text) {
        progress.advance(line.len())?;
        let mistake = || {
            Origin::new(&file.name, number).error(
                "a pair file has two fields on every line, a user and an item; correct this line",
            )
        };
        match pair(line) {
            Some((user, item)) => pairs.push((number, user, item)),
            None if pairs.is_empty() => title = title.or_else(|| Some(mistake())),
            None => return Err(mistake().into()),
        }
    }
    let header = header_of(&pairs);
    // Only above a header is an odd line surely a title.
    if let (None, Some(mistake)) = (header, title) {
        return Err(mistake.into());
    }
    let header = pairs.drain(..header.map_or(0, |at| at + 1)).next_back();
    if header.is_some_and(|(_, first, second)| is_reversed(&first, &second)) {
        pairs.iter_mut().for_each(|(_, user, item)| std::mem::swap(user, item));
    }
    Ok(pairs)
}

fn header_of(pairs: &[PairLine]) -> Option<usize> {
    let names_both = |(_, first, second): &PairLine| {
        is_reversed(first, second)
            || (is_title(first, USER_TITLES) && is_title(second, ITEM_TITLES))
    };
    let [(_, first, second), rest @ ..] = pairs else { return None };
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let names_users = is_title(first, USER_TITLES) && rest.iter().all(|(_, user, _)| user != first);
    let tops_numbers = !is_number(first)
        && !is_number(second)
        && !rest.is_empty()
        && rest.iter().all(|(_, user, item)| is_number(user) && is_number(item));
    // A title of two words looks like a pair.
    pairs.iter().take(2).position(names_both).or((names_users || tops_numbers).then_some(0))
}

fn is_reversed(first: &str, second: &str) -> bool {
    is_title(first, ITEM_TITLES) && is_title(second, USER_TITLES)
}

/// Numbered, without blank lines and comments.
fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let is_blank = |line: &str| line.trim_matches([',', ';', '\t', ' ']).is_empty();
    let line_break = if text.contains('\n') { '\n' } else { '\r' };
    let numbered = (1..).zip(text.split(line_break).map(str::trim));
    numbered.filter(move |(_, line)| {
        !is_blank(line) && !line.starts_with("# ") && !line.starts_with("```")
    })
}

fn pair(line: &str) -> Option<(Name, Name)> {
    let separator = [b'\t', b',', b';'].into_iter().find(|byte| line.as_bytes().contains(byte));
    let fields: Vec<Name> = match separator {
        _ if line.contains('"') => {
            let mut builder = csv::ReaderBuilder::new();
            builder.has_headers(false).delimiter(separator.unwrap_or(b' '));
            builder.from_reader(line.as_bytes()).records().next()?.ok()?.iter().map(name).collect()
        }
        Some(separator) => line.split(char::from(separator)).map(name).collect(),
        None => line.split_whitespace().map(name).collect(),
    };
    let [user, item] = fields.try_into().ok()?;
    (!user.is_empty() && !item.is_empty()).then_some((user, item))
}

/// `User`, `user_id`, `UserName` and the like.
fn is_title(field: &str, titles: &str) -> bool {
    let field = field_name(field).replace('_', "");
    titles.split(' ').any(|title| {
        field
            .strip_prefix(title)
            .is_some_and(|rest| matches!(rest, "" | "s" | "id" | "name" | "email"))
    })
}
