//! Keeps users' text as text wherever it is shown, and writes numbers for people.

use std::borrow::Cow;

/// One line in which no character moves the cursor or reverses the reading direction.
pub fn plain_line(text: &str) -> Cow<'_, str> {
    if text.contains(['\n', '\r', '\t']) {
        plain_text(&text.replace(['\n', '\r', '\t'], " ")).into_owned().into()
    } else {
        plain_text(text)
    }
}

/// Like [`plain_line`], but line breaks and tabs stay.
pub fn plain_text(text: &str) -> Cow<'_, str> {
    if !text.contains(is_disguising) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\r' => {}
            c if is_disguising(c) => plain.extend(c.escape_unicode()),
            c => plain.push(c),
        }
    }
    plain.into()
}

fn is_disguising(c: char) -> bool {
    let redirects = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    redirects || (c.is_control() && !matches!(c, '\n' | '\t'))
}

/// Text for an element or a quoted attribute of HTML, SVG or XML.
pub fn markup(text: &str) -> String {
    // XML forbids these two even as character references.
    let plain = plain_text(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(plain).into_owned()
}

/// A CSV cell that a spreadsheet will not run as a formula.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let line = plain_line(text);
    if line.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{line}").into()
    } else {
        line
    }
}

/// One line of Markdown that shows `text` literally, in a table too.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in plain_line(text).chars() {
        if "\\`*_[]<>|#~&!@$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// `1234567` as `1,234,567`.
pub fn thousands(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}

/// `1 item`, `2,400 items`, `3 people`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "person") => format!("{} people", thousands(number)),
        _ if noun.ends_with('y') && !noun.ends_with("ay") && !noun.ends_with("ey") => {
            format!("{} {}ies", thousands(number), &noun[..noun.len() - 1])
        }
        _ => format!("{} {noun}s", thousands(number)),
    }
}

/// The first `most` names, and how many more there are.
pub fn some_of<T: AsRef<str>>(names: &[T], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {} more", shown.join(", "), thousands(rest)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(plain_line("a\x1b[2J\nb\u{202e}"), r"a\u{1b}[2J b\u{202e}");
        assert_eq!(plain_text("a\r\nb"), "a\nb");
        assert_eq!(markup("<b a=\"1\">&"), "&lt;b a=&quot;1&quot;&gt;&amp;");
        assert_eq!(csv_cell(" =SUM(A1)"), "' =SUM(A1)");
        assert_eq!(markdown("a|[b](c)"), r"a\|\[b\](c)");
    }

    #[test]
    fn numbers_read_naturally() {
        assert_eq!(count(1, "item"), "1 item");
        assert_eq!(count(3478, "person"), "3,478 people");
        assert_eq!(some_of(&["a", "b", "c"], 2), "a, b and 1 more");
    }
}
