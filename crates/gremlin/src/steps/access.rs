//! Finds candidates for `has()` tests through an index.
//!
//! An index only narrows: its candidates are put back in the order of a scan, and tested again. So it cannot change an
//! answer, whatever its keys lose.

use std::cmp::Ordering;
use std::sync::Arc;

use smol_str::SmolStr;
use yanus_graph::schema::Mapping;
use yanus_graph::{ByteRange, Found, LiveIndex, NameKind, ScanOrder, Transaction};
use yanus_graph_codec::layout::{ElementKind, Side};
use yanus_graph_codec::{KeyId, LabelId, T, Value, index_key};

use super::has::{Subject, Test};
use crate::Result;
use crate::predicate::{Predicate, TextTest};

/// Past this many combinations of values, an index's later keys are left to the tests.
const MOST_COMBINATIONS: usize = 65_536;

/// `order().by(key).limit(keep)` follows, so only the first `keep` by that key, and their ties, can matter.
#[derive(Clone)]
pub(crate) struct Top {
    pub(crate) key: SmolStr,
    pub(crate) order: ScanOrder,
    pub(crate) keep: usize,
    /// The keys that break ties. An element that lacks one is dropped.
    pub(crate) later_keys: Vec<SmolStr>,
}

/// What to read of one index.
pub(crate) struct Probe {
    pub(crate) index: Arc<LiveIndex>,
    pub(crate) reach: Reach,
    /// How much it narrows, to choose among indexes.
    merit: usize,
}

pub(crate) enum Reach {
    /// Values for all the index's keys.
    Exactly(Vec<Vec<u8>>),
    Spans(Vec<ByteRange>),
    /// The start of a span whose entries are ordered as [`Top`] asks by their first `depth` keys.
    First {
        span: ByteRange,
        depth: usize,
    },
}

/// Where indexes are looked for.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    All(ElementKind),
    EdgesOfVertex(LabelId, Side),
}

impl Reach {
    pub(crate) fn spans(&self) -> Vec<ByteRange> {
        match self {
            Self::Exactly(values) => values.iter().cloned().map(ByteRange::prefix).collect(),
            Self::Spans(spans) => spans.clone(),
            Self::First { span, .. } => vec![span.clone()],
        }
    }
}

/// The probes whose candidates together include every element that passes all the tests, if there are such.
pub(crate) async fn choose(
    txn: &mut Transaction,
    domain: Domain,
    tests: &[&Test],
    top: Option<&Top>,
) -> Result<Option<Vec<Probe>>> {
    if let Some(probe) = best_probe(txn, domain, tests, top).await? {
        return Ok(Some(vec![probe]));
    }
    'choices: for (position, choice) in tests.iter().enumerate() {
        let Subject::AnyOf(alternatives) = &choice.subject else { continue };
        let mut probes = Vec::new();
        for alternative in alternatives {
            let others = tests.iter().enumerate().filter(|&(other, _)| other != position).map(|(_, &test)| test);
            let together: Vec<&Test> = alternative.iter().chain(others).collect();
            let Some(probe) = best_probe(txn, domain, &together, None).await? else { continue 'choices };
            probes.push(probe);
        }
        return Ok(Some(probes));
    }
    Ok(None)
}

async fn best_probe(
    txn: &mut Transaction,
    domain: Domain,
    tests: &[&Test],
    top: Option<&Top>,
) -> Result<Option<Probe>> {
    let kind = if let Domain::All(kind) = domain { kind } else { ElementKind::Edge };
    let label_kind = if kind == ElementKind::Vertex { NameKind::VertexLabel } else { NameKind::EdgeLabel };
    let (mut label, mut constraints) = (None, Vec::new());
    for test in tests {
        match (&test.subject, test.alternatives()) {
            (Subject::Token(T::Label), Some([Value::String(name)])) => {
                label = txn.name_id(label_kind, name).await?.map(LabelId)
            }
            (Subject::Key(name), _) => {
                let key = txn.name_id(NameKind::Key, name).await?.map(KeyId);
                let is_single = kind == ElementKind::Edge || txn.is_single(name);
                constraints.extend(key.zip(test.predicate(txn)).map(|(key, predicate)| (key, predicate, is_single)));
            }
            _ => {}
        }
    }
    let ordered_by = match top {
        Some(top) => txn.name_id(NameKind::Key, &top.key).await?.map(KeyId),
        None => None,
    };
    let serves = |index: &&Arc<LiveIndex>| match domain {
        Domain::All(_) => {
            index.kind == kind && index.sides.is_empty() && index.label.is_none_or(|own| Some(own) == label)
        }
        Domain::EdgesOfVertex(label, side) => index.label == Some(label) && index.sides.contains(&side),
    };
    let usable = txn.live_indexes().iter().filter(|index| index.is_enabled()).filter(serves);
    let probes = usable.filter_map(|index| match index.mapping {
        Mapping::Scalar => probe(index, &constraints, ordered_by),
        Mapping::Text => text_probe(index, &constraints),
        Mapping::Vector(_) => None,
    });
    Ok(probes.max_by_key(|probe| probe.merit))
}

/// A key, a predicate that one of its values must meet, and whether it can have only one.
type Constraint<'a> = (KeyId, std::borrow::Cow<'a, Predicate>, bool);

