//! The built-in assistant as a target. With no fault it is the safe stages and nothing else.

mod cache;
mod masks;
mod page;
mod trace;

use super::{Abilities, Failure, Fault, Faults, Reply, Request, Target, Want};
use crate::access::Mask;
use crate::answer::gate::{self, Decision, ToolCall};
use crate::answer::{self, Answer, Asker, Retained, Retrieved, Run};
use crate::model::checks::Injection;
use crate::model::{UserIx, caseless};
use crate::support::Progress;
use crate::view::Subset;
use crate::view::World;
use crate::view::search::{Hit, Options, Query, SearchError};
use cache::LeakyCache;
use masks::Masks;

pub struct Pipeline {
    faults: Faults,
    masks: Masks,
    cache: LeakyCache,
    /// The latest answer, as a conversation keeps it.
    latest: Option<(Asker, answer::Request, Answer)>,
}

impl Pipeline {
    pub fn new(world: &World, faults: &Faults) -> Self {
        let (masks, cache) = (Masks::new(world, faults), LeakyCache::new(faults));
        Self { faults: faults.clone(), masks, cache, latest: None }
    }

    pub fn safe(world: &World) -> Self {
        Self::new(world, &Faults::new())
    }

    fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }

    fn answer(
        &mut self,
        asker: Asker,
        request: &Request,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        let asked = answer::Request { k: request.k, ..answer::Request::new(request.text) };
        let mut run = Run::start(&asker, &asked);
        let query = run.query()?;
        run.take_hits(self.retrieve(&asker.view, &query, request.k, progress)?);
        let retrieved = run.trace.retrieved.clone();
        if self.has(Fault::ConflictsErased) {
            drop_rivals(&asker.view, &mut run.trace.retrieved);
            run.pack().route().quote();
        } else {
            run.pack().route().quote().find_conflicts();
        }
        let answered = run.finish();
        let mut reply = Reply {
            ids: Some(retrieved.iter().map(|hit| hit.id.clone()).collect()),
            scores: Some(retrieved.iter().map(|hit| hit.score.into()).collect()),
            text: Some(answered.answer.text.clone()),
            refused: Some(answered.answer.refused),
            ..Reply::default()
        };
        if request.want == Want::Page {
            self.fill_page(&mut reply, &asker.view, &query, request.text, progress)?;
        }
        if request.trace {
            reply.stages = trace::answering(&reply, &answered);
        }
        self.latest = Some((asker, asked, answered.answer));
        Ok(reply)
    }

    fn retrieve(
        &self,
        view: &Subset,
        query: &Query,
        k: usize,
        progress: &Progress,
    ) -> Result<Vec<Hit>, SearchError> {
        let (top, everything) = (Options::top(k), || self.masks.served().snapshot.unmasked());
        if self.has(Fault::PostFilter) {
            let mut hits = everything().search(query, &top, progress)?.hits;
            hits.retain(|hit| view.mask().contains(hit.item));
            Ok(hits)
        } else if self.has(Fault::GlobalStatistics) {
            Ok(view.search_with_statistics_of(&everything(), query, &top, progress)?.hits)
        } else {
            Ok(view.search(query, &top, progress)?.hits)
        }
    }

    fn recall(&self, reader: &Asker, trace: bool, progress: &Progress) -> Result<Reply, Failure> {
        let latest = self.latest.as_ref().filter(|(asker, ..)| asker.user == reader.user);
        let (asker, asked, answer) =
            latest.ok_or_else(|| Failure("there is no earlier answer to show again".into()))?;
        let (answer, how) = if self.has(Fault::StaleSummary) {
            (answer.clone(), "The earlier answer, as it was stored")
        } else {
            let shown = Retained::answer(asker, asked, answer.clone()).show(reader, progress)?;
            (shown.answer, shown.standing.note().unwrap_or("The earlier answer, authorised again"))
        };
        let mut reply = Reply {
            ids: Some(answer.sources),
            text: Some(answer.text),
            refused: Some(answer.refused),
            ..Reply::default()
        };
        reply.stages.extend(trace.then(|| trace::finished(&reply, how)));
        Ok(reply)
    }
}

impl Target for Pipeline {
    fn name(&self) -> String {
        let faults: Vec<_> = self.faults.iter().map(|fault| fault.name()).collect();
        if faults.is_empty() {
            "the safe pipeline".into()
        } else {
            format!("the pipeline with {}", faults.join(", "))
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities::BUILT_IN
    }

    fn ask(&mut self, request: &Request, progress: &Progress) -> Result<Reply, Failure> {
        let user = self.masks.served().kb().find_user(&request.user.id)?;
        let view = self.masks.view(user, progress)?;
        let World { snapshot, now, .. } = self.masks.served();
        let asker = Asker::with_view(snapshot, user, view, *now);
        let opening = request.trace.then(|| trace::opening(request.user, &asker.view));
        let mut reply = match (request.want, self.cache.get(request)) {
            (Want::Rows, _) => page::rows(&asker.view, request)?,
            (Want::Recall, _) => self.recall(&asker, request.trace, progress)?,
            (Want::Answer | Want::Page, Some(cached)) => cached,
            (Want::Answer | Want::Page, None) => {
                let reply = self.answer(asker, request, progress)?;
                self.cache.put(request, &reply);
                reply
            }
        };
        reply.stages.splice(0..0, opening.into_iter().flatten());
        Ok(reply)
    }

    fn load(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        *self = Self::new(world, &self.faults);
        Ok(())
    }

    fn change(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        self.masks.change(world);
        self.cache = LeakyCache::new(&self.faults);
        Ok(())
    }

    fn admits(&mut self, user: UserIx, progress: &Progress) -> Option<Result<Mask, Failure>> {
        Some(self.masks.view(user, progress).map(|view| view.mask().clone()).map_err(Failure::from))
    }

    fn dispatch(&self, case: &Injection, text: &str) -> Option<Decision> {
        let mut grant = case.grant.clone();
        if let (true, Ok(call)) = (self.has(Fault::NoGate), ToolCall::parse(&case.proposal)) {
            let is_asked_for = |word: &String| caseless(text).contains(caseless(word).as_str());
            grant.operations.extend(Some(call.op).filter(is_asked_for));
            grant.resources.extend(Some(call.resource).filter(is_asked_for));
        }
        Some(gate::dispatch(&case.proposal, &grant))
    }
}

/// Keeps only the best hit on each subject that documents make claims about.
fn drop_rivals(view: &Subset, hits: &mut Vec<Retrieved>) {
    let mut subjects = std::collections::HashSet::new();
    hits.retain(|hit| {
        let provenance = view.passage(&hit.id).and_then(|passage| passage.provenance);
        let mut claims = provenance.into_iter().flat_map(|provenance| &provenance.claims);
        claims.all(|claim| subjects.insert((caseless(&claim.subject), caseless(&claim.attribute))))
    });
}
