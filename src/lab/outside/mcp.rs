//! Calls one tool of an MCP server, over its standard input or over streamable HTTP.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::CallToolRequestParams;
use rmcp::service::{RoleClient, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ServiceError, ServiceExt};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::runtime::Runtime;

use super::body::{Body, Event};
use super::mcp_http::Web;
use super::spec::Spec;
use super::template::Values;
use super::wire::{RawReply, Transport, Turn, fresh_id, lock, shell};
use super::{gather, mapping};
use crate::answer::gateway::content_text;
use crate::lab::Failure;
use crate::model::{Name, User};
use crate::support::Progress;
use crate::support::net::Client;
use crate::support::text::plain_line;

const TICK: Duration = Duration::from_millis(20);
/// No more servers than this are kept running.
const MOST_SESSIONS: usize = 16;

pub struct Mcp {
    /// Completed.
    spec: Spec,
    timeout: Duration,
    client: Arc<Client>,
    /// By user, where the connection says who is asking. A server that failed is not started again.
    sessions: Mutex<FxHashMap<Name, Result<Arc<Session>, Failure>>>,
    /// What was last loaded. Each process may have a store of its own, so each is sent it.
    content: Mutex<Option<Arc<Value>>>,
    runtime: Runtime,
}

struct Session {
    service: RunningService<RoleClient, ()>,
    holds: Mutex<Option<Arc<Value>>>,
    _child: Option<tokio::process::Child>,
}

impl Transport for Mcp {
    fn name(&self) -> String {
        if self.spec.command.is_some() { "the MCP server".into() } else { self.spec.origin() }
    }

    fn keeps_conversations(&self) -> bool {
        self.spec.uses("conversation")
    }

    fn preview(&self, turn: Turn, _: bool, _: bool) -> Result<Vec<String>, Failure> {
        let arguments = self.arguments(&Values::for_preview(&self.spec, turn)?);
        Ok(vec![format!("as {}: call {} with {arguments}", turn.user.id, self.tool())])
    }

    fn send(&self, turn: Turn, progress: &Progress) -> Result<Body, Failure> {
        let mut values = Values::new(&self.spec, turn)?;
        if turn.conversation.is_none() {
            values.conversation = fresh_id();
        }
        let session = self.session(&values, progress)?;
        if self.spec.command.is_some() {
            self.bring_up_to_date(&session, progress)?;
        }
        self.call(&session, self.tool(), self.arguments(&values), progress)
    }

    fn read(&self, body: &Body) -> Result<RawReply, Failure> {
        let blocks = body.at("/content/*/text").into_iter().flatten().filter_map(content_text);
        let text = Some(Vec::from_iter(blocks).join("\n"));
        mapping::by_pointers(&self.spec.reply, body, RawReply { text, ..RawReply::default() })
    }

    fn load(&self, content: String, user: &User, progress: &Progress) -> Result<(), Failure> {
        *lock(&self.content) =
            Some(Arc::new(serde_json::from_str(&content).map_err(Failure::engine)?));
        let session = self.session(&Values::new(&self.spec, Turn::of(user))?, progress)?;
        self.bring_up_to_date(&session, progress)
    }
}

