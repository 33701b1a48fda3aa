//! Enforces what the schema asks of elements together: unique indexes, multiplicities and connections.
//!
//! An element claims each run of cells that it must have to itself. Claims are sorted, so that rivals within the load
//! meet, and the first of each is looked up in the graph. A claim's key is `row columns fingerprint file line`, and its
//! value is `row-length columns-length may-be-taken reason`.

use std::hash::BuildHasher;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use smol_str::SmolStr;
use yanus_graph_codec::layout::{ElementKind, decode_number};
use yanus_graph_codec::{CodecError, EdgeRef, LabelId, Value, compare, value_codec, varint};
use yanus_kv_spi::{ByteRange, Keys, Slice, Store};

use super::existing::Existing;
use super::faults::Faults;
use super::fence::Reserved;
use super::sorter::Sorter;
use super::{LARGEST_LOOKUP_BYTES, Load, Origin, Phase, Result};
use crate::index::{Entry, LiveIndex};
use crate::schema::{Rules, Scope, check_unlisted_connection};
use crate::{DEFAULT_VERTEX_LABEL, GraphError, Transaction};

const DAMAGED: CodecError = CodecError::Corrupt("a sorted claim");
/// A reason starts with this plus an index's place in the rules, or else with a [`Scope`].
const FIRST_INDEX: usize = Scope::ALL.len();

pub struct Claims<'a> {
    load: &'a Load,
    rules: &'a Arc<Rules>,
    sorter: Sorter,
    hasher: RandomState,
    pub faults: Faults,
}

struct Claim {
    row: Bytes,
    columns: Bytes,
    origin: Origin,
    may_be_taken: bool,
    reason: Reason,
}

enum Reason {
    Multiplicity(LabelId, Scope),
    /// With `lossy`, other values may have the same row.
    Unique {
        index: Arc<LiveIndex>,
        lossy: bool,
        values: Vec<Value>,
    },
}

impl<'a> Claims<'a> {
    pub fn new(load: &'a Load, rules: &'a Arc<Rules>) -> Self {
        let sorter = Sorter::new(load.share(8), &load.options.temp_dir);
        Self { load, rules, sorter, hasher: RandomState::default(), faults: Faults::default() }
    }

    /// Takes an entry of the index at `place` in the rules.
    pub fn entry(&mut self, origin: Origin, place: usize, row: &[u8], entry: &Entry) -> Result<()> {
        let Some(values) = &entry.claim else { return Ok(()) };
        let mut reason = Vec::new();
        [(FIRST_INDEX + place) as u64, entry.lossy.into()].into_iter().for_each(|part| varint::put(&mut reason, part));
        values.iter().try_for_each(|value| value_codec::put(&mut reason, value))?;
        // Keeps long strings that start alike from all having to be compared with each other.
        let strings =
            || values.iter().filter_map(|value| if let Value::String(text) = value { Some(text) } else { None });
        let fingerprint = if entry.lossy { self.hasher.hash_one(strings().collect::<Vec<_>>()) } else { 0 };
        self.push(origin, [row, &[]], fingerprint, true, &reason)
    }

    /// Takes an edge, with the labels of its ends.
    pub fn edge(&mut self, origin: Origin, edge: EdgeRef, [from, to]: [LabelId; 2], new: &Reserved) -> Result<()> {
        let (graph, label) = (&self.load.graph, edge.label());
        if graph.options.enforces_constraints()
            && !self.rules.lists_connection(label, from, to)
            && let Err(refusal) = check_unlisted_connection(&self.name(label), &self.name(from), &self.name(to))
        {
            self.faults.add(origin, || refusal.to_string());
        }
        let is_old = |vertex: u64| !new.vertices.contains(&vertex);
        for sole in self.rules.sole_edges(edge.out_vertex(), label, edge.in_vertex()) {
            let (mut row, mut reason) = (Vec::new(), vec![sole.scope as u8]);
            graph.layout.put_row_key(&mut row, ElementKind::Vertex, sole.vertex.0);
            varint::put(&mut reason, label.0.into());
            let may_be_taken =
                is_old(sole.vertex.0) && (!matches!(sole.scope, Scope::Between) || is_old(edge.in_vertex().0));
            self.push(origin, [&row, &sole.columns], 0, may_be_taken, &reason)?;
        }
        Ok(())
    }

    fn push(
        &mut self,
        origin: Origin,
        place: [&[u8]; 2],
        fingerprint: u64,
        may_be_taken: bool,
        reason: &[u8],
    ) -> Result<()> {
        let tail = [fingerprint, origin.file as u64, origin.line].map(u64::to_be_bytes);
        let mut head = Vec::new();
        [place[0].len(), place[1].len(), may_be_taken.into()]
            .into_iter()
            .for_each(|part| varint::put(&mut head, part as u64));
        self.sorter.push(&[place[0], place[1], tail.as_flattened()], &[&head, reason])
    }

