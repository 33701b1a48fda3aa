//! The methods of strings, collections, optionals and properties. None of them changes its receiver.

use std::sync::Arc;

use yanus_graph_codec::Value;

use crate::Result;
use crate::error::fault;
use crate::object::{NULL, Object};

pub(super) fn entry(key: &Value, item: &Value) -> Value {
    Value::Entry(Arc::new((key.clone(), item.clone())))
}

/// What an optional or a property holds. `None` if the object is neither.
pub(super) fn held(object: &Object) -> Option<Option<Value>> {
    match (object, object.as_value()) {
        (Object::Optional(held), _) => Some(held.clone()),
        (_, Some(Value::VertexProperty(property))) => Some(Some(property.value.clone())),
        (_, Some(Value::Property(property))) => Some(Some(property.value.clone())),
        _ => None,
    }
}

/// `receiver[index]`. A negative index counts from the end, and what is missing is null.
pub(super) fn item(receiver: &Object, index: &Object) -> Result<Object> {
    let position = |length: usize| {
        let index = index.integer()?;
        Ok(usize::try_from(if index < 0 { index.saturating_add_unsigned(length as u64) } else { index })
            .unwrap_or(length))
    };
    let found = match receiver {
        Object::Map(entries) => entries.get(&index.value()?).cloned(),
        Object::Value(Value::Map(map)) => map.get(&index.value()?).cloned().map(Object::Value),
        Object::Value(Value::List(items)) => {
            position(items.len()).map(|at| items.get(at).cloned().map(Object::Value))?
        }
        _ => {
            let items = receiver.items().ok_or_else(|| receiver.is_not("a list or a map"))?;
            let at: Result<usize> = position(items.len());
            items.into_iter().nth(at?)
        }
    };
    Ok(found.unwrap_or(NULL))
}

pub(super) fn join(receiver: &Object, args: &[Object]) -> Result<Object> {
    let (Some(items), [separator]) = (receiver.items(), args) else { return Err(receiver.has_no("join", args)) };
    Ok(items.iter().map(Object::to_string).collect::<Vec<_>>().join(separator.text()?).into())
}

/// `None` if the receiver has no such method.
pub(super) fn call(receiver: &Object, name: &str, args: &[Object]) -> Result<Option<Object>> {
    let size = || receiver.size().map(|size| i32::try_from(size).unwrap_or(i32::MAX));
    Ok(match (name, args, receiver.as_value()) {
        ("toString", [], _) => Some(receiver.to_string().into()),
        ("equals", [other], _) => Some(receiver.equals(other).into()),
        ("size", [], _) | ("length", [], Some(Value::String(_))) => size().map(Object::from),
        ("isEmpty", [], _) => {
            size().map(|size| size == 0).or_else(|| Some(held(receiver)?.is_none())).map(Object::from)
        }
        (_, _, Some(Value::String(text))) => on_string(text, name, args)?,
        ("key" | "getKey", [], Some(Value::Entry(entry))) => Some(entry.0.clone().into()),
        ("value" | "getValue", [], Some(Value::Entry(entry))) => Some(entry.1.clone().into()),
        ("key" | "label", [], Some(Value::VertexProperty(property))) => Some(property.key.clone().into()),
        ("key", [], Some(Value::Property(property))) => Some(property.key.clone().into()),
        ("id", [], Some(Value::VertexProperty(property))) => Some(property.id.clone().into()),
        ("name", [], Some(Value::Token(token))) => Some(token.name().into()),
        ("name", [], None) if matches!(receiver, Object::Constant(_)) => Some(receiver.to_string().into()),
        ("asParameter", [], None) if matches!(receiver, Object::Constant(_)) => {
            Some(entry(&"mapping".into(), &receiver.result()).into())
        }
        ("getElement", [], Some(Value::Map(hit))) => hit.get(&Value::from("element")).cloned().map(Object::Value),
        ("getScore", [], Some(Value::Map(hit))) => hit.get(&Value::from("score")).cloned().map(Object::Value),
        ("isPresent", [], _) => held(receiver).map(|held| held.is_some().into()),
        ("orElse", [other], _) => held(receiver).map(|held| held.map_or_else(|| other.clone(), Object::Value)),
        ("get" | "value", [], _) => held(receiver)
            .map(|held| held.map(Object::Value).ok_or_else(|| fault("there is no value here")))
            .transpose()?,
        ("get" | "getAt", [index], _) => Some(item(receiver, index)?),
        ("first" | "last", [], _) if size() == Some(0) => return Err(fault("the list is empty")),
        ("first" | "last", [], _) => Some(item(receiver, &Object::from(if name == "first" { 0 } else { -1 }))?),
        ("contains", [wanted], _) => receiver.items().map(|items| items.iter().any(|item| item.equals(wanted)).into()),
        ("toList" | "iterator", [], _) => receiver.items().map(Object::list),
        ("toSet", [], _) => {
            let values = receiver.items().map(|items| items.iter().map(Object::value).collect::<Result<Vec<_>>>());
            values.transpose()?.map(|values| Value::set(values).into())
        }
        ("containsKey", [key], _) => {
            receiver.entries().zip(key.as_value()).map(|(map, key)| map.contains_key(key).into())
        }
        ("keySet", [], _) => receiver.entries().map(|map| Value::set(map.into_keys()).into()),
        ("values", [], _) => receiver.entries().map(|map| Object::list(map.into_values())),
        _ => None,
    })
}

fn on_string(text: &str, name: &str, args: &[Object]) -> Result<Option<Object>> {
    Ok(Some(match (name, args) {
        ("contains", [part]) => text.contains(part.text()?).into(),
        ("startsWith", [part]) => text.starts_with(part.text()?).into(),
        ("endsWith", [part]) => text.ends_with(part.text()?).into(),
        ("toUpperCase", []) => text.to_uppercase().into(),
        ("toLowerCase", []) => text.to_lowercase().into(),
        ("trim", []) => text.trim().into(),
        ("capitalize", []) => {
            let mut rest = text.chars();
            rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect::<String>().into()
        }
        _ => return Ok(None),
    }))
}
