//! A model at any OpenAI-compatible embeddings endpoint.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::embedder::Embedder;
use super::error::EmbedError;
use super::similarity::is_zero;
use crate::support::Progress;
use crate::support::net::{Call, Client};

/// A server on a small computer may first have to load its model.
const TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_REPLY: u64 = 32 << 20;

/// Has no `Debug`, so that the key cannot reach a log.
pub struct RemoteModel {
    model: String,
    /// Without its body.
    call: Call,
    client: Client,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl RemoteModel {
    /// Contacts nothing yet.
    pub fn new(address: &str, model: &str, key: Option<&str>) -> Result<Self, EmbedError> {
        let call = Call::to_openai(address, "/embeddings", key)?;
        Ok(Self { model: model.trim().into(), call, client: Client::new(TIMEOUT, LONGEST_REPLY) })
    }
}

impl Embedder for RemoteModel {
    fn identity(&self) -> String {
        json!([self.call.url, self.model]).to_string()
    }

    fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vec<f32>>, EmbedError> {
        let body = json!({"model": self.model, "input": texts, "encoding_format": "float"});
        let call = Call { body: Some(body.to_string()), ..self.call.clone() };
        let Reply { mut data } = serde_json::from_slice(&self.client.fetch(&call, progress)?)
            .map_err(|_| EmbedError::Malformed)?;
        data.sort_by_key(|row| row.index);
        let is_in_place = |(at, row): (usize, &Row)| row.index.is_none_or(|index| index == at);
        if data.len() != texts.len() || !data.iter().enumerate().all(is_in_place) {
            return Err(EmbedError::Malformed);
        }
        // A failing server may send these, and they are near to nothing.
        if data.iter().any(|row| !row.embedding.is_empty() && is_zero(&row.embedding)) {
            return Err(EmbedError::Zeros);
        }
        Ok(data.into_iter().map(|row| row.embedding).collect())
    }

    fn is_remote(&self) -> bool {
        true
    }
}
