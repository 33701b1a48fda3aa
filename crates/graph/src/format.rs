//! The cell that says how a graph is encoded: `version spread`, written once when the graph is made.

use bytes::Bytes;
use yanus_graph_codec::layout::{FORMAT_VERSION, Layout};
use yanus_graph_codec::varint;
use yanus_kv_spi::{Backend, CellAddress, Store};

use crate::graph::bookkeep;
use crate::{GraphError, Result};

const FORMAT: CellAddress =
    CellAddress { store: Store::System, key: Bytes::from_static(b"format"), column: Bytes::new() };

/// Reads the stored layout, or settles it if the graph is new.
pub(crate) async fn open(backend: &dyn Backend) -> Result<Layout> {
    bookkeep(backend, |mut txn| async move {
        if let Some(stored) = txn.get(&FORMAT).await? {
            return decode(&stored);
        }
        let layout = Layout { spread: backend.features().sharded };
        let mut value = Vec::new();
        varint::put(&mut value, FORMAT_VERSION);
        value.push(layout.spread.into());
        txn.put(FORMAT, value.into())?;
        txn.commit().await?;
        Ok(layout)
    })
    .await
}

fn decode(mut stored: &[u8]) -> Result<Layout> {
    match (varint::take(&mut stored)?, stored) {
        (FORMAT_VERSION, &[spread @ (0 | 1)]) => Ok(Layout { spread: spread == 1 }),
        (FORMAT_VERSION, _) => Err(GraphError::corrupt("cannot decode the format cell")),
        (other, _) => Err(GraphError::UnknownFormat(other)),
    }
}
