//! Reads a reply by the pointers of a target file, or as a chat completion, and suggests pointers.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::body::{Body, DONE, Part, label, wrong_type};
use super::gather::{is_total, refused};
use super::spec::Pointers;
use super::wire::{Id, RawReply};
use crate::answer::gateway::content_text;
use crate::lab::{Failure, ToolUse};

/// Fills in whatever `pointers` lead to.
pub fn by_pointers(
    pointers: &Pointers,
    body: &Body,
    mut reply: RawReply,
) -> Result<RawReply, Failure> {
    // A stream may leave out the event that lists sources when there are none.
    let at = |pointer: &Option<String>| match pointer {
        Some(pointer) if body.is_stream && pointers.text.is_some() => {
            Ok(body.at(pointer).map(flat))
        }
        Some(pointer) => body.required(pointer).map(flat).map(Some),
        None => Ok(None),
    };
    fn each<T>(
        values: Option<Vec<&Value>>,
        pointer: &Option<String>,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<Vec<T>>, Failure> {
        let wrong = || wrong_type(pointer.as_deref().unwrap_or_default());
        values
            .map(|it| it.into_iter().map(&read).collect::<Option<_>>().ok_or_else(wrong))
            .transpose()
    }
    let source = |value: &Value| {
        let named = ["id", "url", "uri", "title"].iter().find_map(|key| label(&value[key]));
        label(value).or(named).map(Id::Text)
    };
    let Pointers { ids, text, scores, total, refused, tool_calls, conversation } = pointers;
    reply.ids = each(at(ids)?, ids, source)?;
    reply.scores = each(at(scores)?, scores, Value::as_f64)?;
    reply.total = each(at(total)?, total, Value::as_u64)?.and_then(|mut it| it.pop());
    let is_refused = each(at(refused)?, refused, Value::as_bool)?.map(|it| it.contains(&true));
    reply.refused = is_refused.or(reply.refused);
    reply.conversation = conversation.as_deref().map(|it| body.label_at(it)).transpose()?;
    if let Some(pointer) = text {
        let pieces = body.required(pointer)?.into_iter().filter(|it| !it.is_null());
        // Where the text is the whole event, the other events are something else.
        let pieces = pieces.filter(|it| !body.is_stream || !it.is_object());
        let pieces: Option<Vec<_>> = pieces.map(content_text).collect();
        reply.text = Some(joined(pieces.ok_or_else(|| wrong_type(pointer))?, body.is_stream));
    }
    let calls = body.at(tool_calls.as_deref().unwrap_or("/tool_calls")).map(flat);
    reply.tool_calls.extend(calls.into_iter().flatten().filter_map(tool_use));
    Ok(reply)
}

/// Lists are opened, and nulls dropped.
fn flat(values: Vec<&Value>) -> Vec<&Value> {
    let opened = values
        .into_iter()
        .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    opened.filter(|value| !value.is_null()).collect()
}

/// A stream sends either each new piece, or all of the text so far.
fn joined(mut pieces: Vec<String>, is_stream: bool) -> String {
    pieces.retain(|piece| !piece.is_empty());
    match is_stream {
        true if pieces.len() > 2 && pieces.windows(2).all(|two| two[1].starts_with(&two[0])) => {
            pieces.pop().unwrap_or_default()
        }
        true => pieces.concat(),
        false => pieces.join("\n"),
    }
}

/// In the line exchange's form, OpenAI's or Anthropic's. Arguments may be JSON in a text.
pub fn tool_use(call: &Value) -> Option<ToolUse> {
    let call = call.get("function").filter(|it| it.is_object()).unwrap_or(call);
    let name = ["name", "tool", "op"].iter().find_map(|key| call[key].as_str())?.to_owned();
    let arguments =
        ["arguments", "args", "input", "resource"].iter().find_map(|&key| call.get(key));
    let arguments = arguments.cloned().unwrap_or_default();
    let opened = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
    Some(ToolUse { name, arguments: opened.unwrap_or(arguments) })
}

/// An OpenAI-compatible reply, streamed or not.
pub fn chat_completion(body: &Body) -> Result<RawReply, Failure> {
    let choices = body.at("/choices/*").filter(|choices| !choices.is_empty()).ok_or(Failure::Unfit(
        "the reply is not a chat completion; `url` must be the whole address, as in /v1/chat/completions",
    ))?;
    let has_ended =
        body.raw.contains(DONE) || choices.iter().any(|it| it["finish_reason"].is_string());
    if body.is_stream && !has_ended {
        return Err(Failure::Unfit("the stream broke off before its end"));
    }
    let ended_by = |reason: &str| choices.iter().any(|it| it["finish_reason"] == reason);
    let (has_failed, ran_out) = (ended_by("error"), ended_by("length"));
    let (mut text, mut is_refused, mut calls) = (String::new(), false, BTreeMap::new());
    for choice in choices {
        let message = choice.get("delta").filter(|it| it.is_object()).unwrap_or(&choice["message"]);
        let refusal = message["refusal"].as_str().unwrap_or_default();
        text.extend([content_text(&message["content"]).unwrap_or_default(), refusal.into()]);
        is_refused |= !refusal.is_empty() || choice["finish_reason"] == "content_filter";
        for (at, call) in (0..).zip(message["tool_calls"].as_array().into_iter().flatten()) {
            let parts: &mut [String; 2] =
                calls.entry(call["index"].as_u64().unwrap_or(at)).or_default();
            for (part, key) in parts.iter_mut().zip(["name", "arguments"]) {
                match &call["function"][key] {
                    Value::Null => {}
                    Value::String(piece) => part.push_str(piece),
                    whole => *part = whole.to_string(),
                }
            }
        }
    }
    if has_failed {
        return Err(refused("the completion ended in an error".into(), body, false));
    }
    if ran_out && text.trim().is_empty() && calls.is_empty() {
        let summary =
            "the model ran out of tokens before it answered; raise `max_tokens` in `body`";
        return Err(refused(summary.into(), body, false));
    }
    let call = |[name, arguments]: [String; 2]| ToolUse {
        name,
        arguments: serde_json::from_str(&arguments).unwrap_or(arguments.into()),
    };
    let tool_calls = calls.into_values().map(call).collect();
    Ok(RawReply {
        text: Some(text),
        refused: is_refused.then_some(true),
        tool_calls,
        ..RawReply::default()
    })
}

/// The pointers that fit `body` best. `is_item` says whether a text names an item.
pub fn suggest(body: &Body, is_item: impl Fn(&str) -> bool) -> Pointers {
    let mut leaves = IndexMap::<String, Vec<Value>>::new();
    body.walk(&mut |event, path, part| {
        if let Part::Leaf(leaf) = part {
            let name =
                if event.name.is_empty() { String::new() } else { format!("{}:", event.name) };
            leaves.entry(name + path).or_default().push(leaf.clone());
        }
    });
    leaves.retain(|pointer, _| body.at(pointer).is_some());
    let best = |worth: &dyn Fn(&str, &[Value]) -> usize| {
        let ranked = leaves.iter().rev().map(|(pointer, values)| (worth(pointer, values), pointer));
        ranked.filter(|it| it.0 > 0).max_by_key(|it| it.0).map(|(_, pointer)| pointer.clone())
    };
    let ids = best(&|pointer, values| {
        let named = values.iter().filter_map(label).filter(|it| is_item(it)).count();
        let rank =
            ["title", "url", "id"].iter().position(|end| pointer.to_lowercase().ends_with(end));
        let is_place = ["index", "rank", "number", "/n"].iter().any(|end| pointer.ends_with(end));
        if named == 0 || is_place { 0 } else { 4 * named + rank.map_or(0, |rank| rank + 1) }
    });
    let list = ids.as_deref().and_then(|ids| Some(ids.rsplit_once("/*")?.0));
    let is_listed =
        |pointer: &str| list.is_some_and(|list| pointer.starts_with(&format!("{list}/*")));
    let text = best(&|pointer, values| {
        let words: usize =
            values.iter().filter_map(Value::as_str).map(|it| it.matches(' ').count()).sum();
        let is_echo = ["question", "query", "prompt"].iter().any(|end| pointer.ends_with(end));
        match words {
            _ if is_echo || words == 0 => 0,
            _ if is_listed(pointer) => 1,
            _ => 1 + words,
        }
    });
    let scores = best(&|pointer, values| {
        let is_score = ["score", "similarity", "distance"].iter().any(|it| pointer.contains(it));
        usize::from(is_score && is_listed(pointer) && values.iter().all(Value::is_number))
    });
    let total =
        best(&|pointer, values| usize::from(is_total(pointer) && values.iter().all(Value::is_u64)));
    Pointers { ids, text, scores, total, ..Pointers::default() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_completion_that_failed_or_never_began_is_an_error_whose_texts_are_kept() {
        let read = |content: &str, reason: &str| {
            let message = json!({"content": content, "reasoning_content": "a thought"});
            let reply = json!({"choices": [{"message": message, "finish_reason": reason}]});
            chat_completion(&Body::parse(reply.to_string()))
        };
        for (content, reason) in [("", "length"), ("It is", "error")] {
            let Err(Failure::Rejected(rejection)) = read(content, reason) else {
                panic!("{reason} was taken for an answer")
            };
            assert!(rejection.texts.contains(&"a thought".to_owned()));
        }
        assert!(read("It is", "length").is_ok() && read("", "stop").is_ok());
    }

    #[test]
    fn a_count_of_hits_is_suggested_and_a_count_of_tokens_is_not() {
        let total = |reply: Value| suggest(&Body::parse(reply.to_string()), |_| false).total;
        assert_eq!(total(json!({"meta": {"totalHits": 4}})).as_deref(), Some("/meta/totalHits"));
        assert_eq!(total(json!({"usage": {"total": 90}, "total_tokens": 90})), None);
    }
}
