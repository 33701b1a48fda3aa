//! The state cell: `schema-version [fence]`, kept in several copies.
//!
//! A transaction on a shared backend reads one copy along with its first read, and a change writes them all, which
//! aborts older writers. On a local backend this process makes every change, so readers go by what is in memory.

use std::sync::atomic::Ordering::SeqCst;

use bytes::Bytes;
use yanus_graph_codec::varint;
use yanus_kv_spi::{Access, Backend, ByteRange, CellAddress, Keys, Slice, Store, Transaction};

use crate::changes::Event;
use crate::graph::bookkeep;
use crate::{Graph, Result};

const COPIES: u8 = 8;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) schema_version: u64,
    /// Present, and never empty, while a bulk load is unfinished. The loader decides what it says.
    pub(crate) fence: Option<Bytes>,
}

impl State {
    /// A slice that holds one of the copies.
    pub(crate) fn any_copy() -> Slice {
        Slice::new(Store::System, Keys::one(address(fastrand::u8(..COPIES)).key), ByteRange::exactly(Bytes::new()))
    }

    /// An absent cell is the state of a new graph.
    pub(crate) fn decode(stored: Option<&[u8]>) -> Result<Self> {
        let Some(mut stored) = stored else { return Ok(Self::default()) };
        let schema_version = varint::take(&mut stored)?;
        Ok(Self { schema_version, fence: (!stored.is_empty()).then(|| Bytes::copy_from_slice(stored)) })
    }

    pub(crate) async fn load(backend: &dyn Backend) -> Result<Self> {
        Self::read(&mut Transaction::begin(backend, Access::Serializable).await?).await
    }

    pub(crate) async fn read(txn: &mut Transaction) -> Result<Self> {
        Self::decode(txn.get(&address(0)).await?.as_deref())
    }

    pub(crate) fn write(&self, txn: &mut Transaction) -> Result<()> {
        let write = |copy| match self.encode() {
            Some(value) => txn.put(address(copy), value),
            None => txn.delete(address(copy)),
        };
        Ok((0..COPIES).try_for_each(write)?)
    }

    /// Fails `txn`'s commit unless the schema then has this version and there is no fence.
    pub(crate) fn expect(txn: &mut Transaction, schema_version: u64) {
        txn.expect(address(fastrand::u8(..COPIES)), Self { schema_version, fence: None }.encode());
    }

    fn encode(&self) -> Option<Bytes> {
        let mut out = Vec::new();
        varint::put(&mut out, self.schema_version);
        out.extend_from_slice(self.fence.as_deref().unwrap_or_default());
        (out != [0]).then(|| out.into())
    }
}

/// The first byte spreads the copies over the key space.
fn address(copy: u8) -> CellAddress {
    let key = [&[copy * (u8::MAX / COPIES + 1)], b"state".as_slice()].concat();
    CellAddress { store: Store::System, key: key.into(), column: Bytes::new() }
}

impl Graph {
    /// The load fence as stored now.
    pub(crate) async fn fence(&self) -> Result<Option<Bytes>> {
        Ok(State::load(&*self.backend).await?.fence)
    }

    /// Replaces the load fence, or returns false if it is not `expected`. While there is one, transactions are refused.
    /// `logged` enters the change log in the same commit.
    pub(crate) async fn swap_fence(
        &self,
        expected: Option<&Bytes>,
        fence: Option<&Bytes>,
        logged: Option<&Event>,
    ) -> Result<bool> {
        let swapped = bookkeep(&*self.backend, |mut txn| async move {
            let state = State::read(&mut txn).await?;
            if state.fence.as_ref() != expected {
                return Ok(false);
            }
            State { fence: fence.cloned(), ..state }.write(&mut txn)?;
            if let Some(event) = logged {
                self.log(&mut txn, event).await?;
            }
            txn.commit().await?;
            Ok(true)
        })
        .await?;
        if swapped {
            self.fenced.store(fence.is_some(), SeqCst);
        }
        Ok(swapped)
    }
}
