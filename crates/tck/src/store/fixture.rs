//! What a case works with: its storage, the backends open on it, and short ways to write and read.

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use yanus_kv_spi::{
    Access, Backend, Backoff, ByteRange, Cell, CellAddress, Keys, KvError, Read, Slice, Store, Transaction,
};

use super::Storage;
use super::model::Model;

/// Ends a case without a verdict.
#[derive(Debug)]
pub struct Skip(pub &'static str);

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

/// What differs between runs of the same cases.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub mode: Option<&'static str>,
    pub variable_keys: bool,
}

#[derive(Clone)]
pub struct Fixture {
    storage: Arc<dyn Storage>,
    setting: Setting,
    /// The first is the one that cases use unless they ask for a peer.
    open: Arc<Mutex<Vec<Arc<dyn Backend>>>>,
}

impl Fixture {
    pub async fn open(storage: Box<dyn Storage>, setting: Setting) -> Result<Self> {
        let fixture = Self { storage: storage.into(), setting, open: Arc::default() };
        fixture.open_another().await?;
        Ok(fixture)
    }

    pub fn backend(&self) -> Arc<dyn Backend> {
        self.open.lock()[0].clone()
    }

    /// The backend as another process would have it, where there can be one.
    pub async fn peer(&self) -> Result<Arc<dyn Backend>> {
        if self.backend().features().remote { self.open_another().await } else { Ok(self.backend()) }
    }

    pub fn is_durable(&self) -> bool {
        self.storage.is_durable()
    }

    pub async fn reopen(&self) -> Result<()> {
        ensure!(self.is_durable(), Skip("keeps nothing once closed"));
        self.close().await?;
        self.open_another().await.map(drop)
    }

    /// Closes the backends and removes their data.
    pub async fn clear(&self) -> Result<()> {
        self.close().await?;
        self.storage.clear().await
    }

    /// The key of a numbered row. Fixed-length keys sort as their numbers; the others are prefixes of each other.
    pub fn key(&self, number: usize) -> Bytes {
        if self.setting.variable_keys { number.to_string().into() } else { bytes(number) }
    }

    pub async fn reader(&self) -> Result<Transaction> {
        Ok(Transaction::begin(&*self.backend(), Access::ReadOnly).await?)
    }

    pub async fn writer(&self) -> Result<Transaction> {
        Ok(Transaction::begin(&*self.backend(), Access::ReadWrite).await?)
    }

    /// Commits a model's cells.
    pub async fn store(&self, model: &Model) -> Result<()> {
        let mut writer = self.writer().await?;
        model.put_all(&mut writer)?;
        Ok(writer.commit().await?)
    }

    /// Commits one cell, or with `None` its deletion.
    pub async fn set(&self, address: &CellAddress, value: Option<&'static str>) -> Result<()> {
        let mut writer = self.writer().await?;
        match value {
            Some(value) => writer.put(address.clone(), value.into())?,
            None => writer.delete(address.clone())?,
        }
        Ok(writer.commit().await?)
    }

    pub async fn get(&self, address: &CellAddress) -> Result<Option<Bytes>> {
        Ok(self.reader().await?.get(address).await?)
    }

    pub async fn read(&self, slice: Slice) -> Result<Vec<Cell>> {
        Ok(self.reader().await?.read_all(Read::new(vec![slice])).await?)
    }

    /// Checks that the stores hold the model's cells and no others.
    pub async fn holds(&self, model: &Model) -> Result<()> {
        model.check_everything(&mut self.reader().await?).await
    }

    pub async fn open_another(&self) -> Result<Arc<dyn Backend>> {
        let backend = self.storage.open(self.setting.mode).await?;
        self.open.lock().push(backend.clone());
        Ok(backend)
    }

    async fn close(&self) -> Result<()> {
        let open = std::mem::take(&mut *self.open.lock());
        for backend in open {
            backend.close().await?;
        }
        Ok(())
    }
}

/// Eight bytes that sort as the number does.
pub fn bytes(number: usize) -> Bytes {
    Bytes::copy_from_slice(&(number as u64).to_be_bytes())
}

pub fn number(bytes: &[u8]) -> Result<usize> {
    Ok(u64::from_be_bytes(bytes.try_into()?).try_into()?)
}

/// An address in the store that most cases use.
pub fn at(key: impl Into<Bytes>, column: impl Into<Bytes>) -> CellAddress {
    CellAddress { store: Store::Edges, key: key.into(), column: column.into() }
}

pub fn row(key: impl Into<Bytes>) -> Slice {
    Slice::new(Store::Edges, Keys::one(key), ByteRange::all())
}

pub fn scan(keys: ByteRange) -> Slice {
    Slice::new(Store::Edges, Keys::Range(keys), ByteRange::all())
}

/// Runs numbered tasks at once, and returns their results in no order.
pub async fn concurrently<T, F>(count: usize, task: impl Fn(usize) -> F) -> Result<Vec<T>>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    (0..count).map(task).collect::<JoinSet<_>>().join_all().await.into_iter().collect()
}

/// Runs a transaction again for as long as its error says to.
pub async fn retrying<F: Future<Output = Result<()>>>(attempt: impl Fn() -> F) -> Result<()> {
    let mut backoff = Backoff::new();
    loop {
        let Err(error) = attempt().await else { return Ok(()) };
        match error.downcast_ref::<KvError>() {
            Some(cause) if backoff.wait_after(cause).await => {}
            _ => return Err(error),
        }
    }
}
