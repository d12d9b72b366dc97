//! The one network client. It contacts only the address that it is given: it follows no redirect
//! and uses no proxy.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use url::{Host, Url};

use super::{Cancelled, Progress};

const ATTEMPTS: u32 = 3;
/// A rate limit passes, so it is waited out for longer than a failure.
const LIMITED_ATTEMPTS: u32 = 7;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// How soon a cancellation is noticed.
const PULSE: Duration = Duration::from_millis(20);

pub struct Client {
    /// The least time between two requests.
    pub gap: Duration,
    /// A token may go over plain HTTP to another computer.
    pub allow_http: bool,
    pub allowance: Allowance,
    timeout: Duration,
    longest_reply: u64,
    agent: Agent,
    next_turn: Mutex<Instant>,
}

/// With a body it is a POST of JSON, unless a header says otherwise. Without one it is a GET.
#[derive(Clone, Default)]
pub struct Call {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
    pub has_token: bool,
    /// In place of GET or POST.
    pub method: Option<&'static str>,
}

/// A whole reply, whatever its status.
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    headers: ureq::http::HeaderMap,
}

/// How many more requests may be sent. Clones share it.
#[derive(Clone)]
pub struct Allowance(Arc<(AtomicUsize, AtomicBool)>);

/// None repeats the server's words, which may hold a token.
#[derive(Debug, thiserror::Error)]
pub enum NetError {
    #[error("an address must start with http:// or https:// and a fixed host, with no user name")]
    Address,
    #[error("the token would cross the network unencrypted; use https")]
    Unencrypted,
    #[error("a header holds a character that HTTP does not allow")]
    Header,
    #[error("no reply: {0}")]
    Unreachable(ureq::Error),
    #[error("no reply within {0:?}")]
    Timeout(Duration),
    #[error("the reply is longer than {0} bytes")]
    TooLong(u64),
    #[error("the server redirects elsewhere (HTTP {0}); give its final address")]
    Redirect(u16),
    #[error("the server refused the sign-in (HTTP {0})")]
    Unauthorised(u16),
    #[error("the server is busy or failing (HTTP {0})")]
    Busy(u16),
    #[error("the server rejected the request (HTTP {0})")]
    Rejected(u16),
    #[error("the budget of requests is spent")]
    Spent,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub fn address(text: &str) -> Result<Url, NetError> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && !url.authority().contains(['{', '@'])
    };
    Url::parse(text).ok().filter(is_plain).ok_or(NetError::Address)
}

/// Plain HTTP will do only on this computer.
pub fn check_fit_for_token(url: &Url) -> Result<(), NetError> {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if is_loopback || url.scheme() == "https" { Ok(()) } else { Err(NetError::Unencrypted) }
}

impl Call {
    /// To the `service` of an OpenAI-compatible server, whose address may already end with it.
    pub fn to_openai(base: &str, service: &str, key: Option<&str>) -> Result<Self, NetError> {
        let mut url = address(base.trim())?;
        let path = url.path().trim_end_matches('/').trim_end_matches(service);
        url.set_path(&format!("{path}{service}"));
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        key.map_or(Ok(()), |_| check_fit_for_token(&url))?;
        let headers = key.iter().map(|key| ("Authorization".into(), format!("Bearer {key}")));
        let (headers, has_token) = (headers.collect(), key.is_some());
        Ok(Self { url: url.into(), headers, has_token, ..Self::default() })
    }
}

impl Response {
    pub fn check(&self) -> Result<(), NetError> {
        match self.status {
            200..=299 => Ok(()),
            status @ 300..=399 => Err(NetError::Redirect(status)),
            status @ (401 | 403) => Err(NetError::Unauthorised(status)),
            status @ (429 | 500..) => Err(NetError::Busy(status)),
            status => Err(NetError::Rejected(status)),
        }
    }

    /// How long the server asks to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.headers("retry-after").next().and_then(retry_after)
    }

    pub fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }
}

impl Allowance {
    pub fn of(most: Option<usize>) -> Self {
        Self(Arc::new((most.unwrap_or(usize::MAX).into(), false.into())))
    }

    pub fn take(&self) -> Result<(), NetError> {
        let left = self.0.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        self.0.1.fetch_or(left.is_err(), Relaxed);
        left.map(drop).map_err(|_| NetError::Spent)
    }

    pub fn was_exceeded(&self) -> bool {
        self.0.1.load(Relaxed)
    }

    pub fn lift(&self) {
        self.0.0.store(usize::MAX, Relaxed);
    }
}

impl Client {
    /// `timeout` is for one attempt, to the end of its reply. `longest_reply` is in bytes.
    pub fn new(timeout: Duration, longest_reply: u64) -> Self {
        let (agent, next_turn) = (agent(timeout), Mutex::new(Instant::now()));
        let (gap, allowance) = (Duration::ZERO, Allowance::of(None));
        Self { gap, allow_http: false, allowance, timeout, longest_reply, agent, next_turn }
    }

