//! Principals, `allow` entries and rules.

use crate::model::{Grant, Mention, NamedRule, Principal, Rule};
use crate::sources::limits::RULE_DEPTH;
use crate::sources::table::{Field, Record};

const OPERATORS: [&str; 6] = ["who", "any", "all", "not", "ref", "unknown"];

/// An operator beside `who` in an `allow` entry is guarded too: ignoring it could open access.
const GRANT_FIELDS: &[&str] = &["who", "expires", "link_only", "public", "not", "all", "deny"];
const RULE_FIELDS: &[&str] = &["any", "all", "not", "ref", "expires", "link_only", "deny"];

pub fn named_rule(record: &Record) -> Option<NamedRule> {
    let not_given = || Rule::Unknown("the rule is not given".into());
    Some(NamedRule {
        id: record.id()?,
        name: record.label("name"),
        rule: record.get("rule").map_or_else(not_given, |field| rule(&field)),
        origin: record.origin(),
        flaw: record.finish(&["rule", "deny", "expires"]),
    })
}

pub fn mentions(record: &Record, key: &'static str) -> Vec<Mention> {
    let mut mentions = record.get(key).map_or_else(Vec::new, |list| mentions_in(&list));
    record.added_to(key).for_each(|list| mentions.extend(mentions_in(&list)));
    mentions
}

pub fn mentions_in(list: &Field) -> Vec<Mention> {
    let mention = |entry: &Field| Some(Mention { who: principal(entry)?, origin: entry.origin() });
    let entries = list.principals();
    let mut mentions = Vec::with_capacity(entries.len());
    mentions.extend(entries.iter().filter_map(mention));
    mentions
}

pub fn grants(allow: &Field) -> Vec<Grant> {
    allow.each(
        |entry| {
            if entry.is_object() { grant(&entry.record()?, entry) } else { bare_grant(entry) }
        },
    )
}

/// A rule with a mistake in it is unknown, and its record is in error.
pub fn rule(field: &Field) -> Rule {
    nested(field, 0).unwrap_or_else(|| Rule::Unknown("the rule could not be read".into()))
}

fn nested(field: &Field, depth: usize) -> Option<Rule> {
    if depth > RULE_DEPTH {
        field.error(format!(
            "is nested more than {RULE_DEPTH} deep; move inner parts to the rules table"
        ));
        return None;
    }
    if !field.is_object() {
        return bare_grant(field).map(Rule::Grant);
    }
    let record = field.record()?;
    let mut given = OPERATORS.into_iter().filter_map(|key| Some((key, record.get(key)?)));
    let (Some((operator, operand)), None) = (given.next(), given.next()) else {
        field.error(format!("should have exactly one of {}", OPERATORS.join(", ")));
        return None;
    };
    let parts = || -> Option<Vec<Rule>> {
        operand.list().iter().map(|part| nested(part, depth + 1)).collect()
    };
    let rule = match operator {
        "who" => return grant(&record, field).map(Rule::Grant),
        "any" => Rule::Any(parts()?),
        "all" => Rule::All(parts()?),
        "not" => Rule::Not(Box::new(nested(&operand, depth + 1)?)),
        "ref" => Rule::Ref(operand.name()?),
        _ => Rule::Unknown(operand.text()?.into()),
    };
    if rule == Rule::All(Vec::new()) {
        operand.error("is empty; write \"*\" for everyone, or an empty \"any\" for nobody");
    }
    let note = record.label("note");
    record.finish(RULE_FIELDS);
    Some(note.into_iter().fold(rule, Rule::noted))
}

fn grant(record: &Record, entry: &Field) -> Option<Grant> {
    let Some(who) = record.get("who") else {
        entry.error("has an entry without \"who\"; add it, or use \"rule\" for any, all and not");
        return None;
    };
    let grant = Grant {
        who: principal(&who)?,
        expires: record.expiry("expires"),
        link_only: record.bool("link_only").unwrap_or(false),
        public: record.bool("public").unwrap_or(false),
        note: record.label("note"),
        origin: entry.origin(),
    };
    record.finish(GRANT_FIELDS);
    Some(grant)
}

fn bare_grant(entry: &Field) -> Option<Grant> {
    Some(Grant { origin: entry.origin(), ..principal(entry)?.into() })
}

fn principal(entry: &Field) -> Option<Principal> {
    entry.name().map(|name| Principal::parse(&name))
}
