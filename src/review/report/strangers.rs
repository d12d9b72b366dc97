//! Finds, in titles and ids, the names of people who have no account: a candidate, a customer.
//!
//! It errs towards calling two unfamiliar capitalised words a name, since blanking a product's
//! name costs little and leaving a person's costs much.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::lab::tells::is_common;
use crate::support::words::{folded, word_places};
use crate::view::search::terms;

const HONORIFICS: &str = "mr mrs ms miss mx dr prof sir herr frau mme mlle sr sra";
const PARTICLES: &str = "van von de der den del della di da dos la le bin al el o mc mac";
/// Hardly any name ends so.
const ENDINGS: &str = "tion tions sion sions ment ments ings ness ity ities ies ance ence \
    ology ical ive ure ures ship ung ungen heit keit";

static GIVEN: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| include_str!("given_names.txt").split_whitespace().collect());
static OFFICE: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| include_str!("office_words.txt").split_whitespace().collect());

/// Each name as it is written in `label`.
pub fn names_in(label: &str) -> Vec<&str> {
    let places = word_places(label);
    let words: Vec<_> = places.iter().map(|place| folded(&label[place.clone()])).collect();
    let is_in = |list: &str, at: usize| list.split(' ').any(|word| word == words[at]);
    let is_given = |at: usize| GIVEN.contains(words[at].as_str());
    let is_cased = |at: usize| {
        let written = &label[places[at].clone()];
        written.starts_with(char::is_uppercase) && written.contains(char::is_lowercase)
    };
    let follows = |at: usize| {
        places.get(at + 1).is_some_and(|next| {
            matches!(
                &label[places[at].end..next.start],
                "" | " " | "_" | "-" | "." | ", " | ". " | "'" | "’"
            )
        })
    };
    // Where the next part of a name would be, past any "van der".
    let next = |at: usize| {
        let after = (at..words.len()).take_while(|&at| follows(at)).map(|at| at + 1);
        after.take(4).find(|&at| !is_in(PARTICLES, at) && words[at].len() > 1)
    };
    let (mut names, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let is_addressed = at > 0 && follows(at - 1) && is_in(HONORIFICS, at - 1);
        let is_unfamiliar = !is_ordinary(&words[at]);
        let goes_on = |&to: &usize| match is_ordinary(&words[to]) {
            // As in "Jane Brown", but not "Jane Review".
            true => is_given(at) && is_cased(to) && !is_office(&words[to]),
            false => {
                is_given(at) || is_unfamiliar && (is_given(to) || is_cased(at) && is_cased(to))
            }
        };
        let mut last = next(at).filter(goes_on);
        while let Some(to) =
            last.and_then(next).filter(|&to| is_cased(to) && !is_ordinary(&words[to]))
        {
            last = Some(to);
        }
        let is_alone = is_given(at) && is_unfamiliar || is_addressed && !is_office(&words[at]);
        if let Some(last) = last.or(is_alone.then_some(at)) {
            names.push(&label[places[at].start..places[last].end]);
            at = last;
        }
        at += 1;
    }
    names
}

fn is_office(word: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    OFFICE.contains(word)
        || OFFICE.contains(singular)
        || !word.chars().all(char::is_alphabetic)
        || ENDINGS.split_whitespace().any(|end| word.len() > end.len() + 2 && word.ends_with(end))
}

fn is_ordinary(word: &str) -> bool {
    word.chars().count() < 3
        || HONORIFICS.split(' ').any(|it| it == word)
        || !GIVEN.contains(word) && is_office(word)
        || terms(word).next().is_none_or(|token| is_common(&token.term))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_a_title_joins_it_and_office_words_are_not_one() {
        let cases: [(&str, &[&str]); 11] = [
            ("Offer letter - Jane Brown.docx", &["Jane Brown"]),
            ("cv_tomasz_wiklund_2026.pdf", &["tomasz_wiklund"]),
            ("DisciplinaryObiageliNwosu", &["ObiageliNwosu"]),
            ("Grievance: Haverkamp, Petra", &["Haverkamp, Petra"]),
            ("Dr Stone's referral", &["Stone"]),
            ("Pieter van der Meulen contract", &["Pieter van der Meulen"]),
            ("Priya Review", &["Priya"]),
            ("Salaries 2026", &[]),
            ("Vendor Contracts", &[]),
            ("Quarterly Board Minutes.pptx", &[]),
            ("Project Heron Due Diligence", &[]),
        ];
        for (title, names) in cases {
            assert_eq!(names_in(title), names, "{title}");
        }
    }
}
