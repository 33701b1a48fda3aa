//! What a commit adds blindly beside its elements, so that writers never contend: changes to the counts of labels, and
//! the addresses of the cells that will expire. The janitor folds the first and reclaims the second.
//!
//! A count is the sum of all [`Book::Counts`] cells, less those of [`Book::ExpiringCounts`] whose time has come.

use std::collections::BTreeMap;

use bytes::Bytes;
use yanus_graph_codec::layout::{Area, Book, ElementKind, Expiry, Layout, Place, expiry_of, is_live};
use yanus_graph_codec::{CodecError, LabelId, varint};
use yanus_kv_spi::{self as kv, ByteRange, Cell, CellAddress, Keys, PageLimit, Read, Slice, Store, Tracking};

use crate::graph::bookkeep;
use crate::transaction::store_of;
use crate::{Graph, GraphError, Result};

/// Keeps one record of addresses, and so one transaction of the sweeper, small.
const RECORD_BYTES: usize = 16_384;
const FOLDED_AT_ONCE: usize = 8192;
const RECORDS_AT_ONCE: usize = 64;
/// Microseconds by which other servers' clocks may lag, and during which they still see what has expired here.
const REMOTE_GRACE: u64 = 30_000_000;

/// Beside the kinds of element, what is counted for a text field, whose number then stands in the label's place.
const TEXTS: u64 = 3;
const WORDS: u64 = 4;

/// Changes to counts, stored as `kind label change` in a row.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<(u64, u32), i64>);

impl Tally {
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for (&(kind, label), &change) in self.0.iter().filter(|&(_, &change)| change != 0) {
            let zigzag = (change << 1 ^ change >> 63).cast_unsigned();
            [kind, label.into(), zigzag].into_iter().for_each(|part| varint::put(&mut out, part));
        }
        out
    }

    /// Adds a stored tally, `sign` times.
    pub(crate) fn add_stored(&mut self, mut stored: &[u8], sign: i64) -> Result<()> {
        while !stored.is_empty() {
            let (kind, label, zigzag) =
                (varint::take(&mut stored)?, varint::take(&mut stored)?, varint::take(&mut stored)?);
            let change = (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed();
            let count = self.0.entry((kind, label as u32)).or_default();
            *count = count.wrapping_add(change.wrapping_mul(sign));
        }
        Ok(())
    }

    pub(crate) fn of(&self, kind: ElementKind) -> Vec<(LabelId, u64)> {
        let own = self.0.iter().filter(|&(&(own, _), &count)| own == kind as u64 && count > 0);
        own.map(|(&(_, label), &count)| (LabelId(label), count.cast_unsigned())).collect()
    }

    /// How many texts a field has, and how many words they have together.
    pub(crate) fn text_totals(&self, field: u32) -> (u64, u64) {
        [TEXTS, WORDS].map(|kind| self.0.get(&(kind, field)).map_or(0, |&count| count.max(0).cast_unsigned())).into()
    }
}

/// What one commit has to enter.
#[derive(Default)]
pub(crate) struct Ledger {
    counts: Tally,
    expiring_counts: BTreeMap<u64, Tally>,
    /// By expiry, records of `area key-length key column-length column` in a row.
    expiring_cells: BTreeMap<u64, Vec<Vec<u8>>>,
}

impl Ledger {
    pub(crate) fn count(&mut self, kind: ElementKind, label: LabelId, expires: Expiry, change: i64) {
        self.add((kind as u64, label.0), expires, change);
    }

    /// Counts a text of `length` words in, or with the sign -1 out.
    pub(crate) fn count_text(&mut self, field: u32, expires: Expiry, length: u64, sign: i64) {
        self.add((TEXTS, field), expires, sign);
        self.add((WORDS, field), expires, sign.wrapping_mul(length.cast_signed()));
    }

    fn add(&mut self, counted: (u64, u32), expires: Expiry, change: i64) {
        let expiring = expires.map(|expiry| self.expiring_counts.entry(expiry).or_default());
        for tally in expiring.into_iter().chain([&mut self.counts]) {
            *tally.0.entry(counted).or_default() += change;
        }
    }

    /// Notes a cell that is being put, if it expires.
    pub(crate) fn note(&mut self, place: Place<'_>) {
        let Some(expiry) = expiry_of(place.value) else { return };
        let records = self.expiring_cells.entry(expiry).or_default();
        let mut record = records.pop_if(|last| last.len() < RECORD_BYTES).unwrap_or_default();
        record.push(place.area as u8);
        for part in [place.key, place.column] {
            varint::put(&mut record, part.len() as u64);
            record.extend_from_slice(part);
        }
        records.push(record);
    }

    /// The changes to counts that are not stored yet. Nothing that a transaction can see has expired for it.
    pub(crate) fn pending(&self) -> Tally {
        Tally(self.counts.0.clone())
    }

