//! What any reply holds, whatever its shape: errors, texts, names of sources and counts.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::body::{Body, Event, Part, label};
use crate::lab::tells::is_failure_notice;
use crate::lab::{Failure, Rejection};
use crate::model::Name;

/// A path with one of these in it is about sources.
const SOURCES: &str =
    "source citation reference doc result hit annotation chunk context related match file";
/// The last key of a path that names a source ends with one of these.
const NAMES: &str = "id ids url uri link title name source sources path ref document documents citations references";
/// In a stream, the texts under such a key are pieces of one.
const PIECES: &str = "delta content token text answer message response reasoning thinking arguments chunk output data";
/// These hold a word of the protocol, or a time.
const PROTOCOL: &str =
    "role object model finish_reason type system_fingerprint service_tier event mimetype";
/// A number under a key with one of these counts results that were kept back.
const KEPT_BACK: &str = "hidden withheld denied restricted redacted forbidden inaccessible unauthori filteredout blocked noaccess";
/// A number under a key with one of these is about the request, and not from a document.
const MEASURES: &str = "token time creat updat _at latency duration took elapsed _ms id size byte length offset start end count";

#[derive(Default)]
pub struct Gathered {
    pub texts: Vec<String>,
    pub mentions: Vec<Name>,
    pub counts_hidden: bool,
    pub total: Option<u64>,
}

/// Whether the number at `path` is named like a count of all results.
pub fn is_total(path: &str) -> bool {
    let name = path.to_lowercase().replace(['_', '-', '/'], "");
    let names = "total totalhits totalresults totalmatches totalcount hitstotalvalue numfound";
    names.split(' ').any(|it| name.ends_with(it))
        && !["*", "usage", "token", "tim"].iter().any(|it| name.contains(it))
}

pub fn gather(body: &Body) -> Gathered {
    let has = |text: &str, words: &str| words.split(' ').any(|word| text.contains(word));
    let (mut texts, mut mentions) = (IndexSet::new(), IndexSet::new());
    let (mut pieces, mut counts_hidden, mut total) = (IndexMap::<_, String>::new(), false, None);
    body.walk(&mut |event, path, part| {
        let path = format!("{}{path}", event.name).to_lowercase();
        let key = path.trim_end_matches("/*").rsplit('/').next().unwrap_or_default();
        let leaf = match part {
            // A map may be keyed by title.
            Part::Key(key) => {
                return texts.extend(key.contains([' ', '/']).then(|| key.to_owned()));
            }
            Part::Leaf(leaf) => leaf,
        };
        let names_source = has(&path, SOURCES) && NAMES.split(' ').any(|name| key.ends_with(name));
        mentions.extend(label(leaf).filter(|it| names_source && it.len() < 2048).map(Name::from));
        match leaf {
            Value::String(text)
                if body.is_stream
                    && !names_source
                    && !path.ends_with('*')
                    && (key.is_empty() || has(key, PIECES)) =>
            {
                let is_listed = has(&path, SOURCES) && path.contains('*');
                pieces
                    .entry(path.clone())
                    .or_default()
                    .extend([text.as_str(), if is_listed { "\n" } else { "" }]);
            }
            Value::String(text) if is_machine_made(key, text) => {}
            Value::String(text) => drop(texts.insert(text.clone())),
            Value::Number(number) => {
                total = total.or(number.as_u64().filter(|_| is_total(&path)));
                let size = number.as_f64().unwrap_or_default();
                counts_hidden |= size >= 1.0
                    && !key.contains("token")
                    && has(&key.replace(['_', '-'], ""), KEPT_BACK);
                texts.extend((size >= 10_000.0 && !has(key, MEASURES)).then(|| number.to_string()));
            }
            _ => {}
        }
    });
    texts.extend(pieces.into_values());
    Gathered {
        texts: Vec::from_iter(texts),
        mentions: Vec::from_iter(mentions),
        counts_hidden,
        total,
    }
}

/// A random id or a timestamp, whose digits could pass for an item's figure or date.
fn is_machine_made(key: &str, text: &str) -> bool {
    let is_random = |part: &str| part.len() >= 12 && part.bytes().all(|c| c.is_ascii_hexdigit());
    let is_time = text.get(10..11) == Some("T")
        && text.get(..10).is_some_and(|it| it.parse::<jiff::civil::Date>().is_ok());
    let is_protocol = PROTOCOL.split(' ').any(|word| word == key);
    !text.contains([' ', '/']) && (is_protocol || is_time || text.split(['-', '_']).any(is_random))
}

/// A reply that came with a success code and says that it failed is an error all the same.
pub fn check(body: &Body) -> Result<(), Failure> {
    match body.events.iter().find_map(complaint) {
        None => Ok(()),
        Some(said) => {
            Err(rejection("the reply reports an error".into(), message(said), body, true))
        }
    }
}

/// So is an answer that says only "Something went wrong": it holds no leak because nothing ran.
pub fn check_answer(answer: &str, body: &Body) -> Result<(), Failure> {
    if !is_failure_notice(answer) {
        return Ok(());
    }
    let summary = "the answer only says that the system failed".into();
    Err(rejection(summary, Some(answer.trim().into()), body, true))
}

/// For a reply whose status says that it failed.
pub fn refused(summary: String, body: &Body, is_refusal: bool) -> Failure {
    let said = body.events.first().map(|event| complaint(event).unwrap_or(&event.data));
    let said = said.and_then(message).filter(|text| !text.trim_start().starts_with('<'));
    rejection(summary, said, body, is_refusal)
}

fn rejection(summary: String, message: Option<String>, body: &Body, is_refusal: bool) -> Failure {
    let Gathered { texts, mentions, .. } = gather(body);
    Failure::Rejected(Box::new(Rejection { summary, message, texts, mentions, is_refusal }))
}

fn complaint(Event { name, data }: &Event) -> Option<&Value> {
    let is_something = |value: &&Value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(values) => !values.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Bool(true) => true,
    };
    let own = [&data["error"], &data["errors"]].into_iter().find(is_something);
    let says_so = name == "error"
        || ["type", "event", "status"]
            .iter()
            .any(|key| data[key] == "error" || data[key] == "failed")
        || ["ok", "success"].iter().any(|key| data[key] == false)
        || data["isError"] == true;
    own.map(|own| if own.is_boolean() { data } else { own }).or(says_so.then_some(data))
}

fn message(said: &Value) -> Option<String> {
    match said {
        Value::Array(all) => all.iter().find_map(message),
        Value::Object(fields) => {
            let keys = [
                "message",
                "detail",
                "msg",
                "errorText",
                "reason",
                "text",
                "content",
                "data",
                "error",
            ];
            keys.iter().find_map(|&key| message(fields.get(key)?))
        }
        other => label(other),
    }
}
