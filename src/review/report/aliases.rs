//! Replaces people's names, ids and addresses wherever they stand in a text, and however they are
//! joined, ordered or accented.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::strangers::names_in;
use crate::model::{KnowledgeBase, Principal, User};
use crate::review::grants;
use crate::support::words::{folded, word_places};

/// A spelling has at most this many words, with at most so many bytes between two.
const MOST_WORDS: usize = 24;
const WIDEST_GAP: usize = 4;
/// A shorter number in a sentence is a count. As an id it is always written `user:7`.
const FEWEST_DIGITS: usize = 4;
/// A part of a name this long is also found at either end of a longer word.
const DISTINCT_PART: usize = 5;
/// Names that are also words of the report's own sentences. In lowercase they are left alone.
const ORDINARY: &str = "van von de der la a an and the to of in on by for can will may more than link grant page mark read \
    day long rule key low high guest staff admin user person people external bot group item access owner";

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.+%'#-]+@[\w-]+(\.[\w-]+)*").expect("a valid pattern"));

#[derive(Default)]
pub struct Aliases {
    /// Each spelling as its folded words run together.
    known: FxHashMap<String, Alias>,
    people: usize,
}

#[derive(Clone, Copy)]
struct Alias {
    /// `None` where it fits several people.
    number: Option<usize>,
    /// One word of a longer name.
    is_part: bool,
}

