//! Dates and times as people write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// A date alone is 00:00 UTC, and a time without an offset is UTC.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let civil = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse()
        .ok()
        .or_else(civil)
        .ok_or_else(|| format!("{text:?} is not a date; write it as 2026-03-02"))
}
