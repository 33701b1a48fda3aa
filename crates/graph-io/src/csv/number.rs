//! Numbers as people and spreadsheets write them: with grouped digits, a decimal comma or an exponent.
//!
//! Errors finish a sentence that starts with the value.

use std::str::FromStr;

use bigdecimal::{BigDecimal, ToPrimitive};

/// The number that `text` spells, if that number is spelled no other way: not `007`, `+7` or `-0`.
pub fn plain_integer(text: &str) -> Option<i64> {
    let plain = text == "0" || matches!(text.strip_prefix('-').unwrap_or(text).as_bytes().first(), Some(b'1'..=b'9'));
    plain.then(|| text.parse().ok()).flatten()
}

const NOT_A_NUMBER: &str = "is not a number; correct it, leave the cell empty, or make the column a String";
/// More digits than any number of a supported type needs.
const MAX_DIGITS: usize = 64;

/// Remembers a file's decimal mark, so that `1.234` is never a fraction in one row and a thousand in the next.
#[derive(Default)]
pub struct Numbers {
    decimal_mark: Option<char>,
    /// Until the file shows its mark, `1.234` is a fraction in a float column and `1,234` whole in an integer column.
    pub presume_point: bool,
}

impl Numbers {
    pub fn integer<T: TryFrom<i64>>(&mut self, text: &str, name: &str) -> Result<T, String> {
        let out_of_range = || format!("does not fit the type {name}; give the column a wider type");
        let number = match text.parse::<i64>() {
            Ok(number) => number,
            Err(_) => {
                let plain = self.respell(text, false)?;
                // A float says cheaply whether the exact value is of a size worth working out.
                let size = plain.parse::<f64>().ok().filter(|size| !size.is_nan()).ok_or(NOT_A_NUMBER)?.abs();
                if size > u64::MAX as f64 || plain.len() > MAX_DIGITS {
                    return Err(out_of_range());
                }
                let exact = BigDecimal::from_str(&plain).map_err(|_| NOT_A_NUMBER)?;
                if size < 1.0 && exact.sign() == bigdecimal::num_bigint::Sign::NoSign {
                    0
                } else if size < 1.0 || !exact.is_integer() {
                    return Err("is not a whole number; round it, or make the column a Double".into());
                } else if exact.fractional_digit_count() < 0 && exact.digits() < 16 && size >= 1e11 {
                    return Err("looks rounded by a spreadsheet; write out all its digits".into());
                } else {
                    exact.to_i64().ok_or_else(out_of_range)?
                }
            }
        };
        T::try_from(number).map_err(|_| out_of_range())
    }

    pub fn float<T: FromStr + Copy + Into<f64>>(&mut self, text: &str, name: &str) -> Result<T, String> {
        let number: T = match text.parse() {
            Ok(number) if !text.contains('.') || self.decimal_mark == Some('.') => number,
            _ => self.respell(text, true)?.parse().map_err(|_| NOT_A_NUMBER)?,
        };
        if number.into().is_infinite() && text.contains(|digit: char| digit.is_ascii_digit()) {
            return Err(format!("does not fit the type {name}; give the column a wider type"));
        }
        Ok(number)
    }

    /// Drops grouping and makes the decimal mark a point.
    fn respell(&mut self, text: &str, is_float: bool) -> Result<String, String> {
        let text = text.replace('\u{2212}', "-");
        let (digits, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
        let (sign, digits) = digits.split_at(usize::from(digits.starts_with(['-', '+'])));
        let (whole, fraction) = match digits.rfind(['.', ',']) {
            None => (digits, None),
            Some(at) => {
                let mark = char::from(digits.as_bytes()[at]);
                let (before, after) = (&digits[..at], &digits[at + 1..]);
                let is_decimal = if before.contains(mark) {
                    false
                } else if exponent.is_empty() && !before.contains(is_group_mark) && ungroup(digits).is_some() {
                    match self.decimal_mark {
                        Some(known) => known == mark,
                        None if self.presume_point && is_float == (mark == '.') => is_float,
                        None => return Err(ambiguous(sign, before, after)),
                    }
                } else {
                    true
                };
                if is_decimal { (before, Some((mark, after))) } else { (digits, None) }
            }
        };
        let whole = if whole.contains(is_group_mark) { ungroup(whole).ok_or(NOT_A_NUMBER)? } else { whole.to_owned() };
        let Some((mark, fraction)) = fraction else { return Ok(format!("{sign}{whole}{exponent}")) };
        let plain = format!("{sign}{whole}.{fraction}{exponent}");
        plain.parse::<f64>().map_err(|_| NOT_A_NUMBER)?;
        match *self.decimal_mark.get_or_insert(mark) {
            known if known == mark => Ok(plain),
            known => {
                Err(format!("has the decimal mark '{mark}' and earlier numbers have '{known}'; use one throughout"))
            }
        }
    }
}

fn ambiguous(sign: &str, before: &str, after: &str) -> String {
    format!("could be a fraction or have grouped digits; write {sign}{before}{after}, or add a fourth decimal place")
}

fn is_group_mark(mark: char) -> bool {
    matches!(mark, '.' | ',' | '\'' | '\u{2019}') || mark.is_whitespace()
}

/// The digits alone, if they were in groups of three.
fn ungroup(text: &str) -> Option<String> {
    let mut groups = text.split(is_group_mark);
    let first = groups.next().filter(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    (first.is_some() && groups.all(|group| group.len() == 3)).then(|| text.replace(is_group_mark, ""))
}
