//! Which items are sensitive. Exports carry no such flag, so editable rules decide.

use std::io;
use std::path::Path;

use rayon::prelude::*;
use regex::{Captures, Regex, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::Level;
use crate::access::Policy;
use crate::model::{DocIx, Item, ItemIx, Name, Origin, Problem};
use crate::support::versioned::{self, Versioned};
use crate::support::{Cancelled, Progress, atomic};

pub struct Sensitivity {
    /// Most sensitive first.
    rules: Vec<Rule>,
    folder: Patterns,
    title: Patterns,
    tag: Patterns,
    text: Patterns,
}

/// An item is sensitive if any one of these matches.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: Name,
    pub level: Level,
    /// The title of any folder above it.
    folder: Option<String>,
    title: Option<String>,
    tag: Option<String>,
    text: Option<String>,
    /// The item's own `confidential` flag, or a folder's.
    #[serde(default)]
    confidential: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: u32,
    rules: Vec<Rule>,
}

/// One field's patterns, each with the position of its rule.
#[derive(Clone)]
struct Patterns(RegexSet, Vec<usize>);

#[derive(Debug, thiserror::Error)]
enum BadPattern {
    #[error("rule {0:?}: {1}")]
    Invalid(Name, regex::Error),
    #[error(r"rule {0:?}: in JSON, write \\b for a word boundary")]
    Backspace(Name),
    #[error(transparent)]
    TooLarge(#[from] regex::Error),
}

impl Versioned for File {
    const FORMAT: u32 = 1;
}

impl Sensitivity {
    const DEFAULTS: &str = include_str!("sensitivity.json");

    /// Gives the user a copy of the defaults to edit. It never replaces their own.
    pub fn write_defaults(path: &Path) -> io::Result<()> {
        if path.exists() {
            return Err(io::Error::other(format!("{} exists; edit it", path.display())));
        }
        atomic::write_file(path, |out| out.write_all(Self::DEFAULTS.as_bytes()))
    }

    /// The rules in `path`, or the defaults.
    pub fn load(path: Option<&Path>) -> Result<Self, Problem> {
        let origin = path.map(|path| Origin::whole(path.display().to_string())).unwrap_or_default();
        let File { mut rules, .. } = match path {
            Some(path) => versioned::read(path)?,
            None => versioned::parse(Self::DEFAULTS).expect("the default rules are valid"),
        };
        rules.sort_by_key(|rule| std::cmp::Reverse(rule.level));
        let patterns = |field: fn(&Rule) -> &Option<String>| {
            Patterns::new(&rules, field).map_err(|error| origin.error(error.to_string()))
        };
        Ok(Self {
            folder: patterns(|rule| &rule.folder)?,
            title: patterns(|rule| &rule.title)?,
            tag: patterns(|rule| &rule.tag)?,
            text: patterns(|rule| &rule.text)?,
            rules,
        })
    }

    /// By item, the most sensitive rule that it matches. A chunk is as sensitive as its document.
    pub fn classify(
        &self,
        policy: &Policy,
        progress: &Progress,
    ) -> Result<Vec<Option<&Rule>>, Cancelled> {
        let kb = policy.kb();
        progress.begin("Looking for sensitive items", kb.docs.len() + kb.item_count())?;
        let flagged = self.rules.iter().position(|rule| rule.confidential);
        let own = kb.docs.par_iter().map(|doc| {
            progress.advance(1)?;
            let tags = doc.content.tags.iter().map(|tag| self.tag.first(tag));
            let marks = [self.title.first(doc.label()), self.text.first(&doc.content.text)];
            Ok(tags.chain(marks).flatten().min())
        });
        let own: Vec<_> = own.collect::<Result<_, Cancelled>>()?;
        let mut as_folder = vec![None; kb.docs.len()];
        let inherited = policy.fold_down(|doc: DocIx, above: Option<&Option<usize>>| {
            let folder = policy.lineage(doc).nth(1).and_then(|parent| {
                *as_folder[parent.index()]
                    .get_or_insert_with(|| self.folder.first(kb.doc(parent).label()))
            });
            let flag = flagged.filter(|_| kb.doc(doc).access.confidential);
            [above.copied().flatten(), folder, flag].into_iter().flatten().min()
        });
        let classify = |item| {
            progress.advance(1)?;
            let of_doc = kb.doc_of(item).map(|doc| [own[doc.index()], inherited[doc.index()]]);
            let of_chunk = match kb.item(item) {
                Item::Chunk(chunk) => self.text.first(&chunk.text),
                Item::Doc(_) => None,
            };
            let first = of_doc.into_iter().flatten().chain([of_chunk]).flatten().min();
            Ok(first.map(|at| &self.rules[at]))
        };
        (0..kb.item_count() as u32).into_par_iter().map(ItemIx).map(classify).collect()
    }
}

impl Patterns {
    fn new(rules: &[Rule], field: fn(&Rule) -> &Option<String>) -> Result<Self, BadPattern> {
        let (mut patterns, mut owners) = (Vec::new(), Vec::new());
        for (at, rule) in rules.iter().enumerate() {
            let Some(pattern) = field(rule) else { continue };
            Regex::new(pattern).map_err(|error| BadPattern::Invalid(rule.name.clone(), error))?;
            if pattern.contains('\u{8}') {
                return Err(BadPattern::Backspace(rule.name.clone()));
            }
            patterns.push(with_ascii_boundaries(pattern)?);
            owners.push(at);
        }
        let set = RegexSetBuilder::new(patterns).case_insensitive(true).build();
        Ok(Self(set?, owners))
    }

    fn first(&self, text: &str) -> Option<usize> {
        if !self.0.is_match(text) {
            return None;
        }
        self.0.matches(text).iter().next().map(|at| self.1[at])
    }
}

/// A Unicode `\b` makes the search many times slower on text that is not ASCII.
fn with_ascii_boundaries(pattern: &str) -> Result<String, regex::Error> {
    if !pattern.is_ascii() {
        return Ok(pattern.into());
    }
    let escape = Regex::new(r"\\b\{|\\.")?;
    let narrow =
        |found: &Captures| if &found[0] == r"\b" { r"(?-u:\b)" } else { &found[0] }.to_owned();
    Ok(escape.replace_all(pattern, narrow).into_owned())
}
