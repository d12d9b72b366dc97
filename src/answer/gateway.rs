//! Calls a model at any OpenAI-compatible endpoint.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::prompt::Prompt;
use crate::model::Name;
use crate::support::Progress;
use crate::support::net::{self, Call, Client, NetError};

pub const KEY_VARIABLE: &str = "SIGHTLINE_MODEL_KEY";

const LONGEST_REPLY_BYTES: u64 = 1 << 20;
const LONGEST_REPLY_TOKENS: u32 = 400;

/// Writes the answer in place of the built-in answerer, and may propose tool calls.
pub trait Answerer {
    /// Tells apart answerers that may answer differently.
    fn identity(&self) -> String;

    fn complete(
        &self,
        size: Size,
        prompt: &Prompt,
        progress: &Progress,
    ) -> Result<Completion, GatewayError>;
}

/// Where a model is. Without a `large` one, the small one does everything.
#[derive(Clone, PartialEq)]
pub struct Endpoint {
    pub address: String,
    pub small: String,
    pub large: Option<String>,
    pub timeout: Duration,
}

/// Has no `Debug`, so that the key cannot reach a log.
pub struct Gateway {
    endpoint: Endpoint,
    /// Without its body.
    call: Call,
    client: Client,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Small,
    Large,
}

pub struct Completion {
    pub model: Name,
    pub text: String,
    /// Tool calls, as raw proposals for the gate.
    pub proposals: Vec<String>,
}

/// None repeats the server's words, which may hold the key or the prompt.
#[derive(Debug, thiserror::Error)]
pub enum GatewayError {
    #[error("cannot ask the model: {}{}", .0, remedy(.0))]
    Net(NetError),
    #[error(
        "the reply is not a chat completion; check that the address ends as in https://host/v1"
    )]
    Malformed,
}

impl From<NetError> for GatewayError {
    fn from(error: NetError) -> Self {
        Self::Net(error)
    }
}

fn remedy(error: &NetError) -> String {
    match error {
        NetError::Unauthorised(_) => format!("; set {KEY_VARIABLE}"),
        NetError::Unencrypted => format!(", or unset {KEY_VARIABLE}"),
        NetError::Rejected(_) => "; check the address and model name".into(),
        _ => String::new(),
    }
}

impl Gateway {
    pub const DEFAULT_TIMEOUT_SECONDS: u64 = 60;

    /// Contacts nothing yet.
    pub fn new(endpoint: &Endpoint, key: Option<&str>) -> Result<Self, GatewayError> {
        let mut url = net::address(endpoint.address.trim())?;
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{path}/chat/completions"));
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        if key.is_some() {
            net::check_fit_for_token(&url)?;
        }
        let headers = key.iter().map(|key| ("Authorization".into(), format!("Bearer {key}")));
        let call = Call {
            url: url.into(),
            headers: headers.collect(),
            body: None,
            has_token: key.is_some(),
        };
        let client = Client::new(endpoint.timeout, LONGEST_REPLY_BYTES);
        Ok(Self { endpoint: endpoint.clone(), call, client })
    }
}

impl Answerer for Gateway {
    fn identity(&self) -> String {
        json!([self.call.url, self.endpoint.small, self.endpoint.large]).to_string()
    }

    fn complete(
        &self,
        size: Size,
        prompt: &Prompt,
        progress: &Progress,
    ) -> Result<Completion, GatewayError> {
        let Endpoint { small, large, .. } = &self.endpoint;
        let model = large.as_ref().filter(|_| size == Size::Large).unwrap_or(small);
        progress.begin(format!("Asking {model}"), 0).map_err(NetError::from)?;
        let body = json!({
            "model": model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "temperature": 0,
            "max_tokens": LONGEST_REPLY_TOKENS,
            "stream": false,
        });
        let call = Call { body: Some(body.to_string()), ..self.call.clone() };
        parse(model.into(), &self.client.fetch(&call, progress)?).ok_or(GatewayError::Malformed)
    }
}

fn parse(model: Name, body: &[u8]) -> Option<Completion> {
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
    (!text.trim().is_empty() || !proposals.is_empty()).then_some(Completion {
        model,
        text,
        proposals,
    })
}
