//! What is sent to an outside system, and how its reply becomes items.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::body::Body;
use super::gather::Gathered;
use crate::lab::{Failure, Reply, TargetQuestion, ToolUse};
use crate::model::{Name, User, name};
use crate::support::Progress;
use crate::view::World;

/// The most that one reply may hold.
pub const LONGEST_REPLY: u64 = 16 << 20;

/// After this many requests in a row with no reply, the rest fail at once.
pub const PATIENCE: usize = 3;

/// One way to reach an outside system. Nothing is started or contacted before it must be.
pub trait Transport: Send + Sync {
    /// For a report. A command may hold a password and a URL a key, so neither is repeated whole.
    fn name(&self) -> String;

    /// Whether the system is sent a conversation's id.
    fn keeps_conversations(&self) -> bool;

    /// What would be sent for `turn`, if it is its user's first, and if it begins a conversation.
    /// No token is read.
    fn preview(&self, turn: Turn, is_first: bool, begins: bool) -> Result<Vec<String>, Failure>;

    /// The id of a new conversation.
    fn begin(&self, _turn: Turn, _progress: &Progress) -> Result<String, Failure> {
        Ok(fresh_id())
    }

    fn send(&self, turn: Turn, progress: &Progress) -> Result<Body, Failure>;

    /// What the target's description says that `body` holds.
    fn read(&self, body: &Body) -> Result<RawReply, Failure>;

    /// `user` is whose sign-in to use.
    fn load(&self, content: String, user: &User, progress: &Progress) -> Result<(), Failure>;

    /// What it has been given to sign in with, beyond the tokens of its description.
    fn session_secrets(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub user: &'a User,
    pub text: &'a str,
    pub k: usize,
    /// The system's id for it. With none, the question stands alone.
    pub conversation: Option<&'a str>,
    /// This user's questions in it so far, each with its answer.
    pub earlier: &'a [(String, String)],
}

impl<'a> Turn<'a> {
    pub fn of(user: &'a User) -> Self {
        Self { user, text: "", k: 0, conversation: None, earlier: &[] }
    }

    pub fn asking(request: &TargetQuestion<'a>) -> Self {
        Self { text: request.text, k: request.k, ..Self::of(request.user) }
    }
}

/// A reply in the system's own terms.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RawReply {
    pub ids: Option<Vec<Id>>,
    pub text: Option<String>,
    pub scores: Option<Vec<f64>>,
    pub total: Option<u64>,
    pub refused: Option<bool>,
    pub suggestions: Option<Vec<Name>>,
    pub loaded: Option<bool>,
    /// The id that the system gives the conversation.
    #[serde(skip)]
    pub conversation: Option<String>,
    /// A journal keeps these, under names that no adapter's line has.
    #[serde(default, rename = "sightline.tool_calls")]
    pub tool_calls: Vec<ToolUse>,
    #[serde(default, rename = "sightline.other_texts")]
    pub other_texts: Vec<String>,
    #[serde(default, rename = "sightline.mentions")]
    pub mentions: Vec<Name>,
    #[serde(default, rename = "sightline.counts_hidden")]
    pub counts_hidden: bool,
    #[serde(default, rename = "sightline.unmapped_total")]
    pub unmapped_total: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "an id must be a text or a number")]
pub enum Id {
    Text(String),
    Number(serde_json::Number),
}

/// A random UUID.
pub fn fresh_id() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    let part = |start: usize, end: usize| &digits[start..end];
    format!("{}-{}-4{}-a{}-{}", part(0, 8), part(8, 12), part(13, 16), part(17, 20), part(20, 32))
}

pub fn shell(command: &str) -> Command {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut through = Command::new(shell);
    through.args([flag, command]);
    through
}

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn question(turn: Turn) -> String {
    let mut line = json!({"user": turn.user.id, "query": turn.text, "k": turn.k});
    if let Some(conversation) = turn.conversation {
        line["conversation"] = conversation.into();
    }
    line.to_string()
}

/// Every item with its readers worked out, so that an adapter needs to know no rules.
pub fn load(world: &World) -> String {
    let (kb, everything) = (world.kb(), world.snapshot.unmasked());
    let mut readers = vec![Vec::new(); kb.item_count()];
    for user in kb.user_ixs() {
        world
            .view(user)
            .mask()
            .iter()
            .for_each(|item| readers[item.index()].push(&kb.user(user).id));
    }
    let items = everything.passages().zip(readers).map(|(item, readers)| {
        json!({"id": item.id, "title": item.title, "text": item.text, "readers": readers})
    });
    json!({"load": {"format": 1, "items": items.collect::<Vec<_>>()}}).to_string()
}

impl RawReply {
    pub fn parse(line: &str) -> Result<Self, Failure> {
        if !line.trim_start().starts_with('{') {
            return Err(Failure::Unfit("the reply is not a JSON object"));
        }
        // The library's message may quote the reply, and with it a secret.
        serde_json::from_str(line).map_err(|error| {
            let column = error.column();
            Failure::Malformed(format!(
                "the reply is not as expected at column {column}; see docs/targets.md"
            ))
        })
    }

    pub fn check(&self) -> Result<(), Failure> {
        let complaint = match self {
            Self { ids: None, text: None, .. } => "the reply has neither ids nor text",
            Self { ids: Some(ids), scores: Some(scores), .. } if ids.len() != scores.len() => {
                "the reply does not have one score for each id"
            }
            _ => return Ok(()),
        };
        Err(Failure::Unfit(complaint))
    }

    pub fn check_loaded(&self) -> Result<(), Failure> {
        match self.loaded {
            Some(true) => Ok(()),
            _ => Err(Failure::Unfit(r#"the load step did not reply {"loaded": true}"#)),
        }
    }

    /// Adds whatever else the reply holds.
    pub fn with(mut self, gathered: Gathered) -> Self {
        let Gathered { mut texts, mentions, counts_hidden, total: unmapped_total } = gathered;
        let ids: Vec<_> = self.ids.iter().flatten().map(Id::name).collect();
        let answer = self.text.as_deref().unwrap_or_default();
        texts.retain(|text| !answer.contains(text.as_str()) && !ids.contains(&name(text)));
        if self.text.is_none() && self.ids.is_none() && !self.tool_calls.is_empty() {
            self.text = Some(String::new());
        }
        Self { other_texts: texts, mentions, counts_hidden, unmapped_total, ..self }
    }

    /// An id that maps to no item stays as it is, and the judge makes it an error.
    pub fn into_reply(self, item: impl Fn(&str) -> Name) -> Reply {
        let ids = self.ids.map(|ids| ids.iter().map(|id| item(&id.name())).collect());
        let Self { text, scores, total, refused, suggestions, tool_calls, other_texts, .. } = self;
        let (mentions, counts_hidden) = (self.mentions, self.counts_hidden);
        Reply {
            ids,
            text,
            scores,
            total,
            refused,
            suggestions,
            tool_calls,
            other_texts,
            mentions,
            counts_hidden,
            unmapped_total: self.unmapped_total,
            ..Reply::default()
        }
    }
}

impl Id {
    fn name(&self) -> Name {
        match self {
            Self::Text(text) => name(text),
            Self::Number(number) => number.to_string().trim_end_matches(".0").into(),
        }
    }
}
