//! Judges a value that no reader asked for. Only the value itself and the people tables count, so
//! a hidden row never changes how a visible one is read.

use super::tone::Tone;
use super::topic::{Topic, looks_like_a_date};
use super::{boolean, field_name, json};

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

/// How far into nested objects fields are looked at.
const DEEPEST: usize = 3;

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

/// Whether `written`, under `key`, may bear on access. `is_name` says whether a name, in lowercase,
/// is one that would mean something there.
pub fn is_suspect(
    subject: Subject,
    (key, topic): (&str, Topic),
    written: &str,
    is_name: impl Fn(&str) -> bool,
) -> bool {
    let value = written[..written.floor_char_boundary(EXAMINED)].trim_matches('"');
    let is_number = topic == Topic::Other && !value.contains(char::is_alphabetic);
    if subject == Subject::Other
        || topic == Topic::Descriptive
        || is_number
        || matches!(value, "[]" | "{}")
    {
        return false;
    }
    let tone = Tone::of(value);
    let flag = boolean(value).or(value.eq_ignore_ascii_case("x").then_some(true));
    let is_user = subject == Subject::Users;
    let by_topic = match topic {
        _ if tone == Some(Tone::Blank) => return false,
        // Such a document is still read.
        Topic::Off
            if !is_user
                && (key.contains("archived")
                    || key.contains("locked") && !key.contains("blocked")) =>
        {
            false
        }
        Topic::Denied | Topic::Off | Topic::Until => flag != Some(false),
        Topic::On => flag != Some(true) && tone != Some(Tone::Live) && !looks_like_a_date(value),
        Topic::Status => is_user && (flag != Some(true) || value.eq_ignore_ascii_case("t")),
        Topic::From => subject == Subject::Items && !key.contains("start"),
        Topic::Secrecy if !is_user => flag == Some(true) || value.eq_ignore_ascii_case("high"),
        Topic::Access if is_user => flag == Some(false),
        Topic::Access if OPEN_TO_ALL.iter().any(|word| word.eq_ignore_ascii_case(value)) => {
            return false;
        }
        Topic::Access => true,
        _ => topic.may_end_access(value),
    };
    let pieces = || value.split([';', ',', '|', '\n', '[', ']', '{', '}', '"']).map(str::trim);
    let is_prose = || pieces().any(|piece| piece.split_whitespace().nth(7).is_some());
    let is_telling = |piece: &str| {
        let piece = piece.to_lowercase();
        let negations = ["not for ", "not ", "no ", "except ", "all but ", "!", "-"];
        let negated = negations.iter().find_map(|word| piece.strip_prefix(word));
        is_against(&piece, is_user)
            || [Some(&*piece), negated].into_iter().flatten().any(&is_name)
            || ["user:", "group:", "domain:"].iter().any(|prefix| piece.starts_with(prefix))
    };
    by_topic
        || (pieces().filter(|piece| !piece.is_empty()).any(is_telling) && !is_prose())
        || ends_within(subject, written, DEEPEST)
}

/// Whether an object has a field that ends access, as `{"enabled": false}` does.
fn ends_within(subject: Subject, written: &str, depth: usize) -> bool {
    let fields = (depth > 0 && written.starts_with('{')).then(|| json::entries(written).ok());
    fields.flatten().into_iter().flatten().any(|(key, value)| {
        let key = field_name(&key);
        match Topic::of(&key) {
            Topic::Descriptive => false,
            _ if value.starts_with('{') => ends_within(subject, value, depth - 1),
            topic @ (Topic::On | Topic::Off | Topic::Until | Topic::Status) => {
                Tone::of(value.trim_matches('"')) != Some(Tone::Live)
                    && is_suspect(subject, (&key, topic), value, is_no_name)
            }
            _ => false,
        }
    })
}

fn is_no_name(_: &str) -> bool {
    false
}

/// A document may be about anything, so beside one only the bare word counts, or a marking.
fn is_against(piece: &str, is_user: bool) -> bool {
    match Tone::against(piece) {
        None => false,
        Some(tone) if is_user => tone != Tone::Restricts,
        Some(tone) => {
            let is_marking = tone != Tone::Ended
                && !piece.contains(['.', '/'])
                && piece.split_whitespace().count() <= 2;
            Tone::of(piece).is_some() || is_marking
        }
    }
}