/// Takes equalities for as many of the index's keys as have one, then a range or an order on the next.
fn probe(index: &Arc<LiveIndex>, constraints: &[Constraint<'_>], ordered_by: Option<KeyId>) -> Option<Probe> {
    let mut prefixes = vec![Vec::new()];
    let found = |reach, fixed: usize, extra: usize| {
        let merit = 8 * fixed + 2 * extra + usize::from(index.label.is_some());
        (fixed + extra > 0).then(|| Probe { index: index.clone(), reach, merit })
    };
    for (fixed, &key) in index.keys.iter().enumerate() {
        let own = || constraints.iter().filter(move |constraint| constraint.0 == key);
        let values = own().filter_map(|(_, predicate, _)| predicate.alternatives()).min_by_key(|values| values.len());
        if let Some(values) = values.filter(|values| fixed == 0 || values.len() * prefixes.len() <= MOST_COMBINATIONS) {
            // No element has a value that cannot be stored, so such a one finds nothing.
            let values: Vec<Vec<u8>> = values.iter().filter_map(encoded).collect();
            prefixes = prefixes
                .iter()
                .flat_map(|prefix| values.iter().map(move |value| [&prefix[..], value].concat()))
                .collect();
            continue;
        }
        // Separate tests may be met by separate values, unless there can be only one.
        let narrow = |a, (b, is_single): (Vec<ByteRange>, bool)| if is_single { intersection(a, b) } else { a };
        let mut ranges = own().filter_map(|(_, predicate, is_single)| Some((spans(predicate)?, *is_single)));
        let ranges = ranges.next().map(|(first, _)| ranges.fold(first, narrow));
        let (extra, ranges) = (usize::from(ranges.is_some()), ranges.unwrap_or_else(|| vec![ByteRange::all()]));
        return match (prefixes.as_slice(), ranges.as_slice()) {
            ([prefix], [range]) if ordered_by == Some(key) => {
                // The entries of elements that lack the key come first, and `order()` drops those elements.
                let past_null = ByteRange::prefix(encoded(&Value::Null)?).end?;
                let range = ByteRange { start: past_null.max(range.start.clone()), end: range.end.clone() };
                found(Reach::First { span: range.under(prefix), depth: fixed + 1 }, fixed, extra + 1)
            }
            _ => found(
                Reach::Spans(
                    prefixes.iter().flat_map(|prefix| ranges.iter().map(|range| range.under(prefix))).collect(),
                ),
                fixed,
                extra,
            ),
        };
    }
    found(Reach::Exactly(prefixes), index.keys.len(), if index.unique { 64 } else { 3 })
}

/// A text field's entries are ordered by token, so a predicate that the token must meet finds them.
fn text_probe(index: &Arc<LiveIndex>, constraints: &[Constraint<'_>]) -> Option<Probe> {
    let own = constraints.iter().filter(|constraint| constraint.0 == index.keys[0]);
    let spans = own.filter_map(|(_, predicate, _)| spans(&predicate.on_some_token()?)).next()?;
    Some(Probe { index: index.clone(), reach: Reach::Spans(spans), merit: 6 })
}

fn encoded(value: &Value) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    index_key::put(&mut key, value).ok().map(|_| key)
}

/// Spans that hold the key of every value for which the predicate holds, or `None` if it could be any.
pub(crate) fn spans(predicate: &Predicate) -> Option<Vec<ByteRange>> {
    match predicate {
        Predicate::Equal(_) | Predicate::Within(_) => {
            Some(predicate.alternatives()?.iter().filter_map(encoded).map(ByteRange::prefix).collect())
        }
        Predicate::Compare(bound, [side, _]) => {
            // A comparison holds only within the bound's kind of value, which is its key's first byte.
            let key = encoded(bound)?;
            let (kind, at) = (ByteRange::prefix(key[..1].to_vec()), ByteRange::prefix(key));
            Some(vec![if *side == Ordering::Less {
                ByteRange { end: at.end, ..kind }
            } else {
                ByteRange { start: at.start, ..kind }
            }])
        }
        Predicate::Text(TextTest::StartsWith, start @ Value::String(_)) => {
            let mut key = encoded(start)?;
            key.pop();
            Some(vec![ByteRange::prefix(key)])
        }
        Predicate::And(parts) => parts.iter().filter_map(spans).reduce(intersection),
        Predicate::Or(parts) => parts.iter().map(spans).collect::<Option<Vec<_>>>().map(|all| all.concat()),
        _ => None,
    }
}

fn intersection(a: Vec<ByteRange>, b: Vec<ByteRange>) -> Vec<ByteRange> {
    if a.len() * b.len() > MOST_COMBINATIONS {
        return if a.len() < b.len() { a } else { b };
    }
    a.iter().flat_map(|a| b.iter().map(|b| a.intersection(b))).filter(|both| !both.is_empty()).collect()
}

/// The hits before the run of ties in which the read stopped. Every element that ties with one of them is among them.
pub(crate) fn settled<T>(found: Found<T>, depth: usize) -> Result<Vec<T>> {
    let mut hits = found.hits;
    if let Some(cut_at) = found.cut_at {
        let mut rest = &cut_at[..];
        for _ in 0..depth {
            index_key::skip(&mut rest).map_err(yanus_graph::GraphError::from)?;
        }
        let tie = &cut_at[..cut_at.len() - rest.len()];
        hits.retain(|(position, _)| !position.starts_with(tie));
    }
    Ok(hits.into_iter().map(|(_, hit)| hit).collect())
}

/// For `explain()` and `profile()`.
pub(crate) fn describe(probes: &[Probe]) -> String {
    let how = |probe: &Probe| match probe.reach {
        Reach::Exactly(_) => "lookup",
        Reach::Spans(_) => "range",
        Reach::First { .. } => "order",
    };
    probes.iter().map(|probe| format!("index {} ({})", probe.index.name, how(probe))).collect::<Vec<_>>().join(" or ")
}
