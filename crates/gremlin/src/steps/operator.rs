//! Gremlin's `Operator`: the ways to combine two values.

use std::sync::Arc;

use yanus_graph_codec::{Operator, Value, number};

use crate::{GremlinError, Result};

/// Combines `next` into `total`. An error leaves `total` as it was.
pub(crate) fn combine(operator: Operator, total: &mut Value, next: &Value) -> Result<()> {
    *total = match (operator, &mut *total, next) {
        (Operator::Assign, ..) | (_, Value::Null, _) => next.clone(),
        (_, _, Value::Null) => return Ok(()),
        (Operator::Sum | Operator::SumLong, total, _) => number::add(total, next)?,
        (Operator::Minus, total, _) => number::sub(total, next)?,
        (Operator::Mult, total, _) => number::mul(total, next)?,
        (Operator::Div, total, _) => number::div(total, next)?,
        (Operator::Min, total, _) => number::min(total, next)?,
        (Operator::Max, total, _) => number::max(total, next)?,
        (Operator::And, Value::Bool(total), Value::Bool(next)) => Value::Bool(*total && *next),
        (Operator::Or, Value::Bool(total), Value::Bool(next)) => Value::Bool(*total || *next),
        (Operator::AddAll, Value::BulkSet(total), Value::BulkSet(_)) if total.is_empty() => next.clone(),
        (Operator::AddAll, Value::Map(total), Value::Map(next)) => {
            Arc::make_mut(total).extend(next.iter().map(|(key, value)| (key.clone(), value.clone())));
            return Ok(());
        }
        (Operator::AddAll, Value::List(total), Value::List(_) | Value::Set(_) | Value::BulkSet(_)) => {
            Arc::make_mut(total).extend_from_slice(&super::collections::items(next));
            return Ok(());
        }
        (Operator::AddAll, Value::Set(total), Value::List(_) | Value::Set(_) | Value::BulkSet(_)) => {
            Arc::make_mut(total).extend(super::collections::items(next).iter().cloned());
            return Ok(());
        }
        (Operator::AddAll, Value::BulkSet(total), Value::List(_) | Value::Set(_) | Value::BulkSet(_)) => {
            let total = Arc::make_mut(total);
            super::collections::items(next).iter().for_each(|item| total.add(item.clone(), 1));
            return Ok(());
        }
        (_, total, _) => {
            let (name, total, next) = (operator.name(), total.type_name(), next.type_name());
            return Err(GremlinError::Evaluation(format!("Operator.{name} cannot combine {total} and {next}")));
        }
    };
    Ok(())
}
