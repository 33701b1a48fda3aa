//! A piece of JSON that is taken apart only when asked.
//!
//! Numbers thus keep all their digits, and an object's `@type` is known before its `@value` is read, whichever comes
//! first. The cost is that text is scanned once for each level around it, which the limit on nesting bounds.

use std::fmt::{self, Formatter};

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use smol_str::SmolStr;

use super::ReadError;
use crate::graphbinary::MAX_READ_NESTING;

pub(super) type Result<T> = std::result::Result<T, ReadError>;

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    /// Valid JSON, with no space around it.
    pub text: &'a str,
    message: &'a [u8],
    depth: usize,
}

/// The members of an object, in order.
pub(super) struct Object<'a> {
    node: Node<'a>,
    members: Vec<(SmolStr, Node<'a>)>,
}

/// What a node is, once its `@type` has been looked for.
pub(super) enum Form<'a> {
    Typed(String, Node<'a>),
    Object(Object<'a>),
    Array,
    Scalar,
}

impl<'a> Node<'a> {
    pub fn root(message: &'a [u8]) -> Result<Self> {
        match serde_json::from_slice::<&RawValue>(message) {
            Ok(raw) => Ok(Self { text: raw.get(), message, depth: 0 }),
            Err(error) => {
                let lines_before = message.split_inclusive(|&byte| byte == b'\n').take(error.line().saturating_sub(1));
                let offset = lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
                Err(ReadError { problem: format!("not JSON: {error}"), offset, request_id: None })
            }
        }
    }

    pub fn error(self, problem: impl ToString) -> ReadError {
        let offset = self.text.as_ptr().addr() - self.message.as_ptr().addr();
        ReadError { problem: problem.to_string(), offset, request_id: None }
    }

    /// Counts one more level of Gremlin values, which may take several of JSON.
    pub fn deeper(self) -> Result<Self> {
        if self.depth == MAX_READ_NESTING {
            return Err(self.error(format!("values nest more than {MAX_READ_NESTING} levels deep")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// The part of `total` that this node's length is of the message's.
    pub fn share_of(self, total: usize) -> usize {
        (total as u64 * self.text.len() as u64 / self.message.len() as u64) as usize
    }

    pub fn form(self) -> Result<Form<'a>> {
        if !self.text.starts_with('{') {
            return Ok(if self.text.starts_with('[') { Form::Array } else { Form::Scalar });
        }
        let object = self.object()?;
        Ok(match (object.get("@type"), object.get("@value")) {
            (Some(name), Some(body)) if object.members.len() == 2 => Form::Typed(name.string()?, body),
            _ => Form::Object(object),
        })
    }

    pub fn string(self) -> Result<String> {
        self.parse("a string")
    }

    pub fn array(self) -> Result<Vec<Self>> {
        Ok(self.parse::<Vec<&RawValue>>("an array")?.into_iter().map(|raw| self.part(raw)).collect())
    }

    pub fn object(self) -> Result<Object<'a>> {
        let Members(members) = self.parse("an object")?;
        Ok(Object {
            node: self,
            members: members.into_iter().map(|(name, raw)| (name.into(), self.part(raw))).collect(),
        })
    }

    /// A map whose keys are strings, with or without its type.
    pub fn map(self) -> Result<Object<'a>> {
        match self.form()? {
            Form::Object(object) => Ok(object),
            Form::Typed(_, body) => {
                let members = body.pairs()?.into_iter().map(|[key, node]| Ok((key.string()?.into(), node)));
                Ok(Object { node: self, members: members.collect::<Result<_>>()? })
            }
            _ => Err(self.error(format!("expected a map, found {:.40}", self.text))),
        }
    }

    /// Reads each item of an array.
    pub fn each<T, C: FromIterator<T>>(self, item: impl FnMut(Self) -> Result<T>) -> Result<C> {
        self.array()?.into_iter().map(item).collect()
    }

    /// The items of an array, two at a time.
    pub fn pairs(self) -> Result<Vec<[Self; 2]>> {
        match self.array()?.as_chunks() {
            (pairs, []) => Ok(pairs.to_vec()),
            _ => Err(self.error("expected an even number of items")),
        }
    }

    fn parse<T: Deserialize<'a>>(self, expected: &str) -> Result<T> {
        serde_json::from_str(self.text).map_err(|_| self.error(format!("expected {expected}, found {:.40}", self.text)))
    }

    fn part(self, raw: &'a RawValue) -> Self {
        Self { text: raw.get(), ..self }
    }
}

impl<'a> Object<'a> {
    pub fn get(&self, wanted: &str) -> Option<Node<'a>> {
        self.members.iter().find(|(name, _)| name == wanted).map(|&(_, node)| node)
    }

    pub fn each<T>(&self, read: impl Fn(Node<'a>) -> Result<T>) -> Result<Vec<(SmolStr, T)>> {
        self.members.iter().map(|(name, node)| Ok((name.clone(), read(*node)?))).collect()
    }

    /// A member that is null counts as missing.
    pub fn optional<T: Default>(&self, name: &str, read: impl FnOnce(Node<'a>) -> Result<T>) -> Result<T> {
        self.get(name).filter(|node| node.text != "null").map_or_else(|| Ok(T::default()), read)
    }

    pub fn required(&self, name: &str) -> Result<Node<'a>> {
        self.get(name).ok_or_else(|| self.node.error(format!("an object lacks its `{name}`")))
    }
}

#[derive(Default)]
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
