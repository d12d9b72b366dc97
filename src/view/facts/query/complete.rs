//! What could come next in a pipeline, drawn from visible facts alone.

use std::collections::BTreeSet;

use super::parse::{SOURCES, STAGES};
use super::scan::Scanner;
use crate::model::Name;
use crate::model::facts::{Sym, split_list};
use crate::view::facts::Facts;

const MOST_OPTIONS: usize = 8;
const LONGEST_OPTION: usize = 60;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Completions {
    /// The byte from which an option replaces the rest of the text.
    pub start: usize,
    pub options: Vec<Name>,
}

impl Facts {
    /// Ways to finish the last word of `text`.
    pub fn complete(&self, text: &str) -> Completions {
        let Some(stage_start) = last_stage(text) else { return Completions::default() };
        let stage = &text[stage_start..];
        let partial = stage.rsplit(|c: char| c.is_whitespace() || "=,".contains(c)).next();
        let partial = partial.unwrap_or_default();
        let before = &stage[..stage.len() - partial.len()];
        let words: Vec<&str> = before.split_whitespace().collect();
        let fixed = |words: &[&str]| words.iter().map(|&word| Name::from(word)).collect();
        let options: Vec<Name> = match words[..] {
            [] if stage_start == 0 => fixed(&SOURCES),
            [] => fixed(&STAGES),
            ["nodes" | "facts"] if !self.schema().contexts.is_empty() => fixed(&["asof", "at"]),
            ["diff"] | ["diff", _] | ["nodes" | "facts", "asof" | "at"] => {
                self.schema().contexts.keys().map(|&context| self.name(context).clone()).collect()
            }
            ["follow" | "follow*" | "incoming" | "incoming*" | "with" | "without" | "impact"] => {
                self.attributes_of(|fact| fact.target().is_some())
            }
            ["where", .., last] if before.ends_with(['=', ',']) => {
                self.values_of(last.split(['=', '!']).next().unwrap_or_default(), partial)
            }
            ["where" | "select" | "join", ..] | ["group" | "countd" | "sum" | "avg" | "sort"] => {
                let own: &[&str] = match Scanner::new(text).bare_word() {
                    "facts" => &["e", "a", "v", "c"],
                    "diff" => &["change", "e", "a", "v"],
                    _ => &["id"],
                };
                [fixed(own), self.attributes_of(|fact| self.is_node(fact.entity))].concat()
            }
            ["sort", _] => fixed(&["desc"]),
            _ => Vec::new(),
        };
        let fitting = options.into_iter().filter(|option| continues(option, partial));
        Completions {
            start: text.len() - partial.len(),
            options: fitting.take(MOST_OPTIONS).map(quoted_if_needed).collect(),
        }
    }

    fn values_of(&self, field: &str, partial: &str) -> Vec<Name> {
        let attr = self.symbol(field);
        let mut values = BTreeSet::new();
        let mut offer = |value: Name| {
            if value.len() <= LONGEST_OPTION && continues(&value, partial) {
                values.insert(value);
            }
        };
        for fact in self.all().filter(|fact| self.is_node(fact.entity)) {
            match field {
                "id" | "e" => offer(self.name(fact.entity).clone()),
                "a" => offer(self.name(fact.attr).clone()),
                _ if Some(fact.attr) != attr => {}
                _ if fact.attr == Sym::CLS => split_list(&self.value(fact)).for_each(&mut offer),
                _ => offer(self.value(fact)),
            }
        }
        values.into_iter().collect()
    }
}

/// Where the last stage starts. `None` inside an open quote.
fn last_stage(text: &str) -> Option<usize> {
    let (mut start, mut is_quoted) = (0, false);
    for (at, c) in text.char_indices() {
        match c {
            '"' => is_quoted = !is_quoted,
            '|' if !is_quoted => start = at + 1,
            _ => {}
        }
    }
    (!is_quoted).then_some(start)
}

fn continues(option: &str, partial: &str) -> bool {
    option != partial
        && option.get(..partial.len()).is_some_and(|start| start.eq_ignore_ascii_case(partial))
}

fn quoted_if_needed(option: Name) -> Name {
    if option.contains(['|', '"', '\'', '=', '<', '>', '~']) {
        format!("\"{}\"", option.replace('\\', r"\\").replace('"', "\\\"")).into()
    } else {
        option
    }
}
