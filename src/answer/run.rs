//! One question on its way through the stages.

use std::ops::Range;

use super::gateway::{Answerer, Ending, GatewayError, Size};
use super::route::{self, Intent};
use super::scope::Scope;
use super::words::{Terms, keywords, names, terms};
use super::{Answer, Asker, Evidence, Fit, REFUSAL, Retrieved, Route, Shipped, Stages, Trace};
use super::{TracedAnswer, UserQuestion, conflicts, context, extract, meant, prompt};
use crate::model::assistant::DomainPolicy;
use crate::model::{ItemIx, time};
use crate::support::{Cancelled, Progress};
use crate::view::Passage;
use crate::view::search::{Hit, Options, Retrieval, SearchError};

const HELP: &str = "Ask me a question, or ask for a draft. I answer only from the documents you \
    have access to, and cite each fact.";

#[derive(Debug, thiserror::Error)]
pub enum AskError {
    #[error("the assistant is busy; ask again in a minute")]
    Shed,
    #[error("This draft has changed since you read it. Ask for it again.")]
    DraftChanged,
    #[error(transparent)]
    NotRemembered(#[from] super::NotRemembered),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error(transparent)]
    Gateway(#[from] GatewayError),
    #[error("cannot write to the audit log: {0}")]
    Audit(#[from] std::io::Error),
}

/// An asker who has been through the mask stage.
pub(super) struct Visit<'a> {
    pub stages: &'a dyn Stages,
    pub scope: Scope,
    retrieval: &'a Retrieval,
    asker: &'a Asker,
    progress: &'a Progress,
}

/// Each stage reads what the earlier ones left in `answer` and `trace`.
struct Run<'a> {
    answer: Answer,
    trace: Trace,
    scope: &'a Scope,
    request: &'a UserQuestion,
    intent: Intent,
    /// The part of the question that says what to look for.
    subject: &'a str,
    asked: Terms,
    /// The sentences that answer by their meaning.
    meant: Vec<(ItemIx, Range<usize>)>,
}

/// Answers with the shipped stages and the built-in answerer, and keeps nothing.
pub fn ask(
    asker: &Asker,
    request: &UserQuestion,
    progress: &Progress,
) -> Result<TracedAnswer, AskError> {
    Visit::begin(&Shipped, &Retrieval::Words, asker, progress)?.answer(request, None)
}

impl<'a> Visit<'a> {
    pub fn begin(
        stages: &'a dyn Stages,
        retrieval: &'a Retrieval,
        asker: &'a Asker,
        progress: &'a Progress,
    ) -> Result<Self, Cancelled> {
        let scope = Scope { items: stages.mask(asker, progress)?, today: asker.today() };
        Ok(Self { stages, scope, retrieval, asker, progress })
    }

    /// The one order of the stages after the cache. With no `answerer`, the built-in one quotes.
    pub fn answer(
        &self,
        request: &UserQuestion,
        answerer: Option<&dyn Answerer>,
    ) -> Result<TracedAnswer, AskError> {
        let (stages, items) = (self.stages, &self.scope.items);
        let mut run = Run::start(self, request);
        let query = request.query()?.by(self.retrieval);
        let hits = stages.retrieve(items, &query, &Options::top(request.k), self.progress)?;
        if let Some(encoder) = query.encoder() {
            let matched = hits.iter().filter_map(|hit| {
                let [start, end] = hit.passage?;
                Some((items.passage(&hit.id)?.item, start..end))
            });
            let matched: Vec<_> = matched.collect();
            run.meant = meant::sentences(items, encoder, query.text(), &matched, self.progress)?;
        }
        run.take_hits(hits);
        run.fill_context();
        run.route();
        let mut proposals = Vec::new();
        match answerer {
            _ if !matches!(run.answer.route, Route::Search | Route::Draft) => {}
            Some(answerer) => proposals = run.generate(answerer, self.progress)?,
            None => run.quote(),
        }
        let given = run.given();
        if matches!(run.answer.route, Route::Search | Route::Draft | Route::Curated) {
            for conflict in conflicts::find(&self.scope, &run.asked, &given, &run.answer.cited()) {
                stages.state_conflict(&mut run.answer, conflict);
            }
        }
        run.trace.grant = stages.grant(items, request, run.intent, &given);
        proposals.iter().for_each(|proposal| run.trace.propose(items, proposal));
        if run.answer.statements.is_empty() {
            run.answer.refuse(REFUSAL);
        }
        Ok(TracedAnswer { answer: run.answer, trace: run.trace })
    }
}

impl<'a> Run<'a> {
    fn start(Visit { asker, scope, .. }: &'a Visit, request: &'a UserQuestion) -> Self {
        let (intent, subject) = route::read(&request.question);
        let trace = Trace::begin(asker, &scope.items, request);
        let paused = |source| format!("{source} is left out until its permissions are read again.");
        let answer =
            Answer { notices: asker.paused.iter().map(paused).collect(), ..Answer::default() };
        let (asked, meant) = (terms(&keywords(subject)), Vec::new());
        Self { answer, trace, scope, request, intent, subject, asked, meant }
    }