    /// Fails if any element broke a rule.
    pub fn settle(mut self, existing: &Existing) -> Result<()> {
        let unused = Sorter::new(0, &self.load.options.temp_dir);
        let mut sorted = std::mem::replace(&mut self.sorter, unused).finish()?;
        let (mut done, total) = (0, sorted.count);
        // The claims that hold among those with the present row, columns and fingerprint.
        let (mut group, mut holders) = (Vec::new(), Vec::<Arc<Claim>>::new());
        let (mut unasked, mut unasked_bytes) = (Vec::new(), 0);
        while let Some((key, value)) = sorted.next()? {
            let (own_group, claim) = self.decode(key, value)?;
            if own_group != group {
                own_group.clone_into(&mut group);
                holders.clear();
            }
            if let Some(holder) = holders.iter().find(|holder| holder.reason.excludes(&claim.reason)) {
                let Origin { file, line } = holder.origin;
                self.fault(&claim, &format!("{} on line {line}", self.load.files[file]));
            } else {
                let claim = Arc::new(claim);
                if claim.may_be_taken && !existing.is_empty() {
                    unasked_bytes += size_of::<Claim>() + key.len() + value.len();
                    unasked.push(claim.clone());
                }
                holders.push(claim);
            }
            done += 1;
            if unasked_bytes > self.load.share(64).min(LARGEST_LOOKUP_BYTES) || done == total {
                self.load.runtime.block_on(self.ask_graph(existing, &std::mem::take(&mut unasked)))?;
                unasked_bytes = 0;
            }
            self.load.tick(Phase::Constraints, done, total)?;
        }
        self.faults.verdict(self.load)
    }

    fn decode<'k>(&self, key: &'k [u8], mut value: &[u8]) -> Result<(&'k [u8], Claim), CodecError> {
        let (rest, line) = key.split_last_chunk().ok_or(DAMAGED)?;
        let (group, file) = rest.split_last_chunk().ok_or(DAMAGED)?;
        let origin = Origin { file: u64::from_be_bytes(*file) as usize, line: u64::from_be_bytes(*line) };
        let mut next = || varint::take(&mut value).map(|part| part as usize);
        let (row_bytes, column_bytes, may_be_taken, tag, detail) = (next()?, next()?, next()? == 1, next()?, next()?);
        let reason = match Scope::ALL.get(tag) {
            Some(&scope) => Reason::Multiplicity(LabelId(detail as u32), scope),
            None => {
                let index = self.rules.indexes.get(tag - FIRST_INDEX).ok_or(DAMAGED)?.clone();
                let values = index.keys.iter().map(|_| value_codec::take(&mut value)).collect::<Result<_, _>>()?;
                Reason::Unique { index, lossy: detail == 1, values }
            }
        };
        let mut columns = Bytes::copy_from_slice(group.get(..row_bytes + column_bytes).ok_or(DAMAGED)?);
        Ok((group, Claim { row: columns.split_to(row_bytes), columns, origin, may_be_taken, reason }))
    }

    async fn ask_graph(&mut self, existing: &Existing, claims: &[Arc<Claim>]) -> Result<()> {
        let mut groups: HashMap<(Store, &Bytes), Vec<&Claim>> = HashMap::default();
        for claim in claims {
            let store = if matches!(claim.reason, Reason::Unique { .. }) { Store::Index } else { Store::Edges };
            groups.entry((store, &claim.columns)).or_default().push(claim);
        }
        let slice = |(&(store, columns), claims): (&(Store, &Bytes), &Vec<&Claim>)| {
            let rows = Keys::list(claims.iter().map(|claim| claim.row.clone()));
            Slice::new(store, rows, ByteRange::prefix(columns.clone()))
        };
        let cells = existing.live_cells(groups.iter().map(slice).collect()).await?;
        let rows: HashMap<_, _> = cells
            .chunk_by(|a, b| (a.slice, &a.key) == (b.slice, &b.key))
            .map(|row| ((row[0].slice, &row[0].key), row))
            .collect();
        for (slice, claim) in
            groups.values().enumerate().flat_map(|(slice, claims)| claims.iter().map(move |it| (slice, it)))
        {
            let Some(row) = rows.get(&(slice, &claim.row)) else { continue };
            if let Reason::Unique { index, lossy: true, values } = &claim.reason {
                let others = row.iter().map(|cell| decode_number(&cell.column)).collect::<Result<Vec<_>, _>>()?;
                let mut txn = Transaction::behind_fence(&self.load.graph, self.rules.clone()).await?;
                if !txn.any_has_values(index, &others, values).await? {
                    continue;
                }
            }
            self.fault(claim, "the graph");
        }
        Ok(())
    }

    fn fault(&mut self, claim: &Claim, rival: &str) {
        let refusal = match &claim.reason {
            Reason::Multiplicity(label, scope) => scope.refusal(&self.name(*label), self.rules.multiplicity(*label)),
            Reason::Unique { index, values, .. } => GraphError::not_unique(index, values),
        };
        self.faults.add(claim.origin, || format!("{refusal}; the other is in {rival}"));
    }

    /// The only label that can be unmade where labels are judged is the default one.
    fn name(&self, label: LabelId) -> SmolStr {
        self.load.graph.names.name(self.rules.name_borne_by(label.0)).unwrap_or(DEFAULT_VERTEX_LABEL.into())
    }
}

impl Reason {
    /// Whether two claims of one place cannot both hold.
    fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unique { lossy: true, values, .. }, Self::Unique { values: others, .. }) => {
                values.iter().zip(others).all(|(a, b)| compare::order(a, b).is_eq())
            }
            _ => true,
        }
    }
}