impl Mcp {
    pub fn new(spec: Spec, client: Client, timeout: Duration) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (sessions, content) = Default::default();
        Ok(Self { spec, timeout, client: Arc::new(client), sessions, content, runtime })
    }

    fn tool(&self) -> &str {
        self.spec.tool.as_deref().unwrap_or_default()
    }

    fn arguments(&self, values: &Values) -> Value {
        values.json(self.spec.arguments.as_ref().unwrap_or(&Value::Null))
    }

    fn bring_up_to_date(&self, session: &Session, progress: &Progress) -> Result<(), Failure> {
        let (content, mut holds) = (lock(&self.content).clone(), lock(&session.holds));
        let is_new = |it: &Arc<Value>| !holds.as_ref().is_some_and(|held| Arc::ptr_eq(held, it));
        let Some(content) = content.filter(is_new) else { return Ok(()) };
        let tool = self.spec.load.as_deref().unwrap_or_default();
        gather::check(&self.call(session, tool, (*content).clone(), progress)?)?;
        *holds = Some(content);
        Ok(())
    }

    /// The result, and then what it holds as structured content or as JSON in its text.
    fn call(
        &self,
        session: &Session,
        tool: &str,
        arguments: Value,
        progress: &Progress,
    ) -> Result<Body, Failure> {
        if self.spec.command.is_some() {
            self.client.allowance.take().map_err(|_| Failure::Spent)?;
        }
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = match self.wait(session.service.call_tool(request), progress)? {
            Ok(result) => serde_json::to_value(result).map_err(Failure::engine)?,
            Err(ServiceError::McpError(error)) => json!({"error": error}),
            Err(error) => return Err(self.broken(&error)),
        };
        let blocks = result["content"].as_array().into_iter().flatten();
        let in_text =
            blocks.filter_map(|block| serde_json::from_str::<Value>(block["text"].as_str()?).ok());
        let inner = match result.get("structuredContent") {
            Some(structured) => vec![structured.clone()],
            None => in_text.filter(|it| it.is_object() || it.is_array()).collect(),
        };
        let raw = result.to_string();
        let events =
            [result].into_iter().chain(inner).map(|data| Event { name: String::new(), data });
        Ok(Body { raw, events: events.collect(), is_stream: false })
    }

    fn session(&self, values: &Values, progress: &Progress) -> Result<Arc<Session>, Failure> {
        let (env, headers) = (values.texts(&self.spec.env), values.texts(&self.spec.headers));
        let is_personal = self.spec.connects_as_user();
        let key = if is_personal { values.turn.user.id.clone() } else { Name::default() };
        let mut sessions = lock(&self.sessions);
        if let Some(known) = sessions.get(&key) {
            return known.clone();
        }
        if sessions.len() >= MOST_SESSIONS {
            self.close(sessions.drain().flat_map(|(_, session)| session));
        }
        let connect = async {
            let Some(command) = &self.spec.command else {
                let (client, has_token) = (self.client.clone(), self.spec.has_token());
                let web = Web { client, headers, has_token, progress: progress.clone() };
                let config = StreamableHttpClientTransportConfig::with_uri(self.spec.url.as_str());
                let service =
                    ().serve(StreamableHttpClientTransport::with_client(web, config)).await;
                return Ok((service.map_err(|error| self.broken(&error))?, None));
            };
            let mut command = tokio::process::Command::from(shell(command));
            command.envs(env).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = command.kill_on_drop(true).spawn()?;
            let pipes = (child.stdout.take(), child.stdin.take(), child.stderr.take());
            let (Some(stdout), Some(stdin), Some(stderr)) = pipes else {
                return Err(Failure::from(io::Error::from(io::ErrorKind::BrokenPipe)));
            };
            tokio::spawn(async move {
                let mut lines = BufReader::new(stderr).lines();
                while let Ok(Some(line)) = lines.next_line().await {
                    let _ = writeln!(io::stderr(), "target: {}", plain_line(&line));
                }
            });
            let service = ().serve((stdout, stdin)).await.map_err(|error| self.broken(&error))?;
            Ok((service, Some(child)))
        };
        let session = self.wait(connect, progress).and_then(|connected| connected);
        let session = session.map(|(service, child)| {
            Arc::new(Session { service, holds: Mutex::default(), _child: child })
        });
        sessions.insert(key, session.clone());
        session
    }

    fn broken(&self, error: &dyn std::error::Error) -> Failure {
        if self.client.allowance.was_exceeded() {
            return Failure::Spent;
        }
        // The library's message names its own types, in brackets.
        let message = error.to_string();
        let cause = message.rsplit_once("Client error: ").map_or(&*message, |(_, cause)| cause);
        Failure::Malformed(format!("{}: {cause}", self.name()))
    }

    fn wait<T>(&self, work: impl Future<Output = T>, progress: &Progress) -> Result<T, Failure> {
        let start = Instant::now();
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            while start.elapsed() < self.timeout {
                progress.check()?;
                if let Ok(done) = tokio::time::timeout(TICK, &mut work).await {
                    return Ok(done);
                }
            }
            Err(Failure::Late(self.timeout, ""))
        })
    }

    /// A server that runs as a process is asked to end by the closing of its input.
    fn close(&self, sessions: impl Iterator<Item = Arc<Session>>) {
        self.runtime.block_on(async {
            for mut session in sessions.filter_map(Arc::into_inner) {
                let _ = session.service.close_with_timeout(Duration::from_secs(1)).await;
            }
        });
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let sessions = std::mem::take(&mut *lock(&self.sessions));
        self.close(sessions.into_values().flatten());
    }
}
