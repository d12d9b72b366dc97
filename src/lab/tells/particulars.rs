//! Cuts a plain text into particulars.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::addresses::addresses;
use super::common::is_common;
use super::dates::{dates, month};
use super::figures::figures;
use super::particular::{Capital, Class, ENOUGH, Particular, Side, Token, key};
use crate::view::search::{spelling, terms, words};

/// What a word is worth if it is not an everyday one.
pub const RARE: u8 = 2;
/// Stemming is slow, so each thread remembers this many words.
const REMEMBERED: usize = 100_000;

/// In the order of the text.
pub fn particulars(text: &str, side: Side) -> Vec<Particular> {
    let tokens = words(text).map(|place| Token { word: spelling(&text[place.clone()]), place });
    let tokens: Vec<_> = tokens.collect();
    let mut particulars = Vec::new();
    let mut is_taken = vec![false; text.len()];
    for found in [addresses(text, side), dates(text, &tokens), figures(text, &tokens, side)] {
        let first = particulars.len();
        particulars
            .extend(found.into_iter().filter(|particular| !is_taken[particular.place.start]));
        particulars[first..]
            .iter()
            .for_each(|particular| is_taken[particular.place.clone()].fill(true));
    }
    let mut words = word_marks(text, &tokens);
    // The words of a figure or an address count once, as that.
    words.iter_mut().filter(|word| is_taken[word.place.start]).for_each(|word| word.worth = 0);
    particulars.extend(words.windows(2).map(|two| pair(text, &two[0], &two[1], &is_taken)));
    particulars.extend(words);
    particulars.sort_by_key(|particular| particular.place.start);
    particulars
}

fn pair(text: &str, first: &Particular, second: &Particular, is_taken: &[bool]) -> Particular {
    let is_free = !is_taken[first.place.start] && !is_taken[second.place.start];
    let between = &text[first.place.end..second.place.start];
    let is_spaced = !between.is_empty() && !between.contains(['.', '\n']);
    let place = first.place.start..second.place.end;
    let mut pair = Particular::new(Class::Pair, (first.key, second.key), 0, place);
    if is_free && is_spaced {
        pair.worth = 1;
        let is_name = first.capital > Capital::No && first.worth + second.worth > 0;
        pair.capital = if is_name && between == " " { second.capital } else { Capital::No };
    }
    pair
}

fn word_marks(text: &str, tokens: &[Token]) -> Vec<Particular> {
    let (mut particulars, mut sentence, mut end) = (Vec::<Particular>::new(), 0, None);
    for Token { word, place } in tokens {
        let gap = end.replace(place.end).map(|end| &text[end..place.start]);
        let begins = gap.is_none_or(|gap| gap.contains(['.', '!', '?', '\n', '|', '•']));
        if begins {
            settle_heading(&mut particulars[sentence..]);
            sentence = particulars.len();
        }
        let Some((class, key, worth)) = meaning(word) else { continue };
        let written = &text[place.clone()];
        let is_acronym = written.len() <= 4 && !written.contains(char::is_lowercase);
        let follows_label = gap.is_some_and(|gap| gap.contains(':'));
        let capital = match written.starts_with(char::is_uppercase) {
            false => Capital::No,
            true if month(word).is_some() => Capital::No,
            true if begins || follows_label || is_acronym => Capital::Expected,
            true => Capital::Telling,
        };
        // A first name that begins a sentence shows by the surname after it.
        if let (Capital::Telling, Some(" "), Some(last)) = (capital, gap, particulars.last_mut())
            && last.capital == Capital::Expected
            && last.place.end + 1 == place.start
            && worth == RARE
        {
            last.capital = Capital::Telling;
        }
        particulars.push(Particular { key, class, capital, worth, place: place.clone() });
    }
    settle_heading(&mut particulars[sentence..]);
    particulars
}

/// Where Every Word Has A Capital, none of them tells of a name.
fn settle_heading(sentence: &mut [Particular]) {
    let is_lower =
        |particular: &Particular| particular.capital == Capital::No && particular.worth == RARE;
    let capitals = sentence.iter().filter(|particular| particular.capital > Capital::No).count();
    if capitals >= 3 && capitals + 1 >= sentence.len() && !sentence.iter().any(is_lower) {
        sentence
            .iter_mut()
            .for_each(|particular| particular.capital = particular.capital.min(Capital::Expected));
    }
}

/// The class, key and worth of a word. A stop word has none.
fn meaning(word: &str) -> Option<(Class, u64, u8)> {
    type Known = FxHashMap<Box<str>, Option<(Class, u64, u8)>>;
    thread_local!(static KNOWN: RefCell<Known> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if known.len() > REMEMBERED {
            known.clear();
        }
        let remembered = known.get(word).copied();
        remembered.unwrap_or_else(|| *known.entry(word.into()).or_insert(work_out(word)))
    })
}

fn work_out(word: &str) -> Option<(Class, u64, u8)> {
    // An apostrophe leaves a lone letter.
    let is_letter = word.len() == 1 && word.starts_with(char::is_alphabetic);
    let term = terms(word).next().filter(|_| !is_letter)?.term;
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    if digits > 0 && word.len() >= 5 && word.starts_with(char::is_alphabetic) {
        return Some((Class::Code, key(Class::Code, word), ENOUGH));
    }
    if let Some(month) = month(word).filter(|_| word.len() > 3) {
        return Some((Class::Word, key(Class::Word, month), RARE));
    }
    let is_rare = digits == 0 && word.chars().count() > 2 && !is_common(&term);
    Some((Class::Word, key(Class::Word, term.as_str()), if is_rare { RARE } else { 0 }))
}
