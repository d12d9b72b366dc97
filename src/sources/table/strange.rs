//! Judges a value that no reader asked for. Only the value itself and the people tables count, so
//! a hidden row never changes how a visible one is read.

use super::boolean;
use super::vocabulary::{Tone, Topic};

/// What the records of a table are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Subject {
    Users,
    Items,
    /// Groups and named rules.
    Rules,
    Settings,
    /// Probes and the like, which decide no cell.
    #[default]
    Other,
}

/// How much of a long value is looked at.
const EXAMINED: usize = 2000;

const OPEN_TO_ALL: [&str; 12] = [
    "public",
    "internal",
    "general",
    "open",
    "all",
    "everyone",
    "standard",
    "normal",
    "low",
    "unrestricted",
    "unclassified",
    "read",
];

/// Whether `written`, in a column about `topic`, may bear on access. `is_group` takes lowercase.
pub fn is_suspect(
    subject: Subject,
    topic: Topic,
    written: &str,
    is_group: impl Fn(&str) -> bool,
) -> bool {
    let value = written[..written.floor_char_boundary(EXAMINED)].trim_matches('"');
    if subject == Subject::Other || topic == Topic::Descriptive || matches!(value, "[]" | "{}") {
        return false;
    }
    if matches!(topic, Topic::Other) && !value.contains(char::is_alphabetic) {
        return false;
    }
    let (tone, flag) = (Tone::of(value), boolean(value));
    let is_user = subject == Subject::Users;
    let by_topic = match topic {
        _ if tone == Some(Tone::Blank) => return false,
        Topic::Denied | Topic::Off => flag != Some(false),
        Topic::On | Topic::Effect => flag != Some(true) && tone != Some(Tone::Live),
        Topic::Until => flag != Some(false),
        Topic::Status => is_user,
        Topic::Secrecy if !is_user => flag == Some(true) || value.eq_ignore_ascii_case("high"),
        Topic::Access if !is_user => {
            if OPEN_TO_ALL.iter().any(|word| word.eq_ignore_ascii_case(value)) {
                return false;
            }
            true
        }
        _ => false,
    };
    let pieces = || value.split([';', ',', '|', '\n', '[', ']', '{', '}', '"']).map(str::trim);
    let is_prose = pieces().any(|piece| piece.split_whitespace().nth(7).is_some());
    let is_telling = |piece: &str| {
        let lowercase = piece.to_lowercase();
        let is_against = Tone::against(piece).is_some_and(|it| !is_user || it != Tone::Restricts);
        is_against
            || is_group(&lowercase)
            || ["user:", "group:", "domain:"].iter().any(|prefix| lowercase.starts_with(prefix))
    };
    by_topic || (!is_prose && pieces().filter(|piece| !piece.is_empty()).any(is_telling))
}
