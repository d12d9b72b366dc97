//! Words and sentences, as the answerer compares them.

use std::collections::BTreeSet;
use std::ops::Range;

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

/// An excerpt is cut at the first space past this many bytes.
const LONGEST_SENTENCE: usize = 480;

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

/// The byte range of each sentence, without the space around it.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let rest = &text[end..];
        let ends = match c {
            _ if rest.is_empty() => true,
            '。' | '！' | '？' => true,
            '.' | '!' | '?' if rest.starts_with(char::is_whitespace) => {
                c != '.' || !is_abbreviation(&text[start..at])
            }
            // A line that goes on in lowercase was only wrapped.
            '\n' => !rest.starts_with(char::is_lowercase),
            _ if c.is_whitespace() => end - start > LONGEST_SENTENCE,
            _ => end - start > 2 * LONGEST_SENTENCE,
        };
        if ends {
            let sentence = text[start..end].trim_start();
            if sentence.contains(char::is_alphanumeric) {
                let from = end - sentence.len();
                found.push(from..from + sentence.trim_end().len());
            }
            start = end;
        }
    }
    found
}

fn is_abbreviation(before_stop: &str) -> bool {
    let word = before_stop.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_list_marker =
        word.len() <= 2 && word == before_stop.trim_start() && word.parse::<u8>().is_ok();
    is_list_marker
        || ["e.g", "i.e", "vs", "mr", "mrs", "ms", "dr", "approx", "fig"]
            .iter()
            .any(|short| word.eq_ignore_ascii_case(short))
}

/// A document's words on one line. Its brackets become round, so that it cannot forge a citation.
pub fn quoted(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('[', "(").replace(']', ")")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_end_where_a_reader_ends_them() {
        let text = " Ask Dr. Lee, e.g. by\nmail. It costs 4.50!\r\n2. Second\n\n... 七階です。受付";
        let found: Vec<_> = sentences(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(
            found,
            ["Ask Dr. Lee, e.g. by\nmail.", "It costs 4.50!", "2. Second", "七階です。", "受付"]
        );
        assert!(sentences(&"é".repeat(5000)).iter().all(|range| range.len() < 1000));
    }

    #[test]
    fn keywords_drop_filler_but_not_acronyms() {
        assert_eq!(keywords("How much is pay in the US?").trim(), "pay   US?");
        assert_eq!(keywords("Who?"), "Who?");
    }
}
