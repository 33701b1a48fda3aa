//! `asDate`, `dateAdd` and `dateDiff`.

use chrono::{DateTime, FixedOffset, TimeDelta};
use yanus_graph_codec::{DT, Token};
use yanus_gremlin_lang::parse_datetime;

use super::convert::unparsable;
use super::formula::Formula;
use super::map::Function;
use super::prelude::*;

/// From ISO 8601 text, or from milliseconds since 1970.
pub(crate) fn as_date() -> Function {
    Function::new(|value| {
        let date = match value {
            Value::String(text) => parse_datetime(text),
            _ => value.as_date_time().or_else(|| Some(DateTime::from_timestamp_millis(value.as_i64()?)?.into())),
        };
        date.map(|date| Some(date.into())).ok_or_else(|| unparsable(value, "OffsetDateTime"))
    })
}

pub(crate) fn date_add(call: Call<'_>) -> Result<Function> {
    let (unit, rest) = call.leading(|token| if let Token::DT(unit) = token { Some(unit) } else { None });
    let [count] = rest.integers()?;
    let length = match unit.ok_or_else(|| call.takes("a DT unit and an integer"))? {
        DT::Second => TimeDelta::try_seconds(count),
        DT::Minute => TimeDelta::try_minutes(count),
        DT::Hour => TimeDelta::try_hours(count),
        DT::Day => TimeDelta::try_days(count),
    };
    Ok(Function::new(move |value| {
        let date = date("dateAdd", value)?;
        let later = length.and_then(|length| date.checked_add_signed(length));
        let out_of_range = || GremlinError::Evaluation("dateAdd() gives a date that is out of range".into());
        Ok(Some(later.ok_or_else(out_of_range)?.into()))
    }))
}

/// In milliseconds. Null stands for the start of 1970.
pub(crate) fn date_diff(call: Call<'_>, compiler: &mut Compiler) -> Result<Formula> {
    if call.args.len() != 1 {
        return Err(call.takes("a date or a traversal"));
    }
    let formula = Formula::new(|value, operands, _| {
        let later = date("dateDiff", value)?;
        let earlier = if operands[0].is_null() { DateTime::UNIX_EPOCH.into() } else { date("dateDiff", &operands[0])? };
        Ok(Value::Long((later - earlier).num_milliseconds()))
    });
    formula.with_operands(call, compiler)
}

fn date(step: &str, value: &Value) -> Result<DateTime<FixedOffset>> {
    value.as_date_time().ok_or_else(|| GremlinError::wrong_type(step, "a date", value))
}
