//! Lists, sets, maps and ranges.

use std::sync::Arc;

use yanus_graph_codec::Value;

use super::scanner::Scanner;
use super::{Parser, Result};
use crate::Arg;

/// The most items that all the ranges of a query may make, since a few bytes ask for any number.
const MAX_RANGE_ITEMS: usize = 1_000_001;

impl<'a> Parser<'a> {
    pub(super) fn set(&mut self) -> Result<Arg> {
        self.scanner.expect(b'{')?;
        let items = self.separated(b'}', Self::value)?;
        Ok(Arg::Value(Value::Set(Arc::new(items.into_iter().collect()))))
    }

    /// The two open alike; a colon after the first item makes a map.
    pub(super) fn list_or_map(&mut self) -> Result<Arg> {
        self.scanner.expect(b'[')?;
        if self.scanner.eat(b':') {
            self.scanner.expect(b']')?;
            return Ok(Arg::map(Vec::new()));
        }
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        self.separated(b']', |parser| {
            let first = parser.item_or_key()?;
            if entries.is_empty() && (!items.is_empty() || parser.scanner.peek() != Some(b':')) {
                items.push(first);
            } else {
                parser.scanner.expect(b':')?;
                entries.push((first, parser.argument("")?));
            }
            Ok(())
        })?;
        Ok(if entries.is_empty() { Arg::Value(Value::List(Arc::new(items))) } else { Arg::map(entries) })
    }

    /// A bare word before a colon is a string; in parentheses it is a constant or a parameter.
    fn item_or_key(&mut self) -> Result<Value> {
        if self.scanner.eat(b'(') {
            let key = self.value()?;
            self.scanner.expect(b')')?;
            return Ok(key);
        }
        let mut ahead = self.scanner;
        match ahead.word() {
            Some(word) if ahead.peek() == Some(b':') => {
                self.scanner = ahead;
                Ok(word.into())
            }
            _ => self.value(),
        }
    }

    pub(super) fn scalar_or_range(&mut self) -> Result<Value> {
        let start = self.scanner;
        let first = self.scalar()?;
        if !self.scanner.rest().starts_with("..") {
            return Ok(first);
        }
        self.scanner.advance(2);
        let items = match (first, self.scalar()?) {
            (Value::Int(first), Value::Int(last)) => {
                self.spend_on_range(start, first.abs_diff(last) as usize + 1)?;
                inclusive(first, last).into_iter().map(Value::Int).collect()
            }
            (Value::String(first), Value::String(last)) => self.string_range(start, &first, &last)?,
            _ => return Err(start.error("expected two ints or two strings as the ends of a range")),
        };
        Ok(Value::List(Arc::new(items)))
    }

    fn scalar(&mut self) -> Result<Value> {
        match self.scanner.peek() {
            Some(b'\'' | b'"') => self.scanner.string().map(Value::String),
            Some(b'0'..=b'9' | b'+' | b'-') => self.scanner.number(),
            _ => Err(self.scanner.expected("a number or a string")),
        }
    }

    fn string_range(&mut self, start: Scanner<'a>, first: &str, last: &str) -> Result<Vec<Value>> {
        let (mut prefix, mut other_prefix) = (first.chars(), last.chars());
        match (prefix.next_back(), other_prefix.next_back()) {
            (None, None) => Ok(Vec::new()),
            (Some(from), Some(to)) if prefix.as_str() == other_prefix.as_str() => {
                // A long string takes the room of several items.
                let weight = first.len().div_ceil(size_of::<Value>());
                self.spend_on_range(start, (u32::from(from).abs_diff(to.into()) as usize + 1) * weight)?;
                Ok(inclusive(from, to).into_iter().map(|end| format!("{}{end}", prefix.as_str()).into()).collect())
            }
            _ => Err(start.error("expected the ends of a range to differ only in their last character")),
        }
    }

    fn spend_on_range(&mut self, start: Scanner<'a>, items: usize) -> Result<()> {
        self.range_items += items;
        if self.range_items > MAX_RANGE_ITEMS {
            return Err(start.error("the ranges of a query may hold a million items at most"));
        }
        Ok(())
    }
}

/// From `first` to `last`, upwards or downwards.
fn inclusive<T: Ord>(first: T, last: T) -> Vec<T>
where
    std::ops::RangeInclusive<T>: DoubleEndedIterator<Item = T>,
{
    if first <= last { (first..=last).collect() } else { (last..=first).rev().collect() }
}
