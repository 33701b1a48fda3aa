//! Turns staged elements into cells, and sends them to the writer in order.
//!
//! Elements are numbered in the order of the input, and all have one stamp, so an adjacency list keeps that order too.

use yanus_graph_codec::layout::{
    Area, EdgeRecord, ElementKind, Fields, Place, StoredProperty, VertexHead, column, generated_id,
};
use yanus_graph_codec::{CodecError, EdgeNumber, EdgeRef, Id, KeyId, LabelId, VertexNumber, value_codec, varint};

use super::check::Found;
use super::fence::Reserved;
use super::intake::Staged;
use super::sorter::{Sorted, Sorter};
use super::writer::Writer;
use super::{Load, Phase, Result};
use crate::ledger::Ledger;

pub struct Numbering {
    /// The id of each of [`Staged::names`].
    pub names: Vec<u32>,
    pub reserved: Reserved,
    pub first_property: u64,
}

pub fn encode(load: &Load, staged: Staged, mut ends: Sorted, numbering: Numbering, writer: Writer) -> Result<()> {
    let (layout, created, directory) = (load.graph.layout, load.graph.clock.stamp(), &load.options.temp_dir);
    let (rows, index) = (Sorter::new(load.share(2), directory), Sorter::new(load.share(8), directory));
    let mut cells = Cells { rows, index, writer, outcome: Ok(()) };
    let Numbering { names, reserved, first_property: mut next_property } = numbering;
    let (mut done, total) = (0, staged.vertices.count + staged.edges.count);
    let mut finish_element = |cells: &mut Cells| {
        done += 1;
        std::mem::replace(&mut cells.outcome, Ok(()))?;
        load.tick(Phase::Sorting, done, total)
    };

    let mut ledgers = [Ledger::default(), Ledger::default()];
    let (mut replay, mut vertex) = (staged.vertex_spool.replay()?, VertexNumber(reserved.vertices.start));
    while replay.advance()? {
        let mut body = Body { bytes: replay.current().1, names: &names };
        let head = VertexHead { id: body.id(|| vertex.0)?, label: LabelId(body.name()?), created, expires: None };
        ledgers[0].count(ElementKind::Vertex, head.label, None, 1);
        layout.vertex_cells(vertex, &head, |place| cells.add(place))?;
        while !body.bytes.is_empty() {
            let property = body.property(&mut next_property)?;
            layout.property_cell(vertex, &property, |place| cells.add(place))?;
        }
        vertex.0 += 1;
        finish_element(&mut cells)?;
    }

    let (mut number, mut fields) = (EdgeNumber(reserved.edges.start), Fields::new());
    replay = staged.edge_spool.replay()?;
    while replay.advance()? {
        let (mut known_ends, bytes) = replay.current();
        let mut end = || take_end(&mut known_ends, &mut ends, reserved.vertices.start);
        let (out_vertex, in_vertex) = (end()?, end()?);
        let mut body = Body { bytes, names: &names };
        let (id, label) = (body.id(|| number.0)?, LabelId(body.name()?));
        let edge = EdgeRef::new(number, label, out_vertex, in_vertex);
        let record = EdgeRecord {
            edge,
            id,
            created,
            updated: None,
            expires: None,
            unidirected: false,
            fields: body.fields(fields)?,
        };
        ledgers[1].count(ElementKind::Edge, label, None, 1);
        layout.edge_cells(&record, |place| cells.add(place))?;
        fields = record.fields;
        number.0 += 1;
        finish_element(&mut cells)?;
    }
    drop((replay, ends));
    let firsts = [(ElementKind::Vertex, reserved.vertices.start), (ElementKind::Edge, reserved.edges.start)];
    for (ledger, (kind, first)) in ledgers.iter().zip(firsts) {
        ledger.cells(layout, &super::undo::signature(kind, first), |place| cells.add(place));
    }
    std::mem::replace(&mut cells.outcome, Ok(()))?;
    cells.write_sorted(load)
}

fn take_end(known: &mut &[u8], joined: &mut Sorted, first_vertex: u64) -> Result<VertexNumber> {
    if let Some(index) = varint::take(known)?.checked_sub(1) {
        return Ok(VertexNumber(first_vertex + index));
    }
    let Some((_, [found, vertex @ ..])) = joined.next()? else {
        return Err(CodecError::Corrupt("an edge's end").into());
    };
    let base = if *found == Found::InLoad as u8 { first_vertex } else { 0 };
    Ok(VertexNumber(base + varint::take(&mut &*vertex)?))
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

/// A sorted record is a cell's key and column, then the length of the key in two bytes and the value. No key begins
/// another, so records sort as their cells do.
struct Cells {
    rows: Sorter,
    index: Sorter,
    writer: Writer,
    /// The first failure within the present element.
    outcome: Result<()>,
}

impl Cells {
    #[inline]
    fn add(&mut self, place: Place<'_>) {
        let sorter = match place.area {
            _ if self.outcome.is_err() => return,
            // Edge records are made in the order of their numbers, and have rows of their own.
            Area::Elements if place.column == column::EDGE_RECORD => return self.outcome = self.writer.push(place),
            Area::Elements => &mut self.rows,
            Area::Index => &mut self.index,
        };
        self.outcome = sorter.push(&[place.key, place.column], &[&(place.key.len() as u16).to_le_bytes(), place.value]);
    }

    fn write_sorted(mut self, load: &Load) -> Result<()> {
        let (mut done, total) = (0, self.rows.count() + self.index.count());
        for (area, sorter) in [(Area::Index, self.index), (Area::Elements, self.rows)] {
            self.writer.flush()?;
            let mut sorted = sorter.finish()?;
            while let Some((address, rest)) = sorted.next()? {
                let (key_bytes, value) = rest.split_first_chunk().ok_or(CodecError::Corrupt("a sorted cell"))?;
                let (key, column) = address.split_at(u16::from_le_bytes(*key_bytes).into());
                self.writer.push(Place { area, key, column, value })?;
                done += 1;
                load.tick(Phase::Writing, done, total)?;
            }
        }
        self.writer.finish()
    }
}
