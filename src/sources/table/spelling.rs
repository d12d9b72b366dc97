//! The forms in which names, numbers and booleans are compared.

use std::borrow::Cow;

/// The form in which field and column names are compared: `Link only` is `link_only`.
pub fn field_name(written: &str) -> Cow<'_, str> {
    if written.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        return written.into();
    }
    let key = written.trim().to_lowercase().replace([' ', '\u{a0}', '-'], "_");
    match key.strip_prefix("meta.").unwrap_or(&key) {
        "e_mail" => "email".into(),
        key => key.to_owned().into(),
    }
}

/// The one list of words for true and false.
pub fn boolean(text: &str) -> Option<bool> {
    const YES: [&str; 19] = [
        "ja",
        "oui",
        "sí",
        "si",
        "sì",
        "sim",
        "tak",
        "kyllä",
        "ano",
        "igen",
        "da",
        "да",
        "ναι",
        "wahr",
        "vrai",
        "verdadero",
        "vero",
        "verdadeiro",
        "waar",
    ];
    const NO: [&str; 18] = [
        "nein", "non", "não", "nao", "nee", "nej", "nei", "nie", "ei", "ne", "nem", "nu", "нет",
        "όχι", "falsch", "faux", "falso", "onwaar",
    ];
    let text = text.trim();
    let is_among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(["true", "yes", "y", "t", "1", "1.0"]) {
        return Some(true);
    } else if is_among(["false", "no", "n", "f", "0", "0.0"]) {
        return Some(false);
    }
    let word = (text.len() < 12).then(|| crate::model::caseless(text))?;
    if YES.contains(&&*word) { Some(true) } else { NO.contains(&&*word).then_some(false) }
}

/// `3.0` as `3`, and anything else as it is.
pub fn whole(number: &str) -> &str {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match number.split_once('.') {
        Some((units, zeros))
            if is_digits(units.trim_start_matches('-'))
                && is_digits(zeros)
                && zeros.bytes().all(|byte| byte == b'0') =>
        {
            units
        }
        _ => number,
    }
}
