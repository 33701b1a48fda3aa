//! Gathers a load's cells, with those of its ledger, and sends them to the writer in order.
//!
//! A sorted record is a cell's key and column, then the length of the key in two bytes and the value. No key begins
//! another, so records sort as their cells do.

use yanus_graph_codec::CodecError;
use yanus_graph_codec::layout::{Area, Layout, Place, column, expiry_of};

use super::sorter::Sorter;
use super::writer::Writer;
use super::{Load, Phase, Result};
use crate::ledger::Ledger;

pub struct Cells {
    layout: Layout,
    rows: Sorter,
    index: Sorter,
    /// Absent until writing may start.
    writer: Option<Writer>,
    pub ledger: Ledger,
    /// The size of the addresses in the ledger, and the size at which it is emptied.
    ledger_bytes: usize,
    ledger_room: usize,
    /// How often it was emptied, and what the columns of its cells end in.
    ledger_pages: u64,
    signature: Vec<u8>,
    /// The first failure within the present element.
    outcome: Result<()>,
}

impl Cells {
    pub fn new(load: &Load, writer: Option<Writer>) -> Self {
        let directory = &load.options.temp_dir;
        Self {
            layout: load.graph.layout,
            rows: Sorter::new(load.share(2), directory),
            index: Sorter::new(load.share(8), directory),
            writer,
            ledger: Ledger::default(),
            ledger_bytes: 0,
            ledger_room: load.share(64),
            ledger_pages: 0,
            signature: Vec::new(),
            outcome: Ok(()),
        }
    }

    #[inline]
    pub fn add(&mut self, place: Place<'_>) {
        if expiry_of(place.value).is_some() {
            self.ledger.note(place);
            self.ledger_bytes += place.key.len() + place.column.len();
        }
        let sorter = match (place.area, &mut self.writer) {
            _ if self.outcome.is_err() => return,
            // Edge records are made in the order of their numbers, and have rows of their own.
            (Area::Elements, Some(writer)) if place.column == column::EDGE_RECORD => {
                return self.outcome = writer.push(place);
            }
            (Area::Elements, _) => &mut self.rows,
            (Area::Index, _) => &mut self.index,
        };
        self.outcome = sorter.push(&[place.key, place.column], &[&(place.key.len() as u16).to_le_bytes(), place.value]);
    }

    #[inline]
    pub fn finish_element(&mut self) -> Result<()> {
        if self.ledger_bytes > self.ledger_room { self.empty_ledger() } else { self.take_outcome() }
    }

    /// Sets the signature for what the ledger gets from now on.
    pub fn sign(&mut self, signature: Vec<u8>) -> Result<()> {
        self.empty_ledger()?;
        self.signature = signature;
        Ok(())
    }

    pub fn empty_ledger(&mut self) -> Result<()> {
        let unique = [&self.ledger_pages.to_be_bytes(), self.signature.as_slice()].concat();
        std::mem::take(&mut self.ledger).cells(self.layout, &unique, |place| self.add(place));
        (self.ledger_bytes, self.ledger_pages) = (0, self.ledger_pages + 1);
        self.take_outcome()
    }

    fn take_outcome(&mut self) -> Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }

    /// `start_writing` is called unless there is a writer already.
    pub fn write_sorted(self, load: &Load, start_writing: impl FnOnce() -> Result<Writer>) -> Result<()> {
        let mut writer = self.writer.map_or_else(start_writing, Ok)?;
        let (mut done, total) = (0, self.rows.count() + self.index.count());
        for (area, sorter) in [(Area::Index, self.index), (Area::Elements, self.rows)] {
            writer.flush()?;
            let mut sorted = sorter.finish()?;
            while let Some((address, rest)) = sorted.next()? {
                let (key_bytes, value) = rest.split_first_chunk().ok_or(CodecError::Corrupt("a sorted cell"))?;
                let (key, column) = address.split_at(u16::from_le_bytes(*key_bytes).into());
                writer.push(Place { area, key, column, value })?;
                done += 1;
                load.tick(Phase::Writing, done, total)?;
            }
        }
        writer.finish()
    }
}
