//! A text as its reader sees it: without HTML, Markdown emphasis, entities or invisible characters.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"</?([a-zA-Z][a-zA-Z0-9]*)(\s[^<>]*=[^<>]*)?\s*/?>").expect("a fixed pattern")
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:href|src|title|alt|label|data-[a-z-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))"#)
        .expect("a fixed pattern")
});

/// These end a line. Any other tag may stand inside a word, as a highlight does.
const BLOCKS: &str = "p div br li ul ol tr td th table h1 h2 h3 h4 h5 h6 blockquote pre hr sup \
                      section summary details dt dd think";

/// What tags hold in their attributes, such as a link's address, follows at the end.
pub fn plain(text: &str) -> String {
    let decoded = html_escape::decode_html_entities(text);
    let mut attributes = String::new();
    let untagged = TAG.replace_all(&decoded, |tag: &Captures| {
        for found in ATTRIBUTE.captures_iter(tag.get(2).map_or("", |it| it.as_str())) {
            attributes.push('\n');
            attributes.extend(found.iter().skip(1).flatten().map(|value| value.as_str()));
        }
        if BLOCKS.split(' ').any(|name| name.eq_ignore_ascii_case(&tag[1])) { "\n" } else { "" }
    });
    let mut plain = untagged.replace(is_unseen, "");
    plain.push_str(&attributes);
    plain
}

fn is_unseen(c: char) -> bool {
    matches!(c, '*' | '`' | '\\' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}
