//! How instants are written for people and for files.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;

/// The UTC date of an instant.
pub fn date_of(instant: Timestamp) -> Date {
    Offset::UTC.to_datetime(instant).date()
}

/// A date alone at 00:00 UTC, else the full time.
pub fn show(instant: Timestamp) -> String {
    midnight(instant).map_or_else(|| instant.to_string(), |date| date.to_string())
}

/// The time judged at. A reading of the clock, known by its fraction of a second, gives its date
/// alone, so that two runs print the same.
pub fn show_now(now: Timestamp) -> String {
    if now.subsec_nanosecond() == 0 { show(now) } else { date_of(now).to_string() }
}

/// An `expires` as it is written: the last day in force, or the first instant out of it.
pub fn show_expiry(expires: Timestamp) -> String {
    let last_day = midnight(expires).and_then(|date| date.yesterday().ok());
    last_day.map_or_else(|| expires.to_string(), |date| date.to_string())
}

fn midnight(instant: Timestamp) -> Option<Date> {
    let civil = Offset::UTC.to_datetime(instant);
    (civil.time() == Time::midnight()).then_some(civil.date())
}
