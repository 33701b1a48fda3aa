//! Results against expectations, as strictly as TinkerPop's own runner compares them: a long is never an int.

use anyhow::{Result, bail};
use yanus_graph_codec::Value;
use yanus_gremlin_lang::Literal;

use super::feature::{Expectation, ExpectedMessage};
use super::notation::Elements;

/// How far a double may be from the expected one, if it is a result itself and not inside one.
const TOLERANCE: f64 = 1e-15;

/// The results that `next()` stands for: a collection's items, or the one value.
pub fn unrolled(value: &Value) -> Vec<Value> {
    match value {
        Value::Set(items) => items.iter().cloned().collect(),
        Value::Map(map) | Value::Tree(map) => map.iter().map(|(key, value)| Value::map([(key, value)])).collect(),
        Value::Path(path) => path.objects.clone(),
        _ => value.as_list().map_or_else(|| vec![value.clone()], Into::into),
    }
}

/// `answer` is the first result after `next()`, and otherwise the list of all.
pub fn result(expectation: &Expectation, answer: &Value, elements: &Elements) -> Result<()> {
    let values = |rows: &[String]| rows.iter().map(|row| elements.value(row)).collect::<Result<Vec<_>>>();
    let got = unrolled(answer);
    let (holds, expected) = match expectation {
        Expectation::Ordered(rows) => {
            let expected = values(rows)?;
            let holds = expected.len() == got.len() && expected.iter().zip(&got).all(|(a, b)| matches(a, b));
            (holds, format!("in order {}", shown(&expected)))
        }
        Expectation::Unordered(rows) => {
            let expected = values(rows)?;
            let (mut missing, mut extra) = (Vec::new(), got.clone());
            for wanted in &expected {
                match extra.iter().position(|got| matches(wanted, got)) {
                    Some(at) => drop(extra.remove(at)),
                    None => missing.push(wanted.clone()),
                }
            }
            let holds = missing.is_empty() && extra.is_empty();
            if !holds && missing.len() < expected.len() {
                let common = expected.len() - missing.len();
                bail!("expected: {common} that came, and {}\n     got: those, and {}", shown(&missing), shown(&extra));
            }
            (holds, shown(&expected))
        }
        Expectation::Among(rows) => {
            let allowed = values(rows)?;
            let holds = got.iter().all(|got| allowed.iter().any(|wanted| matches(wanted, got)));
            (holds, format!("only some of {}", shown(&allowed)))
        }
        Expectation::Count(count) => {
            let countable =
                matches!(answer, Value::List(_) | Value::Set(_) | Value::BulkSet(_) | Value::Map(_) | Value::Path(_));
            (countable && got.len() == *count, format!("{count} results, not {}", got.len()))
        }
        Expectation::Tree(drawing) => {
            let tree = elements.tree(&drawing.lines().collect::<Vec<_>>())?;
            (tree == *answer, format!("the tree {}", shown(&[tree])))
        }
        Expectation::Subgraph { of_edges, rows } => {
            let Value::Graph(graph) = answer else { bail!("expected: a graph\n     got: {}", shown(&got)) };
            let part = Value::list(if *of_edges { &graph.edges } else { &graph.vertices });
            return result(&Expectation::Unordered(rows.clone()), &part, elements);
        }
    };
    if !holds {
        bail!("expected: {expected}\n     got: {}", shown(&got));
    }
    Ok(())
}

/// Case does not matter.
pub fn message(expected: &ExpectedMessage, got: &str) -> Result<()> {
    let (text, lower) = (expected.text.to_lowercase(), got.to_lowercase());
    let holds = match expected.position.as_str() {
        "containing" => lower.contains(&text),
        "starting" => lower.starts_with(&text),
        "ending" => lower.ends_with(&text),
        other => bail!("unknown comparison `{other}`"),
    };
    if !holds {
        bail!("expected: an error {} \"{}\"\n     got: {got}", expected.position, expected.text);
    }
    Ok(())
}

fn matches(expected: &Value, got: &Value) -> bool {
    match (expected, got) {
        // The notation has no way to write labels, nor an entry apart from its map.
        (Value::Path(expected), Value::Path(got)) => expected.objects == got.objects,
        (Value::Map(_), Value::Entry(entry)) => *expected == Value::map([(&entry.0, &entry.1)]),
        (Value::Double(expected), Value::Double(got)) if expected.is_finite() => (expected - got).abs() <= TOLERANCE,
        _ => expected == got,
    }
}

/// With their types, and cut to a few lines.
pub fn shown(values: &[Value]) -> String {
    const LONGEST: usize = 500;
    let text = values.iter().take(LONGEST).map(typed).collect::<Vec<_>>().join(", ");
    format!("[{text:.LONGEST$}{}]", if text.chars().nth(LONGEST).is_some() { " ..." } else { "" })
}

fn typed(value: &Value) -> String {
    let joined = |items: &mut dyn Iterator<Item = &Value>| items.map(typed).collect::<Vec<_>>().join(", ");
    let pair = |(key, value): (&Value, &Value)| format!("{}: {}", typed(key), typed(value));
    match value {
        Value::List(items) => format!("[{}]", joined(&mut items.iter())),
        Value::Set(items) => format!("set[{}]", joined(&mut items.iter())),
        Value::Path(path) => format!("path[{}]", joined(&mut path.objects.iter())),
        Value::Map(map) => format!("{{{}}}", map.iter().map(pair).collect::<Vec<_>>().join(", ")),
        Value::Entry(entry) => format!("entry{{{}}}", pair((&entry.0, &entry.1))),
        Value::Vertex(vertex) => vertex.to_string(),
        _ => Literal(value).to_string(),
    }
}
