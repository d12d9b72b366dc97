//! Fills a target file's placeholders in.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::body::with_texts;
use super::spec::{self, Spec};
use super::wire::{Turn, fresh_id};
use crate::lab::Failure;
use crate::model::User;
use crate::support::net::Call;

/// What the placeholders stand for.
#[derive(Clone)]
pub struct Values<'a> {
    pub turn: Turn<'a>,
    pub token: String,
    pub session: String,
    pub conversation: String,
}

impl<'a> Values<'a> {
    pub fn new(spec: &Spec, turn: Turn<'a>) -> Result<Self, Failure> {
        if turn.user.email.is_none() && spec.uses("email") {
            return Err(Failure::NoEmail(turn.user.id.clone()));
        }
        let token = variable(spec, turn.user)?.map(token_in).transpose()?.unwrap_or_default();
        Ok(Self::with_token(turn, token))
    }

    /// With the name of the token's variable in place of the token.
    pub fn for_preview(spec: &Spec, turn: Turn<'a>) -> Result<Self, Failure> {
        let token = variable(spec, turn.user)?.map(|name| format!("${name}")).unwrap_or_default();
        let (session, conversation) = ("(session)".into(), "(conversation)".into());
        Ok(Self { turn, token, session, conversation })
    }

    pub fn with_token(turn: Turn<'a>, token: String) -> Self {
        let conversation = turn.conversation.unwrap_or_default().into();
        Self { turn, token, session: String::new(), conversation }
    }

    pub fn text(&self, template: &str) -> String {
        spec::fill(template, |name| self.get(name))
    }

    pub fn texts(&self, templates: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        templates.iter().map(|(name, value)| (name.clone(), self.text(value))).collect()
    }

    /// It is built as a value and then written as JSON, so nothing can break out of a text.
    pub fn json(&self, template: &Value) -> Value {
        with_texts(template, &|text| match text {
            "{{k}}" => self.turn.k.into(),
            "{{messages}}" => self.messages(),
            _ => self.text(text).into(),
        })
    }

    pub fn call(
        &self,
        spec: &Spec,
        url: &str,
        headers: &BTreeMap<String, String>,
        body: Option<&Value>,
    ) -> Call {
        let encoded = |name: &str| {
            let text: String =
                url::form_urlencoded::byte_serialize(self.get(name).as_bytes()).collect();
            text.replace('+', "%20")
        };
        let is_form = headers.values().any(|value| value.contains("x-www-form-urlencoded"));
        let body = body.map(|body| match self.json(body) {
            Value::Object(fields) if is_form => {
                let text =
                    |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
                let pairs = fields.iter().map(|(name, value)| (name, text(value)));
                url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
            }
            body => body.to_string(),
        });
        let (url, headers) = (spec::fill(url, encoded), self.texts(headers));
        Call { url, headers, body, has_token: spec.has_token(), method: None }
    }

    fn get(&self, placeholder: &str) -> String {
        match placeholder {
            "query" => self.turn.text.into(),
            "user" => self.turn.user.id.to_string(),
            "email" => self.turn.user.email.as_deref().unwrap_or_default().into(),
            "k" => self.turn.k.to_string(),
            "messages" => self.messages().to_string(),
            "conversation" => self.conversation.clone(),
            "session" => self.session.clone(),
            "uuid" => fresh_id(),
            _ => self.token.clone(),
        }
    }

    fn messages(&self) -> Value {
        let message = |role, content: &str| json!({"role": role, "content": content});
        let earlier = self.turn.earlier.iter();
        let earlier =
            earlier.flat_map(|(asked, said)| [message("user", asked), message("assistant", said)]);
        earlier.chain([message("user", self.turn.text)]).collect()
    }
}

/// One line, for a dry run.
pub fn shown(Call { url, headers, body, .. }: &Call) -> String {
    let mut parts = vec![format!("{} {url}", if body.is_some() { "POST" } else { "GET" })];
    parts
        .extend(headers.iter().map(|(name, value)| format!("{name}: {value}")).chain(body.clone()));
    parts.join(" | ")
}

/// The name and value of each variable that holds a token.
pub fn tokens(spec: &Spec) -> Vec<(String, String)> {
    let variables = spec.token.iter().chain(spec.tokens.values());
    variables.filter_map(|name| Some((name.clone(), token_in(name).ok()?))).collect()
}

pub fn token_in(variable: &String) -> Result<String, Failure> {
    let token = std::env::var(variable).map(|token| token.trim().to_owned()).unwrap_or_default();
    if token.is_empty() { Err(Failure::NoToken(variable.clone())) } else { Ok(token) }
}

fn variable<'a>(spec: &'a Spec, user: &User) -> Result<Option<&'a String>, Failure> {
    if spec.tokens.is_empty() {
        return Ok(spec.token.as_ref());
    }
    let own = spec.tokens.iter().find(|(name, _)| user.answers_to(name));
    own.map(|(_, variable)| Some(variable)).ok_or_else(|| Failure::NoAccount(user.id.clone()))
}
