//! Days of the year, in words or in digits, in the languages of western Europe.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::particular::{Class, ENOUGH, NEARLY, Particular, Token};

const MONTHS: [&str; 12] = [
    "january jan janvier januar enero gennaio janeiro januari",
    "february feb février februar febrero febbraio fevereiro februari",
    "march mar mars märz marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juin juni junio giugno junho",
    "july jul juillet juli julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct octobre oktober octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec décembre dezember diciembre dicembre dezembro",
];
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh \
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";

static BY_NAME: LazyLock<FxHashMap<&str, u8>> = LazyLock::new(|| {
    let months = (1..).zip(MONTHS);
    months.flat_map(|(month, names)| names.split(' ').map(move |name| (name, month))).collect()
});
static DIGITS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}\
                   |[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}|[0-9]{1,2}月[0-9]{1,2}日";
    Regex::new(pattern).expect("a fixed pattern")
});

pub fn month(word: &str) -> Option<u8> {
    BY_NAME.get(word).copied()
}

/// A date is marked by its day and month, and by its month and year. `03/04/2026` gives both of its readings.
pub fn dates(text: &str, tokens: &[Token]) -> Vec<Particular> {
    let (mut particulars, mut months) = (Vec::new(), Vec::new());
    let mut add = |month: u8, day: u8, place| {
        if (1..=12).contains(&month) && (1..=31).contains(&day) {
            // Periods begin and end on these, so they are easily guessed.
            let worth = if matches!(day, 1 | 30 | 31) { ENOUGH - 2 } else { ENOUGH };
            particulars.push(Particular::new(Class::Date, (month, day), worth, place));
        }
    };
    for found in DIGITS.find_iter(text) {
        let parts = found.as_str().split(|c: char| !c.is_ascii_digit());
        let parts: Vec<u16> = parts.filter_map(|part| part.parse().ok()).collect();
        if let [year @ 1000..=9999, month, _] | [_, month, year @ 1000..=9999] = parts[..] {
            months.push(Particular::new(Class::Date, (year, month as u8), NEARLY, found.range()));
        }
        match parts[..] {
            [1000..=9999, month, day] | [month, day] => add(month as u8, day as u8, found.range()),
            [first, second, _] => {
                add(second as u8, first as u8, found.range());
                add(first as u8, second as u8, found.range());
            }
            _ => {}
        }
    }
    for (at, token) in tokens.iter().enumerate() {
        let Some(month) = month(&token.word) else { continue };
        let is_close = |a: usize, b: usize| {
            let between = &text[tokens[a].place.end..tokens[b].place.start];
            matches!(between.trim(), "" | "." | "-" | "of" | "de" | "the")
        };
        let before = (at.saturating_sub(2)..at).rev().filter(|&day| is_close(day, at));
        let after = (at + 1..tokens.len().min(at + 3)).filter(|&day| is_close(at, day));
        let day = before.chain(after).find_map(|it| day_at(tokens, it));
        let (first, last) = day.map_or((at, at), |(_, first, last)| (first.min(at), last.max(at)));
        let year = tokens[last + 1..].iter().take(2).find(|it| !matches!(&*it.word, "of" | "de"));
        let year = year.and_then(|it| Some((it.word.parse::<u16>().ok()?, it.place.end)));
        let year = year.filter(|(year, _)| (1900..2100).contains(year));
        let place = tokens[first].place.start..year.map_or(tokens[last].place.end, |it| it.1);
        day.into_iter().for_each(|(day, ..)| add(month, day, place.clone()));
        months.extend(
            year.map(|(year, _)| Particular::new(Class::Date, (year, month), NEARLY, place)),
        );
    }
    particulars.extend(months);
    particulars
}

/// The day of the month that the token at `at` is or is part of, and its first and last token.
fn day_at(tokens: &[Token], at: usize) -> Option<(u8, usize, usize)> {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.word.as_str());
    let ordinal = |at| match word(at) {
        "thirtieth" => Some(30),
        word => ORDINALS.split(' ').position(|it| it == word).map(|day| day as u8 + 1),
    };
    let tens = |at| match word(at) {
        "twenty" => Some(20),
        "thirty" => Some(30),
        _ => None,
    };
    let compound = |at: usize| Some((tens(at)? + ordinal(at + 1)?, at, at + 1));
    let digits =
        ["st", "nd", "rd", "th", "er", "º"].iter().find_map(|it| word(at).strip_suffix(it));
    let in_digits = digits.unwrap_or(word(at)).parse().ok().filter(|day| (1..=31).contains(day));
    (at.checked_sub(1).and_then(compound))
        .or_else(|| compound(at))
        .or_else(|| Some((in_digits.or_else(|| ordinal(at))?, at, at)))
}
