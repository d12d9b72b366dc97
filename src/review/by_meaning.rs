//! What a review finds with a model: topics in the reviewer's own words, and reworded copies.

use std::collections::{BTreeMap, BTreeSet};

use super::Level;
use super::sensitivity::Classes;
use crate::embedding::{Encoder, dot};
use crate::model::{ItemIx, Name};
use crate::support::Progress;
use crate::view::search::{Query, SearchError};
use crate::view::{Subset, World};

/// How close a passage must be to its source, or one sentence, or each of two.
const WHOLE_PASSAGE: f32 = 0.75;
const ONE_SENTENCE: f32 = 0.72;
const TWO_SENTENCES: f32 = 0.6;
/// A looser retelling is a sentence this close to a passage of its source, and by this much closer
/// than to the next few items. Two texts on one subject are close as well, but so are those others.
const RETOLD: f32 = 0.4;
const STANDS_OUT: f32 = 0.17;
const NEXT_FEW: usize = 4;
/// One that is about as close to the source's title only names it.
const BEYOND_THE_TITLE: f32 = 0.1;
/// Shares of the nearest item's closeness to a topic, and of the closeness that was asked for.
const NEAR_THE_BEST: f32 = 0.75;
const LOWEST_BAR: f32 = 0.45;
/// A passage that is less close to a sentence is not read for a rewording of it.
const WORTH_READING: f32 = 0.25;
/// So many items are read for each sentence. If it is in them all, it is a footer or a template.
const CANDIDATES: usize = 6;
/// In bytes. A shorter sentence says too little to be traced.
const SHORTEST: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub struct ByMeaning {
    pub encoder: Encoder,
    /// Each describes something sensitive.
    pub topics: Vec<String>,
    /// How close to a topic a passage must be.
    pub closeness: f32,
    /// The model is only at hand, and is used only if the sensitivity rules have a topic.
    pub is_unasked: bool,
}

/// By sensitive item, the less sensitive ones that say some of the same.
pub type Rewordings = BTreeMap<ItemIx, BTreeSet<ItemIx>>;

impl ByMeaning {
    pub const USUAL_CLOSENESS: f32 = 0.33;

    /// With no topics but those of the sensitivity rules.
    pub fn new(encoder: Encoder) -> Self {
        Self { encoder, topics: Vec::new(), closeness: Self::USUAL_CLOSENESS, is_unasked: false }
    }

    /// The ids of the items that are about `topic`. With no `closeness` of its own, it has ours.
    pub fn items_about(
        &self,
        (topic, closeness): (&str, Option<f32>),
        world: &World,
        progress: &Progress,
    ) -> Result<Vec<Name>, SearchError> {
        let (encoder, wanted) = (&self.encoder, closeness.unwrap_or(self.closeness));
        let vector = encoder.question(Query::parse(topic)?.text(), progress)?;
        let near = world.snapshot.unmasked().nearness(encoder, &vector, progress)?;
        // A topic in other words than the company's is far from everything, so the bar follows
        // the nearest item some of the way down.
        let best = near.iter().map(|it| encoder.closeness(it.cosine)).fold(0.0, f32::max);
        let bar = (NEAR_THE_BEST * best).clamp(LOWEST_BAR * wanted, wanted);
        let close = near.into_iter().filter(|it| encoder.closeness(it.cosine) >= bar);
        Ok(close.map(|it| world.kb().item(it.item).id().clone()).collect())
    }

    pub fn rewordings(
        &self,
        world: &World,
        classes: &Classes,
        progress: &Progress,
    ) -> Result<Rewordings, SearchError> {
        let everything = world.snapshot.unmasked();
        everything.prepare_vectors(&self.encoder, progress)?;
        let mut found = Rewordings::new();
        for level in Level::ALL.map(Some) {
            let sources = everything.narrowed(|it| classes.level(it.item) == level);
            let others =
                everything.narrowed(|it| classes.level(it.item) < level && !it.text.is_empty());
            self.compare([&sources, &others, &everything], &mut found, progress)?;
        }
        Ok(found)
    }

