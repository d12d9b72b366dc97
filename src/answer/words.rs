//! Words, as the answerer compares them.

use std::collections::BTreeSet;

use crate::model::Name;
use crate::view::search;

/// Stems, as the index has them.
pub type Terms = BTreeSet<Name>;

/// Words that make a question and say nothing of its subject.
const FILLER: &str = "a about also am an and any are as at be been by can could did do does for from \
    get gets got had has have how i if in is it its know long many may me might much must my need of \
    often on or our please s shall should tell that the their there they this to us was we were what \
    when where which who whom whose why will with would you your being currently exactly ever \
    having some still them then these those";

/// Forms that the stemmer leaves apart, and the stem that each belongs to.
const IRREGULAR: [(&str, &str); 14] = [
    ("bought", "buy"),
    ("built", "build"),
    ("gave", "give"),
    ("given", "give"),
    ("held", "hold"),
    ("kept", "keep"),
    ("made", "make"),
    ("paid", "pay"),
    ("sent", "send"),
    ("sold", "sell"),
    ("spent", "spend"),
    ("taken", "take"),
    ("written", "write"),
    ("wrote", "write"),
];

pub fn terms(text: &str) -> Terms {
    let regular = |term: Name| match IRREGULAR.iter().find(|(form, _)| term == *form) {
        Some((_, stem)) => Name::new_static(stem),
        None => term,
    };
    search::terms(text).map(|token| regular(token.term)).collect()
}

/// The capitalised words after "in", "for" or "about", which say where or whom a question is about.
pub fn names(question: &str) -> Terms {
    let written: Vec<&str> = search::words(question).map(|word| &question[word]).collect();
    let is_a_name =
        |word: &str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let named = written.windows(2).filter(|pair| ["in", "for", "about"].contains(&pair[0]));
    named.filter(|pair| is_a_name(pair[1])).flat_map(|pair| terms(pair[1])).collect()
}

/// In lowercase.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    search::words(text).map(|word| search::spelling(&text[word]))
}

/// A question without its filler. One that is all filler stands as it is.
pub fn keywords(question: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for word in search::words(question) {
        let written = &question[word.clone()];
        let is_acronym = written.len() > 1 && !written.contains(char::is_lowercase);
        if !is_acronym && FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(written)) {
            kept += &question[from..word.start];
            from = word.end;
        }
    }
    kept += &question[from..];
    if search::terms(&kept).next().is_some() { kept } else { question.into() }
}

/// A document's words on one line. Its brackets become round, so that it cannot forge a citation.
pub fn quoted(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('[', "(").replace(']', ")")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_drop_filler_but_not_acronyms() {
        assert_eq!(keywords("How much is pay in the US?").trim(), "pay   US?");
        assert_eq!(keywords("Who?"), "Who?");
    }
}
