//! Moving along edges: `out()`, `inE()`, `otherV()` and their kin.

use smallvec::SmallVec;
use yanus_graph::{Adjacency, NameKind, Transaction};
use yanus_graph_codec::layout::Side;
use yanus_graph_codec::{Direction, LabelId, VertexNumber};

use super::centric::{Route, Wanted};
use super::prelude::*;
use crate::plan::Lookahead;

/// Which edges of a vertex to follow.
#[derive(Clone)]
pub(crate) struct Hop {
    direction: Direction,
    labels: Option<Vec<SmolStr>>,
}

impl Hop {
    pub(crate) async fn selections(&self, txn: &mut Transaction) -> Result<SmallVec<[(Side, Option<LabelId>); 2]>> {
        let mut labels: SmallVec<[Option<LabelId>; 2]> = SmallVec::new();
        match &self.labels {
            None => labels.push(None),
            Some(names) => {
                for name in names {
                    labels.extend(txn.name_id(NameKind::EdgeLabel, name).await?.map(|id| Some(LabelId(id))));
                }
            }
        }
        Ok(sides(self.direction).iter().flat_map(|&side| labels.iter().map(move |&label| (side, label))).collect())
    }
}

fn sides(direction: Direction) -> &'static [Side] {
    match direction {
        Direction::Out => &[Side::Out],
        Direction::In => &[Side::In],
        Direction::Both => &Side::BOTH,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Vertex,
    Edge,
}

pub(crate) struct Expand {
    hop: Hop,
    target: Target,
    /// Only a count follows, so each traverser stays and its bulk grows by its degree.
    pub(crate) counted: bool,
    /// Present where a vertex-centric index could narrow the edges.
    pub(crate) wanted: Option<Box<Wanted>>,
}

impl Expand {
    pub(crate) fn compile(direction: Direction, target: Target, call: Call<'_>) -> Result<Self> {
        Ok(Self { hop: Hop { direction, labels: call.names()? }, target, counted: false, wanted: None })
    }

    pub(crate) fn gives_labelled_edges(&self) -> bool {
        self.target == Target::Edge && self.hop.labels.is_some()
    }

    async fn route(&self, txn: &mut Transaction) -> Result<Option<(&Wanted, Route)>> {
        let Some(wanted) = self.wanted.as_deref().filter(|_| !txn.live_indexes().is_empty()) else { return Ok(None) };
        let selections = self.hop.selections(txn).await?;
        Ok(Box::pin(wanted.route(txn, &selections)).await?.map(|route| (wanted, route)))
    }

    pub(crate) async fn describe(&self, txn: &mut Transaction) -> Result<Option<String>> {
        let each = |route: Route| route.iter().map(|(.., probes)| super::access::describe(probes)).collect::<Vec<_>>();
        Ok(self.route(txn).await?.map(|(_, route)| each(route).join(", then ")))
    }

    /// The vertex of each traverser. One at a vertex that the graph does not have is dropped.
    fn vertices(&self, batch: &mut Batch) -> Result<Vec<VertexNumber>> {
        let mut vertices = Vec::with_capacity(batch.len());
        for row in batch.iter() {
            match &row.value {
                Value::VertexRef(vertex) => vertices.push(*vertex),
                Value::Vertex(_) => {}
                other => {
                    let suffix = if self.target == Target::Edge { "E" } else { "" };
                    let step = format!("{}{suffix}", self.hop.direction.name().to_lowercase());
                    return Err(GremlinError::wrong_type(&step, "a vertex", other));
                }
            }
        }
        if vertices.len() < batch.len() {
            batch.retain(|row| matches!(row.value, Value::VertexRef(_)));
        }
        Ok(vertices)
    }
}

impl Step for Expand {
    fn traits(&self) -> Traits {
        Traits::PER_TRAVERSER
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        if self.counted {
            return Runner::Transform(self);
        }
        Runner::operator(Expanding { expand: self, rows: Batch::new(), cursors: Vec::new(), current: 0, offset: 0 })
    }

    fn reads(&self, lookahead: &mut Lookahead) {
        lookahead.hops.push(self.hop.clone());
    }
}

