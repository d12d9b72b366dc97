//! What every file of a pack is made of: indented lines, blocks and `key=value` pairs.

use std::borrow::Cow;
use std::iter::Peekable;
use std::sync::Arc;

use crate::model::Origin;

/// Yields the lines that are neither blank nor comments.
pub struct Lines<'a> {
    pub file: &'a Arc<str>,
    raw: Peekable<std::iter::Zip<std::ops::RangeFrom<u32>, std::str::Lines<'a>>>,
}

pub struct Line<'a> {
    /// Trimmed.
    pub text: &'a str,
    /// Tabs and spaces count one each.
    pub indent: usize,
    pub origin: Origin,
}

pub struct KeyValue<'a> {
    pub key: &'a str,
    /// As written, without its quotes.
    pub value: &'a str,
    pub is_quoted: bool,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a Arc<str>, text: &'a str) -> Self {
        Self { file, raw: (1..).zip(text.lines()).peekable() }
    }

    /// `line` as `key=value`. The value is the rest of the line, or after `key=|` the block below.
    pub fn attribute(&mut self, line: &Line<'a>) -> Option<(&'a str, Cow<'a, str>)> {
        let (key, value) = line.text.split_once('=')?;
        let (key, value) = (key.trim_end(), value.trim_start());
        is_key(key)
            .then(|| (key, if value == "|" { self.block(line).into() } else { value.into() }))
    }

    fn block(&mut self, opener: &Line) -> String {
        let is_blank = |text: &str| text.trim().is_empty();
        let inside = |(_, text): &(u32, &str)| is_blank(text) || indent(text) > opener.indent;
        let lines: Vec<&str> =
            std::iter::from_fn(|| self.raw.next_if(inside)).map(|(_, text)| text).collect();
        let margin = lines.iter().filter(|text| !is_blank(text)).map(|text| indent(text)).min();
        let dedented = lines.iter().map(|text| match margin {
            Some(margin) if !is_blank(text) => &text[margin..],
            _ => "",
        });
        dedented.collect::<Vec<_>>().join("\n").trim().into()
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let (number, raw) =
            self.raw.find(|(_, raw)| raw.trim_start().chars().next().is_some_and(|c| c != '#'))?;
        Some(Line { text: raw.trim(), indent: indent(raw), origin: Origin::new(self.file, number) })
    }
}

impl<'a> Line<'a> {
    /// Cuts a trailing `# ...` that is outside quotes.
    pub fn uncommented(self) -> Self {
        let (mut is_quoted, mut before) = (false, 'x');
        let comment = self.text.find(|c| {
            is_quoted ^= c == '"' && before != '\\';
            std::mem::replace(&mut before, c).is_whitespace() && c == '#' && !is_quoted
        });
        Self { text: comment.map_or(self.text, |at| self.text[..at].trim_end()), ..self }
    }

    /// The name after `@`, and the rest of the line.
    pub fn section(&self) -> Option<(&'a str, &'a str)> {
        self.text.strip_prefix('@').map(first_word)
    }

    /// `id: text`.
    pub fn heading(&self) -> Option<(&'a str, &'a str)> {
        let (id, text) = self.text.split_once(':')?;
        (is_key(id) && text.starts_with(char::is_whitespace)).then(|| (id, text.trim_start()))
    }
}

fn indent(text: &str) -> usize {
    text.len() - text.trim_start_matches([' ', '\t']).len()
}

pub fn is_key(text: &str) -> bool {
    let fits = |c: char| {
        c.is_alphanumeric()
            || "_-.".contains(c)
            || unicode_normalization::char::is_combining_mark(c)
    };
    !text.is_empty() && text.chars().all(fits)
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Reads `key=value key="two words"`. An unquoted value runs up to the next key.
pub fn pairs(mut text: &str) -> Result<Vec<KeyValue<'_>>, &'static str> {
    let mut pairs = Vec::new();
    while !text.is_empty() {
        let (key, rest) = keyed(text).ok_or("expected key=value")?;
        let is_quoted = rest.starts_with('"');
        let (value, rest) = if is_quoted { quoted(&rest[1..])? } else { unquoted(rest) };
        pairs.push(KeyValue { key, value, is_quoted });
        text = rest.trim_start();
    }
    Ok(pairs)
}

fn keyed(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| c == '=' || c.is_whitespace())?;
    Some((&text[..end], text[end..].strip_prefix('=')?)).filter(|(key, _)| is_key(key))
}

fn quoted(text: &str) -> Result<(&str, &str), &'static str> {
    let mut is_escaped = false;
    let end = text.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    });
    end.map(|end| (&text[..end], &text[end + 1..])).ok_or("a quote is never closed")
}

fn unquoted(text: &str) -> (&str, &str) {
    let mut spaces = text.match_indices(char::is_whitespace);
    match spaces.find(|(at, space)| keyed(&text[at + space.len()..]).is_some()) {
        Some((at, _)) => (text[..at].trim(), &text[at..]),
        None => (text.trim(), ""),
    }
}

impl KeyValue<'_> {
    /// The value with its escapes decoded, in one pass.
    pub fn text(&self) -> Cow<'_, str> {
        if !self.value.contains('\\') {
            return self.value.into();
        }
        let (mut text, mut chars) = (String::new(), self.value.chars().peekable());
        while let Some(c) = chars.next() {
            text.push(match chars.next_if(|next| c == '\\' && matches!(next, 'n' | '"' | '\\')) {
                Some('n') => '\n',
                Some(escaped) => escaped,
                None => c,
            });
        }
        text.into()
    }
}
