//! Where sentences end.

use std::ops::Range;

/// A sentence is cut at the first space past this many bytes.
const LONGEST_SENTENCE: usize = 480;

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
}
