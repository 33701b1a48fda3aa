//! Rows of sorted columns.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use fastrand::Rng;
use yanus_kv_spi::{ByteRange, Keys, KvError, Order, PageLimit, Read, Slice, Store};

use crate::store::fixture::{Fixture, at, bytes, concurrently, retrying, row, scan};
use crate::store::model::{Dice, Model};

super::cases![
    absent_rows_and_cells_read_as_nothing,
    a_transaction_reads_its_own_cells,
    cells_survive_a_reopen,
    deleted_cells_vanish_in_their_transaction,
    deleted_cells_stay_gone_after_a_reopen,
    a_row_with_no_cells_does_not_exist,
    deleting_from_an_absent_row_is_no_error,
    a_cell_is_written_replaced_and_deleted,
    a_limit_gives_the_nearest_columns,
    a_slice_holds_its_start_but_not_its_end,
    one_call_slices_many_rows,
    a_key_scan_gives_each_key_once,
    a_key_range_gives_exactly_its_keys,
    a_key_range_is_the_same_after_a_reopen,
    a_key_scan_leaves_out_rows_with_no_column_in_the_slice,
    key_and_column_bounds_sweep_a_triangle,
    random_slices_match_the_model,
    random_slices_match_after_deletions,
    many_tasks_slice_at_once,
    many_tasks_delete_and_slice_at_once,
    parallel_scans_share_out_the_rows,
    clearing_empties_the_storage,
    a_closed_backend_refuses_calls,
];

const ROWS: usize = 100;
const COLUMNS: usize = 30;
const TASKS: usize = 64;

/// Rows that have the columns from 0 up to their width.
fn rows(fixture: &Fixture, count: usize, width: impl Fn(usize) -> usize) -> Model {
    let cell = |key, column| (at(fixture.key(key), bytes(column)), format!("{key}/{column}").into());
    (0..count).flat_map(|key| (0..width(key)).map(move |column| cell(key, column))).collect()
}

fn grid(fixture: &Fixture) -> Model {
    rows(fixture, ROWS, |_| COLUMNS)
}

async fn stored(fixture: &Fixture, model: Model) -> Result<Model> {
    fixture.store(&model).await?;
    Ok(model)
}

async fn thinned_grid(fixture: &Fixture) -> Result<Model> {
    let (mut model, mut writer) = (stored(fixture, grid(fixture)).await?, fixture.writer().await?);
    model.delete_every(7, &mut writer)?;
    writer.commit().await?;
    Ok(model)
}

fn columns(start: usize, end: usize) -> ByteRange {
    ByteRange::between(bytes(start), bytes(end))
}

/// The keys that have a column in the range.
async fn keys(fixture: &Fixture, keys: ByteRange, columns: ByteRange) -> Result<Vec<Bytes>> {
    let cells = fixture.read(Slice { columns, per_key_limit: Some(1), ..scan(keys) }).await?;
    Ok(cells.into_iter().map(|cell| cell.key).collect())
}

fn sorted_keys(fixture: &Fixture, numbers: impl Iterator<Item = usize>) -> Vec<Bytes> {
    let mut keys: Vec<Bytes> = numbers.map(|number| fixture.key(number)).collect();
    keys.sort();
    keys
}

async fn check_random_slices(fixture: &Fixture, model: &Model, seed: u64, reads: usize) -> Result<()> {
    let (keys, columns) = (sorted_keys(fixture, 0..=ROWS), (0..=COLUMNS).map(bytes).collect());
    let mut dice = Dice { rng: Rng::with_seed(seed), stores: vec![Store::Edges], keys, columns };
    let mut reader = fixture.reader().await?;
    for _ in 0..reads {
        model.check(&mut reader, dice.read(400)).await?;
    }
    Ok(())
}

async fn absent_rows_and_cells_read_as_nothing(fixture: Fixture) -> Result<()> {
    assert_eq!(fixture.read(row(fixture.key(1))).await?, []);
    fixture.set(&at(fixture.key(10), "a"), Some("here")).await?;
    assert_eq!(fixture.read(row(fixture.key(10))).await?.len(), 1);
    assert_eq!(fixture.read(row(fixture.key(1))).await?, []);
    assert_eq!(fixture.get(&at(fixture.key(1), "a")).await?, None);
    assert_eq!(fixture.get(&at(fixture.key(10), "b")).await?, None);
    Ok(())
}

async fn a_transaction_reads_its_own_cells(fixture: Fixture) -> Result<()> {
    let (model, mut writer) = (grid(&fixture), fixture.writer().await?);
    model.put_all(&mut writer)?;
    model.check(&mut writer, Read::new((0..ROWS).map(|key| row(fixture.key(key))).collect())).await
}

