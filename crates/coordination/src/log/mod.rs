//! A durable, numbered log of messages that any process can append to and follow.
//!
//! A log is one row, keyed by its name. An append moves the head and writes its messages in one serializable commit,
//! so positions have no gaps, never rest on a clock, and are seen in the same order by every reader.
//!
//! ```text
//! 0              -> next position | time of the last message
//! 1 | position   -> time | payload              times are microseconds since 1970
//! 2 | name       -> the position saved under that marker
//! ```

mod reader;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
pub use reader::Subscription;
use tokio::sync::{Mutex, watch};
use yanus_kv_spi::{
    Access, Backend, Backoff, ByteRange, Cell, CellAddress, Keys, KvError, Read, Result, Slice, Store, Transaction,
};

use crate::number;

const HEAD: u8 = 0;
const MESSAGE: u8 = 1;
const MARKER: u8 = 2;
const TRIM_BATCH: usize = 4096;

/// Clones share one queue for appends, and wake each other's subscriptions.
#[derive(Clone)]
pub struct Log {
    backend: Arc<dyn Backend>,
    store: Store,
    name: Bytes,
    turn: Arc<Mutex<()>>,
    appended: watch::Sender<()>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Counts from 0.
    pub position: u64,
    /// The sender's clock, raised if need be so that times never fall along the log.
    pub time: SystemTime,
    pub payload: Bytes,
}

/// Where a subscription starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    Position(u64),
    /// After every message that has been appended so far.
    Now,
    /// At the first message whose time is not before this.
    Time(SystemTime),
    /// At the position saved under this name, or at 0 if there is none.
    Marker(String),
}

impl Log {
    pub fn new(backend: Arc<dyn Backend>, store: Store, name: &str) -> Self {
        Self { backend, store, name: name.to_owned().into(), turn: Arc::default(), appended: watch::Sender::new(()) }
    }

    /// Appends all the payloads or none, and returns their positions once they are durable.
    pub async fn append(&self, payloads: &[Bytes]) -> Result<Range<u64>> {
        let _turn = self.turn.lock().await;
        let positions = retry(|| self.try_append(payloads)).await?;
        self.appended.send_replace(());
        Ok(positions)
    }

    /// Up to `limit` messages from position `from` on. It may give fewer, but none only at the end of the log.
    pub async fn read(&self, from: u64, limit: usize) -> Result<Vec<Message>> {
        retry(|| async { self.read_within(&mut self.begin().await?, from, limit).await }).await
    }

    /// Follows the log until the subscription is dropped.
    pub async fn subscribe(&self, start: Start) -> Result<Subscription> {
        let position = match start {
            Start::Position(position) => position,
            Start::Now => self.number_at(self.address(HEAD, &[])).await?,
            Start::Time(time) => self.position_at(time).await?,
            Start::Marker(name) => self.number_at(self.address(MARKER, name.as_bytes())).await?,
        };
        reader::spawn(self.clone(), position)
    }

    /// Saves the position at which [`Start::Marker`] resumes: one past the last message that was dealt with.
    pub async fn save_marker(&self, name: &str, position: u64) -> Result<()> {
        self.write(vec![(self.address(MARKER, name.as_bytes()), Some(number::encode(position)))]).await
    }

    /// Deletes the messages before a position. A reader that was behind it goes on from there.
    pub async fn trim(&self, before: u64) -> Result<()> {
        let mut from = 0;
        loop {
            let mut messages = self.read(from, TRIM_BATCH).await?;
            messages.retain(|message| message.position < before);
            let Some(last) = messages.last() else { return Ok(()) };
            from = last.position + 1;
            self.write(messages.iter().map(|message| (self.message_address(message.position), None)).collect()).await?;
        }
    }

    async fn try_append(&self, payloads: &[Bytes]) -> Result<Range<u64>> {
        let mut transaction = self.begin().await?;
        let positions = self.append_within(&mut transaction, payloads, SystemTime::now()).await?;
        transaction.commit().await?;
        Ok(positions)
    }

