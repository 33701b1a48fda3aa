//! Where `V()` and `E()` get their elements: by id, from an index, from the counts, or by a scan.

use std::sync::Arc;

use yanus_graph::{EdgeScan, NameKind, Transaction, VertexScan};
use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{EdgeNumber, Id, LabelId, T, VertexNumber, compare};

use super::access::{self, Domain, Probe, Reach, Top};
use super::has::{Subject, Test};
use super::prelude::*;
use crate::Rewrites;
use crate::exec::keep_where;

/// Under a limit, an index that has more candidates than this is left for a scan, which then meets some soon.
const MOST_CANDIDATES_UNDER_LIMIT: usize = 16_384;

pub(crate) struct Source {
    kind: ElementKind,
    among: Among,
    filters: Vec<Test>,
    pub(crate) top: Option<Top>,
    pub(crate) uses_indexes: bool,
}

enum Among {
    All,
    /// The test is the one that the label stands for.
    Label(SmolStr, Test),
    /// In the order given, repeats included.
    Ids(Vec<Id>),
    /// As a scan would meet them.
    IdSet(Vec<Id>),
}

pub(super) enum Cursor {
    /// The scan if it has more, its current page, and how much of that is done.
    Vertices(Option<VertexScan>, Arc<Vec<VertexNumber>>, usize),
    Edges(Box<EdgeScan>),
    Found(Option<Vec<Value>>),
}

/// Scanned vertices stay bare numbers until they are known to be needed.
pub(super) enum Chunk {
    Vertices(Vec<VertexNumber>),
    Values(Vec<Value>),
}

impl Chunk {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Vertices(vertices) => vertices.len(),
            Self::Values(values) => values.len(),
        }
    }
}

/// The elements that have these numbers.
pub(super) async fn elements(txn: &mut Transaction, kind: ElementKind, numbers: &[u64]) -> Result<Vec<Value>> {
    if kind == ElementKind::Vertex {
        return Ok(numbers.iter().map(|&number| Value::VertexRef(VertexNumber(number))).collect());
    }
    let (numbers, mut edges): (Vec<_>, _) = (numbers.iter().copied().map(EdgeNumber).collect(), Vec::new());
    txn.edge_records(&numbers, |_, record| edges.push(Value::EdgeRef(record.edge))).await?;
    Ok(edges)
}

impl Source {
    pub(super) fn new(kind: ElementKind, ids: Option<Vec<Id>>) -> Self {
        Self { kind, among: ids.map_or(Among::All, Among::Ids), filters: Vec::new(), top: None, uses_indexes: false }
    }

    pub(crate) fn lists_all(&self) -> bool {
        matches!(self.among, Among::All | Among::Label(..))
    }

    /// Whether the counts of labels tell how many elements it has.
    pub(crate) fn is_by_label(&self) -> bool {
        self.lists_all() && self.filters.iter().all(|test| matches!(test.subject, Subject::Token(T::Label)))
    }

    pub(super) fn add_filter(&mut self, test: Test, rewrites: Rewrites) {
        self.uses_indexes = rewrites.contains(Rewrites::PROPERTY_INDEX);
        match (&self.among, &test.subject, test.alternatives()) {
            (Among::All, Subject::Token(T::Label), Some([Value::String(label)]))
                if self.kind == ElementKind::Vertex && rewrites.contains(Rewrites::LABEL_INDEX) =>
            {
                self.among = Among::Label(label.clone(), test);
                return;
            }
            (_, Subject::Token(T::Id) | Subject::IdText, Some(values))
                if self.lists_all() && rewrites.contains(Rewrites::ID_LOOKUP) =>
            {
                if let Some(mut ids) = values.iter().map(Id::from_value).collect::<Option<Vec<_>>>() {
                    ids.extend(ids.iter().filter_map(Id::spelled).collect::<Vec<_>>());
                    if let Among::Label(_, label) = std::mem::replace(&mut self.among, Among::IdSet(ids)) {
                        self.filters.push(label);
                    }
                }
            }
            _ => {}
        }
        self.filters.push(test);
    }

    fn label_test(&self) -> Option<&Test> {
        if let Among::Label(_, test) = &self.among { Some(test) } else { None }
    }

    async fn probes(&self, txn: &mut Transaction) -> Result<Option<Vec<Probe>>> {
        if !(self.uses_indexes && self.lists_all()) || txn.live_indexes().is_empty() {
            return Ok(None);
        }
        let tests: Vec<&Test> = self.filters.iter().chain(self.label_test()).collect();
        let probes = Box::pin(access::choose(txn, Domain::All(self.kind), &tests, self.top.as_ref())).await?;
        // Sorting by a key of which a vertex has several values is an error, and reading only the first few would hide it.
        if let (ElementKind::Vertex, Some(top), Some([Probe { index, reach: Reach::First { .. }, .. }])) =
            (self.kind, &self.top, probes.as_deref())
            && (!top.later_keys.iter().all(|key| txn.is_single(key))
                || !txn.is_single(&top.key) && txn.has_several_values(index).await?)
        {
            return Box::pin(access::choose(txn, Domain::All(self.kind), &tests, None)).await;
        }
        Ok(probes)
    }