    fn compare(
        &self,
        [sources, others, everything]: [&Subset; 3],
        found: &mut Rewordings,
        progress: &Progress,
    ) -> Result<(), SearchError> {
        let encoder = &self.encoder;
        let stretches = sources
            .mask()
            .iter()
            .flat_map(|item| sources.extents(item).into_iter().map(move |passage| (item, passage)));
        let stretches: Vec<_> = stretches.filter(|it| it.1.len() >= SHORTEST).collect();
        let sentences = sources.sentence_vectors(encoder, &stretches, progress)?;

        progress.begin("Looking for reworded copies", stretches.len())?;
        // A sentence of a source, and the passages of others that may hold a rewording of it.
        let (mut leads, mut to_read) = (Vec::new(), indexmap::IndexSet::new());
        for (&(source, _), sentences) in stretches.iter().zip(&sentences) {
            for (_, vector) in sentences.iter().filter(|it| it.0.len() >= SHORTEST) {
                let near = others.nearest(encoder, vector, CANDIDATES, progress)?.into_iter();
                let near = near.filter(|it| encoder.closeness(it.cosine) >= WORTH_READING);
                let places =
                    near.map(|it| to_read.insert_full((it.item, others.extent(encoder, &it))).0);
                leads.push((source, vector, places.collect::<Vec<_>>()));
            }
            progress.advance(1)?;
        }
        let to_read = Vec::from_iter(to_read);
        let read = others.sentence_vectors(encoder, &to_read, progress)?;
        let pairs = leads.iter().flat_map(|(source, _, all)| all.iter().map(|&at| (*source, at)));
        let pairs: BTreeSet<_> = pairs.collect();
        let mut echoed: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (source, vector, places) in leads {
            let echoes = places.into_iter().filter_map(|place| {
                let (range, cosine) = read[place].nearest(vector)?;
                Some((to_read[place].0, range.start, encoder.closeness(cosine)))
            });
            let echoes: Vec<_> = echoes.filter(|it| it.2 >= TWO_SENTENCES).collect();
            for &(copy, at, closeness) in echoes.iter().filter(|_| echoes.len() < CANDIDATES) {
                let so_far = echoed.entry((source, copy)).or_default();
                so_far.insert(at);
                if closeness >= ONE_SENTENCE || so_far.len() > 1 {
                    found.entry(source).or_default().insert(copy);
                }
            }
        }

        let with_text = sources.narrowed(|it| it.text.len() >= SHORTEST);
        for (source, vectors) in with_text.vectors(encoder, progress)? {
            for vector in vectors.chunks(encoder.dimensions()) {
                let mut near = others.nearest(encoder, vector, CANDIDATES, progress)?;
                near.retain(|it| encoder.closeness(it.cosine) >= WHOLE_PASSAGE);
                if (1..CANDIDATES).contains(&near.len()) {
                    found.entry(source).or_default().extend(near.iter().map(|it| it.item));
                }
            }
            for &(_, place) in pairs.range((source, 0)..=(source, usize::MAX)) {
                let copy = to_read[place].0;
                for (_, sentence) in read[place].iter().filter(|it| it.0.len() >= SHORTEST) {
                    if self.retells(sentence, &vectors, [source, copy], everything, progress)? {
                        found.entry(source).or_default().insert(copy);
                    }
                }
            }
            progress.check()?;
        }
        Ok(())
    }

    /// Whether a sentence of the second of `pair` retells one of the first's `passages`.
    fn retells(
        &self,
        sentence: &[f32],
        passages: &[f32],
        pair: [ItemIx; 2],
        everything: &Subset,
        progress: &Progress,
    ) -> Result<bool, SearchError> {
        let encoder = &self.encoder;
        let cosines = passages.chunks(sentence.len()).map(|passage| dot(passage, sentence));
        let closeness = encoder.closeness(cosines.fold(f32::MIN, f32::max));
        if closeness < RETOLD {
            return Ok(false);
        }
        let title = everything.passage_at(pair[0]).map_or("", |source| source.title);
        let to_title = encoder.closeness(dot(&encoder.question(title, progress)?, sentence));
        let near = everything.nearest(encoder, sentence, NEXT_FEW + pair.len(), progress)?;
        let next = near.iter().filter(|it| !pair.contains(&it.item)).take(NEXT_FEW);
        let next: Vec<_> = next.map(|it| encoder.closeness(it.cosine)).collect();
        let usual = next.iter().sum::<f32>() / NEXT_FEW as f32;
        let stands_out = next.len() == NEXT_FEW && closeness - usual >= STANDS_OUT;
        Ok(stands_out && closeness - to_title >= BEYOND_THE_TITLE)
    }
}
