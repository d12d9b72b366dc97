//! The editable rules that say what is sensitive, and who plausibly needs it.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::identifiers::{Glance, Identifier};
use crate::model::{Name, Origin, Problem};
use crate::review::Level;
use crate::support::atomic;
use crate::support::versioned::{self, Versioned};
use crate::support::words::spaced;

const DEFAULTS: &str = include_str!("defaults.json");

static BUILT_IN: LazyLock<Arc<Sensitivity>> =
    LazyLock::new(|| Sensitivity::new(default_rules()).expect("the defaults are valid").into());

/// A position in [`Sensitivity::rules`].
pub type RuleIx = usize;

pub struct Sensitivity {
    /// Those of the file, and then those that stand for a mark and for last time's review.
    pub rules: Vec<Detector>,
    pub(super) folder: Patterns,
    pub(super) title: Patterns,
    pub(super) tag: Patterns,
    pub(super) label: Patterns,
    except: Patterns,
    despite: Patterns,
    text: Patterns,
    needed_by: Patterns,
}

/// An item is sensitive if any one of these matches.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detector {
    pub name: Name,
    pub level: Level,
    /// The title of any folder above it.
    folder: Option<String>,
    title: Option<String>,
    tag: Option<String>,
    /// The source's own label, on it or on a folder above it.
    label: Option<String>,
    text: Option<String>,
    /// What it is about, in the reviewer's own words. That takes a model.
    topic: Option<String>,
    closeness: Option<f32>,
    #[serde(default)]
    finds: Vec<Identifier>,
    /// The item's own `confidential` flag, or a folder's.
    #[serde(default)]
    pub(super) confidential: bool,
    /// A title, folder or label that also matches this does not count.
    except: Option<String>,
    /// One that matches this counts despite `except`.
    despite: Option<String>,
    /// Groups and departments, the likeliest first.
    needed_by: Option<Vec<String>>,
    /// What to do besides narrowing access.
    pub advice: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: u32,
    rules: Vec<Detector>,
}

/// One field's patterns, each with its rule.
pub(super) struct Patterns(RegexSet, Vec<RuleIx>);

#[derive(Debug, thiserror::Error)]
enum BadRule {
    #[error("rule {0:?}: {1}")]
    Invalid(Name, regex::Error),
    #[error(r"rule {0:?}: in JSON, write \\b for a word boundary")]
    Backspace(Name),
    #[error("rule {0:?}: give a topic in words, and a closeness from 0 to 1 or none")]
    Topic(Name),
    #[error(transparent)]
    TooLarge(#[from] regex::Error),
}

impl Versioned for File {
    const FORMAT: u32 = 2;
}

impl Sensitivity {
    /// Gives the user a copy of the defaults to edit. It never replaces their own.
    pub fn write_defaults(path: &Path) -> io::Result<()> {
        if path.exists() {
            return Err(io::Error::other(format!("{} exists; edit it", path.display())));
        }
        atomic::write_file(path, |out| out.write_all(DEFAULTS.as_bytes()))
    }

    /// The rules in `path`, or the defaults. Each of `topics` becomes one more.
    pub fn load(path: Option<&Path>, topics: &[String]) -> Result<Arc<Self>, Problem> {
        if path.is_none() && topics.is_empty() {
            return Ok(BUILT_IN.clone());
        }
        let mut rules = match path {
            Some(path) => versioned::read::<File>(path)?.rules,
            None => default_rules(),
        };
        for default in default_rules() {
            for rule in rules.iter_mut().filter(|rule| rule.name == default.name) {
                rule.needed_by = rule.needed_by.take().or_else(|| default.needed_by.clone());
                rule.advice = rule.advice.take().or_else(|| default.advice.clone());
            }
        }
        for topic in topics.iter().map(|it| it.trim()).filter(|it| !it.is_empty()) {
            rules
                .push(Detector { topic: Some(topic.into()), ..Detector::bare(topic, Level::High) });
        }
        let origin = path.map(|path| Origin::whole(path.display().to_string())).unwrap_or_default();
        Ok(Self::new(rules).map_err(|error| origin.error(error.to_string()))?.into())
    }

    /// Each rule that has a topic, with that topic and its own closeness.
    pub fn topics(&self) -> impl Iterator<Item = (RuleIx, (&str, Option<f32>))> {
        let rules = self.rules.iter().enumerate();
        rules.filter_map(|(at, rule)| Some((at, (rule.topic.as_deref()?, rule.closeness))))
    }

    fn new(mut rules: Vec<Detector>) -> Result<Self, BadRule> {
        let is_unfit = |rule: &&Detector| match (&rule.topic, rule.closeness) {
            (Some(topic), it) => {
                topic.trim().is_empty() || !(0.0..=1.0).contains(&it.unwrap_or(0.0))
            }
            (None, it) => it.is_some(),
        };
        if let Some(rule) = rules.iter().find(is_unfit) {
            return Err(BadRule::Topic(rule.name.clone()));
        }
        for name in ["marked sensitive", "sensitive last time"] {
            rules.extend(Level::ALL.map(|level| Detector::bare(name, level)));
        }
        let patterns = |field: fn(&Detector) -> &[String]| Patterns::new(&rules, field);
        Ok(Self {
            folder: patterns(|rule| rule.folder.as_slice())?,
            title: patterns(|rule| rule.title.as_slice())?,
            tag: patterns(|rule| rule.tag.as_slice())?,
            label: patterns(|rule| rule.label.as_slice())?,
            text: patterns(|rule| rule.text.as_slice())?,
            except: patterns(|rule| rule.except.as_slice())?,
            despite: patterns(|rule| rule.despite.as_slice())?,
            needed_by: patterns(|rule| rule.needed_by.as_deref().unwrap_or_default())?,
            rules,
        })
    }

