//! Replaces people's names, ids and addresses wherever they stand in a text, titles included.

use rustc_hash::FxHashMap;

use crate::model::User;

pub struct Aliases {
    /// Each spelling in lowercase, with the number of its user.
    numbers: FxHashMap<String, usize>,
    longest: usize,
}

impl Aliases {
    pub fn of(users: &[User]) -> Self {
        let mut numbers = FxHashMap::default();
        for (number, user) in (1..).zip(users) {
            let handles = || std::iter::once(&user.id).chain(&user.email).chain(&user.aliases);
            // A bare number in a sentence is a count; as a name it is always written `user:7`.
            let bare = handles().chain(&user.name).filter(|it| it.contains(char::is_alphabetic));
            let prefixed = handles().map(|handle| format!("user:{handle}"));
            for spelling in bare.map(ToString::to_string).chain(prefixed) {
                numbers.entry(spelling.to_lowercase()).or_insert(number);
            }
        }
        Self { longest: numbers.keys().map(String::len).max().unwrap_or(0), numbers }
    }

    /// Replaces whole words only, and the longest spelling first.
    pub fn apply(&self, text: &str) -> String {
        let is_inside_word = |at: usize| {
            text[..at].ends_with(char::is_alphanumeric)
                && text[at..].starts_with(char::is_alphanumeric)
        };
        let is_edge = |&at: &usize| text.is_char_boundary(at) && !is_inside_word(at);
        let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
        for start in (0..text.len()).filter(is_edge) {
            let mut ends = (start + 1..=text.len().min(start + self.longest)).rev().filter(is_edge);
            let named =
                |end: usize| Some((end, self.numbers.get(&text[start..end].to_lowercase())?));
            if let Some((end, number)) = (start >= done).then(|| ends.find_map(named)).flatten() {
                replaced.push_str(&text[done..start]);
                replaced.push_str(&format!("Person {number}"));
                done = end;
            }
        }
        replaced + &text[done..]
    }

    /// For a field that holds one user's id, which may be a number.
    pub fn of_user(&self, id: &str) -> String {
        let number = self.numbers.get(&format!("user:{id}").to_lowercase());
        number.map_or_else(|| self.apply(id), |number| format!("Person {number}"))
    }
}
