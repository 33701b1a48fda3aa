//! The builders of keys, labels and graph indexes.

use std::sync::Arc;

use parking_lot::Mutex;
use yanus_graph::NameKind;
use yanus_graph::schema::{DataType, EdgeLabel, Index, IndexOn, PropertyKey, VertexLabel};
use yanus_graph_codec::{Cardinality, Token, Value};

use super::Managed;
use super::draft::SharedDraft;
use super::handle::Handle;
use super::mixed::{Declared, Field, MixedIndex};
use crate::error::fault;
use crate::object::Object;
use crate::{Result, java};

#[derive(Clone)]
pub(crate) enum Maker {
    Key { name: String, data_type: Option<DataType>, cardinality: Cardinality },
    VertexLabel(VertexLabel),
    EdgeLabel(EdgeLabel),
    Index { name: String, on: IndexOn, fields: Vec<Field>, unique: bool },
}

impl Maker {
    pub fn object(self, draft: &SharedDraft) -> Object {
        Managed::Maker(draft.clone(), Arc::new(Mutex::new(self))).into()
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Key { .. } => "PropertyKeyMaker",
            Self::VertexLabel(_) => "VertexLabelMaker",
            Self::EdgeLabel(_) => "EdgeLabelMaker",
            Self::Index { .. } => "IndexBuilder",
        }
    }

    /// Returns false if it has no such method.
    fn set(&mut self, method: &str, args: &[Object]) -> Result<bool> {
        match (self, method, args) {
            (Self::Key { data_type, .. }, "dataType", [class]) => {
                let known = if let Object::Class(class) = class { java::data_type(class) } else { None };
                *data_type = Some(known.ok_or_else(|| fault(format!("{class} is not a class that a key can have")))?);
            }
            (
                Self::Key { cardinality, .. },
                "cardinality",
                [Object::Value(Value::Token(Token::Cardinality(given)))],
            ) => *cardinality = *given,
            (Self::VertexLabel(label), "setStatic", []) => label.is_static = true,
            (Self::EdgeLabel(label), "multiplicity", [given]) => {
                let known =
                    if let Object::Constant(name) = given { java::find(java::MULTIPLICITIES, name) } else { None };
                label.multiplicity = known.ok_or_else(|| given.is_not("a Multiplicity"))?;
            }
            (Self::EdgeLabel(label), "unidirected" | "directed", []) => label.unidirected = method == "unidirected",
            (Self::Index { fields, .. }, "addKey", [key, parameters @ ..]) => {
                let field = field(key, parameters)?;
                if fields.iter().any(|own| own.key == field.key) {
                    return Err(fault(format!("the index already has the key {}", field.key)));
                }
                fields.push(field);
            }
            (Self::Index { unique, .. }, "unique", []) => *unique = true,
            (Self::Index { on: IndexOn::Vertices { label }, .. }, "indexOnly", [only]) => {
                *label = Some(Handle::name_of(only, Some(NameKind::VertexLabel))?)
            }
            (Self::Index { on: IndexOn::Edges { label }, .. }, "indexOnly", [only]) => {
                *label = Some(Handle::name_of(only, Some(NameKind::EdgeLabel))?)
            }
            // These only tune how JanusGraph lays data out.
            (Self::VertexLabel(_), "partition", []) => {}
            (Self::Key { .. } | Self::EdgeLabel(_), "signature", keys)
            | (Self::Index { .. }, "addInlinePropertyKey", keys) => {
                Handle::keys(keys)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

pub(super) fn call(
    draft: &SharedDraft,
    shared: &Arc<Mutex<Maker>>,
    method: &str,
    args: &[Object],
) -> Result<Option<Object>> {
    // A copy, since an argument may be the maker itself.
    let maker = shared.lock().clone();
    let (kind, name, change) = match (maker, method, args) {
        (Maker::Key { name, data_type, cardinality }, "make", []) => {
            let data_type =
                data_type.ok_or_else(|| fault(format!("the key {name} needs a `dataType`, such as String.class")))?;
            (Some(NameKind::Key), name.clone(), PropertyKey::new(name, data_type).cardinality(cardinality).into())
        }
        (Maker::VertexLabel(label), "make", []) => (Some(NameKind::VertexLabel), label.name.clone(), label.into()),
        (Maker::EdgeLabel(label), "make", []) => (Some(NameKind::EdgeLabel), label.name.clone(), label.into()),
        (Maker::Index { name, on, fields, unique }, "buildCompositeIndex", []) => {
            if fields.iter().any(|field| !field.parameters.is_empty()) {
                return Err(fault("the keys of a composite index take no parameters"));
            }
            let index = Index::new(&name, on, fields.into_iter().map(|field| field.key));
            (None, name, Index { unique, ..index }.into())
        }
        (Maker::Index { unique: true, .. }, "buildMixedIndex", [_]) => {
            return Err(fault("a mixed index cannot be unique"));
        }
        (Maker::Index { name, on, fields, .. }, "buildMixedIndex", [backend]) => {
            let fields = fields.iter().map(|field| declared(draft, field)).collect::<Result<Vec<_>>>()?.concat();
            let index = MixedIndex { name: name.clone(), on, fields, backend: backend.text()?.into() };
            (None, name, index.index(&draft.lock().graph).into())
        }
        (mut maker, ..) => {
            let is_known = maker.set(method, args)?;
            *shared.lock() = maker;
            return Ok(is_known.then(|| Managed::Maker(draft.clone(), shared.clone()).into()));
        }
    };
    draft.lock().push(change)?;
    Ok(Some(Handle::object(draft, kind, &name)))
}

pub(super) fn declared(draft: &SharedDraft, field: &Field) -> Result<Vec<(String, Declared)>> {
    field.declared(draft.lock().key(&field.key).data_type).map_err(fault)
}

pub(super) fn field(key: &Object, parameters: &[Object]) -> Result<Field> {
    let parameters = parameters.iter().map(|parameter| match parameter {
        Object::Value(Value::Entry(entry)) => Ok((entry.0.to_string(), entry.1.clone())),
        _ => Err(parameter.is_not("a Parameter")),
    });
    Ok(Field { key: Handle::name_of(key, Some(NameKind::Key))?, parameters: parameters.collect::<Result<_>>()? })
}
