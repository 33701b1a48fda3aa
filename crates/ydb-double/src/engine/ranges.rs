//! Derives from a `WHERE` the key ranges that must be read, and so the ranges that get locked.
//!
//! A condition becomes a union of regions, each one interval per key column. The regions may cover more than the
//! condition does, never less: rows are still filtered. A region narrows the read for as long as its leading
//! columns are single values, and for one column more.

use std::iter::zip;

use super::expr::Term;
use crate::limits;
use crate::store::{Key, KeyRange};
use crate::value::Value;
use crate::yql::Comparison;

/// Bounds the work of one `AND`.
const MAX_PAIRS: usize = 100 * limits::KEY_RANGES;

pub struct KeyRanges {
    /// Ascending and disjoint.
    pub ranges: Vec<KeyRange>,
    /// How many leading key columns have one value in all of them.
    pub fixed_columns: usize,
}

/// `key` lists the positions of the key columns in the rows that `filter` is bound to.
pub fn key_ranges(filter: &Term, key: &[usize]) -> KeyRanges {
    let regions = Extractor { key }.regions(filter);
    let is_fixed = |&column: &usize| {
        regions.iter().all(|region| region[column].is_point() && region[column] == regions[0][column])
    };
    KeyRanges {
        fixed_columns: (0..key.len()).take_while(is_fixed).count(),
        ranges: KeyRange::normalize(regions.iter().map(range_of).collect()),
    }
}

/// A place between the values of one column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut<'a> {
    Lowest,
    Beside(&'a Value, Side),
    Highest,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Below,
    Above,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Interval<'a>(Cut<'a>, Cut<'a>);

impl<'a> Interval<'a> {
    const ALL: Self = Self(Cut::Lowest, Cut::Highest);

    fn point(value: &'a Value) -> Self {
        Self(Cut::Beside(value, Side::Below), Cut::Beside(value, Side::Above))
    }

    fn is_point(&self) -> bool {
        matches!(self, Self(Cut::Beside(low, _), Cut::Beside(high, _)) if low == high)
    }

    fn intersection(self, other: Self) -> Option<Self> {
        Some(Self(self.0.max(other.0), self.1.min(other.1))).filter(|both| both.0 < both.1)
    }
}

type Region<'a> = Vec<Interval<'a>>;

struct Extractor<'k> {
    key: &'k [usize],
}

impl Extractor<'_> {
    fn regions<'a>(&self, term: &'a Term) -> Vec<Region<'a>> {
        match term {
            Term::Compare(comparison, left, right) => match (&**left, &**right) {
                (column, Term::Constant(value)) => self.compared(column, *comparison, value),
                (Term::Constant(value), column) => self.compared(column, comparison.mirrored(), value),
                _ => self.everything(),
            },
            Term::In(terms, tuples) if terms.iter().any(|term| self.key_column(term).is_some()) => {
                tuples.iter().map(|tuple| self.region(zip(terms, tuple.iter().map(Interval::point)))).collect()
            }
            Term::IsNull(column) => vec![self.region([(&**column, Interval::point(&Value::Null))])],
            Term::And(terms) => terms.iter().map(|term| self.regions(term)).reduce(both).unwrap_or(self.everything()),
            Term::Or(terms) => {
                let union = Vec::from_iter(terms.iter().flat_map(|term| self.regions(term)));
                if union.len() > limits::KEY_RANGES { self.everything() } else { union }
            }
            _ => self.everything(),
        }
    }

    fn compared<'a>(&self, column: &Term, comparison: Comparison, value: &'a Value) -> Vec<Region<'a>> {
        if self.key_column(column).is_none() {
            return self.everything();
        }
        let Interval(below, above) = Interval::point(value);
        let (from, to) = if comparison.equal { (below, above) } else { (above, below) };
        let interval = Interval(
            if comparison.less { Cut::Lowest } else { from },
            if comparison.greater { Cut::Highest } else { to },
        );
        Vec::from_iter((interval.0 < interval.1).then(|| self.region([(column, interval)])))
    }

    /// The region in which each of the terms that is a key column lies in its interval.
    fn region<'a, 't>(&self, bounds: impl IntoIterator<Item = (&'t Term, Interval<'a>)>) -> Region<'a> {
        let mut region = vec![Interval::ALL; self.key.len()];
        for (term, interval) in bounds {
            if let Some(column) = self.key_column(term) {
                region[column] = interval;
            }
        }
        region
    }

    fn everything<'a>(&self) -> Vec<Region<'a>> {
        vec![self.region([])]
    }

    fn key_column(&self, term: &Term) -> Option<usize> {
        self.key.iter().position(|column| matches!(term, Term::Column(position) if position == column))
    }
}

/// The intersection of two unions. If it is too large, the side that narrows the first column stands in for it.
fn both<'a>(left: Vec<Region<'a>>, right: Vec<Region<'a>>) -> Vec<Region<'a>> {
    if left.len() * right.len() <= MAX_PAIRS {
        let overlap =
            |a: &Region<'a>, b: &Region<'a>| zip(a, b).map(|(a, b)| a.intersection(*b)).collect::<Option<_>>();
        let overlaps = left.iter().flat_map(|a| right.iter().filter_map(|b| overlap(a, b)));
        let regions = Vec::from_iter(overlaps.take(limits::KEY_RANGES + 1));
        if regions.len() <= limits::KEY_RANGES {
            return regions;
        }
    }
    if left.iter().all(|region| region[0] != Interval::ALL) { left } else { right }
}

fn range_of(region: &Region) -> KeyRange {
    let mut prefix = Key::default();
    for interval in region {
        match interval.0 {
            Cut::Beside(value, _) if interval.is_point() => prefix = prefix.with(value),
            _ => return KeyRange { start: position(prefix.clone(), interval.0), end: position(prefix, interval.1) },
        }
    }
    KeyRange::prefix(prefix)
}

fn position(prefix: Key, cut: Cut) -> Key {
    match cut {
        Cut::Lowest => prefix,
        Cut::Beside(value, Side::Below) => prefix.with(value),
        Cut::Beside(value, Side::Above) => prefix.with(value).past(),
        Cut::Highest => prefix.past(),
    }
}
