//! Sends questions to the one address that the user gave.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Agent;

use super::PATIENCE;
use super::spec::{self, Pointers, Spec, WhoAmI};
use super::wire::{LONGEST_REPLY, Said};
use crate::lab::{Failure, Request};
use crate::model::{Name, User, name};
use crate::support::Progress;

/// Gentle enough for a system that others are using.
const PER_SECOND: f64 = 5.0;

pub struct Client {
    spec: Spec,
    agent: Agent,
    last_sent: Option<Instant>,
    unanswered: usize,
    /// Each user's who-am-I check, which is made once.
    identities: FxHashMap<Name, Result<(), Failure>>,
}

/// A request with its placeholders filled in.
struct Call {
    url: String,
    headers: BTreeMap<String, String>,
    body: Option<String>,
}

/// What the placeholders stand for.
struct Values<'a> {
    user: &'a User,
    query: &'a str,
    k: usize,
    token: String,
}

/// What `request` would send after `earlier`, with the name of each token in its place.
pub fn previews(
    spec: &Spec,
    request: &Request,
    earlier: &[String],
) -> Result<Vec<String>, Failure> {
    let token = variable(spec, request.user)?.map(|name| format!("${name}")).unwrap_or_default();
    let values = Values::of(request, token);
    let whoami = spec.whoami.iter().map(|whoami| values.about_self(spec, whoami).to_string());
    let whoami = whoami.filter(|call| !earlier.contains(call));
    Ok(whoami.chain([values.call(spec, &spec.url, spec.body.as_ref()).to_string()]).collect())
}

impl Client {
    pub fn new(spec: &Spec, timeout: Duration) -> Self {
        let (agent, identities) = (crate::answer::http::agent(timeout), FxHashMap::default());
        Self { spec: spec.clone(), agent, last_sent: None, unanswered: 0, identities }
    }

    pub fn ask(&mut self, request: &Request, progress: &Progress) -> Result<Said, Failure> {
        let user = request.user;
        let token = variable(&self.spec, user)?.map(token_in).transpose()?;
        let values = Values::of(request, token.unwrap_or_default());
        let spec = self.spec.clone();
        let templates = format!("{} {:?} {:?}", spec.url, spec.headers, spec.body);
        if user.email.is_none() && spec::placeholders(&templates).any(|name| name == "email") {
            return Err(Failure(format!("{} has no e-mail address to send", user.id)));
        }
        if let Some(whoami) = &spec.whoami {
            if !self.identities.contains_key(&user.id) {
                let reply = self.send(&values.about_self(&spec, whoami), progress)?;
                self.identities.insert(user.id.clone(), is_signed_in(user, &reply, whoami));
            }
            self.identities[&user.id].clone()?;
        }
        let reply = self.send(&values.call(&spec, &spec.url, spec.body.as_ref()), progress)?;
        read(&spec.reply, &reply)
    }

    /// Sent with the one token, or with the first user's.
    pub fn load(&mut self, content: String, progress: &Progress) -> Result<(), Failure> {
        let spec = &self.spec;
        let token =
            spec.token.iter().chain(spec.tokens.values()).next().map(token_in).transpose()?;
        let values =
            Values { user: &User::new(""), query: "", k: 0, token: token.unwrap_or_default() };
        let call = values.call(spec, spec.load.as_deref().unwrap_or_default(), None);
        let reply = self.send(&Call { body: Some(content), ..call }, progress)?;
        Said::parse(&reply.to_string())?.check_loaded()
    }

