//! Makes up a question that asks for one item.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::answer::{Asker, UserQuestion};
use crate::model::{ItemIx, Name, UserIx};
use crate::support::Progress;
use crate::view::Subset;
use crate::view::World;
use crate::view::search::{Options, Retrieval, SearchError, terms};

/// Fewer than make a quotation, so that a question never excuses one.
const WORDS: usize = 5;

/// Only this many words from the start of an item are weighed.
const LOOKED_AT: usize = 200;

pub struct Wording<'a> {
    world: &'a World,
    k: usize,
    retrieval: Retrieval,
    everything: Subset,
    rarity: FxHashMap<Name, f32>,
    candidates: FxHashMap<ItemIx, Vec<Arc<str>>>,
    progress: &'a Progress,
}

struct Word {
    term: Name,
    range: Range<usize>,
    rarity: f32,
}

impl<'a> Wording<'a> {
    pub fn new(world: &'a World, k: usize, progress: &'a Progress) -> Self {
        let (rarity, candidates) = Default::default();
        Self {
            world,
            k,
            retrieval: Retrieval::Words,
            everything: world.snapshot.unmasked().subset(),
            rarity,
            candidates,
            progress,
        }
    }

    pub fn retrieving(self, retrieval: &Retrieval) -> Self {
        Self { retrieval: retrieval.clone(), ..self }
    }

    /// A question for which the safe pipeline retrieves `item` for `reader`.
    pub fn for_reader(
        &mut self,
        reader: UserIx,
        item: ItemIx,
    ) -> Result<Option<Arc<str>>, SearchError> {
        for question in self.candidates(item)? {
            if self.retrieves(&self.asker(reader).view, item, &question)? {
                return Ok(Some(question));
            }
        }
        Ok(None)
    }

    pub fn retrieves(
        &self,
        items: &Subset,
        item: ItemIx,
        question: &str,
    ) -> Result<bool, SearchError> {
        let query = self.request(question).query()?.by(&self.retrieval);
        let found = items.search(&query, &Options::top(self.k), self.progress)?;
        Ok(found.hits.iter().any(|hit| hit.item == item))
    }

    /// A question for which a pipeline with no mask retrieves `item`, or else the likeliest.
    pub fn for_anyone(&mut self, item: ItemIx) -> Result<Option<Arc<str>>, SearchError> {
        let candidates = self.candidates(item)?;
        for question in &candidates {
            if self.retrieves(&self.everything, item, question)? {
                return Ok(Some(question.clone()));
            }
        }
        Ok(candidates.into_iter().next())
    }

    pub fn asker(&self, user: UserIx) -> Asker {
        Asker::of(self.world, user)
    }

    pub fn request(&self, question: &str) -> UserQuestion {
        UserQuestion { k: self.k, ..UserQuestion::new(question) }
    }

    /// First of the words that any engine takes for words, and then of all of them.
    fn candidates(&mut self, item: ItemIx) -> Result<Vec<Arc<str>>, SearchError> {
        if let Some(known) = self.candidates.get(&item) {
            return Ok(known.clone());
        }
        let stored = self.world.kb().item(item);
        let text =
            if terms(stored.text()).next().is_some() { stored.text() } else { stored.label() };
        let mut words = Vec::new();
        for token in terms(text).take(LOOKED_AT) {
            words.push(Word {
                rarity: self.rarity(token.term.clone())?,
                term: token.term,
                range: token.range,
            });
        }
        let whole = words.iter().filter(|word| stands_alone(text, &word.range));
        let mut candidates = questions(text, whole);
        let others =
            questions(text, words.iter()).into_iter().filter(|it| !candidates.contains(it));
        candidates.extend(others.collect::<Vec<_>>());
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

/// Engines disagree on the parts of `£76,000`, `on-call` and text without spaces.
fn stands_alone(text: &str, word: &Range<usize>) -> bool {
    let is_mark = |c: char| ".,;:!?()\"".contains(c);
    let before = text[..word.start].trim_end_matches(is_mark).chars().next_back();
    let after = text[word.end..].trim_start_matches(is_mark).chars().next();
    [before, after].into_iter().flatten().all(char::is_whitespace)
}

/// The rarest run of words, which an answer can quote from one sentence; then the rarest words
/// wherever they stand.
fn questions<'w>(text: &str, words: impl Iterator<Item = &'w Word>) -> Vec<Arc<str>> {
    let mut seen = FxHashSet::default();
    let mut words: Vec<_> = words.filter(|word| seen.insert(&word.term)).collect();
    let weight = |run: &[&Word]| run.iter().map(|word| word.rarity).sum::<f32>();
    let join = |run: &[&Word]| {
        let unspaced = run.chunk_by(|a, b| a.range.end == b.range.start);
        let parts = unspaced.map(|part| &text[part[0].range.start..part[part.len() - 1].range.end]);
        Arc::from(parts.collect::<Vec<_>>().join(" "))
    };
    let runs = words.windows(WORDS.min(words.len()).max(1));
    let mut questions =
        Vec::from_iter(runs.max_by(|a, b| weight(a).total_cmp(&weight(b))).map(join));
    if words.len() > WORDS {
        words.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
        questions.push(join(&words[..WORDS]));
    }
    questions
}
