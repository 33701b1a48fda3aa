//! Checks each element on its own, and stages it until names have ids and elements have numbers.
//!
//! A staged vertex is `id label` and then `key position id value fields` for each property, and an edge is
//! `id label fields`. Each id is a flag and perhaps an id, `fields` is a count and then `key value` pairs, and a label
//! or key is an index into [`Staged::names`].

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;
use yanus_graph_codec::layout::{MAX_ID_BYTES, generating_number};
use yanus_graph_codec::{Edge, Id, LabelId, Value, Vertex, value_codec, varint};

use super::conform::{Conformer, UNMADE};
use super::ids::{Batch, IdRecorder, Item};
use super::sorter::Sorted;
use super::spool::Spool;
use super::stage::Stage;
use super::{Input, Load, LoadError, Origin, Result};
use crate::schema::{DataType, Index, Mapping, Rules};
use crate::{GraphError, NameKind};

const LARGEST_BATCH: usize = 256 << 10;
const BATCHES_IN_FLIGHT: usize = 4;
/// The most that numbers, a stamp and an expiry add to a staged record when it is stored, and that each of its names may grow.
const RECORD_GROWTH: usize = 42;
const NAME_GROWTH: usize = 3;

/// All the input, checked as far as one element at a time allows.
pub struct Staged {
    pub names: Vec<(NameKind, SmolStr)>,
    pub vertices: Census,
    pub edges: Census,
    pub properties: Census,
    pub vertex_spool: Spool,
    pub edge_spool: Spool,
}

/// What must be known of one kind of element to number it.
#[derive(Default)]
pub struct Census {
    pub count: u64,
    pub without_id: u64,
    /// The highest number from which a supplied id could have been generated.
    pub highest_generating: Option<u64>,
}

/// Reads every input. Also gives the ids, for [`super::check`].
pub fn read(load: &Arc<Load>, rules: &Arc<Rules>, inputs: Vec<Input>) -> Result<(Staged, Sorted)> {
    let recorder = Stage::start("ids", BATCHES_IN_FLIGHT, IdRecorder::new(load))?;
    let stager = Stager { max_value_bytes: load.graph.features.max_value_bytes, ..Stager::default() };
    let mut sink = Sink {
        load: load.clone(),
        rules: rules.clone(),
        conformer: Conformer::new(&load.graph, rules),
        file: 0,
        stager,
        batch: Batch::default(),
        batch_bytes: 0,
        recorder,
    };
    for (file, Input { name, read }) in inputs.into_iter().enumerate() {
        sink.file = file;
        read(&mut sink).map_err(|cause| {
            cause.downcast().map_or_else(|cause| LoadError::Input { file: name, cause }, |own| *own)
        })?;
    }
    sink.flush()?;
    let IdRecorder { vertex_spool, edge_spool, ids, .. } = sink.recorder.finish()?;
    let Stager { names, vertices, edges, properties, .. } = sink.stager;
    Ok((Staged { names, vertices, edges, properties, vertex_spool, edge_spool }, ids.finish()?))
}

/// Takes the elements of an [`Input`].
pub struct Sink {
    load: Arc<Load>,
    rules: Arc<Rules>,
    conformer: Option<Conformer>,
    file: usize,
    stager: Stager,
    batch: Batch,
    batch_bytes: usize,
    recorder: Stage<IdRecorder>,
}

impl Sink {
    /// Whether a key is a vector field, or declared as floats, so that a list of numbers is one value of it.
    pub fn takes_vectors(&self, key: &str) -> bool {
        let schema = &self.rules.stored.schema;
        let mut fields = schema.indexes.iter().flat_map(Index::fields);
        fields.any(|(own, mapping)| own == key && matches!(mapping, Mapping::Vector(_)))
            || schema.keys.iter().any(|own| own.name == key && own.data_type == DataType::FloatArray)
    }

