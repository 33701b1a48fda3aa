//! The durable message log.

use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use bytes::Bytes;
use yanus_coordination::{Log, Start, Subscription};
use yanus_kv_spi::Store;

use crate::store::fixture::{Fixture, bytes, concurrently, number};

super::cases![
    single_messages_arrive_in_order,
    a_long_backlog_arrives_in_order,
    every_reader_gets_every_message,
    readers_agree_on_the_order_of_racing_senders,
    a_reader_from_now_gets_nothing_older,
    a_reader_from_a_time_starts_there,
    messages_and_markers_survive_a_reopen,
    logs_do_not_leak_into_one_another,
    payloads_come_back_byte_for_byte,
    each_marker_resumes_where_it_was_saved,
    dropping_one_reader_leaves_the_other,
    trimming_removes_only_older_messages,
];

fn log(fixture: &Fixture) -> Log {
    Log::new(fixture.backend(), Store::SystemLog, "log")
}

fn payloads(numbers: Range<usize>) -> Vec<Bytes> {
    numbers.map(bytes).collect()
}

/// The payloads of the next batches, until there are at least `count`.
async fn receive(subscription: &mut Subscription, count: usize) -> Result<Vec<Bytes>> {
    let mut received = Vec::new();
    while received.len() < count {
        received.extend(subscription.next_batch().await?.into_iter().map(|message| message.payload));
    }
    Ok(received)
}

async fn assert_follows(log: &Log, start: Start, numbers: Range<usize>) -> Result<()> {
    assert_eq!(receive(&mut log.subscribe(start).await?, numbers.len()).await?, payloads(numbers));
    Ok(())
}

async fn single_messages_arrive_in_order(fixture: Fixture) -> Result<()> {
    let mut subscription = Log::new(fixture.peer().await?, Store::SystemLog, "log").subscribe(Start::Now).await?;
    let sender = log(&fixture);
    for position in 0..100 {
        assert_eq!(sender.append(&[bytes(position)]).await?, position as u64..position as u64 + 1);
    }
    assert_eq!(receive(&mut subscription, 100).await?, payloads(0..100));
    Ok(())
}

async fn a_long_backlog_arrives_in_order(fixture: Fixture) -> Result<()> {
    log(&fixture).append(&payloads(0..2500)).await?;
    assert_follows(&log(&fixture), Start::Position(0), 0..2500).await
}

async fn every_reader_gets_every_message(fixture: Fixture) -> Result<()> {
    let log = log(&fixture);
    let reader = |_| {
        let log = log.clone();
        async move { assert_follows(&log, Start::Position(0), 0..2000).await }
    };
    let sender = async {
        for batch in payloads(0..2000).chunks(50) {
            log.append(batch).await?;
        }
        Ok(())
    };
    tokio::try_join!(concurrently(4, reader), sender).map(drop)
}

async fn readers_agree_on_the_order_of_racing_senders(fixture: Fixture) -> Result<()> {
    let mut live = log(&fixture).subscribe(Start::Now).await?;
    let sender = |sender: usize| {
        let fixture = fixture.clone();
        async move {
            let log = Log::new(fixture.peer().await?, Store::SystemLog, "log");
            for payload in payloads(sender * 20..sender * 20 + 20) {
                log.append(&[payload]).await?;
            }
            Ok(())
        }
    };
    concurrently(4, sender).await?;
    let mut received = receive(&mut live, 80).await?;
    assert_eq!(receive(&mut log(&fixture).subscribe(Start::Position(0)).await?, 80).await?, received);
    // Sorting by sender alone is stable, so each sender's own order has to be right already.
    received.sort_by_key(|payload| number(payload).map(|sent| sent / 20).ok());
    assert_eq!(received, payloads(0..80));
    Ok(())
}

async fn a_reader_from_now_gets_nothing_older(fixture: Fixture) -> Result<()> {
    let log = log(&fixture);
    log.append(&payloads(0..3)).await?;
    let mut subscription = log.subscribe(Start::Now).await?;
    log.append(&payloads(3..5)).await?;
    assert_eq!(receive(&mut subscription, 2).await?, payloads(3..5));
    Ok(())
}

async fn a_reader_from_a_time_starts_there(fixture: Fixture) -> Result<()> {
    let log = log(&fixture);
    log.append(&payloads(0..7)).await?;
    tokio::time::sleep(Duration::from_millis(5)).await;
    let between = SystemTime::now();
    log.append(&payloads(7..10)).await?;
    assert_follows(&log, Start::Time(between), 7..10).await?;
    assert_follows(&log, Start::Time(UNIX_EPOCH), 0..10).await
}

async fn messages_and_markers_survive_a_reopen(fixture: Fixture) -> Result<()> {
    log(&fixture).append(&payloads(0..5)).await?;
    log(&fixture).save_marker("reader", 2).await?;
    fixture.reopen().await?;
    assert_eq!(log(&fixture).append(&payloads(5..6)).await?, 5..6);
    assert_follows(&log(&fixture), Start::Marker("reader".to_owned()), 2..6).await
}

async fn logs_do_not_leak_into_one_another(fixture: Fixture) -> Result<()> {
    let names = [(Store::SystemLog, "a"), (Store::SystemLog, "a\u{1}"), (Store::SystemLog, "ab"), (Store::TxLog, "a")];
    let logs = names.map(|(store, name)| Log::new(fixture.backend(), store, name));
    for (index, log) in logs.iter().enumerate() {
        assert_eq!(log.append(&[bytes(index)]).await?, 0..1);
    }
    for (index, log) in logs.iter().enumerate() {
        assert_follows(log, Start::Position(0), index..index + 1).await?;
    }
    Ok(())
}

async fn payloads_come_back_byte_for_byte(fixture: Fixture) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut sent: Vec<Bytes> = (0..32).map(|_| (0..4096).map(|_| rng.u8(..)).collect()).collect();
    sent.push(Bytes::new());
    log(&fixture).append(&sent).await?;
    assert!(receive(&mut log(&fixture).subscribe(Start::Position(0)).await?, sent.len()).await? == sent);
    Ok(())
}

async fn each_marker_resumes_where_it_was_saved(fixture: Fixture) -> Result<()> {
    let log = log(&fixture);
    log.append(&payloads(0..10)).await?;
    for (name, position) in [("slow", 1), ("fast", 3), ("fast", 8)] {
        log.save_marker(name, position).await?;
    }
    for (name, first) in [("slow", 1), ("fast", 8), ("new", 0)] {
        assert_follows(&log, Start::Marker(name.to_owned()), first..10).await?;
    }
    Ok(())
}

async fn dropping_one_reader_leaves_the_other(fixture: Fixture) -> Result<()> {
    let log = log(&fixture);
    let (mut leaving, mut staying) = (log.subscribe(Start::Now).await?, log.subscribe(Start::Now).await?);
    log.append(&payloads(0..1)).await?;
    assert_eq!(receive(&mut leaving, 1).await?, payloads(0..1));
    drop(leaving);
    log.append(&payloads(1..2)).await?;
    assert_eq!(receive(&mut staying, 2).await?, payloads(0..2));
    Ok(())
}

async fn trimming_removes_only_older_messages(fixture: Fixture) -> Result<()> {
    let log = log(&fixture);
    log.append(&payloads(0..10)).await?;
    log.trim(6).await?;
    assert_follows(&log, Start::Position(0), 6..10).await?;
    log.trim(u64::MAX).await?;
    assert_eq!(log.append(&payloads(10..11)).await?, 10..11);
    assert_follows(&log, Start::Time(UNIX_EPOCH), 10..11).await
}
