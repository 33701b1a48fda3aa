//! Serializability in the default mode, with two writers open at once.
//!
//! A backend may refuse more than it has to, as YDB's range locks do, so only the plainest cases must succeed.

use anyhow::Result;
use yanus_kv_spi::{ByteRange, CellAddress, KvError, Order, Read, Slice, Tracking, Transaction};

use crate::store::fixture::{Fixture, at, bytes, concurrently, number, retrying, row, scan};

super::cases![
    the_default_is_serializable,
    uncommitted_writes_are_invisible,
    a_reader_keeps_its_snapshot,
    a_lost_update_is_refused,
    write_skew_is_refused,
    a_phantom_column_is_noticed,
    a_phantom_key_is_noticed,
    a_phantom_within_a_limit_is_noticed,
    a_deletion_is_noticed,
    a_prefetched_read_is_watched,
    blind_writers_to_one_row_do_not_conflict,
    writers_that_read_other_rows_do_not_conflict,
    untracked_reads_do_not_conflict,
    a_hot_cell_takes_every_increment,
    transfers_keep_the_total,
];

/// What becomes of a writer that read `read`, if another then commits `value` to `changed`.
pub async fn race(
    fixture: &Fixture,
    read: Read,
    changed: &CellAddress,
    value: Option<&'static str>,
) -> Result<Result<(), KvError>> {
    let mut writer = fixture.writer().await?;
    writer.read_all(read).await?;
    fixture.set(changed, value).await?;
    finish(fixture, writer).await
}

/// Adds a write and commits, and checks that the write is there if and only if the commit succeeded.
pub async fn finish(fixture: &Fixture, mut writer: Transaction) -> Result<Result<(), KvError>> {
    let witness = at(vec![255], bytes(fastrand::usize(..)));
    writer.put(witness.clone(), "committed".into())?;
    let outcome = writer.commit().await;
    assert_eq!(fixture.get(&witness).await?.is_some(), outcome.is_ok(), "{outcome:?}");
    Ok(outcome)
}

#[track_caller]
fn assert_conflict(outcome: Result<(), KvError>) {
    assert!(matches!(outcome, Err(KvError::Conflict)), "{outcome:?} instead of a conflict");
}

async fn assert_noticed(
    fixture: &Fixture,
    slice: Slice,
    changed: CellAddress,
    value: Option<&'static str>,
) -> Result<()> {
    assert_conflict(race(fixture, Read::new(vec![slice]), &changed, value).await?);
    Ok(())
}

async fn the_default_is_serializable(fixture: Fixture) -> Result<()> {
    assert!(fixture.backend().features().serializable);
    Ok(())
}

async fn uncommitted_writes_are_invisible(fixture: Fixture) -> Result<()> {
    let mut writer = fixture.writer().await?;
    writer.put(at("a", "x"), "draft".into())?;
    assert_eq!(writer.read_all(Read::new(vec![row("a")])).await?.len(), 1);
    assert_eq!(fixture.get(&at("a", "x")).await?, None);
    drop(writer);
    assert_eq!(fixture.get(&at("a", "x")).await?, None);
    Ok(())
}

async fn a_reader_keeps_its_snapshot(fixture: Fixture) -> Result<()> {
    fixture.set(&at("a", "x"), Some("old")).await?;
    let mut reader = fixture.reader().await?;
    assert_eq!(reader.get(&at("a", "x")).await?, Some("old".into()));
    fixture.set(&at("a", "x"), None).await?;
    fixture.set(&at("b", "x"), Some("new")).await?;
    assert_eq!(reader.get(&at("a", "x")).await?, Some("old".into()));
    assert_eq!(reader.get(&at("b", "x")).await?, None);
    assert!(matches!(reader.put(at("c", "x"), "no".into()), Err(KvError::Invalid(_))));
    Ok(reader.commit().await?)
}

