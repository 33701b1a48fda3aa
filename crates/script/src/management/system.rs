//! The methods of what `graph.openManagement()` gives.

use chrono::TimeDelta;
use yanus_graph::GraphOptions;
use yanus_graph::NameKind::{self, EdgeLabel as Edge, Key, VertexLabel as Vertex};
use yanus_graph::schema::{DataType, EdgeLabel, Index, IndexOn, PropertyKey, SchemaChange, Undeclared, VertexLabel};
use yanus_graph_codec::{Cardinality, Token, Value};

use super::draft::SharedDraft;
use super::handle::Handle;
use super::maker::{self, Maker};
use super::{Managed, mixed, print};
use crate::error::fault;
use crate::object::{NULL, Object};
use crate::{Result, java};

/// Scripts close every instance whose name lacks this ending.
const THIS_INSTANCE: &str = "yanus(current)";

pub(super) fn call(draft: &SharedDraft, method: &str, args: &[Object]) -> Result<Option<Object>> {
    for group in [make, get, change] {
        if let Some(found) = group(draft, method, args)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn make(draft: &SharedDraft, method: &str, args: &[Object]) -> Result<Option<Object>> {
    let maker = match (method, args) {
        ("makePropertyKey", [name]) => {
            Maker::Key { name: name.text()?.into(), data_type: None, cardinality: Cardinality::Single }
        }
        ("makeVertexLabel", [name]) => Maker::VertexLabel(VertexLabel::new(name.text()?)),
        ("makeEdgeLabel", [name]) => Maker::EdgeLabel(EdgeLabel::new(name.text()?)),
        ("buildIndex", [name, class]) => {
            Maker::Index { name: name.text()?.into(), on: elements(class)?, fields: Vec::new(), unique: false }
        }
        ("buildEdgeIndex", [label, name, Object::Value(Value::Token(Token::Direction(direction))), rest @ ..]) => {
            let on = IndexOn::EdgesOfVertex { label: Handle::name_of(label, Some(Edge))?, direction: *direction };
            return add_relation_index(draft, name.text()?, on, rest).map(Some);
        }
        ("buildPropertyIndex", [key, name, rest @ ..]) => {
            let on = IndexOn::PropertiesOfVertex { key: Handle::name_of(key, Some(Key))? };
            return add_relation_index(draft, name.text()?, on, rest).map(Some);
        }
        _ => return Ok(None),
    };
    Ok(Some(maker.object(draft)))
}

/// An order before the keys is passed over, since an index is read either way.
fn add_relation_index(draft: &SharedDraft, name: &str, on: IndexOn, rest: &[Object]) -> Result<Object> {
    let ([Object::Value(Value::Token(Token::Order(_))), keys @ ..] | keys) = rest;
    let index = Index::new(name, on, Handle::keys(keys)?);
    draft.lock().push(index.into())?;
    Ok(Handle::object(draft, None, name))
}

fn elements(class: &Object) -> Result<IndexOn> {
    match class {
        Object::Class(class) if matches!(&**class, "Vertex" | "JanusGraphVertex") => {
            Ok(IndexOn::Vertices { label: None })
        }
        Object::Class(class) if matches!(&**class, "Edge" | "JanusGraphEdge") => Ok(IndexOn::Edges { label: None }),
        _ => Err(fault(format!("an index is on Vertex.class or Edge.class, not on {class}"))),
    }
}

fn get(draft: &SharedDraft, method: &str, args: &[Object]) -> Result<Option<Object>> {
    // `containsX` asks whether `getX` finds anything.
    if let Some(what) = method.strip_prefix("contains") {
        return Ok(get(draft, &format!("get{what}"), args)?.map(|found| found.is_true().into()));
    }
    let named = |kinds: &[NameKind], name: &str| {
        let kind = kinds.iter().find(|&&kind| draft.lock().has(kind, name));
        kind.map_or(NULL, |&kind| Handle::object(draft, Some(kind), name))
    };
    let or_create = |kind, name: &str, new: SchemaChange| {
        if !draft.lock().has(kind, name) {
            draft.lock().push(new)?;
        }
        Result::<_>::Ok(named(&[kind], name))
    };
    let all = |kind| {
        let names: Vec<_> = draft.lock().names(kind).map(String::from).collect();
        names.into_iter().map(move |name| Handle::object(draft, Some(kind), &name))
    };
    let indexes = |is_wanted: &dyn Fn(&IndexOn) -> bool, name: Option<&str>| {
        let all = draft.lock().schema.indexes.clone();
        let wanted = all.iter().filter(|index| is_wanted(&index.on) && name.is_none_or(|name| name == index.name));
        wanted.map(|index| Handle::object(draft, None, &index.name)).collect::<Vec<_>>()
    };
    Ok(Some(match (method, args) {
        ("getPropertyKey", [name]) => named(&[Key], name.text()?),
        ("getVertexLabel", [name]) => named(&[Vertex], name.text()?),
        ("getEdgeLabel", [name]) => named(&[Edge], name.text()?),
        ("getRelationType", [name]) => named(&[Key, Edge], name.text()?),
        ("getOrCreatePropertyKey", [name]) => {
            or_create(Key, name.text()?, PropertyKey::new(name.text()?, DataType::Any).into())?
        }
        ("getOrCreateVertexLabel", [name]) => or_create(Vertex, name.text()?, VertexLabel::new(name.text()?).into())?,
        ("getOrCreateEdgeLabel", [name]) => or_create(Edge, name.text()?, EdgeLabel::new(name.text()?).into())?,
        ("getVertexLabels", []) => Object::list(all(Vertex)),
        ("getRelationTypes", [Object::Class(class)]) => match class.as_str() {
            "PropertyKey" => Object::list(all(Key)),
            "EdgeLabel" => Object::list(all(Edge)),
            "RelationType" => Object::list(all(Key).chain(all(Edge))),
            _ => return Err(fault("expected PropertyKey.class, EdgeLabel.class or RelationType.class")),
        },
        ("getGraphIndex", [name]) => indexes(&is_graph_index, Some(name.text()?)).pop().unwrap_or(NULL),
        ("getGraphIndexes", [class]) => {
            let wanted = std::mem::discriminant(&elements(class)?);
            Object::list(indexes(&|on| std::mem::discriminant(on) == wanted, None))
        }
        ("getRelationIndex", [owner, name]) => indexes(&belongs_to(owner)?, Some(name.text()?)).pop().unwrap_or(NULL),
        ("getRelationIndexes", [owner]) => Object::list(indexes(&belongs_to(owner)?, None)),
        ("getTTL", [owner]) => {
            let (kind, name) = label_or_key(owner)?;
            let ttl = draft.lock().ttl(kind, &name).unwrap_or_default();
            Value::Duration(TimeDelta::from_std(ttl).unwrap_or(TimeDelta::MAX)).into()
        }
        ("getConsistency", [owner]) => Handle::of(owner).map(|_| Object::Constant("LOCK"))?,
        ("getOpenInstances", []) => Value::set([THIS_INSTANCE]).into(),
        (_, []) => return Ok(print::section(&draft.lock(), method).map(Object::from)),
        _ => return Ok(None),
    }))
}

fn is_graph_index(on: &IndexOn) -> bool {
    !matches!(on, IndexOn::EdgesOfVertex { .. } | IndexOn::PropertiesOfVertex { .. })
}

fn belongs_to(owner: &Object) -> Result<impl Fn(&IndexOn) -> bool + use<>> {
    let (kind, name) = label_or_key(owner)?;
    Ok(move |on: &IndexOn| match on {
        IndexOn::EdgesOfVertex { label, .. } => kind == Edge && *label == name,
        IndexOn::PropertiesOfVertex { key } => kind == Key && *key == name,
        _ => false,
    })
}

fn label_or_key(object: &Object) -> Result<(NameKind, String)> {
    let found = Handle::of(object).ok().and_then(|handle| Some((handle.kind?, handle.name())));
    found.ok_or_else(|| object.is_not("a key or a label"))
}

fn change(draft: &SharedDraft, method: &str, args: &[Object]) -> Result<Option<Object>> {
    let change = match (method, args) {
        ("setTTL", [owner, Object::Value(Value::Duration(ttl))]) => {
            let (kind, name) = label_or_key(owner)?;
            SchemaChange::SetTtl {
                kind,
                name,
                ttl: Some(ttl.to_std().map_err(|_| fault("a time to live cannot be negative"))?),
            }
        }
        ("addProperties", [label, keys @ ..]) => {
            let (kind, label) = label_or_key(label)?;
            SchemaChange::AllowProperties { kind, label, keys: Handle::keys(keys)? }
        }
        ("addConnection", [label, from, to]) => SchemaChange::AllowConnection {
            label: Handle::name_of(label, Some(Edge))?,
            from: Handle::name_of(from, Some(Vertex))?,
            to: Handle::name_of(to, Some(Vertex))?,
        },
        ("changeName", [owner, to]) => {
            let (owner, to) = (Handle::of(owner)?, to.text()?.into());
            match owner.kind {
                _ if owner.name() == to => return Ok(Some(NULL)),
                Some(kind) => SchemaChange::Rename { kind, from: owner.name(), to },
                None => SchemaChange::RenameIndex { from: owner.name(), to },
            }
        }
        ("addIndexKey", [index, key, parameters @ ..]) => {
            let (index, fields) =
                (Handle::name_of(index, None)?, maker::declared(draft, &maker::field(key, parameters)?)?);
            let mut draft = draft.lock();
            mixed::add_fields(&draft.graph, &index, fields).into_iter().try_for_each(|change| draft.push(change))?;
            return Ok(Some(NULL));
        }
        ("updateIndex", [index, Object::Constant(action)] | [index, Object::Constant(action), _]) => {
            return update_index(draft, Handle::name_of(index, None)?, action).map(Some);
        }
        // Every transaction is serializable, which is more than any modifier asks for.
        ("setConsistency", [owner, Object::Constant(modifier)]) if java::CONSISTENCIES.contains(modifier) => {
            return Handle::of(owner).map(|_| Some(NULL));
        }
        ("forceCloseInstance", [name]) => {
            return Err(fault(format!("there is no other instance named {name}; servers leave no names in the graph")));
        }
        _ => return Ok(None),
    };
    draft.lock().push(change)?;
    Ok(Some(if method.starts_with("add") { args[0].clone() } else { NULL }))
}

fn update_index(draft: &SharedDraft, name: String, action: &str) -> Result<Object> {
    let mut draft = draft.lock();
    let change = match action {
        "REGISTER_INDEX" => return Ok(Managed::Job(None).into()),
        // As in JanusGraph, this job needs no commit.
        "REINDEX" if !draft.adds_index(&name) => return Ok(Managed::Job(Some(name)).into()),
        "REINDEX" | "ENABLE_INDEX" => SchemaChange::EnableIndex(name),
        // Disabling an index deletes its entries.
        "DISABLE_INDEX" | "DISCARD_INDEX" | "MARK_DISCARDED" | "REMOVE_INDEX" => SchemaChange::DisableIndex(name),
        "DROP_INDEX" => SchemaChange::DropIndex(name),
        _ => return Err(fault(format!("expected a SchemaAction, found {action}"))),
    };
    draft.push(change)?;
    Ok(Managed::Job(None).into())
}

/// `get` and `set`. The graph stores no settings, so `set` only takes the value that is in force.
pub(super) fn setting(options: &GraphOptions, method: &str, args: &[Object]) -> Result<Option<Object>> {
    let (("get", [key]) | ("set", [key, _])) = (method, args) else { return Ok(None) };
    let value = match key.text()? {
        "schema.default" => match options.undeclared {
            Undeclared::Create => "default",
            Undeclared::CreateList => "tp3",
            Undeclared::Refuse => "none",
            Undeclared::IgnoreProperty => "ignore-prop",
        }
        .to_string(),
        "schema.constraints" => options.constraints.to_string(),
        "query.force-index" => options.force_index.to_string(),
        "graph.set-vertex-id" | "graph.allow-custom-vid-types" => true.to_string(),
        _ => return Err(fault(format!("the graph stores no setting {key}; settings come from its .properties file"))),
    };
    if args.get(1).is_some_and(|wanted| wanted.to_string() != value) {
        return Err(fault(format!("{key} is {value}; to change that, edit the .properties file and restart")));
    }
    Ok(Some(if method == "get" { value.into() } else { NULL }))
}
