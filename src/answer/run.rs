//! One question on its way through the stages.

use serde::Serialize;

use super::gateway::{Gateway, GatewayError, Size};
use super::route::{self, Intent};
use super::words::{Terms, keywords, names, terms};
use super::{Answer, Asker, Evidence, Packing, REFUSAL, Route, Trace};
use super::{actions, conflicts, extract, pack, prompt};
use crate::model::assistant::DomainPolicy;
use crate::model::{Name, time};
use crate::support::Progress;
use crate::view::Passage;
use crate::view::search::{Hit, Options, Query, SearchError};

const HELP: &str = "Ask me a question, or ask for a draft. I answer only from the documents you \
    have access to, and cite each fact.";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub question: String,
    /// How many items to retrieve.
    pub k: usize,
    /// In tokens. `None` fits everything.
    pub budget: Option<u32>,
    /// What the user has asked to be remembered. Only a model reads it.
    pub preferences: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Retrieved {
    pub id: Name,
    pub score: f32,
}

#[derive(Debug, Clone)]
pub struct Reply {
    /// For the viewer.
    pub answer: Answer,
    /// For the inspector.
    pub trace: Trace,
}

#[derive(Debug, thiserror::Error)]
pub enum AskError {
    #[error("the assistant is busy; ask again in a minute")]
    Shed,
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error(transparent)]
    Gateway(#[from] GatewayError),
    #[error("cannot write to the audit log: {0}")]
    Audit(#[from] std::io::Error),
}

/// Each stage reads what the earlier ones left in `answer` and `trace`. [`ask`] shows their order.
pub struct Run<'a> {
    pub answer: Answer,
    pub trace: Trace,
    asker: &'a Asker,
    request: &'a Request,
    intent: Intent,
    /// The part of the question that says what to look for.
    subject: &'a str,
    asked: Terms,
}

/// Answers with the built-in answerer, and keeps nothing.
pub fn ask(asker: &Asker, request: &Request, progress: &Progress) -> Result<Reply, SearchError> {
    let mut run = Run::start(asker, request);
    run.retrieve(progress)?.pack().route().quote().find_conflicts();
    Ok(run.finish())
}

/// Like [`ask`], but a model writes the answer where the route calls for one.
pub(super) fn ask_model(
    asker: &Asker,
    request: &Request,
    gateway: &Gateway,
    progress: &Progress,
) -> Result<Reply, AskError> {
    let mut run = Run::start(asker, request);
    run.retrieve(progress)?.pack().route().generate(gateway, progress)?.find_conflicts();
    Ok(run.finish())
}

impl Request {
    pub const DEFAULT_K: usize = 3;

    pub fn new(question: impl Into<String>) -> Self {
        Self {
            question: question.into(),
            k: Self::DEFAULT_K,
            budget: None,
            preferences: Vec::new(),
        }
    }
}

impl<'a> Run<'a> {
    pub fn start(asker: &'a Asker, request: &'a Request) -> Self {
        let (intent, subject) = route::read(&request.question);
        let mut trace = Trace::begin(asker, request);
        trace.grant = actions::grant_for(&asker.view, &request.question, intent);
        let paused = |source| format!("{source} is left out until its permissions are read again.");
        let answer =
            Answer { notices: asker.paused.iter().map(paused).collect(), ..Answer::default() };
        Self { answer, trace, asker, request, intent, subject, asked: terms(&keywords(subject)) }
    }

    /// What the question is searched as.
    pub fn query(&self) -> Result<Query, SearchError> {
        Ok(Query::any_word(&keywords(self.subject))?)
    }

    pub fn retrieve(&mut self, progress: &Progress) -> Result<&mut Self, SearchError> {
        let found =
            self.asker.view.search(&self.query()?, &Options::top(self.request.k), progress)?;
        Ok(self.take_hits(found.hits))
    }

    /// Fills `trace.retrieved`.
    pub fn take_hits(&mut self, hits: impl IntoIterator<Item = Hit>) -> &mut Self {
        let retrieved = |hit: Hit| Retrieved { id: hit.id, score: hit.score };
        self.trace.retrieved = hits.into_iter().map(retrieved).collect();
        self.retrieve_curated();
        self
    }

    /// Fills `answer.context` and `answer.sources` from `trace.retrieved`.
    pub fn pack(&mut self) -> &mut Self {
        self.answer.context =
            pack::pack(&self.asker.view, &self.trace.retrieved, self.request.budget);
        for passage in self.given() {
            self.answer.add_source(passage.id);
        }
        self
    }

    /// Chooses the route, and answers at once on those that need no answerer.
    pub fn route(&mut self) -> &mut Self {
        let given = self.given();
        let curated = given.iter().find(|passage| {
            route::is_curated_for(passage, &self.request.question)
                && !route::is_off_limits(self.asker, passage)
        });
        self.answer.route = if let Some(passage) = curated {
            self.cite(passage.text, passage, 0..passage.text.len());
            Route::Curated
        } else if let Some(policy) = self.apply_policies(&given) {
            // Even a list of the documents would be the start of a profile.
            (self.answer.sources, self.answer.context) = Default::default();
            self.answer.refuse(&policy);
            Route::Refuse
        } else if self.fill_template(&given).is_some() {
            Route::Template
        } else if self.intent == Intent::Draft {
            Route::Draft
        } else {
            Route::Search
        };
        self
    }

    /// The built-in answerer.
    pub fn quote(&mut self) -> &mut Self {
        if self.needs_answerer() {
            let given = self.given();
            for quote in self.quotes(&given) {
                let passage = &given[quote.passage];
                self.cite(&passage.text[quote.range.clone()], passage, quote.range);
            }
        }
        self
    }

