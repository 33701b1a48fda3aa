//! Times the backend's hot paths on a temporary directory: `cargo run --release --example timings`.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use tokio::task::JoinSet;
use yanus_embedded_backend::{EmbeddedBackend, EmbeddedOptions};
use yanus_kv_spi::{Access, Backend, ByteRange, CellAddress, Keys, Read, Result, Slice, Store, Transaction, Write};

const KEYS: u32 = 30_000;
const COLUMNS: u32 = 10;
const ROUNDS: usize = 5;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = tempfile::tempdir()?;
    let open = async || EmbeddedBackend::open(&directory, EmbeddedOptions::default()).await;
    let cell = |key, column| Write { address: address(key, column), value: Some(vec![7; 24].into()) };
    let writes = (0..KEYS).flat_map(|key| (0..COLUMNS).map(move |column| cell(key, column))).collect();
    let backend = open().await?;
    let start = Instant::now();
    backend.bulk_write(writes).await?;
    println!("bulk write of {} cells: {:.1?}", KEYS * COLUMNS, start.elapsed());
    drop(backend);
    time("open and close", 1, async || open().await?.close().await).await?;

    let backend = open().await?;
    let reader = async || Transaction::begin(&*backend, Access::ReadOnly).await;
    let begin = async || {
        for _ in 0..100_000 {
            reader().await?;
        }
        Ok(())
    };
    time("begin and drop a reader", 100_000, begin).await?;
    let every = |step| Keys::list((0..KEYS).step_by(step).map(number));
    let reads = [
        ("one column of every key, per key", every(1), ByteRange::exactly(number(3)), KEYS),
        ("every row, per cell", every(1), ByteRange::all(), KEYS * COLUMNS),
        ("every tenth row, per cell", every(10), ByteRange::all(), KEYS * COLUMNS / 10),
        ("a full scan, per cell", Keys::Range(ByteRange::all()), ByteRange::all(), KEYS * COLUMNS),
    ];
    for (name, keys, columns, count) in reads {
        let read = Read::new(vec![Slice::new(Store::Edges, keys, columns)]);
        time(name, count, async || reader().await?.read_all(read.clone()).await.map(drop)).await?;
    }
    for writers in [1, 32] {
        let (name, before) = (format!("writers: {writers}, per commit"), backend.syncs());
        time(&name, 3200, async || commit_in_parallel(&backend, writers, 3200 / writers).await).await?;
        println!("  commits per sync: {:.1}", (3200 * ROUNDS) as f64 / (backend.syncs() - before) as f64);
    }
    Ok(())
}

/// Prints the best of a few rounds, each of `count` operations.
async fn time(name: &str, count: u32, round: impl AsyncFn() -> Result<()>) -> Result<()> {
    let mut best = std::time::Duration::MAX;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        round().await?;
        best = best.min(start.elapsed());
    }
    println!("{name}: {:.1?}", best / count);
    Ok(())
}

async fn commit_in_parallel(backend: &Arc<EmbeddedBackend>, writers: u32, each: u32) -> Result<()> {
    let writer = |key| {
        let backend = backend.clone();
        async move {
            for column in 0..each {
                let mut writer = Transaction::begin(&*backend, Access::ReadWrite).await?;
                writer.get(&address(key, column)).await?;
                writer.put(address(key, column), number(column))?;
                writer.commit().await?;
            }
            Ok(())
        }
    };
    (0..writers).map(writer).collect::<JoinSet<_>>().join_all().await.into_iter().collect()
}

fn address(key: u32, column: u32) -> CellAddress {
    CellAddress { store: Store::Edges, key: number(key), column: number(column) }
}

fn number(number: u32) -> Bytes {
    Bytes::copy_from_slice(&number.to_be_bytes())
}
