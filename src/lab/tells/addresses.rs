//! Web and e-mail addresses and telephone numbers, however they are written.

use std::sync::LazyLock;

use regex::Regex;

use super::particular::{Class, ENOUGH, Particular, Side};

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let rest = r#"[^\s<>"\[\]|)]"#;
    let host = r"(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}|[0-9]{1,3}(?:\.[0-9]{1,3}){3}";
    let pattern = format!(
        r"[a-zA-Z]+(?:://|%3[aA]%2[fF]){rest}+|(?:[a-zA-Z0-9._+-]+@)?(?:{host})(?::[0-9]+)?(?:/{rest}*)?|\B/[a-zA-Z][a-zA-Z0-9_-]*/{rest}+"
    );
    Regex::new(&pattern.replace(r"\B", r"(?-u:\B)")).expect("a fixed pattern")
});
static TELEPHONE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[+(0][0-9][0-9 ()-]{7,}[0-9]").expect("a fixed pattern"));

/// A number is known by its end, since its beginning depends on where it is dialled from.
const TELEPHONE_DIGITS: usize = 9;
const WORTH: u8 = ENOUGH + 2;

/// Without its scheme, `www.`, fragment, escapes, case and last slash.
pub fn canonical(address: &str) -> String {
    // The decoder is for forms, so what a form gives a meaning to is escaped first.
    let escaped = address.trim().replace('&', "%26").replace('=', "%3D").replace('+', "%2B");
    let decoded: String = url::form_urlencoded::parse(escaped.as_bytes()).map(|it| it.0).collect();
    let decoded = decoded.to_lowercase();
    let rest = decoded.split_once("://").map_or(&*decoded, |(_, rest)| rest);
    let rest = rest.split('#').next().unwrap_or_default();
    rest.trim_start_matches("www.").trim_end_matches('/').replace("/?", "?")
}

/// The forms of one address follow each other, the fullest first.
pub fn addresses(text: &str, side: Side) -> Vec<Particular> {
    let mut particulars = Vec::new();
    for found in ADDRESS.find_iter(text) {
        let written = found.as_str().trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '_']);
        let place = found.start()..found.start() + written.len();
        let full = canonical(written);
        let mut add = |form: &str, worth| {
            particulars.push(Particular::new(Class::Address, form, worth, place.clone()));
        };
        add(&full, WORTH);
        let (host, path) = full.split_at(full.find('/').unwrap_or(full.len()));
        match side {
            Side::Item if path.is_empty() => {}
            Side::Item => {
                add(path, ENOUGH);
                add(host, 0);
            }
            // A link may go on to a view of the item, or carry a tracking code.
            Side::Reply => {
                let cuts = full.rmatch_indices(['&', '?', '/']).filter(|cut| cut.0 > host.len());
                cuts.take(4).for_each(|(at, _)| add(&full[..at], WORTH));
            }
        }
    }
    for found in TELEPHONE.find_iter(text) {
        let digits: Vec<_> = found.as_str().bytes().filter(u8::is_ascii_digit).collect();
        let is_inside = text[..found.start()].ends_with(char::is_alphanumeric);
        if let Some(start) = digits.len().checked_sub(TELEPHONE_DIGITS).filter(|_| !is_inside) {
            particulars.push(Particular::new(
                Class::Address,
                &digits[start..],
                WORTH,
                found.range(),
            ));
        }
    }
    particulars
}
