//! What reads return, and how many queries they take.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use yanus_kv_spi::{Access, Backend, ByteRange, Cell, CellAddress, Keys, Order, PageLimit, Read, Slice, Store, Write};
use yanus_ydb_backend::ReadMode;
use yanus_ydb_double::Call;

use crate::support::{Rig, at, eventually, everything, grid, number, rows};

fn limited(slice: Slice, limit: usize) -> Slice {
    Slice { per_key_limit: Some(limit), ..slice }
}

#[tokio::test]
async fn a_short_read_is_one_query_and_its_snapshot_ends_unawaited() {
    let rig = Rig::new().await;
    rig.fill(3, 3).await;
    let mut session = rig.backend.begin(Access::ReadOnly).await.unwrap();
    assert!(rig.double.counts().calls.is_empty());
    assert_eq!(session.read(&Read::new(vec![rows([1], 0..2)])).await.unwrap().cells.len(), 2);
    assert_eq!(rig.double.counts().calls, BTreeMap::from([(Call::ReadQuery, 1)]));
    drop(session);
    eventually(|| rig.double.open_transactions() == 0).await;
    assert_eq!(rig.double.counts().of(Call::RollbackTransaction), 1);
}

#[tokio::test]
async fn twelve_thousand_keys_take_a_few_queries_of_one_text_and_no_scan() {
    let rig = Rig::with(|options| options.slice_batch_size = 1).await;
    rig.fill(12_000, 1).await;
    assert_eq!(rig.read(vec![rows(0..12_000, 0..9)]).await.len(), 12_000);
    assert_eq!(rig.read(vec![rows([7], 0..9)]).await.len(), 1);
    let counts = rig.double.counts();
    assert_eq!((counts.queries(), counts.texts.len(), counts.full_scans), (7, 1, 0));
}

#[tokio::test]
async fn the_slice_batch_size_caps_distinct_column_ranges() {
    for (size, queries) in [(10, 1), (3, 2), (1, 6)] {
        let rig = Rig::with(|options| options.slice_batch_size = size).await;
        rig.fill(100, 6).await;
        assert_eq!(rig.read((0..6).map(|column| rows(0..100, column..column + 1)).collect()).await.len(), 600);
        assert_eq!(rig.take_queries(), queries);
        assert_eq!(rig.read((0..100).rev().map(|key| rows([key], 0..6)).collect()).await.len(), 600);
        assert_eq!(rig.take_queries(), 1, "slices of the same columns share a statement");
    }
}

#[tokio::test]
async fn single_cells_of_any_columns_share_one_query() {
    let rig = Rig::new().await;
    rig.fill(50, 10).await;
    let cells = grid(50, 11, b"").iter().map(|write| Slice::cell(&write.address)).collect();
    assert_eq!(rig.read(cells).await.len(), 500);
    assert_eq!(rig.take_queries(), 1);
}

#[tokio::test]
async fn the_order_of_slices_does_not_change_the_text() {
    let rig = Rig::new().await;
    let slices = [rows([1], 0..1), Slice { store: Store::Index, ..everything() }, everything()];
    rig.read(slices.to_vec()).await;
    rig.read(slices.into_iter().rev().collect()).await;
    assert_eq!(rig.double.counts().texts.into_values().collect::<Vec<_>>(), [2]);
}

#[tokio::test]
async fn a_limit_per_key_costs_nothing_unless_a_key_exceeds_it() {
    let rig = Rig::new().await;
    rig.fill(200, 20).await;
    assert_eq!(rig.read(vec![limited(rows(0..200, 0..3), 3)]).await.len(), 600);
    assert_eq!(rig.take_queries(), 1);
    assert_eq!(rig.read(vec![limited(rows(0..200, 0..20), 1)]).await.len(), 200);
    assert_eq!(rig.take_queries(), 2);
    assert_eq!(rig.read(vec![limited(rows([5], 0..20), 2)]).await.len(), 2);
    assert_eq!((rig.double.counts().rows_returned, rig.take_queries()), (2, 1));
}

#[tokio::test]
async fn the_rest_of_a_long_row_is_skipped_not_read() {
    let rig = Rig::with(|options| options.scan_page_size = 50).await;
    rig.fill(3, 1000).await;
    assert_eq!(rig.read(vec![limited(everything(), 2)]).await.len(), 6);
    assert!(rig.double.counts().rows_returned <= 150);
}

#[tokio::test]
async fn the_scan_page_size_caps_the_rows_of_a_query() {
    for (size, queries) in [(10_000, 1), (100, 11)] {
        let rig = Rig::with(|options| options.scan_page_size = size).await;
        rig.fill(1000, 1).await;
        assert_eq!(rig.stored_cells().await, 1000);
        assert_eq!((rig.double.counts().rows_returned, rig.take_queries()), (1000, queries));
    }
}

