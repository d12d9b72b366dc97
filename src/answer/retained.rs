//! Answers, summaries and drafts that outlive their question. Each is authorised before every display.

use serde::Serialize;

use super::evidence::fingerprint;
use super::{Answer, Asker, REFUSAL, Request, Route, ask};
use crate::model::Name;
use crate::support::Progress;
use crate::view::Subset;
use crate::view::search::SearchError;

#[derive(Debug, Clone, PartialEq)]
pub struct Retained {
    kind: Kind,
    /// The user's own words, from which it can be made again.
    requests: Vec<Request>,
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

/// Every item that an answer names or was made from, cited or not, as it was then.
#[derive(Debug, Clone, PartialEq)]
pub struct Dependencies(Vec<(Name, Option<u64>)>);

impl Dependencies {
    pub fn of(view: &Subset, answer: &Answer) -> Self {
        let used = || answer.sources.iter().filter_map(|id| view.passage(id)?.provenance);
        let approved_against = used().flat_map(|provenance| provenance.based_on.keys());
        let ids = answer.items().into_iter().chain(approved_against);
        Self(ids.map(|id| (id.clone(), print_of(view, id))).collect())
    }

    pub fn are_unchanged(&self, view: &Subset) -> bool {
        self.0.iter().all(|(id, then)| print_of(view, id) == *then)
    }

    fn are_visible(&self, view: &Subset) -> bool {
        self.0.iter().all(|(id, _)| view.passage(id).is_some())
    }

    fn was_edited(&self, view: &Subset, item: &Name) -> bool {
        self.0.iter().any(|(id, then)| id == item && print_of(view, id) != *then)
    }
}

fn print_of(view: &Subset, id: &str) -> Option<u64> {
    view.passage(id).as_ref().map(fingerprint)
}

impl Retained {
    /// `answer` must have been made for `asker`.
    pub fn answer(asker: &Asker, request: &Request, answer: Answer) -> Self {
        let dependencies = Dependencies::of(&asker.view, &answer);
        Self::with_dependencies(request, answer, dependencies)
    }

    pub(super) fn with_dependencies(
        request: &Request,
        answer: Answer,
        dependencies: Dependencies,
    ) -> Self {
        let kind = if answer.route == Route::Draft && !answer.refused {
            Kind::Draft
        } else {
            Kind::Answer
        };
        Self { kind, requests: vec![request.clone()], answer, dependencies }
    }

    /// The gist of a conversation, from what the documents say now.
    pub fn summary(
        asker: &Asker,
        turns: &[Self],
        progress: &Progress,
    ) -> Result<Self, SearchError> {
        let turns = turns.iter().filter(|turn| turn.kind != Kind::Summary);
        let requests: Vec<_> = turns.flat_map(|turn| &turn.requests).cloned().collect();
        let answer = summarise(asker, &requests, progress)?;
        Ok(Self {
            kind: Kind::Summary,
            requests,
            dependencies: Dependencies::of(&asker.view, &answer),
            answer,
        })
    }

    pub fn show(&self, reader: &Asker, progress: &Progress) -> Result<Shown, SearchError> {
        let (standing, answer) = if self.dependencies.are_visible(&reader.view) {
            self.with_edits_marked(&reader.view)
        } else if let (Kind::Answer | Kind::Draft, [request]) =
            (self.kind, self.requests.as_slice())
        {
            (Standing::Regenerated, ask(reader, request, progress)?.answer)
        } else {
            (Standing::Regenerated, summarise(reader, &self.requests, progress)?)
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
fn summarise(
    asker: &Asker,
    requests: &[Request],
    progress: &Progress,
) -> Result<Answer, SearchError> {
    let mut summary = Answer::default();
    for request in requests {
        let answer = ask(asker, request, progress)?.answer;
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
