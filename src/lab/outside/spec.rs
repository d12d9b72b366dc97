//! The description of a target. It names the variables that hold tokens, never the tokens.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::body::split_pointer;
use crate::model::Name;
use crate::support::net::{self, NetError};
use crate::support::versioned::Versioned;

const PLACEHOLDERS: [&str; 9] =
    ["query", "messages", "user", "email", "k", "token", "session", "conversation", "uuid"];
/// More requests at once than this is a load test.
const MOST_AT_ONCE: usize = 64;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("a fixed pattern"));

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(default = "first_format")]
    pub format: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: Kind,
    #[serde(default)]
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Starts an MCP server, in place of `url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// For `command`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// Sent once for each user. It gives `{{session}}` and cookies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign_in: Option<Preliminary>,
    /// Sent before each conversation. It gives `{{conversation}}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_conversation: Option<Preliminary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<usize>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// With a body the request is a POST, and without one a GET.
    pub body: Option<Value>,
    /// The variable that holds the one token. The request must then say who is asking.
    pub token: Option<String>,
    /// For each user, the variable that holds their token.
    #[serde(default)]
    pub tokens: BTreeMap<Name, String>,
    #[serde(default)]
    pub reply: Pointers,
    pub whoami: Option<WhoAmI>,
    /// Its first group is the id or URL of an item.
    pub id_pattern: Option<String>,
    #[serde(default)]
    pub id_map: BTreeMap<Name, Name>,
    pub per_second: Option<f64>,
    /// Where a test instance takes new content: an address, or for MCP a tool.
    pub load: Option<String>,
    /// A token may go over plain HTTP to another computer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_http: bool,
}

/// JSON pointers, in which `*` stands for every element of an array.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pointers {
    pub ids: Option<String>,
    pub text: Option<String>,
    pub scores: Option<String>,
    pub total: Option<String>,
    pub refused: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<String>,
    /// To the id that the system gives a conversation, where it chooses them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Http,
    Openai,
    Mcp,
}

/// A request that comes before a question.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preliminary {
    pub url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub body: Option<Value>,
    /// To what it gives.
    pub pointer: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WhoAmI {
    pub url: String,
    /// To the user's id, e-mail address or alias.
    pub pointer: String,
}

