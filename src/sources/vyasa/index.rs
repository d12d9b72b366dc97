//! `kg.index`: one fact a line.

use std::borrow::Cow;
use std::io::{self, Write};

use super::draft::Draft;
use super::edges::retracts;
use super::lines::{KeyValue, Line, Lines, pairs};
use crate::model::facts::{Fact, FactLog};
use crate::sources::File;
use crate::support::decode;

const KEYS: [&str; 5] = ["e", "a", "v", "c", "op"];

pub fn looks_like_one(file: &File) -> bool {
    let head = file.head(4096).unwrap_or_default();
    let head = decode::start(&head);
    let first = Lines::new(&file.name, &head).next();
    first.is_some_and(|line| line.text.starts_with("e=") && line.text.contains(" a="))
}

pub fn read(draft: &mut Draft, lines: Lines) {
    for line in lines.map(Line::uncommented) {
        match fact(draft, &line) {
            Ok(fact) => {
                draft.stamp = fact.context;
                draft.add(fact, &line.origin);
            }
            Err(expected) => {
                // Any line of an index may be the one that turns retractions on.
                if line.text.contains("fold_mode") {
                    draft.lost_denial.get_or_insert_with(|| line.origin.error(expected).into());
                }
                draft.malformed(&line, expected);
            }
        }
    }
}

fn fact(draft: &mut Draft, line: &Line) -> Result<Fact, &'static str> {
    const EXPECTED: &str = "expected e=, a= and v=, then perhaps c= and op=, once each";
    let mut fields: [Option<KeyValue>; 5] = Default::default();
    for pair in pairs(line.text)? {
        if !pair.is_quoted && pair.value.contains(char::is_whitespace) {
            let message = format!("{}= is read as {:?}; put it in quotes", pair.key, pair.value);
            draft.problems.push(line.origin.warning(message));
        }
        let at = KEYS.iter().position(|&key| key == pair.key).ok_or(EXPECTED)?;
        if (pair.value.is_empty() && !pair.is_quoted) || fields[at].replace(pair).is_some() {
            return Err(EXPECTED);
        }
    }
    let [Some(entity), Some(attr), Some(value), context, op] = fields else { return Err(EXPECTED) };
    let (entity, attr) = (draft.id(&entity.text()), draft.id(&attr.text()));
    let fact = match value.value.strip_prefix('@').filter(|_| !value.is_quoted) {
        Some(target) => Fact::edge(entity, attr, draft.id(target)),
        None => Fact::text(entity, attr, draft.pack.symbols.intern(&value.text())),
    };
    Ok(Fact {
        context: context.map(|context| draft.id(&context.text())),
        retracts: op.map_or(Ok(false), |op| retracts(op.value))?,
        ..fact
    })
}

pub fn write_index(pack: &FactLog, out: &mut dyn Write) -> io::Result<()> {
    let text = |sym| escaped(&pack.symbols[sym]);
    for fact in &pack.facts {
        write!(out, "e={} a={} v=", text(fact.entity), text(fact.attr))?;
        if fact.is_ref {
            write!(out, "@{}", pack.symbols[fact.value])?;
        } else {
            write!(out, "{}", text(fact.value))?;
        }
        if let Some(context) = fact.context {
            write!(out, " c={}", text(context))?;
        }
        writeln!(out, "{}", if fact.retracts { " op=-" } else { "" })?;
    }
    Ok(())
}

fn escaped(text: &str) -> Cow<'_, str> {
    let needs_quotes =
        text.is_empty() || text.contains(|c: char| c.is_whitespace() || "=\"@".contains(c));
    if !needs_quotes && !text.contains('\\') {
        return text.into();
    }
    let text = text.replace('\\', r"\\").replace('\n', r"\n").replace('"', "\\\"");
    if needs_quotes { format!("\"{text}\"").into() } else { text.into() }
}
