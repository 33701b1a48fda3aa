//! The suite's notation for values, such as `d[1].l`, `v[marko].id` and `m[{"a": "l[x,y]"}]`.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value as Json;
use yanus_graph_codec::{Edge, Path, Value, Vertex};
use yanus_gremlin_lang::{Arg, Parameters, parse};

/// A graph's elements with their properties. The notation names a vertex by its `name`.
#[derive(Default)]
pub struct Elements {
    pub vertices: Vec<Vertex>,
    pub edges: Vec<Edge>,
}

impl Elements {
    /// Whether a value in the notation may refer to an element.
    pub fn are_needed_for(notation: &str) -> bool {
        ["v[", "e[", "vp["].iter().any(|mark| notation.contains(mark))
    }

    /// Text that is in no known form is a string.
    pub fn value(&self, notation: &str) -> Result<Value> {
        let form = notation.split_once('[').and_then(|(kind, rest)| Some((kind, rest.rsplit_once(']')?)));
        let Some((kind, (inside, suffix))) = form else {
            return if ["null", "true", "false"].contains(&notation) { literal(notation) } else { Ok(notation.into()) };
        };
        let items = || inside.split_terminator(',').map(|item| self.value(item.trim())).collect::<Result<Vec<_>>>();
        let element = |id: &Value, whole: Value| match suffix {
            ".id" => id.clone(),
            ".sid" => id.to_string().into(),
            _ => whole,
        };
        Ok(match (kind, suffix) {
            ("str", "") => inside.into(),
            ("d", _) => literal(&format!("{inside}{}", suffix.trim_start_matches('.')))?,
            ("dt", "") => literal(&format!("datetime('{inside}')"))?,
            ("uuid", "") => literal(&format!("UUID('{inside}')"))?,
            ("t", "") => literal(&format!("T.{inside}"))?,
            ("D", "") => literal(&format!("Direction.{inside}"))?,
            ("M", "") => literal(&format!("Merge.{inside}"))?,
            ("l", "") => Value::list(items()?),
            ("s", "") => Value::set(items()?),
            ("p", "") => {
                let objects = items()?;
                Value::Path(Arc::new(Path { labels: vec![Vec::new(); objects.len()], objects }))
            }
            ("m", "") => self.json(&serde_json::from_str(inside)?)?,
            ("v", _) => self.vertex(inside).map(|vertex| element(&vertex.id, vertex.into()))?,
            ("e", _) => self.edge(inside).map(|edge| element(&edge.id, edge.into()))?,
            ("vp", "") => self.vertex_property(inside)?,
            _ => notation.into(),
        })
    }

    /// A tree drawn with `|--`, three blanks to a level, as a map from each node to the tree below it.
    pub fn tree(&self, lines: &[&str]) -> Result<Value> {
        let branches = lines.chunk_by(|_, next| next.find("|--") > lines[0].find("|--"));
        let branch = |lines: &[&str]| Ok((self.value(lines[0].replace("|--", "").trim())?, self.tree(&lines[1..])?));
        Ok(Value::Tree(Arc::new(branches.map(branch).collect::<Result<_>>()?)))
    }

    fn json(&self, json: &Json) -> Result<Value> {
        Ok(match json {
            Json::String(notation) => self.value(notation)?,
            Json::Array(items) => Value::list(items.iter().map(|item| self.json(item)).collect::<Result<Vec<_>>>()?),
            Json::Object(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((self.value(key)?, self.json(value)?)));
                Value::map(entries.collect::<Result<Vec<_>>>()?)
            }
            scalar => literal(&scalar.to_string())?,
        })
    }

    fn vertex(&self, name: &str) -> Result<&Vertex> {
        let named = |vertex: &&Vertex| vertex.properties.iter().any(|p| p.key == "name" && p.value == name.into());
        self.vertices.iter().find(named).with_context(|| format!("the graph has no vertex named {name}"))
    }

    fn edge(&self, arrow: &str) -> Result<&Edge> {
        let (from, label, to) = triple(arrow)?;
        let (from, to) = (self.vertex(from)?, self.vertex(to)?);
        let wanted = |edge: &&Edge| edge.out_vertex == *from && edge.label == label && edge.in_vertex == *to;
        self.edges.iter().find(wanted).with_context(|| format!("the graph has no edge {arrow}"))
    }

    fn vertex_property(&self, arrow: &str) -> Result<Value> {
        let (owner, key, value) = triple(arrow)?;
        let value = self.value(value)?;
        let found = self.vertex(owner)?.properties.iter().find(|p| p.key == key && p.value == value);
        Ok(found.with_context(|| format!("the graph has no property {arrow}"))?.clone().into())
    }
}

/// The parts of `from-name->to`.
fn triple(arrow: &str) -> Result<(&str, &str, &str)> {
    let parts =
        arrow.rsplit_once("->").and_then(|(rest, to)| rest.rsplit_once('-').map(|(from, name)| (from, name, to)));
    parts.with_context(|| format!("expected from-name->to, found {arrow}"))
}

/// The notation's numbers, dates and constants are those of Gremlin's own grammar.
fn literal(text: &str) -> Result<Value> {
    match parse(&format!("g.inject({text})"), &Parameters::new())?.steps.pop().and_then(|mut step| step.args.pop()) {
        Some(Arg::Value(value)) => Ok(value),
        _ => anyhow::bail!("{text} is not a value"),
    }
}
