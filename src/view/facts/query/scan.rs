//! Reads a pipeline word by word, keeping the place for errors.

use super::QueryError;
use crate::model::{Name, name};

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a str,
    /// In bytes. Never on white space.
    at: usize,
}

pub struct Word {
    pub text: Name,
    /// In bytes.
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanner = Self { text, at: 0 };
        scanner.skip(0);
        scanner
    }

    pub fn at(&self) -> usize {
        self.at
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.text[start..self.at].trim_end()
    }

    pub fn at_end_of_stage(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with('|')
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        let found = self.rest().starts_with(sign);
        if found {
            self.skip(sign.len());
        }
        found
    }

    /// Takes `keyword` if it is the whole of the next word.
    pub fn eat_word(&mut self, keyword: &str) -> bool {
        self.clone().bare_word() == keyword && self.eat(keyword)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.skip(taken.len());
        taken
    }

    pub fn bare_word(&mut self) -> &'a str {
        self.take_while(|c| !c.is_whitespace() && c != '|')
    }

    /// The text between quotes, if a quote is next.
    pub fn quoted(&mut self) -> Result<Option<String>, QueryError> {
        let mut chars = self.rest().char_indices();
        let closer = match chars.next() {
            Some((_, quote @ ('"' | '\''))) => quote,
            Some((_, '“')) => '”',
            _ => return Ok(None),
        };
        let mut text = String::new();
        while let Some((at, c)) = chars.next() {
            match c {
                c if c == closer => {
                    self.skip(at + c.len_utf8());
                    return Ok(Some(text));
                }
                '\\' if chars.as_str().starts_with([closer, '\\']) => {
                    text.extend(chars.next().map(|(_, escaped)| escaped));
                }
                c => text.push(c),
            }
        }
        Err(self.error(format!("this quote is never closed; end the text with {closer}")))
    }

    /// The next word, quoted or not. `wanted` says what belongs here.
    pub fn word(&mut self, wanted: &str) -> Result<Word, QueryError> {
        if self.at_end_of_stage() {
            return Err(self.error(format!("expected {wanted}")));
        }
        let at = self.at;
        let text = match self.quoted()? {
            Some(text) => name(&text),
            None => name(self.bare_word()),
        };
        Ok(Word { text, at })
    }

    pub fn error(&self, message: impl Into<String>) -> QueryError {
        self.error_at(self.at, message)
    }

    pub fn error_at(&self, at: usize, message: impl Into<String>) -> QueryError {
        QueryError { column: self.text[..at].chars().count() + 1, message: message.into() }
    }

    fn skip(&mut self, bytes: usize) {
        self.at = self.text.len() - self.text[self.at + bytes..].trim_start().len();
    }
}
