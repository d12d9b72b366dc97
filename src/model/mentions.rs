//! `[[id|words]]` in a fact's text: a mention of another entity.

use std::borrow::Cow;

use super::name;

/// `text` without the `[[id]]` and `[[id|words]]` mentions whose id is not kept.
pub fn retain_mentions(text: &str, keep: impl Fn(&str) -> bool) -> Cow<'_, str> {
    rewrite_mentions(text, |inside| {
        let id = inside.split_once('|').map_or(inside, |(id, _)| id);
        if keep(&name(id)) { format!("[[{inside}]]") } else { String::new() }
    })
}

/// `text` with each mention replaced by its words.
pub fn spell_mentions(text: &str) -> Cow<'_, str> {
    rewrite_mentions(text, |inside| {
        inside.split_once('|').map_or(inside, |(_, words)| words).into()
    })
}

/// Innermost first, so that a mention cannot shelter in the words of another.
fn rewrite_mentions(text: &str, rewrite: impl Fn(&str) -> String) -> Cow<'_, str> {
    if !text.contains("[[") {
        return text.into();
    }
    let (mut written, mut opened, mut rest) = (String::new(), Vec::new(), text);
    while let Some(next) = rest.chars().next() {
        if rest.starts_with("]]")
            && let Some(start) = opened.pop()
        {
            let mention = written.split_off(start);
            let inside = &mention[2..];
            // A list of lists, such as `[[1], [2]]`, mentions nothing.
            let id = inside.split('|').next().unwrap_or_default();
            written += &if id.contains(['[', ']']) { mention + "]]" } else { rewrite(inside) };
            rest = &rest[2..];
            continue;
        }
        if rest.starts_with("[[") && !rest.starts_with("[[[") {
            opened.push(written.len());
        }
        written.push(next);
        rest = &rest[next.len_utf8()..];
    }
    written.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_that_is_not_kept_goes_whole_wherever_it_stands() {
        for (text, kept) in [
            ("see [[x]] and [[ a |this]]", "see  and [[ a |this]]"),
            ("[[a|the plan and [[x|the sale]] too]]", "[[a|the plan and  too]]"),
            ("[[x|the sale of [[a|the mill]] in May]]!", "!"),
            ("[[a|never closed [[x|the sale]]", "[[a|never closed "),
            ("[[[x|the [big] sale]]]", "[]"),
            ("[[1], [2]] ]]", "[[1], [2]] ]]"),
        ] {
            assert_eq!(retain_mentions(text, |id| id == "a"), kept);
        }
        assert_eq!(spell_mentions("[[a|sell [[b]]]]."), "sell b.");
    }
}
