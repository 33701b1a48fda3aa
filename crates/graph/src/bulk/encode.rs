//! Turns staged elements into cells, with their index entries and their expiry.
//!
//! Elements are numbered in the order of the input, and all have one stamp, so an adjacency list keeps that order too.

use std::sync::Arc;

use yanus_graph_codec::layout::{
    Area, EdgeRecord, ElementKind, Fields, Place, StoredProperty, VertexHead, generated_id,
};
use yanus_graph_codec::{CodecError, EdgeNumber, EdgeRef, Id, KeyId, LabelId, VertexNumber, value_codec, varint};

use super::cells::Cells;
use super::check::Found;
use super::claims::Claims;
use super::fence::Reserved;
use super::ids::End;
use super::intake::Staged;
use super::sorter::Sorted;
use super::undo::signature;
use super::{Load, Origin, Phase, Result};
use crate::index::Subject;
use crate::schema::{Mapping, Rules};

pub struct Numbering {
    /// The id of each of [`Staged::names`].
    pub names: Vec<u32>,
    pub reserved: Reserved,
    pub first_property: u64,
}

/// Gives what the elements claim, which is yet to be settled.
pub fn encode<'a>(
    load: &'a Load,
    rules: &'a Arc<Rules>,
    staged: Staged,
    mut ends: Sorted,
    numbering: &Numbering,
    cells: &mut Cells,
) -> Result<Claims<'a>> {
    let (layout, created) = (load.graph.layout, load.graph.clock.stamp());
    let (Numbering { names, reserved, .. }, mut next_property) = (numbering, numbering.first_property);
    let (mut claims, mut done, total) = (Claims::new(load, rules), 0, staged.vertices.count + staged.edges.count);
    let mut finish_element = |cells: &mut Cells, claims: &mut Claims<'_>, origin, subject: Subject<'_>| {
        if !rules.indexes.is_empty() {
            enter_in_indexes(load, rules, cells, claims, origin, &subject)?;
        }
        done += 1;
        cells.finish_element()?;
        load.tick(Phase::Sorting, done, total)
    };

    let (mut vertex, mut indexed) = (VertexNumber(reserved.vertices.start), Vec::new());
    let mut replay = staged.vertex_spool.replay()?;
    cells.sign(signature(ElementKind::Vertex, vertex.0))?;
    while replay.advance()? {
        let (mut key, bytes) = replay.current();
        let mut body = Body { bytes, names };
        let (id, label) = (body.id(|| vertex.0)?, LabelId(body.name()?));
        let head = VertexHead { id, label, created, expires: rules.vertex_expiry(created, label) };
        cells.ledger.count(ElementKind::Vertex, label, head.expires, 1);
        layout.vertex_cells(vertex, &head, |place| cells.add(place))?;
        indexed.clear();
        while !body.bytes.is_empty() {
            let mut property = body.property(&mut next_property)?;
            property.expires = rules.property_expiry(created, property.key, head.expires);
            layout.property_cell(vertex, &property, |place| cells.add(place))?;
            if rules.indexes.iter().any(|index| index.keys.contains(&property.key)) {
                indexed.push(property);
            }
        }
        finish_element(cells, &mut claims, Origin::take(&mut key)?, Subject::Vertex(vertex, &head, &indexed))?;
        vertex.0 += 1;
    }

    let (mut number, mut fields) = (EdgeNumber(reserved.edges.start), Fields::new());
    let judges_edges = load.judges_labels(rules);
    replay = staged.edge_spool.replay()?;
    cells.sign(signature(ElementKind::Edge, number.0))?;
    while replay.advance()? {
        let (mut key, bytes) = replay.current();
        let origin = Origin::take(&mut key)?;
        let mut end = || take_end(&mut key, &mut ends, reserved.vertices.start);
        let ((out_vertex, out_label), (in_vertex, in_label)) = (end()?, end()?);
        let mut body = Body { bytes, names };
        let (id, label) = (body.id(|| number.0)?, LabelId(body.name()?));
        let edge = EdgeRef::new(number, label, out_vertex, in_vertex);
        let (mut expires, mut unidirected) = (None, false);
        if judges_edges {
            // Only a static vertex expires, and one that the graph already has gets no edges.
            let ends = [out_label, in_label];
            expires = rules.edge_expiry(created, label, ends.map(|end| rules.vertex_expiry(created, end)));
            unidirected = rules.is_unidirected(label);
            claims.edge(origin, edge, ends, reserved)?;
        }
        let record =
            EdgeRecord { edge, id, created, updated: None, expires, unidirected, fields: body.fields(fields)? };
        cells.ledger.count(ElementKind::Edge, label, expires, 1);
        layout.edge_cells(&record, |place| cells.add(place))?;
        finish_element(cells, &mut claims, origin, Subject::Edge(&record))?;
        fields = record.fields;
        number.0 += 1;
    }
    cells.empty_ledger()?;
    Ok(claims)
}

