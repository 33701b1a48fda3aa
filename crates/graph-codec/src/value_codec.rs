//! Values and ids as stored: compact, self-delimiting, and keeping their type.
//!
//! A value is a tag byte and a body. `n` is a [`varint`], `z` a zigzagged one, and floats are big-endian.
//!
//! | Type | Body |
//! |---|---|
//! | null, false, true | none |
//! | byte, short, int, long | `z` |
//! | float, double, UUID | 4, 8, 16 bytes |
//! | char | `n` |
//! | string, bytes, big integer | `n` bytes follow (UTF-8; as they are; two's complement) |
//! | big decimal | `z` scale, then a big integer's body |
//! | date, instant, duration | `z` seconds, `n` nanoseconds |
//! | date-time | the same, then `z` seconds east of UTC |
//! | vector | `n` floats follow |
//! | typed array | the tag of its items, then `n` values follow |
//! | shape | `n` for each kind and count, and doubles |
//! | list, set, map | `n` values, or pairs of them, follow |
//!
//! The bytes do not sort as the values do; for that see `index_key`.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, FixedOffset, TimeDelta, Utc};
use smol_str::SmolStr;
use uuid::Uuid;

use crate::{Array, CodecError, GeoPart, GeoSource, Geoshape, Id, MAX_NESTING, Result, Value, number, varint};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const BYTE: u8 = 3;
const SHORT: u8 = 4;
const INT: u8 = 5;
const LONG: u8 = 6;
const FLOAT: u8 = 7;
const DOUBLE: u8 = 8;
const BIG_INTEGER: u8 = 9;
const BIG_DECIMAL: u8 = 10;
const CHAR: u8 = 11;
const STRING: u8 = 12;
const BYTES: u8 = 13;
const UUID: u8 = 14;
const DATE_TIME: u8 = 15;
const DATE: u8 = 16;
const INSTANT: u8 = 17;
const DURATION: u8 = 18;
const VECTOR: u8 = 19;
const ARRAY: u8 = 20;
const GEOSHAPE: u8 = 21;
const LIST: u8 = 22;
const SET: u8 = 23;
const MAP: u8 = 24;
/// Ids only: a long that is not negative, as a plain `n`, so that generated ids are short and sort by number.
const NATURAL: u8 = 25;

const DAMAGED: CodecError = CodecError::Corrupt("a value");

/// Appends `value`. After an error `out` is as it was.
pub fn put(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    let start = out.len();
    put_within(out, value, MAX_NESTING).inspect_err(|_| out.truncate(start))
}

/// Reads one value from the front of `input`.
#[inline]
pub fn take(input: &mut &[u8]) -> Result<Value> {
    take_within(input, MAX_NESTING)
}

/// Passes over one value. Scalars, strings and vectors are neither built nor checked.
#[inline]
pub fn skip(input: &mut &[u8]) -> Result<()> {
    let mut body = *input;
    match take_array::<1>(&mut body)?[0] {
        BYTE | SHORT | INT | LONG | CHAR => _ = varint::take(&mut body)?,
        DOUBLE => _ = take_array::<8>(&mut body)?,
        STRING | BYTES => _ = take_counted(&mut body, 1)?,
        VECTOR => _ = take_counted(&mut body, 4)?,
        _ => return take(input).map(drop),
    }
    *input = body;
    Ok(())
}

/// Equal ids give equal bytes, and no id's bytes begin another's.
pub fn put_id(out: &mut Vec<u8>, id: &Id) {
    match id {
        Id::Long(number @ 0..) => varint::put(tagged(out, NATURAL), *number as u64),
        Id::Long(number) => put_signed(tagged(out, LONG), *number),
        Id::String(text) => put_bytes(tagged(out, STRING), text.as_bytes()),
        Id::Uuid(uuid) => tagged(out, UUID).extend_from_slice(uuid.as_bytes()),
    }
}

pub fn take_id(input: &mut &[u8]) -> Result<Id> {
    Ok(match take_array::<1>(input)?[0] {
        NATURAL => Id::Long(narrow(varint::take(input)?)?),
        LONG => Id::Long(take_signed(input)?),
        STRING => Id::String(take_string(input)?),
        UUID => Id::Uuid(Uuid::from_bytes(take_array(input)?)),
        _ => return Err(CodecError::Corrupt("an id")),
    })
}

