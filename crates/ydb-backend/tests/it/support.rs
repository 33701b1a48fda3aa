//! A double with a backend on it, and short ways to read and write.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use yanus_kv_spi::{
    Access, Backend, ByteRange, Cell, CellAddress, Keys, KvError, Read, Result, Slice, Store, Transaction, Write,
};
use yanus_ydb_backend::{ReadMode, YdbBackend, YdbOptions};
use yanus_ydb_double::{Double, Options};

pub struct Rig {
    pub backend: Arc<YdbBackend>,
    pub double: Double,
}

pub fn double() -> Double {
    Double::start(Options::default()).unwrap()
}

pub fn options(double: &Double) -> YdbOptions {
    YdbOptions::new(double.endpoint().parse().unwrap())
}

pub async fn open_error(options: YdbOptions) -> String {
    YdbBackend::open(options).await.err().expect("opening should fail").to_string()
}

impl Rig {
    pub async fn new() -> Self {
        Self::with(|_| {}).await
    }

    pub async fn in_mode(mode: ReadMode) -> Self {
        Self::with(|options| options.read_mode = mode).await
    }

    pub async fn with(adjust: impl FnOnce(&mut YdbOptions)) -> Self {
        let double = double();
        let mut options = options(&double);
        adjust(&mut options);
        let backend = YdbBackend::open(options).await.unwrap();
        double.reset_counts();
        Self { backend, double }
    }

    pub async fn begin(&self, access: Access) -> Transaction {
        Transaction::begin(&*self.backend, access).await.unwrap()
    }

    /// A blind write, in a commit of its own.
    pub async fn put(&self, key: &str, value: &str) -> Result<()> {
        let mut transaction = self.begin(Access::ReadWrite).await;
        transaction.put(at(key), bytes(value))?;
        transaction.commit().await
    }

    pub async fn get(&self, key: &str) -> Result<Option<String>> {
        get(&mut self.begin(Access::ReadOnly).await, key).await
    }

    /// Stores `columns` cells under each of `keys` numbered keys, and resets the counts.
    pub async fn fill(&self, keys: u32, columns: u32) {
        self.backend.bulk_write(grid(keys, columns, b"v")).await.unwrap();
        self.double.reset_counts();
    }

    pub async fn read(&self, slices: Vec<Slice>) -> Vec<Cell> {
        self.begin(Access::ReadOnly).await.read_all(Read::new(slices)).await.unwrap()
    }

    pub async fn stored_cells(&self) -> usize {
        self.read(vec![everything()]).await.len()
    }

    /// The queries since the last call.
    pub fn take_queries(&self) -> u64 {
        let queries = self.double.counts().queries();
        self.double.reset_counts();
        queries
    }
}

pub async fn get(transaction: &mut Transaction, key: &str) -> Result<Option<String>> {
    Ok(transaction.get(&at(key)).await?.map(|value| String::from_utf8(value.to_vec()).unwrap()))
}

pub fn bytes(text: &str) -> Bytes {
    text.to_owned().into()
}

pub fn number(number: u32) -> Bytes {
    number.to_be_bytes().to_vec().into()
}

pub fn at(key: &str) -> CellAddress {
    CellAddress { store: Store::Edges, key: bytes(key), column: bytes("c") }
}

pub fn grid(keys: u32, columns: u32, value: &[u8]) -> Vec<Write> {
    let value = Some(Bytes::copy_from_slice(value));
    let write = |key, column| {
        let address = CellAddress { store: Store::Edges, key: number(key), column: number(column) };
        Write { address, value: value.clone() }
    };
    (0..keys).flat_map(|key| (0..columns).map(move |column| write(key, column))).collect()
}

pub fn rows(keys: impl IntoIterator<Item = u32>, columns: std::ops::Range<u32>) -> Slice {
    let columns = ByteRange::between(number(columns.start), number(columns.end));
    Slice::new(Store::Edges, Keys::list(keys.into_iter().map(number)), columns)
}

pub fn everything() -> Slice {
    Slice::new(Store::Edges, Keys::Range(ByteRange::all()), ByteRange::all())
}

/// Waits for something that the backend does in the background.
pub async fn eventually(holds: impl Fn() -> bool) {
    let waiting = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), waiting).await.expect("the condition never held");
}

/// The name of an outcome's variant.
pub fn kind<T>(outcome: &Result<T>) -> &'static str {
    match outcome {
        Ok(_) => "ok",
        Err(KvError::Conflict) => "conflict",
        Err(KvError::ExpectationFailed) => "expectation failed",
        Err(KvError::Temporary(_)) => "temporary",
        Err(KvError::Undetermined(_)) => "undetermined",
        Err(KvError::Permanent(_)) => "permanent",
        Err(KvError::Closed) => "closed",
        Err(KvError::Invalid(_)) => "invalid",
        Err(other) => panic!("unexpected error: {other}"),
    }
}
