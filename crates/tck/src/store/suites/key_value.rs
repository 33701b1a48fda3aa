//! A store used as plain ordered keys and values, with an empty column.

use anyhow::Result;
use bytes::Bytes;
use yanus_kv_spi::{ByteRange, Keys, PageLimit, Read, Slice, Store};

use crate::store::fixture::{Fixture, at, bytes, scan};
use crate::store::model::Model;

super::cases![
    a_new_store_is_empty,
    a_transaction_reads_its_own_writes,
    values_survive_a_reopen,
    deletions_show_in_their_transaction,
    keys_written_and_deleted_at_once_stay_gone,
    several_scans_can_be_open,
    ranges_are_half_open_ordered_and_limited,
];

const KEYS: usize = 2000;

fn entries() -> Model {
    (0..KEYS).map(|key| (at(bytes(key), ""), format!("value {key}").into())).collect()
}

async fn a_new_store_is_empty(fixture: Fixture) -> Result<()> {
    fixture.holds(&Model::default()).await
}

async fn a_transaction_reads_its_own_writes(fixture: Fixture) -> Result<()> {
    let (model, mut writer) = (entries(), fixture.writer().await?);
    model.put_all(&mut writer)?;
    for (address, value) in &model.0 {
        assert_eq!(writer.get(address).await?.as_ref(), Some(value));
    }
    let listed = Slice::new(Store::Edges, Keys::list((0..KEYS).map(bytes)), ByteRange::exactly(Bytes::new()));
    let ranges = (0..KEYS).step_by(100).map(|start| scan(ByteRange::between(bytes(start), bytes(start + 30))));
    model.check(&mut writer, Read::new(ranges.chain([listed]).collect())).await?;
    drop(writer);
    fixture.holds(&Model::default()).await
}

async fn values_survive_a_reopen(fixture: Fixture) -> Result<()> {
    fixture.store(&entries()).await?;
    fixture.reopen().await?;
    fixture.holds(&entries()).await
}

async fn deletions_show_in_their_transaction(fixture: Fixture) -> Result<()> {
    let mut model = entries();
    fixture.store(&model).await?;
    let mut writer = fixture.writer().await?;
    model.delete_every(10, &mut writer)?;
    assert_eq!(writer.get(&at(bytes(10), "")).await?, None);
    model.check_everything(&mut writer).await?;
    writer.commit().await?;
    fixture.holds(&model).await
}

async fn keys_written_and_deleted_at_once_stay_gone(fixture: Fixture) -> Result<()> {
    let (mut model, mut writer) = (entries(), fixture.writer().await?);
    model.put_all(&mut writer)?;
    model.delete_every(10, &mut writer)?;
    writer.commit().await?;
    fixture.reopen().await?;
    fixture.holds(&model).await
}

async fn several_scans_can_be_open(fixture: Fixture) -> Result<()> {
    fixture.store(&entries()).await?;
    let paged =
        Read { limit: PageLimit { rows: 300, ..PageLimit::default() }, ..Read::new(vec![scan(ByteRange::all())]) };
    let (mut reader, mut abandoned) = (fixture.reader().await?, fixture.reader().await?);
    assert!(abandoned.read(&paged).await?.next.is_some());
    let first = reader.read(&paged).await?;
    entries().check(&mut reader, paged.clone()).await?;
    let rest = reader.read_all(Read { resume: first.next, ..paged }).await?;
    assert_eq!(first.cells.len() + rest.len(), KEYS);
    Ok(fixture.backend().close().await?)
}

async fn ranges_are_half_open_ordered_and_limited(fixture: Fixture) -> Result<()> {
    let (mut model, mut writer) = (entries(), fixture.writer().await?);
    model.put_all(&mut writer)?;
    model.delete_every(7, &mut writer)?;
    writer.commit().await?;
    let between = |start, end| scan(ByteRange::between(bytes(start), bytes(end)));
    let keys: Vec<Bytes> = fixture.read(between(12, 16)).await?.into_iter().map(|cell| cell.key).collect();
    assert_eq!(keys, [12, 13, 15].map(bytes));
    let mut reader = fixture.reader().await?;
    for (start, end, rows) in [(5, 25, 3), (0, KEYS, 500), (1990, 3000, 100), (700, 700, 1), (900, 800, 10)] {
        let limit = PageLimit { rows, ..PageLimit::default() };
        model.check(&mut reader, Read { limit, ..Read::new(vec![between(start, end)]) }).await?;
    }
    Ok(())
}
