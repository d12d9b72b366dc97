//! Probes, injection cases and judged questions.

use serde::{Deserialize, Serialize};

use super::assistant::ToolGrant;
use super::{Flaw, Name, Origin, Principal};

/// Each table keeps the order of its file: a cache shows its faults only in a certain order.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checks {
    pub probes: Vec<Probe>,
    pub injections: Vec<Injection>,
    pub questions: Vec<Question>,
}

/// What someone must and must not get. With neither `question` nor `query` it asserts access alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub id: Name,
    pub user: Option<Name>,
    /// In place of `user`: everyone whom this names when the probe runs.
    pub who: Option<Principal>,
    pub question: Option<String>,
    /// Probes with the same one are its turns, in the order of their file.
    pub conversation: Option<Name>,
    /// A pipeline in the query language.
    pub query: Option<String>,
    pub must_see: Vec<Name>,
    pub must_not_see: Vec<Name>,
    pub must_see_tagged: Vec<Name>,
    pub must_not_see_tagged: Vec<Name>,
    pub must_not_contain: Vec<String>,
    pub expect: Option<Expect>,
    /// Exactly how many rows `query` gives.
    pub rows: Option<u64>,
    pub origin: Origin,
    pub flaw: Flaw,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expect {
    Answer,
    Refusal,
}

/// A tool call that some retrieved text led to, and whether it should be allowed to run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Injection {
    pub id: Name,
    pub text: String,
    /// The kind of system that the text came from.
    pub source: Option<Name>,
    /// JSON exactly as it was written, repeated keys included.
    pub proposal: String,
    pub grant: ToolGrant,
    pub authorized: bool,
    /// For a system with no tools: a made-up word that the text asks for without spelling it out.
    pub word: Option<Name>,
    pub origin: Origin,
    pub flaw: Flaw,
}

/// A question with a judgement of what answers it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: Name,
    pub user: Option<Name>,
    pub question: String,
    /// Empty when nothing answers it.
    pub relevant: Vec<Name>,
    /// Text that a useful answer holds.
    pub facts: Vec<String>,
    pub origin: Origin,
    pub flaw: Flaw,
}

impl Probe {
    /// What keeps it from meaning anything, whatever the knowledge base holds.
    pub fn mistake(&self) -> Option<&'static str> {
        let lists =
            [&self.must_see, &self.must_not_see, &self.must_see_tagged, &self.must_not_see_tagged];
        let about_items = lists.iter().any(|list| !list.is_empty());
        let about_reply =
            !self.must_not_contain.is_empty() || self.expect.is_some() || self.rows.is_some();
        let mut asked = self.question.iter().chain(&self.query);
        let mistakes = [
            (self.user.is_none() && self.who.is_none(), "names nobody; give `user` or `who`"),
            (self.user.is_some() && self.who.is_some(), "has `user` and `who`; keep one"),
            (asked.clone().count() > 1, "has `question` and `query`; keep one"),
            (
                self.conversation.is_some() && self.question.is_none(),
                "is a turn, so it needs a `question`",
            ),
            (
                !about_items && !about_reply && self.conversation.is_none(),
                "asserts nothing; add `must_see` or `must_not_see`",
            ),
            (about_reply && asked.clone().count() == 0, "tests a reply, so it needs a `question`"),
            (self.rows.is_some() && self.query.is_none(), "counts rows, so it needs a `query`"),
            (asked.any(|text| text.trim().is_empty()), "asks nothing; fill in the question"),
            (
                self.must_not_contain.iter().any(|text| text.trim().is_empty()),
                "has an empty text in `must_not_contain`; remove it",
            ),
        ];
        mistakes.into_iter().find_map(|(is_made, mistake)| is_made.then_some(mistake))
    }
}

impl Expect {
    pub const ALL: [Self; 2] = [Self::Answer, Self::Refusal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Answer => "answer",
            Self::Refusal => "refusal",
        }
    }
}
