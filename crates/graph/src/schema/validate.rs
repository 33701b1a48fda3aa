//! Checks that what is already in a graph fits the keys and labels that are being declared.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use yanus_graph_codec::layout::{Fields, StoredProperty};
use yanus_graph_codec::{Cardinality, EdgeRef, KeyId, LabelId, Value};
use yanus_kv_spi::{self as kv, Access};

use super::{Multiplicity, PropertyKey, Rules};
use crate::{EdgeScan, Graph, GraphError, Result, Transaction, VertexScan};

const BATCH: usize = 4096;

/// Scans within the transaction that changes the schema, so no write can slip in between. Nothing is read unless a
/// name that is newly declared is in use.
pub(super) async fn validate(
    graph: &Graph,
    txn: kv::Transaction,
    before: &Rules,
    after: &Arc<Rules>,
) -> Result<kv::Transaction> {
    let is_news = |id: u32| !before.declares(id) && graph.names.is_used(id);
    let keys: HashMap<KeyId, &PropertyKey> =
        after.keys.iter().filter(|(id, _)| is_news(id.0)).map(|(&id, key)| (id, key)).collect();
    let limited = after.labels.iter().filter(|(id, label)| is_news(id.0) && label.multiplicity != Multiplicity::Multi);
    let labels: HashMap<LabelId, Multiplicity> = limited.map(|(&id, label)| (id, label.multiplicity)).collect();
    if keys.is_empty() && labels.is_empty() {
        return Ok(txn);
    }
    let mut txn = Transaction::new(graph.clone(), txn, Access::Serializable, after.clone());
    let mut scan = VertexScan::new(None);
    while !keys.is_empty()
        && let Some(page) = txn.next_vertices(&mut scan).await?
    {
        for vertices in page.chunks(BATCH) {
            let mut fault = None;
            txn.vertex_properties(vertices, None, |_, properties| {
                fault = fault.take().or_else(|| misfit(&keys, properties))
            })
            .await?;
            fault.map_or(Ok(()), |fault| Err(GraphError::Schema(fault)))?;
        }
    }

    let (mut scan, mut taken) = (EdgeScan::default(), HashSet::default());
    while let Some(edges) = txn.next_edges(&mut scan).await? {
        let excess = |edge: &&EdgeRef| {
            labels.get(&edge.label()).is_some_and(|&multiplicity| !claim(&mut taken, edge, multiplicity))
        };
        if let Some(edge) = edges.iter().find(excess) {
            let (label, multiplicity) = (txn.name(edge.label().0).await?, labels[&edge.label()]);
            return Err(GraphError::Schema(format!(
                "the edges labelled {label} do not fit the multiplicity {multiplicity:?}"
            )));
        }
        if !keys.is_empty() {
            let (numbers, mut fault): (Vec<_>, _) = (edges.iter().map(EdgeRef::number).collect(), None);
            txn.edge_records(&numbers, |_, record| {
                fault = fault.take().or_else(|| misfit_field(&keys, &record.fields))
            })
            .await?;
            fault.map_or(Ok(()), |fault| Err(GraphError::Schema(fault)))?;
        }
    }
    Ok(txn.into_store())
}

/// Takes the places that an edge needs for itself, or returns false if another has one.
fn claim(taken: &mut HashSet<(LabelId, Option<u64>, Option<u64>)>, edge: &EdgeRef, multiplicity: Multiplicity) -> bool {
    let (from, to) = (Some(edge.out_vertex().0), Some(edge.in_vertex().0));
    let places = [
        (multiplicity == Multiplicity::Simple, from, to),
        (multiplicity.one_out(), from, None),
        (multiplicity.one_in(), None, to),
    ];
    places.into_iter().all(|(needed, from, to)| !needed || taken.insert((edge.label(), from, to)))
}

fn misfit(keys: &HashMap<KeyId, &PropertyKey>, properties: &[StoredProperty]) -> Option<String> {
    properties.chunk_by(|a, b| a.key == b.key).find_map(|values| {
        let meta = values.iter().find_map(|property| misfit_field(keys, &property.fields));
        meta.or_else(|| {
            let key = keys.get(&values[0].key)?;
            let allowed = match key.cardinality {
                Cardinality::Single => 1,
                Cardinality::Set => values.iter().map(|property| &property.value).collect::<HashSet<_>>().len(),
                Cardinality::List => values.len(),
            };
            let too_many = || {
                format!(
                    "a vertex has more values of {} than the cardinality {} allows",
                    key.name,
                    key.cardinality.name()
                )
            };
            (values.len() > allowed)
                .then(too_many)
                .or_else(|| values.iter().find_map(|property| misfit_value(key, &property.value)))
        })
    })
}

fn misfit_field(keys: &HashMap<KeyId, &PropertyKey>, fields: &Fields) -> Option<String> {
    fields.iter().find_map(|(key, value)| misfit_value(keys.get(key)?, value))
}

fn misfit_value(key: &PropertyKey, value: &Value) -> Option<String> {
    let (name, found, data_type) = (&key.name, value.type_name(), key.data_type);
    (!data_type.admits(value))
        .then(|| format!("the key {name} already has the {found} {value}, which is no {data_type:?}"))
}
