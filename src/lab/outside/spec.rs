//! The description of an HTTP target. It names the variables that hold tokens, never the tokens.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::model::Name;
use crate::support::net::{self, NetError};
use crate::support::versioned::Versioned;

const PLACEHOLDERS: [&str; 5] = ["query", "user", "email", "k", "token"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("a fixed pattern"));

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub format: u32,
    pub url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// With a body the request is a POST, and without one a GET.
    pub body: Option<Value>,
    /// The variable that holds the one token. The request must then say who is asking.
    pub token: Option<String>,
    /// For each user, the variable that holds their token.
    #[serde(default)]
    pub tokens: BTreeMap<Name, String>,
    pub reply: Pointers,
    pub whoami: Option<WhoAmI>,
    /// Its first group is the id or URL of an item.
    pub id_pattern: Option<String>,
    #[serde(default)]
    pub id_map: BTreeMap<Name, Name>,
    pub per_second: Option<f64>,
    /// Where a test instance takes new content.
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
    #[error("`whoami` and `load` must be at {0} too")]
    OtherOrigin(String),
    #[error("the pointer {0:?} must start with a slash, as in /hits/*/id")]
    Pointer(String),
    #[error("{:?} is not a placeholder; use {}", .0, PLACEHOLDERS.join(", "))]
    Placeholder(String),
    #[error("`id_pattern` is not valid: {0}")]
    Pattern(regex::Error),
    /// A rule that is broken, in words.
    #[error("{0}")]
    Rule(&'static str),
}

impl Versioned for Spec {
    const FORMAT: u32 = 1;
}

impl Spec {
    pub fn has_token(&self) -> bool {
        let signs_in = |name: &String| name.eq_ignore_ascii_case("authorization");
        self.token.is_some() || !self.tokens.is_empty() || self.headers.keys().any(signs_in)
    }

    /// Scheme, host and port: the only place that is ever contacted.
    pub fn origin(&self) -> String {
        Url::parse(&self.url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }

    pub fn check(&self) -> Result<(), SpecError> {
        self.check_addresses()?;
        self.check_templates()?;
        let Pointers { ids, text, scores, total, refused } = &self.reply;
        if ids.is_none() && text.is_none() {
            return Err(SpecError::Rule("`reply` needs a pointer to `ids` or to `text`"));
        }
        let pointers = [ids, text, scores, total, refused].into_iter().flatten();
        let mut pointers = pointers.chain(self.whoami.iter().map(|whoami| &whoami.pointer));
        if let Some(pointer) =
            pointers.find(|pointer| !pointer.is_empty() && !pointer.starts_with('/'))
        {
            return Err(SpecError::Pointer(pointer.clone()));
        }
        if self.per_second.is_some_and(|rate| rate.is_nan() || rate < 0.001) {
            return Err(SpecError::Rule("`per_second` must be at least 0.001"));
        }
        let is_variable = |name: &String| {
            !name.is_empty()
                && name.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == b'_')
        };
        if !self.token.iter().chain(self.tokens.values()).all(is_variable) {
            return Err(SpecError::Rule(
                "give the name of the environment variable that holds a token, such as ASSISTANT_TOKEN, and not the token",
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
        [&self.url]
            .into_iter()
            .chain(self.whoami.iter().map(|whoami| &whoami.url))
            .chain(&self.load)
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
        let body = self.body.as_ref().map(Value::to_string);
        let sent = || {
            self.headers
                .values()
                .chain(&body)
                .chain([&self.url])
                .flat_map(|text| placeholders(text))
        };
        let mut all = sent().chain(self.addresses().flat_map(|address| placeholders(address)));
        if let Some(name) = all.find(|name| !PLACEHOLDERS.contains(name)) {
            return Err(SpecError::Placeholder(name.into()));
        }
        let uses = |wanted| sent().any(|name| name == wanted);
        let has_tokens = self.token.is_some() || !self.tokens.is_empty();
        let mistakes = [
            (!uses("query"), "the request never holds {{query}}"),
            (self.token.is_some() && !self.tokens.is_empty(), "give `token` or `tokens`, not both"),
            (uses("token") && !has_tokens, "{{token}} needs `token` or `tokens`"),
            (has_tokens && !uses("token"), "no header holds {{token}}"),
            (
                self.tokens.is_empty() && !uses("user") && !uses("email"),
                "nothing says who is asking; give `tokens`, or send {{user}} or {{email}}",
            ),
        ];
        mistakes
            .into_iter()
            .find(|(is_made, _)| *is_made)
            .map_or(Ok(()), |(_, why)| Err(SpecError::Rule(why)))
    }
}

pub fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(template).map(|found| found.extract::<1>().1[0])
}

/// One pass, so that a value that looks like a placeholder stays as it is.
pub fn fill(template: &str, value: impl Fn(&str) -> String) -> String {
    PLACEHOLDER.replace_all(template, |found: &Captures| value(&found[1])).into_owned()
}
