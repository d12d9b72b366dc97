//! The one walk over a file of JSON, whether it is a table, a saved reply or a dump.

use std::sync::{Arc, OnceLock};

use super::json::{self, Opened};
use crate::model::{Origin, Problem};
use crate::sources::File;

pub struct JsonFile {
    pub name: Arc<str>,
    text: String,
    /// The text without comments and trailing commas. It is made only once one of them is met.
    strict: OnceLock<String>,
    breaks: Vec<usize>,
    remedy: &'static str,
}

impl JsonFile {
    /// `remedy` says what to do if it is not valid JSON.
    pub fn read(file: &File, remedy: &'static str) -> Result<Self, Problem> {
        Ok(Self::new(file, file.text()?, remedy))
    }

    pub fn new(file: &File, text: String, remedy: &'static str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { name: file.name.clone(), text, strict: OnceLock::new(), breaks, remedy }
    }

    /// The objects and arrays, one after another, up to the first mistake. No value is a mistake too.
    pub fn values(
        &self,
        list_key: Option<&'static str>,
    ) -> impl Iterator<Item = Result<Opened<'_>, Problem>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let from = next.take()?;
            let value = self.value_at(from, list_key);
            match &value {
                Ok(Some(value)) => {
                    next = self.offset_of(value.text).map(|at| at + value.text.len())
                }
                Ok(None) if from == 0 => return Some(Err(self.mistake(1, "the file is empty"))),
                _ => {}
            }
            value.transpose()
        })
    }

    /// The objects, one after another or in arrays.
    pub fn objects(&self) -> impl Iterator<Item = Result<Opened<'_>, Problem>> {
        let object = |text| match json::entries(text) {
            Ok(fields) => Ok(Opened { text, fields, list: None }),
            Err(_) => Err(self.origin_of(text).error("should hold named fields")),
        };
        self.values(None).flat_map(move |value| match value {
            Ok(Opened { list: Some(list), .. }) => list.into_iter().map(object).collect(),
            value => vec![value],
        })
    }

    /// The value of a file that holds just one.
    pub fn only(&self) -> Result<Opened<'_>, Problem> {
        let mut values = self.values(None);
        let first = values.next().expect("an empty file gives a mistake")?;
        let Some(second) = values.next() else { return Ok(first) };
        let message = "not valid JSON: a second value starts here; if it holds one record a line, name it .jsonl";
        Err(self.origin_of(second?.text).error(message))
    }

    /// `None` if `part` is not a slice of this file.
    pub fn line_of(&self, part: &str) -> Option<u32> {
        let offset = self.offset_of(part)?;
        Some(self.breaks.partition_point(|&at| at < offset) as u32 + 1)
    }

    pub fn origin_of(&self, part: &str) -> Origin {
        Origin::new(&self.name, self.line_of(part).unwrap_or(1))
    }

    fn value_at(
        &self,
        from: usize,
        list_key: Option<&'static str>,
    ) -> Result<Option<Opened<'_>>, Problem> {
        let rest = self.strict.get().unwrap_or(&self.text)[from..].trim_start();
        if rest.is_empty() {
            return Ok(None);
        }
        let error = match json::open(rest, list_key) {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        if error.is_syntax() && self.strict.get().is_none() {
            self.strict.get_or_init(|| json::strict(&self.text));
            return self.value_at(from, list_key);
        }
        let line = self.line_of(rest).unwrap_or(1) + error.line().max(1) as u32 - 1;
        Err(match error.is_eof() {
            true => self.mistake(line, "the file is cut short"),
            false => self.mistake(line, &format!("not valid JSON: {}", json::cause(&error))),
        })
    }

    fn offset_of(&self, part: &str) -> Option<usize> {
        std::iter::once(&self.text).chain(self.strict.get()).find_map(|text| {
            part.as_ptr().addr().checked_sub(text.as_ptr().addr()).filter(|&at| at < text.len())
        })
    }

    fn mistake(&self, line: u32, what: &str) -> Problem {
        Origin::new(&self.name, line).error(format!("{what}; {}", self.remedy))
    }
}
