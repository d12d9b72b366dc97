//! Calls a model at any OpenAI-compatible endpoint.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};

use super::prompt::Prompt;
use crate::model::Name;
use crate::support::Progress;
use crate::support::net::{Call, Client, NetError};

pub const KEY_VARIABLE: &str = "SIGHTLINE_MODEL_KEY";

const LONGEST_REPLY_BYTES: u64 = 1 << 20;
const LONGEST_REPLY_TOKENS: u32 = 400;
/// A reasoning model spends tokens before it writes any.
const LONGEST_REASONED_TOKENS: u32 = 4000;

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
    /// It has rejected `temperature` and `max_tokens`, as a reasoning model does.
    reasons: AtomicBool,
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
    pub ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// The model ran out of tokens.
    Cut,
    /// The model declined. The text is its reason, if it gave one.
    Refused,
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
    #[error("the model reached its length limit before it wrote an answer")]
    OutOfTokens,
    #[error("the model's server reports an error in place of an answer; see its log")]
    Reported,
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
        let call = Call::to_openai(&endpoint.address, "/chat/completions", key)?;
        let client = Client::new(endpoint.timeout, LONGEST_REPLY_BYTES);
        Ok(Self { endpoint: endpoint.clone(), call, client, reasons: false.into() })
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
        let ask = |reasons: bool| {
            let mut body = json!({
                "model": model,
                "messages": [
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                "stream": false,
            });
            if reasons {
                body["max_completion_tokens"] = LONGEST_REASONED_TOKENS.into();
            } else {
                (body["temperature"], body["max_tokens"]) = (0.into(), LONGEST_REPLY_TOKENS.into());
            }
            let call = Call { body: Some(body.to_string()), ..self.call.clone() };
            parse(model.into(), &self.client.fetch(&call, progress)?)
        };
        let reasons = self.reasons.load(Relaxed);
        match ask(reasons) {
            Err(GatewayError::Net(NetError::Rejected(400 | 422)) | GatewayError::OutOfTokens)
                if !reasons =>
            {
                ask(true).inspect(|_| self.reasons.store(true, Relaxed))
            }
            first => first,
        }
    }
}

/// The words of a message's `content`, which is a text or a list of parts.
pub fn content_text(content: &Value) -> Option<String> {
    let Value::Array(parts) = content else { return content.as_str().map(String::from) };
    let spoken =
        parts.iter().filter(|part| part["type"] != "thinking" && part["type"] != "reasoning");
    Some(
        spoken
            .filter_map(|part| part.as_str().or(part["text"].as_str()).or(part["refusal"].as_str()))
            .collect(),
    )
}

fn parse(model: Name, body: &[u8]) -> Result<Completion, GatewayError> {
    let body: Value = serde_json::from_slice(body).map_err(|_| GatewayError::Malformed)?;
    let (message, finish) = (&body["choices"][0]["message"], &body["choices"][0]["finish_reason"]);
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let content = refusal.map(String::from).or_else(|| content_text(&message["content"]));
    let ending = match finish.as_str() {
        _ if refusal.is_some() || message["content"][0]["type"] == "refusal" => Ending::Refused,
        Some("content_filter") => Ending::Refused,
        Some("length") => Ending::Cut,
        _ => Ending::Whole,
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten();
    let calls = calls.map(|call| &call["function"]["arguments"]);
    let calls = calls.map(|it| it.as_str().map_or_else(|| it.to_string(), String::from));
    let content = content.unwrap_or_default();
    // A model without tool calling writes its proposal as a line of the reply.
    let (written, prose): (Vec<_>, Vec<_>) =
        content.lines().partition(|line| line.trim_start().starts_with('{'));
    let proposals: Vec<_> = calls.chain(written.into_iter().map(String::from)).collect();
    let text = prose.join("\n");
    match ending {
        _ if !text.trim().is_empty() || !proposals.is_empty() => {}
        Ending::Refused => {}
        Ending::Cut => return Err(GatewayError::OutOfTokens),
        Ending::Whole if !body["error"].is_null() => return Err(GatewayError::Reported),
        Ending::Whole => return Err(GatewayError::Malformed),
    }
    Ok(Completion { model, text, proposals, ending })
}