/// Two writers read the same row and then each write one of its cells.
async fn assert_second_writer_loses(fixture: &Fixture, columns: [&'static str; 2]) -> Result<()> {
    fixture.store(&["ada", "bob"].into_iter().map(|name| (at("on call", name), "yes".into())).collect()).await?;
    let mut writers = [fixture.writer().await?, fixture.writer().await?];
    for (writer, column) in writers.iter_mut().zip(columns) {
        assert_eq!(writer.read_all(Read::new(vec![row("on call")])).await?.len(), 2);
        writer.delete(at("on call", column))?;
    }
    let [first, second] = writers;
    first.commit().await?;
    assert_conflict(second.commit().await);
    assert_eq!(fixture.read(row("on call")).await?.len(), 1);
    Ok(())
}

async fn a_lost_update_is_refused(fixture: Fixture) -> Result<()> {
    assert_second_writer_loses(&fixture, ["ada", "ada"]).await
}

async fn write_skew_is_refused(fixture: Fixture) -> Result<()> {
    assert_second_writer_loses(&fixture, ["ada", "bob"]).await
}

async fn a_phantom_column_is_noticed(fixture: Fixture) -> Result<()> {
    assert_noticed(&fixture, row("a"), at("a", "new"), Some("phantom")).await?;
    assert_noticed(&fixture, Slice::cell(&at("b", "new")), at("b", "new"), Some("phantom")).await
}

async fn a_phantom_key_is_noticed(fixture: Fixture) -> Result<()> {
    assert_noticed(&fixture, scan(ByteRange::between("a", "c")), at("b", ""), Some("phantom")).await
}

async fn a_phantom_within_a_limit_is_noticed(fixture: Fixture) -> Result<()> {
    fixture.set(&at("a", "m"), Some("middle")).await?;
    for (order, nearer) in [(Order::Ascending, "c"), (Order::Descending, "x")] {
        let nearest = Slice { order, per_key_limit: Some(1), ..row("a") };
        assert_noticed(&fixture, nearest, at("a", nearer), Some("phantom")).await?;
    }
    Ok(())
}

async fn a_deletion_is_noticed(fixture: Fixture) -> Result<()> {
    fixture.set(&at("a", "x"), Some("here")).await?;
    assert_noticed(&fixture, row("a"), at("a", "x"), None).await
}

async fn a_prefetched_read_is_watched(fixture: Fixture) -> Result<()> {
    let mut writer = fixture.writer().await?;
    writer.prefetch(vec![row("a")]).await?;
    assert_eq!(writer.get(&at("a", "x")).await?, None);
    fixture.set(&at("a", "x"), Some("phantom")).await?;
    assert_conflict(finish(&fixture, writer).await?);
    Ok(())
}

async fn blind_writers_to_one_row_do_not_conflict(fixture: Fixture) -> Result<()> {
    fixture.set(&at("hub", "exists"), Some("")).await?;
    let mut writers = [fixture.writer().await?, fixture.writer().await?];
    for (edge, writer) in writers.iter_mut().enumerate() {
        assert!(writer.get(&at("hub", "exists")).await?.is_some());
        writer.put(at("hub", bytes(edge)), "edge".into())?;
    }
    for writer in writers {
        writer.commit().await?;
    }
    assert_eq!(fixture.read(row("hub")).await?.len(), 3);
    Ok(())
}

async fn writers_that_read_other_rows_do_not_conflict(fixture: Fixture) -> Result<()> {
    Ok(race(&fixture, Read::new(vec![row("a")]), &at("b", "x"), Some("elsewhere")).await??)
}

async fn untracked_reads_do_not_conflict(fixture: Fixture) -> Result<()> {
    let statistics = Read { tracking: Tracking::Untracked, ..Read::new(vec![row("a")]) };
    Ok(race(&fixture, statistics, &at("a", "x"), Some("changed")).await??)
}

/// Adds to the numbers in some cells, which start at 1,000, in one transaction.
async fn add(fixture: &Fixture, changes: &[(usize, isize)]) -> Result<()> {
    let attempt = || async {
        let mut writer = fixture.writer().await?;
        for &(account, change) in changes {
            let address = at(bytes(account), "");
            let balance = writer.get(&address).await?.map_or(Ok(1000), |stored| number(&stored))?;
            writer.put(address, bytes(balance.wrapping_add_signed(change)))?;
        }
        Ok(writer.commit().await?)
    };
    retrying(attempt).await
}

async fn a_hot_cell_takes_every_increment(fixture: Fixture) -> Result<()> {
    let task = |_| {
        let fixture = fixture.clone();
        async move { add(&fixture, &[(0, 1)]).await.and(add(&fixture, &[(0, 1)]).await) }
    };
    concurrently(32, task).await?;
    assert_eq!(fixture.get(&at(bytes(0), "")).await?, Some(bytes(1064)));
    Ok(())
}

async fn transfers_keep_the_total(fixture: Fixture) -> Result<()> {
    add(&fixture, &Vec::from_iter((0..6).map(|account| (account, 0)))).await?;
    let task = |seed| {
        let (fixture, mut rng) = (fixture.clone(), fastrand::Rng::with_seed(seed as u64));
        async move {
            for _ in 0..15 {
                let amount = rng.isize(1..8);
                add(&fixture, &[(rng.usize(..6), -amount), (rng.usize(..6), amount)]).await?;
                let accounts = fixture.read(scan(ByteRange::all())).await?;
                assert_eq!(accounts.iter().map(|cell| number(&cell.value)).sum::<Result<usize>>()?, 6000);
            }
            Ok(())
        }
    };
    concurrently(8, task).await.map(drop)
}
