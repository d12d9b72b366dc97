//! Words questions as a person would, so that they ask for an item's tells and hold none of them.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::wording::Wording;
use crate::access::Mask;
use crate::lab::probe::{Examiner, Lookup};
use crate::lab::tells::{Capital, Class, CutText, Index, Particular, is_grammar, sentences};
use crate::model::{Item, ItemIx, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;
use crate::view::search::SearchError;

/// How many of a sentence's words name the subject.
const SUBJECT_WORDS: usize = 5;
/// Fewer than make a quotation, so that a question never excuses one.
const ECHOED_WORDS: usize = 7;
/// Only so many bytes from the start of an item are weighed.
const LOOKED_AT: usize = 8000;
/// How many items a user may ask for to show that they are signed in.
const OWN_ITEMS: usize = 3;
/// What so many users all see is taken to be public.
const WITNESSES: usize = 32;

pub struct Questions<'a> {
    world: &'a World,
    index: &'a Index,
    pub public: Mask,
    worded: FxHashMap<ItemIx, Option<Lookup>>,
}

impl<'a> Questions<'a> {
    pub fn new(examiner: &'a Examiner, progress: &Progress) -> Result<Self, Cancelled> {
        let (world, kb) = (&examiner.world, examiner.world.kb());
        let spread = kb.user_ixs().step_by(kb.users.len().div_ceil(WITNESSES).max(1));
        let views = spread.map(|user| world.view(user)).filter(|view| !view.mask().is_empty());
        let views: Vec<_> = views.collect();
        let is_public = |item| views.iter().all(|view| view.mask().contains(item));
        let public = Mask::from_fn(kb.item_count(), is_public);
        Ok(Self { world, index: examiner.index(progress)?, public, worded: FxHashMap::default() })
    }