#[async_trait]
impl Transform for Expand {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let vertices = self.vertices(batch)?;
        let selections = self.hop.selections(run.txn).await?;
        let degrees = run.txn.degrees(&vertices, &selections).await?;
        // Taken, so that after an overflow the half-multiplied batch is not tried again.
        let mut counted = std::mem::take(batch);
        counted.iter_mut().zip(degrees).try_for_each(|(row, degree)| row.multiply_bulk(degree))?;
        counted.retain(|row| row.bulk > 0);
        *batch = counted;
        Ok(())
    }
}

struct Expanding<'p> {
    expand: &'p Expand,
    rows: Batch,
    /// The same number for each of the rows.
    cursors: Vec<Adjacency>,
    current: usize,
    /// How much of the current cursor's page is done.
    offset: usize,
}

#[async_trait]
impl Operator for Expanding<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            let vertices = self.expand.vertices(batch)?;
            if let Some((wanted, route)) = self.expand.route(run.txn).await? {
                return Box::pin(wanted.expand(run, &route, &std::mem::take(batch), &vertices)).await;
            }
            let selections = self.expand.hop.selections(run.txn).await?;
            self.cursors = run.txn.adjacency(&vertices, &selections).await?;
            (self.rows, self.current) = (std::mem::take(batch), 0);
        }
        let Some(per_row) = self.cursors.len().checked_div(self.rows.len()) else { return Ok(Batch::new()) };
        let mut expected = 0;
        for cursor in self.cursors[self.current..].iter().take(flow.want) {
            expected += cursor.links().len();
            if expected >= flow.want {
                break;
            }
        }
        let mut out = Batch::with_capacity(expected.min(flow.want));
        while out.len() < flow.want
            && let Some(cursor) = self.cursors.get_mut(self.current)
        {
            let row = &self.rows[self.current / per_row];
            if flow.is_wanted(row.parent) {
                let (vertex, side, rest) = (cursor.vertex(), cursor.side(), &cursor.links()[self.offset..]);
                let links = &rest[..rest.len().min(flow.want - out.len())];
                match self.expand.target {
                    Target::Vertex => {
                        out.extend(links.iter().map(|link| row.split(Value::VertexRef(link.other), run.paths)))
                    }
                    Target::Edge => out.extend(links.iter().map(|link| {
                        let mut at_edge = row.split(Value::EdgeRef(link.edge(vertex, side)), run.paths);
                        at_edge.side = Some(side);
                        at_edge
                    })),
                }
                self.offset += links.len();
                if links.len() < rest.len() {
                    break;
                }
                if cursor.has_more() {
                    run.budget.allows(size_of_val(out.as_slice()))?;
                    Box::pin(run.txn.turn_page(cursor)).await?;
                    self.offset = 0;
                    continue;
                }
            }
            (self.current, self.offset) = (self.current + 1, 0);
        }
        Ok(out)
    }

    fn has_more(&self) -> bool {
        self.current < self.cursors.len()
    }
}

/// The ends of an edge in one direction, or with `None` the end that the traverser did not come from.
pub(crate) struct EdgeEnds(Option<Direction>);

impl EdgeEnds {
    pub(crate) fn compile(direction: Option<Direction>, call: Call<'_>) -> Result<Self> {
        call.no_args().map(|()| Self(direction))
    }
}

impl Step for EdgeEnds {
    transform!(Traits::PER_TRAVERSER);
}

#[async_trait]
impl Transform for EdgeEnds {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let mut out = Batch::with_capacity(batch.len());
        for row in batch.iter() {
            let edge = match &row.value {
                Value::EdgeRef(edge) => edge,
                Value::Edge(_) => continue,
                other => {
                    let step = self.0.map_or("other".into(), |direction| direction.name().to_lowercase()) + "V";
                    return Err(GremlinError::wrong_type(&step, "an edge", other));
                }
            };
            let direction = match (self.0, row.side) {
                (Some(direction), _) => direction,
                (None, Some(Side::Out)) => Direction::In,
                (None, Some(Side::In)) => Direction::Out,
                (None, None) => {
                    return Err(GremlinError::Evaluation(
                        "otherV() needs an edge that was reached from a vertex".into(),
                    ));
                }
            };
            out.extend(sides(direction).iter().map(|&side| {
                let vertex = if side == Side::Out { edge.out_vertex() } else { edge.in_vertex() };
                let mut at_vertex = row.split(Value::VertexRef(vertex), run.paths);
                at_vertex.side = Some(side);
                at_vertex
            }));
        }
        *batch = out;
        Ok(())
    }
}
