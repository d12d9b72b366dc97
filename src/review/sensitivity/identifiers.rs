//! What a pattern alone cannot find: numbers with check digits, and passwords that are no placeholder.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identifier {
    Card,
    Iban,
    NationalId,
    Password,
}

/// What it finds, its shape, and the test that the group `it` must pass. `~` is one separator.
type Shape = (Identifier, &'static str, fn(&str) -> bool);

#[rustfmt::skip]
const SHAPES: [Shape; 15] = [
    (Identifier::Card, r"\b(?<it>\d{4}(~\d{4}){3}|\d{4}~\d{6}~\d{4,5}|\d{14,19})\b", is_card),
    (Identifier::Iban, r"\b(?<it>(?i:[A-Z]{2}\d\d(~?[A-Z\d]){11,30}))", starts_with_iban),
    // The United States, the United Kingdom, Spain, France, Italy, Sweden and Brazil.
    (Identifier::NationalId, r"\b(?<it>\d{3}-\d\d-\d{4})\b", is_social_security_number),
    (Identifier::NationalId, r"\b(?<it>[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D])\b", |_| true),
    (Identifier::NationalId, r"\b(?<it>[\dXYZ]-?\d{7}-?[A-Z])\b", is_spanish_id),
    (Identifier::NationalId, r"\b(?<it>[12] ?\d\d ?[01]\d ?\d\d ?\d{3} ?\d{3} ?\d\d)\b", is_french_id),
    (Identifier::NationalId, r"\b(?<it>[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z])\b", |_| true),
    (Identifier::NationalId, r"\b(19|20)?(?<it>\d\d[01]\d[0-3]\d-\d{4})\b", |it| passes_luhn(&digits(it))),
    (Identifier::NationalId, r"\b(?<it>\d{3}\.\d{3}\.\d{3}-\d\d)\b", is_brazilian_id),
    // Bare digits pass a check too often by chance, so these need their name before them.
    (Identifier::NationalId, r"\b(?i:bsn|burgerservicenummer)\b[^\d\n]{1,12}(?<it>\d{9})\b", is_dutch_id),
    (Identifier::NationalId, r"\b(?i:pesel)\b[^\d\n]{1,12}(?<it>\d{11})\b", is_polish_id),
    (Identifier::NationalId, r"\b(?i:steuer-?id|idnr|steuer(liche )?-?identifikationsnummer)[^\d\n]{1,12}(?<it>\d\d( ?\d{3}){3})\b", is_german_id),
    (Identifier::Password, r"://[!-.0-9;-?A-~]*:(?<it>[!-.0-~]+)@[\w\[]", is_real_secret),
    (Identifier::Password, r"[?&](?i:password|passwd|pwd|secret|(access_|auth_)?token|api_?key)=(?<it>[!$%*-;=?-~]{6,})", is_real_secret),
    (Identifier::Password, r#"(?i:password|passwd|passwort|kennwort|mot de passe|wachtwoord|api[_ -]?key|(client|access)[_ -]?secret|secret[_ -]?(access[_ -]?)?key|(access|auth)[_ -]?token)["']? ?[:=] ?["']?(?<it>[!-~]{6,}( [a-z])?)"#, is_assigned_secret),
];

static PATTERNS: LazyLock<[Regex; SHAPES.len()]> = LazyLock::new(|| {
    SHAPES.map(|(_, shape, _)| {
        // In a class, `-~` ends a range.
        let shape = shape.replace("-~", r"-\x7E").replace('~', r"(?u:[ \u{A0}\u{202F}-])");
        let shape = shape.replace(r"[^\d\n]", r"(?u:[^0-9\n])");
        Regex::new(&format!("(?-u){shape}")).expect("a valid pattern")
    })
});

/// What one quick pass tells of a text, which is enough to be done with most texts.
#[derive(Clone, Copy)]
pub struct Glance<'a> {
    text: &'a str,
    has_six_digits: bool,
    has_assignment: bool,
}

impl<'a> Glance<'a> {
    pub fn at(text: &'a str) -> Self {
        let (mut digits, mut has_assignment) = (0, false);
        // Sums of bytes with no early exit, which the compiler does many at a time.
        for block in text.as_bytes().chunks(128) {
            digits += usize::from(block.iter().map(|it| u8::from(it.is_ascii_digit())).sum::<u8>());
            has_assignment |=
                block.iter().fold(false, |has, &it| has | (it == b':') | (it == b'='));
        }
        Self { text, has_six_digits: digits >= 6, has_assignment }
    }

    pub fn holds(self, identifier: Identifier) -> bool {
        let may_occur = if identifier == Identifier::Password {
            self.has_assignment
        } else {
            self.has_six_digits
        };
        let mut shapes = SHAPES.iter().enumerate().filter(|(_, shape)| shape.0 == identifier);
        may_occur && shapes.any(|(at, shape)| any_passes(&PATTERNS[at], shape.2, self.text))
    }
}

/// A failed match may hide a true one that starts inside it, as after a year or a row number.
fn any_passes(pattern: &Regex, passes: fn(&str) -> bool, text: &str) -> bool {
    let mut from = 0;
    while let Some(found) = pattern.captures_at(text, from).and_then(|it| it.name("it")) {
        if passes(found.as_str()) {
            return true;
        }
        from = found.start() + found.as_str().find([' ', '-']).unwrap_or(found.len());
    }
    false
}

fn digits(text: &str) -> Vec<u64> {
    text.chars().filter_map(|c| c.to_digit(10)).map(u64::from).collect()
}

fn number(digits: &[u64]) -> u64 {
    digits.iter().fold(0, |number, digit| number * 10 + digit)
}

fn weighted(digits: &[u64], weights: impl IntoIterator<Item = u64>) -> u64 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

fn passes_luhn(digits: &[u64]) -> bool {
    let value = |(at, digit): (usize, &u64)| (digit << (at % 2)) % 10 + (digit << (at % 2)) / 10;
    digits.iter().rev().enumerate().map(value).sum::<u64>() % 10 == 0
}

fn is_card(text: &str) -> bool {
    let digits = digits(text);
    let is_issued = matches!(
        (digits.len(), number(&digits[..4])),
        (16 | 19, 4000..=4999 | 6011 | 6200..=6299 | 6440..=6599)
            | (16, 2221..=2720 | 3528..=3589 | 5100..=5599)
            | (15, 3400..=3499 | 3700..=3799)
            | (14, 3000..=3059 | 3600..=3699 | 3800..=3899)
    );
    is_issued && passes_luhn(&digits)
}

/// The shape runs on into whatever words follow.
fn starts_with_iban(text: &str) -> bool {
    let mut joined = String::new();
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| {
        joined += &part.to_ascii_uppercase();
        joined.parse::<iban::Iban>().is_ok()
    })
}

