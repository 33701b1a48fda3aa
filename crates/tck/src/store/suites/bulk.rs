//! Writes outside transactions, large transactions, and the size limits.

use anyhow::Result;
use bytes::Bytes;
use yanus_kv_spi::{ByteRange, CellAddress, Keys, KvError, Read, Slice, Store, Write};

use crate::store::fixture::{Fixture, at, bytes, row};
use crate::store::model::Model;

super::cases![
    bulk_writes_replace_and_delete_older_cells,
    bulk_writes_survive_a_reopen,
    ten_thousand_keys_are_read_in_one_slice,
    a_twenty_megabyte_transaction_commits,
    a_long_key_is_stored,
    cells_past_the_limits_are_refused,
];

fn cells(count: usize, value: &'static str) -> Model {
    let store = |key| if key % 3 == 0 { Store::Index } else { Store::Edges };
    (0..count).map(|key| (CellAddress { store: store(key), ..at(bytes(key), "c") }, value.into())).collect()
}

/// Commits and bulk writes, large and small, that overlap each other.
async fn write_in_layers(fixture: &Fixture) -> Result<Model> {
    let mut model = cells(6000, "committed first");
    fixture.store(&model).await?;
    for (count, value) in [(5000, "large bulk"), (4500, "second large bulk"), (40, "small bulk")] {
        let mut writes = cells(count, value).writes();
        writes.iter_mut().step_by(count / 10).for_each(|write| write.value = None);
        for Write { address, value } in writes.clone() {
            model.0.remove(&address);
            model.0.extend(value.map(|value| (address, value)));
        }
        fixture.backend().bulk_write(writes).await?;
    }
    fixture.store(&cells(10, "committed last")).await?;
    model.0.extend(cells(10, "committed last").0);
    Ok(model)
}

/// Checks by scanning and by looking cells up, which an engine may answer from different places.
async fn check_layers(fixture: &Fixture, model: &Model) -> Result<()> {
    fixture.holds(model).await?;
    let points = Slice::new(Store::Edges, Keys::list((0..6000).map(bytes)), ByteRange::exactly("c"));
    model.check(&mut fixture.reader().await?, Read::new(vec![points])).await
}

async fn bulk_writes_replace_and_delete_older_cells(fixture: Fixture) -> Result<()> {
    fixture.backend().bulk_write(Vec::new()).await?;
    check_layers(&fixture, &write_in_layers(&fixture).await?).await
}

async fn bulk_writes_survive_a_reopen(fixture: Fixture) -> Result<()> {
    let model = write_in_layers(&fixture).await?;
    fixture.reopen().await?;
    check_layers(&fixture, &model).await
}

async fn ten_thousand_keys_are_read_in_one_slice(fixture: Fixture) -> Result<()> {
    let model = cells(15_000, "bulk");
    fixture.backend().bulk_write(model.writes()).await?;
    let slice = Slice::new(Store::Edges, Keys::list((0..15_000).map(bytes)), ByteRange::all());
    assert_eq!(fixture.read(slice.clone()).await?.len(), 10_000);
    let sparse = slice.with_keys(Keys::list((0..120).map(|root| bytes(root * root))));
    model.check(&mut fixture.reader().await?, Read::new(vec![sparse])).await
}

async fn a_twenty_megabyte_transaction_commits(fixture: Fixture) -> Result<()> {
    let mut noise = vec![0; 64 << 10];
    fastrand::Rng::with_seed(9).fill(&mut noise);
    let noise = Bytes::from(noise);
    let model = (0..640).map(|key| (at(bytes(key), "c"), noise.slice(key..key + (32 << 10)))).collect();
    fixture.store(&model).await?;
    fixture.holds(&model).await
}

async fn a_long_key_is_stored(fixture: Fixture) -> Result<()> {
    let longest = fixture.backend().features().max_key_bytes.min(64 << 10);
    let model =
        [at(vec![0; longest], ""), at("k", vec![255; longest - 1])].into_iter().zip([bytes(1), bytes(2)]).collect();
    fixture.store(&model).await?;
    fixture.holds(&model).await?;
    assert_eq!(fixture.read(row(vec![0; longest])).await?.len(), 1);
    Ok(())
}

async fn cells_past_the_limits_are_refused(fixture: Fixture) -> Result<()> {
    let features = fixture.backend().features();
    let faults = [
        (at("", "c"), Bytes::new()),
        (at("k", vec![1; features.max_key_bytes]), Bytes::new()),
        (at("k", "c"), vec![0; features.max_value_bytes + 1].into()),
    ];
    let mut writer = fixture.writer().await?;
    for (address, value) in faults {
        assert!(matches!(writer.put(address.clone(), value.clone()), Err(KvError::Invalid(_))));
        let in_bulk = fixture.backend().bulk_write(vec![Write { address, value: Some(value) }]).await;
        assert!(matches!(in_bulk, Err(KvError::Invalid(_))), "{in_bulk:?}");
    }
    writer.commit().await?;
    fixture.holds(&Model::default()).await
}