async fn cells_survive_a_reopen(fixture: Fixture) -> Result<()> {
    let model = stored(&fixture, grid(&fixture)).await?;
    fixture.reopen().await?;
    fixture.holds(&model).await
}

async fn deleted_cells_vanish_in_their_transaction(fixture: Fixture) -> Result<()> {
    let (mut model, mut writer) = (stored(&fixture, grid(&fixture)).await?, fixture.writer().await?);
    model.delete_every(7, &mut writer)?;
    model.check_everything(&mut writer).await
}

async fn deleted_cells_stay_gone_after_a_reopen(fixture: Fixture) -> Result<()> {
    let model = thinned_grid(&fixture).await?;
    fixture.reopen().await?;
    fixture.holds(&model).await
}

async fn a_row_with_no_cells_does_not_exist(fixture: Fixture) -> Result<()> {
    fixture.store(&grid(&fixture)).await?;
    let mut writer = fixture.writer().await?;
    for key in (0..ROWS).step_by(11) {
        (0..COLUMNS).try_for_each(|column| writer.delete(at(fixture.key(key), bytes(column))))?;
    }
    writer.commit().await?;
    let left = sorted_keys(&fixture, (0..ROWS).filter(|key| key % 11 != 0));
    assert_eq!(keys(&fixture, ByteRange::all(), ByteRange::all()).await?, left);
    Ok(())
}

async fn deleting_from_an_absent_row_is_no_error(fixture: Fixture) -> Result<()> {
    fixture.set(&at(fixture.key(1), "a"), None).await?;
    fixture.holds(&Model::default()).await
}

async fn a_cell_is_written_replaced_and_deleted(fixture: Fixture) -> Result<()> {
    let (cell, neighbour) = (at(fixture.key(1), "a"), at(fixture.key(1), "b"));
    fixture.set(&neighbour, Some("stays")).await?;
    for value in [Some("first"), Some(""), None, Some("again")] {
        fixture.set(&cell, value).await?;
        assert_eq!(fixture.get(&cell).await?, value.map(Bytes::from));
    }
    assert_eq!(fixture.get(&neighbour).await?, Some("stays".into()));
    Ok(())
}

async fn a_limit_gives_the_nearest_columns(fixture: Fixture) -> Result<()> {
    fixture.store(&rows(&fixture, 1, |_| 1024)).await?;
    for (limit, order) in
        [1024, 1034, 1023, 1].into_iter().flat_map(|n| [(n, Order::Ascending), (n, Order::Descending)])
    {
        let cells = fixture.read(Slice { per_key_limit: Some(limit), order, ..row(fixture.key(0)) }).await?;
        let nearest = order.walk(0..1024).take(limit).map(bytes);
        assert!(cells.into_iter().map(|cell| cell.column).eq(nearest), "limit {limit}, {order:?}");
    }
    Ok(())
}

async fn a_slice_holds_its_start_but_not_its_end(fixture: Fixture) -> Result<()> {
    fixture.store(&(776..780).map(|column| (at(fixture.key(1), bytes(column)), bytes(column))).collect()).await?;
    for order in [Order::Ascending, Order::Descending] {
        let cells = fixture.read(Slice { columns: columns(777, 778), order, ..row(fixture.key(1)) }).await?;
        assert_eq!(Vec::from_iter(cells.into_iter().map(|cell| cell.value)), [bytes(777)]);
    }
    Ok(())
}

async fn one_call_slices_many_rows(fixture: Fixture) -> Result<()> {
    let model = stored(&fixture, grid(&fixture)).await?;
    let slice = Slice::new(Store::Edges, Keys::List(sorted_keys(&fixture, 0..ROWS)), columns(2, 5));
    assert_eq!(fixture.read(slice.clone()).await?.len(), ROWS * 3);
    model.check(&mut fixture.reader().await?, Read::new(vec![slice])).await
}

async fn a_key_scan_gives_each_key_once(fixture: Fixture) -> Result<()> {
    fixture.store(&grid(&fixture)).await?;
    for columns in [ByteRange::all(), ByteRange::exactly(bytes(3))] {
        assert_eq!(keys(&fixture, ByteRange::all(), columns).await?, sorted_keys(&fixture, 0..ROWS));
    }
    Ok(())
}

async fn check_key_range(fixture: &Fixture) -> Result<()> {
    let all = sorted_keys(fixture, 0..ROWS);
    assert_eq!(keys(fixture, ByteRange::between(all[10].clone(), all[40].clone()), columns(0, 1)).await?, all[10..40]);
    Ok(())
}

async fn a_key_range_gives_exactly_its_keys(fixture: Fixture) -> Result<()> {
    fixture.store(&rows(&fixture, ROWS, |_| 3)).await?;
    check_key_range(&fixture).await
}