    /// Takes a [`Value::Vertex`] or a [`Value::Edge`], of whose ends only the ids count. A null id is generated, and a
    /// null value is left out.
    pub fn push(&mut self, line: u64, element: &Value) -> Result<()> {
        let origin = Origin { file: self.file, line };
        let conformed = self.conformer.as_ref().map(|conformer| conformer.conform(element)).transpose();
        let conformed = conformed.map_err(|problem| self.load.refuse(origin, problem))?;
        let element = conformed.as_ref().unwrap_or(element);
        let label = match element {
            Value::Vertex(vertex) if self.load.judges_labels(&self.rules) => {
                self.load.graph.known_name(&self.rules, NameKind::VertexLabel, &vertex.label)
            }
            _ => None,
        };
        let bodies = &mut self.batch.bodies;
        let start = bodies.len();
        let staged = match element {
            Value::Vertex(vertex) => self.stager.vertex(bodies, vertex).map(|id| (id, None)),
            Value::Edge(edge) => self.stager.edge(bodies, edge).map(|(id, ends)| (id, Some(ends))),
            _ => Err(invalid("only vertices and edges can be loaded")),
        };
        let (id, ends) = staged.map_err(|problem| self.load.refuse(origin, problem))?;
        let id_bytes: usize = id.iter().chain(ends.iter().flatten()).map(super::ids::heap_bytes).sum();
        self.batch_bytes += size_of::<Item>() + id_bytes + bodies.len() - start;
        self.batch.items.push(Item {
            origin,
            id,
            label: LabelId(label.unwrap_or(UNMADE)),
            ends,
            body: start..bodies.len(),
        });
        if self.batch_bytes > self.load.share(64).min(LARGEST_BATCH) { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.load.check_wanted()?;
        self.batch_bytes = 0;
        let next = Batch { items: Vec::with_capacity(self.batch.items.len()), bodies: Vec::new() };
        self.recorder.send(std::mem::replace(&mut self.batch, next))
    }
}

#[derive(Default)]
struct Stager {
    max_value_bytes: usize,
    names: Vec<(NameKind, SmolStr)>,
    name_indexes: [HashMap<SmolStr, usize>; 3],
    vertices: Census,
    edges: Census,
    properties: Census,
    vertex_keys: Tally,
    field_keys: Tally,
}

impl Stager {
    fn vertex(&mut self, out: &mut Vec<u8>, vertex: &Vertex) -> crate::Result<Option<Id>> {
        let id = self.vertices.put_id(out, &vertex.id)?;
        self.put_name(out, NameKind::VertexLabel, &vertex.label)?;
        self.vertex_keys.restart();
        for property in vertex.properties.iter().filter(|property| !property.value.is_null()) {
            let key = self.put_name(out, NameKind::Key, &property.key)?;
            varint::put(out, self.vertex_keys.count(key));
            let start = out.len();
            self.properties.put_id(out, &property.id)?;
            value_codec::put(out, &property.value)?;
            self.put_fields(out, &property.properties)?;
            self.check_size(out.len() - start, &property.properties, || format!("the value of {:?}", property.key))?;
        }
        Ok(id)
    }

    fn edge(&mut self, out: &mut Vec<u8>, edge: &Edge) -> crate::Result<(Option<Id>, [Id; 2])> {
        let start = out.len();
        let id = self.edges.put_id(out, &edge.id)?;
        self.put_name(out, NameKind::EdgeLabel, &edge.label)?;
        self.put_fields(out, &edge.properties)?;
        self.check_size(out.len() - start, &edge.properties, || "the edge with its properties".into())?;
        Ok((id, [checked_id(&edge.out_vertex.id)?, checked_id(&edge.in_vertex.id)?]))
    }

    fn put_fields(&mut self, out: &mut Vec<u8>, fields: &[(SmolStr, Value)]) -> crate::Result<()> {
        let stored = || fields.iter().filter(|(_, value)| !value.is_null());
        varint::put(out, stored().count() as u64);
        self.field_keys.restart();
        for (name, value) in stored() {
            let key = self.put_name(out, NameKind::Key, name)?;
            if self.field_keys.count(key) > 0 {
                return Err(invalid(format!(
                    "{name:?} is given twice, and only a vertex can have several values for a key"
                )));
            }
            value_codec::put(out, value)?;
        }
        Ok(())
    }

    fn put_name(&mut self, out: &mut Vec<u8>, kind: NameKind, name: &SmolStr) -> crate::Result<usize> {
        let indexes = &mut self.name_indexes[kind as usize];
        let index = match indexes.get(name) {
            Some(&index) => index,
            None => {
                kind.check(name)?;
                indexes.insert(name.clone(), self.names.len());
                self.names.push((kind, name.clone()));
                self.names.len() - 1
            }
        };
        varint::put(out, index as u64);
        Ok(index)
    }

    fn check_size(&self, staged: usize, fields: &[(SmolStr, Value)], what: impl Fn() -> String) -> crate::Result<()> {
        let (bytes, limit) = (staged + RECORD_GROWTH + NAME_GROWTH * fields.len(), self.max_value_bytes);
        if bytes > limit {
            Err(invalid(format!("{} takes {bytes} bytes; the limit is {limit}", what())))
        } else {
            Ok(())
        }
    }
}

impl Census {
    fn put_id(&mut self, out: &mut Vec<u8>, id: &Value) -> crate::Result<Option<Id>> {
        self.count += 1;
        out.push(u8::from(!id.is_null()));
        if id.is_null() {
            self.without_id += 1;
            return Ok(None);
        }
        let id = checked_id(id)?;
        self.highest_generating = self.highest_generating.max(generating_number(&id));
        value_codec::put_id(out, &id);
        Ok(Some(id))
    }
}

/// Counts how often each name has come up since the last restart, without clearing anything.
#[derive(Default)]
struct Tally {
    round: u64,
    /// For each name, the round in which it last came up and how often.
    seen: Vec<(u64, u64)>,
}

impl Tally {
    fn restart(&mut self) {
        self.round += 1;
    }

    /// How often the name came up before.
    fn count(&mut self, name: usize) -> u64 {
        if name >= self.seen.len() {
            self.seen.resize(name + 1, (0, 0));
        }
        let (round, times) = self.seen[name];
        let before = if round == self.round { times } else { 0 };
        self.seen[name] = (self.round, before + 1);
        before
    }
}

fn checked_id(value: &Value) -> crate::Result<Id> {
    match Id::from_value(value) {
        Some(Id::String(text)) if text.len() > MAX_ID_BYTES => {
            Err(invalid(format!("an id takes {} bytes; the limit is {MAX_ID_BYTES}", text.len())))
        }
        id => id.ok_or_else(|| invalid("an id must be an integer, a string or a UUID")),
    }
}

fn invalid(problem: impl Into<String>) -> GraphError {
    GraphError::Invalid(problem.into())
}
