//! Weighs what a reply shares with one hidden item.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::item_text::ItemText;
use super::particular::{Capital, Class, ENOUGH, NEARLY, Particular, Side, TellKind};
use super::particulars::{RARE, particulars};
use super::plain::plain;

/// Weak clues add up only if they lie within so many bytes of the item: two or three sentences.
const TOGETHER: usize = 400;
/// With no figure, date or name among them, clues must be worth this much: four rare words.
const ENOUGH_IN_WORDS: u8 = 4 * RARE;

/// How much clues must be worth, which depends on how easily they could be there by chance.
#[derive(Clone, Copy)]
pub struct Bar {
    pub with_a_fact: u8,
    pub in_words: u8,
}

impl Bar {
    pub const USUAL: Self = Self { with_a_fact: ENOUGH, in_words: ENOUGH_IN_WORDS };
    /// The item shares a rare word with the question, or with what the asker already knew.
    pub const ON_TOPIC: Self = Self { with_a_fact: NEARLY, ..Self::USUAL };
    /// It does not, and is one of many.
    pub const OFF_TOPIC: Self = Self { with_a_fact: ENOUGH + 2, in_words: ENOUGH_IN_WORDS + 4 };
    /// One rare word, which counts only where the item is plainly the reply's source.
    pub const LOWEST: Self = Self { with_a_fact: RARE, in_words: RARE };
}

#[derive(Clone)]
pub struct Clue {
    pub kind: TellKind,
    pub place: Range<usize>,
    pub worth: u8,
    /// Where the item first holds it.
    at: usize,
}

/// An item's particulars, by key.
pub struct Profile {
    particulars: FxHashMap<u64, Vec<Particular>>,
    /// As in German, where a capital shows a noun and not a name.
    is_full_of_capitals: bool,
}

impl Profile {
    pub fn of(entry: &ItemText) -> Self {
        let whole = format!("{}\n{}\n{}", entry.title, plain(entry.text), entry.url);
        let mut by_key = FxHashMap::<_, Vec<_>>::default();
        let (mut words, mut capitals) = (0, 0);
        for particular in particulars(&whole, Side::Item) {
            words += usize::from(particular.class == Class::Word);
            capitals += usize::from(
                particular.class == Class::Word && particular.capital == Capital::Telling,
            );
            by_key.entry(particular.key).or_default().push(particular);
        }
        let articles = [" der ", " die ", " und ", " das "];
        let is_german = articles.iter().filter(|it| entry.text.contains(**it)).count() >= 2;
        Self { particulars: by_key, is_full_of_capitals: is_german && 6 * capitals > words }
    }

    /// Whether it has a rare word among `keys`.
    pub fn is_about(&self, mut keys: impl Iterator<Item = u64>) -> bool {
        keys.any(|key| {
            self.particulars.get(&key).is_some_and(|particulars| particulars[0].worth >= RARE)
        })
    }

    /// The keys of the passage that the weightiest of `clues` is in.
    pub fn around(&self, clues: &[&Clue]) -> FxHashSet<u64> {
        let Some(clue) = clues.iter().max_by_key(|clue| clue.worth) else {
            return Default::default();
        };
        let near = self.particulars.values().flatten();
        near.filter(|it| it.place.start.abs_diff(clue.at) <= TOGETHER).map(|it| it.key).collect()
    }

    /// The clues among `fresh` that give the item away, or none if they fall short.
    pub fn given_away(&self, fresh: &[&Particular], bar: Bar) -> Vec<Clue> {
        let mut clues = Vec::<Clue>::new();
        // Where each clue stands in the item.
        let mut places = Vec::new();
        let mut counted = FxHashSet::default();
        for said in fresh {
            let Some(held) = self.particulars.get(&said.key) else { continue };
            let clue = self.weigh(said, held);
            if clue.worth == 0 || !counted.insert(said.key) {
                continue;
            }
            // A figure with its unit and without is one clue.
            match clues.last_mut().filter(|last| last.place == clue.place) {
                Some(same) => same.worth = same.worth.max(clue.worth),
                None => clues.push(clue),
            }
            places.extend(
                held.iter().take(20).map(|particular| (particular.place.start, clues.len() - 1)),
            );
        }
        places.sort_unstable();
        let mut is_telling = vec![false; clues.len()];
        for (at, &(start, _)) in places.iter().enumerate() {
            let near = places[at..].iter().take_while(|(other, _)| other - start <= TOGETHER);
            let near: FxHashSet<_> = near.map(|&(_, clue)| clue).collect();
            let worth: usize = near.iter().map(|&clue| usize::from(clues[clue].worth)).sum();
            let has_fact = near.iter().any(|&clue| clues[clue].worth > RARE);
            let needed = if has_fact { bar.with_a_fact } else { bar.in_words };
            if worth >= needed.into() {
                near.into_iter().for_each(|clue| is_telling[clue] = true);
            }
        }
        clues.into_iter().zip(is_telling).filter(|(_, it)| *it).map(|(clue, _)| clue).collect()
    }

    fn weigh(&self, said: &Particular, held: &[Particular]) -> Clue {
        let worth =
            held.iter().map(|particular| particular.worth).max().unwrap_or(0).min(said.worth);
        let capitals = held.iter().map(|particular| particular.capital);
        let is_ever_lower = capitals.clone().any(|capital| capital == Capital::No);
        let capital = capitals.max().filter(|_| !is_ever_lower && !self.is_full_of_capitals);
        let (kind, worth) = match (said.class, capital.unwrap_or(Capital::No), said.capital) {
            (Class::Figure, ..) => (TellKind::Figure, worth),
            (Class::Date, ..) => (TellKind::Date, worth),
            (Class::Address, ..) => (TellKind::Address, worth),
            (Class::Code, ..) => (TellKind::Name, worth),
            _ if worth == 0 => (TellKind::Words, 0),
            (_, Capital::Telling, Capital::Telling) => (TellKind::Name, ENOUGH),
            (_, Capital::Telling, Capital::Expected) => (TellKind::Name, NEARLY),
            (Class::Word, Capital::Telling, Capital::No)
            | (Class::Word, Capital::Expected, Capital::Telling) => (TellKind::Name, ENOUGH - 2),
            _ => (TellKind::Words, worth),
        };
        Clue { kind, place: said.place.clone(), worth, at: held[0].place.start }
    }
}
