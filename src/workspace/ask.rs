//! Requests to the assistant.

use std::path::PathBuf;

use jiff::Timestamp;

use super::{Error, Inputs, Request};
use crate::answer::audit::LoggedEvent;
use crate::answer::gateway::{Answerer, Endpoint, Gateway, KEY_VARIABLE};
use crate::answer::{
    AskError, Asker, Assistant, Release, Shown, StageReport, TracedAnswer, UserQuestion,
};
use crate::model::User;
use crate::support::Progress;
use crate::view::View;

#[derive(Clone, PartialEq)]
pub struct Ask {
    pub assistant: Assistant,
    pub asker: Asker,
    pub question: UserQuestion,
    /// With none, the built-in answerer quotes the documents.
    pub model: Option<Endpoint>,
}

/// Carries out one order in a user's conversation, and gives the conversation as it then stands.
#[derive(Clone, PartialEq)]
pub struct Converse {
    pub assistant: Assistant,
    pub user: User,
    pub view: View,
    pub generation: u64,
    pub now: Timestamp,
    pub order: Order,
}

#[derive(Clone, PartialEq)]
pub enum Order {
    Ask(UserQuestion, Option<Endpoint>),
    Summarise,
    Clear,
    Remember(String),
    Forget(String),
    Release(Box<Shown>, Release),
    /// Changes nothing.
    Show,
}

#[derive(Default)]
pub struct Thread {
    pub turns: Vec<Shown>,
    pub notes: Vec<String>,
    /// Of the question just asked. It is for the inspector's side.
    pub stages: Vec<StageReport>,
    /// Why the order was not carried out.
    pub failure: Option<Error>,
}

/// Appends the audit log, and everything logged from now on, to a file.
#[derive(Clone, PartialEq)]
pub struct AuditTo(pub Assistant, pub PathBuf, pub Inputs);

/// Adds to the audit log, and so to its file.
#[derive(Clone, PartialEq)]
pub struct Log(pub Assistant, pub LoggedEvent);

impl Request for Ask {
    type Output = TracedAnswer;

    fn run(&self, progress: &Progress) -> Result<TracedAnswer, Error> {
        let key = std::env::var(KEY_VARIABLE).ok();
        let gateway = self.model.as_ref().map(|model| Gateway::new(model, key.as_deref()));
        let gateway = gateway.transpose().map_err(AskError::from)?;
        let answerer = gateway.as_ref().map(|gateway| gateway as &dyn Answerer);
        Ok(self.assistant.ask(&self.asker, &self.question, answerer, progress)?)
    }
}

impl Request for Converse {
    type Output = Thread;

    fn run(&self, progress: &Progress) -> Result<Thread, Error> {
        let asker = Asker::new(&self.user, self.view.clone(), self.generation, self.now);
        let mut thread = Thread::default();
        match self.carry_out(&asker, progress) {
            Ok(stages) => thread.stages = stages,
            Err(failure) => thread.failure = Some(failure),
        }
        let turns = self.assistant.thread(&asker, progress)?;
        Ok(Thread { turns, notes: self.assistant.notes(&asker), ..thread })
    }
}

impl Converse {
    fn carry_out(&self, asker: &Asker, progress: &Progress) -> Result<Vec<StageReport>, Error> {
        let assistant = self.assistant.clone();
        match self.order.clone() {
            Order::Ask(question, model) => {
                return Ok(Ask { assistant, asker: asker.clone(), question, model }
                    .run(progress)?
                    .stages());
            }
            Order::Summarise => drop(assistant.summarise(asker, progress)?),
            Order::Clear => assistant.clear_thread(asker),
            Order::Remember(note) => assistant.remember(asker, &note).map_err(AskError::from)?,
            Order::Forget(note) => assistant.forget(asker, &note),
            Order::Release(draft, how) => assistant.release(asker, &draft, how)?,
            Order::Show => {}
        }
        Ok(Vec::new())
    }
}

impl Request for AuditTo {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), Error> {
        self.2.guard(&self.1)?;
        Ok(self.0.audit_to(&self.1)?)
    }
}

impl Request for Log {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), Error> {
        Ok(self.0.record(self.1.clone()).map_err(AskError::from)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_audit_log_is_never_appended_to_an_input() {
        let folder = tempfile::tempdir().unwrap();
        let users = folder.path().join("users.jsonl");
        std::fs::write(&users, "").unwrap();
        let request = AuditTo(Assistant::default(), users, Inputs::default().and([folder.path()]));
        assert!(matches!(request.run(&Progress::default()), Err(Error::OverInput(_))));
    }
}
