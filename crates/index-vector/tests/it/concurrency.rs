//! Writers, searches and several servers' upkeep at once.

use std::time::Duration;

use tokio::task::JoinSet;
use yanus_index_vector::*;
use yanus_kv_spi::{Access, Transaction};

use crate::model::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn thirty_two_writers_never_retry_beside_the_upkeep_of_two_servers() {
    for disguise in BACKENDS {
        let mut model = Model::filled(disguise, 100).await;
        let mut writers = JoinSet::new();
        for writer in 0..32 {
            let documents: Vec<_> =
                (0..12).map(|step| Document::new(100 + step * 32 + writer, model.vector())).collect();
            model.documents.extend(documents.iter().map(|document| (document.number, document.items.clone())));
            let (backend, index) = (model.backend.clone(), model.index.clone());
            writers.spawn(async move {
                for document in documents {
                    let mut transaction = Transaction::begin(&*backend, Access::ReadWrite).await.unwrap();
                    if writer == 0 {
                        let hits = index.search(&mut transaction, &Search::new(&document.items[0], 3)).await;
                        assert_eq!(hits.unwrap().len(), 3);
                    }
                    index.put(&mut transaction, &[document]).await.unwrap();
                    tokio::time::sleep(Duration::from_millis(5)).await;
                    transaction.commit().await.unwrap();
                }
            });
        }
        let (peer, done) = (model.peer(options()), tokio::spawn(writers.join_all()));
        while !done.is_finished() {
            tokio::join!(model.settle(), peer.settle());
        }
        done.await.unwrap();
        model.settle().await;
        assert_eq!(model.size().await.packed_vectors, 100 + 32 * 12);
        model.assert_holds_all().await;
    }
}

#[tokio::test]
async fn of_two_writers_of_one_document_the_second_has_to_retry() {
    for disguise in BACKENDS {
        let mut model = Model::filled(disguise, 100).await;
        let mut late = model.begin(Access::ReadWrite).await;
        let document = Document::new(1, model.vector());
        model.index.put(&mut late, &[document]).await.unwrap();
        model.insert(1..2).await;
        assert!(late.commit().await.unwrap_err().is_retryable());
        model.assert_holds_all().await;
    }
}

#[tokio::test]
async fn erasing_wins_against_another_server_s_first_build() {
    let mut model = Model::filled(REMOTE, 0).await;
    model.insert(0..300).await;
    let peer = model.peer(options());
    let ((), erased) = tokio::join!(peer.settle(), model.index.erase());
    erased.unwrap();
    assert_eq!(model.cells().await, []);
}

#[tokio::test]
async fn the_background_actor_packs_by_itself_and_lets_go_when_closed() {
    let mut model = Model::new(LOCAL, Distance::Cosine, VectorOptions { background: true, ..options() }).await;
    model.insert(0..200).await;
    let packed = async {
        while model.size().await.packed_vectors < 200 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), packed).await.unwrap();
    model.assert_holds_all().await;
    model.engine.close().await;
    let Model { backend, engine, index, .. } = model;
    drop((engine, index));
    assert_eq!(std::sync::Arc::strong_count(&backend), 1);
}
