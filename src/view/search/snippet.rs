//! Where a query occurs in a text, and the stretch that shows it best.
//!
//! These read the query and the one text, and no statistic, so no other item can change them.

use std::ops::Range;

use serde::{Serialize, Serializer};

use super::analysis::{fold, spelling, words};
use super::query::{Pattern, Query};

/// About how many bytes a snippet holds, and how many of them come before its first match.
const LENGTH: usize = 200;
const LEAD: usize = 50;
const ELLIPSIS: &str = "…";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Snippet {
    /// Plain text on one line.
    #[serde(rename = "snippet")]
    pub text: String,
    /// Byte ranges of `text`, in order and apart.
    #[serde(serialize_with = "as_pairs")]
    pub highlights: Vec<Range<usize>>,
}

struct Occurrence {
    range: Range<usize>,
    clause: usize,
}

impl Query {
    /// The byte ranges of `text` that match, in order and apart.
    pub fn highlights(&self, text: &str) -> Vec<Range<usize>> {
        joined(self.occurrences(text).into_iter().map(|occurrence| occurrence.range))
    }

    pub fn snippet(&self, text: &str) -> Snippet {
        let occurrences = self.occurrences(text);
        let shown = stretch_around(text, richest_start(&occurrences, self.clauses.len()));
        Self::excerpt(text, &occurrences, shown)
    }

    /// Like [`Self::snippet`], with nothing left out.
    pub(super) fn snippet_of_all(&self, text: &str) -> Snippet {
        Self::excerpt(text, &self.occurrences(text), 0..text.len())
    }

    fn excerpt(text: &str, occurrences: &[Occurrence], shown: Range<usize>) -> Snippet {
        let inside = occurrences
            .iter()
            .map(|found| found.range.start.max(shown.start)..found.range.end.min(shown.end));
        let mut snippet = Snippet::default();
        if !text[..shown.start].trim_end().is_empty() {
            snippet.text.push_str(ELLIPSIS);
        }
        let mut at = shown.start;
        for range in joined(inside.filter(|range| !range.is_empty())) {
            snippet.append(&text[at..range.start]);
            let start = snippet.text.len();
            snippet.append(&text[range.clone()]);
            snippet.highlights.push(start..snippet.text.len());
            at = range.end;
        }
        snippet.append(text[at..shown.end].trim_end());
        if !text[shown.end..].trim_start().is_empty() {
            snippet.text.push_str(ELLIPSIS);
        }
        snippet
    }

    /// In order of where they start.
    fn occurrences(&self, text: &str) -> Vec<Occurrence> {
        if self.clauses.is_empty() {
            return Vec::new();
        }
        // Stemming is the cost. It never changes a first letter, and each distinct word is judged once.
        let mut initials = [false; 256];
        for pattern in self.clauses.keys().flat_map(|clause| &clause.patterns) {
            let (Pattern::Term(word)
            | Pattern::StopWord(word)
            | Pattern::Completion { prefix: word, .. }) = pattern;
            word.bytes().take(1).for_each(|initial| initials[usize::from(initial)] = true);
        }
        let mut known = rustc_hash::FxHashMap::default();
        let mut forms: Vec<Form> = Vec::new();
        let words = words(text).map(|range| {
            let initial = text.as_bytes()[range.start].to_ascii_lowercase();
            if initial.is_ascii() && !initials[usize::from(initial)] {
                return (range, None);
            }
            let form = *known.entry(&text[range.clone()]).or_insert_with_key(|word| {
                forms.push(Form::of(word, self));
                forms.len() - 1
            });
            (range, Some(form))
        });
        let words: Vec<_> = words.collect();
        let mut occurrences = Vec::new();
        for (at, (first, form)) in words.iter().enumerate() {
            for &clause in form.iter().flat_map(|&form| &forms[form].begins) {
                let patterns = &self.clauses.keys()[clause].patterns;
                let Some(run) = words.get(at..at + patterns.len()) else { continue };
                if run.iter().zip(patterns).skip(1).all(|((_, form), pattern)| {
                    form.is_some_and(|form| forms[form].exact == *pattern)
                }) {
                    occurrences
                        .push(Occurrence { range: first.start..run[run.len() - 1].0.end, clause });
                }
            }
        }
        occurrences
    }
}

/// A word of the text, and the clauses that can begin with it.
struct Form {
    exact: Pattern,
    begins: Vec<usize>,
}

impl Form {
    fn of(word: &str, query: &Query) -> Self {
        let exact = Pattern::of(word);
        let begins = query.clauses.keys().enumerate().filter(|(_, clause)| {
            match (&clause.patterns[0], &exact) {
                (Pattern::Completion { prefix, except }, Pattern::Term(term)) => {
                    except.as_ref() != Some(term)
                        && fold(&spelling(word)).starts_with(prefix.as_str())
                }
                (first, exact) => first == exact,
            }
        });
        Self { begins: begins.map(|(clause, _)| clause).collect(), exact }
    }
}

impl Snippet {
    /// Any run of white space becomes one space.
    fn append(&mut self, text: &str) {
        for c in text.chars() {
            if !c.is_whitespace() {
                self.text.push(c);
            } else if !self.text.is_empty() && !self.text.ends_with(' ') {
                self.text.push(' ');
            }
        }
    }
}

/// Where the first of the stretches with the most different clauses begins.
fn richest_start(occurrences: &[Occurrence], clauses: usize) -> usize {
    let mut counts = vec![0usize; clauses];
    let (mut different, mut end) = (0, 0);
    let (mut most, mut best) = (0, 0);
    for first in occurrences {
        let reach = first.range.start + LENGTH - LEAD;
        while let Some(next) = occurrences.get(end).filter(|next| next.range.start < reach) {
            different += usize::from(counts[next.clause] == 0);
            counts[next.clause] += 1;
            end += 1;
        }
        if different > most {
            (most, best) = (different, first.range.start);
        }
        counts[first.clause] -= 1;
        different -= usize::from(counts[first.clause] == 0);
    }
    best
}

/// Begins at a sentence or a word a little before `focus`, and ends at a word.
fn stretch_around(text: &str, focus: usize) -> Range<usize> {
    if text.len() <= LENGTH {
        return 0..text.len();
    }
    let earliest = text.ceil_char_boundary(focus.saturating_sub(LEAD));
    let lead = &text[earliest..focus];
    let start = match (earliest, lead.rfind(". "), lead.find(' ')) {
        (0, ..) => 0,
        (_, Some(stop), _) => earliest + stop + 2,
        (_, None, Some(space)) => earliest + space + 1,
        _ => earliest,
    };
    let latest = text.floor_char_boundary(start + LENGTH);
    let after_word = text[latest..].char_indices().take(24).find(|(_, c)| c.is_whitespace());
    let end = if text.len() - latest < 24 {
        text.len()
    } else {
        latest + after_word.map_or(0, |(at, _)| at)
    };
    start..end
}

/// Ranges in order of start, with those that touch made one.
fn joined(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}

fn as_pairs<S: Serializer>(ranges: &[Range<usize>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(ranges.iter().map(|range| [range.start, range.end]))
}