impl Aliases {
    /// The users, and also whoever a rule, an `owner` `others` or a title names without being one.
    pub fn of<'a>(kb: &'a KnowledgeBase, others: impl Iterator<Item = &'a str>) -> Self {
        let mut aliases = Self::default();
        // `*@partner.example` stands for a domain, and is nobody.
        for user in kb.users.iter().filter(|user| !user.id.starts_with('*')) {
            let handles = std::iter::once(&user.id).chain(&user.email).chain(&user.aliases);
            aliases.add(handles.chain(&user.name).map(|it| it.as_str()));
        }
        let members = kb.groups.iter().flat_map(|group| &group.members);
        let writers = kb.docs.iter().flat_map(|doc| doc.access.writers.iter().flatten());
        let mut named = Vec::from_iter(members.map(|it| &it.who).chain(writers.map(|it| &it.who)));
        grants::each_mention(kb, |mention| named.push(mention.who));
        let named = named.into_iter().filter_map(|who| match who {
            Principal::User(name) => Some(name.as_str()),
            _ => None,
        });
        let owners = kb.docs.iter().filter_map(|doc| doc.content.owner.as_deref());
        for stranger in IndexSet::<_>::from_iter(named.chain(owners).chain(others)) {
            if !stranger.starts_with('*')
                && !aliases.known.contains_key(&format!("user{}", joined(stranger)))
            {
                aliases.add([stranger]);
            }
        }
        let titles = kb.docs.iter().map(|doc| doc.label());
        // Any other id is a run of random letters.
        let paths = kb
            .docs
            .iter()
            .map(|doc| doc.id.as_str())
            .filter(|id| id.contains([' ', '/', '\\', '.']));
        let labels = titles.chain(paths).chain(kb.groups.iter().flat_map(|it| it.name.as_deref()));
        for name in IndexSet::<_>::from_iter(labels.flat_map(names_in)) {
            if !aliases.covers(name) {
                aliases.add([name]);
            }
        }
        // An id such as `jira-dee` starts with the name of its source.
        for source in
            IndexSet::<_>::from_iter(kb.docs.iter().filter_map(|it| it.content.source.as_ref()))
        {
            let is_a_name = |user: &User| {
                user.name.iter().flat_map(|it| it.split(' ')).any(|it| joined(it) == joined(source))
            };
            if aliases.known.get(&joined(source)).is_some_and(|it| it.is_part)
                && !kb.users.iter().any(is_a_name)
            {
                aliases.known.remove(&joined(source));
            }
        }
        aliases
    }

    fn add<'a>(&mut self, spellings: impl IntoIterator<Item = &'a str>) {
        self.people += 1;
        let number = Some(self.people);
        let mut learn = |key: String, is_part| {
            let known = self.known.entry(key).or_insert(Alias { number, is_part });
            if known.is_part && !is_part {
                *known = Alias { number, is_part };
            } else if known.is_part == is_part && known.number != number {
                known.number = None;
            }
        };
        let spellings = spellings.into_iter().flat_map(|it| [Some(it.to_owned()), spelt_out(it)]);
        for spelling in spellings.flatten() {
            let spelling = spelling.as_str();
            learn(format!("user{}", joined(spelling)), false);
            // What names the source, or follows an @, is not theirs.
            let own =
                spelling.split('@').next().and_then(|it| it.rsplit(':').next()).unwrap_or_default();
            for whole in [joined(spelling), joined(own)] {
                let fewest = if whole.contains(char::is_alphabetic) { 2 } else { FEWEST_DIGITS };
                if whole.len() >= fewest {
                    learn(whole, false);
                }
            }
            let words = own.split(|c: char| c.is_whitespace() || "._,()-".contains(c));
            // A login is often one name with the initial of the other.
            let names = Vec::from_iter(words.clone().map(joined).filter(|it| !it.is_empty()));
            if let [first, .., last] = &names[..] {
                for (name, other) in [(first, last), (last, first)] {
                    let initial = other.chars().next().filter(|c| c.is_alphabetic());
                    if let Some(initial) = initial.filter(|_| name.len() >= DISTINCT_PART) {
                        learn(format!("{initial}{name}"), true);
                        learn(format!("{name}{initial}"), true);
                    }
                }
            }
            for word in words {
                let letters: Vec<_> = joined(word).chars().collect();
                if letters.len() >= 2 && letters.iter().all(|c| c.is_alphabetic()) {
                    learn(letters.iter().collect(), true);
                }
                // A Chinese, Japanese or Korean name has no space after the family name.
                if letters.len() >= 3
                    && word
                        .chars()
                        .all(|c| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase())
                {
                    learn(letters[..2].iter().collect(), true);
                    learn(letters[letters.len() - 2..].iter().collect(), true);
                }
            }
        }
    }

    fn covers(&self, name: &str) -> bool {
        let is_known = |place| self.known.contains_key(&folded(&name[place]));
        self.known.contains_key(&joined(name)) || word_places(name).into_iter().all(is_known)
    }

    pub fn apply(&self, text: &str) -> String {
        if self.people == 0 {
            return text.into();
        }
        let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
        for address in ADDRESS.find_iter(text) {
            replaced += &self.in_words(&text[done..address.start()]);
            let known = self.known.get(&joined(address.as_str()));
            replaced += &known.map_or("(an address)".into(), |alias| alias.name());
            done = address.end();
        }
        replaced + &self.in_words(&text[done..])
    }

    /// For a field that holds one person's id or name, which may be a number.
    pub fn of_user(&self, id: &str) -> String {
        self.known
            .get(&format!("user{}", joined(id)))
            .map_or_else(|| self.apply(id), |it| it.name())
    }

    /// The longest spelling first.
    fn in_words(&self, text: &str) -> String {
        let places = word_places(text);
        let words: Vec<_> = places.iter().map(|place| folded(&text[place.clone()])).collect();
        let longest_from = |first: usize| {
            let (mut key, mut found) = (String::new(), None);
            for last in (first..words.len()).take(MOST_WORDS) {
                if last > first && places[last].start - places[last - 1].end > WIDEST_GAP {
                    break;
                }
                key += &words[last];
                let written = &text[places[first].start..places[last].end];
                let is_ordinary = ORDINARY.split(' ').any(|it| it == written);
                // Parts of words, run together over a space, would find "ana" in "an a".
                let fits = |it: &&Alias| !(is_ordinary || it.is_part && written.contains(' '));
                found = self.known.get(&key).filter(fits).map(|&alias| (last, alias)).or(found);
            }
            found.or_else(|| Some((first, self.within(&words[first])?)))
        };
        let (mut replaced, mut done, mut at, mut previous) = (String::new(), 0, 0, None::<Alias>);
        while at < words.len() {
            let Some((last, alias)) = longest_from(at) else {
                (at, previous) = (at + 1, None);
                continue;
            };
            let is_same =
                previous.is_some_and(|it| it.is_part && alias.is_part && it.number == alias.number);
            if !is_same {
                replaced += &text[done..places[at].start];
                replaced += &alias.name();
            }
            (done, at, previous) = (places[last].end, last + 1, Some(alias));
        }
        replaced + &text[done..]
    }

    /// A name with an s after it, or a long one at either end of `word`.
    fn within(&self, word: &str) -> Option<Alias> {
        let owner = word.strip_suffix('s').filter(|name| name.len() > 2);
        let cuts = word.char_indices().map(|(at, _)| word.split_at(at));
        let ends = cuts
            .filter(|(start, end)| start.len().min(end.len()) >= 3)
            .flat_map(|(start, end)| [start, end]);
        let names = owner.into_iter().chain(ends.filter(|it| it.len() >= DISTINCT_PART));
        let mut names = names.filter(|name| {
            name.contains(char::is_alphabetic) && !ORDINARY.split(' ').any(|it| it == *name)
        });
        names.find_map(|name| self.known.get(name).copied())
    }
}

impl Alias {
    fn name(self) -> String {
        self.number.map_or("Person".into(), |number| format!("Person {number}"))
    }
}

/// As it is typed without its letters: Müller is Mueller.
fn spelt_out(name: &str) -> Option<String> {
    let letters = [('ä', "ae"), ('æ', "ae"), ('ö', "oe"), ('ø', "oe"), ('ü', "ue"), ('å', "aa")];
    let lower = name.to_lowercase();
    let spelt = letters.iter().fold(lower.clone(), |name, &(from, to)| name.replace(from, to));
    (spelt != lower).then_some(spelt)
}

fn joined(text: &str) -> String {
    word_places(text).into_iter().map(|place| folded(&text[place])).collect()
}
