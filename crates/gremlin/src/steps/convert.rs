//! `asBool` and `asNumber`.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, FromPrimitive, Num, RoundingMode, Zero};
use yanus_graph_codec::{GType, Token, number};

use super::map::Function;
use super::prelude::*;

/// The numeric types, each with its name in Java.
const NUMBER_TYPES: [(GType, &str); 8] = [
    (GType::Byte, "Byte"),
    (GType::Short, "Short"),
    (GType::Int, "Integer"),
    (GType::Long, "Long"),
    (GType::BigInt, "BigInteger"),
    (GType::Float, "Float"),
    (GType::Double, "Double"),
    (GType::BigDecimal, "BigDecimal"),
];

pub(super) fn unparsable(value: &Value, wanted: &str) -> GremlinError {
    let found = value.as_str().unwrap_or(value.type_name());
    GremlinError::Evaluation(format!("Can't parse {found:.100} as {wanted}."))
}

pub(crate) fn as_bool() -> Function {
    Function::new(|value| {
        let truth = match value {
            Value::Bool(truth) => Some(*truth),
            Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
            _ => value.as_f64().map(|number| number != 0.0 && !number.is_nan()),
        };
        truth.map(|truth| Some(truth.into())).ok_or_else(|| unparsable(value, "Boolean"))
    })
}

/// A date gives its milliseconds since 1970, and null stays null.
pub(crate) fn as_number(call: Call<'_>) -> Result<Function> {
    let target = match call.values()?.as_slice() {
        [] => None,
        [Value::Token(Token::GType(kind))] => {
            let not_numeric =
                || GremlinError::Invalid(format!("asNumber() requires a numeric type token, got {}", kind.name()));
            Some(NUMBER_TYPES.into_iter().find(|(own, _)| own == kind).ok_or_else(not_numeric)?)
        }
        _ => return Err(call.takes("at most a GType")),
    };
    Ok(Function::new(move |value| {
        let refusal = |what: String| GremlinError::Evaluation(format!("Can't parse {what} as number."));
        let number = match (value, value.as_date_time()) {
            (Value::Null, _) => return Ok(Some(Value::Null)),
            (Value::String(text), _) => parse(text.trim()).ok_or_else(|| refusal(format!("string '{text:.100}'")))?,
            (_, Some(date)) => Value::Long(date.timestamp_millis()),
            _ if value.is_number() => value.clone(),
            (Value::List(_), _) => return Err(refusal("type ArrayList".into())),
            _ => return Err(refusal(format!("type {}", value.type_name()))),
        };
        let Some((kind, name)) = target else { return Ok(Some(number)) };
        cast(&number, kind).map(Some).ok_or_else(|| {
            GremlinError::Evaluation(match number.type_name() {
                _ if is_not_finite(&number) => format!("Can't convert {number} to {name}."),
                own => format!("Can't convert number of type {own} to {name} due to overflow."),
            })
        })
    }))
}

fn is_not_finite(number: &Value) -> bool {
    matches!(number, Value::Float(_) | Value::Double(_)) && !number.as_f64().is_some_and(f64::is_finite)
}

/// A fraction is cut off. `None` if the number does not fit.
fn cast(number: &Value, kind: GType) -> Option<Value> {
    let whole = || match number {
        Value::BigDecimal(decimal) => Some(decimal.with_scale_round(0, RoundingMode::Down).into_bigint_and_scale().0),
        Value::Float(_) | Value::Double(_) => BigInt::from_f64(number.as_f64()?),
        _ => number::to_big_integer(number),
    };
    let long = || number.as_i64().or_else(|| whole()?.try_into().ok());
    let up_to = |most: f64| number.as_f64().filter(|wide| wide.abs() <= most || is_not_finite(number));
    Some(match (kind, number) {
        (GType::Byte, _) => Value::Byte(long()?.try_into().ok()?),
        (GType::Short, _) => Value::Short(long()?.try_into().ok()?),
        (GType::Int, _) => Value::Int(long()?.try_into().ok()?),
        (GType::Long, _) => Value::Long(long()?),
        (GType::BigInt, _) => whole()?.into(),
        (GType::Float, _) => Value::Float(up_to(f32::MAX.into())? as f32),
        // By way of its digits, so that 0.1 does not become 0.10000000149011612.
        (GType::Double, Value::Float(narrow)) => Value::Double(narrow.to_string().parse().ok()?),
        (GType::Double, _) => Value::Double(up_to(f64::MAX)?),
        _ => number::to_shortest_decimal(number)?.into(),
    })
}

/// Reads a number as Java source writes one. It gets the narrowest type, from int or float up, that keeps its digits.
fn parse(text: &str) -> Option<Value> {
    if text.len() as u64 > number::MAX_DIGITS {
        return None;
    }
    let text = text.to_ascii_lowercase();
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let integer = |digits: &str, radix: u32, least_is_int: bool| {
        let digits = Some(digits).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
        let wide = Value::from(BigInt::from_str_radix(&format!("{sign}{digits}"), radix).ok()?);
        let int = cast(&wide, GType::Int).filter(|_| least_is_int);
        int.or_else(|| cast(&wide, GType::Long)).or(Some(wide))
    };
    if let Some(digits) = unsigned.strip_prefix("0x") {
        return integer(digits, 16, true);
    }
    if let Some(digits) = unsigned.strip_suffix('l') {
        return integer(digits, 10, false);
    }
    if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        return integer(unsigned, if unsigned.starts_with('0') { 8 } else { 10 }, true);
    }
    let (digits, suffix) = text.split_at(text.len() - usize::from(text.ends_with(['f', 'd'])));
    let (float, double) = (digits.parse::<f32>().ok()?, digits.parse::<f64>().ok()?);
    let decimal: BigDecimal = digits.parse().ok()?;
    let (is_zero, exact) = (decimal.is_zero(), Some(Value::from(decimal.clone())).filter(number::within_limits)?);
    let in_range = |wide: f64| wide.is_finite() && (wide != 0.0 || is_zero);
    Some(if suffix != "d" && in_range(float.into()) && (suffix == "f" || float.to_string() == double.to_string()) {
        Value::Float(float)
    } else if in_range(double) && (!suffix.is_empty() || number::to_big_decimal(&double.into()) == Some(decimal)) {
        Value::Double(double)
    } else {
        exact
    })
}
