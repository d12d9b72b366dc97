//! Sends questions to the one address that the user gave: any HTTP API, or a chat endpoint.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::body::Body;
use super::spec::{self, Kind, Preliminary, Spec};
use super::template::{Values, shown};
use super::wire::{PATIENCE, RawReply, Transport, Turn, fresh_id, lock};
use super::{gather, mapping};
use crate::lab::Failure;
use crate::model::{Name, User, name};
use crate::support::Progress;
use crate::support::net::{Call, Client, NetError, Response};

pub struct Http {
    /// Completed.
    spec: Spec,
    client: Client,
    unanswered: AtomicUsize,
    /// Each user signs in, and is checked, once.
    sessions: Mutex<FxHashMap<Name, Result<Session, Failure>>>,
    /// Every session and cookie that has been handed out.
    secrets: Mutex<Vec<String>>,
}

#[derive(Clone, Default)]
struct Session {
    value: String,
    cookies: String,
}

impl Transport for Http {
    fn name(&self) -> String {
        self.spec.origin()
    }

    fn keeps_conversations(&self) -> bool {
        self.spec.uses("conversation")
    }

    fn preview(&self, turn: Turn, is_first: bool, begins: bool) -> Result<Vec<String>, Failure> {
        let (spec, values) = (&self.spec, Values::for_preview(&self.spec, turn)?);
        let whoami = spec.whoami.iter().map(|it| values.call(spec, &it.url, &spec.headers, None));
        let first = spec.sign_in.iter().map(|step| self.sign_in_call(&values, step)).chain(whoami);
        let opening = spec.new_conversation.iter().map(|step| self.opening_call(&values, step));
        let question = values.call(spec, &spec.url, &spec.headers, spec.body.as_ref());
        let calls = first.filter(|_| is_first).chain(opening.filter(|_| begins)).chain([question]);
        Ok(calls.map(|call| shown(&call)).collect())
    }

    fn begin(&self, turn: Turn, progress: &Progress) -> Result<String, Failure> {
        match (&self.spec.new_conversation, &self.spec.reply.conversation) {
            (Some(step), _) => {
                let values = Values { conversation: fresh_id(), ..Values::new(&self.spec, turn)? };
                let id = values.conversation.clone();
                let body =
                    self.signed_in(values, |values| self.opening_call(values, step), progress)?;
                gather::check(&body)?;
                step.pointer.as_deref().map_or(Ok(id), |pointer| body.label_at(pointer))
            }
            // The first reply will give it.
            (None, Some(_)) => Ok(String::new()),
            (None, None) => Ok(fresh_id()),
        }
    }

    fn send(&self, turn: Turn, progress: &Progress) -> Result<Body, Failure> {
        let (spec, mut values) = (&self.spec, Values::new(&self.spec, turn)?);
        if turn.conversation.is_none() {
            values.conversation = self.begin(turn, progress)?;
        }
        self.signed_in(
            values,
            |it| it.call(spec, &spec.url, &spec.headers, spec.body.as_ref()),
            progress,
        )
    }

    fn read(&self, body: &Body) -> Result<RawReply, Failure> {
        let known = match self.spec.kind {
            Kind::Openai => mapping::chat_completion(body)?,
            _ => RawReply::default(),
        };
        mapping::by_pointers(&self.spec.reply, body, known)
    }

    /// Sent with the one token, or with the first user's.
    fn load(&self, content: String, user: &User, progress: &Progress) -> Result<(), Failure> {
        let (spec, url) = (&self.spec, self.spec.load.as_deref().unwrap_or_default());
        let values = Values::new(spec, Turn::of(user))?;
        let call = |values: &Values| Call {
            body: Some(content.clone()),
            ..values.call(spec, url, &spec.headers, None)
        };
        let body = match spec.sign_in {
            Some(_) => self.signed_in(values, call, progress)?,
            None => self.body_of(self.respond(&call(&values), progress)?)?,
        };
        gather::check(&body)?;
        RawReply::parse(&body.raw)?.check_loaded()
    }

    fn session_secrets(&self) -> Vec<String> {
        lock(&self.secrets).clone()
    }
}

impl Http {
    pub fn new(spec: Spec, client: Client) -> Self {
        let (unanswered, sessions, secrets) = Default::default();
        Self { spec, client, unanswered, sessions, secrets }
    }

