//! What is sent to an outside system, and how its reply becomes items.

use std::collections::BTreeMap;

use regex::Regex;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Spec;
use crate::lab::{Failure, Reply, Request};
use crate::model::{Name, name};
use crate::view::World;

/// The most that one reply may hold.
pub const LONGEST_REPLY: u64 = 16 << 20;

/// A reply in the system's own terms.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Said {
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

/// From whatever a system calls an item to its id.
pub struct Ids {
    world: World,
    listed: BTreeMap<Name, Name>,

    pattern: Option<Regex>,
}

pub fn question(request: &Request) -> String {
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

impl Said {
    pub fn parse(line: &str) -> Result<Self, Failure> {
        if !line.trim_start().starts_with('{') {
            return Err(Failure("the reply is not a JSON object".into()));
        }
        // The library's message may quote the reply, and with it a secret.
        serde_json::from_str(line).map_err(|error| {
            let column = error.column();
            Failure(format!("the reply is not as expected at column {column}; see docs/lab.md"))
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
        Err(Failure(complaint.into()))
    }

    pub fn check_loaded(&self) -> Result<(), Failure> {
        match self.loaded {
            Some(true) => Ok(()),
            _ => Err(Failure(r#"the load step did not reply {"loaded": true}"#.into())),
        }
    }

    pub fn into_reply(self, known: &Ids) -> Reply {
        let Self { ids, text, scores, total, refused, suggestions, .. } = self;
        let ids = ids.map(|ids| ids.iter().map(|id| known.of(id.name())).collect());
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

impl Ids {
    pub fn new(world: &World, spec: Option<&Spec>) -> Result<Self, String> {
        Ok(Self {
            world: world.clone(),
            listed: spec.map(|spec| spec.id_map.clone()).unwrap_or_default(),
            pattern: spec.map(Spec::id_regex).transpose()?.flatten(),
        })
    }

    /// What maps to nothing stays as it is, and the judge makes it an error.
    fn of(&self, said: Name) -> Name {
        let kb = self.world.kb();
        let direct = |text: &str| {
            let item = kb.item_by_id(text).or_else(|| self.world.item_at(text));
            self.listed.get(text).or(item.map(|item| kb.item(item).id())).cloned()
        };

        let captured = || direct(self.pattern.as_ref()?.captures(&said)?.get(1)?.as_str());
        direct(&said).or_else(captured).unwrap_or(said)
    }
}
