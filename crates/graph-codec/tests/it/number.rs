//! Promotion and overflow.

use bigdecimal::num_bigint::BigInt;
use proptest::prelude::*;
use yanus_graph_codec::Value::{self, Byte, Double, Float, Int, Long, Null, Short};
use yanus_graph_codec::number::{ArithmeticError, add, div, max, min, mul, sub};

use crate::arbitrary::{decimal, number, seeded};

#[test]
fn results_take_the_wider_type_and_widen_on_overflow() {
    let cases = [
        (add(&Byte(1), &Byte(2)), Byte(3)),
        (add(&Byte(127), &Byte(1)), Short(128)),
        (sub(&Byte(-127), &Byte(1)), Byte(-128)),
        (div(&Byte(-128), &Byte(-1)), Short(128)),
        (mul(&Short(300), &Short(300)), Int(90_000)),
        (add(&Int(i32::MAX), &Byte(1)), Long(1 << 31)),
        (div(&Int(-7), &Long(2)), Long(-3)),
        (add(&Int(1), &Float(0.5)), Float(1.5)),
        (add(&Long(1), &Float(0.5)), Double(1.5)),
        (mul(&Float(f32::MAX), &Int(2)), Double(f64::from(f32::MAX) * 2.0)),
        (mul(&Double(f64::MAX), &Int(2)), Double(f64::INFINITY)),
        (add(&Long(i64::MAX), &BigInt::from(1).into()), Value::from(1u64 << 63)),
        (add(&decimal("1"), &Double(f64::NAN)), Double(f64::NAN)),
        (add(&Int(1), &Null), Int(1)),
        (add(&Null, &Int(1)), Null),
    ];
    for (result, expected) in cases {
        assert_eq!(result, Ok(expected));
    }
}

#[test]
fn decimals_get_the_scale_that_java_gives() {
    let cases = [
        (add(&decimal("1.50"), &Double(0.1)), "1.60"),
        (add(&BigInt::from(1).into(), &Double(2.0)), "3.0"),
        (mul(&decimal("1.0"), &decimal("2.50")), "2.500"),
        (div(&decimal("1"), &Int(8)), "0.125"),
        (div(&decimal("6.00"), &Int(2)), "3.00"),
        (div(&decimal("100"), &Int(1)), "100"),
        (div(&decimal("0.00"), &Int(3)), "0.00"),
        (div(&decimal("-2"), &Int(3)), "-0.6666666667"),
        (div(&decimal("100"), &Int(3)), "33.3333333333"),
    ];
    for (result, expected) in cases {
        assert_eq!(result, Ok(decimal(expected)));
    }
}

#[test]
fn what_has_no_result_is_an_error() {
    assert_eq!(add(&Long(i64::MAX), &Long(1)), Err(ArithmeticError::Overflow));
    assert_eq!(div(&Long(i64::MIN), &Int(-1)), Err(ArithmeticError::Overflow));
    assert_eq!(div(&Int(1), &Byte(0)), Err(ArithmeticError::DivisionByZero));
    assert_eq!(div(&Int(1), &decimal("0.0")), Err(ArithmeticError::DivisionByZero));
    assert_eq!(add(&Int(1), &"a".into()), Err(ArithmeticError::NotANumber("String")));
    assert_eq!(add(&Int(1), &decimal("1e2000000000")), Err(ArithmeticError::TooLarge));
    assert_eq!(mul(&decimal("1e9000"), &decimal("1e9000")), Err(ArithmeticError::TooLarge));
    assert_eq!(max(&Int(1), &"a".into()), Err(ArithmeticError::Incomparable("Integer", "String")));
}

#[test]
fn extremes_pass_over_null_and_nan() {
    assert_eq!(min(&Int(1), &Double(2.0)), Ok(Double(1.0)));
    assert_eq!(max(&Long(1), &Byte(2)), Ok(Long(2)));
    assert_eq!(max(&Double(f64::NAN), &Int(1)), Ok(Int(1)));
    assert_eq!(min(&Null, &Double(f64::NAN)), Ok(Double(f64::NAN)));
    assert_eq!(min(&"b".into(), &"a".into()), Ok("a".into()));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_two_numbers_give_a_number_or_an_error(a in number(), b in number()) {
        prop_assert_eq!(add(&a, &b), add(&b, &a));
        for operation in [add, sub, mul, div, min, max] {
            prop_assert!(operation(&a, &b).ok().is_none_or(|result| result.is_number()));
        }
    }
}
