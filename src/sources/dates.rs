//! Dates and times as people write them.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use regex::Regex;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    #[error("{0:?} is not a date; write it as 2026-03-02 or 2026-03-02T09:30:00Z")]
    NotADate(String),
    #[error("{0:?} is ambiguous; write {1} or {2}")]
    Ambiguous(String, Date, Date),
}

/// A date alone is 00:00 UTC, and a time without an offset is UTC.
pub fn parse_time(text: &str) -> Result<Timestamp, DateError> {
    Ok(match DayOrInstant::parse(text.trim())? {
        DayOrInstant::Day(date) => in_utc(date.into()),
        DayOrInstant::Instant(instant) => instant,
    })
}

/// The first instant out of force. A date alone is the last day in force.
pub fn parse_expiry(text: &str) -> Result<Timestamp, DateError> {
    Ok(match DayOrInstant::parse(text.trim())? {
        DayOrInstant::Day(date) => {
            date.tomorrow().map_or(Timestamp::MAX, |next| in_utc(next.into()))
        }
        DayOrInstant::Instant(instant) => instant,
    })
}

enum DayOrInstant {
    Day(Date),
    Instant(Timestamp),
}

static TIME_OF_DAY: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(\.[0-9]+)?)?";
    let zone = r"(?:z|utc|gmt)?\s*([+-][0-9]{2}(?::?[0-9]{2})?)?";
    Regex::new(&format!(r"(?i)^(.+?)(?:t|,?\s+(?:at\s+)?){clock}\s*([ap]m)?\s*{zone}$"))
        .expect("the pattern is valid")
});

/// Weekdays, separators, and the ends of "25th" and "Sept".
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[-/.,]|([0-9])(?:st|nd|rd|th)\b|\b(sep|feb)[tr]\b")
        .expect("the pattern is valid")
});

const LAYOUTS: [&str; 3] = ["%Y %m %d", "%d %m %Y", "%m %d %Y"];

impl DayOrInstant {
    fn parse(text: &str) -> Result<Self, DateError> {
        if let Some(iso) = Self::iso(text) {
            return Ok(iso);
        }
        let Some(parts) = TIME_OF_DAY.captures(text) else {
            return spelt_date(text).map(Self::Day);
        };
        let part = |at, absent| parts.get(at).map_or(absent, |part| part.as_str());
        let date = spelt_date(&parts[1])?;
        let hour = match (parts[2].parse().unwrap_or(u8::MAX), &*part(6, "").to_lowercase()) {
            (12, "am") => 0,
            (hour @ 1..12, "pm") => hour + 12,
            (hour, _) => hour,
        };
        let (minute, second, fraction, zone) = (&parts[3], part(4, "00"), part(5, ""), part(7, ""));
        Self::iso(&format!("{date}T{hour:02}:{minute}:{second}{fraction}{zone}"))
            .ok_or_else(|| DateError::NotADate(text.into()))
    }

    fn iso(text: &str) -> Option<Self> {
        if text.len() <= "2026-03-02".len() {
            return text.parse().ok().map(Self::Day);
        }
        if let Ok(instant) = text.parse() {
            return Some(Self::Instant(instant));
        }
        // A zone name without an offset would be dropped without a word.
        let civil: DateTime = text.trim_end_matches('Z').parse().ok()?;
        let is_plain = !text.contains('[') && (text.contains(':') || civil.time() != Time::MIN);
        is_plain.then(|| Self::Instant(in_utc(civil)))
    }
}

/// `9999-12-31`, which many systems write for "never", lies just past the last instant.
fn in_utc(civil: DateTime) -> Timestamp {
    let nearest = if civil.year() > 0 { Timestamp::MAX } else { Timestamp::MIN };
    Offset::UTC.to_timestamp(civil).unwrap_or(nearest)
}

fn spelt_date(text: &str) -> Result<Date, DateError> {
    let lowercase = text.to_lowercase();
    let bare = DECORATION.replace_all(&lowercase, "$1$2 ");
    let words: Vec<_> = bare.split_whitespace().collect();
    // jiff would take "26" for the year 26.
    let has_year = words.iter().any(|word| word.len() == 4 && word.parse::<u16>().is_ok());
    let layouts =
        LAYOUTS.iter().flat_map(|it| ["%m", "%b", "%B"].map(|month| it.replace("%m", month)));
    let mut dates: Vec<_> = layouts.filter_map(|it| Date::strptime(it, bare.trim()).ok()).collect();
    dates.dedup();
    match dates[..] {
        [date] if has_year && words.len() == 3 => Ok(date),
        [one, other] if has_year => Err(DateError::Ambiguous(text.into(), one, other)),
        _ => Err(DateError::NotADate(text.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_spellings() {
        for text in [
            "2026-03-25",
            "2026/3/25",
            "25/03/2026",
            "3/25/2026",
            "25.03.2026",
            "25-Mar-2026",
            "Wednesday, March 25th, 2026",
            "2026-03-25 00:00",
            "2026-03-25T02:00:00+02:00",
            "3/25/2026 12:00 AM",
            "Tue, 24 Mar 2026 19:00:00 -0500",
            "2026-03-25 00:00:00 UTC",
        ] {
            assert_eq!(parse_time(text).unwrap().to_string(), "2026-03-25T00:00:00Z", "{text}");
        }
    }

    #[test]
    fn never_guesses() {
        assert!(matches!(parse_time("03/04/2026"), Err(DateError::Ambiguous(..))));
        assert!(matches!(parse_time("03/04/2026 10:00"), Err(DateError::Ambiguous(..))));
        for text in ["25/03/26", "46106", "2026-02-30", "2026-03-25 10:00 EST", "soon", ""] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_expiry_date_is_the_last_day_in_force() {
        let expiry = |text| parse_expiry(text).unwrap();
        assert_eq!(expiry("2026-03-25").to_string(), "2026-03-26T00:00:00Z");
        assert_eq!(expiry("2026-03-25T00:00").to_string(), "2026-03-25T00:00:00Z");
        assert_eq!(expiry("9999-12-31"), Timestamp::MAX);
    }
}
