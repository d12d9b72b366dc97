//! Finds the accounts that the join left alone, and who each might be. Only the user decides.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::join::Person;
use crate::model::UserKind;
use crate::model::import::{Mapping, Suggestion, Unmatched};

const MOST_SUGGESTIONS: usize = 3;
/// A name that more people share suggests nobody.
const MOST_NAMESAKES: usize = 20;

pub fn unmatched(people: &[Person], mapping: &Mapping) -> Vec<Unmatched> {
    let mut sources = people.iter().flat_map(|person| &person.accounts).map(|held| held.source);
    let first = sources.next();
    if sources.all(|source| Some(source) == first) {
        return Vec::new();
    }
    let mut by_spelling = FxHashMap::<_, Vec<_>>::default();
    for person in people {
        for (spelling, _) in spellings(person) {
            by_spelling.entry(spelling).or_default().push(person);
        }
    }
    let alone = people.iter().filter(|person| {
        person.accounts.len() == 1
            && person.user.kind != UserKind::Bot
            && !mapping.accounts.contains_key(person.accounts[0].key().as_str())
    });
    let describe = |person: &Person| {
        let held = person.accounts[0];
        let mut suggestions = Vec::<Suggestion>::new();
        for (spelling, clue) in spellings(person) {
            let namesakes = by_spelling.get(&spelling).filter(|all| all.len() <= MOST_NAMESAKES);
            for other in namesakes.into_iter().flatten().filter(|other| could_absorb(other, person))
            {
                let value = Mapping::name_for(&other.user);
                if suggestions.len() < MOST_SUGGESTIONS
                    && suggestions.iter().all(|known| known.value != value)
                {
                    suggestions.push(Suggestion {
                        value,
                        note: format!("{}, {clue}", other.user.label()),
                    });
                }
            }
        }
        (person.user.email.is_none() || !suggestions.is_empty()).then(|| Unmatched {
            account: held.key().into(),
            source: held.batch.title.clone(),
            name: person.user.name.clone(),
            suggestions,
        })
    };
    let mut unmatched: Vec<_> = alone.filter_map(describe).collect();
    unmatched.sort_by_key(|account| account.suggestions.is_empty());
    unmatched
}

/// Of two lone accounts only one is offered to the other, so that a pair is asked about once.
fn could_absorb(other: &Person, lone: &Person) -> bool {
    let rank = |person: &Person| {
        (person.accounts.len() == 1, person.user.email.is_none(), person.accounts[0].source)
    };
    rank(other) < rank(lone)
        && other.accounts.iter().all(|held| held.source != lone.accounts[0].source)
}

/// Names with case, accents, punctuation and word order removed, each with what it is a clue from.
fn spellings(person: &Person) -> Vec<(String, &'static str)> {
    let accounts = || person.accounts.iter().map(|held| held.account);
    let names =
        accounts().filter_map(|account| Some((account.name.as_deref()?, "who has the same name")));
    let logins = accounts()
        .flat_map(|account| account.logins.iter().chain(&account.addresses).chain([&account.id]));
    let logins = logins.filter_map(|login| Some((login.split('@').next()?, "whose login matches")));
    let mut spellings: Vec<_> =
        names.chain(logins).map(|(name, clue)| (fold(name), clue)).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    spellings.retain(|(spelling, _)| !spelling.is_empty() && seen.insert(spelling.clone()));
    spellings
}

fn fold(name: &str) -> String {
    let bare = name.nfd().filter(|&c| !unicode_normalization::char::is_combining_mark(c));
    let lower = bare.collect::<String>().to_lowercase();
    let mut words: Vec<_> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words.join(" ")
}
