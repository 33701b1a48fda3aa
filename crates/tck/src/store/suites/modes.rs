//! What each mode promises, and what a lock-free one gives up.

use anyhow::Result;
use yanus_kv_spi::{Access, ByteRange, KvError, Read, Slice, Tracking, Transaction};

use super::isolation::{finish, race};
use super::{ids, random};
use crate::store::fixture::{Fixture, at, row, scan};
use crate::store::model::{Dice, Model};

super::cases![
    a_changed_read_fails_only_a_serializable_commit,
    expected_values_are_always_checked,
    guarded_reads_are_always_checked,
    guarded_reads_of_prefetched_cells_are_checked,
    unchanged_guarded_reads_commit,
    serializable_access_is_always_serializable,
    id_blocks_never_overlap,
];

fn guarded(slice: Slice) -> Read {
    Read { tracking: Tracking::Guarded, ..Read::new(vec![slice]) }
}

#[track_caller]
fn assert_lost(outcome: Result<(), KvError>) {
    assert!(matches!(outcome, Err(KvError::Conflict | KvError::ExpectationFailed)), "{outcome:?} instead of a loss");
}

async fn a_changed_read_fails_only_a_serializable_commit(fixture: Fixture) -> Result<()> {
    let (cell, mut slow) = (at("a", "x"), fixture.writer().await?);
    slow.get(&cell).await?;
    fixture.set(&cell, Some("quick")).await?;
    slow.put(cell.clone(), "slow".into())?;
    let serializable = fixture.backend().features().serializable;
    assert_eq!(slow.commit().await.is_err(), serializable);
    assert_eq!(fixture.get(&cell).await?, Some(if serializable { "quick" } else { "slow" }.into()));
    Ok(())
}

async fn expected_values_are_always_checked(fixture: Fixture) -> Result<()> {
    let cell = at("a", "x");
    let values = [None, Some(""), Some("one")];
    for (stored, expected) in values.into_iter().flat_map(|stored| values.map(|expected| (stored, expected))) {
        let mut writer = fixture.writer().await?;
        writer.expect(cell.clone(), expected.map(Into::into));
        fixture.set(&cell, stored).await?;
        match finish(&fixture, writer).await? {
            Ok(()) => assert_eq!(stored, expected),
            Err(KvError::ExpectationFailed) => assert_ne!(stored, expected),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

async fn guarded_reads_are_always_checked(fixture: Fixture) -> Result<()> {
    let cell = at("b", "x");
    for slice in [Slice::cell(&cell), row("b"), scan(ByteRange::between("a", "c"))] {
        for value in [Some("added"), Some("changed"), None] {
            assert_lost(race(&fixture, guarded(slice.clone()), &cell, value).await?);
        }
    }
    Ok(())
}

async fn guarded_reads_of_prefetched_cells_are_checked(fixture: Fixture) -> Result<()> {
    fixture.set(&at("a", "exists"), Some("")).await?;
    let mut writer = fixture.writer().await?;
    writer.prefetch(vec![row("a")]).await?;
    fixture.set(&at("a", "exists"), None).await?;
    assert_eq!(writer.read_all(guarded(Slice::cell(&at("a", "exists")))).await?.len(), 1);
    assert_lost(finish(&fixture, writer).await?);
    Ok(())
}

async fn unchanged_guarded_reads_commit(fixture: Fixture) -> Result<()> {
    let (mut model, mut dice) = (Model::default(), Dice::awkward(8, 8, 10));
    for _ in 0..6 {
        random::random_transaction(&fixture, &mut model, &mut dice, 40).await?;
    }
    fixture.holds(&model).await
}

async fn serializable_access_is_always_serializable(fixture: Fixture) -> Result<()> {
    let mut writer = Transaction::begin(&*fixture.backend(), Access::Serializable).await?;
    writer.read_all(Read::new(vec![row("a")])).await?;
    fixture.set(&at("a", "x"), Some("phantom")).await?;
    assert_lost(finish(&fixture, writer).await?);
    Ok(())
}

async fn id_blocks_never_overlap(fixture: Fixture) -> Result<()> {
    ids::assert_disjoint(ids::race(&ids::separate_authorities(&fixture, 4).await?, "vertex", 10).await?, 40);
    Ok(())
}