fn enter_in_indexes(
    load: &Load,
    rules: &Rules,
    cells: &mut Cells,
    claims: &mut Claims<'_>,
    origin: Origin,
    subject: &Subject<'_>,
) -> Result<()> {
    for (place, index) in rules.indexes.iter().enumerate() {
        let (layout, refuse) = (load.graph.layout, |problem| load.refuse(origin, problem));
        let mut entries = index.entries(layout, subject).map_err(refuse)?;
        match index.mapping {
            Mapping::Scalar => {}
            Mapping::Text => {
                for (_, expires, length) in index.lengths(layout, &entries) {
                    cells.ledger.count_text(index.id, expires, length, 1);
                }
            }
            Mapping::Vector(_) => entries.extend(index.load_reminder(layout, subject).map_err(refuse)?),
        }
        for ((key, column), entry) in &entries {
            cells.add(Place { area: Area::Index, key, column, value: &entry.value() });
            claims.entry(origin, place, key, entry)?;
        }
    }
    Ok(())
}

#[inline]
fn take_end(known: &mut &[u8], joined: &mut Sorted, first_vertex: u64) -> Result<(VertexNumber, LabelId)> {
    let (mut end, mut base) = (End(varint::take(known)?), first_vertex);
    if end.0 == 0 {
        let Some((_, [found, vertex @ ..])) = joined.next()? else {
            return Err(CodecError::Corrupt("an edge's end").into());
        };
        (end, base) = (End(varint::take(&mut &*vertex)?), if *found == Found::InLoad as u8 { first_vertex } else { 0 });
    }
    Ok((VertexNumber(base + end.vertex()), end.label()))
}

/// What is left of one staged element.
struct Body<'a> {
    bytes: &'a [u8],
    names: &'a [u32],
}

impl Body<'_> {
    fn id(&mut self, number: impl FnOnce() -> u64) -> Result<Id, CodecError> {
        if varint::take(&mut self.bytes)? == 0 {
            Ok(generated_id(number()))
        } else {
            value_codec::take_id(&mut self.bytes)
        }
    }

    fn name(&mut self) -> Result<u32, CodecError> {
        self.names.get(varint::take(&mut self.bytes)? as usize).copied().ok_or(CodecError::Corrupt("a staged name"))
    }

    fn property(&mut self, next_number: &mut u64) -> Result<StoredProperty, CodecError> {
        Ok(StoredProperty {
            key: KeyId(self.name()?),
            position: varint::take(&mut self.bytes)?,
            id: self.id(|| std::mem::replace(next_number, *next_number + 1))?,
            value: value_codec::take(&mut self.bytes)?,
            expires: None,
            fields: self.fields(Fields::new())?,
        })
    }

    fn fields(&mut self, mut reused: Fields) -> Result<Fields, CodecError> {
        reused.clear();
        for _ in 0..varint::take(&mut self.bytes)? {
            reused.push((KeyId(self.name()?), value_codec::take(&mut self.bytes)?));
        }
        Ok(reused)
    }
}