fn put_within(out: &mut Vec<u8>, value: &Value, levels: usize) -> Result<()> {
    let too_deep = || CodecError::Unstorable(format!("a stored value may nest at most {MAX_NESTING} levels deep"));
    let inner = || levels.checked_sub(1).ok_or_else(too_deep);
    match value {
        Value::Null => out.push(NULL),
        Value::Bool(value) => out.push(if *value { TRUE } else { FALSE }),
        Value::Byte(number) => put_signed(tagged(out, BYTE), (*number).into()),
        Value::Short(number) => put_signed(tagged(out, SHORT), (*number).into()),
        Value::Int(number) => put_signed(tagged(out, INT), (*number).into()),
        Value::Long(number) => put_signed(tagged(out, LONG), *number),
        Value::Float(number) => tagged(out, FLOAT).extend(number.to_be_bytes()),
        Value::Double(number) => tagged(out, DOUBLE).extend(number.to_be_bytes()),
        Value::BigInteger(_) | Value::BigDecimal(_) if !number::within_limits(value) => {
            return Err(CodecError::Unstorable(number::ArithmeticError::TooLarge.to_string()));
        }
        Value::BigInteger(number) => put_bytes(tagged(out, BIG_INTEGER), &number.to_signed_bytes_be()),
        Value::BigDecimal(number) => {
            let (digits, scale) = number.as_bigint_and_scale();
            put_signed(tagged(out, BIG_DECIMAL), scale);
            put_bytes(out, &digits.to_signed_bytes_be());
        }
        Value::Char(character) => varint::put(tagged(out, CHAR), (*character).into()),
        Value::String(text) => put_bytes(tagged(out, STRING), text.as_bytes()),
        Value::Bytes(bytes) => put_bytes(tagged(out, BYTES), bytes),
        Value::Uuid(uuid) => tagged(out, UUID).extend_from_slice(uuid.as_bytes()),
        Value::DateTime(time) => {
            put_time(tagged(out, DATE_TIME), &time.to_utc());
            put_signed(out, time.offset().local_minus_utc().into());
        }
        Value::Date(time) => put_time(tagged(out, DATE), time),
        Value::Instant(time) => put_time(tagged(out, INSTANT), time),
        Value::Duration(duration) => {
            let (seconds, nanoseconds) = crate::duration_parts(duration);
            put_signed(tagged(out, DURATION), seconds);
            varint::put(out, nanoseconds.into());
        }
        Value::Vector(numbers) => {
            varint::put(tagged(out, VECTOR), numbers.len() as u64);
            out.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
        }
        Value::Array(array) => {
            let item_tag = match **array {
                Array::Bool(_) => FALSE,
                Array::Short(_) => SHORT,
                Array::Int(_) => INT,
                Array::Long(_) => LONG,
                Array::Double(_) => DOUBLE,
                Array::Char(_) => CHAR,
                Array::String(_) => STRING,
            };
            varint::put(tagged(tagged(out, ARRAY), item_tag), array.len() as u64);
            array.iter().try_for_each(|item| put_within(out, &item, inner()?))?;
        }
        Value::Geoshape(shape) if shape.nesting() > MAX_NESTING => return Err(too_deep()),
        Value::Geoshape(shape) => {
            out.push(GEOSHAPE);
            shape.write(&mut |part| match part {
                GeoPart::Count(count) => varint::put(out, count as u64),
                GeoPart::Number(number) => out.extend(number.to_be_bytes()),
            });
        }
        Value::List(items) => put_items(tagged(out, LIST), items.len(), items.iter(), inner()?)?,
        Value::BulkSet(items) => put_items(tagged(out, LIST), items.len(), items.iter(), inner()?)?,
        Value::Set(items) => put_items(tagged(out, SET), items.len(), items.iter(), inner()?)?,
        Value::Map(map) => {
            put_items(tagged(out, MAP), map.len(), map.iter().flat_map(|(key, value)| [key, value]), inner()?)?
        }
        _ => return Err(value.unstorable()),
    }
    Ok(())
}

