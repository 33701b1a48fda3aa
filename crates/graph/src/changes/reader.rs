//! Follows the change log from a position. A reader that reaches the end sequences what waits, so it needs no janitor.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use yanus_kv_spi::{self as kv, ByteRange, Cell, Keys, Read, Slice, Store};

use super::outbox::Pointer;
use super::sequencer::PAGE;
use super::{Commit, record};
use crate::graph::bookkeep;
use crate::{Graph, GraphError, Result};

/// Records are fetched up to this size at once, or one by one if they are larger.
const FETCHED_BYTES: usize = 4 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Where a reader starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// At the oldest commit that is still kept.
    Oldest,
    /// At the commit with this position: one past the last that was dealt with.
    Position(u64),
    /// After every commit that has been acknowledged.
    Now,
}

impl From<u64> for Start {
    fn from(position: u64) -> Self {
        Self::Position(position)
    }
}

/// Gives commits in the order of their positions. Cancelling a call loses none.
pub struct ChangeReader {
    graph: Graph,
    position: u64,
    fetched: VecDeque<Commit>,
}

impl Graph {
    /// Fails if the log was never switched on, or does not hold the position.
    pub async fn changes(&self, from: impl Into<Start>) -> Result<ChangeReader> {
        let from = from.into();
        self.latest_rules().await?.stored.change_log.ok_or(GraphError::ChangeLogOff)?;
        // A position may belong to a commit that was acknowledged and still waits for its number.
        if from != Start::Oldest {
            self.sequence_all().await?;
        }
        let mut reader = ChangeReader { graph: self.clone(), position: 0, fetched: VecDeque::new() };
        reader.fetch(from).await?;
        Ok(reader)
    }
}

impl ChangeReader {
    /// The position of the next commit, which is the one to save.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The next commit, or `None` if it has given all that were acknowledged before this call.
    pub async fn next(&mut self) -> Result<Option<Commit>> {
        if self.fetched.is_empty() {
            self.fetch(self.position.into()).await?;
        }
        if self.fetched.is_empty() {
            self.graph.sequence().await?;
            self.fetch(self.position.into()).await?;
        }
        Ok(self.fetched.pop_front().inspect(|_| self.position += 1))
    }

    /// The next commit, whenever it comes. Fails once it has given all of a log that is switched off.
    pub async fn wait(&mut self) -> Result<Commit> {
        let mut is_off = false;
        loop {
            match self.next().await? {
                Some(commit) => return Ok(commit),
                None if is_off => return Err(GraphError::ChangeLogOff),
                None => is_off = self.graph.change_log_retention().await?.is_none(),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn fetch(&mut self, from: Start) -> Result<()> {
        (self.position, self.fetched) = bookkeep(&*self.graph.backend, |txn| self.try_fetch(txn, from)).await?;
        Ok(())
    }

    /// Gives the position that `from` stands for, and commits from there. One snapshot keeps trimming from cutting in.
    async fn try_fetch(&self, mut txn: kv::Transaction, from: Start) -> Result<(u64, VecDeque<Commit>)> {
        let log = self.graph.numbered_log();
        let end = log.end_within(&mut txn).await?;
        let wanted = match from {
            Start::Oldest => 0,
            Start::Position(position) => position,
            Start::Now => end,
        };
        let messages = if wanted < end { log.read_within(&mut txn, wanted, PAGE).await? } else { Vec::new() };
        let first = messages.first().map_or(end, |message| message.position);
        if wanted > end {
            return Err(GraphError::Invalid(format!(
                "the change log ends before position {end}, so position {wanted} is from another graph"
            )));
        } else if first != wanted && from != Start::Oldest {
            return Err(GraphError::PastRetention { position: wanted, oldest: first });
        }

        let (mut pointers, mut bytes) = (Vec::new(), 0);
        for message in &messages {
            if bytes < FETCHED_BYTES {
                let pointer = Pointer::decode(&message.payload)?;
                bytes = pointer.size.saturating_add(bytes);
                pointers.push(pointer);
            }
        }
        if pointers.is_empty() {
            return Ok((first, VecDeque::new()));
        }
        let rows = Keys::list(pointers.iter().map(|pointer| pointer.row.clone()));
        let cells = txn.read_all(Read::new(vec![Slice::new(Store::TxLog, rows, ByteRange::all())])).await?;
        let rows: HashMap<_, &[Cell]> = cells.chunk_by(|a, b| a.key == b.key).map(|row| (&row[0].key, row)).collect();
        let commit = |(position, pointer): (u64, &Pointer)| {
            let chunks = rows.get(&pointer.row).copied().unwrap_or_default();
            let record = chunks.iter().map(|chunk| &*chunk.value).collect::<Vec<_>>().concat();
            if record.len() != pointer.size {
                return Err(GraphError::corrupt(format!("the change log lacks part of position {position}")));
            }
            Ok(record::decode(position, &record)?)
        };
        Ok((first, (first..).zip(&pointers).map(commit).collect::<Result<_>>()?))
    }
}
