//! The text of a file, or of a block in one, that knows the line of each of its slices.

use std::path::PathBuf;
use std::sync::Arc;

use crate::model::{Origin, Problem};

/// How far past the last word of a block its next word is looked for in the file.
const FARTHEST: usize = 1 << 12;

pub struct PolicyText {
    pub file: Arc<str>,
    /// Where the file is, if it is on disk.
    pub path: Option<PathBuf>,
    pub text: String,
    /// Offsets in `text`, rising, each with the file's line from there on.
    lines: Vec<(usize, u32)>,
}

impl PolicyText {
    pub fn new(file: Arc<str>, path: Option<PathBuf>, text: String) -> Self {
        let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Self { file, path, lines: starts.zip(1..).collect(), text }
    }

    /// A text that this file holds after `key`, however YAML has folded, indented or escaped it.
    pub fn block(&self, key: &str, text: &str) -> Self {
        let mut cursor = self.offset(key).map_or(0, |at| at + key.len());
        let mut lines = vec![(0, self.line_at(cursor))];
        for word in text.split_ascii_whitespace() {
            let end = self.text.ceil_char_boundary(cursor + word.len() + FARTHEST);
            let Some(found) = self.text[cursor..end].find(word) else { continue };
            let line = self.line_at(cursor + found);
            cursor += found + word.len();
            if lines.last().is_some_and(|last| last.1 != line) {
                lines.push((word.as_ptr().addr() - text.as_ptr().addr(), line));
            }
        }
        Self { file: self.file.clone(), path: self.path.clone(), text: text.into(), lines }
    }

    /// Where `slice` begins, if it is a slice of this text.
    pub fn offset(&self, slice: &str) -> Option<usize> {
        let offset = slice.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (offset + slice.len() <= self.text.len()).then_some(offset)
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.lines[self.lines.partition_point(|line| line.0 <= offset) - 1].1
    }

    pub fn line_of(&self, slice: &str) -> u32 {
        self.line_at(self.offset(slice).unwrap_or(0))
    }

    pub fn at(&self, slice: &str) -> Origin {
        Origin::new(&self.file, self.line_of(slice))
    }

    pub fn error(&self, message: impl Into<String>) -> Problem {
        Origin::whole(self.file.clone()).error(message)
    }
}
