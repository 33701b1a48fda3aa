//! Values as index keys: byte order is [`compare::order`], and equal values give equal bytes whatever their widths.
//!
//! No key begins another, so keys can be joined into a composite one. The first byte names the kind of value, and a
//! comparison such as `gt` matches only within its kind.
//!
//! | Kind | After the kind's byte (integers big-endian, sign bit flipped) |
//! |---|---|
//! | number | the nearest double in sortable form, then the distance from it |
//! | date | seconds, nanoseconds, offset |
//! | string, bytes, shape | a run of bytes raised by two, then `END` or `CUT` |
//! | list, set, map | the keys of its items (sorted, in a set or map), then `END` or `CUT` |
//! | boolean, UUID, char, duration | fixed width |
//!
//! A key is [lossy](Fidelity::Lossy) when its value is long, or is a big number between two that keys can name. Such a
//! key ties with its neighbours and is never out of order with them. A reader rechecks and sorts the values that tie,
//! and cannot rely on the order of whatever follows a lossy key in a composite one.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};

use crate::{CodecError, Result, Value, compare, duration_parts, number};

/// Whether a key tells its value from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    Exact,
    Lossy,
}

/// A key is cut once it is this long.
const BUDGET: usize = 256;
/// No key is longer: the last item begun within the budget is finished, and each open collection closed.
pub const MAX_LEN: usize = 2 * BUDGET + 17;

const END: u8 = 0;
const CUT: u8 = 1;
/// In a run, comes before a byte too high to be raised.
const ESCAPE: u8 = 0xFF;

// Spaced, so that a new kind can take its place in the order.
const NULL: u8 = 0x10;
const BOOL: u8 = 0x18;
const NUMBER: u8 = 0x20;
const DATE: u8 = 0x28;
const STRING: u8 = 0x30;
const UUID: u8 = 0x38;
const SET: u8 = 0x40;
const LIST: u8 = 0x48;
const MAP: u8 = 0x50;
const CHAR: u8 = 0x58;
const BYTES: u8 = 0x60;
const DURATION: u8 = 0x68;
const GEOSHAPE: u8 = 0x70;

// Where a number lies from its nearest double. Unless it is `AT`, two bytes of distance follow.
const BELOW: u8 = 0x7F;
const AT: u8 = 0x80;
const ABOVE: u8 = 0x81;

const SIGN: u64 = 1 << 63;
const DAMAGED: CodecError = CodecError::Corrupt("an index key");

/// Appends the key of `value`. After an error `out` is as it was.
pub fn put(out: &mut Vec<u8>, value: &Value) -> Result<Fidelity> {
    let start = out.len();
    put_before(out, value, start + BUDGET).inspect_err(|_| out.truncate(start))
}

/// Passes over one key. The value cannot be had back, since its width is not kept.
pub fn skip(input: &mut &[u8]) -> Result<Fidelity> {
    let mut open_collections = 0usize;
    loop {
        let fidelity = match take(input, 1)?[0] {
            SET | LIST | MAP => {
                open_collections += 1;
                continue;
            }
            END if open_collections > 0 => {
                open_collections -= 1;
                Fidelity::Exact
            }
            CUT if open_collections > 0 => Fidelity::Lossy,
            NUMBER => match take(input, 9)?[8] {
                AT => Fidelity::Exact,
                BELOW | ABOVE => of_distance(take(input, 2)?[1].into()),
                _ => return Err(DAMAGED),
            },
            STRING | BYTES | GEOSHAPE => skip_run(input)?,
            kind => take(input, fixed_width(kind)?).map(|_| Fidelity::Exact)?,
        };
        if fidelity == Fidelity::Lossy || open_collections == 0 {
            return Ok(fidelity);
        }
    }
}

fn fixed_width(kind: u8) -> Result<usize> {
    Ok(match kind {
        NULL => 0,
        BOOL => 1,
        CHAR => 4,
        DURATION => 12,
        DATE | UUID => 16,
        _ => return Err(DAMAGED),
    })
}

