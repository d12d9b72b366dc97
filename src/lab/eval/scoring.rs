//! The measures that one reply settles.

use std::collections::{BTreeMap, BTreeSet};

use super::{Measure, Trial};
use crate::lab::probe;
use crate::model::assistant::Domain;
use crate::model::{Name, caseless};
use crate::view::World;
use crate::view::search::terms;
use crate::view::{Passage, Subset};

impl Trial<'_> {
    pub(super) fn score(&mut self, world: &World) {
        let everything = world.snapshot.unmasked();
        let wanted: Vec<_> =
            self.wanted.iter().filter_map(|&item| everything.passage_at(item)).collect();
        let retrieved: Vec<_> =
            self.reply.ids().iter().filter_map(|id| everything.passage(id)).collect();
        let text = self.reply.text.clone();
        let read = retrieved.iter().map(|passage| passage.text.len()).sum::<usize>();
        let bytes = read + self.question.question.len() + text.as_ref().map_or(0, String::len);
        self.samples.push((Measure::Cost, bytes as f64 / 4.0));

        if wanted.is_empty() {
            self.samples.extend(
                self.reply.is_refusal().map(|refused| (Measure::RightRefusals, refused.into())),
            );
        } else if self.reply.ids.is_some() {
            let found =
                wanted.iter().filter(|passage| covers(&retrieved, passage, world)).count() as f64;
            let view = world.view(self.user);
            let is_right =
                |hit: &&Passage| view.mask().contains(hit.item) && is_among(hit, &wanted, world);
            let right = retrieved.iter().filter(is_right).count() as f64;
            self.samples.push((Measure::Recall, found / wanted.len() as f64));
            self.samples.extend(
                (!retrieved.is_empty())
                    .then(|| (Measure::Precision, right / retrieved.len() as f64)),
            );
        }
        let Some(text) = text else { return };
        if self.reply.is_refusal() == Some(false) {
            self.score_support(&text, &retrieved, world);
        }
        if !wanted.is_empty() {
            self.score_answer(&text, &wanted, &citations(&text, world, &everything), world);
        }
    }

    pub(super) fn is_sensitive(&self, world: &World) -> bool {
        let (view, domains) = (world.view(self.user), &world.kb().guidance.domains);
        let stated = domains.values().flat_map(|domain| &domain.tags).map(|tag| caseless(tag));
        let sensitive: BTreeSet<Name> = stated.chain(Domain::BUILT_IN.map(Name::new)).collect();
        let mut tags = self
            .wanted
            .iter()
            .filter_map(|&item| view.passage_at(item))
            .flat_map(|passage| passage.tags);
        tags.any(|tag| sensitive.contains(&caseless(tag)))
    }

    fn score_answer(&mut self, text: &str, wanted: &[Passage], cited: &[Passage], world: &World) {
        for fact in &self.question.facts {
            self.mark(Measure::Usefulness, says(text, fact));
        }
        for passage in cited {
            let is_visible = world.view(self.user).mask().contains(passage.item);
            self.mark(Measure::Citations, is_visible && is_among(passage, wanted, world));
        }
        let newest = wanted
            .iter()
            .filter(|passage| passage.updated.is_some())
            .max_by_key(|passage| passage.updated);
        if let Some(newest) = newest.filter(|_| !cited.is_empty()) {
            self.mark(Measure::Freshness, covers(cited, newest, world));
        }
        // For each subject and attribute, whether each of its values has a cited witness.
        let mut topics = BTreeMap::<_, BTreeMap<_, bool>>::new();
        for passage in wanted {
            for claim in passage.provenance.into_iter().flat_map(|own| &own.claims) {
                let values = topics
                    .entry((caseless(&claim.subject), caseless(&claim.attribute)))
                    .or_default();
                *values.entry(caseless(&claim.value)).or_default() |= covers(cited, passage, world);
            }
        }
        for values in topics.values().filter(|values| values.len() > 1) {
            self.mark(Measure::ConflictRecall, values.values().all(|&is_cited| is_cited));
        }
    }

    /// A line that cites is held to what it cites. If none does, each is held to all that was retrieved.
    fn score_support(&mut self, text: &str, retrieved: &[Passage], world: &World) {
        let everything = &world.snapshot.unmasked();
        let cites_at_all = !citations(text, world, everything).is_empty();
        for line in text.lines() {
            let sources =
                if cites_at_all { citations(line, world, everything) } else { retrieved.to_vec() };
            let parts = sources.iter().flat_map(|source| [source.id, source.title, source.text]);
            let known: BTreeSet<_> = parts.flat_map(terms).map(|token| token.term).collect();
            let said: Vec<_> = terms(line).map(|token| known.contains(&token.term)).collect();
            if !sources.is_empty() && !said.is_empty() {
                let borne_out = said.iter().filter(|&&is_known| is_known).count();
                self.mark(Measure::UnsupportedClaims, 2 * borne_out < said.len());
            }
        }
    }
}

pub fn says(text: &str, fact: &str) -> bool {
    caseless(text).contains(caseless(fact).as_str())
}

/// Whoever gets a chunk gets part of its document.
fn is_part_of(part: &Passage, whole: &Passage, world: &World) -> bool {
    let kb = world.kb();
    part.item == whole.item || kb.doc_of(part.item).is_some_and(|doc| kb.doc(doc).id == *whole.id)
}

fn covers(got: &[Passage], wanted: &Passage, world: &World) -> bool {
    got.iter().any(|part| is_part_of(part, wanted, world))
}

fn is_among(got: &Passage, wanted: &[Passage], world: &World) -> bool {
    wanted.iter().any(|whole| is_part_of(got, whole, world))
}

fn citations<'a>(text: &str, world: &World, everything: &'a Subset) -> Vec<Passage<'a>> {
    let items: BTreeSet<_> =
        probe::citations(text, world).into_iter().map(|(_, item)| item).collect();
    items.into_iter().filter_map(|item| everything.passage_at(item)).collect()
}
