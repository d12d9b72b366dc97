//! One request, signed and tried until it is answered. Throttling pauses every request.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::error::FetchError;
use crate::support::Progress;
use crate::support::net::{self, Call, Client, NetError, Response};

const TIMEOUT: Duration = Duration::from_secs(180);
const LONGEST_REPLY: u64 = 256 << 20;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A server that asks for a longer wait stops the fetch.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const MOST_FAILURES: u32 = 6;
const MOST_THROTTLES: u32 = 20;
const LONGEST_MESSAGE: usize = 300;

pub struct HttpSession {
    pub progress: Progress,
    client: Client,
    requests: AtomicUsize,
    has_reached_server: AtomicBool,
    log: Mutex<Option<File>>,
}

/// Who asks, and of which host. Its headers go to no other.
pub struct Caller {
    /// With no slash at its end.
    pub base: String,
    headers: BTreeMap<String, String>,
    secret_headers: BTreeMap<String, String>,
    issue: Option<Box<Issue>>,
    pass: Mutex<Option<Pass>>,
}

type Issue = dyn Fn(&HttpSession) -> Result<Pass, FetchError> + Send + Sync;

/// A header that works for a while.
#[derive(Clone)]
pub struct Pass {
    pub header: &'static str,
    pub value: String,
    /// By the wall clock, which goes on while the computer sleeps.
    pub until: SystemTime,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Caller {
    pub fn new(base: impl Into<String>) -> Self {
        let (headers, secret_headers, issue, pass) = Default::default();
        Self { base: base.into(), headers, secret_headers, issue, pass }
            .header("Accept", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    pub fn secret_header(mut self, name: &str, value: String) -> Self {
        self.secret_headers.insert(name.into(), value);
        self
    }

    /// `issue` is called for the first request, and whenever its pass has run out.
    pub fn renewing(
        self,
        issue: impl Fn(&HttpSession) -> Result<Pass, FetchError> + Send + Sync + 'static,
    ) -> Self {
        Self { issue: Some(Box::new(issue)), ..self }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    pub fn pass(&self, session: &HttpSession) -> Result<Option<Pass>, FetchError> {
        let Some(issue) = &self.issue else { return Ok(None) };
        let mut pass = locked(&self.pass);
        if pass.as_ref().is_none_or(|pass| pass.until <= SystemTime::now()) {
            *pass = Some(issue(session)?);
        }
        Ok(pass.clone())
    }
}

impl HttpSession {
    pub fn new(progress: &Progress) -> Self {
        let (requests, has_reached_server, log) = Default::default();
        let client = Client::new(TIMEOUT, LONGEST_REPLY);
        Self { progress: progress.clone(), client, requests, has_reached_server, log }
    }

    pub fn log_to(&self, file: File) {
        *locked(&self.log) = Some(file);
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Relaxed)
    }

    /// Counts a request, and notes it in the log.
    pub fn record(&self, method: &str, url: &str, status: Option<u32>) -> Result<(), FetchError> {
        self.requests.fetch_add(1, Relaxed);
        let time = jiff::Timestamp::now().to_string();
        let line = json!({"time": time, "method": method, "url": url, "status": status});
        let mut log = locked(&self.log);
        Ok(log.as_mut().map_or(Ok(()), |log| log.write_all(format!("{line}\n").as_bytes()))?)
    }

    /// A reply that is not saved.
    pub fn get(&self, caller: &Caller, path: &str) -> Result<Value, FetchError> {
        let call = Call { url: caller.url(path), ..Call::default() };
        json_of(&self.send(caller, call)?)
    }

    /// Tries each path, and gives what the refused ones need.
    pub fn lacking(
        &self,
        caller: &Caller,
        probes: &[(&str, &str)],
    ) -> Result<Vec<String>, FetchError> {
        let mut lacks = Vec::new();
        for (path, need) in probes {
            match self.get(caller, path) {
                Err(FetchError::Answered { status: 401 | 403, said }) if said.is_empty() => {
                    lacks.push((*need).into());
                }
                Err(FetchError::Answered { status: 401 | 403, said }) => {
                    lacks.push(format!("{need} ({said})"));
                }
                reply => drop(reply?),
            }
        }
        Ok(lacks)
    }

    /// Trades a form for a bearer token, as OAuth does. The last field is the secret one.
    pub fn bearer(&self, url: &str, form: &[(&str, &str)]) -> Result<Pass, FetchError> {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let caller = Caller::new(url).header("Content-Type", "application/x-www-form-urlencoded");
        let call = Call { url: url.into(), body: Some(body), has_token: true, ..Call::default() };
        let secrets = Vec::from_iter(form.last().map(|&(_, secret)| secret));
        let reply = json_of(&self.send_hiding(&caller, call, &secrets)?)?;
        let token = reply["access_token"].as_str().ok_or(FetchError::Unexpected)?;
        let life = Duration::from_secs(reply["expires_in"].as_u64().unwrap_or(3600).min(86_400));
        let until = SystemTime::now() + life.mul_f32(0.9);
        Ok(Pass { header: "Authorization", value: format!("Bearer {token}"), until })
    }

    /// A success or a redirect. Any other reply is an error.
    pub fn send(&self, caller: &Caller, call: Call) -> Result<Response, FetchError> {
        self.send_hiding(caller, call, &[])
    }

    fn send_hiding(
        &self,
        caller: &Caller,
        mut call: Call,
        secrets: &[&str],
    ) -> Result<Response, FetchError> {
        let url = net::address(&call.url)?;
        if url.origin() != net::address(&caller.base)?.origin() {
            return Err(FetchError::Elsewhere(url.origin().ascii_serialization()));
        }
        if call.has_token || caller.issue.is_some() || !caller.secret_headers.is_empty() {
            net::check_fit_for_token(&url)?;
        }
        call.url = url.to_string();
        call.headers
            .extend(caller.headers.clone().into_iter().chain(caller.secret_headers.clone()));
        let method = call.method.unwrap_or(if call.body.is_some() { "POST" } else { "GET" });
        // The address of a download is itself a key to the file.
        let logged = if call.has_token { &url[..url::Position::AfterPath] } else { url.as_str() };
        let (mut failures, mut throttles, mut renewals) = (0, 0, 0);
        loop {
            let pass = caller.pass(self)?;
            call.headers.extend(pass.clone().map(|pass| (pass.header.into(), pass.value)));
            let sent = self.client.attempt(&call, &self.progress);
            self.record(method, logged, sent.as_ref().ok().map(|it| it.status.into()))?;
            let response = match sent {
                Err(error @ (NetError::Unreachable(_) | NetError::Timeout(_))) => {
                    failures += 1;
                    // A mistyped address should not take long to tell.
                    let most =
                        if self.has_reached_server.load(Relaxed) { MOST_FAILURES } else { 3 };
                    if failures >= most {
                        return Err(error.into());
                    }
                    self.client.pause(backoff(failures));
                    continue;
                }
                sent => sent?,
            };
            self.has_reached_server.store(true, Relaxed);
            let (status, asked) = (response.status, response.retry_after());
            let answered = || {
                let sent = caller.secret_headers.values().chain(pass.as_ref().map(|it| &it.value));
                let sent = sent.filter_map(|value| value.rsplit(' ').next());
                let said = complaint(&response.body, sent.chain(secrets.iter().copied()));
                FetchError::Answered { status, said }
            };
            if status < 400 {
                return Ok(response);
            } else if is_throttled(&response) {
                (throttles, renewals) = (throttles + 1, 0);
                let wait = asked.unwrap_or_else(|| backoff(throttles + 2));
                if throttles >= MOST_THROTTLES || wait > LONGEST_WAIT {
                    return Err(answered().into_interruption());
                }
                self.client.pause(wait);
            } else if matches!(status, 408 | 500 | 502..=504) && failures + 1 < MOST_FAILURES {
                failures += 1;
                self.client.pause(asked.unwrap_or_else(|| backoff(failures)).min(LONGEST_BACKOFF));
            } else if let Some(used) = pass.as_ref().filter(|_| status == 401 && renewals < 2) {
                renewals += 1;
                locked(&caller.pass).take_if(|pass| pass.value == used.value);
            } else {
                return Err(answered());
            }
        }
    }
}

pub fn json_of(response: &Response) -> Result<Value, FetchError> {
    response.check()?;
    serde_json::from_slice(&response.body).map_err(|_| FetchError::Unexpected)
}

/// Google also throttles with 403, and SharePoint with 503.
fn is_throttled(response: &Response) -> bool {
    match response.status {
        429 => true,
        503 => response.retry_after().is_some(),
        403 => {
            let said = String::from_utf8_lossy(&response.body).to_lowercase();
            said.contains("ratelimitexceeded") || said.contains("dailylimitexceeded")
        }
        _ => false,
    }
}

fn backoff(attempt: u32) -> Duration {
    let wait = FIRST_WAIT * (1 << (attempt - 1).min(10));
    wait.min(LONGEST_BACKOFF).mul_f32(1.0 + fastrand::f32() / 4.0)
}

/// What a server says is wrong, without any secret that it repeats.
fn complaint<'a>(body: &[u8], secrets: impl Iterator<Item = &'a str>) -> String {
    const PLACES: [&str; 11] = [
        "/error_description",
        "/error/message",
        "/error/reason",
        "/odata.error/message/value",
        "/errorMessages/0",
        "/errors/0/title",
        "/status/error",
        "/detail",
        "/message",
        "/error/message/value",
        "/error",
    ];
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let said = PLACES.iter().find_map(|place| reply.pointer(place)?.as_str()).unwrap_or_default();
    let secrets = secrets.filter(|secret| !secret.is_empty());
    let said = secrets.fold(said.to_owned(), |said, secret| said.replace(secret, "(secret)"));
    let line = said.lines().next().unwrap_or_default();
    line[..line.floor_char_boundary(LONGEST_MESSAGE)].trim_end_matches(['.', ' ']).into()
}
