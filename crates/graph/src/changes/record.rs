//! The stored form of one commit in the change log.
//!
//! ```text
//! record  = time (0 change... | 1 vertices edges | 2)       a transaction, a load, the log's start
//! change  = element action
//! element = 0 | 1 id label | 2 id label out-id in-id        the one before, a vertex, an edge
//! action  = 0 | 1 | 2 values | 3 id values | 4 id of values added, dropped, an edge's or a vertex's property, a meta-property
//! values  = key old new                                     null for none
//! ```
//!
//! Names are spelled out, so a later rename does not change what the log says.

use std::time::{Duration, UNIX_EPOCH};

use smol_str::SmolStr;
use yanus_graph_codec::value_codec::{self, put_id, take_id};
use yanus_graph_codec::{CodecError, Result, Value, varint};

use super::{Action, Change, ChangedElement, Commit, Event};
use crate::bulk::Loaded;

const DAMAGED: CodecError = CodecError::Corrupt("a record of the change log");

/// `time` is in microseconds since 1970.
pub(crate) fn encode(time: u64, event: &Event) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    varint::put(&mut out, time);
    match event {
        Event::Transaction(changes) => {
            out.push(0);
            let mut last = None;
            for Change { element, action } in changes {
                if last.replace(element) == Some(element) {
                    out.push(0)
                } else {
                    put_element(&mut out, element)
                }
                put_action(&mut out, action)?;
            }
        }
        Event::Load(loaded) => {
            [1, loaded.vertices, loaded.edges].into_iter().for_each(|part| varint::put(&mut out, part))
        }
        Event::Started => out.push(2),
    }
    Ok(out)
}

pub(super) fn decode(position: u64, mut bytes: &[u8]) -> Result<Commit> {
    let input = &mut bytes;
    let time = UNIX_EPOCH.checked_add(Duration::from_micros(varint::take(input)?)).ok_or(DAMAGED)?;
    let event = match varint::take(input)? {
        0 => {
            let mut changes: Vec<Change> = Vec::new();
            while !input.is_empty() {
                let element = take_element(input, changes.last())?;
                changes.push(Change { element, action: take_action(input)? });
            }
            Event::Transaction(changes)
        }
        1 => Event::Load(Loaded { vertices: varint::take(input)?, edges: varint::take(input)? }),
        2 => Event::Started,
        _ => return Err(DAMAGED),
    };
    Ok(Commit { position, time, event })
}

fn put_element(out: &mut Vec<u8>, element: &ChangedElement) {
    out.push(if element.ends.is_some() { 2 } else { 1 });
    put_id(out, &element.id);
    put_name(out, &element.label);
    element.ends.iter().flatten().for_each(|end| put_id(out, end));
}

fn take_element(input: &mut &[u8], last: Option<&Change>) -> Result<ChangedElement> {
    match varint::take(input)? {
        0 => last.map(|last| last.element.clone()).ok_or(DAMAGED),
        1 => Ok(ChangedElement { id: take_id(input)?, label: take_name(input)?, ends: None }),
        2 => Ok(ChangedElement {
            id: take_id(input)?,
            label: take_name(input)?,
            ends: Some([take_id(input)?, take_id(input)?]),
        }),
        _ => Err(DAMAGED),
    }
}

fn put_action(out: &mut Vec<u8>, action: &Action) -> Result<()> {
    let (key, old, new) = match action {
        Action::Added | Action::Dropped => {
            out.push((*action == Action::Dropped).into());
            return Ok(());
        }
        Action::Property { id, key, old, new } => {
            out.push(if id.is_some() { 3 } else { 2 });
            id.iter().for_each(|id| put_id(out, id));
            (key, old, new)
        }
        Action::MetaProperty { id, of, key, old, new } => {
            out.push(4);
            put_id(out, id);
            put_name(out, of);
            (key, old, new)
        }
    };
    put_name(out, key);
    [old, new].into_iter().try_for_each(|value| value_codec::put(out, value.as_ref().unwrap_or(&Value::Null)))
}

fn take_action(input: &mut &[u8]) -> Result<Action> {
    let value = |input: &mut &[u8]| value_codec::take(input).map(|value| (!value.is_null()).then_some(value));
    Ok(match varint::take(input)? {
        0 => Action::Added,
        1 => Action::Dropped,
        tag @ (2 | 3) => {
            let id = (tag == 3).then(|| take_id(input)).transpose()?;
            Action::Property { id, key: take_name(input)?, old: value(input)?, new: value(input)? }
        }
        4 => {
            let (id, of) = (take_id(input)?, take_name(input)?);
            Action::MetaProperty { id, of, key: take_name(input)?, old: value(input)?, new: value(input)? }
        }
        _ => return Err(DAMAGED),
    })
}

fn put_name(out: &mut Vec<u8>, name: &str) {
    varint::put(out, name.len() as u64);
    out.extend_from_slice(name.as_bytes());
}

fn take_name(input: &mut &[u8]) -> Result<SmolStr> {
    let length = varint::take(input)? as usize;
    input.split_off(..length).and_then(|name| str::from_utf8(name).ok()).map(SmolStr::new).ok_or(DAMAGED)
}
