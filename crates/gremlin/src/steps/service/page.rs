//! `yanus.page`: one page of a vertex's edges.
//!
//! A cursor is the position of the last edge given, and a checksum over that and the query. The next page starts right
//! after that position, so it costs the same however far in it is, and no server has to remember anything.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use yanus_graph::{ByteRange, EdgeOrder, NameKind, ScanOrder};
use yanus_graph_codec::layout::{ElementKind, Side};
use yanus_graph_codec::{LabelId, VertexNumber};

use super::parameters::{Filter, Parameters, count, text};
use crate::exec::{keep_where, replace_values};
use crate::steps::access::spans;
use crate::steps::has::Subject;
use crate::steps::prelude::*;

const LARGEST_PAGE: usize = 100_000;

pub(super) fn add(plan: &mut Plan, parameters: &mut Parameters, compiler: &mut Compiler) -> Result<()> {
    let label = parameters.required("label", "a string", text)?;
    let side = parameters.choice("direction", &[("out", Side::Out), ("in", Side::In)])?;
    let side = side.ok_or_else(|| parameters.invalid("direction", "given, as out or in"))?;
    let in_range = |limit| count(limit).filter(|limit| (1..=LARGEST_PAGE).contains(limit));
    let limit = parameters.required("limit", &format!("a number from 1 to {LARGEST_PAGE}"), in_range)?;
    let key = parameters.optional("orderBy", "a key", text)?;
    let order = parameters.choice("order", &[("asc", ScanOrder::Ascending), ("desc", ScanOrder::Descending)])?;
    let order = order.unwrap_or(if key.is_some() { ScanOrder::Ascending } else { ScanOrder::Descending });
    let filter = parameters.filter(compiler.visibility(ElementKind::Edge)?, compiler)?;
    let cursor = parameters.optional("cursor", "a string", text)?;
    plan.push(Page { label, side, limit, key, order, filter, cursor });
    Ok(())
}

struct Page {
    label: String,
    side: Side,
    limit: usize,
    key: Option<String>,
    order: ScanOrder,
    filter: Filter,
    cursor: Option<String>,
}

impl Page {
    /// `None` if no edge can have the label.
    async fn edge_order(&self, run: &mut Run<'_>) -> Result<Option<EdgeOrder>> {
        let label = run.txn.name_id(NameKind::EdgeLabel, &self.label).await?.map(LabelId);
        let mut index = None;
        if let Some(name) = &self.key {
            let key = run.key_id(name).await?;
            let on_label =
                run.txn.live_indexes().iter().filter(|index| index.label == label && index.sides.contains(&self.side));
            let usable = on_label.filter(|index| index.is_enabled() && index.keys.first() == key.as_ref());
            index = Some(usable.min_by_key(|index| index.keys.len()).cloned().ok_or_else(|| {
                let side = if self.side == Side::Out { "out" } else { "in" };
                GremlinError::Invalid(format!(
                    "yanus.page needs a vertex-centric index by {name} on the {side} edges labelled {}",
                    self.label
                ))
            })?);
        }
        Ok(label.map(|label| EdgeOrder { label, side: self.side, index, order: self.order }))
    }

    /// The one span that holds all that the filter's tests on the ordering key allow.
    fn span(&self, run: &Run<'_>) -> ByteRange {
        let on_key = self
            .filter
            .tests
            .iter()
            .filter(|test| matches!(&test.subject, Subject::Key(key) if Some(key.as_str()) == self.key.as_deref()));
        let hull = |spans: Vec<ByteRange>| {
            spans
                .into_iter()
                .reduce(|a, b| ByteRange { start: a.start.min(b.start), end: a.end.zip(b.end).map(|(a, b)| a.max(b)) })
        };
        on_key
            .filter_map(|test| hull(spans(&*test.predicate(run.txn)?)?))
            .fold(ByteRange::all(), |all, own| all.intersection(&own))
    }

    fn checksum(&self, vertex: VertexNumber, by: &EdgeOrder, position: &[u8]) -> [u8; 8] {
        let keys: Vec<u32> = by.index.iter().flat_map(|index| &index.keys).map(|key| key.0).collect();
        let (side, descends) = (by.side as u8, by.order == ScanOrder::Descending);
        let keys = keys.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let query = format!("{} {} {side} {descends} {keys} {}\0", vertex.0, by.label.0, self.filter.text);
        xxhash_rust::xxh3::xxh3_64(&[query.as_bytes(), position].concat()).to_be_bytes()
    }

    fn position_in(&self, cursor: &str, vertex: VertexNumber, by: Option<&EdgeOrder>) -> Result<Vec<u8>> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).unwrap_or_default();
        let valid = bytes
            .split_last_chunk()
            .zip(by)
            .filter(|((position, checksum), by)| **checksum == self.checksum(vertex, by, position));
        let refusal =
            || GremlinError::Evaluation("the cursor is damaged, or belongs to another vertex or query".into());
        valid.map(|((position, _), _)| position.to_vec()).ok_or_else(refusal)
    }

    fn past(&self, span: &ByteRange, position: &[u8]) -> ByteRange {
        span.intersection(&ByteRange::all().beyond(&position.to_vec().into(), self.order))
    }

    async fn page(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        vertex: VertexNumber,
        by: Option<&EdgeOrder>,
    ) -> Result<Value> {
        let mut span = self.span(run);
        if let Some(cursor) = &self.cursor {
            span = self.past(&span, &self.position_in(cursor, vertex, by)?);
        }
        // One edge more than the page tells whether there is a next.
        let (mut edges, mut wanted) = (Vec::new(), self.limit + 1);
        while let Some(by) = by.filter(|_| edges.len() <= self.limit) {
            let Some(mut found) = run.txn.edges_in_order(&[vertex], by, &span, Some(wanted)).await?.pop() else {
                break;
            };
            run.worked(found.hits.len()).await?;
            let passed = self
                .filter
                .test(
                    run,
                    scope,
                    found.hits.iter().map(|&(_, (_, edge))| Value::EdgeRef(edge)).collect::<Vec<_>>().into_iter(),
                )
                .await?;
            keep_where(&mut found.hits, passed);
            edges.append(&mut found.hits);
            let Some(position) = found.cut_at else { break };
            (span, wanted) = (self.past(&span, &position), (wanted * 4).min(LARGEST_PAGE));
        }
        let last = edges.get(self.limit - 1).filter(|_| edges.len() > self.limit).zip(by);
        let cursor = last.map(|((position, _), by)| {
            BASE64_URL_SAFE_NO_PAD.encode([&position[..], &self.checksum(vertex, by, position)].concat())
        });
        let edges = edges.into_iter().take(self.limit).map(|(_, (_, edge))| Value::EdgeRef(edge));
        Ok(Value::map([("edges", Value::list(edges)), ("cursor", cursor.into())]))
    }
}

impl Step for Page {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.filter.plans()
    }
}

#[async_trait]
impl Transform for Page {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let (by, mut pages, mut held) = (self.edge_order(run).await?, Vec::new(), run.budget.hold());
        for row in batch.iter() {
            let Value::VertexRef(vertex) = row.value else {
                return Err(GremlinError::wrong_type("yanus.page", "a vertex", &row.value));
            };
            let page = self.page(run, scope, vertex, by.as_ref()).await?;
            held.add_values([&page])?;
            pages.push(Some(page));
        }
        replace_values(batch, pages, run.paths);
        Ok(())
    }
}
