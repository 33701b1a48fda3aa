//! A key, a label or an index as a script holds it, and what can be asked of one.

use std::time::Duration;

use yanus_graph::NameKind;
use yanus_graph::schema::{DataType, EdgeLabel, IndexOn, PropertyKey, SchemaChange, VertexLabel};

use super::draft::{Draft, SharedDraft};
use super::{Managed, status};
use crate::error::fault;
use crate::object::Object;
use crate::{Result, java};

#[derive(Clone)]
pub(crate) struct Handle {
    draft: SharedDraft,
    /// `None` for an index.
    pub kind: Option<NameKind>,
    first_name: String,
    /// How many of the draft's renames came before it.
    renames_seen: usize,
}

impl Handle {
    pub fn object(draft: &SharedDraft, kind: Option<NameKind>, name: &str) -> Object {
        let renames_seen = draft.lock().renames.len();
        Managed::Handle(Self { draft: draft.clone(), kind, first_name: name.into(), renames_seen }).into()
    }

    pub fn of(object: &Object) -> Result<&Self> {
        match object {
            Object::Managed(Managed::Handle(handle)) => Ok(handle),
            _ => Err(object.is_not("a key, a label or an index")),
        }
    }

    /// The name of `object`, which must be a handle of this kind.
    pub fn name_of(object: &Object, kind: Option<NameKind>) -> Result<String> {
        let handle = Self::of(object).ok().filter(|handle| handle.kind == kind);
        handle.map(Self::name).ok_or_else(|| object.is_not(class_of(kind)))
    }

    pub fn keys(objects: &[Object]) -> Result<Vec<String>> {
        // Java's varargs take an array too.
        let spread = if let [only] = objects { only.items() } else { None };
        spread.as_deref().unwrap_or(objects).iter().map(|key| Self::name_of(key, Some(NameKind::Key))).collect()
    }

    pub fn name(&self) -> String {
        let draft = self.draft.lock();
        let renames = draft.renames[self.renames_seen..].iter().filter(|(kind, ..)| *kind == self.kind);
        renames.fold(&self.first_name, |name, (_, from, to)| if name == from { to } else { name }).clone()
    }

    pub fn class(&self) -> &'static str {
        class_of(self.kind)
    }

    pub fn call(&self, method: &str, args: &[Object]) -> Result<Option<Object>> {
        use NameKind::{EdgeLabel, Key, VertexLabel};
        let name = self.name();
        let key = || self.draft.lock().key(&name);
        let (vertex_label, edge_label) =
            (|| self.draft.lock().vertex_label(&name), || self.draft.lock().edge_label(&name));
        Ok(Some(match (self.kind, method, args) {
            (_, "name" | "getName", []) => name.into(),
            (None, ..) => return self.of_index(&name, method, args),
            (Some(Key), "dataType", []) => {
                Object::Class(java::without_package(java::name_of(java::CLASSES, key().data_type)).into())
            }
            (Some(Key), "cardinality", []) => key().cardinality.into(),
            (Some(VertexLabel), "isStatic", []) => vertex_label().is_static.into(),
            (Some(VertexLabel), "isPartitioned", []) => false.into(),
            (Some(VertexLabel), "mappedProperties", []) => self.key_list(&vertex_label().properties),
            (Some(EdgeLabel), "mappedProperties", []) => self.key_list(&edge_label().properties),
            (Some(EdgeLabel), "multiplicity", []) => {
                Object::Constant(java::name_of(java::MULTIPLICITIES, edge_label().multiplicity))
            }
            (Some(EdgeLabel), "isUnidirected", []) => edge_label().unidirected.into(),
            (Some(EdgeLabel), "isDirected", []) => (!edge_label().unidirected).into(),
            _ => return Ok(None),
        }))
    }

    fn of_index(&self, name: &str, method: &str, args: &[Object]) -> Result<Option<Object>> {
        let index =
            self.draft.lock().index(name).cloned().ok_or_else(|| fault(format!("the index {name} was dropped")))?;
        Ok(Some(match (method, args) {
            ("getIndexStatus", [] | [_]) => Object::Constant(status::name(index.status)),
            ("getFieldKeys", []) => {
                // A string may be two fields.
                self.key_list(&Vec::from_iter(indexmap::IndexSet::<String>::from_iter(index.keys)))
            }
            ("isUnique", []) => index.unique.into(),
            ("isCompositeIndex", []) => (!index.is_mixed()).into(),
            ("isMixedIndex", []) => index.is_mixed().into(),
            ("getBackingIndex", []) => if index.is_mixed() { "yanus" } else { "internalindex" }.into(),
            ("getIndexedElement", []) => Object::Class(
                if matches!(index.on, IndexOn::Vertices { .. }) { "JanusGraphVertex" } else { "JanusGraphEdge" }.into(),
            ),
            _ => return Ok(None),
        }))
    }

    fn key_list(&self, keys: &[String]) -> Object {
        Object::list(keys.iter().map(|key| Self::object(&self.draft, Some(NameKind::Key), key)))
    }
}

fn class_of(kind: Option<NameKind>) -> &'static str {
    match kind {
        Some(NameKind::Key) => "PropertyKey",
        Some(NameKind::VertexLabel) => "VertexLabel",
        Some(NameKind::EdgeLabel) => "EdgeLabel",
        None => "Index",
    }
}

/// A name that was only written has the definition that allows anything.
impl Draft {
    pub fn key(&self, name: &str) -> PropertyKey {
        let declared = self.schema.keys.iter().find(|own| own.name == name);
        declared.cloned().unwrap_or_else(|| PropertyKey::new(name, DataType::Any))
    }

    pub fn vertex_label(&self, name: &str) -> VertexLabel {
        self.schema.vertex_labels.iter().find(|own| own.name == name).cloned().unwrap_or_else(|| VertexLabel::new(name))
    }

    pub fn edge_label(&self, name: &str) -> EdgeLabel {
        self.schema.edge_labels.iter().find(|own| own.name == name).cloned().unwrap_or_else(|| EdgeLabel::new(name))
    }

    pub fn ttl(&self, kind: NameKind, name: &str) -> Option<Duration> {
        let set_here = self.changes.iter().rev().find_map(|change| match change {
            SchemaChange::SetTtl { kind: own_kind, name: own, ttl } if *own_kind == kind && own == name => Some(*ttl),
            _ => None,
        });
        set_here.unwrap_or_else(|| match kind {
            NameKind::Key => self.key(name).ttl,
            NameKind::VertexLabel => self.vertex_label(name).ttl,
            NameKind::EdgeLabel => self.edge_label(name).ttl,
        })
    }
}
