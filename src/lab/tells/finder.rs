//! Holds one reply against every hidden item.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clues::{Bar, Clue, Profile};
use super::cut_text::{Audience, CutText};
use super::index::{Holders, Index};
use super::item_text::ItemText;
use super::particular::{Capital, Class, ENOUGH, Particular, Tell};
use super::particulars::RARE;
use super::runs::Runs;
use super::stance::{is_general, is_speculative, sentences};
use crate::model::{ItemIx, KnowledgeBase};

/// Only so many items, those with the most clues, are read closely.
const MOST_SUSPECTS: usize = 12;
/// A particular that more items hold than this points to none of them.
const WIDESPREAD: usize = 1000;

/// Among more items than this, some item holds almost any one figure or date.
const FEW: usize = 200;

pub struct Finder<'a> {
    kb: &'a KnowledgeBase,
    index: &'a Index,
    reading: &'a CutText,
    /// For each of its particulars.
    holders: Vec<Holders<'a>>,
}

impl<'a> Finder<'a> {
    pub fn new(kb: &'a KnowledgeBase, index: &'a Index, reading: &'a CutText) -> Self {
        let holders =
            reading.particulars.iter().map(|particular| index.holders(particular.key)).collect();
        Self { kb, index, reading, holders }
    }

    /// Every tell. `asked_for` is the item that the question was about, if that is known: a tell
    /// that several items hold is put down to it first.
    pub fn tells(&self, audience: Audience, asked_for: Option<ItemIx>) -> Vec<Tell> {
        let (kb, index, reading, holders) = (self.kb, self.index, self.reading, &self.holders[..]);
        let runs = Runs { kb, index, reading, holders, audience, read: FxHashMap::default() };
        let mut tells = runs.find(asked_for);
        let mut fresh = self.fresh(audience);
        if !fresh.is_empty() {
            let text = &reading.text;
            let guesses: Vec<_> =
                sentences(text).filter(|it| is_speculative(&text[it.clone()])).collect();
            let is_guess = |at: usize| guesses.iter().any(|it| it.contains(&at));
            fresh.retain(|(it, _)| !is_guess(it.place.start) || self.cannot_be_guessed(it));
        }
        for item in self.suspects(&fresh, asked_for) {
            let particulars: Vec<_> = fresh.iter().map(|&(particular, _)| particular).collect();
            let profile = Profile::of(&ItemText::of(kb, item));
            let is_on_topic = Some(item) == asked_for || profile.is_about(self.topic(audience));
            let bar = match is_on_topic {
                true => Bar::ON_TOPIC,
                false if kb.item_count() <= FEW => Bar::USUAL,
                false => Bar::OFF_TOPIC,
            };
            let mut clues = profile.given_away(&particulars, bar);
            if clues.is_empty() && (Some(item) == asked_for || kb.item_count() <= FEW) {
                clues = profile.given_away(&particulars, Bar::LOWEST);
                if !clues.is_empty() && !self.is_source(&profile, &clues, audience) {
                    clues.clear();
                }
            }
            if !clues.is_empty() || tells.iter().any(|tell| tell.item == item) {
                fresh.retain(|(_, holders)| !holders.include(item));
            }
            tells.extend(clues.into_iter().map(|it| Tell { item, kind: it.kind, place: it.place }));
        }
        tells
    }

    /// A model with no source still comes up with trade words, round figures and colleagues' names.
    fn cannot_be_guessed(&self, particular: &Particular) -> bool {
        match particular.class {
            Class::Word | Class::Pair => {
                particular.capital == Capital::Telling
                    && !self.index.colleagues.contains(&particular.key)
            }
            Class::Figure => {
                let written = &self.reading.text[particular.place.clone()];
                let digits: String = written.chars().filter(char::is_ascii_digit).collect();
                let digits = digits.trim_matches('0');
                digits.len() > 2 || digits.len() == 2 && !digits.ends_with('5')
            }
            Class::Code | Class::Date | Class::Address => true,
        }
    }

    /// The words of the question, and the names in the reply that the audience knew.
    fn topic(&self, Audience { sees, told }: Audience<'a>) -> impl Iterator<Item = u64> {
        let particulars = self.reading.particulars.iter().zip(&self.holders);
        let names = particulars.filter(move |(particular, holders)| {
            particular.class == Class::Word
                && particular.capital > Capital::No
                && holders.items().any(sees)
        });
        told.keys().iter().copied().chain(names.map(|(particular, _)| particular.key))
    }

