//! Every spelling in the index, by term and by beginning.
//!
//! It holds hidden words too. Only their postings, once masked, may have any effect on a result.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::analysis::{fold, is_stop_word, stem};
use super::query::Pattern;
use super::segment::Segment;
use crate::model::Name;

#[derive(Serialize, Deserialize)]
pub struct Vocabulary {
    /// In order of folded form, without stop words.
    words: Vec<Word>,
    by_term: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Word {
    pub spelling: Name,
    folded: Name,
    term: Name,
}

impl Vocabulary {
    pub fn of(segments: &[Segment]) -> tantivy::Result<Self> {
        let mut spellings = FxHashSet::default();
        for segment in segments {
            segment.each_spelling(|spelling| {
                if !is_stop_word(spelling) && !spellings.contains(spelling) {
                    spellings.insert(Name::from(spelling));
                }
            })?;
        }
        let words = spellings.into_iter().map(|spelling| {
            let folded = fold(&spelling);
            Word { term: stem(&folded), folded, spelling }
        });
        let mut words: Vec<_> = words.collect();
        words.sort_unstable_by(|a, b| a.folded.cmp(&b.folded));
        let mut by_term: Vec<_> = (0..words.len() as u32).collect();
        by_term.sort_by_key(|&at| &words[at as usize].term);
        Ok(Self { words, by_term })
    }

    pub fn starting_with<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Word> {
        let first = self.words.partition_point(|word| word.folded.as_str() < prefix);
        self.words[first..].iter().take_while(move |word| word.folded.starts_with(prefix))
    }

    /// The spellings that `pattern` accepts.
    pub fn spellings<'a>(&'a self, pattern: &'a Pattern) -> Vec<&'a str> {
        let words: Vec<&Word> = match pattern {
            Pattern::StopWord(word) => return vec![word],
            Pattern::Term(term) => {
                let word = |at: &u32| &self.words[*at as usize];
                let first = self.by_term.partition_point(|at| word(at).term < *term);
                self.by_term[first..]
                    .iter()
                    .map(word)
                    .take_while(|word| word.term == *term)
                    .collect()
            }
            Pattern::Completion { prefix, except } => self
                .starting_with(prefix)
                .filter(|word| Some(&word.term) != except.as_ref())
                .collect(),
        };
        words.into_iter().map(|word| word.spelling.as_str()).collect()
    }
}