    pub(super) fn marked(&self, level: Level) -> RuleIx {
        self.rules.len() - 2 * Level::ALL.len() + level.rank()
    }

    pub(super) fn remembered(&self, name: Option<&Name>, level: Level) -> RuleIx {
        let same = self.rules.iter().position(|it| Some(&it.name) == name && it.level == level);
        same.unwrap_or(self.rules.len() - Level::ALL.len() + level.rank())
    }

    /// The rules that do not apply to a title, folder or label.
    pub(super) fn excepted(&self, name: &str) -> Vec<RuleIx> {
        let (mut excepted, despite) = (self.except.in_name(name), self.despite.in_name(name));
        excepted.retain(|rule| !despite.contains(rule));
        excepted
    }

    /// The rules that `text` matches.
    pub(super) fn in_text(&self, text: &str) -> Vec<RuleIx> {
        let mut found = self.text.in_text(text);
        found.extend(self.in_identifiers(text));
        found
    }

    /// An address is full of long numbers, so only a password counts there.
    pub(super) fn in_address(&self, url: &str) -> Option<RuleIx> {
        let rule = self.rules.iter().position(|rule| rule.finds.contains(&Identifier::Password));
        rule.filter(|_| url.contains(['@', '=']) && Glance::at(url).holds(Identifier::Password))
    }

    pub(super) fn in_identifiers<'a>(&'a self, text: &'a str) -> impl Iterator<Item = RuleIx> {
        let glance = Glance::at(text);
        let finds = move |&at: &RuleIx| self.rules[at].finds.iter().any(|&it| glance.holds(it));
        (0..self.rules.len()).filter(finds)
    }

    /// The rules whose items a group or department of this name plausibly needs, each with a
    /// number that is lower for a likelier one.
    pub fn needs_of(&self, name: &str) -> Vec<(RuleIx, usize)> {
        let Patterns(set, rules) = &self.needed_by;
        let (as_written, as_words) = (set.matches(name), set.matches(&spaced(name)));
        as_written.iter().chain(as_words.iter()).map(|at| (rules[at], at)).collect()
    }
}

impl Detector {
    fn bare(name: &str, level: Level) -> Self {
        Self {
            name: name.into(),
            level,
            folder: None,
            title: None,
            tag: None,
            label: None,
            text: None,
            topic: None,
            closeness: None,
            finds: Vec::new(),
            confidential: false,
            except: None,
            despite: None,
            needed_by: None,
            advice: None,
        }
    }
}

fn default_rules() -> Vec<Detector> {
    versioned::parse::<File>(DEFAULTS).expect("the defaults are valid").rules
}

impl Patterns {
    fn new(rules: &[Detector], field: fn(&Detector) -> &[String]) -> Result<Self, BadRule> {
        let each = rules.iter().enumerate();
        let each: Vec<_> =
            each.flat_map(|(at, rule)| field(rule).iter().map(move |it| (at, it))).collect();
        if let Some(&(at, _)) = each.iter().find(|(_, pattern)| pattern.contains('\u{8}')) {
            return Err(BadRule::Backspace(rules[at].name.clone()));
        }
        let patterns = each.iter().map(|(_, pattern)| with_ascii_boundaries(pattern));
        let set =
            RegexSetBuilder::new(patterns).case_insensitive(true).build().map_err(|error| {
                let invalid = |&(at, pattern): &(RuleIx, &String)| {
                    Some(BadRule::Invalid(rules[at].name.clone(), Regex::new(pattern).err()?))
                };
                each.iter().find_map(invalid).unwrap_or(error.into())
            })?;
        Ok(Self(set, each.into_iter().map(|(at, _)| at).collect()))
    }

    pub(super) fn in_text(&self, text: &str) -> Vec<RuleIx> {
        if !self.0.is_match(text) {
            return Vec::new();
        }
        self.0.matches(text).iter().map(|at| self.1[at]).collect()
    }

    /// Tries `name` as it is written, and as plain words: `EmployeeSalaries_2026` holds "salaries".
    pub(super) fn in_name(&self, name: &str) -> Vec<RuleIx> {
        let (mut found, words) = (self.in_text(name), spaced(name));
        if !words.eq_ignore_ascii_case(name) {
            found.extend(self.in_text(&words));
        }
        found
    }
}

/// A Unicode `\b` makes the search many times slower on text that is not ASCII.
fn with_ascii_boundaries(pattern: &str) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\b\{|\\.").expect("a valid pattern"));
    if !pattern.is_ascii() {
        return pattern.into();
    }
    let narrow =
        |found: &Captures| if &found[0] == r"\b" { r"(?-u:\b)" } else { &found[0] }.to_owned();
    ESCAPE.replace_all(pattern, narrow).into_owned()
}
