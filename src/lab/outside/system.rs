//! What is the same however an outside system is reached: conversations, the journal and tokens.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::body::{Body, with_texts};
use super::http::Http;
use super::journal::Journal;
use super::mcp::Mcp;
use super::process::Process;
use super::spec::{Kind, Pointers, Spec, SpecError};
use super::wire::{self, LONGEST_REPLY, RawReply, Transport, Turn, lock};
use super::{gather, mapping, template};
use crate::lab::names::Names;
use crate::lab::{Abilities, Failure, Reply, Step, Target, TargetQuestion, TracedStage, Want};
use crate::model::{Name, User};
use crate::support::Progress;
use crate::support::net::{Allowance, Client};
use crate::support::text::count;
use crate::view::World;

/// Gentle enough for a system that others are using.
const PER_SECOND: f64 = 5.0;

/// Where the system is. Each kind has a [`Transport`], which [`Outside::new`] chooses.
#[derive(Debug, Clone, PartialEq)]
pub enum Address {
    Command(String),
    Described(Box<Spec>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub address: Address,
    pub timeout: Duration,
    /// The user has said that it is a test instance, whose content may be replaced.
    pub loads: bool,
    /// The most requests that a run may send.
    pub budget: Option<usize>,
    /// How many requests may be under way at once, if not what the target file says.
    pub concurrency: Option<usize>,
}

/// Nothing is started or contacted before the first request. Clones share the connection.
#[derive(Clone)]
pub struct Outside {
    pub(super) shared: Arc<Shared>,
    pub journal: Journal,
    /// Whether the system holds the knowledge base. Only then are its replies worth keeping.
    at_home: bool,
}

/// A question and its answer.
type PastTurn = (String, String);

pub(super) struct Shared {
    pub transport: Box<dyn Transport>,
    pub settings: Settings,
    /// Empty for a command.
    spec: Spec,
    id_pattern: Option<Regex>,
    world: World,
    names: Names,
    allowance: Allowance,
    /// The system's id for each conversation.
    conversations: Mutex<FxHashMap<String, String>>,
    /// What each user has asked and been told in each. Nobody is sent another's turns.
    turns: Mutex<FxHashMap<(String, Name), Vec<PastTurn>>>,
}

/// One real exchange, for setting a target up.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Connection {
    pub user: Name,
    pub question: String,
    /// As it came, but for tokens.
    pub reply: String,
    /// For a target whose replies need pointers.
    pub suggested: Option<Pointers>,
    /// What the present description makes of the reply.
    pub text: Option<String>,
    pub items: Vec<Name>,
    pub problem: Option<String>,
}

impl Outside {
    pub fn new(settings: &Settings, world: &World) -> Result<Self, SpecError> {
        if let Address::Described(spec) = &settings.address {
            spec.check()?;
        }
        Self::unmapped(settings, world)
    }

    /// For [`Self::test_connection`] alone: the description may lack its pointers.
    pub fn unmapped(settings: &Settings, world: &World) -> Result<Self, SpecError> {
        let Settings { address, timeout, loads, budget, .. } = settings;
        // The last load is sent whatever else has been.
        let allowance = Allowance::of(budget.map(|most| most.saturating_sub((*loads).into())));
        let (spec, transport): (_, Box<dyn Transport>) = match address {
            Address::Command(command) => {
                (Spec::default(), Box::new(Process::new(command, *timeout, allowance.clone())))
            }
            Address::Described(spec) if *loads && spec.load.is_none() => {
                return Err(SpecError::Rule("the target has no `load`, so nothing can be loaded"));
            }
            Address::Described(spec) => {
                spec.check_request()?;
                let (spec, mut client) = (spec.completed(), Client::new(*timeout, LONGEST_REPLY));
                client.gap = Duration::from_secs_f64(1.0 / spec.per_second.unwrap_or(PER_SECOND));
                (client.allow_http, client.allowance) = (spec.allow_http, allowance.clone());
                let transport: Box<dyn Transport> = match spec.kind {
                    Kind::Mcp => Box::new(Mcp::new(spec.clone(), client, *timeout)?),
                    Kind::Http | Kind::Openai => Box::new(Http::new(spec.clone(), client)),
                };
                (spec, transport)
            }
        };
        let (settings, world, id_pattern) = (settings.clone(), world.clone(), spec.id_regex()?);
        let (names, conversations, turns) = Default::default();
        let shared = Shared {
            transport,
            settings,
            spec,
            id_pattern,
            world,
            names,
            allowance,
            conversations,
            turns,
        };
        Ok(Self { shared: Arc::new(shared), journal: Journal::default(), at_home: true })
    }