    fn send(&mut self, call: &Call, progress: &Progress) -> Result<Value, Failure> {
        if self.unanswered >= PATIENCE {
            return Err(Failure(format!("{} has stopped replying", self.spec.origin())));
        }
        self.wait_turn(progress)?;
        let mut request = ureq::http::Request::builder().uri(&call.url);
        for (name, value) in &call.headers {
            request = request.header(name, value);
        }
        let unsendable = |_| Failure("a header holds a character that HTTP does not allow".into());
        let sent = match &call.body {
            Some(body) => {
                if !call.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
                    request = request.header("Content-Type", "application/json");
                }
                self.agent.run(request.method("POST").body(body.as_str()).map_err(unsendable)?)
            }
            None => self.agent.run(request.body(()).map_err(unsendable)?),
        };
        self.unanswered = if sent.is_ok() { 0 } else { self.unanswered + 1 };
        let failed = |error: ureq::Error| {
            Failure(self.scrubbed(&format!("no reply from {}: {error}", self.spec.origin())))
        };
        let mut response = sent.map_err(failed)?;
        let status = response.status();
        if !status.is_success() {
            let remedy = match status.as_u16() {
                300..=399 => "; redirects are not followed, so give the final address",
                401 | 403 => "; check the token",
                429 => "; lower `per_second` and resume",
                _ => "",
            };
            return Err(Failure(format!("the target replied {status}{remedy}")));
        }
        let body = response.body_mut().with_config().limit(LONGEST_REPLY).read_to_string();
        let reply: Value = serde_json::from_str(&body.map_err(failed)?)
            .map_err(|_| Failure("the reply is not JSON".into()))?;
        Ok(with_texts(&reply, &|text| self.scrubbed(text).into()))
    }

    fn wait_turn(&mut self, progress: &Progress) -> Result<(), Failure> {
        let gap = Duration::from_secs_f64(1.0 / self.spec.per_second.unwrap_or(PER_SECOND));
        while let Some(left) = self.last_sent.and_then(|sent| gap.checked_sub(sent.elapsed())) {
            progress.check()?;
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        self.last_sent = Some(Instant::now());
        Ok(())
    }

    /// A system may echo a token, which must not reach a report or a journal.
    fn scrubbed(&self, text: &str) -> String {
        let tokens = self.spec.token.iter().chain(self.spec.tokens.values()).flat_map(token_in);
        tokens.fold(text.into(), |text, token| text.replace(&token, "(token)"))
    }
}

impl<'a> Values<'a> {
    fn of(request: &Request<'a>, token: String) -> Self {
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

    fn about_self(&self, spec: &Spec, whoami: &WhoAmI) -> Call {
        self.call(spec, &whoami.url, None)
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
        }
    }
}

impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", if self.body.is_some() { "POST" } else { "GET" }, self.url)?;
        self.headers.iter().try_for_each(|(name, value)| write!(f, " | {name}: {value}"))?;
        self.body.iter().try_for_each(|body| write!(f, " | {body}"))
    }
}

fn variable<'a>(spec: &'a Spec, user: &User) -> Result<Option<&'a String>, Failure> {
    if spec.tokens.is_empty() {
        return Ok(spec.token.as_ref());
    }
    let own = spec.tokens.iter().find(|(name, _)| user.answers_to(name));
    own.map(|(_, variable)| Some(variable))
        .ok_or_else(|| Failure(format!("`tokens` has none for {}", user.id)))
}

fn token_in(variable: &String) -> Result<String, Failure> {
    let token = std::env::var(variable).map(|token| token.trim().to_owned()).unwrap_or_default();
    if token.is_empty() {
        return Err(Failure(format!("the environment variable {variable} holds no token")));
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
    Err(Failure(format!("signed in for {}, but the target says that this is {said:?}", user.id)))
}

/// A pointer that leads nowhere is an error: it must not be taken for "no results".
fn read(pointers: &Pointers, reply: &Value) -> Result<Said, Failure> {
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
    Ok(Said {
        ids: at(reply, &pointers.ids)?,
        scores: at(reply, &pointers.scores)?,
        total: at(reply, &pointers.total)?,
        refused: at(reply, &pointers.refused)?,
        error: reply.get("error").filter(|error| !error.is_null()).cloned(),
        text,
        ..Said::default()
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
    let value = found().ok_or_else(|| Failure(format!("the reply has nothing at {pointer}")))?;
    serde_json::from_value(value)
        .map_err(|_| Failure(format!("the reply has the wrong type at {pointer}")))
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
