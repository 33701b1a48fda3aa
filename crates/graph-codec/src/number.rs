//! Arithmetic across number types, as TinkerPop 3.8 has it.
//!
//! The result has the wider of the two types, and is floating if either is. One that overflows widens: byte, short,
//! int, long and then an error; float, double and then infinity. If an operand is null, the result is the first one.

use std::cmp::Ordering;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::{Value, compare};

/// About the most digits that a big number may have, and the furthest that its point may lie from them. Work on big
/// numbers grows with the square of this.
pub const MAX_DIGITS: u64 = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArithmeticError {
    #[error("long overflow")]
    Overflow,
    #[error("/ by zero")]
    DivisionByZero,
    #[error("{0} cannot be cast to Number")]
    NotANumber(&'static str),
    #[error("{0} cannot be compared with {1}")]
    Incomparable(&'static str, &'static str),
    #[error("a big number may have at most {MAX_DIGITS} digits, and an exponent no larger than that")]
    TooLarge,
}

type Result<T = Value> = std::result::Result<T, ArithmeticError>;

#[inline]
pub fn add(a: &Value, b: &Value) -> Result {
    match (a, b) {
        (Value::Long(a), Value::Long(b)) => a.checked_add(*b).map(Value::Long).ok_or(ArithmeticError::Overflow),
        (Value::Double(a), Value::Double(b)) => Ok(Value::Double(a + b)),
        _ => apply(Operation::Add, a, b),
    }
}

pub fn sub(a: &Value, b: &Value) -> Result {
    apply(Operation::Subtract, a, b)
}

pub fn mul(a: &Value, b: &Value) -> Result {
    apply(Operation::Multiply, a, b)
}

/// Integers divide towards zero.
pub fn div(a: &Value, b: &Value) -> Result {
    apply(Operation::Divide, a, b)
}

/// Of two numbers, in their common type, or of any two comparable values. Null and NaN lose to anything.
pub fn min(a: &Value, b: &Value) -> Result {
    extreme(a, b, Ordering::Less)
}

/// See [`min`].
pub fn max(a: &Value, b: &Value) -> Result {
    extreme(a, b, Ordering::Greater)
}

/// False only for a big number past [`MAX_DIGITS`].
pub fn within_limits(value: &Value) -> bool {
    let short_enough = |digits: &BigInt| digits.bits() <= MAX_DIGITS * 10 / 3;
    match value {
        Value::BigInteger(number) => short_enough(number),
        Value::BigDecimal(number) => {
            let (digits, scale) = number.as_bigint_and_scale();
            short_enough(&digits) && scale.unsigned_abs() <= MAX_DIGITS
        }
        _ => true,
    }
}

/// An integer of any width.
pub fn to_big_integer(value: &Value) -> Option<BigInt> {
    match value {
        Value::BigInteger(number) => Some(BigInt::clone(number)),
        _ => value.as_i64().map(BigInt::from),
    }
}

/// Any finite number. A float or double gives the shortest digits that identify it as a double.
pub fn to_big_decimal(value: &Value) -> Option<BigDecimal> {
    match value {
        Value::BigDecimal(number) => Some(BigDecimal::clone(number)),
        Value::Float(_) | Value::Double(_) => Value::Double(value.as_f64()?).to_string().parse().ok(),
        _ => to_big_integer(value).map(BigDecimal::from),
    }
}

/// As [`to_big_decimal`], but a float gives the digits that identify it as a float, as in TinkerPop's arithmetic.
pub fn to_shortest_decimal(value: &Value) -> Option<BigDecimal> {
    if let Value::Float(_) = value { value.to_string().parse().ok() } else { to_big_decimal(value) }
}

/// The total order of numbers.
///
/// Against a big number a double counts as its shortest digits, so that 0.1 equals the decimal 0.1. Within the range
/// of longs a whole double counts as exactly what it is. Both rise with the double, so the order stays transitive.
pub(crate) fn order(a: &Value, b: &Value) -> Ordering {
    if let (Some(a), Some(b)) = (a.as_i64(), b.as_i64()) {
        return a.cmp(&b);
    }
    let (x, y) = (nearest_double(a), nearest_double(b));
    if x.is_nan() || y.is_nan() {
        return x.is_nan().cmp(&y.is_nan());
    }
    x.total_cmp(&y).then_with(|| match (as_whole(a), as_whole(b)) {
        _ if is_binary_float(a) && is_binary_float(b) => Ordering::Equal,
        (Some(a), Some(b)) => a.cmp(&b),
        (whole_a, whole_b) => {
            let exact = |whole: Option<i128>, value| whole.map(BigDecimal::from).or_else(|| to_big_decimal(value));
            match (exact(whole_a, a), exact(whole_b, b)) {
                (Some(a), Some(b)) => a.cmp(&b),
                // An infinity lies beyond the big number that rounds to it.
                (a, b) if x > 0.0 => a.is_none().cmp(&b.is_none()),
                (a, b) => b.is_none().cmp(&a.is_none()),
            }
        }
    })
}

#[inline]
fn nearest_double(number: &Value) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

#[inline]
fn is_binary_float(value: &Value) -> bool {
    matches!(value, Value::Float(_) | Value::Double(_))
}

/// An integer that fits a long, or a whole float or double no further from zero than 2^63.
fn as_whole(value: &Value) -> Option<i128> {
    if !is_binary_float(value) {
        return value.as_i64().map(i128::from);
    }
    let number = nearest_double(value);
    (number.fract() == 0.0 && number.abs() <= i64::MAX as f64).then_some(number as i128)
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operation {
    fn on<N>(self, a: N, b: N) -> N
    where
        N: std::ops::Add<Output = N>
            + std::ops::Sub<Output = N>
            + std::ops::Mul<Output = N>
            + std::ops::Div<Output = N>,
    {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        }
    }
}

/// Two numbers in their common type.
enum Operands {
    Integers { a: i64, b: i64, bits: u32 },
    Floats(f32, f32),
    Doubles(f64, f64),
    BigIntegers(BigInt, BigInt),
    BigDecimals(BigDecimal, BigDecimal),
}

impl Operands {
    #[inline]
    fn promote(a: &Value, b: &Value) -> Result<Self> {
        let ((bits_a, floating_a), (bits_b, floating_b)) = (width(a)?, width(b)?);
        let (bits, floating) = (bits_a.max(bits_b), floating_a || floating_b);
        let doubles = || Self::Doubles(nearest_double(a), nearest_double(b));
        Ok(match (bits, floating) {
            (..=64, false) => Self::Integers { a: a.as_i64().unwrap_or(0), b: b.as_i64().unwrap_or(0), bits },
            (..=32, true) => Self::Floats(nearest_double(a) as f32, nearest_double(b) as f32),
            (..=64, true) => doubles(),
            _ if !within_limits(a) || !within_limits(b) => return Err(ArithmeticError::TooLarge),
            _ => match (to_big_integer(a), to_big_integer(b)) {
                (Some(a), Some(b)) => Self::BigIntegers(a, b),
                // No decimal is NaN or infinite.
                _ => to_shortest_decimal(a)
                    .zip(to_shortest_decimal(b))
                    .map_or_else(doubles, |(a, b)| Self::BigDecimals(a, b)),
            },
        })
    }
}

/// Its bits, and whether it is floating.
#[inline]
fn width(value: &Value) -> Result<(u32, bool)> {
    Ok(match value {
        Value::Byte(_) => (8, false),
        Value::Short(_) => (16, false),
        Value::Int(_) => (32, false),
        Value::Long(_) => (64, false),
        Value::BigInteger(_) => (128, false),
        Value::Float(_) => (32, true),
        Value::Double(_) => (64, true),
        Value::BigDecimal(_) => (128, true),
        _ => return Err(ArithmeticError::NotANumber(value.type_name())),
    })
}

fn apply(operation: Operation, a: &Value, b: &Value) -> Result {
    if a.is_null() || b.is_null() {
        return Ok(a.clone());
    }
    let dividing = operation == Operation::Divide;
    let result: Value = match Operands::promote(a, b)? {
        Operands::Integers { b: 0, .. } if dividing => return Err(ArithmeticError::DivisionByZero),
        Operands::BigIntegers(_, b) if dividing && b.is_zero() => return Err(ArithmeticError::DivisionByZero),
        Operands::BigDecimals(_, b) if dividing && b.is_zero() => return Err(ArithmeticError::DivisionByZero),
        Operands::Integers { a, b, bits } => return integer(operation.on(i128::from(a), i128::from(b)), bits),
        Operands::Floats(x, y) => match operation.on(x, y) {
            result if result.is_infinite() => operation.on(nearest_double(a), nearest_double(b)).into(),
            result => result.into(),
        },
        Operands::Doubles(a, b) => operation.on(a, b).into(),
        Operands::BigIntegers(a, b) => operation.on(a, b).into(),
        Operands::BigDecimals(a, b) => decimal(operation, a, b).into(),
    };
    if within_limits(&result) { Ok(result) } else { Err(ArithmeticError::TooLarge) }
}

/// The narrowest type of at least `bits` that holds `number`.
fn integer(number: i128, bits: u32) -> Result {
    let needed = 129 - (number ^ number >> 127).leading_zeros();
    Ok(match bits.max(needed) {
        ..=8 => Value::Byte(number as i8),
        9..=16 => Value::Short(number as i16),
        17..=32 => Value::Int(number as i32),
        33..=64 => Value::Long(number as i64),
        _ => return Err(ArithmeticError::Overflow),
    })
}

/// With the scale that Java gives the result.
fn decimal(operation: Operation, a: BigDecimal, b: BigDecimal) -> BigDecimal {
    let (scale_a, scale_b) = (a.fractional_digit_count(), b.fractional_digit_count());
    match operation {
        Operation::Add | Operation::Subtract => operation.on(a, b).with_scale(scale_a.max(scale_b)),
        Operation::Multiply => (a * b).with_scale(scale_a + scale_b),
        Operation::Divide => {
            let precision = a.digits().max(b.digits()) + 10;
            let (dividend, divisor) = (a.into_bigint_and_scale().0, b.into_bigint_and_scale().0);
            // Enough places for any quotient that ends, and for rounding one that does not.
            let places = divisor.bits() + precision + 1;
            let shifted = dividend * BigInt::from(10).pow(places as u32);
            let preferred_scale = scale_a - scale_b;
            let quotient = BigDecimal::new(&shifted / &divisor, preferred_scale + places as i64);
            if (shifted % divisor).is_zero() {
                let shortest = quotient.normalized().fractional_digit_count();
                return quotient.with_scale(if quotient.is_zero() {
                    preferred_scale
                } else {
                    shortest.max(preferred_scale)
                });
            }
            let significant = quotient.fractional_digit_count() - (quotient.digits() - precision) as i64;
            let rounded = quotient.with_scale_round(significant, RoundingMode::HalfUp);
            rounded.with_scale_round(significant.min(scale_a.max(scale_b).max(10)), RoundingMode::HalfUp)
        }
    }
}

fn extreme(a: &Value, b: &Value, wanted: Ordering) -> Result {
    if b.is_null() || (b.is_nan() && !a.is_null()) {
        return Ok(a.clone());
    }
    if a.is_null() || a.is_nan() {
        return Ok(b.clone());
    }
    let ordering = compare::compare(b, a).ok_or_else(|| ArithmeticError::Incomparable(a.type_name(), b.type_name()))?;
    let (winner, loser) = if ordering == wanted { (b, a) } else { (a, b) };
    if !a.is_number() || std::mem::discriminant(a) == std::mem::discriminant(b) {
        return Ok(winner.clone());
    }
    Ok(match Operands::promote(winner, loser)? {
        Operands::Integers { a, bits, .. } => return integer(a.into(), bits),
        Operands::Floats(winner, _) => winner.into(),
        Operands::Doubles(winner, _) => winner.into(),
        Operands::BigIntegers(winner, _) => winner.into(),
        Operands::BigDecimals(winner, _) => winner.into(),
    })
}
