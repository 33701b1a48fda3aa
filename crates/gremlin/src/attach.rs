//! Replaces the vertices and edges among a traversal's arguments by the graph's own, matched on id.

use std::borrow::Cow;

use foldhash::HashMap;
use yanus_graph::Transaction;
use yanus_graph_codec::{Id, Value};
use yanus_gremlin_lang::{Arg, Bytecode};

use crate::Result;
use crate::plan::check_nesting;

/// These steps use only an element's id.
const BY_ID: [&str; 3] = ["V", "E", "hasId"];

/// An element that the graph does not have is left as it is.
pub(crate) async fn attach<'a>(txn: &mut Transaction, bytecode: &'a Bytecode) -> Result<Cow<'a, Bytecode>> {
    let mut elements = Vec::new();
    collect(bytecode, 0, &mut elements)?;
    if elements.is_empty() {
        return Ok(Cow::Borrowed(bytecode));
    }
    let handles = Box::pin(find(txn, elements)).await?;
    let mut attached = bytecode.clone();
    replace(&mut attached, &handles);
    Ok(Cow::Owned(attached))
}

async fn find(txn: &mut Transaction, elements: Vec<&Value>) -> Result<HashMap<Value, Value>> {
    let (mut vertices, mut edges) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
    for element in elements {
        match element {
            Value::Vertex(vertex) => vertices.extend(Id::from_value(&vertex.id).map(|id| (element.clone(), id))),
            Value::Edge(edge) => edges.extend(Id::from_value(&edge.id).map(|id| (element.clone(), id))),
            _ => {}
        }
    }
    let found_vertices = txn.find_vertices(&vertices.1).await?.into_iter().map(|found| found.map(Value::VertexRef));
    let found_edges = txn.find_edges(&edges.1).await?.into_iter().map(|found| found.map(Value::EdgeRef));
    let pairs = vertices.0.into_iter().zip(found_vertices).chain(edges.0.into_iter().zip(found_edges));
    Ok(pairs.filter_map(|(element, handle)| Some((element, handle?))).collect())
}

fn collect<'a>(bytecode: &'a Bytecode, depth: usize, out: &mut Vec<&'a Value>) -> Result<()> {
    let calls = bytecode.sources.iter().chain(&bytecode.steps).filter(|call| !BY_ID.contains(&call.name.as_str()));
    calls.flat_map(|call| &call.args).try_for_each(|arg| collect_arg(arg, depth + 1, out))
}

fn collect_arg<'a>(arg: &'a Arg, depth: usize, out: &mut Vec<&'a Value>) -> Result<()> {
    check_nesting(depth)?;
    match arg {
        Arg::Value(value) => collect_value(value, depth, out),
        Arg::Traversal(child) => collect(child, depth, out),
        Arg::Predicate(predicate) => predicate.args.iter().try_for_each(|arg| collect_arg(arg, depth + 1, out)),
        Arg::Strategy(strategy) => strategy.settings.iter().try_for_each(|(_, arg)| collect_arg(arg, depth + 1, out)),
        Arg::Map(entries) => entries.iter().try_for_each(|(_, arg)| collect_arg(arg, depth + 1, out)),
    }
}

fn collect_value<'a>(value: &'a Value, depth: usize, out: &mut Vec<&'a Value>) -> Result<()> {
    check_nesting(depth)?;
    let mut visit = |item| collect_value(item, depth + 1, out);
    match value {
        Value::List(items) => items.iter().try_for_each(visit),
        Value::Set(items) => items.iter().try_for_each(visit),
        Value::Map(map) => map.iter().try_for_each(|(key, value)| visit(key).and_then(|()| visit(value))),
        Value::Vertex(_) | Value::Edge(_) => {
            out.push(value);
            Ok(())
        }
        _ => Ok(()),
    }
}

fn replace(bytecode: &mut Bytecode, handles: &HashMap<Value, Value>) {
    let calls =
        bytecode.sources.iter_mut().chain(&mut bytecode.steps).filter(|call| !BY_ID.contains(&call.name.as_str()));
    calls.flat_map(|call| &mut call.args).for_each(|arg| replace_arg(arg, handles));
}

fn replace_arg(arg: &mut Arg, handles: &HashMap<Value, Value>) {
    match arg {
        Arg::Value(value) => *value = replaced(value, handles),
        Arg::Traversal(child) => replace(child, handles),
        Arg::Predicate(predicate) => predicate.args.iter_mut().for_each(|arg| replace_arg(arg, handles)),
        Arg::Strategy(strategy) => strategy.settings.iter_mut().for_each(|(_, arg)| replace_arg(arg, handles)),
        Arg::Map(entries) => entries.iter_mut().for_each(|(_, arg)| replace_arg(arg, handles)),
    }
}

fn replaced(value: &Value, handles: &HashMap<Value, Value>) -> Value {
    let item = |item| replaced(item, handles);
    match value {
        Value::List(items) => Value::list(items.iter().map(item)),
        Value::Set(items) => Value::set(items.iter().map(item)),
        Value::Map(map) => Value::map(map.iter().map(|(key, value)| (item(key), item(value)))),
        Value::Vertex(_) | Value::Edge(_) => handles.get(value).unwrap_or(value).clone(),
        plain => plain.clone(),
    }
}