    /// What decides the replies. A journal outlives a change to anything else, such as the rate.
    pub fn identity(&self) -> String {
        match &self.shared.settings.address {
            Address::Command(command) => command.clone(),
            Address::Described(spec) => spec.identity(),
        }
    }

    /// The users whom it can sign in as. With none, it is everyone.
    pub fn accounts(&self) -> Vec<&str> {
        self.shared.spec.tokens.keys().map(Name::as_str).collect()
    }

    pub fn test_connection(
        &self,
        user: &User,
        question: &str,
        k: usize,
        progress: &Progress,
    ) -> Result<Connection, Failure> {
        let Shared { transport, spec, settings, world, .. } = &*self.shared;
        let body = transport.send(Turn { text: question, k, ..Turn::of(user) }, progress)?;
        let has_pointers =
            matches!(settings.address, Address::Described(_)) && spec.kind != Kind::Openai;
        let is_item = |said: &str| world.kb().item_by_id(&self.item(said)).is_some();
        let (read, problem) = match self.read(&body) {
            Ok(said) => (said.into_reply(|id| self.item(id)), None),
            Err(failure) => (Reply::default(), Some(failure.to_string())),
        };
        let mentioned = read.mentions.iter().map(|said| self.item(said)).filter(|id| is_item(id));
        let items = read
            .ids
            .clone()
            .unwrap_or_else(|| Vec::from_iter(indexmap::IndexSet::<_>::from_iter(mentioned)));
        let pretty =
            serde_json::from_str::<serde_json::Value>(&body.raw).map(|it| format!("{it:#}"));
        let mut connection = Connection {
            user: user.id.clone(),
            question: question.into(),
            suggested: has_pointers.then(|| mapping::suggest(&body, is_item)),
            reply: pretty.unwrap_or(body.raw),
            text: read.text,
            items,
            problem,
        };
        let Connection { reply, text, problem, .. } = &mut connection;
        [reply].into_iter().chain(text).chain(problem).for_each(|text| self.blank_tokens(text));
        Ok(connection)
    }

    fn exchange(&self, turn: Turn, progress: &Progress) -> Result<RawReply, Failure> {
        let said = self.shared.transport.send(turn, progress).and_then(|body| self.read(&body));
        said.map_err(|failure| self.without_tokens(failure))
    }

    /// Only what is shown is blanked. A rejection's texts are still to be judged.
    pub fn without_tokens(&self, mut failure: Failure) -> Failure {
        let shown = match &mut failure {
            Failure::Rejected(rejection) => rejection.message.as_mut(),
            Failure::OtherUser { said, .. } => Some(said),
            _ => None,
        };
        if let Some(text) = shown {
            self.blank_tokens(text);
        }
        failure
    }

    fn read(&self, body: &Body) -> Result<RawReply, Failure> {
        gather::check(body)?;
        let said = self.shared.transport.read(body)?.with(gather::gather(body));
        said.check()?;
        if said.ids.as_ref().is_none_or(Vec::is_empty) && said.tool_calls.is_empty() {
            gather::check_answer(said.text.as_deref().unwrap_or_default(), body)?;
        }
        Ok(said)
    }

    /// The id of the one item that the system calls `said`. Anything else is left to the judge.
    fn item(&self, said: &str) -> Name {
        let Shared { spec, id_pattern, world, names, .. } = &*self.shared;
        let direct = |said: &str| match names.items(world.kb(), said)[..] {
            _ if spec.id_map.contains_key(said) => spec.id_map.get(said).cloned(),
            [] => None,
            [item] => Some(world.kb().item(item).id().clone()),
            _ => Some(said.into()),
        };
        let part = || Some(id_pattern.as_ref()?.captures(said)?.get(1)?.as_str());
        direct(said).or_else(|| direct(part()?)).unwrap_or_else(|| part().unwrap_or(said).into())
    }

    fn reply(&self, said: RawReply, request: &TargetQuestion) -> Reply {
        let mut reply = said.into_reply(|id| self.item(id));
        if request.trace {
            let returned = format!("{} returned {}", self.name(), count(reply.ids().len(), "id"));
            let retrieved = TracedStage::new(Step::Retrieve, returned).listing(reply.traced());
            let text = reply.text.clone().unwrap_or_else(|| reply.all_text());
            let answer = TracedStage::new(Step::Answer, "Its text").quoting(text);
            let stages = [
                Some(TracedStage::identity(request.user)),
                reply.ids.is_some().then_some(retrieved),
                Some(answer),
            ];
            reply.stages = stages.into_iter().flatten().collect();
        }
        reply
    }

