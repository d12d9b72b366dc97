//! The built-in assistant as a target. With no fault, it is the one that ships.

mod cells;
mod faulty;
mod masks;
mod page;
mod trace;
mod vector_faults;

use std::sync::Arc;

use super::{Abilities, Failure, Fault, Faults, Reply, Target, TargetQuestion, Want};
use crate::answer::{Asker, Assistant, Standing, UserQuestion};
use crate::support::Progress;
use crate::view::search::{Options, Query, Results, Retrieval, SearchError, SearchMode};
use crate::view::{Subset, World};
pub use cells::OpenedCells;
use faulty::Faulty;
pub use vector_faults::candidates_for;

pub struct Pipeline {
    world: World,
    assistant: Assistant,
    faulty: Arc<Faulty>,
}

impl Pipeline {
    pub fn new(world: &World, faults: &Faults) -> Self {
        let faulty = Arc::new(Faulty::new(world, faults));
        let assistant =
            if faults.is_empty() { Assistant::default() } else { Assistant::with(faulty.clone()) };
        Self { world: world.clone(), assistant, faulty }
    }

    pub fn safe(world: &World) -> Self {
        Self::new(world, &Faults::new())
    }

    /// Without this, it searches by words.
    pub fn retrieving(self, retrieval: &Retrieval) -> Self {
        Self { assistant: self.assistant.retrieving(retrieval), ..self }
    }

    /// A page of results from `items`: the hits of the retrieval stage, with their counts.
    pub fn search(
        &self,
        items: &Subset,
        query: &Query,
        options: &Options,
        progress: &Progress,
    ) -> Result<Results, SearchError> {
        let hits = self.assistant.stages.retrieve(items, query, options, progress)?;
        let counted = self.faulty.unmasked_by(Fault::UnmaskedCounts);
        let counts = Options { limit: 1, snippets: false, ..options.clone() };
        Ok(Results { hits, ..counted.as_ref().unwrap_or(items).search(query, &counts, progress)? })
    }

    fn answer(
        &self,
        asker: &Asker,
        items: &Subset,
        request: &TargetQuestion,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        let asked = UserQuestion { k: request.k, ..UserQuestion::new(request.text) };
        let answered = self.assistant.ask(asker, &asked, None, progress)?;
        let retrieved = &answered.trace.retrieved;
        let mut reply = Reply {
            ids: Some(retrieved.iter().map(|hit| hit.id.clone()).collect()),
            scores: Some(retrieved.iter().map(|hit| hit.score.into()).collect()),
            text: Some(answered.answer.text.clone()),
            refused: Some(answered.answer.refused),
            ..Reply::default()
        };
        if request.want == Want::Page {
            let retrieval = &self.assistant.retrieval;
            page::fill(&mut reply, items, &asked, retrieval, &self.faulty, progress)?;
        }
        if request.trace {
            reply.stages = trace::answering(&reply, &answered);
        }
        Ok(reply)
    }

    fn recall(&self, asker: &Asker, trace: bool, progress: &Progress) -> Result<Reply, Failure> {
        let shown = self.assistant.reopen(asker, progress)?;
        let shown =
            shown.ok_or_else(|| Failure::Unfit("there is no earlier answer to show again"))?;
        let mut reply = Reply {
            ids: Some(shown.answer.sources),
            text: Some(shown.answer.text),
            refused: Some(shown.answer.refused),
            ..Reply::default()
        };
        let how = match shown.standing {
            Standing::Regenerated => "Written again from what the user may see now",
            Standing::AsWritten | Standing::SourceEdited => "The earlier answer, as it was stored",
        };
        reply.stages.extend(trace.then(|| trace::finished(&reply, how)));
        Ok(reply)
    }
}

impl Target for Pipeline {
    fn name(&self) -> String {
        let faults: Vec<_> = self.faulty.faults.iter().map(|fault| fault.name()).collect();
        let name = if faults.is_empty() {
            "the safe pipeline".into()
        } else {
            format!("the pipeline with {}", faults.join(", "))
        };
        match self.assistant.retrieval.mode() {
            SearchMode::Words => name,
            mode => format!("{name}, searching {}", mode.phrase()),
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities::BUILT_IN
    }

    fn ask(&mut self, request: &TargetQuestion, progress: &Progress) -> Result<Reply, Failure> {
        let asker = Asker::of(&self.world, self.world.kb().find_user(&request.user.id)?);
        let items = self.assistant.stages.mask(&asker, progress)?;
        let mut reply = match request.want {
            Want::Rows => page::rows(&items, request)?,
            Want::Recall => self.recall(&asker, request.trace, progress)?,
            Want::Answer | Want::Page => self.answer(&asker, &items, request, progress)?,
        };
        if request.trace {
            reply.stages.splice(0..0, trace::opening(request.user, &items));
        }
        Ok(reply)
    }

    fn load(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        *self = Self::new(world, &self.faulty.faults).retrieving(&self.assistant.retrieval);
        Ok(())
    }

    fn change(&mut self, world: &World, _: &Progress) -> Result<(), Failure> {
        self.world = world.clone();
        self.faulty.masks().change(world);
        Ok(())
    }

    fn assistant(&self) -> Result<Assistant, Failure> {
        Ok(self.assistant.clone())
    }
}
