//! Reports name people and items by id, for scripts. The window names them as people do.

use crate::access::Verdict;
use crate::model::Name;
use crate::ui::context::Inspector;

/// After these words, and at the start of a sentence, a user's id is not an ordinary word.
const BEFORE_A_PERSON: [&str; 6] = ["but", "when", "that", "what", "for", "to"];

pub fn person(cx: &Inspector, id: &str) -> String {
    let kb = cx.snapshot.kb();
    kb.find_user(id).map_or(id, |user| kb.user(user).label()).into()
}

/// `text` with names, titles and reasons in place of ids. An item's id that could be an ordinary
/// word or number is replaced only if it is among `items`. Quoted text is left as it is.
pub fn in_words(cx: &Inspector, text: &str, items: &[&Name]) -> String {
    let kb = cx.snapshot.kb();
    let (text, quoted) = text.split_at(text.find(['"', '“']).unwrap_or(text.len()));
    let mut previous = "";
    let words = text.split(' ').map(|word| {
        let bare = word.trim_end_matches([',', ';', ':', '.']);
        let may_be_person = previous.is_empty()
            || previous.ends_with([':', ';'])
            || BEFORE_A_PERSON.contains(&previous);
        previous = word;
        let user = bare.strip_prefix("user:").or(may_be_person.then_some(bare));
        let user = user.and_then(|id| kb.user_by_id(id)).map(|user| kb.user(user).label().into());
        let is_an_id = items.iter().any(|id| **id == bare)
            || (bare.contains(char::is_alphabetic) && !bare.chars().all(char::is_alphabetic));
        let item = kb.item_by_id(bare).filter(|_| is_an_id);
        let reason = bare.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let reason = Verdict::ALL.into_iter().find(|verdict| Some(verdict.name()) == reason);
        let said = (item.map(|item| format!("“{}”", cx.title(item))).or(user))
            .or(reason.map(|verdict| format!("({})", verdict.label().to_lowercase())));
        said.map_or_else(|| word.into(), |said| said + &word[bare.len()..])
    });
    capitalised(&(words.collect::<Vec<String>>().join(" ") + quoted))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