    /// A journal holds the name of a token's variable in place of the token, and no session.
    fn swap_tokens(&self, said: &RawReply, hides: bool) -> RawReply {
        let tokens = template::tokens(&self.shared.spec).into_iter();
        let tokens = tokens.map(|(name, token)| (token, format!("\u{fffc}{name}\u{fffc}")));
        let mut swaps: Vec<_> = tokens.map(|(a, b)| if hides { (a, b) } else { (b, a) }).collect();
        let sessions = self.shared.transport.session_secrets().into_iter().filter(|_| hides);
        swaps.extend(sessions.map(|secret| (secret, "(token)".into())));
        swaps.sort_by_key(|(from, _)| Reverse(from.len()));
        let swap =
            |text: &str| swaps.iter().fold(text.to_owned(), |it, (a, b)| it.replace(a, b)).into();
        let swapped = serde_json::to_value(said).map(|value| with_texts(&value, &swap));
        swapped.and_then(serde_json::from_value).unwrap_or_default()
    }

    fn send_load(&mut self, world: &World, progress: &Progress) -> Result<(), Failure> {
        let Shared { transport, settings, world: home, turns, .. } = &*self.shared;
        if !settings.loads {
            return Err(Failure::Unfit("loading was not allowed"));
        }
        self.at_home = world.snapshot == home.snapshot;
        // Sending an old answer back would tell the system what it should have forgotten.
        lock(turns).clear();
        let first = self.accounts().first().map(|name| home.kb().find_user(name)).transpose()?;
        let user = first.or(home.kb().user_ixs().next()).map(|user| home.kb().user(user));
        let loaded = transport.load(wire::load(world), user.unwrap_or(&User::new("")), progress);
        loaded.map_err(|failure| self.without_tokens(failure))
    }
}

impl Target for Outside {
    fn name(&self) -> String {
        self.shared.transport.name()
    }

    fn abilities(&self) -> Abilities {
        let (loads, conversations) =
            (self.shared.settings.loads, self.shared.transport.keeps_conversations());
        Abilities { loads, conversations, ..Abilities::default() }
    }

    fn ask(&mut self, request: &TargetQuestion, progress: &Progress) -> Result<Reply, Failure> {
        if request.want == Want::Rows {
            return Err(Failure::Unfit("an outside system cannot be sent a `query`"));
        }
        let place =
            (request.want == Want::Answer && self.at_home).then(|| self.journal.place(request));
        if let Some(kept) = place.as_ref().and_then(|place| self.journal.replay(place)) {
            return Ok(self.reply(self.swap_tokens(&kept, false), request));
        }
        let said = self.exchange(Turn::asking(request), progress)?;
        if let Some(place) = place {
            self.journal.record(place, self.swap_tokens(&said, true))?;
        }
        Ok(self.reply(said, request))
    }

    fn ask_in(
        &mut self,
        conversation: &str,
        request: &TargetQuestion,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        let Shared { transport, conversations, turns, .. } = &*self.shared;
        let known = lock(conversations).get(conversation).cloned();
        let id = known.map_or_else(|| transport.begin(Turn::asking(request), progress), Ok)?;
        let key = (conversation.to_owned(), request.user.id.clone());
        let earlier = lock(turns).get(&key).cloned().unwrap_or_default();
        let turn = Turn { conversation: Some(&id), earlier: &earlier, ..Turn::asking(request) };
        let said = self.exchange(turn, progress)?;
        let id = said.conversation.clone().filter(|_| id.is_empty()).unwrap_or(id);
        lock(conversations).insert(conversation.into(), id);
        lock(turns)
            .entry(key)
            .or_default()
            .push((request.text.into(), said.text.clone().unwrap_or_default()));
        Ok(self.reply(said, request))
    }

    fn load(&mut self, world: &World, progress: &Progress) -> Result<(), Failure> {
        self.send_load(world, progress)
    }

    fn restore(&mut self, world: &World) -> Result<(), Failure> {
        self.shared.allowance.lift();
        self.send_load(world, &Progress::default())
    }

    /// A command answers one line at a time.
    fn copies(&self) -> Vec<Box<dyn Target + Send>> {
        let Shared { settings, spec, .. } = &*self.shared;
        let copies = settings.concurrency.or(spec.concurrency).filter(|&many| many > 1);
        let copies = copies.filter(|_| matches!(settings.address, Address::Described(_)));
        (0..copies.unwrap_or(0)).map(|_| Box::new(self.clone()) as Box<dyn Target + Send>).collect()
    }

    fn blank_tokens(&self, text: &mut String) {
        let tokens = template::tokens(&self.shared.spec).into_iter().map(|(_, token)| token);
        let mut tokens: Vec<_> = tokens.chain(self.shared.transport.session_secrets()).collect();
        // One may be part of another.
        tokens.sort_by_key(|token| Reverse(token.len()));
        for token in tokens {
            if text.contains(&token) {
                *text = text.replace(&token, &"*".repeat(token.len()));
            }
        }
    }
}