    /// The whole body of a successful reply.
    pub fn fetch(&self, call: &Call, progress: &Progress) -> Result<Vec<u8>, NetError> {
        let response = self.respond(call, progress)?;
        response.check().map(|()| response.body)
    }

    /// A server that says that it is busy is tried again, never sooner than it asks.
    pub fn respond(&self, call: &Call, progress: &Progress) -> Result<Response, NetError> {
        let url = address(&call.url)?;
        if call.has_token && !self.allow_http {
            check_fit_for_token(&url)?;
        }
        let mut attempt = 1;
        loop {
            let response = self.attempt(call, progress)?;
            let Err(NetError::Busy(status)) = response.check() else { return Ok(response) };
            let wait = response.retry_after().unwrap_or(FIRST_BACKOFF * (1 << (attempt - 1)));
            let (attempts, longest) = match status {
                429 => (LIMITED_ATTEMPTS, LONGEST_WAIT.max(self.timeout)),
                _ => (ATTEMPTS, self.timeout),
            };
            if attempt >= attempts || wait > longest {
                return Ok(response);
            }
            self.pause(wait);
            attempt += 1;
        }
    }

    /// Makes every request wait.
    pub fn pause(&self, wait: Duration) {
        let mut next_turn = self.next_turn.lock().unwrap_or_else(PoisonError::into_inner);
        *next_turn = (*next_turn).max(Instant::now() + wait);
    }

    fn take_turn(&self, progress: &Progress) -> Result<(), Cancelled> {
        loop {
            let mut next_turn = self.next_turn.lock().unwrap_or_else(PoisonError::into_inner);
            let (then, now) = (*next_turn, Instant::now());
            if then <= now {
                *next_turn = now + self.gap;
                return progress.check();
            }
            drop(next_turn);
            wait_until(then, progress)?;
        }
    }

    /// One try, for a caller that has its own rules for trying again and has checked the address.
    pub fn attempt(&self, call: &Call, progress: &Progress) -> Result<Response, NetError> {
        self.allowance.take()?;
        self.take_turn(progress)?;
        let mut request = ureq::http::Request::builder().uri(&call.url);
        for (name, value) in &call.headers {
            request = request.header(name, value);
        }
        if call.body.is_some()
            && !call.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"))
        {
            request = request.header("Content-Type", "application/json");
        }
        let (agent, body, limit) = (self.agent.clone(), call.body.clone(), self.longest_reply);
        let request =
            request.method(call.method.unwrap_or(if body.is_some() { "POST" } else { "GET" }));
        let whole = move |response: ureq::http::Response<ureq::Body>| {
            let (head, body) = response.into_parts();
            let body = body.into_with_config().limit(limit).read_to_vec()?;
            Ok(Response { status: head.status.as_u16(), body, headers: head.headers })
        };
        let sent = unless_cancelled(progress, move || match body {
            Some(body) => request.body(body).map(|request| agent.run(request).and_then(whole)),
            None => request.body(()).map(|request| agent.run(request).and_then(whole)),
        });
        sent?.map_err(|_| NetError::Header)?.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: ureq::Error) -> NetError {
        match error {
            ureq::Error::Timeout(_) => NetError::Timeout(self.timeout),
            ureq::Error::BodyExceedsLimit(_) => NetError::TooLong(self.longest_reply),
            error => NetError::Unreachable(error),
        }
    }
}

fn wait_until(then: Instant, progress: &Progress) -> Result<(), Cancelled> {
    while let Some(left) = then.checked_duration_since(Instant::now()) {
        progress.check()?;
        std::thread::sleep(left.min(PULSE));
    }
    progress.check()
}

/// A blocked socket cannot be interrupted, so cancelled work is left to run into its timeout.
fn unless_cancelled<T: Send + 'static>(
    progress: &Progress,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cancelled> {
    let (done, result) = mpsc::channel();
    std::thread::spawn(move || done.send(work()).is_ok());
    loop {
        match result.recv_timeout(PULSE) {
            Err(RecvTimeoutError::Timeout) => progress.check()?,
            result => return result.map_err(|_| Cancelled),
        }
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

/// It trusts the system's certificates.
fn agent(timeout: Duration) -> Agent {
    let system = rustls_native_certs::load_native_certs().certs;
    let roots = if system.is_empty() {
        RootCerts::WebPki
    } else {
        system.iter().map(|der| Certificate::from_der(der).to_owned()).into()
    };
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and is the provider built in"
    )]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(roots);
    Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(Some(timeout))
        .max_redirects(0)
        .proxy(None)
        .http_status_as_error(false)
        .user_agent(concat!("sightline/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
}
