//! Finds a vertex's edges through a vertex-centric index, where the steps after `outE()` or `inE()` need only some.

use yanus_graph::{EdgeOrder, ScanOrder, Transaction};
use yanus_graph_codec::layout::Side;
use yanus_graph_codec::{EdgeRef, LabelId, VertexNumber};

use super::access::{self, Domain, Probe, Reach, Top};
use super::has::Test;
use super::prelude::*;
use crate::exec::keep_where;

/// What the following steps ask of the edges. They still do all their work.
#[derive(Default)]
pub(crate) struct Wanted {
    pub(crate) tests: Vec<Test>,
    pub(crate) top: Option<Top>,
}

/// For each selection of edges in turn: its label and side, and the probes that find what is wanted of it.
pub(super) type Route = Vec<(LabelId, Side, Vec<Probe>)>;

/// Each edge with the time it was made.
type Edges = Vec<(u64, EdgeRef)>;

impl Wanted {
    /// `None` unless an index serves every selection.
    pub(super) async fn route(
        &self,
        txn: &mut Transaction,
        selections: &[(Side, Option<LabelId>)],
    ) -> Result<Option<Route>> {
        let (tests, mut route): (Vec<&Test>, _) = (self.tests.iter().collect(), Route::new());
        for &(side, label) in selections {
            let Some(label) = label else { return Ok(None) };
            let Some(probes) =
                access::choose(txn, Domain::EdgesOfVertex(label, side), &tests, self.top.as_ref()).await?
            else {
                return Ok(None);
            };
            route.push((label, side, probes));
        }
        Ok(Some(route).filter(|route| !route.is_empty()))
    }

    /// Gives each row the candidates among its vertex's edges, in the order in which its adjacency has them.
    pub(super) async fn expand(
        &self,
        run: &mut Run<'_>,
        route: &Route,
        rows: &[Traverser],
        vertices: &[VertexNumber],
    ) -> Result<Batch> {
        let (mut found, mut held) = (vec![Batch::new(); rows.len()], run.budget.hold());
        for (label, side, probes) in route {
            let mut edges = vec![Edges::new(); rows.len()];
            for probe in probes {
                let order = self.top.as_ref().map_or(ScanOrder::Ascending, |top| top.order);
                let by = EdgeOrder { label: *label, side: *side, index: Some(probe.index.clone()), order };
                self.probe(run, &by, &probe.reach, vertices, &mut edges).await?;
            }
            for ((row, mut edges), found) in rows.iter().zip(edges).zip(&mut found) {
                edges.sort_unstable_by_key(|(stamp, edge)| (*stamp, edge.number()));
                edges.dedup();
                held.add(edges.len() * size_of::<Traverser>())?;
                for (_, edge) in edges {
                    let mut at_edge = row.split(Value::EdgeRef(edge), run.paths);
                    at_edge.side = Some(*side);
                    found.push(at_edge);
                }
            }
        }
        Ok(found.concat())
    }

    async fn probe(
        &self,
        run: &mut Run<'_>,
        by: &EdgeOrder,
        reach: &Reach,
        vertices: &[VertexNumber],
        edges: &mut [Edges],
    ) -> Result<()> {
        let (Reach::First { span, depth }, Some(top)) = (reach, &self.top) else {
            for span in reach.spans() {
                let found = run.txn.edges_in_order(vertices, by, &span, None).await?;
                edges
                    .iter_mut()
                    .zip(found)
                    .for_each(|(edges, found)| edges.extend(found.hits.into_iter().map(|(_, edge)| edge)));
                run.worked(vertices.len()).await?;
            }
            return Ok(());
        };
        // Reads ever more for the vertices that have too few edges that pass the tests.
        let (mut pending, mut limit): (Vec<usize>, _) =
            ((0..vertices.len()).collect(), top.keep.saturating_add(1).saturating_mul(2));
        while !pending.is_empty() {
            let asked: Vec<_> = pending.iter().map(|&index| vertices[index]).collect();
            let mut unsure = Vec::new();
            for (&index, found) in pending.iter().zip(run.txn.edges_in_order(&asked, by, span, Some(limit)).await?) {
                unsure.extend(found.cut_at.is_some().then_some(index));
                edges[index] = access::settled(found, *depth)?;
            }
            let mut passing: Vec<_> = unsure
                .iter()
                .flat_map(|&index| edges[index].iter().map(move |&(_, edge)| (index, Value::EdgeRef(edge))))
                .collect();
            run.worked(passing.len()).await?;
            for test in &self.tests {
                let passed = test.passes(run, &passing.iter().map(|(_, edge)| edge).collect::<Vec<_>>()).await?;
                keep_where(&mut passing, passed);
            }
            let mut counts = vec![0; vertices.len()];
            passing.iter().for_each(|&(index, _)| counts[index] += 1);
            unsure.retain(|&index| counts[index] < top.keep);
            (pending, limit) = (unsure, limit.saturating_mul(4));
        }
        Ok(())
    }
}