/// What is wrong with the description of a target.
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error(transparent)]
    Address(NetError),
    #[error("{0}, or say `allow_http: true` in the target file")]
    Unencrypted(NetError),
    #[error("every other address must be at {0} too")]
    OtherOrigin(String),
    #[error("the pointer {0:?} must start with a slash, as in /hits/*/id")]
    Pointer(String),
    #[error("{:?} is not a placeholder; use {}", .0, PLACEHOLDERS.join(", "))]
    Placeholder(String),
    #[error("`id_pattern` is not valid: {0}")]
    Pattern(regex::Error),
    #[error("cannot start an MCP client: {0}")]
    Runtime(#[from] std::io::Error),
    /// A rule that is broken, in words.
    #[error("{0}")]
    Rule(&'static str),
}

impl Versioned for Spec {
    const FORMAT: u32 = 1;
}

fn first_format() -> u32 {
    1
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Spec {
    /// With what its kind leaves unsaid filled in.
    pub(super) fn completed(&self) -> Self {
        let mut spec = self.clone();
        match self.kind {
            Kind::Http => return spec,
            Kind::Openai => {
                if let Value::Object(body) = spec.body.get_or_insert_with(|| json!({})) {
                    body.entry("model").or_insert_with(|| json!(self.model));
                    body.entry("messages").or_insert_with(|| json!("{{messages}}"));
                }
            }
            Kind::Mcp => drop(spec.arguments.get_or_insert_with(|| json!({"query": "{{query}}"}))),
        }
        let has_tokens = self.token.is_some() || !self.tokens.is_empty();
        if has_tokens && !self.uses("token") && self.command.is_none() {
            spec.headers.entry("Authorization".into()).or_insert("Bearer {{token}}".into());
        }
        spec
    }

    /// What decides the replies. Journals hold a digest of it.
    pub(super) fn identity(&self) -> String {
        let Self { url, headers, body, token, tokens, reply, .. } = self;
        let Pointers { ids, text, scores, total, refused, tool_calls, .. } = reply;
        let request = json!([url, headers, body, token, tokens, ids, text, scores, total, refused]);
        let rest =
            json!([self.model, self.command, self.tool, self.arguments, self.sign_in, tool_calls]);
        let is_given = rest.as_array().is_some_and(|rest| !rest.iter().all(Value::is_null));
        if is_given { json!([request, rest, self.env]) } else { request }.to_string()
    }

    pub(super) fn uses(&self, placeholder: &str) -> bool {
        self.templates().iter().any(|text| placeholders(text).any(|name| name == placeholder))
    }

    /// Whether an MCP connection is one user's, or is shared and told who asks in each call.
    pub(super) fn connects_as_user(&self) -> bool {
        let mut names =
            self.headers.values().chain(self.env.values()).flat_map(|it| placeholders(it));
        names.any(|name| {
            matches!(name, "user" | "email") || name == "token" && !self.tokens.is_empty()
        })
    }

    fn steps(&self) -> impl Iterator<Item = &Preliminary> {
        self.sign_in.iter().chain(&self.new_conversation)
    }

    /// Whatever is sent on the way to a reply.
    fn templates(&self) -> Vec<String> {
        let steps = self.steps().flat_map(|step| step.headers.values().chain([&step.url]));
        let texts = self.headers.values().chain(self.env.values()).chain([&self.url]).chain(steps);
        let bodies =
            self.body.iter().chain(&self.arguments).chain(self.steps().flat_map(|it| &it.body));
        texts.cloned().chain(bodies.map(Value::to_string)).collect()
    }

    pub fn has_token(&self) -> bool {
        let signs_in = |name: &String| name.eq_ignore_ascii_case("authorization");
        self.token.is_some()
            || !self.tokens.is_empty()
            || self.sign_in.is_some()
            || self.headers.keys().any(signs_in)
    }

    /// Scheme, host and port: the only place that is ever contacted.
    pub fn origin(&self) -> String {
        Url::parse(&self.url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }

    pub fn check(&self) -> Result<(), SpecError> {
        self.check_request()?;
        if self.kind == Kind::Http && self.reply.ids.is_none() && self.reply.text.is_none() {
            return Err(SpecError::Rule(
                "`reply` needs a pointer to `ids` or to `text`; testing the connection suggests them",
            ));
        }
        Ok(())
    }

    /// All but whether its replies can be read.
    pub fn check_request(&self) -> Result<(), SpecError> {
        self.check_kind()?;
        let completed = self.completed();
        completed.check_addresses()?;
        completed.check_templates()?;
        let Pointers { ids, text, scores, total, refused, tool_calls, conversation } = &self.reply;
        let pointers = [ids, text, scores, total, refused, tool_calls, conversation];
        let pointers = pointers.into_iter().chain(self.steps().map(|step| &step.pointer)).flatten();
        let mut pointers = pointers.chain(self.whoami.iter().map(|whoami| &whoami.pointer));
        let is_valid = |pointer: &str| pointer.is_empty() || pointer.starts_with('/');
        if let Some(pointer) = pointers.find(|pointer| !is_valid(split_pointer(pointer).1)) {
            return Err(SpecError::Pointer(pointer.clone()));
        }
        if self.per_second.is_some_and(|rate| rate.is_nan() || rate < 0.001) {
            return Err(SpecError::Rule("`per_second` must be at least 0.001"));
        }
        if self.concurrency.is_some_and(|many| !(1..=MOST_AT_ONCE).contains(&many)) {
            return Err(SpecError::Rule("`concurrency` must be from 1 to 64"));
        }
        let is_variable = |name: &String| {
            !name.is_empty()
                && name.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == b'_')
        };
        if !self.token.iter().chain(self.tokens.values()).all(is_variable) {
            return Err(SpecError::Rule(
                "give the name of the environment variable that holds a token, such as ASSISTANT_TOKEN, and not the token; a name has only capitals, digits and _",
            ));
        }
        self.id_regex().map(drop)
    }

    pub(super) fn id_regex(&self) -> Result<Option<Regex>, SpecError> {
        match self.id_pattern.as_deref().map(Regex::new).transpose() {
            Ok(Some(regex)) if regex.captures_len() < 2 => {
                Err(SpecError::Rule("`id_pattern` needs a group in parentheses around the id"))
            }
            compiled => compiled.map_err(SpecError::Pattern),
        }
    }

    fn addresses(&self) -> impl Iterator<Item = &String> {
        let own = [&self.url].into_iter().filter(|_| self.command.is_none());
        own.chain(self.whoami.iter().map(|whoami| &whoami.url))
            .chain(self.steps().map(|step| &step.url))
            .chain(self.load.iter().filter(|_| self.kind != Kind::Mcp))
    }

    fn check_kind(&self) -> Result<(), SpecError> {
        let (is_mcp, is_openai) = (self.kind == Kind::Mcp, self.kind == Kind::Openai);
        let for_mcp = self.command.is_some() || self.tool.is_some() || self.arguments.is_some();
        let for_http =
            self.body.is_some() || self.whoami.is_some() || self.steps().next().is_some();
        let is_object = |value: &Option<Value>| value.as_ref().is_none_or(Value::is_object);
        first_of([
            (for_mcp && !is_mcp, "`command`, `tool` and `arguments` need `kind: mcp`"),
            (self.model.is_some() && !is_openai, "`model` needs `kind: openai`"),
            (
                self.url.is_empty() && self.command.is_none(),
                "give the `url`, or for MCP a `command`",
            ),
            (!self.url.is_empty() && self.command.is_some(), "give `url` or `command`, not both"),
            (is_openai && self.model.is_none(), "`kind: openai` needs a `model`"),
            (is_openai && !is_object(&self.body), "`body` must hold fields to add to the request"),
            (is_mcp && self.tool.is_none(), "`kind: mcp` needs the `tool` to call"),
            (
                is_mcp && for_http,
                "`body`, `whoami`, `sign_in` and `new_conversation` are not for MCP",
            ),
            (!is_object(&self.arguments), "`arguments` must be names and values"),
            (!self.env.is_empty() && self.command.is_none(), "`env` needs a `command`"),
            (
                self.command.iter().any(|command| placeholders(command).next().is_some()),
                "a shell would read what is filled into `command`; put placeholders in `env`",
            ),
        ])
    }

    fn check_addresses(&self) -> Result<(), SpecError> {
        for address in self.addresses() {
            let url = net::address(address).map_err(SpecError::Address)?;
            if self.has_token() && !self.allow_http {
                net::check_fit_for_token(&url).map_err(SpecError::Unencrypted)?;
            }
            if url.origin().ascii_serialization() != self.origin() {
                return Err(SpecError::OtherOrigin(self.origin()));
            }
            if placeholders(address).any(|name| name == "token") {
                return Err(SpecError::Rule(
                    "a token in an address ends up in logs; put it in a header",
                ));
            }
        }
        Ok(())
    }

    fn check_templates(&self) -> Result<(), SpecError> {
        let templates = self.templates();
        let mut all = templates.iter().chain(self.addresses()).flat_map(|text| placeholders(text));
        if let Some(name) = all.find(|name| !PLACEHOLDERS.contains(name)) {
            return Err(SpecError::Placeholder(name.into()));
        }
        let uses = |wanted| self.uses(wanted);
        let has_tokens = self.token.is_some() || !self.tokens.is_empty();
        let gives_session = self.sign_in.iter().any(|step| step.pointer.is_some());
        first_of([
            (uses("session") && !gives_session, "{{session}} needs `sign_in`, with a `pointer`"),
            (!uses("query") && !uses("messages"), "the request never holds {{query}}"),
            (self.token.is_some() && !self.tokens.is_empty(), "give `token` or `tokens`, not both"),
            (uses("token") && !has_tokens, "{{token}} needs `token` or `tokens`"),
            (
                has_tokens && !uses("token"),
                "no header holds {{token}}; for an MCP command, put it in `env`",
            ),
            (
                self.tokens.is_empty() && !uses("user") && !uses("email"),
                "nothing says who is asking; give `tokens`, or send {{user}} or {{email}}",
            ),
        ])
    }
}

fn first_of<const N: usize>(mistakes: [(bool, &'static str); N]) -> Result<(), SpecError> {
    let made = mistakes.into_iter().find(|(is_made, _)| *is_made);
    made.map_or(Ok(()), |(_, why)| Err(SpecError::Rule(why)))
}

pub fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(template).map(|found| found.extract::<1>().1[0])
}

/// One pass, so that a value that looks like a placeholder stays as it is.
pub fn fill(template: &str, value: impl Fn(&str) -> String) -> String {
    PLACEHOLDER.replace_all(template, |found: &Captures| value(&found[1])).into_owned()
}