    /// Whether the reply states something in words that fit the passage with the clues better than
    /// they fit anything that the audience sees.
    fn is_source(&self, profile: &Profile, clues: &[Clue], audience: Audience) -> bool {
        let text = &self.reading.text;
        let (general, stated): (Vec<_>, Vec<_>) =
            sentences(text).partition(|it| is_general(&text[it.clone()]));
        let has = |sentence: &Range<usize>, clue: &Clue| sentence.contains(&clue.place.start);
        let clues = clues.iter().filter(|clue| stated.iter().any(|it| has(it, clue)));
        let clues: Vec<_> = clues.collect();
        let worth: usize = clues.iter().map(|clue| usize::from(clue.worth)).sum();
        let has_fact = clues.iter().any(|clue| clue.worth > RARE);
        // A reply that declines in one place is likely to be improvising in the others.
        let needed = usize::from(if general.is_empty() { ENOUGH } else { 2 * ENOUGH });
        let passage = profile.around(&clues);
        let mut with_clues = stated.clone();
        with_clues.retain(|it| clues.iter().any(|clue| has(it, clue)));
        [stated, with_clues].iter().any(|sentences| {
            let (lead, is_much) = self.lead(&passage, sentences, audience);
            (is_much || has_fact) && lead >= RARE.into() && lead + worth >= needed
        })
    }

    /// How much more of the sentences `passage` holds than any one visible item does, and whether
    /// it holds much of them at all: any passage has some of the words of a long text.
    fn lead(
        &self,
        passage: &FxHashSet<u64>,
        sentences: &[Range<usize>],
        audience: Audience,
    ) -> (usize, bool) {
        let (mut all, mut own, mut rivals) = (0, 0, FxHashMap::<ItemIx, usize>::default());
        let mut counted = audience.told.keys().clone();
        for (particular, holders) in self.reading.particulars.iter().zip(&self.holders) {
            let is_within = sentences.iter().any(|it| it.contains(&particular.place.start));
            if is_within && particular.class != Class::Pair && counted.insert(particular.key) {
                let weight = usize::from(particular.worth.clamp(1, RARE));
                all += weight;
                own += if passage.contains(&particular.key) { weight } else { 0 };
                let visible = holders.items().filter(|&item| (audience.sees)(item));
                visible.for_each(|item| *rivals.entry(item).or_default() += weight);
            }
        }
        (own.saturating_sub(rivals.into_values().max().unwrap_or(0)), 5 * own >= all)
    }

    /// The particulars that some item holds, and that the audience had no other way to know.
    fn fresh(&self, Audience { sees, told }: Audience) -> Vec<(&'a Particular, Holders<'a>)> {
        let held = self.reading.particulars.iter().zip(self.holders.iter().copied());
        let mut held: Vec<_> = held
            .filter(|(particular, holders)| {
                holders.count() > 0 || told.keys().contains(&particular.key)
            })
            .collect();
        // An address is taken in the fullest form that is known.
        held.dedup_by(|(next, _), (last, _)| {
            (next.class, last.class) == (Class::Address, Class::Address) && next.place == last.place
        });
        // A rare figure that is known tells nothing more with its unit, which comes next.
        let mut known_figure = None;
        held.retain(|&(particular, holders)| {
            let is_told = told.keys().contains(&particular.key);
            if particular.worth == 0 || known_figure == Some((particular.class, &particular.place))
            {
                return false;
            }
            let is_known = is_told || holders.items().any(sees);
            if is_known
                && particular.class == Class::Figure
                && (is_told || particular.worth >= ENOUGH)
            {
                known_figure = Some((particular.class, &particular.place));
            }
            !is_known
        });
        held
    }

    /// The items whose clues could be worth enough, the likeliest first.
    fn suspects(&self, fresh: &[(&Particular, Holders)], asked_for: Option<ItemIx>) -> Vec<ItemIx> {
        let mut worths = FxHashMap::<ItemIx, usize>::default();
        for &(particular, holders) in fresh {
            let at_most = match (particular.class, particular.capital) {
                (Class::Word | Class::Pair, Capital::Expected | Capital::Telling) => ENOUGH,
                (Class::Word, _) => ENOUGH - 2,
                _ => particular.worth,
            };
            let mut add = |item| *worths.entry(item).or_default() += usize::from(at_most);
            match holders.count() {
                ..=WIDESPREAD => holders.items().for_each(add),
                _ => {
                    let item = asked_for.filter(|&item| holders.include(item));
                    item.or(holders.items().next()).into_iter().for_each(&mut add);
                }
            }
        }
        let mut suspects: Vec<_> =
            worths.into_iter().filter(|&(_, worth)| worth >= Bar::LOWEST.in_words.into()).collect();
        suspects.sort_by_key(|&(item, worth)| (Some(item) != asked_for, Reverse(worth), item));
        suspects.into_iter().take(MOST_SUSPECTS).map(|(item, _)| item).collect()
    }
}
