//! `V()` and `E()`.

use std::sync::Arc;

use yanus_graph::{EdgeScan, NameKind, VertexScan};
use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Id, LabelId, T, VertexNumber};

use super::has::{Subject, Test};
use super::prelude::*;
use crate::Rewrites;
use crate::exec::keep_where;

pub(crate) struct Scan {
    kind: ElementKind,
    among: Among,
    filters: Vec<Test>,
    /// Only a count follows, so one traverser with a bulk stands for all.
    pub(crate) counted: bool,
}

enum Among {
    All,
    Label(SmolStr),
    /// In the order given, repeats included.
    Ids(Vec<Id>),
    /// As a scan would meet them.
    IdSet(Vec<Id>),
}

impl Scan {
    pub(crate) fn compile(kind: ElementKind, call: Call<'_>) -> Result<Self> {
        // What cannot be an id finds nothing.
        let ids = call.flattened()?.iter().filter_map(id_of).collect();
        let among = if call.args.is_empty() { Among::All } else { Among::Ids(ids) };
        Ok(Self { kind, among, filters: Vec::new(), counted: false })
    }

    pub(crate) fn lists_all(&self) -> bool {
        matches!(self.among, Among::All | Among::Label(_))
    }

    pub(crate) fn add_filter(&mut self, test: Test, rewrites: Rewrites) {
        match (&self.among, &test.subject, test.alternatives()) {
            (Among::All, Subject::Token(T::Label), Some([Value::String(label)]))
                if self.kind == ElementKind::Vertex && rewrites.contains(Rewrites::LABEL_INDEX) =>
            {
                self.among = Among::Label(label.clone());
                return;
            }
            (_, Subject::Token(T::Id) | Subject::IdText, Some(values))
                if self.lists_all() && rewrites.contains(Rewrites::ID_LOOKUP) =>
            {
                if let Some(mut ids) = values.iter().map(Id::from_value).collect::<Option<Vec<_>>>() {
                    ids.extend(ids.iter().filter_map(Id::spelled).collect::<Vec<_>>());
                    if let Among::Label(label) = std::mem::replace(&mut self.among, Among::IdSet(ids)) {
                        self.filters.push(Test::label(label));
                    }
                }
            }
            _ => {}
        }
        self.filters.push(test);
    }

    async fn open(&self, run: &mut Run<'_>) -> Result<Cursor> {
        let ids = match &self.among {
            Among::All if self.kind == ElementKind::Edge => return Ok(Cursor::Edges(Box::default())),
            Among::All => return Ok(Cursor::Vertices(VertexScan::new(None), Arc::default(), 0)),
            Among::Label(label) => {
                let label = run.txn.name_id(NameKind::VertexLabel, label).await?.map(LabelId);
                return Ok(
                    label.map_or(Cursor::Found(None), |_| Cursor::Vertices(VertexScan::new(label), Arc::default(), 0))
                );
            }
            Among::Ids(ids) | Among::IdSet(ids) => ids,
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
            found.sort_by(yanus_graph_codec::compare::order);
            found.dedup();
        }
        Ok(Cursor::Found(Some(found)))
    }