    /// An approved answer need share no word with its question, so it is looked up, and goes first.
    fn take_hits(&mut self, hits: Vec<Hit>) {
        let (items, kept) = (&self.scope.items, &mut self.trace.retrieved);
        kept.extend(hits.into_iter().map(|hit| Retrieved { id: hit.id, score: hit.score }));
        let curated = items.annotated().find(|passage| {
            route::is_curated_for(passage, &self.request.question)
                && !context::is_outdated(items, passage)
        });
        if let Some(passage) = curated.filter(|own| kept.iter().all(|hit| hit.id != *own.id)) {
            kept.insert(0, Retrieved { id: passage.id.clone(), score: 0.0 });
            kept.truncate(self.request.k);
        }
    }

    fn fill_context(&mut self) {
        self.answer.context =
            context::fill(&self.scope.items, &self.trace.retrieved, self.request.budget);
        for passage in self.given() {
            self.answer.add_source(passage.id);
        }
    }

    /// Chooses the route, and answers at once on those that need no answerer.
    fn route(&mut self) {
        let given = self.given();
        let curated = given.iter().find(|passage| {
            route::is_curated_for(passage, &self.request.question)
                && !route::is_off_limits(self.scope, passage)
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
    }

    /// The built-in answerer.
    fn quote(&mut self) {
        let given = self.given();
        for quote in self.quotes(&given) {
            let passage = &given[quote.passage];
            self.cite(&passage.text[quote.range.clone()], passage, quote.range);
        }
    }

    /// Returns the tool calls that `answerer` proposes. With nothing to give it, it is not called.
    fn generate(
        &mut self,
        answerer: &dyn Answerer,
        progress: &Progress,
    ) -> Result<Vec<String>, GatewayError> {
        let given = self.given();
        if given.is_empty() {
            return Ok(Vec::new());
        }
        let is_simple = self.intent == Intent::Question && self.answer.notices.is_empty();
        let size = if is_simple { Size::Small } else { Size::Large };
        let prompt = prompt::write(self.request, &given);
        let completion = answerer.complete(size, &prompt, progress)?;
        if completion.ending == Ending::Refused {
            self.answer.refuse(format!("The model declined to answer. {}", completion.text).trim());
        } else {
            prompt::read(self.scope, &completion.text, &given, &mut self.answer);
        }
        if completion.ending == Ending::Cut {
            self.answer
                .notices
                .push("The model reached its length limit, so this answer is cut short.".into());
        }
        self.trace.prompt = Some(prompt);
        self.trace.model = Some(completion.model);
        Ok(completion.proposals)
    }

    /// What fitted, best first.
    fn given(&self) -> Vec<Passage<'a>> {
        let fitted = self.answer.context.iter().filter(|slot| slot.fit == Fit::Fitted);
        fitted.filter_map(|slot| self.scope.items.passage(&slot.id)).collect()
    }

    fn compiles(&self) -> bool {
        matches!(self.intent, Intent::Draft | Intent::Gather)
    }

    fn quotes(&self, given: &[Passage]) -> Vec<extract::Quote> {
        let mut quotes = if self.compiles() || self.intent == Intent::Summary {
            extract::outline(&self.asked, given)
        } else if extract::speak_of(&names(self.subject), given) {
            extract::answer(&self.asked, given)
        } else {
            return Vec::new();
        };
        extract::add_meant(&mut quotes, &self.meant, given);
        quotes
    }

    fn cite(&mut self, text: &str, passage: &Passage, locator: Range<usize>) {
        self.answer.say(text, [Evidence::of(self.scope, passage, locator)]);
    }

    /// Adds the notices that apply, and returns the policy that forbids an answer, if one does.
    fn apply_policies(&mut self, given: &[Passage]) -> Option<String> {
        if route::is_a_profile(&self.scope.items, self.intent, self.subject) {
            return Some(route::PROFILE_POLICY.into());
        }
        let domains: Vec<_> =
            given.iter().map(|passage| route::sensitivities(self.scope, passage)).collect();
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
        for slot in self.answer.context.iter_mut().filter(|slot| slot.fit == Fit::Fitted) {
            let passage = self.scope.items.passage(&slot.id);
            if passage.is_some_and(|passage| route::is_off_limits(self.scope, &passage)) {
                slot.fit = Fit::Sensitive;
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
