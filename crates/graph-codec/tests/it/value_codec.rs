//! Stored values and ids come back as they were.

use chrono::TimeDelta;
use proptest::prelude::*;
use yanus_graph_codec::{Array, CodecError, Id, MAX_NESTING, Value, VertexNumber, value_codec};

use crate::arbitrary::{date_time, decimal, id, seeded, value};

fn stored(value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    value_codec::put(&mut out, value).unwrap();
    out
}

fn stored_id(id: &Id) -> Vec<u8> {
    let mut out = Vec::new();
    value_codec::put_id(&mut out, id);
    out
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::Null, |inner, _| Value::list([inner]))
}

#[test]
fn values_and_ids_keep_their_bytes() {
    let cases: [(Value, &[u8]); 12] = [
        (true.into(), b"\x02"),
        (100.into(), b"\x05\xC8"),
        ((-1i64).into(), b"\x06\x01"),
        (1.0.into(), b"\x08\x3F\xF0\0\0\0\0\0\0"),
        (decimal("-1.28"), b"\x0A\x04\x01\x80"),
        ("é".into(), b"\x0C\x02\xC3\xA9"),
        (date_time("1970-01-01T01:00:01+01:00"), b"\x0F\x02\0\xF9\x1C\x20"),
        (TimeDelta::seconds(-1).into(), b"\x12\x01\0"),
        (Value::Vector([1.0].into()), b"\x13\x01\x3F\x80\0\0"),
        (Array::Int(vec![1]).into(), b"\x14\x05\x01\x05\x02"),
        (Value::list([Value::set([false])]), b"\x16\x01\x17\x01\x01"),
        (Value::map([('a', Value::Null)]), b"\x18\x01\x0Ba\0"),
    ];
    for (value, bytes) in cases {
        assert_eq!(stored(&value), bytes, "{value}");
    }
    assert_eq!(
        [Id::Long(7), Id::Long(-1), "a".into()].map(|id| stored_id(&id)),
        [&b"\x19\x07"[..], b"\x06\x01", b"\x0C\x01a"]
    );
}

#[test]
fn what_cannot_be_stored_is_refused_and_leaves_nothing() {
    let cases = [
        (Value::list([Value::VertexRef(VertexNumber(1))]), "type Vertex cannot be stored"),
        (nested(MAX_NESTING + 1), "at most 64 levels"),
        (decimal("1e20000"), "at most 10000 digits"),
    ];
    for (value, cause) in cases {
        let mut out = vec![9];
        let error = value_codec::put(&mut out, &value).unwrap_err();
        assert!(matches!(&error, CodecError::Unstorable(text) if text.contains(cause)), "{error}");
        assert_eq!(out, [9]);
    }
    assert_eq!(value_codec::take(&mut &*stored(&nested(MAX_NESTING))), Ok(nested(MAX_NESTING)));
}

#[test]
fn damaged_lengths_and_depths_are_errors() {
    let huge = |tag: u8| [vec![tag], vec![0xFF; 9]].concat();
    let deep_shape = [vec![0x15], [8, 1].repeat(100_000)].concat();
    for bytes in [huge(0x0C), huge(0x13), huge(0x16), [0x16, 1].repeat(100_000), deep_shape] {
        assert!(matches!(value_codec::take(&mut &*bytes), Err(CodecError::Corrupt(_))));
        assert!(matches!(value_codec::skip(&mut &*bytes), Err(CodecError::Corrupt(_))));
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn values_round_trip_and_end_where_they_should(value in value()) {
        let bytes = [stored(&value), vec![9]].concat();
        let (mut taken, mut skipped) = (bytes.as_slice(), bytes.as_slice());
        let back = value_codec::take(&mut taken).unwrap();
        value_codec::skip(&mut skipped).unwrap();
        // The text also shows the order of sets and maps, which equality ignores.
        prop_assert_eq!((back.to_string(), back), (value.to_string(), value));
        prop_assert_eq!((taken, skipped), (&[9][..], &[9][..]));
    }

    #[test]
    fn ids_round_trip_and_none_begins_another(a in id(), b in id()) {
        prop_assert_eq!(stored_id(&a).starts_with(&stored_id(&b)), a == b);
        prop_assert_eq!(value_codec::take_id(&mut &*stored_id(&a)), Ok(a));
    }

    #[test]
    fn damage_gives_a_value_or_an_error(value in value(), place: prop::sample::Index, byte: u8) {
        let mut bytes = stored(&value);
        prop_assert!(value_codec::take(&mut &bytes[..place.index(bytes.len())]).is_err());
        *place.get_mut(&mut bytes) = byte;
        let (mut taken, mut skipped) = (bytes.as_slice(), bytes.as_slice());
        let _ = value_codec::take_id(&mut bytes.as_slice());
        let skip = value_codec::skip(&mut skipped);
        if value_codec::take(&mut taken).is_ok() {
            prop_assert_eq!((skip, skipped), (Ok(()), taken));
        }
    }
}