#[tokio::test]
async fn later_pages_ask_for_no_more_rows_than_fit() {
    let rig = Rig::with(|options| options.scan_page_size = 50).await;
    rig.backend.bulk_write(grid(300, 1, &[0; 10_000])).await.unwrap();
    let read = Read { limit: PageLimit { rows: 1000, bytes: 100_000 }, ..Read::new(vec![everything()]) };
    // With a write in its buffer, a transaction asks for each page as if it were a new read.
    let mut transaction = rig.begin(Access::ReadWrite).await;
    transaction.put(at("own"), number(0)).unwrap();
    assert_eq!(transaction.read_all(read).await.unwrap().len(), 301);
    assert!(rig.double.counts().rows_returned < 400, "{}", rig.double.counts().rows_returned);
}

#[tokio::test]
async fn lock_free_batches_overlap_but_not_without_bound() {
    let rig = Rig::with(|options| (options.read_mode, options.slice_batch_size) = (ReadMode::SnapshotRo, 1)).await;
    rig.double.set_latency(Duration::from_millis(100));
    rig.read((0..24).map(|column| rows([1], column..column + 1)).collect()).await;
    let counts = rig.double.counts();
    assert_eq!(counts.queries(), 24);
    assert!((2..=8).contains(&counts.peak_concurrent_queries), "{counts:?}");
}

type Model = BTreeMap<CellAddress, Bytes>;

fn short_bytes(random: &mut fastrand::Rng, shortest: usize) -> Bytes {
    (0..random.usize(shortest..=2)).map(|_| [0, 1, 0x80, 0xff][random.usize(..4)]).collect()
}

fn random_slice(random: &mut fastrand::Rng) -> Slice {
    let range = |random: &mut fastrand::Rng| match random.u8(..5) {
        0 | 1 => ByteRange::all(),
        2 => ByteRange::exactly(short_bytes(random, 0)),
        _ => ByteRange { start: short_bytes(random, 0), end: random.bool().then(|| short_bytes(random, 0)) },
    };
    let keys = match random.u8(..3) {
        0 => Keys::Range(range(random)),
        _ => Keys::list((0..random.usize(..6)).map(|_| short_bytes(random, 1)).collect::<Vec<_>>()),
    };
    Slice {
        store: if random.u8(..4) == 0 { Store::Index } else { Store::Edges },
        keys,
        columns: range(random),
        order: if random.u8(..3) == 0 { Order::Descending } else { Order::Ascending },
        per_key_limit: random.bool().then(|| random.usize(..5)),
    }
}

fn expected(model: &Model, index: usize, slice: &Slice) -> Vec<Cell> {
    let has_key = |key: &Bytes| match &slice.keys {
        Keys::List(keys) => keys.contains(key),
        Keys::Range(keys) => keys.contains(key),
    };
    let cells: Vec<Cell> = (slice.order.walk(model.iter()))
        .filter(|(at, _)| at.store == slice.store && has_key(&at.key) && slice.columns.contains(&at.column))
        .map(|(at, value)| Cell { slice: index, key: at.key.clone(), column: at.column.clone(), value: value.clone() })
        .collect();
    let rows = cells.chunk_by(|left, right| left.key == right.key);
    rows.flat_map(|row| row.iter().take(slice.per_key_limit.unwrap_or(usize::MAX))).cloned().collect()
}

/// Small pages and few distinct ranges make statements that are shared, cut short and resumed all at once.
#[tokio::test]
async fn random_reads_agree_with_a_sorted_map() {
    for (seed, mode, page, batch) in
        [(1, ReadMode::Auto, 7, 3), (2, ReadMode::OnlineRo, 5, 1), (3, ReadMode::Auto, 99, 9)]
    {
        let rig = Rig::with(|o| (o.read_mode, o.scan_page_size, o.slice_batch_size) = (mode, page, batch)).await;
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut cell = |index| {
            let store = [Store::Edges, Store::Index][index as usize % 2];
            (CellAddress { store, key: short_bytes(random, 1), column: short_bytes(random, 0) }, number(index))
        };
        let model: Model = (0..160).map(&mut cell).collect();
        let writes =
            model.iter().map(|(address, value)| Write { address: address.clone(), value: Some(value.clone()) });
        rig.backend.bulk_write(writes.collect()).await.unwrap();

        let mut session = rig.backend.begin(Access::ReadOnly).await.unwrap();
        for _ in 0..60 {
            let mut read = Read::new((0..random.usize(1..8)).map(|_| random_slice(random)).collect());
            read.limit = PageLimit { rows: [3, 20, 1000][random.usize(..3)], bytes: [60, 1 << 20][random.usize(..2)] };
            let mut cells = Vec::new();
            loop {
                let page = session.read(&read).await.unwrap();
                assert!(page.cells.len() <= read.limit.rows);
                cells.extend(page.cells);
                read.resume = page.next;
                if read.resume.is_none() {
                    break;
                }
            }
            let slices = read.slices.iter().enumerate();
            let wanted: Vec<Cell> = slices.flat_map(|(index, slice)| expected(&model, index, slice)).collect();
            assert_eq!(cells, wanted, "seed {seed}: {read:?}");
        }
    }
}