    pub(super) async fn describe(&self, txn: &mut Transaction) -> Result<String> {
        Ok(match (self.probes(txn).await?, &self.among) {
            (Some(probes), _) => access::describe(&probes),
            (None, Among::Ids(_) | Among::IdSet(_)) => "by id".into(),
            (None, Among::Label(label, _)) => format!("scan of the label {label}"),
            (None, Among::All) => "full scan".into(),
        })
    }

    /// `limited` says that a later step may need only the first few.
    pub(super) async fn open(&self, run: &mut Run<'_>, limited: bool) -> Result<Cursor> {
        let (Among::Ids(ids) | Among::IdSet(ids)) = &self.among else {
            return Box::pin(self.open_listing(run, limited)).await;
        };
        let mut found: Vec<Value> = match self.kind {
            ElementKind::Vertex => {
                run.txn.find_vertices(ids).await?.into_iter().flatten().map(Value::VertexRef).collect()
            }
            ElementKind::Edge => {
                Box::pin(run.txn.find_edges(ids)).await?.into_iter().flatten().map(Value::EdgeRef).collect()
            }
        };
        if matches!(self.among, Among::IdSet(_)) {
            found.sort_by(compare::order);
            found.dedup();
        }
        Ok(Cursor::Found(Some(found)))
    }

    async fn open_listing(&self, run: &mut Run<'_>, limited: bool) -> Result<Cursor> {
        let forced = run.txn.forces_indexes();
        if let Some(probes) = self.probes(run.txn).await? {
            let most = if limited && !forced { MOST_CANDIDATES_UNDER_LIMIT } else { usize::MAX };
            if let Some(numbers) = self.candidates(run, &probes, most).await? {
                return self.cursor_over(run, numbers, probes.iter().any(|probe| probe.index.label.is_none())).await;
            }
            run.note_access("scan, as the index has many matches and a limit follows");
        } else if forced {
            let elements = if self.kind == ElementKind::Vertex { "vertices" } else { "edges" };
            return Err(GremlinError::Invalid(format!(
                "no index serves this query on all {elements}, and query.force-index forbids a scan"
            )));
        }
        let label = match &self.among {
            _ if self.kind == ElementKind::Edge => return Ok(Cursor::Edges(Box::default())),
            Among::Label(label, _) => match run.txn.name_id(NameKind::VertexLabel, label).await? {
                None => return Ok(Cursor::Found(None)),
                label => label.map(LabelId),
            },
            _ => None,
        };
        Ok(Cursor::Vertices(Some(VertexScan::new(label)), Arc::default(), 0))
    }

    /// In ascending order, numbers that include those of all its elements, if ids or an index give at most `most`.
    pub(super) async fn few_candidates(&self, run: &mut Run<'_>, most: usize) -> Result<Option<Vec<u64>>> {
        let mut numbers = match (&self.among, self.probes(run.txn).await?) {
            (Among::IdSet(ids), _) if self.kind == ElementKind::Vertex => {
                Some(run.txn.find_vertices(ids).await?.into_iter().flatten().map(|vertex| vertex.0).collect())
            }
            (Among::IdSet(ids), _) => {
                Some(run.txn.find_edges(ids).await?.into_iter().flatten().map(|edge| edge.number().0).collect())
            }
            (_, Some(probes)) => self.candidates(run, &probes, most).await?.filter(|numbers| numbers.len() <= most),
            _ => None,
        };
        if let Some(numbers) = &mut numbers {
            numbers.sort_unstable();
            numbers.dedup();
        }
        Ok(numbers)
    }

    /// The numbers that the probes find, or `None` if there are more than `most`.
    async fn candidates(&self, run: &mut Run<'_>, probes: &[Probe], most: usize) -> Result<Option<Vec<u64>>> {
        // An entry takes about this much while it is read.
        let affordable = run.budget.remaining() / 128;
        let mut numbers = Vec::new();
        for probe @ Probe { index, reach, .. } in probes {
            match (reach, &self.top) {
                (Reach::First { span, depth }, Some(top)) => {
                    return self.best(run, probe, span, *depth, top).await.map(Some);
                }
                (Reach::Exactly(values), _) if let Some(found) = run.txn.index_lookup(index, values).await? => {
                    numbers.extend(found)
                }
                _ => {
                    let room = most.min(affordable).saturating_sub(numbers.len()).max(1);
                    let found =
                        run.txn.index_spans(index, &reach.spans(), yanus_graph::ScanOrder::Ascending, room).await?;
                    if found.cut_at.is_some() {
                        return if most < affordable { Ok(None) } else { run.budget.allows(usize::MAX).map(|()| None) };
                    }
                    numbers.extend(found.hits.into_iter().map(|(_, number)| number));
                }
            }
            run.worked(numbers.len()).await?;
        }
        Ok(Some(numbers))
    }

