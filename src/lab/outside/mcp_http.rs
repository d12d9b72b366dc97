//! Carries MCP's streamable HTTP over the one network client, so that its rules on tokens hold.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_core::stream::BoxStream;
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::Sse;
use ureq::http::{HeaderName, HeaderValue};

use super::body::Body;
use crate::support::Progress;
use crate::support::net::{Call, Client, NetError, Response};

const SESSION: &str = "mcp-session-id";

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<NetError>;

#[derive(Clone)]
pub struct Web {
    pub client: Arc<Client>,
    pub headers: BTreeMap<String, String>,
    pub has_token: bool,
    pub progress: Progress,
}

impl Web {
    async fn send(
        &self,
        mut call: Call,
        session: Option<&str>,
        more: Headers,
    ) -> Result<Response, Error> {
        (call.headers, call.has_token) = (self.headers.clone(), self.has_token);
        let more =
            more.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let own = [("accept", "application/json, text/event-stream")].into_iter();
        let all = own.chain(session.map(|session| (SESSION, session))).chain(more);
        call.headers.extend(all.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let Self { client, progress, .. } = self.clone();
        let sent = tokio::task::spawn_blocking(move || client.respond(&call, &progress));
        sent.await?.map_err(Error::Client)
    }
}

impl StreamableHttpClient for Web {
    type Error = NetError;

    /// A stream is read to its end, and only the response in it is passed on.
    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let body = Some(serde_json::to_string(&message)?);
        let call = Call { url: uri.to_string(), body, ..Call::default() };
        let response = self.send(call, session.as_deref(), headers).await?;
        if response.status == 404 && session.is_some() {
            return Err(Error::SessionExpired);
        }
        response.check().map_err(Error::Client)?;
        if !matches!(message, ClientJsonRpcMessage::Request(_)) {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        let events = Body::parse(String::from_utf8_lossy(&response.body).into_owned()).events;
        let mut events = events.into_iter().map(|event| event.data);
        let answer = events.find(|data| data.get("result").or(data.get("error")).is_some());
        let answer =
            answer.ok_or(Error::UnexpectedServerResponse("it is not an MCP reply".into()))?;
        let session = response.headers(SESSION).next().map(String::from);
        Ok(StreamableHttpPostResponse::Json(serde_json::from_value(answer)?, session))
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let call = Call { url: uri.to_string(), method: Some("DELETE"), ..Call::default() };
        self.send(call, Some(&session), headers).await.map(drop)
    }

    /// What a server sends unasked is no reply to a question.
    async fn get_stream(
        &self,
        _: Arc<str>,
        _: Option<Arc<str>>,
        _: Option<String>,
        _: Option<String>,
        _: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, SseError>>, Error> {
        Err(Error::ServerDoesNotSupportSse)
    }
}
