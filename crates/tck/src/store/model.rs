//! The oracle: a plain sorted map, read by filtering. It shares no logic with what it checks.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use fastrand::Rng;
use yanus_kv_spi::{ByteRange, Cell, CellAddress, Keys, Order, PageLimit, Read, Slice, Store, Transaction, Write};

#[derive(Clone, Default)]
pub struct Model(pub BTreeMap<CellAddress, Bytes>);

impl Model {
    pub fn put_all(&self, transaction: &mut Transaction) -> Result<()> {
        Ok(self.0.iter().try_for_each(|(address, value)| transaction.put(address.clone(), value.clone()))?)
    }

    /// Writes to both the model and the transaction.
    pub fn write(&mut self, transaction: &mut Transaction, address: CellAddress, value: Option<Bytes>) -> Result<()> {
        match value {
            Some(value) => {
                self.0.insert(address.clone(), value.clone());
                Ok(transaction.put(address, value)?)
            }
            None => {
                self.0.remove(&address);
                Ok(transaction.delete(address)?)
            }
        }
    }

    pub fn delete_every(&mut self, step: usize, transaction: &mut Transaction) -> Result<()> {
        let doomed: Vec<CellAddress> = self.0.keys().step_by(step).cloned().collect();
        doomed.into_iter().try_for_each(|address| self.write(transaction, address, None))
    }

    pub fn writes(&self) -> Vec<Write> {
        self.0.iter().map(|(address, value)| Write { address: address.clone(), value: Some(value.clone()) }).collect()
    }

    pub async fn check_everything(&self, transaction: &mut Transaction) -> Result<()> {
        let whole = |store| Slice::new(store, Keys::Range(ByteRange::all()), ByteRange::all());
        self.check(transaction, Read::new(Store::ALL.map(whole).to_vec())).await
    }

    /// Reads page by page, and compares the cells with the model and each page with its limit.
    pub async fn check(&self, transaction: &mut Transaction, mut read: Read) -> Result<()> {
        let mut cells = Vec::new();
        loop {
            let page = transaction.read(&read).await?;
            let bytes_but_one: usize = page.cells.iter().rev().skip(1).map(Cell::size).sum();
            ensure!(page.cells.len() <= read.limit.rows, "{} cells on a page of {read:?}", page.cells.len());
            ensure!(bytes_but_one <= read.limit.bytes, "over {bytes_but_one} bytes on a page of {read:?}");
            cells.extend(page.cells);
            let Some(next) = page.next else { break };
            read.resume = Some(next);
        }
        let expected: Vec<Cell> = read.slices.iter().enumerate().flat_map(|(at, slice)| self.read(at, slice)).collect();
        if let Some(at) = (0..cells.len().max(expected.len())).find(|&at| cells.get(at) != expected.get(at)) {
            let brief = |cell: Option<&Cell>| format!("{cell:?}").chars().take(300).collect::<String>();
            let (found, wanted) = (brief(cells.get(at)), brief(expected.get(at)));
            bail!("cell {at} is {found} but should be {wanted}, in {:?} by {:?}", read.slices, read.limit);
        }
        Ok(())
    }

    fn read(&self, index: usize, slice: &Slice) -> Vec<Cell> {
        let from =
            |key: &Bytes| self.0.range(CellAddress { store: slice.store, key: key.clone(), column: Bytes::new() }..);
        let mut entries: Vec<(&CellAddress, &Bytes)> = match &slice.keys {
            Keys::List(keys) => {
                keys.iter().flat_map(|key| from(key).take_while(move |(at, _)| at.key == key)).collect()
            }
            Keys::Range(keys) => from(&keys.start).take_while(|(at, _)| keys.contains(&at.key)).collect(),
        };
        entries.retain(|(at, _)| at.store == slice.store && slice.columns.contains(&at.column));
        if slice.order == Order::Descending {
            entries.reverse();
        }
        let rows = entries.chunk_by(|left, right| left.0.key == right.0.key);
        rows.flat_map(|row| row.iter().take(slice.per_key_limit.unwrap_or(usize::MAX)))
            .map(|&(at, value)| Cell {
                slice: index,
                key: at.key.clone(),
                column: at.column.clone(),
                value: value.clone(),
            })
            .collect()
    }
}

