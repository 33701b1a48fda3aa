//! Primary keys as byte strings that sort as their values do, so that every key condition is a plain byte range.
//!
//! ```text
//! NULL     00
//! number   01, 16 big-endian bytes with the sign flipped
//! string   01, its bytes with each 00 written as 00 FF, then 00 00
//! ```
//! No column starts with FF, so `prefix FF` lies just past every key that starts with those columns.

use std::ops::Bound;

use crate::value::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(Vec<u8>);

impl Key {
    /// A whole key, or its first columns.
    pub fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self(Vec::with_capacity(48)), Self::with)
    }

    /// The key with one more column.
    pub fn with(mut self, value: &Value) -> Self {
        let out = &mut self.0;
        out.push(u8::from(*value != Value::Null));
        match value {
            Value::Null | Value::Items(_) => {}
            Value::Number(number) => out.extend_from_slice(&(number ^ i128::MIN).to_be_bytes()),
            Value::Bytes(bytes) => {
                for &byte in &bytes[..] {
                    out.push(byte);
                    if byte == 0 {
                        out.push(0xFF);
                    }
                }
                out.extend_from_slice(&[0, 0]);
            }
        }
        self
    }

    /// The position just past every key that starts with this one.
    pub fn past(mut self) -> Self {
        self.0.push(0xFF);
        self
    }
}

/// The keys from `start` up to, and without, `end`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyRange {
    pub start: Key,
    pub end: Key,
}

impl KeyRange {
    pub fn all() -> Self {
        Self::prefix(Key::default())
    }

    pub fn prefix(start: Key) -> Self {
        Self { end: start.clone().past(), start }
    }

    pub fn bounds(&self) -> (Bound<&Key>, Bound<&Key>) {
        (Bound::Included(&self.start), Bound::Excluded(&self.end))
    }

    /// The same keys as ascending ranges that are neither empty nor overlapping.
    pub fn normalize(mut ranges: Vec<Self>) -> Vec<Self> {
        ranges.retain(|range| range.start < range.end);
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps && kept.end < next.end {
                kept.end = next.end.clone();
            }
            overlaps
        });
        ranges
    }
}
