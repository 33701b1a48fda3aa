//! The index stays right and even through any history.

use std::pin::{Pin, pin};
use std::task::Poll;

use yanus_index_vector::*;
use yanus_kv_spi::{Access, Backend};

use crate::model::*;

#[tokio::test]
async fn random_writes_and_upkeep_agree_with_the_model() {
    for disguise in BACKENDS {
        let mut model = Model::filled(disguise, 0).await;
        // Few distinct vectors, so that documents often return to what they once held.
        let pool: Vec<Vector> = (0..6).map(|_| model.vector()).collect();
        for round in 0..24 {
            let random = &mut model.random;
            let document = |_| {
                let count = if round < 16 { random.usize(..3) } else { random.usize(..9) / 8 };
                Document {
                    number: random.u64(..160),
                    items: (0..count).map(|_| pool[random.usize(..6)].clone()).collect(),
                }
            };
            let documents = (0..50).map(document).collect();
            model.commit(documents).await;
            if model.random.bool() {
                model.settle().await;
            }
            model.assert_holds_all().await;
        }
        model.settle().await;
        assert_eq!(model.size().await.packed_vectors, model.documents.values().map(Vec::len).sum());
    }
}

#[tokio::test]
async fn partitions_split_as_it_grows_and_merge_as_it_shrinks() {
    let mut model = Model::filled(LOCAL, 0).await;
    for start in (0..800).step_by(20) {
        model.insert(start..start + 20).await;
        model.settle().await;
    }
    assert!((800 / 48..=800 / 8).contains(&model.size().await.partitions));
    model.assert_recall().await;
    for (end, most_partitions) in [(720, 10), (800, 1)] {
        model.commit((0..end).map(Document::removed).collect()).await;
        model.settle().await;
        assert!(model.size().await.partitions <= most_partitions);
        model.assert_holds_all().await;
    }
}

#[tokio::test]
async fn a_flood_of_one_vector_is_spread_over_partitions() {
    let mut model = Model::filled(LOCAL, 400).await;
    let vector = model.vector();
    model.commit((400..800).map(|number| Document::new(number, vector.clone())).collect()).await;
    model.settle().await;
    assert!(model.size().await.partitions >= 800 / 48);
    model.assert_holds_all().await;
    model.assert_recall().await;
}

#[tokio::test]
async fn upkeep_can_be_killed_at_any_step() {
    let mut model = Model::filled(REMOTE, 0).await;
    for (steps, start) in (1..).step_by(3).zip((0..400).step_by(25)) {
        model.insert(start..start + 70).await;
        let index = model.index.clone();
        run_for(steps, pin!(index.settle())).await;
        model.assert_holds_all().await;
    }
    model.settle().await;
    assert_eq!(model.size().await.packed_vectors, model.documents.len());
}

#[tokio::test]
async fn upkeep_that_another_server_overtakes_revives_nothing() {
    let mut model = Model::filled(REMOTE, 100).await;
    let (slow, fast) = (model.index.clone(), model.peer(options()));
    for steps in 1..8 {
        model.insert(100..102).await;
        let mut work = pin!(slow.settle());
        let done = run_for(steps, work.as_mut()).await;
        model.commit(vec![Document::removed(100), Document::removed(101)]).await;
        fast.settle().await;
        if !done {
            work.await.unwrap();
        }
        assert_eq!(model.size().await.packed_vectors, 100, "after {steps} steps");
    }
}

/// Polls the work so many times, and says whether it is done.
async fn run_for(steps: usize, mut work: Pin<&mut impl Future<Output = Result<()>>>) -> bool {
    let mut polls = 0..steps;
    std::future::poll_fn(|context| match polls.next() {
        Some(_) => work.as_mut().poll(context).map(|outcome| outcome.map(|()| true).unwrap()),
        None => Poll::Ready(false),
    })
    .await
}

#[tokio::test]
async fn bulk_written_cells_are_searched_and_packed() {
    let mut model = Model::filled(LOCAL, 100).await;
    model.assert_holds_all().await;
    let mut writes = Vec::new();
    for number in 100..500 {
        let document = Document::new(number, model.vector());
        writes.extend(model.index.cells(&document).unwrap());
        model.documents.insert(number, document.items);
    }
    writes.sort_by(|a, b| a.address.cmp(&b.address));
    model.backend.bulk_write(writes).await.unwrap();
    model.assert_holds_all().await;
    model.settle().await;
    assert_eq!(model.size().await.packed_vectors, 500);
    model.assert_recall().await;
}

#[tokio::test]
async fn erasing_leaves_only_other_indexes_and_the_id_can_be_used_again() {
    for disguise in BACKENDS {
        let mut model = Model::filled(disguise, 0).await;
        let other = model.engine.index(8, model.index.space()).unwrap();
        let mut transaction = model.begin(Access::ReadWrite).await;
        other.put(&mut transaction, &[Document::new(1, model.vector())]).await.unwrap();
        transaction.commit().await.unwrap();
        let before = model.cells().await;

        for count in [400, 100] {
            model.insert(0..count).await;
            model.settle().await;
            model.insert(count - 10..count + 10).await;
            model.commit(vec![Document::removed(0)]).await;
            model.assert_holds_all().await;
            model.peer(options()).index.erase().await.unwrap();
            model.documents.clear();
            assert_eq!(model.cells().await, before);
        }
        model.assert_holds_all().await;
    }
}

/// Stored codes are useless if the rotation or the layout changes.
#[tokio::test]
async fn stored_bytes_are_pinned() {
    let backend = Model::filled(LOCAL, 0).await.backend;
    let space = VectorSpace::new(2, Distance::Euclidean).unwrap();
    let mut model = Model::on(backend, space, VectorOptions { exact_up_to: 0, ..options() });
    model.commit(vec![Document::new(9, vec![1.0, 2.0]), Document::new(10, vec![-2.0, 0.25])]).await;
    model.settle().await;
    let cells = model.cells().await;
    let value = |key: [u8; 4]| &cells.iter().find(|cell| cell.key[..] == key).unwrap().value[..];
    assert_eq!(value([0x10, 7, 4, 9]), [0, 0, 0x80, 0x3f, 0, 0, 0, 0x40]);
    assert_eq!(value([0x10, 7, 6, 9]), [0]);
    let entry = &value([0x10, 7, 5, 0])[..46];
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert_eq!(
        [hex(&entry[..18]), hex(&entry[30..])],
        ["0900000000000000c4900659e385e6de0000", "693074526fd561cd47ba1a226597f6fc"]
    );
}
