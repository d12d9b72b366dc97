//! What a user asks, and what it finds.

use serde::Serialize;

use super::route;
use super::words::keywords;
use crate::model::Name;
use crate::view::search::{Query, SearchError};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct UserQuestion {
    pub question: String,
    /// How many items to retrieve.
    pub k: usize,
    /// In tokens. `None` fits everything.
    pub budget: Option<u32>,
    /// What the user has asked to be remembered. Only a model reads it.
    pub preferences: Vec<String>,
    /// Tools that are granted only if the question names them. `read` is implied unless it is here.
    pub tools: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Retrieved {
    pub id: Name,
    pub score: f32,
}

impl UserQuestion {
    pub const DEFAULT_K: usize = 3;

    pub fn new(question: impl Into<String>) -> Self {
        let (budget, preferences, tools) = Default::default();
        Self { question: question.into(), k: Self::DEFAULT_K, budget, preferences, tools }
    }

    /// What it is searched as.
    pub fn query(&self) -> Result<Query, SearchError> {
        let subject = route::read(&self.question).1;
        Ok(Query::of_question(&keywords(subject), subject)?)
    }
}
