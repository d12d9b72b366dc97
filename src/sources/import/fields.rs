//! Finds the fields of a reply that may bear on access and that its reader does not know.

use std::iter::successors;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::model::{Name, Origin, Problem};

/// The fields whose names suggest access, and that a reader has accounted for. Whatever such a
/// field holds is accounted for with it.
#[derive(Clone, Copy, Default)]
pub struct KnownFields {
    /// Names between spaces. One that ends in `*` is a prefix.
    pub used: &'static str,
    /// Names as in `used`, each set with the reason why it changes no cell.
    pub harmless: &'static [(&'static str, &'static str)],
}

/// A reader's fields, with those that the user has called harmless.
pub struct FieldJudge {
    known: Vec<Name>,
    prefixes: Vec<Name>,
}

const SUSPECT_WORDS: &str = "deny|denied|denies|blocked|blocklist|blacklist|revoked|exclude|restrict|\
    suspended|disabled|deactivated|terminated|banned|barred|forbidden|embargo|expir|allowed|allowlist";

static SUSPECT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?i-u){SUSPECT_WORDS}")).expect("a valid pattern"));

/// Whether a field's name suggests that it gives or takes away access.
pub fn is_suspect(field: &str) -> bool {
    SUSPECT.is_match(field)
}

/// Whether a value, as text or JSON, says "no", "none" or "never".
pub fn says_nothing(value: &str) -> bool {
    let value = value.trim().trim_matches('"');
    let nothings = ["", "null", "false", "no", "none", "never", "0", "-1", "[]", "{}"];
    nothings.iter().any(|nothing| value.eq_ignore_ascii_case(nothing))
}

/// The error for records that hold such a field. It names none, so that they share one gap.
pub fn strange_field(field: &str, origin: &Origin) -> Problem {
    origin.error(format!(
        "the field {field:?} may bear on access, and Sightline does not know it; if it does not, add --set '*#{field}=harmless', or that choice to the mapping"
    ))
}

impl KnownFields {
    pub const NONE: Self = Self { used: "", harmless: &[] };
}

impl FieldJudge {
    pub fn new<'a>(fields: KnownFields, excused: impl Iterator<Item = &'a str>) -> Self {
        let lists = [fields.used].into_iter().chain(fields.harmless.iter().map(|it| it.0));
        let mut known: Vec<_> =
            lists.flat_map(str::split_whitespace).map(Name::new_static).collect();
        known.extend(excused.map(Name::from));
        let prefixes = known.extract_if(.., |name| name.ends_with('*'));
        Self { prefixes: prefixes.map(|name| name[..name.len() - 1].into()).collect(), known }
    }

    pub fn knows(&self, field: &str) -> bool {
        let starts = |it: &Name| field.get(..it.len()).is_some_and(|s| s.eq_ignore_ascii_case(it));
        self.known.iter().any(|known| known.len() == field.len() && starts(known))
            || self.prefixes.iter().any(starts)
    }

    pub fn is_strange(&self, field: &str, value: &str) -> bool {
        !says_nothing(value) && is_suspect(field) && !self.knows(field)
    }

    /// The first strange field, at any depth, of a record in JSON.
    pub fn strange_in(&self, record: &str) -> Option<Name> {
        // Nearly every record passes this scan, and is not parsed a second time.
        let is_word = |c: char| {
            c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '@' | ':' | '$' | ' ')
        };
        let may_be_strange = |found: usize| {
            let start = record[..found].trim_end_matches(is_word).len();
            let rest = record[found..].trim_start_matches(is_word);
            let value = rest.strip_prefix('"').and_then(|it| it.trim_start().strip_prefix(':'));
            value.is_some_and(|value| !value.trim_start().starts_with(['f', 'n']))
                && !self.knows(&record[start..record.len() - rest.len()])
        };
        // Where a word ends is all that is needed, and finding where it starts costs as much again.
        let ends = successors(SUSPECT.shortest_match(record), |&end| {
            SUSPECT.shortest_match_at(record, end)
        });
        if !ends.into_iter().any(may_be_strange) {
            return None;
        }
        let record: Value = serde_json::from_str(record).ok()?;
        let mut pending = vec![&record];
        while let Some(value) = pending.pop() {
            pending.extend(value.as_array().into_iter().flatten());
            for (field, inner) in value.as_object().into_iter().flatten() {
                if is_suspect(field) && self.is_strange(field, &inner.to_string()) {
                    return Some(field.into());
                }
                pending.extend((!self.knows(field)).then_some(inner));
            }
        }
        None
    }
}