    /// The position of the next message. Like the other `_within` methods, it is part of the caller's serializable
    /// transaction.
    pub async fn end_within(&self, transaction: &mut Transaction) -> Result<u64> {
        number_in(transaction.get(&self.address(HEAD, &[])).await?)
    }

    pub async fn append_within(
        &self,
        transaction: &mut Transaction,
        payloads: &[Bytes],
        now: SystemTime,
    ) -> Result<Range<u64>> {
        let head = self.address(HEAD, &[]);
        let stored = transaction.get(&head).await?;
        let (first, last_time) = match &stored {
            Some(stored) => number::split(stored).and_then(|(next, time)| Ok((next, number::decode(&time)?)))?,
            None => (0, 0),
        };
        let end = first + payloads.len() as u64;
        let time = number::encode(microseconds(now).max(last_time));
        for (position, payload) in (first..end).zip(payloads) {
            transaction.put(self.message_address(position), [&time[..], payload].concat().into())?;
        }
        transaction.expect(head.clone(), stored);
        transaction.put(head, [number::encode(end), time].concat().into())?;
        Ok(first..end)
    }

    pub fn remove_within(&self, transaction: &mut Transaction, position: u64) -> Result<()> {
        transaction.delete(self.message_address(position))
    }

    pub async fn read_within(&self, transaction: &mut Transaction, from: u64, limit: usize) -> Result<Vec<Message>> {
        let columns = ByteRange::between(self.message_address(from).column, vec![MESSAGE + 1]);
        let slice =
            Slice { per_key_limit: Some(limit), ..Slice::new(self.store, Keys::one(self.name.clone()), columns) };
        transaction.read_first(Read::new(vec![slice])).await?.iter().map(decode_message).collect()
    }

    /// A binary search, since times never fall.
    async fn position_at(&self, time: SystemTime) -> Result<u64> {
        let mut candidates = 0..self.number_at(self.address(HEAD, &[])).await?;
        while !candidates.is_empty() {
            let middle = candidates.start.midpoint(candidates.end);
            match self.read(middle, 1).await?.first() {
                Some(message) if microseconds(message.time) < microseconds(time) => candidates.start = middle + 1,
                _ => candidates.end = middle,
            }
        }
        Ok(candidates.start)
    }

    async fn number_at(&self, address: CellAddress) -> Result<u64> {
        number_in(retry(|| async { self.begin().await?.get(&address).await }).await?)
    }

    async fn write(&self, cells: Vec<(CellAddress, Option<Bytes>)>) -> Result<()> {
        retry(|| async {
            let mut transaction = self.begin().await?;
            for (address, value) in cells.iter().cloned() {
                match value {
                    Some(value) => transaction.put(address, value)?,
                    None => transaction.delete(address)?,
                }
            }
            transaction.commit().await
        })
        .await
    }

    /// Reads are serializable too, since a stale one could show a later message without an earlier one.
    async fn begin(&self) -> Result<Transaction> {
        Transaction::begin(&*self.backend, Access::Serializable).await
    }

    fn message_address(&self, position: u64) -> CellAddress {
        self.address(MESSAGE, &number::encode(position))
    }

    fn address(&self, kind: u8, rest: &[u8]) -> CellAddress {
        CellAddress { store: self.store, key: self.name.clone(), column: [&[kind], rest].concat().into() }
    }
}

async fn retry<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    let mut backoff = Backoff::new();
    loop {
        match attempt().await {
            Err(error) if backoff.wait_after(&error).await => {}
            outcome => return outcome,
        }
    }
}

/// The number that a cell starts with, or 0 if there is no such cell.
fn number_in(stored: Option<Bytes>) -> Result<u64> {
    stored.map_or(Ok(0), |stored| Ok(number::split(&stored)?.0))
}

fn decode_message(cell: &Cell) -> Result<Message> {
    let (time, payload) = number::split(&cell.value)?;
    let time = UNIX_EPOCH.checked_add(Duration::from_micros(time));
    let time = time.ok_or_else(|| KvError::Corrupt("a log message has an impossible time".to_owned()))?;
    Ok(Message { position: number::decode(&cell.column[1..])?, time, payload })
}

fn microseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros().try_into().unwrap_or(u64::MAX))
}
