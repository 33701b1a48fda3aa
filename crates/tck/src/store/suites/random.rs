//! Seeded random tests against the model. A failure names its seed.

use anyhow::{Context, Result};
use bytes::Bytes;
use yanus_kv_spi::{ByteRange, Keys, Order, Read, Slice, Store, Tracking};

use crate::store::fixture::{Fixture, at, scan};
use crate::store::model::{Dice, Model};

super::cases![
    cells_sort_by_unsigned_bytes_with_prefixes_first,
    key_and_column_never_run_together,
    any_byte_string_works_as_a_bound,
    a_transaction_behaves_as_a_sorted_map,
];

async fn cells_sort_by_unsigned_bytes_with_prefixes_first(fixture: Fixture) -> Result<()> {
    let model = Dice::awkward(5, 300, 40).model(3000);
    fixture.store(&model).await?;
    let slices = [Order::Ascending, Order::Descending].map(|order| Slice { order, ..scan(ByteRange::all()) });
    model.check(&mut fixture.reader().await?, Read::new(slices.to_vec())).await
}

async fn key_and_column_never_run_together(fixture: Fixture) -> Result<()> {
    let mut model = Model::default();
    for whole in [[0; 12], [255; 12], [5; 12]].map(|bytes| Bytes::copy_from_slice(&bytes)) {
        model.0.extend((1..=12).map(|cut| (at(whole.slice(..cut), whole.slice(cut..)), whole.slice(..cut))));
    }
    fixture.store(&model).await?;
    fixture.holds(&model).await?;
    model.check(&mut fixture.reader().await?, Read::new(model.0.keys().map(Slice::cell).collect())).await
}

async fn any_byte_string_works_as_a_bound(fixture: Fixture) -> Result<()> {
    let mut dice = Dice::awkward(6, 60, 20);
    let model = dice.model(500);
    fixture.store(&model).await?;
    let mut reader = fixture.reader().await?;
    for _ in 0..150 {
        model.check(&mut reader, dice.read(40)).await?;
    }
    Ok(())
}

async fn a_transaction_behaves_as_a_sorted_map(fixture: Fixture) -> Result<()> {
    let mut model = Model::default();
    for seed in 0..16 {
        let mut dice = Dice::awkward(7, 8, 10);
        dice.rng.seed(seed);
        random_transaction(&fixture, &mut model, &mut dice, 60).await.with_context(|| format!("seed {seed}"))?;
    }
    fixture.holds(&model).await
}

/// Mixes writes, prefetches and reads of every kind, then commits. Nothing else writes, so the commit must succeed.
pub async fn random_transaction(fixture: &Fixture, model: &mut Model, dice: &mut Dice, steps: usize) -> Result<()> {
    let mut writer = fixture.writer().await?;
    let unused = dice.keys.iter().find(|&key| model.0.keys().all(|at| at.store != Store::Edges || at.key != key));
    unused.into_iter().for_each(|key| writer.assume_empty(Store::Edges, key.clone()));
    for _ in 0..steps {
        match dice.rng.u8(..10) {
            0..3 => model.write(&mut writer, dice.address(), Some(dice.value()))?,
            3..5 => model.write(&mut writer, dice.address(), None)?,
            5 => {
                let slices = (0..3).map(|_| dice.slice().with_keys(Keys::list(dice.keys[..6].iter().cloned())));
                writer.prefetch(slices.collect()).await?;
            }
            6 => {
                let address = dice.address();
                assert_eq!(writer.get(&address).await?.as_ref(), model.0.get(&address), "{address:?}");
            }
            _ => model.check(&mut writer, Read { tracking: Tracking::Guarded, ..dice.read(8) }).await?,
        }
    }
    Ok(writer.commit().await?)
}
