//! Finds the items that a reply cites: by `[id]`, or by a document's address.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{ItemIx, name};
use crate::view::World;

static BRACKETS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[([^\[\]]+)\]").expect("a fixed pattern"));
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"https?://[^\s<>"\[\]|]+"#).expect("a fixed pattern"));

/// Each item, with the part of `text` that cites it.
pub fn citations<'a>(text: &'a str, world: &World) -> Vec<(&'a str, ItemIx)> {
    // A model may change the case of an id.
    let item = |id: &str| {
        let own = |id: &str| world.kb().item_by_id(&name(id));
        own(id).or_else(|| own(&id.to_lowercase())).or_else(|| own(&id.to_uppercase()))
    };
    let mut cited = Vec::new();
    for (brackets, [inside]) in BRACKETS.captures_iter(text).map(|found| found.extract()) {
        match item(inside) {
            Some(whole) => cited.push((brackets, whole)),
            None => {
                cited.extend(inside.split([',', ';']).filter_map(item).map(|it| (brackets, it)))
            }
        }
    }
    for found in ADDRESS.find_iter(text).map(|found| found.as_str()) {
        let bare = found.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '\'', '*', '`']);
        cited.extend([found, bare].into_iter().find_map(|url| Some((url, world.item_at(url)?))));
    }
    cited
}