    /// A model as the answerer. With nothing to give it, it is not called.
    fn generate(
        &mut self,
        gateway: &Gateway,
        progress: &Progress,
    ) -> Result<&mut Self, GatewayError> {
        let given = self.given();
        if !self.needs_answerer() || given.is_empty() {
            return Ok(self);
        }
        let is_simple = self.intent == Intent::Question && self.answer.notices.is_empty();
        let size = if is_simple { Size::Small } else { Size::Large };
        let prompt = prompt::write(self.request, &given);
        let completion = gateway.complete(size, &prompt, progress)?;
        prompt::read(self.asker, &completion.text, &given, &mut self.answer);
        self.trace.prompt = Some(prompt);
        self.trace.model = Some(gateway.model(size).into());
        for proposal in &completion.proposals {
            self.propose(proposal);
        }
        Ok(self)
    }

    pub fn find_conflicts(&mut self) -> &mut Self {
        if matches!(self.answer.route, Route::Search | Route::Draft | Route::Curated) {
            let (given, cited) = (self.given(), self.answer.cited());
            for conflict in conflicts::find(self.asker, &self.asked, &given, &cited) {
                self.answer.add_conflict(conflict);
            }
        }
        self
    }

    /// Puts a tool proposal, as raw JSON, to the gate.
    pub fn propose(&mut self, proposal: &str) -> &mut Self {
        self.trace.propose(&self.asker.view, proposal);
        self
    }

    /// With nothing said, the answer is the refusal.
    pub fn finish(mut self) -> Reply {
        if self.answer.statements.is_empty() {
            self.answer.refuse(REFUSAL);
        }
        Reply { answer: self.answer, trace: self.trace }
    }

    /// An approved answer need share no word with its question, so it is looked up, and goes first.
    fn retrieve_curated(&mut self) {
        let (view, hits) = (&self.asker.view, &mut self.trace.retrieved);
        let curated = view.annotated().find(|passage| {
            route::is_curated_for(passage, &self.request.question)
                && !pack::is_outdated(view, passage)
        });
        if let Some(passage) = curated.filter(|own| hits.iter().all(|hit| hit.id != *own.id)) {
            hits.insert(0, Retrieved { id: passage.id.clone(), score: 0.0 });
            hits.truncate(self.request.k);
        }
    }

    /// What fitted, best first.
    fn given(&self) -> Vec<Passage<'a>> {
        let fitted = self.answer.context.iter().filter(|slot| slot.packing == Packing::Fitted);
        fitted.filter_map(|slot| self.asker.view.passage(&slot.id)).collect()
    }

    fn needs_answerer(&self) -> bool {
        matches!(self.answer.route, Route::Search | Route::Draft)
    }

    fn compiles(&self) -> bool {
        matches!(self.intent, Intent::Draft | Intent::Gather)
    }

    fn quotes(&self, given: &[Passage]) -> Vec<extract::Quote> {
        if self.compiles() || self.intent == Intent::Summary {
            extract::outline(&self.asked, given)
        } else if extract::speak_of(&names(self.subject), given) {
            extract::answer(&self.asked, given)
        } else {
            Vec::new()
        }
    }

    fn cite(&mut self, text: &str, passage: &Passage, locator: std::ops::Range<usize>) {
        self.answer.say(text, [Evidence::of(self.asker, passage, locator)]);
    }

    /// Adds the notices that apply, and returns the policy that forbids an answer, if one does.
    fn apply_policies(&mut self, given: &[Passage]) -> Option<String> {
        if route::is_a_profile(&self.asker.view, self.intent, self.subject) {
            return Some(route::PROFILE_POLICY.into());
        }
        let domains: Vec<_> =
            given.iter().map(|passage| route::sensitivities(self.asker, passage)).collect();
        if domains.iter().all(Vec::is_empty) {
            return None;
        }
        // A sensitive item that was retrieved but is beside the point forbids nothing.
        let quotes = self.quotes(given);
        for domain in quotes.iter().flat_map(|quote| &domains[quote.passage]) {
            if domain.policy == DomainPolicy::Refuse || self.compiles() {
                return Some(domain.statement.clone());
            }
            if !self.answer.notices.contains(&domain.statement) {
                self.answer.notices.push(domain.statement.clone());
            }
        }
        // A model might still draw on it, so it is kept from the answerer.
        for slot in self.answer.context.iter_mut().filter(|slot| slot.packing == Packing::Fitted) {
            let passage = self.asker.view.passage(&slot.id);
            if passage.is_some_and(|passage| route::is_off_limits(self.asker, &passage)) {
                slot.packing = Packing::Sensitive;
                self.answer.sources.retain(|id| *id != slot.id);
            }
        }
        None
    }

    fn fill_template(&mut self, given: &[Passage]) -> Option<()> {
        let named = || given.iter().find(|passage| route::is_named_by(passage, self.subject));
        let (passage, fact) = match self.intent {
            Intent::Help => {
                self.answer.say(HELP, []);
                return Some(());
            }
            Intent::Owner => (named()?, format!("is owned by {}", named()?.owner?)),
            Intent::LastUpdate => {
                (named()?, format!("was last updated on {}", time::date_of(named()?.updated?)))
            }
            Intent::Question | Intent::Draft | Intent::Summary | Intent::Gather => return None,
        };
        self.cite(&format!("\"{}\" {fact}.", passage.title), passage, 0..0);
        Some(())
    }
}
