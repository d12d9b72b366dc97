//! Calls a model at any OpenAI-compatible endpoint.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::prompt::Prompt;
use crate::support::{Cancelled, Progress};

pub const KEY_VARIABLE: &str = "SIGHTLINE_MODEL_KEY";

const ATTEMPTS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// How soon a cancellation is noticed.
const PULSE: Duration = Duration::from_millis(20);
const LONGEST_REPLY_BYTES: u64 = 1 << 20;
const LONGEST_REPLY_TOKENS: u32 = 400;

/// Has no `Debug`, so that the key cannot reach a log.
#[derive(Clone)]
pub struct Gateway {
    url: Url,
    small: String,
    large: String,
    key: Option<String>,
    timeout: Duration,
    agent: ureq::Agent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Small,
    Large,
}

pub struct Completion {
    pub text: String,
    /// Tool calls, as raw proposals for the gate.
    pub proposals: Vec<String>,
}

/// None repeats the server's words, which may hold the key or the prompt.
#[derive(Debug, thiserror::Error)]
pub enum GatewayError {
    #[error("the model's address must look like https://host/v1, with no user or password in it")]
    Address,
    #[error("{KEY_VARIABLE} is set, and would cross the network unencrypted; use https")]
    Unencrypted,
    #[error("cannot reach the model: {0}")]
    Unreachable(String),
    #[error("the model did not answer within {0:?}")]
    Timeout(Duration),
    #[error("the model's server refused the key (HTTP {0}); set {KEY_VARIABLE}")]
    Unauthorised(u16),
    #[error("the model's server redirects elsewhere (HTTP {0}); give its final address")]
    Redirect(u16),
    #[error("the model's server is busy or failing (HTTP {status}); try again later")]
    Busy { status: u16, retry_after: Option<Duration> },
    #[error("the model's server rejected the request (HTTP {0}); check the address and model name")]
    Rejected(u16),
    #[error(
        "the reply is not a chat completion; check that the address ends as in https://host/v1"
    )]
    Malformed,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Gateway {
    pub const DEFAULT_TIMEOUT_SECONDS: u64 = 60;

    /// Contacts nothing yet. Without a `large` model, the small one does everything.
    pub fn new(
        base: &str,
        small: &str,
        large: Option<&str>,
        timeout: Duration,
    ) -> Result<Self, GatewayError> {
        let mut url = Url::parse(base.trim()).map_err(|_| GatewayError::Address)?;
        if !matches!(url.scheme(), "http" | "https") || url.authority().contains('@') {
            return Err(GatewayError::Address);
        }
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{path}/chat/completions"));
        let (small, large) = (small.into(), large.unwrap_or(small).into());
        Ok(Self { url, small, large, key: None, timeout, agent: super::http::agent(timeout) })
    }

    pub fn with_key_from_environment(self) -> Result<Self, GatewayError> {
        match std::env::var(KEY_VARIABLE) {
            Ok(key) if !key.trim().is_empty() => self.with_key(key.trim()),
            _ => Ok(self),
        }
    }

    pub(super) fn with_key(self, key: &str) -> Result<Self, GatewayError> {
        let is_local = match self.url.host() {
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(url::Host::Domain("localhost")),
        };
        if self.url.scheme() == "http" && !is_local {
            return Err(GatewayError::Unencrypted);
        }
        Ok(Self { key: Some(key.into()), ..self })
    }

    pub fn model(&self, size: Size) -> &str {
        if size == Size::Small { &self.small } else { &self.large }
    }

    /// Tells apart gateways that may answer differently.
    pub(super) fn identity(&self) -> [String; 3] {
        [self.url.to_string(), self.small.clone(), self.large.clone()]
    }

    /// Tries again only when the server says that it is busy, and never sooner than it asks.
    pub(super) fn complete(
        &self,
        size: Size,
        prompt: &Prompt,
        progress: &Progress,
    ) -> Result<Completion, GatewayError> {
        progress.begin(format!("Asking {}", self.model(size)), 0)?;
        let body = json!({
            "model": self.model(size),
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "temperature": 0,
            "max_tokens": LONGEST_REPLY_TOKENS,
            "stream": false,
        });
        for attempt in 0..ATTEMPTS - 1 {
            let outcome = self.post_unless_cancelled(body.to_string(), progress);
            let Err(GatewayError::Busy { retry_after, .. }) = outcome else { return outcome };
            let wait = retry_after.unwrap_or(FIRST_BACKOFF * 2_u32.pow(attempt));
            if wait > self.timeout {
                return outcome;
            }
            let start = Instant::now();
            while start.elapsed() < wait {
                progress.check()?;
                std::thread::sleep(PULSE);
            }
        }
        self.post_unless_cancelled(body.to_string(), progress)
    }

    /// A blocked socket cannot be interrupted, so a cancelled call is left to run into its timeout.
    fn post_unless_cancelled(
        &self,
        body: String,
        progress: &Progress,
    ) -> Result<Completion, GatewayError> {
        let (gateway, (done, outcome)) = (self.clone(), mpsc::channel());
        std::thread::spawn(move || done.send(gateway.post(&body)).is_ok());
        loop {
            match outcome.recv_timeout(PULSE) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => progress.check()?,
                Err(RecvTimeoutError::Disconnected) => return Err(GatewayError::Malformed),
            }
        }
    }

    fn post(&self, body: &str) -> Result<Completion, GatewayError> {
        let failure = |error| match error {
            ureq::Error::Timeout(_) => GatewayError::Timeout(self.timeout),
            ureq::Error::BodyExceedsLimit(_) => GatewayError::Malformed,
            error => GatewayError::Unreachable(error.to_string()),
        };
        let mut request = self.agent.post(self.url.as_str()).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body).map_err(failure)?;
        match response.status().as_u16() {
            200..=299 => {}
            status @ 300..=399 => return Err(GatewayError::Redirect(status)),
            status @ (401 | 403) => return Err(GatewayError::Unauthorised(status)),
            status @ (429 | 500..) => {
                let asked =
                    response.headers().get("retry-after").and_then(|value| value.to_str().ok());
                return Err(GatewayError::Busy {
                    status,
                    retry_after: asked.and_then(retry_after),
                });
            }
            status => return Err(GatewayError::Rejected(status)),
        }
        let body = response.body_mut().with_config().limit(LONGEST_REPLY_BYTES).read_to_vec();
        parse(&body.map_err(failure)?).ok_or(GatewayError::Malformed)
    }
}

