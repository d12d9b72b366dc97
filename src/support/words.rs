//! The words of a name, however it joins them: `EmployeeSalaries_2026.xlsx` has four.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    Digit,
    /// Of a script with no case, which may not space its words. Each stands alone.
    Caseless,
    Other,
}

/// Where each word is. Words also end between a letter and a digit, and before a capital.
pub fn word_places(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut last) = (Vec::<Range<usize>>::new(), Class::Other);
    for (at, c) in text.char_indices() {
        let (end, is_accent) = (at + c.len_utf8(), !c.is_ascii() && is_combining_mark(c));
        let class = if is_accent { last } else { Class::of(c) };
        let goes_on = match (last, class) {
            _ if is_accent => true,
            // The last capital of `HRSalaries` starts a word.
            (Class::Upper, Class::Upper) => !text[end..].starts_with(char::is_lowercase),
            (Class::Upper | Class::Lower, Class::Lower) | (Class::Digit, Class::Digit) => true,
            _ => false,
        };
        match places.last_mut() {
            _ if class == Class::Other => {}
            Some(word) if goes_on => word.end = end,
            _ => places.push(at..end),
        }
        last = class;
    }
    places
}

/// In lowercase and without accents.
pub fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let bare: String = word.nfkd().filter(|&c| !is_combining_mark(c)).collect();
    bare.to_lowercase().replace('ß', "ss").replace('ł', "l").replace('ø', "o")
}

/// The folded words, with one space between them.
pub fn spaced(text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 4);
    for (at, place) in word_places(text).into_iter().enumerate() {
        words.extend((at > 0).then_some(' '));
        match &text[place] {
            word if word.is_ascii() => words.extend(word.chars().map(|c| c.to_ascii_lowercase())),
            word => words += &folded(word),
        }
    }
    words
}

impl Class {
    fn of(c: char) -> Self {
        match c {
            _ if c.is_lowercase() => Self::Lower,
            _ if c.is_uppercase() => Self::Upper,
            _ if c.is_numeric() => Self::Digit,
            _ if c.is_alphabetic() => Self::Caseless,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_however_they_are_joined() {
        assert_eq!(spaced("HRStaffBonus2026_v2.xlsx"), "hr staff bonus 2026 v 2 xlsx");
        assert_eq!(spaced("GEHÄLTER-Nu\u{301}n\u{303}ez"), "gehalter nunez");
        assert_eq!(spaced("給与list"), "給 与 list");
    }
}