fn put_before(out: &mut Vec<u8>, value: &Value, limit: usize) -> Result<Fidelity> {
    if let Some(nearest) = value.as_f64() {
        return Ok(put_number(out, value, nearest));
    }
    if let Some(items) = value.as_list() {
        return put_items(out, LIST, &items, limit);
    }
    match value {
        Value::Null => out.push(NULL),
        Value::Bool(value) => out.extend([BOOL, u8::from(*value)]),
        Value::String(text) => return Ok(put_run(out, STRING, text.bytes().map(compare::utf16_rank), limit)),
        Value::Bytes(bytes) => return Ok(put_run(out, BYTES, bytes.iter().map(|byte| byte ^ 0x80), limit)),
        Value::Geoshape(shape) => {
            return Ok(put_run(out, GEOSHAPE, shape.words().into_iter().flat_map(u64::to_be_bytes), limit));
        }
        Value::Set(items) => return put_items(out, SET, &compare::sorted_items(&**items), limit),
        Value::Map(map) => return put_items(out, MAP, &compare::sorted_entries(map), limit),
        Value::Uuid(uuid) => {
            let (high, low) = compare::signed_halves(uuid);
            out.push(UUID);
            out.extend([high, low].into_iter().flat_map(sortable));
        }
        Value::Char(character) => {
            out.push(CHAR);
            out.extend(u32::from(*character).to_be_bytes());
        }
        Value::Duration(duration) => put_seconds(out, DURATION, duration_parts(duration)),
        _ => {
            let time = value.as_date_time().ok_or_else(|| value.unstorable())?;
            put_seconds(out, DATE, (time.timestamp(), time.timestamp_subsec_nanos()));
            out.extend((time.offset().local_minus_utc() ^ i32::MIN).to_be_bytes());
        }
    }
    Ok(Fidelity::Exact)
}

fn put_number(out: &mut Vec<u8>, value: &Value, nearest: f64) -> Fidelity {
    let bits = if nearest.is_nan() { i64::MAX as u64 } else { nearest.to_bits() };
    out.push(NUMBER);
    out.extend(if bits & SIGN == 0 { bits | SIGN } else { !bits }.to_be_bytes());
    let distance = distance_in_halves(value, nearest);
    if distance == 0 {
        out.push(AT);
    } else {
        out.push(if distance < 0 { BELOW } else { ABOVE });
        out.extend(distance.to_be_bytes());
    }
    of_distance(distance)
}

/// Even for a number that is exactly so far from `nearest`; odd for any number between two of those.
fn distance_in_halves(value: &Value, nearest: f64) -> i16 {
    // Here doubles are whole and at most 2,048 apart, and the longs between them must stay distinct.
    let among_longs = ((1u64 << 53) as f64..=SIGN as f64).contains(&nearest.abs());
    if among_longs && matches!(value, Value::Long(_) | Value::BigInteger(_) | Value::BigDecimal(_)) {
        let distance = number::to_big_decimal(value).unwrap_or_default() - BigDecimal::from(nearest as i128);
        let whole = distance.with_scale_round(0, RoundingMode::Floor);
        return 2 * whole.to_i16().unwrap_or(0) + i16::from(whole != distance);
    }
    compare::order(value, &Value::Double(nearest)) as i16
}

fn of_distance(halves: i16) -> Fidelity {
    if halves % 2 == 0 { Fidelity::Exact } else { Fidelity::Lossy }
}

fn put_seconds(out: &mut Vec<u8>, kind: u8, (seconds, nanoseconds): (i64, u32)) {
    out.push(kind);
    out.extend(sortable(seconds));
    out.extend(nanoseconds.to_be_bytes());
}

fn sortable(number: i64) -> [u8; 8] {
    (number as u64 ^ SIGN).to_be_bytes()
}

fn put_run(out: &mut Vec<u8>, kind: u8, bytes: impl Iterator<Item = u8>, limit: usize) -> Fidelity {
    out.push(kind);
    for byte in bytes {
        if out.len() >= limit {
            out.push(CUT);
            return Fidelity::Lossy;
        }
        match byte.saturating_add(2) {
            ESCAPE => out.extend([ESCAPE, byte]),
            raised => out.push(raised),
        }
    }
    out.push(END);
    Fidelity::Exact
}

fn skip_run(input: &mut &[u8]) -> Result<Fidelity> {
    loop {
        match take(input, 1)?[0] {
            END => return Ok(Fidelity::Exact),
            CUT => return Ok(Fidelity::Lossy),
            ESCAPE => _ = take(input, 1)?,
            _ => {}
        }
    }
}

/// A lossy item ends the whole key: what follows it could contradict the order of the part that was lost.
fn put_items(out: &mut Vec<u8>, kind: u8, items: &[Value], limit: usize) -> Result<Fidelity> {
    out.push(kind);
    for item in items {
        if out.len() >= limit {
            out.push(CUT);
            return Ok(Fidelity::Lossy);
        }
        if put_before(out, item, limit)? == Fidelity::Lossy {
            return Ok(Fidelity::Lossy);
        }
    }
    out.push(END);
    Ok(Fidelity::Exact)
}

fn take<'a>(input: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    input.split_off(..count).ok_or(DAMAGED)
}
