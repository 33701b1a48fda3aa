//! Index keys sort as Gremlin orders their values.

use proptest::prelude::*;
use yanus_graph_codec::index_key::{self, Fidelity, MAX_LEN};
use yanus_graph_codec::{CodecError, T, Value, compare};

use crate::arbitrary::{crowd, date_time, decimal, seeded};

fn key(value: &Value) -> (Vec<u8>, Fidelity) {
    let mut out = Vec::new();
    let fidelity = index_key::put(&mut out, value).unwrap();
    (out, fidelity)
}

#[test]
fn keys_keep_their_bytes() {
    let cases: [(Value, &[u8]); 12] = [
        (Value::Null, b"\x10"),
        (true.into(), b"\x18\x01"),
        (1.into(), b"\x20\xBF\xF0\0\0\0\0\0\0\x80"),
        ((-1.0).into(), b"\x20\x40\x0F\xFF\xFF\xFF\xFF\xFF\xFF\x80"),
        (i64::MAX.into(), b"\x20\xC3\xE0\0\0\0\0\0\0\x7F\xFF\xFE"),
        (date_time("1970-01-01T00:00:01Z"), b"\x28\x80\0\0\0\0\0\0\x01\0\0\0\0\x80\0\0\0"),
        ("a\0".into(), b"\x30c\x02\0"),
        (Value::set([true, false]), b"\x40\x18\0\x18\x01\0"),
        (Value::list([""]), b"\x48\x30\0\0"),
        (Value::map([(true, Value::Null)]), b"\x50\x18\x01\x10\0"),
        ('a'.into(), b"\x58\0\0\0a"),
        (Value::Bytes([0, 127].into()), b"\x60\x82\xFF\xFF\0"),
    ];
    for (value, bytes) in cases {
        assert_eq!(key(&value), (bytes.to_vec(), Fidelity::Exact), "{value}");
    }
}

#[test]
fn only_long_values_and_fine_big_numbers_are_lossy() {
    for exact in [Value::from("a".repeat(255)), (i64::MIN + 1).into(), decimal("19.99"), f64::NAN.into()] {
        assert_eq!(key(&exact).1, Fidelity::Exact, "{exact}");
    }
    let deep = (0..300).fold(Value::Null, |inner, _| Value::list([inner]));
    for lossy in [Value::from("a".repeat(256)), decimal("0.1000000000000000001"), Value::list(0..100), deep] {
        assert_eq!(key(&lossy).1, Fidelity::Lossy, "{lossy}");
    }
}

#[test]
fn a_value_that_cannot_be_stored_has_no_key() {
    let mut out = vec![9];
    assert!(matches!(index_key::put(&mut out, &Value::list([T::Id])), Err(CodecError::Unstorable(_))));
    assert_eq!(out, [9]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn keys_sort_like_their_values(values in crowd()) {
        let keys: Vec<_> = values.iter().map(key).collect();
        for (a, (key_a, fidelity)) in values.iter().zip(&keys) {
            for (b, (key_b, _)) in values.iter().zip(&keys) {
                if key_a != key_b || *fidelity == Fidelity::Exact {
                    prop_assert_eq!(key_a.cmp(key_b), compare::order(a, b), "{:?} and {:?}", a, b);
                }
                prop_assert!(key_a == key_b || !key_a.starts_with(key_b), "{:?} and {:?}", a, b);
            }
        }
    }

    #[test]
    fn joined_keys_come_apart_again(values in crowd()) {
        let mut joined = Vec::new();
        for value in &values {
            index_key::put(&mut joined, value).unwrap();
        }
        let mut rest = joined.as_slice();
        for (alone, fidelity) in values.iter().map(key) {
            prop_assert!(alone.len() <= MAX_LEN);
            let after = rest.strip_prefix(alone.as_slice());
            prop_assert_eq!(index_key::skip(&mut rest), Ok(fidelity));
            prop_assert_eq!(Some(rest), after);
        }
    }

    #[test]
    fn garbage_is_skipped_or_refused(kind in 0..16u8, tail in prop::collection::vec(any::<u8>(), 0..20)) {
        let bytes = [vec![kind * 8], tail].concat();
        let mut rest = bytes.as_slice();
        prop_assert!(index_key::skip(&mut rest).is_err() || rest.len() < bytes.len());
    }
}