fn take_within(input: &mut &[u8], levels: usize) -> Result<Value> {
    let item = |input: &mut &[u8]| take_within(input, levels.checked_sub(1).ok_or(DAMAGED)?);
    Ok(match take_array::<1>(input)?[0] {
        NULL => Value::Null,
        FALSE => Value::Bool(false),
        TRUE => Value::Bool(true),
        BYTE => Value::Byte(narrow(take_signed(input)?)?),
        SHORT => Value::Short(narrow(take_signed(input)?)?),
        INT => Value::Int(narrow(take_signed(input)?)?),
        LONG => Value::Long(take_signed(input)?),
        FLOAT => Value::Float(f32::from_be_bytes(take_array(input)?)),
        DOUBLE => Value::Double(f64::from_be_bytes(take_array(input)?)),
        BIG_INTEGER => take_big_integer(input)?.into(),
        BIG_DECIMAL => {
            let scale: i32 = narrow(take_signed(input)?)?;
            BigDecimal::new(take_big_integer(input)?, scale.into()).into()
        }
        CHAR => Value::Char(narrow(narrow::<_, u32>(varint::take(input)?)?)?),
        STRING => Value::String(take_string(input)?),
        BYTES => Value::Bytes(take_counted(input, 1)?.into()),
        UUID => Value::Uuid(Uuid::from_bytes(take_array(input)?)),
        DATE_TIME => {
            let time = take_time(input)?;
            Value::DateTime(time.with_timezone(&FixedOffset::east_opt(narrow(take_signed(input)?)?).ok_or(DAMAGED)?))
        }
        DATE => Value::Date(take_time(input)?),
        INSTANT => Value::Instant(take_time(input)?),
        DURATION => Value::Duration(TimeDelta::new(take_signed(input)?, narrow(varint::take(input)?)?).ok_or(DAMAGED)?),
        VECTOR => {
            Value::Vector(take_counted(input, 4)?.as_chunks().0.iter().copied().map(f32::from_be_bytes).collect())
        }
        ARRAY => Value::Array(Arc::new(match take_array::<1>(input)?[0] {
            FALSE => Array::Bool(take_items(input, |input| narrow(item(input)?))?),
            SHORT => Array::Short(take_items(input, |input| narrow(item(input)?))?),
            INT => Array::Int(take_items(input, |input| narrow(item(input)?))?),
            LONG => Array::Long(take_items(input, |input| narrow(item(input)?))?),
            DOUBLE => Array::Double(take_items(input, |input| narrow(item(input)?))?),
            CHAR => Array::Char(take_items(input, |input| narrow(item(input)?))?),
            STRING => Array::String(take_items(input, |input| narrow(item(input)?))?),
            _ => return Err(DAMAGED),
        })),
        GEOSHAPE => Geoshape::read(&mut StoredShape(input))?.into(),
        LIST => Value::List(Arc::new(take_items(input, item)?)),
        SET => Value::Set(Arc::new(take_items(input, item)?)),
        MAP => Value::Map(Arc::new(take_items(input, |input| Ok((item(input)?, item(input)?)))?)),
        _ => return Err(DAMAGED),
    })
}

#[inline]
fn tagged(out: &mut Vec<u8>, tag: u8) -> &mut Vec<u8> {
    out.push(tag);
    out
}

fn put_signed(out: &mut Vec<u8>, number: i64) {
    varint::put(out, (number << 1 ^ number >> 63) as u64);
}

#[inline]
fn take_signed(input: &mut &[u8]) -> Result<i64> {
    varint::take(input).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    varint::put(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// A count, and that many items of `width` bytes.
#[inline]
fn take_counted<'a>(input: &mut &'a [u8], width: usize) -> Result<&'a [u8]> {
    let count: usize = narrow(varint::take(input)?)?;
    input.split_off(..count.saturating_mul(width)).ok_or(DAMAGED)
}

#[inline]
fn take_array<const N: usize>(input: &mut &[u8]) -> Result<[u8; N]> {
    let (bytes, rest) = input.split_first_chunk().ok_or(DAMAGED)?;
    *input = rest;
    Ok(*bytes)
}

#[inline]
fn take_string(input: &mut &[u8]) -> Result<SmolStr> {
    str::from_utf8(take_counted(input, 1)?).map(SmolStr::new).map_err(|_| DAMAGED)
}

fn take_big_integer(input: &mut &[u8]) -> Result<BigInt> {
    take_counted(input, 1).map(BigInt::from_signed_bytes_be)
}

fn put_time(out: &mut Vec<u8>, time: &DateTime<Utc>) {
    put_signed(out, time.timestamp());
    varint::put(out, time.timestamp_subsec_nanos().into());
}

fn take_time(input: &mut &[u8]) -> Result<DateTime<Utc>> {
    DateTime::from_timestamp(take_signed(input)?, narrow(varint::take(input)?)?).ok_or(DAMAGED)
}

fn put_items<'a>(
    out: &mut Vec<u8>,
    count: usize,
    mut items: impl Iterator<Item = &'a Value>,
    levels: usize,
) -> Result<()> {
    varint::put(out, count as u64);
    items.try_for_each(|item| put_within(out, item, levels))
}

/// Collecting through `Result` reserves nothing, so a damaged count costs no memory.
fn take_items<T, C: FromIterator<T>>(input: &mut &[u8], item: impl Fn(&mut &[u8]) -> Result<T>) -> Result<C> {
    (0..varint::take(input)?).map(|_| item(input)).collect()
}

#[inline]
fn narrow<Wide, Narrow: TryFrom<Wide>>(wide: Wide) -> Result<Narrow> {
    Narrow::try_from(wide).map_err(|_| DAMAGED)
}

struct StoredShape<'a, 'b>(&'a mut &'b [u8]);

impl GeoSource for StoredShape<'_, '_> {
    type Error = CodecError;

    fn count(&mut self) -> Result<usize> {
        narrow(varint::take(self.0)?)
    }

    fn number(&mut self) -> Result<f64> {
        take_array(self.0).map(f64::from_be_bytes)
    }

    fn malformed(&self) -> CodecError {
        DAMAGED
    }
}