    /// The cells to put. Their columns end in `unique`, which no other commit may use.
    pub(crate) fn cells(&self, layout: Layout, unique: &[u8], mut emit: impl FnMut(Place<'_>)) {
        let bucket = fastrand::u64(..layout.label_buckets());
        let mut put = |book, order: &[u64], value: &[u8]| {
            let mut column = Vec::new();
            order.iter().for_each(|&part| varint::put(&mut column, part));
            column.extend_from_slice(unique);
            if !value.is_empty() {
                emit(Place { area: Area::Index, key: &layout.book_key(book, bucket), column: &column, value });
            }
        };
        put(Book::Counts, &[], &self.counts.encode());
        self.expiring_counts.iter().for_each(|(&expiry, tally)| put(Book::ExpiringCounts, &[expiry], &tally.encode()));
        for (&expiry, records) in &self.expiring_cells {
            records.iter().zip(0..).for_each(|(record, part)| put(Book::ExpiringCells, &[expiry, part], record));
        }
    }
}

/// A book's cells in the given buckets: all of them, or those due by a time.
pub(crate) fn book_slice(layout: Layout, book: Book, buckets: std::ops::Range<u64>, due_by: Option<u64>) -> Slice {
    let end = due_by.map(|time| {
        let mut end = Vec::new();
        varint::put(&mut end, time.saturating_add(1));
        end.into()
    });
    Slice::new(
        Store::Index,
        Keys::list(buckets.map(|bucket| layout.book_key(book, bucket).into())),
        ByteRange { start: Bytes::new(), end },
    )
}

fn address_of(cell: &Cell) -> CellAddress {
    CellAddress { store: Store::Index, key: cell.key.clone(), column: cell.column.clone() }
}

impl Graph {
    pub(crate) fn safely_past(&self) -> u64 {
        self.clock.now().saturating_sub(if self.features.remote { REMOTE_GRACE } else { 0 })
    }

    pub(crate) async fn fold_counts(&self) -> Result<()> {
        for bucket in 0..self.layout.label_buckets() {
            while bookkeep(&*self.backend, |txn| self.fold_bucket(txn, bucket)).await? {}
        }
        Ok(())
    }

    /// Sums a bucket's cells into its first, whose column is empty. Returns whether there may be more.
    async fn fold_bucket(&self, mut txn: kv::Transaction, bucket: u64) -> Result<bool> {
        refuse_if_fenced(&mut txn).await?;
        let books = [(Book::Counts, None), (Book::ExpiringCounts, Some(self.safely_past()))];
        let slices = books.map(|(book, due_by)| book_slice(self.layout, book, bucket..bucket + 1, due_by)).into();
        // Untracked, so that new cells do not conflict. Only another fold removes any, and that changes the sum's cell.
        let limit = PageLimit { rows: FOLDED_AT_ONCE, ..PageLimit::default() };
        let page = txn.read(&Read { limit, tracking: Tracking::Untracked, ..Read::new(slices) }).await?;
        let old_sum = page.cells.first().filter(|cell| cell.column.is_empty()).map(|cell| cell.value.clone());
        if page.cells.len() == usize::from(old_sum.is_some()) {
            return Ok(false);
        }
        let mut sum = Tally::default();
        for cell in &page.cells {
            sum.add_stored(&cell.value, if cell.slice == 0 { 1 } else { -1 })?;
            txn.delete(address_of(cell))?;
        }
        // A change of nothing to label 0, new each time, makes the cell differ even when the sum does not.
        let mut value = sum.encode();
        [ElementKind::Edge as u64, fastrand::u64(..) << 32, 0]
            .into_iter()
            .for_each(|part| varint::put(&mut value, part));
        let address = CellAddress {
            store: Store::Index,
            key: self.layout.book_key(Book::Counts, bucket).into(),
            column: Bytes::new(),
        };
        txn.expect(address.clone(), old_sum);
        txn.put(address, value.into())?;
        txn.commit().await?;
        Ok(page.next.is_some())
    }

    pub(crate) async fn reclaim_expired(&self) -> Result<()> {
        while bookkeep(&*self.backend, |txn| self.reclaim_some(txn)).await? {}
        Ok(())
    }

    /// Returns whether there may be more.
    async fn reclaim_some(&self, mut txn: kv::Transaction) -> Result<bool> {
        refuse_if_fenced(&mut txn).await?;
        let now = self.safely_past();
        let due = book_slice(self.layout, Book::ExpiringCells, 0..self.layout.label_buckets(), Some(now));
        let limit = PageLimit { rows: RECORDS_AT_ONCE, ..PageLimit::default() };
        let page = txn.read(&Read { limit, tracking: Tracking::Untracked, ..Read::new(vec![due]) }).await?;
        let mut addresses = Vec::new();
        for record in &page.cells {
            decode_addresses(&record.value, &mut addresses)?;
            txn.delete(address_of(record))?;
        }
        // A cell may have been written again since, to last longer.
        let mut by_column: BTreeMap<(Store, Bytes), Vec<Bytes>> = BTreeMap::new();
        for CellAddress { store, key, column } in addresses {
            by_column.entry((store, column)).or_default().push(key);
        }
        let slice = |((store, column), keys)| Slice::new(store, Keys::list(keys), ByteRange::exactly(column));
        let slices: Vec<Slice> = by_column.into_iter().map(slice).collect();
        for cell in txn.read_all(Read::new(slices.clone())).await?.into_iter().filter(|cell| !is_live(&cell.value, now))
        {
            txn.delete(CellAddress { store: slices[cell.slice].store, key: cell.key, column: cell.column })?;
        }
        txn.commit().await?;
        Ok(page.next.is_some())
    }
}

/// A load that is undone takes its own cells back, so they must not be folded meanwhile.
async fn refuse_if_fenced(txn: &mut kv::Transaction) -> Result<()> {
    crate::state::State::read(txn).await?.fence.map_or(Ok(()), |_| Err(GraphError::Fenced))
}

fn decode_addresses(mut record: &[u8], out: &mut Vec<CellAddress>) -> Result<()> {
    while let Some(&area) = record.split_off_first() {
        let mut part = || {
            let length = varint::take(&mut record)? as usize;
            record
                .split_off(..length)
                .map(Bytes::copy_from_slice)
                .ok_or(CodecError::Corrupt("an expiring cell's address"))
        };
        let store = store_of(if area == Area::Index as u8 { Area::Index } else { Area::Elements });
        out.push(CellAddress { store, key: part()?, column: part()? });
    }
    Ok(())
}
