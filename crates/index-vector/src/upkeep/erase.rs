//! Deletes an index.
//!
//! On a sharded backend its keys are scattered, so they are found through the index itself: each document is named by a
//! mark or by a block. The head says that the index is being erased, which stops all other upkeep, and goes last.

use yanus_kv_spi::{Access, Cell, CellAddress, KvError, PageLimit, Read, Slice, Store, Tracking, Transaction};

use super::edit::Edit;
use super::{Upkeep, persist};
use crate::Result;
use crate::codes::Entry;
use crate::directory::Head;
use crate::index::Index;
use crate::keys::{Kind, integers};

/// For one transaction.
const MARKS: usize = 4096;
const PARTITIONS: usize = 8;

impl Index {
    pub async fn erase(&self) -> Result<()> {
        while persist(|| self.erase_some()).await? {}
        Ok(())
    }

    /// Says whether more may be left.
    async fn erase_some(&self) -> Result<bool> {
        let keys = self.keys;
        let mut transaction = self.begin(Access::Serializable).await?;
        let head = transaction.get(&keys.head()).await?.as_deref().map(Head::decode).transpose()?;
        let marks = first_cells(&mut transaction, keys.slice(Kind::Pending, 0..keys.buckets()), MARKS).await?;
        let listings = first_cells(&mut transaction, keys.slice(Kind::Directory, [0]), PARTITIONS).await?;

        let mut documents = marks.iter().map(|mark| Ok(integers::<1>(&mark.column)?[0])).collect::<Result<Vec<_>>>()?;
        let slots = listings.iter().map(|cell| Ok(integers::<2>(&cell.column)?[1])).collect::<Result<Vec<_>>>()?;
        let mut doomed = [marks, listings].concat();
        for (_, block) in keys.read(&mut transaction, Kind::Block, slots, Tracking::Untracked).await? {
            documents.extend(Entry::split(&block.value, &self.rotation)?.iter().map(|entry| entry.source().document));
            doomed.push(block);
        }
        let homes = keys.read(&mut transaction, Kind::Home, documents.clone(), Tracking::Untracked).await?;
        doomed.extend(homes.into_iter().map(|(_, cell)| cell));

        let more = !doomed.is_empty();
        for Cell { key, column, .. } in doomed {
            transaction.delete(CellAddress { store: Store::Index, key, column })?;
        }
        for document in documents {
            transaction.delete(keys.cell(Kind::Vectors, document, &[]))?;
        }
        match more {
            true => transaction.put(keys.head(), Head { erasing: true, ..Head::after(head) }.encode())?,
            false => transaction.delete(keys.head())?,
        }
        transaction.commit().await?;
        Ok(more)
    }
}

impl Upkeep<'_> {
    /// An index has no head before its first partitions, and none after it was erased. Its marks tell the two apart.
    pub(super) async fn expect_not_erased(&self, edit: &mut Edit<'_>) -> Result<()> {
        let view = self.index.view(&mut edit.transaction).await?;
        let &(document, stamp) = fastrand::choice(&*view.pending).ok_or(KvError::Conflict)?;
        edit.transaction.expect(self.index.keys.mark(document, stamp), Some(bytes::Bytes::new()));
        Ok(())
    }
}

/// Up to `rows` cells, and none only if there are none.
async fn first_cells(transaction: &mut Transaction, slice: Slice, rows: usize) -> Result<Vec<Cell>> {
    let read = Read { limit: PageLimit { rows, ..PageLimit::default() }, ..Read::new(vec![slice]) };
    Ok(transaction.read_first(read).await?)
}