    /// The elements among the next `chunk` or so that pass the filters, or `None` at the end.
    async fn next(&self, run: &mut Run<'_>, cursor: &mut Cursor, chunk: usize) -> Result<Option<Found>> {
        let mut values = match cursor {
            Cursor::Vertices(scan, page, offset) => {
                if *offset == page.len() {
                    let Some(next) = run.txn.next_vertices(scan).await? else { return Ok(None) };
                    (*page, *offset) = (next, 0);
                }
                let rest = &page[*offset..];
                let mut vertices = rest[..chunk.min(rest.len())].to_vec();
                *offset += vertices.len();
                run.worked(vertices.len()).await?;
                for test in &self.filters {
                    test.keep_vertices(run, &mut vertices).await?;
                }
                return Ok(Some(Found::Vertices(vertices)));
            }
            Cursor::Edges(scan) => match run.txn.next_edges(scan).await? {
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
        Ok(Some(Found::Values(values)))
    }
}

pub(crate) fn id_of(value: &Value) -> Option<Id> {
    match value {
        Value::Vertex(vertex) => Id::from_value(&vertex.id),
        Value::Edge(edge) => Id::from_value(&edge.id),
        id => Id::from_value(id),
    }
}

enum Cursor {
    /// The scan, its current page, and how much of that is done.
    Vertices(VertexScan, Arc<Vec<VertexNumber>>, usize),
    Edges(Box<EdgeScan>),
    Found(Option<Vec<Value>>),
}

/// Scanned vertices stay bare numbers until they are known to be needed.
enum Found {
    Vertices(Vec<VertexNumber>),
    Values(Vec<Value>),
}

impl Found {
    fn len(&self) -> usize {
        match self {
            Self::Vertices(vertices) => vertices.len(),
            Self::Values(values) => values.len(),
        }
    }

    fn spread(&self, row: &Traverser, run: &Run<'_>, out: &mut Batch) {
        match self {
            Self::Vertices(vertices) => {
                out.extend(vertices.iter().map(|&vertex| row.split(Value::VertexRef(vertex), run.paths)))
            }
            Self::Values(values) => out.extend(values.iter().map(|value| row.split(value.clone(), run.paths))),
        }
    }
}

impl Step for Scan {
    fn traits(&self) -> Traits {
        Traits::PER_TRAVERSER
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        let (rows, chunks) = (Batch::new().into_iter(), Vec::new());
        Runner::operator(Scanning {
            scan: self,
            rows,
            cursor: None,
            chunks,
            given: 0,
            chunk_size: 0,
            held: run.budget.hold(),
        })
    }
}

/// One scan serves a whole batch: what it finds is kept while another traverser waits for it.
struct Scanning<'p> {
    scan: &'p Scan,
    /// The first of these is being served.
    rows: std::vec::IntoIter<Traverser>,
    cursor: Option<Cursor>,
    chunks: Vec<Found>,
    /// How many of the chunks the first traverser has had.
    given: usize,
    chunk_size: usize,
    held: Held,
}

impl Scanning<'_> {
    async fn count(&self, run: &mut Run<'_>, batch: &mut Batch) -> Result<Batch> {
        let (mut cursor, mut count) = (self.scan.open(run).await?, 0);
        while let Some(found) = self.scan.next(run, &mut cursor, run.batch_size).await? {
            count += found.len() as u64;
        }
        let mut counted = std::mem::take(batch);
        counted.iter_mut().try_for_each(|row| row.multiply_bulk(count))?;
        counted.retain(|row| row.bulk > 0);
        Ok(counted)
    }

    /// Reads on, unless the current traverser has a chunk waiting or the scan is over.
    async fn refill(&mut self, run: &mut Run<'_>) -> Result<()> {
        let Some(cursor) = self.cursor.as_mut().filter(|_| self.given == self.chunks.len()) else { return Ok(()) };
        if self.rows.len() == 1 {
            self.chunks.clear();
            self.given = 0;
        }
        match self.scan.next(run, cursor, self.chunk_size).await? {
            Some(found) => {
                self.held.add(if self.rows.len() > 1 { found.len() * size_of::<Value>() } else { 0 })?;
                self.chunks.push(found);
            }
            None => self.cursor = None,
        }
        self.chunk_size = (self.chunk_size * 4).min(run.batch_size);
        Ok(())
    }
}

#[async_trait]
impl Operator for Scanning<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            if self.scan.counted {
                return Box::pin(self.count(run, batch)).await;
            }
            self.held.release();
            self.chunks.clear();
            (self.given, self.chunk_size) = (0, flow.want.min(run.batch_size));
            self.cursor = Some(self.scan.open(run).await?);
            self.rows = std::mem::take(batch).into_iter();
        }
        let mut out = Batch::new();
        while out.len() < flow.want
            && let Some(parent) = self.rows.as_slice().first().map(|row| row.parent)
        {
            if flow.is_wanted(parent) {
                self.refill(run).await?;
                if let Some(found) = self.chunks.get(self.given) {
                    run.budget.allows(size_of::<Traverser>() * (out.len() + found.len()))?;
                    found.spread(&self.rows.as_slice()[0], run, &mut out);
                    self.given += 1;
                    // A selective filter under a limit should not have to fill a batch first.
                    if flow.want < run.batch_size && !out.is_empty() && self.rows.len() == 1 && self.scan.lists_all() {
                        break;
                    }
                    continue;
                }
            }
            self.rows.next();
            self.given = 0;
        }
        Ok(out)
    }

    fn has_more(&self) -> bool {
        self.rows.len() > 0
    }
}
