//! What the user has said that a file, a sheet or a column is.

use std::collections::BTreeMap;

use super::{field_name, json};
use crate::model::{Assumption, Origin};
use crate::sources::Files;

/// A key is a file's name, or `FILE#PART` for a column or sheet; `*#PART` is that part of any file.
/// A value is `harmless`, or the table or field that it is.
#[derive(Clone, Default)]
pub struct Choices {
    /// By key, in the form of [`field_name`].
    answers: BTreeMap<String, String>,
    is_import: bool,
}

impl Choices {
    pub const HARMLESS: &str = "harmless";
    pub const FILES: [&str; 2] = ["kb.json", "sightline-mapping.json"];

    /// Those of a folder's own files, with `given` laid over them. A mistake in either file answers
    /// nothing, so its gap stays open.
    pub fn of_folder(files: &Files, given: &BTreeMap<String, String>) -> Self {
        #[derive(serde::Deserialize)]
        struct Saved {
            choices: BTreeMap<String, String>,
        }
        let read = |name: &str| {
            let text = files.get(name)?.text().ok().filter(|text| text.contains("\"choices\""))?;
            serde_json::from_str(&json::strict(&text)).ok().map(|Saved { choices }| choices)
        };
        let saved: Vec<_> = Self::FILES.into_iter().filter_map(read).collect();
        Self { answers: normal(saved.iter().flatten().chain(given)), is_import: false }
    }

    /// Those of an import's mapping.
    pub fn of_mapping(choices: &BTreeMap<String, String>) -> Self {
        Self { answers: normal(choices.iter()), is_import: true }
    }

    /// The same, with remedies that speak of `import`.
    pub fn for_import(self) -> Self {
        Self { is_import: true, ..self }
    }

    pub fn of_file(&self, file: &str) -> Option<&str> {
        if self.answers.is_empty() {
            return None;
        }
        self.answers.get(&*field_name(file)).map(String::as_str)
    }

    pub fn of_part(&self, file: &str, part: &str) -> Option<&str> {
        let part = field_name(part);
        self.parts_of(file).find(|(key, _)| *key == part).map(|(_, answer)| answer)
    }

    pub fn parts_of(&self, file: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let file = if self.answers.is_empty() { String::new() } else { field_name(file).into() };
        self.answers.iter().filter_map(move |(key, answer)| {
            let part = key.strip_prefix(&*file).or_else(|| key.strip_prefix('*'))?;
            Some((part.strip_prefix('#')?, answer.as_str()))
        })
    }

    /// The sentence that says how to call `key` harmless. `or` reads after it: "the field that it is".
    pub fn remedy(&self, key: &str, or: Option<&str>) -> String {
        let how = if self.is_import {
            let pair = format!("{key}={}", Self::HARMLESS);
            format!("import with --set {}", shlex::try_quote(&pair).unwrap_or_default())
        } else {
            format!(
                "add \"choices\": {{{}: \"harmless\"}} to kb.json",
                serde_json::Value::from(key)
            )
        };
        let or = or.map(|what| format!(" Otherwise put {what} in place of harmless."));
        format!("If it does not bear on access, {how}.{}", or.unwrap_or_default())
    }

    /// One for each choice about these files, so that a report shows what was taken on trust.
    pub fn assumptions(&self, files: &Files) -> Vec<Assumption> {
        if self.answers.is_empty() {
            return Vec::new();
        }
        let names: rustc_hash::FxHashSet<_> =
            files.all().iter().map(|it| field_name(&it.name)).collect();
        let is_here = |key: &str| key.contains('#') || key.ends_with('/') || names.contains(key);
        let said = |(key, answer)| {
            Assumption::new(&Origin::default(), format!("As chosen, {key} is read as: {answer}."))
        };
        self.answers.iter().filter(|(key, _)| is_here(key)).map(said).collect()
    }
}

fn normal<'a>(choices: impl Iterator<Item = (&'a String, &'a String)>) -> BTreeMap<String, String> {
    choices.map(|(key, answer)| (field_name(key).into(), field_name(answer).into())).collect()
}