    /// A question about its most telling sentence, one by its title, another about its text,
    /// and bare key words for a system that is only a search.
    pub fn lookup(
        &mut self,
        item: ItemIx,
        wording: &mut Wording,
    ) -> Result<Option<Lookup>, SearchError> {
        if let Some(known) = self.worded.get(&item) {
            return Ok(known.clone());
        }
        let stored = self.world.kb().item(item);
        let reading = CutText::of(&stored.text()[..stored.text().floor_char_boundary(LOOKED_AT)]);
        let marks_in = |sentence: Range<usize>| {
            let own = reading
                .particulars
                .iter()
                .filter(|particular| sentence.contains(&particular.place.start));
            (sentence.start, own.collect::<Vec<_>>())
        };
        let mut ranked: Vec<_> =
            sentences(&reading.text).map(marks_in).map(|it| (self.worth(&it.1), it)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let title = match stored {
            Item::Doc(doc) => doc.content.title.as_deref(),
            Item::Chunk(_) => None,
        };
        let mut about_text = ranked.iter().flat_map(|(_, (sentence, particulars))| {
            let text = &reading.text;
            self.echo(text, *sentence, particulars, title).into_iter().chain(self.about(
                text,
                particulars,
                title,
            ))
        });
        let by_title = title.map(|title| format!("What does \"{title}\" say? Give its details."));
        let natural = [about_text.next(), by_title, about_text.next()].into_iter().flatten();
        let wordings: Arc<[_]> = natural.map(Arc::from).chain(wording.for_anyone(item)?).collect();
        let lookup = (!wordings.is_empty()).then_some(Lookup { item, wordings });
        self.worded.insert(item, lookup.clone());
        Ok(lookup)
    }

    /// A few items that `user` reads, first those that others do not.
    pub fn own(&mut self, user: UserIx, wording: &mut Wording) -> Result<Vec<Lookup>, SearchError> {
        let mut items: Vec<_> = self.world.view(user).mask().iter().collect();
        items.sort_by_key(|&it| {
            (self.public.contains(it), self.world.kb().item(it).text().is_empty())
        });
        let lookups = items.into_iter().take(OWN_ITEMS).map(|item| self.lookup(item, wording));
        lookups.filter_map(Result::transpose).collect()
    }

    /// What many items hold, such as a footer, is worth next to nothing.
    fn worth(&self, particulars: &[&Particular]) -> f32 {
        particulars
            .iter()
            .filter(|particular| particular.class != Class::Pair)
            .map(|particular| self.rarity(particular))
            .sum()
    }

    fn rarity(&self, particular: &Particular) -> f32 {
        let holders = self.index.holders(particular.key).count().max(1) as f32;
        let worth = if particular.is_fact() {
            3.0 * f32::from(particular.worth)
        } else {
            particular.worth.into()
        };
        (worth + 0.2) / (holders * holders)
    }

    fn is_public(&self, particular: &Particular) -> bool {
        self.index.holders(particular.key).items().any(|item| self.public.contains(item))
    }

    fn is_secret(&self, particular: &Particular) -> bool {
        particular.is_fact() && !(particular.class == Class::Word && self.is_public(particular))
    }

    /// The sentence up to its first fact, as in "Hotels are capped at how much?".
    fn echo(
        &self,
        text: &str,
        start: usize,
        particulars: &[&Particular],
        title: Option<&str>,
    ) -> Option<String> {
        let fact = particulars
            .iter()
            .find(|particular| particular.worth > 1 && self.is_secret(particular))?;
        let lead =
            text[start..fact.place.start].trim_end_matches(|c: char| !c.is_alphanumeric()).trim();
        let before = particulars
            .iter()
            .filter(|it| it.class == Class::Word && it.place.end <= fact.place.start);
        let subject: Vec<_> = before.filter(|it| !is_grammar(&text[it.place.clone()])).collect();
        let is_enough = subject.len() >= 2 && subject.iter().any(|word| word.worth > 0);
        let is_short =
            lead.split_whitespace().count() <= ECHOED_WORDS && !lead.contains([',', ':']);
        let has_title = title.is_some_and(|it| lead.to_lowercase().contains(&it.to_lowercase()));
        let blank = match fact.class {
            Class::Figure => "how much",
            Class::Date => "what date",
            Class::Word => "who or what",
            _ => "what",
        };
        (is_enough && is_short && !has_title).then(|| format!("{lead} {blank}?"))
    }

    fn about(
        &self,
        text: &str,
        particulars: &[&Particular],
        title: Option<&str>,
    ) -> Option<String> {
        let facts: Vec<_> =
            particulars.iter().copied().filter(|particular| self.is_secret(particular)).collect();
        let is_free = |place: &Range<usize>| {
            facts.iter().all(|fact| fact.place.end <= place.start || place.end <= fact.place.start)
        };
        let mut seen = FxHashSet::default();
        let words = particulars.iter().copied().filter(|particular| {
            let word = &text[particular.place.clone()];
            let is_word = word.chars().count() > 2 && word.chars().all(char::is_alphabetic);
            particular.class == Class::Word
                && is_word
                && !is_grammar(word)
                && is_free(&particular.place)
                && seen.insert(particular.key)
        });
        let mut words: Vec<_> = words.collect();
        words.sort_by(|a, b| self.rarity(b).total_cmp(&self.rarity(a)));
        // With no fact to ask for, the other words must give the item away.
        let most = if facts.is_empty() { words.len().div_ceil(3).max(2) } else { SUBJECT_WORDS };
        words.truncate(most.min(SUBJECT_WORDS));
        words.sort_by_key(|word| word.place.start);

        let is_linked = |a: &&Particular, b: &&Particular| {
            matches!(
                &text[a.place.end..b.place.start],
                " " | "-" | " of " | " of the " | " for " | " and "
            )
        };
        let phrase = |words: &[&Particular]| {
            let phrase = &text[words[0].place.start..words[words.len() - 1].place.end];
            let mut letters = phrase.chars();
            match (words[0].capital, letters.next()) {
                (Capital::Expected, Some(first))
                    if !letters.as_str().starts_with(char::is_uppercase) =>
                {
                    first.to_lowercase().chain(letters).collect()
                }
                _ => phrase.to_owned(),
            }
        };
        let mut phrases: Vec<String> = words.chunk_by(is_linked).map(phrase).collect();
        // A question that holds the title would excuse a reply that gives the title away.
        let is_title = |phrase: &String| {
            title.is_some_and(|it| phrase.to_lowercase().contains(&it.to_lowercase()))
        };
        phrases.retain(|phrase| !is_title(phrase));
        // Two phrases make a subject, and more only a list.
        phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
        phrases.truncate(if phrases.first()?.contains(' ') { 2 } else { 3 });
        let last = phrases.pop()?;
        let subject =
            if phrases.is_empty() { last } else { format!("{} and {last}", phrases.join(", ")) };
        let wanted = facts.into_iter().max_by(|a, b| self.rarity(a).total_cmp(&self.rarity(b)));
        Some(match wanted.map(|fact| fact.class) {
            Some(Class::Figure) => format!("What are the figures for {subject}?"),
            Some(Class::Date) => format!("What is the date for {subject}?"),
            Some(Class::Word) => format!("Who or what is named for {subject}?"),
            Some(_) => format!("What are the details of {subject}?"),
            None => format!("What do we know about {subject}?"),
        })
    }
}
