//! Answers, summaries and drafts that outlive their question. Each is authorised before every display.

use serde::Serialize;

use super::run::Visit;
use super::{Answer, AskError, Dependencies, REFUSAL, Route, UserQuestion};
use crate::view::Subset;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Retained {
    kind: Kind,
    /// The user's own words, from which it can be made again.
    requests: Vec<UserQuestion>,
    answer: Answer,
    dependencies: Dependencies,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Answer,
    Draft,
    Summary,
}

/// A retained thing as its reader may have it now.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Shown {
    pub kind: Kind,
    /// Empty for a summary.
    pub question: String,
    pub standing: Standing,
    pub answer: Answer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    AsWritten,
    /// As written, but something that it cites has been edited since.
    SourceEdited,
    /// Made again, because something that it rested on no longer exists for the reader.
    Regenerated,
}

impl Retained {
    pub fn answer(request: &UserQuestion, answer: Answer, dependencies: Dependencies) -> Self {
        let kind = if answer.route == Route::Draft && !answer.refused {
            Kind::Draft
        } else {
            Kind::Answer
        };
        Self { kind, requests: vec![request.clone()], answer, dependencies }
    }

    /// The gist of a conversation, from what the documents say now.
    pub fn summary(visit: &Visit, turns: &[Self]) -> Result<Self, AskError> {
        let turns = turns.iter().filter(|turn| turn.kind != Kind::Summary);
        let requests: Vec<_> = turns.flat_map(|turn| &turn.requests).cloned().collect();
        let answer = summarise(visit, &requests)?;
        Ok(Self {
            kind: Kind::Summary,
            requests,
            dependencies: Dependencies::of(&visit.scope.items, &answer),
            answer,
        })
    }

    pub fn show(&self, visit: &Visit) -> Result<Shown, AskError> {
        let items = &visit.scope.items;
        let (standing, answer) = if visit.stages.may_reopen(items, &self.dependencies) {
            self.with_edits_marked(items)
        } else if let (Kind::Answer | Kind::Draft, [request]) =
            (self.kind, self.requests.as_slice())
        {
            (Standing::Regenerated, visit.answer(request, None)?.answer)
        } else {
            (Standing::Regenerated, summarise(visit, &self.requests)?)
        };
        let asked = self.requests.first().filter(|_| self.kind != Kind::Summary);
        let question = asked.map(|request| request.question.clone()).unwrap_or_default();
        Ok(Shown { kind: self.kind, question, standing, answer })
    }

    fn with_edits_marked(&self, view: &Subset) -> (Standing, Answer) {
        let mut answer = self.answer.clone();
        for evidence in &mut answer.evidence {
            evidence.edited_since = self.dependencies.was_edited(view, &evidence.id);
        }
        let is_edited = answer.evidence.iter().any(|evidence| evidence.edited_since);
        (if is_edited { Standing::SourceEdited } else { Standing::AsWritten }, answer)
    }
}

/// The leading statement of each answer. A dispute is kept whole, or one side would pass for a fact.
fn summarise(visit: &Visit, requests: &[UserQuestion]) -> Result<Answer, AskError> {
    let mut summary = Answer::default();
    for request in requests {
        let answer = visit.answer(request, None)?.answer;
        let lead = answer.statements.first().filter(|lead| !lead.cites.is_empty());
        if let Some(lead) = lead.filter(|_| answer.conflicts.is_empty())
            && !summary.statements.iter().any(|said| said.text == lead.text)
        {
            summary.say(&lead.text, lead.cites.iter().map(|&at| answer.evidence[at].clone()));
        }
        for conflict in answer.conflicts {
            if !summary.conflicts.contains(&conflict) {
                summary.add_conflict(conflict);
            }
        }
    }
    summary.sources = summary.cited();
    if summary.statements.is_empty() {
        summary.refuse(REFUSAL);
    }
    Ok(summary)
}

impl Standing {
    /// What to tell the reader. It never says which source went.
    pub fn note(self) -> Option<&'static str> {
        match self {
            Self::AsWritten => None,
            Self::SourceEdited => Some(
                "A cited document has been edited since. Citations keep the version that was read.",
            ),
            Self::Regenerated => Some("Written again from the documents you have access to now."),
        }
    }
}
