//! Buffered writes to several stores in one commit.

use anyhow::Result;
use yanus_kv_spi::{CellAddress, KvError, Store};

use crate::store::fixture::{Fixture, at, bytes};
use crate::store::model::Model;

super::cases![
    the_last_write_to_a_cell_wins,
    one_commit_writes_the_same_key_to_every_store,
    rounds_of_additions_and_deletions_match_the_model,
    a_refused_commit_writes_to_no_store,
];

async fn the_last_write_to_a_cell_wins(fixture: Fixture) -> Result<()> {
    let mut model = Model::default();
    for round in 0..20 {
        let mut writer = fixture.writer().await?;
        let mut values = [None, Some(bytes(round))];
        values.rotate_left(round % 2);
        values.into_iter().try_for_each(|value| model.write(&mut writer, at("key", "column"), value))?;
        writer.commit().await?;
        assert_eq!(fixture.get(&at("key", "column")).await?, (round % 2 == 0).then(|| bytes(round)));
    }
    Ok(())
}

fn one_cell_in_each_store() -> Model {
    Store::ALL.into_iter().map(|store| (CellAddress { store, ..at("key", "column") }, store.name().into())).collect()
}

async fn one_commit_writes_the_same_key_to_every_store(fixture: Fixture) -> Result<()> {
    fixture.store(&one_cell_in_each_store()).await?;
    fixture.holds(&one_cell_in_each_store()).await
}

async fn rounds_of_additions_and_deletions_match_the_model(fixture: Fixture) -> Result<()> {
    let (mut model, mut rng) = (Model::default(), fastrand::Rng::with_seed(3));
    for round in 0..5 {
        let mut writer = fixture.writer().await?;
        for step in 0..5120 {
            let store = if rng.bool() { Store::Edges } else { Store::Index };
            let address = CellAddress { store, ..at(bytes(rng.usize(..64)), bytes(rng.usize(..64))) };
            model.write(&mut writer, address, (step % 5 != 0).then(|| bytes(round * 5120 + step)))?;
        }
        writer.commit().await?;
        fixture.holds(&model).await?;
    }
    Ok(())
}

async fn a_refused_commit_writes_to_no_store(fixture: Fixture) -> Result<()> {
    let mut writer = fixture.writer().await?;
    one_cell_in_each_store().put_all(&mut writer)?;
    writer.expect(at("never", "written"), Some("something".into()));
    assert!(matches!(writer.commit().await, Err(KvError::ExpectationFailed)));
    fixture.holds(&Model::default()).await
}
