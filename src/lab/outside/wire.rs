//! What is sent to an outside system, and how its reply becomes items.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::lab::{Failure, Reply, TargetQuestion};
use crate::model::{Name, name};
use crate::support::Progress;
use crate::view::World;

/// The most that one reply may hold.
pub const LONGEST_REPLY: u64 = 16 << 20;

/// After this many requests in a row with no reply, the rest fail at once.
pub const PATIENCE: usize = 3;

/// One way to reach an outside system. Nothing is started or contacted before `ask` or `load`.
pub trait Transport {
    /// For a report. A command may hold a password and a URL a key, so neither is repeated whole.
    fn name(&self) -> String;

    /// What decides the replies. A journal outlives a change to anything else, such as the rate.
    fn identity(&self) -> String;

    /// The users whom it can sign in as. None means everyone.
    fn accounts(&self) -> Vec<&str> {
        Vec::new()
    }

    /// What `ask` would send after `earlier`. No token is read.
    fn preview(&self, request: &TargetQuestion, earlier: &[String])
    -> Result<Vec<String>, Failure>;

    fn ask(&mut self, request: &TargetQuestion, progress: &Progress) -> Result<RawReply, Failure>;

    fn load(&mut self, content: String, progress: &Progress) -> Result<(), Failure>;

    /// The id of the item that the system calls `said`.
    fn item(&self, said: &str, world: &World) -> Option<Name> {
        by_id_or_url(said, world)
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
    pub error: Option<serde_json::Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "an id must be a text or a number")]
pub enum Id {
    Text(String),
    Number(serde_json::Number),
}

pub fn by_id_or_url(said: &str, world: &World) -> Option<Name> {
    let item = world.kb().item_by_id(said).or_else(|| world.item_at(said))?;
    Some(world.kb().item(item).id().clone())
}

pub fn question(request: &TargetQuestion) -> String {
    json!({"user": request.user.id, "query": request.text, "k": request.k}).to_string()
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
                "the reply is not as expected at column {column}; see docs/lab.md"
            ))
        })
    }

    pub fn check(&self) -> Result<(), Failure> {
        let complaint = match self {
            Self { error: Some(error), .. } if *error != false && *error != "" => {
                "the reply reports an error"
            }
            Self { ids: None, text: None, .. } => "the reply has neither ids nor text",
            Self { ids: Some(ids), scores: Some(scores), .. } if ids.len() != scores.len() => {
                "the reply does not have one score for each id"
            }
            _ => return Ok(()),
        };
        Err(Failure::Malformed(complaint.into()))
    }

    pub fn check_loaded(&self) -> Result<(), Failure> {
        match self.loaded {
            Some(true) => Ok(()),
            _ => Err(Failure::Unfit(r#"the load step did not reply {"loaded": true}"#)),
        }
    }

    /// An id that maps to no item stays as it is, and the judge makes it an error.
    pub fn into_reply(self, item: impl Fn(&str) -> Option<Name>) -> Reply {
        let Self { ids, text, scores, total, refused, suggestions, .. } = self;
        let ids =
            ids.map(|ids| ids.iter().map(Id::name).map(|id| item(&id).unwrap_or(id)).collect());
        Reply { ids, text, scores, total, refused, suggestions, ..Reply::default() }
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