fn is_social_security_number(text: &str) -> bool {
    let digits = digits(text);
    let [area, group, serial] = [&digits[..3], &digits[3..5], &digits[5..]].map(number);
    !matches!(area, 0 | 666 | 900..) && group > 0 && serial > 0
}

fn is_spanish_id(text: &str) -> bool {
    let foreigner = text.chars().next().and_then(|first| "XYZ".find(first)).unwrap_or(0) as u64;
    let check = (foreigner * 10_000_000 + number(&digits(text))) % 23;
    text.ends_with(char::from(b"TRWAGMYFPDXBNJZSQVHLCKE"[check as usize]))
}

fn is_french_id(text: &str) -> bool {
    let digits = digits(text);
    97 - number(&digits[..13]) % 97 == number(&digits[13..])
}

fn is_brazilian_id(text: &str) -> bool {
    let digits = digits(text);
    let check = |at: usize| weighted(&digits[..at], (2..at as u64 + 2).rev()) * 10 % 11 % 10;
    [9, 10].into_iter().all(|at| check(at) == digits[at])
}

fn is_dutch_id(text: &str) -> bool {
    let digits = digits(text);
    weighted(&digits, (2..10).rev()) % 11 == digits[8]
}

fn is_polish_id(text: &str) -> bool {
    weighted(&digits(text), [1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1]).is_multiple_of(10)
}

fn is_german_id(text: &str) -> bool {
    let digits = digits(text);
    let step = |product: u64, digit: &u64| ((digit + product + 9) % 10 + 1) * 2 % 11;
    (11 - digits[..10].iter().fold(10, step)) % 10 == digits[10]
}

/// In "Password: change it often", a plain word that goes on into a sentence is no password.
fn is_assigned_secret(text: &str) -> bool {
    let is_word = |value: &str| value.trim_end_matches(',').chars().all(char::is_alphabetic);
    match text.split_once(' ') {
        Some((value, _)) => !is_word(value) && is_real_secret(value),
        None => is_real_secret(text),
    }
}

fn is_real_secret(text: &str) -> bool {
    const PLACEHOLDERS: [&str; 10] = [
        "password", "pass", "pwd", "secret", "redacted", "required", "optional", "string", "token",
        "example",
    ];
    let word = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let is_placeholder = text.starts_with(['$', '<', '{', '[', '%'])
        || word.starts_with("your")
        || word.chars().all(|c| c == 'x')
        || PLACEHOLDERS.contains(&&*word);
    !is_placeholder
}