impl FromIterator<(CellAddress, Bytes)> for Model {
    fn from_iter<I: IntoIterator<Item = (CellAddress, Bytes)>>(cells: I) -> Self {
        Self(cells.into_iter().collect())
    }
}

/// Draws addresses and reads from small pools of keys and columns, so that they often meet.
pub struct Dice {
    pub rng: Rng,
    pub stores: Vec<Store>,
    pub keys: Vec<Bytes>,
    pub columns: Vec<Bytes>,
}

impl Dice {
    /// With pools of the byte strings that break encodings: zeros, 255s, and prefixes of each other.
    pub fn awkward(seed: u64, keys: usize, columns: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut pool = |count: usize, shortest: usize| {
            let mut pool = vec![Bytes::from(vec![0; shortest])];
            while pool.len() < count {
                let mut bytes = pool[rng.usize(..pool.len())].to_vec();
                bytes.truncate(rng.usize(..24));
                bytes.extend((0..rng.usize(1..4)).map(|_| [0, 0, 0, 1, 4, 5, 127, 128, 255, 255][rng.usize(..10)]));
                pool.push(bytes.into());
            }
            pool
        };
        Self { keys: pool(keys, 1), columns: pool(columns, 0), stores: vec![Store::Edges, Store::SystemLog], rng }
    }

    pub fn address(&mut self) -> CellAddress {
        let rng = &mut self.rng;
        CellAddress { store: pick(rng, &self.stores), key: pick(rng, &self.keys), column: pick(rng, &self.columns) }
    }

    pub fn value(&mut self) -> Bytes {
        (0..self.rng.usize(..6)).map(|_| self.rng.u8(..)).collect()
    }

    pub fn model(&mut self, cells: usize) -> Model {
        (0..cells).map(|_| (self.address(), self.value())).collect()
    }

    pub fn slice(&mut self) -> Slice {
        let rng = &mut self.rng;
        let keys = match rng.u8(..3) {
            0 => Keys::Range(range(rng, &self.keys)),
            _ => Keys::list((0..rng.usize(..12)).map(|_| pick(rng, &self.keys))),
        };
        Slice {
            store: pick(rng, &self.stores),
            keys,
            columns: range(rng, &self.columns),
            order: pick(rng, &[Order::Ascending, Order::Descending]),
            per_key_limit: pick(rng, &[None, None, None, None, Some(0), Some(1), Some(1), Some(2), Some(3), Some(7)]),
        }
    }

    /// Up to three slices, often with pages of about `page_rows` cells.
    pub fn read(&mut self, page_rows: usize) -> Read {
        let slices = (0..self.rng.usize(1..4)).map(|_| self.slice()).collect();
        let rows = self.rng.usize(page_rows.div_ceil(4)..=page_rows);
        let whole = PageLimit::default();
        let limit = pick(&mut self.rng, &[whole, PageLimit { rows, ..whole }, PageLimit { bytes: rows * 20, ..whole }]);
        Read { limit, ..Read::new(slices) }
    }
}

/// Sometimes one that ends before it starts.
fn range(rng: &mut Rng, pool: &[Bytes]) -> ByteRange {
    let (one, other) = (pick(rng, pool), pick(rng, pool));
    match rng.u8(..9) {
        0 | 1 => ByteRange::all(),
        2 => ByteRange::exactly(one),
        3 => ByteRange::prefix(one),
        4 => ByteRange { start: one, end: None },
        5 => ByteRange::between(Bytes::new(), one),
        6 => ByteRange::between(one, other),
        _ => ByteRange::between(one.clone().min(other.clone()), one.max(other)),
    }
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}