    /// Reads ever more of an ordered span, until enough of its elements pass the filters.
    async fn best(
        &self,
        run: &mut Run<'_>,
        probe: &Probe,
        span: &yanus_graph::ByteRange,
        depth: usize,
        top: &Top,
    ) -> Result<Vec<u64>> {
        let mut limit = top.keep.saturating_add(1).saturating_mul(2);
        loop {
            let found = run.txn.index_spans(&probe.index, std::slice::from_ref(span), top.order, limit).await?;
            run.budget.allows(found.hits.len() * 128)?;
            let (is_all, numbers) = (found.cut_at.is_none(), access::settled(found, depth)?);
            let mut passing = numbers.len();
            if !is_all && (!self.filters.is_empty() || self.label_test().is_some() || probe.index.keys.len() > depth) {
                let mut cursor = self.cursor_over(run, numbers.clone(), true).await?;
                passing = self.next(run, &mut cursor, usize::MAX).await?.map_or(0, |chunk| chunk.len());
            }
            if is_all || passing >= top.keep {
                return Ok(numbers);
            }
            limit = limit.saturating_mul(4);
        }
    }

    /// `any_label` says that the candidates may lack the label that a scan would have been confined to.
    async fn cursor_over(&self, run: &mut Run<'_>, mut numbers: Vec<u64>, any_label: bool) -> Result<Cursor> {
        numbers.sort_unstable();
        numbers.dedup();
        if self.kind == ElementKind::Edge {
            return Ok(Cursor::Found(Some(elements(run.txn, self.kind, &numbers).await?)));
        }
        let mut vertices: Vec<_> = numbers.into_iter().map(VertexNumber).collect();
        if let Some(test) = self.label_test().filter(|_| any_label) {
            test.keep_vertices(run, &mut vertices).await?;
        }
        Ok(Cursor::Vertices(None, Arc::new(vertices), 0))
    }

    /// The elements among the next `size` or so that pass the filters, or `None` at the end.
    pub(super) async fn next(&self, run: &mut Run<'_>, cursor: &mut Cursor, size: usize) -> Result<Option<Chunk>> {
        let mut values = match cursor {
            Cursor::Vertices(scan, page, offset) => {
                if *offset == page.len() {
                    let Some(scan) = scan else { return Ok(None) };
                    let Some(next) = Box::pin(run.txn.next_vertices(scan)).await? else { return Ok(None) };
                    (*page, *offset) = (next, 0);
                }
                let rest = &page[*offset..];
                let mut vertices = rest[..size.min(rest.len())].to_vec();
                *offset += vertices.len();
                run.worked(vertices.len()).await?;
                for test in &self.filters {
                    test.keep_vertices(run, &mut vertices).await?;
                }
                return Ok(Some(Chunk::Vertices(vertices)));
            }
            Cursor::Edges(scan) => match Box::pin(run.txn.next_edges(scan)).await? {
                Some(edges) => edges.into_iter().map(Value::EdgeRef).collect(),
                None => return Ok(None),
            },
            Cursor::Found(found) => match found.take() {
                Some(found) => found,
                None => return Ok(None),
            },
        };
        run.worked(values.len()).await?;
        for test in &self.filters {
            let passed = test.passes(run, &values.iter().collect::<Vec<_>>()).await?;
            keep_where(&mut values, passed);
        }
        Ok(Some(Chunk::Values(values)))
    }

    /// How many of its elements each label has, where [`Self::is_by_label`].
    pub(super) async fn counts(&self, txn: &mut Transaction) -> Result<Vec<(Value, u64)>> {
        let mut counts = Vec::new();
        for (label, count) in txn.counts(self.kind).await? {
            counts.push((Value::String(txn.name(label.0).await?), count));
        }
        counts.retain(|(label, _)| self.filters.iter().chain(self.label_test()).all(|test| test.holds(label)));
        Ok(counts)
    }

    /// The number of its elements, where the cache has that ready.
    pub(super) async fn cached_count(&self, txn: &mut Transaction) -> Result<Option<u64>> {
        Ok(match &self.among {
            _ if self.kind == ElementKind::Edge || !self.filters.is_empty() => None,
            Among::Label(label, _) => txn
                .name_id(NameKind::VertexLabel, label)
                .await?
                .and_then(|label| txn.cached_count(Some(LabelId(label)))),
            _ => txn.cached_count(None),
        })
    }
}
