//! Dates as text.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};

/// Reads an ISO 8601 date as `datetime()` does: a month, a day, or a time of day. With no offset it is in UTC.
pub fn parse_datetime(text: &str) -> Option<DateTime<FixedOffset>> {
    let text = text.to_ascii_uppercase();
    let time = |form: &str| {
        let local = || NaiveDateTime::parse_from_str(&text, form).map(|time| time.and_utc().fixed_offset());
        DateTime::parse_from_str(&text, &format!("{form}%#z")).or_else(|_| local()).ok()
    };
    let day = |text: &str| text.parse::<NaiveDate>().ok().map(|day| day.and_time(NaiveTime::MIN).and_utc().into());
    time("%Y-%m-%dT%H:%M:%S%.f")
        .or_else(|| time("%Y-%m-%dT%H:%M"))
        .or_else(|| day(&text))
        .or_else(|| day(&format!("{text}-01")))
}
