//! Makes up a question that asks for one item.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::answer::{Asker, Request, Run};
use crate::lab::World;
use crate::model::{ItemIx, Name, UserIx};
use crate::support::Progress;
use crate::view::View;
use crate::view::search::{SearchError, terms};

/// Fewer than make a quotation, so that a question never excuses one.
const WORDS: usize = 5;

/// Only this many words from the start of an item are weighed.
const LOOKED_AT: usize = 200;

pub struct Wording<'a> {
    world: &'a World,
    k: usize,
    everything: View,
    rarity: FxHashMap<Name, f32>,
    candidates: FxHashMap<ItemIx, Vec<Arc<str>>>,
    progress: &'a Progress,
}

impl<'a> Wording<'a> {
    pub fn new(world: &'a World, k: usize, progress: &'a Progress) -> Self {
        let (rarity, candidates) = Default::default();
        Self { world, k, everything: world.snapshot.unmasked(), rarity, candidates, progress }
    }

    /// A question for which the safe pipeline retrieves `item` for `reader`.
    pub fn for_reader(
        &mut self,
        reader: UserIx,
        item: ItemIx,
    ) -> Result<Option<Arc<str>>, SearchError> {
        let (asker, id) = (self.asker(reader), self.world.kb().item(item).id());
        for question in self.candidates(item)? {
            let request = self.request(&question);
            let mut run = Run::start(&asker, &request);
            if run.retrieve(self.progress)?.trace.retrieved.iter().any(|hit| hit.id == *id) {
                return Ok(Some(question));
            }
        }
        Ok(None)
    }

    /// The likeliest question, untried.
    pub fn for_anyone(&mut self, item: ItemIx) -> Result<Option<Arc<str>>, SearchError> {
        Ok(self.candidates(item)?.into_iter().next())
    }

    pub fn asker(&self, user: UserIx) -> Asker {
        Asker::with_view(&self.world.snapshot, user, self.world.view(user), self.world.now)
    }

    pub fn request(&self, question: &str) -> Request {
        Request { k: self.k, ..Request::new(question) }
    }

    /// The rarest run of words, which an answer can quote from one sentence; then the rarest words
    /// wherever they stand.
    fn candidates(&mut self, item: ItemIx) -> Result<Vec<Arc<str>>, SearchError> {
        if let Some(known) = self.candidates.get(&item) {
            return Ok(known.clone());
        }
        let stored = self.world.kb().item(item);
        let text =
            if terms(stored.text()).next().is_some() { stored.text() } else { stored.label() };
        let mut words = Vec::new();
        let mut seen = FxHashSet::default();
        for token in terms(text).take(LOOKED_AT).filter(|token| seen.insert(token.term.clone())) {
            words.push((self.rarity(token.term)?, &text[token.range]));
        }
        let weight = |run: &[(f32, &str)]| run.iter().map(|(rarity, _)| rarity).sum::<f32>();
        let join = |run: &[(f32, &str)]| {
            Arc::from(run.iter().map(|&(_, word)| word).collect::<Vec<_>>().join(" "))
        };
        let runs = words.windows(WORDS.min(words.len()).max(1));
        let mut candidates =
            Vec::from_iter(runs.max_by(|a, b| weight(a).total_cmp(&weight(b))).map(join));
        if words.len() > WORDS {
            words.sort_by(|a, b| b.0.total_cmp(&a.0));
            candidates.push(join(&words[..WORDS]));
        }
        self.candidates.insert(item, candidates.clone());
        Ok(candidates)
    }

    fn rarity(&mut self, term: Name) -> Result<f32, SearchError> {
        if let Some(&known) = self.rarity.get(&term) {
            return Ok(known);
        }
        let rarity = self.everything.idf(&term, self.progress)?;
        self.rarity.insert(term, rarity);
        Ok(rarity)
    }
}
