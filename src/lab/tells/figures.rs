//! Figures by value: `£48,600,000`, `48.6m` and `48,6 millions` are one, as are `40` and `forty`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::particular::{Class, ENOUGH, NEARLY, Particular, Side, Token};

static DIGITS: LazyLock<Regex> = LazyLock::new(|| {
    let grouped = r"[0-9]{1,3}(?:[,. '’\u{a0}\u{202f}\u{2009}][0-9]{3})+(?-u:\b)(?:[.,][0-9]+)?";
    Regex::new(&format!("{grouped}|[0-9]+(?:[.,][0-9]+)?")).expect("a fixed pattern")
});

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                     fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const CURRENCIES: &str = "gbp usd eur chf pound pounds dollar dollars euro euros yen livres pfund";

pub fn figures(text: &str, tokens: &[Token], side: Side) -> Vec<Particular> {
    let mut particulars = Vec::new();
    for found in DIGITS.find_iter(text) {
        let lead = text[..found.start()].rsplit(|c: char| !c.is_ascii_alphabetic()).next();
        if lead.is_some_and(|lead| !lead.is_empty() && !is_currency(lead)) {
            continue;
        }
        let (word, end) = next_word(text, found.end());
        let (factor, end) = scale(&word).map_or((1.0, found.end()), |factor| (factor, end));
        for value in readings(found.as_str()) {
            add(text, value * factor, found.start()..end, side, &mut particulars);
        }
    }
    let mut at = 0;
    while at < tokens.len() {
        let (value, length) = in_words(text, &tokens[at..]);
        if length > 0 {
            let place = tokens[at].place.start..tokens[at + length - 1].place.end;
            add(text, value, place, side, &mut particulars);
        }
        at += length.max(1);
    }
    particulars
}

/// A figure is marked alone and with its unit, since `12%` says more than `12`.
fn add(text: &str, value: f64, place: Range<usize>, side: Side, particulars: &mut Vec<Particular>) {
    let (before, after) = (text[..place.start].trim_end(), text[place.end..].trim_start());
    let (word, _) = next_word(text, place.end);
    let signs = ['£', '$', '€', '¥', '₹'];
    let lead = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_money = before.ends_with(signs) || after.starts_with(signs);
    let unit = if is_money || is_currency(&word) || is_currency(lead) {
        "$"
    } else if ["%", "percent", "per cent", "Prozent"].iter().any(|it| after.starts_with(it)) {
        "%"
    } else {
        word.trim_end_matches('s')
    };
    let is_amount = matches!(unit, "$" | "%");
    let is_year = (1900.0..2100.0).contains(&value) && place.len() == 4 && !is_amount;
    let spelt = scientific(value, 12);
    let worth = if is_year { 1 } else { worth_of(value, &spelt) };
    particulars.push(Particular::new(Class::Figure, &spelt, worth, place.clone()));
    if !is_year && (is_amount || (unit.len() > 2 && worth > 0)) {
        particulars.push(Particular::new(Class::Figure, (&spelt, unit), worth + 2, place.clone()));
    }
    if side == Side::Item && value >= 10_000.0 {
        for rounded in [2, 3].map(|digits| scientific(value, digits)) {
            particulars.push(Particular::new(Class::Figure, &rounded, ENOUGH - 2, place.clone()));
            particulars.push(Particular::new(
                Class::Figure,
                (&rounded, unit),
                ENOUGH,
                place.clone(),
            ));
        }
    }
}

/// The more digits it takes to write, the less likely it is a guess.
fn worth_of(value: f64, spelt: &str) -> u8 {
    let digits = spelt.bytes().take_while(|&c| c != b'e').filter(u8::is_ascii_digit).count();
    let is_round = digits == 1 || (value % 5.0 == 0.0 && value < 1000.0);
    // Hours, days, weeks and months come in these numbers.
    let is_usual = [12.0, 14.0, 18.0, 24.0, 28.0, 48.0, 52.0, 72.0, 365.0].contains(&value);
    match digits {
        _ if value < 3.0 && value.fract() == 0.0 => 0,
        4.. => ENOUGH + 2,
        3 if !is_round && !is_usual => ENOUGH,
        2 if value >= 10_000.0 => ENOUGH,
        1 if value >= 10_000.0 => ENOUGH - 2,
        _ if is_round || is_usual => 2,
        _ => NEARLY,
    }
}