async fn a_key_range_is_the_same_after_a_reopen(fixture: Fixture) -> Result<()> {
    fixture.store(&rows(&fixture, ROWS, |_| 3)).await?;
    fixture.reopen().await?;
    check_key_range(&fixture).await
}

async fn a_key_scan_leaves_out_rows_with_no_column_in_the_slice(fixture: Fixture) -> Result<()> {
    fixture.store(&rows(&fixture, ROWS, |key| 1 + key % 2)).await?;
    assert_eq!(keys(&fixture, ByteRange::all(), columns(1, 9)).await?, sorted_keys(&fixture, (1..ROWS).step_by(2)));
    Ok(())
}

async fn key_and_column_bounds_sweep_a_triangle(fixture: Fixture) -> Result<()> {
    let model = stored(&fixture, rows(&fixture, 10, |key| key + 1)).await?;
    let mut reader = fixture.reader().await?;
    let bounds = || (0..10).step_by(2).flat_map(|start| (start..10).step_by(2).map(move |end| (start, end)));
    for (first, last) in bounds() {
        let rows = scan(ByteRange::between(fixture.key(first), fixture.key(last + 1)));
        let sweep = bounds().map(|(start, end)| Slice { columns: columns(start, end + 1), ..rows.clone() });
        model.check(&mut reader, Read::new(sweep.collect())).await?;
    }
    Ok(())
}

async fn random_slices_match_the_model(fixture: Fixture) -> Result<()> {
    check_random_slices(&fixture, &stored(&fixture, grid(&fixture)).await?, 1, 150).await
}

async fn random_slices_match_after_deletions(fixture: Fixture) -> Result<()> {
    check_random_slices(&fixture, &thinned_grid(&fixture).await?, 2, 150).await
}

async fn many_tasks_slice_at_once(fixture: Fixture) -> Result<()> {
    let model = Arc::new(stored(&fixture, grid(&fixture)).await?);
    let task = |seed| {
        let (fixture, model) = (fixture.clone(), model.clone());
        async move { check_random_slices(&fixture, &model, seed as u64, 3).await }
    };
    concurrently(TASKS, task).await.map(drop)
}

async fn many_tasks_delete_and_slice_at_once(fixture: Fixture) -> Result<()> {
    fixture.store(&rows(&fixture, TASKS, |_| 5)).await?;
    let task = |key| {
        let fixture = fixture.clone();
        async move {
            for column in (2..5).rev() {
                let attempt = || async {
                    let mut writer = fixture.writer().await?;
                    writer.delete(at(fixture.key(key), bytes(column)))?;
                    assert_eq!(writer.read_all(Read::new(vec![row(fixture.key(key))])).await?.len(), column);
                    Ok(writer.commit().await?)
                };
                retrying(attempt).await?;
            }
            Ok(())
        }
    };
    concurrently(TASKS, task).await?;
    fixture.holds(&rows(&fixture, TASKS, |_| 2)).await
}

async fn parallel_scans_share_out_the_rows(fixture: Fixture) -> Result<()> {
    fixture.store(&rows(&fixture, ROWS, |key| 20 + 20 * (key % 2))).await?;
    let starts = sorted_keys(&fixture, 0..ROWS);
    let task = |part: usize| {
        let share = scan(ByteRange { start: starts[part * 25].clone(), end: starts.get(part * 25 + 25).cloned() });
        let slices = [columns(0, 20), columns(20, 40)].map(|columns| Slice { columns, ..share.clone() });
        let read = Read { limit: PageLimit { rows: 128, ..PageLimit::default() }, ..Read::new(slices.to_vec()) };
        let fixture = fixture.clone();
        async move { Ok(fixture.reader().await?.read_all(read).await?) }
    };
    let cells = concurrently(4, task).await?.concat();
    assert_eq!([0, 1].map(|slice| cells.iter().filter(|cell| cell.slice == slice).count()), [ROWS * 20, ROWS * 10]);
    Ok(())
}

async fn clearing_empties_the_storage(fixture: Fixture) -> Result<()> {
    fixture.set(&at(fixture.key(1), "a"), Some("doomed")).await?;
    fixture.clear().await?;
    fixture.open_another().await?;
    fixture.holds(&Model::default()).await
}

async fn a_closed_backend_refuses_calls(fixture: Fixture) -> Result<()> {
    let cell = at(fixture.key(1), "a");
    let mut early = fixture.writer().await?;
    early.put(cell.clone(), "late".into())?;
    fixture.backend().close().await?;
    assert!(matches!(early.commit().await, Err(KvError::Closed)));
    let refusal = fixture.get(&cell).await.expect_err("a read after closing");
    assert!(matches!(refusal.downcast_ref(), Some(KvError::Closed)), "{refusal}");
    Ok(())
}
