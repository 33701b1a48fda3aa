//! Numbers, strings and dates.

use std::sync::Arc;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Num};
use smol_str::SmolStr;
use yanus_graph_codec::Value;

use super::Result;
use super::error::clipped;
use super::scanner::Scanner;

/// The most digits in a number, written or implied by an exponent. Work on big numbers grows with its square.
const MAX_DIGITS: usize = 10_000;

impl Scanner<'_> {
    pub fn number(&mut self) -> Result<Value> {
        let rest = self.rest();
        let length = number_length(rest.as_bytes());
        if length > MAX_DIGITS {
            return Err(self.error(format!("a number may have {MAX_DIGITS} digits at most")));
        }
        let written = &rest[..length];
        let value = number(written).map_err(|cause| self.error(format!("`{}` {cause}", clipped(written))))?;
        self.advance(length);
        Ok(value)
    }

    pub fn string(&mut self) -> Result<SmolStr> {
        let rest = self.rest();
        let Some(quote @ (b'\'' | b'"')) = self.peek() else { return Err(self.expected("a string")) };
        let mut unescaped = String::new();
        let mut from = 1;
        loop {
            let Some(run) = rest.as_bytes()[from..].iter().position(|&byte| byte == quote || byte == b'\\') else {
                return Err(self.error(format!("this string never ends: expected a closing {}", quote as char)));
            };
            let stop = from + run;
            if rest.as_bytes()[stop] == quote {
                self.advance(stop + 1);
                return Ok(if from == 1 { rest[1..stop].into() } else { (unescaped + &rest[from..stop]).into() });
            }
            let (character, length) = escape(&rest[stop..]).ok_or_else(|| {
                self.error_within(stop, r#"expected an escape such as \n, \', \" or \u00e9; a backslash is \\"#)
            })?;
            unescaped.push_str(&rest[from..stop]);
            unescaped.extend(character);
            from = stop + length;
        }
    }
}

/// Takes letters too, so that `12x` is refused whole. A dot belongs to a number only before a digit, unlike in `1..5`.
fn number_length(text: &[u8]) -> usize {
    let continues = |at: usize| match text[at] {
        b'.' => text.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => matches!(text[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (1..text.len()).find(|&at| !continues(at)).unwrap_or(text.len())
}

const NOT_A_NUMBER: &str = "is not a number";

fn number(written: &str) -> std::result::Result<Value, &'static str> {
    let digits = written.trim_start_matches(['+', '-']);
    let negative = written.starts_with('-');
    if let (false, Ok(int)) = (digits.len() > 1 && digits.starts_with('0'), written.parse()) {
        return Ok(Value::Int(int));
    }
    if digits == "Infinity" {
        return Ok(Value::Double(if negative { f64::NEG_INFINITY } else { f64::INFINITY }));
    }
    if !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return Err(NOT_A_NUMBER);
    }
    let digits = digits.to_ascii_lowercase().replace('_', "");
    match digits.strip_prefix("0x") {
        Some(hex) => integer(negative, hex, 16),
        None if digits.contains(['.', 'e', 'f', 'd', 'm']) => {
            decimal(&format!("{}{digits}", if negative { "-" } else { "" }))
        }
        None => integer(negative, &digits, if digits.starts_with('0') { 8 } else { 10 }),
    }
}

fn integer(negative: bool, text: &str, radix: u32) -> std::result::Result<Value, &'static str> {
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let magnitude = BigInt::from_str_radix(digits, radix).map_err(|_| NOT_A_NUMBER)?;
    let big = if negative { -magnitude } else { magnitude };
    let (int, long) = ((&big).try_into().map(Value::Int).ok(), (&big).try_into().map(Value::Long).ok());
    match suffix {
        "b" => big.try_into().map(Value::Byte).map_err(|_| "does not fit in a byte"),
        "s" => big.try_into().map(Value::Short).map_err(|_| "does not fit in a short"),
        "i" => int.ok_or("does not fit in an int"),
        "l" => long.ok_or("does not fit in a long"),
        "n" => Ok(Value::BigInteger(Arc::new(big))),
        "" => Ok(int.or(long).unwrap_or_else(|| Value::BigInteger(Arc::new(big)))),
        _ => Err(NOT_A_NUMBER),
    }
}

fn decimal(text: &str) -> std::result::Result<Value, &'static str> {
    if let Some(digits) = text.strip_suffix('m') {
        let big: BigDecimal = digits.parse().map_err(|_| NOT_A_NUMBER)?;
        if big.fractional_digit_count().unsigned_abs() > MAX_DIGITS as u64 {
            return Err("has too large an exponent");
        }
        return Ok(Value::BigDecimal(Arc::new(big)));
    }
    let parsed = match text.strip_suffix('f') {
        Some(digits) => digits.parse().map(Value::Float),
        None => text.strip_suffix('d').unwrap_or(text).parse().map(Value::Double),
    };
    parsed.map_err(|_| NOT_A_NUMBER)
}

/// The character and the length of the escape that starts `text`. An escaped line break stands for nothing.
fn escape(text: &str) -> Option<(Option<char>, usize)> {
    let character = match text.as_bytes()[1..] {
        [b'\n', ..] => return Some((None, 2)),
        [b'\r', b'\n', ..] => return Some((None, 3)),
        [b'u', ..] => {
            let (unit, length) = utf16_unit(text)?;
            if let Some(character) = char::from_u32(unit.into()) {
                return Some((Some(character), length));
            }
            let (low, low_length) = utf16_unit(&text[length..])?;
            return Some((Some(char::decode_utf16([unit, low]).next()?.ok()?), length + low_length));
        }
        [first @ b'0'..=b'7', ..] => {
            let most = if first <= b'3' { 3 } else { 2 };
            let count = text.bytes().skip(1).take(most).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            return Some((Some(u8::from_str_radix(&text[1..=count], 8).ok()?.into()), count + 1));
        }
        [b'b', ..] => '\u{8}',
        [b'f', ..] => '\u{c}',
        [b'n', ..] => '\n',
        [b'r', ..] => '\r',
        [b't', ..] => '\t',
        [itself @ (b'\'' | b'"' | b'\\' | b'$'), ..] => itself.into(),
        _ => return None,
    };
    Some((Some(character), 2))
}

fn utf16_unit(text: &str) -> Option<(u16, usize)> {
    let digits = text.strip_prefix("\\u")?.trim_start_matches('u');
    let hex = digits.get(..4).filter(|hex| !hex.starts_with('+'))?;
    Some((u16::from_str_radix(hex, 16).ok()?, text.len() - digits.len() + 4))
}
