//! Dates in ISO 8601 and in the other spellings that leave no doubt. One with no offset is in UTC.
//!
//! Errors finish a sentence that starts with the value.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime};

/// `%B` also takes short month names. Dotted dates start with the day wherever they are used.
const DATES: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];
const TIMES: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S"];
const FIX: &str = "write it like 2024-03-31 or 2024-03-31T14:30:00Z";

/// Remembers whether a file puts the day or the month first, once a date such as `31/03/2024` has shown it.
#[derive(Default)]
pub struct Dates {
    day_first: Option<bool>,
}

impl Dates {
    pub fn parse(&mut self, text: &str) -> Result<DateTime<FixedOffset>, String> {
        let reading = |formats: &[&str]| formats.iter().find_map(|format| parse_as(text, format));
        let standard = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text));
        if let Some(time) = standard.ok().or_else(|| reading(&DATES)) {
            return Ok(time);
        }
        let (time, day_first) = match (reading(&DAY_FIRST), reading(&MONTH_FIRST), self.day_first) {
            (None, None, _) => return Err(format!("is not a date; {FIX}")),
            (Some(time), Some(same), None) if time == same => return Ok(time),
            (Some(one), Some(other), None) => {
                return Err(format!("could be {} or {}; {FIX}", one.date_naive(), other.date_naive()));
            }
            (Some(time), _, Some(true) | None) => (time, true),
            (_, Some(time), Some(false) | None) => (time, false),
            _ => return Err(format!("has its day and month the other way round than an earlier date; {FIX}")),
        };
        self.day_first = Some(day_first);
        Ok(time)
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