/// A number of seconds, or a date.
fn retry_after(header: &str) -> Option<Duration> {
    if let Ok(seconds) = header.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let then = jiff::fmt::rfc2822::parse(header).ok()?.timestamp();
    then.duration_since(jiff::Timestamp::now()).try_into().ok()
}

fn parse(body: &[u8]) -> Option<Completion> {
    #[derive(Deserialize)]
    struct Body {
        choices: Vec<Choice>,
    }
    #[derive(Deserialize)]
    struct Choice {
        message: Message,
    }
    #[derive(Deserialize)]
    struct Message {
        content: Option<String>,
        tool_calls: Option<Vec<Call>>,
    }
    #[derive(Deserialize)]
    struct Call {
        function: Function,
    }
    #[derive(Deserialize)]
    struct Function {
        arguments: String,
    }

    let message = serde_json::from_slice::<Body>(body).ok()?.choices.into_iter().next()?.message;
    let calls = message.tool_calls.into_iter().flatten().map(|call| call.function.arguments);
    let content = message.content.unwrap_or_default();
    // A model without tool calling writes its proposal as a line of the reply.
    let (written, prose): (Vec<_>, Vec<_>) =
        content.lines().partition(|line| line.trim_start().starts_with('{'));
    let proposals: Vec<_> = calls.chain(written.into_iter().map(String::from)).collect();
    let text = prose.join("\n");
    (!text.trim().is_empty() || !proposals.is_empty()).then_some(Completion { text, proposals })
}
