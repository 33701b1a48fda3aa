//! TinkerPop's toy graphs, from their GraphSON files: a line for each vertex with its properties and edges.
//!
//! Loading and listing use the graph's own API, so that a fault in a step cannot hide behind the same fault here.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;
use yanus_graph::{Detail, EdgeScan, Graph, NewProperty, VertexScan};
use yanus_graph_codec::{Cardinality, Id, Value};

use super::notation::Elements;

pub async fn load(graph: &Graph, graphson: &str) -> Result<()> {
    let vertices = graphson.lines().map(serde_json::from_str).collect::<Result<Vec<Json>, _>>()?;
    let mut txn = graph.write().await?;
    let (mut numbers, mut edges) = (HashMap::new(), Vec::new());
    for vertex in &vertices {
        let label = vertex["label"].as_str().context("a vertex has no label")?;
        let number = txn.add_vertex(label, Some(id(&vertex["id"])?)).await?;
        numbers.insert(id(&vertex["id"])?, number);
        for (key, property) in grouped(&vertex["properties"]) {
            let (value, id, meta) = (value(&property["value"])?, Some(id(&property["id"])?), fields(property)?);
            txn.set_vertex_property(number, NewProperty { cardinality: Cardinality::List, key, value, id, meta })
                .await?;
        }
        for (label, edge) in grouped(&vertex["outE"]) {
            edges.push((id(&edge["id"])?, number, label, edge));
        }
    }
    // The order in which TinkerPop makes them.
    edges.sort_by(|a, b| a.0.cmp(&b.0));
    for (edge_id, from, label, edge) in edges {
        let to = *numbers.get(&id(&edge["inV"])?).context("an edge leads to no vertex")?;
        txn.add_edge(from, label, to, Some(edge_id), &fields(edge)?).await?;
    }
    Ok(txn.commit().await?)
}

pub async fn elements(graph: &Graph) -> Result<Elements> {
    let mut txn = graph.read().await?;
    let (mut vertices, mut edges) = (Vec::new(), Vec::new());
    let (mut vertex_scan, mut edge_scan) = (VertexScan::new(None), EdgeScan::default());
    while let Some(page) = txn.next_vertices(&mut vertex_scan).await? {
        vertices.extend(page.iter().copied().map(Value::VertexRef));
    }
    while let Some(page) = txn.next_edges(&mut edge_scan).await? {
        edges.extend(page.into_iter().map(Value::EdgeRef));
    }
    txn.detach(&mut vertices, Detail::WithProperties).await?;
    txn.detach(&mut edges, Detail::WithProperties).await?;
    Ok(Elements { vertices: Value::from(vertices).try_into()?, edges: Value::from(edges).try_into()? })
}

/// The items of an object of arrays, each with its array's name.
fn grouped(groups: &Json) -> Vec<(&str, &Json)> {
    let groups = groups.as_object().into_iter().flatten();
    groups.flat_map(|(name, items)| items.as_array().into_iter().flatten().map(|item| (name.as_str(), item))).collect()
}

fn fields(element: &Json) -> Result<Vec<(&str, Value)>> {
    let fields = element["properties"].as_object().into_iter().flatten();
    fields.map(|(key, field)| Ok((key.as_str(), value(field)?))).collect()
}

fn id(json: &Json) -> Result<Id> {
    Ok(value(json)?.try_into()?)
}

fn value(json: &Json) -> Result<Value> {
    let number = json["@value"].clone();
    Ok(match (json.as_str(), json["@type"].as_str()) {
        (Some(text), _) => text.into(),
        (_, Some("g:Int32")) => Value::Int(serde_json::from_value(number)?),
        (_, Some("g:Int64")) => Value::Long(serde_json::from_value(number)?),
        (_, Some("g:Double")) => Value::Double(serde_json::from_value(number)?),
        _ => bail!("no toy graph was known to hold a value like {json}"),
    })
}
