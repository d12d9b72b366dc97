//! What a system sent back: one JSON value, server-sent events, or JSON lines.

use serde_json::Value;

use crate::lab::Failure;

#[derive(Debug, Clone)]
pub struct Body {
    /// As it came.
    pub raw: String,
    pub events: Vec<Event>,
    pub is_stream: bool,
}

#[derive(Debug, Clone)]
pub struct Event {
    /// Empty unless the stream names its events.
    pub name: String,
    pub data: Value,
}

impl Body {
    /// Text that is none of the three is one event of plain text.
    pub fn parse(raw: String) -> Self {
        let text = raw.trim_start_matches('\u{feff}');
        let unnamed = |data| Event { name: String::new(), data };
        if let Ok(whole) = serde_json::from_str(text) {
            return Self { events: vec![unnamed(whole)], is_stream: false, raw };
        }
        if text.lines().any(|line| line.starts_with("data:")) {
            return Self { events: server_sent(text), is_stream: true, raw };
        }
        let lines = text.lines().filter(|line| !line.trim().is_empty()).map(serde_json::from_str);
        match lines.collect::<Result<Vec<Value>, _>>() {
            Ok(lines) => {
                Self { events: lines.into_iter().map(unnamed).collect(), is_stream: true, raw }
            }
            Err(_) => Self { events: vec![unnamed(text.into())], is_stream: false, raw },
        }
    }

    /// What `pointer` leads to in each event that has it, or `None` if no event does. `*` stands
    /// for every element of a list, and `NAME:` in front keeps to the events of that name.
    pub fn at(&self, pointer: &str) -> Option<Vec<&Value>> {
        let (name, pointer) = split_pointer(pointer);
        let events = self.events.iter().filter(|event| name.is_none_or(|name| name == event.name));
        let found: Vec<_> = events.filter_map(|event| select(&event.data, pointer)).collect();
        (!found.is_empty()).then(|| found.concat())
    }

    /// A pointer that leads nowhere is an error: it must not be taken for "no results".
    pub fn required(&self, pointer: &str) -> Result<Vec<&Value>, Failure> {
        self.at(pointer)
            .ok_or_else(|| Failure::Malformed(format!("the reply has nothing at {pointer}")))
    }

    /// The last text or number at `pointer`.
    pub fn label_at(&self, pointer: &str) -> Result<String, Failure> {
        self.required(pointer)?.into_iter().rev().find_map(label).ok_or_else(|| wrong_type(pointer))
    }

    /// Calls `visit` with the pointer to every value that is neither a list nor an object, and to
    /// every key. JSON inside a text is opened too.
    pub fn walk(&self, visit: &mut dyn FnMut(&Event, &str, Part)) {
        for event in &self.events {
            walk(&event.data, &mut String::new(), &mut |path, part| visit(event, path, part));
        }
    }
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Key(&'a str),
    Leaf(&'a Value),
}

/// The name of the events that a pointer keeps to, and the rest.
pub fn split_pointer(pointer: &str) -> (Option<&str>, &str) {
    match pointer.split_once(':') {
        Some((name, rest)) if !name.contains('/') => (Some(name), rest),
        _ => (None, pointer),
    }
}

pub fn label(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").into()),
        _ => None,
    }
}

pub fn wrong_type(pointer: &str) -> Failure {
    Failure::Malformed(format!("the reply has the wrong type at {pointer}"))
}

/// The parsers limit how deep a value can be.
pub fn with_texts(value: &Value, change: &dyn Fn(&str) -> Value) -> Value {
    match value {
        Value::String(text) => change(text),
        Value::Array(values) => values.iter().map(|value| with_texts(value, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), with_texts(value, change))).collect()
        }
        other => other.clone(),
    }
}

/// Elements that lack the rest of the pointer are passed over, unless all of them do.
fn select<'v>(value: &'v Value, pointer: &str) -> Option<Vec<&'v Value>> {
    let Some((list, rest)) = pointer.split_once("/*") else {
        return Some(vec![value.pointer(pointer)?]);
    };
    let elements = value.pointer(list)?.as_array()?;
    let found: Vec<_> = elements.iter().filter_map(|element| select(element, rest)).collect();
    (elements.is_empty() || !found.is_empty()).then(|| found.concat())
}

fn walk(value: &Value, path: &mut String, visit: &mut dyn FnMut(&str, Part)) {
    let length = path.len();
    match value {
        Value::Array(values) => {
            path.push_str("/*");
            values.iter().for_each(|value| walk(value, path, visit));
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                path.truncate(length);
                visit(path, Part::Key(key));
                path.push('/');
                path.push_str(&key.replace('~', "~0").replace('/', "~1"));
                walk(value, path, visit);
            }
        }
        Value::String(text) if text.starts_with('{') || text.starts_with("[{") => {
            match serde_json::from_str(text) {
                Ok(inner) => walk(&inner, path, visit),
                Err(_) => visit(path, Part::Leaf(value)),
            }
        }
        leaf => visit(path, Part::Leaf(leaf)),
    }
    path.truncate(length);
}

fn server_sent(text: &str) -> Vec<Event> {
    let (mut events, mut name, mut lines) = (Vec::new(), "", Vec::new());
    for line in text.lines().chain([""]) {
        if let Some(data) = line.strip_prefix("data:") {
            lines.push(data.strip_prefix(' ').unwrap_or(data));
        } else if let Some(own) = line.strip_prefix("event:") {
            name = own.trim();
        } else if line.is_empty() {
            let whole = lines.join("\n");
            // Some servers leave out the blank line between events.
            let are_apart =
                json(&whole).is_none() && lines.iter().all(|it| *it == DONE || json(it).is_some());
            let parts = if are_apart { lines.clone() } else { vec![whole.as_str()] };
            let parts = parts.into_iter().filter(|part| *part != DONE && !part.is_empty());
            events.extend(parts.map(|part| Event {
                name: name.into(),
                data: json(part).unwrap_or_else(|| part.into()),
            }));
            (name, lines) = ("", Vec::new());
        }
    }
    events
}

/// How an OpenAI-compatible stream ends.
pub const DONE: &str = "[DONE]";

/// A piece of plain text may happen to be a number or `[1]`, and stays text.
fn json(data: &str) -> Option<Value> {
    let value: Value = serde_json::from_str(data).ok()?;
    let is_footnote =
        value.as_array().is_some_and(|it| !it.is_empty() && it.iter().all(Value::is_number));
    (value.is_object() || value.is_string() || value.is_array() && !is_footnote).then_some(value)
}
