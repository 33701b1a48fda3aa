//! Whether Yanus and a peer gave the same answer.

use yanus_graph_codec::{Value, compare};
use yanus_gremlin_lang::Literal;

/// Whether the order of the results is part of the answer. Within a result it always is, for lists and paths.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Matters,
    Any,
}

/// Describes the first difference, if there is one. Numbers must be of the same type.
pub fn difference(ours: &[Value], theirs: &[Value], order: Order) -> Option<String> {
    let [ours, theirs] = [ours, theirs].map(|results| {
        let mut results = Vec::from_iter(results.iter().map(comparable));
        if order == Order::Any {
            results.sort_by(compare::order);
        }
        results
    });
    let at = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))?;
    let [ours, theirs] = [ours, theirs].map(|results| {
        let shown = results.get(at).map_or("nothing".to_owned(), |result| Literal(result).to_string());
        format!("{shown:.300} (of {} results)", results.len())
    });
    Some(format!("result {} differs\n  Yanus: {ours}\n   peer: {theirs}", at + 1))
}

/// A value as `Literal.java` writes it, with maps and sets in one order.
fn comparable(value: &Value) -> Value {
    match value {
        // The last digits of a sum depend on the order of its terms.
        Value::Double(number) => format!("{number:.11e}").parse().map_or_else(|_| value.clone(), Value::Double),
        Value::List(items) => Value::list(items.iter().map(comparable)),
        Value::BulkSet(items) => Value::list(items.iter().map(comparable)),
        Value::Path(path) => Value::list(path.objects.iter().map(comparable)),
        Value::Set(items) => {
            let mut items = Vec::from_iter(items.iter().map(comparable));
            items.sort_by(compare::order);
            Value::set(items)
        }
        Value::Map(map) | Value::Tree(map) => {
            let mut entries = Vec::from_iter(map.iter().map(|(key, value)| (comparable(key), comparable(value))));
            entries.sort_by(|a, b| compare::order(&a.0, &b.0));
            Value::map(entries)
        }
        Value::Entry(entry) => Value::map([(comparable(&entry.0), comparable(&entry.1))]),
        Value::Vertex(_) | Value::Edge(_) | Value::VertexProperty(_) | Value::Property(_) => value.to_string().into(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_counts_and_asked_for_order_are_compared() {
        let differ = |ours: &[Value], theirs: &[Value], order| difference(ours, theirs, order).is_some();
        let (one, two) = (Value::Int(1), Value::Int(2));
        assert!(!differ(&[one.clone(), two.clone()], &[two.clone(), one.clone()], Order::Any));
        assert!(differ(&[one.clone(), two.clone()], &[two, one.clone()], Order::Matters));
        assert!(differ(&[one.clone(), one.clone()], &[one], Order::Any));
        assert!(differ(&[1.into()], &[1_i64.into()], Order::Any));
        assert!(differ(&[[1, 2].into()], &[[2, 1].into()], Order::Any));
        assert!(!differ(&[(0.1 + 0.2).into()], &[0.3.into()], Order::Any));
        assert!(differ(&[0.3000001.into()], &[0.3.into()], Order::Any));
    }
}
