//! Dates in ISO 8601 and in the other spellings that leave no doubt. One with no offset is in UTC.
//!
//! Errors finish a sentence that starts with the value.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime};

/// `%B` also takes short month names. Dotted dates start with the day wherever they are used.
const DATES: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%m-%d-%Y",
    "%d-%m-%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
];
const TIMES: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S"];
const FIX: &str = "write it like 2024-03-31 or 2024-03-31T14:30:00Z";

pub fn parse(text: &str) -> Result<DateTime<FixedOffset>, String> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)) {
        return Ok(time);
    }
    let mut readings = DATES.iter().filter_map(|format| parse_as(text, format));
    let first = readings.next().ok_or_else(|| format!("is not a date; {FIX}"))?;
    // Nobody puts the day before the month after a year, and this is the common case.
    if text.as_bytes().get(4) == Some(&b'-') {
        return Ok(first);
    }
    match readings.find(|&other| other != first) {
        Some(other) => Err(format!("could be {} or {}; {FIX}", first.date_naive(), other.date_naive())),
        None => Ok(first),
    }
}

fn parse_as(text: &str, format: &str) -> Option<DateTime<FixedOffset>> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
    // The parser would take the year 24 as written, and 202411 as a day.
    let written = &text[..text.len() - rest.len()];
    let longest_number = written.split(|character: char| !character.is_ascii_digit()).map(str::len).max();
    if longest_number != Some(if format == "%Y%m%d" { 8 } else { 4 }) {
        return None;
    }
    if rest.is_empty() {
        return Some(date.and_time(NaiveTime::MIN).and_utc().fixed_offset());
    }
    let rest = rest.strip_prefix(['T', 't', ' ', ','])?.trim_start();
    TIMES.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(rest, format).ok()?;
        date.and_time(time).and_local_timezone(offset(zone.trim())?).single()
    })
}

fn offset(zone: &str) -> Option<FixedOffset> {
    if ["", "Z", "UTC", "GMT"].iter().any(|name| name.eq_ignore_ascii_case(zone)) {
        return FixedOffset::east_opt(0);
    }
    let mut parsed = chrono::format::Parsed::new();
    chrono::format::parse(&mut parsed, zone, chrono::format::StrftimeItems::new("%#z")).ok()?;
    parsed.to_fixed_offset().ok()
}