    /// A session may run out during a run, so one that is turned away is made afresh, once.
    fn signed_in(
        &self,
        mut values: Values,
        call: impl Fn(&Values) -> Call,
        progress: &Progress,
    ) -> Result<Body, Failure> {
        let mut may_renew = self.spec.sign_in.is_some();
        loop {
            let session = self.session(&values, progress)?;
            values.session.clone_from(&session.value);
            let response = self.respond(&session.on(call(&values)), progress)?;
            if response.status != 401 || !std::mem::take(&mut may_renew) {
                return self.body_of(response);
            }
            lock(&self.sessions).remove(&values.turn.user.id);
        }
    }

    fn session(&self, values: &Values, progress: &Progress) -> Result<Session, Failure> {
        let (spec, user, mut sessions) = (&self.spec, values.turn.user, lock(&self.sessions));
        if let Some(known) = sessions.get(&user.id) {
            return known.clone();
        }
        let mut session = Session::default();
        if let Some(step) = &spec.sign_in {
            let response = self.respond(&self.sign_in_call(values, step), progress)?;
            let cookies = response.headers("set-cookie").filter_map(|it| it.split(';').next());
            let cookies: Vec<_> = cookies.map(String::from).collect();
            // A wrong password is not tried again, which could lock the account.
            let body = self.body_of(response).and_then(|body| gather::check(&body).map(|()| body));
            let body = body.inspect_err(|failure| {
                sessions
                    .extend(failure.is_refusal().then(|| (user.id.clone(), Err(failure.clone()))));
            })?;
            session.value = step
                .pointer
                .as_deref()
                .map(|it| body.label_at(it))
                .transpose()?
                .unwrap_or_default();
            session.cookies = cookies.join("; ");
            let values = cookies.iter().filter_map(|cookie| Some(cookie.split_once('=')?.1));
            let secrets = values.chain([session.value.as_str()]).filter(|it| it.len() >= 6);
            lock(&self.secrets).extend(secrets.map(String::from));
        }
        let mut checked = Ok(session.clone());
        if let Some(whoami) = &spec.whoami {
            let values = Values { session: session.value.clone(), ..values.clone() };
            let call = session.on(values.call(spec, &whoami.url, &spec.headers, None));
            let said = self.body_of(self.respond(&call, progress)?)?.label_at(&whoami.pointer)?;
            if !user.answers_to(&name(&said)) {
                checked = Err(Failure::OtherUser { user: user.id.clone(), said });
            }
        }
        sessions.insert(user.id.clone(), checked.clone());
        checked
    }

    fn sign_in_call(&self, values: &Values, step: &Preliminary) -> Call {
        self.step_call(values, step, &["session", "conversation"])
    }

    fn opening_call(&self, values: &Values, step: &Preliminary) -> Call {
        self.step_call(values, step, &["conversation"])
    }

    /// With its own headers, and those of the question that need nothing still `unknown`.
    fn step_call(&self, values: &Values, step: &Preliminary, unknown: &[&str]) -> Call {
        let is_own = |name: &str| step.headers.keys().any(|own| own.eq_ignore_ascii_case(name));
        let mut headers: BTreeMap<_, _> = self.spec.headers.clone();
        headers.retain(|name, value| {
            !is_own(name) && spec::placeholders(value).all(|it| !unknown.contains(&it))
        });
        headers.extend(step.headers.clone());
        values.call(&self.spec, &step.url, &headers, step.body.as_ref())
    }

    fn respond(&self, call: &Call, progress: &Progress) -> Result<Response, Failure> {
        if self.unanswered.load(Relaxed) >= PATIENCE {
            return Err(Failure::Silent(self.name()));
        }
        let response = self.client.respond(call, progress);
        match response {
            Err(NetError::Unreachable(_) | NetError::Timeout(_)) => {
                self.unanswered.fetch_add(1, Relaxed);
            }
            _ => self.unanswered.store(0, Relaxed),
        }
        response.map_err(|error| match error {
            NetError::Spent => Failure::Spent,
            NetError::Cancelled(cancelled) => cancelled.into(),
            error => Failure::Net(self.name(), Arc::new(error)),
        })
    }

    fn body_of(&self, response: Response) -> Result<Body, Failure> {
        let body = Body::parse(String::from_utf8_lossy(&response.body).into_owned());
        let Err(error) = response.check() else { return Ok(body) };
        let (remedy, is_refusal) = match error {
            NetError::Unauthorised(_) => ("; check the token", true),
            NetError::Busy(429) => ("; lower `per_second` and resume", false),
            _ => ("", matches!(error, NetError::Rejected(_))),
        };
        Err(gather::refused(format!("{}: {error}{remedy}", self.name()), &body, is_refusal))
    }
}

impl Session {
    fn on(&self, mut call: Call) -> Call {
        if !self.cookies.is_empty() {
            call.headers.entry("Cookie".into()).or_insert_with(|| self.cookies.clone());
        }
        call
    }
}
