//! A search sees its transaction's snapshot and writes, and makes few reads.

use yanus_index_vector::*;
use yanus_kv_spi::Access;

use crate::model::*;

#[tokio::test]
async fn a_transaction_sees_its_own_writes_and_nobody_else_does() {
    for (disguise, count) in BACKENDS.into_iter().flat_map(|disguise| [(disguise, 20), (disguise, 200)]) {
        let mut model = Model::filled(disguise, count).await;
        let query = model.vector();
        let search = Search::new(&query, 3);
        let before = model.search(&search).await;
        let opposite = query.iter().map(|number| -number).collect();
        let changes = [
            Document::removed(before[0].document),
            Document::new(before[1].document, opposite),
            Document::new(999, query.clone()),
        ];

        let mut transaction = model.begin(Access::ReadWrite).await;
        model.index.put(&mut transaction, &changes).await.unwrap();
        let own = model.index.search(&mut transaction, &search).await.unwrap();
        assert_same(&own[..2], &[Hit { document: 999, score: 1.0 }, before[2]]);
        assert_eq!(model.search(&search).await, before);
        drop(transaction);
        model.assert_holds_all().await;
    }
}

#[tokio::test]
async fn old_snapshots_keep_their_answers_through_writes_and_upkeep() {
    for disguise in [LOCAL, REMOTE] {
        let mut model = Model::filled(disguise, 50).await;
        let query = model.vector();
        let mut snapshots = Vec::new();
        for round in 0..12 {
            snapshots.push((model.begin(Access::ReadOnly).await, model.truth(&query, |_| true)));
            model.insert(round * 20..round * 20 + 40).await;
            model.commit(vec![Document::removed(round)]).await;
            if round % 3 != 0 {
                model.settle().await;
            }
            model.assert_holds_all().await;
        }
        model.index.erase().await.unwrap();
        model.random.shuffle(&mut snapshots);
        for (mut snapshot, truth) in snapshots {
            assert_same(&model.index.search(&mut snapshot, &Search::new(&query, 1000)).await.unwrap(), &truth);
        }
    }
}

#[tokio::test]
async fn a_warm_search_reads_nothing_locally_even_after_a_commit() {
    let mut model = Model::filled(LOCAL, 200).await;
    let query = model.vector();
    model.search(&Search::new(&query, 200)).await;
    model.commit(vec![Document::removed(3)]).await;
    model.backend.take_counts();
    assert_eq!(model.search(&Search::new(&query, 200)).await.len(), 199);
    assert_eq!(model.backend.take_counts().reads, 0);
}

#[tokio::test]
async fn a_remote_search_makes_three_reads_at_most_and_one_when_warm() {
    let mut writer = Model::filled(REMOTE, 300).await;
    let reader = writer.peer(options());
    let query = writer.vector();
    for round in 0..3 {
        for reads in [3, 1] {
            writer.backend.take_counts();
            let hits = reader.search(&Search { effort: 4.0, ..Search::new(&query, 5) }).await;
            assert_eq!(writer.backend.take_counts().reads, reads);
            assert_same(&hits, &writer.truth(&query, |_| true)[..5]);
        }
        writer.insert(300 + round * 100..390 + round * 100).await;
        writer.settle().await;
        writer.insert(round * 5..round * 5 + 5).await;
    }
}
