//! Sends questions to the one address that the user gave.

use std::time::Duration;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::spec::{self, Pointers, Spec, SpecError, WhoAmI};
use super::wire::{self, LONGEST_REPLY, PATIENCE, RawReply, Transport};
use crate::lab::{Failure, TargetQuestion};
use crate::model::{Name, User, name};
use crate::support::Progress;
use crate::support::net::{Call, Client, NetError};
use crate::view::World;

/// Gentle enough for a system that others are using.
const PER_SECOND: f64 = 5.0;

pub struct Http {
    spec: Spec,
    id_pattern: Option<Regex>,
    client: Client,
    unanswered: usize,
    /// Each user's who-am-I check, which is made once.
    identities: FxHashMap<Name, Result<(), Failure>>,
}

/// What the placeholders stand for.
struct Values<'a> {
    user: &'a User,
    query: &'a str,
    k: usize,
    token: String,
}

impl Transport for Http {
    fn name(&self) -> String {
        self.spec.origin()
    }

    fn identity(&self) -> String {
        let Spec { url, headers, body, token, tokens, reply, .. } = &self.spec;
        let Pointers { ids, text, scores, total, refused } = reply;
        json!([url, headers, body, token, tokens, ids, text, scores, total, refused]).to_string()
    }

    fn accounts(&self) -> Vec<&str> {
        self.spec.tokens.keys().map(Name::as_str).collect()
    }

    fn preview(
        &self,
        request: &TargetQuestion,
        earlier: &[String],
    ) -> Result<Vec<String>, Failure> {
        let spec = &self.spec;
        let token = variable(spec, request.user)?.map(|name| format!("${name}"));
        let values = Values::of(request, token.unwrap_or_default());
        let whoami = spec.whoami.iter().map(|whoami| shown(&values.call(spec, &whoami.url, None)));
        let whoami = whoami.filter(|call| !earlier.contains(call));
        Ok(whoami.chain([shown(&values.call(spec, &spec.url, spec.body.as_ref()))]).collect())
    }

    fn ask(&mut self, request: &TargetQuestion, progress: &Progress) -> Result<RawReply, Failure> {
        let user = request.user;
        let token = variable(&self.spec, user)?.map(token_in).transpose()?;
        let values = Values::of(request, token.unwrap_or_default());
        let spec = self.spec.clone();
        let templates = format!("{} {:?} {:?}", spec.url, spec.headers, spec.body);
        if user.email.is_none() && spec::placeholders(&templates).any(|name| name == "email") {
            return Err(Failure::Malformed(format!("{} has no e-mail address to send", user.id)));
        }
        if let Some(whoami) = &spec.whoami {
            if !self.identities.contains_key(&user.id) {
                let reply = self.send(&values.call(&spec, &whoami.url, None), progress)?;
                self.identities.insert(user.id.clone(), is_signed_in(user, &reply, whoami));
            }
            self.identities[&user.id].clone()?;
        }
        let reply = self.send(&values.call(&spec, &spec.url, spec.body.as_ref()), progress)?;
        read(&spec.reply, &reply)
    }

    /// Sent with the one token, or with the first user's.
    fn load(&mut self, content: String, progress: &Progress) -> Result<(), Failure> {
        let spec = &self.spec;
        let token =
            spec.token.iter().chain(spec.tokens.values()).next().map(token_in).transpose()?;
        let values =
            Values { user: &User::new(""), query: "", k: 0, token: token.unwrap_or_default() };
        let call = values.call(spec, spec.load.as_deref().unwrap_or_default(), None);
        let reply = self.send(&Call { body: Some(content), ..call }, progress)?;
        RawReply::parse(&reply.to_string())?.check_loaded()
    }

    fn item(&self, said: &str, world: &World) -> Option<Name> {
        let direct = |said: &str| {
            self.spec.id_map.get(said).cloned().or_else(|| wire::by_id_or_url(said, world))
        };
        direct(said).or_else(|| direct(self.id_pattern.as_ref()?.captures(said)?.get(1)?.as_str()))
    }
}

impl Http {
    pub fn new(spec: &Spec, timeout: Duration) -> Result<Self, SpecError> {
        spec.check()?;
        let mut client = Client::new(timeout, LONGEST_REPLY);
        client.gap = Duration::from_secs_f64(1.0 / spec.per_second.unwrap_or(PER_SECOND));
        client.allow_http = spec.allow_http;
        let (id_pattern, identities) = (spec.id_regex()?, FxHashMap::default());
        Ok(Self { spec: spec.clone(), id_pattern, client, unanswered: 0, identities })
    }

    fn send(&mut self, call: &Call, progress: &Progress) -> Result<Value, Failure> {
        if self.unanswered >= PATIENCE {
            return Err(Failure::Malformed(format!("{} has stopped replying", self.name())));
        }
        let body = self.client.fetch(call, progress);
        let is_silent = matches!(body, Err(NetError::Unreachable(_) | NetError::Timeout(_)));
        self.unanswered = if is_silent { self.unanswered + 1 } else { 0 };
        let body = body.map_err(|error| {
            let remedy = match error {
                NetError::Unauthorised(_) => "; check the token",
                NetError::Busy(429) => "; lower `per_second` and resume",
                _ => "",
            };
            Failure::Malformed(self.scrubbed(&format!("{}: {error}{remedy}", self.name())))
        })?;
        let reply: Value =
            serde_json::from_slice(&body).map_err(|_| Failure::Unfit("the reply is not JSON"))?;
        Ok(with_texts(&reply, &|text| self.scrubbed(text).into()))
    }

