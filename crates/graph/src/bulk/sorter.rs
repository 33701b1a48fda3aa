//! Sorts more records than fit in memory, by the bytes of their keys.
//!
//! A full buffer goes to an actor that sorts it and spills it as a run, while the next one fills. Runs are merged
//! [`FAN_IN`] at a time, so that open files and their buffers grow only with the logarithm of the input.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;
use std::path::{Path, PathBuf};

use super::Result;
use super::spool::{Replay, Spool};
use super::stage::{Stage, Worker};

const FAN_IN: usize = 48;

pub struct Sorter {
    buffer: Buffer,
    buffer_bytes: usize,
    count: u64,
    directory: PathBuf,
    spiller: Option<Stage<Spiller>>,
}

impl Sorter {
    pub fn new(memory_bytes: usize, directory: &Path) -> Self {
        let (buffer, directory) = (Buffer::default(), directory.to_owned());
        Self { buffer, buffer_bytes: memory_bytes / 2, count: 0, directory, spiller: None }
    }

    /// The key and the value are each given in parts.
    #[inline]
    pub fn push(&mut self, key: &[&[u8]], value: &[&[u8]]) -> Result<()> {
        self.buffer.push(key, value);
        self.count += 1;
        if self.buffer.size() > self.buffer_bytes { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        let spiller = match &mut self.spiller {
            Some(spiller) => spiller,
            none => {
                none.insert(Stage::start("sort", 1, Spiller { runs: Vec::new(), directory: self.directory.clone() })?)
            }
        };
        let (bytes, entries) = (self.buffer.bytes.len(), self.buffer.entries.len());
        spiller.send(std::mem::take(&mut self.buffer))?;
        self.buffer =
            Buffer { bytes: Vec::with_capacity(bytes + bytes / 8), entries: Vec::with_capacity(entries + entries / 8) };
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn finish(mut self) -> Result<Sorted> {
        self.buffer.sort();
        let runs = self.spiller.map(Stage::finish).transpose()?.into_iter().flat_map(|spiller| spiller.runs);
        let runs = runs.map(|(_, run)| Run::File(run)).chain([Run::Memory { buffer: self.buffer, taken: 0 }]);
        Ok(Sorted { count: self.count, ..Sorted::merge(runs)? })
    }
}

/// The first bytes of a key, which are the whole of most keys, as integers that order like them.
type Prefix = [u64; 3];

#[inline]
fn prefix(key: &[u8]) -> Prefix {
    let mut words = [[0; 8]; 3];
    let length = key.len().min(size_of::<Prefix>());
    words.as_flattened_mut()[..length].copy_from_slice(&key[..length]);
    words.map(u64::from_be_bytes)
}

/// Compares word by word, which is much quicker than comparing arrays.
#[inline]
fn compare(a: &Prefix, b: &Prefix) -> Ordering {
    let high = |prefix: &Prefix| u128::from(prefix[0]) << 64 | u128::from(prefix[1]);
    high(a).cmp(&high(b)).then(a[2].cmp(&b[2]))
}

#[derive(Default)]
struct Buffer {
    /// For each record the length of its key in two bytes, the key and the value.
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    prefix: Prefix,
    start: u32,
    end: u32,
}

impl Entry {
    #[inline]
    fn record(self, bytes: &[u8]) -> (&[u8], &[u8]) {
        let record = &bytes[self.start as usize..self.end as usize];
        record[2..].split_at(u16::from_le_bytes([record[0], record[1]]).into())
    }
}

impl Buffer {
    #[inline]
    fn push(&mut self, key: &[&[u8]], value: &[&[u8]]) {
        let start = self.bytes.len();
        let key_bytes: usize = key.iter().map(|part| part.len()).sum();
        self.bytes.extend(u16::try_from(key_bytes).expect("a key holds at most one id").to_le_bytes());
        key.iter().for_each(|part| self.bytes.extend_from_slice(part));
        let prefix = prefix(&self.bytes[start + 2..]);
        value.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.entries.push(Entry { prefix, start: start as u32, end: self.bytes.len() as u32 });
    }

    fn size(&self) -> usize {
        self.bytes.len() + self.entries.len() * size_of::<Entry>()
    }

    fn sort(&mut self) {
        let key = |entry: &Entry| entry.record(&self.bytes).0;
        self.entries.sort_unstable_by(|a, b| compare(&a.prefix, &b.prefix).then_with(|| key(a).cmp(key(b))));
    }
}

struct Spiller {
    /// Each with the number of merges that it has been through, highest first.
    runs: Vec<(u32, Replay)>,
    directory: PathBuf,
}

impl Worker for Spiller {
    type Batch = Buffer;

    fn take(&mut self, mut buffer: Buffer) -> Result<()> {
        buffer.sort();
        let (mut level, mut inputs) = (0, vec![Run::Memory { buffer, taken: 0 }]);
        loop {
            let (mut sorted, mut run) = (Sorted::merge(inputs)?, Spool::new(0, &self.directory));
            while let Some((key, value)) = sorted.next()? {
                run.push(key, value)?;
            }
            self.runs.push((level, run.replay()?));
            let Some(first) = self.runs.len().checked_sub(FAN_IN).filter(|&first| self.runs[first].0 == level) else {
                return Ok(());
            };
            inputs = self.runs.drain(first..).map(|(_, run)| Run::File(run)).collect();
            level += 1;
        }
    }
}

enum Run {
    Memory { buffer: Buffer, taken: usize },
    File(Replay),
}

impl Run {
    /// Moves to the next record and gives its prefix.
    #[inline]
    fn advance(&mut self) -> io::Result<Option<Prefix>> {
        Ok(match self {
            Self::Memory { buffer, taken } => {
                *taken += 1;
                buffer.entries.get(*taken - 1).map(|entry| entry.prefix)
            }
            Self::File(replay) => replay.advance()?.then(|| prefix(replay.current().0)),
        })
    }

    #[inline]
    fn current(&self) -> (&[u8], &[u8]) {
        match self {
            Self::Memory { buffer, taken } => buffer.entries[taken - 1].record(&buffer.bytes),
            Self::File(replay) => replay.current(),
        }
    }
}

/// A run at one of its records. The smallest key is the greatest, for the heap.
struct Cursor {
    prefix: Prefix,
    run: Box<Run>,
}

impl Ord for Cursor {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&other.prefix, &self.prefix).then_with(|| other.run.current().0.cmp(self.run.current().0))
    }
}

impl PartialOrd for Cursor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cursor {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cursor {}

/// A sorter's records, in order.
pub struct Sorted {
    pub count: u64,
    cursors: BinaryHeap<Cursor>,
    started: bool,
}

impl Sorted {
    fn merge(runs: impl IntoIterator<Item = Run>) -> io::Result<Self> {
        let mut cursors = BinaryHeap::new();
        for mut run in runs {
            cursors.extend(run.advance()?.map(|prefix| Cursor { prefix, run: Box::new(run) }));
        }
        Ok(Self { count: 0, cursors, started: false })
    }

    /// The next key and value.
    #[inline]
    pub fn next(&mut self) -> io::Result<Option<(&[u8], &[u8])>> {
        if std::mem::replace(&mut self.started, true)
            && let Some(mut least) = self.cursors.peek_mut()
        {
            match least.run.advance()? {
                Some(prefix) => least.prefix = prefix,
                None => drop(PeekMut::pop(least)),
            }
        }
        Ok(self.cursors.peek().map(|least| least.run.current()))
    }
}