/// `4.86e7`, with no needless zeros.
fn scientific(value: f64, digits: usize) -> String {
    let written = format!("{value:.0$e}", digits - 1);
    let (mantissa, exponent) = written.split_once('e').unwrap_or((&written, ""));
    format!("{}e{exponent}", mantissa.trim_end_matches('0'))
}

/// `1.250` is two figures, depending on the country.
fn readings(written: &str) -> Vec<f64> {
    let groups: Vec<_> = written.split(|c: char| !c.is_ascii_digit()).collect();
    let [whole @ .., last] = &groups[..] else { return Vec::new() };
    let as_decimal = format!("{}.{last}", whole.concat());
    let forms = match last.len() {
        _ if whole.is_empty() => vec![groups.concat()],
        3 if whole.len() == 1 && written.contains('.') => vec![groups.concat(), as_decimal],
        3 => vec![groups.concat()],
        _ => vec![as_decimal],
    };
    forms.iter().filter_map(|form| form.parse().ok()).filter(|it: &f64| it.is_finite()).collect()
}

/// The letters that follow `at` at once or after one space or hyphen, and where they end.
fn next_word(text: &str, at: usize) -> (String, usize) {
    let rest = text[at..].strip_prefix([' ', '\u{a0}', '-']).unwrap_or(&text[at..]);
    let length = match rest.chars().next() {
        Some(sign @ ('万' | '億' | '亿')) => sign.len_utf8(),
        _ => rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()),
    };
    (rest[..length].to_lowercase(), text.len() - rest.len() + length)
}

fn scale(word: &str) -> Option<f64> {
    Some(match word {
        "k" | "thousand" | "grand" | "mille" | "tausend" => 1e3,
        "万" => 1e4,
        "lakh" => 1e5,
        "m" | "mn" | "mio" | "million" | "millions" | "millionen" | "millones" | "millón" => 1e6,
        "milioni" | "milhões" | "miljoen" => 1e6,
        "crore" => 1e7,
        "億" | "亿" => 1e8,
        "b" | "bn" | "billion" | "milliard" | "milliards" | "milliarden" | "mrd" => 1e9,
        _ => return None,
    })
}

fn is_currency(word: &str) -> bool {
    word.len() >= 3 && CURRENCIES.split(' ').any(|name| name.eq_ignore_ascii_case(word))
}

/// The English number that `tokens` begin with, and how many of them it takes.
fn in_words(text: &str, tokens: &[Token]) -> (f64, usize) {
    static SMALL: LazyLock<rustc_hash::FxHashMap<&str, f64>> = LazyLock::new(|| {
        let units = UNITS.split(' ').zip(0..);
        let all = units.chain(TENS.split(' ').zip((20..).step_by(10)));
        all.map(|(word, value): (_, u8)| (word, value.into())).collect()
    });
    let (mut total, mut group, mut length) = (0.0, 0.0, 0);
    // What the next digit counts for, once past the word "point".
    let mut fraction: Option<f64> = None;
    for (at, token) in tokens.iter().enumerate().take(20) {
        let between = || &text[tokens[at - 1].place.end..token.place.start];
        if at > 0 && !matches!(between().trim(), "" | "-") {
            break;
        }
        match (SMALL.get(token.word.as_str()), token.word.as_str(), fraction) {
            (Some(&digit), _, Some(unit)) if digit < 10.0 => {
                (group, fraction) = (group + digit * unit, Some(unit / 10.0));
            }
            (Some(&value), _, None) if group % if value < 10.0 { 10.0 } else { 100.0 } == 0.0 => {
                group += value;
            }
            (_, "hundred", _) if group > 0.0 => group *= 100.0,
            (_, "point", None) if at > 0 => {
                fraction = Some(0.1);
                continue;
            }
            (_, "and", None) if total + group >= 100.0 => continue,
            (_, word @ ("thousand" | "grand" | "million" | "billion"), _) if group > 0.0 => {
                (total, group, fraction) = (total + group * scale(word).unwrap_or(1.0), 0.0, None);
            }
            _ => break,
        }
        length = at + 1;
    }
    (total + group, length)
}