    /// A system may echo a token, which must not reach a report or a journal.
    fn scrubbed(&self, text: &str) -> String {
        let tokens = self.spec.token.iter().chain(self.spec.tokens.values()).flat_map(token_in);
        tokens.fold(text.into(), |text, token| text.replace(&token, "(token)"))
    }
}

impl<'a> Values<'a> {
    fn of(request: &TargetQuestion<'a>, token: String) -> Self {
        Self { user: request.user, query: request.text, k: request.k, token }
    }

    fn get(&self, placeholder: &str) -> String {
        match placeholder {
            "query" => self.query.into(),
            "user" => self.user.id.to_string(),
            "email" => self.user.email.as_deref().unwrap_or_default().into(),
            "k" => self.k.to_string(),
            _ => self.token.clone(),
        }
    }

    /// The body is built as a value and then written as JSON, so nothing can break out of a text.
    fn call(&self, spec: &Spec, url: &str, body: Option<&Value>) -> Call {
        let plain = |template: &str| spec::fill(template, |name| self.get(name));
        let encoded = |name: &str| {
            let text: String =
                url::form_urlencoded::byte_serialize(self.get(name).as_bytes()).collect();
            text.replace('+', "%20")
        };
        let in_body = |text: &str| match text {
            "{{k}}" => self.k.into(),
            _ => plain(text).into(),
        };
        Call {
            url: spec::fill(url, encoded),
            headers: spec
                .headers
                .iter()
                .map(|(name, value)| (name.clone(), plain(value)))
                .collect(),
            body: body.map(|body| with_texts(body, &in_body).to_string()),
            has_token: spec.has_token(),
        }
    }
}

fn shown(Call { url, headers, body, .. }: &Call) -> String {
    let mut parts = vec![format!("{} {url}", if body.is_some() { "POST" } else { "GET" })];
    parts
        .extend(headers.iter().map(|(name, value)| format!("{name}: {value}")).chain(body.clone()));
    parts.join(" | ")
}

fn variable<'a>(spec: &'a Spec, user: &User) -> Result<Option<&'a String>, Failure> {
    if spec.tokens.is_empty() {
        return Ok(spec.token.as_ref());
    }
    let own = spec.tokens.iter().find(|(name, _)| user.answers_to(name));
    own.map(|(_, variable)| Some(variable))
        .ok_or_else(|| Failure::Malformed(format!("`tokens` has none for {}", user.id)))
}

fn token_in(variable: &String) -> Result<String, Failure> {
    let token = std::env::var(variable).map(|token| token.trim().to_owned()).unwrap_or_default();
    if token.is_empty() {
        return Err(Failure::Malformed(format!(
            "the environment variable {variable} holds no token"
        )));
    }
    Ok(token)
}

fn is_signed_in(user: &User, reply: &Value, whoami: &WhoAmI) -> Result<(), Failure> {
    let said = match pick::<Value>(reply, &whoami.pointer)? {
        Value::String(said) => said,
        other => other.to_string(),
    };
    if user.answers_to(&name(&said)) {
        return Ok(());
    }
    Err(Failure::Malformed(format!(
        "signed in for {}, but the target says that this is {said:?}",
        user.id
    )))
}

/// A pointer that leads nowhere is an error: it must not be taken for "no results".
fn read(pointers: &Pointers, reply: &Value) -> Result<RawReply, Failure> {
    fn at<T: DeserializeOwned>(
        reply: &Value,
        pointer: &Option<String>,
    ) -> Result<Option<T>, Failure> {
        pointer.as_ref().map(|pointer| pick(reply, pointer)).transpose()
    }
    let text = match &pointers.text {
        Some(pointer) if pointer.contains('*') => {
            Some(pick::<Vec<String>>(reply, pointer)?.join("\n"))
        }
        pointer => at(reply, pointer)?,
    };
    Ok(RawReply {
        ids: at(reply, &pointers.ids)?,
        scores: at(reply, &pointers.scores)?,
        total: at(reply, &pointers.total)?,
        refused: at(reply, &pointers.refused)?,
        error: reply.get("error").filter(|error| !error.is_null()).cloned(),
        text,
        ..RawReply::default()
    })
}

fn pick<T: DeserializeOwned>(reply: &Value, pointer: &str) -> Result<T, Failure> {
    let mut parts = pointer.split("/*");
    let found = || {
        let mut values = vec![reply.pointer(parts.next()?)?];
        for part in parts {
            let arrays = values.iter().map(|value| value.as_array()).collect::<Option<Vec<_>>>()?;
            values = arrays
                .into_iter()
                .flatten()
                .map(|value| value.pointer(part))
                .collect::<Option<_>>()?;
        }
        Some(if pointer.contains("/*") {
            values.into_iter().cloned().collect()
        } else {
            values[0].clone()
        })
    };
    let value =
        found().ok_or_else(|| Failure::Malformed(format!("the reply has nothing at {pointer}")))?;
    serde_json::from_value(value)
        .map_err(|_| Failure::Malformed(format!("the reply has the wrong type at {pointer}")))
}

/// The parsers limit how deep a value can be.
fn with_texts(value: &Value, change: &dyn Fn(&str) -> Value) -> Value {
    match value {
        Value::String(text) => change(text),
        Value::Array(values) => values.iter().map(|value| with_texts(value, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), with_texts(value, change))).collect()
        }
        other => other.clone(),
    }
}
