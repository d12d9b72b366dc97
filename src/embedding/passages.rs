//! Cuts an item into passages that a small model reads whole.

use std::ops::Range;

use crate::support::sentences::sentences;

/// In bytes: about 250 tokens of English, and under 512 of Chinese or Japanese.
const LONGEST: usize = 1200;
const LONGEST_TITLE: usize = 200;

/// All that an item's vectors depend on.
#[derive(Clone, Copy)]
pub struct Embeddable<'a> {
    pub id: &'a str,
    /// The id, if it has none.
    pub title: &'a str,
    pub text: &'a str,
}

impl Embeddable<'_> {
    /// Whole sentences, in runs of about equal length. There is always at least one.
    pub fn passages(&self) -> Vec<Range<usize>> {
        let text = self.text;
        let goal = text.len() / text.len().div_ceil(LONGEST).max(1);
        let mut passages: Vec<Range<usize>> = Vec::new();
        for sentence in sentences(text) {
            match passages.last_mut() {
                Some(last) if last.len() < goal && sentence.end - last.start <= LONGEST => {
                    last.end = sentence.end;
                }
                _ => passages.push(sentence),
            }
        }
        if passages.is_empty() {
            passages.push(0..0);
        }
        passages
    }

    /// What the model reads: each passage under the title, which says what it is about.
    pub(super) fn texts(&self) -> Vec<String> {
        let title = self.title[..self.title.floor_char_boundary(LONGEST_TITLE)].trim();
        let titled = |passage: &str| match passage {
            "" if title.is_empty() => self.id.to_owned(),
            "" => title.to_owned(),
            _ if self.title == self.id || passage.starts_with(title) => passage.to_owned(),
            _ => format!("{title}\n{passage}"),
        };
        self.passages().into_iter().map(|range| titled(&self.text[range])).collect()
    }
}
